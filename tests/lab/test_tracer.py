"""The tracer alone, against the kernel's own reading of the same events."""

import base64
import json
import re
import sys
import zlib

import pytest

from support import ROOT
from support.lab import succeed
from vcpe.measure.tracing.pages import Decoder
from vcpe.measure.tracing.tracer import WITH_TRACEFS

pytestmark = [pytest.mark.lab, pytest.mark.untimed]

# In an instance of another name. The pause makes a time that is too long for an event's own header.
RECORD = """
import json, os, socket, sys, time, tracer
tracer.INSTANCE = tracer.INSTANCE.with_name("vcpe-test")
cpu, overflows = min(os.sched_getaffinity(0)), sys.argv[1] == "overflows"
os.sched_setaffinity(0, [cpu])
try:
    every, formats = tracer.begin([cpu], virtual=True)
    if overflows:
        tracer._write(f"per_cpu/cpu{cpu}/buffer_size_kb", 16)
    for pause_s in (0, 0.2):
        tracer._write("tracing_on", 0), time.sleep(pause_s), tracer._write("tracing_on", 1)
        [time.sleep(0.0002) for _ in range(200)]
    with socket.socket(type=socket.SOCK_DGRAM) as link:
        link.bind(("127.0.0.1", 0)), link.sendto(b"x", link.getsockname())
    tracer._write("tracing_on", 0)
    text = (tracer.INSTANCE / f"per_cpu/cpu{cpu}/trace").read_text()
    file = os.open(tracer.INSTANCE / f"per_cpu/cpu{cpu}/trace_pipe_raw", os.O_RDONLY | os.O_NONBLOCK)
    pages = tracer.Pages({cpu: file}, os.sysconf("SC_PAGE_SIZE"))
    pages.take(cpu, gently=False)
    os.close(file)
    cuts = [pages.cut(since_ns, time.monotonic_ns()) for since_ns in (0, time.monotonic_ns())]
    print(json.dumps({"formats": formats, "text": text, "cuts": [it and tracer._packed(it[cpu]) for it in cuts]}))
finally:
    tracer._remove()
"""


def record(how):
    return json.loads(succeed(*WITH_TRACEFS, sys.executable, "-B", "-c", RECORD, how, cwd=ROOT / "roles/tester/files"))


def test_pages_decode_to_the_events_that_the_kernel_prints():
    told = record("fits")
    events = list(Decoder(told["formats"].values()).events(0, zlib.decompress(base64.b64decode(told["cuts"][0]))))
    printed = re.findall(r"(?m)^.{16}-(\d+) +\[\d+] \S+ +(\d+)\.(\d{6}): (\w+): (.*)", told["text"])

    assert len(events) == len(printed) > 1000
    for event, (pid, seconds, micros, name, rest) in zip(events, printed, strict=True):
        assert (event.name, event.fields["common_pid"]) == (name, int(pid))
        assert event.ns == pytest.approx(1000 * int(seconds + micros), abs=500)
        for field in event.fields.keys() & {"comm", "pid", "prev_comm", "next_pid", "name", "runtime", "expires"}:
            assert f"{field}={event.fields[field]}" in rest
    assert "(no_device)" in {event.fields["dev_name"] for event in events if event.name == "napi_poll"}


def test_a_window_whose_events_were_overwritten_is_not_given():
    whole, newest = record("overflows")["cuts"]
    assert (whole, bool(newest)) == (None, True)
