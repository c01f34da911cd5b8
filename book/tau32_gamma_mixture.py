# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Two Gammas on τ3/τ2
#
# Does the mixture find the true classes once they overlap less?
#
# $\tau_3/\tau_2$ is positive and can exceed 1, so the paper's main model takes two Gamma densities
# (its Eqs. 13 and 14):
#
# $$
# p(x) = \pi_0\, \Gamma(x; \alpha_0, \beta_0) + (1 - \pi_0)\, \Gamma(x; \alpha_1, \beta_1) ,
# $$
#
# $$
# \Gamma(x; \alpha, \beta) = \frac{\beta^\alpha}{\Gamma(\alpha)} x^{\alpha - 1} e^{-\beta x} .
# $$
#
# The prior is the same box as before. Three prongs lower the ratio, so the top is the component
# with the smaller mean.

# %% tags=["parameters"]
p = 0.5
seed = 0
draws = 10
source = "simulation"
observable = "tau32"  # for the Pyro model
components = 2
box = [0.5, 500.0]  # the range of the uniform prior on each α and β

# %% tags=["hide-input"]
import numpy as np

from latentjets import fit_mixture, jet_sample
from latentjets.plots import DATA, QCD, TOP, canvas, finish
from latentjets.sweep import find_book, record

find_book()
from book.studies.baselines import fit_each_class, in_window
from book.studies.draws import measure, repeated
from book.studies.figures import classes_and_sum, rejection_curves
from book.studies.pages import draw, say

# The checks on the physics hold for the published settings.
published = (p, seed, draws, source) == (0.5, 0, 10, "simulation")
published &= (observable, components, box) == ("tau32", 2, [0.5, 500.0])

# %% [markdown]
# ## The fit

# %% tags=["remove-input"]
say(
    f"""
    The window holds 20,000 jets, of which a share $p$ = {p:g} is QCD.
    """
)

# %%
jets = jet_sample(p, seed=seed, source=source)
fit = fit_mixture(jets, "tau32")
fit

# %% tags=["hide-input"]
supervised = fit_each_class(fit, jets)
draw(
    classes_and_sum(fit, supervised, jets),
    """
    The Gamma mixture, as in the paper's Fig. 3. Above: the true classes, with the unlabelled fit
    (solid) and the labelled one (dashed). Below: the data that the fit saw, and the sums.
    """,
)

# %% [markdown]
# A Gamma has its long tail on the right. QCD's $\tau_3/\tau_2$ has its long tail on the *left*, so
# even the labelled fit misses it. The unlabelled fit describes the sum better. It does so by
# giving QCD a narrow peak, and QCD's left tail to the top component.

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
    mixture = dist.MixtureSameFamily(dist.Categorical(shares), dist.Gamma(alpha, beta))
    with pyro.plate("jets", size):
        return pyro.sample("x", mixture, obs=x)


# %%
values = in_window(jets)[observable]
x = torch.tensor(values[(values > 1e-9)].to_numpy())

# Each component starts on its own share of the jets, twice as wide as that share is.
parts = x.sort().values.chunk(components)
centre = torch.stack([part.mean() for part in parts])
variance = torch.stack([(2 * part.std()) ** 2 for part in parts])
start = {"alpha": centre**2 / variance, "beta": centre / variance}
start = {name: value.clamp(1.01 * low, 0.99 * high) for name, value in start.items()}
start["shares"] = torch.full((components,), 1 / components, dtype=torch.float64)

pyro.clear_param_store()
guide = AutoDelta(model, init_loc_fn=init_to_value(values=start))
svi = pyro.infer.SVI(model, guide, pyro.optim.Adam({"lr": 0.05}), pyro.infer.Trace_ELBO())
losses = [svi.step(len(x), x) for _ in range(800)]
guide.median()

# %% [markdown]
# The package fits two components to the same density by Newton's method on fine bins, which is far
# faster. We put its result into the model above, and check that the two agree.

# %%
share, *shapes = torch.tensor(fit.parameters)
fast = {"shares": torch.stack([share, 1 - share])}
fast |= {"alpha": torch.stack(shapes[0::2]), "beta": torch.stack(shapes[1::2])}
if published:
    fast_loss = -pyro.poutine.trace(pyro.condition(model, fast)).get_trace(len(x), x).log_prob_sum()
    print(f"The two log posteriors differ by {abs(min(losses) - fast_loss):.2f}.")
    assert abs(min(losses) - fast_loss) < 0.5

# %% [markdown]
# ## The tagger
#
# Bayes' theorem turns the fit into a tagger (Eqs. 3 and 15). A jet's probability of being a top is
# the top component's share of the density at its $x$:
#
# $$
# p_\mathrm{top}(x) = \frac{(1 - \pi_0)\, \Gamma(x; \alpha_1, \beta_1)}{p(x)} .
# $$
#
# We score a balanced sample that no fit has seen.

# %%
test = in_window(jet_sample(0.5, "test", source=source))
p_top = fit.score(test)

# %% tags=["hide-input"]
figure, (above, below) = canvas(1, 2, 5.4)
x, edges = np.linspace(0.1, 1.1, 200), np.linspace(0.15, 1.0, 18)
above.plot(x, fit.p_top(x), color=TOP, label="Top, no labels")
above.plot(x, 1 - fit.p_top(x), color=QCD, label="QCD, no labels")
inside = in_window(jets)
tops, every = (
    np.histogram(inside["tau32"], edges, weights=w)[0] for w in (1.0 * inside["label"], None)
)
centres = (edges[1:] + edges[:-1]) / 2
above.plot(centres, tops / np.maximum(every, 1), "o", ms=3, color=DATA, label="True top share")
finish(above, "tau32", "Probability")
rejection_curves(below, test["label"], {"No labels": p_top, "With labels": supervised.score(test)})
draw(
    figure,
    """
    The tagger, as in the paper's Fig. 4. Above: each class's probability. Below: the ROC curve,
    drawn as one over the share of QCD that passes a cut.
    """,
)

# %% [markdown]
# Both taggers are nearly a plain cut on $\tau_3/\tau_2$, so they rank jets alike. The
# probabilities are less good: the model is too sure of tops at low $\tau_3/\tau_2$. Far to the
# right it turns round, because the wider Gamma has the longer tail.

# %% tags=["remove-input"]
say(
    f"""
    One draw could be luck, so we repeat the fit on {draws:g} of them.
    """
)

# %%
results = repeated("tau32", p, range(seed, seed + draws), source)

# %% tags=["remove-cell"]
record(results)

# %% tags=["hide-input"]
measured, mean = measure(fit, test), results.mean()
if published:
    assert fit.converged
    assert not fit.at_edge
    assert measured["auc"] >= 0.80 and mean["accuracy"] >= 0.69

# %% [markdown]
# ## What we found

# %% tags=["remove-input"]
say(
    rf"""
    With no labels, the tagger reaches an AUC of {mean["auc"]:.2f} and an accuracy of
    {mean["accuracy"]:.2f}. Labels would add almost nothing:
    {measure(supervised, test)["auc"]:.3f} against {measured["auc"]:.3f}. No parameter is near the
    edge of its box.

    The fraction is another matter. The draws average $\pi_0$ = {mean["qcd_fraction"]:.2f} where
    the truth is {p:g}, and the statistical error is only {fit.fraction.statistical:.3f}. The next
    chapter follows that gap across $p$.
    """
)
