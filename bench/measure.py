"""What the benchmarks share: building their programs, and timing a command."""

import os
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

REPO = Path(__file__).resolve().parent.parent
LAB = Path(os.environ.get("CLRR_LAB", Path.home() / ".cache/clrr-lab"))
RELEASE = REPO / "target/release/clrr"
MIB = 1 << 20

Command = Sequence[str | Path | int]


@dataclass
class Run:
    seconds: float
    peak_mib: float
    """Of the largest process."""
    status: int
    stdout: str

    @property
    def figure(self) -> float:
        """The last number that the program printed."""
        if self.status != 0:
            raise SystemExit(f"a program exited with status {self.status}; check that it runs on this driver")
        return float(self.stdout.split()[-1])


def run(command: Command, environment: Mapping[str, str] | None = None, *, keep_output: bool = True) -> Run:
    with tempfile.TemporaryFile() as stdout, tempfile.NamedTemporaryFile("r") as peak:
        # A child of this process would start out with its size, so GNU time stands in between.
        timed = ["time", "-f", "%M", "-o", peak.name, *map(str, command)]
        start = time.perf_counter()
        status = subprocess.call(
            timed,
            env={**os.environ, **(environment or {})},
            stdout=stdout if keep_output else subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        seconds = time.perf_counter() - start
        stdout.seek(0)
        return Run(seconds, int(peak.read().split()[-1]) / 1024, status, stdout.read().decode(errors="replace"))


def compiled(source: str, folder: Path, *flags: str) -> Path:
    """The program for a C file of the checkout. One that is in `folder` already is used as it is."""
    program = folder / Path(source).stem
    if not program.exists():
        subprocess.run(["cc", "-O2", "-pthread", "-o", program, REPO / source, *(flags or ["-lOpenCL"])], check=True)
    return program
