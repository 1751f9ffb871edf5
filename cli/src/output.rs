//! Writing to the terminal. Results go to standard output, and notes to standard error.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};

use anstream::{AutoStream, ColorChoice};
use clrr_analysis::quote::Printable;
use clrr_report::document::Document;
use clrr_report::json;
use clrr_report::render::screen::{Screen, WIDEST};
use serde::Serialize;

/// Only on a terminal, and without `NO_COLOR`.
pub fn is_coloured() -> bool {
    AutoStream::choice(&io::stdout()) != ColorChoice::Never
}

pub fn print(document: &Document) -> io::Result<()> {
    let width = match io::stdout().is_terminal() {
        true => textwrap::termwidth(),
        false => WIDEST,
    };
    let is_coloured = is_coloured();
    let text = Screen { width, is_coloured }.render(document);
    allow_closed_pipe(AutoStream::auto(io::stdout().lock()).write_all(text.as_bytes()))
}

pub fn print_json(value: &impl Serialize) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    allow_closed_pipe(json::write_indented(&mut out, value).and_then(|()| out.flush()))
}

/// Prints a command's result in the form that the user chose.
pub fn result(value: &impl Serialize, as_json: bool, document: &Document) -> io::Result<()> {
    match as_json {
        true => print_json(value),
        false => print(document),
    }
}

/// A reader such as `head` has had enough.
pub fn is_closed_pipe(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::BrokenPipe
}

/// An exit status is a verdict, whether or not anyone read the result to its end.
fn allow_closed_pipe(printed: io::Result<()>) -> io::Result<()> {
    match printed {
        Err(error) if is_closed_pipe(&error) => Ok(()),
        printed => printed,
    }
}

/// Tells the user something that is not the command's result.
pub fn note(message: impl Display) {
    let message = message.to_string();
    _ = writeln!(io::stderr(), "clrr: {}", Printable(message.as_bytes()));
}

/// For a command whose standard output is the application's.
pub fn notes(document: &Document) {
    Screen::PLAIN.render(document).lines().for_each(note);
}
