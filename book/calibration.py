# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Calibrating a tagger
#
# How often does a tagger keep a real top, and how far is that from what the simulation says?
#
# The first number is the tagger's **efficiency**, and its ratio to the simulation's is the **scale
# factor**, which every analysis with tops needs. Experiments get it by fitting simulated templates
# of the mass to the jets that pass and fail. Here no template is used.
#
# Both samples are our own simulation of [lepton + jets events](experiment_jets.ipynb). The one with
# a weaker shower plays the data, so that we know the right answer.

# %% tags=["parameters"]
passing = "sculpting>0.93"  # or "tau32<0.55", "blind>0.75", or a cut on any other column
mass = "softdrop"  # or "plain"

# %% tags=["hide-input"]
import numpy as np
import pandas as pd

from latentjets import calibrate, signal_distribution
from latentjets.mixtures import discriminants
from latentjets.mixtures.priors import tabulate_priors
from latentjets.options import MASSES, WINDOW
from latentjets.physics.observables import column
from latentjets.plots import GREY, OURS, THEIRS, TOP, canvas, finish
from latentjets.plots.calibration import categories
from latentjets.sweep import find_book

find_book()
from book.studies.calibrations import samples
from book.studies.pages import draw, say, show, table

# The checks on the physics hold for the published settings.
published = (passing, mass) == ("sculpting>0.93", "softdrop")

# %% [markdown]
# ## The model
#
# A tagger that sees the mass carves a peak out of QCD, so the passing jets cannot be counted on
# their own. But passing and failing jets add up to the uncut spectrum, in which QCD is smooth. So
# each kind $k$ of jet keeps its uncut shape $f_k$, and gets a chance $\varepsilon_k$ to pass:
#
# $$
# \begin{aligned}
# \text{passing} &= \textstyle\sum_k f_k \, \varepsilon_k , \\
# \text{failing} &= \textstyle\sum_k f_k \, (1 - \varepsilon_k) .
# \end{aligned}
# $$
#
# The log odds of $\varepsilon_k$ have a part that all kinds share, which may follow the mass,
# τ3/τ2 and $p_T$ almost freely, and a smooth *gap* between tops and the rest. As with QCD's shape,
# the data choose how flexible the shared part is: stiff for a cut that ignores the mass, and free
# for one that sculpts it. A cut is thus a [discriminant](cms_collisions.ipynb) with two categories.

# %% tags=["hide-input"]
priors = tabulate_priors(discriminants.GAP_PRIORS | discriminants.OTHER_KIND_PRIORS)
show(
    priors[["width", "reason"]].rename(columns=str.capitalize).rename_axis("Term"),
    "The priors on the gap, and on the offset of the partly merged tops. Their means are 0.",
    2,
)

# %% [markdown]
# We trained two taggers with labels, as an experiment would: `blind` has no mass among its inputs,
# and `sculpting` has the jet's and its subjets'. The simulation is fitted just as the data are,
# without its labels. What the two fits get wrong alike cancels in their ratio.

# %%
data, simulation = samples()
found = calibrate(data, passing, pt_bins=[400, 480, 600, 1200], simulation=simulation, mass=mass)
found

# %% tags=["hide-input"]
draw(
    categories(found, passing, MASSES[mass]),
    """
    The failing and the passing jets of the data in each bin of $p_T$, with their common fit.
    """,
)
if published:
    for entry in found.results:
        low, high = entry["efficiency_interval"]
        assert low < entry["true_efficiency"] < high

# %% [markdown]
# ## Beside the truth, and beside templates
#
# `make tables` measures three working points of each of three taggers, in three bins and with both
# masses. It also fits templates with pyhf: tops, $W$ jets and the rest, from the simulation's
# labels, each with a free size among the passing and the failing jets, and with a common mass
# scale and resolution. That fit has no error for the shower, which a real analysis would add.

