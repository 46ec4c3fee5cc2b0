"""The results as tables, for a terminal and in Markdown."""

import re
import statistics
import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from suite.engines import CACHED, INTERPRETER, PEERS, TENON
from suite.machine import WORKING_SETS
from suite.results import Results, Row
from suite.wording import figure, printable, ratio, setting, thread_count

# Typical of the three levels of cache, and of memory.
SHOWN_WORKING_SETS = {
    "16 KiB": 1 << 14,
    "256 KiB": 1 << 18,
    "8 MiB": 1 << 23,
    "1 GiB": WORKING_SETS[-1],
}
LONGEST_PROBLEM = 300
LEGEND = (
    "The speed-up is the time of the faster of ONNX Runtime and OpenVINO over Tenon's. The bound is"
    " the longer of two times: Tenon's operations at peak arithmetic, and reading as many bytes as"
    " the inputs, outputs and needed weights hold. A transcendental, a division or a square root"
    " counts as one operation, so code that is rich in them stays far from its bound. A figure"
    " can pass 100% where writes overlap with reads."
)
START_LEGEND = (
    "The first result counts from before the model's file is opened, in a new process. The time"
    " ratio is Tenon's over ONNX Runtime's, the cached ratio is the same with a filled cache, and"
    " the memory ratio is Tenon's resident peak over the leaner peer's: in all, less is better."
)


@dataclass(frozen=True)
class Table:
    """Each row maps headings to cells. A column with no cells is left out."""

    title: str
    rows: Sequence[dict[str, str]]
    left_aligned: Sequence[str] = ("group", "workload", "limit", "worst workload")

    def aligned(self, escape: Callable[[str], str]) -> list[list[str]]:
        """The headings, a rule as Markdown has it, and the rows, with cells padded."""
        columns = []
        for heading in self.rows[0]:
            cells = [escape(cell) for cell in (heading, *(row[heading] for row in self.rows))]
            if any(cells[1:]):
                width = max(3, *map(len, cells))
                is_left = heading in self.left_aligned
                cells.insert(1, "-" * width if is_left else ":".rjust(width, "-"))
                columns.append([(str.ljust if is_left else str.rjust)(c, width) for c in cells])
        return [list(line) for line in zip(*columns, strict=True)]


def other_rivals(results: Results) -> list[str]:
    """The engines over which Tenon's speed-up is given separately."""
    return [name for name in results.engines if name not in (TENON, INTERPRETER, *PEERS)]


def time_cell(row: Row, engine: str) -> str:
    if engine not in row.outcomes:
        return ""
    seconds = row.seconds(engine)
    return figure(seconds * 1e6) if seconds else "left out"


def workload_cells(results: Results, row: Row) -> dict[str, str]:
    bound, own = row.bound(results.limits[row.threads]), row.seconds(TENON)
    trips = row.round_trip_seconds
    return {
        "group": row.group,
        "workload": row.name,
        **{engine: time_cell(row, engine) for engine in results.engines},
        "speed-up": ratio(row.speed_up()),
        **{f"over {rival}": ratio(row.speed_up((rival,))) for rival in other_rivals(results)},
        "of bound": f"{bound.seconds / own:.0%}" if bound and own else "",
        "limit": bound.limit if bound and own else "",
        "round trip, ns": f"{statistics.median(trips) * 1e9:.0f}" if trips else "",
        "other load": f"{row.other_load:.1f}" if row.is_disturbed else "",
    }


def summary_cells(results: Results, rivals: tuple[str, ...]) -> list[dict[str, str]]:
    return [
        {
            "group": summary.group,
            "threads": str(summary.threads),
            "workloads": f"{summary.counted} of {summary.workloads}",
            "geometric mean": ratio(summary.geometric_mean),
            "worst": ratio(summary.worst),
            "worst workload": summary.worst_workload,
        }
        for summary in results.summaries(rivals)
    ]


