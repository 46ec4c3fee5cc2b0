"""What was measured, and the figures that follow from it."""

import dataclasses
import json
import statistics
from dataclasses import dataclass, field
from typing import NamedTuple

from suite.engines import PEERS, TENON
from suite.machine import Limits

NOTABLE_LOAD = 0.15


@dataclass(frozen=True)
class Start:
    """A new process: the time from opening the model to its first result, and its resident peak."""

    seconds: float
    peak_bytes: float


@dataclass
class Outcome:
    """One engine on one workload. An engine with a problem has no time."""

    round_seconds: list[float] = field(default_factory=list)
    starts: list[Start] = field(default_factory=list)
    largest_error: float | None = None
    problem: str | None = None

    @property
    def seconds(self) -> float | None:
        is_timed = self.round_seconds and not self.problem
        return statistics.median(self.round_seconds) if is_timed else None

    @property
    def start(self) -> Start | None:
        """The medians of the starts."""
        if self.problem or not self.starts:
            return None
        return Start(
            statistics.median(start.seconds for start in self.starts),
            statistics.median(start.peak_bytes for start in self.starts),
        )


@dataclass(frozen=True)
class Work:
    """As in runners/engine.hpp."""

    operations: int
    f64_operations: int
    bytes: int


class Bound(NamedTuple):
    seconds: float
    limit: str


@dataclass
class Row:
    """One workload on one number of threads."""

    group: str
    name: str
    threads: int
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    # The peer by whose outputs the others were judged.
    reference: str | None = None
    work: Work | None = None
    round_trip_seconds: list[float] = field(default_factory=list)
    # How many cores other programs kept busy meanwhile, on average.
    other_load: float = 0

    @property
    def is_disturbed(self) -> bool:
        return self.other_load > NOTABLE_LOAD

    def seconds(self, engine: str) -> float | None:
        return self.outcomes[engine].seconds if engine in self.outcomes else None

    def speed_up(self, rivals: tuple[str, ...] = PEERS) -> float | None:
        """The time of the fastest rival that has one, over Tenon's."""
        own = self.seconds(TENON)
        rival = min(filter(None, map(self.seconds, rivals)), default=None)
        return rival / own if own and rival else None

    def start(self, engine: str) -> Start | None:
        return self.outcomes[engine].start if engine in self.outcomes else None

    def start_ratio(self, engine: str = TENON) -> float | None:
        """The time to a first result over that of ONNX Runtime, which compiles nothing."""
        own, rival = self.start(engine), self.start(PEERS[0])
        return own.seconds / rival.seconds if own and rival else None

    def memory_ratio(self) -> float | None:
        """Tenon's peak memory over that of the leaner peer."""
        own = self.start(TENON)
        rival = min((start.peak_bytes for start in map(self.start, PEERS) if start), default=None)
        return own.peak_bytes / rival if own and rival else None

    def bound(self, limits: Limits) -> Bound | None:
        """The longer of the times for the arithmetic alone and for the bytes alone."""
        if not (work := self.work):
            return None
        arithmetic = (work.operations + work.f64_operations) / limits.operations_per_second
        traffic = work.bytes / limits.bandwidth(work.bytes)
        return max(Bound(arithmetic, "arithmetic"), Bound(traffic, "bandwidth"))


@dataclass(frozen=True)
class Summary:
    """Tenon's speed-ups in one group. Only `counted` of its `workloads` have one."""

    group: str
    threads: int
    geometric_mean: float
    worst: float
    worst_workload: str
    counted: int
    workloads: int


@dataclass
class Results:
    processor: str
    date: str
    engines: list[str]
    versions: dict[str, str] = field(default_factory=dict)
    # By the number of threads.
    limits: dict[int, Limits] = field(default_factory=dict)
    rows: list[Row] = field(default_factory=list)

    def groups(self) -> dict[tuple[str, int], list[Row]]:
        """The rows by their group and number of threads."""
        groups: dict[tuple[str, int], list[Row]] = {}
        for row in self.rows:
            groups.setdefault((row.group, row.threads), []).append(row)
        return groups

    def summaries(self, rivals: tuple[str, ...] = PEERS) -> list[Summary]:
        summaries = []
        for (group, threads), rows in self.groups().items():
            if ratios := [(ratio, row.name) for row in rows if (ratio := row.speed_up(rivals))]:
                mean = statistics.geometric_mean(ratio for ratio, _ in ratios)
                worst, name = min(ratios)
                summaries.append(Summary(group, threads, mean, worst, name, len(ratios), len(rows)))
        return summaries

    def as_json(self) -> str:
        report = dataclasses.asdict(self)
        for row, entry in zip(self.rows, report["rows"], strict=True):
            bound = row.bound(self.limits[row.threads])
            entry |= {"speed_up": row.speed_up(), "bound": bound and bound._asdict()}
            entry |= {"start_ratio": row.start_ratio(), "memory_ratio": row.memory_ratio()}
            for engine, outcome in entry["outcomes"].items():
                outcome["seconds"] = row.seconds(engine)
        report["summaries"] = list(map(dataclasses.asdict, self.summaries()))
        return json.dumps(report, indent=1) + "\n"
