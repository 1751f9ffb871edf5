"""Times `clrr bisect` beside C-Vise, with the same driver and number of workers.

The subjects are GROMACS's real failure on PoCL 7, and faults planted in the kernels of OpenMM and hashcat.
Run scripts/setup first. C-Vise runs only on the subjects named by --cvise, since it takes many minutes.
"""

import argparse
import json
import os
import re
import resource
import shlex
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from measure import LAB, RELEASE, REPO

ENVIRONMENT = {
    "RUSTICL_ENABLE": "llvmpipe",
    "POCL_KERNEL_CACHE": "0",
    "MESA_SHADER_CACHE_DISABLE": "true",
    "GMX_GPU_DISABLE_COMPATIBILITY_CHECK": "1",
    "GMX_OCL_FORCE_CPU": "1",
}
# Places tried for one fault. Many lie on a branch that is not taken.
MOST_PLACES = 60

Done = subprocess.CompletedProcess[bytes]


@dataclass
class Fault:
    """Replaces one match of `pattern` in `file`, starting from the middle one."""

    application: str
    driver: str
    file: str
    pattern: str
    replacement: str


FAULTS = {
    "misspelt-name": Fault("openmm", "oclgrind", "kernel.cl", r"\*invR\b", "*invRR"),
    "unknown-member": Fault("openmm", "oclgrind", "kernel.cl", r"(force|delta)\.y\b", r"\1.q"),
    "vector-width": Fault("openmm", "oclgrind", "kernel.cl", r"real4 (posq\d) = ", r"real4 \1 = (float2) 0 + "),
    "missing-semicolon": Fault("openmm", "pocl3", "kernel.cl", r"(\+= [\w.*]+);", r"\1"),
    "inline-assembly": Fault(
        "openmm", "oclgrind", "kernel.cl", r"(int (atom\d) = [^;]*;)", r'\1 __asm__("bar %0;" : : "r"(\2));'
    ),
    "argument-count": Fault("hashcat", "pocl3", "inc_hash_md5.cl", r"(md5_transform \(ctx->w0), ctx->w1", r"\1"),
    "redefinition": Fault("hashcat", "pocl7", "inc_common.cl", r"const int offset_switch = [^;]*;", r"\g<0> \g<0>"),
    "address-space": Fault(
        "hashcat", "oclgrind", "inc_hash_md5.cl", r"(md5_update_64 \(ctx), w0", r"\1, (local u32 *) w0"
    ),
    "missing-parenthesis": Fault("hashcat", "pocl3", "inc_common.cl", r"(= hc_bytealign_be_S \([^;]*)\);", r"\1;"),
    "undefined-function": Fault(
        "openmm", "pocl3", "kernel.cl", r"real invR = RSQRT\(r2\);", "real lost(real); real invR = lost(r2);"
    ),
}


@dataclass
class Result:
    seconds: float
    cpu_seconds: float
    builds: int
    size: int

    def __str__(self) -> str:
        return f"{self.seconds:7.1f} s {self.cpu_seconds:7.1f} s CPU {self.builds:6} builds {self.size:5} bytes"


