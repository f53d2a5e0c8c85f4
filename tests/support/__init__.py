from pathlib import Path

import pytest

pytest.register_assert_rewrite("support.lab", "support.faults", "support.ownership")

ROOT = Path(__file__).parents[2]
SANITIZERS = ("-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-no-pie")


def outside_data(name):
    """Real files that we did not write, which lie beside a checkout and not in it."""
    path = ROOT.parent / "shared/data" / name
    if not path.exists():
        pytest.skip(f"{path} is absent")
    return path
