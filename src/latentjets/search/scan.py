"""The scan over every guess, and the price of trying so many."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr

from latentjets.arrays import Floats, Ints
from latentjets.parallel import in_order
from latentjets.search.categories import Data
from latentjets.search.guesses import MASSES, ODDS, Guess
from latentjets.search.likelihood import Test, fit_guess
from latentjets.search.screening import Screen, heaviest

# How the chance of a false alarm is shared between guesses at one jet and at two.
_SHARES = {1: 0.2, 2: 0.8}
# The quick count is rough, so this many of its best are tested, and so many of those climbed from.
_TESTED, _CLIMBED = 12, 2
# Guesses within this many bins of dijet mass are at the same excess.
_SAME_MASS = 2
# A very large signal weakens its own test, so a guess at its tail may come out a little stronger.
_AS_STRONG = 0.75
# An excess with a larger log of its global p-value needs no closer description.
_RARE = np.log(0.01)


class Scan(NamedTuple):
    """The counts for every guess by its prongs, and the tests of the promising ones."""

    screens: dict[tuple[int, ...], Screen]
    tests: dict[Guess, Test]

    @classmethod
    def of(cls, data: Data, centres: Ints) -> Scan:
        """Screen them all, test the best at each dijet mass, and climb from the best of those."""
        kinds = [prongs for jets in _SHARES for prongs in product(data.prongs, repeat=jets)]
        screen = partial(Screen.of, data, centres=centres, most=heaviest(data, centres))
        scan = cls(dict(zip(kinds, in_order(screen, kinds), strict=True)), {})
        for jets in _SHARES:
            promising = scan._tested(data, scan._promising(jets))
            for found in sorted(promising, key=scan.log_p)[:_CLIMBED]:
                scan._climbed(data, found, scan.log_p, centres)
        return scan

    def trials(self, prongs: tuple[int, ...]) -> float:
        """The factor from a local p-value to the global one, for a guess with these prongs."""
        alike = [kind for kind in self.screens if len(kind) == len(prongs)]
        odds = {kind: np.prod([ODDS[n] for n in kind]) for kind in alike}
        share = _SHARES[len(prongs)] * odds[prongs] / sum(odds.values())
        return float(self.screens[prongs].possible.sum() / share)

    def log_p(self, found: Test) -> float:
        """Bonferroni's bound on the log of the global p-value, which may exceed 0."""
        return float(log_ndtr(-found.significance) + np.log(self.trials(found.guess.prongs)))

    @property
    def strongest(self) -> Test:
        """The test with the least global p-value."""
        return min(self.tests.values(), key=self.log_p)

    def description(self, data: Data) -> Test:
        """The guess that fits the strongest excess best, with two unusual jets if it has them."""
        if self.log_p(self.strongest) > _RARE:
            return self.strongest
        least = _AS_STRONG * self.strongest.significance
        rivals = [found for found in self.tests.values() if found.significance >= least]
        best = min(rivals, key=_misfit)
        centres = best.guess.centre + np.arange(-_SAME_MASS, _SAME_MASS + 1)
        if bump := best.categories.own_bump(data.cells):
            centres = bump.centre + np.arange(-_SAME_MASS, 1)
            at_bump = [found for guess, found in self.tests.items() if guess.centre in centres]
            best = min(at_bump, key=_misfit, default=best)
            centres = np.r_[centres, best.guess.centre]
        both = [
            found
            for guess, found in self.tests.items()
            if len(guess.jets) > len(best.guess.jets) and guess.centre in centres
        ]
        # What is tested on the way has no part in the significance.
        apart = self._replace(tests=dict(self.tests))
        return apart._climbed(data, min([best, *both], key=_misfit), _misfit, centres)

    def limits(self, jets: int) -> Floats:
        """At each dijet mass, the limit that holds for every guess with this many unusual jets."""
        alike = (screen for kind, screen in self.screens.items() if len(kind) == jets)
        return np.asarray(np.max([screen.limits() for screen in alike], axis=0))

    def _tested(self, data: Data, guesses: list[Guess]) -> list[Test]:
        new = [guess for guess in dict.fromkeys(guesses) if guess not in self.tests]
        self.tests.update(zip(new, in_order(partial(fit_guess, data), new), strict=True))
        return [self.tests[guess] for guess in dict.fromkeys(guesses)]

    def _climbed(
        self, data: Data, start: Test, cost: Callable[[Test], float], centres: Ints
    ) -> Test:
        """The test of least `cost` that single steps lead to, within some dijet masses."""
        around = [guess for guess in self._around(start.guess) if guess.centre in centres]
        best = min(self._tested(data, [start.guess, *around]), key=cost)
        return best if best is start else self._climbed(data, best, cost, centres)

    def _promising(self, jets: int) -> list[Guess]:
        screens = [screen for kind, screen in self.screens.items() if len(kind) == jets]
        promise = np.array([s.promise() - np.log(self.trials(s.prongs)) for s in screens])
        by_centre = promise.reshape(-1, promise.shape[2])
        at_each = by_centre.argmax(axis=0) * promise.shape[2] + np.arange(promise.shape[2])
        best = np.argpartition(-promise.ravel(), min(_TESTED, promise.size - 1))[:_TESTED]
        places = np.transpose(np.unravel_index(np.r_[at_each, best], promise.shape))
        return [screens[k].guess(i, j) for k, i, j in places if np.isfinite(promise[k, i, j])]

    def _around(self, guess: Guess) -> Iterator[Guess]:
        """The guesses that differ by one step in a mass, or in one jet's prongs."""
        masses = MASSES.searchsorted([jet.mass for jet in guess.jets])
        for kind, screen in self.screens.items():
            if len(kind) == len(guess.jets):
                steps = np.abs(screen.masses - masses).sum(axis=1, keepdims=True)
                steps = steps + np.abs(screen.centres - guess.centre)
                steps += np.not_equal(kind, guess.prongs).sum()
                yield from (screen.guess(*at) for at in np.argwhere((steps == 1) & screen.possible))


def _misfit(found: Test) -> float:
    return -found.over_qcd
