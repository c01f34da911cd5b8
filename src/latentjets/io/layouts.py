"""The known layouts, as data. The first one whose columns a file has is used."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from latentjets.physics.observables import KINEMATICS, OBSERVABLES, TAUS
from latentjets.physics.particles import Events, Jets

Collection = Mapping[str, str]


class Maximum(tuple[str, ...]):
    """Columns whose largest value in each row makes one column."""


@dataclass(frozen=True)
class Layout:
    """How one kind of file names its columns.

    Attributes:
        name: What the manual calls it.
        holds: Whether its particles make up `Jets` or `Events`; None if it has only observables.
        particles: For each collection, the column of each coordinate. Beside the coordinates,
            `share` scales a particle, `pid` and `status` say whether it is seen, and `jet` and
            `index` link it to a jet. "m" may be absent, and so may "E" beside "pt".
        slots: In place of `particles`, the names of a wide table's columns for the particle `i`.
            A name that is only a number counts the columns.
        marks: Further columns that it must have.
        columns: The column for each role that its usual names would not find.
        extras: Further columns that `keep` may name.
        stored: The observables that are taken from the file if it has them.
        unit: Its unit of energy.
        radius: The radius of its stored jets, if that is fixed.
        weight: A pattern for the columns whose product is the weight.
        remark: What to tell the user when it is used.
    """

    name: str
    holds: type[Jets | Events] | None = None
    particles: tuple[Collection, ...] = ()
    slots: Collection = field(default_factory=dict)
    marks: tuple[str, ...] = ()
    columns: Mapping[str, str | tuple[str, ...]] = field(default_factory=dict)
    extras: Mapping[str, Maximum] = field(default_factory=dict)
    stored: tuple[str, ...] = ()
    unit: str | None = None
    radius: float | None = None
    weight: str | None = None
    remark: str | None = None


def _named(prefix: str, **leaves: str) -> Collection:
    return {coordinate: prefix + leaf for coordinate, leaf in leaves.items()}


def _nano(prefix: str, **more: str) -> Collection:
    return {**_named(prefix, pt="pt", eta="eta", phi="phi", m="mass"), **more}


def _delphes(branch: str, pt: str = "PT", **more: str) -> Collection:
    return _named(f"{branch}.", pt=pt, eta="Eta", phi="Phi", m="Mass", **more)


def _along(array: str, *names: str) -> Collection:
    """The parts of one array's last axis; "_" is one to skip."""
    return {name: f"{array}[{i}]" for i, name in enumerate(names) if name != "_"}


_CALIBRATED = (*KINEMATICS, "softdrop_mass")
_MOMENTUM = ("px", "py", "pz")
# In the LHC Olympics' feature files, j1 and j2 end the names of an event's two jets.
_FEATURES = {name: name for name in (*_MOMENTUM, *TAUS)} | {"mass": "m"}

GENERATOR = Layout(
    "Delphes' generator particles",
    Events,
    (_delphes("Particle", pid="PID", status="Status"),),
    remark="The jets are made of the generator's particles, with no detector.",
)
TABLE = Layout("A table of observables", stored=OBSERVABLES)
LAYOUTS = (
    Layout(
        "The top tagging reference data set",
        Jets,
        slots={"E": "E_{i}", "px": "PX_{i}", "py": "PY_{i}", "pz": "PZ_{i}"},
    ),
    Layout("LHC Olympics events", Events, slots=dict.fromkeys(("pt", "eta", "phi"), "{i}")),
    Layout(
        "LHC Olympics features",
        marks=("pxj1", "pxj2", "mj1", "mj2"),
        columns={role: (f"{name}j1", f"{name}j2") for role, name in _FEATURES.items()},
    ),
    Layout("JetClass", Jets, (_named("part_", E="energy", px="px", py="py", pz="pz"),)),
    Layout(
        "CMS PFNano",
        Jets,
        (
            _nano(
                "PFCands_",
                share="PFCands_puppiWeight",
                jet="FatJetPFCands_jetIdx",
                index="FatJetPFCands_pFCandsIdx",
            ),
        ),
        marks=("FatJet_pt",),
        stored=_CALIBRATED,
    ),
    Layout(
        "CMS NanoAOD v15",
        Jets,
        (_nano("PFCand_", jet="FatJetPFCand_jetIdx", index="FatJetPFCand_pfCandIdx"),),
        marks=("FatJet_pt",),
        stored=_CALIBRATED,
    ),
    Layout(
        "Aspen Open Jets",
        Jets,
        (_along("PFCands", *_MOMENTUM, "E", *"______", "share"),),
        columns={
            **_along("jet_kinematics", "pt", "eta", "phi", "softdrop_mass"),
            **_along("event_info", "run", "lumi", "event_number"),
        },
    ),
    Layout(
        "ATLAS top tagging",
        Jets,
        (_named("fjet_clus_", pt="pt", eta="eta", phi="phi", E="E"),),
        stored=KINEMATICS,
        unit="mev",
        weight="(training_)?weights",
    ),
    Layout(
        "ATLAS top tagging, without constituents",
        marks=("fjet_m",),
        columns={tau: f"fjet_{tau.title()}_wta" for tau in TAUS},
        stored=OBSERVABLES,
        unit="mev",
        weight="(training_)?weights",
    ),
    Layout(
        "ATLAS Open Data",
        marks=("largeRjet_m",),
        stored=OBSERVABLES,
        unit="mev",
        radius=1.0,
        # A trigger's factor is 0 for an event that another trigger took.
        weight="mcWeight|scaleFactor_(?!(Photon|Tau|DiTau)TRIGGER).*",
    ),
    Layout(
        "The skim of CMS Open Data 2016",
        marks=("fj_pt", "fj_msoftdrop"),
        columns={
            **{name: f"fj_{name}" for name in (*KINEMATICS, *TAUS)},
            **_named("fj_", softdrop_mass="msoftdrop", constituents="nConstituents"),
        },
        extras={"btag": Maximum(("sj1_btagDeepB", "sj2_btagDeepB"))},
        stored=OBSERVABLES,
        radius=0.8,
        # The simulation's `weight` already has its `genWeight` as a factor.
        weight="weight",
    ),
    Layout("Delphes' particle flow", Events, (_delphes("ParticleFlowCandidate"),)),
    Layout(
        "Delphes' energy flow",
        Events,
        (
            _delphes("EFlowTrack"),
            _delphes("EFlowPhoton", "ET"),
            _delphes("EFlowNeutralHadron", "ET"),
        ),
    ),
    Layout("Delphes' towers", Events, (_delphes("Tower", "ET"),)),
    *(
        Layout(
            "Delphes' jets",
            marks=(f"{branch}.Mass",),
            stored=OBSERVABLES,
            remark="The file has no towers or flow candidates, so its stored jets are used.",
        )
        for branch in ("FatJet", "Jet")
    ),
    GENERATOR,
    TABLE,
)
