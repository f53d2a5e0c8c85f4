"""On the node: running roles/tester/files/tracer.py, and explaining the late frames from what it kept."""

import base64
import json
import zlib
from collections.abc import Sequence

from vcpe.host import daemons, parts
from vcpe.host.daemons import Daemon
from vcpe.host.shell import Host, words
from vcpe.measure.activity import datapath_cpus, forwards_in_kernel, spare_cpus
from vcpe.measure.tester import longest_s
from vcpe.measure.tracing import blame
from vcpe.measure.tracing.pages import Decoder, Event
from vcpe.measure.tracing.stalls import Datapath, Scene, clipped
from vcpe.measure.tracing.timeline import IDLE, Span
from vcpe.measure.tracing.windows import CLOCK_PORT, Watch, Window
from vcpe.model import Model
from vcpe.node.machine import Machine
from vcpe.records.audit import Audit
from vcpe.records.trace import SENT_LATE, DelayShare, LateFrame, Slice, Trace
from vcpe.resources import resource
from vcpe.spec.plan import Trial

DAEMON = "tracer"
_TRACEFS = "/sys/kernel/tracing"
# The mount is in a namespace of its own, so it ends with the command.
WITH_TRACEFS = (
    *("unshare", "--mount", "sh", "-ec"),
    *(f'mountpoint -q {_TRACEFS} || mount -t tracefs tracefs {_TRACEFS}; exec "$@"', "sh"),
)
_REMOVE = words(*WITH_TRACEFS, "sh", "-c", f"[ ! -d {_TRACEFS}/instances/vcpe ] || rmdir {_TRACEFS}/instances/vcpe")
_SLICES_KEPT = 200


class _Kept(Model):
    unix_lead_ns: int  # over the trace's clock
    pages: dict[int, str]  # by CPU


class _Told(Model):
    formats: dict[str, str]
    windows: dict[str, _Kept]  # without those that lost events


def _fifo(host: Host) -> str:
    return str(daemons.log_path(host.state_dir, DAEMON).with_name("windows"))


def start(host: Host, trial: Trial, audit: Audit, machine: Machine) -> Watch:
    watch = Watch.of_node(None if audit.local else machine.vars.address)
    options = [f"--longest={2 * longest_s(trial.traffic) + 600:.0f}", f"--fifo={_fifo(host)}"]
    options += ["--virtual"] * audit.host.virtual + ["--cpus", *map(str, datapath_cpus(audit))]
    if watch.node_address:
        options += [f"--clock-port={CLOCK_PORT}", f"--token={watch.token}", *["--ipv6"] * (":" in watch.node_address)]
    program = resource("roles/tester/files/tracer.py").read_text()
    daemon = Daemon(
        name=DAEMON,
        argv=(*WITH_TRACEFS, "python3", "-I", "-S", "-c", program, *options),
        service=machine.uses_services,
        whole_log=True,
        cpus=spare_cpus(audit, machine),
        ready=("grep", "-qsx", "tracing", str(daemons.log_path(host.state_dir, DAEMON))),
        afterwards=_REMOVE,
    )
    if not host.succeeds(words(*WITH_TRACEFS, "test", "-d", f"{_TRACEFS}/events/sched/sched_switch")):
        raise host.error("cannot trace: tracefs cannot be mounted here, or has no scheduler events. Turn trace off.")
    daemons.start(host, "tracer", daemon)
    daemons.await_ready(host, daemon, 120)
    return watch


def _request(host: Host, windows: Sequence[Window], last: bool) -> str:
    request = {"windows": {it.name: it.span_ns for it in windows if not it.frame.is_held}, "last": last}
    return f"printf '%s\\n' {words(json.dumps(request))} 1<>{words(_fifo(host))}"


def keep(host: Host, watch: Watch) -> None:
    """During a soak, before those windows are overwritten."""
    host.output(_request(host, watch.windows, last=False), "tell the tracer what to keep")


def stop(host: Host, audit: Audit, watch: Watch) -> Trace:
    ending = f"{_request(host, watch.windows, last=True)}\n{daemons.ended_log_script(host, DAEMON, 240)}"
    last = host.output(ending, "read the trace", 300).rstrip().rpartition("\n")[2]
    if not last.startswith("{") or not last.endswith("}"):
        raise host.error(f"the tracer ended without its events. {daemons.log_tail(host, DAEMON)}")
    parts.clear(host, "tracer")
    told, path = _Told.model_validate_json(last), datapath_of(audit)
    decoder, frames = Decoder(told.formats.values()), []
    for window in watch.windows:
        kept = told.windows.get(window.name)
        pages = {cpu: zlib.decompress(base64.b64decode(it)) for cpu, it in kept.pages.items()} if kept else {}
        events = [event for cpu, own in pages.items() for event in decoder.events(cpu, own)]
        frames.append(explain(window, events if kept else None, kept.unix_lead_ns if kept else 0, path))
    return Trace(cpus=tuple(sorted(path.cpus)), frames=tuple(frames))


def datapath_of(audit: Audit) -> Datapath:
    switch = [it.tid for it in audit.workers if it.of == "switch"]
    return Datapath(
        cpus=frozenset(datapath_cpus(audit)),
        workers={it.tid: "the switch" if it.of == "switch" else it.of for it in audit.workers},
        sleeping_switch=switch[0] if switch and audit.datapath == "userspace" else None,
        in_kernel=forwards_in_kernel(audit),
        has_guests=audit.runtime != "namespace",
        is_virtual=audit.host.virtual,
    )


def explain(window: Window, events: Sequence[Event] | None, unix_lead_ns: int, path: Datapath) -> LateFrame:
    frame = window.frame
    delay_ns, error_ns = frame.delay_ns, frame.clock_error_ns
    if frame.is_held:
        return frame.model_copy(update={"shares": (DelayShare(kind="tester", name=SENT_LATE, ns=delay_ns),)})
    if events is None:
        return frame.model_copy(update={"shares": blame.shares_of([], delay_ns, blame.OVERWRITTEN)})
    began_ns, ended_ns, sent_ns = (ns - unix_lead_ns for ns in (*window.span_ns, window.sent_ns))
    scene = Scene(events, began_ns, ended_ns, path)
    blamed = list(blame.waited_for(scene.stalls(), sent_ns, delay_ns, window.usual_ns, error_ns))
    unexplained_ns = delay_ns - sum(it.ended_ns - it.began_ns for it in blamed)
    shares = blame.shares_of(blamed, delay_ns, blame.CLOCKS if 4 * error_ns > unexplained_ns else blame.NO_EVIDENCE)
    margin_ns = delay_ns // 4 + error_ns
    shown = sent_ns - margin_ns, sent_ns + delay_ns + margin_ns
    around = [span for spans in scene.spans.values() for span in clipped(spans, *shown) if span.name != IDLE]
    slices = {"waits": _slices(blamed, sent_ns), "timeline": _slices(around, sent_ns)}
    return frame.model_copy(update={"shares": shares, **slices})


def _slices(spans: Sequence[Span], sent_ns: int) -> tuple[Slice, ...]:
    longest = sorted(spans, key=lambda it: it.began_ns - it.ended_ns)[:_SLICES_KEPT]
    return tuple(
        Slice(kind=it.kind, name=it.name, cpu=it.cpu, at_ns=it.began_ns - sent_ns, ns=it.ended_ns - it.began_ns)
        for it in sorted(longest)
    )
