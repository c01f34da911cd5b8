"""The events that a topic model uses, with their words, weights and folds."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from latentjets.arrays import Floats, Ints
from latentjets.errors import InputError
from latentjets.topics.pairs import Dijets
from latentjets.topics.words import Binning, Corpus
from latentjets.weights import weights_of


def _scrambled(keys: NDArray[Any]) -> NDArray[np.uint64]:
    """A hash that no library's version can change, since saved fits depend on it."""
    mixed = keys.astype(np.uint64)
    for _ in range(2):
        mixed = (mixed + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(32)
    return mixed


class Selection:
    """The events that have their jets, and a dijet mass in the range `mjj`. No label is read."""

    def __init__(
        self,
        events: pa.Table,
        binning: Binning,
        mjj: tuple[float, float] | None = None,
        weights: Any = None,
    ) -> None:
        if not isinstance(events, pa.Table) or "selected" not in events.column_names:
            raise InputError("Topics need a table of events. Make one with read_events(...).")
        self.keep = np.array(events["selected"].to_numpy(), dtype=bool)
        if mjj is not None:
            self.keep &= (mjj[0] <= events["mjj"].to_numpy()) & (events["mjj"].to_numpy() <= mjj[1])
        if weights is None and "weight" in events.column_names:
            weights = events["weight"].to_numpy()
        self.weights = np.nan_to_num(weights_of(weights, len(events))[self.keep])
        self._pt, self._mass = (
            np.stack([self._column(events, f"{name}{jet}") for jet in (1, 2)])
            for name in ("pt", "mass")
        )
        self._binning = replace(binning, by_jet=True)
        words = self._binning.corpus(events)
        self._by_jet = self.corpus = words if self.keep.all() else words.take(self.keep)
        if not binning.by_jet:
            self.corpus = Corpus(
                self.corpus.words % binning.size, self.corpus.offsets, binning.size
            )

    def _column(self, events: pa.Table, name: str) -> Floats:
        given = events[name].to_numpy() if name in events.column_names else np.zeros(len(events))
        return np.asarray(given[self.keep])

    def drop_repeats(self) -> int:
        """Take the weight from each event that equals an earlier one, and say how many do."""
        same_words = pd.Index(self._word_keys).duplicated(keep=False) & (self._by_jet.lengths > 2)
        rows = np.flatnonzero(same_words)
        values = np.vstack([self._word_keys[rows], self._pt[:, rows], self._mass[:, rows]])
        repeated = rows[pd.DataFrame(values.T).duplicated().to_numpy(bool)]
        self.weights[repeated] = 0
        return len(repeated)

    @cached_property
    def _word_keys(self) -> Floats:
        return self._by_jet.sums(_scrambled(np.arange(self._by_jet.size)) >> np.uint64(40))

    @cached_property
    def matched(self) -> Dijets | None:
        """The `dijets` as the evidence takes them: past any selection, and without soft words."""
        return self.dijets and self.dijets.matched(self._mass, self.weights).hard(self._binning)

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def two_jets(self) -> bool:
        """Whether there are events, each read with two jets."""
        return len(self) > 0 and not np.isnan(self._pt).any()

    @cached_property
    def dijets(self) -> Dijets | None:
        """The events as pairs of jets, or None if they were read with one jet each."""
        return Dijets.of(self._by_jet, self._binning, self._pt) if self.two_jets else None

    def folds(self, count: int, seed: int) -> Ints:
        """Each event's fold, which follows from its words and pT and not from its place."""
        keys = self._word_keys + np.floor(np.nansum(self._pt, axis=0)).clip(0, 1e12)
        return (_scrambled(_scrambled(keys) + np.uint64(seed)) % np.uint64(count)).astype(np.int64)

    def spread(self, values: Floats) -> Floats:
        """One value a selected event, as one a row of the table with NaN for the rest."""
        every_row = np.full(len(self.keep), np.nan)
        every_row[self.keep] = values
        return every_row
