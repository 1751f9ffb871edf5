//! What each form does with the room that it has.

use clrr_report::document::{Document, Language, Limit, Opening, Tone, code};
use clrr_report::render::markdown;
use clrr_report::render::screen::Screen;

#[test]
fn a_screen_keeps_to_the_limits_and_a_file_starts_with_the_verdict() {
    let mut document = Document::default();
    let out = document.plain_panel("Before");
    out.list("Saw", ["a", "b", "c"], Limit::unless_json(2), 1);
    out.fold("Details").line("more");
    let out = document.panel("Failed", Tone::Bad, Opening::Finding("it broke".into()));
    out.code(Language::C, "x;\ny;\n", Limit::of(1));
    out.table(["kernel", "n"], [["k", "100"]], [1]);
    assert_eq!(
        Screen::PLAIN.render(&document),
        "Saw           a\n              and 2 more, which --json lists\n\n\
         Failed        it broke\n  x;\n  … and 1 more line\nkernel    n\nk       100\n"
    );
    assert_eq!(
        markdown::render(&document),
        "## Failed: it broke\n\n```c\nx;\ny;\n```\n\n| kernel | n |\n|---|---|\n| k | 100 |\n\n\
         ### Before\n\n- **Saw:**\n  - a\n  - b\n  - c\n\n### Details\n\nmore\n"
    );
}

#[test]
fn long_options_lose_their_middle_at_any_width() {
    let mut document = Document::default();
    let options = code(format!("-DFIRST {}-Ilast", "-DMIDDLE ".repeat(500)));
    document.plain_panel("Build").field("Options", options, 4);
    for (width, lines) in [(120, 4), (80, 7)] {
        let text = Screen {
            width,
            ..Screen::PLAIN
        }
        .render(&document);
        assert!(text.starts_with("Options       -DFIRST") && text.ends_with("-Ilast\n"));
        assert_eq!(
            (text.lines().count(), text.matches('…').count()),
            (lines, 1)
        );
        assert!(text.lines().all(|line| line.chars().count() <= width));
    }
}

#[test]
fn markdown_of_very_many_lines_fits_github_and_says_what_it_leaves_out() {
    let mut document = Document::default();
    let lines = std::iter::repeat_n("word ".repeat(50), 5000);
    document.plain_panel("Many").lines(lines);
    let report = markdown::render(&document);
    assert!(report.len() <= markdown::LONGEST);
    assert!(report.ends_with("and 4850 more\n"));
}
