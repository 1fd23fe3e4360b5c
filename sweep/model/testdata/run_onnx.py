"""Check ONNX files and run them on raw columns. The jobs come on standard input, and the answers go out, as JSON."""

import json
import sys
from typing import Any

import numpy as np
import onnx  # type: ignore[import-not-found, unused-ignore]
import onnxruntime  # type: ignore[import-not-found, import-untyped, unused-ignore]


def run(path: str, columns: dict[str, list[Any]]) -> dict[str, Any]:
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    names = session.get_modelmeta().custom_metadata_map
    types = {"tensor(float)": np.float32, "tensor(double)": np.float64, "tensor(string)": object}
    feed = {
        matrix.name: np.array([columns[name] for name in json.loads(names[matrix.name])], types[matrix.type]).T
        for matrix in session.get_inputs()
    }
    if not json.loads(names["classes"]):
        return {"Values": session.run(["prediction"], feed)[0].tolist()}
    labels, probabilities = session.run(["prediction", "probabilities"], feed)
    return {"Labels": labels.tolist(), "Probabilities": probabilities.tolist()}


if __name__ == "__main__":
    json.dump([run(job["model"], job["columns"]) for job in json.load(sys.stdin.buffer)], sys.stdout)
