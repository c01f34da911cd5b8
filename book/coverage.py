# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Does the interval hold?
#
# A 95% interval is a promise. Does the joint model keep it?
#
# This chapter reads over a thousand fits that `make tables` made. Draws from one pool share many
# jets, so they are not independent experiments, and a pool's own fluctuations show in all of them.

# %% tags=["parameters"]
promised = 0.9  # the least share of intervals that must hold the truth

# %% tags=["hide-input"]
import numpy as np
import pandas as pd
from scipy.stats import kstest

from latentjets.plots import GREY, OURS, THEIRS, THIRD, canvas, finish
from latentjets.sweep import find_book

find_book()
from book.studies.draws import PAPER, against_truth, load_trials
from book.studies.figures import fractions_against_truth, intervals
from book.studies.pages import draw, say, show, spread, table
from book.studies.validation import summarize_pulls

# The checks on the physics hold for the published settings.
published = promised == 0.9

# %% [markdown]
# ## The sweep over p
#
# These are the fits of the last chapter, on 20,000 jets in the window, beside the paper's model on
# the same jets.

# %%
joint, gamma = table("joint_model"), table("tau32_gamma_mixture")

# %% tags=["hide-input"]
figure, (above, below) = canvas(1, 2, 6.0)
series = {
    "Joint": (joint, OURS),
    "Two Gammas": (gamma, THIRD),
    "The paper": (PAPER.reset_index(), THEIRS),
}
fractions_against_truth(above, series)
intervals(below, joint.assign(truth=joint["p"]))
draw(
    figure,
    """
    Above: the fitted fraction against the true one. Below: the joint model's error and 95%
    interval in each draw.
    """,
)

# %% tags=["hide-input"]
names = {"qcd_fraction": "QCD fraction", "auc": "AUC", "rejection": "Rejection"}
mean, paper = joint.groupby("p").mean(), gamma.groupby("p").mean()
show(
    spread(joint, "p", names),
    f"""
    The joint model, as the mean and the standard deviation over draws. From the mass and τ3/τ2
    alone its AUC is {mean["light_auc"].mean():.3f}. The two Gammas have an AUC of
    {paper["auc"].mean():.3f} and a rejection of {paper["rejection"].mean():.1f}.
    """,
)

# %% [markdown]
# ## Coverage
#
# Now we add samples that the model was not developed on: the test split, the three changed
# simulations of the next chapter, jets whose mass scale is 10% off, and jets already cut to the
# window. The priors were made without any of them. Each row spans $p$ from 0.1 to 0.9. The *worst
# bias* is the largest error over $p$ after averaging over draws, and the *worst fit* the largest
# single one.

# %%
trials = load_trials()

# %% tags=["hide-input"]
show(
    against_truth(trials, "sample").rename_axis("Sample"),
    "The error of the fraction and the coverage of its 95% interval, on each kind of sample.",
)

# %% tags=["hide-input"]
show(
    against_truth(table("trials").query("sample == 'test split'"), "priors").rename_axis("Priors"),
    "The test split with the shipped priors, with the left-out ones, and with those tripled.",
)

# %% [markdown]
# ## Every size, purity and simulation
#
# The validation study draws samples of 150 jets to all that there are, with 0 to 100% of signal,
# for tops and $W$ jets, in both masses. It takes them from the test split of each of our
# simulations and from CMS's, and fits each with **priors made without its simulation**. Most draws
# are also treated as real ones are: with weights, without $p_T$, after an earlier cut, or with
# another mass scale. A *pull* is the error of a fit in units of its quoted σ, so pulls should have
# a mean of 0 and an rms of 1.

# %% tags=["hide-input"]
study = table("validation")
study["pull"] = (study["share"] - study["truth"]) / study["error"]
figure, panel = canvas(height=3.4)
panel.axhspan(-1.96, 1.96, color=GREY, alpha=0.15, lw=0)
for (_, rows), name in zip(study.groupby("particle"), ("Tops", "W jets"), strict=True):
    panel.plot(rows["jets"], rows["pull"], ".", ms=4, label=name)
finish(panel, "Jets in the window", "Pull", xscale="log")
draw(figure, "The pull of each fit against the size of its sample. The band should hold 95%.")

# %% tags=["hide-input"]
decades = (10 ** np.log10(study["jets"]).astype(int)).rename("Jets, from")
groups = {
    "size": decades,
    "simulation": study["simulation"].rename("Simulation"),
    "treatment": study["treatment"].rename("Treatment"),
    "particle": study["particle"].rename("Particle"),
}
pulls = {
    k: study.groupby(by).apply(summarize_pulls).astype({"Fits": int}) for k, by in groups.items()
}
for name, rows in pulls.items():
    show(rows, f"The validation by {name}.", 2)
overall = summarize_pulls(study)
without_signal = study.query("truth == 0 and not refused")
claimed = (without_signal["low"] > 0).mean()
if published:
    assert overall["Refused"] <= 0.01 and claimed <= 0.05 and overall["Covered"] >= promised
    assert pulls["size"].query("Fits >= 20")["Mean pull"].abs().max() <= 0.5
    assert 0.7 <= overall["RMS pull"] <= 1.15

