"""Print expected.json: seeded inputs, with what SciPy and R make of them. Rscript, with survival, must be on the PATH."""

import itertools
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
    return [float("nan" if word == "NA" else word) for word in printed.split()]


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
    """The cosines' sums come from SciPy's discrete cosine transform, and their strengths from its filter response."""
    values = np.repeat(signal.lfilter([1], [1, -correlation], draw(times, 0, 1)), rows_each)
    values = np.round(values + draw(len(values), 3, 0.1), 4)
    means = values.reshape(times, rows_each).mean(axis=1)
    [lag_one] = in_r("acf(z, plot = FALSE)$acf[2]", z=means)
    rho = np.clip(lag_one + (1 + 3 * lag_one) / times, 1e-30, 0.99)
    freedom = max(1, int(min(times * (1 - rho) / (np.pi * np.sqrt(rho)), max(4, times // 4), times - 1, 32)))
    _, response = signal.freqz([1], [1, -rho], np.pi * np.arange(1 + freedom) / times)
    waves = fft.dct(means, norm="ortho")[: 1 + freedom] * abs(response[0] / response)
    return {
        "values": values.tolist(),
        "groups": np.repeat(np.arange(times), rows_each).tolist(),
        "variance": np.mean(waves[1:] ** 2) / times,
        "freedom": freedom,
    }


def friedman(problems: int, methods: int, level: float) -> dict[str, Any]:
    """Whole numbers, so that some tie. For two methods SciPy has only the exact test."""
    table = np.array([np.round(draw(problems, 10 + method, 1.5)) for method in range(methods)]).T
    statistic, p = in_r(f"unlist(friedman.test(matrix(x, {problems}, byrow = TRUE))[c('statistic', 'p.value')])", x=table.ravel())
    if methods == 2:
        p = stats.binomtest(int(sum(table[:, 0] < table[:, 1])), int(sum(table[:, 0] != table[:, 1]))).pvalue
    else:
        assert np.isclose(stats.friedmanchisquare(*table.T).pvalue, p)
    q = stats.studentized_range.ppf(level, methods, np.inf)
    return {
        "table": table.tolist(),
        "level": level,
        "ranks": stats.rankdata(table, axis=1).mean(axis=0).tolist(),
        "statistic": statistic,
        "p": p,
        "critical": q * np.sqrt(methods * (methods + 1) / (12 * problems)),
    }


def best_of(n: int) -> dict[str, Any]:
    """Every way to draw k of the results, of which the first in the list is kept."""
    results = draw(n, 0, 1) + np.arange(n) / 2
    medians = [np.median([drawn[0] for drawn in itertools.combinations(results, k)]) for k in range(1, n + 1)]
    return {"a": results.tolist(), "b": medians}


def costs() -> dict[str, Any]:
    """Three methods on twelve replicates, each cut off at a limit. The third's limit is the lowest."""
    limits = np.array([[1000.0], [1000], [600]])
    needed = np.round(np.exp([draw(12, mean, 0.5) for mean in (5.8, 6.8, 6.3)]))
    spent, solved = np.minimum(needed, limits), needed <= limits
    fit = "summary(survival::survfit(survival::Surv(spent, solved) ~ 1), rmean = 1000)$table[c('rmean', 'median')]"
    fits = [in_r(f"c({fit})", spent=row, solved=ends.astype(float)) for row, ends in zip(spent, solved, strict=True)]
    raw = [stats.ttest_rel(*np.minimum(needed[[i, 0]], limits[i])).pvalue for i in (1, 2)]
    return {
        "spent": spent.tolist(),
        "solved": solved.tolist(),
        "means": [row[0] for row in fits],
        "medians": [None if np.isnan(row[1]) else row[1] for row in fits],
        "p": in_r("p.adjust(p, 'holm', n = 3)", p=np.array(raw)),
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
            "friedman": [friedman(8, 4, 0.95), friedman(3, 3, 0.9), friedman(9, 2, 0.95), friedman(5, 30, 0.99)],
            "bestOf": [best_of(1), best_of(4), best_of(9)],
            "costs": costs(),
        }
    )
)
