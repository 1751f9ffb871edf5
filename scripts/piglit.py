#!/usr/bin/env python3
"""Runs piglit's OpenCL tests alone, recorded with data, and replayed on the same driver.

Prints each test whose verdict recording changes, or whose replay has a status or a read-back
unlike the recording, then the totals. Exits 1 if recording changed a verdict or a replay differs.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

TIMEOUT = 300
# With no tolerance, only bytes that hold no value are within it, such as the fourth lane of an int3.
EXCUSES = {"unwritten": "never written", "within_tolerance": "equal values"}


def tests(piglit: Path, kernels: int) -> list[list[Path]]:
    """Every API and custom program, and `kernels` of the .cl tests, evenly spread."""
    programs = sorted([*piglit.glob("bin/cl-api-*"), *piglit.glob("bin/cl-custom-*")])
    files = sorted(piglit.glob("*tests/cl/**/*.cl"))
    files = [file for file in files if b"/*!" in file.read_bytes()]
    count = min(kernels, len(files))
    chosen = [files[index * len(files) // count] for index in range(count)]
    tester = piglit / "bin/cl-program-tester"
    return [[program] for program in programs] + [[tester, file] for file in chosen]


def run(command: list[Path | str], icd: Path) -> subprocess.CompletedProcess[str]:
    environment = os.environ | {"OCL_ICD_VENDORS": str(icd), "RUSTICL_ENABLE": "llvmpipe"}
    return subprocess.run(command, env=environment, capture_output=True, errors="replace", timeout=TIMEOUT, check=False)


def verdict(finished: subprocess.CompletedProcess[str]) -> str:
    results = re.findall(r'PIGLIT: \{"result": "(\w+)"', finished.stdout)
    return results[-1] if results else "crash"


def findings(report: dict[str, Any]) -> list[tuple[str, str]]:
    """What keeps a replay from being equal to its recording: the kind, and the details."""
    device = report["devices"][0]
    found = [("differs", device["error"])] if device["error"] else []
    for call in device["builds"] + device["calls"]:
        name = f"call {call['call']} {call.get('function', 'build')}"
        if call["verdict"] == "cannot_be_judged":
            found.append(("not issued", f"{name}: {call['reason']}"))
        elif call["verdict"] not in ("same_success", "reproduced"):
            found.append(("differs", f"{name}: {call['verdict']}, {call['here']['status']}"))
    for kind, count in device["read_backs"].items():
        if count and kind != "equal":
            label = EXCUSES.get(kind, "differs")
            found.append((label, f"{count} read-backs {kind}"))
    return found


def check(test: list[Path], clrr: Path, icd: Path) -> list[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder, "test.cltrace")
        alone = verdict(run([*test], icd))
        recorded = verdict(run([clrr, "record", "--data", "-o", trace, "--", *test], icd))
        if alone != recorded:
            return [("verdict changed", f"{alone} alone, {recorded} recorded")]
        if not trace.exists():
            return [("no call", alone)]
        replay = run([clrr, "replay", "--json", "--tolerance", "0", trace], icd)
        return findings(json.loads(replay.stdout)) if replay.stdout else [("differs", replay.stderr)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("icd", type=Path, help="the driver's .icd file")
    parser.add_argument("--clrr", type=Path, default=Path("target/release/clrr"))
    parser.add_argument("--piglit", type=Path, default=Path("/usr/lib/x86_64-linux-gnu/piglit"))
    parser.add_argument("--kernels", type=int, default=200, help="how many .cl tests to run")
    parser.add_argument("--only", default="", help="a part of the names of the tests to run")
    arguments = parser.parse_args()
    totals: Counter[str] = Counter()
    for test in tests(arguments.piglit, arguments.kernels):
        if arguments.only not in test[-1].name:
            continue
        found = check(test, arguments.clrr.resolve(), arguments.icd.resolve())
        totals.update({kind for kind, _ in found} or {"equal"})
        totals["tests"] += 1
        for kind, details in found:
            print(f"{test[-1].name}: {kind}: {details}", flush=True)
    print(dict(totals))
    return int(totals["differs"] + totals["verdict changed"] > 0)


if __name__ == "__main__":
    sys.exit(main())
