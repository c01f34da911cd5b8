"""Which of a file's columns plays which role."""

import re
from collections.abc import Iterable, Mapping, Sequence

from latentjets.errors import InputError, MissingColumn
from latentjets.io.chunks import split_index
from latentjets.options import TO_GEV, TO_RADIANS
from latentjets.physics.observables import OBSERVABLES

TRUTH = ("label", "is_w")
IDENTIFIERS = ("run", "lumi", "event_number")
COMPANIONS = (*TRUTH, "weight", *IDENTIFIERS)
MOMENTUM = ("px", "py", "pz")
# Only a table that has all four, as ours do, is trusted to mean by them what we mean.
OWN = ("file", "event", "jet", "selected")
OFF = ("", "none")

# The usual names of a role, best first, where they are not just the role itself.
_NAMES = {
    "mass": ("mass", "m"),
    "softdrop_mass": ("softdrop_mass", "msoftdrop", "sdmass", "msd", "mass_sd", "mass_softdrop"),
    "constituents": ("constituents", "nConstituents"),
    "label": ("label", "is_top", "is_signal_new", "is_signal", "label_Tbqq", "labels"),
    "lumi": ("lumi", "luminosityBlock"),
    "run": ("run", "run_number"),
    "event_number": ("event_number", "event", "Event.Number"),
}
_COLLECTIONS = ("", "fatjet", "largerjet", "fjet", "jet")
_UNIT = re.compile(
    rf"(?:[\[(]\s*(?:in\s+)?|\s+in\s+|[_/\s]\s*)({'|'.join([*TO_GEV, *TO_RADIANS])})"
    r"(?:\s*/\s*c\W*[2²]?\}?)?\s*[\])]?\s*$|(?<=[a-z])(?-i:([MGT]eV))$",
    re.IGNORECASE,
)


def unit_of(name: str) -> str | None:
    """The unit that ends a name, as in "pt [TeV]", "mass_MeV" or "phi (deg)"."""
    match = _UNIT.search(name)
    return (match[1] or match[2]).lower() if match else None


def plain(name: str) -> str:
    """A name without its case, its punctuation or its unit."""
    name = _UNIT.sub("", name).lower().replace("τ", "tau")
    return re.sub(r"[\W_]", "", name).replace("tau3tau2", "tau32")


def _candidates(role: str, collections: Sequence[str] = _COLLECTIONS) -> list[str]:
    prefixes = ("",) if role in COMPANIONS else collections
    return [prefix + plain(name) for prefix in prefixes for name in _NAMES.get(role, (role,))]


def find_column(names: Sequence[str], wanted: str, purpose: str) -> str:
    """The column that the user named, in any spelling; it may end in an index such as "[3]"."""
    if wanted in names or split_index(wanted)[0] in names:
        return wanted
    found = [name for name in names if plain(name) == plain(wanted)]
    if not found:
        raise MissingColumn(
            f"there is no column {wanted!r} for {purpose}. It has: {listing(names)}."
        )
    return _only(found, purpose)


def _only(found: Sequence[str], role: str) -> str:
    if len(found) > 1:
        raise InputError(
            f"the columns {listing(found)} could each be the {role}. Rename one, or choose with "
            f'`columns={{"{role}": NAME}}`.'
        )
    return found[0]


def find_roles(
    names: Sequence[str], chosen: Mapping[str, str], guess: Iterable[str]
) -> dict[str, str]:
    """The column for each role that the user has `chosen`, and each in `guess` that is there."""
    known = (*OBSERVABLES, *COMPANIONS)
    if unknown := set(chosen) - set(known):
        raise InputError(
            f"`columns` names the role {min(unknown)!r}. Choose from: {', '.join(known)}."
        )
    roles = {
        role: find_column(names, name, role)
        for role, name in chosen.items()
        if role != "weight" and name.lower() not in OFF
    }
    by_plain: dict[str, list[str]] = {}
    for name in names:
        by_plain.setdefault(plain(name), []).append(name)
        # Delphes keeps τ1 to τ5 in one array.
        for i in range(5) if name.endswith("Tau[5]") else ():
            by_plain[f"{plain(name[:-3])}{i + 1}"] = [f"{name}[{i}]"]
    collections = _collections(by_plain, roles.get("mass") or roles.get("softdrop_mass"))
    for role in guess:
        found = next((by_plain[c] for c in _candidates(role, collections) if c in by_plain), None)
        if found and role not in chosen and role != "weight":
            roles[role] = _only(found, role)
    return roles


def _collections(present: Iterable[str], chosen_mass: str | None) -> Sequence[str]:
    """The prefixes under which to look, so that all observables describe the same jets."""
    usual = [name for role in ("mass", "softdrop_mass") for name in _candidates(role)]
    mass = plain(chosen_mass) if chosen_mass else next((n for n in usual if n in present), "")
    for ending in (*_candidates("softdrop_mass", [""]), *_candidates("mass", [""])):
        prefix = mass.removesuffix(ending)
        if prefix not in ("", mass) and any(prefix + n in present for n in ("pt", "tau2", "tau32")):
            return prefix, ""
    return _COLLECTIONS


def is_header(names: Sequence[str], chosen: Mapping[str, str]) -> int:
    """How many of a text line's cells are the names of columns that we would use."""
    known = {c for role in OBSERVABLES for c in _candidates(role)} | {"e0", "px0", "mj1"}
    known |= {plain(name) for name in chosen.values()}
    return sum(plain(name) in known - {""} for name in names)


def listing(names: Sequence[str]) -> str:
    """The first names, for a message."""
    return ", ".join(repr(name[:40]) for name in names[:12]) + (", ..." if len(names) > 12 else "")
