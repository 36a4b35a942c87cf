"""Compiled loops for the convex solver."""

from functools import partial
from typing import Any

import numba

_compiled = partial(numba.njit, cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
_ANY_ORDER = {"reassoc", "contract", "nsz"}

kernel: Any = _compiled()
"""Decorator for a hot loop. Its compiled code is kept on disk."""

summing_kernel: Any = _compiled(fastmath=_ANY_ORDER)
"""A `kernel` whose sums may be reordered, so that the processor can add several terms at once."""
