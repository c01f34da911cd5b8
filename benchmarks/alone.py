"""Times and sizes that have no peer."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import inputs
import pyarrow as pa
from timing import COMMAND, process, text, timed

from latentjets import calibrate, event_sample, fit_mixture, fit_topics, read_events, read_jets
from latentjets.topics.landscape import scan

from book.studies.calibrations import EDGES, TAGGERS
from book.studies.lepton import load_lepton_jets
from book.studies.searches import RHOS, SIGMAS
from book.studies.simulations import get_public_file

Rows = Iterator[dict[str, Any]]


def aims() -> Rows:
    """Everyday work, beside what it was designed to take."""

    def row(work: str, seconds: float, aim: float) -> dict[str, str]:
        return {"Work": work, "Time": text(seconds), "Aim": text(aim)}

    yield row("`latentjets --help`", min(process(*COMMAND, "--help")[0] for _ in range(5)), 0.3)
    with tempfile.TemporaryDirectory() as cache:

        def both() -> list[float]:
            runs = [("tag", "demo"), ("topics", "demo")]
            return [process(*COMMAND, *words, NUMBA_CACHE_DIR=cache)[0] for words in runs]

        first, later = both(), min(both(), both())
    yield row("Compiling for both demos, once", sum(first) - sum(later), 20)
    yield row("`latentjets tag demo`", later[0], 6)
    jets, events = inputs.table(200_000), event_sample("wprime", 0.01, background=99_000, seed=11)
    yield row(
        "Default fit and scores, 200,000 jets in the window",
        timed(lambda: fit_mixture(jets).score(jets))[0],
        10,
    )
    yield row(
        "Default fit and scores, 100,000 events",
        timed(lambda: fit_topics(events).score(events))[0],
        30,
    )
    data, simulation = (
        load_lepton_jets(name).sample(200_000, replace=True, random_state=0)
        for name in ("pileup-shower", "pileup")
    )
    cuts, edges = TAGGERS["τ3/τ2"], (300, *EDGES)
    yield row(
        "Calibration: three cuts, four bins, 200,000 jets in each sample",
        timed(calibrate, data, cuts, pt_bins=edges, simulation=simulation, repeats=1)[0],
        60,
    )
    seconds, fits = timed(lambda: list(scan(events, "lund", RHOS, SIGMAS)), repeats=1)
    yield row(f"The landscape: {len(fits):,} models, 100,000 events", seconds, 300)


def size() -> Rows:
    """Whole runs on large files, and on a tenth of each."""
    cases = [("tag", "jets", inputs.write_reference, 1_200_000)]
    cases += [("topics", "events", inputs.write_olympics, 1_000_000)]
    cases += [("search", "events", inputs.write_olympics, 1_000_000)]
    for command, what, write, rows in cases:
        for count in (rows // 10, rows):
            with tempfile.TemporaryDirectory() as scratch:
                write(Path(scratch, "a.h5"), count)
                seconds, memory = process(
                    *COMMAND, command, Path(scratch, "a.h5"), "--out", scratch
                )
            run = f"{command}, {count:,} {what}"
            yield {"Run": run, "Time": text(seconds), "Peak memory": f"{memory:.2f} GB"}


def collisions() -> Rows:
    """Whole runs on CMS's collisions of Run 2016G, from the file to the report."""
    path = get_public_file("cms_2016g/JetHT.parquet")
    runs = {"Tops, with the b-tag": ("--discriminant", "btag"), "W and Z": ("--particle", "w")}
    for name, options in runs.items():
        with tempfile.TemporaryDirectory() as output_directory:
            words = (*COMMAND, "tag", path, "--mass", "softdrop", *options)
            seconds, memory = min(process(*words, "--out", output_directory) for _ in range(2))
        yield {"Run": name, "Time": text(seconds), "Peak memory": f"{memory:.2f} GB"}


def growth() -> Rows:
    """Each reader and fit, on a usual input and on one ten times as large."""

    def row(work: str, rows: int, small: float, large: float) -> dict[str, str]:
        times = {"Time": text(small), "Ten times the rows": text(large)}
        return {"Work": work, "Rows": f"{rows:,}", **times, "Growth": f"{large / small:.1f}×"}

    for name, (file, rows, write) in inputs.FORMATS.items():
        read, times = read_events if file.startswith("b") else read_jets, []
        options = {"layout": "E,px,py,pz"} if name == "NumPy" else {}
        for count in (rows, 10 * rows):
            with tempfile.TemporaryDirectory() as scratch:
                write(Path(scratch, file), count)
                times.append(timed(read, Path(scratch, file), repeats=2, **options)[0])
        yield row(f"{read.__name__}, {name}", rows, *times)
    for model in ("joint", "tau32", "a3"):
        times = [
            timed(fit_mixture, inputs.table(n), model, repeats=2)[0] for n in (20_000, 200_000)
        ]
        yield row(f"fit_mixture, {model}", 20_000, *times)
    events = event_sample("wprime", 0.01, background=50_000)
    for name, options in (("default", {}), ("exact LDA", {"engine": "exact"})):
        samples = (events, pa.concat_tables([events] * 10))
        times = [timed(fit_topics, some, repeats=1, **options)[0] for some in samples]
        yield row(f"fit_topics, {name}", len(events), *times)
