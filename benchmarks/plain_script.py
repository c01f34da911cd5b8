"""The paper's analysis as one would write it without latentjets: pandas, fastjet and Pyro."""

import sys

import awkward as ak
import fastjet
import numpy as np
import pandas as pd
import pyro
import pyro.distributions as dist
import torch
from pyro.infer.autoguide import AutoDelta, init_to_value


def mixture(zeta: torch.Tensor) -> dist.MixtureSameFamily:
    """Two Gammas with the parameters (π0, α0, β0, α1, β1)."""
    shares = dist.Categorical(torch.stack([zeta[0], 1 - zeta[0]]))
    return dist.MixtureSameFamily(shares, dist.Gamma(zeta[1::2], zeta[2::2]))


def fit_by_svi(values: np.ndarray, good_enough: float = -np.inf) -> torch.Tensor:
    """The MAP, from the moments of the two halves, until the loss settles or is good enough."""
    x = torch.from_numpy(values)
    low, high = x.new_tensor([0] + [0.5] * 4), x.new_tensor([1] + [500] * 4)

    def model() -> None:
        zeta = pyro.sample("zeta", dist.Uniform(low, high).to_event(1))
        with pyro.plate("jets", len(x)):
            pyro.sample("x", mixture(zeta), obs=x)

    halves = (x[x > x.median()], x[x <= x.median()])
    start = x.new_tensor([0.5, *(h.mean() ** n / h.var() for h in halves for n in (2, 1))])
    pyro.clear_param_store()
    pyro.enable_validation(False)
    guide = AutoDelta(model, init_loc_fn=init_to_value(values={"zeta": start}))
    svi = pyro.infer.SVI(model, guide, pyro.optim.Adam({"lr": 0.05}), pyro.infer.Trace_ELBO())
    losses: list[float] = []
    for step in range(5_000):
        losses.append(svi.step() - float((high - low).log().sum()))
        if losses[-1] <= good_enough or (step > 20 and np.ptp(losses[-20:]) < 0.01):
            break
    return guide.median()["zeta"]


if __name__ == "__main__":
    frame = pd.read_hdf(sys.argv[1], "table")
    p4 = frame.iloc[:, :800].to_numpy().reshape(-1, 200, 4)
    total = p4.sum(axis=1, dtype=np.float64)
    mass = np.sqrt(np.maximum(total[:, 0] ** 2 - (total[:, 1:] ** 2).sum(axis=1), 0))
    inside, taus = np.flatnonzero((mass >= 145) & (mass <= 205)), []
    for rows in np.array_split(inside, len(inside) // 10_000 + 1):
        some = p4[rows].astype(np.float64)
        real = some[..., 0] > 0
        flat = ak.zip(dict(zip(("E", "px", "py", "pz"), some[real].T.copy(), strict=True)))
        definition = fastjet.JetDefinition(fastjet.antikt_algorithm, 10.0)
        sequence = fastjet.ClusterSequence(ak.unflatten(flat, real.sum(axis=1)), definition)
        taus.append(ak.to_numpy(sequence.njettiness(axes_definition="KT_Axes", njets=[2, 3])))
    tau2, tau3 = np.concatenate(taus).T
    model, x = mixture(fit_by_svi(tau3 / tau2)), torch.from_numpy(tau3 / tau2)
    logs = model.component_distribution.log_prob(x[:, None]) + model.mixture_distribution.logits
    p_top = np.full(len(frame), np.nan)
    p_top[inside] = logs.softmax(dim=1)[:, 1].numpy()
    pd.DataFrame({"mass": mass, "p_top": p_top}).to_parquet(sys.argv[2])
