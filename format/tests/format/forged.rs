//! Small files with valid checksums that ask for huge memory or time.

use clrr_format::api::{Function, Kind};
use clrr_format::codec::encode;
use clrr_format::{
    Blob, Error, Handle, Outline, Parts, Process, ProcessOutline, Result, Trace, Value, limits,
};

use crate::forge::{chunk, file_header, read_all};
use crate::sample::open_bytes;

const RECORDS: u8 = 1;
const PIECE: u8 = 2;
const PROCESS: u8 = 3;
const OUTLINE: u8 = 5;

fn place(process: u64, stream: u32, sequence: u32) -> Vec<u8> {
    [
        &process.to_le_bytes()[..],
        &stream.to_le_bytes(),
        &sequence.to_le_bytes(),
        &[0; 8],
    ]
    .concat()
}

/// `count` compressed chunks of one payload.
fn packed(kind: u8, payload: &[u8], count: u32, place: impl Fn(u32) -> Vec<u8>) -> Vec<u8> {
    let stored = zstd::bulk::compress(payload, 1).unwrap();
    let one = |index| chunk(kind, &place(index), &stored, payload.len() as u32);
    (0..count).flat_map(one).collect()
}

/// Makes the file long enough for the rule on expansion, which would otherwise refuse it first.
fn padded(chunks: Vec<u8>) -> Vec<u8> {
    [chunks, vec![0; 4 << 20]].concat()
}

fn call(function: Function, args: &[Value], outputs: &[Value]) -> Vec<u8> {
    let values = |values: &[Value]| values.iter().flat_map(encode).collect();
    let (time, leave) = (1u64, vec![0, 0, 0]);
    [
        encode(&(3 + function as u64, time)),
        values(args),
        leave,
        values(outputs),
    ]
    .concat()
}

fn program_with(lengths: Vec<Option<u64>>, joined: Blob) -> Vec<u8> {
    let strings = Value::Parts(Parts { lengths, joined }.into());
    let args = [
        Value::Null,
        Value::Int(1),
        strings,
        Value::Null,
        Value::Null,
    ];
    call(Function::clCreateProgramWithSource, &args, &[program()])
}

fn program() -> Value {
    Value::Handle(Handle::new(Kind::Program, 1))
}

fn build() -> Vec<u8> {
    let mut args = vec![Value::Null; 7];
    args[0] = program();
    call(Function::clBuildProgram, &args, &[])
}

fn open(chunks: &[u8]) -> Result<Trace> {
    let file = tempfile::NamedTempFile::new().unwrap();
    open_bytes(file.path(), &[&file_header(), chunks].concat())
}

#[track_caller]
fn assert_refused(chunks: &[u8], words: &str) {
    match open(chunks).and_then(|trace| read_all(&trace)) {
        Err(Error::Limit(message)) => assert!(message.contains(words), "{message}"),
        outcome => panic!("{outcome:?}"),
    }
}

