# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The joint model
#
# Can we count tops without labels, and be right?
#
# The Gamma mixture fails because it must guess the shape of each class. Nobody knows from first
# principles what $\tau_3/\tau_2$ looks like. But we do know two things about the jet **mass**:
# tops make a peak near 172.5 GeV, and QCD is smooth. That is enough to count with, as in any bump
# hunt. The joint model uses it twice, first for the fraction and then to teach a tagger.
#
# Its fraction counts **fully merged hadronic tops** in the window, since those are what make the
# peak.

# %% tags=["parameters"]
p = 0.5
seed = 0
draws = 5
source = "simulation"

# %% tags=["hide-input"]
import numpy as np
import pandas as pd

from latentjets import fit_mixture, jet_sample
from latentjets.plots import canvas, finish
from latentjets.plots.mixtures import fit_over_data
from latentjets.sweep import find_book, record

find_book()
from book.studies.baselines import Supervised, in_window
from book.studies.draws import measure, repeated
from book.studies.figures import by_class, rejection_curves, reliability
from book.studies.pages import draw, say, show, table

# The checks on the physics hold for the published settings.
published = (p, seed, draws, source) == (0.5, 0, 5, "simulation")

# %% [markdown]
# ## The spectrum
#
# We count jets from 100 to 260 GeV in *cells*: bins of 3.5% in mass, nine slices of
# $\tau_3/\tau_2$, and up to ten bins of $p_T$. The slices end at fixed ranks, so the scale of
# $\tau_3/\tau_2$ does not matter. The total of each slice in each bin of $p_T$ is taken as given,
# so nothing is assumed about the distribution of either. Along the mass, the expected count is a
# sum of named **components**, times three factors that all of them share:
#
# $$
# n \propto \text{containment} \times \text{selection} \times \text{discrepancy} \times
# \sum_k \text{component}_k .
# $$
#
# *Containment* says that a jet of a given radius and $p_T$ can hold only so much mass. The
# *selection* is any smooth earlier cut or trigger, and the *discrepancy* is whatever else the forms
# miss, on the scale of a peak's width.
#
# A component is a shape in $\ln m$, with a normal prior for each of its terms. Here are the two
# main ones, written out. QCD has no mass of its own, so its spectrum follows $\rho = \ln(m/p_T)$:
# it is the exponential of a cubic in $\rho$. The top is a Student-$t$ peak that stays where it is.

# %%
from latentjets.mixtures import top_model
from latentjets.mixtures.spectrum import Component


def log_continuum(cells, slope, bend, twist):
    def evaluate_cubic(log_mass):
        x = (log_mass - cells.log_pt - np.log(172.5 / 550)) / 0.4
        return slope * x + bend * x**2 + twist * x**3

    return evaluate_cubic(cells.log_mass) - evaluate_cubic(np.log(172.5))


def log_peak(cells, rate, position, width, skew, low_tail, high_tail):
    xp, x = cells.xp, cells.log_mass - np.log(172.5) - position
    scale = 0.08 * xp.exp(width + xp.sign(x) * skew)
    power = 0.5 + xp.exp(xp.where(x < 0, low_tail, high_tail))
    return rate - width - power / 2 * xp.log1p((x / scale) ** 2 / power)


components = [
    Component("continuum", log_continuum, top_model.CONTINUUM.priors),
    Component("top", log_peak, top_model.TOP.priors),
    *(part for part in top_model.COMPONENTS if part.name not in ("continuum", "top")),
]

jets = jet_sample(p, seed=seed, source=source)
fit = fit_mixture(jets, components=components, seed=seed)
fit

# %% [markdown]
# The other components are what top pairs bring with them. Merged tops that lost mass to grooming or
# radiation, or gained some, count as tops. Tops with a quark outside the jet do not, nor do $W$
# bosons alone.
#
# A term's name says how it varies. `top.width` is the same everywhere, `top.width:tau` is its trend
# with $\tau_3/\tau_2$, and `top.rate:pt_bin` has a value for each bin of $p_T$.
#
# ## The background is learned
#
# A cubic describes a thousand QCD jets, but not a million. So the continuum is multiplied by a
# *deviation*: smooth random functions (Gaussian processes) of $\rho$, $\tau_3/\tau_2$ and $p_T$.
# Their sizes are not fixed. The fit takes those under which the data are most probable, with the
# functions themselves integrated out; that probability is the *marginal likelihood*, or *evidence*.
# Few jets then get the stiff form and millions the flexible one, with no switch between the two.
# The selection, the discrepancy and the peak's own departures from its form are sized the same way.

