# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # From point patterns to LDA
#
# What can we model if we do not know what we are looking for?
#
# The mixtures needed an observable chosen for tops. The talk ([Faroughy, 2021](references.md))
# needs none. It writes an event as an unordered set of measurements, and borrows a model made for
# finding the topics of texts: *latent Dirichlet allocation*, or LDA.

# %% tags=["parameters"]
seed = 0

# %% tags=["hide-input"]
import numpy as np
from scipy import stats

from latentjets import event_sample
from latentjets.plots import GREY, OURS, QCD, SIGNAL, THEIRS, THIRD, canvas, finish
from latentjets.plots.topics import PLANE_AXES
from latentjets.sweep import find_book
from latentjets.topics.likelihood import Likelihood, prior
from latentjets.topics.words import Binning

find_book()
from book.studies.baselines import true_themes
from book.studies.generative import co_occurrence, mean_field_bound, three_themes
from book.studies.pages import draw, say

# The checks on the physics hold for the published settings.
published = seed == 0

# %% [markdown]
# ## An event is a pattern of points
#
# Recluster a jet by always joining the two closest pieces (the Cambridge/Aachen algorithm), then
# undo the steps along the harder branch. Each *splitting* has an angle $\Delta$ and a transverse
# momentum $k_t = p_T^\mathrm{softer} \Delta$. It is a point in the *primary Lund plane*. QCD fills
# that plane smoothly, while the decay of a heavy particle lands where $k_t$ and $\Delta$ make up
# its mass.
#
# The events here are our own simulation: Pythia 8 at 13 TeV, with no detector, and the two leading
# jets of radius $R = 1.5$. The signal is the talk's: a $W'$ of 3 TeV decays to a $W$ and a scalar
# $\phi$ of 400 GeV, which decays to two more $W$ bosons.

# %%
events = event_sample("wprime", background=20_000, seed=seed)
signal = events["label"].to_numpy() == 1

# %% tags=["hide-input"]
figure, axes = canvas(2, sharex=True, sharey=True)
for panel, name, mask, colour in zip(
    axes, ("QCD", "W′"), (~signal, signal), (QCD, SIGNAL), strict=True
):
    some = events.filter(mask)[:300].to_pydict()
    x, y = some["lund_ln_inverse_angle"], some["lund_ln_kt"]
    panel.plot(np.concatenate(x), np.concatenate(y), ".", ms=2, color=colour, alpha=0.35)
    panel.plot(x[0], y[0], "o", mfc="none", color="black", label="One event")
    finish(panel, *PLANE_AXES["lund"], title=f"300 {name} events")
draw(
    figure,
    r"""
    Splittings with $k_t > 1$ GeV. The $W'$ events have two clusters, from $\phi$ at wide angles
    and from $W$ at narrow ones. One event alone is a sparse pattern.
    """,
)

# %% [markdown]
# ## Three assumptions
#
# **The order does not matter.** Points are then *exchangeable*. By de Finetti's theorem we may
# treat them as independent, once a hidden variable $\omega$ of the event is given:
#
# $$
# p(o_1, \dots, o_n) = \int d\omega\, p(\omega) \prod_{i=1}^n p(o_i \mid \omega) .
# $$
#
# **The plane is binned.** A bin is a *word*, and an event is a bag of words. Our Lund bins are
# 0.25 wide. Each word also carries a label $\ell$, which says whether its jet is the heavier or
# the lighter one.
#
# **Several sources feed one event.** A *theme* $\beta_t$ is a histogram over words, and $\omega_t$
# is its share of the event. With a Dirichlet prior on the shares, this is LDA:
#
# $$
# p(o_1, \dots, o_n) = \int d\omega\, \mathrm{Dir}(\omega \mid \alpha)
#   \prod_{i=1}^n \sum_t \omega_t\, \beta_t(o_i) .
# $$
#
# Read from left to right, it is a recipe. Draw the event's shares; then, for each point, draw a
# theme and a word from it. The figure below follows it with three made-up themes.

# %% tags=["hide-input"]
figure, axes = canvas(3, height=2.8, sharex=True, sharey=True)
for panel, (shares, theme, points) in zip(axes, three_themes(3, 60, seed), strict=True):
    panel.scatter(*points.T, 12, np.array([OURS, THEIRS, THIRD])[theme])
    title = "Shares ω:\n" + ", ".join(f"{share:.2f}" for share in shares)
    finish(panel, "First observable", "Second observable", title=title)
    panel.label_outer()
draw(
    figure,
    """
    Three events from one LDA model. The colour is each point's theme, which a fit never sees.
    Unlike a mixture's jets, an event can belong to several themes at once.
    """,
)

