from pathlib import Path

import pytest

pytest.register_assert_rewrite("support.lab", "support.faults", "support.ownership")

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "tests/fixtures"
SANITIZERS = ("-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-no-pie")
