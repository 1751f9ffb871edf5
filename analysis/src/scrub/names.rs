//! Replacing personal names in text, so that the same build still fails in the same way.
//!
//! A name is split into words at its spaces and quotes, and those stay. A word that only names a
//! person is replaced wherever it stands. One that the code or the driver also uses is replaced
//! only where it is known to be a folder. Inside a longer word, a name is replaced if that word
//! is part of some path.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use bstr::{BString, ByteSlice};
use clrr_format::{Error, Result};
use clrr_source::directive::directives;
use clrr_source::edit::Edit;
use clrr_source::lex::{self, Kind};
use clrr_source::options::Options;
use regex::bytes::Regex;

use super::texts::Text;

/// Accounts that name nobody, and words of OpenCL C that a log or an option may bring up.
const ORDINARY: &str = "user root admin administrator guest test dev build work tmp temp data app home \
    runner ubuntu debian docker main include error note file kernel global local constant private \
    void bool char short int uint long half float double abs all any cos cross dot exp length log \
    mad max min mix pow sign sin step tan";

/// How far a word or a path is followed to each side of a name.
const MAX_WORD_BYTES: usize = 255;

/// A folder, and the one above it. That is empty at the top.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub parent: BString,
    pub name: BString,
}

impl Place {
    pub fn all_in(path: &[u8]) -> impl Iterator<Item = Place> {
        let names: Vec<&[u8]> = path.split(|byte| b"/\\".contains(byte)).collect();
        (1..names.len())
            .map(move |at| Place {
                parent: names[at - 1].into(),
                name: names[at].into(),
            })
            .filter(|place| !place.name.is_empty())
    }

    fn pattern(&self) -> String {
        let (parent, name) = (literal(&self.parent), literal(&self.name));
        match self.parent.is_empty() {
            true => format!(r"(?:^|[^\w/.)\]]|-I|file://|/var)[/\\]({name})"),
            false => format!(r"[/\\]{parent}[/\\]+({name})"),
        }
    }
}

struct Word {
    alias: BString,
    /// Whether it means something else as well.
    is_shared: bool,
    is_ordinary: bool,
}

/// A word such as `kwame2024`.
#[derive(Default)]
struct LongerWord {
    is_in_a_path: bool,
    is_shared: bool,
}

struct Occurrence {
    range: Range<usize>,
    /// In lower case.
    name: BString,
    /// The longer word that it is inside, in lower case.
    within: Option<BString>,
    /// Whether it is known to be a folder there.
    is_folder: bool,
}

pub struct Names {
    /// By the word in lower case.
    words: BTreeMap<BString, Word>,
    /// By the name, and the word around it.
    longer_words: BTreeMap<(BString, BString), LongerWord>,
    /// Whether the kernels must compute what they did, so that their strings count as code.
    pub keeps_results: bool,
    any_word: Regex,
    any_place: Regex,
}

/// Bytes that drivers stumble over in a path, and that say nothing about whose it is.
fn is_punctuation(byte: &u8) -> bool {
    byte.is_ascii() && !byte.is_ascii_alphanumeric() && !b"._-~".contains(byte)
}

/// A pattern for `text`, with or without a backslash before each space and quote.
fn literal(text: &[u8]) -> String {
    let escape = |byte| if is_punctuation(byte) { r"\\?" } else { "" };
    text.iter()
        .map(|byte| format!(r"{}\x{byte:02X}", escape(byte)))
        .collect()
}

fn any_of(patterns: impl Iterator<Item = String>) -> Result<Regex> {
    let never = r"[^\x00-\xFF]".to_owned();
    let choices: Vec<String> = patterns.chain([never]).collect();
    Regex::new(&format!("(?i-u)(?:{})", choices.join("|")))
        .ok()
        .ok_or_else(|| Error::Limit("it holds too many names".into()))
}

/// As ASCII, Latin-1 or neither as `word` is, since that may be why a build fails.
fn alias(word: &[u8], number: usize) -> BString {
    let ending: &[u8] = match word.to_str().map(|word| word.chars().max()) {
        Ok(Some('\u{100}'..)) => "名".as_bytes(),
        Ok(Some('\u{80}'..)) => "é".as_bytes(),
        Ok(_) => b"",
        Err(_) => b"\xE9",
    };
    let number = if number > 1 {
        number.to_string()
    } else {
        String::new()
    };
    bstr::concat([b"user", number.as_bytes(), ending]).into()
}

fn is_ordinary(word: &BString) -> bool {
    let is_letter = |byte: &u8| byte.is_ascii_alphabetic() || !byte.is_ascii();
    word.len() < 3
        || !word.iter().any(is_letter)
        || ORDINARY.split(' ').any(|ordinary| word == ordinary)
}

/// `range`, with the bytes on both sides that belong with it.
fn widened(text: &[u8], range: &Range<usize>, belongs: fn(&u8) -> bool) -> Range<usize> {
    let length = |side: &mut dyn Iterator<Item = &u8>| {
        side.take(MAX_WORD_BYTES)
            .take_while(|it| belongs(it))
            .count()
    };
    let before = length(&mut text[..range.start].iter().rev());
    range.start - before..range.end + length(&mut text[range.end..].iter())
}

