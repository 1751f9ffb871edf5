//! macOS: the shim is inserted by dyld, which some programs do not allow.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use object::macho::{self, LinkeditDataCommand, MachHeader64};
use object::read::macho::{FatArch, MachHeader, MachOFatFile32};
use object::{BigEndian, LittleEndian, ReadRef, U32};

/// The second reaches drivers behind a loader, as Homebrew and conda install them.
pub const LISTS: &[&str] = &["DYLD_INSERT_LIBRARIES", "OPENCL_LAYERS"];

/// System Integrity Protection strips `DYLD_*` from the programs here, and so from their children.
const PROTECTED: [&str; 6] = [
    "/bin",
    "/sbin",
    "/usr/bin",
    "/usr/sbin",
    "/usr/libexec",
    "/System",
];
const HARDENED_RUNTIME: u32 = 0x1_0000;
const ENTITLEMENTS: [&str; 2] = [
    "com.apple.security.cs.allow-dyld-environment-variables",
    "com.apple.security.cs.disable-library-validation",
];
const OWN_CPU: u32 = if cfg!(target_arch = "aarch64") {
    macho::CPU_TYPE_ARM64
} else {
    macho::CPU_TYPE_X86_64
};

#[derive(Debug, PartialEq, Eq)]
enum Obstacle {
    /// The program, or the interpreter of a script.
    Protected(PathBuf),
    Hardened,
    OtherProcessor,
}

pub fn obstacle(program: &Path) -> String {
    // SAFETY: the program is only read, and has just run, so nothing is writing it.
    let image = File::open(program).and_then(|file| unsafe { memmap2::Mmap::map(&file) });
    let real = fs::canonicalize(program).unwrap_or(program.into());
    match find(&real, image.as_deref().unwrap_or_default()) {
        Some(Obstacle::Protected(path)) => format!(
            "It runs {}, from which macOS strips DYLD_INSERT_LIBRARIES. Record the program that it \
             starts, or put `eval \"$(clrr env)\"` in the script before that program.",
            path.display()
        ),
        Some(Obstacle::Hardened) => "It has the hardened runtime, which ignores DYLD_INSERT_LIBRARIES. \
             Copy it, sign the copy with `codesign --force --sign - COPY`, and record that."
            .into(),
        Some(Obstacle::OtherProcessor) => "It is built for another processor than this clrr. Use the \
             x86-64 clrr for an Intel program, and the arm64 clrr for an Apple silicon one."
            .into(),
        None => "If it does use OpenCL, check that its options select it. macOS leaves the recorder \
             behind at /bin/sh, /usr/bin/env, `open` and hardened programs: record the program that \
             calls OpenCL itself."
            .into(),
    }
}

fn find(program: &Path, image: &[u8]) -> Option<Obstacle> {
    let runs = interpreter(image).unwrap_or(program);
    if PROTECTED.iter().any(|folder| runs.starts_with(folder)) {
        return Some(Obstacle::Protected(runs.into()));
    }
    let slices = match MachOFatFile32::parse(image) {
        Ok(fat) => fat
            .arches()
            .iter()
            .flat_map(|arch| arch.data(image))
            .collect(),
        Err(_) => vec![image],
    };
    let programs: Vec<(&Header, &[u8])> = slices
        .into_iter()
        .filter_map(|slice| Some((Header::parse(slice, 0).ok()?, slice)))
        .collect();
    match programs
        .iter()
        .find(|(header, _)| header.cputype(LittleEndian) == OWN_CPU)
    {
        Some((header, slice)) => {
            is_hardened(signature(header, slice)?)?.then_some(Obstacle::Hardened)
        }
        None => programs.first().map(|_| Obstacle::OtherProcessor),
    }
}

fn interpreter(script: &[u8]) -> Option<&Path> {
    let line = script.strip_prefix(b"#!")?.lines().next()?;
    line.fields_with(char::is_whitespace).next()?.to_path().ok()
}

type Header = MachHeader64<LittleEndian>;

fn signature<'a>(header: &Header, slice: &'a [u8]) -> Option<&'a [u8]> {
    let mut commands = header.load_commands(LittleEndian, slice, 0).ok()?.flatten();
    let command = commands.find(|command| command.cmd() == macho::LC_CODE_SIGNATURE)?;
    let place: &LinkeditDataCommand<_> = command.data().ok()?;
    slice.get(place.dataoff.get(LittleEndian) as usize..)
}

