"""One run of Pythia 8 and Delphes, through the program DelphesPythia8."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import awkward as ak
import numpy as np
import uproot

from latentjets.arrays import Floats
from latentjets.errors import InputError
from latentjets.physics.particles import Events, four_momenta, offsets_of

CARDS = Path(__file__).parent / "cards"


class Collisions(NamedTuple):
    """Generated events.

    Attributes:
        events: Their particles.
        partons: Each one's tops, decay quarks and muons, if the detector's card keeps them.
        weights: What undoes a flattened spectrum.
    """

    events: Events
    partons: ak.Array
    weights: Floats


def installation() -> Path:
    """The conda environment that holds DelphesPythia8."""
    program = shutil.which("DelphesPythia8")
    if program is None:
        raise InputError(
            "Simulation needs Pythia 8 and Delphes, and DelphesPythia8 is not on the PATH. Run "
            "`conda env create -f environment.yml` in the checkout, then "
            "`conda activate latentjets`, and then activate the package's environment."
        )
    return Path(program).resolve().parents[1]


def versions() -> dict[str, str]:
    """The installed versions of the two programs."""
    records = installation() / "conda-meta"
    return {
        name: record.name.split("-")[1]
        for name in ("pythia8", "delphes")
        for record in records.glob(f"{name}-[0-9]*.json")
    }


def generate(
    pythia: tuple[str, ...], detector: str, events: int, seed: int, neutral_only: bool = False
) -> Collisions:
    """Run the named cards. Particles that went through a detector are massless."""
    prefix = installation()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        # Delphes looks for a sourced card beside the one that names it.
        for card in [*CARDS.glob("*.tcl"), *(prefix / "cards").glob("*.tcl")]:
            shutil.copy(card, folder)
        (folder / "run.tcl").write_text(f"source {detector}.tcl\nset RandomSeed {seed}\n")
        (folder / "run.cmnd").write_text(
            "".join((CARDS / f"{name}.cmnd").read_text() for name in pythia)
            + f"Main:numberOfEvents = {events}\nMain:timesAllowErrors = {events}\n"
            + f"Random:setSeed = on\nRandom:seed = {seed}\nPrint:quiet = on\n"
        )
        run = subprocess.run(
            [prefix / "bin" / "DelphesPythia8", folder / "run.tcl", "run.cmnd", "out.root"],
            cwd=folder,
            env={"PYTHIA8DATA": str(prefix / "share/Pythia8/xmldoc"), **os.environ},
            capture_output=True,
            text=True,
        )
        if run.returncode:
            raise InputError(f"DelphesPythia8 failed; check its installation: {run.stderr[-300:]}")
        with uproot.open(folder / "out.root") as file:
            tree = file["Delphes"]
            particles = _branch(tree, "Constituent", ("PT", "Eta", "Phi", "Mass"))
            if neutral_only:
                particles = particles[tree["Constituent.Charge"].array() == 0]
            detected = "Parton" in tree
            partons = _branch(tree, "Parton", ("PID", "Eta", "Phi")) if detected else ak.Array([])
            weights = np.asarray(ak.flatten(tree["Event.Weight"].array()), dtype=np.float64)
    pt, eta, phi, mass = (ak.to_numpy(ak.flatten(particles[name])) for name in particles.fields)
    p4 = four_momenta(pt, eta, phi, 0.0 if detected else mass)
    return Collisions(Events(p4, offsets_of(np.asarray(ak.num(particles)))), partons, weights)


def _branch(tree: uproot.TTree, branch: str, leaves: tuple[str, ...]) -> ak.Array:
    return ak.zip({leaf: tree[f"{branch}.{leaf}"].array() for leaf in leaves})
