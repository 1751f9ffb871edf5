//! Reading a trace directly, for what no command prints.

use clrr_format::{Call, Entry, Trace};

use super::Scratch;

impl Scratch {
    #[track_caller]
    pub fn trace(&self, name: &str) -> Trace {
        Trace::open(&self.path(name)).unwrap()
    }

    #[track_caller]
    pub fn calls(&self, name: &str) -> Vec<Call> {
        let mut calls = Vec::new();
        each_call(&self.trace(name), |call| calls.push(call.clone()));
        calls
    }
}

#[track_caller]
pub fn each_call(trace: &Trace, mut visit: impl FnMut(&Call)) {
    let mut entries = trace.entries();
    while let Some(entry) = entries.next_entry().unwrap() {
        if let Entry::Call(call) = entry {
            visit(call);
        }
    }
}

impl super::Run {
    /// Asserts that the trace holds as many calls as the program counted, and returns them.
    #[track_caller]
    pub fn is_all_in(&self, dir: &Scratch, trace: &str) -> Vec<Call> {
        let calls = dir.calls(trace);
        assert_eq!(calls.len() as u64, self.own_call_count(), "{self}");
        calls
    }
}
