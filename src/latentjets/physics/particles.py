"""Jets and events as flat four-momenta with offsets, checked once on entry."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numba
import numpy as np
from numba.core import entrypoints
from numpy.typing import NDArray

from latentjets.arrays import Floats, Ints
from latentjets.errors import InputError
from latentjets.options import CARTESIAN, Units

kernel = numba.njit(cache=True, nogil=True, error_model="numpy")
# Left to the first kernel call, this races with a second thread that is compiling.
entrypoints.init_all()

USUAL_PT = (3.0, 20_000.0)
# What other people write where a particle is missing.
_FILLERS = (0.0, -1.0, -9.0, -10.0, -99.0, -100.0, -999.0, -1000.0, -9999.0, -99999.0)

REPAIRS = (
    "jets or events hold a NaN or infinite momentum and are left undefined",
    "particles with negative energy were dropped",
    "particles along the beam line were dropped",
    "particles have m² < 0 and count as massless",
    "particles repeat another one exactly and were kept",
)


def offsets_of(counts: NDArray[Any]) -> Ints:
    """Where each run of `counts` items starts, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(counts)]).astype(np.int64)


def take_runs(offsets: Ints, rows: Any) -> tuple[Ints, Ints]:
    """The flat indices and the new offsets of the runs that `rows` picks."""
    taken = offsets_of(np.diff(offsets)[rows])
    return _count_from(np.ascontiguousarray(offsets[:-1][rows]), taken), taken


@kernel
def _count_from(starts: Ints, offsets: Ints) -> Ints:
    index = np.empty(offsets[-1], dtype=np.int64)
    for run in range(len(starts)):
        for i in range(offsets[run + 1] - offsets[run]):
            index[offsets[run] + i] = starts[run] + i
    return index


def four_momenta(pt: Any, eta: Any, phi: Any, mass: Any = 0.0) -> Floats:
    """Rows of (E, px, py, pz) from collider coordinates."""
    pt, eta, phi, mass = (np.asarray(x, dtype=np.float64) for x in (pt, eta, phi, mass))
    pz = pt * np.sinh(eta)
    energy = np.sqrt(pt**2 + pz**2 + mass**2)
    return np.stack([energy, pt * np.cos(phi), pt * np.sin(phi), pz], axis=-1)


def kinematics(p4: Floats) -> dict[str, Floats]:
    """`pt`, `eta`, `phi` and `mass` of rows of (E, px, py, pz); `eta` is NaN where pt is 0."""
    energy, px, py, pz = p4.T
    pt = np.hypot(px, py)
    return {
        "pt": pt,
        "eta": np.arcsinh(pz / np.where(pt > 0, pt, np.nan)),
        "phi": np.arctan2(py, px),
        "mass": np.sqrt(np.maximum(energy**2 - pt**2 - pz**2, 0.0)),
    }


def check_energy_scale(name: str, values: Floats, usual: tuple[float, float]) -> None:
    """Refuse `values` whose median in GeV lies outside the `usual` range."""
    values = values[values > 0]
    median = np.median(values) if len(values) else usual[0]
    if median > usual[1] or (median < usual[0] and len(values) >= 20):
        raise InputError(
            f"the median {name} would be {median:,.6g} GeV, which looks like another unit. Name "
            'the unit that the file has: `units="MeV"`, `units="GeV"` or `units="TeV"`.'
        )


@kernel
def _without_padding(
    values: NDArray[Any], padded: Ints, scale: int, second: int, third: int, fillers: bool
) -> tuple[Floats, Ints]:
    """The real rows and their offsets. Padding repeats one number or has a filler for `scale`."""
    real, offsets = np.empty(values.shape), np.zeros_like(padded)
    end = 0
    for group in range(len(padded) - 1):
        for i in range(padded[group], padded[group + 1]):
            first = values[i, scale]
            if first == values[i, second] == values[i, third] or (fillers and first in _FILLERS):
                continue
            empty = True
            for k in range(values.shape[1]):
                real[end, k] = values[i, k]
                empty &= math.isnan(values[i, k])
            end += not empty
        offsets[group + 1] = end
    return real[:end], offsets


