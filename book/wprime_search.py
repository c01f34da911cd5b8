# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Uncovering a W′
#
# Can LDA find a particle that nobody told it about, in one event of a hundred?

# %% tags=["parameters"]
s_over_b = 0.01
seed = 0

# %% tags=["hide-input"]
import pandas as pd

from latentjets import event_sample, fit_topics, metrics
from latentjets.plots import canvas, finish
from latentjets.plots.topics import theme_planes, themes
from latentjets.sweep import find_book, record

find_book()
from book.studies.baselines import true_themes
from book.studies.figures import rejection_curves
from book.studies.pages import draw, say, show, spread, table
from book.studies.searches import both_models

# The checks on the physics hold for the published settings.
published = (s_over_b, seed) == (0.01, 0)

# %% tags=["remove-input"]
say(
    rf"""
    This is the talk's main result. The signal is $W' \to \phi W$ with $\phi \to WW$, at 3 TeV and
    400 GeV. The background is 100,000 QCD events with a dijet mass from 2.7 to 3.2 TeV. Both are
    our simulation. Here $s/b$ = {s_over_b:g}.
    """
)

# %% [markdown]
# ## In the Lund plane

# %%
events = event_sample("wprime", s_over_b, background=100_000, seed=seed)
fit = fit_topics(events, "lund", rho=0.1, sigma=1.0, seed=seed)
fit

# %% tags=["hide-input"]
test = event_sample("wprime", split="test")
truth = true_themes(test, fit.binning)
rows = {"Learned background": fit.background, "Learned rare theme": fit.themes[1]}
draw(
    theme_planes(fit.binning, rows | {"True W′ events": truth[1]}),
    r"""
    The themes learned at $(\rho, \Sigma) = (0.1, 1)$, above the histogram of true signal events.
    """,
)

# %% [markdown]
# ## The corpus, and gensim
#
# This is the talk's own route. Each event becomes a *document*: a list of (word, count) pairs. To
# keep the page quick, gensim gets the first 10,000 events.

# %%
from collections import Counter

import numpy as np
from gensim.models import LdaModel

corpus = fit.binning.corpus(events[:10_000])
words = np.split(corpus.words, corpus.offsets[1:-1])
documents = [list(Counter(own.tolist()).items()) for own in words]

rho, sigma = 0.1, 1.0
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

# %% [markdown]
# The true histogram has the decays of $\phi$ and of a $W$ in the heavier jet, and of a $W$ in the
# lighter. The rare theme shows the same clusters, faintly. Most of its weight is soft radiation at
# small angles, which the signal shares with some QCD jets. So it is a blend of the signal and of
# one kind of QCD.
#
# ## Another prior, and other words
#
# With the nearly symmetric prior $(0.75, 1.8)$, nothing asks for a rare theme. The fit spends both
# on QCD's variety, and which of them is called rare has nothing to do with the signal.

# %%
symmetric = fit_topics(events, "lund", rho=0.75, sigma=1.8, seed=seed)
by_mass = fit_topics(events, "mass", rho=0.1, sigma=1.0, seed=seed)

# %% tags=["hide-input"]
draw(
    themes(symmetric),
    """
    The themes under the symmetric prior.
    """,
)
draw(
    themes(by_mass, {"$m_W$": 80.4, r"$m_\phi$": 400}),
    """
    The themes on mass words, with the true masses marked afterwards.
    """,
)
scores = {"Lund words": fit.score(test), "Lund, symmetric prior": symmetric.score(test)}
scores["Mass words"] = by_mass.score(test)
figure, panel = canvas()
rejection_curves(panel, test["label"], scores, "W′")
draw(
    figure,
    """
    The three fits, scored on the test split.
    """,
)

# %% [markdown]
# The asymmetric prior also works on the mass words of the last chapter.
#
# ## The exact fit beside gensim
#
# The talk used gensim. The table has ten seeds of each engine, on Lund words at $s/b = 0.01$, with
# the same priors. Every perplexity is computed exactly, on unseen events. The rejection is at 50%
# signal efficiency.

# %% tags=["hide-input"]
engines = pd.concat([table("seeds").query("model == 'exact'"), table("gensim")])
engines = engines.query("signal == 'wprime' and words == 'lund'")
named = {
    "exact": "exact",
    "authors": "gensim, the authors' settings",
    "10 passes": "gensim, 10 passes",
}
engines["Engine"] = engines["model"].map(named)
show(
    spread(engines, "Engine", {"perplexity": "Perplexity", "auc": "AUC", "rejection": "Rejection"}),
    "The exact fit beside gensim, over ten seeds.",
)
by_seed = engines.pivot(index="seed", columns="model", values="perplexity")
if published:
    assert (by_seed["exact"] <= by_seed.min(axis=1)).all()

# %% [markdown]
# The exact fit describes the events best at every seed. That does not make it the best tagger,
# which is the subject of the next chapter.
#
# ## Small samples
#
# The talk also shows LDA working on 10,000 QCD events with 100 of signal, at $(0.0009, 5.2)$, and
# on 1,600 with 40, at $(0.09, 4.0)$. Those words have no label $\ell$. One fit of so few events
# could be luck, so the figure below shows thirty.

# %% tags=["hide-input"]
small = table("small_samples").query("model == 'exact'")
figure, axes = canvas(2, height=2.6, sharex=True, sharey=True)
for panel, ((qcd, signal), rows) in zip(
    axes, small.groupby(["qcd", "signal"], sort=False), strict=True
):
    panel.hist(rows["auc"], 25, range=(small["auc"].min() - 0.02, 1))
    finish(panel, "AUC on the test split", "Seeds", title=f"{qcd:,} QCD + {signal} W′")
draw(
    figure,
    """
    The AUC of the exact fit, over thirty draws of each small sample.
    """,
)

# %% tags=["remove-cell"]
record(both_models(events, "wprime", seed).assign(s_over_b=s_over_b))

# %% tags=["hide-input"]
aucs = [metrics.auc(test["label"], values) for values in scores.values()]
if published:
    assert aucs[0] > 0.9 and aucs[0] > aucs[1]
medians = small.groupby("qcd")["auc"].median()

# %% [markdown]
# ## What we found

# %% tags=["remove-input"]
say(
    f"""
    At the talk's prior, LDA tags the $W'$ with an AUC of {aucs[0]:.2f} on Lund words and
    {aucs[2]:.2f} on mass words. The symmetric prior gives {aucs[1]:.2f}, which means that the
    signal is more like its *other* theme. The two small samples have median AUCs of
    {medians[10000]:.2f} and {medians[1600]:.2f}.
    """
)

# %% [markdown]
# A high AUC is not yet a discovery. The signal's bosons have no colour and radiate little at wide
# angles, so a theme of narrow jets tags them, even one learned from QCD alone. And the result
# depends on a prior that we took from the talk. Could the data have chosen it?
