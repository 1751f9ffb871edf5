//! Build options, split without losing a byte.
//!
//! ```
//! use clrr_source::options::Options;
//!
//! let options = Options::parse(b"-I\"my dir\"  -D N=4");
//! assert_eq!(options.include_folders().next().unwrap(), "my dir");
//! assert_eq!(options.items[1].before, "  ");
//! assert_eq!(options.items[1].text, "-D N=4");
//! assert_eq!(options.join(), "-I\"my dir\"  -D N=4");
//! ```

use std::ops::Range;

use bstr::{BString, ByteSlice};

/// Flags whose argument may be the next word.
const WITH_ARGUMENT: [&str; 13] = [
    "-I",
    "-D",
    "-U",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-include",
    "-imacros",
    "-x",
    "-s",
    "-o",
    "-Xclang",
    "-mllvm",
];
/// How many of those, from the first, may also have it attached.
const ATTACHABLE: usize = 6;
/// The most words that one unquoted folder name is taken to have.
const MAX_FOLDER_WORDS: usize = 8;

/// Options as written. [`Options::join`] gives back the same bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    pub items: Vec<Item>,
    /// White space after the last item.
    pub trailing: BString,
}

/// One word, or a flag and the word that is its argument.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Item {
    /// The white space before it.
    pub before: BString,
    /// As written, with quotes and any white space between flag and argument.
    pub text: BString,
}

/// A `-D` option, with quoting removed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Define {
    /// With its parameter list, if it has one.
    pub name: BString,
    pub value: Option<BString>,
}

impl Define {
    /// The name without any parameter list.
    pub fn identifier(&self) -> BString {
        self.name.split_str("(").next().unwrap_or_default().into()
    }

    /// The option that defines the same macro as `value`.
    pub fn option_with(&self, value: &[u8]) -> BString {
        bstr::concat([b"-D", &self.name[..], b"=", &quoted_if_spaced(value)]).into()
    }

    /// What would follow `#define`.
    pub fn as_operands(&self) -> BString {
        let value = self.value.as_ref().map_or(&b"1"[..], |value| value);
        bstr::join(" ", [&self.name, value]).into()
    }
}

/// `text` as part of one word.
pub fn quoted_if_spaced(text: &[u8]) -> BString {
    let quote: &[u8] = if text.contains(&b' ') { b"\"" } else { b"" };
    [quote, text, quote].concat().into()
}

/// `flag` is `-I`, with or without a space after it.
pub fn folder_option(flag: &str, folder: &[u8]) -> BString {
    [flag.as_bytes(), &quoted_if_spaced(folder)].concat().into()
}

/// The ranges of the words in `text`. White space inside quotes divides nothing.
pub fn words(text: &[u8]) -> Vec<Range<usize>> {
    let mut words: Vec<Range<usize>> = Vec::new();
    let mut at = 0;
    while let Some(blanks) = text[at..].iter().position(|b| !b.is_ascii_whitespace()) {
        let start = at + blanks;
        let follows_flag = words
            .last()
            .is_some_and(|last| &text[last.clone()] == b"-I");
        at = start + read_word(&text[start..], follows_flag, |_| {});
        words.push(start..at);
    }
    words
}

/// Gives the length of the word that `text` starts with, and reports each offset that is not quoting.
fn read_word(text: &[u8], is_folder: bool, mut content: impl FnMut(usize)) -> usize {
    // `-I"C:\dir\"` ends in a separator, where `-DS=\"text\"` ends in an escape.
    let is_folder = is_folder || text.starts_with(b"-I") || text.starts_with(b"\"-I");
    let (mut quote, mut at) = (None, 0);
    while let Some(&byte) = text.get(at) {
        match (byte, &text[at + 1..]) {
            (b'\\', [b'"', ..]) if !(is_folder && quote.is_some()) => {
                at += 1;
                content(at);
            }
            (b'\\', [b' ', next, ..]) if quote.is_none() && !b"- ".contains(next) => {
                at += 1;
                content(at);
            }
            _ if quote == Some(byte) => quote = None,
            _ if quote.is_some() => content(at),
            (b'"', _) => quote = Some(byte),
            // An apostrophe inside a name, or a character constant, quotes nothing.
            (b'\'', rest) if matches!(&text[..at], b"" | b"-I") && rest.contains(&byte) => {
                quote = Some(byte);
            }
            (b'\'', rest) if text[..at].ends_with(b"=") && quotes_a_space(rest) => {
                quote = Some(byte);
            }
            _ if byte.is_ascii_whitespace() => break,
            _ => content(at),
        }
        at += 1;
    }
    at
}

