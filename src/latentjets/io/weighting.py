"""Which columns are the weight. One that might be is never passed over in silence."""

import re
from collections.abc import Sequence

from latentjets.errors import InputError
from latentjets.io.roles import OFF, find_column, listing, plain

_WEIGHT = re.compile(r"weight|wgt|wght|^(evt|event|mc|gen)?wts?$|^(evt|event|mc|gen)w$")
# Each of these is often a weight, and often something else or only one factor of it.
_PERHAPS = re.compile(r"^w(mc|evt|event|gen|pu|total|nom(inal)?)?$|^sf$|scalefactor|^prescale$")
# Counters, sums, particles' own weights, and the variations that generators store beside theirs.
_BYSTANDER = re.compile(
    r"^n[A-Z]|^(HLT|L1|btagWeight_|TauSpinner|PSWeight|LHE\w+Weight|Weight\.)|LHEF|_size$|\.f[A-Z]"
    r"|TauWeight|(?i:puppi|sum|weighted)"
)
_COPY = re.compile(r"Generator_weight|LHEWeight_originalXWGTUP")
_VARIATION = re.compile(r"(up|down|dn)$|syst|variation")
_NOMINAL = ("weight", "nominal", "default", "baseline", "central", "0", "")


def find_weight(names: Sequence[str], chosen: str | None, own: str | None = None) -> list[str]:
    """The columns whose product is the weight. `own` is a known layout's pattern for them."""
    if chosen is not None:
        return _chosen(names, chosen)
    if factors := [name for name in names if own and re.fullmatch(own, name)]:
        return factors
    names = [name for name in names if not _BYSTANDER.search(name)]
    sure = [name for name in names if _WEIGHT.search(plain(name))]
    sure = [name for name in sure if not _COPY.fullmatch(name)] or sure[:1]
    nominal = [name for name in sure if not _VARIATION.search(plain(name))]
    perhaps = [name for name in names if _PERHAPS.search(plain(name))]
    if (len(nominal) == 1 or not sure) and not perhaps:
        return nominal
    raise _unclear([*(nominal or sure), *perhaps])


def nominal_weight(names: Sequence[str], chosen: str | None) -> list[str]:
    """The same among a generator's variations, which are all weights."""
    if chosen is not None and (chosen != "weight" or chosen in names):
        return _chosen(names, chosen)
    nominal = [name for usual in _NOMINAL for name in names if plain(name) == usual]
    if len(names) > 1 and not nominal:
        raise _unclear(names)
    return list(nominal or names)[:1]


def _chosen(names: Sequence[str], chosen: str) -> list[str]:
    if chosen.lower() in OFF:
        return []
    factors = [chosen] if chosen in names else chosen.split("*")
    return [find_column(names, factor.strip(), "weight") for factor in factors]


def _unclear(names: Sequence[str]) -> InputError:
    return InputError(
        f"it is not clear what the weight is: the candidates are {listing(names)}. Name it, or a "
        'product such as a*b, with `columns={"weight": NAME}`, or `columns={"weight": "none"}`.'
    )
