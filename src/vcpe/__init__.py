"""A testbed that measures what tuning a compute node buys a virtual CPE.

Only the names in `__all__` are public.
"""

from vcpe.errors import VcpeError
from vcpe.store.folder import Run, load_run

__all__ = ["Run", "VcpeError", "load_run"]
