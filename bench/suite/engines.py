"""The engines that can be timed, and how to start each."""

import sys
from dataclasses import dataclass
from pathlib import Path

TENON = "Tenon"
INTERPRETER = "interpreter"
XLA = "XLA"
FIXED = "Tenon, fixed sizes"
CACHED = "Tenon, cached"
# A speed-up is over the faster of these. The first is the usual judge of outputs.
PEERS = ("ONNX Runtime", "OpenVINO")


@dataclass(frozen=True)
class Engine:
    name: str
    command: tuple[str | Path, ...]
    # The one group of workloads that it can run, if it cannot run them all.
    only_group: str | None = None
    # Whether it is Tenon told the symbolic sizes, which is timed only on models that have some.
    fixes_sizes: bool = False
    # Whether it is Tenon with a cache folder, which its first start fills.
    uses_cache: bool = False


def known_engines(build_dir: Path) -> dict[str, Engine]:
    """By the word that stands for each on the command line."""
    compiled = {
        "tenon": TENON,
        "onnxruntime": PEERS[0],
        "openvino": PEERS[1],
        "interpreter": INTERPRETER,
    }
    xla = Path(__file__).parent.parent / "runners/peers/xla.py"
    # XLA allocates its temporaries on every call. This spares it their page faults.
    keep_memory = "GLIBC_TUNABLES=glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=4000000000"
    return {
        word: Engine(name, (build_dir / f"bin/runner-{word}",)) for word, name in compiled.items()
    } | {
        "tenon-fixed": Engine(FIXED, (build_dir / "bin/runner-tenon",), fixes_sizes=True),
        "tenon-cached": Engine(
            CACHED, (build_dir / "bin/runner-tenon",), only_group="networks", uses_cache=True
        ),
        "xla": Engine(XLA, ("env", keep_memory, sys.executable, xla), only_group="arrays"),
    }
