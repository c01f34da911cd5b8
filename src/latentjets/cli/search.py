"""`latentjets search`."""

from functools import partial
from typing import Annotated, Any

from typer import Option

from latentjets.cli.flags import Folder, Inputs, Range
from latentjets.errors import naming
from latentjets.options import check_range, finite

_RESULTS = (
    *("global_significance", "global_p_value", "local_significance", "mjj", "jet_masses"),
    *("prongs", "signal_events", "signal_events_interval", "converged"),
)


def search(
    inputs: Inputs,
    mjj: Annotated[
        Range, Option(metavar="MIN MAX", help="Scan only these dijet masses, in GeV.")
    ] = None,
    out: Folder = None,
    *,
    seed: int,
    executor: Any,
    reading: dict[str, Any],
) -> None:
    """Look for a resonance that decays to two jets, at any mass, and set limits."""
    import latentjets.search
    from latentjets.cli import inputs as given
    from latentjets.io.jets import jet_table
    from latentjets.search.events import WANTED

    check_range("mjj", mjj)
    names = ("summary.json", "scores.parquet", "report.html")
    given.check_outputs([out / name for name in names] if out else [], inputs, "dijets")
    jets = jet_table(inputs, WANTED, None, executor, latentjets.search.JETS, "dijets", **reading)
    with naming(given.named(inputs)):
        found = latentjets.search.search(jets, mjj=mjj)
    settings = {"input": inputs, "mjj": mjj and finite(mjj), **jets.attrs["reading"]}
    _outcome(found, jets, settings).finish(out)


def _outcome(found: Any, jets: Any, settings: dict[str, Any]) -> Any:
    from latentjets.cli import outcome
    from latentjets.io.jets import event_keys

    # An event stands where its first jet does, and has no score unless two of its jets were used.
    event = jets.groupby(event_keys(jets), sort=False, observed=True, dropna=False).ngroup()
    kept = [*outcome.IDENTIFIERS, "label", "weight", *settings["keep"]]
    rows = jets.loc[
        ~event.duplicated(), [n for n in dict.fromkeys(kept) if n in jets and n != "jet"]
    ]
    scored = found.events.set_index(event.to_numpy()[found.events["row"]]).drop(columns="row")
    rows = rows.reset_index(drop=True).drop(columns=scored.columns, errors="ignore").join(scored)
    truth, about_labels = outcome.against_labels(
        rows.get("label"), rows["score"], rows.get("weight"), 0.0
    )
    truth.pop("accuracy", None)
    summary = {
        "events_read": len(rows),
        "events_selected": len(scored),
        "signal_found": found.signal_found,
        **{name: getattr(found, name) for name in _RESULTS},
        "limits": found.scan.drop(columns="local_significance").to_dict("records"),
        "weight_column": jets.attrs["weight_column"],
        **truth,
        "warnings": [*found.warnings, *jets.attrs["warnings"], *about_labels],
        "settings": settings,
    }
    first, last = found.scan["mjj"].iloc[[0, -1]]
    verdict = (
        f"A resonance at {found.mjj:,.0f} GeV, with a global significance of "
        f"{found.global_significance:.1f}σ."
        if found.signal_found
        else f"No evidence of a resonance from {first:,.0f} to {last:,.0f} GeV whose jets have a "
        "peak in mass and prongs."
    )
    return outcome.Outcome(
        "A search for a resonance",
        verdict,
        {"Events": f"{len(rows):,} read, {len(scored):,} with two jets", **found.describe()},
        summary,
        partial(_figures, found),
        outcome.highest(rows, "score"),
        {"scores.parquet": partial(outcome.write_rows, rows)},
        {
            "Unusual jet": "One with a peak in its mass, and with two, three or four prongs.",
            "Local significance": "How unlikely the excess is for QCD, had its masses and prongs "
            "been named beforehand.",
            "Global significance": "The same after paying for every guess that was tried. A "
            "signal is claimed from 3σ.",
            "Sidebands": "The events at lower and higher dijet masses than the excess.",
            "Pull": "The data minus the fit, in standard deviations.",
            "Score": "The log of how much likelier an event is under the largest excess than "
            "under QCD, up to a constant.",
        },
    )


def _figures(found: Any) -> dict[str, Any]:
    from latentjets.plots import search

    drawn = {
        search.dijet_mass: "The dijet mass of the candidates, whose jets are most like those of "
        "the largest excess. There is always one; the verdict says whether it means anything.",
        search.jet_masses: "The unusual jets' masses, in clear events at that dijet mass.",
        search.scan: "The scan. With so many guesses, QCD alone reaches 3 to 5σ somewhere.",
        search.limits: "The most signal events that the data allow at each mass.",
    }
    return {caption: draw(found) for draw, caption in drawn.items()}
