"""A testbed that measures what tuning a compute node buys a virtual CPE.

Only the names in `__all__` are public.
"""

from typing import TYPE_CHECKING

from vcpe.errors import VcpeError
from vcpe.store.folder import Run, load_run

if TYPE_CHECKING:
    from vcpe.analysis.two_runs import RunComparison

__all__ = ["Run", "VcpeError", "compare_runs", "load_run"]


def compare_runs(earlier: Run, later: Run) -> "RunComparison":
    """What `vcpe compare --json` prints: each shared cell's ratios, and what differed around the two runs."""
    # Here, because SciPy takes a second to load.
    from vcpe.analysis import two_runs

    return two_runs.compare_runs(earlier, later)
