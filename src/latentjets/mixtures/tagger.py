"""The joint model's tagger: it learns which substructure makes a jet's mass peak.

Given its features x, a jet's mass follows (1 - s(x)) QCD(m | x) + s(x) peak(m | x). Only the signal
has the peak, so fitting s(x) needs no labels, and no model of how the features are correlated.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from latentjets.arrays import Floats
from latentjets.mixtures.features import DISCRIMINANT_COLUMNS, FEATURES, feature
from latentjets.mixtures.histogram import Columns
from latentjets.mixtures.priors import load_priors
from latentjets.parallel import in_order
from latentjets.physics.observables import TOP_MASS
from latentjets.stats.parameters import Parameters, Prior

TAGGER_PREFIX = "tagger."
# The axis `each` has every feature's normal score, and `pairs` the product of every two.
TERMS = {
    "odds:pairs": Prior(0, 0.15, "Two features may say more together"),
    "slope": Prior(-1, 0.5, "QCD falls with mass"),
    "slope:each": Prior(0, 0.8, "How fast depends on its substructure"),
    "slope:pairs": Prior(0, 0.05, "Two features may say more together"),
    "bend": Prior(-0.5, 0.7, "A given substructure favors some range of mass"),
    "bend:each": Prior(0, 0.1, "The bend may follow the substructure"),
    "twist": Prior(0, 0.15, "Whatever is left is small"),
    "position": Prior(0, 0.01, "The spectrum has found the peak"),
    "position:each": Prior(0, 0.01, "Substructure moves it little"),
    "width": Prior(0, 0.4, "The resolution is about 7%"),
    "width:each": Prior(0, 0.2, "Blurred prongs go with a blurred mass"),
    "skew": Prior(0, 0.4, "The two sides may differ"),
    "skew:each": Prior(0, 0.2, "So may their trends"),
    "tail": Prior(0, 0.4, "The tails are heavy"),
    "tail:each": Prior(0, 0.2, "They may follow the substructure"),
    "tail_skew": Prior(0, 0.4, "The two tails may differ"),
    "tail_skew:each": Prior(0, 0.2, "So may their trends"),
}
NODES = 16
_CHUNK_SIZE = 4_000
# The normal scores at which each feature's values are stored.
NORMAL_SCORES = np.linspace(-2.5, 2.5, 41)
# Anything wider or farther than a calorimeter makes a peak could mimic a bend in QCD.
_NARROWEST, _WIDEST, _FARTHEST = 0.02, 0.12, 0.16


def build_tagger_priors(
    particle: str = "top", features: Iterable[str] = FEATURES
) -> dict[str, Prior]:
    """The terms of the tagger that reads some `features`."""
    table = load_priors(f"{particle}_tagger", "tagger")
    linear = {
        f"odds:{name}": table.get(f"odds:{name}", Prior(0, 1, FEATURES[name].reason))
        for name in features
    }
    overall = Prior(0, 1, "Beside the odds that the spectrum gives")
    return {TAGGER_PREFIX + k: prior for k, prior in ({"odds": overall} | linear | TERMS).items()}


def compute_normal_scores(values: Floats, knots: Floats) -> Floats:
    """Where `values` lie among a feature's `knots`. Ties share their mean score, and NaN has 0."""
    distinct, group = np.unique(knots, return_inverse=True)
    scores = np.bincount(group, NORMAL_SCORES) / np.bincount(group)
    return np.asarray(np.nan_to_num(np.interp(values, distinct, scores)))


def log_continuum(xp: Any, x: Any, slope: Any, bend: Any, twist: Any) -> Any:
    """QCD at a relative distance `x` from the peak, up to a constant."""
    x = x / 0.4
    return (slope + (bend + twist * x) * x) * x


def log_peak(
    xp: Any, x: Any, position: Any, width: Any, skew: Any, tail: Any, tail_skew: Any
) -> Any:
    """A Student-t peak of height 1, with a width and a tail of its own on each side."""
    offset = x - _FARTHEST * xp.tanh(position / _FARTHEST)
    widths = [
        _NARROWEST + (_WIDEST - _NARROWEST) / (1 + xp.exp(-width - s * skew)) for s in (-1, 1)
    ]
    powers = [1 + xp.exp(tail + s * tail_skew) for s in (-1, 1)]
    scales = [1 / (power * w * w) for power, w in zip(powers, widths, strict=True)]
    below = offset < 0
    return -xp.where(below, *powers) / 2 * xp.log1p(offset * offset * xp.where(below, *scales))


