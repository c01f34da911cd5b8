# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The top quark in CMS's collisions
#
# Can the count find the top quark in real jets, where only one in a hundred is a top?
#
# CMS has published its collisions of 2016. We use Run 2016G, 7.653 fb⁻¹, as [skimmed by
# others](references.md): 2.6 million events, each with its leading jet of $R = 0.8$ above 525 GeV.
# The triggers ask only for momentum, so nearly all are QCD. **These jets are real.** CMS's full
# simulation of them serves only to check the method, to help set [its priors](joint_model.ipynb),
# and to predict what we should find.
#
# The book holds only binned counts. To fit the jets themselves, with Run 2016H added:
#
# ```bash
# latentjets fetch cms-2016
# latentjets tag cms-2016 --out tops
# ```

# %% tags=["parameters"]
use_btag = True  # False fits the tops without the b-tag's categories

# %% tags=["hide-input"]
import numpy as np
import pandas as pd

from latentjets.mixtures.counting import CountingModel
from latentjets.mixtures.summaries import average_yields, estimate_peak
from latentjets.options import WINDOWS
from latentjets.parallel import serial_algebra
from latentjets.plots import DATA, OURS, QCD, THEIRS, THIRD, TOP, canvas, finish
from latentjets.sweep import find_book

find_book()
from book.studies.cms import SELECTED_SHARE, load_binned_jets
from book.studies.figures import draw_peak
from book.studies.pages import draw, say, show, table

# The checks on the physics hold for the published settings.
published = use_btag
binned = {particle: load_binned_jets(particle) for particle in WINDOWS}

# %% [markdown]
# ## A hump that is not a top
#
# The obvious search is to keep the jets with three clear prongs, and look for a peak in their
# soft-drop mass. There is one, and most of it is not made of tops. Three hard prongs inside a jet
# of a given $p_T$ have a typical mass, so QCD makes a hump of its own. It gives itself away by
# moving with $p_T$, which a particle's mass cannot do.

# %% tags=["hide-input"]
(inclusive,) = binned["top"].sum_categories().histograms
SLICE_COUNT = 4
figure, panel = canvas(height=3.4)
for index, color in zip((0, 2, 4), (OURS, THEIRS, THIRD), strict=True):
    counts = inclusive.counts[index, :SLICE_COUNT].sum(axis=0)
    density = counts / np.diff(inclusive.mass_edges) / counts.sum()
    label = f"$p_T$ near {inclusive.pts[index]:.0f} GeV"
    panel.stairs(density, inclusive.mass_edges, baseline=None, color=color, label=label)
finish(panel, "softdrop_mass", "Share of the jets / GeV")
draw(
    figure,
    f"""
    Collision jets with τ3/τ2 below {inclusive.tau_edges[SLICE_COUNT - 1]:.2f}, in three bins of
    $p_T$. The hump moves up with $p_T$.
    """,
)

# %% [markdown]
# ## First, the simulation
#
# The model learns the hump from the data as a function of $m/p_T$, and finds what stays put. It can
# also use a *b-tag*, a score for holding a $b$ quark, as a **discriminant**. The jets are split
# into five categories of the score, and each kind of jet gets a smooth probability to fall in each.
# Neither the score's direction nor its efficiency is assumed.
#
# We chose the model's forms while looking at this simulation, which has no test split, so the
# figures below are not blind. The model was frozen before the collisions were first fitted. It has
# since been changed, to mend faults that we found in simulations and to be faster. One change came
# from the collisions: a check for earlier cuts had mistaken the skim's own limit on the mass for
# one.

# %% tags=["hide-input"]
simulated = table("cms_simulation").set_index(["sample", "priors"])
columns = {"truth": "True", "share": "Fitted", "error": "1σ", "low": "From", "high": "To"}
yields = simulated[list(columns)].mul(simulated["total"], axis=0).round().rename(columns=columns)
show(
    yields.xs("shipped", level="priors").astype(int).rename_axis("Sample"),
    "The yields in the mass window of CMS's simulation, with their 95% intervals.",
)


