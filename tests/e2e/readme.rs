//! The README's example runs, and prints what it shows. The manual's links lead somewhere.

use std::fs;
use std::path::Path;

use crate::support::*;

/// Each `$ command` of the console blocks, with the lines that are shown under it.
fn examples(readme: &str) -> Vec<(&str, Vec<&str>)> {
    let blocks = readme
        .split("```console\n")
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap());
    let examples = blocks.flat_map(|block| block.strip_prefix("$ ").unwrap().split("\n$ "));
    examples
        .map(|example| {
            (
                example.lines().next().unwrap(),
                example.lines().skip(1).collect(),
            )
        })
        .collect()
}

/// Whether `printed` is the line `shown`, in which `…` stands for anything and spacing is free.
fn is_shown_as(printed: &str, shown: &str) -> bool {
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    let pattern = regex::escape(&squeezed(shown)).replace('…', ".*");
    regex::Regex::new(&format!("^{pattern}$"))
        .unwrap()
        .is_match(&squeezed(printed))
}

#[test]
fn the_example_prints_what_the_readme_shows() {
    let dir = Scratch::new();
    for driver in Driver::ALL {
        fs::copy(driver.icd(), dir.path(format!("{driver}.icd"))).unwrap();
    }
    let folders = [
        Path::new(CLRR).parent().unwrap(),
        &lab("gromacs/bin"),
        Path::new("/usr/bin"),
        Path::new("/bin"),
    ];
    let path = std::env::join_paths(folders).unwrap();
    let readme = fs::read_to_string(repo("README.md")).unwrap();
    assert_eq!(examples(&readme).len(), 5);
    for (command, shown) in examples(&readme) {
        let shell = mdrun(&dir).under(["sh", "-c", command]).env("PATH", &path);
        let run = shell
            .on(&faulty_driver(
                Driver::Pocl3,
                Fault::ReportsVendor("AuthenticAMD"),
            ))
            .run();
        assert_ne!(run.status.code(), Some(2), "{run}");
        for line in shown {
            let mut printed = run.stdout.lines().chain(run.stderr.lines());
            assert!(
                printed.any(|printed| is_shown_as(printed, line)),
                "expected {line:?}\n{run}"
            );
        }
    }
    assert!(
        dir.read("report.html")
            .contains("nbnxm_ocl_kernel_pruneonly.clh")
    );
}

#[test]
fn every_link_in_the_manual_leads_to_a_file() {
    let pages = fs::read_dir(repo("docs"))
        .unwrap()
        .map(|page| page.unwrap().path());
    for page in pages
        .filter(|page| page.extension().unwrap() == "md")
        .chain([repo("README.md")])
    {
        let text = fs::read_to_string(&page).unwrap();
        for target in text
            .split("](")
            .skip(1)
            .map(|rest| rest.split([')', '#']).next().unwrap())
        {
            assert!(
                page.with_file_name(target).exists() || target.contains("://"),
                "{page:?} links to {target}"
            );
        }
    }
}

#[test]
fn the_librarys_example_explains_and_replays_a_trace() {
    // `cargo test --workspace` builds it.
    let example = std::path::Path::new(CLRR)
        .with_file_name("examples")
        .join("explain");
    let run = Scratch::new()
        .command(example)
        .arg(repo("traces/no-newlines.cltrace"))
        .on(Driver::Pocl3)
        .run();
    run.exits(0)
        .stdout_has("swallows the code")
        .stdout_has("): Fails");
}