/// Whether `range` is part of something that has a slash or a file's ending.
fn is_in_a_path(text: &[u8], range: &Range<usize>) -> bool {
    let belongs = |byte: &u8| !is_punctuation(byte) || b"/\\+@".contains(byte);
    let path = &text[widened(text, range, belongs)];
    let is_ending = |pair: &[u8]| pair[0] == b'.' && pair[1].is_ascii_alphabetic();
    path.find_byteset("/\\").is_some() || path.windows(2).any(is_ending)
}

impl Names {
    /// `homes` are places of the names. More are sought in the paths of `folders`.
    pub fn new(
        names: &BTreeSet<BString>,
        homes: BTreeSet<Place>,
        folders: &BTreeSet<BString>,
    ) -> Result<Names> {
        let spellings = names.iter().flat_map(|name| name.split(is_punctuation));
        let mut spellings: Vec<BString> = spellings
            .filter(|word| !word.is_empty())
            .map(|word| word.to_ascii_lowercase().into())
            .collect();
        spellings.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
        spellings.dedup();
        let any_word = any_of(spellings.iter().map(|word| match is_ordinary(word) {
            true => format!("({})(?:[^[:alnum:]]|$)", literal(word)),
            false => format!("({})", literal(word)),
        }))?;
        let word = |spelling: BString| {
            let is_ordinary = is_ordinary(&spelling);
            (
                spelling,
                Word {
                    alias: BString::default(),
                    is_shared: is_ordinary,
                    is_ordinary,
                },
            )
        };
        let mut names = Names {
            words: spellings.into_iter().map(word).collect(),
            longer_words: BTreeMap::new(),
            keeps_results: false,
            any_word,
            any_place: any_of(std::iter::empty())?,
        };
        let is_personal = |place: &Place| {
            names
                .occurrences(&place.name)
                .any(|found| !names.words[&found.name].is_ordinary)
        };
        let mut places = homes;
        places.extend(
            folders
                .iter()
                .flat_map(|folder| Place::all_in(folder).filter(is_personal)),
        );
        names.any_place = any_of(places.iter().map(Place::pattern))?;
        for folder in folders {
            for found in Vec::from_iter(names.occurrences(folder)) {
                if let Some(word) = found.within {
                    let word = names.longer_words.entry((found.name, word));
                    word.or_default().is_in_a_path = true;
                }
            }
        }
        Ok(names)
    }

    /// An ordinary word occurs only on its own.
    fn occurrences(&self, text: &[u8]) -> impl Iterator<Item = Occurrence> {
        matched_groups(&self.any_word, text).filter_map(|range| {
            let mut word = widened(text, &range, u8::is_ascii_alphanumeric);
            if word.start < range.start && text[..=word.start].ends_with(b"-I") {
                word.start += 1;
            }
            let name: BString = text[range.clone()].to_ascii_lowercase().into();
            let within = (word != range).then(|| text[word].to_ascii_lowercase().into());
            (within.is_none() || !self.words[&name].is_ordinary).then_some(Occurrence {
                range,
                name,
                within,
                is_folder: false,
            })
        })
    }

    /// The occurrences, with those that are folders marked.
    fn placed(&self, kind: Text, text: &[u8]) -> Vec<Occurrence> {
        let mut occurrences: Vec<_> = self.occurrences(text).collect();
        if occurrences.is_empty() {
            return Vec::new();
        }
        let mut places: Vec<_> = matched_groups(&self.any_place, text).collect();
        if kind == Text::Source {
            // In code, a slash divides.
            let (code, macros) = (
                code_in(text),
                directives(text).map(|line| line.range).collect::<Vec<_>>(),
            );
            let is_path = |place: &Range<usize>| {
                let slashes = text[..place.start]
                    .iter()
                    .rev()
                    .take_while(|byte| !byte.is_ascii_whitespace());
                slashes
                    .chain(text.get(place.end))
                    .filter(|byte| b"/\\".contains(byte))
                    .count()
                    > 1
            };
            places.retain(|place| {
                !holds(&code, place.start) || (holds(&macros, place.start) && is_path(place))
            });
        }
        for found in &mut occurrences {
            found.is_folder = holds(&places, found.range.start);
        }
        occurrences
    }

    /// Learns which names occur at all, and which mean something else in this text.
    pub fn look_at(&mut self, kind: Text, text: &[u8]) {
        let found = self.placed(kind, text);
        let meaningful = match kind {
            _ if found.is_empty() => return,
            Text::Source => code_in(text),
            Text::Options => flags_in(text),
            Text::Name => std::iter::once(0..text.len()).collect(),
            Text::Path | Text::Prose => Vec::new(),
        };
        let strings = match kind {
            Text::Source | Text::Options if self.keeps_results => strings_in(text),
            _ => Vec::new(),
        };
        for found in found {
            let (start, name) = (found.range.start, found.name);
            let is_path = found.is_folder || is_in_a_path(text, &found.range);
            let is_code = holds(&meaningful, start) || (holds(&strings, start) && !is_path);
            let is_shared = !found.is_folder && is_code;
            if let Some(word) = found.within {
                let word = self.longer_words.entry((name.clone(), word)).or_default();
                word.is_shared |= is_shared;
                word.is_in_a_path |= is_path && !is_shared;
                if word.is_in_a_path {
                    self.give_alias(&name);
                }
                continue;
            }
            if found.is_folder || !self.words[&name].is_ordinary {
                self.give_alias(&name);
            }
            self.words
                .entry(name)
                .and_modify(|word| word.is_shared |= is_shared);
        }
    }

