"""Print expected.json: seeded inputs, with what SciPy and R make of them. Rscript must be on the PATH."""

import json
import subprocess
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft, signal, stats

Vector = NDArray[np.float64]
random = np.random.default_rng(1993)


def draw(n: int, mean: float, deviation: float) -> Vector:
    return np.round(random.normal(mean, deviation, n), 4)


def in_r(expression: str, **vectors: Vector) -> list[float]:
    given = "".join(f"{name} <- c({','.join(map(repr, values.tolist()))});" for name, values in vectors.items())
    printed = subprocess.check_output(["Rscript", "-e", f"{given} cat(sprintf('%.17g', {expression}))"], text=True)
    return [float(word) for word in printed.split()]


def paired(n: int, mean: float, level: float) -> dict[str, Any]:
    a, b = draw(n, mean, 1), draw(n, 0, 1)
    test = stats.ttest_rel(a, b)
    low, high = test.confidence_interval(level)
    return {"a": a.tolist(), "b": b.tolist(), "level": level, "p": test.pvalue, "margin": (high - low) / 2}


def welch(n: int, m: int, deviation: float) -> dict[str, Any]:
    a, b = draw(n, 1, 1), draw(m, 0, deviation)
    test = stats.ttest_ind(a, b, equal_var=False)
    low, high = test.confidence_interval(0.95)
    return {"a": a.tolist(), "b": b.tolist(), "level": 0.95, "p": test.pvalue, "margin": (high - low) / 2}


def holm(p: Vector) -> dict[str, Any]:
    return {"a": p.tolist(), "b": in_r("p.adjust(p, 'holm')", p=p)}


def grouped() -> dict[str, Any]:
    """The sandwich estimator for the intercept of a linear model, with clusters."""
    groups = np.array([0, 0, 0, 0, 1, 2, 2, 3, 3, 3, 1, 4], dtype=np.float64)
    values = draw(len(groups), 0, 1) + groups
    fit = "{m <- lm(y ~ 1); X <- model.matrix(m); bread <- solve(crossprod(X)); u <- rowsum(X * resid(m), g);"
    [variance] = in_r(fit + "nrow(u) / (nrow(u) - 1) * bread %*% crossprod(u) %*% bread}", y=values, g=groups)
    return {"values": values.tolist(), "groups": groups.astype(int).tolist(), "variance": variance}


def spearman(n: int) -> dict[str, Any]:
    a = np.round(draw(n, 0, 2))
    b = np.round(a + draw(n, 0, 2))
    return {"a": a.tolist(), "b": b.tolist(), "p": stats.spearmanr(a, b).statistic}


def sign(wins: int, losses: int) -> dict[str, Any]:
    return {"wins": wins, "losses": losses, "p": stats.binomtest(wins, wins + losses).pvalue}


def ranking(level: float) -> dict[str, Any]:
    """Six methods on eight replicates, of which some are much harder than others. The second leads on validation."""
    shared = draw(8, 5, 1)
    losses = [shared + draw(8, mean, 0.05) for mean in (0.02, 0.01, 0, 0.12, 0.14, 0.3)]
    order = sorted(range(len(losses)), key=lambda i: float(losses[i].mean()))
    tiers, opener = [1] * len(losses), order[0]
    for i in order[1:]:
        differs = bool(stats.ttest_rel(losses[i], losses[opener]).pvalue < 1 - level)
        tiers[i], opener = tiers[opener] + differs, i if differs else opener
    raw = np.array([stats.ttest_rel(loss, losses[1]).pvalue for i, loss in enumerate(losses) if i != 1])
    return {
        "level": level,
        "losses": [loss.tolist() for loss in losses],
        "tiers": tiers,
        "margins": [stats.t.ppf((1 + level) / 2, 7) * stats.sem(loss) for loss in losses],
        "p": holm(raw)["b"],
    }


def serial(times: int, rows_each: int, correlation: float) -> dict[str, Any]:
    """The cosines' sums come from SciPy's discrete cosine transform."""
    values = np.repeat(signal.lfilter([1], [1, -correlation], draw(times, 0, 1)), rows_each)
    values = np.round(values + draw(len(values), 3, 0.1), 4)
    means = values.reshape(times, rows_each).mean(axis=1)
    [lag_one] = in_r("acf(z, plot = FALSE)$acf[2]", z=means)
    rho = max(lag_one + (1 + 3 * lag_one) / times, 1e-9)
    freedom = max(1, int(min(times * (1 - rho) / (np.pi * np.sqrt(rho)), max(4, times // 4), times - 1, 32)))
    return {
        "values": values.tolist(),
        "groups": np.repeat(np.arange(times), rows_each).tolist(),
        "variance": np.mean(fft.dct(means, norm="ortho")[1 : 1 + freedom] ** 2) / times,
        "freedom": freedom,
    }


print(
    json.dumps(
        {
            "paired": [paired(2, 1, 0.9), paired(6, 0.5, 0.9), paired(32, 0, 0.95), paired(40, 3, 0.99)],
            "welch": [welch(3, 30, 0.1), welch(8, 20, 5)],
            "holm": [holm(np.array([0.04, 0.001, 0.03, 0.03, 0.6, 0.011])), holm(np.array([0.7, 0.9]))],
            "grouped": grouped(),
            "spearman": [spearman(5), spearman(16)],
            "sign": [sign(0, 5), sign(9, 3), sign(4, 4), sign(7, 55)],
            "ranking": ranking(0.9),
            "serial": [serial(100, 1, 0.9), serial(40, 3, 0), serial(3, 5, 0), serial(160, 1, -0.3)],
        }
    )
)
