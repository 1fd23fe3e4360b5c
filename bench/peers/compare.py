#!/usr/bin/env python3
"""Time `myriad sweep` beside JAX on the same work, on the same cores or the same GPU.

    compare.py --myriad bin/myriad [--device cuda] [--threads 2] [WORKLOAD ...]

Needs jax, optax and numpy. Start-up (reading, compiling) is left out on both sides and printed apart;
myriad's cost per run, writing its results included, is counted. Exits 1 where a goal is missed or
myriad's median training loss is more than 10% above the peer's.
"""

from __future__ import annotations

import argparse
import csv
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from workloads import GENERAL, STANDARD, Timing, Workload

# On a GPU myriad trains this many times a workload's runs, so that the time dwarfs the jitter in starting the driver.
GPU_REPEATS = 4


def write_sweep(work: Workload, x: np.ndarray, y: np.ndarray, folder: Path) -> None:
    inputs, targets = ([f"{name}{i}" for i in range(part.shape[1])] for name, part in (("x", x), ("y", y)))
    np.savetxt(folder / "data.csv", np.hstack([x, y]), "%.3f", ",", header=",".join(inputs + targets), comments="")
    stochastic = f"batch = {work.batch}\nrate = {work.rate}\n" if work.batch else ""
    (folder / "sweep.toml").write_text(f"""\
[data]
path = "data.csv"
target = {json.dumps(targets)}
task = "regression"
split = [1.0, 0.0, 0.0]
scale = "none"

[network]
hidden = "{"x".join(map(str, work.sizes[1:-1]))}"
activation = "tanh"
shortcuts = {json.dumps(work.shortcuts)}
init = {work.init}

[train]
optimizer = "{work.optimizer}"
loss = "squared"
stop = "none"
{stochastic}""")


def time_sweep(options: argparse.Namespace, folder: Path, seeds: int, epochs: int, *flags: str) -> tuple[float, str]:
    out = tempfile.mkdtemp(dir=folder)
    command = [options.myriad, "sweep", str(folder / "sweep.toml"), "--out", out, "--device", options.device, *flags]
    command += ["--set", f"seeds={seeds}", "--set", f"train.epochs={epochs}"]
    if options.device == "cpu":
        command += ["--threads", str(options.threads)]
    began = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"myriad sweep failed: {done.stderr.strip()}")
    return time.perf_counter() - began, out


@dataclass(frozen=True)
class Sweep:
    """A workload written to a folder, with its kernels compiled."""

    work: Workload
    folder: Path
    runs: int
    epochs: int
    cold_startup: float


def prepare(options: argparse.Namespace, parent: Path, work: Workload) -> Sweep:
    on_gpu = options.device != "cpu"
    runs, epochs = (GPU_REPEATS * work.gpu.runs, work.gpu.epochs) if on_gpu else (work.cpu.runs, work.cpu.epochs)
    folder = Path(tempfile.mkdtemp(dir=parent))
    write_sweep(work, *work.data(), folder)
    cold_startup = time_sweep(options, folder, 1, 1)[0]
    if on_gpu:  # many runs get another kernel, which a small shard of them compiles and checks
        time_sweep(options, folder, runs, epochs, "--shard", f"0/{min(runs, 256)}")
    return Sweep(work, folder, runs, epochs, cold_startup)


def time_myriad(options: argparse.Namespace, sweep: Sweep) -> Timing:
    name, on_gpu = sweep.work.name, options.device != "cpu"
    startup = min(time_sweep(options, sweep.folder, 1, 1)[0] for _ in range(2))
    seconds, out = min(time_sweep(options, sweep.folder, sweep.runs, sweep.epochs) for _ in range(1 if on_gpu else 2))
    records = csv.DictReader(subprocess.check_output([options.myriad, "results", out], text=True).splitlines())
    epochs, losses = np.array([(record["epochs"], record["train_loss"] or "nan") for record in records], float).T
    shutil.rmtree(sweep.folder)
    if len(losses) != sweep.runs or not np.isfinite(losses).all():
        sys.exit(f"{name}: expected {sweep.runs} runs, each with a finite loss")
    if seconds < 1.5 * startup:
        sys.exit(f"{name}: start-up hides the training time; raise the workload's runs")
    timing = Timing((seconds - startup) / epochs.sum(), sweep.cold_startup, float(np.median(losses)))
    print(
        f"{name:16} myriad: {timing.seconds_per_epoch * 1e6:.4g} us per run-epoch"
        f" ({sweep.runs} runs in {seconds:.2f} s, of which start-up {startup:.2f} s)",
        flush=True,
    )
    return timing


def compare(work: Workload, ours: Timing, options: argparse.Namespace) -> tuple[float, bool]:
    import jax_peer  # after the affinity is set, so that XLA sizes its thread pool to it

    on_gpu = options.device != "cpu"
    goal = options.goal or (work.gpu if on_gpu else work.cpu).goal
    peer = jax_peer.measure(work, *work.data(), on_gpu)
    ratio = peer.seconds_per_epoch / ours.seconds_per_epoch
    print(
        f"{work.name:16} {ratio:5.2f}x (goal {goal}x)"
        f"  us per run-epoch {ours.seconds_per_epoch * 1e6:.4g} / {peer.seconds_per_epoch * 1e6:.4g}"
        f"  loss {ours.median_loss:.4g} / {peer.median_loss:.4g}"
        f"  start-up {ours.startup_seconds:.2f} s / {peer.startup_seconds:.2f} s",
        flush=True,
    )
    return ratio, ratio >= goal and ours.median_loss <= 1.1 * peer.median_loss


def main() -> None:
    by_name = {work.name: work for work in STANDARD + GENERAL}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=", ".join(by_name))
    parser.add_argument("--myriad", default="myriad")
    parser.add_argument("--device", default="cpu", choices=("cpu", "cuda"))
    parser.add_argument("--threads", type=int, default=1, help="cores that each side gets on the CPU")
    parser.add_argument("--goal", type=float, help="a ratio to use in place of each workload's own")
    options = parser.parse_args()
    if unknown := set(options.workloads) - set(by_name):
        parser.error(f"unknown workload: {', '.join(sorted(unknown))}")
    if options.device == "cpu":
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-options.threads :])
        os.environ["JAX_PLATFORMS"] = "cpu"
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    chosen = [by_name[name] for name in options.workloads] or list(STANDARD)
    with tempfile.TemporaryDirectory() as parent:
        with ThreadPoolExecutor(1 if options.device == "cpu" else len(chosen)) as pool:
            sweeps = list(pool.map(partial(prepare, options, Path(parent)), chosen))
        ours = [time_myriad(options, sweep) for sweep in sweeps]
    print("each pair of figures is myriad / JAX", flush=True)
    outcomes = {work.name: compare(work, timing, options) for work, timing in zip(chosen, ours, strict=True)}
    print(", ".join(f"{name} {ratio:.2f}x{'' if met else ' (short)'}" for name, (ratio, met) in outcomes.items()))
    sys.exit(0 if all(met for _, met in outcomes.values()) else 1)


if __name__ == "__main__":
    main()
