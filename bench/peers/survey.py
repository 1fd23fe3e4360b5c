#!/usr/bin/env python3
"""Time myriad and every peer on the same work, on one core, in one run.

    survey.py --myriad bin/myriad --rscript PATH [WORKLOAD ...]

Prints a Markdown table of microseconds for one epoch of one run, with myriad's lead in brackets. Start-up is left out
everywhere. A dash means that the program lacks the optimizer or shortcuts.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import threadpoolctl

from compare import time_sweep, write_sweep
from workloads import GENERAL, STANDARD, Workload


def timed(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def per_epoch(seconds_for: Callable[[int], float], most: int) -> float:
    """The slope of time against epochs, from a run of one epoch and a run that is half a second longer, or whole."""
    shortest, epochs = min(seconds_for(1) for _ in range(2)), 2
    while (longer := seconds_for(epochs)) < shortest + 0.5 and epochs < most:
        epochs = min(4 * epochs, most)
    return (min(longer, seconds_for(epochs)) - shortest) / (epochs - 1)


class Survey:
    """Each method gives one program's seconds for one epoch of one run, or None."""

    def __init__(self, work: Workload, options: argparse.Namespace, folder: Path) -> None:
        self.work, self.options, self.folder = work, options, folder
        self.x, self.y = work.data()
        write_sweep(work, self.x, self.y, folder)

    def sweep(self, device: str, runs: int, epochs: int) -> float:
        options = argparse.Namespace(myriad=self.options.myriad, device=device, threads=1)
        return time_sweep(options, self.folder, runs, epochs)[0]

    def myriad(self) -> float:
        size = self.work.cpu
        startup = min(self.sweep("cpu", 1, 1) for _ in range(3))
        return (min(self.sweep("cpu", size.runs, size.epochs) for _ in range(2)) - startup) / size.runs / size.epochs

    def jax(self) -> float:
        import jax_peer

        return jax_peer.measure(self.work, self.x, self.y, on_gpu=False).seconds_per_epoch

    def pytorch(self) -> float:
        import torch_peer

        def stacked(runs: int) -> float:
            train = partial(torch_peer.train, self.work, self.x, self.y, runs)
            return per_epoch(lambda epochs: timed(partial(train, epochs)), self.work.cpu.epochs) / runs

        return min(stacked(runs) for runs in {max(1, self.work.cpu.runs // share) for share in (2, 16, 64)})

    def scikit_learn(self) -> float | None:
        from sklearn.neural_network import MLPRegressor

        work = self.work
        if work.optimizer == "scg" or work.shortcuts:
            return None

        def fit(epochs: int) -> float:
            model = MLPRegressor(
                hidden_layer_sizes=work.sizes[1:-1], activation="tanh", solver=work.optimizer, alpha=0, momentum=0,
                batch_size=work.batch, learning_rate_init=work.rate, max_iter=epochs, n_iter_no_change=epochs,
            )  # fmt: skip
            with warnings.catch_warnings(action="ignore"):  # that it has not converged
                return timed(lambda: model.fit(self.x, self.y.squeeze()))

        return per_epoch(fit, work.cpu.epochs)

    def rsnns(self) -> float | None:
        work = self.work
        if work.shortcuts or work.optimizer == "adam" or work.batch > 1:
            return None
        hidden = "x".join(map(str, work.sizes[1:-1]))
        script = Path(__file__).with_name("rsnns_peer.R")
        command = [self.options.rscript, script, self.folder / "data.csv", work.sizes[-1], hidden, work.optimizer]

        def fit(epochs: int) -> float:
            return float(subprocess.check_output([str(word) for word in (*command, work.rate, work.init, epochs)]))

        return per_epoch(fit, 10 * work.cpu.epochs)

    def gorgonia(self) -> float:
        return per_epoch(partial(self.sweep, "reference", 1), self.work.cpu.epochs)


PEERS: dict[str, Callable[[Survey], float | None]] = {
    "JAX, tuned": Survey.jax,
    "PyTorch, batched": Survey.pytorch,
    "scikit-learn": Survey.scikit_learn,
    "RSNNS": Survey.rsnns,
    "Gorgonia's tape machine": Survey.gorgonia,
}


def figure(value: float) -> str:
    return np.format_float_positional(value, precision=3, fractional=False, trim="-")


def main() -> None:
    by_name = {work.name: work for work in STANDARD + GENERAL if work.optimizer != "lm"}  # only JAX has a peer for lm
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=", ".join(by_name))
    parser.add_argument("--myriad", default="myriad")
    parser.add_argument("--rscript", default="Rscript", help="an Rscript that has RSNNS")
    options = parser.parse_args()
    if unknown := set(options.workloads) - set(by_name):
        parser.error(f"unknown workload: {', '.join(sorted(unknown))}")
    # The peers are imported after this, so that they size their thread pools to the one core.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-1:])
    os.environ["JAX_PLATFORMS"] = "cpu"
    threadpoolctl.threadpool_limits(1)  # NumPy is loaded already
    print(f"| Workload | myriad | {' | '.join(PEERS)} |\n|{'---|' * (len(PEERS) + 2)}")
    for work in [by_name[name] for name in options.workloads] or [work for work in STANDARD if work.name in by_name]:
        with tempfile.TemporaryDirectory() as folder:
            survey = Survey(work, options, Path(folder))
            ours = survey.myriad()
            theirs = [measure(survey) for measure in PEERS.values()]
        cells = ["–" if seconds is None else f"{figure(seconds * 1e6)} ({figure(seconds / ours)}×)" for seconds in theirs]
        print(f"| {work.name} | {figure(ours * 1e6)} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
