"""Small pieces of LDA, for the chapter that explains it."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from scipy.special import digamma, gammaln

from latentjets.arrays import Floats, Ints
from latentjets.topics.words import Binning, Corpus


def three_themes(events: int, points: int, seed: int) -> Iterator[tuple[Floats, Ints, Floats]]:
    """Events from three Gaussian themes: each one's shares, its points' themes, and the points."""
    random = np.random.default_rng(seed)
    centres = np.array([(-1.0, -0.6), (1.0, -0.6), (0.0, 1.0)])
    for shares in random.dirichlet(np.ones(3), events):
        theme = random.choice(3, points, p=shares)
        yield shares, theme, random.normal(centres[theme], 0.4)


def co_occurrence(events: pa.Table) -> Floats:
    """The heavier jet's excess of Lund words, in σ, where the lighter jet has a W-like splitting.

    The cells are two bins wide. Chance is what the same number of any events would have.
    """
    binning = Binning.default("lund")
    corpus = binning.corpus(events)
    jet, kt, angle = np.indices(binning.shape).reshape(3, -1)
    # A W of 80 GeV in a jet of about 1.4 TeV splits at kt ≈ 30 GeV and Δ ≈ 0.13.
    like_w = (jet == 1) & (abs(binning.first.edges[kt] - 3.25) < 0.3)
    tagged = corpus.sums(like_w & (abs(binning.second.edges[angle] - 2.25) < 0.3)) > 0

    def cells(some: Corpus) -> Floats:
        plane = np.bincount(some.words, minlength=some.size).reshape(binning.shape)[0]
        return np.asarray(plane.reshape(len(plane) // 2, 2, -1, 2).sum(axis=(1, 3)), float)

    chance = cells(corpus) * tagged.mean()
    return np.asarray((cells(corpus.take(tagged)) - chance) / np.sqrt(chance + 1))


def mean_field_bound(corpus: Corpus, themes: Floats, alpha: Floats) -> Floats:
    """Each event's variational lower bound on ln p, with the themes held fixed."""
    events = len(corpus.lengths)
    owner, gamma = np.repeat(np.arange(events), corpus.lengths), np.ones((len(alpha), events))
    for _ in range(200):
        log_shares = digamma(gamma) - digamma(gamma.sum(axis=0))
        terms = np.exp(log_shares)[:, owner] * themes[:, corpus.words]
        divergence = gammaln(gamma.sum(axis=0)) - gammaln(alpha.sum()) + gammaln(alpha).sum()
        divergence += ((gamma - alpha[:, None]) * log_shares - gammaln(gamma)).sum(axis=0)
        gamma = alpha[:, None] + [np.bincount(owner, t, events) for t in terms / terms.sum(axis=0)]
    return np.asarray(np.bincount(owner, np.log(terms.sum(axis=0)), events) - divergence)
