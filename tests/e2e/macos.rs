//! What can be known of the macOS builds without a Mac: the contents of their Mach-O files.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use object::read::macho::MachOFile64;
use object::{Endianness, Object, ObjectSection};
use regex::Regex;

use crate::support::*;

const FRAMEWORK: &str = "/System/Library/Frameworks/OpenCL.framework/Versions/A/OpenCL";

fn output_of(program: &str, words: &str, file: &Path) -> String {
    let command = Cmd::new(program, &repo("")).words(words).arg(file);
    command.run().exits(0).stdout
}

/// From the Khronos headers, so that the API table is not its own judge.
fn opencl_1_2() -> BTreeSet<String> {
    let header = Path::new("/usr/include/CL/cl_gl.h");
    let text = output_of("cc", "-E -DCL_TARGET_OPENCL_VERSION=120", header);
    let declared = Regex::new(r"extern[^;(]*(?:__attribute__\S*\s*)?\b(cl[A-Z]\w+)\s*\(").unwrap();
    let names = declared
        .captures_iter(&text)
        .map(|found| found[1].to_owned());
    // Apple has its own function in place of the first. The headers hide the last.
    names
        .filter(|name| name != "clGetGLContextInfoKHR" && !name.ends_with("INTEL"))
        .chain(["clSetCommandQueueProperty".into()])
        .collect()
}

/// The library and the symbol that dyld binds each address to.
fn bindings(file: &Path) -> BTreeMap<u64, (String, String)> {
    let table = output_of("llvm-objdump", "--macho --bind", file);
    let row = Regex::new(r"0x(\w+) +pointer +0 +(\S+) +_(\w+)").unwrap();
    row.captures_iter(&table)
        .map(|row| {
            (
                u64::from_str_radix(&row[1], 16).unwrap(),
                (row[2].into(), row[3].into()),
            )
        })
        .collect()
}

fn assert_interposes_the_framework(target: &str) {
    let path = cross_built(target, "libclrr_shim.dylib");
    let bytes = fs::read(&path).unwrap();
    let shim = MachOFile64::<Endianness>::parse(&*bytes).unwrap();
    let (bindings, symbols) = (bindings(&path), shim.symbol_map());
    let section = shim.section_by_name("__interpose").unwrap();
    assert_eq!(section.segment_name().unwrap(), Some("__DATA"));

    let mut interposed = BTreeSet::new();
    let pairs = section.data().unwrap().as_chunks::<16>().0;
    for (address, pair) in (section.address()..).step_by(16).zip(pairs) {
        let (library, name) = &bindings[&(address + 8)];
        let replacement = u64::from_le_bytes(*pair.first_chunk().unwrap());
        let replacement = symbols.get(replacement).unwrap().name();
        assert!(
            replacement.contains(&format!("{}{name}", name.len())),
            "{name}: {replacement}"
        );
        assert_eq!(
            library,
            if name == "dlsym" {
                "libSystem"
            } else {
                "OpenCL"
            }
        );
        assert!(interposed.insert(name.clone()), "{name} has two pairs");
    }
    assert!(interposed.remove("dlsym"));
    assert_eq!(interposed, opencl_1_2());

    // One import that the framework lacks would stop every program at launch.
    let imports = shim.imports().unwrap();
    let from_framework = imports
        .iter()
        .filter(|import| import.library() == FRAMEWORK.as_bytes());
    let imported = from_framework.map(|import| String::from_utf8_lossy(&import.name()[1..]).into());
    assert_eq!(imported.collect::<BTreeSet<String>>(), interposed);

    let clrr = fs::read(cross_built(target, "clrr")).unwrap();
    assert!(
        bstr::ByteSlice::contains_str(&clrr[..], &bytes),
        "clrr does not hold the shim"
    );
}

#[test]
fn the_arm64_shim_interposes_all_of_opencl_1_2() {
    assert_interposes_the_framework("aarch64-apple-darwin");
}

#[test]
fn the_x86_64_shim_interposes_all_of_opencl_1_2() {
    assert_interposes_the_framework("x86_64-apple-darwin");
}
