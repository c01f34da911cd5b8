"""Pile-up removed as SoftKiller does it: a cut on pT that leaves half of an event's area empty."""

import math

import numpy as np

from latentjets.arrays import Floats, Ints
from latentjets.physics.particles import Events, kernel, offsets_of

# Patches of about 0.6 by 0.6, within |η| < 2.4.
_ETA, _ETA_PATCHES, _PHI_PATCHES = 2.4, 8, 10
# The same edges as pz/pT, which spares a logarithm for each particle.
_INNER_EDGES = np.sinh(np.linspace(-_ETA, _ETA, _ETA_PATCHES + 1)[1:-1])
# An event with a lower threshold, in GeV, has no pile-up to speak of and is left as it is.
_QUIET = 0.5


def without_pileup(events: Events) -> Events:
    """The events without their particles at or below the median of the patches' hardest ones."""
    keep, counts = _kept(events.p4, events.offsets)
    if keep.all():
        return events
    return Events(events.p4.compress(keep, axis=0), offsets_of(counts), events.columns)


@kernel
def _kept(p4: Floats, offsets: Ints) -> tuple[np.ndarray, Ints]:
    keep, counts = np.ones(len(p4), dtype=np.bool_), np.diff(offsets)
    hardest = np.empty((_ETA_PATCHES, _PHI_PATCHES))
    for event in range(len(counts)):
        hardest[:] = 0.0
        for i in range(offsets[event], offsets[event + 1]):
            pt = math.sqrt(p4[i, 1] ** 2 + p4[i, 2] ** 2)
            if pt > _QUIET and abs(p4[i, 3]) < math.sinh(_ETA) * pt:
                row = 0
                for edge in _INNER_EDGES:
                    row += p4[i, 3] >= edge * pt
                turn = math.atan2(p4[i, 2], p4[i, 1]) / (2 * math.pi) + 1
                place = row, int(turn * _PHI_PATCHES) % _PHI_PATCHES
                hardest[place] = max(hardest[place], pt)
        threshold = np.sort(hardest.ravel())[hardest.size // 2 - 1]
        for i in range(offsets[event], offsets[event + 1]):
            if threshold > 0 and math.sqrt(p4[i, 1] ** 2 + p4[i, 2] ** 2) <= threshold:
                keep[i] = False
                counts[event] -= 1
    return keep, counts