# %% tags=["hide-input"]
from latentjets.mixtures.priors import tabulate_priors
from latentjets.stats.likelihood import collect_priors

priors = tabulate_priors(collect_priors(components)).rename_axis("Term")
priors["total"] = np.hypot.reduce(priors.filter(regex="^width|^factor"), axis=1)
names = {"mean": "Mean", "total": "Width", "reason": "Reason"}
learned = priors.query("log_width_error > 0 and group == ''")
show(
    learned[["total", "reason"]].rename(columns=names),
    "The terms whose widths are learned, and the width that each starts from.",
)

# %% [markdown]
# ## What the priors contribute
#
# No label and no simulated jet enters a fit. **But the priors of the shapes come from simulation.**
# `make priors` fits this same model, with labels, to five simulations of ours and to CMS's full
# simulation, each with several resolutions and ranges of $p_T$. The mean of a term over those fits
# is its prior's mean, and their spread is its width. A few common factors carry the correlations.
#
# The data settle where the peak is, how wide it is, and QCD's shape. They cannot settle how many
# tops lie in the peak's broad tails, or how many jets under the peak have a quark just outside.
# Those shares rest on the priors, and they are most of the error in a large sample. [The next
# chapter](coverage.ipynb) refits with each simulation left out, and with the widths tripled.

# %% tags=["hide-input"]
shares = [f"{name}.share" for name in ("lost_prong", "leakage", "radiation", "nearly_merged")]
show(
    priors.loc[["top.rate:tau", "top.position", "top.width", *shares], list(names)].rename(
        columns=names
    ),
    f"""
    Some priors for a plain mass. Positions are in ln m, and the others are logarithms. The
    package's `mixtures/prior_tables/top.csv` has all {len(priors)} terms.
    """,
    2,
)

# %% [markdown]
# The same components make a Pyro model, with one site for each term. Called without data, it
# generates a spectrum; the next chapter runs NUTS on it.

# %%
import pyro

from latentjets.mixtures.pyro_models import spectrum_model
from latentjets.mixtures.spectrum import Spectrum

model = spectrum_model(Spectrum(components, fit.histogram))
list(pyro.poutine.trace(model).get_trace().stochastic_nodes)[:8]

# %% tags=["hide-input"]
draw(
    fit_over_data(fit, jets),
    """
    The fit over the data, with the slices merged into three. Dotted lines mark the window. The
    pulls are data minus fit, in standard deviations; the band holds 95% of the data sets that the
    posterior predicts.
    """,
)

# %% [markdown]
# ## The error
#
# The interval comes from the likelihood alone. The share of signal is scanned, and at each value
# every other parameter is integrated out with a normal (Laplace) approximation ([Rue et al.,
# 2009](references.md)). The 95% interval holds the shares whose marginal likelihood is within
# 1.96σ of the best, and at least 95% of the posterior. The *significance* is the same ratio at no
# signal, so it has paid for the freedom of the peak's shape.
#
# The fit also averages over *variations* by their evidence: with or without partly merged tops,
# with or without an earlier tagger, a plain or a groomed mass, and a poor resolution. Every
# uncertainty is a named parameter, so the error can be split by source.

# %% tags=["hide-input"]
sources = pd.Series(fit_mixture(jets[["mass", "tau32", "pt"]]).fraction.uncertainties)
show(
    sources.sort_values(ascending=False).rename_axis("Source").to_frame("1σ"),
    "The error of the fraction by source. The squares add up to the square of the total.",
)

