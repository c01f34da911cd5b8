# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # A bump hunt
#
# The talk ends by proposing a search for a peak in the mass of two jets. How little signal can
# one find, with no labels and no guess of any mass?
#
# The events are our own simulation, made to the recipe of the LHC Olympics: two anti-$k_T$ jets
# with $R = 1$, one of them above 1.2 TeV. Its signal is a resonance of 3.5 TeV that decays to
# particles of 500 and 100 GeV, each with two prongs. A signal's size is $S/\sqrt B$, where $S$ and
# $B$ count the signal and QCD events within 200 GeV of the resonance, before any other cut.

# %% tags=["parameters"]
size = 0.5  # S/√B
background = 150_000  # QCD events, up to 150,000
seed = 0

# %% tags=["hide-input"]
import numpy as np
import pandas as pd

import latentjets as lj
from latentjets.mixtures.priors import tabulate_priors
from latentjets.plots import GREY, OURS, THEIRS, THIRD, canvas, finish
from latentjets.plots import search as plots
from latentjets.search.backgrounds import QCD
from latentjets.search.events import Dijets
from latentjets.sweep import find_book, record

find_book()
from book.studies.pages import draw, say, show, table
from book.studies.peers import MODELS, ideal_significance, theme_significance, tree_scores
from book.studies.resonances import SIGNALS, injected, needed

# The checks on the physics hold for the published settings.
published = (size, background, seed) == (0.5, 150_000, 0)

# %% [markdown]
# ## The method
#
# A *guess* names the resonance's mass, and for one jet or both a mass and two, three or four
# prongs.
#
# 1. **Scores.** Each jet gets a score for each number of prongs, from its ratios of $\tau_N$ and
#    how little it radiates. It is the jet's rank among others of like $m/p_T$, turned into a
#    standard normal number. So QCD's scores are known without a model, at every mass.
# 2. **Categories.** The events near a guess are sorted into *rings*, by how close their jets'
#    masses are to it, and into *grades* of score. They are counted in cells of dijet mass and of
#    the jets' distance in $\eta$.
# 3. **The test.** Each cell's total is taken as given, so the dijet spectrum needs no form and a
#    turn-on can make no peak. For QCD, the split among the categories changes smoothly with the
#    dijet mass. A resonance adds to the near rings and the high grades *at one dijet mass*. The
#    likelihood ratio of the two gives the **local** significance.
# 4. **Other explanations.** The background may also have a trigger's step, or such jets at every
#    dijet mass, as top pairs do. A guess must beat these too.
# 5. **The price.** The local $p$-value is multiplied by the number of guesses, of which there are
#    several hundred thousand. That is Bonferroni's bound, and it gives the **global** significance.
#
# A signal that is large enough to bend the dijet spectrum also fills its own sidebands. A bump in
# that spectrum then places the excess, and raises its yield and the limits. It is never evidence.
#
# The signal's shapes were rounded from four training signals. They decide what is found easily,
# and play no part in the background.

# %% tags=["hide-input"]
priors = tabulate_priors(QCD.priors)[["mean", "width", "reason"]].rename(columns=str.capitalize)
show(priors.rename_axis("Term"), "How QCD may depart from scaling with m/pT and normal scores.", 2)

# %%
jets = injected("olympics", size, seed, background)
found = lj.search(jets.drop(columns="label"))
found

# %% tags=["hide-input"]
draw(plots.dijet_mass(found), "The candidates' dijet mass, over the fitted background and signal.")
draw(
    plots.jet_masses(found), "The jets' masses in clear events at the peak, over their background."
)
draw(
    plots.limits(found),
    """
    The upper limits on the signal's events. Each is the weakest among its guesses, for a signal
    whose peaks and prongs are less clear than any of ours.
    """,
)

# %% [markdown]
# ## Beside the talk's proposal and boosted trees
#
# The talk would cut on the theme's score and then look at the dijet mass. The best published
# method that we know of trains boosted trees to tell a window of dijet mass from its sidebands. We
# give both every advantage: they are told the resonance's mass, their background is taken from the
# labels, and the best of five cuts counts. Their significance is local, and ours is global.

# %%
events, labels = Dijets.of(jets), jets["label"].to_numpy()
significances = {
    "search": found.global_significance,
    "themes": theme_significance(size, seed, background),
    "trees": ideal_significance(tree_scores(events, 3500), labels[events.rows[0]]),
}
pd.Series(significances).round(1).to_dict()

# %% tags=["remove-cell"]
record(pd.DataFrame([{"size": size} | significances]))

# %% tags=["hide-input"]
swept = table("resonance")
figure, panel = canvas()
names = {"search": "Search, global", "themes": "Themes, local", "trees": "Trees, local"}
for (key, name), colour in zip(names.items(), (OURS, THIRD, THEIRS), strict=True):
    panel.plot(swept["size"], swept[key], "o-", ms=4, color=colour, label=name)
