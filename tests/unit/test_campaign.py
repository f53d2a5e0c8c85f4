from collections import Counter

import pytest

from support.campaigns import EXAMPLE, SPELLINGS
from support.samples import campaign_file
from vcpe.errors import InputError
from vcpe.resources import find_campaign
from vcpe.spec.loader import load_campaign
from vcpe.spec.plan import estimate_seconds, plan_blocks

ALIAS_BOMB = "[&a0 x" + "".join(f", &a{n + 1} [{f'*a{n}, ' * 9}]" for n in range(12)) + "]"


@pytest.fixture
def load(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "c.yml").write_bytes(text.encode(encoding))
        return load_campaign(tmp_path / "c.yml")

    return read


def trials(campaign, finished=()):
    return [trial for block in plan_blocks(campaign, finished) for trial in block.trials]


def test_a_profile_changes_only_the_knobs_that_it_names(load):
    _, tuned, unpinned = load(EXAMPLE).profiles
    assert dict(unpinned.knobs) == dict(tuned.knobs) | {"pinning": False}
    assert tuned.knobs.pinning


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_a_file_from_windows_reads_the_same(load, encoding):
    mark = "\N{BYTE ORDER MARK}" * encoding.endswith("be")
    assert load(mark + EXAMPLE.replace("\n", "\r\n"), encoding) == load(EXAMPLE)


@pytest.mark.parametrize(("old", "new"), SPELLINGS)
def test_another_spelling_gives_the_same_plan(load, old, new):
    assert old in EXAMPLE
    assert plan_blocks(load(EXAMPLE.replace(old, new))) == plan_blocks(load(EXAMPLE))


def test_a_single_value_stands_for_a_list(load):
    assert load(EXAMPLE.replace("[single, chain]", "chain")) == load(EXAMPLE.replace("single, ", ""))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("10 Mbps", "100", r'c.yml:8: rate "100" has no unit. Write "100 Mbps" or "100 pps"'),
        ("10 Mbps", "100 MB/s", r'c.yml:8: rate "100 MB/s" may mean bytes or bits. .* "100 Mbit/s"'),
        ("10 Mbps", "2.000 pps", r"c.yml:8: rate .* a decimal point or a thousands mark"),
        ("[single, chain]", "single, chain", r"c.yml:6: topologies .* in brackets: \[single, chain\]"),
        ("rate: ", "rate:", r"not valid YAML.* space after the colon on line 8"),
        ("  - tuned", "\t- tuned", r"c.yml:4: not valid YAML.* not tabs, on line 4"),
        ("warmup", "warmpu", r'c.yml:9: warmpu is not a key .* Did you mean "warmup"'),
        ("warmup: 20 s", "rate: 1 Mbps", r"c.yml:9: rate is also set on line 8"),
        ("rate: 10 Mbps\n", "", r'c.yml:1: the campaign has no "rate"'),
        ("- tuned", "- tunde", r'c.yml:4: profiles "tunde" is no profile. Did you mean "tuned"'),
        ("- tuned", "- Baseline", r'c.yml:4: profiles lists "baseline" twice'),
        ("pinning: false", "pining: false", r'c.yml:5: pining .* Did you mean "pinning"'),
        ("pinning: false", "router: vpp", r'c.yml:5: router cannot be "vpp". Use one of: linux, dpdk'),
        ("base: tuned, ", "", r'c.yml:5: profiles "unpinned" has no base'),
        ("[single, chain]", "[]", r"c.yml:6: topologies is empty"),
        ("[single, chain]", "[single", r"c.yml:7: not valid YAML"),
        ("name: ", "name:\N{NO-BREAK SPACE}", r"not valid YAML.* non-breaking spaces"),
        ("5 min", "[1 s, 2 s]", r"c.yml:10: duration takes one value"),
        ("10 Mbps", "1 bps", r"c.yml:8: rate .* frames a second"),
        ("5 min", "0 s", r"c.yml:10: duration leaves room for fewer than 10 frames"),
        ("5 min", "9999 h", r"c.yml:10: duration .* too long"),
        ("warmup: 20 s", "drain: 0 s", r"c.yml:9: drain .* 50 ms or more"),
        ("repetitions: 5", "repetitions: 2.5", r"c.yml:11: repetitions .* whole number"),
        ("repetitions: 5", "repetitions: 9000", r"c.yml:11: the campaign has 216,000 trials; the limit is 20,000"),
        ("example", '"a\\0b"', r"c.yml:1: name must be one line"),
        ("example", "[" * 2000 + "]" * 2000, r"nested more than 16 deep"),
        ("example", "&a [*a]", r"Remove its aliases"),
        ("example", "[" * 17 + "]" * 17, r"c.yml:1: nested more than 16 deep"),
        ("example", ALIAS_BOMB, r"expands to over 20,000 values"),
        ("example", "x" * 70_000, r"larger than 64 KiB"),
        (EXAMPLE, "", r"the file is empty"),
        (EXAMPLE, "\x00\x01", r"not text"),
    ],
    ids=lambda text: text[:24],
)
def test_an_error_gives_place_and_cause(load, old, new, message):
    with pytest.raises(InputError, match=message):
        load(EXAMPLE.replace(old, new))


def test_text_in_another_encoding_is_refused_at_its_line(load):
    with pytest.raises(InputError, match=r"c\.yml:9: not text in UTF-8 or UTF-16"):
        load(EXAMPLE.replace("20 s", "20 s  # café"), "cp1252")


def test_each_round_visits_each_cell_once_in_its_own_order(load):
    planned = trials(load(EXAMPLE))
    rounds = [[(t.profile, t.topology, t.frame) for t in planned if t.round == number] for number in range(1, 6)]
    assert [trial.round for trial in planned] == sorted(trial.round for trial in planned)
    assert all(len(cells) == len(set(cells)) == 24 for cells in rounds)
    assert len({tuple(cells) for cells in rounds}) == 5


def test_the_seed_alone_sets_the_order(load):
    assert trials(load(EXAMPLE)) == trials(load(EXAMPLE + "seed: 1"))
    assert trials(load(EXAMPLE)) != trials(load(EXAMPLE + "seed: 2"))


def test_finished_trials_drop_out_and_the_rest_keep_their_ids(load):
    campaign = load(EXAMPLE)
    planned = trials(campaign)
    assert trials(campaign, {trial.id for trial in planned[:6]}) == planned[6:]


def test_a_direction_can_have_its_own_load(tmp_path):
    path = campaign_file(tmp_path, dscp=10, downstream={"rate": "50 pps", "frame": 1518, "dscp": 46})
    streams = trials(load_campaign(path))[0].traffic.streams
    assert [(s.pps, s.sizes, s.dscp) for s in streams] == [(200, (256,), 10), (50, (1518,), 46)]


def test_quick_is_a_light_full_comparison():
    campaign = load_campaign(find_campaign("quick"))
    cells = Counter((trial.profile, trial.topology, trial.frame) for trial in trials(campaign))
    assert len(cells) == 16
    assert min(cells.values()) >= 3
    assert max(stream.pps for trial in trials(campaign) for stream in trial.traffic.streams) <= 2000
    assert estimate_seconds(plan_blocks(campaign)) < 300


def test_bt_intel_has_the_studys_timings():
    campaign = load_campaign(find_campaign("bt-intel"))
    assert (campaign.warmup_s, campaign.duration_s) == (20, 300)