/// A signature lists its parts from byte 12. The first is the directory, which has flags at byte 12.
fn is_hardened(signature: &[u8]) -> Option<bool> {
    let word = |at: u64| Some(signature.read_at::<U32<_>>(at).ok()?.get(BigEndian));
    let flags = word(u64::from(word(16)?) + 12)?;
    let lets_in = ENTITLEMENTS.iter().all(|name| signature.contains_str(name));
    Some(flags & HARDENED_RUNTIME != 0 && !lets_in)
}

#[cfg(test)]
mod tests {
    use super::*;

    const OTHER_CPU: u32 = OWN_CPU ^ macho::CPU_TYPE_ARM64 ^ macho::CPU_TYPE_X86_64;

    /// A header, one load command, and a signature that holds only a directory.
    fn signed(cpu: u32, flags: u32) -> Vec<u8> {
        let header = [macho::MH_MAGIC_64, cpu, 0, macho::MH_EXECUTE, 1, 16, 0, 0];
        let command = [macho::LC_CODE_SIGNATURE, 16, 48, 36];
        let signature = [0xfade_0cc0, 36, 1, 0, 20, 0xfade_0c02, 16, 0x2_0400, flags];
        let start = header.into_iter().chain(command).flat_map(u32::to_le_bytes);
        start
            .chain(signature.into_iter().flat_map(u32::to_be_bytes))
            .collect()
    }

    fn in_app(image: &[u8]) -> Option<Obstacle> {
        find("/Applications/A.app/a".as_ref(), image)
    }

    #[test]
    fn the_shim_is_inserted_once_after_the_users_libraries() {
        let shim = Path::new("/new").join(clrr_format::settings::SHIM_FILE);
        let before = format!("/opt/asan.dylib:/old{}", shim.display());
        let variable = |name| (name == LISTS[0]).then(|| before.clone().into());
        let inserted = format!("/opt/asan.dylib:{}", shim.display());
        assert_eq!(
            super::super::loading(LISTS, &shim, variable).unwrap(),
            [
                ("DYLD_INSERT_LIBRARIES", inserted.into()),
                ("OPENCL_LAYERS", shim.into())
            ]
        );
    }

    #[test]
    fn a_protected_program_or_interpreter_is_named() {
        let protected = |path: &str| Some(Obstacle::Protected(path.into()));
        assert_eq!(in_app(b"#!/bin/sh\r\nexec a"), protected("/bin/sh"));
        assert_eq!(
            in_app(b"#! /usr/bin/env python3\n"),
            protected("/usr/bin/env")
        );
        assert_eq!(
            find("/usr/bin/time".as_ref(), b""),
            protected("/usr/bin/time")
        );
        assert_eq!(in_app(b"#!/usr/local/bin/bash\n"), None);
        assert_eq!(in_app(b"#!/binaries/sh\n"), None);
    }

    #[test]
    fn a_hardened_program_needs_both_entitlements() {
        let hardened = signed(OWN_CPU, HARDENED_RUNTIME);
        let with = |names: &[&str]| in_app(&[&hardened[..], names.concat().as_bytes()].concat());
        assert_eq!(with(&[]), Some(Obstacle::Hardened));
        assert_eq!(with(&ENTITLEMENTS[..1]), Some(Obstacle::Hardened));
        assert_eq!(with(&ENTITLEMENTS), None);
        assert_eq!(in_app(&signed(OWN_CPU, 2)), None);
    }

    #[test]
    fn only_the_slice_for_this_processor_counts() {
        assert_eq!(
            in_app(&signed(OTHER_CPU, 0)),
            Some(Obstacle::OtherProcessor)
        );
        let slices = [signed(OTHER_CPU, 0), signed(OWN_CPU, HARDENED_RUNTIME)];
        let index = [
            macho::FAT_MAGIC,
            2,
            OTHER_CPU,
            0,
            48,
            84,
            0,
            OWN_CPU,
            0,
            132,
            84,
            0,
        ];
        let fat = [index.map(u32::to_be_bytes).concat(), slices.concat()].concat();
        assert_eq!(in_app(&fat), Some(Obstacle::Hardened));
    }

    #[test]
    fn the_advice_says_what_to_do() {
        let script = tempfile::NamedTempFile::new().unwrap();
        fs::write(&script, "#!/bin/bash\n").unwrap();
        let advice = obstacle(script.path());
        assert!(
            advice.contains("/bin/bash") && advice.contains("clrr env"),
            "{advice}"
        );
    }
}
