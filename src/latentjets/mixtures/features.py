"""What the tagger reads of a jet."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from latentjets.arrays import Floats
from latentjets.errors import InputError
from latentjets.mixtures.discriminants import MAX_DISCRIMINANTS
from latentjets.mixtures.sample import read_score
from latentjets.physics.observables import TOP_MASS, W_MASS, ratio

# The names under which a user's discriminants reach a fit.
DISCRIMINANT_COLUMNS = tuple(f"discriminant{number}" for number in range(MAX_DISCRIMINANTS))


class Feature(NamedTuple):
    """A function of some columns, and the `reason` why it may tell the particle from QCD."""

    needs: tuple[str, ...]
    of: Callable[..., Floats]
    reason: str


def _itself(values: Floats) -> Floats:
    return values


def _from_w(m_w: Floats, mass: Floats) -> Floats:
    return np.abs(m_w / mass - W_MASS / TOP_MASS)


def _girth(tau1: Floats, pt: Floats, mass: Floats) -> Floats:
    """τ1 in units of m/pT. A mass that comes from soft, wide radiation gives a small one."""
    return ratio(tau1 * pt, mass)


FEATURES = {
    "tau32": Feature(("tau32",), _itself, "A top has three prongs"),
    "tau21": Feature(("tau2", "tau1"), ratio, "A W has two prongs"),
    "tau43": Feature(("tau4", "tau3"), ratio, "A decay's prongs are narrow"),
    "from_w": Feature(("m_w", "plain_mass"), _from_w, "Two of a top's prongs make a W"),
    "m_min": Feature(("m_min", "plain_mass"), ratio, "No two of a top's prongs are close"),
    "constituents": Feature(("constituents",), _itself, "Quarks radiate less than gluons"),
    "z_min": Feature(("z_min",), _itself, "QCD's third prong is soft"),
    "pt_dispersion": Feature(("pt_dispersion",), _itself, "A decay's quarks share the momentum"),
    "girth": Feature(("tau1", "pt", "plain_mass"), _girth, "A decay shares its pT more evenly"),
    "pt": Feature(("pt",), _itself, "The two spectra in pT differ"),
    **{k: Feature((k,), _itself, "The fit learns its direction") for k in DISCRIMINANT_COLUMNS},
}
FEATURE_COLUMNS = tuple(
    dict.fromkeys(
        c for k, own in FEATURES.items() if k not in DISCRIMINANT_COLUMNS for c in own.needs
    )
)


def attach_discriminants(jets: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """The jets with the columns that `names` lists copied to `DISCRIMINANT_COLUMNS`."""
    if len(names) > MAX_DISCRIMINANTS:
        raise InputError(
            f"`discriminant` has {len(names)} columns; at most {MAX_DISCRIMINANTS} fit."
        )
    columns = zip(DISCRIMINANT_COLUMNS, names, strict=False)
    unused = [name for name in DISCRIMINANT_COLUMNS if name in jets]
    return jets.drop(columns=unused).assign(**{k: read_score(jets, name) for k, name in columns})


def feature(name: str, jets: Mapping[str, Floats]) -> Floats:
    """A feature of each jet."""
    return FEATURES[name].of(*(jets[column] for column in FEATURES[name].needs))
