"""The peers of `search`: boosted trees, and the talk's themes. Both are told the dijet mass."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.ensemble import HistGradientBoostingClassifier

from latentjets import fit_topics, read_events
from latentjets.arrays import Floats
from latentjets.samples import shards
from latentjets.search.events import Dijets

from book.studies.resonances import NEAR, SIGNALS, injected, signal_rows

MODELS, FOLDS = 10, 5
_KEPT = (1e-2, 3e-3, 1e-3, 3e-4, 1e-4)


def tree_scores(events: Dijets, mjj: float, models: int = MODELS) -> Floats:
    """Trees that tell a window of dijet mass from its sidebands; NaN outside the window."""
    names = ("tau21", "tau32", "tau43", "constituents")
    features = np.vstack([events.mass, *(events.features[name] for name in names)]).T
    distance = np.abs(events.mjj - mjj)
    window, fold = distance < NEAR, np.arange(len(distance)) % FOLDS
    scores = np.where(window, 0.0, np.nan)
    for k, seed in product(range(FOLDS), range(models)):
        trees = HistGradientBoostingClassifier(
            max_iter=200,
            early_stopping=True,
            validation_fraction=0.5,
            class_weight="balanced",
            random_state=seed,
        )
        taught, scored = (distance < 2 * NEAR) & (fold != k), window & (fold == k)
        trees.fit(features[taught], window[taught])
        scores[scored] += trees.predict_proba(features[scored])[:, 1] / models
    return scores


def theme_significance(size: float, seed: int, background: int) -> float:
    """The talk's proposal: cut on the held-out score of the themes, and look at the dijet mass."""
    qcd, signal = (read_events(shards(name, "splittings")) for name in ("olympics-qcd", "olympics"))
    rows = signal_rows("olympics", size, seed, background)
    events = pa.concat_tables([qcd[:background], signal.take(rows)], promote_options="permissive")
    scores = fit_topics(events, "mass", seed=seed).score(events)
    window = np.abs(events["mjj"].to_numpy() - SIGNALS["olympics"].mjj) < NEAR
    return ideal_significance(np.where(window, scores, np.nan), events["label"].to_numpy())


def ideal_significance(scores: Floats, labels: Floats) -> float:
    """The local significance of the best of five cuts, were the background known exactly."""
    known = np.isfinite(scores)
    qcd, signal = scores[known & (labels == 0)], scores[known & (labels == 1)]
    b = np.maximum(np.array(_KEPT) * len(qcd), 3)
    s = (signal[:, None] > np.quantile(qcd, 1 - b / len(qcd))).sum(axis=0)
    return float(np.sqrt(2 * ((s + b) * np.log1p(s / b) - s)).max())


def peer_discoveries() -> pd.DataFrame:
    """One draw of each signal, at sizes that rise until the trees reach 5σ."""
    rows: list[dict[str, Any]] = []
    for process, signal in SIGNALS.items():
        size = signal.sizes[-1]
        for _ in range(4 if signal.masses else 0):
            jets = injected(process, size, 0)
            events = Dijets.of(jets)
            labels = jets["label"].to_numpy()[events.rows[0]]
            local = ideal_significance(tree_scores(events, signal.mjj), labels)
            rows.append({"signal": process, "size": size, "local": local})
            seen = [row["local"] > 5 for row in rows if row["signal"] == process]
            if any(seen) and not all(seen):
                break
            size *= 0.6 if local > 5 else 1.7
    return pd.DataFrame(rows)
