//! The shim's own calls.

use std::cell::Cell;

use bstr::BString;
use clrr_format::api::{Answer, Function, Query, gather_texts, size_not_to_ask_for};
use clrr_format::{objects_in, until_nul};

use super::{RawCall, Route};
use crate::system::out;

/// No answer is longer. It guards against a driver that leaves the size unwritten.
const LONGEST_ANSWER: usize = clrr_format::limits::TEXT;
/// A driver that writes a little more than it announced must not harm the application's heap.
const SLACK: usize = 256;

thread_local! {
    static IN_OWN_CALL: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread is in a call that the application did not make.
pub fn in_own_call() -> bool {
    IN_OWN_CALL.get()
}

/// Makes calls of the shim's own. They are given only objects that a driver has just accepted.
#[derive(Clone, Copy)]
pub struct Own {
    pub route: Route,
    pub send: fn(RawCall) -> u64,
}

impl Own {
    /// Its calls go straight along `route`, past everything that alters answers.
    pub fn direct(route: Route) -> Own {
        let send = |call: RawCall| call.pass_on();
        Own { route, send }
    }

    /// Returns the result's word, which for most functions is their status.
    pub fn call(self, function: Function, words: &[u64]) -> u64 {
        let before = IN_OWN_CALL.replace(true);
        // SAFETY: the shim passes live objects and its own buffers.
        let result = (self.send)(unsafe { RawCall::new(function, self.route, words) });
        IN_OWN_CALL.set(before);
        result
    }

    fn status(self, function: Function, parts: &[&[u64]]) -> Result<(), i32> {
        let words: smallvec::SmallVec<[u64; 8]> =
            parts.iter().copied().flatten().copied().collect();
        match self.call(function, &words) as i32 {
            0 => Ok(()),
            status => Err(status),
        }
    }

    /// The whole answer to an info query about `subject`. Strings stand in place of pointers to them.
    pub fn ask(self, function: Function, subject: &[u64], query: u32) -> Result<Vec<u8>, i32> {
        let mut size = 0_usize;
        match size_not_to_ask_for(query) {
            Some(known) => size = known,
            None => self.status(function, &[subject, &[query.into(), 0, 0, out(&mut size)]])?,
        }
        let size = size.min(LONGEST_ANSWER);
        let mut answer = vec![0; size + SLACK];
        if size > 0 {
            let rest = [query.into(), size as u64, out(&mut answer[..]), 0];
            self.status(function, &[subject, &rest])?;
        }
        answer.truncate(size);
        if Query::find(query).is_some_and(|query| query.answer == Answer::Texts) {
            // SAFETY: the driver has just answered with pointers to strings.
            answer = unsafe { gather_texts(&answer) };
        }
        Ok(answer)
    }

    /// An answer of at most eight bytes.
    pub fn number(self, function: Function, subject: &[u64], query: u32) -> Option<u64> {
        let mut answer = [0; 8];
        let rest = [query.into(), 8, out(&mut answer), 0];
        self.status(function, &[subject, &rest]).ok()?;
        Some(u64::from_le_bytes(answer))
    }

    /// An answer that is a string. Empty if there is none.
    pub fn text(self, function: Function, subject: &[u64], query: u32) -> BString {
        until_nul(&self.ask(function, subject, query).unwrap_or_default()).into()
    }

    /// An answer that is a list of objects.
    pub fn objects(self, function: Function, subject: &[u64], query: u32) -> Vec<u64> {
        objects_in(&self.ask(function, subject, query).unwrap_or_default()).collect()
    }

    /// What `clGetPlatformIDs` or `clGetDeviceIDs` lists after these first arguments.
    pub fn list(self, function: Function, subject: &[u64]) -> Vec<u64> {
        let mut count = 0_u32;
        let _ = self.status(function, &[subject, &[0, 0, out(&mut count)]]);
        let mut objects = vec![0_usize; count as usize];
        let rest = [count.into(), out(&mut objects[..]), 0];
        if count > 0 && self.status(function, &[subject, &rest]).is_err() {
            objects.clear();
        }
        objects.into_iter().map(|object| object as u64).collect()
    }
}
