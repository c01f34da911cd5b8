"""`latentjets tag`."""

from dataclasses import replace
from functools import partial
from typing import Annotated, Any

from typer import Option

from latentjets.cli.flags import Folder, Inputs, Mass, Particle, SavedFit, Window
from latentjets.errors import InputError, naming
from latentjets.options import MASSES, MODELS, check_choice, window_of, with_sidebands


def tag(
    inputs: Inputs,
    model: Annotated[str | None, Option(help="joint, tau32 or a3. [default: joint]")] = None,
    particle: Particle = None,
    mass: Mass = None,
    mass_window: Window = None,
    discriminant: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="A score, such as a b-tag, to sharpen the count. Up to 3."),
    ] = None,
    fit: SavedFit = None,
    out: Folder = None,
    *,
    seed: int,
    executor: Any,
    reading: dict[str, Any],
) -> None:
    """Count the top or W jets in a sample, and score each jet."""
    from latentjets.cli import inputs as given
    from latentjets.cli.outcome import FILES
    from latentjets.io.datasets import get_defaults
    from latentjets.io.jets import jet_table
    from latentjets.io.roles import OFF
    from latentjets.mixtures import fit_mixture
    from latentjets.mixtures.base import MixtureFit
    from latentjets.mixtures.features import FEATURE_COLUMNS

    given.check_outputs([out / name for name in FILES] if out else [], inputs)
    saved = given.saved_fit(fit, MixtureFit, "topics") if fit else None
    if saved:
        asked = {"model": model, "particle": particle, "mass": mass, "window": mass_window}
        given.refuse_conflicts(asked, vars(saved))
        model, particle, mass, mass_window = (getattr(saved, name) for name in asked)
        fitted = list(getattr(saved, "discriminants", ()))
        given.refuse_conflicts({"discriminant": discriminant}, {"discriminant": fitted})
        discriminant = fitted or list(OFF)
    model, particle, defaults = model or MODELS[0], particle or "top", get_defaults(inputs)
    mass = mass or defaults.mass
    if not discriminant and (model, particle) == ("joint", "top"):
        discriminant = list(defaults.top_discriminants)
    discriminant = [name for name in discriminant or () if name.lower() not in OFF]
    check_choice("model", model, MODELS)
    check_choice("mass", mass, MASSES)
    window = window_of(particle, mass_window)
    span = with_sidebands(window, particle) if model == "joint" else window
    wanted = (*(FEATURE_COLUMNS if model == "joint" else [model]), MASSES[mass])
    reading["keep"] = list(dict.fromkeys([*reading.get("keep", ()), *discriminant]))
    read = partial(jet_table, inputs, wanted, span if mass == "plain" else None, executor)
    jets, warnings = given.read_as_fitted(read, reading, saved)
    masses = jets.get(MASSES[mass])
    if masses is not None and not (jets["selected"] & masses.between(*window)).any():
        raise InputError(
            f"{given.named(inputs)}: none of its {len(jets):,} jets passes the selection and lies "
            f"in {window[0]:g} to {window[1]:g} GeV. Check --pt, --max-eta, --mass-window and "
            "--units; in events, jets are found above 200 GeV unless --pt is lower."
        )
    with naming(given.named(inputs)):
        if saved:
            result = replace(saved, fraction=saved.count(jets))
        else:
            result = fit_mixture(
                jets,
                model,
                particle=particle,
                mass=mass,
                window=window,
                discriminant=discriminant,
                seed=seed,
            )
        scores = result.score(jets)
    choices = {"model": model, "particle": particle, "mass": mass, "mass_window": window}
    settings = {
        "input": inputs,
        "fit": fit and str(fit),
        **choices,
        "discriminant": discriminant,
        "seed": seed,
    }
    _outcome(result, saved, jets, scores, settings, warnings, fit, out).finish(out)


