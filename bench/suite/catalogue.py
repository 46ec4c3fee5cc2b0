"""Which models there are to time, and which the user chose."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

GROUPS = (
    "small",
    "arrays",
    "networks",
    "further_small",
    "further_arrays",
    "further_networks",
    "unseen_networks",
    "operators",
)
USER_GROUP = "yours"


@dataclass(frozen=True)
class Workload:
    group: str
    name: str
    path: Path


def listed_workloads(folder: Path) -> list[Workload]:
    return [
        Workload(group, path.stem, path)
        for group in GROUPS
        for path in sorted(folder.glob(f"*/{group}/*.onnx"))
    ]


def matching(word: str, listed: Sequence[Workload]) -> list[Workload]:
    if word.endswith(".onnx"):
        path = Path(word)
        if not path.is_file():
            raise ValueError(f"there is no file {word}")
        return [Workload(USER_GROUP, path.stem, path.absolute())]
    if word in GROUPS:
        return [workload for workload in listed if workload.group == word]
    if found := [workload for workload in listed if word in workload.name]:
        return found
    names = ", ".join(workload.name for workload in listed)
    raise ValueError(f"nothing matches '{word}'. Groups: {', '.join(GROUPS)}. Workloads: {names}.")


def choose(words: Sequence[str], folder: Path) -> list[Workload]:
    """The workloads that `words` name, or else all, by group. Raises ValueError for a bad word."""
    listed = listed_workloads(folder)
    chosen = dict.fromkeys(found for word in words for found in matching(word, listed)) or listed
    return sorted(chosen, key=lambda workload: (*GROUPS, USER_GROUP).index(workload.group))
