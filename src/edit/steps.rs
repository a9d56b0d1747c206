//! An edit as its author gives it: a list of steps.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::workspace::paths::rebased;
use crate::workspace::text::{Encoding, Span};

/// A workspace edit: steps that apply in order, each to the result of those before it.
#[derive(Clone, Debug, Default)]
pub struct Edit {
    pub steps: Vec<Step>,
    pub encoding: Encoding,
}

#[derive(Clone, Debug, PartialEq)]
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

    /// Adds the text edits and file operations of `other` that this lacks. Both must start from the same
    /// tree. Inserts at one place keep their order, with those of `other` last.
    pub fn join(&mut self, other: Edit) {
        if self.steps.is_empty() {
            *self = other;
            return;
        }
        let (mut texts, mut later) = separate(std::mem::take(&mut self.steps));
        let (other_texts, other_later) = separate(other.steps);
        for (path, edits) in other_texts {
            add_missing(texts.entry(path).or_default(), edits);
        }
        let missing: Vec<_> = other_later.into_iter().filter(|step| !later.contains(step)).collect();
        later.extend(missing);
        let texts = texts.into_iter().map(|(path, edits)| Step::Text { path, version: None, edits });
        self.steps = texts.chain(later).collect();
    }

    pub fn only_edits_text(&self) -> bool {
        self.steps.iter().all(|step| matches!(step, Step::Text { .. }))
    }
}

/// The edits of texts as they were at the start, by their paths then, and the steps that must follow those.
pub(super) fn separate(steps: Vec<Step>) -> (BTreeMap<PathBuf, Vec<TextEdit>>, Vec<Step>) {
    let mut texts = BTreeMap::new();
    let mut later = Vec::new();
    for step in steps {
        let Step::Text { path, edits, .. } = step else {
            later.push(step);
            continue;
        };
        match path_before(&later, &path) {
            Some(origin) if !texts.contains_key(&origin) => {
                texts.insert(origin, edits);
            }
            _ => later.push(Step::Text { path, version: None, edits }),
        }
    }
    (texts, later)
}

/// Where the file at `path` was before `steps`. `None` if they may have made it.
fn path_before(steps: &[Step], path: &Path) -> Option<PathBuf> {
    let mut path = path.to_owned();
    for step in steps.iter().rev() {
        match step {
            Step::Rename { from, to, existing } if path.starts_with(to) => {
                if *existing == IfExisting::Skip {
                    return None;
                }
                path = rebased(&path, to, from);
            }
            Step::Create { path: other, .. }
            | Step::Delete { path: other, .. }
            | Step::Rename { from: other, .. }
                if path.starts_with(other) =>
            {
                return None;
            }
            _ => {}
        }
    }
    Some(path)
}

/// Repeats are counted, since one edit may insert the same text twice at one place.
fn add_missing(edits: &mut Vec<TextEdit>, others: Vec<TextEdit>) {
    let mut unmatched = BTreeMap::<&TextEdit, usize>::new();
    for edit in edits.iter() {
        *unmatched.entry(edit).or_default() += 1;
    }
    let mut missing = Vec::new();
    for other in others {
        match unmatched.get_mut(&other) {
            Some(count) if *count > 0 => *count -= 1,
            _ => missing.push(other),
        }
    }
    edits.extend(missing);
    edits.sort_by_key(|edit| edit.span);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn insert(path: &str, texts: &[&str]) -> Step {
        let edits = texts.iter().map(|text| TextEdit { span: Span::default(), text: text.to_string() });
        Step::Text { path: path.into(), version: None, edits: edits.collect() }
    }

    fn rename(from: &str, to: &str) -> Step {
        Step::Rename { from: from.into(), to: to.into(), existing: IfExisting::Refuse }
    }

    fn joined(steps: Vec<Step>, others: Vec<Step>) -> Vec<Step> {
        let mut edit = Edit { steps, ..Edit::default() };
        edit.join(Edit { steps: others, ..Edit::default() });
        edit.steps
    }

    #[test]
    fn joining_keeps_the_order_and_number_of_inserts() {
        let steps = joined(vec![insert("f", &["z", "a", "a"])], vec![insert("f", &["a", "m", "b"])]);
        assert_eq!(steps, [insert("f", &["z", "a", "a", "m", "b"])]);
    }

    #[test]
    fn joining_keeps_the_file_operations_of_both_once() {
        let create = Step::Create { path: "made".into(), existing: IfExisting::Refuse };
        let steps = vec![insert("old/f", &["1"]), rename("old", "new")];
        let others = vec![
            rename("old", "new"),
            insert("new/f", &["1", "2"]),
            rename("a", "b"),
            create.clone(),
            insert("made", &["3"]),
        ];
        let expected = [
            insert("old/f", &["1", "2"]),
            rename("old", "new"),
            rename("a", "b"),
            create,
            insert("made", &["3"]),
        ];
        assert_eq!(joined(steps, others), expected);
    }
}
