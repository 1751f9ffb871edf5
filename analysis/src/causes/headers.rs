//! Causes of a header that is not found.

use bstr::{BStr, BString, ByteSlice};
use clrr_source::options::{Item, quoted_if_spaced};
use clrr_source::{Resolver, lex};
use serde::Serialize;

use super::facts::{line_of, quoted_name};
use super::{Cause, FailedBuild, cite};
use crate::words;

/// The header that the compiler did not find.
fn missed<'a>(facts: &'a FailedBuild) -> Option<&'a BStr> {
    let phrases = ["file not found", "open source file", "open include file"];
    quoted_name(&facts.first_error_with(&phrases)?.message)
}

/// Whether the trace holds `header` in the folder that an option names.
fn holds(facts: &FailedBuild, item: &Item, header: &[u8]) -> bool {
    let path = |folder: BString| facts.build.includes.style.join(&folder, header);
    let at = |path: BString| Resolver::new(&facts.build).at(&path);
    item.include_folder().map(path).and_then(at).is_some()
}

fn include_option(folder: &[u8]) -> BString {
    [b"-I", &quoted_if_spaced(folder)[..]].concat().into()
}

pub fn spaced_folder(facts: &FailedBuild) -> Option<Cause> {
    let options = &facts.options;
    (0..options.items.len()).find_map(|index| {
        options.items[index].include_folder()?;
        let mut joined = options.with_strays(index);
        let (strays, meant) = (joined.len(), joined.pop()?);
        let stray = &options.items[index + 1].text;
        let evidence = facts.blame(stray).or_else(|| {
            let header = missed(facts).filter(|header| holds(facts, &meant, header))?;
            Some(format!(
                "{} was in that folder, and the compiler did not find it.",
                cite(header)
            ))
        })?;
        let mut fixed = options.retain(|other| other <= index || other > index + strays);
        fixed.items[index].text = include_option(&meant.include_folder()?);
        let cause = Cause::new(
            "spaced-include",
            format!(
                "The folder in {} has a space and no quotes, so {} is taken for an option.",
                cite(&meant.text),
                cite(stray)
            ),
            evidence,
            "Quote the folder or, since not every driver reads quotes, use one without spaces.",
        );
        Some(cause.fixed_by(&fixed))
    })
}

pub fn quoted_folder(facts: &FailedBuild) -> Option<Cause> {
    let is_quoted_folder = |item: &&Item| item.is_quoted() && item.include_folder().is_some();
    let mut quoted = facts.options.items.iter().filter(is_quoted_folder);
    let (item, evidence) = match missed(facts) {
        Some(header) => {
            let item = quoted.find(|item| holds(facts, item, header))?;
            let line = line_of(facts.errors.first()?);
            let computed = lex::significant(&line)
                .nth(2)
                .filter(|token| token.kind == lex::Kind::Identifier);
            let computed =
                computed.map(|name| format!(" The include is computed, from {}.", cite(name.raw)));
            (
                item,
                format!(
                    "{} was in {}.{}",
                    cite(header),
                    cite(&item.text),
                    computed.unwrap_or_default()
                ),
            )
        }
        None => quoted.find_map(|item| {
            item.include_folder()
                .filter(|folder| folder.contains(&b' '))?;
            let blame = item
                .text
                .fields_with(char::is_whitespace)
                .find_map(|word| facts.blame(word))
                .filter(|_| facts.refusal().is_some())?;
            Some((
                item,
                format!("{blame} That is part of {}.", cite(&item.text)),
            ))
        })?,
    };
    let claim = "This driver does not read the quotes around an -I folder.";
    if item.include_folder()?.contains(&b' ') {
        let advice = "Use a folder without spaces, unquoted, or make it the working directory and pass -I. instead.";
        return Some(Cause::new("quoted-include", claim, evidence, advice));
    }
    let mut fixed = facts.options.clone();
    for item in fixed
        .items
        .iter_mut()
        .filter(|item| is_quoted_folder(&&**item))
    {
        item.text = include_option(&item.include_folder()?);
    }
    let advice = "Leave the quotes out where the folder has no spaces.";
    Some(Cause::new("quoted-include", claim, evidence, advice).fixed_by(&fixed))
}

/// A file with the name of the header that the compiler missed, of which the trace has no text.
#[derive(Clone, Serialize)]
pub struct LookAlike {
    pub header: BString,
    pub folder: BString,
    /// The option that would reach it.
    pub option: BString,
}

impl FailedBuild<'_> {
    pub fn look_alike(&self) -> Option<LookAlike> {
        let (header, style) = (missed(self)?, self.build.includes.style);
        let mut paths = self.recorded.look_alikes.iter();
        let folder = paths.find_map(|path| style.folder_holding(path, header))?;
        Some(LookAlike {
            header: header.into(),
            option: include_option(&folder),
            folder,
        })
    }
}

pub fn misplaced_header(facts: &FailedBuild) -> Option<Cause> {
    let header = missed(facts)?;
    let (options, includes) = (&facts.options, &facts.build.includes);
    let is_meant = |index| {
        options
            .with_strays(index)
            .iter()
            .any(|item| holds(facts, item, header))
    };
    if (0..options.items.len())
        .any(|index| holds(facts, &options.items[index], header) || is_meant(index))
    {
        return None;
    }
    let searched = match words::list(options.include_folders().map(cite), 3) {
        folders if folders.is_empty() => "There is no -I option".into(),
        folders => format!("The options name {folders}"),
    };
    let evidence = format!(
        "{searched}, and the working directory was {}.",
        cite(&includes.working_directory)
    );
    let held = includes
        .headers
        .iter()
        .find_map(|held| includes.style.folder_holding(&held.path, header));
    let is_held = held.is_some();
    let Some(folder) = held.or_else(|| Some(facts.look_alike()?.folder)) else {
        return includes.missing.iter().any(|name| name == header).then(|| {
            Cause::new(
                "missing-header",
                format!(
                    "{} is not in any folder that the options point to.",
                    cite(header)
                ),
                evidence,
                "Check that it is installed, and that an -I option names its folder.",
            )
        });
    };
    let option = include_option(&folder);
    let mut fixed = options.clone();
    fixed.push(option.clone());
    let (what, advice) = match is_held {
        true => ("", "Pass"),
        false => ("A file named ", "If that is the header, pass"),
    };
    let cause = Cause::new(
        "misplaced-header",
        format!(
            "{what}{} is in {}, where the options do not point.",
            cite(header),
            cite(folder.trim_end_with(|c| c == '/'))
        ),
        evidence,
        format!("{advice} {}.", cite(option)),
    );
    Some(cause.fixed_by(&fixed))
}