CLASSES: dict[Callable[..., Any], tuple[str, ...]] = {
    log_continuum: ("slope", "bend", "twist"),
    log_peak: ("position", "width", "skew", "tail", "tail_skew"),
}


@dataclass(frozen=True)
class Tagger:
    """A fitted tagger.

    Attributes:
        knots: For each feature, its values at even steps of its normal score.
        mass_range: The masses that were fitted, in GeV.
        parameters: Two rows, the priors' means and the MAP. Their log odds are averaged, so that
            known physics steadies a fit that sees little of one class.
        slope: With `offset`, it calibrates the log odds.
        least_odds: Those of a jet that looks just like QCD, as some of the signal does.
        centre: The mass from which distances are measured.
    """

    knots: dict[str, np.ndarray]
    mass_range: tuple[float, float]
    parameters: np.ndarray
    slope: float = 1.0
    offset: float = 0.0
    centre: float = TOP_MASS
    least_odds: float = 0.0

    @property
    def needs(self) -> list[str]:
        """The columns that it reads."""
        return list(dict.fromkeys(column for name in self.knots for column in FEATURES[name].needs))

    def list_inputs(self, discriminants: Sequence[str]) -> list[str]:
        """Its features, with the user's names for the `discriminants`."""
        names = dict(zip(DISCRIMINANT_COLUMNS, discriminants, strict=False))
        return [names.get(name, name) for name in self.knots]

    def is_sound(self) -> bool:
        """Whether its arrays have the shapes that its features call for."""
        if not self.knots or not set(self.knots) <= set(FEATURES):
            return False
        if any(knots.shape != NORMAL_SCORES.shape for knots in self.knots.values()):
            return False
        size = len(self.terms(dict.fromkeys(self.needs, np.ones(1))).mean)
        return self.parameters.shape == (2, size) and self.centre > 0 and self.least_odds >= 0

    def terms(self, jets: Columns, priors: Mapping[str, Prior] | None = None) -> Parameters:
        """Its parameters, laid over some jets."""
        axes = {
            k: compute_normal_scores(feature(k, jets), x)[:, None] for k, x in self.knots.items()
        }
        each = np.hstack(list(axes.values()))
        first, second = np.triu_indices(len(axes))
        axes |= {"each": each, "pairs": each[:, first] * each[:, second]}
        return Parameters(priors or build_tagger_priors("top", self.knots), axes)

    @property
    def nodes(self) -> Floats:
        """Evenly spaced masses, over which each density is normalised."""
        edges = np.linspace(*self.mass_range, NODES + 1)
        return (edges[1:] + edges[:-1]) / 2

    def classes(self, mass: Floats) -> list[tuple[Callable[..., Floats], tuple[str, ...]]]:
        """For QCD and for the signal: the log density of each mass, and the quantities it takes."""
        points = np.vstack([mass, np.broadcast_to(self.nodes[:, None], (NODES, len(mass)))])

        def normalised(shape: Callable[..., Floats], **quantities: Floats) -> Floats:
            logs = shape(np, points / self.centre - 1, **quantities)
            return np.asarray(logs[0] - np.log(np.exp(logs[1:]).sum(axis=0)))

        return [(partial(normalised, shape), names) for shape, names in CLASSES.items()]

    def log_odds(self, jets: Columns) -> Floats:
        """The log odds that each jet is the signal."""
        starts = range(0, len(jets["mass"]), _CHUNK_SIZE)
        chunks = ({k: values[n : n + _CHUNK_SIZE] for k, values in jets.items()} for n in starts)
        odds = in_order(self._compute_raw_odds, chunks)
        return self.calibrate_odds(np.concatenate([np.zeros(0), *odds]))

    def _compute_raw_odds(self, jets: Columns) -> Floats:
        terms, classes = self.terms(jets), self.classes(jets["mass"])
        odds = np.zeros(len(jets["mass"]))
        for values in self.parameters:
            own = get_quantities(terms, values)
            qcd, signal = (log(**{k: own[k] for k in names}) for log, names in classes)
            odds += (own["odds"] + signal - qcd) / len(self.parameters)
        return odds

    def calibrate_odds(self, odds: Floats) -> Floats:
        """Raw log odds, with the `slope`, the `offset` and the `least_odds` applied."""
        least = np.log(self.least_odds) if self.least_odds else -np.inf
        return np.asarray(np.logaddexp(self.slope * odds + self.offset, least))


def get_quantities(terms: Parameters, values: Floats) -> dict[str, Floats]:
    """Each of a tagger's quantities for each jet, under its name without the prefix."""
    quantities = terms.compute_quantities(values)
    return {name.removeprefix(TAGGER_PREFIX): value for name, value in quantities.items()}
