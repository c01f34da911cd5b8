"""Find top jets, count them and uncover rare patterns, with no labels or templates."""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

_HOMES = {
    "InputError": "errors",
    "read_jets": "io.jets",
    "read_events": "io.events",
    "to_events": "io.events",
    "fit_mixture": "mixtures",
    "calibrate": "mixtures.calibration",
    "signal_distribution": "mixtures.calibration",
    "fit_topics": "topics",
    "search": "search",
    "load_fit": "loading",
    "TopTagger": "taggers",
    "ThemeTagger": "taggers",
    "jet_sample": "samples",
    "event_sample": "samples",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    # The libraries behind these take seconds to load, which the help text must not wait for.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
