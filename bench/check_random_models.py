"""Run the random graphs that the tests have saved on unoptimised ONNX Runtime.

Each case's recorded outputs are Tenon's, and must be matched exactly. The exit status is 1 if any
case differs, or is not valid ONNX.
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

from model_inputs import Array


def load_tensors(case: Path, kind: str) -> dict[str, Array]:
    tensors = map(onnx.load_tensor, (case / "test_data_set_0").glob(f"{kind}_*.pb"))
    return {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in tensors}


def judge(case: Path) -> tuple[str, str]:
    """The verdict, and its details."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    expected = load_tensors(case, "output")
    try:
        session = onnxruntime.InferenceSession(case / "model.onnx", options)
        results = session.run(list(expected), load_tensors(case, "input"))
    except Exception as error:  # Its errors share no narrower class.
        lacks = "NOT_IMPLEMENTED" in str(error)
        return "has a type that ONNX Runtime lacks" if lacks else "FAILS", str(error)
    for (name, wanted), given in zip(expected.items(), results, strict=True):
        if not np.array_equal(given, wanted):
            return "DIFFERS", name
    return "agrees", ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="what TENON_CASE_FOLDER was for test_jit [onnx]")
    counts: Counter[str] = Counter()
    for case in sorted(parser.parse_args().folder.iterdir()):
        verdict, details = judge(case)
        counts[verdict] += 1
        if verdict.isupper():
            print(case.name, verdict, details, flush=True)
    for verdict, count in counts.most_common():
        print(f"{count:6} {verdict}")
    return int(any(verdict.isupper() for verdict in counts))


if __name__ == "__main__":
    sys.exit(main())
