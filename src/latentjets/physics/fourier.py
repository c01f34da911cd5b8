"""The paper's Fourier coefficients Ã1 to Ã10 of the angle around a jet's axis (Eqs. 4-7)."""

import numpy as np

from latentjets.arrays import Floats, Ints
from latentjets.physics.particles import Jets

SLICES = 20


def positions(jets: Jets) -> tuple[Floats, Floats]:
    """Each constituent's (Δθ, Δφ) from its jet's momentum, where θ is the polar angle."""

    def angles(p4: Floats) -> tuple[Floats, Floats]:
        _, px, py, pz = p4.T.copy()
        return np.arctan2(np.sqrt(px * px + py * py), pz), np.arctan2(py, px)

    theta, phi = (
        own - np.repeat(axis, jets.counts)
        for own, axis in zip(angles(jets.p4), angles(jets.total()), strict=True)
    )
    return theta, phi - 2 * np.pi * np.rint(phi / (2 * np.pi))


def slice_counts(x: Floats, y: Floats, counts: Ints, weights: Floats | None = None) -> Floats:
    """For each run of `counts` points, how many fall in each slice of the angle atan2(y, x)."""
    slices = ((np.arctan2(y, x) + np.pi) * (SLICES / (2 * np.pi))).astype(np.int64) % SLICES
    cells = np.repeat(np.arange(len(counts)) * SLICES, counts) + slices
    return np.bincount(cells, weights, len(counts) * SLICES).reshape(-1, SLICES).astype(np.float64)


def spectrum(histograms: Floats) -> Floats:
    """Ã1 to Ã10 of each row of slice counts; NaN for a flat row, which is 0/0."""
    moduli = np.abs(np.fft.rfft(histograms, axis=1)[:, 1:])
    total = moduli.sum(axis=1, keepdims=True)
    flat = total <= 1e-9 * histograms.sum(axis=1, keepdims=True)
    return np.asarray(moduli / np.where(flat, np.nan, total))


def fourier(jets: Jets) -> Floats:
    """Ã1 to Ã10 of each jet. A lone constituent has no angle, so its jet gets NaN."""
    coefficients = spectrum(slice_counts(*positions(jets), jets.counts))
    coefficients[jets.counts < 2] = np.nan
    return coefficients