class Bench:
    def __init__(self, clrr: str, work: Path, jobs: int) -> None:
        self.clrr, self.work, self.jobs = clrr, work, str(jobs)
        self.clbuild = work / "clbuild"
        source = REPO / "tests/programs/clbuild.c"
        subprocess.run(["cc", "-O1", "-o", self.clbuild, source, "-lOpenCL"], check=True)

    def run(self, command: list[str | Path], folder: Path, driver: str) -> Done:
        home = str(self.work)
        own = {"OCL_ICD_VENDORS": str(LAB / f"icd/{driver}.icd"), "XDG_CACHE_HOME": home, "XDG_DATA_HOME": home}
        environment = {**os.environ, **ENVIRONMENT, **own}
        return subprocess.run(command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True)

    def build_command(self, folder: Path) -> list[str | Path]:
        return [self.clbuild, "kernel.cl", (folder / "options").read_text()]

    def kernels(self, application: str) -> Path:
        """Records the application once, and gives the folder of the build that does its main work."""
        folder = self.work / application
        command, driver, mark = APPLICATIONS[application]
        if not (folder / "builds").exists():
            shutil.copytree(REPO / "tests/mdrun", folder, dirs_exist_ok=True)
            self.run([self.clrr, "record", "--force", "-o", "trace", "--", "sh", "-c", command], folder, driver)
            self.run([self.clrr, "export", "trace", "--as", "files", "-o", "builds"], folder, driver).check_returncode()
        return next(path.parent for path in sorted(folder.glob("builds/*/kernel.cl")) if mark in path.read_bytes())

    def subject(self, name: str) -> tuple[Path, str]:
        """A folder whose build fails, and the driver that it fails on."""
        folder = self.work / "subjects" / name
        shutil.rmtree(folder, ignore_errors=True)
        if name == "mdrun":
            shutil.copytree(self.kernels("gromacs"), folder)
            # GROMACS picks this flag from the processor's maker, and the failure needs AMD's.
            options = folder / "options"
            options.write_text(re.sub(r"-D_[A-Z]+_SOURCE_", "-D_AMD_SOURCE_", options.read_text()))
            return folder, "pocl7"
        fault = FAULTS[name]
        shutil.copytree(self.kernels(fault.application), folder)
        self.plant(fault, folder)
        return folder, fault.driver

    def plant(self, fault: Fault, folder: Path) -> None:
        path = next(folder.rglob(fault.file))
        text = path.read_text()
        matches = list(re.finditer(fault.pattern, text))
        middle = len(matches) // 2
        order = matches[middle:] + matches[:middle]
        for match in order[:: max(1, len(order) // MOST_PLACES)]:
            path.write_text(text[: match.start()] + match.expand(fault.replacement) + text[match.end() :])
            if self.run(self.build_command(folder), folder, fault.driver).returncode != 0:
                return
        raise SystemExit(f"no place was found where {fault} makes the build fail")

    def bisect(self, folder: Path, driver: str) -> Result:
        trace, output = folder.with_suffix(".cltrace"), folder.with_suffix(".clrr")
        shutil.rmtree(output, ignore_errors=True)
        self.run([self.clrr, "record", "--force", "-o", trace, "--", *self.build_command(folder)], folder, driver)
        command: list[str | Path] = [self.clrr, "bisect", trace, "-o", output, "--json", "--jobs", self.jobs]
        done, seconds, cpu_seconds = timed(lambda: self.run(command, folder, driver))
        done.check_returncode()
        report = json.loads(done.stdout)
        print(f"    {report['original']['bytes']} bytes on {driver}: {report['signature']}")
        return Result(seconds, cpu_seconds, report["builds"], report["minimal"]["bytes"])

    def cvise(self, folder: Path, driver: str) -> Result:
        """C-Vise gets clrr's own rule: the same error, and no other."""
        flat = folder.with_suffix(".cvise")
        files, options = gather(folder, flat)
        counter, script = flat / "builds", flat / "test.sh"
        build = shlex.join([str(self.clbuild), "kernel.cl", options])
        errors = f"{build} 2>/dev/null | sed -nE 's/ \\(aka [^)]*\\)|; did you mean.*//g; {ERROR_TEXT}' | sort -u"
        wanted = self.run(["sh", "-c", errors], flat, driver).stdout.decode().strip()
        if not wanted:
            raise SystemExit(f"{folder.name} has no error message for C-Vise to keep")
        script.write_text(f'#!/bin/sh\necho >>{shlex.quote(str(counter))}\n[ "$({errors})" = {shlex.quote(wanted)} ]\n')
        script.chmod(0o755)
        command: list[str | Path] = ["cvise", "--n", self.jobs, "--tidy", "--skip-key-off", script, *files]
        done, seconds, cpu_seconds = timed(lambda: self.run(command, flat, driver))
        done.check_returncode()
        size = sum((flat / name).stat().st_size for name in files)
        return Result(seconds, cpu_seconds, counter.stat().st_size, size)


# A sed command that prints an error's message without its place, for PoCL's logs and plain Clang's.
ERROR_TEXT = r"s/^(error: [^ ]+( <Spelling=[^>]*>)?: |[^ ]+ (fatal )?error: )//p"
GMX = shlex.quote(str(LAB / "gromacs/bin/gmx"))
# The command, the driver to record it on, and a word that only the wanted build has.
APPLICATIONS = {
    "gromacs": (
        f"{GMX} solvate -cs spc216 -box 3 3 3 -o w.gro -p topol.top && {GMX} grompp -f md.mdp -c w.gro -p topol.top"
        f" -o md.tpr && {GMX} mdrun -s md.tpr -nb gpu -pme cpu -ntmpi 1 -ntomp 1 -nsteps 20",
        "pocl7",
        b"FLAVOR_LEVEL_GENERATOR",
    ),
    "openmm": (
        shlex.join([str(LAB / "python/bin/python"), str(REPO / "bench/openmm_water.py"), "1"]),
        "pocl3",
        b"computeNonbonded",
    ),
    "hashcat": (f"hashcat --force -O -m 0 -a 3 -D 1 --potfile-disable {'0' * 32} '?d?d'", "pocl3", b"m00000_"),
}


def gather(folder: Path, flat: Path) -> tuple[list[str], str]:
    """Copies a build's files side by side, as C-Vise needs them. Gives their names and the options."""
    shutil.rmtree(flat, ignore_errors=True)
    flat.mkdir()
    sources = [folder / "kernel.cl", *(path for path in folder.glob("headers/**/*") if path.is_file())]
    for path in sources:
        (flat / path.name).write_bytes(re.sub(rb'(#\s*include ")[^"]*/', rb"\1", path.read_bytes()))
    options = re.sub(r"-I ?\S+", "", (folder / "options").read_text())
    return [path.name for path in sources], options.replace("=headers", "=.")


def timed(work: Callable[[], Done]) -> tuple[Done, float, float]:
    def cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    started, cpu_before = time.perf_counter(), cpu()
    return work(), time.perf_counter() - started, cpu() - cpu_before


def main() -> None:
    names = ["mdrun", *FAULTS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subjects", nargs="*", default=names, help=f"any of: {' '.join(names)}")
    parser.add_argument("--cvise", nargs="*", default=names[:4], metavar="SUBJECT", help="where to run C-Vise too")
    parser.add_argument("--clrr", default=str(RELEASE))
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="work in DIR and keep the results")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        work = (arguments.keep or Path(temporary)).resolve()
        work.mkdir(exist_ok=True)
        bench = Bench(arguments.clrr, work, arguments.jobs)
        for name in arguments.subjects:
            print(name, flush=True)
            folder, driver = bench.subject(name)
            ours = bench.bisect(folder, driver)
            print(f"    clrr    {ours}", flush=True)
            if name in arguments.cvise:
                theirs = bench.cvise(folder, driver)
                ratios = f"{theirs.seconds / ours.seconds:.1f}x time, {theirs.cpu_seconds / ours.cpu_seconds:.1f}x CPU"
                print(
                    f"    C-Vise  {theirs}\n    C-Vise/clrr: {ratios}, {theirs.size / ours.size:.2f}x size", flush=True
                )


if __name__ == "__main__":
    main()
