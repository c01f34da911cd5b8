# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The jets
#
# Are the jets in this book close enough to the paper's to repeat it?
#
# The paper uses the Top Quark Tagging Reference Dataset ([Kasieczka et al., 2019](references.md)),
# which is too large to ship with a book. **The jets bundled here are our own simulation** of its
# recipe: Pythia 8 at 14 TeV, a Delphes model of the ATLAS calorimeter, and the leading anti-$k_T$
# jet with $R = 0.8$, $550 < p_T < 650$ GeV and $|\eta| < 2$. A top jet must hold the top quark and
# all three of its decay quarks. Simulation stands in for collisions and gives us the truth to check
# against. No fit ever sees that truth, though the training split helps to set [the joint model's
# priors](joint_model.ipynb).

# %% tags=["parameters"]
source = "simulation"  # or "reference", after `latentjets fetch`

# %% tags=["hide-input"]
import numpy as np
import pandas as pd

from latentjets import fit_mixture, metrics, read_jets
from latentjets.options import WINDOW
from latentjets.physics.particles import kinematics
from latentjets.plots import GREY, QCD, TOP, canvas, finish
from latentjets.samples import jet_pool
from latentjets.simulate.run import SPECTRUM_EDGES
from latentjets.sweep import find_book

find_book()
from book.studies.baselines import in_window
from book.studies.constituents import bundled_jets, shaken
from book.studies.figures import by_class
from book.studies.pages import draw, say, show
from book.studies.reference import REAL_JETS, mass_spectrum, spectrum_quartiles

# The checks on the physics hold for the published settings.
published = source == "simulation"

# %% [markdown]
# ## What a jet looks like
#
# A jet is a list of *constituents*, the tracks and calorimeter deposits that a clustering
# algorithm has gathered. A fast top quark decays to three quarks, whose sprays overlap in one wide
# jet. A *QCD jet* grows from a single quark or gluon. The figure below shows a clear example
# of each.

# %% tags=["hide-input"]
particles = bundled_jets("test")
measured = read_jets(particles)
figure, axes = canvas(2, sharex=True, sharey=True)
for label, (name, colour, rank) in enumerate((("QCD", QCD, 0.7), ("Top", TOP, 0.15))):
    ranked = measured[measured["label"] == label].sort_values("tau32")
    jet = ranked.iloc[int(rank * len(ranked))]
    own = kinematics(particles[[jet.name]].p4)
    dphi = (own["phi"] - jet["phi"] + np.pi) % (2 * np.pi) - np.pi
    axes[label].scatter(own["eta"] - jet["eta"], dphi, 4 * own["pt"], colour, alpha=0.55, lw=0)
    title = f"{name}\n{jet['mass']:.0f} GeV, τ3/τ2 = {jet['tau32']:.2f}"
    finish(axes[label], r"$\Delta\eta$", r"$\Delta\phi$ [rad]", title=title, aspect=1)
axes[0].set(xlim=(-0.9, 0.9), ylim=(-0.9, 0.9))
draw(
    figure,
    """
    Two simulated jets of about the same mass. Each dot is a constituent, with an area that
    follows its $p_T$.
    """,
)

# %% [markdown]
# ## Mass and prongs
#
# A top jet's mass lies near the top quark's. QCD jets have any mass, mostly a small one. Like the
# paper, we count and tag jets in the **window** from 145 to 205 GeV. We also keep the
# **sidebands**, out to 100 and 260 GeV, for [the joint model](joint_model.ipynb).
#
# Inside the window, the number of prongs tells the classes apart. *N-subjettiness* measures how
# far the constituents $k$ lie from the nearest of $N$ axes,
#
# $$
# \tau_N = \frac{\sum_k p_{T,k} \min_i \Delta R_{ik}}{R_0 \sum_k p_{T,k}} ,
# $$
#
# so $\tau_3/\tau_2$ is small when a third axis helps much. The axes are the jet's exclusive-$k_T$
# subjets, $\Delta R$ is a distance in rapidity and azimuth, and $R_0$ is the jet's radius. The
# paper does not state its exponent on $\Delta R$; we take 1.

# %%
train, test = (in_window(jet_pool(split, source)) for split in ("train", "test"))
auc = metrics.auc(train["label"], -train["tau32"])
(train_qcd, train_top), (test_qcd, test_top) = (np.bincount(j["label"]) for j in (train, test))

