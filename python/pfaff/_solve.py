"""The Udwadia–Kalaba equation on plain arrays."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pfaff import _native
from pfaff._arrays import Array, as_floats, as_vector
from pfaff._errors import InputError


class Solution(NamedTuple):
    """`multipliers` have the least norm, and `rank` is that of A."""

    accelerations: Array
    reactions: Array
    multipliers: Array
    rank: int


def solve(M: ArrayLike, F: ArrayLike, A: ArrayLike, b: ArrayLike) -> Solution:
    """Solves M a = F + reaction with A a = b. M may be singular, and rows may be redundant."""
    mass, rows = as_floats(M, "M"), as_floats(A, "A")
    if mass.ndim != 2 or mass.shape[0] != mass.shape[1]:
        raise InputError(f"M must be square, not of the shape {mass.shape}")
    n = len(mass)
    if rows.shape != (0,) and (rows.ndim != 2 or rows.shape[1] != n):
        raise InputError(f"A must be a matrix with {n} columns, not of the shape {rows.shape}")
    m = len(rows)
    results = np.empty(n), np.empty(n), np.empty(m)
    return Solution(*results, _native.solve(n, m, (mass, as_vector(F, n, "F"), rows, as_vector(b, m, "b"), *results)))
