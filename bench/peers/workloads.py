"""The work on which myriad and its peers are compared."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Size:
    runs: int
    epochs: int
    goal: float  # how many times the peer's throughput


@dataclass(frozen=True)
class Timing:
    seconds_per_epoch: float  # one epoch of one run
    startup_seconds: float
    median_loss: float


@dataclass(frozen=True)
class Workload:
    name: str
    optimizer: str  # scg, lm, sgd or adam
    sizes: tuple[int, ...]  # inputs, hidden layers, outputs
    rows: int
    cpu: Size
    gpu: Size
    batch: int = 0  # 0 is the full batch; otherwise it divides rows
    rate: float = 0.0
    init: float = 0.3
    shortcuts: bool = False

    def data(self) -> tuple[np.ndarray, np.ndarray]:
        """A noisy nonlinear regression, rounded so that a CSV file holds it exactly."""
        random = np.random.default_rng(0)
        x = random.uniform(-1, 1, (self.rows, self.sizes[0]))
        relevant = min(5, self.sizes[0])
        y = np.sin(x[:, :relevant] @ random.normal(0, 1, (relevant, self.sizes[-1])))
        y += random.normal(0, 0.3, y.shape)
        return x.round(3).astype("f4"), y.round(3).astype("f4")


STANDARD = (
    Workload("small-scg", "scg", (10, 10, 1), 400, Size(4096, 200, 3), Size(131072, 1000, 5)),
    Workload("shortcut-scg", "scg", (2, 5, 5, 5, 1), 194, Size(4096, 200, 3.5), Size(131072, 1500, 6), shortcuts=True),
    Workload("online-sgd", "sgd", (10, 10, 1), 400, Size(4096, 100, 5), Size(262144, 750, 20), batch=1, rate=0.01),
    Workload(
        "tabular-adam", "adam", (64, 64, 64, 10), 1792, Size(128, 20, 1.5), Size(8192, 100, 2.5),
        batch=64, rate=0.001, init=0.1,
    ),
    Workload("wide-scg", "scg", (784, 256, 10), 10000, Size(2, 25, 2), Size(64, 100, 1.5), init=0.03),
    Workload("small-lm", "lm", (8, 12, 1), 800, Size(512, 40, 3), Size(32768, 60, 3)),
    Workload("deep-lm", "lm", (6, 16, 16, 1), 2000, Size(64, 30, 2), Size(2048, 40, 2)),
)

# Shapes of other kinds, to show that the speed is general.
GENERAL = (
    Workload("odd-scg", "scg", (13, 17, 3), 777, Size(1024, 100, 2), Size(32768, 500, 2)),
    Workload("deep-scg", "scg", (9, 21, 11, 7, 2), 1000, Size(512, 100, 2), Size(16384, 300, 2)),
    Workload("inputs50-sgd", "sgd", (50, 10, 1), 400, Size(2048, 100, 2), Size(65536, 300, 2), batch=1, rate=0.01, init=0.1),
    Workload("batch8-adam", "adam", (12, 16, 2), 512, Size(2048, 50, 2), Size(65536, 300, 2), batch=8, rate=0.001),
    Workload("long-scg", "scg", (20, 24, 1), 100000, Size(16, 30, 2), Size(512, 60, 2), init=0.2),
    Workload("inputs-lm", "lm", (21, 9, 1), 1300, Size(128, 30, 2), Size(8192, 40, 2)),
    Workload("layers-lm", "lm", (3, 11, 7, 5, 1), 450, Size(256, 40, 2), Size(8192, 40, 2)),
    Workload("tapered-lm", "lm", (5, 14, 9, 1), 1100, Size(128, 40, 2), Size(8192, 40, 2)),
    Workload("narrow-lm", "lm", (7, 6, 10, 6, 4, 1), 650, Size(192, 40, 2), Size(8192, 40, 2)),
)
