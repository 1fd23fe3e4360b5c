"""Writes scikit-learn.json: random predictions, and the scores that scikit-learn gives them."""

import json
from pathlib import Path

import numpy as np
from sklearn import metrics

ROWS = 24
random = np.random.default_rng(1)


def regression(targets: int, weights: list[float] | None) -> dict[str, object]:
    actual = (random.normal(size=(ROWS, targets)) * np.arange(1, targets + 1) + 5).round(2)
    predicted = (actual + random.normal(size=actual.shape)).round(2)
    functions = [metrics.mean_squared_error, metrics.mean_absolute_error, metrics.r2_score]
    return {
        "Regression": {"Predicted": predicted.tolist(), "Actual": actual.tolist(), "Weights": weights},
        "Scores": [score(actual, predicted, sample_weight=weights) for score in functions],
    }


def classification(classes: int, weights: list[float] | None) -> dict[str, object]:
    probabilities = random.multinomial(8, np.ones(classes) / classes, ROWS) / 8  # coarse, so that they tie
    actual = np.array([random.choice(classes, p=p) for p in probabilities])
    probabilities[0] = np.eye(classes)[(actual[0] + 1) % classes]  # certain, and wrong
    predicted, two = probabilities.argmax(axis=1), classes == 2
    ranked = probabilities[:, 1] if two else probabilities
    return {
        "Classification": {
            "Probabilities": probabilities.tolist(),
            "Predicted": predicted.tolist(),
            "Actual": actual.tolist(),
            "Weights": weights,
        },
        "Scores": [
            metrics.log_loss(actual, probabilities, sample_weight=weights),
            1 - metrics.accuracy_score(actual, predicted, sample_weight=weights),
            1 - metrics.balanced_accuracy_score(actual, predicted, sample_weight=weights),
            metrics.roc_auc_score(actual, ranked, sample_weight=weights, multi_class="ovr"),
            metrics.f1_score(actual, predicted, sample_weight=weights, average="binary" if two else "macro"),
        ],
    }


cases = [
    json.dumps(make(size, weights))
    for weights in (None, random.uniform(0.1, 4, ROWS).round(1).tolist())
    for make, size in ((regression, 1), (regression, 3), (classification, 2), (classification, 4))
]
Path(__file__).with_name("scikit-learn.json").write_text("[\n" + ",\n".join(cases) + "\n]\n")
