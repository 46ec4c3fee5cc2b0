"""Times one workload: starts the engines, checks their outputs, and interleaves their rounds."""

import itertools
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TypeAlias

import numpy as np
import onnx

from model_inputs import Array, make_inputs, symbolic_dimensions
from suite.catalogue import Workload
from suite.checking import check_outputs
from suite.engines import INTERPRETER, XLA, Engine
from suite.machine import Probe, others_cpu_seconds
from suite.results import Outcome, Row, Start, Work
from suite.runner import EngineError, Runner

# The sizes of each symbolic dimension. More than one makes a mix.
Sizes: TypeAlias = Mapping[str, Sequence[int]]

# Rounds are short, so that all engines meet the same moods of the machine. Each of the two parts
# has at least one call.
WARM_UP_SECONDS = 0.01
ROUND_SECONDS = 0.02
FEWEST_ROUNDS = 7
STARTS = 3
# An interpreter that takes longer than this is timed by its first call alone.
SLOW_CALL_SECONDS = 0.1


def symbols_of(workload: Workload) -> set[str]:
    return symbolic_dimensions(onnx.load(workload.path, load_external_data=False).graph)


def save_calls(calls: Iterable[Mapping[str, Array]], folder: Path) -> dict[str, object]:
    """Saves each call's inputs, and gives the part of a job that names the files."""
    saved = []
    for number, inputs in enumerate(calls):
        files = {name: str(folder / f"input_{number}_{k}.npy") for k, name in enumerate(inputs)}
        for name, values in inputs.items():
            np.save(files[name], values)
        saved.append(files)
    return {"inputs": saved[0], "further_inputs": saved[1:]}


def write_job(workload: Workload, given: Sizes, folder: Path) -> dict[str, object]:
    """A job with a call for each combination of the sizes."""
    sizes = {name: given.get(name, [1]) for name in sorted(symbols_of(workload))}
    calls = (
        make_inputs(workload.path, dict(zip(sizes, chosen, strict=True)))
        for chosen in itertools.product(*sizes.values())
    )
    return save_calls(calls, folder) | {
        "model": str(workload.path),
        "dimensions": {name: each[0] for name, each in sizes.items() if len(set(each)) == 1},
    }


def time_starts(
    row: Row, engines: Sequence[Engine], job: Mapping[str, object], probe: Probe, folder: Path
) -> None:
    """Starts the engines in turn, each time in a new process."""
    for number, engine in enumerate(list(engines) * STARTS):
        outcome = row.outcomes[engine.name]
        if outcome.problem or engine.name in (INTERPRETER, XLA):
            continue
        with closing(Runner(engine, job, probe.cores, folder / f"start_{number}")) as runner:
            try:
                answer = runner.first_call()
            except EngineError as error:
                outcome.problem = f"failed to start again: {error}"
                continue
        outcome.starts.append(Start(answer["first_result_seconds"], answer["peak_bytes"]))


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
    dimensions: Sizes,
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
        time_starts(row, engines, job, probe, folder)
    row.other_load = max(others_cpu_seconds() - others_before, 0) / (time.monotonic() - start)
    return row, versions
