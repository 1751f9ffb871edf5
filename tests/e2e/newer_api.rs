//! OpenCL 3.1, and the `khr` and `ext` extensions.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::*;

const TRACE: &str = "t.cltrace";
const SUGGEST: &str = "clGetKernelSuggestedLocalWorkSize";

/// One mode of `newer_api.c`, recorded with its data.
struct Recording {
    dir: Scratch,
    icd: PathBuf,
    mode: &'static str,
    output: String,
}

impl Recording {
    /// Asserts that the trace holds every call.
    #[track_caller]
    fn of(mode: &'static str, driver: impl Icd) -> Self {
        let (dir, icd) = (Scratch::new(), driver.icd_file());
        let command = dir.command(program("newer_api")).arg(mode).on(&icd);
        let run = command.recorded_with("--data", TRACE).run().exits(0);
        run.is_all_in(&dir, TRACE);
        Recording {
            dir,
            icd,
            mode,
            output: run.stdout,
        }
    }

    #[track_caller]
    fn on_a_newer_driver(mode: &'static str) -> Self {
        Self::of(mode, &faulty_driver(Driver::Pocl3, Fault::HasNewerFeatures))
    }

    fn clrr(&self, command: &str) -> Cmd {
        self.dir.clrr(command).arg(TRACE)
    }

    #[track_caller]
    fn dumps(self, pieces: &[&str]) -> Self {
        let dump = self.clrr("dump").run().exits(0);
        pieces
            .iter()
            .fold(dump, |dump, piece| dump.stdout_has(piece));
        self
    }

    #[track_caller]
    fn replays(self) -> Self {
        let run = self.clrr("replay").on(&self.icd).run();
        run.exits(0).stdout_lacks("left out");
        self
    }

    #[track_caller]
    fn cannot_be_judged(self, reason: &str) -> Self {
        let run = self.clrr("replay").on(&self.icd).run();
        run.exits(125).stdout_has(reason);
        self
    }

    #[track_caller]
    fn mimics_on(self, driver: impl Icd) -> Self {
        let command = self.clrr("mimic").arg("--").arg(program("newer_api"));
        let run = command.arg(self.mode).on(driver).run().exits(0);
        assert_eq!(run.stdout, self.output);
        self
    }

    fn export(&self) -> Run {
        self.clrr("export --as c -o out").run()
    }
}

fn tiny_loader(flags: &[&str]) -> PathBuf {
    let shared = ["-shared", "-fPIC", "-Wl,-soname,libOpenCL.so.1"];
    compile(
        "cc",
        "tiny_loader",
        "libOpenCL.so.1",
        &[&shared, flags].concat(),
    )
}

fn suggests(loader: &Path, flags: &[&str]) -> PathBuf {
    let rpath = format!("-Wl,-rpath,{}", loader.parent().unwrap().display());
    let link = [loader.to_str().unwrap(), &rpath];
    compile("cc", "suggests", "suggests", &[&link, flags].concat())
}

#[test]
fn the_function_of_opencl_3_1_is_recorded_by_its_symbol_or_its_slot() {
    let versions = "-Wl,--version-script=version_3_1.map";
    for way in [versions, "-DWITH_LAYERS"] {
        let dir = Scratch::new();
        let application = suggests(&tiny_loader(&["-DVERSION_3_1", way]), &[]);
        let run = dir
            .record(TRACE, application)
            .on(Driver::Intel)
            .run()
            .exits(0);
        run.is_all_in(&dir, TRACE);
        let size = run.stdout.lines().next().unwrap();
        let dump = dir.clrr("dump --name").args([SUGGEST, TRACE]).run();
        dump.stdout_has(&format!("global_size=[64], &local_size=[{size}])"));
        let replay = || dir.clrr("replay").arg(TRACE);
        replay()
            .on(Driver::Intel)
            .run()
            .exits(0)
            .stdout_lacks("left out");
        // Its table ends before that slot.
        replay()
            .on(Driver::Pocl3)
            .run()
            .exits(0)
            .stdout_has("left out");
    }
}

#[test]
fn a_mimicked_3_1_is_not_asked_of_a_driver_that_lacks_it() {
    let dir = Scratch::new();
    let application = suggests(&tiny_loader(&["-DVERSION_3_1", "-DWITH_LAYERS"]), &[]);
    let recorded = dir.record(TRACE, &application).on(Driver::Intel).run();
    let mimic = || dir.clrr("mimic").args([TRACE, "--"]).arg(&application);
    assert_eq!(
        mimic().on(Driver::Intel).run().exits(0).stdout,
        recorded.stdout
    );
    let refused = mimic().on(Driver::Pocl3).run().exits(1);
    refused.stderr_has(&format!("{SUGGEST}: -59"));
}

