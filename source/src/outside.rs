//! Whether compiling a build could touch files outside its scratch folder.

use bstr::{BString, ByteSlice};

use crate::directive::directives;
use crate::lex;
use crate::options::{Item, Options};
use crate::scan::Reach;
use crate::{Build, PathStyle};

/// A stand-in for the scratch folder, which no recorded path can guess its way back into.
const ROOT: &str = "/\0scratch";

const HARMLESS_PREFIXES: [&str; 7] = ["-cl-", "-D", "-U", "-I", "-O", "-Wno-", "-Werror"];
const HARMLESS_FLAGS: [&str; 8] = [
    "-w",
    "-g",
    "-Wall",
    "-Wextra",
    "-create-library",
    "-enable-link-options",
    "-fno-builtin",
    "-ffast-math",
];
/// Words in an option's name that speak of files.
const FILE_WORDS: [&str; 5] = ["dump", "file", "save", "path", "plugin"];
/// Ways to read a file that the scan for includes does not follow.
const OTHER_READERS: [&str; 7] = [
    "asm",
    "__asm",
    "__asm__",
    "__has_embed",
    "dependency",
    "include_alias",
    "module",
];

impl Build {
    /// Each reason to think that a compiler would read or write outside the folder given to
    /// [`Build::lay_out`], or load code. What cannot be shown to be harmless counts.
    pub fn reaches_outside(&self) -> Vec<String> {
        let mut reasons = Vec::from_iter(self.il.as_ref().map(|_| "it loads IL".into()));
        for item in Options::parse(&self.options).items {
            if !is_harmless(&item) {
                reasons.push(format!(
                    "the option {} may load code or use files",
                    item.text
                ));
            }
        }
        reasons.extend(self.escaping_includes());
        // Some drivers write an embedded header to a file of its name.
        let style = PathStyle::Windows;
        let names = self.embedded.iter().map(|header| &header.path);
        let escaping = names.filter(|name| style.is_absolute(name) || style.walk(name).overshoots);
        reasons.extend(escaping.map(|name| format!("a header is embedded as {name}")));
        for file in self.files() {
            let found = other_reader(&self.text(file));
            reasons.extend(
                found.map(|what| format!("{} uses {what}, which may read a file", self.name(file))),
            );
        }
        reasons.extend(other_reader(&self.options).map(|what| format!("the options use {what}")));
        reasons.sort();
        reasons.dedup();
        reasons
    }

    fn escaping_includes(&self) -> Vec<String> {
        let recorded = self.includes.style;
        let mut moved = self.moved_under(ROOT.as_bytes()).build;
        let move_path = |path: &mut BString| {
            *path = bstr::join(
                "/",
                [ROOT.into()].into_iter().chain(recorded.walk(path).end),
            )
            .into();
        };
        moved
            .includes
            .headers
            .iter_mut()
            .for_each(|header| move_path(&mut header.path));
        move_path(&mut moved.includes.working_directory);
        // The widest reading: either slash divides, and a drive letter is absolute.
        let style = PathStyle::Windows;
        moved.includes.style = style;

        let mut reasons = Vec::new();
        let inside = |parts: &Vec<BString>| parts.first().is_some_and(|top| *top == ROOT[1..]);
        // A stranger's trace gets no credit for a branch that seems dead.
        let scan = moved.rescan(Reach::EveryBranch, |path| {
            let walk = style.walk(path);
            if !inside(&walk.end) || walk.left.iter().any(|left| left.len() < 2) {
                let path = style.with_slashes(&path.replace(ROOT, ""));
                reasons.push(format!("an include leads to {path}"));
            }
        });
        let climbs = |name: &&BString| style.walk(name).overshoots;
        let climbing = scan.searched.iter().filter(climbs);
        reasons.extend(
            climbing.map(|name| format!("the include {name} climbs out of the folders searched")),
        );
        let unknown = scan.unknown.iter();
        reasons.extend(
            unknown.map(|name| format!("only the driver knows what #include {name} reads")),
        );
        reasons.extend(scan.includes.limits);
        reasons
    }
}

fn is_harmless(item: &Item) -> bool {
    let plain = item.unquoted();
    // A driver that ignores quotes takes each of these words as an option of its own.
    let mut inner_words = plain.fields_with(char::is_whitespace).skip(1);
    if inner_words
        .any(|word| matches!(word, [b'-', b'a'..=b'z' | b'A'..=b'Z' | b'-', ..] | [b'@', ..]))
    {
        return false;
    }
    let speaks_of_files = plain.starts_with(b"-cl-")
        && (plain.contains(&b'/') || FILE_WORDS.iter().any(|word| plain.contains_str(word)));
    let is_listed = HARMLESS_PREFIXES
        .iter()
        .any(|prefix| plain.starts_with(prefix.as_bytes()))
        || HARMLESS_FLAGS.iter().any(|flag| plain == *flag)
        || item.forced_include().is_some();
    is_listed && !speaks_of_files && !item.is_dangling()
}

fn other_reader(text: &[u8]) -> Option<&'static str> {
    if text.contains_str("??=") || text.contains_str("??/") {
        return Some("a trigraph");
    }
    if directives(text).any(|directive| directive.is("embed") || directive.is("__include_macros")) {
        return Some("#embed");
    }
    let in_pragmas = directives(text).filter(|directive| directive.is("pragma"));
    let mut pragma_words = in_pragmas.flat_map(|directive| directive.operands);
    let (anywhere, pragmas) = OTHER_READERS.split_at(4);
    let among = |words: &[&'static str], token: lex::Token| {
        words.iter().copied().find(|word| token.is(word))
    };
    pragma_words
        .find_map(|token| among(pragmas, token))
        .or_else(|| lex::significant(text).find_map(|token| among(anywhere, token)))
}
