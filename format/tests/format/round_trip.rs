//! What is written through streams is what the reader gives.

use clrr_format::{Call, Note, Value, limits};

use crate::sample::{Sample, calls_and_gaps, is_among, query, write};

#[test]
fn calls_of_every_size_cross_chunks_and_move_between_streams() {
    for maps in [true, false] {
        let sample = Sample::new(maps, u64::MAX);
        let mut random = fastrand::Rng::with_seed(1);
        let mut kept = [sample.writer.kept_stream(), sample.writer.kept_stream()];
        let mut rolling = [
            sample.writer.rolling_stream(),
            sample.writer.rolling_stream(),
        ];
        let mut written = Vec::new();
        for number in 1..=3000 {
            let thread = random.usize(..2);
            let longest = [8, 8, 40, 300, 9000][random.usize(..5)];
            let call = query(number, thread as u32 + 1, random.usize(..longest));
            write(&mut rolling[thread], &call);
            if random.u8(..10) == 0 {
                kept[thread].set_thread(call.thread).unwrap();
                rolling[thread].move_latest_to(&mut kept[thread]).unwrap();
                kept[thread]
                    .note(call.time + 1, &Note::Omitted("moved".into()))
                    .unwrap();
            }
            written.push(call);
        }
        let in_flight = Call {
            status: None,
            duration: 0,
            outputs: Vec::new(),
            ..query(3001, 1, 0)
        };
        write(&mut rolling[0], &in_flight);
        written.push(in_flight.clone());

        // No stream was closed, as after a crash.
        for is_sealed in [false, true] {
            let trace = sample.open();
            assert_eq!((trace.is_sealed(), trace.damage()), (is_sealed, Vec::new()));
            assert!(calls_and_gaps(&trace) == (written.clone(), Vec::new()));
            let outline = &trace.outline().unwrap().processes[0];
            assert_eq!((outline.calls, outline.threads), (3001, 2));
            assert_eq!(outline.unfinished, std::slice::from_ref(&in_flight));
            if !is_sealed {
                sample.seal();
            }
        }
    }
}

#[test]
fn a_rolling_stream_keeps_its_first_and_newest_calls_and_counts_the_rest() {
    const BOUND: u64 = 256 << 10;
    for maps in [true, false] {
        let sample = Sample::new(maps, BOUND);
        let mut stream = sample.writer.rolling_stream();
        let written: Vec<Call> = (1..=20_000).map(|number| query(number, 1, 30)).collect();
        written.iter().for_each(|call| write(&mut stream, call));

        let trace = sample.open();
        let (calls, gaps) = calls_and_gaps(&trace);
        assert!(trace.size() <= BOUND);
        assert!(calls.iter().all(|call| is_among(call, &written)));
        assert_eq!(
            (calls[0].time, calls[calls.len() - 1].time),
            (1000, 20_000_000)
        );
        let [gap] = &gaps[..] else { panic!("{gaps:?}") };
        assert_eq!(
            (gap.calls, gap.damaged),
            (Some(20_000 - calls.len() as u64), false)
        );
    }
}

#[test]
fn content_of_any_length_is_stored_once() {
    let sample = Sample::new(true, u64::MAX);
    let mut random = fastrand::Rng::with_seed(2);
    let bytes: Vec<u8> = (0..2 * limits::PIECE + 1).map(|_| random.u8(..)).collect();
    let lengths = [
        0,
        limits::INLINE,
        limits::INLINE + 1,
        limits::PIECE,
        bytes.len(),
        bytes.len(),
    ];
    let values: Vec<Value> = lengths
        .iter()
        .map(|&length| sample.writer.store(&bytes[..length]).unwrap())
        .collect();
    let parts = sample
        .writer
        .store_parts(&[Some(b"one"), None, Some(b"")])
        .unwrap();
    sample.seal();

    let trace = sample.open();
    for (value, length) in values.iter().zip(lengths) {
        assert!(trace.content(value).unwrap() == bytes[..length]);
    }
    assert_eq!(
        trace.parts(&parts).unwrap(),
        [Some("one".into()), None, Some("".into())]
    );
    assert!(trace.size() < bytes.len() as u64 + 4096);
}