#[test]
fn an_application_finds_the_function_of_3_1_only_if_its_loader_has_it() {
    let loaders = [
        (&[][..], "linked: 0, found: 0"),
        (&["-DVERSION_3_1"], "linked: 1, found: 1"),
    ];
    for (flags, expected) in loaders {
        let dir = Scratch::new();
        let application = suggests(&tiny_loader(flags), &["-DPROBE"]);
        let run = dir.record(TRACE, application).on(Driver::Oclgrind).run();
        run.exits(0).stdout_has(expected);
    }
}

#[test]
fn a_windows_program_that_imports_the_function_of_3_1_starts() {
    let dir = Scratch::new();
    let loader = compile_for_windows("windows/layered_loader", "OpenCL.dll", &["-shared"]);
    let flags = ["-DNO_QUEUE", loader.to_str().unwrap()];
    let application = compile_for_windows("suggests", "suggests.exe", &flags);
    dir.write("app/OpenCL.dll", fs::read(&loader).unwrap());
    dir.write("app/suggests.exe", fs::read(application).unwrap());
    let record = dir.windows_clrr(r"record -o t.cltrace -- app\suggests.exe");
    let run = record
        .on(Driver::Pocl3)
        .run()
        .exits(0)
        .stdout_has("status: -36");
    assert_eq!(run.is_all_in(&dir, TRACE)[0].function.name(), SUGGEST);
}

#[test]
fn spirv_queries_keep_their_strings() {
    for (driver, other) in [
        (Driver::Pocl7, Driver::Intel),
        (Driver::Intel, Driver::Pocl7),
    ] {
        let recording = Recording::of("spirv", driver)
            .dumps(&[
                "CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS_KHR",
                "[\"OpenCL.std\"]",
                "CL_DEVICE_SPIRV_CAPABILITIES_KHR",
            ])
            .replays()
            .mimics_on(Driver::Oclgrind);
        let differs = |driver| {
            let run = recording.clrr("replay --json").on(driver).run();
            run.stdout.contains("CL_DEVICE_SPIRV_EXTENSIONS_KHR")
        };
        assert_eq!([driver, other].map(differs), [false, true]);
    }
}

#[test]
fn spirv_queries_are_mimicked_although_the_application_did_not_ask() {
    let asked = Recording::of("spirv", Driver::Pocl7);
    let unasked = Recording::of("flags", Driver::Pocl7);
    Recording {
        dir: unasked.dir,
        ..asked
    }
    .mimics_on(Driver::Oclgrind);
}

#[test]
fn flags_have_their_names() {
    Recording::of("flags", Driver::Pocl7).dumps(&[
        "CL_MIGRATE_MEM_OBJECT_HOST|CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED",
        "CL_MEM_READ_WRITE|CL_MEM_SVM_FINE_GRAIN_BUFFER",
        "CL_DEVICE_ATOMIC_ORDER_RELAXED|",
    ]);
}

#[test]
fn a_device_address_is_a_place_in_a_buffer() {
    let recording = Recording::of("device-address", Driver::Pocl7)
        .dumps(&[
            "{CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT=1}",
            "value=[mem#1]",
            "arg_value=mem#1+8",
        ])
        .replays();
    let export = recording.export();
    assert!(!export.status.success(), "{export}");
    export.stderr_has("clSetKernelArgDevicePointerEXT");
}

#[test]
fn a_device_address_inside_a_buffer_is_not_judged() {
    Recording::of("stored-address", Driver::Pocl7).cannot_be_judged("holds pointers");
}

#[test]
fn svm_commands_replay_unless_they_use_host_memory() {
    for driver in [Driver::Pocl7, Driver::Intel] {
        Recording::of("svm-commands", driver)
            .dumps(&[
                "ptr=svm#1, pattern=<07 00 00 00>",
                "dst_ptr=svm#1+8, src_ptr=svm#1, size=8",
            ])
            .replays();
    }
    Recording::of("host-commands", Driver::Pocl7)
        .cannot_be_judged("memory that OpenCL did not allocate");
}

#[test]
fn an_update_of_a_command_replays() {
    let update = "configs=[{command=command#1, args={0=mem#2, 1=<05 00 00 00>}, svm_args={2=svm#1+128}, global_size=[3]}]";
    let recording = Recording::of("mutable", Driver::Intel)
        .dumps(&[
            "=CL_COMMAND_BUFFER_MUTABLE_KHR",
            "&mutable_handle=command#1",
            "&value=kernel#1",
            "dst_ptr=svm#1, src_ptr=<256 bytes>",
            update,
        ])
        .replays()
        .mimics_on(Driver::Intel);
    assert!(recording.output.contains("result: 115 125 135 40"));
    recording.clrr("scrub -o scrubbed").run().exits(0);
    recording.dir.clrr("dump scrubbed").run().stdout_has(update);
}

