//! The imports that a new parameter and its value need, as servers propose them.

use std::collections::HashSet;
use std::path::PathBuf;

use super::header::Change;
use crate::analysis::change::revision::changed_tokens;
use crate::analysis::fix::{applied, import_for};
use crate::client::answer::Diagnostic;
use crate::edit::Draft;
use crate::error::Result;
use crate::session::Job;
use crate::workspace::words::words;

/// The names that a change brings into files, and where each has been imported so far.
pub struct NewNames<'a> {
    names: Vec<&'a str>,
    imported: HashSet<(PathBuf, String)>,
}

impl<'a> NewNames<'a> {
    pub fn of(change: &'a Change) -> NewNames<'a> {
        let mut names = Vec::new();
        if let Change::Add { parameter, value, .. } = change {
            names.extend(words(parameter).chain(value.iter().flat_map(|value| words(value))));
        }
        NewNames { names, imported: HashSet::new() }
    }

    /// The draft with more imports, if there are any for the `errors` that it adds. Each file gets one,
    /// since two would be put in the same place.
    pub fn import(&mut self, job: &Job, draft: &Draft, errors: &[Diagnostic]) -> Result<Option<Draft>> {
        let contents = applied(draft);
        let mut imports = Draft::default();
        for error in errors {
            let (file, spanned) = (&*error.at.path, error.at.spanned());
            let Some(name) = words(&spanned).next().filter(|name| self.names.contains(name)) else {
                continue;
            };
            let is_due = draft.file(file).is_some() && imports.file(file).is_none();
            if is_due
                && self.imported.insert((file.to_owned(), name.to_owned()))
                && let Some(import) = import_for(job, &contents, error)?
                && import.files().all(|(edited, _)| edited == file)
            {
                imports.merge(import)?;
            }
        }
        if imports.files().next().is_none() {
            return Ok(None);
        }
        let mut both = Draft::default();
        for (path, file) in draft.files() {
            let Some(edited) = imports.file(path) else {
                for (range, new) in file.replacements() {
                    both.replace(path, &file.text, range, new)?;
                }
                continue;
            };
            let mut new = edited.text.as_str().to_owned();
            for (range, text) in edited.replacements().collect::<Vec<_>>().into_iter().rev() {
                new.replace_range(range, text);
            }
            for hunk in changed_tokens(file.text.as_str(), &new) {
                both.replace(path, &file.text, hunk.old, &new[hunk.new])?;
            }
        }
        Ok(Some(both))
    }
}
