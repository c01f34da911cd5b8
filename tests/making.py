"""Inputs in other people's shapes, made from our jets and events."""

import awkward as ak
import numpy as np
import pandas as pd
import uproot

from latentjets.physics.particles import Jets, four_momenta, kinematics, offsets_of

CARTESIAN = ("E", "px", "py", "pz")


def random_jets(seed, sizes, massive=True):
    random = np.random.default_rng(seed)
    total = sum(sizes)
    eta, phi = (
        np.repeat(random.uniform(-reach, reach, len(sizes)), sizes) + random.normal(0, 0.25, total)
        for reach in (2, np.pi)
    )
    mass = random.uniform(0, 1, total) * massive
    p4 = four_momenta(random.lognormal(1.5, 1.4, total), eta, phi, mass)
    return Jets(p4, offsets_of(np.array(sizes)))


def columns(groups):
    """Every way to name a particle's momentum."""
    named = dict(zip(CARTESIAN, groups.p4.T, strict=True)) | kinematics(groups.p4)
    return named | {"m": named["mass"], "y": np.arctanh(named["pz"] / named["E"])}


def padded(groups, names=CARTESIAN, slots=None):
    named = columns(groups)
    array = np.zeros((len(groups), slots or groups.counts.max(), len(names)))
    filled = np.arange(array.shape[1]) < groups.counts[:, None]
    array[filled] = np.stack([named[name] for name in names], axis=1)
    return array


def lists(groups):
    return {k: ak.unflatten(v.copy(), groups.counts) for k, v in columns(groups).items()}


def records(groups, names=CARTESIAN):
    named = lists(groups)
    return ak.zip({name: named[name] for name in names})


def reference_frame(jets, dtype=np.float32):
    names = [f"{part}_{i}" for i in range(200) for part in ("E", "PX", "PY", "PZ")]
    values = np.c_[padded(jets, slots=200).reshape(len(jets), -1), np.zeros((len(jets), 4))]
    truth = ["truthE", "truthPX", "truthPY", "truthPZ"]
    frame = pd.DataFrame(values.astype(dtype), columns=names + truth)
    return frame.assign(ttv=0, is_signal_new=jets.columns["label"].astype(np.int64))


def olympics_frame(events, labelled=True):
    frame = pd.DataFrame(padded(events, ("pt", "eta", "phi"), 700).reshape(len(events), -1))
    if labelled:
        frame[2100] = events.columns["label"].astype(float)
    return frame


def same(found, expected, tolerance=1e-9, names=("pt", "mass", "tau1", "tau2", "tau3")):
    assert len(found) == len(expected) > 0
    np.testing.assert_allclose(found[list(names)], expected[list(names)], rtol=tolerance)


def write_tree(path, name, branches):
    with uproot.recreate(path) as file:
        file.mktree(name, {k: ak.Array(v).type.content for k, v in branches.items()})
        file[name].extend(branches)
