# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The paper's outlook
#
# The paper ends with three ideas. Do any of them help?
#
# We tried each on 20,000 training jets in the window, with no labels, and scored it on the
# balanced test sample. The table sets them beside the paper's own models and ours.

# %% tags=["parameters"]
p = 0.5  # the AUC shown is for the fit at this QCD share

# %% tags=["hide-input"]
import pandas as pd

from latentjets.sweep import find_book

find_book()
from book.studies.pages import say, show, table

# The checks on the physics hold for the published settings.
published = p == 0.5

# %%
ideas = table("outlook")
joint = table("joint_model").query("seed == 0 and p in @ideas.p").assign(idea="The joint model")

# %% tags=["hide-input"]
rows = pd.concat([ideas, joint])
fractions = rows.pivot_table("qcd_fraction", "idea", "p", sort=False)
aucs = rows[rows["p"] == p].set_index("idea")["auc"]
bias = (fractions - fractions.columns.to_numpy()).abs().max(axis=1)
summary = fractions.add_prefix("π0 at p = ").assign(AUC=aucs)
show(
    summary.rename_axis(index="Model", columns=None),
    "Each idea's QCD fraction at three true shares, and its AUC.",
)
if published:
    assert aucs.idxmax() == bias.idxmin() == "The joint model"
plain, weighted, gaussians, gammas, flows = ideas["idea"].unique()

# %% [markdown]
# ## Weighting Ã3 by momentum

# %% tags=["remove-input"]
say(
    rf"""
    Counting each constituent by its $p_T$ lets the hard prongs outweigh the soft spray. The AUC
    goes from {aucs[plain]:.2f} to {aucs[weighted]:.2f}. That is still far below $\tau_3/\tau_2$,
    and two Betas still cannot count.
    """
)

# %% [markdown]
# ## Three Gaussians against one

# %% tags=["remove-input"]
say(
    f"""
    This is the toy model taken at its word. For each jet we fit the constituents' positions with
    one round Gaussian and with three, and take the ratio of their evidences, by the Bayesian
    information criterion, as the ratio of top to QCD. The AUC is {aucs[gaussians]:.2f}, no better
    than a coin. A QCD jet is no single Gaussian: it has a dense core, a wide halo and usually a
    second prong, so three Gaussians describe it better too, and it has more constituents to say
    so.
    """
)

# %% [markdown]
# ## Unimodal flows

# %% tags=["remove-input"]
say(
    f"""
    If a Gamma is the wrong shape, let each class have any shape with one mode. We used two spline
    flows from zuko, started at the Gammas and penalised for a second mode. The AUC is
    {aucs[flows]:.2f}, against {aucs[gammas]:.2f}, and the worst error of the fraction is
    {bias[flows]:.2f}, against {bias[gammas]:.2f}. Many pairs of unimodal densities have the same
    sum, so the flows fit the data while the fraction stays near its start.
    """
)

# %% [markdown]
# ## What we found
#
# None of the three is in the product. More freedom cannot replace knowledge: a fraction is
# identified only by something that one class has and the other lacks, and the mass peak is such a
# thing. These are simple versions of each idea, and a more careful one might tag better.
