"""The three ideas of the paper's outlook, each tried on the same jets."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import torch
from scipy.special import expit, logsumexp

from latentjets import metrics
from latentjets.arrays import Floats
from latentjets.io.jets import read_jets
from latentjets.mixtures import fit_mixture
from latentjets.mixtures.fraction import template_fit
from latentjets.physics import fourier
from latentjets.physics.particles import Jets
from latentjets.samples import mix_jets

from book.studies.constituents import bundled_jets

# An idea gives the QCD fraction of the first table, and scores the second.
Idea = Callable[[pd.DataFrame, pd.DataFrame], tuple[float, Floats]]
_EDGES = np.linspace(0, 1.3, 131)


def weighted_a3(jets: Jets) -> Floats:
    """Ã3 with each constituent counted by its pT."""
    pt = np.hypot(jets.p4[:, 1], jets.p4[:, 2])
    return fourier.spectrum(fourier.slice_counts(*fourier.positions(jets), jets.counts, pt))[:, 2]


def three_against_one(jets: Jets) -> Floats:
    """The log Bayes factor, by BIC, of three round Gaussians over one for each jet's tracks."""
    points = np.stack(fourier.positions(jets))
    owner, starts, n = np.repeat(np.arange(len(jets)), jets.counts), jets.offsets[:-1], jets.counts

    def per_jet(values: Floats) -> Floats:
        return np.add.reduceat(values, starts, axis=-1)

    def log_likelihood(shares: Floats, steps: int) -> Floats:
        for _ in range(steps):
            counts = per_jet(shares) + 1e-9
            centres = per_jet(shares[:, None] * points) / counts[:, None]
            distances = ((points - centres[..., owner]) ** 2).sum(axis=1)
            # No prong is narrower than a calorimeter's cell.
            variances = per_jet(shares * distances) / (2 * counts) + 0.02**2
            logs = np.log(counts / n / variances)[:, owner] - distances / (2 * variances[:, owner])
            total = logsumexp(logs, axis=0)
            shares = np.exp(logs - total)
        return per_jet(total)

    thirds = np.cos(np.arctan2(*points) - np.arange(3)[:, None] * 2 * np.pi / 3) >= 0.5
    gain = log_likelihood(thirds + 1e-3, 20) - log_likelihood(np.ones((1, len(owner))), 1)
    return np.asarray(gain - 4 * np.log(n))


def _mixture(model: str, column: str) -> Idea:
    def idea(train: pd.DataFrame, test: pd.DataFrame) -> tuple[float, Floats]:
        fit = fit_mixture(train.assign(**{model: train[column]}), model)
        return fit.fraction.qcd, fit.score(test.assign(**{model: test[column]}))

    return idea


def _gaussians(train: pd.DataFrame, test: pd.DataFrame) -> tuple[float, Floats]:
    top, ones = expit(train["three_gaussians"].to_numpy()), np.ones(len(train))
    return template_fit(1 - top, top, ones, ones)[0], test["three_gaussians"].to_numpy()


def _flows(train: pd.DataFrame, test: pd.DataFrame) -> tuple[float, Floats]:
    """Two spline flows on τ3/τ2, started from the Gammas and penalised for a second mode."""
    import zuko

    centres = (_EDGES[1:] + _EDGES[:-1]) / 2
    grid = torch.tensor((centres[:, None] - 0.65) / 0.15, dtype=torch.float32)
    data = torch.tensor(np.histogram(train["tau32"], _EDGES)[0] / len(train))
    gammas = fit_mixture(train, "tau32")
    start = torch.tensor(gammas.densities(centres) * _EDGES[1])  # type: ignore[attr-defined]
    with torch.random.fork_rng():
        torch.manual_seed(0)
        flows = torch.nn.ModuleList(zuko.flows.NSF(1, transforms=1, bins=8) for _ in range(2))
    odds = torch.tensor([gammas.fraction.qcd, 1 - gammas.fraction.qcd]).log().requires_grad_()
    optimiser = torch.optim.Adam([*flows.parameters(), odds], lr=0.02)
    for step in range(1_500):
        logs = torch.stack([flow().log_prob(grid) for flow in flows]).log_softmax(dim=1)
        classes = logs + odds.log_softmax(dim=0)[:, None]
        loss = -(start * logs).sum() if step < 500 else -(data * classes.logsumexp(dim=0)).sum()
        # A density with one mode rises once and falls once; any more movement is a second mode.
        density = logs.exp()
        ends = density[:, 0] + density[:, -1]
        extra = density.diff().abs().sum(dim=1) + ends - 2 * density.amax(dim=1)
        optimiser.zero_grad()
        (loss + 10 * extra.sum()).backward()
        optimiser.step()
    qcd, top = classes.detach().numpy()
    return float(odds.detach().softmax(dim=0)[0]), np.interp(test["tau32"], centres, top - qcd)


def pool(split: str, gaussians: bool = True) -> pd.DataFrame:
    """A split's jets in the window, with the ideas' observables."""
    jets = bundled_jets(split)
    table = read_jets(jets).assign(weighted_a3=weighted_a3(jets))
    return table.assign(three_gaussians=three_against_one(jets)) if gaussians else table


def outlook() -> pd.DataFrame:
    """Each idea's fraction on 20,000 training jets, and its AUC on the balanced test sample."""
    ideas = {
        "Ã3 (the paper)": _mixture("a3", "a3"),
        "Ã3 weighted by pT": _mixture("a3", "weighted_a3"),
        "Three Gaussians against one": _gaussians,
        "τ3/τ2, two Gammas (the paper)": _mixture("tau32", "tau32"),
        "τ3/τ2, two unimodal flows": _flows,
    }
    train, test, rows = pool("train"), mix_jets(pool("test"), 0.5, 10_000), []
    for p in (0.1, 0.5, 0.9):
        for name, idea in ideas.items():
            fraction, scores = idea(mix_jets(train, p, 20_000).drop(columns="label"), test)
            auc = metrics.auc(test["label"], scores)
            rows.append({"idea": name, "p": p, "qcd_fraction": fraction, "auc": auc})
    return pd.DataFrame(rows)
