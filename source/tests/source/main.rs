mod branches;
mod folders;
mod logs;
mod scanning;
mod text;

use clrr_source::{Build, Files, PathStyle, scan_includes_with};

/// A build scanned on a file system that holds only `files`.
fn scanned(
    style: PathStyle,
    directory: &str,
    source: &str,
    options: &str,
    files: &[(&str, &str)],
) -> Build {
    let mut build = Build::of(source, options);
    let files = Files {
        style,
        working_directory: directory.as_bytes(),
        read: &mut |path| {
            let same = |(name, _): &&(&str, &str)| style.key(name.as_bytes()) == style.key(path);
            files
                .iter()
                .find(same)
                .map(|(_, text)| text.as_bytes().to_vec())
        },
    };
    build.includes = scan_includes_with(&build.strings, &build.options, &[], files);
    build
}

fn on_unix(source: &str, options: &str, files: &[(&str, &str)]) -> Build {
    scanned(PathStyle::Unix, "/run/here", source, options, files)
}

fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
