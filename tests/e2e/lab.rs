//! The drivers, applications and fixtures behave as the other tests assume, with no clrr involved.

use crate::support::*;

const KERNEL: &str = "kernel void add(global int *x) { x[0] = x[0] + 1; }\n";

fn build(dir: &Scratch, source: &str, options: &str) -> Cmd {
    dir.write("kernel.cl", source);
    dir.write("options", options);
    clbuild(dir.root())
}

#[test]
fn each_driver_builds_a_kernel() {
    let dir = Scratch::new();
    for driver in Driver::ALL {
        build(&dir, KERNEL, "").on(driver).run().exits(0);
    }
}

#[test]
fn a_command_sees_only_the_drivers_that_it_is_given() {
    let dir = Scratch::new();
    build(&dir, KERNEL, "")
        .run()
        .stderr_has("CL_PLATFORM_NOT_FOUND_KHR");
    let clinfo = dir.command("clinfo").arg("-l").on_five_platforms().run();
    assert_eq!(clinfo.stdout.matches("Platform #").count(), 5, "{clinfo}");
    let query = dir.command(program("clquery")).on_five_platforms().run();
    query.exits(1).stdout_has("CL_DEVICE_HALF_FP_CONFIG: -30");
}

#[test]
fn each_case_has_its_stated_status() {
    let dir = Scratch::new();
    for case in Case::all() {
        let folder = case.copy_to(&dir);
        for driver in Driver::ALL
            .into_iter()
            .filter(|&driver| case.status(driver) != "hang")
        {
            let run = clbuild(&folder).on(driver).run();
            assert_eq!(run.build_status(), case.status(driver), "{run}");
        }
    }
}

#[test]
fn mdrun_reads_its_private_kernel_folder() {
    let dir = Scratch::new();
    let run = mdrun(&dir).on(Driver::Pocl3).run().exits(1);
    let output = [run.stdout, run.stderr, dir.read("md.log")].concat();
    assert!(
        output.contains("'nbnxm_ocl_kernel_pruneonly.clh' file not found"),
        "{output}"
    );
    assert!(output.contains(GROMACS_KERNELS), "{output}");
}

#[test]
fn mdrun_takes_its_amd_path_on_any_processor() {
    let dir = Scratch::new();
    let run = mdrun(&dir).on(&pocl7_on_amd()).run().exits(1);
    let output = [run.stdout, run.stderr, dir.read("md.log")].concat();
    assert!(output.contains("-D_AMD_SOURCE_"), "{output}");
    assert!(
        output.contains("incompatible pointer to integer conversion"),
        "{output}"
    );
}

#[test]
fn python_applications_find_a_driver() {
    let dir = Scratch::new();
    let pyopencl = "import pyopencl; print(pyopencl.get_platforms()[0].name)";
    dir.command(python())
        .args(["-c", pyopencl])
        .on(Driver::Pocl3)
        .run()
        .stdout_has("Portable");
    let openmm = "import openmm; openmm.Platform.getPlatformByName('OpenCL')";
    dir.command(python())
        .args(["-c", openmm])
        .on(Driver::Pocl3)
        .run()
        .exits(0);
}

#[test]
fn the_job_works_by_each_way_in() {
    let dir = Scratch::new();
    for way in WayIn::ALL {
        way.job(&dir)
            .on(Driver::Oclgrind)
            .run()
            .exits(0)
            .stdout_has("result: 42\ncalls: 16\n");
    }
}

#[test]
fn each_mpi_rank_runs_the_job() {
    let dir = Scratch::new();
    let run = dir
        .command(mpi_program())
        .mpirun(2)
        .on(Driver::Oclgrind)
        .run()
        .exits(0);
    assert_eq!(run.own_call_count(), 32);
}

#[test]
fn the_demo_application_fails_on_each_driver_with_a_decimal_comma() {
    let dir = Scratch::new();
    copy_folder(&repo("tests/programs/heat"), &dir.path("kernels"));
    let heat = |rate| dir.command(program("heat")).arg(rate);
    heat("0.25")
        .on(Driver::Oclgrind)
        .run()
        .exits(0)
        .stdout_has("0 25 50 25 0");
    for driver in Driver::ALL {
        heat("0,25")
            .on(driver)
            .run()
            .exits(1)
            .stderr_has("clBuildProgram: -11");
    }
}

#[test]
fn a_faulty_driver_can_refuse_doubled_spaces() {
    let dir = Scratch::new();
    for real in Driver::ALL {
        let faulty = faulty_driver(real, Fault::RefusesDoubledSpaces);
        build(&dir, KERNEL, "-DA -DB").on(&faulty).run().exits(0);
        let refused = build(&dir, KERNEL, "-DA  -DB").on(&faulty).run();
        assert_eq!(refused.stdout, "CL_INVALID_BUILD_OPTIONS\n", "{refused}");
    }
}

#[test]
fn a_faulty_driver_can_miscompile_under_any_loader() {
    let dir = Scratch::new();
    let option = "-cl-mad-enable";
    let faulty = faulty_driver(
        Driver::Pocl3,
        Fault::Miscompiles {
            kernel: "add",
            option,
        },
    );
    for way in [WayIn::Linked, WayIn::StaticNoLayers] {
        way.job(&dir).on(&faulty).run().stdout_has("result: 42");
        way.job(&dir)
            .arg(option)
            .on(&faulty)
            .run()
            .stdout_has("result: 38");
    }
}

#[test]
fn a_faulty_driver_can_report_only_through_the_callback() {
    let dir = Scratch::new();
    let faulty = faulty_driver(Driver::Oclgrind, Fault::ErrorsOnlyThroughCallback);
    build(&dir, "undeclared_name x;", "")
        .on(&faulty)
        .run()
        .exits(1)
        .stdout_lacks("undeclared_name");
    let run = dir.command(program("callbacks")).on(&faulty).run().exits(0);
    run.stdout_has("context callback")
        .stdout_has("undeclared_name");
}

#[test]
fn a_faulty_driver_can_fail_a_good_build() {
    let dir = Scratch::new();
    let faulty = faulty_driver(Driver::Oclgrind, Fault::FailsEveryOtherBuild);
    build(&dir, KERNEL, "")
        .on(&faulty)
        .run()
        .exits(1)
        .stdout_has("busy");
}

#[test]
fn a_faulty_driver_can_call_opencl_itself() {
    let dir = Scratch::new();
    let faulty = faulty_driver(Driver::Oclgrind, Fault::CallsOpenCl);
    build(&dir, KERNEL, "")
        .on(&faulty)
        .run()
        .exits(0)
        .stderr_has("two calls of its own");
}

#[test]
fn a_faulty_driver_can_report_another_vendor_to_mdrun() {
    let dir = Scratch::new();
    let faulty = faulty_driver(Driver::Pocl7, Fault::ReportsVendor("NVIDIA"));
    let run = mdrun(&dir).on(&faulty).run();
    assert!(dir.read("md.log").contains("vendor: NVIDIA"), "{run}");
}