def _check_layout(sample: dict[str, Floats], units: Units) -> None:
    """Refuse particles whose columns cannot be what the layout calls them."""
    problem = None
    if "pt" in sample:
        if np.mean(sample["pt"] < 0) > 0.2:
            problem = "many have a negative pt"
        elif np.median(np.abs(sample.get("eta", sample.get("y", 0.0)))) > 6:
            problem = "most lie beyond |eta| = 6"
        elif units.angle is None and np.mean(np.abs(sample["phi"]) > math.tau + 0.01) > 0.05:
            raise InputError(
                f"phi reaches {np.abs(sample['phi']).max():.0f}, which looks like degrees. Pass "
                '`units="deg"`, or name the order of the columns with `layout`.'
            )
    if problem is None:
        p4 = _to_cartesian(sample, units)
        speed = np.linalg.norm(p4[:, 1:], axis=1) / np.maximum(np.abs(p4[:, 0]), 1e-300)
        if np.mean(speed > 1.02) > 0.3:
            problem = "many have less energy than momentum"
        elif np.median(speed) < 0.7:
            problem = "most are far heavier than any hadron"
    if problem:
        raise InputError(
            f"read as ({', '.join(sample)}), the particles make no sense: {problem}. Name the "
            "order of their columns with `layout`, such as px,py,pz,E or pt,eta,phi,m."
        )


def _to_cartesian(columns: dict[str, Floats], units: Units) -> Floats:
    mass = columns.get("m", 0.0)
    if "px" in columns:
        momentum = np.stack([columns[name] for name in CARTESIAN[1:]], axis=-1)
        p4 = np.column_stack([np.sqrt((momentum**2).sum(axis=1) + mass**2), momentum])
    else:
        pt, phi = columns["pt"], columns["phi"] * units.to_radians
        eta = columns.get("eta")
        if eta is None:
            eta = np.arcsinh(np.sinh(columns["y"]) * np.hypot(pt, mass) / pt)
        p4 = four_momenta(pt, eta, phi, mass)
        p4[pt < 0, 0] *= -1
    p4[:, 0] = columns.get("E", p4[:, 0])
    return p4


@kernel
def _clean(p4: Floats, offsets: Ints, kept: Ints, repairs: Ints) -> None:
    """Move the usable particles to the front of `p4`, counting the others as REPAIRS lists."""
    seen = np.full(1 << 18, -1, dtype=np.int32)
    end = 0
    for group in range(len(offsets) - 1):
        start = end
        for i in range(offsets[group], offsets[group + 1]):
            energy, px, py, pz = p4[i, 0], p4[i, 1], p4[i, 2], p4[i, 3]
            pt2 = px * px + py * py
            if not math.isfinite(energy * energy + pt2 + pz * pz):
                repairs[0] += 1
                end = start
                break
            if energy <= 0 or pt2 <= 1e-18 * pz * pz:
                repairs[1 if energy <= 0 else 2] += 1
                continue
            repairs[3] += energy * energy < (pt2 + pz * pz) * (1 - 1e-12)
            p4[end, 0], p4[end, 1], p4[end, 2], p4[end, 3] = energy, px, py, pz
            # A small hash table finds a twin in a few looks; long groups get a larger one.
            mask = 4095 if offsets[group + 1] - offsets[group] <= 256 else len(seen) - 1
            slot = (np.float64(px * math.pi + pz).view(np.int64) >> 8) & mask
            for _ in range(16):
                twin = seen[slot]
                if not start <= twin < end:
                    break
                if p4[twin, 1] == px and p4[twin, 2] == py and p4[twin, 3] == pz:
                    repairs[4] += 1
                    break
                slot = (slot + 1) & mask
            seen[slot] = end
            end += 1
        kept[group + 1] = end


@kernel
def _add_up(p4: Floats, offsets: Ints, total: Floats) -> None:
    for group in range(len(total)):
        for i in range(offsets[group], offsets[group + 1]):
            for k in range(4):
                total[group, k] += p4[i, k]


