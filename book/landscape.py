# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The landscape of priors
#
# Does the lowest perplexity pick the best tagger?

# %% tags=["parameters"]
near = 0.02  # an AUC this close to the best counts as good

# %% tags=["hide-input"]
import pandas as pd
from scipy.stats import spearmanr

from latentjets.plots import DATA, GREY, OURS, canvas, finish
from latentjets.sweep import find_book

find_book()
from book.studies.pages import draw, say, show, table

# The checks on the physics hold for the published settings.
published = near == 0.02

# %%
models = table("landscape")
by_perplexity = models.loc[models["perplexity"].idxmin()]
rare = models[models["rho"] < 0.5]
by_labels = models.loc[models["train_auc"].idxmax()]

# %% tags=["remove-input"]
say(
    rf"""
    Each $(\rho, \Sigma)$ gives another classifier. Without labels we cannot measure their AUCs,
    so the talk proposes to choose by perplexity. `make tables` fits {len(models):,} exact models
    to the $W'$ sample of the last chapter, on Lund words at $s/b = 0.01$. Perplexity and AUC both
    come from unseen events.
    """
)

# %% tags=["hide-input"]
figure, axes = canvas(1, 2, 6.0, sharex=True)
maps = (("perplexity", "Perplexity", "viridis_r"), ("test_auc", "AUC", "viridis"))
for panel, (column, name, colours) in zip(axes, maps, strict=True):
    grid = models.pivot(index="sigma", columns="rho", values=column)
    mesh = panel.pcolormesh(grid.columns, grid.index, grid, cmap=colours)
    figure.colorbar(mesh, ax=panel, label=name)
    for point, marker in ((by_perplexity, "o"), (by_labels, "*")):
        panel.plot(
            point["rho"], point["sigma"], marker, ms=11, mfc="white", mec=DATA, clip_on=False
        )
    finish(panel, r"$\rho$", r"$\Sigma$", xscale="log", yscale="log")
draw(
    figure,
    """
    Perplexity and AUC over the prior. Brighter is better in both. The circle has the lowest
    perplexity, and the star the best AUC on the training events' labels. Where the
    AUC is below 0.5, the two themes have swapped names.
    """,
)

# %% tags=["hide-input"]
default = table("seeds").query("signal == 'wprime' and words == 'lund' and model == 'default'")
figure, panel = canvas()
panel.plot(models["perplexity"], models["test_auc"], ".", ms=3, color=GREY, label="One prior")
panel.axhline(default["auc"].mean(), color=OURS, label="The package's default")
finish(panel, "Perplexity", "AUC")
panel.legend(frameon=False, loc="center right")
draw(
    figure,
    """
    The same models, with perplexity against AUC.
    """,
)

# %% tags=["hide-input"]
points = pd.DataFrame({"Lowest perplexity": by_perplexity, "Best with labels": by_labels}).T
names = {"rho": "ρ", "sigma": "Σ", "perplexity": "Perplexity", "test_auc": "AUC"}
show(
    points[list(names)].rename(columns=names).rename_axis("Chosen by"),
    "The prior that perplexity picks, and the one that labels would.",
)
if published:
    assert by_perplexity["test_auc"] < by_labels["test_auc"] - near
    assert (default["auc"] > by_labels["test_auc"] - near).mean() >= 0.9

# %% [markdown]
# ## What we found

# %% tags=["remove-input"]
say(
    rf"""
    **No.** The model with the lowest perplexity has an AUC of {by_perplexity["test_auc"]:.3f},
    and {(models["test_auc"] > by_perplexity["test_auc"]).mean():.0%} of the landscape does
    better. The best reaches {by_labels["test_auc"]:.3f}. Over the priors that ask for a rare
    theme, with $\rho < 0.5$, the rank correlation of perplexity with AUC is
    {spearmanr(rare["perplexity"], rare["test_auc"])[0]:+.2f}, where a good guide would have one
    near −1.
    """
)

# %% [markdown]
# The reason is that perplexity averages over all words, and 99% of them are QCD's. A second theme
# gains more from describing QCD's variety than from describing the signal. This is one signal at
# one $s/b$; with a large signal, the two aims would agree better.

# %% tags=["remove-input"]
say(
    f"""
    The package's default therefore does not choose a prior at all. It uses another model, which
    reaches {default["auc"].mean():.3f} with no labels and has [its own
    chapter](shared_theme.ipynb).
    """
)
