# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Jets as experiments have them
#
# The benchmark has one slice of $p_T$, whole tops only, and no other collisions in the detector.
# Does the count survive without those comforts?
#
# Experiments study tops in *lepton + jets* events: one top decays to a muon, which marks the event,
# and the other makes the jet. We simulated such events and their $W$+jets background with $p_T$
# falling from 300 GeV, and with **pile-up**, the particles of 10 to 40 other collisions. The mass
# can be *plain*, or *groomed* by soft drop, which strips a jet of its soft and wide radiation.

# %% tags=["parameters"]
mass = "softdrop"  # or "plain"
pt_low, pt_high = 480, 600
source = "simulation"  # or "1largeRjet1lep", once it has been fetched, or a file of your own

# %% tags=["hide-input"]
import numpy as np

from latentjets import fit_mixture, read_jets
from latentjets.options import MASSES
from latentjets.plots import OTHER, PARTLY_MERGED, QCD, TOP, canvas, finish
from latentjets.plots.mixtures import fit_over_data
from latentjets.sweep import find_book

find_book()
from book.studies.lepton import load_lepton_jets
from book.studies.pages import draw, say, show, table

# The checks on the physics hold for the published settings.
published = (mass, pt_low, pt_high, source) == ("softdrop", 480, 600, "simulation")

# %% tags=["hide-input"]
truth = load_lepton_jets()
kind = np.select([truth["label"] == 1, truth["is_w"] == 1, truth["top_quarks"] >= 2], [3, 2, 1])
names = {"QCD": QCD, "Partly merged": PARTLY_MERGED, "W": OTHER, "Top": TOP}
figure, axes = canvas(1, 3, 6.2, sharex=True)
for panel, (low, high) in zip(axes, ((300, 400), (480, 600), (700, 1200)), strict=True):
    masses = truth[MASSES[mass]].where(truth["pt"].between(low, high))
    parts = [masses[kind == number].dropna() for number in range(4)]
    labels = list(names) if panel is axes[0] else None
    panel.hist(parts, np.arange(40, 262, 4), stacked=True, color=list(names.values()), label=labels)
    finish(panel, MASSES[mass], "Jets / 4 GeV", title=f"$p_T$ from {low} to {high} GeV")
    panel.label_outer()
draw(
    figure,
    """
    The true kinds of jet, stacked, in three ranges of $p_T$. A slow top often leaves only its $W$,
    or another two of its quarks, in the jet. Grooming takes a prong from many fast tops, which then
    lie on a shelf below the peak.
    """,
)

# %% [markdown]
# ## The fit
#
# Each of these kinds is a component of [the joint model](joint_model.ipynb), and every shape
# follows $p_T$. QCD's shoulder moves with $p_T$ and a particle's peak does not, which helps to
# part them.

# %%
jets = load_lepton_jets() if source == "simulation" else read_jets(source)
jets = jets[jets["pt"].between(pt_low, pt_high)]
fit = fit_mixture(jets, mass=mass)
fit

# %% tags=["hide-input"]
draw(fit_over_data(fit, jets), "The fit over the data, in three ranges of τ3/τ2, with its pulls.")
if published:
    others = 1 - jets.loc[jets[MASSES[mass]].between(*fit.window), "label"].mean()
    assert abs(fit.fraction.qcd - others) < 0.05

# %% [markdown]
# ## Every bin
#
# The table has fits to the test split of four simulations: two showers in the CMS detector, the A14
# tune in ATLAS' particle flow, and calorimeter towers. Each fit has at most 5,000 tops, and priors
# that were **made without its simulation**. [The validation](coverage.ipynb) has the $W$ jets.

# %% tags=["hide-input"]
counts = table("lepton_counts").assign(
    deviation=lambda rows: (rows["share"] - rows["truth"]).abs(),
    covered=lambda rows: rows["truth"].between(rows["low"], rows["high"]),
)
left_out = counts.query("priors == 'left out'")
show(
    left_out.pivot_table("deviation", ["mass", "pt"], "simulation")
    .rename_axis(["Mass", "pT [GeV]"])
    .rename_axis(columns=None),
    "The absolute error of the fraction in each fit.",
)
by_priors = counts.groupby("priors", sort=False).agg(
    **{
        "Mean error": ("deviation", "mean"),
        "Worst error": ("deviation", "max"),
        "Mean quoted σ": ("error", "mean"),
        "Covered": ("covered", "mean"),
    }
)
show(
    by_priors.rename_axis("Priors"),
    "The same fits with the shipped priors, with the left-out ones, and with those tripled.",
)
if published:
    assert left_out["covered"].mean() >= 0.9 and not left_out["refused"].any()
    assert left_out.query("simulation != 'towers'")["deviation"].max() <= 0.05

