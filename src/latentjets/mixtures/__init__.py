"""Mixtures of QCD and top jets, fitted without labels."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
from numpy.typing import ArrayLike

from latentjets.errors import InputError
from latentjets.io.provenance import notes_of
from latentjets.mixtures.base import MixtureFit
from latentjets.mixtures.counting import CountingModel
from latentjets.mixtures.joint import fit_joint
from latentjets.mixtures.paper import fit_paper
from latentjets.mixtures.stored_model import StoredModel, store_components
from latentjets.options import MASSES, MODELS, check_choice, check_seed, window_of
from latentjets.parallel import serial_algebra
from latentjets.stats.likelihood import Component
from latentjets.stats.parameters import Prior, PriorOverrides


def fit_mixture(
    jets: pd.DataFrame,
    model: str = "joint",
    *,
    particle: str = "top",
    mass: str = "plain",
    window: tuple[float, float] | None = None,
    weights: ArrayLike | None = None,
    discriminant: str | Sequence[str] = (),
    components: Sequence[Component] | None = None,
    priors: PriorOverrides | None = None,
    engine: str = "newton",
    seed: int = 0,
) -> MixtureFit:
    """Fit a mixture of QCD and top jets. Labels are never read.

    Args:
        jets: A table from `read_jets`, or any data frame with `mass` in GeV and `tau32`.
        model: "joint", or the paper's "tau32" (Eq. 13) or "a3" (Eq. 9).
        particle: What the joint model counts: "top", or "w" for W and Z jets together.
        mass: "plain" fits the column `mass`, groomed or not, and "softdrop" `softdrop_mass`.
        window: The jet masses to count and to score; by default 145 to 205 GeV for tops, and 65 to
            105 GeV for W jets. The joint model also fits the sidebands.
        weights: One a jet, negative ones too. By default the `weight` column, if there is one.
        discriminant: Up to three columns, such as a b-tag, in whose categories the joint model is
            fitted. It learns each one's direction and efficiency, and uses only its ranks.
        components: The joint model's spectrum, in place of the particle's own.
        priors: A `Prior`, or a mean and a width, for any of the joint model's terms.
        engine: "newton", or for the paper's models "svi", which is Pyro's as in the paper.
        seed: Makes the fit repeat.

    Raises:
        InputError: If the jets cannot be fitted, or cannot settle the count.
    """
    check_choice("model", model, MODELS)
    check_choice("mass", mass, MASSES)
    check_choice("engine", engine, ("newton",) if model == "joint" else ("newton", "svi"))
    check_seed(seed)
    window = window_of(particle, window)
    if not isinstance(jets, pd.DataFrame):
        raise InputError("fit_mixture takes a data frame. Make one with read_jets(...).")
    discriminants = list(
        dict.fromkeys([discriminant] if isinstance(discriminant, str) else discriminant)
    )
    if model != "joint" and (particle != "top" or discriminants or components or priors):
        raise InputError(
            '`particle`, `discriminant`, `components` and `priors` belong to `model="joint"`.'
        )
    given = {name: Prior(*prior) for name, prior in (priors or {}).items()}
    fit: MixtureFit
    with serial_algebra():
        if model == "joint":
            counting = CountingModel.from_jets(jets, particle, window, components, given, mass)
            fit = fit_joint(jets, counting, given, weights, discriminants, seed)
            stored = None if components is None else store_components(components, particle)
            fit = replace(fit, stored_model=StoredModel(stored, given), user_components=components)
        else:
            fit = fit_paper(jets, model, window, mass, weights, engine)
    doubt = () if fit.converged else ("The fit did not converge; do not rely on it.",)
    settings = {"seed": int(seed), "engine": engine, "reading": notes_of(jets)["reading"]}
    return replace(fit, warnings=(*doubt, *fit.warnings), settings=settings)
