"""`latentjets calibrate`."""

from functools import cache, partial
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from latentjets.cli.flags import Folder, Inputs, Mass, Particle, Window
from latentjets.errors import naming
from latentjets.options import MASSES, check_choice, edges_of, window_of, with_sidebands


def calibrate(
    inputs: Inputs,
    passing: Annotated[
        list[str], Option(metavar="'COLUMN>VALUE'", help="A cut to measure. It may be repeated.")
    ],
    pt_bins: Annotated[
        str | None, Option(metavar="A,B,...", help="Edges in pT, in GeV. [default: one bin]")
    ] = None,
    simulation: Annotated[
        list[str] | None, Option(metavar="FILE", help="Fit these too, for scale factors.")
    ] = None,
    particle: Particle = None,
    mass: Mass = None,
    mass_window: Window = None,
    out: Folder = None,
    *,
    seed: int,
    executor: Any,
    reading: dict[str, Any],
) -> None:
    """Measure a tagger's efficiency, mistag rate and scale factor, from the jets before its cut."""
    from latentjets.cli import inputs as given
    from latentjets.io.jets import jet_table
    from latentjets.mixtures import calibration

    particle, mass = particle or "top", mass or "plain"
    check_choice("mass", mass, MASSES)
    window, cuts = window_of(particle, mass_window), calibration.cuts_of(passing)
    edges = None if pt_bins is None else edges_of("pt_bins", pt_bins.split(","))
    names = ["summary.json", "report.html", "correction.json", *_pdfs(len(cuts))]
    given.check_outputs([out / name for name in names] if out else [], inputs + (simulation or []))
    reading["keep"] = list(dict.fromkeys([*reading.get("keep", ()), *(c.column for c in cuts)]))
    span = with_sidebands(window, particle) if mass == "plain" else None
    read = partial(jet_table, wanted=("tau32", MASSES[mass]), mass=span, executor=executor)
    jets, simulated = given.read_data_and_simulation(read, inputs, simulation, reading)
    choices: dict[str, Any] = {"pt_bins": edges, "particle": particle, "mass": mass}
    with naming(given.named(inputs)):
        result = calibration.calibrate(
            jets, passing, simulation=simulated, window=window, executor=executor, **choices
        )
    settings = {"input": inputs, "simulation": simulation, **choices, "mass_window": window}
    _outcome(result, jets, simulated, settings | jets.attrs["reading"]).finish(out)


def _pdfs(cuts: int) -> list[str]:
    return ["efficiency.pdf", *(f"fit-{number + 1}.pdf" for number in range(cuts))]


def _outcome(result: Any, jets: Any, simulated: Any, settings: dict[str, Any]) -> Any:
    from latentjets.cli.outcome import Outcome, weights_line

    name = {"top": "top", "w": "W and Z"}[settings["particle"]]
    summary = {
        "jets_read": len(jets),
        "results": result.results,
        "converged": result.converged,
        "weight_column": jets.attrs["weight_column"],
        "warnings": [*result.warnings, *jets.attrs["warnings"]],
        "settings": settings,
    }
    lines = {"Jets": f"{len(jets):,} read", **result.describe()}
    figures = cache(partial(_figures, result, MASSES[settings["mass"]]))
    pdfs = enumerate(_pdfs(len(result.splits)))
    files: dict[str, Any] = {file: partial(_save_pdf, figures, number) for number, file in pdfs}
    if simulated is not None:
        summary["simulation_weight_column"] = simulated.attrs["weight_column"]
        summary["warnings"] += [f"In the simulation: {t}" for t in simulated.attrs["warnings"]]
        weights = weights_line(simulated.attrs["weight_column"])
        lines["Simulation"] = f"{len(simulated):,} jets read; weights {weights}"
        files["correction.json"] = result.save_correction
    return Outcome(
        f"The efficiency for {name} jets",
        _verdict(result, name),
        lines,
        summary,
        figures,
        _closure(result),
        files,
        {
            "Efficiency": f"The share of the {name} jets in the mass window that pass the cut.",
            "Mistag rate": "The share of all other jets in the window that pass it.",
            "Scale factor": "The efficiency in the data over that in the simulation, where both "
            "are fitted in the same way. Errors after ± are one standard deviation.",
            "Pull": "The data minus the fit, in standard deviations.",
        },
    )


def _verdict(result: Any, name: str) -> str:
    def span(key: str, form: str) -> str:
        values = [entry[key] for entry in result.results if entry.get(key) is not None]
        ends = dict.fromkeys(format(pick(values), form) for pick in (min, max) if values)
        return " to ".join(ends)

    subject = "The cut keeps" if len(result.splits) == 1 else "The cuts keep"
    factors = span("scale_factor", ".2f")
    return f"{subject} {span('efficiency', '.0%')} of the {name} jets" + (
        f", which is {factors} times as many as in the simulation." if factors else "."
    )


def _closure(result: Any) -> tuple[str, Any]:
    """The fitted efficiencies, beside any that labels give."""
    from latentjets.mixtures.calibration.result import pt_text

    shown = {
        "passing": "Cut",
        "pt": "Bin",
        "efficiency": "Fitted",
        "true_efficiency": "From labels",
        "simulation_efficiency": "Simulation, fitted",
        "simulation_true_efficiency": "Simulation, from labels",
    }
    table = result.table().filter(shown).assign(pt=lambda rows: rows["pt"].map(pt_text))
    return "Efficiencies", table.round(3).rename(columns=shown)


def _figures(result: Any, mass: str) -> dict[str, Any]:
    from latentjets.plots.calibration import against_pt, categories

    caption = "The jets that fail and that pass {}, with their common fit and its pulls."
    fits = {caption.format(text): categories(result, text, mass) for text in result.splits}
    return {"The results against pT, with errors of 1σ.": against_pt(result), **fits}


def _save_pdf(figures: Any, number: int, path: Path) -> None:
    list(figures().values())[number].savefig(path)
