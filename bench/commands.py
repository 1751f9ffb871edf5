"""Times every command on small and large traces, to show how time and memory grow with the job.

Run scripts/setup and `cargo build --release` first. The largest traces need 20 GB of disk.
"""

import argparse
import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from measure import LAB, MIB, RELEASE, REPO, Command, Run, compiled, run

COMMANDS = [
    "show TRACE",
    "dump TRACE",
    "dump --stats TRACE",
    "diff TRACE TRACE",
    "replay TRACE",
    "bisect TRACE -o OUT",
    "mimic TRACE -- true",
    "scrub TRACE -o OUT",
    *(f"export --as {form} TRACE -o OUT" for form in ("files", "c", "markdown", "html", "perfetto")),
]
# A command that is quicker than this is run again, and its best time counts.
QUICK_SECONDS = 0.2


@dataclass
class Subject:
    command: Command
    driver: str = "pocl3"
    flags: tuple[str, ...] = ()
    has_failure: bool = False


def subjects(folder: Path) -> dict[str, Subject]:
    storm, builds, data = (compiled(f"bench/{name}.c", folder) for name in ("callstorm", "manybuilds", "datawrite"))
    small = compiled("tests/programs/no_newlines.c", folder)
    side_by_side = 'for _ in $(seq "$1"); do "$0" 20000 & done; wait'
    return {
        "small": Subject([small], has_failure=True),
        "openmm": Subject([LAB / "python/bin/python", REPO / "bench/openmm_water.py", 300]),
        "1M-calls": Subject([storm, 1_000_000]),
        "10M-calls": Subject([storm, 10_000_000]),
        "100-builds": Subject([builds, 100], "oclgrind", has_failure=True),
        "1000-builds": Subject([builds, 1000], "oclgrind", has_failure=True),
        "0.5GB-data": Subject([data, 15], flags=("--data",)),
        "5GB-data": Subject([data, 150], flags=("--data",)),
        "6-processes": Subject(["sh", "-c", side_by_side, storm, 6], "oclgrind"),
        "64-processes": Subject(["sh", "-c", side_by_side, storm, 64], "oclgrind"),
    }


def cell(one: Run) -> str:
    refused = " (refused)" if one.status == 2 else ""
    return f"{one.seconds:.{3 if one.seconds < 1 else 1}f} s, {one.peak_mib:.0f} MiB{refused}"


def column(clrr: Path, subject: Subject, folder: Path) -> dict[str, str]:
    trace, out = folder / "trace.cltrace", folder / "out"
    os.environ["OCL_ICD_VENDORS"] = str(LAB / f"icd/{subject.driver}.icd")
    os.environ["POCL_KERNEL_CACHE"] = "0"
    cells = {
        "the application alone": cell(run(subject.command)),
        "record": cell(run([clrr, "record", "--force", "-o", trace, *subject.flags, "--", *subject.command])),
    }
    cells["the trace"] = f"{trace.stat().st_size / MIB:.2f} MiB"

    def once(line: str) -> Run:
        out.mkdir()
        words = [{"TRACE": trace, "OUT": out / "result"}.get(word, word) for word in line.split()]
        result = run([clrr, *words], keep_output=False)
        shutil.rmtree(out)
        return result

    for line in COMMANDS:
        name = line.split(" TRACE")[0]
        if name == "bisect" and not subject.has_failure:
            cells[name] = ""
            continue
        runs = [once(line)]
        runs += [once(line) for _ in range(4) if runs[0].seconds < QUICK_SECONDS]
        cells[name] = cell(min(runs, key=lambda one: one.seconds))
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="SUBJECT", help="such as small or 10M-calls; by default all")
    parser.add_argument("--clrr", type=Path, default=RELEASE)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        known = subjects(Path(scratch))
        columns = {name: column(given.clrr, known[name], Path(scratch)) for name in given.names or known}
    print("| |", " | ".join(columns), "|")
    print("|---" * (len(columns) + 1) + "|")
    for row in next(iter(columns.values())):
        print(f"| {row} |", " | ".join(cells[row] for cells in columns.values()), "|")


if __name__ == "__main__":
    main()