def start_cells(results: Results, row: Row) -> dict[str, str]:
    starts = {engine: row.start(engine) for engine in results.engines}
    return {
        "group": row.group,
        "workload": row.name,
        **{f"{name}, ms": figure(s.seconds * 1e3) if s else "" for name, s in starts.items()},
        "time ratio": ratio(row.start_ratio()),
        "cached ratio": ratio(row.start_ratio(CACHED)),
        **{f"{name}, MiB": figure(s.peak_bytes / 2**20) if s else "" for name, s in starts.items()},
        "memory ratio": ratio(row.memory_ratio()),
    }


def start_summary_cells(results: Results) -> Iterator[dict[str, str]]:
    for (group, threads), rows in results.groups().items():
        seconds = [start.seconds for row in rows if (start := row.start(TENON))]
        times = list(filter(None, map(Row.start_ratio, rows)))
        peaks = list(filter(None, map(Row.memory_ratio, rows)))
        if seconds:
            yield {
                "group": group,
                "threads": str(threads),
                "slowest, ms": figure(max(seconds) * 1e3),
                "time ratio, geometric mean": ratio(statistics.geometric_mean(times))
                if times
                else "",
                "memory ratio, worst": ratio(max(peaks, default=None)),
            }


def limit_cells(results: Results) -> list[dict[str, str]]:
    return [
        {
            "threads": str(threads),
            "f32 GFLOP/s": figure(limits.operations_per_second / 1e9),
            **{
                f"GB/s from {label}": figure(limits.bandwidth(size) / 1e9)
                for label, size in SHOWN_WORKING_SETS.items()
            },
        }
        for threads, limits in results.limits.items()
    ]


def problems(results: Results) -> Iterator[str]:
    if any(row.is_disturbed for row in results.rows):
        yield (
            "Other programs were running: 'other load' is how many cores they kept busy. Measure"
            " those rows again on a quiet machine."
        )
    for row in results.rows:
        for engine, outcome in row.outcomes.items():
            if outcome.problem:
                problem = textwrap.shorten(outcome.problem, LONGEST_PROBLEM)
                yield f"{engine} is left out of {row.name}, {thread_count(row.threads)}: {problem}"


def blocks(results: Results) -> list[Table | str]:
    """The report's tables and paragraphs, in order."""
    tables = [Table("The machine's limits", limit_cells(results))]
    for threads in results.limits:
        cells = [workload_cells(results, row) for row in results.rows if row.threads == threads]
        tables.append(Table(f"Microseconds a call, {thread_count(threads)}", cells))
    tables += [
        Table(f"Speed-up over {rival}", summary_cells(results, (rival,)))
        for rival in other_rivals(results)
    ]
    tables.append(Table("Speed-up over the faster peer", summary_cells(results, PEERS)))
    for threads in results.limits:
        cells = [start_cells(results, row) for row in results.rows if row.threads == threads]
        tables.append(Table(f"First result and peak memory, {thread_count(threads)}", cells))
    tables.append(Table("Tenon's start", list(start_summary_cells(results))))
    return [
        setting(results),
        *(table for table in tables if table.rows),
        LEGEND,
        START_LEGEND,
        *problems(results),
    ]


def as_text(results: Results) -> str:
    def render(block: Table | str) -> str:
        if isinstance(block, str):
            return textwrap.fill(printable(block), 100)
        headings, _rule, *rows = block.aligned(printable)
        lines = (f"  {'  '.join(cells)}".rstrip() for cells in (headings, *rows))
        return "\n".join([printable(block.title), *lines])

    return "\n\n".join(map(render, blocks(results))) + "\n"


def as_markdown(results: Results) -> str:
    def escape(text: str) -> str:
        # An underscore within a word is no markup.
        return re.sub(r"[\\`*\[\]<>|&~]|\b_|_\b", r"\\\g<0>", printable(text))

    def render(block: Table | str) -> str:
        if isinstance(block, str):
            return textwrap.fill(escape(block), 100)
        lines = (f"| {' | '.join(cells)} |" for cells in block.aligned(escape))
        return "\n".join([f"### {escape(block.title)}", "", *lines])

    return "\n\n".join(map(render, blocks(results))) + "\n"
