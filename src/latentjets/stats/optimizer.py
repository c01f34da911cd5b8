"""The maximum of a posterior with normal priors, by Fisher scoring with Levenberg damping."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.linalg.lapack import dpotri

from latentjets.arrays import Floats

# The gradient and the Fisher information of a negative log likelihood.
type Derivatives = tuple[Floats, Floats]
# The negative log likelihood, and a function that computes its derivatives on demand.
type Loss = Callable[[Floats], tuple[float, Callable[[], Derivatives]]]
# From the parameters and the derivatives there: new prior widths, and the log evidence gained.
type WidthUpdate = Callable[[Floats, Derivatives], tuple[Floats, float]]

MAX_ITERATIONS = 200
# The trust region: a step may move a parameter by this many prior widths, or double its pull.
MAX_STEP = 3.0
MAX_DAMPING = 1e9
FINITE_DIFFERENCE_STEP = 1e-6
# A remaining gain of 0.5 in log posterior is a distance of one standard deviation.
MAX_CONVERGED_GAIN = 0.5


class Optimum(NamedTuple):
    """The end point of a minimization.

    Attributes:
        values: The parameters.
        loss: The negative log posterior, without the normalization of the priors.
        information: The Fisher information of the likelihood.
        width: The standard deviation of each prior.
        converged: Whether a further step would gain less than `MAX_CONVERGED_GAIN`.
    """

    values: Floats
    loss: float
    information: Floats
    width: Floats
    converged: bool


def differentiate(
    function: Callable[..., Floats], arguments: Mapping[str, Floats], value: Floats
) -> dict[str, Floats]:
    """The derivative of an elementwise `function` by each argument, where it equals `value`."""
    step = FINITE_DIFFERENCE_STEP
    return {
        name: (function(**{**arguments, name: argument + step}) - value) / step
        for name, argument in arguments.items()
    }


def factor_precision(
    information: Floats, width: Floats, damping: float = 0.0
) -> tuple[Floats, bool]:
    """The Cholesky factor of the posterior's precision, in units of the priors' widths."""
    precision = information * width
    precision *= width[:, None]
    precision[np.diag_indices(len(width))] += 1 + damping
    factor, is_lower = cho_factor(precision.T, overwrite_a=True, check_finite=False)
    return factor, is_lower


def invert_precision(information: Floats, width: Floats) -> Floats:
    """The posterior's covariance, in units of the priors' widths."""
    upper = np.triu(dpotri(factor_precision(information, width)[0], overwrite_c=True)[0])
    return np.asarray(upper + upper.T - np.diag(upper.diagonal()))


def minimize(
    loss: Loss,
    start: Floats,
    mean: Floats,
    width: Floats,
    tolerance: float,
    damping: float = 1.0,
    update_width: WidthUpdate | None = None,
) -> Optimum:
    """Minimize `loss` plus the normal priors, until a full step would gain under `tolerance`.

    Args:
        loss: The negative log likelihood.
        start: The initial parameters.
        mean: The mean of each prior.
        width: The standard deviation of each prior.
        tolerance: In units of log posterior.
        damping: The initial damping, in units of the priors' precision.
        update_width: Called before each step, to learn the priors' widths.
    """

    def compute_penalty(values: Floats) -> float:
        return float((((values - mean) / width) ** 2).sum()) / 2

    values, width_gain = start, 0.0
    with np.errstate(all="ignore"):
        likelihood_loss, compute_derivatives = loss(values)
        for _ in range(MAX_ITERATIONS):
            gradient, information = compute_derivatives()
            if update_width:
                width, width_gain = update_width(values, (gradient, information))
            current = likelihood_loss + compute_penalty(values)
            gradient = gradient * width + (values - mean) / width
            step = -cho_solve(factor_precision(information, width), gradient)
            gain = -gradient @ step / 2
            if not gain + width_gain > tolerance:
                break
            while damping < MAX_DAMPING:
                if damping:
                    step = -cho_solve(factor_precision(information, width, damping), gradient)
                trial = values + step * width
                is_local = (np.abs(step) < MAX_STEP + np.abs(values - mean) / width).all()
                trial_loss, trial_derivatives = loss(trial) if is_local else (np.inf, None)
                decrease = current - trial_loss - compute_penalty(trial)
                predicted = step @ (damping * step - gradient) / 2
                if trial_derivatives and decrease > predicted / 20:
                    damping *= 0.2 if decrease > predicted / 2 else 1.5
                    values, likelihood_loss = trial, trial_loss
                    compute_derivatives = trial_derivatives
                    break
                damping = max(4 * damping, 0.5)
            else:
                break
    converged = bool(gain < max(MAX_CONVERGED_GAIN, tolerance))
    return Optimum(values, likelihood_loss + compute_penalty(values), information, width, converged)
