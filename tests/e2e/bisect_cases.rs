//! `clrr bisect` on each case, with plain `clbuild` as the judge of what it writes.

use std::path::Path;

use clrr_source::{Ending, Signature};

use crate::support::*;

const MOST_BYTES: u64 = 300;

/// The status and the first error that `clbuild` gets in `folder`.
fn failure_in(folder: &Path, driver: Driver) -> (String, String) {
    let run = clbuild(folder).on(driver).run();
    let log = run.stdout.split_once('\n').map_or("", |(_, log)| log);
    let signature = Signature::new(Ending::Status(-11), log.as_bytes(), run.stderr.as_bytes());
    (run.build_status().into(), signature.error)
}

fn check_cases(driver: Driver) {
    let cases = Case::all().into_iter();
    for case in cases.filter(|case| !["CL_SUCCESS", "hang"].contains(&case.status(driver))) {
        let (dir, name) = (Scratch::new(), &case.name);
        case.record(&dir, "t.cltrace").on(driver).run();
        let original = failure_in(&dir.path(name), driver);
        dir.remove(name);

        let report = dir
            .clrr("bisect t.cltrace -o out --json")
            .on(driver)
            .run()
            .exits(0)
            .json();
        assert_eq!(
            failure_in(&dir.path("out/minimal"), driver),
            original,
            "{name}"
        );
        let minimal = &report["minimal"];
        assert!(
            minimal["bytes"].as_u64().unwrap() <= MOST_BYTES,
            "{name}: {minimal}"
        );
        assert_eq!(minimal["other_errors"], 0, "{name}");
        if let Some(option) = report["look_alike"]["option"].as_str() {
            // The trace lacks that header, so the advice is tried where the files are.
            assert!(report["fix"].is_null(), "{name}");
            let folder = case.copy_to(&dir);
            let options = dir.read(format!("{name}/options"));
            dir.write(
                format!("{name}/options"),
                format!("{} {option}", options.trim()),
            );
            clbuild(&folder).on(driver).run().exits(0);
        } else if case.fix_edit.file == "options" || !report["fix"].is_null() {
            clbuild(&dir.path("out/fixed")).on(driver).run().exits(0);
        }
    }
}

#[test]
fn on_pocl3() {
    check_cases(Driver::Pocl3);
}

#[test]
fn on_pocl7() {
    check_cases(Driver::Pocl7);
}

#[test]
fn on_intel() {
    check_cases(Driver::Intel);
}

#[test]
fn on_rusticl() {
    check_cases(Driver::Rusticl);
}

#[test]
fn on_oclgrind() {
    check_cases(Driver::Oclgrind);
}

#[test]
fn a_hang_is_reduced_and_fixed() {
    let dir = Scratch::new();
    Case::named("hang-nested-inlining")
        .record(&dir, "t.cltrace")
        .on(Driver::Oclgrind)
        .run()
        .exits(0);
    let bisect = dir.clrr("bisect t.cltrace -o out --json --timeout 3 --jobs 1");
    let report = bisect.icd(Driver::Intel).run().exits(0).json();
    assert_eq!(report["signature"]["ending"], "hang");
    assert_eq!(report["minimal"]["confirmed"], true);
    assert!(!dir.read("out/minimal/kernel.cl").contains("count_buckets"));
    clbuild(&dir.path("out/fixed"))
        .on(Driver::Intel)
        .run()
        .exits(0);
}
