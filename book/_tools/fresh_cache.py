"""A Sphinx extension that keys the cache of executed chapters on all that they read."""

import hashlib
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.config import Config

ROOT = Path(__file__).parents[2]
INPUTS = (
    "src/**/*.py",
    "book/studies/*.py",
    "data/manifest.json",
    "book/tables/*.csv",
    "constraints.txt",
)


def _choose_cache(app: Sphinx, config: Config) -> None:
    files = sorted(file for pattern in INPUTS for file in ROOT.glob(pattern))
    key = hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]
    config.nb_execution_cache_path = str(ROOT / "_build" / "cache" / key)


def setup(app: Sphinx) -> dict[str, bool]:
    """Sphinx's entry point."""
    app.connect("config-inited", _choose_cache)
    return {"parallel_read_safe": True}