panel.axhline(5, color=GREY, linestyle=":")
finish(panel, r"$S/\sqrt{B}$", "Significance [σ]", xscale="log")
panel.set_xticks(swept["size"], swept["size"].map("{:g}".format))
panel.minorticks_off()
draw(
    figure,
    f"""
    Significance against the signal's size, from a sweep of this chapter. All three methods see the
    same 150,000 QCD events and one draw of the signal. The trees are an average of {MODELS} models.
    """,
)
if published:
    assert found.global_significance >= 5 > significances["trees"]

# %% [markdown]
# ## Other signals
#
# These searches use all the test QCD. The two *frozen* signals, and half of that QCD, were
# simulated only after the signal's shapes and the priors were fixed. Some rules came later. The
# most flexible background is tried only where the sidebands show a continuum, which the public file
# of the last section prompted. The width of a three-pronged peak was chosen on the training tops.
# And how an excess is described and counted was revised after trials that included the frozen
# signals, so their masses and yields are no blind test.

# %% tags=["hide-input"]
tried, trees = table("discoveries"), table("peer_discoveries")
sizes = pd.DataFrame(
    {
        "Search, global": tried.groupby("signal").apply(needed, "global"),
        "Trees, local": trees.groupby("signal").apply(needed, "local"),
    }
).loc[[name for name, signal in SIGNALS.items() if signal.masses]]
show(
    sizes.rename(index=lambda name: SIGNALS[name].name).rename_axis("Signal"),
    f"""
    The $S/\\sqrt B$ that gives 5σ among {tried["background"].iloc[0]:,} QCD events: the median of
    three draws for the search, and one draw for the trees.
    """,
    2,
)
clear = tried[tried["global"] >= 5]
true = [(SIGNALS[name].mjj, *SIGNALS[name].masses, np.nan)[:3] for name in clear["signal"]]
off = np.abs(clear[["mjj", "mass1", "mass2"]].to_numpy() / true - 1)
peaked = tried[tried["signal"] != "olympics-gluons"]
gluons = tried[tried["signal"] == "olympics-gluons"]

# %% tags=["remove-input"]
say(
    f"""
    In the {len(clear)} searches that reached 5σ, the dijet mass was off by at most
    {off[:, 0].max():.1%}, and {np.mean(~(off[:, 1:] > 0.08).any(axis=1)):.0%} had every jet's mass
    within 8%. The interval held the number of signal events in
    {clear["injected"].between(clear["low"], clear["high"]).mean():.0%} of them, and the upper limit
    held it in {(peaked["limit_signal_events"] > peaked["injected"]).mean():.0%} of all
    {len(peaked)} searches. Three and four prongs are told apart only roughly.

    **A resonance whose jets have no mass peak is missed.** With a decay to two gluons at
    $S/\\sqrt B$ = {gluons["size"].max():g}, the global significance was at most
    {gluons["global"].max():.1f}σ, and the limits do not apply. An ordinary fit of the dijet
    spectrum is the tool for that.
    """
)

# %% [markdown]
# ## False alarms
#
# Each pseudo-experiment draws about 30,000 or 40,000 test events, from the fresh QCD or from that
# with pile-up. The draws share some of their events.

# %% tags=["hide-input"]
alarms, olympics = table("false_alarms"), table("olympics_file")
shown = alarms.assign(**{f"p < {level}": alarms["p_value"] < level for level in (0.05, 0.01)})
shown = shown.groupby("sample", sort=False).agg(
    {"seed": "size", "p < 0.05": "sum", "p < 0.01": "sum", "local": "max"}
)
show(
    shown.rename(columns={"seed": "Trials", "local": "Largest local σ"}).rename_axis("Sample"),
    "How often QCD alone gave a small global p-value.",
    1,
)
if published:
    assert (alarms["p_value"] < 0.05).mean() <= 0.05 and (alarms["p_value"] < 0.01).mean() <= 0.01
alone, with_signal = olympics.iloc[0], olympics.iloc[1:]

# %% [markdown]
# A few hundred trials cannot check a $p$-value of $10^{-7}$. **The far tail rests on two things**:
# Bonferroni's bound, which holds however the guesses overlap, and the usual asymptotic law of a
# likelihood ratio for each guess, which takes the background's priors to be wide enough.
#
# ## What we found

# %% tags=["remove-input"]
say(
    f"""
    The search finds the Olympics signal at 5σ, globally, from $S/\\sqrt B$ =
    {sizes.loc["olympics", "Search, global"]:.2f}. The trees need
    {sizes.loc["olympics", "Trees, local"]:.2f} for 5σ locally. Two tops are the hardest of our
    signals with two unusual jets, at {sizes.loc["olympics-tops", "Search, global"]:.2f}, because a
    top radiates and grooming often takes one of its prongs.

    We also tried the LHC Olympics' own simulation (Kasieczka, Nachman and Shih; CC BY 4.0), as
    masses and $\\tau_N$ only. Its {alone["background"]:,.0f} QCD events give
    {alone["global"]:.1f}σ. With 100 signal events added, the median of {len(with_signal)} draws is
    {with_signal["global"].median():.1f}σ, and {(with_signal["global"] >= 5).sum()} of them reach
    5σ. We looked at this file while making the method, so it is no blind test.
    """
)
