"""Events as pairs of jets, with what to expect if the two jets had nothing in common.

Two QCD jets radiate almost independently once each one's pT and soft activity are given. Replacing
each jet by like ones from other events therefore predicts QCD from the data itself, and a signal
shows as an excess over that. A trigger on the jets' masses ties them too, so the new pairs must
pass whatever selection in the two masses the data show.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from latentjets.arrays import Floats, Ints
from latentjets.physics.particles import offsets_of
from latentjets.topics.words import Binning, Corpus

# The shares of the jets that each cut keeps. The last is too loose to show a rare signal.
_TAGGED = np.array([0.003, 0.01, 0.03, 0.1, 0.3])
_SMALLEST_STRATUM = 600
# Like masses lie within this distance in ln m.
_MASS_STEP, _LIGHTEST = 0.25, 40.0
# Where two masses occur together less often than this share of chance, a selection is at work.
# It matters once it has taken the second share of all pairs.
_DEPLETED, _SELECTED = 0.7, 0.01
# Flavour alone leaves a smaller correlation than this between two jets' soft activities.
_SHARED = 0.07


class Dijets(NamedTuple):
    """Row 2i of `jets` is event i's heavier jet, and row 2i + 1 its lighter one.

    Attributes:
        strata: Each jet's group of like jets.
        usual: For each event, the share of those with its two masses that QCD accounts for.
    """

    jets: Corpus
    strata: Ints
    usual: Floats

    @classmethod
    def of(cls, corpus: Corpus, binning: Binning, pt: Floats) -> Dijets:
        """Split events whose words carry ℓ. `pt` has a row for each ℓ."""
        size = binning.size // 2
        lighter = corpus.sums(np.arange(corpus.size) >= size).astype(np.int64)
        lengths = np.column_stack([corpus.lengths - lighter, lighter]).ravel()
        jets = Corpus(corpus.words % size, offsets_of(lengths), size)
        # Even steps through the bulk, and then ever finer ones up the falling tail.
        above = np.r_[0.85, 0.65, 0.45 * 0.55 ** np.arange(30)]
        edges = np.quantile(pt, 1 - above[above * pt.size > _SMALLEST_STRATUM])
        by_pt = edges.searchsorted(pt.T.ravel())
        soft = jets.sums(binning.soft[0].ravel())
        excess = soft - (np.bincount(by_pt, soft) / np.maximum(np.bincount(by_pt), 1))[by_pt]
        # A signal's jets are also quiet, so matching costs power. It waits for shared activity.
        shared = 2 * excess[0::2] @ excess[1::2] > _SHARED * excess @ excess
        levels = np.quantile(soft, (0.1, 0.3, 0.5, 0.7, 0.9)).searchsorted(soft) * shared
        return cls(jets, _combined(by_pt, levels), np.ones(pt.shape[1]))

    def matched(self, mass: Floats, weights: Floats) -> Dijets:
        """The same, with like masses too if they show a selection. `mass` has a row for each ℓ.

        Where a selection took nothing, two masses are as common as a product of a factor for each.
        """
        steps = np.log(np.fmax(mass.T.ravel(), _LIGHTEST) / _LIGHTEST) // _MASS_STEP
        bins, size = steps.astype(np.int64), int(steps.max()) + 1
        own = csr_array((weights.repeat(2), (self.strata, bins))).toarray() * self.per_jet(weights)
        seen = csr_array((weights, (bins[0::2], bins[1::2])), (size, size)).toarray()
        chance = own.T @ (self.pairs(weights) @ own)
        seen, chance = (np.maximum(m + m.T, 0) + 1e-9 for m in (seen, chance))
        missing = chance - seen
        clearly = (seen < _DEPLETED * chance) & (missing**2 > 9 * chance)
        if missing[clearly].sum() < _SELECTED * chance.sum():
            return self
        for _ in range(100):
            untouched = seen > _DEPLETED * chance
            factor = ((seen * untouched).sum(axis=1) + 1) / ((chance * untouched).sum(axis=1) + 1)
            chance *= np.outer(factor, factor) ** 0.4
        usual = np.minimum(chance / seen, 1)[bins[0::2], bins[1::2]]
        return Dijets(self.jets, _combined(self.strata, bins), usual)

    def hard(self, binning: Binning) -> Dijets:
        """The same without the words that pile-up makes, which are no evidence of anything."""
        wanted = ~binning.soft[0].ravel()
        offsets = offsets_of(self.jets.sums(wanted).astype(np.int64))
        words = self.jets.words[wanted[self.jets.words]]
        return self._replace(jets=Corpus(words, offsets, self.jets.size))

    def per_jet(self, weights: Floats) -> Floats:
        """What turns a sum over each stratum's jets into a mean, for events of these `weights`."""
        totals = np.bincount(self.strata, weights.repeat(2))
        return 1 / np.where(totals > 0, totals, np.inf)[:, None]

    def pairs(self, weights: Floats) -> Floats:
        """The weight of the events whose two jets are in each two strata."""
        size = self.strata.max() + 1
        flat = self.strata[0::2] * size + self.strata[1::2]
        return np.asarray(np.bincount(flat, weights, size**2), dtype=np.float64).reshape(size, size)

    def coincidences(self, scores: Floats, held_out: Floats) -> Floats:
        """For each cut: the held-out events with one jet of each kind, and what like jets give.

        `scores` has a row for each of two kinds of jet. `held_out` has the events' weights, and
        0 for the fitted ones. The result's last row is the variance of the prediction.
        """
        shares = held_out.repeat(2) * self.per_jet(held_out)[self.strata, 0]
        pairs, squares = (self.pairs(held_out**n * self.usual) for n in (1, 2))
        counts = []
        for cut in np.quantile(scores, 1 - _TAGGED, axis=1):
            first, second = scores > cut[:, None]
            found = (first[0::2] & second[1::2]) | (second[0::2] & first[1::2])
            tagged = map(np.flatnonzero, (first, second, first & second))
            rates = np.column_stack(
                [np.bincount(self.strata[jets], shares[jets], len(pairs)) for jets in tagged]
            )
            # Either jet may be of the first kind, and an event that is so both ways counts once.
            swapped = rates[:, [1, 0, 2]] * [1, 1, -1]
            chance, variance = ((rates * (sums @ swapped)).sum() for sums in (pairs, squares))
            counts.append((held_out @ found, chance, variance))
        return np.maximum(np.transpose(counts), 0)


def _combined(*bins: Ints) -> Ints:
    """A number from 0 for each combination that occurs."""
    flat = np.ravel_multi_index(bins, [one.max() + 1 for one in bins])
    return np.unique(flat, return_inverse=True)[1]
