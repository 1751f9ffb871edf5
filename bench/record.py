"""Measures the cost of recording and replaying, beside the floor and a peer, and prints ratios.

It uses the driver that OCL_ICD_VENDORS names. Build clrr with `cargo build --release` first.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from measure import LAB, RELEASE, REPO, Command, Run, compiled, run

MILLION = 1_000_000


@dataclass
class Bench:
    clrr: Path
    programs: Path
    scratch: Path
    peer: Path | None
    python: Path
    repeats: int
    threads: list[int]
    steps: int

    @property
    def trace(self) -> Path:
        return self.scratch / "out/trace.cltrace"

    def clear(self) -> None:
        shutil.rmtree(self.trace.parent, ignore_errors=True)
        self.trace.parent.mkdir()

    def program(self, name: str) -> Path:
        return compiled(f"bench/{name}.c", self.programs)

    def shim(self, *flags: str) -> dict[str, str]:
        """The variables that record, so that the application is measured without clrr's own process."""
        self.clear()
        variables: dict[str, str] = json.loads(run([self.clrr, "env", "--json", "-o", self.trace, *flags]).stdout)
        return variables

    def recorders(self) -> dict[str, dict[str, str]]:
        recorders = {"alone": {}, "clrr": self.shim()}
        if self.peer:
            logging = {"CLI_CallLogging": "1", "CLI_LogToFile": "1", "CLI_DumpDir": str(self.trace.parent)}
            recorders["peer"] = {"LD_PRELOAD": str(self.peer), "LD_LIBRARY_PATH": str(self.peer.parent), **logging}
        return recorders

    def in_turn(self, command: Command, recorders: dict[str, dict[str, str]]) -> dict[str, list[Run]]:
        """Each repeat runs every recorder, so that a change in the machine's load hits them alike."""
        runs: dict[str, list[Run]] = {name: [] for name in recorders}
        for _ in range(self.repeats):
            for name, environment in recorders.items():
                self.clear()
                runs[name].append(run(command, environment))
        return runs


def compare(title: str, unit: str, runs: dict[str, list[Run]], base: str) -> None:
    figures = {name: median(one.figure for one in each) for name, each in runs.items()}
    cells = (f"{name} {figure:g} ({figure / figures[base]:.2f}x)" for name, figure in figures.items())
    print(f"{title}, {unit}: {', '.join(cells)}")


def calls(bench: Bench) -> None:
    floor = compiled("bench/floor.c", bench.programs, "-shared", "-fPIC")
    recorders = {**bench.recorders(), "floor": {"LD_PRELOAD": str(floor), "FLOOR_FILE": str(bench.trace)}}
    for threads in bench.threads:
        command: Command = [bench.program("callstorm"), 2 * MILLION, threads]
        runs = bench.in_turn(command, recorders)
        compare(f"callstorm, {threads} threads", "ns a call", runs, "floor")


def long_run(bench: Bench) -> None:
    for count in (MILLION, 10 * MILLION):
        command: Command = [bench.program("callstorm"), count]
        alone, recorded = run(command), run(command, bench.shim())
        sealing = run([bench.clrr, "seal", bench.trace])
        show, replay = (run([bench.clrr, verb, bench.trace]) for verb in ("show", "replay"))
        print(
            f"{count:,} calls: {bench.trace.stat().st_size / count:.2f} bytes a call sealed, "
            f"{recorded.peak_mib - alone.peak_mib:.1f} MiB added, "
            f"sealing {sealing.seconds:.2f} s ({sealing.seconds / recorded.seconds:.2f}x the recorded run), "
            f"show {show.seconds:.3f} s, replay {replay.seconds:.2f} s in {replay.peak_mib:.0f} MiB"
        )


def data(bench: Bench) -> None:
    runs = bench.in_turn([bench.program("datawrite")], {"alone": {}, "clrr": bench.shim("--data")})
    compare("datawrite", "s in the calls", runs, "alone")
    own = runs["alone"][0].peak_mib
    run([bench.clrr, "seal", bench.trace])
    replay = run([bench.clrr, "replay", bench.trace])
    added = runs["clrr"][0].peak_mib - own
    print(f"datawrite: {added:.1f} MiB added; replay {replay.seconds:.2f} s, {replay.peak_mib - own:+.0f} MiB")


def bystander(bench: Bench) -> None:
    def milliseconds(environment: dict[str, str]) -> float:
        start = time.perf_counter()
        subprocess.run(["/bin/true"], env=environment, check=True)
        return (time.perf_counter() - start) * 1000

    shim = {**os.environ, **bench.shim()}
    added = median(milliseconds(shim) - milliseconds(dict(os.environ)) for _ in range(500))
    print(f"a process that never calls OpenCL: {added:.2f} ms added, {len(list(bench.trace.parent.iterdir()))} files")


def openmm(bench: Bench) -> None:
    command: Command = [bench.python, REPO / "bench/openmm_water.py", bench.steps]
    compare("OpenMM", "µs a step", bench.in_turn(command, bench.recorders()), "alone")


PARTS: dict[str, Callable[[Bench], None]] = {part.__name__: part for part in (calls, long_run, data, bystander, openmm)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"some of {', '.join(PARTS)}; by default all")
    parser.add_argument("--clrr", type=Path, default=RELEASE)
    parser.add_argument("--peer", type=Path, help="the libOpenCL.so of the Intercept Layer")
    parser.add_argument("--programs", type=Path, help="a folder that keeps the compiled C programs")
    parser.add_argument("--python", type=Path, default=LAB / "python/bin/python", help="one that has OpenMM")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--steps", type=int, default=200, help="of OpenMM")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch, peer = Path(name), given.peer and given.peer.absolute()
        programs = (given.programs or scratch).absolute()
        bench = Bench(given.clrr, programs, scratch, peer, given.python, given.repeats, given.threads, given.steps)
        for part in given.parts or PARTS:
            PARTS[part](bench)
            sys.stdout.flush()


if __name__ == "__main__":
    main()