# %% tags=["hide-input"]
figure, (above, below) = canvas(1, 2, 5.4)
for name, colour in (("QCD", QCD), ("Top", TOP)):
    above.stairs(mass_spectrum(name.lower())[:-1] / 2, SPECTRUM_EDGES, color=colour, label=name)
above.axvspan(*WINDOW, color=GREY, alpha=0.15, lw=0)
finish(above, "mass", "Share of jets / GeV", xlim=(0, 300))
by_class(below, train["tau32"], train["label"], np.linspace(0, 1.1, 45))
finish(below, "tau32", "Density")
draw(
    figure,
    r"""
    Above: the mass of every generated jet, with the window shaded. Below: $\tau_3/\tau_2$ in the
    window.
    """,
)

# %% tags=["remove-input"]
say(
    f"""
    The training split has {train_qcd:,} QCD and {train_top:,} top jets in the window. The test
    split, from other random seeds, has {test_qcd:,} and {test_top:,}. To make a sample whose
    window has a QCD share $p$, we scale each class as a whole, so that it brings its natural
    sidebands along.
    """
)

# %% [markdown]
# ## Beside the reference jets
#
# The table compares our simulation with 9,912 reference jets of each class from the reference data
# set, whose observables are tabulated in the GitHub repository `yorkiva/toptagger`. The AUC is the
# chance that a random top has a lower $\tau_3/\tau_2$ than a random QCD jet.

# %% tags=["hide-input"]
rows = []
for name in ("Top", "QCD"):
    pairs = zip(
        spectrum_quartiles(name.lower()), REAL_JETS[f"{name.lower()} quartiles"], strict=True
    )
    rows += [(f"{name} mass, quartile {i} [GeV]", *pair, 8) for i, pair in enumerate(pairs, 1)]
medians = train.groupby("label")["tau32"].median()
for label, name in enumerate(("QCD", "Top")):
    rows.append((f"{name} median τ3/τ2", medians[label], REAL_JETS["tau32 medians"][label], 0.03))
rows.append(("AUC of τ3/τ2", auc, REAL_JETS["auc"], 0.02))
compared = pd.DataFrame(rows, columns=["Quantity", "Ours", "Reference jets", "Tolerance"])
if published:
    assert ((compared["Ours"] - compared["Reference jets"]).abs() <= compared["Tolerance"]).all()
show(
    compared.map(lambda v: v if isinstance(v, str) else f"{v:.{(1 if v > 2 else 3)}f}"),
    "Our simulated jets beside the reference jets.",
)

# %% [markdown]
# The recipe departs from the stock settings in two ways. The calorimeter is Delphes' coarse one,
# because today's default card has finer cells than the data set was made with. And multiple parton
# interactions are on, which matches the reference jets' masses better.
#
# ## Does storage matter?
#
# Each constituent is stored in three 16-bit numbers. To see what that rounding can do, we move
# every stored number at random by as much again, and redo the analysis.

# %%
moved = read_jets(shaken(particles))
fits = [fit_mixture(jets, "tau32") for jets in (measured, moved)]

# %% tags=["hide-input"]
aucs = [metrics.auc(jets["label"], -jets["tau32"]) for jets in (measured, moved)]
fraction_moves, auc_moves = abs(fits[0].fraction.qcd - fits[1].fraction.qcd), abs(np.diff(aucs)[0])
if published:
    assert fraction_moves < fits[0].fraction.statistical / 4 and auc_moves < 1e-3

# %% tags=["remove-input"]
say(
    rf"""
    A typical jet's $\tau_3/\tau_2$ moves by
    {np.median(np.abs(moved["tau32"] - measured["tau32"])):.5f}, and the AUC by {auc_moves:.5f}. A
    fitted fraction moves by {fraction_moves:.4f}, against a statistical error of
    {fits[0].fraction.statistical:.4f}.
    """
)

# %% [markdown]
# ## What we found
#
# Our jets agree with the reference ones within every tolerance, and rounding moves no result. The
# largest difference that matters is that our tops are a little more clearly three-pronged. Both
# samples are idealised: their $p_T$ range is narrow, every top is fully merged, and there is no
# pile-up. [A later chapter](experiment_jets.ipynb) gives up all three.
#
# To run a mixture chapter on the reference data set, fetch it and pass `source`, as [the
# manual](manual/commands.md) shows.
