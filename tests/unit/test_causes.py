"""Sharing out a delay, on made-up events. The switch polls on CPU 1, and the router on CPU 2. Times are in µs."""

import dataclasses
import json

import pytest

from support import ROOT
from support.cli import call, output
from support.samples import campaign_file, measurement, shell_host, soak_of, stored_run, stream
from vcpe.analysis.summary import summarise
from vcpe.measure.tracing import blame
from vcpe.measure.tracing.pages import Event
from vcpe.measure.tracing.stalls import Datapath
from vcpe.measure.tracing.tracer import explain
from vcpe.measure.tracing.windows import MADE_UP_PERIODS, Watch, Window, late_frames
from vcpe.records.measurement import TimedFrame
from vcpe.records.node_view import HopLoss, NodeView
from vcpe.records.trace import LateFrame, Trace

IDLE, SWITCH, ROUTER, BACKUP, TESTER = 0, 11, 12, 30, 40
NAMES = {IDLE: "swapper/1", SWITCH: "pmd-c01", ROUTER: "vcpe-router", BACKUP: "<backup>", TESTER: "vcpe-tester"}
PATH = Datapath(frozenset({0, 1, 2}), {SWITCH: "the switch", ROUTER: "r1"})
RUNNABLE, ASLEEP, STOPPED = 0x100, 1, 4


def event(us, cpu, name, task, /, **fields):
    return Event(1000 * us, cpu, name, {"common_pid": task, **fields})


def switch(us, cpu, left, to, state=RUNNABLE):
    names = {"prev_comm": NAMES[left], "next_comm": NAMES[to]}
    return event(us, cpu, "sched_switch", left, prev_pid=left, next_pid=to, prev_state=state, **names)


def wake(us, task, cpu):
    return event(us, 7, "sched_wakeup", 99, pid=task, comm=NAMES[task], target_cpu=cpu)


def taken(began, ended, cpu=1, victim=SWITCH, by=BACKUP):
    return [switch(began, cpu, victim, by), switch(ended, cpu, by, victim, ASLEEP)]


def interrupt(began, ended, name="eno1-rx", cpu=1, task=SWITCH):
    return [event(began, cpu, "irq_handler_entry", task, name=name), event(ended, cpu, "irq_handler_exit", task)]


def softirq(began, ended, vector=3, cpu=1, task=SWITCH):
    return [event(us, cpu, f"softirq_{end}", task, vec=vector) for us, end in ((began, "entry"), (ended, "exit"))]


def polled(us, device, task=SWITCH):
    return event(us, 1, "napi_poll", task, dev_name=device)


def tick(us, due, cpu=1, task=SWITCH):
    return [
        event(-4000, cpu, "hrtimer_start", task, hrtimer=5, expires=1000 * due),
        event(us, cpu, "local_timer_entry", task),
        event(us, cpu, "hrtimer_expire_entry", task, hrtimer=5),
        event(us, cpu, "local_timer_exit", task),
    ]


def charged(us, ran_us, cpu=1, by=SWITCH):
    return event(us, cpu, "sched_stat_runtime", by, pid=SWITCH, comm="pmd-c01", runtime=1000 * ran_us)


def late(events, error_us=0, delay_us=4000, **path):
    """A frame that was sent at 0 and took 4 ms, where 20 µs are usual."""
    own = {"name": None, "tenant": None, "direction": "upstream", "dscp": 0, "is_held": False}
    frame = LateFrame(sequence=7, sent_unix_ns=0, delay_ns=1000 * delay_us, clock_error_ns=1000 * error_us, **own)
    window = Window(frame=frame, node_lead_ns=0, lead_in_ns=20_000_000, usual_ns=20_000)
    return explain(window, events, 0, dataclasses.replace(PATH, **path))


