use std::rc::Rc;

use bstr::BString;
use clrr_source::directive::directives;
use clrr_source::edit::Edit;
use clrr_source::macros::{self, Macro};
use clrr_source::options::Options;
use clrr_source::{Build, FileId, lex};
use proptest::prelude::*;

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn options_join_to_the_same_bytes(text in r#"(-I|-D|[ \t\n"'\\=a/-]){0,24}"#) {
        let options = Options::parse(text.as_bytes());
        prop_assert_eq!(options.join(), text);
        for mut item in options.items {
            if let Some(folder) = item.include_folder() {
                item.replace(&folder, b"/x");
            }
        }
    }

    #[test]
    fn tokens_cover_any_text(text in r#"(#include |#define |[ \r\n"'\\/*<>()#a1.é\u{feff}]){0,40}"#) {
        let tokens: Vec<_> = lex::tokens(text.as_bytes()).map(|token| token.raw).collect();
        prop_assert_eq!(tokens.concat(), text.as_bytes());
        crate::on_unix(&text, "", &[("/run/here/a", &text)]).reaches_outside();
    }
}

#[test]
fn folders_are_read_however_they_are_spelled() {
    let text = br#"-I a -Ib -I"c d" "-Ie f" -I 'g h' -I"C:\i\" -Ij\ k -I/o'l -I"#;
    let options = Options::parse(text);
    let folders: Vec<_> = options.include_folders().collect();
    assert_eq!(
        folders,
        ["a", "b", "c d", "e f", "g h", r"C:\i\", "j k", "/o'l"]
    );
    assert!(options.items.last().unwrap().is_dangling());
}

#[test]
fn defines_lose_their_quoting() {
    let options = Options::parse(br#"-D A=1 -DB -DC="(x + 1)" -DS=\"s\" -DQ='q'"#);
    let defines: Vec<_> = options
        .defines()
        .map(|define| define.as_operands())
        .collect();
    assert_eq!(defines, ["A 1", "B 1", "C (x + 1)", "S \"s\"", "Q 'q'"]);
}

#[test]
fn directives_are_found_in_files_as_people_save_them() {
    let text =
        b"\xEF\xBB\xBF#if 1\r# /* \xE9\n */ inc\\\r\nlude <a>\r\n/*\n#no\n*/ x \"/*\" #no\n%:endif";
    let names: Vec<BString> = directives(text)
        .map(|d| d.name.into_owned().into())
        .collect();
    assert_eq!(names, ["if", "include", "endif"]);
}

#[test]
fn macros_expand_as_a_compiler_does() {
    let text = b"#define S(x) #x\n#define X(x) S(x)\n#define CAT(a, b) a##b\n#define N 4\n\
                 #define R R + N\n#define V(f, ...) f(__VA_ARGS__)\n#define F CAT";
    let known: Vec<_> = directives(text)
        .map(|d| Rc::new(Macro::parse(&d.operands).unwrap()))
        .collect();
    let input: Vec<_> =
        lex::significant(b"S(N) X(d/N.h) CAT(float, N) R V(g, 1, N) F(, N) S").collect();
    let mut find = |name: &[u8]| known.iter().find(|known| *known.name == *name).cloned();
    let output = macros::expand(&macros::pieces(&input), &mut find, &mut 1000).unwrap();
    assert_eq!(
        macros::spell(&output),
        r#""N" "d/4.h" floatN R + 4 g(1, 4) 4 S"#
    );
}

#[test]
fn edits_keep_source_strings_apart() {
    let mut build = Build::of("abc", "");
    build.strings.extend(["def".into(), "gh".into()]);
    build.edit(
        FileId::Main,
        &[Edit::replace(2..4, "-"), Edit::insert(8, "!")],
    );
    assert_eq!(build.strings, ["ab-", "ef", "gh!"]);
}