@dataclass(frozen=True, repr=False)
class _Groups:
    """Group `i` holds the particles `p4[offsets[i]:offsets[i + 1]]`: (E, px, py, pz) in GeV.

    `columns` has one value a group, and travels beside the particles: `label`, `weight`, `event`.
    """

    p4: Floats
    offsets: Ints
    columns: dict[str, Any] = field(default_factory=dict)
    repairs: dict[str, int] = field(default_factory=dict)
    LIMIT: ClassVar[int]

    @classmethod
    def checked(
        cls, values: NDArray[Any], counts: Ints, layout: Sequence[str], units: Units
    ) -> Self:
        """Groups of `counts` rows of `values`, whose columns `layout` names. The one way in."""
        if values.dtype not in (np.float32, np.float64):
            values = values.astype(np.float64)
        scale = next(name for name in ("pt", "E", "px") if name in layout)
        others = [i for i, name in enumerate(layout) if name not in (scale, "_")]
        values, offsets = _without_padding(
            values, offsets_of(counts), layout.index(scale), others[0], others[1], scale != "px"
        )

        def named(rows: Floats) -> dict[str, Floats]:
            return {name: rows[:, i] for i, name in enumerate(layout) if name != "_"}

        # Whatever overflows or is undefined here is counted by _clean.
        with np.errstate(all="ignore"):
            sample = values[:: len(values) // 3_000 + 1]
            sample = sample[np.isfinite(sample).all(axis=1)]
            if len(sample):
                _check_layout(named(sample), units)
            p4 = values if tuple(layout) == CARTESIAN else _to_cartesian(named(values), units)
        kept, repairs = np.zeros_like(offsets), np.zeros(len(REPAIRS), dtype=np.int64)
        _clean(p4, offsets, kept, repairs)
        counted = {what: int(n) for what, n in zip(REPAIRS, repairs, strict=True) if n}
        p4 = p4[: kept[-1]]
        groups = cls(p4 if units.to_gev == 1 else p4 * units.to_gev, kept, {}, counted)
        groups.check_size()
        if not units.named:
            first = groups[:200]
            owner = np.repeat(np.arange(len(first)), first.counts)
            summed = np.bincount(owner, np.hypot(first.p4[:, 1], first.p4[:, 2]))
            check_energy_scale("sum of pt", summed.astype(np.float64), USUAL_PT)
        return groups

    def check_size(self) -> None:
        """Refuse a group of more than LIMIT particles."""
        if self.counts.max(initial=0) > self.LIMIT:
            raise InputError(
                f"one of the {type(self).__name__.lower()} has {self.counts.max():,} particles, "
                f"and the limit is {self.LIMIT:,}. Check the input's shape, or drop soft particles."
            )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __repr__(self) -> str:
        return f"<{len(self):,} {type(self).__name__.lower()}, {len(self.p4):,} particles>"

    def __getitem__(self, rows: Any) -> Self:
        """The groups picked by a slice, a mask or an array of indices."""
        index, offsets = take_runs(self.offsets, rows)
        columns = {name: values[rows] for name, values in self.columns.items()}
        return type(self)(self.p4.take(index, axis=0), offsets, columns)

    @property
    def counts(self) -> Ints:
        """The number of particles in each group."""
        return np.diff(self.offsets)

    def total(self) -> Floats:
        """The summed four-momentum of each group."""
        total = np.zeros((len(self), 4))
        _add_up(self.p4, self.offsets, total)
        return total

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        """The parts, one after another."""
        return cls(
            np.concatenate([part.p4 for part in parts]),
            offsets_of(np.concatenate([part.counts for part in parts])),
            {k: np.concatenate([part.columns[k] for part in parts]) for k in parts[0].columns},
        )


class Jets(_Groups):
    """Jets with their constituents."""

    LIMIT = 4_000


class Events(_Groups):
    """Collisions with their visible particles."""

    LIMIT = 100_000
