//! GROMACS, the real application that fails differently on each driver.

use std::fs;
use std::path::PathBuf;

use super::{Cmd, Driver, Fault, Scratch, cached, copy_folder, faulty_driver, lab, repo};

/// The folder of a [`Scratch`] that [`mdrun`] reads its kernels from. A test may delete it.
pub const GROMACS_KERNELS: &str = "gromacs-kernels";

/// Twenty steps of a water box, with the non-bonded forces on OpenCL.
pub fn mdrun(dir: &Scratch) -> Cmd {
    fs::copy(run_input(), dir.path("md.tpr")).unwrap();
    copy_folder(
        &lab("gromacs/share/gromacs/opencl"),
        &dir.path(GROMACS_KERNELS),
    );
    dir.command(gmx())
        .words("-quiet -nobackup mdrun -s md.tpr -nb gpu -pme cpu -ntmpi 1 -ntomp 1 -nsteps 20")
        .env("GMX_OCL_FILE_PATH", dir.path(GROMACS_KERNELS))
        .env("GMX_GPU_DISABLE_COMPATIBILITY_CHECK", "1")
        .env("GMX_OCL_FORCE_CPU", "1")
}

/// The `.icd` file of PoCL 7 as it is on an AMD processor, where [`mdrun`] adds `-D_AMD_SOURCE_`
/// and fails to build. Record on this; the trace then fails on plain PoCL 7 on any processor.
pub fn pocl7_on_amd() -> PathBuf {
    faulty_driver(Driver::Pocl7, Fault::ReportsVendor("AuthenticAMD"))
}

fn gmx() -> PathBuf {
    lab("gromacs/bin/gmx")
}

fn run_input() -> PathBuf {
    let inputs = repo("tests/mdrun");
    let key = ["md.mdp", "topol.top"].map(|name| fs::read(inputs.join(name)).unwrap());
    let prepared = cached("mdrun", key, |folder| {
        copy_folder(&inputs, folder);
        for step in [
            "solvate -cs spc216 -box 3 3 3 -o w.gro -p topol.top",
            "grompp -f md.mdp -c w.gro -p topol.top -o md.tpr",
        ] {
            Cmd::new(gmx(), folder).words(step).run().exits(0);
        }
    });
    prepared.join("md.tpr")
}
