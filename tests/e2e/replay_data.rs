//! `clrr replay` and `clrr bisect`, on traces with data.

use std::path::PathBuf;

use crate::support::*;

fn recorded(mode: &str, driver: impl Icd) -> Scratch {
    let dir = Scratch::new();
    let pipeline = dir.command(program("pipeline")).arg(mode);
    pipeline
        .recorded_with("--data", "t")
        .on(driver)
        .run()
        .exits(0);
    dir
}

fn miscompiling() -> PathBuf {
    faulty_driver(
        Driver::Oclgrind,
        Fault::Miscompiles {
            kernel: "shift",
            option: "-cl-mad-enable",
        },
    )
}

#[test]
fn finishing_one_queue_orders_another_on_every_driver() {
    let dir = Scratch::new();
    let run = dir
        .command(program("two_queues"))
        .recorded_with("--data", "t");
    run.on(Driver::Oclgrind).run().stdout_has("result: 42");
    for driver in Driver::ALL {
        let run = dir.clrr("replay t").on(driver).run();
        run.exits(0).stdout_has("1 read-back: 1 equal");
    }
}

#[test]
fn every_kind_of_transfer_reads_back_as_recorded() {
    let dir = Scratch::new();
    dir.command(program("marked_data"))
        .recorded_with("--data", "t")
        .on(Driver::Pocl3)
        .run()
        .exits(0);
    let report = dir
        .clrr("replay t --json")
        .on(Driver::Pocl3)
        .run()
        .exits(0)
        .json();
    let device = &report["devices"][0];
    assert!(
        device["read_backs"]["equal"].as_u64() >= Some(4),
        "{device}"
    );
    assert_eq!(device["left_out"], 0);
}

#[test]
fn pyopencl_recorded_on_pocl_replays_on_intel() {
    let dir = Scratch::new();
    for mode in ["images", "maps", "svm"] {
        let script = dir
            .command(lab("python/bin/python"))
            .arg(repo("tests/programs/transfers.py"));
        script
            .arg(mode)
            .recorded_with("--data", mode)
            .on(Driver::Pocl3)
            .run()
            .exits(0);
        let report = dir
            .clrr("replay --json")
            .arg(mode)
            .on(Driver::Intel)
            .run()
            .exits(0)
            .json();
        let counts = &report["devices"][0]["read_backs"];
        let agreeing = ["equal", "within_tolerance"].map(|kind| counts[kind].as_u64().unwrap());
        assert!(agreeing.iter().sum::<u64>() >= 1, "{mode}: {counts}");
    }
}

#[test]
fn an_image_that_is_mapped_reads_back_as_recorded() {
    let dir = recorded("image", Driver::Pocl3);
    for driver in Driver::ALL {
        dir.clrr("replay t")
            .on(driver)
            .run()
            .exits(0)
            .stdout_has("1 read-back: 1 equal");
    }
}

#[test]
fn a_wrong_read_back_is_named_with_its_kernel_and_values() {
    let dir = recorded("plain", Driver::Oclgrind);
    let replay = |words| dir.clrr("replay t").words(words).icd(&miscompiling()).run();
    replay("")
        .exits(1)
        .stdout_has("index 0 is 220.5 here, and was 229.5")
        .stdout_has("64 of 64 floats differ");
    replay("--tolerance 0.1")
        .exits(0)
        .stdout_has("1 within tolerance");
    replay("--options -DGAIN=3.0f")
        .exits(0)
        .stdout_has("1 equal");
}

#[test]
fn a_launch_that_writes_nothing_here_is_no_pass() {
    let dir = recorded("plain", Driver::Oclgrind);
    dir.clrr("export t --as files -o out").run().exits(0);
    let path = "out/build-6/kernel.cl";
    let emptied = dir
        .read(path)
        .replace("y[i] = x[i] + 1.5f;", "")
        .replace("*= GAIN", "");
    dir.write(path, emptied);
    let run = dir
        .clrr("replay t --sources out")
        .on(Driver::Oclgrind)
        .run();
    run.exits(125).stdout_has("no launch wrote any of it");
}

#[test]
fn two_devices_part_at_the_miscompiled_kernel() {
    let dir = recorded("plain", Driver::Pocl3);
    let both = dir
        .clrr("replay t --json")
        .icd(Driver::Pocl3)
        .icd(&miscompiling());
    let report = both.run().exits(1).json();
    let parting = &report["steps"][0]["parting"];
    assert_eq!(parting["argument"]["kernel"], "shift");
    assert_eq!(parting["argument"]["name"], "y");
    assert_eq!(
        [
            &parting["difference"]["expected"],
            &parting["difference"]["found"]
        ],
        ["76.5", "73.5"]
    );
    let sound = dir
        .clrr("replay t")
        .icd(Driver::Pocl3)
        .icd(Driver::Oclgrind);
    sound.run().exits(0).stdout_has("of 3 launches compared");
}

