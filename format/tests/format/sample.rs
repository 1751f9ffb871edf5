//! Traces written as the shim writes them, beside what they should read back as.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clrr_format::api::{Function, Kind};
use clrr_format::{
    Call, Entry, Gap, Handle, Process, ProcessWriter, Result, Stream, Trace, TraceFile, Value,
};

pub struct Sample {
    pub folder: tempfile::TempDir,
    pub file: TraceFile,
    pub writer: Arc<ProcessWriter>,
}

impl Sample {
    pub fn new(maps: bool, max_size: u64) -> Sample {
        let folder = tempfile::tempdir().unwrap();
        let file = TraceFile::create(&folder.path().join("sample.cltrace")).unwrap();
        let file = if maps { file } else { file.without_mappings() };
        let writer = ProcessWriter::start(file.clone(), &Process::default(), max_size);
        Sample {
            folder,
            file,
            writer,
        }
    }

    pub fn open(&self) -> Trace {
        Trace::open(self.file.path()).unwrap()
    }

    pub fn seal(&self) {
        clrr_format::seal(&self.file, self.file.path().parent().unwrap(), |_| false).unwrap();
    }

    pub fn bytes(&self) -> Vec<u8> {
        std::fs::read(self.file.path()).unwrap()
    }

    pub fn spare_path(&self) -> PathBuf {
        self.folder.path().join("changed.cltrace")
    }
}

pub fn open_bytes(path: &Path, bytes: &[u8]) -> Result<Trace> {
    std::fs::write(path, bytes).unwrap();
    Trace::open(path)
}

/// A query that `number` identifies, with an answer of `length` bytes.
pub fn query(number: u64, thread: u32, length: usize) -> Call {
    let device = Value::Handle(Handle::new(Kind::Device, 1));
    let answer = vec![number as u8; length];
    Call {
        number,
        thread,
        time: number * 1000,
        duration: number % 700,
        function: Function::clGetDeviceInfo,
        args: vec![
            device,
            Value::Int(0x102B),
            Value::Int(number),
            Value::Opaque,
            Value::Null,
        ],
        status: Some(0),
        outputs: vec![Value::Bytes(answer.into()), Value::Null],
    }
}

pub fn write(stream: &mut Stream, call: &Call) {
    stream.set_thread(call.thread).unwrap();
    let entered = stream.enter(call.function, call.time, |out| {
        call.args.iter().for_each(|value| out.value(value))
    });
    entered.unwrap();
    if let Some(status) = call.status {
        let left = stream.leave(call.time + call.duration, status, |out| {
            call.outputs.iter().for_each(|value| out.value(value))
        });
        left.unwrap();
    }
}

pub fn calls_and_gaps(trace: &Trace) -> (Vec<Call>, Vec<Gap>) {
    let (mut calls, mut gaps) = (Vec::new(), Vec::new());
    let mut entries = trace.entries();
    while let Some(entry) = entries.next_entry().unwrap() {
        match entry {
            Entry::Call(call) => calls.push(call.clone()),
            Entry::Gap(gap) => gaps.push(gap.clone()),
            Entry::Note(_) => {}
        }
    }
    (calls, gaps)
}

/// Whether a call that was read is one that was written, whatever its number now is.
pub fn is_among(call: &Call, written: &[Call]) -> bool {
    let original = written.get((call.time / 1000) as usize - 1);
    original.is_some_and(|original| {
        *original
            == Call {
                number: original.number,
                ..call.clone()
            }
    })
}