# %% [markdown]
# ## The tagger
#
# A jet has more to offer than $\tau_3/\tau_2$: a pair of subjets near the $W$'s mass, the lightest
# pair's mass, the number of constituents, and other ratios of $\tau_N$. These features $x$ are
# strongly correlated, and we have no model of them. So we model only the mass, *given* them:
#
# $$
# p(m \mid x) = \bigl(1 - s(x)\bigr)\, \mathrm{QCD}(m \mid x) + s(x)\, \mathrm{peak}(m \mid x) .
# $$
#
# Only tops have the peak. Fitting $s(x)$ therefore finds which substructure makes the mass peak,
# with no labels. We average its log odds with those of the prior, whose linear weights are the mean
# of labelled regressions in our simulations. Last, the probabilities are calibrated to the top
# share that the first stage found in each cell, allowing for a few tops that look just like QCD.

# %% tags=["hide-input"]
from latentjets.mixtures.tagger import build_tagger_priors

weights = tabulate_priors(build_tagger_priors("top", fit.tagger.knots)).rename_axis("Term")
show(
    weights.filter(regex=f"odds:({'|'.join(fit.tagger.knots)})$", axis=0)[
        ["mean", "width", "reason"]
    ].rename(columns=str.capitalize),
    "The priors on the tagger's linear weights. Features are normal scores.",
    2,
)

# %%
test = in_window(jet_sample(0.5, "test", source=source))
light = fit_mixture(jets[["mass", "tau32"]], seed=seed)
gamma = fit_mixture(jets, "tau32")

# %% tags=["hide-input"]
scores = {"Joint": fit.score(test), "Two Gammas": gamma.score(test)}
scores[r"Joint, mass and $\tau_3/\tau_2$ only"] = light.score(test)
scores["Trees, with labels"] = Supervised(jet_sample(0.5, source=source)).score(test)
figure, panel = canvas(height=3.6)
rejection_curves(panel, test["label"], scores)
draw(
    figure,
    """
    The taggers on the balanced test sample. The boosted trees had labels and the same features,
    and show what is there to be had.
    """,
)

# %% [markdown]
# A probability should mean what it says. We check that on unseen jets with the same $p$ as the fit.

# %% tags=["hide-input"]
alike = in_window(jet_sample(p, "test", jets=5_000, source=source))
p_top = fit.score(alike)
figure, (above, below) = canvas(1, 2, 5.4)
by_class(above, p_top, alike["label"], np.linspace(0, 1, 26))
finish(above, "p_top", "Density")
miscalibration = reliability(below, alike["label"].to_numpy(), p_top)
at_each_p = table("joint_model").groupby("p")["miscalibration"].mean()
draw(
    figure,
    rf"""
    Above: each class's $p_\mathrm{{top}}$. Below: the reliability curve, whose points lie
    {miscalibration:.3f} from the diagonal on average. In the sweep over $p$ that distance runs from
    {at_each_p.min():.3f} to {at_each_p.max():.3f}, where we aimed at 0.02 or less.
    """,
)

# %%
results = repeated("joint", p, range(seed, seed + draws), source)

# %% tags=["remove-cell"]
record(results.assign(light_auc=measure(light, test)["auc"]))

# %% tags=["hide-input"]
mean, paper = results.mean(), measure(gamma, test)
if published:
    assert abs(fit.fraction.qcd - results["qcd_fraction"][0]) < 1e-3
    assert fit.converged and miscalibration <= 0.025
    assert mean["low"] <= p <= mean["high"]
    assert mean["auc"] > paper["auc"] + 0.04

# %% [markdown]
# ## What we found

# %% tags=["remove-input"]
say(
    f"""
    Over {draws:g} draws the joint model gives a QCD fraction of {mean["qcd_fraction"]:.3f} ±
    {(mean["high"] - mean["low"]) / 2:.3f} at 95%, where the Gamma mixture gives
    {paper["qcd_fraction"]:.3f}. Its AUC is {mean["auc"]:.3f} against {paper["auc"]:.3f}. At 50%
    top efficiency it lets through one QCD jet in {mean["rejection"]:.0f}, against one in
    {paper["rejection"]:.0f}.
    """
)

# %% [markdown]
# It stops being true if QCD is not smooth. A sample that a tagger has sculpted is refused,
# and any other particle of the top's mass would be counted as tops.