    fn give_alias(&mut self, word: &BString) {
        if self.words[word].alias.is_empty() {
            let given = self
                .words
                .values()
                .filter(|word| !word.alias.is_empty())
                .count();
            self.words
                .entry(word.clone())
                .and_modify(|entry| entry.alias = alias(word, given + 1));
        }
    }

    /// The names that the trace holds, each with what stands for it and whether it also stays.
    pub fn found(&self) -> impl Iterator<Item = (&BString, &BString, bool)> {
        let words = self
            .words
            .iter()
            .filter(|(name, word)| !word.alias.is_empty() && word.alias != **name);
        words.map(|(name, word)| {
            let mut longer = self.longer_words.iter().filter(|(key, _)| key.0 == *name);
            let stays = word.is_shared || longer.any(|(_, it)| it.is_in_a_path && it.is_shared);
            (name, &word.alias, stays && !word.is_ordinary)
        })
    }

    /// The names in bytes that are no text, as far as they are unlikely to be there by chance.
    pub fn in_data(&self, bytes: &[u8]) -> impl Iterator<Item = BString> {
        let is_telling = |found: &Occurrence| {
            found.is_folder || (found.name.len() >= 6 && !self.words[&found.name].is_ordinary)
        };
        let found = self.placed(Text::Prose, bytes).into_iter();
        found.filter(is_telling).map(|found| found.name)
    }

    fn is_replaced(&self, kind: Text, text: &[u8], found: &Occurrence) -> bool {
        let Some(word) = found.within.clone().filter(|_| !found.is_folder) else {
            return found.is_folder || !self.words[&found.name].is_shared;
        };
        let is_path = is_in_a_path(text, &found.range);
        let Some(word) = self.longer_words.get(&(found.name.clone(), word)) else {
            return is_path;
        };
        // In a sentence the word may be plain English, and a log must read as the driver's will.
        let before = &text[..widened(text, &found.range, |byte| lex::is_word(*byte)).start];
        let is_cited = before.last().is_some_and(|byte| b"'\"<".contains(byte));
        let is_meant = is_path || is_cited || matches!(kind, Text::Path | Text::Options);
        word.is_in_a_path && !word.is_shared && is_meant
    }

    pub fn edits(&self, kind: Text, text: &[u8]) -> Vec<Edit> {
        let edit = |found: Occurrence| {
            let new = match &self.words[&found.name].alias {
                none if none.is_empty() => alias(&found.name, 0),
                given => given.clone(),
            };
            Edit::replace(found.range, new)
        };
        let found = self.placed(kind, text).into_iter();
        found
            .filter(|it| self.is_replaced(kind, text, it))
            .map(edit)
            .collect()
    }

    pub fn replace(&self, kind: Text, text: &[u8]) -> BString {
        clrr_source::edit::apply(text, &self.edits(kind, text))
    }
}

/// The one group that took part in each match. What follows a group may start the next match.
fn matched_groups(pattern: &Regex, text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let group = pattern
            .captures_at(text, at)?
            .iter()
            .skip(1)
            .flatten()
            .next()?;
        at = group.end();
        Some(group.range())
    })
}

fn holds(sorted: &[Range<usize>], offset: usize) -> bool {
    let index = sorted.partition_point(|range| range.end <= offset);
    sorted.get(index).is_some_and(|range| range.start <= offset)
}

/// The names and numbers of a source, other than those that spell a header's name.
fn code_in(source: &[u8]) -> Vec<Range<usize>> {
    let is_literal = |request| matches!(request, clrr_source::directive::Request::Literal(..));
    let includes = directives(source).filter(|line| line.include().is_some_and(is_literal));
    let includes: Vec<_> = includes.map(|line| line.range).collect();
    let words = lex::significant(source).filter(|token| token.kind != Kind::String);
    words
        .map(|token| token.range())
        .filter(|range| !holds(&includes, range.start))
        .collect()
}

fn strings_in(text: &[u8]) -> Vec<Range<usize>> {
    let strings = lex::significant(text).filter(|token| token.kind == Kind::String);
    strings.map(|token| token.range()).collect()
}

/// The options that a driver knows by name.
fn flags_in(text: &[u8]) -> Vec<Range<usize>> {
    let (mut flags, mut end) = (Vec::new(), 0);
    for item in Options::parse(text).items {
        end += item.before.len() + item.text.len();
        if !item.is_stray() && item.flag_and_argument().is_none() && !item.text.contains(&b'/') {
            flags.push(end - item.text.len()..end);
        }
    }
    flags
}
