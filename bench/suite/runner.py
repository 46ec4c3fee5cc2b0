"""One engine in a process of its own. runners/main.cpp describes the protocol."""

import json
import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from suite.engines import Engine


class EngineError(Exception):
    """The engine's process ended. The message is its reason."""


class Runner:
    """The process is stopped between requests, so that its spinning threads disturb no other."""

    def __init__(
        self, engine: Engine, job: Mapping[str, object], cores: Sequence[int], folder: Path
    ) -> None:
        folder.mkdir()
        request = {**job, "folder": str(folder), "fixes_sizes": engine.fixes_sizes}
        if engine.uses_cache:
            request["cache"] = str(folder.parent / "cache")
        self._log = folder / "log"
        with self._log.open("w") as log:
            self._process = subprocess.Popen(
                [*engine.command, json.dumps(request)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                bufsize=0,
                preexec_fn=lambda: os.sched_setaffinity(0, cores),
                # If the driver dies, the kernel hangs up on a stopped group that it leaves behind.
                process_group=0,
            )

    def first_call(self) -> dict[str, Any]:
        """Waits until the model has run once. Call this first. Raises EngineError."""
        return dict(json.loads(self._answer()))

    def time_round(self, warm_up: float, duration: float) -> float:
        """The median seconds of a call. Raises EngineError."""
        assert self._process.stdin
        self._process.stdin.write(f"{warm_up} {duration}\n".encode())
        self._process.send_signal(signal.SIGCONT)
        return float(self._answer())

    def close(self) -> None:
        with self._process:
            self._process.kill()

    def _answer(self) -> bytes:
        assert self._process.stdout
        line: bytes = self._process.stdout.readline()
        if not line:
            status = self._process.wait()
            reason = " ".join(self._log.read_text(errors="replace").split())
            raise EngineError(signal.strsignal(-status) if status < 0 else reason)
        self._process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self._process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        return line
