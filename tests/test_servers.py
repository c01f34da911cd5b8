"""Downloads and clusters, against servers that the tests start on the loopback interface."""

import hashlib
import subprocess
import sys
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from making import reference_frame, same, write_tree
from scipy.special import expit

from latentjets import InputError, fit_mixture, jet_sample, read_jets
from latentjets.io import datasets
from latentjets.parallel import connect
from latentjets.samples import shards
from latentjets.topics.landscape import scan

from book.studies.lepton import load_lepton_jets


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """A function that serves some files of `tmp_path` as the data set of a name."""

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            if self.headers["User-Agent"].startswith("latentjets/"):
                super().do_GET()
            else:
                self.send_error(403)

    def publish(name, *paths):
        address = f"http://127.0.0.1:{server.server_port}"
        datasets.DOWNLOADS[name] = tuple(
            datasets.Download(
                f"{address}/{p.name}", p.name, hashlib.md5(p.read_bytes()).hexdigest()
            )
            for p in paths
        )

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever).start()
        monkeypatch.setattr(datasets, "DOWNLOADS", {})
        monkeypatch.setenv("LATENTJETS_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield publish
        server.shutdown()


@pytest.fixture
def mirror(jets, tmp_path, publish):
    served = tmp_path / "served.h5"
    reference_frame(jets, np.float64).to_hdf(served, key="table", format="table")
    publish("reference-test", served)
    return served


def test_a_download_is_cached_and_read_by_name(mirror, run, expected):
    with pytest.raises(InputError, match="latentjets fetch reference-test"):
        read_jets("reference-test")
    assert run("fetch", "reference-test").error is None
    mirror.unlink()
    assert run("fetch", "reference-test").error is None
    same(read_jets("reference-test"), expected)
    sample = jet_sample(0.25, "test", jets=100, source="reference")
    assert sample["label"][sample["mass"].between(145, 205)].sum() == 75


def test_the_cms_skim_is_fetched_and_tagged_without_options(publish, run, tmp_path):
    jets = load_lepton_jets("pileup", "train").sample(8_000, random_state=0)
    btags = expit(np.random.default_rng(0).normal(jets["label"] - 2, 1, (2, len(jets))))
    names = {name: name for name in ("pt", "eta", "phi", "mass", "tau1", "tau2", "tau3", "tau4")}
    names |= {"softdrop_mass": "msoftdrop", "constituents": "nConstituents"}
    skim = jets[list(names)].rename(columns=names).add_prefix("fj_")
    skim = skim.assign(sj1_btagDeepB=btags[0], sj2_btagDeepB=btags[1])
    skim = skim.assign(run=1, lumi=1, event=np.arange(len(skim)))
    paths = [tmp_path / f"JetHT_part{part}.root" for part in range(2)]
    for path, rows in zip(paths, (skim[:5_000], skim[5_000:]), strict=True):
        write_tree(path, "Events", {name: rows[name].to_numpy() for name in rows})
    publish("cms-2016", *paths)

    assert run("fetch", "cms-2016").error is None
    summary = run("tag", "cms-2016", "--out", "a").summary
    named = jets[list(names)].assign(tau32=jets["tau32"], btag=btags.max(axis=0))
    expected = fit_mixture(named, mass="softdrop", discriminant="btag").fraction
    assert summary["qcd_fraction"] == pytest.approx(expected.qcd, abs=1e-3)
    summary = run("tag", "cms-2016", "--discriminant", "none", "--out", "b").summary
    assert summary["settings"]["discriminant"] == [] and summary["settings"]["mass"] == "softdrop"


def test_a_corrupt_download_is_not_kept(mirror, run):
    mirror.write_bytes(b"something else")
    assert "failed" in run("fetch", "reference-test").error
    assert not datasets.cached(*datasets.DOWNLOADS["reference-test"]).exists()


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_a_cluster_gives_the_local_results_though_a_worker_dies(run, demo_events):
    files = shards("qcd", "train")[:8] + shards("top", "train")
    local = run("tag", *files, "--model", "tau32", "--out", "local")
    with (
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        address = cluster.scheduler_address
        command = [sys.executable, "-m", "dask", "worker", address, "--host", "127.0.0.1"]
        command += ["--nthreads", "1", "--no-nanny", "--no-dashboard"]
        workers = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(2)]
        busy_when_stopped = []

        def stop_one():
            deadline = time.monotonic() + 120
            while not busy_when_stopped and time.monotonic() < deadline:
                held = [len(worker.processing) for worker in cluster.scheduler.workers.values()]
                if all(held):
                    workers[0].kill()
                    busy_when_stopped.extend(held)
                time.sleep(0.01)

        try:
            client.wait_for_workers(2, timeout=120)
            stopper = threading.Thread(target=stop_one)
            stopper.start()
            remote = run("tag", *files, "--model", "tau32", "--scheduler", address, "--out", "a")
            stopper.join()
            themes = run("topics", "demo", "--scheduler", address, "--out", "b")
            grid = (demo_events[:3_000], "lund", [0.1, 0.3], [1.0, 2.0])
            with connect(address) as executor:
                spread = [fit.themes for fit in scan(*grid, executor=executor)]
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert len(busy_when_stopped) == 2
    assert remote.summary == local.summary
    pd.testing.assert_frame_equal(remote.scores, local.scores)
    pd.testing.assert_frame_equal(themes.scores, run("topics", "demo", "--out", "c").scores)
    np.testing.assert_allclose(spread, [fit.themes for fit in scan(*grid)], rtol=1e-6)
