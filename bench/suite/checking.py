"""Judges each engine's outputs by a peer's."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from closeness import relative_error
from model_inputs import Array
from suite.engines import PEERS

# Fractions of an output's largest value. Integers must be equal. A deep network in f32 passes,
# and one in bf16 does not.
TOLERANCES = {"float32": 1e-3, "float64": 1e-10}


class Verdict(NamedTuple):
    largest_error: float | None = None
    problem: str | None = None


def judge(actual: Sequence[Array], expected: Sequence[Array]) -> Verdict:
    if len(actual) != len(expected):
        return Verdict(problem=f"gives {len(actual)} outputs, not {len(expected)}")
    largest = 0.0
    for index, (given, wanted) in enumerate(zip(actual, expected, strict=True)):
        try:
            error = relative_error(given, wanted)
        except ValueError as mismatch:
            return Verdict(problem=f"output {index}: {mismatch}")
        if error > TOLERANCES.get(wanted.dtype.name, 0):
            is_rounded = wanted.dtype.name == "float64" and error <= TOLERANCES["float32"]
            cause = "has only the precision of f32" if is_rounded else "is wrong"
            return Verdict(problem=f"{wanted.dtype} output {index} {cause}: off by {error:.1e}")
        largest = max(largest, error)
    return Verdict(largest)


def choose_reference(outputs: Mapping[str, Sequence[Array]]) -> str | None:
    """The first peer that some other engine agrees with, or else the first that ran."""

    def is_confirmed(peer: str) -> bool:
        others = (given for name, given in outputs.items() if name != peer)
        return any(judge(given, outputs[peer]).problem is None for given in others)

    peers = [peer for peer in PEERS if peer in outputs]
    return next(filter(is_confirmed, peers), peers[0] if peers else None)
