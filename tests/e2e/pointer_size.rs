//! A trace of a 32-bit process, made by narrowing a real one.

use clrr_format::api::{Answer, Function, Query};
use clrr_format::{Call, Composer, Entry, Note, Noted, Process, Value};

use crate::support::*;

fn narrowed(query: u32, answer: &[u8]) -> Option<Vec<u8>> {
    let is_size = Query::find(query)?.answer == Answer::Size;
    is_size.then(|| {
        answer
            .chunks(8)
            .flat_map(|size| &size[..4])
            .copied()
            .collect()
    })
}

fn narrow_call(mut call: Call) -> Call {
    if call.function == Function::clSetKernelArg {
        call.args[2] = Value::Int(4);
    }
    if let (Some(query), Some(Value::Bytes(answer))) = (call.query(), call.outputs.first())
        && let Some(answer) = narrowed(query, answer)
    {
        call.args[2] = Value::Int(answer.len() as u64);
        call.outputs[0] = Value::Bytes(answer.into());
    }
    call
}

fn narrow_note(mut noted: Noted) -> Noted {
    if let Note::Described(description) = &mut noted.note {
        for reply in &mut description.replies {
            if let Ok(answer) = &mut reply.answer
                && let Some(narrow) = narrowed(reply.query, answer)
            {
                *answer = narrow.into();
            }
        }
    }
    noted
}

fn write_narrow_copy(dir: &Scratch) {
    let wide = dir.trace("wide.cltrace");
    let mut copy = Composer::create(&dir.path("narrow.cltrace")).unwrap();
    let process = Process {
        pointer_size: 4,
        architecture: "x86".into(),
        ..wide.processes()[0].clone()
    };
    let mut process = copy.process(&process).unwrap();
    let mut entries = wide.entries();
    while let Some(entry) = entries.next_entry().unwrap() {
        match entry {
            Entry::Call(call) => {
                let values = call.args.iter().chain(&call.outputs);
                for piece in values.flat_map(|value| wide.pieces(value)) {
                    process.writer.store_blob([&piece.unwrap()[..]]).unwrap();
                }
                process.add(Entry::Call(&narrow_call(call.clone())))
            }
            Entry::Note(noted) => process.add(Entry::Note(&narrow_note(noted.clone()))),
            gap => process.add(gap),
        }
        .unwrap();
    }
    process.finish().unwrap();
    copy.finish(wide.run()).unwrap();
}

#[test]
fn a_32_bit_trace_reads_and_replays_as_its_64_bit_twin() {
    let dir = Scratch::new();
    let record = dir
        .command(program("sizes"))
        .recorded_with("--data", "wide.cltrace");
    let run = record.on(Driver::Pocl3).run().exits(0);
    let sizes = run.stdout.lines().next().unwrap();
    write_narrow_copy(&dir);

    dir.clrr("dump narrow.cltrace")
        .run()
        .exits(0)
        .stdout_has(sizes)
        .stdout_has("size=12");
    dir.clrr("show narrow.cltrace")
        .run()
        .exits(0)
        .stdout_has("linux x86\n");
    dir.clrr("diff wide.cltrace narrow.cltrace")
        .run()
        .stdout_lacks("WORK_ITEM_SIZES");
    let replay = |trace| {
        dir.clrr("replay")
            .arg(trace)
            .on(Driver::Pocl3)
            .run()
            .exits(0)
    };
    replay("narrow.cltrace")
        .stdout_lacks("WORK_ITEM_SIZES")
        .stdout_has("read-back");
}
