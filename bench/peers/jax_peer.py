"""The strongest general-purpose peer: JAX with jit, vmap and scan, in the fastest of the forms an expert would try."""

from __future__ import annotations

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import product

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import lax
from jax.flatten_util import ravel_pytree
from jax.scipy.linalg import cho_factor, cho_solve

from workloads import Timing, Workload

jax.config.update("jax_default_matmul_precision", "highest")  # true float32, as in myriad

Layers = list[tuple[jax.Array, jax.Array]]
Loss = Callable[[Layers, jax.Array, jax.Array], jax.Array]
ScgState = tuple[Layers, jax.Array, Layers, Layers, jax.Array]  # w, E, g, p, λ
DescentState = tuple[Layers, optax.OptState]
tree = optax.tree_utils


@dataclass(frozen=True)
class Variant:
    last_axis: str  # what is contiguous in the activations: units, rows or runs
    chunk: int  # runs trained together
    forward_probe: bool  # SCG takes its probe's slope in forward mode


def start(work: Workload, key: jax.Array) -> Layers:
    layers = []
    for depth, units in enumerate(work.sizes[1:], 1):
        inputs = sum(work.sizes[:depth]) if work.shortcuts else work.sizes[depth - 1]
        drawn = jax.random.uniform(jax.random.fold_in(key, depth), (units, inputs + 1), minval=-1) * work.init
        layers.append((drawn[:, 1:], drawn[:, 0]))
    return layers


def squared_error(shortcuts: bool, last_axis: str, layers: Layers, x: jax.Array, y: jax.Array) -> jax.Array:
    """One run's loss or, with runs on the last axis, a loss for each."""
    if last_axis == "rows":
        x, y = x.T, y.T
    elif last_axis == "runs":
        x, y = jnp.broadcast_to(x[..., None], (*x.shape, layers[0][1].shape[-1])), y[..., None]
    seen = [x]
    for depth, (weights, bias) in enumerate(layers, 1):
        inputs = jnp.concatenate(seen, 0 if last_axis == "rows" else 1) if shortcuts else seen[-1]
        if last_axis == "rows":
            net = weights @ inputs + bias[:, None]
        elif last_axis == "runs":
            net = jnp.sum(weights * inputs[:, None], 2) + bias
        else:
            net = inputs @ weights.T + bias
        seen.append(net if depth == len(layers) else jnp.tanh(net))
    return jnp.mean((seen[-1] - y) ** 2, (0, 1))


def scg(objective: Callable[[Layers], jax.Array], w: Layers, epochs: int, forward_probe: bool) -> Layers:
    evaluate, dot, axpy = jax.value_and_grad(objective), tree.tree_vdot, tree.tree_add_scale
    size = sum(leaf.size for leaf in jax.tree.leaves(w))

    def iterate(state: ScgState, k: jax.Array) -> tuple[ScgState, None]:
        w, error, g, p, scale = state
        kappa, mu = dot(p, p), -dot(p, g)
        sigma = 1e-4 / jnp.sqrt(kappa)
        probe = axpy(w, sigma, p)
        slope = jax.jvp(objective, (probe,), (p,))[1] if forward_probe else dot(p, evaluate(probe)[1])
        theta = (slope + mu) / sigma
        scale = jnp.where(theta + scale * kappa <= 0, -2 * theta / kappa, scale)
        delta = theta + scale * kappa
        trial = axpy(w, mu / delta, p)
        trial_error, trial_g = evaluate(trial)
        fit = 2 * delta * (error - trial_error) / mu**2
        beta = jnp.where(k % size == 0, 0, (dot(trial_g, trial_g) - dot(trial_g, g)) / mu)
        accepted = (trial, trial_error, trial_g, axpy(tree.tree_scale(-1, trial_g), beta, p))
        raised = jnp.where(jnp.isfinite(fit), scale + delta * (1 - fit) / kappa, 4 * scale)
        scale = jnp.select([fit >= 0.75, fit >= 0.25], [scale / 4, scale], raised)
        return (*tree.tree_where(fit >= 0, accepted, (w, error, g, p)), jnp.clip(scale, 1e-15, 1e15)), None

    error, g = evaluate(w)
    return lax.scan(iterate, (w, error, g, tree.tree_scale(-1, g), jnp.float32(1e-6)), jnp.arange(1, epochs + 1))[0][0]


