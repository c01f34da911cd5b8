"""Choosing the shares of signal at which to fit, so that few fits trace their likelihood."""

from itertools import pairwise

import numpy as np

from latentjets.stats.laplace import Mode, fit_mode

# Stand for shares of 0 and 1, whose logits are infinite.
MIN_SHARE, MAX_SHARE = 1e-9, 1 - 1e-9
# A scan ends where the log evidence has fallen this far, which is 3σ for a normal posterior.
SCAN_DEPTH = 4.5
# The first step in standard deviations, its largest size as a share, and its growth on a plateau.
FIRST_STEP, MAX_FIRST_STEP, STEP_GROWTH = 1.6, 0.2, 1.6
# Within the posterior's bulk, neighboring fits may differ by this many standard deviations.
MAX_SPACING = 2.2
MAX_BISECTIONS = 4
# The tolerance of a null hypothesis beyond the scan, where it moves a significance by under 0.1σ.
NULL_TOLERANCE = 0.2


def scan_share(best: Mode) -> list[Mode]:
    """Fits at fixed shares around `best` and at no signal, in rising order."""
    gradient = np.eye(len(best.optimum.values))[0] * best.share * (1 - best.share)
    step = min(FIRST_STEP * sum(best.decompose_variance(gradient).values()) ** 0.5, MAX_FIRST_STEP)
    center = fit_mode(best.likelihood, best, np.clip(best.share, MIN_SHARE, MAX_SHARE))
    modes = [center]
    # The marginal likelihood tends to peak below the mode, which can make the upward fits needless.
    _extend(modes, center, step, MIN_SHARE)
    _extend(modes, center, step, MAX_SHARE)
    lowest = min(modes, key=lambda mode: mode.share)
    if lowest.share > 2 * MIN_SHARE:
        modes.append(fit_mode(best.likelihood, lowest, MIN_SHARE, NULL_TOLERANCE))
        # The null hypothesis may be a second mode, in which the background describes the peak.
        _extend(modes, modes[-1], min(step, lowest.share / 3), lowest.share * 2 / 3)
    modes.sort(key=lambda mode: mode.share)
    for _ in range(MAX_BISECTIONS):
        if not _bisect(modes):
            break
    return modes


def _compute_depth(mode: Mode, modes: list[Mode]) -> float:
    return max(other.log_evidence for other in modes) - mode.log_evidence


def _extend(modes: list[Mode], start: Mode, step: float, limit: float) -> None:
    """Append fits from `start` toward the share `limit`, until their evidence is negligible."""
    previous = start
    while abs(limit - previous.share) > MIN_SHARE and _compute_depth(previous, modes) < SCAN_DEPTH:
        distance = limit - previous.share
        share = (
            limit if abs(distance) < 1.3 * step else previous.share + np.copysign(step, distance)
        )
        modes.append(fit_mode(start.likelihood, previous, share))
        is_plateau = abs(modes[-1].log_evidence - previous.log_evidence) < FIRST_STEP**2 / 4
        previous, step = modes[-1], step * (STEP_GROWTH if is_plateau else 1)


def _bisect(modes: list[Mode]) -> bool:
    """Insert a fit where the evidence falls too steeply to interpolate, if it does anywhere."""
    sigmas = [np.sqrt(2 * _compute_depth(mode, modes)) for mode in modes]
    for index, pair in enumerate(pairwise(sigmas)):
        if min(pair) < MAX_SPACING and max(pair) - min(pair) > MAX_SPACING:
            start = modes[index + int(np.argmin(pair))]
            share = (modes[index].share + modes[index + 1].share) / 2
            modes.insert(index + 1, fit_mode(start.likelihood, start, share))
            return True
    return False
