//! A change that may make a job build. Rules propose them, and a search tries them.

use std::sync::Arc;

use bstr::BString;

use crate::Job;

#[derive(Clone, Debug, serde::Serialize)]
pub struct Remedy {
    /// What is wrong: "the option -DX".
    pub cause: String,
    /// What to do: "remove -DX".
    pub action: String,
}

/// Makes a fix with only the parts that have these indices.
pub type WithParts = Arc<dyn Fn(&[usize]) -> Fix + Send + Sync>;

#[derive(Clone)]
pub struct Fix {
    /// One for each failure that it gets past.
    pub steps: Vec<Remedy>,
    /// Why the fixed program may compute something else.
    pub risks: Vec<&'static str>,
    pub program: Job,
    /// Whether it is worth keeping when it only leads to another failure.
    pub is_sound: bool,
    /// For a sweeping change, of which fewer parts may do: how many it has.
    pub parts: Option<(usize, WithParts)>,
}

/// What the reduction of a failure found out.
pub struct Clues<'a> {
    pub needed_options: &'a [BString],
    pub minimal: &'a Job,
}

impl Fix {
    pub fn new(cause: impl Into<String>, action: impl Into<String>, program: Job) -> Self {
        let (cause, action) = (cause.into(), action.into());
        Self {
            steps: vec![Remedy { cause, action }],
            risks: Vec::new(),
            program,
            is_sound: true,
            parts: None,
        }
    }

    pub fn of_parts(count: usize, with: impl Fn(&[usize]) -> Fix + Send + Sync + 'static) -> Self {
        let mut whole = with(&Vec::from_iter(0..count));
        whole.parts = Some((count, Arc::new(with)));
        whole.guessed()
    }

    /// For a change that nothing points to, and that may as well break the program.
    pub fn guessed(mut self) -> Self {
        self.is_sound = false;
        self
    }

    pub fn risking(mut self, risk: &'static str) -> Self {
        self.risks.push(risk);
        self
    }

    /// As the only one that a rule proposes.
    pub fn alone(self) -> Option<Vec<Self>> {
        Some(vec![self])
    }
}
