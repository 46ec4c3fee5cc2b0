"""Judges each engine's outputs by a peer's."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from closeness import relative_error
from model_inputs import Array
from suite.engines import PEERS
from suite.results import Row

Outputs: TypeAlias = Sequence[Array]

# Fractions of an output's largest value. The first leaves room for a deep network's rounding.
F32_TOLERANCE = 1e-3
F64_TOLERANCE = 1e-10


class Verdict(NamedTuple):
    largest_error: float | None = None
    problem: str | None = None


def needs_f64(values: Array) -> bool:
    """Whether some value has more digits than f32 holds."""
    if values.dtype != np.float64:
        return False
    with np.errstate(over="ignore"):
        return not np.array_equal(values.astype(np.float32), values, equal_nan=True)


def tolerance(expected: Array) -> float:
    if expected.dtype.kind != "f":
        return 0
    return F64_TOLERANCE if needs_f64(expected) else F32_TOLERANCE


def judge(actual: Outputs, expected: Outputs) -> Verdict:
    if len(actual) != len(expected):
        return Verdict(problem=f"gives {len(actual)} outputs, not {len(expected)}")
    largest = 0.0
    for index, (given, wanted) in enumerate(zip(actual, expected, strict=True)):
        try:
            error = relative_error(given, wanted)
        except ValueError as mismatch:
            return Verdict(problem=f"output {index}: {mismatch}")
        if error > tolerance(wanted):
            return Verdict(problem=f"output {index} is off by {error:.1e} of its largest value")
        largest = max(largest, error)
    return Verdict(largest)


def rounds_f64(own: Outputs, others: Iterable[Outputs]) -> bool:
    """Whether an output is only the f32 form of what another engine gives in f64."""
    return any(
        needs_f64(precise) and not needs_f64(rounded) and not judge([precise], [rounded]).problem
        for other in others
        for rounded, precise in zip(own, other, strict=False)
    )


def choose_reference(outputs: Mapping[str, Outputs]) -> str | None:
    """The first peer that some other engine agrees with, or else the first that ran."""

    def is_confirmed(peer: str) -> bool:
        others = (given for name, given in outputs.items() if name != peer)
        return any(judge(given, outputs[peer]).problem is None for given in others)

    peers = [peer for peer in PEERS if peer in outputs]
    return next(filter(is_confirmed, peers), peers[0] if peers else None)


def check_outputs(row: Row, outputs: Mapping[str, Outputs]) -> None:
    """Records the reference, and the error or the problem of each engine in `outputs`."""
    row.reference = choose_reference(outputs)
    for name, given in outputs.items():
        outcome = row.outcomes[name]
        if row.reference is None:
            outcome.problem = "no peer ran the model, so its outputs cannot be checked"
        elif rounds_f64(given, outputs.values()):
            outcome.problem = "computes f64 in f32"
        elif name != row.reference:
            outcome.largest_error, problem = judge(given, outputs[row.reference])
            outcome.problem = problem and f"differs from {row.reference}: {problem}"
