//! What a kernel argument's type is made of, as far as the source's text tells.

use bstr::{BString, ByteSlice};
use clrr_source::directive::directives;
use clrr_source::options::Options;
use clrr_source::{Build, lex};
use rustc_hash::FxHashMap;

use crate::compare::Element;

const DEEPEST: usize = 16;
const QUALIFIERS: [&str; 6] = [
    "const", "volatile", "restrict", "struct", "signed", "unsigned",
];

/// Each name with the types that it stands for: one for an alias, or a structure's members'.
/// A name that is defined on several branches has the types of all.
#[derive(Default)]
pub struct Typedefs(FxHashMap<BString, Vec<BString>>);

/// The type that a declaration starts with, with `unsigned int` as `uint`.
fn leading_type(words: &[&[u8]]) -> BString {
    let is_qualifier = |word: &[u8]| QUALIFIERS.iter().any(|it| it.as_bytes() == word);
    let qualifiers = words.iter().take_while(|word| is_qualifier(word)).count();
    let name = words.get(qualifiers).copied().unwrap_or_default();
    match (words[..qualifiers].contains(&&b"unsigned"[..]), name) {
        (true, b"char" | b"short" | b"long") => [b"u", name].concat().into(),
        (true, _) => "uint".into(),
        (false, _) => name.into(),
    }
}

impl Typedefs {
    pub fn of(units: &[Build]) -> Typedefs {
        let mut typedefs = Typedefs::default();
        for unit in units {
            unit.files()
                .for_each(|file| typedefs.read(&unit.text(file)));
            for define in Options::parse(&unit.options).defines() {
                typedefs.add(&define.name, define.value);
            }
        }
        typedefs
    }

    fn add(&mut self, name: &[u8], types: impl IntoIterator<Item = BString>) {
        self.0.entry(name.into()).or_default().extend(types);
    }

    fn read(&mut self, text: &[u8]) {
        for directive in directives(text).filter(|it| it.is("define")) {
            if let [name, value] = &directive.operands[..] {
                self.add(name.raw, [value.raw.into()]);
            }
        }
        let words: Vec<_> = lex::significant(text).map(|token| token.raw).collect();
        let mut rest = &words[..];
        while let Some(start) = rest
            .iter()
            .position(|it| matches!(*it, b"typedef" | b"struct"))
        {
            let is_typedef = rest[start] == b"typedef";
            rest = self.declaration(&rest[start + 1..], is_typedef);
        }
    }

    /// Reads what follows `typedef` or `struct`, and returns what follows that.
    fn declaration<'a>(&mut self, words: &'a [&'a [u8]], is_typedef: bool) -> &'a [&'a [u8]] {
        let until = |words: &'a [&'a [u8]], ends: &[u8]| {
            let end = words
                .iter()
                .position(|word| word.len() == 1 && ends.contains(&word[0]));
            words.split_at(end.unwrap_or(words.len()))
        };
        let (head, rest) = until(words, b"{;(),");
        let [b"{", body @ ..] = rest else {
            if let (true, [declared @ .., name]) = (is_typedef, head) {
                self.add(name, [leading_type(declared)]);
            }
            return rest;
        };
        let (body, rest) = until(body, b"}");
        let members = body.split(|word| *word == b";").filter(|it| !it.is_empty());
        let members: Vec<_> = members.map(leading_type).collect();
        let (tail, rest) = until(rest, b";");
        let tag = head.last().filter(|tag| **tag != b"struct");
        for name in tag.into_iter().chain(tail.last().filter(|_| is_typedef)) {
            self.add(name, members.iter().filter(|it| it != name).cloned());
        }
        rest
    }

    /// `None` unless everything in memory of this type is one kind of number.
    pub fn element(&self, type_name: &[u8]) -> Option<Element> {
        let words: Vec<_> = type_name.fields_with(|it| it == ' ' || it == '*').collect();
        self.resolve(&leading_type(&words), 0, &mut 10_000)
    }

    fn resolve(&self, name: &BString, depth: usize, budget: &mut usize) -> Option<Element> {
        if let Some(element) = Element::named(name) {
            return Some(element);
        }
        *budget = budget.checked_sub(1).filter(|_| depth < DEEPEST)?;
        let parts = self.0.get(name)?.iter().filter(|part| *part != name);
        let mut elements = parts.map(|part| self.resolve(part, depth + 1, budget));
        let first = elements.next()??;
        elements
            .all(|element| element == Some(first))
            .then_some(first)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_is_known_if_it_holds_one_kind_of_number() {
        let source = "typedef REAL real;\n#define index unsigned\ntypedef unsigned short id;\n\
            typedef struct { real x, y; float4 z; } point; struct pair { point a; const point b; };\n\
            typedef struct pair pair; typedef struct { int n; float x; } mixed; typedef loop loop;";
        let typedefs = Typedefs::of(&[Build::of(source, "-DREAL=float")]);
        let element = |name: &str| typedefs.element(name.as_bytes());
        for name in ["real*", "point *", "struct pair*", "pair*"] {
            assert_eq!(element(name), Element::named(b"float"), "{name}");
        }
        assert_eq!(element("id*"), Element::named(b"ushort"));
        assert_eq!(element("unsigned int*"), Element::named(b"uint"));
        assert_eq!((element("mixed*"), element("loop")), (None, None));
    }
}
