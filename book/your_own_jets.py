# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Your own jets
#
# How do you get from a file to a top fraction and a report?
#
# You need a few hundred jets or more in the mass window, with their constituents or with their mass
# and $\tau_3/\tau_2$. **Do not cut on the mass first**: the jets from 100 to 260 GeV are what make
# the count precise. [Inputs](manual/inputs.md) lists the formats, which are recognised by their
# contents.
#
# Here the file is `demo`, a small simulated sample inside the package. Put your own in its place.

# %% tags=["parameters"]
path = "demo"

# %% tags=["hide-input"]
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from latentjets.sweep import find_book

find_book()
from book.studies.pages import draw, show

# The checks on the physics hold for the published settings.
published = path == "demo"

# %% [markdown]
# ## From the command line
#
# ```bash
# latentjets tag demo --out results
# ```

# %% tags=["hide-input"]
scratch = tempfile.TemporaryDirectory()
command = [
    sys.executable,
    "-m",
    "latentjets",
    "tag",
    str(Path(path).resolve() if Path(path).exists() else path),
    "--out",
    "results",
]
print(subprocess.check_output(command, cwd=scratch.name, text=True))
results = Path(scratch.name, "results")

# %% [markdown]
# The verdict comes first. The fraction refers to the jets in the mass window.
# *Fit* says whether the model describes your data. The *Labels* line appears only because this
# file has truth; the fit is the same without it.
#
# `results/report.html` has the same summary with the plots, and needs no network.
# `results/scores.parquet` has one row for each jet, in the file's order, with no score outside the
# window:

# %% tags=["hide-input"]
scores = pd.read_parquet(results / "scores.parquet")
summary = json.loads((results / "summary.json").read_text())
show(scores[["event", "jet", "pt", "mass", "p_top"]].head(5), "The first rows of the scores.")

# %% [markdown]
# ## From Python
#
# The same steps are three calls.

# %%
import latentjets as lj
from latentjets.plots.mixtures import fit_over_data

jets = lj.read_jets(path)
fit = lj.fit_mixture(jets)
p_top = fit.score(jets)

# %% tags=["hide-input"]
draw(
    fit_over_data(fit, jets),
    """
    The report's main figure. The pulls should scatter within the band; a run of them outside it
    means that the model misses something in your data.
    """,
)

# %% tags=["hide-input"]
np.testing.assert_allclose(p_top, scores["p_top"], atol=1e-4)
if published:
    assert abs(fit.fraction.qcd - summary["qcd_fraction"]) < 1e-4
scratch.cleanup()

# %% [markdown]
# ## Before you quote the number
#
# - It counts fully merged hadronic tops. Partly merged ones count mostly as background.
# - A cut that plainly sculpts the mass is refused, but a mild one can bias the count. Check your
#   trigger and cuts on a sample without tops: it should give an upper limit.
# - If the summary names a weight column, check that it is the one you mean.
#
# To score another file with this fit, pass `--fit results/fit.json`. [The
# recipes](manual/recipes.md) go on to calibrate a tagger and to search for something new.
