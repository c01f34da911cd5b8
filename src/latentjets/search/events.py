"""From a table of jets to events with two of them."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from latentjets.arrays import Floats, Ints
from latentjets.errors import InputError
from latentjets.io.jets import event_keys
from latentjets.physics.observables import RATIOS, column, ratio
from latentjets.physics.particles import four_momenta, kinematics
from latentjets.weights import weights_of

WANTED = ("tau1", "tau2", "tau3", "tau4", "constituents", "softdrop_mass")
# A column that fewer jets have is not used.
_MOSTLY = 0.5


class Dijets(NamedTuple):
    """Each event's two hardest jets. Arrays of jets have two rows, of which the heavier is first.

    Attributes:
        rows: Where the jets are in their table.
        mass: The soft-drop mass if the jets are `groomed`, and otherwise the plain one.
        features: The substructure that the jets have, by name.
        gap: The jets' distance in pseudorapidity.
    """

    rows: Ints
    pt: Floats
    eta: Floats
    mass: Floats
    features: dict[str, Floats]
    mjj: Floats
    gap: Floats
    weights: Floats
    groomed: bool

    @classmethod
    def of(cls, jets: pd.DataFrame) -> Dijets:
        """Pair the selected jets of a table from `read_jets`."""
        known = {name: column(jets, name) for name in ("pt", "eta", "phi", "mass", "softdrop_mass")}
        for name in ("pt", "eta"):
            if known[name] is None:
                raise InputError(
                    f"The dijet mass needs the jets' {name}. Name it with "
                    f'`columns={{"{name}": NAME}}`.'
                )
        values = {name: own for name, own in known.items() if own is not None}
        if not {"mass", "softdrop_mass"} & set(values):
            raise InputError('The jets have no mass. Name it with `columns={"mass": NAME}`.')
        usable = jets["selected"].to_numpy(bool) & np.isfinite(values["eta"]) & (values["pt"] > 0)
        rows = _two_hardest(jets, values["pt"], np.flatnonzero(usable))
        groomed = _mostly(values.get("softdrop_mass"), rows) or "mass" not in values
        # Grooming that leaves nothing is often stored as a missing mass.
        mass = np.nan_to_num(values["softdrop_mass" if groomed else "mass"])
        rows = np.where(mass[rows[0]] >= mass[rows[1]], rows, rows[::-1])
        pt, eta = values["pt"][rows], values["eta"][rows]
        phi = values["phi"][rows] if "phi" in values else np.array([[0.0], [np.pi]]) + 0 * pt
        plain = np.nan_to_num(values.get("mass", mass)[rows])
        total = sum(four_momenta(*own) for own in zip(pt, eta, phi, plain, strict=True))
        features = {name: column(jets, name) for name in (*RATIOS, "constituents")}
        if "mass" in values and (tau1 := column(jets, "tau1")) is not None:
            # It is largest for a decay that shares its momentum evenly.
            features["spread"] = ratio(tau1 * values["pt"], values["mass"])
        if groomed and "mass" in values and np.any(values["mass"] > 1.01 * mass):
            features["groomed_away"] = ratio(values["mass"], mass)
        return cls(
            rows,
            pt,
            eta,
            mass[rows],
            {k: own[rows] for k, own in features.items() if own is not None and _mostly(own, rows)},
            kinematics(np.asarray(total))["mass"],
            np.abs(eta[0] - eta[1]),
            weights_of(jets.get("weight"), len(jets))[rows[0]],
            bool(groomed),
        )

    def take(self, keep: np.ndarray) -> Dijets:
        """Some of the events."""
        arrays: dict[str, Any] = {
            k: v[..., keep] for k, v in self._asdict().items() if isinstance(v, np.ndarray)
        }
        return self._replace(**arrays, features={k: v[:, keep] for k, v in self.features.items()})

    @property
    def repeated(self) -> np.ndarray:
        """The events that equal an earlier one."""
        columns = [*self.pt, *self.eta, *self.mass]
        return np.asarray(pd.DataFrame(dict(enumerate(columns)), copy=False).duplicated())


def _mostly(values: Floats | None, rows: Ints) -> bool:
    return values is not None and bool(np.isfinite(values[rows]).mean() > _MOSTLY)


def _two_hardest(jets: pd.DataFrame, pt: Floats, rows: Ints) -> Ints:
    event = jets.groupby(event_keys(jets), sort=False, observed=True).ngroup().to_numpy()
    rows = rows[event[rows] >= 0]
    rows = rows[np.lexsort((-pt[rows], event[rows]))]
    first = np.flatnonzero(np.diff(event[rows], prepend=-1))
    first = first[np.diff(first, append=len(rows)) > 1]
    if not len(first):
        raise InputError(
            "No event has two selected jets. In a table, the jets of an event must share an event "
            'number: name it with `columns={"event_number": NAME}`.'
        )
    return np.stack([rows[first], rows[first + 1]])
