"""How to read an input: the options that every command and reader shares."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from numbers import Integral
from typing import Any, NamedTuple

from latentjets.errors import InputError

WINDOW = (145.0, 205.0)
WINDOWS = {"top": WINDOW, "w": (65.0, 105.0)}
MASSES = {"plain": "mass", "softdrop": "softdrop_mass"}
CARTESIAN = ("E", "px", "py", "pz")
MODELS = ("joint", "tau32", "a3")
WORDS = ("lund", "mass")
ENGINES = ("exact", "gensim")
ALGORITHMS = ("antikt", "ca", "kt")
MIN_JET_PT = 200.0
MOST_BINS = 40
# Stands for an upper limit of infinity, which JSON cannot hold.
NO_LIMIT = 1e9

TO_GEV = {"gev": 1.0, "mev": 1e-3, "tev": 1e3, "kev": 1e-6, "ev": 1e-9}
TO_RADIANS = {"rad": 1.0, "radians": 1.0, "deg": math.pi / 180, "degrees": math.pi / 180}
_LAYOUTS = [
    {*direction, *scale}
    for direction in (("px", "py", "pz"), ("pt", "eta", "phi"), ("pt", "y", "phi"))
    for scale in ((), ("E",), ("m",))
    if not ("y" in direction and "E" in scale)
]


class Units(NamedTuple):
    """The units of an input. None stands for GeV or radians.

    Unless the user `named` the unit of energy, the values are checked against it.
    """

    energy: str | None = None
    angle: str | None = None
    named: bool = False

    @property
    def to_gev(self) -> float:
        return TO_GEV[self.energy or "gev"]

    @property
    def to_radians(self) -> float:
        return TO_RADIANS[self.angle or "rad"]


def parse_units(text: str | None, usual: str | None = None) -> Units:
    """Units from text such as "MeV" or "MeV,deg". A layout may have a `usual` unit of energy."""
    words = re.findall(r"\w+", (text or "").lower())
    energy, angle = ([w for w in words if w in known] for known in (TO_GEV, TO_RADIANS))
    if len(energy) > 1 or len(angle) > 1 or len(energy + angle) < len(words):
        raise InputError(f"`units` is {text!r}. Give GeV, MeV or TeV; rad or deg; or one of each.")
    return Units(next(iter(energy), usual), next(iter(angle), None), bool(energy))


def parse_layout(text: str) -> tuple[str, ...]:
    """A particle's columns from text such as "pt,eta,phi,_", where "_" is one to skip."""
    spelled = {"e": "E", "energy": "E", "mass": "m"}
    names = tuple(spelled.get(w, w) for w in re.findall(r"\w+", text.lower()))
    used = [name for name in names if name != "_"]
    if set(used) not in _LAYOUTS or len(set(used)) < len(used):
        raise InputError(
            f"`layout` is {text!r}. Name a particle's columns in order, with commas: px,py,pz or "
            "pt,eta,phi or pt,y,phi, with E or m if it is there, and _ for a column to skip."
        )
    return names


def window_of(particle: str, window: tuple[float, float] | None) -> tuple[float, float]:
    """The masses in which to count a particle."""
    check_choice("particle", particle, WINDOWS)
    check_range("window", window)
    return finite(window or WINDOWS[particle])


def with_sidebands(window: tuple[float, float], particle: str = "top") -> tuple[float, float]:
    """The masses that the joint model fits: 100 to 260 GeV for tops, and 45 to 150 for W jets."""
    lowest, below, above = (100.0, 45, 55) if particle == "top" else (45.0, 20, 45)
    return min(max(window[0] - below, lowest), window[0]), window[1] + above


def check_choice(parameter: str, value: object, choices: Collection[str]) -> None:
    """Refuse a value that is not among the choices."""
    if value not in choices:
        raise InputError(f"`{parameter}` is {value!r}. Choose from: {', '.join(choices)}.")


