//! What each value of a call is, as far as privacy goes, and every text that a trace holds.

use clrr_format::api::{Answer, Arg, Class, Query, Role};
use clrr_format::{Call, Note, Result, StoredHeader, Trace, Value};
use opencl_sys::*;
use rustc_hash::FxHashSet;

use crate::Allowance;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Text {
    Source,
    Options,
    /// A folder, or the path of a file that no build reads.
    Path,
    /// The name of a kernel, or what a driver calls itself.
    Name,
    Prose,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Content {
    Text(Text),
    /// The headers of a build.
    Includes,
    /// What a buffer or an image held.
    Data,
    /// What one was filled with.
    Pattern,
    /// Compiled code, in which a path may be packed so that no search finds it.
    Binary,
    /// SPIR-V, whose strings are stored as they are.
    Intermediate,
    /// Tells one device from all others of its model.
    Serial,
    Harmless,
}

impl Content {
    pub fn of_answer(query: u32) -> Content {
        match query {
            CL_PROGRAM_SOURCE => Content::Text(Text::Source),
            CL_PROGRAM_IL => Content::Intermediate,
            CL_DEVICE_UUID_KHR | CL_DEVICE_LUID_KHR | CL_DRIVER_UUID_KHR => Content::Serial,
            _ => match Query::find(query).map(|query| query.answer) {
                Some(Answer::Text) | None => Content::Text(Text::Prose),
                Some(_) => Content::Harmless,
            },
        }
    }

    /// `position` may be that of the input attachment.
    pub fn of_argument(call: &Call, position: usize) -> Content {
        let is_build = call.function.class() == Class::Build;
        match call
            .function
            .params()
            .get(position)
            .map(|param| (param.role, param.arg))
        {
            None if is_build => Content::Includes,
            None => Content::Data,
            Some((Role::Pattern(_) | Role::FillColor(_), _)) => Content::Pattern,
            Some((Role::Text, _)) if is_build => Content::Text(Text::Options),
            Some((Role::Text, _)) => Content::Text(Text::Name),
            Some((Role::Strings(_, Some(_)), _)) => Content::Text(Text::Source),
            Some((Role::Strings(_, None), _)) => Content::Text(Text::Prose),
            Some((Role::Binaries(..), _)) => Content::Binary,
            Some((_, Arg::il)) => Content::Intermediate,
            Some(_) => Content::Harmless,
        }
    }

    /// Of the outputs that have content, each that is no answer is data.
    pub fn of_output(call: &Call) -> Content {
        call.query().map_or(Content::Data, Content::of_answer)
    }
}

/// Shows `visit` the texts in which a name could first appear, and each long one only once.
pub fn visit_texts(trace: &Trace, visit: &mut dyn FnMut(Text, &[u8])) -> Result<()> {
    let mut visitor = Visitor {
        trace,
        visit,
        seen: FxHashSet::default(),
        allowance: Allowance::of(trace),
    };
    let commands = trace.processes().iter().map(|process| &process.command);
    for word in commands
        .chain(trace.run().map(|run| &run.command))
        .flatten()
    {
        (visitor.visit)(Text::Path, word);
    }
    for (process, outline) in trace.processes().iter().zip(&trace.outline()?.processes) {
        let values = process.environment.iter().map(|(_, value)| value);
        for path in values.chain([&process.executable, &process.working_directory]) {
            (visitor.visit)(Text::Path, path);
        }
        for call in &outline.landmarks {
            for (position, value) in call.args.iter().enumerate() {
                visitor.value(Content::of_argument(call, position), value)?;
            }
        }
        for noted in &outline.notes {
            visitor.note(&noted.note)?;
        }
    }
    Ok(())
}

struct Visitor<'a> {
    trace: &'a Trace,
    visit: &'a mut dyn FnMut(Text, &[u8]),
    seen: FxHashSet<(Content, Value)>,
    allowance: Allowance,
}

impl Visitor<'_> {
    /// What cannot be read is passed over, as the copy will not hold it either.
    fn value(&mut self, content: Content, value: &Value) -> Result<()> {
        let length = value.content_length();
        let Some(length) = length.filter(|_| self.seen.insert((content, value.clone()))) else {
            return Ok(());
        };
        match content {
            Content::Text(text) => {
                self.allowance.take(length)?;
                (self.visit)(text, &self.trace.content(value).unwrap_or_default());
            }
            Content::Includes => {
                self.allowance.take(length)?;
                let includes = self
                    .trace
                    .stored_includes(value)
                    .ok()
                    .flatten()
                    .unwrap_or_default();
                (self.visit)(Text::Path, &includes.working_directory);
                includes
                    .missing
                    .iter()
                    .for_each(|name| (self.visit)(Text::Prose, name));
                self.headers(&includes.headers)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn headers(&mut self, headers: &[StoredHeader]) -> Result<()> {
        headers.iter().try_for_each(|header| {
            (self.visit)(Text::Prose, &header.path);
            self.value(
                Content::Text(Text::Source),
                &Value::Blob(header.text.clone().into()),
            )
        })
    }

    fn note(&mut self, note: &Note) -> Result<()> {
        match note {
            Note::Built { log: text, .. } | Note::Message(text) => {
                self.value(Content::Text(Text::Prose), text)?
            }
            Note::Misplaced { headers, .. } => headers
                .iter()
                .for_each(|header| (self.visit)(Text::Path, &header.path)),
            Note::LookAlikes { paths, .. } => {
                paths.iter().for_each(|path| (self.visit)(Text::Path, path))
            }
            Note::KernelName { name, .. } => (self.visit)(Text::Name, name),
            Note::Omitted(text) => (self.visit)(Text::Prose, text.as_bytes()),
            Note::Described(_) | Note::PartlyDescribed(_) | Note::Mimicked(_) => {
                for reply in note.descriptions().iter().flat_map(|it| &it.replies) {
                    if let (Content::Text(_), Ok(answer)) =
                        (Content::of_answer(reply.query), &reply.answer)
                    {
                        (self.visit)(Text::Name, answer);
                    }
                }
            }
            Note::EventReached { .. }
            | Note::Data { .. }
            | Note::KernelTime { .. }
            | Note::CopiedBuild { .. } => {}
        }
        Ok(())
    }
}
