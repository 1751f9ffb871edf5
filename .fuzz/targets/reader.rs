//! No file makes the reader panic, hang or use much memory.
//!
//! Checksums and compression would stop nearly every mutation at the door, so each input is read
//! twice: as it is, and with its chunks unpacked and given valid headers.
#![no_main]

#[path = "../../format/tests/format/forge.rs"]
mod forge;

use std::io::Write;

use clrr_format::{Trace, limits, piece_id};
use forge::{CHUNK_MAGIC, HEADER};

fn repaired(input: &[u8]) -> Vec<u8> {
    let starts = (0..input.len()).filter(|&at| input[at..].starts_with(CHUNK_MAGIC));
    let bounds: Vec<usize> = starts.chain([input.len()]).collect();
    let mut file = forge::file_header();
    for bounds in bounds.windows(2) {
        let Some((header, stored)) = input[bounds[0]..bounds[1]].split_at_checked(HEADER) else {
            continue;
        };
        let unpacked = stored
            .starts_with(b"\x28\xB5\x2F\xFD")
            .then(|| zstd::bulk::decompress(stored, limits::PIECE).ok());
        let payload = unpacked.flatten().unwrap_or_else(|| stored.to_vec());
        let (kind, mut place) = (header[4], header[16..40].to_vec());
        if kind == 2 {
            place[..16].copy_from_slice(&piece_id(&payload));
        }
        file.extend(forge::chunk(kind, &place, &payload, 0));
    }
    file
}

fn read(bytes: &[u8]) {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(bytes).unwrap();
    let _ = Trace::from_file(file).and_then(|trace| forge::read_all(&trace));
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    read(input);
    read(&repaired(input));
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let plain = repaired(&data[..size]);
    let size = if seed % 2 == 0 && plain.len() <= max_size.min(data.len()) {
        data[..plain.len()].copy_from_slice(&plain);
        plain.len()
    } else {
        size
    };
    libfuzzer_sys::fuzzer_mutate(data, size, max_size)
});
