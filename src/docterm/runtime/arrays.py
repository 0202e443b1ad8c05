"""Names for the array types that the stages pass to each other."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Csr: TypeAlias = Any  # a SciPy CSR array or matrix; SciPy ships no types
