# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The sweep over p
#
# How well do the paper's mixtures do when tops are common, and when they are rare?

# %% tags=["parameters"]
tolerance = 0.12  # how far our mean π0 may lie from the paper's

# %% tags=["hide-input"]
import pandas as pd

from latentjets.plots import OURS, THEIRS, THIRD, canvas
from latentjets.sweep import find_book

find_book()
from book.studies.draws import PAPER
from book.studies.figures import fractions_against_truth
from book.studies.pages import draw, say, show, spread, table

# The checks on the physics hold for the published settings.
published = tolerance == 0.12

# %%
gamma, beta = table("tau32_gamma_mixture"), table("a3_beta_mixture")
real = table("real_jets").query("model == 'tau32' and not strays")

# %% tags=["remove-input"]
say(
    f"""
    `make tables` runs the last two chapters through papermill for five values of the true QCD
    share $p$, with {gamma["seed"].nunique():.0f} draws of jets at each. Every fit is scored on
    the same balanced, unseen sample. This chapter reads the results.
    """
)

# %% tags=["hide-input"]
figure, (above, below) = canvas(1, 2, 6.4)
paper = PAPER.reset_index()
series = {
    "Our simulation": (gamma, OURS),
    "Reference jets": (real, THIRD),
    "The paper": (paper, THEIRS),
}
fractions_against_truth(above, series, r"Two Gammas on $\tau_3/\tau_2$")
once = pd.DataFrame({"p": [0.5], "qcd_fraction": [0.32]})
series = {"Our simulation": (beta, OURS), "The paper": (once, THEIRS)}
fractions_against_truth(below, series, r"Two Betas on $\tilde A_3$")
draw(
    figure,
    """
    The fitted QCD fraction against the true one, as in the paper's Fig. 5. Bars are the standard
    deviation over draws. The reference jets are a small part of the reference data set, so their
    bars are longer.
    """,
)

# %% [markdown]
# ## The Gamma mixture
#
# This is the paper's Table 1 beside ours, with the standard deviation over draws.

# %% tags=["hide-input"]
names = {"qcd_fraction": "π0", "accuracy": "Accuracy", "auc": "AUC"}
ours, columns = spread(gamma, "p", names), {}
for column, name in names.items():
    columns |= {f"{name}, paper": PAPER[column], f"{name}, ours": ours[name]}
show(pd.DataFrame(columns).dropna().rename_axis("p"), "The paper's Table 1 beside ours.", 2)

# %% [markdown]
# And these are the reference jets, without the rows whose $\tau$ their source spoiled by not
# wrapping $\phi$:

# %% tags=["hide-input"]
show(spread(real, "p", names), "The Gamma mixture on the reference jets.")

# %% tags=["hide-input"]
mean, real_mean = (rows.groupby("p").mean(numeric_only=True) for rows in (gamma, real))
gap, real_gap = ((rows - PAPER)["qcd_fraction"].abs().max() for rows in (mean, real_mean))
if published:
    assert mean["auc"].min() >= 0.80 and mean["accuracy"].min() >= 0.69
    assert real_mean["auc"].min() >= 0.80 and real_mean["accuracy"].min() >= 0.69
    assert max(gap, real_gap) <= tolerance
bias = (mean["qcd_fraction"] - mean.index).abs()

# %% [markdown]
# The pattern is the paper's. The tagger hardly depends on $p$, and the fraction follows $p$
# too weakly, so that it is far too low where QCD dominates. The differences have three causes.

# %% tags=["remove-input"]
say(
    rf"""
    - **The fraction.** Ours is within {gap:.2f} of the paper's at every $p$. It is set by how
      badly a Gamma fits each class, so small changes in the tails move it. The reference jets,
      through the same code, are within {real_gap:.2f} of the paper. The paper's $\tau_N$ may also
      differ in the exponent that it does not state.
    - **The AUC.** Ours is {mean["auc"].mean():.2f}, against 0.80 to 0.81. That is the observable
      and not the fit: a plain cut on $\tau_3/\tau_2$ gives as much, in our jets and the reference
      ones ([the first chapter](data.ipynb)).
    - **The accuracy.** It depends on where $p_\mathrm{{top}}$ crosses 0.5, which moves with
      $\pi_0$. The paper's low value at $p = 0.1$ goes with its low $\pi_0$ there.
    """
)

# %% [markdown]
# ## The Beta mixture

# %% tags=["hide-input"]
show(spread(beta, "p", names), "The Beta mixture.")

# %% [markdown]
# The paper gives only $p = 0.5$, with $\pi_0 = 0.32$, an accuracy of 0.55 and an AUC of 0.62. Our
# AUC agrees. Our $\pi_0$ runs the wrong way with $p$, and jumps from draw to draw at $p = 0.5$.
# The likelihood has a long, flat valley, in which a second Beta mends the shape of the first
# without being a class. Where a fit stops in that valley depends on the sample and the optimiser,
# so we cannot expect the paper's value.

# %% [markdown]
# ## What we found

# %% tags=["remove-input"]
say(
    f"""
    The paper's tagger is reproduced, and so is its weakness. The Gamma mixture's fraction is off
    by up to {bias.max():.2f}, which is {(bias / mean["statistical"]).max():.0f} times its
    statistical error. More jets would only make it more sure of the wrong answer. [The joint
    model](joint_model.ipynb) removes that bias.
    """
)