# %% [markdown]
# ## The prior says what is rare
#
# With two themes, $\omega$ is one number: the share of the second, *rare* theme. Its prior is a
# Beta density, which the talk writes with $\rho = \alpha_2/\alpha_1$ and $\Sigma = \alpha_1 +
# \alpha_2$. A small $\rho$ makes the theme rare. A small $\Sigma$ makes events nearly pure, and a
# large one makes them all alike. The themes have a Dirichlet prior too, whose parameter $\eta$
# acts as a pseudo-count in each bin.

# %% tags=["hide-input"]
figure, panel = canvas()
omega = np.linspace(0.003, 0.997, 300)
for rho, sigma in ((0.1, 1), (0.75, 1.8), (0.09, 4), (0.0009, 5.2)):
    density = stats.beta(*prior(rho, sigma)[::-1]).pdf(omega)
    panel.plot(omega, density, label=rf"$\rho$ = {rho}, $\Sigma$ = {sigma}")
finish(panel, r"Rare theme's share $\omega$", "Density", yscale="log", ylim=(1e-4, 300))
draw(
    figure,
    """
    Four priors that the talk uses.
    """,
)

# %% [markdown]
# ## What the fit learns from
#
# A histogram of all the words cannot be split into themes. The information is in *co-occurrence*:
# words that turn up in the same events more often than chance are put in the same theme.
# The figure below picks the events that have a word where the $W$ decays in the lighter
# jet, and asks what their heavier jet holds.

# %%
binning = Binning.default("lund")
samples = {"QCD alone": 0.0, "With 1% of W′": 0.01}
lifts = {
    name: co_occurrence(event_sample("wprime", share, seed=seed)) for name, share in samples.items()
}

# %% tags=["hide-input"]
figure, axes = canvas(2, sharex=True, sharey=True)
for panel, (name, lift) in zip(axes, lifts.items(), strict=True):
    edges = (binning.second.edges[::2], binning.first.edges[::2])
    mesh = panel.pcolormesh(*edges, lift, cmap="PuOr_r", vmin=-12, vmax=12)
    finish(panel, *PLANE_AXES["lund"], title=name)
figure.colorbar(mesh, ax=axes, label="Excess over chance [σ]")
draw(
    figure,
    rf"""
    The heavier jet's Lund plane, in events whose lighter jet has a $W$-like splitting. With the
    signal mixed in, the decay of $\phi$ stands out by {lifts["With 1% of W′"].max():.0f} standard
    deviations. No labels were used.
    """,
)

# %% [markdown]
# ## A bound, or the integral itself
#
# The integral over $\omega$ is intractable for many themes. The talk uses gensim, which maximises
# a *variational bound*: it replaces the posterior of $\omega$ and of each word's theme by
# independent factors $q$, and uses
#
# $$
# \ln p(e) = \mathcal{L}[q] + \mathrm{KL}(q \,\|\, \text{posterior}) \ge \mathcal{L}[q] .
# $$
#
# With two themes no bound is needed. The product over $n$ words is a polynomial of degree $n$ in
# $\omega$, under a Beta density. Gauss-Jacobi quadrature with $\lceil (n + 1)/2 \rceil$ nodes
# integrates that exactly. Our *exact* engine maximises this likelihood by
# expectation-maximisation.

# %%
corpus, alpha = binning.corpus(events[:2_000]), prior(0.1, 1.0)
themes = true_themes(events, binning)
exact = Likelihood(corpus, np.ones(2_000)).each_event(themes, alpha)[0]
gap = exact - mean_field_bound(corpus, themes, alpha)

# %% tags=["hide-input"]
figure, panel = canvas(height=2.6)
panel.hist(gap, 50, color=GREY)
finish(panel, r"$\ln p(e) - \mathcal{L}$", "Events")
draw(
    figure,
    """
    How far the variational bound lies below the exact log likelihood, with the true histograms as
    themes.
    """,
)

# %% tags=["hide-input"]
if published:
    assert gap.min() > -1e-9
    assert lifts["With 1% of W′"].max() > 2 * lifts["QCD alone"].max()

# %% [markdown]
# ## What we found

# %% tags=["remove-input"]
say(
    f"""
    LDA needs only exchangeability, bins and themes. The bound is low by {gap.mean():.2f} an event
    on average and by a different amount for each event, so it can move the themes.
    """
)

# %% [markdown]
# A fit gives the talk's classifier, the product of $\beta_2(o)/\beta_1(o)$ over an event's words;
# we use its logarithm as the *score*. It also gives the *perplexity*, $\exp(-\ln p / \text{words})$
# on unseen events, which is lower for a better description.
#
# The assumptions are not quite true. Splittings come in an order, and momentum conservation ties
# them together. QCD's own words therefore co-occur too, and a theme can be spent on that.
