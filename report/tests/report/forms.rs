//! What a reader sees of each form.

use clrr_report::document::Document;
use clrr_report::render::screen::Screen;
use clrr_report::render::{html, markdown};
use pulldown_cmark::{Event, Options, Parser};

pub fn parse(markdown: &str) -> Parser<'_> {
    Parser::new_ext(
        markdown,
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH,
    )
}

pub fn text_of_markdown(markdown: &str) -> String {
    let text = |event| match event {
        Event::Text(text) | Event::Code(text) => Some(text.into_string()),
        _ => None,
    };
    parse(markdown).filter_map(text).collect()
}

pub fn text_of_html(html: &str) -> String {
    let after_tag = |piece| str::split_once(piece, '>').map_or(piece, |(_, text)| text);
    let text: String = html.split('<').map(after_tag).collect();
    let entity =
        |text: String, it: char| text.replace(&format!("&#{};", it as u8), &it.to_string());
    "<>\"'&".chars().fold(text, entity)
}

/// Without white space and back-ticks, which each form sets in its own way.
pub fn squeezed(text: &str) -> String {
    text.replace(|it: char| it.is_whitespace() || it == '`', "")
}

#[track_caller]
pub fn assert_each_says(document: &Document, words: &str) {
    for text in [
        Screen::PLAIN.render(document),
        text_of_markdown(&markdown::render(document)),
        text_of_html(&html::render(document).to_string()),
    ] {
        assert!(
            squeezed(&text).contains(&squeezed(words)),
            "{words}\n{text}"
        );
    }
}
