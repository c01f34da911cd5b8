# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Top jets without labels
#
# Physicists find top quarks with classifiers trained on simulation, and inherit the simulation's
# mistakes. This book asks how far one gets with **no labels and no simulated templates**: no
# simulated jet enters a fit, and simulation only sets the priors on shapes that the data then move.
# It reproduces a paper ([Alvarez et al., 2023](references.md)) and a talk ([Faroughy,
# 2021](references.md)), and then improves on both.

# %% tags=["parameters"]
p = 0.5

# %% tags=["hide-input"]
from latentjets import fit_mixture, jet_sample
from latentjets.plots.mixtures import fit_over_data
from latentjets.sweep import find_book

find_book()
from book.studies.draws import PAPER, against_truth, load_trials
from book.studies.pages import draw, say, table
from book.studies.resonances import needed

# The checks on the physics hold for the published settings.
published = p == 0.5

jets = jet_sample(p)
fit = fit_mixture(jets)
draw(
    fit_over_data(fit, jets),
    f"""
    A fit to simulated jets whose labels it never saw. Tops make a peak in the jet's mass, on a
    smooth background; the three panels go from the most three-pronged jets to the least. The fit
    puts the background's share between the dotted lines at {fit.fraction.qcd:.2f}, and the truth
    is {p:.2f}.
    """,
)

# %% tags=["remove-cell"]
joint, gamma = (table(name).groupby("p").mean() for name in ("joint_model", "tau32_gamma_mixture"))
benchmark = against_truth(load_trials(), "sample").loc["test split", "Worst fit"]
lepton = table("lepton_counts").query("priors == 'left out'")
collisions = table("cms_collisions").query("priors == 'shipped'")["significance"].tolist()
factors = table("scale_factors").query("part == 'all'")
ours, trees = (
    needed(table(name).query("signal == 'olympics'"), column)
    for name, column in (("discoveries", "global"), ("peer_discoveries", "local"))
)
if published:
    assert fit.fraction.interval[0] <= p <= fit.fraction.interval[1]

# %% tags=["remove-input"]
say(
    f"""
    In [CMS's real collisions](cms_collisions.ipynb) the count finds the top quark at
    {collisions[0]:.0f}σ, and the $W$ and $Z$ at {collisions[2]:.0f}σ. The figures below are from
    simulated test samples.

    - **Count.** The paper's fraction of background is off by up to
      {(PAPER["qcd_fraction"] - PAPER.index).abs().max():.2f}. On the same kind of sample ours is
      off by at most {benchmark:.2f}, and with pile-up and falling $p_T$ by at most
      {(lepton["share"] - lepton["truth"]).abs().max():.2f}; both are single fits, with priors made
      without that simulation. It comes with an interval, and with a tagger
      that rejects {(joint["rejection"] / gamma["rejection"]).mean():.1f} times as
      much background as the paper's.
    - **Calibrate.** Any tagger's efficiency can be measured in the data, with no templates. Its
      ratio to the simulation's is off by
      {((factors["scale_factor"] - factors["true_scale_factor"]) ** 2).mean() ** 0.5:.3f} (rms).
    - **Search.** With no guess of any mass, a new particle is found at 5σ when it would be a
      {ours:.2f}σ excess in a plain count. Boosted trees that are told its mass need {trees:.2f}σ.
    """
)

# %% [markdown]
# ## The problem
#
# A quark made at the Large Hadron Collider is never seen. It radiates, turns into hadrons, and
# reaches the detector as a narrow spray of particles: a **jet**. Nearly all jets come from light
# quarks and gluons, through the strong force, and we call them **QCD jets**.
#
# The top quark decays before any of that, to a $b$ quark and a $W$ boson, and the $W$ often to two
# more quarks. If the top is fast, the three sprays merge into one **top jet**, with three prongs
# and the top's mass. Telling such jets from QCD is *top tagging*.
#
# No real jet carries a label, so taggers usually learn from simulated ones. But the inside of a
# jet is where simulations are least reliable. A tagger can lean on a detail that nature does not
# have, and a count made with it is then wrong by an amount that is hard to know.
#
# The alternative is to write down a probability model with a hidden, or *latent*, variable for
# what each jet is. We put in only what we trust, and fit the rest to the data themselves.
#
# ## How to read this book
#
# 1. **The problem and the data** introduces the jets and what we measure on them.
# 2. **The paper's mixtures**: each jet belongs to one of two classes.
# 3. **The talk's topics**: an event is a text, and a new particle is a rare topic.
# 4. **Count**, **Calibrate** and **Search** build and test our own models for those three jobs.
#    They end with [every claim beside its check](side_by_side.ipynb).
# 5. **The manual** starts with [Your own jets](your_own_jets.ipynb), and is all you need to use the
#    package.
#
# You need Bayes' theorem and a little Python. We measure a tagger by its **AUC**, the chance that
# it ranks a random signal above a random background, and by its **rejection**, one over the share
# of background that passes when half of the signal does.
#
# The bundled jets and events are our own simulation, standing in for data. Their labels mix the
# samples, mark the answers and, on the training split, set [the priors](joint_model.ipynb). Each
# chapter is a notebook that you can download and rerun with other parameters,
# and its numbers are computed when the book is built.
