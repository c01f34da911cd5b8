"""`latentjets topics`."""

from dataclasses import replace
from functools import partial
from typing import Annotated, Any

from typer import Option

from latentjets.cli.flags import Folder, Inputs, Range, SavedFit
from latentjets.errors import naming
from latentjets.options import WORDS, check_choice, check_range, finite


def topics(
    inputs: Inputs,
    words: Annotated[str | None, Option(help="lund or mass. [default: lund]")] = None,
    rho: Annotated[float | None, Option(help="With --sigma, asks for LDA at this prior.")] = None,
    sigma: Annotated[float | None, Option(help="The sum of the prior's alphas.")] = None,
    eta: Annotated[float | None, Option(help="Asks for LDA with this prior on a theme.")] = None,
    themes: Annotated[int | None, Option(help="More than 2 ask for LDA.")] = None,
    engine: Annotated[str | None, Option(help="Asks for LDA: exact or gensim.")] = None,
    mjj: Annotated[Range, Option(metavar="MIN MAX", help="Keep this dijet mass, in GeV.")] = None,
    fit: SavedFit = None,
    out: Folder = None,
    *,
    seed: int,
    executor: Any,
    reading: dict[str, Any],
) -> None:
    """Find the rare theme of some events, and score each event."""
    from latentjets.cli import inputs as given
    from latentjets.cli.outcome import FILES
    from latentjets.io.events import read_events
    from latentjets.topics import fit_topics
    from latentjets.topics.fit import TopicFit
    from latentjets.topics.lda import Lda

    given.check_outputs([out / name for name in FILES] if out else [], inputs, "events")
    saved = given.saved_fit(fit, TopicFit, "tag") if fit else None
    options = {"rho": rho, "sigma": sigma, "eta": eta, "themes": themes, "engine": engine}
    model: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    check_range("mjj", mjj)
    if saved:
        given.refuse_conflicts(model | {"words": words}, _choices(saved))
        words = saved.binning.kind
    else:
        # A bad option must not wait until a large input has been read.
        Lda.of(**model)
    words = words or WORDS[0]
    check_choice("words", words, WORDS)
    read = partial(read_events, inputs, words=words, executor=executor)
    events, warnings = given.read_as_fitted(read, reading, saved)
    with naming(given.named(inputs)):
        if saved:
            result = (replace(saved, mjj=finite(mjj)) if mjj else saved).applied(events)
        else:
            result = fit_topics(events, words, mjj=mjj, seed=seed, executor=executor, **model)
        score = result.score(events)
    settings = {"input": inputs, "fit": fit and str(fit), **_choices(result)}
    _outcome(result, saved, events, score, settings, warnings, fit, out).finish(out)


def _choices(fit: Any) -> dict[str, Any]:
    values = {name: getattr(fit, name) for name in ("engine", "rho", "sigma", "eta", "mjj")}
    return {"words": fit.binning.kind, "themes": len(fit.themes), **values}


def _outcome(
    result: Any,
    saved: Any,
    events: Any,
    score: Any,
    settings: dict[str, Any],
    warnings: list[str],
    fit: SavedFit,
    out: Folder,
) -> Any:
    import numpy as np

    from latentjets.cli import outcome
    from latentjets.io.provenance import notes_of
    from latentjets.topics.lda import LdaFit
    from latentjets.weights import weights_of

    notes, evidence = notes_of(events), result.evidence
    kept = [*outcome.IDENTIFIERS, "mjj", "mass1", "mass2", "pt1", "pt2", "label", "weight"]
    kept += notes["reading"]["keep"]
    rows = events.select([n for n in dict.fromkeys(kept) if n in events.column_names]).to_pandas()
    rows["score"] = score
    if isinstance(result, LdaFit):
        rows["rare_share"] = result.rare_share(events)
    weights, scored = weights_of(rows.get("weight"), len(rows)), np.isfinite(score)
    truth, about_labels = outcome.against_labels(rows.get("label"), score, weights, 0.0)
    unweighed = scored & np.isnan(weights)
    warnings += outcome.counted({"events have no finite weight, and are not counted": unweighed})
    summary = {
        "events_read": len(rows),
        "events_selected": int(scored.sum()),
        "rho": result.rho,
        "sigma": result.sigma,
        "perplexity": result.perplexity,
        "signal_found": bool(evidence and evidence.signal),
        "evidence": evidence,
        "converged": result.converged,
        "weight_column": notes["weight_column"],
        **truth,
        "warnings": [*result.warnings, *notes["warnings"], *warnings, *about_labels],
        "settings": settings | {"seed": result.settings.get("seed", 0)} | notes["reading"],
    }
    verdict = (
        "Whether the rare theme is a signal was not tested, since that takes two jets an event."
    )
    if evidence and evidence.signal:
        verdict = f"Some events have two unusual jets, at {evidence.significance:.1f}σ."
    elif evidence:
        verdict = "No evidence of events with two unusual jets. One unusual jet was not tested for."
    return outcome.Outcome(
        "The rare theme",
        verdict,
        {"Events": f"{len(rows):,} read, {scored.sum():,} selected", **result.describe()},
        summary,
        partial(_figures, result, rows, weights),
        outcome.highest(rows, "score"),
        outcome.scored_files(rows, saved or result, fit, out),
        {
            "Word": "A bin that holds one splitting of a jet into two branches.",
            "Theme": "How often each word occurs in one kind of jet.",
            "Lund plane": "A splitting's angle Δ, as ln(R/Δ), and its transverse momentum kt, as "
            "ln kt. Wide splittings lie to the left, and hard ones at the top.",
            "Mass words": "A splitting's mass, and the share of it that its heavier branch has.",
            "Score": "The log of how much likelier an event is under the rare theme.",
        },
    )


def _figures(result: Any, rows: Any, weights: Any) -> dict[str, Any]:
    from latentjets.plots.scores import candidates, distribution
    from latentjets.plots.topics import themes

    score = rows["score"].to_numpy()
    return {
        "The masses of the candidates, which are the 0.5% of events with the highest scores, over "
        "those of all events scaled to the same number.": candidates(rows, weights),
        "The themes, in the plane of their words. A fit always draws a rare theme; the verdict "
        "above says whether it means anything.": themes(result),
        "Each event's score, from themes that were fitted without it.": distribution(
            score, weights, "score", "Events"
        ),
    }
