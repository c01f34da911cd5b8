"""Each process that can be simulated: its cards and its selection."""

from dataclasses import dataclass, replace
from math import inf
from typing import ClassVar


@dataclass(frozen=True)
class JetRecipe:
    """Each event's hardest anti-kT jets (R = 0.8), after the detector.

    Attributes:
        pythia: The names of Pythia's cards.
        delphes: The name of the detector's card.
        pt: The range of the jets' pT, in GeV.
        merged_only: Whether to keep only jets that hold a whole top.
        leading: How many jets an event may give.
        muon: Whether the event has a muon from a W, from which the jets must keep away.
        pileup: Whether other collisions are laid over each event.
        stores: What a shard holds, unless something else is asked for.
    """

    pythia: tuple[str, ...]
    delphes: str = "coarse"
    pt: tuple[float, float] = (550.0, 650.0)
    merged_only: bool = False
    leading: int = 1
    muon: bool = False
    pileup: bool = False
    stores: str = "constituents"
    jet_algorithm: ClassVar[str] = "antikt"
    radius: ClassVar[float] = 0.8

    @property
    def is_reference(self) -> bool:
        """Whether the jets are stored as in the Top Quark Tagging Reference Dataset."""
        return self.stores == "constituents"


@dataclass(frozen=True)
class EventRecipe:
    """The two leading jets of each event.

    Attributes:
        min_pt: The least pT of the harder and of the softer jet, in GeV.
        mjj: The range of their dijet mass, in GeV.
        signal: The events' label.
    """

    pythia: tuple[str, ...]
    min_pt: tuple[float, float]
    mjj: tuple[float, float] = (0.0, inf)
    signal: bool = False
    delphes: str = "particles"
    jet_algorithm: str = "ca"
    radius: float = 1.5
    pileup: bool = False
    stores: str = "splittings"


Recipe = JetRecipe | EventRecipe


def _with_pileup(*pythia: str, leading: int = 1, muon: bool = True) -> JetRecipe:
    """Jets as an experiment has them: pT falling from 300 GeV, with pile-up."""
    return JetRecipe(
        ("spectrum", "long-lived", *pythia),
        "cms",
        pt=(300.0, inf),
        leading=leading,
        muon=muon,
        pileup=True,
        stores="observables",
    )


def _without_pileup(detector: str, *pythia: str) -> JetRecipe:
    """Lepton + jets with the same pT spectrum, in another `detector` and without pile-up."""
    return replace(_with_pileup(*pythia), delphes=detector, pileup=False)


def _boosted(*pythia: str, signal: bool = False) -> EventRecipe:
    """The talk's search for top pairs."""
    return EventRecipe(("dijets", "boosted", *pythia), (300.0, 300.0), signal=signal)


def _heavy(*pythia: str, signal: bool = False, pileup: bool = False) -> EventRecipe:
    """The talk's search for a W′."""
    delphes = "whole-event" if pileup else "particles"
    return EventRecipe(
        ("dijets", *pythia), (400.0, 400.0), (2700.0, 3200.0), signal, delphes, pileup=pileup
    )


def _olympics(*pythia: str, signal: bool = True, pileup: bool = False) -> EventRecipe:
    """The recipe of the LHC Olympics' R&D data set."""
    return EventRecipe(
        ("dijets", "long-lived", *pythia),
        (1200.0, 200.0),
        signal=signal,
        delphes="cms",
        jet_algorithm="antikt",
        radius=1.0,
        pileup=pileup,
        stores="observables",
    )


_TOP = ("top", "hadronic-w")

RECIPES: dict[str, Recipe] = {
    "qcd": JetRecipe(("reference", "qcd")),
    "top": JetRecipe(("reference", *_TOP), merged_only=True),
    "qcd-shower": JetRecipe(("reference", "qcd", "shower")),
    "top-shower": JetRecipe(("reference", *_TOP, "shower"), merged_only=True),
    "qcd-calorimeter": JetRecipe(("reference", "qcd"), "fine"),
    "top-calorimeter": JetRecipe(("reference", *_TOP), "fine", merged_only=True),
    "qcd-messy": JetRecipe(("falling", "qcd"), pt=(400.0, inf)),
    "top-messy": JetRecipe(("falling", *_TOP), pt=(400.0, inf)),
    "wjets-messy": JetRecipe(("falling", "wjets", "hadronic-w"), pt=(400.0, inf)),
    "lepton-top": _with_pileup("top", "one-lepton"),
    "lepton-top-shower": _with_pileup("top", "one-lepton", "soft-shower"),
    "lepton-wjets": _with_pileup("wjets", "leptonic-w"),
    "lepton-wjets-shower": _with_pileup("wjets", "leptonic-w", "soft-shower"),
    "lepton-top-towers": _without_pileup("towers", "top", "one-lepton"),
    "lepton-wjets-towers": _without_pileup("towers", "wjets", "leptonic-w"),
    "lepton-top-a14": _without_pileup("flow", "a14", "top", "one-lepton"),
    "lepton-wjets-a14": _without_pileup("flow", "a14", "wjets", "leptonic-w"),
    "qcd-pileup": _with_pileup("qcd", leading=2, muon=False),
    "ttbar": _boosted(*_TOP, signal=True),
    "ttbar-qcd": _boosted("qcd"),
    "wprime": _heavy("wprime", "hadronic-w", signal=True),
    "xy": _heavy("xy", signal=True),
    "wprime-qcd": _heavy("heavy", "qcd"),
    "wprime-pileup": _heavy("mpi", "wprime", "hadronic-w", signal=True, pileup=True),
    "wprime-pileup-qcd": _heavy("mpi", "heavy", "qcd", pileup=True),
    "olympics-qcd": _olympics("olympics", "qcd", signal=False),
    "olympics-pileup-qcd": _olympics("mpi", "olympics", "qcd", signal=False, pileup=True),
    "olympics-pileup": _olympics("mpi", "two-two", pileup=True),
    "olympics": _olympics("two-two"),
    "olympics-tops": _olympics("three-three", "hadronic-w"),
    "olympics-four-prongs": _olympics("wprime", "four-two", "hadronic-w"),
    "olympics-one-jet": _olympics("one-jet", "hadronic-w"),
    "olympics-bottoms": _olympics("two-two", "bottoms"),
    "olympics-heavy": _olympics("wprime", "heavy-four-two", "hadronic-w"),
    "olympics-gluons": _olympics("no-peak"),
}
