# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # A toy jet
#
# Can a Fourier transform count a jet's prongs?
#
# The paper's first observable ignores energies and distances. It cuts the plane around the jet's
# axis into 20 slices like a cake, counts the constituents $a_m$ in each, and takes the discrete
# Fourier transform:
#
# $$
# A_l = \sum_{m=0}^{19} a_m\, e^{-2\pi i\, m l / 20} , \qquad
# \tilde A_l = \frac{|A_l|}{\sum_{j=1}^{10} |A_j|} .
# $$
#
# The modulus does not change when the jet is turned about its axis. Three evenly spaced prongs
# repeat three times around the circle, so they should raise $\tilde A_3$.
#
# A toy shows when that works. A toy QCD jet has tracks from one round Gaussian. A toy top has
# tracks from three, each a distance $r$ from the axis. The paper gives no mean number of tracks, so
# it is a parameter here. It also writes the covariance as $\mathrm{diag}(\sigma, \sigma)$ but
# compares $r$ with $\sigma$ as a width. **We read $\sigma$ as the width**; for the other reading,
# pass its square root.

# %% tags=["parameters"]
r = 0.5
sigma = 0.5
tracks = 60
seed = 0

# %% tags=["hide-input"]
import numpy as np

from latentjets import metrics
from latentjets.physics.fourier import slice_counts, spectrum
from latentjets.plots import GREY, QCD, TOP, canvas, finish
from latentjets.sweep import find_book

find_book()
from book.studies.figures import by_class
from book.studies.pages import draw, say

# The checks on the physics hold for the published settings.
published = (r, sigma, tracks, seed) == (0.5, 0.5, 60, 0)

# %% [markdown]
# ## The generator
#
# This is the whole toy (the paper's Eqs. 16 and 17). With `distance` at 0, the three prongs
# coincide and the jet is QCD.


# %%
def toy_jets(jets, distance, seed):
    """The x and y of every track, and how many tracks each jet has."""
    random = np.random.default_rng(seed)
    counts = random.poisson(tracks, jets)
    prong = random.integers(3, size=counts.sum()) * (2 * np.pi / 3)
    centres = distance * np.stack([np.cos(prong), np.sin(prong)])
    x, y = random.normal(centres, sigma)
    return x, y, counts


# %% [markdown]
# ## One jet of each kind

# %%
examples = {
    "QCD": toy_jets(1, 0.0, seed),
    "Top": toy_jets(1, r, seed + 1),
}

# %% tags=["hide-input"]
figure, axes = canvas(3, 2, 4.8, sharex="col", sharey="col")
angles = np.linspace(-np.pi, np.pi, 21)
for panels, (name, jet), colour in zip(axes, examples.items(), (QCD, TOP), strict=True):
    reach = r + 3 * sigma
    for angle in angles:
        panels[0].plot([0, reach * np.cos(angle)], [0, reach * np.sin(angle)], color=GREY, lw=0.3)
    panels[0].plot(*jet[:2], ".", color=colour)
    finish(panels[0], "$x$", "$y$", title=name)
    panels[1].stairs(slice_counts(*jet)[0], angles, color=colour, fill=True)
    finish(panels[1], r"Angle $\varpi$ [rad]", "Tracks")
    panels[2].bar(range(1, 11), spectrum(slice_counts(*jet))[0], color=colour)
    panels[2].axvline(3, color="black", linestyle=":")
    finish(panels[2], "Frequency $l$", r"$\tilde A_l$", xticks=[1, 3, 6, 9])
draw(
    figure,
    """
    From tracks to slices to Fourier coefficients, as in the paper's Fig. 1. The dotted line marks
    $l = 3$. With so few tracks, one jet's spectrum is mostly noise.
    """,
)

# %% [markdown]
# ## Many jets
#
# One jet proves nothing, so we draw thousands and move the prongs apart.


# %%
def a3(distance, seed):
    return spectrum(slice_counts(*toy_jets(5_000, distance, seed)))[:, 2]


qcd = a3(0.0, seed)
tops = {ratio: a3(ratio * sigma, seed + 1) for ratio in (0.6, 1.0, 1.4, 2.0, 3.0, 8.0)}

# %% tags=["hide-input"]
labels, aucs = np.repeat([0, 1], len(qcd)), {}
figure, axes = canvas(3, 2, 4.4, sharex=True, sharey=True)
for panel, (ratio, top) in zip(axes.flat, tops.items(), strict=True):
    aucs[ratio] = metrics.auc(labels, np.r_[qcd, top])
    by_class(panel, np.r_[qcd, top], labels, np.linspace(0, 0.6, 49))
    finish(panel, "a3", "Density", title=f"$r$ = {ratio * sigma:g}\nAUC {aucs[ratio]:.2f}")
    panel.label_outer()
    panel.get_legend().set_visible(panel is axes[0, 0])
draw(
    figure,
    r"""
    $\tilde A_3$ of toy jets as the prongs move apart, as in the paper's Fig. 6.
    """,
)

# %% tags=["hide-input"]
if published:
    assert aucs[0.6] < aucs[1.4] < aucs[3.0]
    assert np.nanmean(tops[8.0]) < 0.6

# %% [markdown]
# ## What we found

# %% tags=["remove-input"]
say(
    rf"""
    The prongs must be further from the axis than they are wide. At $r = \sigma$ the AUC is only
    {aucs[1.0]:.2f}, where 0.5 is a coin toss. It is {aucs[1.4]:.2f} at $1.4\sigma$, which is
    where the paper sees the classes part, and {aucs[2.0]:.2f} at $2\sigma$.

    $\tilde A_3$ never nears 1. Very narrow prongs also feed $l = 6$ and 9, so the last panel's
    mean is only {np.nanmean(tops[8.0]):.2f}.
    """
)

# %% [markdown]
# The toy is kind to this observable. A real top's prongs are neither equally strong nor 120°
# apart, and a real QCD jet of the same mass usually has two prongs. The next chapter shows what
# that costs.
