"""Sharing a frame's delay out among the stalls that it waited for.

No event tells where a frame was. But a frame that a stall held up arrives soon after that stall ends, or runs into
the next one. So the walk goes back from its arrival, from stall to stall, until more time has passed without one
than the whole way usually takes. A stall before that only coincided with the frame.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from vcpe.measure.tracing.stalls import Stall, clipped
from vcpe.measure.tracing.timeline import Span
from vcpe.records.trace import CauseKind, DelayShare

NO_EVIDENCE, OVERWRITTEN, CLOCKS = "no evidence", "its events were overwritten", "the error between the clocks"
_LEAST_SLACK_NS = 50_000
_LEAST_STALL, _LEAST_SHARE = 0.001, 0.01  # of a delay


def _placed(stall: Stall, point_ns: int) -> Stall:
    """As near to that point as the evidence lets it end."""
    if stall.is_work:
        return stall._replace(pieces=clipped(stall.pieces, stall.began_ns, point_ns) or stall.pieces)
    only = stall.pieces[0]
    if len(stall.pieces) > 1 or (by_ns := min(only.play_ns, only.ended_ns - point_ns)) <= 0:
        return stall
    return stall._replace(pieces=[only._replace(began_ns=only.began_ns - by_ns, ended_ns=only.ended_ns - by_ns)])


def waited_for(stalls: Sequence[Stall], sent_ns: int, delay_ns: int, usual_ns: int, error_ns: int) -> Iterator[Span]:
    """Only the time in which the frame was surely under way counts."""
    way_ns = min(3 * usual_ns + _LEAST_SLACK_NS, delay_ns // 4)
    first_ns, last_ns = sent_ns + error_ns, sent_ns + delay_ns - error_ns
    stalls = [
        it
        for it in stalls
        if it.ended_ns - it.began_ns >= _LEAST_STALL * delay_ns
        and it.ended_ns > first_ns
        # The tester holds a frame only between stamping and sending it.
        and (not it.of_tester or sent_ns <= it.began_ns <= sent_ns + way_ns)
    ]
    point_ns = released_ns = sent_ns + delay_ns + error_ns
    # A long stall leaves a backlog and cold caches, so the rest of the way takes longer than usual.
    slack_ns = max(way_ns, int(_LEAST_SHARE * delay_ns)) + 2 * error_ns

    def free_ns(stall: Stall) -> int:
        return max(0, point_ns - stall.ended_ns)

    def is_near(stall: Stall) -> bool:
        return stall.began_ns < point_ns and free_ns(stall) <= slack_ns

    def gain_ns(stall: Stall) -> int:
        return min(stall.ended_ns, point_ns) - max(stall.began_ns, first_ns) - free_ns(stall)

    while point_ns > first_ns:
        moved = ((_placed(it, point_ns), it) for it in stalls)
        near = [pair for pair in moved if pair[0].ended_ns <= released_ns and is_near(pair[0])]
        if not near:
            return
        stall, taken = max(near, key=lambda pair: gain_ns(pair[0]))
        # Stolen time whose place is open must not be counted in a second place.
        stalls = [it for it in stalls if not (it.pieces[0].play_ns and it.pieces[0] in taken.pieces)]
        yield from clipped(stall.pieces, first_ns, min(point_ns, last_ns))
        slack_ns -= free_ns(stall)
        point_ns, released_ns = stall.began_ns, stall.ended_ns


def shares_of(spans: Sequence[Span], delay_ns: int, rest: str = NO_EVIDENCE) -> tuple[DelayShare, ...]:
    """They add up to the delay, and the largest comes first."""
    sums: Counter[tuple[CauseKind, str, int | None]] = Counter()
    for span in spans:
        sums[span.kind, span.name, span.cpu] += span.ended_ns - span.began_ns
    sums = Counter({cause: ns for cause, ns in sums.items() if ns >= _LEAST_SHARE * delay_ns})
    sums["unknown", rest, None] = delay_ns - sums.total()
    return tuple(DelayShare(kind=kind, name=name, cpu=cpu, ns=ns) for (kind, name, cpu), ns in sums.most_common() if ns)