# %% [markdown]
# ## Reference jets
#
# The [reference jets](data.ipynb) come with only their mass and $\tau_N$. They include just over a
# thousand QCD jets in the window, so every draw at large $p$ holds the same ones. They are not a
# blind test, since we looked at them while choosing the model's forms. The source spoiled $\tau$
# in about a tenth of the rows; leaving those in adds a stray tail to the data.

# %% tags=["hide-input"]
real = table("real_jets")
real["Model"] = real["model"].map({"joint": "Joint", "tau32": "Two Gammas"})
real["Stray tail"] = real["strays"].map({False: "left out", True: "left in"})
show(against_truth(real, ["Model", "Stray tail"]), "The same on the reference jets.")

# %% tags=["hide-input"]
figure, panel = canvas()
intervals(panel, real.query("model == 'joint' and not strays"))
draw(
    figure,
    """
    The joint model on the reference jets, without the stray tail.
    """,
)

# %% tags=["hide-input"]
covered = trials["truth"].between(trials["low"], trials["high"])
nuts = table("nuts")
both = real.query("model == 'joint'").groupby(["p", "strays"])["qcd_fraction"].mean().unstack()
on_real = against_truth(real, ["model", "strays"]).loc["joint", False]
if published:
    assert covered.mean() >= promised and len(trials) >= 100
    assert (mean["qcd_fraction"] - mean.index).abs().max() <= 0.05
    assert (joint["high"] - joint["low"]).max() <= 0.16
    assert mean["auc"].min() >= 0.895 and (mean["light_auc"] >= paper["auc"]).all()
    assert (mean["rejection"] >= 2 * paper["rejection"]).all()
    assert ((nuts["laplace"] - nuts["nuts"]).abs() < nuts["nuts_error"]).all()

# %% tags=["remove-input"]
say(
    rf"""
    The tail captures one of the two Gammas and ruins their fraction. It moves the joint model's
    by {(both[True] - both[False]).abs().max():.3f} at most, because a tail in $\tau_3/\tau_2$ has
    no peak in mass.
    """
)

# %% [markdown]
# ## The posterior, by sampling
#
# The interval rests on a normal approximation at each point of a scan. We check it in two ways.
# First, Pyro's NUTS sampler runs on the same model, and samples the learned widths as well.

# %% tags=["hide-input"]
names = {"laplace": "Scan: best", "nuts": "NUTS: mean", "laplace_error": "Scan: σ"}
names |= {"nuts_error": "NUTS: σ", "effective": "Effective draws"}
show(
    nuts.set_index("p")[list(names)].rename(columns=names),
    """
    The tops' share of 5,000 benchmark jets, from the scan and from NUTS. The chains are short, so
    a σ from few effective draws is rough.
    """,
)

# %% [markdown]
# Second comes *simulation-based calibration*. We draw every parameter from its prior, draw counts
# from the model, and fit them. If the posterior is right, the true share's rank within it is
# uniform.

# %% tags=["hide-input"]
drawn = table("prior_calibration").assign(refused=False)
by_size = drawn.groupby("jets").apply(summarize_pulls).drop(columns="Refused")
uniformity = drawn.groupby("jets")["rank"].agg(lambda ranks: kstest(ranks, "uniform").pvalue)
show(
    pd.concat(
        [by_size.astype({"Fits": int}), uniformity.rename("p of uniform ranks")], axis=1
    ).rename_axis("Jets"),
    "Fits to counts that were drawn from the model itself.",
    2,
)
if published:
    assert uniformity.min() > 0.01

# %% [markdown]
# ## What we found

# %% tags=["remove-input"]
worst = against_truth(trials, "sample")["Worst fit"]
purest, largest = (summarize_pulls(study.query(rows)) for rows in ("purity == 1", "jets >= 1e4"))
say(
    f"""
    On the benchmark and its variations the interval holds the truth in {covered.mean():.0%} of
    {len(trials):,} trials. The worst single fit is off by {worst["test split"]:.3f} on the test
    split and by {worst["messy"]:.3f} on the messy sample, where the Gamma mixture's mean is off by
    up to {(paper["qcd_fraction"] - paper.index).abs().max():.2f}. On the few reference jets the
    worst bias is {on_real["Worst bias"]:.3f}.

    In the validation's {len(study)} fits the pulls have a mean of {overall["Mean pull"]:.2f} and an
    rms of {overall["RMS pull"]:.2f}, and {overall["Covered"]:.0%} of the intervals hold the truth.
    It refuses {overall["Refused"]:.1%} of the samples, and claims a signal in {claimed:.1%} of the
    {len(without_signal)} that have none.

    **It is weakest where nearly every jet is from the signal's process.** There the background
    takes over some of the peak's tails: the pulls have a mean of {purest["Mean pull"]:.1f}, and
    only {purest["Covered"]:.0%} of the intervals hold the truth. Past 10,000 jets the rms pull is
    {largest["RMS pull"]:.2f}, where we aimed at 1.15 or less.
    """
)

# %% [markdown]
# The part of the error that comes from the priors does not shrink like the statistical one, so a
# million jets will not give a fraction to a part in a thousand.
