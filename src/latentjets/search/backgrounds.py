"""What the background may be. Each kind is a set of priors on its rate.

The rate is a logarithm, over what the scaling with m/pT and normal scores give. Its axes:

- `near` is 1 in the nearest ring of mass and 0 in the farthest, and `ring` is each on its own;
- `score` rises by 1 for each standard deviation, and `grade` is each grade on its own;
- `mjj` rises by 1 for each 20% of dijet mass, and `gap` by 1 for each bin of the gap;
- `edge` is the change of the rings that the scaling predicts;
- `bump` is a peak like the signal's, and `below` and `above` are steps in pT beside it.
"""

from collections.abc import Mapping
from typing import NamedTuple

from latentjets.stats.parameters import Prior


class Background(NamedTuple):
    """A kind of background. Few guesses can meet an unusual one, so it `costs` log likelihood.

    The costs are for a guess at one unusual jet and at two.
    """

    name: str
    priors: Mapping[str, Prior]
    costs: tuple[float, float] = (0.0, 0.0)


_SMOOTH = {
    "rate:near": Prior(0, 0.2, "QCD is smooth in the jets' masses"),
    "rate:ring": Prior(0, 0.05, "A ring may leave the trend"),
    "rate:edge": Prior(0, 0.3, "The heaviest mass that a jet holds follows its pT only roughly"),
    "rate:near:mjj": Prior(0, 0.07, "QCD scales with m/pT only nearly"),
    "rate:near:mjj:mjj": Prior(0, 0.04, "That trend may bend"),
    "rate:near:gap": Prior(0, 0.06, "It may follow the gap"),
    "rate:score": Prior(0, 0.15, "The scores are normal only nearly"),
    "rate:grade": Prior(0, 0.1, "A grade may leave the trend"),
    "rate:score:mjj": Prior(0, 0.07, "What is left may follow the dijet mass"),
    "rate:score:mjj:mjj": Prior(0, 0.02, "That trend may bend"),
    "rate:score:gap": Prior(0, 0.05, "It may follow the gap"),
    "rate:near:score": Prior(0, 0.04, "It hardly follows the jets' masses"),
}
_SPURIOUS = {
    "rate:near:bump": Prior(0, 0.08, "No smooth form is exact, even at the peak itself"),
    "rate:ring:bump": Prior(0, 0.05, "Nor is it in each ring"),
    "rate:score:bump": Prior(0, 0.03, "The same holds for the scores"),
    "rate:near:score:bump": Prior(0, 0.03, "It holds for both together"),
}
# Top pairs, say, have peaks and prongs at every dijet mass; and a cut may pass through the rings.
_CONTINUUM = _SMOOTH | {
    "rate:near": Prior(0, 2, "It may have a peak in the jets' masses"),
    "rate:ring": Prior(0, 0.5, "The peak may have any form"),
    "rate:edge": Prior(0, 1, "Its peak does not move with pT"),
    "rate:near:mjj": Prior(0, 0.3, "Its spectrum is its own"),
    "rate:near:gap": Prior(0, 0.4, "It may be as central as a resonance"),
    "rate:grade": Prior(0, 0.5, "Its jets may have prongs"),
    "rate:near:score": Prior(0, 1, "They have them most at the peak"),
    "rate:near:grade": Prior(0, 0.5, "A grade may leave that trend"),
    "rate:near:score:mjj": Prior(0, 0.12, "Its spectrum shows most where the score is high"),
    "rate:near:score:gap": Prior(0, 0.15, "So does its gap"),
}
_BENT = {
    "rate:near:mjj:mjj": Prior(0, 0.1, "A common process shows the bend of its spectrum"),
    "rate:near:score:mjj:mjj": Prior(0, 0.06, "It shows most where the score is high"),
    "rate:near:grade:mjj": Prior(0, 0.2, "It outgrows QCD in the highest grades first"),
    "rate:near:grade:gap": Prior(0, 0.2, "It does so in the central ones"),
    "rate:ring:mjj": Prior(0, 0.1, "Each ring has its own share of it"),
    "rate:score:mjj": Prior(0, 0.15, "It moves the ranks of the other jets"),
    "rate:near:bump": Prior(0, 0.12, "No smooth form is exact for it either"),
    "rate:near:score:bump": Prior(0, 0.06, "Least of all where it is pure"),
}
_STEP = Prior(0, 0.3, "A trigger on the mass may give way to one on pT")

QCD = Background("QCD", _SMOOTH | _SPURIOUS)
RARE = Background("with a rare continuum", _CONTINUUM, (1, 8))
# It could mimic much of a small peak, so it is tried only where the sidebands show a rare one.
COMMON = Background("with a common continuum", _CONTINUUM | _SPURIOUS | _BENT, (3, 8))
STEPS = (
    Background("with a step below", _SMOOTH | _SPURIOUS | {"rate:ring:below": _STEP}, (1, 5)),
    Background("with a step above", _SMOOTH | _SPURIOUS | {"rate:ring:above": _STEP}, (1, 5)),
)
