# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The paper and the talk, side by side
#
# What was reproduced, what differs, and what was improved?
#
# Every comparison is between their simulation and ours. Our numbers come from the tables that the
# chapters render.

# %% tags=["parameters"]
p = 0.5

# %% tags=["hide-input"]
import pandas as pd

from latentjets.sweep import find_book

find_book()
from book.studies.draws import PAPER, against_truth, load_trials
from book.studies.pages import show, table
from book.studies.resonances import needed

# The checks on the physics hold for the published settings.
published = p == 0.5

gamma, beta, joint = (
    table(name).groupby("p").mean()
    for name in ("tau32_gamma_mixture", "a3_beta_mixture", "joint_model")
)
worst = {
    name: (rows["qcd_fraction"] - rows.index).abs().max()
    for name, rows in (("paper", PAPER), ("gamma", gamma))
}
worst["joint"] = against_truth(load_trials(), "sample").loc["test split", "Worst fit"]
if published:
    assert worst["joint"] < worst["paper"] / 2
seeds = pd.concat([table("seeds"), table("gensim")]).groupby(["signal", "words", "model"]).mean()
small = table("small_samples").groupby(["model", "qcd"])["auc"].median()
models = table("landscape")
changed = load_trials().query("sample in ['shower', 'calorimeter']")

# %% [markdown]
# ## The paper

# %% tags=["hide-input"]
half, fraction = (f"{v:.2f}" for v in (beta.loc[p, "auc"], beta.loc[p, "qcd_fraction"]))
ours, templates = (
    against_truth(changed.assign(qcd_fraction=changed[name]), "sample")["Worst bias"].max()
    for name in ("qcd_fraction", "template")
)
rows = [
    ("Figs. 1 and 6: Ã3 sees three prongs once r > σ", "The same", "Reproduced"),
    ("Fig. 2: Ã3 has AUC 0.62", half, "Reproduced"),
    ("Fig. 2: two Betas give π0 = 0.32", fraction, "Differs: the fraction is not identified"),
    ("Fig. 3: two Gammas fit the sum but not QCD", "The same", "Reproduced"),
    ("Fig. 4: the tagger is as good as a labelled fit", "The same", "Reproduced"),
    (
        "Table 1: AUC 0.80 to 0.81",
        f"{gamma['auc'].mean():.2f}",
        "Reproduced, slightly higher",
    ),
    (
        "Table 1: accuracy 0.69 to 0.75",
        f"{gamma['accuracy'].min():.2f} to {gamma['accuracy'].max():.2f}",
        "Reproduced",
    ),
    (
        f"Fig. 5: π0 is off by up to {worst['paper']:.2f}",
        f"{worst['gamma']:.2f}",
        "Reproduced, slightly worse",
    ),
    (
        "The fraction, with the joint model",
        f"off by up to {worst['joint']:.3f} on the test split",
        "Improved, and has an interval",
    ),
    ("The tagger, with the joint model", f"AUC {joint['auc'].mean():.2f}", "Improved"),
    (
        "It is more robust than supervised methods",
        f"off by {ours:.2f}; templates by {templates:.2f}",
        "True for counting, not for tagging",
    ),
    ("Outlook: pT weights, three Gaussians, flows", "Each tried", "None beats the joint model"),
]
show(
    pd.DataFrame(rows, columns=["The paper", "Ours", "Verdict"]), "The paper's results beside ours."
)

# %% [markdown]
# The chapters are [A toy jet](toy_model.ipynb), [The sweep over p](sweep.ipynb), [Does the interval
# hold?](coverage.ipynb), [When the simulation is wrong](robustness.ipynb) and [The paper's
# outlook](outlook.ipynb).
#
# ## The talk
#
# The talk gives few numbers, so these rows compare with the claims on its slides.


# %% tags=["hide-input"]
def auc(*case):
    return f"AUC {seeds.loc[case, 'auc']:.2f}"


swept = table("resonance")
lowest = models.loc[models["perplexity"].idxmin(), "test_auc"]
rejection = seeds.loc["wprime", "lund"]["rejection"]
gensim = rejection[["authors", "10 passes"]].max()
rows = [
    ("Words of a signal co-occur in the Lund plane", "The same", "Reproduced"),
    ("An even mixture shows the top's and the W's masses", "Both, to a bin", "Reproduced"),
    (
        "Top pairs are found at s/b = 0.05",
        auc("ttbar", "mass", "exact"),
        "Partly: the theme ranks tops, but it does so for QCD alone too",
    ),
    (
        "The W′ is found in the Lund plane at s/b = 0.01",
        auc("wprime", "lund", "exact"),
        "Reproduced",
    ),
    ("The same with mass words", auc("wprime", "mass", "exact"), "Reproduced"),
    (
        "A rare signal needs an asymmetric prior",
        f"AUC up to {models.query('rho > 0.7')['test_auc'].max():.2f} at ρ > 0.7",
        "Partly: it helps, and it names the rare theme",
    ),
    ("It works on 10,000 + 100 events", f"median AUC {small['exact', 10_000]:.2f}", "Reproduced"),
    ("It works on 1,600 + 40 events", f"median AUC {small['exact', 1_600]:.2f}", "Reproduced"),
    (
        "Perplexity picks the best model",
        f"AUC {lowest:.2f}; the best has {models['test_auc'].max():.2f}",
        "Differs: it rewards describing QCD",
    ),
    ("The evidence is intractable", "Exact for two themes", "Improved"),
    (
        "The W′, with the shared theme",
        f"rejection {rejection['default']:,.0f}; gensim's {gensim:,.0f}",
        "Improved, with no prior and a test of evidence",
    ),
    (
        "Outlook: a bump hunt with the themes",
        f"5σ from S/√B = {needed(swept, 'search'):.1f}; the themes reach "
        f"{swept['themes'].max():.0f}σ at {swept['size'].max():g}",
        "Improved, by a search of its own",
    ),
]
show(
    pd.DataFrame(rows, columns=["The talk", "Ours", "Verdict"]),
    "The talk's claims beside our results.",
)

# %% [markdown]
# The chapters are [From point patterns to LDA](point_patterns.ipynb), [Rediscovering the top
# quark](top_rediscovery.ipynb), [Uncovering a W′](wprime_search.ipynb), [The landscape of
# priors](landscape.ipynb), [The theme that two jets share](shared_theme.ipynb) and [A bump
# hunt](resonance.ipynb).
