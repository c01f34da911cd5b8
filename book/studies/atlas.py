"""The joint model's spectrum on ATLAS' open collision data, of which we have two histograms."""

import numpy as np
import pandas as pd

from latentjets.mixtures import top_model
from latentjets.mixtures.histogram import Histogram
from latentjets.mixtures.spectrum import Spectrum
from latentjets.physics.observables import TOP_MASS, W_MASS
from latentjets.stats.laplace import fit_mode
from latentjets.stats.likelihood import collect_priors

from book.studies.simulations import get_public_file

# The model's priors describe QCD from 100 GeV up, for a known mix of τ3/τ2. Here the spectrum
# starts at 50 GeV and the mix is unknown, so the continuum and the shares are left to the data.
_FREED = {
    **{f"continuum.{name}": (0, 0.5) for name in ("slope", "bend", "twist")},
    **{f"{name}.share": (-1, 1.5) for name in ("partly_merged", "w")},
    "partly_merged.rise": (3, 1.5),
    "top.position": (0, 0.08),
    "w.position": (0, 0.08),
    "w.width": (0, 0.4),
}


def collisions() -> pd.DataFrame:
    """For each spectrum: its peaks in GeV, and how well the fit describes it."""
    rows, spectra = [], pd.read_csv(get_public_file("atlas_open_data_jet_mass.csv"))
    groomed = top_model.VARIATIONS[0].groom().adapt_priors(collect_priors(top_model.COMPONENTS))
    for name, bins in spectra.groupby("selection"):
        edges = [*bins["mass_low"], bins["mass_high"].iloc[-1]]
        histogram = Histogram.of_counts(edges, bins["jets"], 0.6 if name == "all" else 0.45)
        mode = fit_mode(Spectrum(top_model.COMPONENTS, histogram, priors=groomed | _FREED))
        row = {"selection": name, "jets": int(bins["jets"].sum()), "bins": len(bins)}
        row["p_value"] = mode.compute_goodness_of_fit()
        for particle, mass in (("top", TOP_MASS), ("w", W_MASS)):
            if edges[0] < mass:
                position, gradient = mode.compute_mean([f"{particle}.position"], histogram.counts)
                row[particle] = mass * np.exp(position)
                row[f"{particle}_error"] = row[particle] * mode.compute_variance(gradient) ** 0.5
        rows.append(row)
    return pd.DataFrame(rows)
