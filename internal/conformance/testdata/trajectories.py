"""Writes trajectories.json: the weights that each optimizer reaches from snns.json on snns.csv, in float64.

Gradients are PyTorch's, and so are SGD, Adam and Rprop, and the activations and losses that it has. AdamW and
Lion, with their schedules, and Muon are optax's. The other methods are written here in their textbook form, with branches and
loops, and share nothing with myriad's traces.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import jax
import numpy as np
import optax
import torch
from torch import Tensor
from torch.nn import functional

torch.set_default_dtype(torch.float64)
jax.config.update("jax_enable_x64", True)
HERE = Path(__file__).parent
TABLE = torch.tensor(np.loadtxt(HERE / "snns.csv", delimiter=",", skiprows=1))
LAYERS = json.loads((HERE / "snns.json").read_text())["layers"]
START = torch.cat([torch.tensor(layer[part]).flatten() for layer in LAYERS for part in ("weights", "bias")])
FAN_IN = torch.tensor([4.0] * 16 + [5.0] * 5)
EPOCHS = (1, 2, 4, 15)
ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "tanh": torch.tanh,
    "gelu": partial(functional.gelu, approximate="tanh"),
    "silu": functional.silu,
}


class Objective:
    def __init__(self, activation: str, output: str, choices: dict[str, Any], epochs: int) -> None:
        self.activate, self.squashes = ACTIVATIONS[activation], output == "tanh"
        self.choices, self.epochs, self.band = choices, epochs, 0.9

    def net(self, w: Tensor, rows: Tensor) -> Tensor:
        return self.activate(rows[:, :3] @ w[:12].view(4, 3).T + w[12:16]) @ w[16:20] + w[20]

    def errors(self, w: Tensor, rows: Tensor = TABLE) -> Tensor:
        net = self.net(w, rows)
        if not self.squashes:
            return net - rows[:, 3]
        return torch.tanh(net) + self.choices.get("prime_offset", 0) * (net - net.detach()) - rows[:, 3]

    def __call__(self, w: Tensor, rows: Tensor = TABLE) -> Tensor:
        e, kind = self.errors(w, rows), self.choices.get("loss")
        if kind == "exponential":
            alpha = self.choices["alpha"]
            loss = (torch.exp(alpha * (e**2 - self.band**2)) - np.exp(-alpha * self.band**2)).mean()
        elif kind == "huber":
            loss = functional.huber_loss(e, torch.zeros_like(e), delta=self.choices["huber_delta"])
        elif kind == "cross-entropy":  # a sigmoid is the softmax of 0 and its net input
            logits = functional.pad(self.net(w, rows)[:, None], (1, 0))
            loss = functional.cross_entropy(logits, (rows[:, 3] > 0).long(), label_smoothing=self.choices["label_smoothing"])
        else:
            loss = (e**2).mean() + self.choices.get("variance_weight", 0) * e.abs().var(correction=0)
        return loss + self.choices.get("decay", 0) * (w @ w) / 2

    def gradient(self, w: Tensor) -> Tensor:
        return torch.func.grad(self)(w)

    def narrow(self, w: Tensor) -> None:
        if self.errors(w).abs().max() < self.band:
            self.band /= 2


def from_pytorch(make: Callable[[list[Tensor]], torch.optim.Optimizer]) -> Callable[[Objective], Iterator[Tensor]]:
    def method(f: Objective) -> Iterator[Tensor]:
        w = START.clone().requires_grad_()
        optimizer = make([w])
        while True:
            for rows in TABLE.split(f.choices.get("batch", len(TABLE))):
                optimizer.zero_grad()
                f(w, rows).backward()
                optimizer.step()
            f.narrow(w)
            yield w.detach().clone()

    return method


def in_float64(schedule: optax.Schedule) -> optax.Schedule:
    """optax counts steps in int32, from which a schedule would make a float32."""
    return lambda count: schedule(np.int64(count))


def from_optax(make: Callable[[int], optax.GradientTransformation]) -> Callable[[Objective], Iterator[Tensor]]:
    """make takes the number of steps in the run."""

    def method(f: Objective) -> Iterator[Tensor]:
        w, batches = START.numpy(), TABLE.split(f.choices["batch"])
        optimizer = make(f.epochs * len(batches))
        state = optimizer.init(w)
        while True:
            for rows in batches:
                update, state = optimizer.update(torch.func.grad(f)(torch.tensor(w), rows).numpy(), state, w)
                w = w + np.asarray(update)
            yield torch.tensor(w)

    return method


def muon(f: Objective) -> Iterator[Tensor]:
    """optax's, whose matrices have a row for each input."""
    flat = START.numpy()
    w = [flat[:12].reshape(4, 3).T, flat[12:16], flat[16:20, None], flat[20:]]
    decay = f.choices["weight_decay"]
    optimizer = optax.contrib.muon(f.choices["rate"], beta=f.choices["momentum"], weight_decay=decay, adam_weight_decay=decay)
    state = optimizer.init(w)
    while True:
        for rows in TABLE.split(f.choices["batch"]):
            g = torch.func.grad(f)(torch.tensor(flat), rows).numpy()
            update, state = optimizer.update([g[:12].reshape(4, 3).T, g[12:16], g[16:20, None], g[20:]], state, w)
            w = optax.apply_updates(w, update)
            flat = np.concatenate([np.asarray(part).T.flatten() for part in w])
        yield torch.tensor(flat)