def marquardt(work: Workload, w: Layers, x: jax.Array, y: jax.Array, epochs: int) -> Layers:
    """Levenberg-Marquardt for one output and no shortcuts, with the Jacobian written out by hand."""

    def forward(w: Layers) -> list[jax.Array]:
        seen = [x.T]
        for depth, (weights, bias) in enumerate(w, 1):
            net = weights @ seen[-1] + bias[:, None]
            seen.append(net if depth == len(w) else jnp.tanh(net))
        return seen

    flat, unravel = ravel_pytree(w)

    def linearise(flat: jax.Array) -> tuple[jax.Array, jax.Array]:
        w = unravel(flat)
        seen, parts = forward(w), []
        delta = jnp.ones_like(seen[-1])
        for (weights, _), inputs in zip(w[::-1], seen[-2::-1], strict=True):
            parts += [delta, (delta[:, None] * inputs).reshape(-1, len(x))]
            delta = weights.T @ delta * (1 - inputs**2)
        jacobian = jnp.concatenate(parts[::-1])
        return 2 / len(x) * jacobian @ (seen[-1][0] - y[:, 0]), 2 / len(x) * (jacobian @ jacobian.T)

    def error_at(flat: jax.Array) -> jax.Array:
        return jnp.mean((forward(unravel(flat))[-1] - y.T) ** 2)

    def iterate(state: tuple[jax.Array, ...], _: None) -> tuple[tuple[jax.Array, ...], None]:
        flat, error, g, h, mu, nu = state
        step = -cho_solve(cho_factor(h + mu * jnp.eye(len(flat)), lower=True), g)
        trial = error_at(flat + step)
        fit = 2 * (error - trial) / (step @ (mu * step - g))
        eased = mu * jnp.maximum(1 / 3, 1 - (2 * fit - 1) ** 3)
        return lax.cond(
            fit > 0,
            lambda: (flat + step, trial, *linearise(flat + step), eased, jnp.float32(2)),
            lambda: (flat, error, g, h, mu * nu, 2 * nu),
        ), None

    first = (flat, error_at(flat), *linearise(flat), jnp.float32(0.1), jnp.float32(2))
    return unravel(lax.scan(iterate, first, length=epochs)[0][0])


def descend(work: Workload, loss: Loss, w: Layers, x: jax.Array, y: jax.Array, epochs: int) -> Layers:
    """SGD or Adam. Rows are not shuffled, which favours the peer."""
    optimizer = {"sgd": optax.sgd, "adam": optax.adam}[work.optimizer](work.rate)
    batches = tuple(part.reshape(-1, work.batch, part.shape[1]) for part in (x, y))

    def step(state: DescentState, batch: tuple[jax.Array, ...]) -> tuple[DescentState, None]:
        w, moments = state
        update, moments = optimizer.update(jax.grad(lambda w: loss(w, *batch).sum())(w), moments)
        return (optax.apply_updates(w, update), moments), None

    return lax.scan(lambda state, _: lax.scan(step, state, batches), (w, optimizer.init(w)), length=epochs)[0][0]


def train_chunk(work: Workload, variant: Variant, epochs: int, x: jax.Array, y: jax.Array, w: Layers) -> jax.Array:
    loss = partial(squared_error, work.shortcuts, variant.last_axis)

    def train(w: Layers) -> jax.Array:
        if work.optimizer == "scg":
            return loss(scg(lambda w: loss(w, x, y), w, epochs, variant.forward_probe), x, y)
        if work.optimizer == "lm":
            return loss(marquardt(work, w, x, y, epochs), x, y)
        return loss(descend(work, loss, w, x, y, epochs), x, y)

    if variant.last_axis == "runs":
        return train(jax.tree.map(lambda leaf: jnp.moveaxis(leaf, 0, -1), w))
    return jax.vmap(train)(w) if variant.chunk > 1 else train(jax.tree.map(lambda leaf: leaf[0], w))


def compile_variant(work: Workload, x: np.ndarray, y: np.ndarray, runs: int, epochs: int, variant: Variant) -> Callable[[], Timing]:
    """Compiles a variant, and returns a function that times it."""
    keys = jax.random.split(jax.random.key(0), (runs // variant.chunk, variant.chunk))
    arguments = jax.device_put((x, y, jax.vmap(jax.vmap(partial(start, work)))(keys)))

    def sweep(x: jax.Array, y: jax.Array, starts: Layers) -> jax.Array:
        return lax.map(partial(train_chunk, work, variant, epochs, x, y), starts)

    began = time.perf_counter()
    compiled = jax.jit(sweep).lower(*arguments).compile()
    startup = time.perf_counter() - began

    def timed() -> Timing:
        seconds: list[float] = []
        while len(seconds) < 3 and sum(seconds) < 2:
            began = time.perf_counter()
            losses = np.asarray(compiled(*arguments))
            seconds.append(time.perf_counter() - began)
        return Timing(min(seconds) / losses.size / epochs, startup, float(np.median(losses)))

    return timed


def measure(work: Workload, x: np.ndarray, y: np.ndarray, on_gpu: bool) -> Timing:
    """Picks the fastest variant on short runs, then times it at full length. Nothing is timed while anything compiles."""
    if (jax.default_backend() == "gpu") != on_gpu:
        raise SystemExit(f"JAX runs on {jax.default_backend()}, which is not the device being compared")
    size = work.gpu if on_gpu else work.cpu
    runs = min(size.runs, 65536) if on_gpu else max(1, min(size.runs // 8, 256))
    axes: tuple[str, ...] = ("units", "rows", "runs") if 0 < work.batch <= 16 else ("units", "rows")
    chunks = {runs, max(1, runs // 16)}
    if work.optimizer == "lm":  # one run at a time can skip the Jacobian after a refusal
        axes, chunks = ("rows",), {runs, 1}
    probes = (False, True) if work.optimizer == "scg" else (False,)
    variants = [Variant(*choice) for choice in product(axes, chunks, probes)]
    short = max(3, size.epochs // (100 if on_gpu else 20))
    with ThreadPoolExecutor(len(variants) if on_gpu else 1) as pool:
        timers = list(pool.map(partial(compile_variant, work, x, y, runs, short), variants))
    best = min(zip(variants, timers, strict=True), key=lambda pair: pair[1]().seconds_per_epoch)[0]
    return compile_variant(work, x, y, runs, size.epochs, best)()
