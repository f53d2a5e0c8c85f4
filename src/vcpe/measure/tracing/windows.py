"""On the tester's host: which frames to explain, and when they were under way by the node's clock."""

import secrets
from collections.abc import Iterator

from vcpe.host.shell import Host, words
from vcpe.model import Model
from vcpe.records.measurement import Measurement, StreamResult
from vcpe.records.times import times_ns
from vcpe.records.trace import LateFrame
from vcpe.resources import resource

FRAMES_EXPLAINED = 8
CLOCK_PORT = 8622
MADE_UP_PERIODS = 8  # as in the tester's pacer.h
_LEAD_IN_NS = (20_000_000, 500_000_000)

Bounds = tuple[int, int]  # the least and the most by which the node's clock is ahead of the tester's


class Window(Model):
    frame: LateFrame
    node_lead_ns: int
    lead_in_ns: int  # before the frame, in which what held it up may have begun
    usual_ns: int  # its stream's median latency

    @property
    def name(self) -> str:
        return f"{self.frame.sent_unix_ns}+{self.frame.delay_ns}"

    @property
    def sent_ns(self) -> int:
        """In the node's Unix time."""
        return self.frame.sent_unix_ns + self.node_lead_ns

    @property
    def span_ns(self) -> tuple[int, int]:
        """It goes on after the frame, since time that was stolen shows only in later events."""
        error_ns = self.frame.clock_error_ns
        return self.sent_ns - error_ns - self.lead_in_ns, self.sent_ns + self.frame.delay_ns + error_ns + _LEAD_IN_NS[0]


class Watch(Model):
    """Passes between the two hosts during an attempt."""

    node_address: str | None = None  # None where the node is the tester's host
    token: str = ""
    bounds: Bounds = (0, 0)  # when they were last read
    windows: tuple[Window, ...] = ()
    is_news: bool = False  # the tracer has yet to hear of one of them

    @classmethod
    def of_node(cls, address: str | None) -> "Watch":
        return cls(node_address=address, token=secrets.token_hex(12))

    def with_clock_read(self, host: Host) -> "Watch":
        if self.node_address is None:
            return self
        program = resource("roles/tester/files/ask_clock.py").read_text()
        ask = words("python3", "-I", "-S", "-c", program, self.node_address, CLOCK_PORT, self.token)
        if not (told := host.output(ask, f"ask {self.node_address} for its time").split()):
            raise host.error(
                f"the node's tracer does not answer at {self.node_address}, UDP port {CLOCK_PORT}, so its clock is "
                "unknown. Open that port, set the node's lab_address, or turn trace off."
            )
        return self.model_copy(update={"bounds": (int(told[0]), int(told[1]))})

    def after(self, host: Host, seen: Measurement) -> "Watch":
        """A frame that is new was sent since the clock was last read, so the lead then lay between the readings."""
        now = self.with_clock_read(host)
        least, most = min(*self.bounds, *now.bounds), max(*self.bounds, *now.bounds)
        known = {(it.frame.sent_unix_ns, it.frame.delay_ns): it for it in self.windows}
        windows = tuple(
            known.get((frame.sent_unix_ns, frame.delay_ns)) or _window(frame, stream, (least, most))
            for frame, stream in late_frames(seen)
        )
        return now.model_copy(update={"windows": windows, "is_news": not set(windows) <= set(self.windows)})


def _window(frame: LateFrame, stream: StreamResult, bounds: Bounds) -> Window:
    least, most = bounds
    return Window(
        frame=frame.model_copy(update={"clock_error_ns": (most - least + 1) // 2}),
        node_lead_ns=(least + most) // 2,
        lead_in_ns=min(max(_LEAD_IN_NS[0], round(3e9 / stream.pps)), _LEAD_IN_NS[1]),
        usual_ns=round(times_ns([stream]).get("latency_p50", 0)),
    )


def _candidates(seen: Measurement) -> Iterator[tuple[LateFrame, StreamResult]]:
    """The tester's own delay counts where it cost slots, and is longer than any frame's way through the device."""
    for stream in (*seen.streams, *seen.discarded_streams):
        held = [
            it
            for it in stream.held
            if stream.skipped and it.delay_ns > max(seen.max_ns or 0, MADE_UP_PERIODS * 1e9 / stream.pps)
        ]
        for frame in (*stream.worst, *held):
            own = stream.model_dump(include={"name", "tenant", "direction", "dscp"})
            yield LateFrame(**dict(frame), **own, is_held=frame in held), stream


def late_frames(seen: Measurement) -> list[tuple[LateFrame, StreamResult]]:
    """The worst first. Of frames that were under way at once, only the worst, since one stall delays them all."""
    chosen: list[tuple[LateFrame, StreamResult]] = []
    for frame, stream in sorted(_candidates(seen), key=lambda it: -it[0].delay_ns):
        if len(chosen) < FRAMES_EXPLAINED and not any(frame.overlaps(other) for other, _ in chosen):
            chosen.append((frame, stream))
    return chosen
