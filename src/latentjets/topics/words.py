"""Splittings binned into words, and events as bags of them."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from latentjets.arrays import Floats, Ints
from latentjets.errors import InputError
from latentjets.options import WORDS, check_choice
from latentjets.physics.particles import kernel, offsets_of, take_runs
from latentjets.physics.splittings import COORDINATES

MOST_WORDS = 100_000
_ROWS = 100_000


class Axis(NamedTuple):
    """`bins` bins of one `width` from `start`. The outer two also take whatever lies beyond."""

    start: float
    width: float
    bins: int

    @property
    def edges(self) -> Floats:
        """The edges of the bins."""
        return self.start + self.width * np.arange(self.bins + 1)


@kernel
def _add_axis(
    words: NDArray[np.int32], values: NDArray[Any], start: float, width: float, bins: int
) -> None:
    for i in range(len(words)):
        steps = (np.float64(values[i]) - start) / width
        words[i] = words[i] * bins + (int(min(steps, bins - 1)) if steps > 0 else 0)


@kernel
def _sums(words: NDArray[np.int32], offsets: Ints, values: Floats) -> Floats:
    sums = np.zeros(len(offsets) - 1)
    for row in range(len(sums)):
        for i in range(offsets[row], offsets[row + 1]):
            sums[row] += values[words[i]]
    return sums


class Corpus(NamedTuple):
    """Row `i` holds the words `words[offsets[i]:offsets[i + 1]]`, each below `size`."""

    words: NDArray[np.int32]
    offsets: Ints
    size: int

    @property
    def lengths(self) -> Ints:
        """The number of words in each row."""
        return np.diff(self.offsets)

    def take(self, rows: Any) -> Corpus:
        """The rows picked by a mask or an array of indices."""
        index, offsets = take_runs(self.offsets, rows)
        return Corpus(self.words.take(index), offsets, self.size)

    def sums(self, values: NDArray[Any]) -> Floats:
        """For each row, the sum of its words' `values`."""
        return _sums(self.words, self.offsets, np.ascontiguousarray(values, dtype=np.float64))


@dataclass(frozen=True)
class Binning:
    """What makes a word: its `kind`, a bin on each axis, and the jet's label ℓ if `by_jet`."""

    kind: str
    first: Axis
    second: Axis
    by_jet: bool = True

    def __post_init__(self) -> None:
        check_choice("words", self.kind, WORDS)
        if not all(axis.width > 0 and axis.bins > 0 for axis in (self.first, self.second)):
            raise InputError("Each axis of a binning needs a positive width and number of bins.")
        if self.size > MOST_WORDS:
            raise InputError(f"The binning has {self.size:,} bins; the limit is {MOST_WORDS:,}.")

    @classmethod
    def default(cls, kind: str, by_jet: bool = True) -> Binning:
        """Lund bins of 0.25 in ln kt and ln R/Δ, or mass bins of 10 GeV and 0.05."""
        if kind == "lund":
            return cls(kind, Axis(0.0, 0.25, 30), Axis(0.0, 0.25, 26), by_jet)
        return cls(kind, Axis(30.0, 10.0, 98), Axis(0.0, 0.05, 20), by_jet)

    @property
    def shape(self) -> tuple[int, int, int]:
        """Jets, and the bins on each axis; a theme can be reshaped to it."""
        return 1 + self.by_jet, self.first.bins, self.second.bins

    @property
    def size(self) -> int:
        """The number of words."""
        return int(np.prod(self.shape))

    @property
    def soft(self) -> NDArray[np.bool_]:
        """The words that pile-up makes: soft, wide splittings, or those that shed little mass."""
        _, first, second = np.meshgrid(
            range(self.shape[0]), self.first.edges[:-1], self.second.edges[:-1], indexing="ij"
        )
        return (first < 2.5) & (second < 1.0) if self.kind == "lund" else second > 0.79

    def hardness(self, theme: Floats) -> float:
        """A theme's mean mass, or its mean ln kt + ln R/Δ, which is the softer branch's ln pT."""
        first, second = np.meshgrid(self.first.edges[:-1], self.second.edges[:-1], indexing="ij")
        values = first + second if self.kind == "lund" else first
        return float(np.average(values, weights=theme.reshape(self.shape).sum(axis=0)))

    def corpus(self, events: pa.Table) -> Corpus:
        """The words of each event, with the heavier jet's first."""
        names = [f"{self.kind}_jet", *COORDINATES[self.kind]]
        if not set(names) <= set(events.column_names):
            raise InputError(f"The events have no {self.kind} splittings; use read_events.")
        words, lengths = [np.zeros(0, dtype=np.int32)], [np.zeros(0, dtype=np.int32)]
        for batch in events.select(names).to_batches(_ROWS):
            jet, first, second = (column.flatten().to_numpy() for column in batch.columns)
            words.append(((jet > 0) & self.by_jet).astype(np.int32))
            for (start, width, bins), values in ((self.first, first), (self.second, second)):
                _add_axis(words[-1], values, float(start), float(width), bins)
            lengths.append(batch.column(0).value_lengths().to_numpy())
        return Corpus(np.concatenate(words), offsets_of(np.concatenate(lengths)), self.size)
