//! What is put to a driver.

use bstr::{BString, ByteSlice};
use clrr_source::options::Options;
use clrr_source::{Build, FileId};

/// The calls that a [`Program`] goes through.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Stage {
    /// `clBuildProgram`.
    #[default]
    Build,
    /// `clCompileProgram`.
    Compile,
    /// `clCompileProgram` for each unit, then `clLinkProgram` with these options.
    Link(BString),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Program {
    /// Never empty. Only a link has more than one.
    pub units: Vec<Build>,
    pub stage: Stage,
    /// A kernel to create once the program is built.
    pub kernel: Option<BString>,
}

impl Program {
    pub fn of(build: Build) -> Self {
        Self {
            units: vec![build],
            ..Self::default()
        }
    }

    /// The bytes in all sources and headers.
    pub fn size(&self) -> usize {
        self.units.iter().map(Build::size).sum()
    }

    /// The options of each unit, then those of the link.
    pub fn option_strings(&self) -> Vec<&BString> {
        let link = match &self.stage {
            Stage::Link(options) => Some(options),
            _ => None,
        };
        self.units
            .iter()
            .map(|unit| &unit.options)
            .chain(link)
            .collect()
    }

    /// `slot` is an index into [`Program::option_strings`].
    pub(crate) fn options(&self, slot: usize) -> Options {
        Options::parse(self.option_strings()[slot])
    }

    pub(crate) fn with_options(&self, slot: usize, options: &Options) -> Self {
        let mut changed = self.clone();
        match changed.units.get_mut(slot) {
            Some(unit) => unit.options = options.join(),
            None => changed.stage = Stage::Link(options.join()),
        }
        changed
    }

    pub(crate) fn with_unit(&self, index: usize, unit: Build) -> Self {
        let mut changed = self.clone();
        changed.units[index] = unit;
        changed
    }

    /// Each unit as it is written to a folder.
    pub(crate) fn portable(&self) -> Self {
        Self {
            units: self.units.iter().map(Build::portable).collect(),
            ..self.clone()
        }
    }

    /// A unified diff to `changed`, which has the same units and files.
    pub fn diff(&self, changed: &Self) -> BString {
        let mut diff = BString::default();
        for (old, new) in self
            .option_strings()
            .into_iter()
            .zip(changed.option_strings())
        {
            diff.extend(unified(b"options", &one_per_line(old), &one_per_line(new)));
        }
        for (old, new) in self.units.iter().zip(&changed.units) {
            for file in old.files() {
                let (before, after) = (shown(old, file), shown(new, file));
                diff.extend(unified(old.name(file), &before, &after));
            }
        }
        diff
    }
}

/// Source strings that do not end a line are shown as they are joined.
fn shown(build: &Build, file: FileId) -> Vec<u8> {
    let mut text = build.text(file).into_owned();
    if !text.ends_with(b"\n") {
        text.push(b'\n');
    }
    text
}

/// White space other than a single space is shown, on a line of its own.
fn one_per_line(options: &[u8]) -> Vec<u8> {
    let options = Options::parse(options);
    let unusual =
        |space: &BString| (space != " " && !space.is_empty()).then(|| format!("{space:?}").into());
    let items = options.items.iter();
    let lines = items.flat_map(|item| [unusual(&item.before), Some(item.text.clone())]);
    let lines = lines.chain([unusual(&options.trailing)]).flatten();
    lines
        .flat_map(|line| [line.as_bytes(), b"\n"].concat())
        .collect()
}

fn unified(name: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    if old == new {
        return Vec::new();
    }
    let mut text = bstr::concat([b"--- ", name, b"\n+++ ", name, b"\n"]);
    let diff = similar::TextDiff::from_lines(old, new);
    let written = diff.unified_diff().context_radius(2).to_writer(&mut text);
    written.expect("writing to memory cannot fail");
    text
}
