//! The one engine behind every tool that writes. Knows nothing of servers.

mod apply;
pub mod commit;
pub mod diff;
mod journal;
pub mod node;
pub mod plan;
mod splice;

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::workspace::text::{Encoding, Span};

/// A workspace edit: steps that apply in order, each to the result of those before it.
#[derive(Clone, Debug, Default)]
pub struct Edit {
    pub steps: Vec<Step>,
    pub encoding: Encoding,
}

#[derive(Clone, Debug)]
pub enum Step {
    Text { path: PathBuf, version: Option<i64>, edits: Vec<TextEdit> },
    Create { path: PathBuf, existing: IfExisting },
    Rename { from: PathBuf, to: PathBuf, existing: IfExisting },
    Delete { path: PathBuf, recursive: bool, may_be_missing: bool },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum IfExisting {
    Refuse,
    Skip,
    Overwrite,
}

#[derive(Clone, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub struct TextEdit {
    pub span: Span,
    pub text: String,
}

impl Edit {
    pub fn text_edits(&self) -> impl Iterator<Item = (&PathBuf, &TextEdit)> {
        self.steps
            .iter()
            .flat_map(|step| match step {
                Step::Text { path, edits, .. } => Some(edits.iter().map(move |edit| (path, edit))),
                _ => None,
            })
            .flatten()
    }

    /// Adds the text edits of `other` that this lacks. Both must refer to the same texts, and move the same files.
    pub fn join(&mut self, other: Edit) {
        if self.steps.is_empty() {
            *self = other;
            return;
        }
        let mut by_file = BTreeMap::<PathBuf, Vec<TextEdit>>::new();
        for (path, each) in self.text_edits().chain(other.text_edits()) {
            by_file.entry(path.clone()).or_default().push(each.clone());
        }
        self.steps.retain(|step| !matches!(step, Step::Text { .. }));
        let texts = by_file.into_iter().map(|(path, mut edits)| {
            edits.sort_unstable();
            edits.dedup();
            Step::Text { path, version: None, edits }
        });
        self.steps.splice(..0, texts);
    }

    pub fn only_edits_text(&self) -> bool {
        self.steps.iter().all(|step| matches!(step, Step::Text { .. }))
    }
}

/// Refuses the whole edit, naming a file and the cause.
fn refusal(path: &std::path::Path, cause: impl std::fmt::Display) -> crate::error::Error {
    crate::error::Code::EditRefused
        .because(format!("Edit refused, nothing was changed: {}: {cause}", path.display()))
}
