//! A compiler's error, with its line.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use clrr_analysis::CompilerError;
use clrr_analysis::quote::{Printable, one_line};
use clrr_analysis::words::shorten;

const LONGEST_MESSAGE: usize = 400;

/// A few lines, with no newline at the end.
pub fn render(error: &CompilerError, width: usize, is_coloured: bool) -> String {
    let message = shorten(&one_line(&error.message), LONGEST_MESSAGE);
    let mut group = Group::with_title(Level::ERROR.primary_title(message));
    let (mut place, mut snippet) = (error.place(), None);
    if let Some(excerpt) = &error.excerpt {
        let [before, token, after] = [&excerpt.before, &excerpt.token, &excerpt.after]
            .map(|part| Printable(part).to_string());
        // The renderer counts the column itself, which is wrong in a shortened or escaped line.
        let counts_right = before.chars().count() + 1 == error.column.max(1);
        let file = error
            .file
            .as_ref()
            .filter(|_| counts_right)
            .map(|file| one_line(file));
        place.take_if(|_| counts_right);
        let span = before.len()..before.len() + token.len();
        let source = Snippet::source([before, token, after].concat())
            .line_start(error.line)
            .path(file);
        snippet = Some(source.annotation(AnnotationKind::Primary.span(span)));
    }
    group = group.elements(place.map(Origin::path)).elements(snippet);
    let renderer = match is_coloured {
        true => Renderer::styled(),
        false => Renderer::plain(),
    };
    renderer.term_width(width).render(&[group])
}