# %% tags=["hide-input"]
def tabulate_yields(rows):
    fitted = rows[["share", "error"]].mul(rows["total"], axis=0)
    texts = fitted.apply(lambda row: f"{row['share']:,.0f} ± {row['error']:,.0f}", axis=1)
    return texts.unstack(sort=False).rename_axis("Sample").rename_axis(columns=None)


show(
    tabulate_yields(simulated.query("truth > 0")),
    """
    The same yields with the shipped priors, with priors made without CMS's simulation, and with
    those tripled.
    """,
)
if published:
    shipped = simulated.xs("shipped", level="priors")
    assert shipped["truth"][:3].between(shipped["low"][:3], shipped["high"][:3]).all()
    assert (shipped.query("truth == 0 and jets > 1e5")["low"] == 0).all()

# %% [markdown]
# **After a cut on the b-tag the count is too high, and its interval misses the truth.** The
# simulated QCD that passes has an excess of about 2σ at the top's mass, as its own row shows, and
# we cannot tell a fluctuation from a real feature. As a discriminant the b-tag does better, because
# the jets that fail it pin down QCD's shape. With tripled priors the peak's tails are nearly free:
# the data see the core, and the priors say how many jets lie outside it.
#
# ## The collisions
#
# This is the fit itself, on the committed counts.


# %%
def fit_binned_jets(particle, jets):
    model = CountingModel.from_jets(pd.DataFrame(), particle, WINDOWS[particle], mass="softdrop")
    with serial_algebra():
        inclusive_fit = model.fit_inclusive(jets)
        model.check_uncut(inclusive_fit)
        posterior = model.fit_posterior(jets, inclusive_fit)
        return posterior, *posterior.estimate_fraction(model.select_particle)


if not use_btag:
    binned["top"] = binned["top"].sum_categories()
fits = {particle: fit_binned_jets(particle, jets) for particle, jets in binned.items()}

# %% tags=["hide-input"]
figure = draw_peak(binned["top"], average_yields(fits["top"][0]), "top", SLICE_COUNT)
draw(
    figure,
    f"""
    The top quark in the collisions. Above: the jets with the clearest three prongs
    {"and the highest b-tags" * use_btag}, over the fit. Below: the same with the fitted background
    subtracted.
    """,
)

# %% tags=["hide-input"]
figure = draw_peak(binned["w"], average_yields(fits["w"][0]), "w", SLICE_COUNT)
draw(figure, "The $W$ and $Z$ in the collisions, among the jets with the clearest two prongs.")

# %% tags=["hide-input"]
# The simulation's sample for each particle, and the uncertainty of its cross section.
PREDICTIONS = {"top": ("tops", 0.06), "w": ("W and Z", 0.2)}
results = {}
for particle, (posterior, share, significance) in fits.items():
    (histogram,) = binned[particle].sum_categories().histograms
    total = histogram.counts[..., histogram.select_window(WINDOWS[particle])].sum()
    sample, relative_error = PREDICTIONS[particle]
    predicted = yields.loc[(sample, "shipped"), "True"]
    peak_mass, peak_width = estimate_peak(posterior, particle)
    results[sample[0].upper() + sample[1:]] = {
        "Significance": f"{significance:.1f}σ",
        "Fitted jets": f"{share.value * total:,.0f} ± {share.error * total:,.0f}",
        "95% interval": " to ".join(f"{end * total:,.0f}" for end in share.interval),
        "Predicted jets": f"{predicted:,.0f} ± {relative_error * predicted:,.0f}",
        "Ratio": f"{share.value * total / predicted:.2f} ± {share.error * total / predicted:.2f}",
        "Peak [GeV]": f"{peak_mass.value:.1f} ± {peak_mass.error:.1f}",
        "Width [GeV]": f"{peak_width.value:.1f} ± {peak_width.error:.1f}",
    }
