"""The terms of the spectra, with their reasons and the vague priors that `priors` starts from."""

from latentjets.stats.parameters import Prior

_NO_PT = "Without pT, this depends on the sample's mix of pT"
# The standard deviation of the log of a learned width, before any simulation is seen.
_LEARNED = 1.0

SELECTION = {
    "selection.rate:turn_on": Prior(0, 0.01, "A trigger may set in below the peak; few do", 2.0),
    "selection.rate:last_bin": Prior(0, 0.05, "A skim's cut on another mass may thin it", 2.0),
    "selection.rate:mass_smooth": Prior(
        0, 0.02, "An earlier cut or trigger may favor some masses; most samples have none", 1.5
    ),
    "selection.rate:mass_smooth:tau": Prior(
        0, 0.02, "An earlier tagger trades the mass against the prongs", 1.5
    ),
}


def _build_background(slope: float) -> dict[str, Prior]:
    return {
        "continuum.slope": Prior(slope, 0.6, "QCD's slope in m/pT"),
        "continuum.slope:tau": Prior(-0.6, 0.6, "Jets with clear prongs are heavier"),
        "continuum.slope:tau:tau": Prior(0, 0.4, "That trend may bend"),
        "continuum.slope:pt": Prior(0, 0.3, "The running coupling and pile-up break the scaling"),
        "continuum.slope:no_pt": Prior(0, 0.6, _NO_PT),
        "continuum.bend": Prior(-0.2, 0.3, "QCD has a broad maximum in m/pT"),
        "continuum.bend:tau": Prior(0, 0.3, "Its width changes with the prongs"),
        "continuum.bend:pt": Prior(0, 0.1, "It may change with pT"),
        "continuum.bend:no_pt": Prior(0, 0.2, _NO_PT),
        "continuum.twist": Prior(0, 0.1, "The maximum is not symmetric"),
        "continuum.twist:tau": Prior(0, 0.1, "Its asymmetry changes with the prongs"),
        "deviation.rate:rho_smooth": Prior(0, 0.05, "QCD is not exactly a cubic in m/pT", _LEARNED),
        "deviation.rate:rho_smooth:tau_smooth": Prior(
            0, 0.05, "Its deviation may change with the prongs", _LEARNED
        ),
        "deviation.rate:mass:slice": Prior(0, 0.03, "A slice may leave the trend", _LEARNED),
        "deviation.rate:mass:pt_bin": Prior(0, 0.03, "So may a bin of pT", _LEARNED),
        "deviation.rate:mass:tau_smooth:pt": Prior(
            0, 0.03, "The breaking of the scaling may change with the prongs", _LEARNED
        ),
        "deviation.rate:mass_smooth:pt": Prior(0, 0.02, "It may change with the mass", _LEARNED),
        "containment.edge": Prior(0, 0.08, "The jet's radius sets the largest mass at each pT"),
        "containment.edge:tau": Prior(0, 0.06, "Fewer prongs reach it less easily"),
        "containment.edge:pt": Prior(0, 0.03, "Stray radiation matters less at high pT"),
        "containment.edge:no_pt": Prior(0, 0.2, _NO_PT),
        "containment.softness": Prior(0.2, 0.3, "The edge is about 7% wide"),
        "containment.softness:tau": Prior(0, 0.2, "That may change with the prongs"),
        "containment.softness:no_pt": Prior(0.4, 0.4, "A mix of pT blurs it"),
        "containment.cutoff": Prior(-1.5, 1, "No jet is far heavier than the edge"),
        "containment.cutoff:no_pt": Prior(-1.5, 1, "A mix of pT leaves a tail"),
        "discrepancy.rate:mass_narrow:tau_smooth": Prior(
            0, 0.005, "Whatever the forms miss, on the scale of a peak's width", _LEARNED
        ),
        **SELECTION,
    }


def _build_rates(particle: str) -> dict[str, Prior]:
    return {
        f"{particle}.rate:pt": Prior(0, 0.7, "Its spectrum in pT is its own"),
        f"{particle}.rate:tau:pt": Prior(0, 0.4, "Its prongs are clearer at high pT"),
        f"{particle}.rate:pt:pt": Prior(0, 0.3, "It merges only above some pT"),
        f"{particle}.rate:pt_bin": Prior(0, 0.1, "A bin of pT may leave the trend", _LEARNED),
        f"{particle}.rate:mass_narrow": Prior(0, 0.05, "The peak is not exactly of this form", 0.3),
        f"{particle}.rate:slice": Prior(0, 0.1, "A slice may leave the trend", _LEARNED),
    }