def shares(events, **options):
    frame = late(events, **options)
    assert sum(it.ns for it in frame.shares) == frame.delay_ns
    return [(it.kind, it.name, it.cpu, it.ns // 1000) for it in frame.shares if it.kind != "unknown"]


BACKUP_ON_1, STEAL = ("task", "<backup>", 1), ("hypervisor", "the hypervisor", 1)


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        (taken(-500, 3980), [(*BACKUP_ON_1, 3980)]),
        ([switch(3980, 1, BACKUP, SWITCH), *interrupt(-900, -890, task=BACKUP)], [(*BACKUP_ON_1, 3980)]),
        (
            [*taken(-500, 3980), *interrupt(1000, 2000, task=BACKUP)],
            [(*BACKUP_ON_1, 2980), ("interrupt", "eno1-rx", 1, 1000)],
        ),
        (
            [*interrupt(10, 100), *softirq(100, 3990), polled(3000, "eno1"), polled(3980, "eno2")],
            [
                ("interrupt", "softirq NET_RX of eno1", 1, 2900),
                ("interrupt", "softirq NET_RX of eno2", 1, 990),
                ("interrupt", "eno1-rx", 1, 90),
            ],
        ),
        # Under a flood the card's interrupt stays masked, and whichever thread runs softirqs polls it.
        (
            [*taken(-500, 3980), *softirq(-400, 3980, task=BACKUP), polled(3970, "eno1", BACKUP)],
            [("interrupt", "softirq NET_RX of eno1", 1, 3980)],
        ),
        (
            [*softirq(10, 3990), polled(3980, "(no_device)"), *softirq(4500, 4600), polled(4590, "eno1")],
            [("queue", "the kernel's receive queue", 1, 3980)],
        ),
        (softirq(10, 3990, vector=9), [("interrupt", "softirq RCU", 1, 3980)]),
        (
            [*taken(-500, 1000), *taken(500, 3970, 2, ROUTER)],
            [("task", "<backup>", 2, 3470), (*BACKUP_ON_1, 500)],
        ),
        (
            [switch(-9000, 2, ROUTER, IDLE, STOPPED), wake(3970, ROUTER, 2), switch(3975, 2, IDLE, ROUTER)],
            [("stopped", "r1", 2, 3970)],
        ),
        (
            [wake(20, ROUTER, 2), *interrupt(-9, -8, cpu=2, task=IDLE), switch(3980, 2, IDLE, ROUTER)],
            [("task", "idle", 2, 3960)],
        ),
        (tick(3980, due=1000), [(*STEAL, 2980)]),
        ([charged(-100, 4000), charged(7900, 4200)], [(*STEAL, 3800)]),
        (taken(5, 3950, 0, TESTER), [("task", "<backup>", 0, 3945)]),
        (
            [it for us in range(0, 4000, 400) for it in interrupt(us, us + 395)],
            [("interrupt", "eno1-rx", 1, 3950)],
        ),
    ],
)
def test_a_stall_that_the_frame_waited_for_gets_its_time(events, expected):
    assert shares(events) == expected


@pytest.mark.parametrize(
    "events",
    [
        [],
        taken(500, 3000),  # the frame did not come out when it ended
        taken(500, 4500),  # the frame came out before it ended
        taken(-500, 3980, 7),
        taken(-500, 3980, 0, TESTER),  # the frame had not been stamped
        [wake(4, ROUTER, 0), switch(5, 0, TESTER, ROUTER), switch(3980, 0, ROUTER, TESTER, ASLEEP)],
        interrupt(0, 3980, cpu=0, task=BACKUP),
        [switch(-500, 2, ROUTER, BACKUP, ASLEEP), wake(3979, ROUTER, 2), switch(3980, 2, BACKUP, ROUTER)],
        [*tick(3980, due=3979), charged(-100, 4000), charged(3981, 4081)],
        [charged(-100, 4000), charged(3800, 3900, 7, BACKUP), charged(3990, 190)],  # another CPU charged it
        [charged(-900_000, 4000), charged(3990, 190)],  # as one may have before the window
    ],
)
def test_a_bystander_gets_none(events):
    assert shares(events) == []


@pytest.mark.parametrize(("after_us", "blamed"), [(300, True), (400, False)])
def test_after_a_long_stall_the_rest_of_the_way_may_take_a_hundredth_of_the_delay(after_us, blamed):
    ended = 35_000 - after_us
    assert shares(taken(-500, ended), delay_us=35_000) == [(*BACKUP_ON_1, ended)] * blamed


def test_a_switch_that_sleeps_when_it_can_was_busy_with_its_queue_but_a_poller_shows_nothing():
    busy = [wake(5, SWITCH, 1), switch(10, 1, IDLE, SWITCH), switch(4300, 1, SWITCH, IDLE, ASLEEP)]
    assert (shares(busy, sleeping_switch=SWITCH), shares(busy)) == ([("queue", "the switch's own work", 1, 3990)], [])


def test_the_walk_goes_through_a_turn_of_the_switch_that_softirqs_cut_into_short_pieces():
    cuts = [it for us in range(3050, 3950, 90) for it in softirq(us, us + 2)]
    found = shares([*taken(-500, 3000), *cuts, switch(4010, 1, SWITCH, IDLE, ASLEEP)], sleeping_switch=SWITCH)
    assert found == [(*BACKUP_ON_1, 3000), ("queue", "the switch's own work", 1, 980)]