def _outcome(
    result: Any,
    saved: Any,
    jets: Any,
    probability: Any,
    settings: dict[str, Any],
    warnings: list[str],
    fit: SavedFit,
    out: Folder,
) -> Any:
    import numpy as np

    from latentjets.cli import outcome
    from latentjets.io.jets import completed
    from latentjets.physics.observables import column
    from latentjets.weights import weights_of

    notes, fraction, particle, masses = (
        jets.attrs,
        result.fraction,
        result.particle,
        MASSES[result.mass],
    )
    weights, scored = weights_of(jets.get("weight"), len(jets)), np.isfinite(probability)
    labels = jets.get("label" if particle == "top" else "is_w")
    truth, about_labels = outcome.against_labels(labels, probability, weights, 0.5)
    in_window = jets["selected"] & jets[masses].between(*result.window)
    needs = "Ã3" if result.model == "a3" else "τ3/τ2"
    warnings += outcome.counted(
        {
            "selected jets have no mass, and no score": jets["selected"] & jets[masses].isna(),
            f"jets in the window have no usable {needs}, and no score": in_window & ~scored,
            "jets have no finite weight, and are not counted": scored & np.isnan(weights),
        }
    )
    if fraction.mismatched:
        warnings.append(
            "The saved shapes do not describe these jets, so the count is from a fit of their own. "
            "The scores are still the saved fit's."
        )
    summary = {
        "jets_read": len(jets),
        "jets_selected": int(scored.sum()),
        "qcd_fraction": fraction.qcd,
        "qcd_fraction_interval": fraction.interval,
        "qcd_fraction_error_statistical": fraction.statistical,
        "qcd_fraction_error_shape": fraction.shape,
        "uncertainties": fraction.uncertainties,
        f"{particle}_yield": fraction.signal_yield,
        f"{particle}_yield_interval": fraction.signal_yield_interval,
        **_summarize_peak(result, bool(saved)),
        "converged": result.converged,
        "goodness_of_fit": result.p_value,
        "weight_column": notes["weight_column"],
        **truth,
        "warnings": [*result.warnings, *notes["warnings"], *warnings, *about_labels],
        "settings": settings | notes["reading"],
    }
    score, keep = f"p_{particle}", notes["reading"]["keep"]
    ratios = {name: column(jets, name) for name in keep if name not in jets}
    first = [*(name for name in outcome.IDENTIFIERS if name in jets), "pt", "eta", "mass"]
    names = dict.fromkeys([*first, masses, "label", "is_w", "weight", *keep])
    rows = completed(jets[[name for name in names if name in jets]], first)
    rows = rows.assign(**ratios, **{score: probability})
    lines = {
        "Jets": f"{len(jets):,} read, {scored.sum():,} in the mass window",
        **result.describe(),
    }
    if saved:
        lines.pop(f"{particle.capitalize()} peak", None)
        lines["Fit"] = f"the saved shapes, whose own fit {lines['Fit']}"
    name = {"top": "top", "w": "W and Z"}[particle]
    return outcome.Outcome(
        f"{name[0].upper()}{name[1:]} jets",
        _verdict(result, name),
        lines,
        summary,
        partial(_figures, result, jets, probability, weights, bool(saved)),
        outcome.highest(rows, score),
        outcome.scored_files(rows, saved or result, fit, out),
        {
            "QCD fraction": f"The share of the jets in the mass window that are not {name} jets.",
            "τ3/τ2": "A jet's N-subjettiness ratio, which is low if it has three prongs.",
            "τ2/τ1": "The same for two prongs.",
            "Pull": "The data minus the fit, in standard deviations.",
            score: f"The probability that a jet is a {name.replace('and', 'or')} jet.",
        },
    )


def _summarize_peak(result: Any, is_saved: bool) -> dict[str, float | None]:
    """The peak's entries. They are null unless it was fitted to these jets, with evidence."""
    keys = ("peak_mass", "peak_mass_error", "peak_width", "peak_width_error")
    if result.model != "joint" or is_saved:
        return dict.fromkeys(("significance", *keys))
    peak = {key: getattr(result, key) if result.has_evidence else None for key in keys}
    return {"significance": result.significance, **peak}


def _verdict(result: Any, name: str) -> str:
    (low, high), window = result.fraction.interval, "from {:g} to {:g} GeV".format(*result.window)
    form = ".1%" if high - low >= 0.02 else ".2%"
    if high == 1:
        limit = format(1 - low, form)
        return f"No evidence of {name} jets: they are less than {limit} of the jets {window}."
    return (
        f"{1 - result.fraction.qcd:{form}} of the jets {window} are {name} jets (95% interval "
        f"{1 - high:{form}} to {1 - low:{form}})."
    )


def _figures(result: Any, jets: Any, probability: Any, weights: Any, saved: bool) -> dict[str, Any]:
    from latentjets.plots import mixtures, scores

    if result.model == "joint" and saved:
        figures = {"The saved shapes over these jets.": mixtures.window_over_data(result, jets)}
    else:
        caption = "The fit over the data, with the pulls below; 95% should lie in the grey band."
        figures = {caption: mixtures.fit_over_data(result, jets)}
    scored = scores.distribution(probability, weights, f"p_{result.particle}", "Jets")
    return figures | {"The probability that each jet in the window was given.": scored}
