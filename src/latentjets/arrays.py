"""The array types."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
# An array of NumPy or of PyTorch, and the module that it belongs to. PyTorch is optional, so
# neither has a static type.
type Array = Any
type ArrayModule = Any