# %% tags=["hide-input"]
trials = table("scale_factors")
whole = trials.query("part == 'all'")
methods = {"No templates": ("scale_factor", OURS), "Templates": ("template", THEIRS)}
figure, panel = canvas(height=3.8)
panel.axhline(0, color=GREY, linestyle=":")
for name, (key, colour) in methods.items():
    errors = whole[key] - whole["true_scale_factor"]
    panel.plot(whole["true_scale_factor"], errors, "o", ms=4, color=colour, label=name)
finish(panel, "True scale factor", "Measured minus true")
draw(figure, "The error of each scale factor, by both methods.")


def rms(values):
    return np.sqrt(np.mean(values**2))


def covered(rows, key, true=None):
    return ((rows[key] - rows[f"true_{true or key}"]).abs() < 1.96 * rows[f"{key}_error"]).mean()


def summary(rows):
    return pd.Series(
        {
            "Ours": rms(rows["scale_factor"] - rows["true_scale_factor"]),
            "Our quoted σ": rows["scale_factor_error"].mean(),
            "Templates": rms(rows["template"] - rows["true_scale_factor"]),
            "Our efficiency": rms(rows["efficiency"] - rows["true_efficiency"]),
        }
    )


show(
    whole.groupby(["tagger", "mass"]).apply(summary).rename_axis(["Tagger", "Mass"]),
    """
    The rms error of the scale factor by each method, our mean quoted error, and the rms error of
    our efficiency.
    """,
)
overall = summary(whole)
coverage = {key: covered(trials, key) for key in ("efficiency", "mistag", "scale_factor")}
if published:
    assert overall["Ours"] < overall["Templates"] and overall["Our efficiency"] <= 0.03
    assert min(coverage.values()) >= 0.85

# %% [markdown]
# ## Any distribution
#
# A bin of any column is a cut too. Fitting each bin against all other jets gives the tops' own
# distribution, with the background taken out.

# %%
bins = {"tau21": np.linspace(0.2, 0.9, 6), "constituents": np.linspace(35, 105, 6)}
some = data[data["pt"].between(480, 600)]
subtracted = {name: signal_distribution(some, name, bins[name], mass=mass) for name in bins}

# %% tags=["hide-input"]
inside = some[some[MASSES[mass]].between(*WINDOW)]
figure, axes = canvas(1, 2, 5.0)
for panel, (name, rows), label in zip(
    axes, subtracted.items(), ("τ2/τ1", "Constituents"), strict=True
):
    values, tops = column(inside, name), inside["label"].to_numpy() == 1
    true, every = (np.histogram(x, bins[name])[0] / len(x) for x in (values[tops], values))
    panel.stairs(every, bins[name], color=GREY, label="All jets")
    panel.stairs(true, bins[name], color=TOP, label="True tops")
    middles = (rows["low"] + rows["high"]) / 2
    panel.errorbar(middles, rows["share"], rows["error"], fmt="o", ms=4, color=OURS, label="Fitted")
    finish(panel, label, "Share of the jets")
    if published:
        assert (np.abs(rows["share"] - true) < 2.5 * rows["error"]).all()
draw(figure, "Two distributions of the tops in the data, as fitted and from the labels.")

# %% [markdown]
# ## What we found

# %% tags=["remove-input"]
say(
    f"""
    Over {len(whole)} measurements the scale factor is off by {overall["Ours"]:.3f} (rms), and we
    quote an error of {overall["Our quoted σ"]:.3f} on average. The template fit is off by
    {overall["Templates"]:.3f}. Our efficiency is off by {overall["Our efficiency"]:.3f}.

    With each half of the samples also fitted on its own, there are {len(trials)} trials. The 95%
    intervals hold the true efficiency in {coverage["efficiency"]:.0%} of them, the mistag rate in
    {coverage["mistag"]:.0%}, and the scale factor in {coverage["scale_factor"]:.0%}. **That falls
    short** of our aims, which are an rms error of 0.02 and a coverage of 90% for each.
    """
)

# %% [markdown]
# These trials share their jets, and the truth is that of the very jets that were fitted, so the
# intervals hold more often than they would over new samples. The two showers are also two settings
# of one generator. The mistag rate is poorly known wherever the sample is nearly all tops, and its
# interval says so.
