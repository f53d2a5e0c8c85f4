import json
import os
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import FIXTURES
from support.cli import call, output
from support.hosts import server_facts
from support.samples import shell_host
from vcpe.cpus.lists import cpu_list, cpu_mask, kernel_mask, parse_cpu_list, parse_cpu_mask
from vcpe.cpus.lscpu import Cpu, cores, parse_lscpu, read_lscpu
from vcpe.cpus.plan import DoesNotFit, Overrides, plan_cpus
from vcpe.errors import InputError
from vcpe.host import facts as facts_module

SERVER = server_facts().cpus


@st.composite
def machines(draw):
    """With sparse node ids, either numbering of siblings, slow cores and offline CPUs."""
    nodes = sorted(draw(st.sets(st.integers(0, 9), min_size=1, max_size=4)))
    threads, adjacent = draw(st.sampled_from([1, 2, 4])), draw(st.booleans())
    slots = [
        (node, core, thread, mhz)
        for node in nodes
        for fast, slow in [(draw(st.integers(1, 48)), draw(st.sampled_from([0, 0, 4])))]
        for core in range(fast + slow)
        for mhz in [4000 if core < fast else 3000]
        for thread in range(threads if core < fast else 1)
    ]
    slots.sort(key=lambda slot: slot if adjacent else (slot[2], slot))
    offline = draw(st.sets(st.integers(1, len(slots)), max_size=3))
    return [
        Cpu(id=cpu, core=core, socket=nodes.index(node), node=node, max_mhz=mhz)
        for cpu, (node, core, _, mhz) in enumerate(slots)
        if cpu not in offline
    ]


def as_parse(cpus):
    return "# CPU,Core,Socket,Node,Maxmhz\n" + "".join(
        f"{c.id},{c.core},{c.socket},{c.node},{c.max_mhz}\n" for c in cpus
    )


def as_table(cpus):
    rows = [f"{c.id:3} {c.node} {c.socket} {c.core} 0:0:0:0 yes {c.max_mhz:.4f}" for c in cpus]
    return "\n".join(["CPU NODE SOCKET CORE L1d:L1i:L2:L3 ONLINE MAXMHZ", *rows, "999 - - - - no -"])


def as_json(cpus):
    rows = [{"cpu": c.id, "node": c.node, "socket": c.socket, "core": c.core, "maxmhz": c.max_mhz} for c in cpus]
    return json.dumps({"cpus": [*rows, {"cpu": 999, "node": None, "socket": None, "core": None, "online": False}]})


@given(machines())
def test_every_form_of_lscpu_gives_the_same_cpus(cpus):
    assert {parse_lscpu(write(cpus), "here") for write in (as_parse, as_table, as_json)} == {tuple(cpus)}


@given(machines(), st.integers(0, 6), st.data())
def test_a_plan_keeps_its_rules_or_says_what_is_short(cpus, routers, data):
    node = data.draw(st.sampled_from(sorted({cpu.node for cpu in cpus})))
    by_id, (first, *others) = {cpu.id: cpu for cpu in cpus}, cores(cpus)
    candidates = [core for core in others if by_id[core[0]].node == node]
    kind = max(((len(core), by_id[core[0]].max_mhz) for core in candidates), default=(1, 0))
    usable = sum((len(core), by_id[core[0]].max_mhz) == kind for core in candidates)
    if usable < 1 + routers * (2 if kind[0] == 1 else 1):
        with pytest.raises(DoesNotFit, match=rf"NUMA node {node} is \d+ cores? short"):
            plan_cpus(cpus, node, Overrides(routers=routers))
        return
    plan = plan_cpus(cpus, node, Overrides(routers=routers))
    assert sorted([*plan.housekeeping, *plan.pmd, *plan.vnf]) == sorted(by_id)
    assert set(plan.isolated) == {*plan.pmd, *plan.vnf}
    assert set(first) <= set(plan.housekeeping)
    assert all(any(set(core) <= set(part) for part in (plan.housekeeping, plan.pmd, plan.vnf)) for core in others)
    assert {(by_id[cpu].node, by_id[cpu].max_mhz) for cpu in plan.isolated} == {(node, kind[1])}
    assert parse_cpu_mask(plan.pmd_cpu_mask) == plan.pmd
    core_of = {cpu: core for core in others for cpu in core}
    owners = [core for index in range(routers) for core in {core_of[cpu] for cpu in plan.router_cpus(index)}]
    assert len(owners) == len(set(owners)), "no two routers share a core"
    assert plan.hugepages_mb[node] == 1024 * (1 + routers)
    assert set(plan.hugepages_mb) == {cpu.node for cpu in cpus}


