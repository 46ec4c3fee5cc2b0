"""Times one workload: starts the engines, checks their outputs, and interleaves their rounds."""

import itertools
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
import onnx

from model_inputs import make_inputs, symbolic_dimensions
from suite.catalogue import Workload
from suite.checking import check_outputs
from suite.engines import INTERPRETER, Engine
from suite.machine import Probe, others_cpu_seconds
from suite.results import Outcome, Row, Work
from suite.runner import EngineError, Runner

# Rounds are short, so that all engines meet the same moods of the machine. Each of the two parts
# has at least one call.
WARM_UP_SECONDS = 0.01
ROUND_SECONDS = 0.02
FEWEST_ROUNDS = 7
# An interpreter that takes longer than this is timed by its first call alone.
SLOW_CALL_SECONDS = 0.1


def dimensions_of(workload: Workload, given: Mapping[str, int]) -> dict[str, int]:
    graph = onnx.load(workload.path, load_external_data=False).graph
    return {name: given.get(name, 1) for name in symbolic_dimensions(graph)}


def write_job(workload: Workload, given: Mapping[str, int], folder: Path) -> dict[str, object]:
    dimensions = dimensions_of(workload, given)
    files = {}
    for index, (name, values) in enumerate(make_inputs(workload.path, dimensions).items()):
        files[name] = str(folder / f"input_{index}.npy")
        np.save(files[name], values)
    return {"model": str(workload.path), "dimensions": dimensions, "inputs": files}


def time_round(runner: Runner, outcome: Outcome) -> None:
    if outcome.problem:
        return
    try:
        outcome.round_seconds.append(runner.time_round(WARM_UP_SECONDS, ROUND_SECONDS))
    except EngineError as error:
        outcome.problem = f"failed while being timed: {error}"


def interleave(row: Row, runners: Mapping[str, Runner], probe: Probe, seconds: float) -> None:
    names = [name for name in runners if not row.outcomes[name].problem]
    end = time.monotonic() + seconds * len(names)
    for done in itertools.count():
        if not names or (done >= FEWEST_ROUNDS and time.monotonic() > end):
            return
        if row.threads > 1:
            row.round_trip_seconds.append(probe.round_trip())
        for name in names:
            time_round(runners[name], row.outcomes[name])
        # No engine is always the first.
        names.append(names.pop(0))


def measure(
    workload: Workload,
    engines: Sequence[Engine],
    probe: Probe,
    dimensions: Mapping[str, int],
    seconds: float,
) -> tuple[Row, dict[str, str]]:
    """Gives each engine about `seconds` on the probe's cores. Also returns their versions."""
    row = Row(workload.group, workload.name, threads=len(probe.cores))
    runners, outputs, versions = {}, {}, {}
    start, others_before = time.monotonic(), others_cpu_seconds()
    with tempfile.TemporaryDirectory() as temporary, ExitStack() as processes:
        folder = Path(temporary)
        job = write_job(workload, dimensions, folder) | {"threads": row.threads}
        for index, engine in enumerate(engines):
            outcome = row.outcomes[engine.name] = Outcome()
            runner = Runner(engine, job, probe.cores, folder / str(index))
            processes.enter_context(closing(runner))
            try:
                answer = runner.first_call()
            except EngineError as error:
                outcome.problem = f"cannot run the model: {error}"
                continue
            outputs[engine.name] = list(map(np.load, answer["outputs"]))
            versions[engine.name] = answer["version"]
            if "work" in answer and not row.work:
                row.work = Work(**answer["work"])
            if engine.name == INTERPRETER and answer["first_call_seconds"] > SLOW_CALL_SECONDS:
                outcome.round_seconds.append(answer["first_call_seconds"])
            else:
                runners[engine.name] = runner

        check_outputs(row, outputs)
        if interpreter := runners.pop(INTERPRETER, None):
            time_round(interpreter, row.outcomes[INTERPRETER])
        interleave(row, runners, probe, seconds)
    row.other_load = max(others_cpu_seconds() - others_before, 0) / (time.monotonic() - start)
    return row, versions
