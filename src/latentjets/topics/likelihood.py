"""LDA's likelihood as a sum over nodes in the space of theme shares.

With two themes an event of n words has a likelihood that is a polynomial of degree n in ω under a
Beta prior, so Gauss-Jacobi quadrature with ⌈(n + 1)/2⌉ nodes is exact. With more themes, the
nodes are draws from the prior.
"""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import roots_jacobi

from latentjets.arrays import Floats, Ints
from latentjets.physics.particles import kernel
from latentjets.topics.lanes import LANES, add_to_rows, multiply_rows
from latentjets.topics.words import Corpus

# Exact up to 1,023 words. Past that the nodes are still far closer than the posterior is wide.
MOST_NODES = 512
_DRAWS = 512
_SKETCH = 12_000
# A product of this many words' probabilities, each over its largest value, cannot underflow.
_RUN = 24


def prior(rho: float, sigma: float, themes: int = 2) -> Floats:
    """The Dirichlet's α. The last theme is the rare one, and the others share α1 evenly."""
    return np.array([*[1 / (themes - 1)] * (themes - 1), rho]) * sigma / (1 + rho)


def _rule(alpha: Floats, nodes: int) -> tuple[Floats, Floats]:
    """Each theme's share (first axis) at each node, and the nodes' weights."""
    if len(alpha) > 2:
        return np.random.default_rng(0).dirichlet(alpha, nodes).T, np.full(nodes, 1 / nodes)
    # At Σ = 1 scipy divides 0 by 0 in a branch that it then discards.
    with np.errstate(invalid="ignore", divide="ignore"):
        x, weights = roots_jacobi(nodes, *(alpha - 1))
    return np.clip([1 - x, 1 + x], 1e-12, 2) / 2, weights / weights.sum()


@kernel
def _aligned_zeros(rows: int, nodes: int) -> Floats:
    """A table whose rows start where the processor's cache lines do."""
    room = np.zeros(rows * nodes + LANES)
    skip = -np.int64(room.ctypes.data) // 8 % LANES
    return room[skip : skip + rows * nodes].reshape(rows, nodes)


@kernel
def _sum_over_nodes(
    given: Floats, masses: Floats, corpus: Corpus, weights: Floats, shares: Floats, out: Floats
) -> Floats:
    """Fill `out` with each event's p, the log of a factor taken out of it, and its mean `shares`.

    Return each word's posterior over the nodes, summed over the events that have it.
    """
    words, offsets, nodes = corpus.words, corpus.offsets, len(masses)
    table, sums = _aligned_zeros(len(given), nodes), _aligned_zeros(len(given), nodes)
    table.ravel()[:] = given.ravel()
    terms, logs, ones = _aligned_zeros(1, nodes)[0], np.empty(nodes), np.ones(nodes)
    for event in range(len(weights)):
        start, stop = offsets[event], offsets[event + 1]
        largest = total = 0.0
        if stop - start <= _RUN:
            for column in range(0, nodes, LANES):
                total += multiply_rows(terms, masses, table, words, start, stop, column)
        else:
            logs[:] = 0.0
            for first in range(start, stop, _RUN):
                for column in range(0, nodes, LANES):
                    multiply_rows(terms, ones, table, words, first, min(first + _RUN, stop), column)
                for k in range(nodes):
                    logs[k] += math.log(terms[k] + 1e-300)
            largest = logs.max()
            for k in range(nodes):
                terms[k] = masses[k] * math.exp(logs[k] - largest)
                total += terms[k]
        out[0, event], out[1, event], out[2, event] = total, largest, 0.0
        for k in range(len(shares)):
            out[2, event] += terms[k] * shares[k] / total
        for column in range(0, nodes, LANES):
            add_to_rows(terms, weights[event] / total, sums, words, start, stop, column)
    return sums


class _Group(NamedTuple):
    """Events that need the same number of nodes, with their words renumbered from 0."""

    nodes: int
    rows: Ints
    vocabulary: Ints
    corpus: Corpus
    weights: Floats
    occurrences: Floats


class Likelihood:
    """A corpus, arranged so that its likelihood is quick to evaluate again and again."""

    def __init__(self, corpus: Corpus, weights: Floats, themes: int = 2) -> None:
        self.corpus, self.weights, self.themes, self.groups = corpus, weights, themes, []
        self._rules: dict[tuple[bytes, int], tuple[Floats, Floats]] = {}
        # Events of one length in a row let the processor predict the loops.
        order = np.argsort(corpus.lengths.astype(np.uint16), kind="stable")
        doublings = np.ceil(np.log2(np.maximum((corpus.lengths[order] + 1) / (2 * LANES), 1)))
        needed = (
            np.minimum(LANES * 2**doublings, MOST_NODES)
            if themes == 2
            else np.full(len(order), _DRAWS)
        )
        for nodes in np.unique(needed):
            rows = order[needed == nodes]
            part = corpus.take(rows)
            seen = np.bincount(part.words, minlength=corpus.size) > 0
            renumbered = (seen.cumsum() - 1).astype(np.int32).take(part.words)
            part = Corpus(renumbered, part.offsets, int(seen.sum()))
            occurrences: Any = np.bincount(part.words, np.repeat(weights[rows], part.lengths))
            group = _Group(int(nodes), rows, np.flatnonzero(seen), part, weights[rows], occurrences)
            self.groups.append(group)

    @cached_property
    def sketch(self) -> Likelihood:
        """Every few events of a large corpus, weighted to stand for all of them."""
        stride = len(self.weights) // _SKETCH
        if stride < 2:
            return self
        return Likelihood(
            self.corpus.take(slice(None, None, stride)),
            self.weights[::stride] * stride,
            self.themes,
        )

    @property
    def occurrences(self) -> Floats:
        """How often each word occurs."""
        counts = np.zeros(self.corpus.size)
        for group in self.groups:
            counts[group.vocabulary] += group.occurrences
        return counts

    def _pass(
        self, group: _Group, themes: Floats, alpha: Floats, means: bool = False
    ) -> tuple[Floats, Floats, Floats]:
        key = alpha.tobytes(), group.nodes
        if key not in self._rules:
            self._rules[key] = _rule(alpha, group.nodes)
        shares, masses = self._rules[key]
        own = themes[:, group.vocabulary]
        scale = own.max(axis=0)
        own = own / scale
        table, out = own.T @ shares, np.empty((3, len(group.rows)))
        rare = shares[-1].copy() if means else np.zeros(0)
        sums = _sum_over_nodes(table, masses, group.corpus, group.weights, rare, out)
        out[1] += np.log(out[0], out=out[0])
        return out[1:], np.log(scale), own * (shares @ (sums / table).T)

    def expectation(self, themes: Floats, alpha: Floats) -> tuple[float, Floats]:
        """The weighted log likelihood, and how often each theme is expected to give each word."""
        total, counts = 0.0, np.zeros_like(themes)
        for group in self.groups:
            out, log_scale, expected = self._pass(group, themes, alpha)
            total += group.weights @ out[0] + group.occurrences @ log_scale
            counts[:, group.vocabulary] += expected
        return float(total), counts

    def each_event(self, themes: Floats, alpha: Floats) -> tuple[Floats, Floats]:
        """Each event's log likelihood, and the posterior mean of its rare theme's share."""
        values = np.empty((2, len(self.corpus.lengths)))
        for group in self.groups:
            out, log_scale, _ = self._pass(group, themes, alpha, means=True)
            values[:, group.rows] = out[0] + group.corpus.sums(log_scale), out[1]
        return values[0], values[1]
