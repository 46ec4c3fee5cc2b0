"""Check Tenon's outputs against ONNX Runtime's, on seeded inputs.

Prints each output's largest error as a fraction of its largest value. Unknown flags after the
models go to `tenon run`. The exit status is 1 if any model fails.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import onnxruntime

from closeness import relative_error
from model_inputs import Array, make_inputs

DEFAULT_TENON = Path(__file__).resolve().parent.parent / "build/release/bin/tenon"


def run_onnxruntime(model: Path, inputs: Mapping[str, Array]) -> dict[str, Array]:
    """The outputs by name, in the graph's order."""
    session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(names, inputs), strict=True))


def write_inputs(inputs: Mapping[str, Array], folder: Path) -> list[str]:
    """Save the inputs, and return the flags that pass them to `tenon`."""
    flags = []
    for index, (name, values) in enumerate(inputs.items()):
        path = folder / f"input_{index}.npy"
        np.save(path, values)
        flags += ["--input", f"{name}={path}"]
    return flags


def run_tenon(
    model: Path, inputs: Mapping[str, Array], tenon: Path = DEFAULT_TENON, flags: Sequence[str] = ()
) -> list[Array]:
    """The outputs in the graph's order. Raises RuntimeError if the command fails."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        command = [str(tenon.absolute()), "run", str(model), *write_inputs(inputs, folder)]
        result = subprocess.run(
            [*command, "--output-dir", name, *flags], capture_output=True, text=True
        )
        if result.returncode != 0:
            raise RuntimeError(f"exit status {result.returncode}: {result.stderr.strip()}")
        count = len(list(folder.glob("output_*.npy")))
        return [np.load(folder / f"output_{index}.npy") for index in range(count)]


def measure_errors(
    model: Path, inputs: Mapping[str, Array], tenon: Path = DEFAULT_TENON, flags: Sequence[str] = ()
) -> dict[str, float]:
    """The relative error of each output, by name."""
    actual = run_tenon(model, inputs, tenon, flags)
    expected = run_onnxruntime(model, inputs)
    if len(actual) != len(expected):
        raise ValueError(f"expected {len(expected)} outputs, got {len(actual)}")
    return dict(zip(expected, map(relative_error, actual, expected.values()), strict=True))


def dimension(text: str) -> tuple[str, int]:
    name, size = text.rsplit("=", 1)
    return name, int(size)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("models", nargs="+", type=Path, metavar="MODEL", help="an ONNX file")
    parser.add_argument(
        "--dim",
        action="append",
        default=[],
        type=dimension,
        metavar="NAME=N",
        help="the size of a symbolic dimension; default: 1",
    )
    parser.add_argument("--tolerance", type=float, default=1e-4, help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=0, help="default: %(default)s")
    parser.add_argument("--tenon", type=Path, default=DEFAULT_TENON, help="the command to check")
    arguments, flags = parser.parse_known_args()

    passed = True
    for model in arguments.models:
        label = " ".join([model.stem, *(f"{name}={size}" for name, size in arguments.dim)])
        try:
            inputs = make_inputs(model, dict(arguments.dim), arguments.seed)
            errors = measure_errors(model, inputs, arguments.tenon, flags)
        except (OSError, RuntimeError, ValueError) as failure:
            print(f"FAIL  {'':8}  {label}: {failure}", flush=True)
            passed = False
            continue
        for name, error in errors.items():
            agrees = error <= arguments.tolerance
            print(f"{'ok' if agrees else 'FAIL':4}  {error:8.2e}  {label}: {name}", flush=True)
            passed &= agrees
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
