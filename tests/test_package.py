"""The package's shape, and the package once it is installed elsewhere."""

import ast
import inspect
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import latentjets

ROOT = Path(__file__).parents[1]
SOURCE = ROOT / "src/latentjets"
# A module may import from its own stage and from earlier ones.
STAGES = [
    "__init__ arrays errors options staging parallel physics stats weights",
    "io",
    "results metrics",
    "mixtures topics simulate samples",
    "search",
    "loading taggers plots sweep",
    "cli __main__",
]


def test_imports_run_one_way():
    stage = {name: number for number, names in enumerate(STAGES) for name in names.split()}
    for path in SOURCE.rglob("*.py"):
        own = stage[path.relative_to(SOURCE).parts[0].removesuffix(".py")]
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("latentjets"):
                names = node.module.split(".")[1:2] or [alias.name for alias in node.names]
                assert all(stage.get(name, 0) <= own for name in names), (path, node.module)


def test_only_the_command_line_names_flags():
    for path in SOURCE.rglob("*.py"):
        assert "cli" in path.parts or not re.search(r"--[a-z]", path.read_text("utf-8")), path


def test_the_public_api_is_documented_and_takes_no_labels():
    manual = (ROOT / "book/manual/python.md").read_text("utf-8")
    for name in latentjets.__all__:
        assert getattr(latentjets, name).__doc__ and f"latentjets.{name}" in manual
    fits = [latentjets.fit_mixture, latentjets.fit_topics, latentjets.TopTagger.fit]
    fits += [latentjets.calibrate, latentjets.search.search]
    assert not {"y", "label", "labels"} & {p for f in fits for p in inspect.signature(f).parameters}


def test_the_wheel_runs_every_demo_outside_the_checkout(tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    site = tmp_path / "site"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    # A file in the place of each cache folder stops even root from writing there.
    for folder in {path.parent for path in site.rglob("*.py")}:
        (folder / "__pycache__").touch()
    variables = os.environ | {"PYTHONPATH": str(site), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    variables.pop("NUMBA_CACHE_DIR", None)
    for command, *more in (
        ["tag"],
        ["calibrate", "--passing", "tau32<0.5"],
        ["topics"],
        ["search"],
    ):
        words = [sys.executable, "-m", "latentjets", command, "demo", *more, "--out", command]
        subprocess.run(words, check=True, capture_output=True, cwd=tmp_path, env=variables)
        assert (tmp_path / command / "report.html").stat().st_size > 20_000
    assert list((tmp_path / "cache").rglob("*.nbi"))
    assert (site / "latentjets/simulate/cards/coarse.tcl").exists()
