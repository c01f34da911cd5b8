"""Recognising a layout by its columns, and planning how to read it."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import count, takewhile
from typing import Any

from latentjets.errors import InputError, MissingColumn
from latentjets.io import building
from latentjets.io import roles as role
from latentjets.io.building import Roles
from latentjets.io.chunks import NUMBERS, About, Plan, split_index
from latentjets.io.layouts import LAYOUTS, TABLE, Collection, Layout
from latentjets.io.weighting import find_weight
from latentjets.options import Reading, parse_layout, parse_units
from latentjets.physics.observables import OBSERVABLES, RATIOS
from latentjets.physics.particles import Events, Jets

# Fewer numbered columns than this are a table without names, not the particles of an event.
_FEWEST_NUMBERED = 30
_ROWS = {None: 100_000, Jets: 5_000, Events: 500}


def plan_for(names: Sequence[str], reading: Reading, layouts: Sequence[Layout] = LAYOUTS) -> Plan:
    """How to read the first of the `layouts` that these columns have."""
    present = set(names)
    # Whole events have no jet mass, so whoever names one wants the jets that the file stores.
    wants_jets = bool({"mass", "softdrop_mass"} & set(reading.columns))
    layout = next(
        (
            known
            for known in layouts
            if _matches(known, present) and not (wants_jets and known.holds is Events)
        ),
        TABLE,
    )
    roles = roles_for(names, reading, layout)
    units = parse_units(reading.units, layout.unit)
    rows = _ROWS[layout.holds]
    if layout.slots:
        order = parse_layout(reading.layout) if reading.layout else tuple(layout.slots)
        needed = _slots(layout, present)
        # In the LHC Olympics files, one column past the last particle is the label.
        if len(needed) % len(order) == 1:
            label = needed.pop()
            roles = roles if "label" in reading.columns else {"label": label} | roles
        rows = max(NUMBERS // len(needed), 1)
        build = partial(building.wide, layout.holds, needed, order, roles, units)
    elif layout.particles:
        particles = [_available(collection, present) for collection in layout.particles]
        needed = [*layout.marks, *(name for some in particles for name in some.values())]
        build = partial(building.listed, layout, particles, roles, units)
    elif {"mass", "softdrop_mass"} & set(roles):
        needed, build = [], partial(building.table, roles, units)
    else:
        raise InputError(
            "it has neither particles in a known layout nor a column called mass. Name the jet "
            f'mass with `columns={{"mass": NAME}}`. Its columns: {role.listing(names)}.'
        )
    about = about_of(roles, layout)._replace(remark=None if wants_jets else layout.remark)
    return Plan(columns_of(roles, needed, present), rows, build, about)


def roles_for(names: Sequence[str], reading: Reading, layout: Layout) -> Roles:
    """The column, or columns, of each role. The user's choice comes before the layout's."""
    present = set(names)
    guess = (*layout.stored, *(role.MOMENTUM if layout is TABLE else ()), *role.COMPANIONS)
    roles: Roles = dict(role.find_roles(names, reading.columns, guess))
    for name, own in layout.columns.items():
        if name not in reading.columns and _has(present, own if isinstance(own, str) else own[0]):
            roles[name] = own
    if "pt" in roles or not set(role.MOMENTUM) <= set(roles):
        roles = {name: own for name, own in roles.items() if name not in role.MOMENTUM}
    if set(role.OWN) <= present:
        roles = {k: own for k, own in roles.items() if own != "event"} | {k: k for k in role.OWN}
    for name in reading.keep:
        if name not in present and set(layout.extras.get(name, [name])) <= present:
            roles[name] = layout.extras[name]
            continue
        try:
            roles.setdefault(name, role.find_column(names, name, "`keep`"))
        except MissingColumn:
            # An observable need not be in the file: it may be measured, or made from others.
            if name not in (*OBSERVABLES, *RATIOS):
                raise
    free = [name for name in names if name not in roles.values() or name in reading.keep]
    chosen = reading.columns.get("weight")
    if factors := find_weight(free if chosen is None else names, chosen, layout.weight):
        roles["weight"] = tuple(factors)
    return roles


def columns_of(roles: Roles, needed: Sequence[str], present: set[str]) -> list[str]:
    """The file's columns that some roles and particles take."""
    names = [*needed, *(name for own in roles.values() for name in building.parts(own))]
    return list(dict.fromkeys(n if n in present else split_index(n)[0] for n in names))


def about_of(roles: Roles, layout: Layout) -> About:
    """Where the weight comes from, and what the layout tells of the mass."""
    mass = role.plain(building.parts(roles.get("mass", ""))[0])
    made: dict[str, Any] = {"radius": layout.radius} if layout.radius else {}
    if "softdrop" in mass or mass.endswith(("msd", "sdmass")):
        made["grooming"] = "softdrop"
    elif layout.holds and not mass:
        made["grooming"] = "none"
    return About("*".join(building.parts(roles.get("weight", ()))) or None, made)


def _has(present: set[str], name: str) -> bool:
    return name in present or split_index(name)[0] in present


def _available(collection: Collection, present: set[str]) -> Mapping[str, str]:
    return {coordinate: name for coordinate, name in collection.items() if _has(present, name)}


def _matches(layout: Layout, present: set[str]) -> bool:
    if layout.slots:
        return len(_slots(layout, present)) >= (4 if layout.holds is Jets else _FEWEST_NUMBERED)
    for collection in layout.particles:
        optional = {"m", "E"} if "pt" in collection else set()
        if set(collection) - set(_available(collection, present)) - optional:
            return False
    return set(layout.marks) <= present


def _slots(layout: Layout, present: set[str]) -> list[str]:
    """A wide table's columns, particle by particle."""
    patterns = list(dict.fromkeys(layout.slots.values()))
    if patterns == ["{i}"]:
        return sorted((name for name in present if name.isdecimal()), key=int)
    names = (pattern.format(i=i) for i in count() for pattern in patterns)
    return list(takewhile(present.__contains__, names))
