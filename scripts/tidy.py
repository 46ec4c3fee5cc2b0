"""Run clang-tidy in parallel, skipping units that have passed before with the same content."""

import functools
import hashlib
import json
import os
import shlex
import subprocess
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tenon" / "tidy"
# Its files compile only after ./dev bench has installed the peers.
PEERS = ROOT / "bench" / "runners" / "peers"


@dataclass(frozen=True)
class Unit:
    """A source file, and its compiler with the flags that affect how it is read."""

    source: Path
    directory: Path
    command: tuple[str, ...]


def read_units(build_dir: Path) -> dict[Path, Unit]:
    units = {}
    for entry in json.loads((build_dir / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        source = Path(entry["file"]).resolve()
        # CMake ends each command with "-o OBJECT -c SOURCE".
        units[source] = Unit(source, Path(entry["directory"]), tuple(words[: words.index("-o")]))
    return units


@functools.cache
def files_read_by(unit: Unit) -> list[Path]:
    """The source and every header that it includes, or nothing if it does not preprocess."""
    rule = subprocess.run(
        [*unit.command, "-M", unit.source], cwd=unit.directory, capture_output=True, text=True
    )
    if rule.returncode != 0:
        return []
    _target, *names = shlex.split(rule.stdout.replace("\\\n", " "))
    return [Path(os.path.normpath(unit.directory / name)) for name in names]


@functools.cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


@functools.cache
def tool_version() -> str:
    return subprocess.check_output(["clang-tidy", "--version"], text=True)


def cache_entry(unit: Unit) -> Path:
    """A file named after all that decides the verdict, and not after where the checkout is."""
    settings = [folder / ".clang-tidy" for folder in unit.source.parents]
    files = [Path(__file__).resolve(), *filter(Path.exists, settings), *files_read_by(unit)]
    text = "\n".join([tool_version(), *unit.command, *(f"{file} {digest(file)}" for file in files)])
    return CACHE / hashlib.sha256(text.replace(str(ROOT), "").encode()).hexdigest()


def nearest_includer(header: Path, units: Iterable[Unit]) -> Unit | None:
    """A header is checked through a unit. Its own source file, if it has one, is tried first."""

    def closeness(unit: Unit) -> tuple[int, bool]:
        return len(os.path.commonpath([header, unit.source])), unit.source.stem == header.stem

    candidates = sorted(units, key=closeness, reverse=True)
    return next((unit for unit in candidates if header in files_read_by(unit)), None)


def check_unit(unit: Unit, build_dir: Path) -> bool:
    entry = cache_entry(unit)
    if entry.exists():
        return True
    result = subprocess.run(
        ["clang-tidy", "--quiet", "-p", build_dir, unit.source], capture_output=True, text=True
    )
    passed = result.returncode == 0
    findings = "" if passed else result.stdout + result.stderr
    print(f"clang-tidy {os.path.relpath(unit.source, ROOT)}\n{findings}", end="", flush=True)
    if passed and files_read_by(unit):
        entry.touch()
    return passed


def check(files: list[Path], build_dir: Path) -> bool:
    """Check the sources and headers in `files`, and print the findings."""
    units = read_units(build_dir)
    chosen = [units[file] for file in files if file in units]
    CACHE.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        covered = {file for read in pool.map(files_read_by, chosen) for file in read}
        passed = True
        for file in files:
            if file in units or file in covered:
                continue
            if file.suffix == ".hpp" and (unit := nearest_includer(file, units.values())):
                chosen.append(unit)
                covered.update(files_read_by(unit))
            elif file.parent == PEERS:
                print(f"{file.relative_to(ROOT)}: only its format is checked without the peers")
            else:
                print(f"{file}: no target in {build_dir} compiles this file")
                passed = False
        verdicts = list(pool.map(lambda unit: check_unit(unit, build_dir), chosen))
    return passed and all(verdicts)
