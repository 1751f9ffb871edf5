//! The include scanner ends on any files, and a build that it gathered stands alone.
//!
//! The input is the options, the source and the headers, with a form feed between them.
#![no_main]

use clrr_source::{Build, Files, PathStyle, scan_includes_with};

const SYSTEMS: [(PathStyle, &[u8]); 3] = [
    (PathStyle::Unix, b"/work"),
    (PathStyle::Mac, b"/Users/me"),
    (PathStyle::Windows, br"C:\work"),
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let parts: Vec<&[u8]> = input.split(|byte| *byte == b'\x0c').collect();
    let [options, source, headers @ ..] = &parts[..] else {
        return;
    };
    let (style, working_directory) = SYSTEMS[options.len() % SYSTEMS.len()];
    // Every folder holds every header: `a.h` is the first, `b.h` the second, and so on.
    let mut read = |path: &[u8]| {
        let letter = style.split(path).1.first()?.to_ascii_lowercase();
        let text = headers.get(usize::from(letter.checked_sub(b'a')?))?;
        Some(text.to_vec())
    };
    let files = Files {
        style,
        working_directory,
        read: &mut read,
    };
    let mut build = Build::of(*source, *options);
    build.includes = scan_includes_with(&build.strings, options, &[], files);
    if build.includes.limits.is_empty() {
        assert_eq!(
            build.reachable().headers.len(),
            build.includes.headers.len()
        );
        let _ = (build.portable(), build.reaches_outside());
    }
});
