"""`vcpe export`, as pandas and promtool read it."""

import io
import os
import re

import pandas
import pytest

from support import FIXTURES
from support.cli import output
from support.lab import VCPE, run, succeed
from support.samples import START, night

PROMTOOL = "/var/cache/vcpe/tests/promtool"  # tests/prepare unpacks it
NAMES = ["=1+1", 'a "b", c\\', "größe 🙂", "{{ 7*7 }} # EOF"]


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    folder = tmp_path_factory.mktemp("history")
    for day in (1, 0):
        night(folder, day, name=NAMES[1], label=NAMES[day], profiles=[{"name": it, "base": "tuned"} for it in NAMES])
    (folder / "wan").symlink_to(FIXTURES / "format-1/classes")
    return folder


def test_pandas_reads_the_csv_with_one_call_in_any_locale(history):
    text = succeed(
        VCPE, "export", history, env=os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    )
    table = pandas.read_csv(io.StringIO(text), parse_dates=["started"])
    assert (table.value.dtype, table.started.min(), table.value.isna().any()) == (float, START, False)
    assert not table.drop(columns="value").duplicated().any()
    own = table[(table.run == "night-0") & (table.metric == "latency_max") & (table.direction == "upstream")]
    assert list(own.profile) == ["'=1+1", *NAMES[1:]]
    assert (set(own.value), set(own.unit), set(own.campaign), set(own.label)) == (
        {200.003},
        {"us"},
        {NAMES[1]},
        {"'=1+1"},
    )
    assert table[table.run == "wan"].stream.str.contains(" to ").all()


def test_promtool_checks_and_imports_the_openmetrics(history, tmp_path):
    (path := tmp_path / "history.om").write_text(output("export", history, "--format", "openmetrics"))
    with path.open() as file:
        checked = run(PROMTOOL, "check", "metrics", stdin=file)
    assert (checked.returncode, checked.stdout + checked.stderr) == (0, "")
    # It reads the file once for every two hours that it spans.
    lines = [line for line in path.read_text().splitlines(keepends=True) if 'run="wan"' not in line]
    path.write_text("".join(lines))
    succeed(PROMTOOL, "tsdb", "create-blocks-from", "openmetrics", path, tmp_path / "data")
    (tmp_path / "data/wal").mkdir()
    dumped = succeed(PROMTOOL, "tsdb", "dump", tmp_path / "data").splitlines()
    assert len(dumped) == sum(not line.startswith("#") for line in lines)
    own = [it for it in dumped if re.search('"vcpe_latency_max_seconds".*"upstream".*"night-0"', it)]
    assert {it.partition("} 0.")[2] for it in own} == {f"000200003 {START.timestamp():.0f}000"}
    assert {re.search('profile="(.*)", run=', it)[1] for it in own} == {re.sub(r'(["\\])', r"\\\1", it) for it in NAMES}