def marquardt(f: Objective) -> Iterator[Tensor]:
    """Stores the Jacobian, and solves by LU."""
    w, mu, nu, eye = START, f.choices["damping"], 2.0, torch.eye(21)
    while True:
        g, jacobian = f.gradient(w), torch.func.jacrev(f.errors)(w)
        curvature = 2 * jacobian.T @ jacobian / len(TABLE) + f.choices["decay"] * eye
        step = -torch.linalg.solve(curvature + mu * eye, g)
        fit = float(2 * (f(w) - f(w + step)) / (step @ (mu * step - g)))
        if fit > 0:
            w, mu, nu = w + step, mu * max(1 / 3, 1 - (2 * fit - 1) ** 3), 2.0
        else:
            mu, nu = mu * nu, 2 * nu
        yield w


def quickprop(f: Objective) -> Iterator[Tensor]:
    w, steps, old, mu = START.clone(), torch.zeros(21), torch.zeros(21), f.choices["growth"]
    while True:
        slopes = -f.gradient(w)
        for i, (slope, last, step) in enumerate(zip(slopes.tolist(), old.tolist(), steps.tolist(), strict=True)):
            linear, sign = f.choices["rate"] / FAN_IN[i] * slope, np.sign(step)
            if step == 0:
                steps[i] = linear
                continue
            steps[i] = mu * step if sign * slope > sign * last * mu / (1 + mu) else step * slope / (last - slope)
            if sign * slope > 0:
                steps[i] += linear
        w, old = w + steps, slopes
        yield w


def scg(f: Objective) -> Iterator[Tensor]:
    w, damping = START, 1e-6
    g = f.gradient(w)
    p = -g
    while True:
        if f.choices.get("curvature") == "exact":
            s = torch.autograd.functional.hessian(f, w) @ p
        else:
            sigma = f.choices["sigma"] / p.norm()
            s = (f.gradient(w + sigma * p) - g) / sigma
        theta, kappa, mu = float(p @ s), float(p @ p), float(-p @ g)
        if theta + damping * kappa <= 0:
            damping = -2 * theta / kappa
        delta = theta + damping * kappa
        fit = float(2 * delta * (f(w) - f(w + mu / delta * p)) / mu**2)
        if fit >= 0:
            w = w + mu / delta * p
            new = f.gradient(w)
            p, g = -new + p * (new @ new - new @ g) / mu, new
        if fit >= 0.75:
            damping /= 4
        elif fit < 0.25:
            damping += delta * (1 - fit) / kappa
        yield w


def lbfgs(f: Objective) -> Iterator[Tensor]:
    """Builds the inverse Hessian as a dense matrix from the last eight pairs."""
    w, t, eye = START, 1.0, torch.eye(21)
    g = f.gradient(w)
    pairs: list[tuple[Tensor, Tensor]] = []
    scale = 1 / max(1.0, float(g.norm()))
    while True:
        inverse = scale * eye
        for s, y in pairs[-8:]:
            left = eye - torch.outer(s, y) / (s @ y)
            inverse = left @ inverse @ left.T + torch.outer(s, s) / (s @ y)
        p = -inverse @ g
        while (rise := float(f(w + t * p) - f(w))) > 1e-4 * t * (slope := float(p @ g)):
            t = float(np.clip(-slope * t**2 / (2 * (rise - slope * t)), 0.1 * t, 0.5 * t))
            yield w
        s, y = t * p, f.gradient(w + t * p) - g
        w, g, t = w + s, g + y, 2 * t
        if s @ y > 0:
            pairs.append((s, y))
            scale, t = float(s @ y / (y @ y)), 1.0
        yield w