/// The cap is on a whole process, so the test runs again in one of its own.
#[cfg(target_os = "linux")]
#[test]
fn the_other_tests_here_pass_within_one_gigabyte() {
    let output = std::process::Command::new("sh")
        .args(["-c", r#"ulimit -v 1000000 && exec "$@""#, "sh"])
        .arg(std::env::current_exe().unwrap())
        .args(["forged::", "--skip", "one_gigabyte", "--test-threads=1"])
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(
        output.status.success() && report.contains("bomb_is_refused ... ok"),
        "{output:?}"
    );
}

#[test]
fn a_decompression_bomb_is_refused() {
    let zeroes = vec![0; limits::CHUNK];
    assert_refused(
        &packed(RECORDS, &zeroes, 1000, |index| place(1, 0, index)),
        "expand",
    );
    assert_refused(
        &chunk(RECORDS, &place(1, 0, 0), b"tiny", u32::MAX),
        "a chunk of",
    );
    assert_refused(
        &padded(packed(RECORDS, &zeroes, 90, |index| place(1, index, 0))),
        "streams",
    );
}

#[test]
fn a_chunk_that_expands_further_than_it_says_is_damage() {
    let stored = zstd::bulk::compress(&vec![0; 64 << 20], 1).unwrap();
    let trace = open(&chunk(RECORDS, &place(1, 0, 0), &stored, 1 << 20)).unwrap();
    assert!(trace.outline().unwrap().processes[0].gaps[0].damaged);
}

#[test]
fn a_huge_count_is_damage() {
    // The variants for bytes, a list and parts, each with a length and nothing after it.
    for (variant, count) in [4u8, 5, 7]
        .into_iter()
        .flat_map(|v| [(v, 1u64 << 33), (v, u64::MAX)])
    {
        let record = encode(&(3 + Function::clFinish as u64, 1u64, variant, count));
        let trace = open(&chunk(RECORDS, &place(1, 0, 0), &record, 0)).unwrap();
        assert_eq!(read_all(&trace).unwrap(), 0);
        assert!(trace.outline().unwrap().processes[0].gaps[0].damaged);
    }
}

#[test]
fn records_that_grow_when_decoded_are_refused() {
    let record = program_with(vec![None; 1 << 20], Blob::default());
    let one_stream = packed(RECORDS, &record.repeat(2), 100, |index| place(1, 0, index));
    assert_refused(&padded(one_stream), "memory");
    let many_streams = packed(RECORDS, &record, 300, |index| place(1, index, 0));
    assert_refused(&padded(many_streams), "streams");

    let process = encode(&Process {
        command: vec!["".into(); 1 << 20],
        ..Process::default()
    });
    let processes = packed(PROCESS, &process, 100, |index| place(index.into(), 0, 0));
    assert_refused(&padded(processes), "processes");
}

#[test]
fn many_builds_of_one_huge_program_are_refused() {
    let records = [
        program_with(vec![None; limits::LIST], Blob::default()),
        build().repeat(10_000),
    ];
    assert_refused(
        &packed(RECORDS, &records.concat(), 1, |_| place(1, 0, 0)),
        "builds",
    );
}

#[test]
fn a_source_that_repeats_one_piece_is_refused_unread() {
    let (length, pieces) = (1 << 36, vec![[0; 16]; 1 << 16]);
    let records = [
        program_with(vec![Some(length)], Blob { length, pieces }),
        build(),
    ]
    .concat();
    let piece = packed(PIECE, &vec![0; limits::PIECE], 1, |_| vec![0; 24]);
    let trace = open(&[piece, packed(RECORDS, &records, 1, |_| place(1, 0, 0))].concat()).unwrap();
    let loaded = trace.load_build(&trace.builds().unwrap()[0]);
    assert!(matches!(loaded, Err(Error::Limit(_))));
}

#[test]
fn many_uses_of_one_long_text_are_refused() {
    let text = |number| {
        Value::Blob(
            Blob {
                length: 100 << 20,
                pieces: vec![[number; 16]; 100],
            }
            .into(),
        )
    };
    let with_text = |function: Function, position: usize, count: usize, outputs: &[Value]| {
        let record = |number| {
            let mut args = vec![Value::Null; count];
            args[position] = text(number);
            call(function, &args, outputs)
        };
        chunk(
            RECORDS,
            &place(1, 0, 0),
            &(0..10).flat_map(record).collect::<Vec<_>>(),
            0,
        )
    };
    assert_refused(&with_text(Function::clBuildProgram, 3, 7, &[]), "options");
    assert_refused(
        &with_text(Function::clCreateKernel, 1, 3, &[Value::Null]),
        "names",
    );
}

#[test]
fn an_outline_with_impossible_counts_is_passed_over() {
    let lying = ProcessOutline {
        calls_before: u64::MAX,
        calls: 5,
        ..ProcessOutline::default()
    };
    let outline = encode(&Outline {
        processes: vec![lying],
    });
    let chunks = [
        chunk(RECORDS, &place(1, 0, 0), &build(), 0),
        chunk(OUTLINE, &[0; 24], &outline, 0),
    ];
    assert_eq!(
        open(&chunks.concat()).unwrap().outline().unwrap().calls(),
        1
    );
}
