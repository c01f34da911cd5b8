# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # One jet, taken apart
#
# What exactly do we measure on a jet?
#
# The package has its own clustering kernel, because it must measure millions of jets. Here we take
# one simulated top jet apart with fastjet, the field's standard, and check each number against it.

# %% tags=["parameters"]
number = 3  # which of the bundled test tops
radius = 0.8

# %% tags=["hide-input"]
import numpy as np

from latentjets import read_jets
from latentjets.physics.reclustering import recluster
from latentjets.plots import DATA, TOP, canvas, finish
from latentjets.sweep import find_book
from latentjets.topics.words import Binning

find_book()
from book.studies.constituents import bundled_jets
from book.studies.pages import draw, say

jets = bundled_jets("test")
jet = jets[jets.columns["label"] == 1][[number]]
ours = read_jets(jet, radius=radius).iloc[0]

# %% [markdown]
# ## N-subjettiness
#
# Reclustering with the $k_T$ algorithm and stopping at $N$ pieces gives $N$ axes. $\tau_N$ is the
# mean distance from a constituent to its nearest axis, weighted by $p_T$, in units of the radius.

# %%
import fastjet

particles = [fastjet.PseudoJet(px, py, pz, energy) for energy, px, py, pz in jet.p4.tolist()]
by_kt = fastjet.ClusterSequence(particles, fastjet.JetDefinition(fastjet.kt_algorithm, 10.0))
pt = np.array([particle.pt() for particle in particles])


def tau(n):
    axes = by_kt.exclusive_jets(n)
    nearest = [min(particle.delta_R(axis) for axis in axes) for particle in particles]
    return pt @ nearest / (radius * pt.sum())


np.testing.assert_allclose([tau(1), tau(2), tau(3)], ours[["tau1", "tau2", "tau3"]].tolist())

# %% tags=["hide-input"]
whole = by_kt.exclusive_jets(1)[0]


def offsets(pieces):
    return np.transpose([(p.rap() - whole.rap(), whole.delta_phi_to(p)) for p in pieces])


figure, panel = canvas(height=3.6)
panel.scatter(*offsets(particles), 4 * pt, TOP, alpha=0.55, lw=0, label="Constituents")
panel.plot(*offsets(by_kt.exclusive_jets(3)), "+", ms=14, color=DATA, label="Three axes")
finish(panel, r"$\Delta y$", r"$\Delta\phi$ [rad]", aspect=1, xlim=(-0.9, 0.9), ylim=(-0.9, 0.9))
draw(figure, "The jet's constituents, with an area that follows their $p_T$, and its three axes.")

# %% [markdown]
# ## The Fourier coefficient
#
# $\tilde A_3$ needs no clustering. It counts the constituents in 20 slices of the angle around the
# jet's axis, in the plane of polar and azimuthal angles. [The next chapter](toy_model.ipynb) has
# the idea behind it.

# %%
x = [particle.theta() - whole.theta() for particle in particles]
y = [whole.delta_phi_to(particle) for particle in particles]
slices = np.histogram(np.arctan2(y, x), 20, (-np.pi, np.pi))[0]
moduli = np.abs(np.fft.rfft(slices))[1:]

np.testing.assert_allclose(moduli[2] / moduli.sum(), ours["a3"])

# %% [markdown]
# ## Lund words and soft drop
#
# Reclustering by angle alone (Cambridge/Aachen) and undoing the steps along the harder branch gives
# the jet's *splittings*. Each has an angle $\Delta$ and a transverse momentum $k_t$, and its bin in
# that plane is a *word*. The same walk grooms the jet: **soft drop** discards each softer branch
# until one has a tenth of the $p_T$, and what is left has the groomed, or soft-drop, mass.

# %%
definition = fastjet.JetDefinition(fastjet.cambridge_algorithm, 10.0)
by_angle = fastjet.ClusterSequence(particles, definition)
node, points, groomed = by_angle.exclusive_jets(1)[0], [], None
while node.has_parents(*(branches := [fastjet.PseudoJet(), fastjet.PseudoJet()])):
    soft, hard = sorted(branches, key=lambda branch: branch.pt())
    delta = soft.delta_R(hard)
    if soft.pt() * delta > 1:
        points.append((np.log(soft.pt() * delta), np.log(radius / delta)))
    if groomed is None and soft.pt() > 0.1 * (soft.pt() + hard.pt()):
        groomed = node.m()
    node = hard

words = [(int(ln_kt / 0.25), int(max(ln_angle, 0) / 0.25)) for ln_kt, ln_angle in points]
words

# %% tags=["hide-input"]
own_points = recluster(jet, radius, splittings=True).lund.values
np.testing.assert_allclose(points, own_points)
np.testing.assert_allclose(groomed or 0, ours["softdrop_mass"], atol=1e-3)
binning = Binning.default("lund")
axes = zip((binning.first, binning.second), own_points.T, strict=True)
own_words = np.transpose([np.digitize(values, axis.edges[1:]) for axis, values in axes])
assert own_words.tolist() == [list(word) for word in words]

# %% [markdown]
# ## What we found

# %% tags=["remove-input"]
say(
    rf"""
    This jet has {len(particles)} constituents and a mass of {whole.m():.0f} GeV, or
    {groomed or 0:.0f} GeV once it is groomed. Its $\tau_3/\tau_2$ is {tau(3) / tau(2):.2f}, its
    $\tilde A_3$ is {ours["a3"]:.2f}, and it has {len(words)} Lund words. The package's kernel gives
    the same in each case.
    """
)
