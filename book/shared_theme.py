# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The theme that two jets share
#
# How can a search with no labels tell a signal from QCD's own variety?
#
# [The landscape](landscape.ipynb) showed that LDA spends its rare theme on whatever describes the
# words best, and that is mostly QCD: narrow jets against wide ones, heavy against light. But that
# variety lives *within* a jet. Once their $p_T$ is given, the two jets of a QCD event radiate
# almost independently. A pair of heavy particles ties them together.
#
# So the default of `latentjets topics` learns each jet's theme only from what the **other** jet
# looks like.

# %% tags=["parameters"]
s_over_b = 0.01
seed = 0

# %% tags=["hide-input"]
import pandas as pd

from latentjets import event_sample, fit_topics, metrics
from latentjets.plots import GREY, OURS, THEIRS, canvas, finish
from latentjets.plots.topics import themes
from latentjets.sweep import find_book

find_book()
from book.studies.figures import rejection_curves
from book.studies.pages import draw, say, show, spread, table

# The checks on the physics hold for the published settings.
published = (s_over_b, seed) == (0.01, 0)

# %% [markdown]
# ## The method
#
# 1. **Predict chance.** Replacing each jet by others of like $p_T$ says how often two words would
#    coincide across the jets if nothing tied them.
# 2. **Seed.** Find the two coarse cells, one in each jet, that coincide most surprisingly.
# 3. **Teach across.** The partners of the jets in one cell give a theme for one kind of jet, and
#    those of the other cell a theme for the other kind. Tag the best 2% of jets with these themes,
#    or up to 20% of a small sample, and let their partners teach once more.
# 4. **Choose.** Do that on five grids, keep the finest whose coincidence is nearly the strongest,
#    and let it teach a last time. If none stands out from chance, their mean is kept.
#
# An event's score is the log likelihood ratio that it has one jet of each kind. There is no prior
# to choose.
#
# A fit remembers the noise of the events that it saw, which would look like an excess. So the
# events are dealt into five folds, and each is scored by themes fitted to the other four.

# %%
events = event_sample("wprime", s_over_b, background=100_000, seed=seed)
fit = fit_topics(events, seed=seed)
fit

# %% tags=["hide-input"]
draw(
    themes(fit),
    """
    The background, and what the rare theme has in excess of it.
    """,
)
test = event_sample("wprime", split="test")
lda = fit_topics(events, rho=0.1, sigma=1.0, seed=seed)
scores = {"Shared theme": fit.score(test), "LDA at the talk's prior": lda.score(test)}
figure, panel = canvas()
rejection_curves(panel, test["label"], scores, "W′")
draw(
    figure,
    """
    The default and LDA, fitted to the same events and scored on the test split.
    """,
)

# %% [markdown]
# ## Over many seeds
#
# The table has ten seeds of each search, scored on the test split. The rejection is at 50% signal
# efficiency. The last signal, $XY$, is a resonance that decays to particles of 130 and 270 GeV,
# each with two prongs. The method's settings were chosen on the training split of all three.
# LDA's AUC below 0.5 on top pairs is no slip: its rare theme is narrow QCD jets, and tops are wide.

# %% tags=["hide-input"]
seeds = pd.concat([table("seeds"), table("gensim").query("signal == 'wprime'")])
signals = {"wprime": "W′, s/b = 0.01", "ttbar": "Top pairs, 0.05", "xy": "XY, 0.01"}
models = {
    "default": "default",
    "exact": "exact LDA",
    "authors": "gensim, authors'",
    "10 passes": "gensim, 10 passes",
}
seeds = seeds.assign(
    Signal=seeds["signal"].map(signals), Words=seeds["words"], Model=seeds["model"].map(models)
)
seeds = seeds.sort_values(["Signal", "Words"], kind="stable")
show(
    spread(seeds, ["Signal", "Words", "Model"], {"auc": "AUC", "rejection": "Rejection"}),
    "Each search on the test split, as the mean and the standard deviation over ten seeds.",
)

# %% tags=["hide-input"]
alone = table("qcd_alone")
claims = (alone["significance"] >= 3).groupby([alone["background"], alone["words"]]).sum()
default = seeds.query("model == 'default'")
targets = {("wprime", "lund"): 0.95, ("wprime", "mass"): 0.95, ("ttbar", "lund"): 0.85}
targets |= {("ttbar", "mass"): 0.90, ("xy", "lund"): 0.90, ("xy", "mass"): 0.90}
if published:
    for case, rows in default.groupby(["signal", "words"]):
        assert (rows["auc"] >= targets[case]).sum() >= 9, case
