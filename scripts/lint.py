"""Check or format the project's C++ and Python. ./dev calls this with the tools on PATH."""

import argparse
import subprocess
import sys
from pathlib import Path

import tidy
from tidy import ROOT


def project_folders() -> list[Path]:
    folders = (path for path in ROOT.iterdir() if path.is_dir())
    return [folder for folder in folders if not folder.name.startswith((".", "build"))]


def find_files(paths: list[Path], *suffixes: str) -> list[Path]:
    files = {file for path in paths for file in (path.rglob("*") if path.is_dir() else [path])}
    return sorted(file.resolve() for file in files if file.suffix in suffixes)


def run(command: str, files: list[Path]) -> bool:
    return not files or subprocess.run([*command.split(), *files], cwd=ROOT).returncode == 0


def rewrite(cpp: list[Path], python: list[Path]) -> dict[str, bool]:
    return {
        "clang-format": run("clang-format -i", cpp),
        "import order": run("ruff check --quiet --select I --fix", python),
        "ruff format": run("ruff format --quiet", python),
    }


def check(cpp: list[Path], python: list[Path], build_dir: Path) -> dict[str, bool]:
    tidied = [file for file in cpp if file.suffix in (".cpp", ".hpp")]
    return {
        "clang-format": run("clang-format --dry-run --Werror", cpp),
        "ruff format": run("ruff format --quiet --diff", python),
        "ruff check": run("ruff check --quiet", python),
        "mypy": run("mypy --no-error-summary", python),
        "clang-tidy": not tidied or tidy.check(tidied, build_dir),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, help="files or folders; default: all")
    mode = parser.add_mutually_exclusive_group(required=True)
    mode.add_argument("--build-dir", type=Path, help="check, with this compile_commands.json")
    mode.add_argument("--format", action="store_true", help="rewrite the files instead")
    arguments = parser.parse_args()
    required = [] if arguments.format else [arguments.build_dir / "compile_commands.json"]
    for path in [*required, *arguments.paths]:
        if not path.exists():
            parser.error(f"{path} does not exist")

    paths = arguments.paths or project_folders()
    cpp, python = find_files(paths, ".cpp", ".hpp", ".c", ".h"), find_files(paths, ".py")
    verdicts = rewrite(cpp, python) if arguments.format else check(cpp, python, arguments.build_dir)
    failed = [tool for tool, passed in verdicts.items() if not passed]
    outcome = f"faults from {', '.join(failed)}" if failed else "clean"
    print(f"{len(cpp)} C++ and {len(python)} Python files: {outcome}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
