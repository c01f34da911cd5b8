# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # When the simulation is wrong
#
# Is a method without labels really more robust than one trained on simulation?
#
# The paper argues that it is, and does not test it. We can: let one simulation play the part of
# nature, and another the part of the simulation that a physicist has.
#
# Boosted trees are trained on our nominal jets, with labels and with the joint model's features.
# They tag directly, and they count by fitting nominal *templates* of their score. The joint model
# is fitted afresh to each "nature", with priors that were made without any of these jets.
#
# - **Nominal:** the test split, with nothing changed.
# - **Shower:** the showers' strong coupling is 0.155 in place of 0.1365.
# - **Calorimeter:** the electromagnetic calorimeter has far finer cells.
# - **Messy:** $p_T$ falls from 400 GeV, many tops are only partly merged, and there are $W$+jets.

# %% tags=["parameters"]
tolerance = 0.08  # the largest bias that we accept on the changed simulations

# %% tags=["hide-input"]
from latentjets.plots import GREY, OURS, THEIRS, canvas, finish
from latentjets.sweep import find_book

find_book()
from book.studies.draws import against_truth, load_trials
from book.studies.pages import draw, say, show

# The checks on the physics hold for the published settings.
published = tolerance == 0.08

# %% tags=["hide-input"]
names = {
    "test split": "Nominal",
    "shower": "Shower",
    "calorimeter": "Calorimeter",
    "messy": "Messy",
}
trials = load_trials().assign(Data=lambda rows: rows["sample"].map(names)).dropna(subset="Data")

# %% [markdown]
# ## Counting

# %% tags=["hide-input"]
figure, axes = canvas(2, 2, 5.0, sharex=True, sharey=True)
for panel, name in zip(axes.flat, names.values(), strict=True):
    mean = trials[trials["Data"] == name].groupby("p").mean(numeric_only=True)
    truth = mean["truth"]
    panel.axhline(0, color=GREY, linestyle=":")
    panel.fill_between(
        truth, mean["low"] - truth, mean["high"] - truth, color=OURS, alpha=0.2, lw=0
    )
    panel.plot(truth, mean["qcd_fraction"] - truth, "o-", color=OURS, label="Joint, no labels")
    errors = 1.96 * mean["template_error"]
    panel.errorbar(
        truth, mean["template"] - truth, errors, fmt="s--", color=THEIRS, label="Templates"
    )
    finish(panel, "True QCD share", "Fitted minus true", title=name)
    panel.label_outer()
    panel.get_legend().set_visible(panel is axes[0, 0])
draw(
    figure,
    """
    The error of the fraction, averaged over draws, with 95% intervals. The templates' interval is
    statistical only; a real analysis would add the uncertainty of its simulation, if it knew how
    large to make it.
    """,
)

# %% tags=["hide-input"]
half = 1.96 * trials["template_error"]
templates = trials.assign(qcd_fraction=trials["template"], low=trials["template"] - half)
templates = against_truth(templates.assign(high=trials["template"] + half), "Data")
ours, aucs = against_truth(trials, "Data"), trials.groupby("Data")[["auc", "supervised_auc"]].mean()
summary = ours[["Worst bias", "Covered"]].add_prefix("Joint: ")
summary = summary.join(templates[["Worst bias", "Covered"]].add_prefix("Templates: "))
show(summary, "The worst bias and the coverage of each count.")
show(aucs.set_axis(["Joint", "Trees"], axis=1), "The AUC of each tagger.")

# %% tags=["hide-input"]
changed = ["Shower", "Calorimeter"]
if published:
    assert (ours.loc[changed, "Worst bias"] <= tolerance).all()
    assert (templates.loc[changed, "Worst bias"] > 2 * ours.loc[changed, "Worst bias"]).all()
ours_bias, templates_bias = ours["Worst bias"], templates["Worst bias"]
gap = aucs["supervised_auc"] - aucs["auc"]
if published:
    assert gap.mean() > 0

# %% [markdown]
# ## What we found

# %% tags=["remove-input"]
say(
    f"""
    **For counting, the claim holds.** When the simulation is right, templates are better: they
    are off by at most {templates_bias["Nominal"]:.3f}, and we by {ours_bias["Nominal"]:.3f}. With
    the changed shower they are off by {templates_bias["Shower"]:.3f}, and with the changed
    calorimeter by {templates_bias["Calorimeter"]:.3f}, far outside their interval. Our errors stay
    at {ours_bias["Shower"]:.3f} and {ours_bias["Calorimeter"]:.3f}.

    **For tagging, it does not.** The trees rank jets well even when their simulation is wrong.
    Their AUC is above ours by {gap.mean():.3f} on average, and by {gap.max():.3f} at most.

    On the messy sample our error is at most {ours_bias["Messy"]:.3f}, and the templates are off by
    {templates_bias["Messy"]:.3f}.
    """
)

# %% [markdown]
# These changes are two knobs of one generator and one detector model, on a few thousand jets each.
# Nature differs in ways that we have not tried.
