"""The machine's cores, and their limits as probe.cpp measures them."""

import os
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

# From within any first-level cache to beyond any last-level one.
WORKING_SETS = [1 << power for power in range(14, 31)]


def processor_name() -> str:
    found = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return found[1] if found else os.uname().machine


def usable_cores() -> list[int]:
    """Those that the process may use. Second hardware threads of a core come last."""

    def place_in_core(cpu: int) -> int:
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        return int(re.split(r"\D", siblings.read_text())[0] != str(cpu))

    return sorted(sorted(os.sched_getaffinity(0)), key=place_in_core)


def others_cpu_seconds() -> float:
    """A clock of the CPU time of all but this process and its children that have ended."""
    user, nice, system = map(int, Path("/proc/stat").read_text().split()[1:4])
    return (user + nice + system) / os.sysconf("SC_CLK_TCK") - sum(os.times()[:4])


@dataclass(frozen=True)
class Limits:
    operations_per_second: float
    # By the size of the working set.
    bytes_per_second: dict[int, float]

    def bandwidth(self, working_set: int) -> float:
        """The best rate for this size, or for the next smaller one measured."""
        size = max((size for size in WORKING_SETS if size <= working_set), default=WORKING_SETS[0])
        return max(rate for other, rate in self.bytes_per_second.items() if other >= size)


@dataclass(frozen=True)
class Probe:
    program: Path
    cores: Sequence[int]

    def limits(self) -> Limits:
        bandwidths = {size: self._measure("bandwidth", str(size)) for size in WORKING_SETS}
        return Limits(self._measure("arithmetic"), bandwidths)

    def round_trip(self) -> float:
        """Seconds, between the first two cores. On some machines it changes by the moment."""
        return self._measure("round-trip")

    def _measure(self, *words: str) -> float:
        answer = subprocess.check_output(
            [self.program, *words], preexec_fn=lambda: os.sched_setaffinity(0, self.cores)
        )
        return float(answer)
