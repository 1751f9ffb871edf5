use std::fs;

use crate::support::*;

fn entries(dir: &Scratch, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(dir.path(folder)).unwrap();
    let mut names: Vec<_> = entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

#[test]
fn a_folder_fails_as_the_build_did_after_its_files_are_gone() {
    for name in [
        "include-path-quoted",
        "include-path-space",
        "include-wrong-cwd",
    ] {
        let (dir, case) = (Scratch::new(), Case::named(name));
        case.record(&dir, "t.cltrace").on(Driver::Pocl3).run();
        dir.remove(name);
        dir.clrr("export t.cltrace --as files -o out")
            .run()
            .exits(0)
            .stdout_has("build-5");
        for driver in [Driver::Pocl3, Driver::Oclgrind] {
            let run = clbuild(&dir.path("out/build-5")).on(driver).run();
            assert_eq!(
                run.build_status(),
                case.status(driver),
                "{name} on {driver}"
            );
        }
    }
}

#[test]
fn builds_that_are_alike_share_a_folder() {
    let dir = Scratch::new();
    let script = r#""$0" && "$0" && "$0" -DOTHER"#;
    dir.command("sh")
        .args(["-c", script])
        .arg(program("job"))
        .recorded("t.cltrace")
        .on(Driver::Oclgrind)
        .run()
        .exits(0);
    dir.clrr("export t.cltrace --as files -o out")
        .run()
        .exits(0);
    assert_eq!(entries(&dir, "out"), ["build-38", "build-6"]);
    assert_eq!(dir.read("out/build-38/options"), "-DOTHER");
    dir.clrr("export t.cltrace --as files --call 22 -o one")
        .run()
        .exits(0);
    assert_eq!(entries(&dir, "one"), ["build-6"]);
}

#[test]
fn nothing_is_overwritten_unasked_or_left_half_written() {
    let dir = Scratch::new();
    dir.record("t.cltrace", program("job"))
        .on(Driver::Oclgrind)
        .run()
        .exits(0);
    dir.write("out/mine", "mine");
    dir.write("out/build-6/kernel.cl", "edited");
    for form in [
        "files -o out",
        "c -o out",
        "html -o out/mine",
        "markdown -o out/mine",
        "perfetto -o out/mine",
    ] {
        dir.clrr("export t.cltrace --as")
            .words(form)
            .run()
            .exits(2)
            .stderr_has("--force");
    }
    dir.clrr("scrub t.cltrace -o out/mine")
        .run()
        .exits(2)
        .stderr_has("--force");
    dir.clrr("export t.cltrace --as html --force -o t.cltrace")
        .run()
        .exits(2)
        .stderr_has("the trace itself");
    dir.clrr("export t.cltrace --as html --force -o out")
        .run()
        .exits(2)
        .stderr_has("not a file");
    dir.clrr("export t.cltrace --as c --call 999 -o new")
        .run()
        .exits(2)
        .stderr_has("no call 999");
    dir.clrr("export t.cltrace --as c --call 999 --force -o out")
        .run()
        .exits(2);
    assert_eq!(entries(&dir, ""), ["out", "t.cltrace"]);
    assert_eq!(dir.read("out/build-6/kernel.cl"), "edited");

    dir.clrr("export t.cltrace --as files --force -o out")
        .run()
        .exits(0);
    assert_eq!(entries(&dir, "out"), ["build-6", "mine"]);
    assert_eq!(dir.read("out/mine"), "mine");
    assert!(
        dir.read("out/build-6/kernel.cl")
            .starts_with("kernel void add")
    );
}