#[test]
fn a_trace_of_format_1_still_says_that_it_lacks_its_updates() {
    let dir = Scratch::new();
    let old = |command| {
        dir.clrr(command)
            .arg(repo("tests/traces/mutable-format-1.cltrace"))
    };
    let lacking = |summary: Run| summary.json()["unrecorded_functions"].clone();
    assert_eq!(
        lacking(old("show --json").run()),
        serde_json::json!(["clGetMutableCommandInfoKHR", "clUpdateMutableCommandsKHR"])
    );
    let dump = old("dump").run().exits(0);
    dump.stdout_has("mutable_handle=<pointer>) = CL_SUCCESS")
        .stdout_has("clEnqueueReadBuffer");
    let new = Recording::of("mutable", Driver::Intel);
    assert_eq!(
        lacking(new.clrr("show --json").run()),
        serde_json::json!([])
    );
}

#[test]
fn a_remapped_command_buffer_replays() {
    Recording::of("remapped", Driver::Pocl7)
        .dumps(&["= command_buffer#2"])
        .replays();
    Recording::of(
        "remapped-mutable",
        &faulty_driver(Driver::Intel, Fault::HasNewerFeatures),
    )
    .dumps(&[
        "handles=[command#1], &handles_ret=[command#2]",
        "command=command#2",
        "global_size=[3]",
    ])
    .replays();
}

#[test]
fn only_a_mipmapped_image_has_a_level_in_its_origin() {
    let recording = Recording::on_a_newer_driver("mipmaps")
        .dumps(&[
            "mem#1, blocking=CL_TRUE, origin=[0, 0, 0, 1]",
            "mem#2, blocking=CL_TRUE, origin=[0, 0, 0],",
        ])
        .replays();
    let last_read = recording.dir.calls(TRACE).len() - 1;
    recording
        .clrr(&format!("export --as c -o out --call {last_read}"))
        .run()
        .exits(0);
    let dir = &recording.dir;
    assert!(dir.read("out/reproduce.c").contains("{0, 0, 0, 1}"));
    dir.command("cc")
        .cd("out")
        .words("reproduce.c -o reproduce -lOpenCL")
        .run()
        .exits(0);
    dir.command(dir.path("out/reproduce"))
        .cd("out")
        .on(&recording.icd)
        .run()
        .exits(0);
}

#[test]
fn a_wait_for_another_thread_s_signal_replays() {
    let recording = Recording::on_a_newer_driver("semaphores")
        .dumps(&[
            "{CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR=[device#1], CL_SEMAPHORE_TYPE_KHR=1}) = semaphore#1",
            "semaphores=[semaphore#1], payloads=[1]",
        ])
        .replays();
    let elsewhere = recording.clrr("replay").on(Driver::Pocl3).run().exits(125);
    elsewhere.stdout_has("this driver has no clCreateSemaphoreWithPropertiesKHR");
    let icd = recording.icd.clone();
    recording.mimics_on(&icd);
}

#[test]
fn what_is_shared_with_another_api_is_recorded_and_not_judged() {
    Recording::on_a_newer_driver("imported-semaphore")
        .dumps(&["CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR=9}"])
        .cannot_be_judged("shared with another API");
    Recording::on_a_newer_driver("sharing")
        .dumps(&[
            "resource=<pointer>) = mem#1",
            "clEnqueueAcquireExternalMemObjectsKHR(queue#1, num_objects=1, objects=[mem#2]",
        ])
        .cannot_be_judged("clCreateFromD3D11BufferKHR");
}

#[test]
fn unified_svm_is_recorded_and_its_data_is_not_judged() {
    Recording::on_a_newer_driver("unified-svm")
        .dumps(&[
            "{CL_SVM_ALLOC_ASSOCIATED_DEVICE_HANDLE_KHR=device#1}",
            "flags=0, ptr=svm#1",
        ])
        .cannot_be_judged("can write this memory with no call");
}

#[test]
fn the_small_extensions_replay() {
    Recording::on_a_newer_driver("small-extensions")
        .dumps(&[
            "[mem#1], CL_MIGRATE_MEM_OBJECT_HOST",
            "CL_IMAGE_REQUIREMENTS_SIZE_EXT, value_size=8, &value=32",
            "clTerminateContextKHR(context#1)",
        ])
        .replays();
}
