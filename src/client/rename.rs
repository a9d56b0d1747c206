//! Asking a server for the edit that renames a symbol.

use std::collections::HashSet;

use lsp_server::ErrorCode;
use lsp_types::request::{self, Request as _};
use serde::Deserialize;

use super::answer::Location;
use super::capabilities::Feature;
use super::documents::Document;
use super::framing::ResponseError;
use super::lease::{Lease, Reach};
use crate::config::catalogue::Scope;
use crate::edit::{Edit, Step};
use crate::error::{Result, fail};
use crate::workspace::text::{Point, Span};
use crate::workspace::words::word_at;

pub enum Renamable {
    Yes(Location, String),
    /// With the server's reason, if it gave one.
    No(Option<String>),
}

/// A range, a range with a placeholder, or "use the word there".
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Prepared {
    start: Option<Point>,
    end: Option<Point>,
    range: Option<Span>,
    default_behavior: Option<bool>,
}

/// Whether an error reply is the server's verdict on the request, rather than a fault of its own.
fn is_verdict(refusal: &ResponseError) -> bool {
    ![ErrorCode::InternalError, ErrorCode::MethodNotFound].iter().any(|code| *code as i64 == refusal.code)
}

impl Lease<'_> {
    pub fn prepare_rename(&self, document: &Document, offset: usize) -> Result<Renamable> {
        const METHOD: &str = request::PrepareRenameRequest::METHOD;
        let text = &*document.text;
        let mut range = word_at(text.as_str(), offset);
        if self.offer(Feature::RENAME).is_some_and(|offer| offer["prepareProvider"] == true) {
            let reply = match self.try_ask(Reach::Project, METHOD, self.at(document, offset))? {
                Err(refusal) if is_verdict(&refusal) => return Ok(Renamable::No(Some(refusal.message))),
                outcome => outcome.map_err(|refusal| self.refused(METHOD, &refusal))?,
            };
            range = self.decode::<Option<Prepared>>(reply.json())?.and_then(|prepared| {
                let span = prepared
                    .range
                    .or(prepared.start.zip(prepared.end).map(|(start, end)| Span { start, end }));
                span.map(|span| text.range(span, self.encoding))
                    .or(range.filter(|_| prepared.default_behavior == Some(true)))
            });
        }
        if range.is_none() {
            self.ensure_buildable()?;
        }
        let allowed = |range: std::ops::Range<usize>| {
            Renamable::Yes(
                Location::new(document.path.clone(), text, range.clone()),
                text.as_str()[range].to_owned(),
            )
        };
        Ok(range.map_or(Renamable::No(None), allowed))
    }

    /// Renames the symbol itself, even where the server would only give it a local alias.
    pub fn rename(&self, document: &Document, offset: usize, old: &str, new: &str) -> Result<Edit> {
        self.reveal(old)?;
        let mut edit = Edit::default();
        self.in_every_build(document, offset, |document, offset| {
            let part = self.rename_at(document, offset, new)?;
            let reached = part.text_edits().map(|(path, _)| path.clone()).collect();
            edit.join(part);
            Ok(reached)
        })?;
        let place = || {
            word_at(document.text.as_str(), offset)
                .map(|word| Location::new(document.path.clone(), &document.text, word))
        };
        if self.reads_more_than_it_edits(old) {
            self.rename_also(&mut edit, place().as_slice(), old, new)?;
        }
        let aliases = [format!("{old} as {new}"), format!("{new} as {old}")];
        let makes = |edit: &Edit, alias: &String| edit.text_edits().any(|(_, each)| each.text == *alias);
        if aliases.iter().any(|alias| makes(&edit, alias)) && edit.only_edits_text() {
            let definitions = self.go_to(Feature::DEFINITION, document, offset)?;
            // Behind `import {other as old}` the symbol has another name, and the alias is what was meant.
            let mut uses = match definitions.iter().find(|found| found.spanned() == old) {
                Some(definition) => {
                    let home = self.hold(&definition.path)?;
                    let offset = home.text.offset_of(definition.start());
                    edit = self.rename_at(&home, offset, new)?;
                    if makes(&edit, &aliases[1]) { self.references(&home, offset, true)? } else { Vec::new() }
                }
                None => return self.vet_rename(edit, old, new),
            };
            // The server stops at each re-export, so rename from beyond it too, and drop the aliases that join the parts.
            let mut merged = Edit::default();
            uses.retain(|found| found.spanned() == old);
            loop {
                for step in &mut edit.steps {
                    if let Step::Text { edits, .. } = step {
                        edits
                            .iter_mut()
                            .filter(|each| aliases.contains(&each.text))
                            .for_each(|each| each.text = new.to_owned());
                    }
                }
                merged.join(edit);
                let Some(next) = self.next_unrenamed(&mut uses, &merged)? else { break };
                edit = self.rename_at(&next.0, next.1, new)?;
                if !aliases.iter().any(|alias| makes(&edit, alias)) {
                    edit.steps.clear();
                }
            }
            edit = merged;
        } else if self.server.spec.scope == Scope::Tsconfig
            && edit.only_edits_text()
            && edit.text_edits().all(|(path, _)| **path == *document.path)
        {
            // A default import that repeats its declaration's name is meant as that symbol.
            let is_meant = |found: &Location| {
                found.path != document.path
                    && found.spanned() == old
                    && self.server.workspace.is_source(&found.path)
            };
            if let Some(declared) =
                self.go_to(Feature::DEFINITION, document, offset)?.into_iter().find(is_meant)
            {
                let home = self.hold(&declared.path)?;
                edit.join(self.rename_at(&home, home.text.offset_of(declared.start()), new)?);
            }
        }
        self.vet_rename(edit, old, new)
    }

    fn next_unrenamed(&self, uses: &mut Vec<Location>, renamed: &Edit) -> Result<Option<(Document, usize)>> {
        let done: HashSet<_> =
            renamed.text_edits().map(|(path, each)| (path.as_path(), each.span.start)).collect();
        while let Some(found) = uses.pop() {
            let Some(text) = self.file(found.path.to_path_buf()).and_then(|file| file.text) else { continue };
            let offset = text.offset_of(found.start());
            let start = text.point(offset, self.encoding);
            if !done.contains(&(&*found.path, start)) {
                return Ok(Some((self.hold(&found.path)?, offset)));
            }
        }
        Ok(None)
    }

    fn rename_at(&self, document: &Document, offset: usize, new: &str) -> Result<Edit> {
        let mut params = self.at(document, offset);
        params["newName"] = new.into();
        self.edit_on_known_text(|| {
            match self
                .try_ask_all(Reach::Project, Feature::RENAME.method, std::slice::from_ref(&params))?
                .swap_remove(0)
            {
                Ok(reply) => self.decode_edit(reply.json()),
                Err(refusal) if is_verdict(&refusal) => {
                    fail!(EditRefused, "{} refused the rename: {}", self.server.name(), refusal.message)
                }
                Err(refusal) => Err(self.refused(Feature::RENAME.method, &refusal)),
            }
        })
    }

    /// The last guard against a server that counts lines or columns otherwise, or holds older text.
    fn vet_rename(&self, edit: Edit, old: &str, new: &str) -> Result<Edit> {
        let edited: HashSet<_> = edit
            .text_edits()
            .map(|(path, each)| (path.as_path(), each.span.start.line as usize + 1))
            .collect();
        self.note_unseen(old, &|path, line| edited.contains(&(path, line)))?;
        let old_lower = old.to_lowercase();
        for step in &edit.steps {
            let Step::Text { path, edits, .. } = step else { continue };
            let Some(text) = self.file(path.clone()).and_then(|file| file.text) else { continue };
            for each in edits.iter().filter(|each| each.text == new) {
                let range = text.range(each.span, self.encoding);
                let replaced = text.as_str()[range.clone()].to_lowercase();
                // A name's sigil, as in `$name` or `'name`, may lie inside the range or outside.
                let same_name = replaced
                    .trim_start_matches(|sigil| !crate::workspace::words::is_word_char(sigil))
                    == old_lower.trim_start_matches(|sigil| !crate::workspace::words::is_word_char(sigil));
                if !range.is_empty() && !same_name && !replaced.contains(&old_lower) {
                    let at = text.position(range.start);
                    fail!(
                        EditRefused,
                        "Edit refused, nothing was changed: {}:{at}: the server would replace `{}`, not `{old}`",
                        path.display(),
                        &text.as_str()[range]
                    );
                }
            }
        }
        Ok(edit)
    }
}
