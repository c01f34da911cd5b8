"""A spectrum: the binned likelihood over a histogram of jets, and the axes of its terms.

Each bin of pT and slice of τ is a stratum, whose total is taken as given. So nothing is assumed
about the distribution of either, and a cut or a trigger on them does no harm.

A term's name lists the axes along which it varies:

- `tau` is about -1 for clear prongs and 1 for none; `tau21` and `tau32` are the same, but exist
  only if that ratio is the sliced one. `slice` has each slice on its own, and `tau_smooth` is a
  Gaussian process in `tau`.
- `pt` is 0 at 550 GeV and rises by 1 for each 35%. `pt_bin` has each bin on its own. `no_pt` exists
  only for jets whose pT is not known.
- `mass` is 0 at the particle's mass and rises by 1 for each 35%. `mass_bin` has each bin on its
  own, and `last_bin` only the last. `mass_smooth` and `mass_narrow` are Gaussian processes in ln m,
  and `rho_smooth` is one in ρ = ln(m/pT). `turn_on` has the log efficiencies of a few triggers
  below the peak.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from latentjets.arrays import Array, ArrayModule, Floats, Mask
from latentjets.mixtures.histogram import Histogram
from latentjets.options import WINDOW
from latentjets.physics.observables import PEAK_MASSES
from latentjets.stats.likelihood import BinnedData, BinnedLikelihood, Component
from latentjets.stats.line_shapes import log_sigmoid
from latentjets.stats.parameters import PriorOverrides, build_radial_basis
from latentjets.stats.weighted import estimate_unit_weights

# The origin of the axis `pt` for this jet radius, and the unit of `pt` and `mass` as a logarithm.
TYPICAL_PT, TYPICAL_RADIUS, LOG_UNIT = 550.0, 0.8, 0.3
# The correlation lengths of the Gaussian processes. The narrow one is the width of a peak.
TAU_LENGTH, RHO_LENGTH, SMOOTH_MASS_LENGTH, NARROW_MASS_LENGTH = 0.6, 0.15, 0.2, 0.08

# The thresholds and the width, in ln m from the particle's mass, of the axis `turn_on`.
_TURN_ON_EDGES, _TURN_ON_WIDTH = np.array([-0.5, -0.35, -0.2]), 0.08


class Cells(NamedTuple):
    """What a shape may depend on, as arrays that broadcast to (stratum, category, mass).

    Attributes:
        xp: The array library, NumPy or PyTorch, whose functions the shape must use.
        log_mass: The logarithm of the mass in GeV.
        log_pt: The same for pT, which is TYPICAL_PT if it is not known.
    """

    xp: ArrayModule
    log_mass: Array
    log_pt: Array


class Spectrum(BinnedLikelihood):
    """The likelihood of a histogram, or of one histogram for each category of the jets.

    Args:
        components: The model.
        histograms: The data.
        priors: Priors to use in place of the components' own.
        particle: The component that is counted. The signal is every one that takes its `rate`.
        window: The masses, in GeV, in which it is counted.
        radius: The jets' radius. A wider jet holds what a faster one would.
        category_axes: Further axes, each with a row for each category.

    Attributes:
        pt_bin: The bin of pT of each stratum. Empty strata are left out.
        tau_slice: Its slice.
    """

    def __init__(
        self,
        components: Sequence[Component],
        *histograms: Histogram,
        priors: PriorOverrides | None = None,
        particle: str = "top",
        window: tuple[float, float] = WINDOW,
        radius: float = TYPICAL_RADIUS,
        category_axes: Mapping[str, Floats] | None = None,
    ) -> None:
        self.histograms, self.histogram, self.particle = histograms, histograms[0], particle
        sums = np.stack([histogram.counts for histogram in histograms], axis=2)
        squares = np.stack([histogram.variances for histogram in histograms], axis=2)
        unit_weights = estimate_unit_weights(sums, squares)
        self.pt_bin, self.tau_slice = strata = np.nonzero((sums / unit_weights).sum((2, 3)) > 0)
        log_edges = np.log(self.histogram.mass_edges)
        pts = self.histogram.pts * radius / TYPICAL_RADIUS
        self._log_mass = ((log_edges[1:] + log_edges[:-1]) / 2)[None, None]
        self._log_pt = np.log(pts if len(pts) else [TYPICAL_PT])[self.pt_bin, None, None]
        shape = sums[strata].shape
        data = BinnedData(
            sums[strata],
            unit_weights[strata],
            np.broadcast_to(np.diff(log_edges), shape),
            np.broadcast_to(self.histogram.select_window(window), shape),
        )
        by_category = {k: basis[None, :, None] for k, basis in (category_axes or {}).items()}
        axes = self._build_axes() | by_category
        super().__init__(components, data, axes, self._make_cells, f"{particle}.rate", priors)

    def _make_cells(self, xp: ArrayModule) -> Cells:
        return Cells(xp, xp.asarray(self._log_mass), xp.asarray(self._log_pt))

    def _build_axes(self) -> dict[str, Floats]:
        histogram, has_pt = self.histogram, len(self.histogram.pts) > 0
        tau = histogram.taus[self.tau_slice, None, None]
        pt = self._log_pt - np.log(TYPICAL_PT)
        mass = self._log_mass - np.log(PEAK_MASSES[self.particle])
        # The background is 1 at the particle's mass, so that a `rate` is relative to it there.
        rho = build_radial_basis(np.concatenate([-pt, mass - pt], axis=2), RHO_LENGTH)
        return {
            "tau": tau[..., None],
            **{k: tau[..., None][..., : k == histogram.ratio] for k in ("tau21", "tau32")},
            "slice": np.eye(histogram.shape[1])[self.tau_slice, None, None],
            "tau_smooth": build_radial_basis(tau, TAU_LENGTH),
            "pt": pt[..., None][..., :has_pt] / LOG_UNIT,
            "pt_bin": np.eye(histogram.shape[0])[self.pt_bin, None, None],
            "no_pt": np.ones((1, 1, 1, int(not has_pt))),
            "mass": mass[..., None] / LOG_UNIT,
            "mass_bin": np.eye(histogram.shape[2])[None, None],
            "last_bin": np.eye(histogram.shape[2])[None, None, :, -1:],
            "turn_on": log_sigmoid(np, (mass[..., None] - _TURN_ON_EDGES) / _TURN_ON_WIDTH),
            "mass_smooth": build_radial_basis(mass, SMOOTH_MASS_LENGTH),
            "mass_narrow": build_radial_basis(mass, NARROW_MASS_LENGTH),
            "rho_smooth": rho[:, :, 1:] - rho[:, :, :1],
        }

    def select_kind(self, kind: str) -> Mask:
        """The mask of the components that count as `kind`, in the window."""
        is_kind = np.array([component.kind == kind for component in self.kinds])
        return is_kind[:, None, None, None] & self.data.signal_region

    def expand_strata(self, cells: Floats) -> Floats:
        """Values by (stratum, category, mass), with the dimensions (category, pT, τ, mass)."""
        expanded = np.zeros((len(self.histograms), *self.histogram.shape))
        expanded[:, self.pt_bin, self.tau_slice] = cells.swapaxes(0, 1)
        return expanded
