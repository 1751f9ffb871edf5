//! Every command gives the same answer to "what failed, and did it matter?".

use serde_json::Value;

use crate::support::*;

/// Asks each command about the trace `t`, which was recorded on `driver` and fails there as it did.
/// Returns the call of the failure that matters, if one does.
fn assert_all_agree(dir: &Scratch, driver: Driver) -> Option<u64> {
    let shown = dir.clrr("show --json t").run().exits(0).json();
    let failures = shown["failures"].as_array().unwrap();
    let main = failures.first().filter(|it| it["matters"] == true);
    let call = main.map(|it| it["call"].as_u64().unwrap());
    let is_build = main.is_some_and(|it| !it["made_from"].is_null());
    let status = main.map(|it| it["status"].as_str().unwrap_or("never returned"));

    let replayed = dir
        .clrr("replay --json --timeout 5 t")
        .on(driver)
        .run()
        .json();
    let list = |value: &Value| value.as_array().unwrap().clone();
    let (builds, device) = (list(&replayed["builds"]), &replayed["devices"][0]);
    let failed_builds = builds
        .iter()
        .filter(|it| it["recorded"]["status"] != "CL_SUCCESS");
    let calls = list(&device["calls"]);
    let failed_calls = calls.iter().filter(|it| {
        it["recorded"]["status"]
            .as_str()
            .is_some_and(|it| it != "CL_SUCCESS")
    });
    let in_replay: Vec<_> = failed_builds.chain(failed_calls).collect();
    let mattering = in_replay.iter().filter(|it| it["carried_on"] == false);
    assert_eq!(
        mattering.map(|it| it["call"].as_u64().unwrap()).next(),
        call,
        "{replayed:#}"
    );
    for failure in failures.iter().filter(|it| it["matters"] == false) {
        let same = in_replay.iter().find(|it| it["call"] == failure["call"]);
        assert!(
            same.is_none_or(|it| it["carried_on"] == true),
            "{replayed:#}"
        );
    }
    if call.is_some() {
        assert_ne!(replayed["conclusion"], "nothing_fails");
    }

    // Only which build it takes is of interest, so it gets little time after that.
    let bisect = dir
        .clrr("bisect --json -o out t")
        .words(if status == Some("never returned") {
            "--timeout 2 --budget 12"
        } else {
            "--budget 6"
        });
    let bisected = bisect.on(driver).run().json();
    assert_eq!(
        bisected["call"].as_u64(),
        call.filter(|_| is_build),
        "{bisected:#}"
    );

    dir.record("healthy", program("job"))
        .on(driver)
        .run()
        .exits(0);
    let diff = dir.clrr("diff --json healthy t").run().exits(0).json();
    let changes = list(&diff["sections"])
        .into_iter()
        .flat_map(|it| list(&it["changes"]));
    let tells_of_failure = |text: &&str| {
        ["CL_INVALID", "_FAILURE", "never returned"]
            .iter()
            .any(|it| text.contains(it))
    };
    let told: Vec<_> = changes
        .filter_map(|it| Some(it["b"].as_str().filter(tells_of_failure)?.to_owned()))
        .collect();
    let counts = |text: &&String| !text.contains("allowed for");
    assert_eq!(
        told.iter().any(|it| counts(&it)),
        call.is_some(),
        "{diff:#}"
    );
    assert!(
        status.is_none_or(|status| told.iter().filter(counts).any(|it| it.contains(status))),
        "{diff:#}"
    );

    for (form, start, end) in [("markdown", "## ", "\n"), ("html", "<h1>", "</h1>")] {
        let report = dir.clrr("export t --as").arg(form).run().exits(0).stdout;
        let heading = report
            .split_once(start)
            .unwrap()
            .1
            .split_once(end)
            .unwrap()
            .0;
        assert_eq!(tells_of_failure(&heading), call.is_some(), "{heading}");
        assert!(
            status.is_none_or(|status| heading.contains(status)),
            "{heading}"
        );
    }
    if !builds.is_empty() {
        let folders = dir
            .clrr("export t --as files -o files")
            .run()
            .exits(0)
            .stdout;
        let failed = folders
            .lines()
            .filter(|it| tells_of_failure(it) && !it.contains("allowed for"));
        let names: Vec<_> = failed
            .filter_map(|it| it.split_whitespace().next())
            .collect();
        let expected = call
            .filter(|_| is_build)
            .map(|call| format!("build-{call}"));
        assert_eq!(names, Vec::from_iter(expected), "{folders}");
    }
    if let Some(main) = main {
        dir.clrr("export t --as c -o c").run().exits(0);
        let purpose = format!(
            " of a recording, {}, and",
            main["function"].as_str().unwrap()
        );
        assert!(dir.read("c/reproduce.c").contains(&purpose));
    } else if dir.clrr("export t --as c -o c").run().status.success() {
        let program = dir.read("c/reproduce.c");
        let is_repeated = |it: &Value| program.contains(&format!("Repeats call {} ", it["call"]));
        assert!(!failures.iter().any(is_repeated));
    }
    call
}

#[test]
fn in_every_scene() {
    let scenes = scenes();
    for (words, matters) in [
        ("optional_kernel", false),
        ("retry", false),
        ("two_variants", true),
        ("late_exit", true),
        ("group_of 64", false),
        ("group_of 8192", true),
        ("half_written", false),
        ("unwritten", false),
        ("mixed_struct", false),
        ("floats_as_bytes", false),
        ("drift", false),
        ("trap", true),
        ("dies_between_calls", false),
        ("large_group_after_many_calls", true),
        ("pending_reads 100", false),
        ("fork_after_listing", false),
    ] {
        let dir = Scratch::new();
        dir.record("t", &scenes)
            .words(words)
            .on(Driver::Pocl3)
            .run();
        assert_eq!(
            assert_all_agree(&dir, Driver::Pocl3).is_some(),
            matters,
            "{words}"
        );
    }
    let dir = Scratch::new();
    dir.record("t", &scenes)
        .arg("no_descriptors")
        .on(Driver::Oclgrind)
        .run();
    assert!(assert_all_agree(&dir, Driver::Oclgrind).is_some());
}

#[test]
fn in_every_case() {
    for case in Case::all() {
        let quickest_first = [
            Driver::Oclgrind,
            Driver::Pocl3,
            Driver::Rusticl,
            Driver::Pocl7,
            Driver::Intel,
        ];
        let failing = quickest_first
            .into_iter()
            .find(|it| case.status(*it) != "CL_SUCCESS");
        let (dir, driver) = (Scratch::new(), failing.unwrap_or(Driver::Oclgrind));
        let record = case.record(&dir, "t").on(driver);
        match case.status(driver) {
            "hang" => record.under(["timeout", "5"]).run(),
            _ => record.run(),
        };
        assert_eq!(
            assert_all_agree(&dir, driver).is_some(),
            failing.is_some(),
            "{}",
            case.name
        );
    }
}
