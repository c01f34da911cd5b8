"""Two ways to fit LDA's themes: EM on the exact likelihood, and gensim's variational Bayes."""

from collections import Counter
from itertools import pairwise
from typing import Any

import numpy as np

from latentjets.arrays import Floats
from latentjets.errors import InputError
from latentjets.topics.likelihood import Likelihood
from latentjets.topics.words import Binning, Corpus

# The fit ends when a cycle lowers the perplexity by less than this share.
TOLERANCE = 1e-5
_GENSIM_TOLERANCE = 0.03
_MOST_CYCLES = 300
_FEWEST_CYCLES = 2
_NEARLY_EVEN = 0.5
# Both ends are first climbed roughly, on a sketch of the corpus. If their log likelihoods then
# differ by less than this for each event, both go on to the whole corpus.
_ROUGHLY, _TOO_CLOSE = 3, 0.01
# Of many common themes, only the hardest few are tried as the rare one.
_RIVALS = 3
AUTHORS_SETTINGS = {
    "passes": 5,
    "iterations": 100,
    "chunksize": 100,
    "decay": 0.5,
    "gamma_threshold": 1e-8,
}
DEFAULT_SETTINGS = {"passes": 10}


def _normalised(values: Floats) -> Floats:
    return np.asarray(values / values.sum(axis=1, keepdims=True))


def first_themes(likelihood: Likelihood, eta: float, seed: int, binning: Binning) -> Floats:
    """A start: the words' frequencies, and a noisy copy that leans toward hard splittings.

    Several common themes are noisy copies too, since equal ones would stay equal.
    """
    counts = np.maximum(likelihood.occurrences, 0) + eta
    planes = counts.reshape(binning.shape)
    softer = planes.sum(axis=2, keepdims=True).cumsum(axis=1) / planes.sum(
        axis=(1, 2), keepdims=True
    )
    noise = np.random.default_rng(seed).gamma(2, size=(likelihood.themes, len(counts)))
    common = counts if likelihood.themes == 2 else counts * noise[1:]
    return _normalised(np.vstack([common, (planes * (softer + 0.1)).ravel() * noise[0]]))


def exact(
    likelihood: Likelihood, alpha: Floats, eta: float, start: Floats, binning: Binning
) -> tuple[Floats, bool]:
    """The themes by EM, and whether it converged.

    Any theme that EM finds could be the rare one, so rivals are tried and the likeliest is kept. A
    nearly even prior cannot choose: there it is the one with the hardest splittings.
    """
    sketch = likelihood.sketch
    first = _climb(sketch, alpha, eta, start, _ROUGHLY * TOLERANCE)
    hardest = np.argsort([-binning.hardness(theme) for theme in first[1][:-1]])[:_RIVALS]
    rivals = (np.roll(first[1], -1 - rival, axis=0) for rival in hardest)
    found = [first, *(_climb(sketch, alpha, eta, r, _ROUGHLY * TOLERANCE) for r in rivals)]
    if alpha[-1] >= _NEARLY_EVEN * alpha[0]:
        ends = [max(found, key=lambda fit: binning.hardness(fit[1][-1]))[1]]
    else:
        floor = max(fit[0] for fit in found) - _TOO_CLOSE * np.abs(likelihood.weights).sum()
        ends = [themes for value, themes, _ in found if value >= floor]
    climbs = (_climb(likelihood, alpha, eta, themes, TOLERANCE) for themes in ends)
    return max(climbs, key=lambda fit: fit[0])[1:]


def _climb(
    likelihood: Likelihood, alpha: Floats, eta: float, themes: Floats, tolerance: float
) -> tuple[float, Floats, bool]:
    """The log posterior at the optimum above a start, its themes, and whether it was reached.

    Each cycle extrapolates along two EM steps (the SQUAREM scheme), which makes up for
    EM's slowness where the themes overlap.
    """

    def step(themes: Floats) -> tuple[float, Floats]:
        value, counts = likelihood.expectation(themes, alpha)
        return value + eta * np.log(themes).sum(), _normalised(np.maximum(counts, 0) + eta)

    enough = tolerance * np.abs(likelihood.occurrences).sum()
    value, first = step(themes)
    longest = 4.0
    for cycle in range(_MOST_CYCLES):
        floor, second = step(first)
        origin, change = np.log(themes), np.log(first / themes)
        turn = np.log(second / first) - change
        length = np.sqrt((first * change**2).sum() / ((first * turn**2).sum() + 1e-300))
        length = min(max(length, 1.0), longest)
        move = np.clip(2 * length * change + length**2 * turn, -5, 5)
        _, themes = step(_normalised(np.exp(origin + move)))
        reached, first = step(themes)
        if reached < floor:
            themes, longest = second, max(length / 2, 2.0)
            reached, first = step(themes)
        elif length == longest:
            longest *= 3
        gain, value = reached - value, reached
        if gain < enough and cycle + 1 >= _FEWEST_CYCLES:
            return value, first, True
    return value, first, False


def with_gensim(
    corpus: Corpus, alpha: Floats, eta: float, seed: int, **settings: Any
) -> tuple[Floats, bool]:
    """Any number of themes, as in the talk. `settings` go to gensim's LdaModel.

    gensim only runs its passes. They count as converged if exact EM steps would gain little.
    """
    try:
        from gensim.models import LdaModel
    except ImportError:
        raise InputError(
            'gensim is not installed. Use `engine="exact"`, or build gensim in a clone with: '
            "python book/_tools/install_gensim.py"
        ) from None

    model = LdaModel(
        bags(corpus),
        num_topics=len(alpha),
        id2word={word: str(word) for word in range(corpus.size)},
        alpha=alpha,
        eta=eta,
        random_state=seed,
        eval_every=None,
        **(settings or DEFAULT_SETTINGS),
    )
    themes = _normalised(model.get_topics().astype(np.float64))
    likelihood = Likelihood(corpus, np.ones(len(corpus.lengths)), len(alpha))
    stepped, values = themes, []
    for _ in range(4):
        value, counts = likelihood.expectation(stepped, alpha)
        stepped = _normalised(counts + eta)
        values.append(value)
    return themes, bool(values[-1] - values[0] < _GENSIM_TOLERANCE * len(corpus.words))


def bags(corpus: Corpus) -> list[list[tuple[int, int]]]:
    """Each event's (word, count) pairs, which is gensim's format."""
    words, offsets = corpus.words.tolist(), corpus.offsets.tolist()
    return [sorted(Counter(words[start:stop]).items()) for start, stop in pairwise(offsets)]
