//! Noticing a rename that changes what a name refers to. Shadowing is no error, so diagnostics miss it.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use super::refusal::{Outcome, Refusal};
use super::target::Spot;
use crate::client::Feature;
use crate::client::answer::Location;
use crate::dialect::LanguageServer;
use crate::edit::plan::Plan;
use crate::error::Result;
use crate::workspace::text::{Position, Text};
use crate::workspace::words::{is_mentioned, offset_in, words};

/// The uses of a symbol before its rename, and how to find it afterwards.
pub struct Uses {
    file: Arc<Path>,
    line: usize,
    words_before: usize,
    before: Vec<Location>,
}

impl Uses {
    /// `None` if no edited file has the new name yet, so that nothing can clash.
    pub fn at_risk(
        server: &LanguageServer,
        spot: &Spot,
        name: &Location,
        plan: &Plan,
        new: &str,
    ) -> Result<Option<Uses>> {
        let has_name = |bytes: &[u8]| is_mentioned(&String::from_utf8_lossy(bytes), new);
        let keeps_lines = plan.files().all(|each| {
            let lines = |bytes: &[u8]| memchr::memchr_iter(b'\n', bytes).count();
            each.before.bytes().map(lines) == each.after.bytes().map(lines)
        });
        if !server.offers(Feature::REFERENCES)
            || !keeps_lines
            || !plan.files().filter_map(|each| each.before.bytes()).any(has_name)
        {
            return Ok(None);
        }
        let text = &spot.document.text;
        let start_of_line = text.offset_of(Position { line: name.line, character: 0 });
        let words_before = words(&text.as_str()[start_of_line..text.offset_of(name.start())]);
        let before = server.references(&spot.document, spot.offset, true)?;
        Ok(Some(Uses {
            file: name.path.clone(),
            line: name.line,
            words_before: words_before.count(),
            before,
        }))
    }

    /// Call while the server sees the renamed text.
    pub fn must_be_the_same(&self, server: &LanguageServer, new: &str) -> Outcome<()> {
        let document = server.open(&self.file)?;
        let Some(offset) = self.find(&document.text, new) else { return Ok(()) };
        let after = server.references(&document, offset, true)?;
        let lines = |uses: &[Location]| {
            uses.iter().map(|each| (each.path.clone(), each.line)).collect::<HashSet<_>>()
        };
        match lines(&self.before).symmetric_difference(&lines(&after)).min() {
            Some((path, line)) => {
                Err(Refusal::Shadows { new: new.to_owned(), file: path.to_path_buf(), line: *line }.into())
            }
            None => Ok(()),
        }
    }

    fn find(&self, text: &Text, new: &str) -> Option<usize> {
        let word = words(text.line(self.line)).nth(self.words_before).filter(|word| *word == new)?;
        Some(offset_in(text.as_str(), word))
    }
}
