//! Running text, in fragments that know what they are.

use std::fmt::Display;
use std::ops::AddAssign;

use bstr::BString;
use clrr_analysis::quote::{Printable, one_line};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Strong,
    Faint,
    Good,
    Bad,
    Notable,
    /// Something to run or to do.
    Accent,
    Removed,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Markup {
    /// Sentences, in which pairs of back-ticks mark code.
    Words,
    /// To be shown as it is, though it is no code.
    Name,
    Code,
    /// It names the call with this number.
    Call(u64),
}

#[derive(Clone)]
pub struct Fragment {
    bytes: BString,
    pub markup: Markup,
    pub tone: Tone,
}

/// Whatever can be displayed converts into one, as words.
#[derive(Clone, Default)]
pub struct Phrase(Vec<Fragment>);

/// As `format!` with bare `{}`, but each argument keeps its markup and its tone.
macro_rules! phrase {
    ($template:literal $(, $argument:expr)* $(,)?) => {{
        // The compiler checks that the template and the arguments agree.
        _ = format_args!(concat!($template) $(, stringify!($argument))*);
        $crate::document::Phrase::fill($template, [$($argument.into()),*])
    }};
}
pub(crate) use phrase;

pub fn code(bytes: impl AsRef<[u8]>) -> Phrase {
    Phrase::new(Markup::Code, bytes.as_ref())
}

pub fn name(bytes: impl AsRef<[u8]>) -> Phrase {
    Phrase::new(Markup::Name, bytes.as_ref())
}

/// `call 57`
pub fn call(number: u64) -> Phrase {
    Phrase::new(Markup::Call(number), format!("call {number}"))
}

impl Tone {
    /// Fragments that have a tone keep it.
    pub fn on(self, phrase: impl Into<Phrase>) -> Phrase {
        let mut phrase = phrase.into();
        for fragment in phrase.0.iter_mut().filter(|it| it.tone == Tone::Plain) {
            fragment.tone = self;
        }
        phrase
    }
}

impl Fragment {
    /// With whatever could steer a terminal or hide on a page spelled out. Only words keep newlines.
    pub fn printable(&self) -> String {
        match self.markup {
            Markup::Words => Printable(&self.bytes).to_string(),
            _ => one_line(&self.bytes),
        }
    }
}

impl Phrase {
    fn new(markup: Markup, bytes: impl Into<BString>) -> Phrase {
        let fragment = Fragment {
            bytes: bytes.into(),
            markup,
            tone: Tone::Plain,
        };
        Phrase(Vec::from_iter(
            (!fragment.bytes.is_empty()).then_some(fragment),
        ))
    }

    pub(crate) fn fill<const N: usize>(template: &str, arguments: [Phrase; N]) -> Phrase {
        let (mut whole, mut arguments) = (Phrase::default(), arguments.into_iter());
        for words in template.split("{}") {
            whole += words;
            whole += arguments.next().unwrap_or_default();
        }
        whole
    }

    /// `a, b and c`
    pub fn listing(items: impl ExactSizeIterator<Item = Phrase>) -> Phrase {
        let (mut whole, total) = (Phrase::default(), items.len());
        for (index, item) in items.enumerate() {
            whole += match index {
                0 => "",
                _ if index + 1 == total => " and ",
                _ => ", ",
            };
            whole += item;
        }
        whole
    }

    pub fn fragments(&self) -> &[Fragment] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_code(&self) -> bool {
        matches!(&self.0[..], [only] if only.markup == Markup::Code)
    }
}

impl<T: Display> From<T> for Phrase {
    fn from(words: T) -> Phrase {
        Phrase::new(Markup::Words, words.to_string())
    }
}

impl<T: Into<Phrase>> AddAssign<T> for Phrase {
    fn add_assign(&mut self, more: T) {
        self.0.extend(more.into().0);
    }
}
