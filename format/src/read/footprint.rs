//! How much memory decoded records take. One byte of a file can stand for thousands, so whatever
//! holds on to records counts them against a limit.

use bstr::BString;

use crate::{Blob, Call, Error, Note, Noted, Process, Reply, Result, StoredHeader, Value, limits};

/// How many times its own size a trace's texts may come to, beyond [`limits::HELD`].
const TEXT_EXPANSION: u64 = 20;

pub(super) trait Footprint {
    /// The bytes that it owns beyond its own size, roughly.
    fn owned(&self) -> usize;

    fn footprint(&self) -> usize
    where
        Self: Sized,
    {
        size_of::<Self>() + self.owned()
    }
}

/// What is left of a limit.
pub(super) struct Budget {
    left: usize,
    what: &'static str,
}

impl Budget {
    pub fn new(limit: usize, what: &'static str) -> Budget {
        Budget { left: limit, what }
    }

    /// For options, names and logs. Each is loaded whole, and stored once however often it is used.
    pub fn for_texts(file_length: u64) -> Budget {
        let stored = usize::try_from(file_length.saturating_mul(TEXT_EXPANSION));
        Budget::new(
            limits::HELD.saturating_add(stored.unwrap_or(usize::MAX)),
            "options, names and logs",
        )
    }

    /// Content inside a record is left out, as the limit on records covers it.
    pub fn spend_on_text(&mut self, text: &Value) -> Result<()> {
        let length = text
            .content_length()
            .filter(|_| !matches!(text, Value::Bytes(_)));
        self.spend(usize::try_from(length.unwrap_or(0)).unwrap_or(usize::MAX))
    }

    pub fn spend(&mut self, bytes: usize) -> Result<()> {
        let refusal = || Error::Limit(format!("its {} need too much memory", self.what));
        self.left = self.left.checked_sub(bytes).ok_or_else(refusal)?;
        Ok(())
    }

    pub fn give_back(&mut self, bytes: usize) {
        self.left += bytes;
    }
}

impl<T: Footprint> Footprint for Vec<T> {
    fn owned(&self) -> usize {
        self.iter().map(T::footprint).sum()
    }
}

impl Footprint for BString {
    fn owned(&self) -> usize {
        self.len()
    }
}

impl Footprint for (BString, BString) {
    fn owned(&self) -> usize {
        self.0.len() + self.1.len()
    }
}

impl Footprint for Blob {
    fn owned(&self) -> usize {
        size_of_val(&self.pieces[..])
    }
}

impl Footprint for Value {
    fn owned(&self) -> usize {
        match self {
            Value::Bytes(bytes) => bytes.len(),
            Value::List(numbers) => size_of_val(&numbers[..]),
            Value::Blob(blob) => blob.footprint(),
            Value::Parts(parts) => size_of_val(&parts.lengths[..]) + parts.joined.footprint(),
            _ => 0,
        }
    }
}

impl Footprint for Call {
    fn owned(&self) -> usize {
        self.args.owned() + self.outputs.owned()
    }
}

impl Footprint for Reply {
    fn owned(&self) -> usize {
        self.answer.as_ref().map_or(0, BString::owned)
    }
}

impl Footprint for StoredHeader {
    fn owned(&self) -> usize {
        self.path.len() + self.text.owned()
    }
}

impl Footprint for Noted {
    fn owned(&self) -> usize {
        match &self.note {
            Note::Described(_) | Note::PartlyDescribed(_) | Note::Mimicked(_) => {
                let descriptions = self.note.descriptions().iter();
                descriptions.map(|it| it.replies.owned()).sum()
            }
            Note::Built { log: value, .. }
            | Note::Message(value)
            | Note::Data { bytes: value, .. } => value.owned(),
            Note::Misplaced { headers, .. } => headers.owned(),
            Note::LookAlikes { paths, .. } => paths.owned(),
            Note::KernelName { name, .. } => name.len(),
            Note::Omitted(text) => text.len(),
            Note::EventReached { .. } | Note::KernelTime { .. } | Note::CopiedBuild { .. } => 0,
        }
    }
}

impl Footprint for Process {
    fn owned(&self) -> usize {
        let paths = self.executable.len() + self.working_directory.len();
        let names = self.os.len() + self.architecture.len() + self.recorder.len();
        paths + names + self.command.owned() + self.environment.owned()
    }
}
