"""The count in CMS's full simulation, and in its collisions of Run 2016G.

Only results and binned counts are kept. `python -m book.studies cms.NAME` makes each table.
"""

from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import product

import msgspec
import numpy as np
import pandas as pd

from latentjets import fit_mixture, read_jets
from latentjets.mixtures.counting import BinnedJets, CountingModel
from latentjets.mixtures.discriminants import combine_categories
from latentjets.mixtures.features import FEATURE_COLUMNS, attach_discriminants
from latentjets.mixtures.histogram import Histogram
from latentjets.mixtures.joint import JointFit
from latentjets.mixtures.sample import Sample
from latentjets.options import WINDOWS
from latentjets.stats.weighted import compute_quantiles

from book.studies.pages import table_path
from book.studies.priors import PRIOR_CHOICES, choose_priors
from book.studies.simulations import CMS, get_public_file, load_simulation
from book.studies.validation import Row, count_jets

DISCRIMINANTS = {"top": ("btag",), "w": ()}
# For each sample of the simulation: its selection, the particle and the discriminants.
SAMPLES = {
    "tops, with the b-tag": ("pt > 0", "top", ("btag",)),
    "tops": ("pt > 0", "top", ()),
    "W and Z": ("pt > 0", "w", ()),
    "tops, after a b-tag above 0.585": ("btag > 0.585", "top", ()),
    "QCD alone: tops, with the b-tag": ("process == 'QCD'", "top", ("btag",)),
    "QCD alone: tops": ("process == 'QCD'", "top", ()),
    "QCD alone: tops, after that b-tag": ("process == 'QCD' and btag > 0.585", "top", ()),
    "QCD alone: W and Z": ("process == 'QCD'", "w", ()),
}
# The share of the collisions' jets that the cut on the score keeps.
SELECTED_SHARE = 0.005
MASS_EDGES, TAU32_EDGES = np.arange(130, 251, 5), np.linspace(0, 1, 51)
BINNED_PATH = table_path("cms_binned").with_suffix(".json")


def count_simulated(sample: str, priors: str) -> Row:
    """One of the `SAMPLES`, with one of the `PRIOR_CHOICES`."""
    selection, particle, discriminants = SAMPLES[sample]
    jets, overrides = load_simulation(CMS).query(selection), choose_priors(priors, particle, CMS)
    case: Row = {"sample": sample, "priors": priors}
    return case | count_jets(jets, particle, "softdrop", overrides, discriminants)


def cms_simulation() -> pd.DataFrame:
    """Every sample of the simulation, with every choice of priors."""
    with ProcessPoolExecutor() as executor:
        cases = zip(*product(SAMPLES, PRIOR_CHOICES), strict=True)
        return pd.DataFrame(executor.map(count_simulated, *cases))


@cache
def load_collisions() -> pd.DataFrame:
    """The jets of Run 2016G."""
    return read_jets(get_public_file("cms_2016g/JetHT.parquet"), with_fourier=False, keep=["btag"])


def bin_collisions(particle: str) -> list[Histogram]:
    """The collisions in the bins and the categories in which a particle is counted."""
    jets, discriminants = load_collisions(), DISCRIMINANTS[particle]
    model = CountingModel.from_jets(jets, particle, WINDOWS[particle], mass="softdrop")
    sample = model.select_sample(jets, optional=discriminants)
    return model.bin_jets(sample, discriminants).histograms


def cms_collisions() -> pd.DataFrame:
    """The counts in the collisions. It also writes the binned counts that the chapter fits."""
    jets, rows, binned = load_collisions(), [], {}
    for particle in DISCRIMINANTS:
        binned[particle] = [
            {name: np.asarray(value).tolist() for name, value in vars(histogram).items()}
            | {"counts": histogram.counts.astype(int).tolist(), "variances": None}
            for histogram in bin_collisions(particle)
        ]
    BINNED_PATH.write_bytes(msgspec.json.encode(binned) + b"\n")
    for sample, priors in product(list(SAMPLES)[:3], PRIOR_CHOICES):
        _, particle, discriminants = SAMPLES[sample]
        overrides = choose_priors(priors, particle, CMS)
        case: Row = {"sample": sample, "priors": priors}
        rows.append(case | count_jets(jets, particle, "softdrop", overrides, discriminants))
    return pd.DataFrame(rows)


def load_binned_jets(particle: str) -> BinnedJets:
    """The collisions' committed counts, in the bins in which a particle is counted."""
    histograms = []
    for stored in msgspec.json.decode(BINNED_PATH.read_bytes())[particle]:
        ratio = stored.pop("ratio")
        arrays = {
            k: np.array(v, float) for k, v in (stored | {"variances": stored["counts"]}).items()
        }
        histograms.append(Histogram(**arrays, ratio=ratio))
    columns = [np.arange(len(histograms))] * len(DISCRIMINANTS[particle])
    totals = np.array([histogram.counts.sum() for histogram in histograms])
    return BinnedJets(histograms, combine_categories(columns, totals))


def cms_gamma() -> pd.DataFrame:
    """The paper's two Gammas over the τ3/τ2 of the collisions' jets in the window."""
    jets = load_collisions()
    fit = fit_mixture(jets, "tau32", mass="softdrop")
    sample, centers = fit.sample(jets), (TAU32_EDGES[1:] + TAU32_EDGES[:-1]) / 2
    shares = np.array([[fit.fraction.qcd], [1 - fit.fraction.qcd]])
    qcd, top = fit.densities(centers) * shares * np.diff(TAU32_EDGES) * len(sample.rows)
    counts = np.histogram(sample.columns["tau32"], TAU32_EDGES)[0]
    return pd.DataFrame({"tau32": centers, "jets": counts, "qcd": qcd, "top": top})


def _score_substructure(fit: JointFit, jets: pd.DataFrame) -> tuple[Sample, np.ndarray]:
    """Each jet's log odds with its soft-drop mass set to the peak's, so that mass plays no part."""
    jets, names = (
        attach_discriminants(jets, fit.discriminants),
        [*FEATURE_COLUMNS, *fit.tagger.needs],
    )
    sample = Sample.from_jets(jets, tuple(MASS_EDGES[[0, -1]]), ["tau32"], names, mass="softdrop")
    at_peak = {**sample.columns, "mass": np.full(len(sample.rows), fit.peak_mass)}
    return sample, fit.tagger.log_odds(at_peak)


def cms_selected() -> pd.DataFrame:
    """The masses of the jets with the highest scores from the collisions' own tagger.

    The same tagger and cut are applied to the simulation, whose truth says what they select.
    """
    fit = fit_mixture(load_collisions(), mass="softdrop", discriminant="btag")
    assert isinstance(fit, JointFit)
    sample, scores = _score_substructure(fit, load_collisions())
    (cut,) = compute_quantiles(scores, [1 - SELECTED_SHARE], sample.weights)
    columns = {"mass": (MASS_EDGES[1:] + MASS_EDGES[:-1]) / 2}
    columns["jets"] = np.histogram(sample.columns["mass"][scores > cut], MASS_EDGES)[0]
    simulated = load_simulation(CMS)
    sample, scores = _score_substructure(fit, simulated)
    is_top = simulated["label"].to_numpy()[sample.rows] == 1
    for name, rows in (("background", ~is_top), ("top", is_top)):
        weights = sample.weights * (rows & (scores > cut))
        columns[name] = np.histogram(sample.columns["mass"], MASS_EDGES, weights=weights)[0]
    return pd.DataFrame(columns)
