# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Rediscovering the top quark
#
# If nobody knew of the top quark, would LDA find it?
#
# The talk's test uses *mass words*. Each splitting $j_0 \to j_1 j_2$ in a jet's whole tree gives
# the parent's mass $m_{j_0}$ and the *mass drop* $m_{j_1}/m_{j_0}$ to the heavier daughter, for
# parents above 30 GeV. The bins are 10 GeV and 0.05 wide. A top should leave two words:
# $(m_t, m_W/m_t)$ for its own decay, and $(m_W, \text{small})$ for the $W$'s.
#
# The events are our simulation of top pairs and QCD dijets, with two jets above 300 GeV.

# %% tags=["parameters"]
s_over_b = 0.05
seed = 0

# %% tags=["hide-input"]
import numpy as np

from latentjets import event_sample, fit_topics, metrics
from latentjets.plots import canvas
from latentjets.plots.topics import themes
from latentjets.sweep import find_book, record

find_book()
from book.studies.figures import rejection_curves
from book.studies.pages import draw, say
from book.studies.searches import both_models

# The checks on the physics hold for the published settings.
published = (s_over_b, seed) == (0.05, 0)

MASSES = {"$m_W$": 80.4, "$m_t$": 172.5}

# %% [markdown]
# ## An even mixture
#
# We start with 25,000 events of each kind, and a prior that favours neither theme. Such a prior
# cannot say which theme is the signal, so we call the one with the heavier splittings rare.

# %%
even = fit_topics(event_sample("ttbar", 1, background=25_000, seed=seed), "mass", rho=1, sigma=1)

# %% tags=["hide-input"]
draw(
    themes(even, MASSES),
    """
    The two themes of an even mixture. The masses of the $W$ and the top are marked afterwards;
    the fit knew neither.
    """,
)

# %% [markdown]
# One theme is a smooth fall, with most mass drops near 1, where a jet sheds a soft gluon. The
# other has spots at both masses: near a drop of 1, where a $W$ or a top radiates, and lower down,
# where it decays.
#
# ## A small signal

# %% tags=["remove-input"]
say(
    f"""
    Now there are 50,000 QCD events with a signal of $s/b$ = {s_over_b:g}, and the talk's prior
    for a rare theme.
    """
)

# %%
events = event_sample("ttbar", s_over_b, background=50_000, seed=seed)
fit = fit_topics(events, "mass", rho=0.1, sigma=1.5, seed=seed)
fit

# %% tags=["hide-input"]
draw(
    themes(fit, MASSES),
    r"""
    The themes at $(\rho, \Sigma) = (0.1, 1.5)$, with a small signal.
    """,
)

# %% [markdown]
# The rare theme is now a blend of tops and of the QCD jets that are most like them. We score
# unseen events in two ways: with the talk's ratio, and with the posterior mean of the rare theme's
# share $\omega$.

# %%
test = event_sample("ttbar", split="test")
scores = {"Even mixture": even.score(test), "Small signal": fit.score(test)}
scores["Small signal, by ω"] = fit.rare_share(test)

# %% tags=["hide-input"]
figure, panel = canvas()
rejection_curves(panel, test["label"], scores, "Top pair")
draw(
    figure,
    """
    QCD rejection against the efficiency for top pairs, on the test split.
    """,
)

# %% [markdown]
# ## The corpus, and gensim
#
# This is the talk's own route. Each event becomes a *document*: a list of (word, count) pairs. To
# keep the page quick, gensim gets the first 10,000 events.

# %%
from collections import Counter

from gensim.models import LdaModel

corpus = fit.binning.corpus(events[:10_000])
words = np.split(corpus.words, corpus.offsets[1:-1])
documents = [list(Counter(own.tolist()).items()) for own in words]

rho, sigma = 0.1, 1.5
alpha = np.array([1, rho]) * sigma / (1 + rho)
vocabulary = {word: str(word) for word in range(corpus.size)}
lda = LdaModel(documents, 2, vocabulary, alpha=alpha, eta=0.5, passes=2, random_state=seed)

# %% [markdown]
# ## The exact likelihood
#
# With two themes, an event's likelihood is one integral over the rare theme's share $\omega$.
# Gauss-Jacobi quadrature does it exactly, since the integrand is a polynomial under a Beta prior.

# %%
from scipy.special import logsumexp, roots_jacobi


def log_likelihood(own, background, rare):
    with np.errstate(invalid="ignore", divide="ignore"):
        nodes, weights = roots_jacobi(len(own) // 2 + 1, *(alpha - 1))
    omega = (1 + nodes[:, None]) / 2
    each_word = np.log((1 - omega) * background[own] + omega * rare[own])
    return logsumexp(each_word.sum(axis=1), b=weights / weights.sum())


for name, found in (("gensim", lda.get_topics()), ("The package's exact fit", fit.themes)):
    logs = np.array([log_likelihood(own, *found) for own in words[:2_000]])
    print(f"{name}: perplexity {np.exp(-logs.sum() / corpus.offsets[2_000]):.1f}")

# %% tags=["hide-input"]
from latentjets.topics.likelihood import Likelihood

# The package computes the same integral.
fast = Likelihood(corpus, np.ones(len(words))).each_event(fit.themes, alpha)[0]
np.testing.assert_allclose(logs, fast[:2_000], rtol=1e-8, atol=1e-8)

# %% tags=["remove-cell"]
record(both_models(events, "ttbar", seed).assign(s_over_b=s_over_b))

# %% tags=["hide-input"]
aucs = [metrics.auc(test["label"], values) for values in scores.values()]
excess = np.maximum(even.themes[1] - even.themes[0], 0).reshape(even.binning.shape).sum(axis=0)
masses = even.binning.first.edges[:-1] + 5
w_mass = masses[excess[:, :6].sum(axis=1).argmax()]
top_mass = masses[excess[:, 8:12].sum(axis=1).argmax()]
if published:
    assert abs(w_mass - 80.4) < 10 and abs(top_mass - 172.5) < 10 and aucs[0] > 0.88

# %% [markdown]
# ## What we found

# %% tags=["remove-input"]
say(
    rf"""
    From the even mixture, LDA gives back both masses to within a bin. The rare theme's excess
    peaks at {w_mass:.0f} GeV for small mass drops, and at {top_mass:.0f} GeV for drops near one
    half. Its AUC is {aucs[0]:.2f}.

    With the small signal the AUC is {aucs[1]:.2f} by the talk's ratio, and {aucs[2]:.2f} by
    $\omega$. Be careful with such a picture: LDA always returns a rare theme, and QCD alone gives
    it heavy jets too. [A later chapter](shared_theme.ipynb) lowers $s/b$ to zero, and builds a
    test for whether a theme means anything.
    """
)