fn quotes_a_space(after_quote: &[u8]) -> bool {
    let close = after_quote.find_byte(b'\'');
    close.is_some_and(|close| after_quote[..close].contains(&b' '))
}

impl Item {
    /// An item with one space before it.
    pub fn new(text: impl Into<BString>) -> Self {
        Self {
            before: " ".into(),
            text: text.into(),
        }
    }

    /// Offsets of the bytes that are not quoting, those between words included.
    fn content(&self) -> Vec<usize> {
        let (mut offsets, mut done) = (Vec::new(), 0);
        for word in words(&self.text) {
            offsets.extend(done..word.start);
            let is_folder = self.text.starts_with(b"-I");
            read_word(&self.text[word.start..], is_folder, |at| {
                offsets.push(word.start + at);
            });
            done = word.end;
        }
        offsets
    }

    fn gather(&self, offsets: &[usize]) -> BString {
        offsets.iter().map(|&at| self.text[at]).collect()
    }

    /// The text with its quoting removed.
    pub fn unquoted(&self) -> BString {
        self.gather(&self.content())
    }

    /// Whether double or single quotes enclose any of it.
    pub fn is_quoted(&self) -> bool {
        let content = self.content();
        let mut quotes = self
            .text
            .iter()
            .enumerate()
            .filter(|(_, b)| b"\"'".contains(b));
        quotes.any(|(at, _)| content.binary_search(&at).is_err())
    }

    /// The flag, if it is one that takes an argument, and the argument without quoting.
    /// The argument of a dangling flag is empty.
    pub fn flag_and_argument(&self) -> Option<(&'static str, BString)> {
        let plain = self.unquoted();
        WITH_ARGUMENT.iter().enumerate().find_map(|(index, flag)| {
            let rest = plain.strip_prefix(flag.as_bytes())?;
            let apart = rest.first().is_none_or(u8::is_ascii_whitespace);
            (apart || index < ATTACHABLE).then(|| (*flag, rest.trim_ascii_start().into()))
        })
    }

    fn argument_of(&self, flags: &[&str]) -> Option<BString> {
        let (flag, argument) = self.flag_and_argument()?;
        (flags.contains(&flag) && !argument.is_empty()).then_some(argument)
    }

    /// A flag that needs an argument and has none.
    pub fn is_dangling(&self) -> bool {
        self.flag_and_argument()
            .is_some_and(|(_, argument)| argument.is_empty())
    }

    /// A flag that takes no argument, or a `-D` with no value.
    pub fn is_switch(&self) -> bool {
        self.flag_and_argument().is_none() || self.define().is_some_and(|it| it.value.is_none())
    }

    /// A word that is neither a flag nor a flag's argument.
    pub fn is_stray(&self) -> bool {
        !self.unquoted().starts_with(b"-")
    }

    pub fn include_folder(&self) -> Option<BString> {
        self.argument_of(&["-I", "-isystem", "-iquote", "-idirafter"])
    }

    /// The header that `-include` or `-imacros` reads first.
    pub fn forced_include(&self) -> Option<BString> {
        self.argument_of(&["-include", "-imacros"])
    }

    pub fn define(&self) -> Option<Define> {
        let argument = self.argument_of(&["-D"])?;
        let mut parts = argument.splitn_str(2, "=").map(BString::from);
        Some(Define {
            name: parts.next()?,
            value: parts.next(),
        })
    }

    /// The name that `-U` removes.
    pub fn undefine(&self) -> Option<BString> {
        self.argument_of(&["-U"])
    }

