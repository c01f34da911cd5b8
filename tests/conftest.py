import json
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pyarrow.parquet as pq
import pytest

from latentjets import cli, jet_sample, read_events, read_jets
from latentjets.io.datasets import DEMO
from latentjets.io.shards import decode_particles
from latentjets.physics.particles import Events
from latentjets.samples import shards


def decoded(path):
    return decode_particles(pq.read_table(path).combine_chunks().to_batches()[0])


@pytest.fixture(scope="session")
def jets():
    """Simulated jets with their constituents."""
    return decoded(DEMO / "jets.parquet")[:600]


@pytest.fixture(scope="session")
def expected(jets):
    return read_jets(jets)


@pytest.fixture(scope="session")
def events():
    """Simulated events with their particles."""
    parts = [decoded(shards(name, "constituents")[0])[:30] for name in ("wprime-qcd", "wprime")]
    return Events.concatenate(parts)


@pytest.fixture(scope="session")
def table():
    """Jets' observables, half of them tops."""
    return jet_sample(0.5, jets=3_000)


@pytest.fixture(scope="session")
def demo_events():
    return read_events("demo")


@pytest.fixture(scope="session")
def public():
    if "LATENTJETS_PUBLIC_FILES" not in os.environ:
        pytest.skip("LATENTJETS_PUBLIC_FILES does not name a folder of other people's files")
    return Path(os.environ["LATENTJETS_PUBLIC_FILES"])


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Run the command line in a scratch folder. `error` is None or the one message."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cli.signal, "signal", lambda *_: None)
    monkeypatch.setattr(cli.gc, "set_threshold", lambda *_: None)

    def run(*words):
        words = [str(word) for word in words]
        monkeypatch.setattr(sys, "argv", ["latentjets", *words])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        result = SimpleNamespace(error=stop.value.code or None, out=capsys.readouterr().out)
        if result.error is None and words[0] in ("tag", "topics") and "--out" in words:
            folder = Path(words[words.index("--out") + 1])
            result.summary = json.loads((folder / "summary.json").read_text())
            result.scores = pd.read_parquet(folder / "scores.parquet")
            result.fit = json.loads((folder / "fit.json").read_text())
            result.report = (folder / "report.html").read_text()
        return result

    return run