# %% [markdown]
# ## Earlier cuts
#
# A cut on anything that follows the mass can carve a bump out of QCD. A smooth one, such as a
# trigger below the peak, is part of the model, and only widens the interval. A tagger can do more
# than that. One of the fit's variations has the priors of tagged top pairs. It also compares the
# evidence of the uncut model with that of three others: QCD alone times a sculpting factor, the
# whole spectrum times one, and a peak whose shape is far from that of every simulation. If any is
# more than $e \approx 2.7$ times as likely, the count is withheld. It is also withheld for a
# groomed mass if the plain mass was cut within reach of the window.
#
# We tried ordinary selections at random working points, on QCD alone and with tops.

# %% tags=["hide-input"]
cuts = table("earlier_cuts")
cuts["Covered"] = cuts["truth"].between(cuts["low"], cuts["high"])
cuts["Missed"] = ~cuts["refused"] & ~cuts["Covered"]
outcomes = cuts.rename(columns={"refused": "Refused", "cut": "Selection", "sample": "Sample"})
show(
    outcomes.groupby(["Sample", "Selection"])[["Refused", "Covered", "Missed"]].sum(),
    "How many counts were refused, how many intervals held the truth, and how many missed it.",
)
alone, answered = cuts[cuts["sample"] == "QCD alone"], cuts[~cuts["refused"]]
if published:
    assert alone["Missed"].mean() <= 0.05 and answered["Covered"].mean() >= 0.85

# %% [markdown]
# ## Collisions from ATLAS
#
# ATLAS has published real lepton + jets events (ATLAS Open Data 2020, CC0). We had two histograms
# of their leading jet's trimmed mass, and fitted the model's spectrum to each through
# `Histogram.of_counts`. A histogram has no τ3/τ2 and no $p_T$, so the continuum and the components'
# shares were left to the data, and we quote no count.

# %% tags=["hide-input"]
collisions = table("collisions").set_index("selection")
peaks = {
    f"{name} peak [GeV]": [
        "" if np.isnan(value) else f"{value:.1f} ± {error:.1f}"
        for value, error in zip(collisions[key], collisions[f"{key}_error"], strict=True)
    ]
    for key, name in (("top", "Top"), ("w", "W"))
}
shown = collisions[["jets", "p_value"]].set_axis(["Jets", "p of the fit"], axis=1).assign(**peaks)
show(
    shown.rename(index={"all": "All", "top_tagged": "Top-tagged"}).rename_axis("Selection"),
    """
    Fits to ATLAS' collision data. The top peak is that of fully merged tops; partly merged ones
    pull the spectrum's own summit lower. The errors leave out the jet mass scale.
    """,
    2,
)

# %% [markdown]
# To fit the jets themselves, download them and rerun this chapter. Their stored mass is already
# groomed. We have tested this only on a local file of the same layout.
#
# ```bash
# latentjets fetch 1largeRjet1lep
# papermill book/experiment_jets.ipynb out.ipynb -p source 1largeRjet1lep -p mass plain
# ```
#
# ## What we found

# %% tags=["remove-input"]
worst = left_out.groupby("simulation")["deviation"].max()
say(
    f"""
    In {len(left_out)} fits with left-out priors, {left_out["covered"].mean():.0%} of the intervals
    hold the truth. The fraction is off by at most {worst.drop("towers").max():.3f} with particle
    flow. In calorimeter towers it is off
    by up to {worst["towers"]:.3f}, where we aimed at 0.05.

    After earlier cuts, tops were claimed in {alone["Missed"].sum()} of {len(alone)} samples of QCD
    alone, once at {alone["significance"].max():.1f}σ after a tagger that reads the masses. Of the
    intervals that were given for samples with tops, only
    {answered.query("sample == 'with tops'")["Covered"].mean():.0%} held the truth. **Give a tagger
    as a discriminant, and do not cut on it.** This study prompted changes to the model, so it is
    not a blind test.
    """
)

# %% [markdown]
# Some things **can never be told from the jets alone**. A top whose third quark lies just outside
# the jet looks like one whose quark lies just inside, so the truth's own definition leaves an
# error. Any other particle with the top's mass and three prongs is counted as a top. And QCD that
# has passed a good tagger has both a peak and prongs; only the jets that failed can show how much
# of it there is. [The calibration](calibration.ipynb) uses them.
