"""Arrays as the library wants them: doubles, by rows, with no gaps."""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pfaff._errors import InputError

Array: TypeAlias = NDArray[np.float64]


def as_floats(values: ArrayLike, what: str) -> Array:
    """Copies only what is not in that form already."""
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "cSU":
            return np.require(array, np.float64, ["C", "A"])
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be real numbers: {error}") from None
    raise InputError(f"{what} must be real numbers, not {array.dtype}")


def as_vector(values: ArrayLike, count: int, what: str) -> Array:
    """The extension calls this for what it cannot use as it is. One number will do where there is one value."""
    array = as_floats(values, what)
    if array.shape != (count,) and not (count == 1 and array.ndim == 0):
        raise InputError(f"{what} must have the shape ({count},), not {array.shape}")
    return array


def read_only(array: Array) -> Array:
    array.setflags(write=False)
    return array