lund = seeds.query("signal == 'wprime' and words == 'lund'")
rejections = lund.pivot(index="seed", columns="model", values="rejection")
gain = rejections["default"] / rejections[["authors", "10 passes"]].max(axis=1)
if published:
    assert (gain >= 2).sum() >= 9 and claims.max() <= 1
    assert fit.evidence.signal and metrics.auc(test["label"], scores["Shared theme"]) >= 0.95
small = table("small_samples").query("model == 'default'").groupby("qcd")["auc"].median()
own = lund.query("model == 'default'")

# %% tags=["remove-input"]
say(
    f"""
    The spreads are over seeds. Every seed is scored on the same test events, whose finite number
    adds an error of {(own["rejection_error"] / own["rejection"]).mean():.0%} to the default's
    rejection of the $W'$ on Lund words.
    """
)

# %% [markdown]
# ## Is it evidence of anything?
#
# Any fit returns a rare theme, so the summary also runs a test. It counts the held-out events in
# which *both* jets pass a cut on the theme, and compares that with chance. Four cuts are tried, the
# $p$-value pays for them, and a signal is claimed at $3\sigma$.
#
# Other things than a signal tie two jets together, and chance must hold them all:
#
# - **Pile-up** and the underlying event reach both jets. Soft particles are first removed from each
#   event, as SoftKiller does it, and soft, wide splittings count for nothing in the test.
# - **A trigger on the masses** leaves a hole in the plane of the two masses. If the data show one,
#   jets are replaced only by others of like mass, so the new pairs pass the same trigger.
# - **Repeated events** are left out.
# - **Whatever is left**, such as the jets' shared flavour, is broad, so it also shows at a cut that
#   keeps 30% of the jets, where a rare signal does not. The excess there is squared, given a margin
#   of 25%, and allowed for.

# %% tags=["hide-input"]
ties = table("tied_jets")
qcd, mixed = (ties[ties["s_over_b"] == value].groupby("tie", sort=False) for value in (0, 0.01))
tied = pd.DataFrame(
    {
        "False claims": qcd["significance"].apply(lambda own: f"{(own >= 3).sum()} of {len(own)}"),
        "With a W′: σ": mixed["significance"].median(),
        "With a W′: AUC": mixed["auc"].median(),
    }
)
show(
    tied.rename_axis("What ties the jets"),
    """
    The default on 12,000 test events with multiple interactions and pile-up: QCD alone, and the
    median with a 1% W′. The draws share most of their events, and the last row has a quarter of
    them.
    """,
    2,
)
if published:
    assert qcd["significance"].apply(lambda own: (own >= 3).mean()).max() <= 0.05

# %% [markdown]
# `make tables` runs the two search chapters at five values of $s/b$.

# %% tags=["hide-input"]
figure, axes = canvas(2, 2, 5.0, sharex=True, sharey="row")
for panels, name, title in zip(
    axes.T, ("wprime_search", "top_rediscovery"), ("W′", "Top pairs"), strict=True
):
    for (model, words), rows in table(name).groupby(["model", "words"]):
        style = {"color": OURS if model == "default" else THEIRS, "ms": 4}
        style |= {"ls": "-", "marker": "o"} if words == "lund" else {"ls": "--", "marker": "s"}
        place = range(len(rows))
        panels[0].plot(place, rows["auc"], label=f"{models[model]}, {words} words", **style)
        panels[1].plot(place, rows["significance"], **style)
    panels[1].axhline(3, color=GREY, linestyle=":")
    panels[1].tick_params("x", rotation=45)
    finish(panels[0], "", "AUC", title=title)
    finish(
        panels[1],
        "$s/b$",
        "Evidence [σ]",
        xticks=place,
        xticklabels=rows["s_over_b"].map("{:g}".format),
    )
axes[0, 1].get_legend().remove()
draw(
    figure,
    """
    The AUC and the evidence, as the signal grows. LDA can have a high AUC with no signal at all,
    if QCD's variety happens to lean toward it. The evidence rises only with a signal.
    """,
)

# %% [markdown]
# ## What we found

# %% tags=["remove-input"]
say(
    f"""
    On the $W'$, the default rejects {gain.median():.0f} times as much QCD as the better of
    gensim's two settings, and {gain.min():.0f} times at the worst seed. On QCD alone it claimed a
    signal in {claims.sum():.0f} of {len(alone):.0f} fits. On the talk's two small samples its
    median AUCs are {small[10000]:.2f} and {small[1600]:.2f}; with only 40 signal events, LDA at
    the talk's prior is about as good, and steadier from seed to seed.
    """
)

# %% [markdown]
# It needs **both** jets to be unusual. For a signal with one ordinary jet it has nothing to learn
# from, and LDA is the better tool. Where there is no evidence, its scores rank noise. And a claim
# means only that the two jets are tied together: top pairs do that as well as new physics. [The
# next chapter](resonance.ipynb) asks for more, a peak in the mass of the two jets.
