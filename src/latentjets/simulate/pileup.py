"""Other collisions of the same bunch crossing, laid over the hard one.

Only their neutral particles are added, since experiments remove the charged ones.
"""

from functools import cache

import numpy as np

from latentjets.physics.particles import Events, offsets_of
from latentjets.simulate import delphes

# The mean number of collisions falls during a fill, so each event draws its own from this range.
MEAN_COLLISIONS = (10.0, 40.0)
_POOL = 10_000


@cache
def minimum_bias(detector: str) -> Events:
    """A pool of ordinary collisions."""
    return delphes.generate(("minimum-bias",), detector, _POOL, 1, neutral_only=True).events


def overlay(events: Events, pool: Events, random: np.random.Generator) -> Events:
    """The events with collisions from the pool added, each turned by a random angle."""
    collisions = random.poisson(random.uniform(*MEAN_COLLISIONS, len(events)))
    extra = pool[random.integers(len(pool), size=collisions.sum())]
    turn = np.exp(1j * random.uniform(0, 2 * np.pi, len(extra)))
    transverse = (extra.p4[:, 1] + 1j * extra.p4[:, 2]) * np.repeat(turn, extra.counts)
    extra.p4[:, 1], extra.p4[:, 2] = transverse.real, transverse.imag

    rows = np.arange(len(events))
    owner = np.concatenate(
        [np.repeat(rows, events.counts), np.repeat(np.repeat(rows, collisions), extra.counts)]
    )
    p4 = np.concatenate([events.p4, extra.p4])[owner.argsort(kind="stable")]
    return Events(p4, offsets_of(np.bincount(owner, minlength=len(events))), events.columns)
