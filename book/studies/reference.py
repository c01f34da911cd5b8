"""Our simulated jets beside the real ones of the Top Quark Tagging Reference Dataset."""

import numpy as np

from latentjets.arrays import Floats
from latentjets.io.shards import provenance
from latentjets.samples import shards
from latentjets.simulate.run import SPECTRUM_EDGES

# Measured on 9,912 jets of each class (Kasieczka, Plehn, Thompson and Russell; CC BY 4.0), as
# tabulated in the repository yorkiva/toptagger. τ3/τ2 is in the window, for rows with a sound φ.
REAL_JETS = {
    "qcd quartiles": (58.7, 82.3, 120.8),
    "top quartiles": (162.8, 173.8, 184.8),
    "tau32 medians": (0.742, 0.543),
    "auc": 0.825,
}


def mass_spectrum(process: str) -> Floats:
    """The share of every generated jet in each 2 GeV of mass, and last the overflow."""
    counts = np.sum(
        [provenance(path)["mass_spectrum"] for path in shards(process, "train")], axis=0
    )
    return np.asarray(counts / counts.sum())


def spectrum_quartiles(process: str) -> Floats:
    """The quartiles of the mass of every generated jet, in GeV."""
    below = np.r_[0, mass_spectrum(process)[:-1].cumsum()]
    return np.interp([0.25, 0.5, 0.75], below, SPECTRUM_EDGES)
