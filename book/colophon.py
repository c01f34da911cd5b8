# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Versions, seeds and run times
#
# What made this copy of the book?

# %% tags=["parameters"]
packages = "latentjets numpy scipy numba torch pyro-ppl gensim fastjet scikit-learn matplotlib"

# %% tags=["hide-input"]
import json
import platform
from importlib.metadata import version

import pandas as pd

from latentjets.io.datasets import data_folder
from latentjets.sweep import find_book

find_book()
from book.studies.pages import show

# The checks on the physics hold for the published settings.
published = (
    packages == "latentjets numpy scipy numba torch pyro-ppl gensim fastjet scikit-learn matplotlib"
)

shards = pd.DataFrame(json.loads((data_folder() / "manifest.json").read_text())["shards"]).T
(programs,) = {tuple(used.items()) for used in shards["versions"]}
versions = [("Python", platform.python_version()), *((p, version(p)) for p in packages.split())]
show(
    pd.DataFrame([*versions, *programs], columns=["Software", "Version"]),
    "The software that built this copy.",
)

# %% [markdown]
# ## Seeds
#
# A chapter's `seed` parameter, which is 0 here, fixes its draws and its fits. Studies over seeds
# count up from 0. The simulated samples have these:

# %% tags=["hide-input"]
if published:
    assert not shards.duplicated(["process", "seed", "stores"]).any()
# A seed that is stored in two forms has the same collisions.
shards = shards.sort_values("generated").drop_duplicates(["process", "seed"], keep="last")
samples = shards.groupby("process").agg(
    Seeds=("seed", lambda seeds: ", ".join(map(str, sorted(seeds)))),
    Collisions=("generated", "sum"),
    Stored=("stored", "sum"),
)
show(
    samples.astype({"Collisions": int, "Stored": int}).rename_axis("Process"),
    "The bundled simulations. A sample of jets can store two for each collision.",
)

# %% [markdown]
# ## Run times
#
# The slow studies are not part of the build. `make tables` makes them, and the chapters read their
# results.
#
# **Table 3.** How long each chapter ran.
#
# ```{nb-exec-table}
# ```
