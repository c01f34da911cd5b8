# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Two Betas on Ã3
#
# Can we split a sample into tops and QCD, knowing only that there are two kinds of jet?
#
# A *mixture model* says that each jet is QCD with a probability $\pi_0$ and a top otherwise, and
# that each class has its own density of an observable. We choose the densities' form and let the
# unlabelled jets choose their parameters. $\tilde A_3$ lies between 0 and 1, so the paper ([Alvarez
# et al., 2023](references.md)) takes Beta densities (its Eq. 9):
#
# $$
# p(\tilde A_3) = \pi_0\, \mathrm{B}(\tilde A_3; \alpha_0, \beta_0)
#   + (1 - \pi_0)\, \mathrm{B}(\tilde A_3; \alpha_1, \beta_1) .
# $$
#
# The prior is uniform on a box, and the fit finds the posterior's maximum, the *MAP*. The paper
# does not give its box. Ours runs from 0.5 to 500 for each $\alpha$ and $\beta$. Nothing in the
# model says which component is the top, so physics does: it is the one with the larger mean
# $\tilde A_3$.

# %% tags=["parameters"]
p = 0.5
seed = 0
draws = 10
source = "simulation"
observable = "a3"  # for the Pyro model
components = 2
box = [0.5, 500.0]  # the range of the uniform prior on each α and β

# %% tags=["hide-input"]
from latentjets import fit_mixture, jet_sample, metrics
from latentjets.sweep import find_book, record

find_book()
from book.studies.baselines import fit_each_class, in_window
from book.studies.draws import measure, repeated
from book.studies.figures import classes_and_sum
from book.studies.pages import draw, say

# The checks on the physics hold for the published settings.
published = (p, seed, draws, source) == (0.5, 0, 10, "simulation")
published &= (observable, components, box) == ("a3", 2, [0.5, 500.0])

# %% [markdown]
# ## The fit

# %% tags=["remove-input"]
say(
    f"""
    We mix jets so that a share $p$ = {p:g} of the window is QCD, and fit them without their
    labels.
    """
)

# %%
jets = jet_sample(p, seed=seed, source=source)
fit = fit_mixture(jets, "a3")
fit

# %% [markdown]
# For comparison only, we also fit a Beta to each class *with* its labels.

# %% tags=["hide-input"]
supervised = fit_each_class(fit, jets)
draw(
    classes_and_sum(fit, supervised, jets),
    """
    The Beta mixture, as in the paper's Fig. 2. Above: the true classes, with the unlabelled fit
    (solid) and the labelled one (dashed). Below: the data that the fit saw, and the sums.
    """,
)

# %% tags=["remove-input"]
say(
    f"""
    The sum has the data's outline, though with so many jets its misfit is significant. And its
    parts need not be the classes. The two overlap so much that very different splits give nearly
    the same sum. Fitting {draws:g} draws of jets shows how little that pins down.
    """
)

# %%
results = repeated("a3", p, range(seed, seed + draws), source)

# %% [markdown]
# ## The model in Pyro
#
# Each `sample` statement is one line of the model. Given no data, it makes some. The paper finds
# the MAP by stochastic variational inference (SVI) with a guide that is a single point, and so do
# we. Change `observable`, `components` or `box` at the top, and run the chapter again.

# %%
import pyro
import pyro.distributions as dist
import torch
from pyro.infer.autoguide import AutoDelta, init_to_value

low, high = torch.tensor(box, dtype=torch.float64)


def model(size, x=None):
    shares = pyro.sample("shares", dist.Dirichlet(torch.ones(components, dtype=torch.float64)))
    with pyro.plate("classes", components):
        alpha = pyro.sample("alpha", dist.Uniform(low, high))
        beta = pyro.sample("beta", dist.Uniform(low, high))
    mixture = dist.MixtureSameFamily(dist.Categorical(shares), dist.Beta(alpha, beta))
    with pyro.plate("jets", size):
        return pyro.sample("x", mixture, obs=x)


# %%
values = in_window(jets)[observable]
x = torch.tensor(values[(values > 1e-9) & (values < 1)].to_numpy())

# Each component starts on its own share of the jets, twice as wide as that share is.
parts = x.sort().values.chunk(components)
centre = torch.stack([part.mean() for part in parts])
variance = torch.stack([(2 * part.std()) ** 2 for part in parts])
total = centre * (1 - centre) / variance - 1
start = {"alpha": centre * total, "beta": (1 - centre) * total}
start = {name: value.clamp(1.01 * low, 0.99 * high) for name, value in start.items()}
start["shares"] = torch.full((components,), 1 / components, dtype=torch.float64)

pyro.clear_param_store()
guide = AutoDelta(model, init_loc_fn=init_to_value(values=start))
svi = pyro.infer.SVI(model, guide, pyro.optim.Adam({"lr": 0.05}), pyro.infer.Trace_ELBO())
losses = [svi.step(len(x), x) for _ in range(800)]
guide.median()

# %% [markdown]
# The package fits two components to the same density by Newton's method on fine bins, which is far
# faster. We put its result into the model above, and check that the posterior is as high there.
# Its top is so flat that the two shares can still differ.

# %%
share, *shapes = torch.tensor(fit.parameters)
fast = {"shares": torch.stack([share, 1 - share])}
fast |= {"alpha": torch.stack(shapes[0::2]), "beta": torch.stack(shapes[1::2])}
if published:
    fast_loss = -pyro.poutine.trace(pyro.condition(model, fast)).get_trace(len(x), x).log_prob_sum()
    print(f"The two log posteriors differ by {abs(min(losses) - fast_loss):.2f}.")
    assert abs(min(losses) - fast_loss) < 0.5

# %% tags=["remove-cell"]
record(results)

# %% tags=["hide-input"]
test = jet_sample(0.5, "test", source=source)
measured, raw = measure(fit, test), metrics.auc(test["label"], test["a3"])
if published:
    assert fit.converged
    assert not fit.at_edge
    assert 0.57 < raw < 0.67 and measured["auc"] < 0.67

# %% [markdown]
# ## What we found

# %% tags=["remove-input"]
say(
    rf"""
    On a balanced sample of unseen jets the tagger has an AUC of {measured["auc"]:.2f} and an
    accuracy of {measured["accuracy"]:.2f}. At $p = 0.5$ the paper has 0.62 and 0.55, so the weak
    tagger is reproduced.

    The fraction is not a measurement. This draw gives $\pi_0$ = {fit.fraction.qcd:.2f}, the draws
    range from {results["qcd_fraction"].min():.2f} to {results["qcd_fraction"].max():.2f}, and the
    paper's one fit gave 0.32. A mixture can count only if its classes differ more than its
    densities are wrong, so we need a better observable.
    """
)
