//! Rewrites the paths that a build mentions, and nothing around them.

use std::ops::Range;

use bstr::{BString, ByteSlice};
use rustc_hash::FxHashSet;

use crate::directive::{Directive, Request, directives};
use crate::edit::Edit;
use crate::lex::Kind;
use crate::options::{Item, Options};
use crate::{Build, PathStyle};

/// What a path is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Use {
    /// An include folder, which is relative to the working directory.
    Folder,
    /// All or part of a header's name, which is relative to whatever is searched.
    Name,
}

pub(crate) struct Relocated {
    /// With new options and texts. Its headers keep their recorded paths.
    pub build: Build,
    /// Each path that changed: what it was and what it is.
    pub changes: Vec<(BString, BString)>,
}

/// Puts `new_path(path)` for each path in the options, `#include` lines and macros of `build`.
pub(crate) fn relocate(build: &Build, new_path: &dyn Fn(&[u8], Use) -> BString) -> Relocated {
    let texts: Vec<_> = build.files().map(|file| (file, build.text(file))).collect();
    let lines: Vec<Vec<_>> = texts
        .iter()
        .map(|(_, text)| directives(text).collect())
        .collect();
    let is_computed = |request: Request| matches!(request, Request::Computed(_));
    let mut requests = lines
        .iter()
        .flatten()
        .flat_map(|d| d.probes().chain(d.include()));
    let mut relocator = Relocator {
        build,
        style: build.includes.style,
        new_path,
        known: known_paths(build),
        macros_name_headers: requests.any(is_computed),
        changes: Vec::new(),
    };
    let mut moved = build.clone();
    moved.options = relocator.options();
    for ((file, text), lines) in texts.iter().zip(&lines) {
        let edits: Vec<Edit> = lines
            .iter()
            .flat_map(|line| relocator.edits(text, line))
            .collect();
        moved.edit(*file, &edits);
    }
    let mut changes = relocator.changes;
    changes.sort();
    changes.dedup();
    Relocated {
        build: moved,
        changes,
    }
}

/// The key of each header, found or not, and of each folder on the way to one.
fn known_paths(build: &Build) -> FxHashSet<BString> {
    let includes = &build.includes;
    let missing = includes
        .missing
        .iter()
        .filter(|name| includes.style.is_absolute(name));
    let mut known = FxHashSet::default();
    for path in includes
        .headers
        .iter()
        .map(|header| &header.path)
        .chain(missing)
    {
        let walk = includes.style.walk(path);
        for parts in walk.left.iter().chain([&walk.end]) {
            let key = includes.style.fold(&bstr::join("/", parts));
            known.extend(key.find_iter("/").map(|end| BString::from(&key[..end])));
            known.insert(key);
        }
    }
    known
}

struct Relocator<'a> {
    build: &'a Build,
    style: PathStyle,
    new_path: &'a dyn Fn(&[u8], Use) -> BString,
    known: FxHashSet<BString>,
    /// Without a computed include, a macro that looks like a path is only a value.
    macros_name_headers: bool,
    changes: Vec<(BString, BString)>,
}

impl Relocator<'_> {
    fn change(&mut self, path: &[u8], purpose: Use) -> Option<BString> {
        let new = Some((self.new_path)(path, purpose)).filter(|new| new != path)?;
        self.changes.push((path.into(), new.clone()));
        Some(new)
    }

    fn is_known(&self, path: &[u8]) -> bool {
        let path = self
            .style
            .join(&self.build.includes.working_directory, path);
        self.known.contains(&self.style.key(&path))
    }

    /// Whether a macro's value is the path, or part of the path, of a header.
    fn names_header(&self, value: &[u8]) -> bool {
        let style = self.style;
        if !self.macros_name_headers || style.names(value).next().is_none() {
            return false;
        }
        if style.is_absolute(value) {
            return self.is_known(value);
        }
        let tail = style.key(value);
        value.contains(&b'\\') && self.known.iter().any(|key| key.ends_with(&tail))
    }

    fn path_in(&self, item: &Item) -> Option<(BString, Use)> {
        if let Some(folder) = item.include_folder() {
            return Some((folder, Use::Folder));
        }
        let in_macro = || {
            let value = item.define()?.value?;
            let inner = value.trim_with(|c| "\"<>".contains(c));
            self.names_header(inner).then(|| inner.into())
        };
        Some((item.forced_include().or_else(in_macro)?, Use::Name))
    }

    fn options(&mut self) -> BString {
        let original = Options::parse(&self.build.options);
        let mut options = Options {
            items: Vec::new(),
            trailing: original.trailing.clone(),
        };
        let mut index = 0;
        while let Some(item) = original.items.get(index) {
            // An unquoted path with spaces moves as a whole, and stays as broken as it was.
            let mut readings = (1..).zip(original.with_strays(index));
            let whole = readings.find(|(_, joined)| {
                self.path_in(joined)
                    .is_some_and(|(path, _)| self.is_known(&path))
            });
            let (strays, mut item) = whole.unwrap_or((0, item.clone()));
            if let Some((path, purpose)) = self.path_in(&item)
                && let Some(new) = self.change(&path, purpose)
            {
                item.replace(&path, &new);
            }
            options.items.push(item);
            index += 1 + strays;
        }
        options.join()
    }

    fn edits(&mut self, text: &[u8], directive: &Directive) -> Vec<Edit> {
        let mut paths: Vec<(BString, Range<usize>)> = Vec::new();
        for request in directive.probes().chain(directive.include()) {
            match request {
                Request::Literal(wanted, range) => paths.push((wanted.name, range)),
                Request::Computed(tokens) => {
                    // The argument of a macro that turns it into a string.
                    if let [_, _, first, .., close] = tokens.as_slice() {
                        paths.extend(self.value(text, first.start..close.start));
                    }
                }
            }
        }
        if self.macros_name_headers
            && directive.is("define")
            && let [_, body @ ..] = directive.operands.as_slice()
            && let (Some(first), Some(last)) = (body.first(), body.last())
        {
            let delimited = first.kind == Kind::String || first.is("<");
            let margin = usize::from(delimited);
            paths.extend(self.value(text, first.start + margin..last.end() - margin));
        }
        let edit = |(path, range): (BString, _)| {
            Some(Edit::replace(range, self.change(&path, Use::Name)?))
        };
        paths.into_iter().filter_map(edit).collect()
    }

    fn value(&self, text: &[u8], range: Range<usize>) -> Option<(BString, Range<usize>)> {
        let value = text.get(range.clone())?;
        self.names_header(value).then(|| (value.into(), range))
    }
}
