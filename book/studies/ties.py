"""What ties an event's two QCD jets together with no signal, and whether `topics` is fooled."""

from collections.abc import Callable
from itertools import product

import numpy as np
import pandas as pd
import pyarrow as pa

from latentjets import metrics
from latentjets.samples import event_sample
from latentjets.topics import fit_topics

Random = np.random.Generator


def soft_splittings(events: pa.Table, random: Random) -> pa.Table:
    """Soft and wide Lund words in both jets, at a rate that the event shares."""
    labels = events["lund_jet"].combine_chunks()
    event = np.repeat(np.arange(len(events)), labels.value_lengths().to_numpy())
    rates = random.gamma(2, 0.75, len(events)).repeat(2)
    added = np.repeat(np.arange(len(rates)), random.poisson(rates))
    jet = np.r_[2 * event + labels.flatten().to_numpy(), added]
    offsets = np.r_[0, np.bincount(jet // 2, minlength=len(events)).cumsum()].astype(np.int32)
    new = {
        "lund_jet": added % 2,
        "lund_ln_kt": random.uniform(0, 2, len(added)),
        "lund_ln_inverse_angle": random.uniform(0, 1, len(added)),
    }
    for name, values in new.items():
        old = events[name].combine_chunks().flatten().to_numpy()
        merged = np.r_[old, values.astype(old.dtype)][jet.argsort(kind="stable")]
        column = pa.ListArray.from_arrays(offsets, merged)
        events = events.set_column(events.column_names.index(name), name, column)
    return events


def _where(condition: str) -> Callable[[pa.Table, Random], pa.Table]:
    def selected(events: pa.Table, random: Random) -> pa.Table:
        jets = events.select(["mass1", "mass2", "pt1", "pt2"]).to_pandas()
        return events.filter(jets.eval(condition).to_numpy())

    return selected


TIES: dict[str, Callable[[pa.Table, Random], pa.Table]] = {
    "shared soft splittings": soft_splittings,
    "heavier jet above 300 GeV": _where("mass1 > 300"),
    "masses adding to 400 GeV": _where("mass1 + mass2 > 400"),
    "a mass or a pT trigger": _where("mass1 > 220 or pt1 > 1200"),
    "every event ten times": lambda events, _: pa.concat_tables([events[: len(events) // 4]] * 10),
}


def tied_jets() -> pd.DataFrame:
    """The evidence on test events with real pile-up, for QCD alone and with a 1% W′."""
    rows, labelled = [], event_sample("wprime-pileup", split="test")
    cases = {"pile-up alone": lambda events, _: events} | TIES
    for (name, tie), seed in product(cases.items(), range(20)):
        random = np.random.default_rng(seed)
        for s_over_b in (0, 0.01)[: 1 + (seed < 4)]:
            events = event_sample("wprime-pileup", s_over_b, "test", background=12_000, seed=seed)
            fit = fit_topics(tie(events, random), seed=seed)
            test = tie(labelled, random)
            assert fit.evidence
            rows.append(
                {"tie": name, "seed": seed, "s_over_b": s_over_b}
                | {"significance": fit.evidence.significance}
                | {"auc": metrics.auc(test["label"], fit.score(test))}
            )
    return pd.DataFrame(rows)
