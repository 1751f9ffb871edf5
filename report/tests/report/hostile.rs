//! Text from a trace stays text, wherever in a document it stands.

use clrr_analysis::CompilerError;
use clrr_report::document::{
    Document, Language, Limit, NodeKind, Opening, Phrase, Tone, code, name,
};
use clrr_report::render::screen::Screen;
use clrr_report::render::{html, markdown};
use pulldown_cmark::{Event, Tag, TagEnd};

use crate::forms::{parse, text_of_html, text_of_markdown};

const HOSTILE: &str = "MARK </pre><img src=\"x\"> @all #1 [a](b) www.a.b ~~c~~ _d_ | ``` \x1b[2J\u{202e}\r\n# e\n```\n<b>";
/// How often [`everywhere`] holds it.
const PLACES: usize = 3 * 11 + 2;

fn everywhere() -> Document {
    let mut document = Document::default();
    for text in [Phrase::from(HOSTILE), name(HOSTILE), code(HOSTILE)] {
        let it = || text.clone();
        let out = document.panel("Failed", Tone::Bad, Opening::Finding(it()));
        out.heading(it()).line(it()).line(it());
        out.list(it(), [it(), it()], Limit::NONE, 9);
        out.table([it()], [[it()]], []);
        out.add(NodeKind::Steps(vec![(it(), it())]));
    }
    let out = document.plain_panel("More").line("nested");
    out.code(Language::Diff, HOSTILE, Limit::NONE);
    out.add(NodeKind::Error(CompilerError {
        message: HOSTILE.into(),
        file: Some("<img>\x1b".into()),
        line: 1,
        column: 1,
        excerpt: None,
    }));
    document
}

fn assert_steers_nothing(text: &str) {
    assert!(!text.contains(['\x1b', '\r', '\u{202e}']), "{text}");
    assert!(text.contains(r"\u{1b}[2J\u{202e}"));
}

#[test]
fn on_a_screen() {
    assert_steers_nothing(&Screen::PLAIN.render(&everywhere()));
    let screen = Screen {
        is_coloured: true,
        ..Screen::PLAIN
    };
    assert!(!screen.render(&everywhere()).contains("\x1b[2J"));
}

#[test]
fn in_markdown() {
    let (report, mut is_code) = (markdown::render(&everywhere()), false);
    assert_steers_nothing(&report);
    for event in parse(&report) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => is_code = true,
            Event::End(TagEnd::CodeBlock) => is_code = false,
            Event::Text(text) if !is_code => {
                assert!(
                    !text.contains(['<', '@', '#', '`', '[', '.']),
                    "{text}\n{report}"
                )
            }
            Event::Html(_)
            | Event::InlineHtml(_)
            | Event::Start(Tag::Link { .. } | Tag::Emphasis | Tag::Strikethrough) => {
                panic!("{event:?}\n{report}")
            }
            _ => {}
        }
    }
    assert_eq!(text_of_markdown(&report).matches("@all").count(), PLACES);
}

#[test]
fn on_a_page() {
    let page = html::render(&everywhere()).to_string();
    assert_steers_nothing(&page);
    assert!(!page.contains("<img") && !page.contains("\"x\""), "{page}");
    let text = text_of_html(&page);
    assert_eq!(text.matches("MARK </pre><img src=\"x\">").count(), PLACES);
}

#[test]
fn markdown_sets_only_what_could_be_markup_as_code() {
    for (text, expected) in [
        (code("`a``\n"), "``` `a``\\n ```"),
        (
            "See <b>, @all or [a](b).".into(),
            "See `<b>`, `@all` or `[a](b)`.",
        ),
        (
            "`a b`<i> in 1,024.5 x86_64.".into(),
            "`a b` `<i>` in 1,024.5 x86_64.",
        ),
        ("---".into(), "`---`"),
    ] {
        let mut document = Document::default();
        document.plain_panel("Text").line(text);
        assert_eq!(markdown::render(&document).lines().last(), Some(expected));
    }
}

#[test]
fn in_json_bytes_are_a_string_without_control_characters() {
    let mut out = Vec::new();
    let text = bstr::BString::from(&b"a\"\x1b\x7f\xC2\x9B\xE2\x80\xAE\xE9\xC3\xA9"[..]);
    clrr_report::json::write_line(&mut out, &[text]).unwrap();
    assert_eq!(
        String::from_utf8(out).unwrap(),
        concat!(r#"["a\"\u001b\u007f\u009b\u202e\\xe9é"]"#, "\n")
    );
}