results = pd.DataFrame(results).rename_axis("Result")
show(
    results,
    """
    The collisions beside the simulation's prediction, whose error is that of the cross section
    alone. The ratio's error is the fit's. The peaks are those of the stored soft-drop mass, which
    is not calibrated to the particles' own.
    """,
)
if published:
    assert fits["top"][2] >= 7 and fits["w"][2] >= 4

# %% tags=["hide-input"]
show(
    tabulate_yields(table("cms_collisions").set_index(["sample", "priors"])),
    "The yields in the collisions with each choice of priors.",
)

# %% [markdown]
# Both peaks are found with every choice. The number of bosons is poorly known. The data see their
# narrow core, but $W$ jets with blurred prongs have so wide a peak that QCD can absorb it, and the
# likelihood is nearly flat over a range of yields. Read the interval there, not the best value.
#
# ## What the paper's mixture makes of them
#
# The [two Gammas](tau32_gamma_mixture.ipynb) see only $\tau_3/\tau_2$ in the window. One Gamma
# cannot describe QCD alone, so the second is spent on the rest of QCD.

# %% tags=["hide-input"]
gamma = table("cms_gamma")
figure, panel = canvas()
panel.stackplot(
    gamma["tau32"],
    gamma["qcd"],
    gamma["top"],
    colors=(QCD, TOP),
    alpha=0.7,
    labels=("First Gamma", "Second Gamma"),
)
panel.plot(gamma["tau32"], gamma["jets"], ".", color=DATA, label="Data")
finish(panel, "tau32", "Jets / 0.02")
gamma_share = gamma["top"].sum() / gamma["jets"].sum()
draw(
    figure,
    f"""
    The paper's mixture on the collisions. It calls {gamma_share:.0%} of the window tops, where the
    joint model finds {fits["top"][1].value:.1%}.
    """,
)

# %% [markdown]
# ## The jets that the score selects
#
# The fit also trains a tagger on the collisions, without labels. To show what it selects, we score
# every jet as if its mass were the peak's, so that the soft-drop mass plays no part, and keep the
# highest scores.

# %% tags=["hide-input"]
selected = table("cms_selected")
figure, panel = canvas(height=3.4)
scale = selected["jets"].sum() / (selected["background"] + selected["top"]).sum()
for name, bottom, color in (("background", 0, QCD), ("top", selected["background"], TOP)):
    label = f"Simulated {name}"
    heights = scale * selected[name]
    panel.bar(selected["mass"], heights, 5, scale * bottom, color=color, alpha=0.7, label=label)
errors = np.sqrt(selected["jets"])
panel.errorbar(selected["mass"], selected["jets"], errors, fmt=".", color=DATA, label="Collisions")
finish(panel, "softdrop_mass", "Jets / 5 GeV")
in_window = selected[selected["mass"].between(*WINDOWS["top"])]
purity = in_window["top"].sum() / (in_window["top"] + in_window["background"]).sum()
draw(
    figure,
    f"""
    The {SELECTED_SHARE:.1%} of these masses' jets with the highest label-free scores. The
    simulation has the same tagger and cut, and is scaled by {scale:.2f} to the data. In it,
    {purity:.0%} of the selected jets in the window are merged tops.
    """,
)

# %% [markdown]
# ## What we found

# %% tags=["remove-input"]
tops, bosons = results["Tops"], results["W and Z"]
say(
    f"""
    With no labels and no templates, the collisions show the top quark at {tops["Significance"]} and
    the $W$ and $Z$ at {bosons["Significance"]}. The window holds {tops["Fitted jets"]} merged tops,
    which is {tops["Ratio"]} of the prediction. The other holds {bosons["95% interval"]} bosons at
    95%, where {bosons["Predicted jets"]} are predicted.
    """
)

# %% [markdown]
# These are counts of jets, not cross sections. The prediction has no correction for the trigger or
# the jet energy scale, and its error leaves out how well the generators describe such fast tops.