#[test]
fn bisect_pins_a_miscompile_to_its_kernel_and_option() {
    let dir = recorded("plain", &miscompiling());
    let bisect = |words| {
        dir.clrr("bisect t --json")
            .words(words)
            .icd(&miscompiling())
    };
    let with_good = bisect("-o two")
        .arg("--good-icd")
        .arg(Driver::Oclgrind.icd());
    for command in [with_good, bisect("-o one")] {
        let report = command.run().exits(0).json();
        assert_eq!(report["symptom"]["differs"]["argument"]["kernel"], "shift");
        assert_eq!(
            report["options"]["culprits"],
            serde_json::json!(["-cl-mad-enable"])
        );
    }
    dir.remove("t");
    let launch = || dir.clrr("replay two/launch.cltrace");
    launch()
        .icd(&miscompiling())
        .run()
        .exits(1)
        .stdout_has("73.5 here, and was 76.5");
    launch()
        .icd(Driver::Pocl3)
        .run()
        .exits(0)
        .stdout_has("1 equal");
}

#[test]
fn the_first_launch_that_makes_a_nan_is_named_and_extracted() {
    let dir = recorded("nan", Driver::Oclgrind);
    let run = dir.clrr("replay t").on(Driver::Oclgrind).run().exits(0);
    run.stdout_has("First NaN: kernel root, its launch 3")
        .stdout_has("from finite inputs");
    dir.clrr("bisect t -o out")
        .on(Driver::Oclgrind)
        .run()
        .exits(0)
        .stdout_has("depends on no build option");
    let run = dir
        .clrr("replay out/launch.cltrace")
        .on(Driver::Oclgrind)
        .run()
        .exits(0);
    run.stdout_has("First NaN: kernel root, its launch 1");
}

#[test]
fn bytes_that_were_never_written_are_not_blamed() {
    let dir = Scratch::new();
    let pipeline = dir.command(program("pipeline")).arg("unwritten");
    pipeline
        .env("MALLOC_PERTURB_", "1")
        .recorded_with("--data", "t")
        .on(Driver::Pocl3)
        .run()
        .exits(0);
    dir.clrr("replay t")
        .on(Driver::Oclgrind)
        .run()
        .exits(0)
        .stdout_has("never written");
}

#[test]
fn a_read_that_waited_for_another_thread_does_not_deadlock() {
    let dir = recorded("gated", Driver::Pocl3);
    for driver in [Driver::Pocl3, Driver::Intel] {
        dir.clrr("replay t")
            .on(driver)
            .run()
            .exits(0)
            .stdout_has("1 read-back: 1 equal");
    }
}

#[test]
fn stale_handles_never_reach_a_driver_and_implicit_ones_work() {
    let dir = recorded("handles", Driver::Oclgrind);
    for driver in [Driver::Pocl3, Driver::Intel] {
        let run = dir.clrr("replay t").on(driver).run();
        run.stdout_has("1 equal")
            .stdout_has("left out")
            .stdout_lacks("crash")
            .stdout_lacks("Result: fails");
    }
}

#[test]
fn what_cannot_be_replayed_is_never_a_pass() {
    for (mode, reason) in [
        ("pointers", "holds pointers"),
        ("native", "application's own code"),
    ] {
        let dir = recorded(mode, Driver::Pocl3);
        let run = dir.clrr("replay t").on(Driver::Pocl3).run().exits(125);
        run.stdout_has(reason).stdout_has("1 cannot be judged");
    }
}

#[test]
fn a_launch_that_is_not_repeatable_is_named_and_not_blamed() {
    let dir = Scratch::new();
    dir.command(program("counting"))
        .recorded_with("--data", "t")
        .on(Driver::Intel)
        .run()
        .exits(0);
    let run = dir.clrr("replay t").on(Driver::Intel).run().exits(0);
    run.stdout_has("1 different between two runs")
        .stdout_has("not repeatable: kernel add, its launch 1");
}

#[test]
fn a_nan_that_the_application_wrote_is_not_laid_on_a_kernel_alone() {
    let dir = recorded("host-nan", Driver::Oclgrind);
    let run = dir.clrr("replay t").on(Driver::Oclgrind).run().exits(0);
    run.stdout_has("clEnqueueWriteBuffer writes it at index 5")
        .stdout_has("its inputs already held a NaN");
}