@given(st.sets(st.integers(0, 600), min_size=1))
def test_lists_and_masks_read_back(cpus):
    expected = tuple(sorted(cpus))
    assert (
        parse_cpu_list(cpu_list(cpus))
        == parse_cpu_mask(cpu_mask(cpus))
        == parse_cpu_mask(kernel_mask(cpus))
        == expected
    )
    assert {len(word) for word in kernel_mask(cpus).split(",")} == {8}


def test_the_real_lscpus_output_for_machines_that_we_know():
    machines = {path.name: read_lscpu(str(path)) for path in FIXTURES.glob("lscpu/*") if path.suffix != ".py"}
    plans = {name: plan_cpus(cpus, None, Overrides()) for name, cpus in machines.items()}
    sparse = machines["sparse-nodes.txt"]
    assert ([cpu.node for cpu in sparse], cores(sparse)) == ([0, 0, 4, 7] * 12, [(n, n + 24) for n in range(24)])
    assert cores(machines["adjacent-siblings.txt"]) == [(n, n + 1) for n in range(0, 12, 2)]
    assert plans["adjacent-siblings.txt"] == plans["adjacent-siblings.json"]
    assert cores(machines["two-sockets.txt"]) == [(n, n + 20) for n in range(20)]
    assert plans["two-sockets.txt"] == plans["two-sockets-table.txt"]
    for name in ("hybrid.txt", "hybrid-table.txt"):
        assert cores(machines[name]) == [(n, n + 1) for n in range(0, 10, 2)] + [(n,) for n in range(10, 22)]
        assert (len(plans[name].isolated), set(plans[name].isolated) - set(range(2, 10))) == (6, set())


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ({"pmd": "7,15"}, {"pmd": (7, 15), "vnf": (4, 12, 5, 13)}),
        ({"pmd": 7}, {"pmd": (7,), "isolated": (4, 5, 7, 12, 13, 15)}),
        ({"vnf": [4, 12], "routers": 1}, {"pmd": (5, 13), "vnf": (4, 12)}),
        ({"housekeeping": "0,8"}, {"isolated": (*range(1, 8), *range(9, 16)), "pmd": (4, 12)}),
        ({"isolated": "5-7,13-15"}, {"pmd": (5, 13), "housekeeping": (0, 1, 2, 3, 4, 8, 9, 10, 11, 12)}),
        ({"hugepages_mb": {"0": 0}}, {"hugepages_mb": {0: 0, 1: 3072}}),
    ],
)
def test_a_users_set_is_kept_and_the_rest_fits_around_it(overrides, expected):
    plan = plan_cpus(SERVER, 1, Overrides(**overrides))
    assert {name: getattr(plan, name) for name in expected} == expected


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ({"routers": 5}, "NUMA node 1 is 2 cores short: the plan needs 1 for polling and 5 for 5 routers"),
        ({"pmd": "8"}, "of the first core"),
        ({"pmd": "99"}, "absent or offline"),
        ({"pmd": "4", "vnf": "4-5"}, "CPU 4 is in both pmd and vnf"),
        ({"vnf": "5", "routers": 1}, "vnf is 1 CPU short"),
        ({"pmd": "4", "vnf": "5,13", "isolated": "4-5,13"}, "CPU 12 is not isolated, but its sibling 4 runs a PMD"),
        ({"housekeeping": "0"}, "housekeeping lacks CPU 8"),
        ({"housekeeping": "0,8", "isolated": "4-7,12-15"}, "in neither"),
        ({"hugepages_mb": {5: 1024}}, "NUMA node 5"),
    ],
)
def test_sets_that_cannot_work_are_refused(overrides, cause):
    with pytest.raises(DoesNotFit, match=cause):
        plan_cpus(SERVER, 1, Overrides(**overrides))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Architecture: x86_64\nCPU(s): 4\n", "here: has no heading"),
        ("# CPU,Core,Node\n0,0,0\n0,1,0\n", "here:3: CPU 0 is listed twice"),
        ("# CPU,Core,Node\n0,0,0\n1,1\n", "here:3: the line is cut short"),
        ("CPU CORE\n0 x\n", 'here:2: "x" is no core number'),
        ("# CPU,Core\n0,0\nn/a,1\n", 'here:3: "n/a" is no cpu number'),
        ("# CPU,Core\n0,0\n,1\n", "here:3: has no CPU number"),
        ('{"lscpu": []}', 'has no list "cpus"'),
        ('{"cpus": [', "here:1: not valid JSON"),
    ],
)
def test_other_text_is_refused_with_its_place(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_lscpu(text, "here")


def test_the_command_prints_the_plan_or_exits_2(tmp_path):
    file = tmp_path / "lscpu.txt"
    file.write_text(as_parse(SERVER), encoding="utf-16")
    plan = json.loads(output("cpu-plan", file, "--nic-node", "1", "--routers", "1", "--json"))
    assert (plan["pmd"], plan["vnf"], plan["pmd_cpu_mask"]) == ([4, 12], [5, 13], "0x1010")
    refused = call("cpu-plan", file, "--pmd", "two")
    assert (refused.returncode, refused.stderr) == (2, '--pmd: "two" is no list of CPUs. Write it as "2-5,18".\n')


def test_a_spreadsheets_error_in_place_of_a_cpu_is_no_comment():
    with pytest.raises(InputError, match='lscpu:3: "#n/a" is no cpu number'):
        parse_lscpu("# CPU,Core\n0,0\n#N/A,1\n", "lscpu")


def table(*rows):
    """Each row is a CPU's node, core, L2 cache and top clock."""
    lines = [f"{cpu} {node} 0 {core} {cpu}:{cpu}:{l2}:0 yes {mhz}" for cpu, (node, core, l2, mhz) in enumerate(rows)]
    return "\n".join(["CPU NODE SOCKET CORE L1d:L1i:L2:L3 ONLINE MAXMHZ", *lines])


def planned(text):
    return plan_cpus(parse_lscpu(text, "lscpu"), None, Overrides())


@pytest.mark.parametrize("gap", [" ", "", "\t"])
def test_json_is_read_with_bare_dashes_and_decimal_commas_on_one_line(gap):
    online = [f'{{"cpu": {n}, "core": {n}, "online": true, "maxmhz":{gap}3200,0000}}' for n in range(4)]
    offline = f'{{"cpu": 4, "core":{gap}-, "online": false, "maxmhz":{gap}-}}'
    cpus = parse_lscpu(f'{{"cpus": [{",".join([*online, offline])}]}}', "lscpu")
    assert [(cpu.id, cpu.max_mhz) for cpu in cpus] == [(n, 3200) for n in range(4)]


@pytest.mark.parametrize(("l2", "clocks"), [(lambda n: n // 6, ("-", "-")), (lambda n: "-", (2000, 3600))])
def test_cores_of_two_clusters_with_the_same_ids_are_no_siblings(l2, clocks):
    text = table(*((0, n % 6, l2(n), clocks[n // 6]) for n in range(12)))
    assert cores(parse_lscpu(text, "lscpu")) == [(n,) for n in range(12)]
    assert planned(text).pmd == ((1,) if clocks[0] == "-" else (6,))


def test_of_three_speeds_the_switch_gets_the_fastest_and_nothing_the_slowest():
    plan = planned(table(*((0, n, n, mhz) for n, mhz in enumerate([1800] * 4 + [2800] * 4 + [3400]))))
    assert (plan.pmd, plan.vnf, plan.notes) == ((8,), (4, 5, 6, 7), ("The pollers' cores are of more than one speed.",))


def test_cpus_in_no_node_get_neither_a_job_nor_hugepages():
    plan = planned(table(*((("-", 2)[n % 2], n, n, 3000) for n in range(12))))
    assert (plan.nic_node, plan.isolated, plan.hugepages_mb) == (2, (1, 3, 5, 7, 9), {2: 3072})


def surveyed(tmp_path, monkeypatch, rows, memory_kb):
    """With an lscpu that prints the columns that it is asked for."""
    (tmp_path / "lscpu").write_text(f"""#!{sys.executable}
import sys
asked = sys.argv[1].removeprefix("--parse=").split(",")
print("# " + ",".join(",L1d,L1i,L2,L3" if name == "CACHE" else name for name in asked))
for cpu, (node, core, l2, mhz) in enumerate({rows}):
    cells = dict(CPU=cpu, CORE=core, SOCKET=0, NODE=node, MAXMHZ=mhz, CACHE=f",{{cpu}},{{cpu}},{{l2}},0")
    print(",".join(str(cells[name]) for name in asked))
""")
    (tmp_path / "lscpu").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    lines = [f"echo Node {node} MemTotal: {kb} kB" for node, kb in memory_kb.items()]
    monkeypatch.setitem(facts_module._SCRIPTS, "memory", "\n".join(lines))
    return plan_cpus(facts_module.read_facts(shell_host(tmp_path)).cpus, None, Overrides())


def test_the_live_survey_gives_the_plan_of_the_nodes_lscpu(tmp_path, monkeypatch):
    rows = [(0, n % 6, n // 6, 3000) for n in range(12)]
    assert surveyed(tmp_path, monkeypatch, rows, {0: 10**7, 1: 10**7}) == planned(table(*rows))


def test_the_live_survey_plans_nothing_on_a_node_without_memory(tmp_path, monkeypatch):
    plan = surveyed(tmp_path, monkeypatch, [(n // 6, n, n, 3000) for n in range(12)], {0: 0, 1: 10**7})
    assert (plan.pmd, plan.hugepages_mb) == ((6,), {1: 3072})
