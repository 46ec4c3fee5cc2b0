"""Time Tenon beside its interpreter, ONNX Runtime, OpenVINO and XLA, with outputs checked first.

The exit status is 1 if Tenon could not be timed on some workload.
"""

import argparse
import datetime
import math
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from google.protobuf.message import DecodeError

from suite import chart, tables
from suite.catalogue import GROUPS, Workload, choose
from suite.engines import INTERPRETER, PEERS, TENON, Engine, known_engines
from suite.machine import Probe, processor_name, usable_cores
from suite.measurement import Sizes, measure, symbols_of
from suite.results import Results
from suite.wording import printable, ratio, thread_count


def thread_counts(text: str) -> list[int]:
    counts, most = sorted(set(map(int, text.split(",")))), len(usable_cores())
    if counts[0] < 1 or counts[-1] > most:
        raise argparse.ArgumentTypeError(f"counts must be from 1 to {most}, the cores at hand")
    return counts


def duration(text: str) -> float:
    if not 0 <= float(text) < math.inf:
        raise ValueError
    return float(text)


def dimension(text: str) -> tuple[str, list[int]]:
    name, sizes = text.rsplit("=", 1)
    return name, list(map(int, sizes.split(",")))


def extra_runner(text: str) -> Engine:
    name, _, path = text.partition("=")
    if not (name and Path(path).is_file() and os.access(path, os.X_OK)):
        raise argparse.ArgumentTypeError(f"'{text}' is not a name, '=' and the path of a program")
    return Engine(name, (Path(path).absolute(),))


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__, allow_abbrev=False)
    parser.add_argument(
        "workloads",
        nargs="*",
        metavar="WORKLOAD",
        help=f"a group ({', '.join(GROUPS)}), a part of a workload's name, or an .onnx file;"
        " default: all groups",
    )
    parser.add_argument(
        "--threads",
        type=thread_counts,
        default=[1, 2][: len(usable_cores())],
        metavar="N,...",
        help="default: 1,2",
    )
    parser.add_argument(
        "--dim",
        action="append",
        default=[],
        type=dimension,
        metavar="NAME=N,...",
        help="the size of a symbolic dimension; default: 1. Several sizes make a mix, which goes"
        " through one loaded model in turn and is timed as a whole",
    )
    parser.add_argument(
        "--engines",
        type=lambda text: text.split(","),
        metavar="NAME,...",
        help=f"some of {', '.join(known_engines(Path()))}, with onnxruntime or openvino to check"
        " the outputs by; default: all",
    )
    parser.add_argument(
        "--runner",
        action="append",
        default=[],
        type=extra_runner,
        metavar="NAME=PROGRAM",
        help="also time this, such as the runner-tenon of another checkout",
    )
    parser.add_argument(
        "--seconds",
        type=duration,
        default=1.0,
        metavar="S",
        help="of rounds for each engine, workload and thread count; default: 1",
    )
    parser.add_argument(
        "--output",
        type=Path,
        metavar="DIR",
        help="for results.txt, .md, .json and .svg; default: build/release/bench-results",
    )
    # ./dev gives these.
    parser.add_argument("--build-dir", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--models", type=Path, required=True, help=argparse.SUPPRESS)
    return parser


def choose_engines(arguments: argparse.Namespace) -> list[Engine]:
    known = known_engines(arguments.build_dir)
    words = arguments.engines or known.keys()
    if unknown := words - known.keys():
        raise ValueError(f"there is no engine '{min(unknown)}'; there are: {', '.join(known)}")
    engines = [known[word] for word in known if word in words] + list(arguments.runner)
    names = {engine.name for engine in engines}
    if names.isdisjoint(PEERS):
        raise ValueError("--engines must have onnxruntime or openvino, to check the outputs by")
    if len(names) < len(engines):
        raise ValueError("each --runner needs a name that no other engine has")
    return engines


def check_models(workloads: Sequence[Workload], dimensions: Sizes) -> None:
    """Finds the user's mistakes before the long wait."""
    known: set[str] = set()
    for workload in workloads:
        try:
            known.update(symbols_of(workload))
        except DecodeError:
            raise ValueError(f"{workload.path} is not an ONNX model") from None
    for name, sizes in dimensions.items():
        if name not in known:
            names = ", ".join(sorted(known)) or "none"
            raise ValueError(f"no dimension is named {name}; the models have: {names}")
        if min(sizes) < 0:
            raise ValueError(f"the size of {name} is negative")


def progress(words: str, end: str = "\n") -> None:
    print(printable(words), end=end, file=sys.stderr, flush=True)


def run(
    workloads: Sequence[Workload], engines: Sequence[Engine], arguments: argparse.Namespace
) -> Results:
    today = datetime.date.today().isoformat()
    results = Results(processor_name(), today, [engine.name for engine in engines])
    program = arguments.build_dir / "bin/tenon-probe"
    probes = {threads: Probe(program, usable_cores()[:threads]) for threads in arguments.threads}
    progress("Measuring the machine's limits")
    results.limits = {threads: probe.limits() for threads, probe in probes.items()}

    for number, workload in enumerate(workloads, 1):
        chosen = [engine for engine in engines if engine.only_group in (None, workload.group)]
        if not symbols_of(workload):
            chosen = [engine for engine in chosen if not engine.fixes_sizes]
        for threads, probe in probes.items():
            progress(f"[{number}/{len(workloads)}] {workload.name}, {thread_count(threads)}", ": ")
            row, versions = measure(workload, chosen, probe, dict(arguments.dim), arguments.seconds)
            results.rows.append(row)
            results.versions |= versions
            left_out = [f"{name} left out" for name, seen in row.outcomes.items() if seen.problem]
            progress(", ".join([ratio(row.speed_up()) or "no ratio", *left_out]))
            # It has one thread whatever the count, and is slow.
            chosen = [engine for engine in chosen if engine.name != INTERPRETER]
    return results


def main() -> int:
    parser = make_parser()
    arguments = parser.parse_intermixed_args()
    folder = arguments.output or arguments.build_dir / "bench-results"
    try:
        workloads, engines = (
            choose(arguments.workloads, arguments.models),
            choose_engines(arguments),
        )
        check_models(workloads, dict(arguments.dim))
        folder.mkdir(parents=True, exist_ok=True)
    except (OSError, ValueError) as error:
        parser.exit(2, f"{parser.prog}: {printable(str(error))}\n")

    results = run(workloads, engines, arguments)
    reports = {
        "txt": tables.as_text(results),
        "md": tables.as_markdown(results),
        "json": results.as_json(),
        "svg": chart.as_svg(results),
    }
    for suffix, report in reports.items():
        (folder / f"results.{suffix}").write_text(report)
    print(f"\n{reports['txt']}", flush=True)
    progress(f"Wrote {folder}/results.{{{','.join(reports)}}}")
    return int(TENON in results.engines and not all(row.seconds(TENON) for row in results.rows))


if __name__ == "__main__":
    sys.exit(main())
