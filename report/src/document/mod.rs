//! What a result says, apart from how it is drawn.
//!
//! All text in a document is taken to be a stranger's. Each renderer escapes it for its own form.

mod limit;
mod passage;
mod phrase;

pub use limit::Limit;
pub use passage::{CodeBlock, DocumentNode, Field, Language, NodeKind, Passage};
pub(crate) use phrase::phrase;
pub use phrase::{Fragment, Markup, Phrase, Tone, call, code, name};

/// Its panels are in the order of a screen, where the eye lands on the last lines.
#[derive(Default)]
pub struct Document(Vec<Panel>);

/// A paragraph on a screen, a section in Markdown and a card on a page.
pub struct Panel {
    pub label: &'static str,
    pub tone: Tone,
    pub opening: Opening,
    pub body: Passage,
}

pub enum Opening {
    None,
    /// What the body goes on to explain.
    Finding(Phrase),
    /// It only sums up the body, so a screen does without it.
    Title(Phrase),
}

impl Document {
    /// Returns its body.
    pub fn panel(&mut self, label: &'static str, tone: Tone, opening: Opening) -> &mut Passage {
        let panel = Panel {
            label,
            tone,
            opening,
            body: Passage::default(),
        };
        &mut self.0.push_mut(panel).body
    }

    pub fn plain_panel(&mut self, label: &'static str) -> &mut Passage {
        self.panel(label, Tone::Plain, Opening::None)
    }

    /// Those that say something.
    pub fn panels(&self) -> impl Iterator<Item = &Panel> {
        let panels = self.0.iter();
        panels.filter(|panel| panel.heading().is_some() || !panel.body.nodes().is_empty())
    }

    /// A file is read from the top, so it starts at the first heading, and what led up to that goes last.
    pub fn verdict_first(&self) -> Vec<&Panel> {
        let mut panels: Vec<_> = self.panels().collect();
        let first = panels.iter().position(|panel| panel.heading().is_some());
        panels.rotate_left(first.unwrap_or(0));
        panels
    }
}

impl Panel {
    pub fn heading(&self) -> Option<&Phrase> {
        match &self.opening {
            Opening::None => None,
            Opening::Finding(heading) | Opening::Title(heading) => Some(heading),
        }
    }
}
