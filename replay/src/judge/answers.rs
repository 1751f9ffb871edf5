//! Answers that differ, and whether a build seems to depend on them.

use bstr::{BString, ByteSlice};
use clrr_analysis::values::Shown;
use clrr_format::api::{Answer, Arg, Query, status_name};
use clrr_format::until_nul;
use clrr_source::directive::directives;
use clrr_source::options::Options;
use opencl_sys::*;

use super::builds::AskedBuilds;
use super::calls::query_name;
use super::request::Replay;
use crate::plan::OtherAnswer;
use crate::report::AnswerDifference;

/// How many distinct builds are searched.
const SEARCHED: usize = 32;

/// The options, and the lines of main sources, that an application is likely to have generated.
pub fn generated_text(replay: &Replay, builds: &AskedBuilds) -> Vec<BString> {
    let mut pieces = Vec::new();
    for group in builds.groups.iter().take(SEARCHED) {
        let options = Options::parse(&group.facts.options).items.into_iter();
        pieces.extend(
            options
                .filter(|it| it.include_folder().is_none())
                .map(|it| it.text),
        );
        let creation = builds.all[group.members[0]].creation;
        let source = creation.and_then(|call| replay.trace.content(call.named(Arg::strings)).ok());
        let source = source.unwrap_or_default();
        let lines = directives(&source)
            .filter(|it| it.is("pragma") || (it.is("define") && it.operands.len() <= 2));
        pieces.extend(lines.map(|line| source[line.range].into()));
    }
    pieces
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.fields_with(|it| !it.is_ascii_alphanumeric())
}

/// `AMD` of `AuthenticAMD`, and `NVIDIA` of `NVIDIA Corporation`.
fn vendor_names(vendor: &[u8]) -> impl Iterator<Item = &'static str> {
    let vendor = vendor
        .to_ascii_uppercase()
        .replace("ADVANCED MICRO DEVICES", "AMD");
    let known = ["AMD", "NVIDIA", "INTEL", "APPLE", "ARM", "QUALCOMM"];
    known
        .into_iter()
        .filter(move |name| vendor.contains_str(name))
}

/// Powers of two are everywhere by chance, so they count only under a name like the query's.
fn could_be_meant(piece: &[u8], query: &str, number: &str) -> bool {
    let is_common = number
        .parse()
        .is_ok_and(|number: u64| number < 100 || number.is_power_of_two());
    let is_telling = |word: &&str| {
        word.len() > 3 && !["DEVICE", "KERNEL", "SIZE", "PREFERRED", "WIDTH"].contains(word)
    };
    let piece = piece.to_ascii_uppercase();
    !is_common
        || query
            .split('_')
            .filter(is_telling)
            .any(|word| piece.contains_str(word))
}

fn lacking<'a>(list: &'a [u8], other: &[u8]) -> Vec<&'a [u8]> {
    let is_lacking = |word: &&[u8]| !other.fields_with(char::is_whitespace).any(|it| it == *word);
    list.fields_with(char::is_whitespace)
        .filter(is_lacking)
        .collect()
}

/// `pointer_size` is that of the recorded process.
pub fn describe(answer: &OtherAnswer, pointer_size: u8, generated: &[BString]) -> AnswerDifference {
    let query = answer.query;
    let spell = |query, bytes, pointer_size| Shown::answer(query, bytes, pointer_size).to_string();
    let mut recorded = spell(query, &answer.recorded, pointer_size);
    let mut here = match &answer.here {
        Ok(bytes) => spell(query, bytes, 8),
        Err(status) => status_name(*status).into(),
    };
    let text = until_nul(&answer.recorded);
    let text_here = until_nul(answer.here.as_ref().map_or(&[], |it| it));
    let is_list = [CL_DEVICE_EXTENSIONS, CL_PLATFORM_EXTENSIONS].contains(&query);
    let is_number = matches!(
        Query::find(query).map(|it| it.answer),
        Some(Answer::Uint | Answer::Ulong | Answer::Size)
    );
    let lost = lacking(text, text_here);
    let is_used = |piece: &&BString| match query {
        _ if is_list => lost.iter().any(|extension| piece.contains_str(extension)),
        CL_DEVICE_VENDOR | CL_PLATFORM_VENDOR => {
            let mut names =
                vendor_names(text).filter(|name| !vendor_names(text_here).any(|it| it == *name));
            !piece.contains_str("pragma")
                && names
                    .any(|name| words(piece).any(|word| word.eq_ignore_ascii_case(name.as_bytes())))
        }
        _ => {
            is_number
                && could_be_meant(piece, &query_name(query), &recorded)
                && words(piece).last() == Some(recorded.as_bytes())
        }
    };
    let used_in = generated.iter().find(is_used).cloned();
    if is_list && answer.here.is_ok() {
        let spell = |words: &[&[u8]]| bstr::join(" ", words).to_str_lossy().into();
        (recorded, here) = (spell(&lost), spell(&lacking(text_here, text)));
    }
    AnswerDifference {
        query: query_name(query),
        recorded,
        here,
        used_in,
    }
}