    /// Puts `new` for the last `old` in the unquoted text. Quotes stay, and so does the exact
    /// spelling of the ending that both share.
    pub fn replace(&mut self, old: &[u8], new: &[u8]) {
        let content = self.content();
        let Some(start) = self.gather(&content).rfind(old).filter(|_| !old.is_empty()) else {
            return;
        };
        let shared = old.iter().rev().zip(new.iter().rev());
        let shared = shared.take_while(|(a, b)| a == b).count();
        let replaced = &content[start..start + old.len() - shared];
        let from = content[start];
        let to = replaced.last().map_or(from, |last| last + 1);
        let quoting = (from..to).filter(|at| replaced.binary_search(at).is_err());
        let quotes: Vec<u8> = quoting
            .map(|at| self.text[at])
            .filter(|&b| b != b'\\')
            .collect();
        let mut head = new[..new.len() - shared].to_vec();
        if self.text[from..to].contains_str("\\ ") {
            head = head.replace(" ", "\\ ");
        }
        self.text.splice(from..to, [quotes, head].concat());
    }
}

impl Options {
    pub fn parse(text: &[u8]) -> Self {
        let mut items = Vec::new();
        let mut words = words(text).into_iter().peekable();
        let mut done = 0;
        while let Some(word) = words.next() {
            let flag = &text[word.clone()];
            let takes_next = |next: &Range<usize>| {
                let passes_a_flag = matches!(flag, b"-Xclang" | b"-mllvm");
                WITH_ARGUMENT.iter().any(|known| known.as_bytes() == flag)
                    && (passes_a_flag || text[next.start] != b'-')
            };
            let end = words.next_if(takes_next).map_or(word.end, |next| next.end);
            items.push(Item {
                before: text[done..word.start].into(),
                text: text[word.start..end].into(),
            });
            done = end;
        }
        let trailing = text[done..].into();
        Self { items, trailing }
    }

    pub fn join(&self) -> BString {
        let parts = self
            .items
            .iter()
            .flat_map(|item| [&item.before, &item.text]);
        bstr::concat(parts.chain([&self.trailing])).into()
    }

    /// Adds an option at the end.
    pub fn push(&mut self, text: impl Into<BString>) {
        let mut item = Item::new(text);
        if self.items.is_empty() {
            item.before.clear();
        }
        self.items.push(item);
    }

    /// Keeps the items whose index passes, each with its white space. The first item that is
    /// kept takes over the white space that the options began with.
    pub fn retain(&self, mut keep: impl FnMut(usize) -> bool) -> Self {
        let mut result = self.clone();
        let mut indices = 0..;
        result
            .items
            .retain(|_| indices.next().is_some_and(&mut keep));
        if let (Some(first), Some(original)) = (result.items.first_mut(), self.items.first())
            && first.before == " "
        {
            first.before.clone_from(&original.before);
        }
        result
    }

    /// Gives each item the text that `new_text` has for it, if any.
    pub fn map(&self, new_text: impl Fn(&Item) -> Option<BString>) -> Self {
        let mut result = self.clone();
        for item in &mut result.items {
            item.text = new_text(item).unwrap_or(item.text.clone());
        }
        result
    }

    /// With each value that has spaces in it and no quotes as one item.
    pub fn as_meant(&self) -> Self {
        let (mut items, mut index) = (Vec::new(), 0);
        while let Some(item) = self.items.get(index) {
            let mut joined = self.with_strays(index);
            joined.retain(|_| item.flag_and_argument().is_some());
            index += 1 + joined.len();
            items.push(joined.pop().unwrap_or(item.clone()));
        }
        let trailing = self.trailing.clone();
        Self { items, trailing }
    }

    pub fn include_folders(&self) -> impl Iterator<Item = BString> {
        self.items.iter().filter_map(Item::include_folder)
    }

    pub fn defines(&self) -> impl Iterator<Item = Define> {
        self.items.iter().filter_map(Item::define)
    }

    /// The item at `index` joined with one, two or more of the stray words after it: what was
    /// meant, if a value has a space in it and no quotes.
    pub fn with_strays(&self, index: usize) -> Vec<Item> {
        let Some([first, rest @ ..]) = self.items.get(index..) else {
            return Vec::new();
        };
        let mut joined = first.clone();
        let strays = rest.iter().take(MAX_FOLDER_WORDS);
        // Folder names such as `Work - Copy` hold a lone dash.
        let strays = strays.take_while(|item| item.is_stray() || item.text == "-");
        let extend = |stray: &Item| {
            joined.text.extend_from_slice(&stray.before);
            joined.text.extend_from_slice(&stray.text);
            joined.clone()
        };
        strays.map(extend).collect()
    }
}
