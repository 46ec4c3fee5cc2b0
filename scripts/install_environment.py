"""Install a conda environment file with py-rattler, for machines that have no conda installer."""

import argparse
import asyncio
from pathlib import Path

import rattler
import yaml


async def install(environment_file: Path, prefix: Path) -> None:
    environment = yaml.safe_load(environment_file.read_text())
    # Given plain strings, the solver would refuse conda's NAME=VERSION=BUILD form.
    specs = [rattler.MatchSpec(text, strict=False) for text in environment["dependencies"]]
    records = await rattler.solve(
        environment["channels"], specs, virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, prefix)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("environment_file", type=Path)
    parser.add_argument("prefix", type=Path, help="the folder to install into")
    arguments = parser.parse_args()
    asyncio.run(install(arguments.environment_file, arguments.prefix))


if __name__ == "__main__":
    main()
