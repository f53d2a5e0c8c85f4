"""What a cell's delay and loss would do to a G.711 call, and how much of the usual budgets they take."""

from vcpe.model import Model
from vcpe.records.pool import Pool

PACKETISATION_MS, JITTER_BUFFER_MS = 20, 40
G114_MS = 150
_Y1541_MEAN_MS, _Y1541_PDV_MS, _Y1541_LOSS = 100, 50, 1e-3
G114, Y1541 = "G.114", "Y.1541 class 0"
# By metric: a limit in microseconds or percent, and its source.
BUDGETS = {
    "latency_max": (1000.0 * G114_MS, G114),
    "latency_mean": (1000.0 * _Y1541_MEAN_MS, Y1541),
    "pdv": (1000.0 * _Y1541_PDV_MS, Y1541),
    "loss": (100 * _Y1541_LOSS, Y1541),
}


class Voice(Model):
    r: float
    mos: float
    g114_percent: float  # of the 150 ms, taken by the maximum latency
    y1541_class_0: bool

    @property
    def scores(self) -> dict[str, float]:
        """By metric."""
        return {"mos": self.mos, "r_factor": self.r}


def r_factor(mouth_to_ear_ms: float, loss_percent: float) -> float:
    """G.107's E-model, with Cole and Rosenbluth's fit for delay, and G.113's figures for concealed G.711."""
    delay = 0.024 * mouth_to_ear_ms + 0.11 * max(0, mouth_to_ear_ms - 177.3)
    return 93.2 - delay - 95 * loss_percent / (loss_percent + 25.1)


def mos(r: float) -> float:
    return max(1, 1 + 0.035 * r + 7e-6 * r * (r - 60) * (100 - r)) if r > 0 else 1


def rate_call(latency: Pool, loss_percent: float) -> Voice:
    """Each frame is played a buffer's length after the quickest would arrive. A later one is as good as lost."""
    playout_ns = latency.min_ns + JITTER_BUFFER_MS * 1e6
    late_percent = (100 - loss_percent) * latency.count_above(playout_ns) / latency.count
    r = r_factor(PACKETISATION_MS + playout_ns / 1e6, loss_percent + late_percent)
    within = (
        latency.mean_ns <= _Y1541_MEAN_MS * 1e6,
        latency.figure_ns("pdv") <= _Y1541_PDV_MS * 1e6,
        loss_percent <= 100 * _Y1541_LOSS,
    )
    return Voice(
        r=round(r, 1),
        mos=round(mos(r), 2),
        g114_percent=round(100 * latency.max_ns / 1e6 / G114_MS, 3),
        y1541_class_0=all(within),
    )
