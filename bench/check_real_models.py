"""Check the trained models against ONNX Runtime, and time both.

The error is the largest of any output of any call, as a fraction of that output's largest value.
The exit status is 1 if any model fails.
"""

import argparse
import math
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np

from closeness import relative_error
from real_cases import CASES, Case, Job
from suite.engines import PEERS, TENON, known_engines
from suite.machine import Probe, usable_cores
from suite.measurement import interleave, save_calls
from suite.results import Outcome, Row
from suite.runner import EngineError, Runner

PEER = PEERS[0]


def check(case: Case, job: Job, threads: int, arguments: argparse.Namespace) -> tuple[bool, str]:
    """Whether the outputs agree, and the figures. Raises EngineError or ValueError."""
    probe = Probe(arguments.build_dir / "bin/tenon-probe", usable_cores()[:threads])
    engines = known_engines(arguments.build_dir)
    row = Row("real", case.model, threads=threads)
    runners, answers = {}, {}
    with tempfile.TemporaryDirectory() as temporary, ExitStack() as processes:
        folder = Path(temporary)
        request = save_calls(job.calls, folder) | {
            "model": str(arguments.models / f"{case.model}.onnx"),
            "threads": threads,
            "dimensions": job.dimensions,
            "feedback": job.feedback,
        }
        for engine in engines["tenon"], engines["onnxruntime"]:
            runner = Runner(engine, request, probe.cores, folder / engine.name)
            runners[engine.name] = processes.enter_context(closing(runner))
            answers[engine.name] = runner.first_call()
            row.outcomes[engine.name] = Outcome()
        files = zip(answers[TENON]["outputs"], answers[PEER]["outputs"], strict=True)
        error = max(relative_error(np.load(own), np.load(peers)) for own, peers in files)
        interleave(row, runners, probe, arguments.seconds)
    for name, outcome in row.outcomes.items():
        if outcome.problem:
            raise EngineError(f"{name} {outcome.problem}")
    own, peers = (row.seconds(name) or math.nan for name in (TENON, PEER))
    starts = " ".join(f"{answers[name]['first_result_seconds']:8.2f}" for name in (TENON, PEER))
    figures = f"{error:8.1e} {own * 1e3:9.3f} {peers * 1e3:9.3f} {peers / own:8.2f} {starts}"
    return error <= case.tolerance, figures


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev models", description=__doc__, allow_abbrev=False)
    parser.add_argument("names", nargs="*", metavar="NAME", help="a part of a name; default: all")
    parser.add_argument("--threads", type=int, action="append", help="default: 1 and 2")
    parser.add_argument("--seconds", type=float, default=1.0, help="of timing for each engine")
    # ./dev gives these.
    parser.add_argument("--build-dir", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--models", type=Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_intermixed_args()
    cases = [case for case in CASES if any(name in case.model for name in arguments.names or [""])]
    if not cases:
        parser.error(f"the models are: {', '.join(dict.fromkeys(case.model for case in CASES))}")

    print(f"{'':51}threads    error  Tenon ms    ORT ms speed-up  first result, s")
    passed = True
    for case in cases:
        job = case.make_job(arguments.models / f"{case.model}.onnx")
        for threads in arguments.threads or [1, 2][: len(usable_cores())]:
            try:
                agrees, figures = check(case, job, threads, arguments)
            except (EngineError, ValueError) as failure:
                agrees, figures = False, str(failure)
            label = f"{'ok' if agrees else 'FAIL':4}  {case.model:20} {case.task:24}"
            print(f"{label} {threads:6} {figures}", flush=True)
            passed &= agrees
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