TOP = {
    **_build_background(-0.6),
    "top.rate:tau": Prior(-3, 1, "Tops have three prongs"),
    "top.rate:tau:tau": Prior(0.3, 0.6, "Some tops show only two"),
    **_build_rates("top"),
    "top.rate:mass_narrow:tau_smooth": Prior(
        0, 0.04, "How it departs from its form changes with the prongs", 0.7
    ),
    "top.position": Prior(0.02, 0.06, "Pile-up and the mass scale move the peak"),
    "top.position:tau": Prior(0.01, 0.03, "Stray radiation adds mass, and blurs prongs"),
    "top.position:pt": Prior(0.01, 0.02, "It adds more at high pT"),
    "top.position:pt:pt": Prior(0, 0.01, "The trend with pT may bend"),
    "top.width": Prior(0, 0.5, "The resolution is about 8%, and may be far worse"),
    "top.width:tau": Prior(0.3, 0.3, "Blurred prongs go with a blurred mass"),
    "top.width:pt": Prior(-0.05, 0.15, "Less leaves a faster jet"),
    "top.skew": Prior(0, 0.15, "Losses widen the lower side"),
    "top.low_tail": Prior(3, 0.3, "The core is nearly normal"),
    "top.high_tail": Prior(3, 0.3, "The core is nearly normal"),
    "lost_prong.share": Prior(-3, 1.2, "Grooming takes a prong from some merged tops"),
    "lost_prong.share:tau": Prior(1.2, 0.7, "A soft prong is also an unclear one"),
    "lost_prong.share:tau:tau": Prior(0, 0.6, "That trend may bend"),
    "lost_prong.share:tau:pt": Prior(0, 0.5, "Grooming takes a clear prong only from a fast jet"),
    "lost_prong.share:pt:pt": Prior(0, 0.2, "A slow jet loses prongs at its edge instead"),
    "lost_prong.share:pt": Prior(0.4, 0.4, "Soft prongs fit in a faster jet"),
    "lost_prong.share:no_pt": Prior(0, 0.4, _NO_PT),
    "lost_prong.slope": Prior(0.8, 0.3, "Such a jet may have any lower mass"),
    "leakage.share": Prior(-2, 1, "Radiation out of the jet takes mass from some merged tops"),
    "leakage.share:tau": Prior(1.2, 0.7, "It also blurs the prongs"),
    "leakage.share:tau:tau": Prior(0, 0.5, "That trend may bend"),
    "leakage.share:pt": Prior(-0.3, 0.4, "Less leaves a faster jet"),
    "leakage.share:no_pt": Prior(0, 0.4, _NO_PT),
    "leakage.slope": Prior(2.3, 0.3, "Most lose only a little"),
    "leakage.slope:tau": Prior(0, 0.3, "The loss may change with the prongs"),
    "radiation.share": Prior(-2, 1, "Stray radiation adds mass to some merged tops"),
    "radiation.share:tau": Prior(1.5, 0.8, "Such radiation raises τ3/τ2"),
    "radiation.share:tau:tau": Prior(0, 0.6, "That trend may bend"),
    "radiation.share:pt": Prior(0.3, 0.4, "It adds more at high pT"),
    "radiation.slope": Prior(1.3, 0.4, "Most gain only a little"),
    "radiation.slope:tau": Prior(-0.3, 0.4, "More radiation blurs the prongs more"),
    "radiation.slope:pt": Prior(0, 0.2, "It may change with pT"),
    "partly_merged.share": Prior(-1, 0.6, "Kinematics fixes how often a quark falls outside"),
    "partly_merged.share:tau": Prior(3, 1, "Such a jet has two prongs"),
    "partly_merged.share:tau:tau": Prior(-0.5, 0.6, "Radiation can fake a third"),
    "partly_merged.share:pt": Prior(-1.1, 0.4, "A faster top merges more often"),
    "partly_merged.share:pt:pt": Prior(0, 0.2, "The trend with pT may bend"),
    "partly_merged.share:tau:pt": Prior(0.2, 0.4, "The two trends may interact"),
    "partly_merged.share:no_pt": Prior(0, 1, _NO_PT),
    "partly_merged.rise": Prior(4, 1.5, "Phase space grows with the mass of two quarks"),
    "partly_merged.rise:tau": Prior(-3, 1.5, "Lighter jets have fewer prongs"),
    "partly_merged.rise:pt": Prior(1, 0.7, "A faster top loses only soft quarks"),
    "partly_merged.rise:no_pt": Prior(0, 1, _NO_PT),
    "partly_merged.edge": Prior(-0.22, 0.06, "Two of the quarks weigh at most 153 GeV"),
    "partly_merged.edge:tau": Prior(0.02, 0.05, "Stray radiation moves the edge"),
    "partly_merged.edge:pt": Prior(0, 0.03, "So does pT"),
    "partly_merged.softness": Prior(0.1, 0.4, "The edge is about 12% wide"),
    "partly_merged.softness:tau": Prior(-0.3, 0.3, "It is sharper for two clean prongs"),
    "partly_merged.softness:pt": Prior(0, 0.2, "Stray radiation blurs it more in a slow jet"),
    "partly_merged.halo": Prior(-3.3, 0.45, "Some jets catch hard radiation"),
    "partly_merged.halo:tau": Prior(-0.9, 0.4, "That radiation is a third prong"),
    "partly_merged.halo:pt": Prior(0.3, 0.5, "More catch it at high pT"),
    "nearly_merged.share": Prior(
        -2.8, 0.4, "A quark just outside the jet leaves most of its energy inside"
    ),
    "nearly_merged.share:tau": Prior(1, 0.8, "Its prong is then less clear"),
    "nearly_merged.share:pt": Prior(-0.8, 0.5, "A faster top merges more often"),
    "nearly_merged.share:no_pt": Prior(0, 0.5, _NO_PT),
    "nearly_merged.shift": Prior(-0.03, 0.05, "Such a jet is a little lighter than a whole top"),
    "nearly_merged.shift:tau": Prior(0, 0.05, "A less clear prong has left less energy"),
    "nearly_merged.shift:pt": Prior(0, 0.03, "A slower top loses a harder quark"),
    "nearly_merged.broadening": Prior(0.5, 0.2, "Its peak is wider"),
    "w.share": Prior(-1.5, 1, "Some tops leave only their W in the jet"),
    "w.share:tau": Prior(4, 1, "A W has two prongs"),
    "w.share:pt": Prior(-1.1, 0.5, "A faster top merges more often"),
    "w.share:no_pt": Prior(0, 1, _NO_PT),
    "w.position": Prior(0.1, 0.12, "Pile-up moves a light peak far"),
    "w.width": Prior(0, 0.4, "The resolution is about 8%"),
}