ORDERED = {"shuffle": False}
# A case is a name, the hidden and output units, the training keys, and the same method here.
CASES: list[tuple[str, str, dict[str, Any], Callable[[Objective], Iterator[Tensor]]]] = [
    (
        "sgd by rows", "tanh linear", {"optimizer": "sgd", "batch": 1, "rate": 0.05, **ORDERED},
        from_pytorch(lambda w: torch.optim.SGD(w, lr=0.05)),
    ),
    (
        "sgd with momentum", "tanh linear", {"optimizer": "sgd", "batch": 7, "rate": 0.03, "momentum": 0.9, "decay": 0.01, **ORDERED},
        from_pytorch(lambda w: torch.optim.SGD(w, lr=0.03, momentum=0.9)),
    ),
    (
        "adam exponential", "tanh tanh", {"optimizer": "adam", "batch": 33, "rate": 0.1, "loss": "exponential", "alpha": 0.5, **ORDERED},
        from_pytorch(lambda w: torch.optim.Adam(w, lr=0.1)),
    ),
    (
        "adamw cosine gelu huber", "gelu linear",
        {
            "optimizer": "adam", "batch": 12, "rate": 0.05, "beta1": 0.8, "beta2": 0.95, "epsilon": 1e-3, "weight_decay": 0.1,
            "schedule": "cosine", "warmup": 0.5, "loss": "huber", "huber_delta": 0.4, **ORDERED,
        },
        from_optax(lambda steps: optax.adamw(
            in_float64(optax.warmup_cosine_decay_schedule(0, 0.05, 2, steps)), b1=0.8, b2=0.95, eps=1e-3, weight_decay=0.1,
        )),
    ),
    (
        "lion linear silu smoothing", "silu sigmoid",
        {
            "optimizer": "lion", "batch": 8, "rate": 0.02, "weight_decay": 0.3, "schedule": "linear",
            "loss": "cross-entropy", "label_smoothing": 0.2, **ORDERED,
        },
        from_optax(lambda steps: optax.lion(in_float64(optax.linear_schedule(0.02, 0, steps)), weight_decay=0.3)),
    ),
    ("rprop", "tanh linear", {"optimizer": "rprop"}, from_pytorch(lambda w: torch.optim.Rprop(w, lr=0.1, step_sizes=(0, 50)))),
    ("quickprop", "tanh tanh", {"optimizer": "quickprop", "rate": 1, "growth": 1.75, "prime_offset": 0.1, "decay": 1e-3}, quickprop),
    ("scg", "tanh linear", {"sigma": 0.02}, scg),
    ("scg exact minimum variance", "tanh tanh", {"curvature": "exact", "loss": "minimum-variance", "variance_weight": 1}, scg),
    ("lbfgs", "tanh linear", {"optimizer": "lbfgs"}, lbfgs),
    ("muon", "tanh linear", {"optimizer": "muon", "batch": 16, "rate": 0.03, "momentum": 0.9, "weight_decay": 0.2, **ORDERED}, muon),
    ("lm", "tanh linear", {"optimizer": "lm", "damping": 0.001, "decay": 0.001}, marquardt),  # its first two trials fail
]  # fmt: skip


def main() -> None:
    lines = []
    for name, units, choices, method in CASES:
        activation, output = units.split()
        # A schedule depends on the length of the run, so each length is trained apart.
        ends = {epochs: next(islice(method(Objective(activation, output, choices, epochs)), epochs - 1, None)) for epochs in EPOCHS}
        weights = {epochs: [float(f"{x:.13g}") for x in w.tolist()] for epochs, w in ends.items()}
        lines.append(json.dumps({"name": name, "activation": activation, "output": output, "choices": choices, "weights": weights}))
    (HERE / "trajectories.json").write_text("[\n" + ",\n".join(lines) + "\n]\n")


if __name__ == "__main__":
    main()