def test_nothing_finer_is_claimed_than_the_error_between_the_clocks():
    assert shares(taken(-500, 4200), error_us=300) == [(*BACKUP_ON_1, 3400)]
    assert [it.name for it in late(taken(-500, 3980), error_us=2000).shares] == [blame.CLOCKS]


def test_a_frame_whose_events_were_overwritten_is_unknown():
    assert [(it.kind, it.name) for it in late(None).shares] == [("unknown", blame.OVERWRITTEN)]


def timed(*frames_ms):
    return tuple(TimedFrame(sequence=0, sent_unix_ns=at * 10**6, delay_ns=delay * 10**6) for at, delay in frames_ms)


def seen_with(upstream, downstream=(), held=()):
    own = stream("upstream", [upstream[0][1] * 10**6], worst=timed(*upstream), held=timed(*held), skipped=len(held))
    return measurement(own, stream("downstream", worst=timed(*downstream)))


def test_one_stall_gives_one_frame_and_the_testers_own_counts_only_where_it_is_the_longest():
    seen = seen_with([(100, 9), (300, 2)], [(104, 5), (500, 3)], held=[(700, 20), (900, 8)])
    found = [(it.sent_unix_ns // 10**6, it.is_held) for it, _ in late_frames(seen)]
    assert found == [(700, True), (100, False), (500, False), (300, False)]


def test_a_soak_tells_the_tracer_only_of_new_frames(tmp_path):
    first, mild, worse = (
        seen_with([(at + 100 * n, delay) for n in range(8)]) for at, delay in ((0, 5), (900, 1), (1800, 7))
    )
    watch, news = Watch.of_node(None), []
    for parts in ([first], [first, mild], [first, mild, worse]):
        watch = watch.after(shell_host(tmp_path), soak_of(*parts))
        news.append(watch.is_news)
    assert news == [True, False, True]


def traced_run(folder, frames, losses=(), seen=None, **keys):
    view = NodeView(trace=Trace(cpus=(1, 2), frames=frames), losses=losses)
    return stored_run(folder, lambda _: [(seen or measurement(), view)], profiles="tuned", trace=True, **keys)


def test_the_report_ranks_the_causes_names_each_knob_and_writes_a_trace_for_perfetto(tmp_path):
    run = traced_run(tmp_path, [late(taken(-500, 3980)), late(taken(1000, 3980)), late(interrupt(2000, 3990))])
    output("report", run.path)
    ranked = [(it.kind, it.cpu, it.frames, it.worst_us) for it in summarise(run).causes]
    assert ranked == [("task", 1, 2, 3980), ("unknown", None, 3, 2010), ("interrupt", 1, 1, 1990)]
    page = (run.path / "report.html").read_text()
    assert (
        "explains 75 % of the delay of tuned&#39;s worst frames. The most, 58 %, came from the task &lt;backup" in page
    )
    assert ("<backup>" in page, "<td>irq_affinity</td>" in page) == (False, True)
    events = json.loads((run.path / "trace.json").read_text())["traceEvents"]
    assert min(it["ts"] for it in events if it["ph"] == "X") == 0
    assert {it["pid"] for it in events if it["name"] == "<backup>"} == {1, 2}


@pytest.mark.parametrize(("drops", "queued_us"), [({"shaped": 9}, [3000]), ({"shaped_ef": 9}, []), ({}, [])])
def test_a_shapers_queue_takes_what_is_unexplained_only_if_it_overflowed(tmp_path, drops, queued_us):
    line = {"name": "line", "functions": [{"shaper": {"rate": "5 Mbps"}}]}
    loss = HopLoss(direction="upstream", place="in router r1", frames=9, drops=drops)
    seen = measurement(stream("upstream", [3_000_000] * 9))
    run = traced_run(tmp_path, [late([])], [loss], seen, topologies=[line])
    assert [it.worst_us for it in summarise(run).causes if it.kind == "queue"] == pytest.approx(queued_us, rel=0.01)


def test_a_node_in_a_container_is_refused_before_anything_changes(tmp_path):
    done = call("plan", campaign_file(tmp_path, trace=True), "-i", "local-openstack")
    assert (done.returncode, "its kernel cannot be traced" in done.stderr) == (2, True)


def test_a_late_send_is_judged_by_the_slots_that_the_tester_makes_up():
    assert f"#define PACER_LATE_PERIODS {MADE_UP_PERIODS}\n" in (ROOT / "benchmarks/tester/pacer.h").read_text()