W = {
    **_build_background(0.3),
    "continuum.slope:tau21": Prior(0, 0.6, "Jets with two clear prongs are heavier still"),
    "continuum.bend:tau21": Prior(0, 0.3, "Their maximum has another width"),
    "threshold.edge": Prior(-0.8, 0.3, "Two hard prongs at a resolved angle have a least mass"),
    "threshold.edge:tau21": Prior(-0.6, 0.3, "The clearer the prongs, the higher it is"),
    "threshold.edge:pt": Prior(0.2, 0.1, "It follows pT"),
    "threshold.softness": Prior(0.3, 0.3, "It sets in over about 10% of the mass"),
    "w.rate:tau21": Prior(-2, 1, "A W has two prongs"),
    "w.rate:tau21:tau21": Prior(0, 0.6, "The trend may bend"),
    "w.rate:tau32": Prior(-0.5, 0.7, "A W has as few third prongs as QCD"),
    "w.rate:tau32:tau32": Prior(0, 0.4, "The trend may bend"),
    **_build_rates("w"),
    "w.position": Prior(0.08, 0.12, "Pile-up and the mass scale move a light peak far"),
    "w.position:tau21": Prior(0.05, 0.08, "Stray radiation adds mass, and blurs prongs"),
    "w.position:tau32": Prior(0.03, 0.06, "It also raises τ3/τ2"),
    "w.position:pt": Prior(0.02, 0.04, "It adds more at high pT"),
    "w.position:no_pt": Prior(0, 0.04, _NO_PT),
    "w.width": Prior(0.2, 0.5, "The resolution is about 8%, and pile-up widens it"),
    "w.width:tau21": Prior(0.3, 0.3, "Blurred prongs go with a blurred mass"),
    "w.width:tau32": Prior(0, 0.3, "A third prong is stray radiation"),
    "w.width:pt": Prior(0, 0.15, "The width may follow pT"),
    "w.skew": Prior(0.2, 0.3, "Stray radiation widens the upper side"),
    "w.skew:tau21": Prior(0, 0.3, "That changes with the prongs"),
    "w.skew:tau32": Prior(0, 0.3, "That changes with a third prong"),
    "w.low_tail": Prior(1.5, 0.6, "The lower tail is light"),
    "w.low_tail:tau21": Prior(-0.5, 0.7, "It is heavier when a prong is unclear"),
    "w.high_tail": Prior(2.5, 0.3, "The core is nearly normal"),
    "w.rate:mass_smooth:tau21": Prior(0, 0.2, "τ2/τ1 falls with the mass of any jet", 0.5),
    "radiation.share": Prior(-2, 1, "Stray radiation adds mass to some W jets"),
    "radiation.share:tau21": Prior(1.5, 0.8, "Such radiation raises τ2/τ1"),
    "radiation.share:tau21:tau21": Prior(0, 0.5, "That trend may bend"),
    "radiation.share:tau32": Prior(-0.5, 0.8, "It is a third prong"),
    "radiation.share:pt": Prior(0.2, 0.4, "It adds more at high pT"),
    "radiation.slope": Prior(1.0, 0.4, "Most gain only a little"),
    "radiation.slope:tau21": Prior(-0.5, 0.4, "More radiation blurs the prongs more"),
    "radiation.slope:tau32": Prior(0.3, 0.4, "More radiation is a clearer third prong"),
    "z.share": Prior(-1, 0.5, "Beside QCD jets, Z bosons are a third as common as W bosons"),
    "partly_merged.rate": Prior(0, 2, "Top pairs may be rare or common beside QCD"),
    "partly_merged.rate:tau21": Prior(-1.5, 1, "A b and one more quark make two prongs"),
    "partly_merged.rate:tau21:tau21": Prior(0, 0.5, "That trend may bend"),
    "partly_merged.rate:tau32": Prior(0.5, 0.6, "Such a jet has two prongs"),
    "partly_merged.rate:pt": Prior(0, 0.4, "At high pT they are heavier"),
    "partly_merged.slope": Prior(1, 0.7, "Phase space grows with the mass of two quarks"),
    "partly_merged.slope:tau21": Prior(-0.5, 0.6, "Lighter jets have less clear prongs"),
    "partly_merged.slope:tau21:tau21": Prior(0, 0.4, "That trend may bend"),
    "partly_merged.slope:tau32": Prior(0, 0.5, "The rise may change with τ3/τ2"),
    "partly_merged.slope:pt": Prior(0.2, 0.3, "A faster top loses only soft quarks"),
    "partly_merged.bend": Prior(-0.4, 0.3, "The rise ends at 153 GeV"),
    "partly_merged.bend:tau21": Prior(0, 0.3, "That end may change with the prongs"),
    "partly_merged.twist": Prior(-0.1, 0.15, "The same edge"),
    "lost_prong.share": Prior(-0.8, 1.2, "Some merged tops are this light"),
    "lost_prong.share:tau21": Prior(1, 1, "Their τ2/τ1 still shows a third prong"),
    "lost_prong.share:tau21:tau21": Prior(0, 0.5, "That trend may bend"),
    "lost_prong.share:tau32": Prior(-2, 1, "So does their τ3/τ2"),
    "lost_prong.share:pt": Prior(0.8, 0.6, "A faster top merges more often"),
    "lost_prong.share:no_pt": Prior(0, 1, _NO_PT),
    "lost_prong.slope": Prior(2.5, 1.2, "Most lose only a little"),
    "lost_prong.slope:pt": Prior(0, 0.5, "Grooming takes more from a faster jet"),
    "lost_prong.bend": Prior(0, 0.5, "The top's peak lies above"),
    "lost_bottom.odds": Prior(-4, 1.5, "Grooming may take a merged top's b quark, and leave its W"),
    "lost_bottom.odds:tau21": Prior(1, 1, "Its τ2/τ1 still shows a third prong"),
    "lost_bottom.odds:tau32": Prior(-2, 1, "So does its τ3/τ2"),
    "lost_bottom.odds:pt": Prior(2, 0.7, "That takes a very fast top"),
    "lost_bottom.odds:no_pt": Prior(0, 1, _NO_PT),
}
TERMS = {"top": TOP, "w": W}
# These keep the priors above. No uncut simulation can say how strong an earlier selection is. The
# labelled fits trade the others against each other, and independent widths of that size would let
# the partly merged tops take over the peak's tails.
FIXED = {
    *SELECTION,
    *(f"partly_merged.{term}" for term in ("halo", "halo:tau")),
    *(f"nearly_merged.{term}" for term in ("share", "broadening")),
}
