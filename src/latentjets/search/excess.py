"""What an excess is made of: its masses and prongs, and how many events it stands for."""

import numpy as np

from latentjets.arrays import Floats, Ints
from latentjets.search.categories import Data
from latentjets.search.guesses import CONTAINED, DOUBT, LIGHTEST, MASSES, Jet
from latentjets.search.likelihood import Test
from latentjets.stats.posterior import Z95
from latentjets.stats.weighted import compute_quantiles

# The share of a resonance that its peak describes, by its unusual jets: an ordinary one radiates.
_IN_PEAK = {1: 0.65, 2: 0.9}
# The doubt about that share and about the scores.
_DOUBT = 0.2
# Jets have a peak if this share of them lies this close in ln m, with this mean score or more.
_PEAKED, _CLOSE, _PRONGED = 0.25, 0.12, 0.3


def measured(data: Data, best: Test) -> tuple[float, list[Jet]]:
    """The dijet mass and the unusual jets, heavier first, of the events that make the excess."""
    around, events = best.categories, data.events
    purity = (best.expected[1] / (best.expected.sum(axis=0) + 1e-300)).ravel()[around.places]
    masses = events.mass[around.sides, around.events]
    jets = [Jet(_median(m, purity), n) for m, n in zip(masses, best.guess.prongs, strict=True)]
    if len(jets) == 1:
        jets += _partner(data, 1 - around.sides[0], around.events, purity)
    return _median(events.mjj[around.events], purity), sorted(jets, reverse=True)


def _partner(data: Data, sides: Ints, events: Ints, purity: Floats) -> list[Jet]:
    """The other jet, if it is unusual too. A guess at both misses a signal that fills its rings."""
    mass = data.events.mass[sides, events]
    distance = np.log(np.maximum(mass, 1) / MASSES[MASSES >= LIGHTEST, None])
    weights = max((np.abs(distance) < _CLOSE) * purity, key=np.sum)
    if weights.sum() <= _PEAKED * purity.sum():
        return []
    scores = {n: weights @ p.score[sides, events] / weights.sum() for n, p in data.prongs.items()}
    prongs = max(scores, key=scores.__getitem__)
    return [Jet(_median(mass, weights), prongs)] if scores[prongs] > _PRONGED else []


def _median(values: Floats, weights: Floats) -> float:
    return float(compute_quantiles(values, (0.5,), weights + 1e-300)[0])


def signal_events(data: Data, best: Test, found: bool) -> tuple[float, tuple[float, float]]:
    """The signal's weight and its 95% interval, which starts at 0 unless one is `found`."""
    prongs, bump = best.guess.prongs, best.categories.own_bump(data.cells)
    fitted = best.signal / (_IN_PEAK[len(prongs)] * np.prod([CONTAINED[n] for n in prongs]))
    most = max(fitted, bump.events) if bump else fitted
    errors = [best.error, _DOUBT, *(DOUBT[n] for n in prongs)]
    factor = float(np.exp(Z95 * np.linalg.norm(errors)))
    return (most, (most / factor, most * factor)) if found else (fitted, (0.0, most * factor))
