//! A trace that was cut or changed is refused or reported, and never misread.

use clrr_format::{Call, Damage, Error, Trace, Value};

use crate::forge::{HEADER, read_all};
use crate::sample::{Sample, calls_and_gaps, is_among, open_bytes, query, write};

/// Low enough for the smallest chunks, and room for all of the sample.
const BOUND: u64 = 256 << 10;
const CALLS_IN_A_CHUNK: usize = 10;
const SOURCE: &[u8] = &[b'x'; 2000];

/// Six closed chunks of calls, and one piece.
fn sample(is_sealed: bool) -> (Sample, Vec<Call>, Value) {
    let sample = Sample::new(true, BOUND);
    let mut stream = sample.writer.kept_stream();
    let written: Vec<Call> = (1..=60).map(|number| query(number, 1, 12)).collect();
    for calls in written.chunks(CALLS_IN_A_CHUNK) {
        calls.iter().for_each(|call| write(&mut stream, call));
        stream.close();
    }
    let source = sample.writer.store(SOURCE).unwrap();
    if is_sealed {
        sample.seal();
    }
    (sample, written, source)
}

/// Returns how many calls are left, and whether the content is.
fn assert_not_misread(trace: &Trace, written: &[Call], source: &Value) -> (usize, bool) {
    let (calls, _) = calls_and_gaps(trace);
    assert!(calls.iter().all(|call| is_among(call, written)));
    assert_eq!(read_all(trace).unwrap(), calls.len() as u64);
    assert_eq!(trace.outline().unwrap().calls(), calls.len() as u64);
    let content = trace.content(source);
    assert!(content.iter().all(|content| content == SOURCE));
    (calls.len(), content.is_ok())
}

#[test]
fn a_sealed_trace_cut_at_any_length_says_so() {
    let (sample, written, source) = sample(true);
    let (bytes, mut most) = (sample.bytes(), 0);
    for length in 0..bytes.len() {
        match open_bytes(&sample.spare_path(), &bytes[..length]) {
            Err(Error::Empty) => assert_eq!(length, 0),
            Err(Error::TruncatedHeader) => assert!(length < HEADER),
            opened => {
                let trace = opened.unwrap();
                let damage = trace.damage();
                assert!(
                    damage
                        .iter()
                        .any(|damage| matches!(damage, Damage::Truncated { .. }))
                );
                let (left, _) = assert_not_misread(&trace, &written, &source);
                assert!(left >= std::mem::replace(&mut most, left));
            }
        }
    }
    assert_eq!(most, written.len());
}

#[test]
fn an_unsealed_trace_cut_at_any_length_gives_its_first_calls() {
    let (sample, written, source) = sample(false);
    let file = std::fs::File::options()
        .write(true)
        .open(sample.file.path())
        .unwrap();
    // Each chunk is like the others, so every length within the first two stands for the rest.
    for length in (HEADER as u64..9000).rev() {
        file.set_len(length).unwrap();
        let trace = sample.open();
        let (left, _) = assert_not_misread(&trace, &written, &source);
        assert_eq!(calls_and_gaps(&trace).0, written[..left]);
    }
}

#[test]
fn a_flipped_bit_costs_one_chunk_at_most_and_is_reported() {
    for is_sealed in [true, false] {
        let (sample, written, source) = sample(is_sealed);
        let original = sample.bytes();
        let mut random = fastrand::Rng::with_seed(3);
        let mut losses = 0;
        for _ in 0..3000 {
            let (at, bit) = (random.usize(..original.len()), random.u8(..8));
            let mut bytes = original.clone();
            bytes[at] ^= 1 << bit;
            let Ok(trace) = open_bytes(&sample.spare_path(), &bytes) else {
                assert!(at < HEADER, "byte {at} cost the whole trace");
                continue;
            };
            let (left, has_source) = assert_not_misread(&trace, &written, &source);
            assert!(left >= written.len() - CALLS_IN_A_CHUNK, "byte {at}");
            if is_sealed || left < written.len() || !has_source {
                assert_ne!(trace.damage(), [], "byte {at}, bit {bit}");
                losses += 1;
            }
        }
        assert!(losses > 100);
    }
}
