"""The priors of the tagger's linear terms, from labelled logistic regressions."""

from itertools import product

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from latentjets.mixtures.counting import CountingModel
from latentjets.mixtures.features import FEATURE_COLUMNS, FEATURES, feature
from latentjets.mixtures.tagger import TAGGER_PREFIX, compute_normal_scores
from latentjets.mixtures.tagger_fit import find_knots
from latentjets.options import MASSES, WINDOWS
from latentjets.stats.parameters import Prior

from book.studies.simulations import PROCESSES, TRUTH_COLUMNS, load_simulation

# The regressions use one range of pT, since a feature's trend with pT is not the decay's own.
PT_RANGES = {"top": (450, 700), "w": (300, 450)}
# The ridge penalty for each jet. It shares a weight among correlated features, so that the weights
# still serve a table that has only some of them.
RIDGE = 0.005
# No prior is narrower than this, however well the simulations agree.
MIN_WIDTH = 0.3


def regress_on_features(simulation: str, particle: str, mass: str) -> pd.Series:
    """The weight of each feature's normal score, in an even mixture of the particle and QCD."""
    jets = load_simulation(simulation, "train")
    jets = jets[jets["pt"].between(*PT_RANGES[particle])]
    jets = jets[(jets[TRUTH_COLUMNS[particle]] == 1) | ~jets["is_top_pair"]]
    model = CountingModel.from_jets(jets, particle, WINDOWS[particle], mass=mass)
    sample = model.select_sample(jets, None, FEATURE_COLUMNS)
    sample = sample[sample.select_masses(model.window)]
    truth = jets[TRUTH_COLUMNS[particle]].to_numpy()[sample.rows]
    weights = len(truth) / 2 / np.bincount(truth)[truth]
    knots = find_knots(type(sample)(sample.columns, weights, sample.rows))
    scores = pd.DataFrame(
        {k: compute_normal_scores(feature(k, sample.columns), knots[k]) for k in knots}
    )
    # The mass has terms of its own in the tagger, so the features get no credit for it.
    x = (sample.columns["mass"] - sample.columns["mass"].mean()) / sample.columns["mass"].std()
    regression = LogisticRegression(alpha=RIDGE * len(truth))
    regression.fit(np.column_stack([scores, x, x**2]), truth, weights)
    return pd.Series(regression.coef_[0, : len(knots)], list(knots)).drop("pt")


def regress_in_simulations(particle: str) -> pd.DataFrame:
    """A row of weights for each simulation and mass. CMS's lacks most features, and is not used."""
    names = [name for name in PROCESSES if particle == "top" or name != "benchmark"]
    rows = {key: regress_on_features(key[0], particle, key[1]) for key in product(names, MASSES)}
    return pd.DataFrame(rows).T.droplevel(1)


def estimate_tagger_priors(weights: pd.DataFrame) -> dict[str, Prior]:
    """The mean and the spread of each feature's weight."""
    widths = weights.std().clip(lower=MIN_WIDTH)
    return {
        f"{TAGGER_PREFIX}odds:{name}": Prior(mean, widths[name], FEATURES[name].reason)
        for name, mean in weights.mean().items()
    }