def check_seed(seed: int) -> None:
    """Refuse a seed that not every library would take."""
    if not (isinstance(seed, Integral) and 0 <= seed < 2**32):
        raise InputError(f"`seed` is {seed!r}; give a whole number from 0 to 4294967295.")


def finite(limits: tuple[float, float]) -> tuple[float, float]:
    """A range as it is stored."""
    return float(limits[0]), float(min(limits[1], NO_LIMIT))


def edges_of(parameter: str, values: Sequence[Any], least: float = 0.0) -> tuple[float, ...]:
    """The rising edges of some bins."""
    try:
        edges = tuple(min(max(float(value), -NO_LIMIT), NO_LIMIT) for value in values)
    except TypeError, ValueError:
        edges = ()
    rising = all(least <= low < high for low, high in pairwise(edges))
    if not (rising and 2 <= len(edges) <= MOST_BINS + 1) or isinstance(values, str):
        raise InputError(
            f"`{parameter}` is {values!r}. Give the rising edges of 1 to {MOST_BINS} bins, such "
            "as 400,480,600."
        )
    return edges


def check_range(parameter: str, limits: tuple[float, float] | None) -> None:
    """Refuse limits that are not a rising pair."""
    if limits is not None and not (len(limits) == 2 and 0 <= limits[0] < limits[1]):
        raise InputError(
            f"`{parameter}` is {limits}. Give MIN and MAX in GeV, with 0 <= MIN < MAX."
        )


@dataclass(frozen=True)
class Reading:
    """The keyword options of `read_jets` and `read_events`; each is also a command-line option.

    Attributes:
        pt: Keep jets with pT in this range, in GeV.
        max_eta: Keep jets with a smaller absolute pseudorapidity.
        leading: Keep this many of each event's hardest jets.
        columns: The input's name for a role, such as `{"mass": "FatJet_msoftdrop"}`. The name
            "none" switches a role off, and a weight may be a product such as "a*b".
        keep: Other columns of the input to carry along, such as a tagger's score.
        units: "GeV", "MeV" or "TeV"; "rad" or "deg"; or one of each, as in "MeV,deg".
        layout: The order of a particle's columns, such as "px,py,pz,E" or "pt,eta,phi".
        jet_algorithm: "antikt", "ca" or "kt", for finding jets in events.
        radius: The jets' radius, which is also the R0 of N-subjettiness and the R of ln R/Δ.
    """

    pt: tuple[float, float] | None = None
    max_eta: float | None = None
    leading: int | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    units: str | None = None
    layout: str | None = None
    jet_algorithm: str = "antikt"
    radius: float = 0.8
    keep: Sequence[str] = ()

    def __post_init__(self) -> None:
        check_range("pt", self.pt)
        parse_units(self.units)
        if isinstance(self.keep, str):
            object.__setattr__(self, "keep", (self.keep,))
        if self.layout is not None:
            parse_layout(self.layout)
        for name, value in (("max_eta", self.max_eta), ("leading", self.leading)):
            if value is not None and not value > 0:
                raise InputError(f"`{name}` is {value}; it must be above 0.")
        if not 0 < self.radius <= 10:
            raise InputError(f"`radius` is {self.radius}; it must be above 0 and at most 10.")
        check_choice("jet_algorithm", self.jet_algorithm, ALGORITHMS)

    def stored(self) -> dict[str, Any]:
        """The options as JSON holds them."""
        pt = self.pt and list(finite(self.pt))
        max_eta = self.max_eta and float(min(self.max_eta, NO_LIMIT))
        lists = {
            "radius": float(self.radius),
            "columns": dict(self.columns),
            "keep": list(self.keep),
        }
        return vars(self) | {"pt": pt, "max_eta": max_eta} | lists

    @property
    def min_pt(self) -> float:
        """The threshold for finding jets in events."""
        return min(MIN_JET_PT, self.pt[0]) if self.pt else MIN_JET_PT
