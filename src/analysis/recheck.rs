//! Sparing a lasting server the files that no change since the last gate can have reached.
//!
//! What must hold: a verdict is used again only if the same process gave it without a doubt, every change
//! since is to one of the workspace's own files, and `affected` rules its file out. A change that comes
//! while a gate runs may or may not have been seen, so it voids all verdicts.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::change::inputs::is_code;
use super::change::reach::affected;
use super::change::revision::{Revision, Revisions};
use crate::client::answer::{Diagnostic, Severity};
use crate::config::catalogue::CATALOGUE;
use crate::dialect::{LanguageServer, ambient};
use crate::error::Result;
use crate::fate::{Fate, Fates};
use crate::session::WorkspaceSession;
use crate::session::verdicts::Verdicts;
use crate::wait::lock;
use crate::workspace::search::for_each_file;
use crate::workspace::versions::on_disk;

/// One gate's use of a workspace's verdicts, which it hands on when dropped.
pub struct Recheck {
    session: Arc<WorkspaceSession>,
    verdicts: Mutex<Option<Verdicts>>,
}

impl Recheck {
    /// Call before any server is asked.
    pub fn begin(session: Arc<WorkspaceSession>) -> Recheck {
        let earlier = lock(&session.verdicts).take();
        let verdicts = match earlier.and_then(|earlier| carried_over(&session, earlier)) {
            None if session.workspace.is_followed() => without_verdicts(&session),
            carried => carried,
        };
        Recheck { session, verdicts: Mutex::new(verdicts) }
    }

    /// As `LanguageServer::check`.
    pub fn check(
        &self,
        server: &LanguageServer,
        files: &[PathBuf],
        mildest: Severity,
    ) -> Result<Fates<Vec<Diagnostic>>> {
        let key = (server.process_id(), mildest);
        let is_ours = server.workspace().root == self.session.workspace.root;
        let mut known = match lock(&self.verdicts).as_mut() {
            Some(verdicts) if is_ours => verdicts.found.remove(&key).unwrap_or_default(),
            _ => HashMap::new(),
        };
        let (spared, due): (Vec<_>, Vec<_>) =
            files.iter().cloned().partition(|file| known.contains_key(file));
        let mut fates =
            if spared.is_empty() || !due.is_empty() { server.check(&due, mildest)? } else { Vec::new() };
        if is_ours && server.diagnostics_hold()? {
            for (file, fate) in &fates {
                if let Fate::Checked(found) = fate
                    && self.session.workspace.is_source(file)
                {
                    known.insert(file.clone(), found.clone());
                }
            }
        }
        for file in spared {
            let found = known[&file].clone();
            fates.push((file, Fate::Checked(found)));
        }
        if let Some(verdicts) = lock(&self.verdicts).as_mut() {
            verdicts.found.insert(key, known);
        }
        Ok(fates)
    }
}

impl Drop for Recheck {
    fn drop(&mut self) {
        let Some(mut verdicts) = lock(&self.verdicts).take() else { return };
        self.session.workspace.collect();
        let running: Vec<_> = self.session.servers().iter().map(|server| server.process_id()).collect();
        verdicts.found.retain(|(process, _), found| running.contains(process) && !found.is_empty());
        if lock(&verdicts.changes).0.is_empty() && !verdicts.found.is_empty() {
            *lock(&self.session.verdicts) = Some(verdicts);
        }
    }
}

fn without_verdicts(session: &WorkspaceSession) -> Option<Verdicts> {
    session.workspace.collect();
    let changes = session.workspace.subscribe();
    let texts = for_each_file(&session.code_files().ok()?, |file| Some((file.to_owned(), on_disk(file))));
    Some(Verdicts { changes, texts: texts.into_iter().collect(), found: HashMap::new() })
}

/// Drops the verdicts that the changes may have overturned. `None` if that may be any.
fn carried_over(session: &WorkspaceSession, mut verdicts: Verdicts) -> Option<Verdicts> {
    let config = session.config().ok()?;
    let changes = std::mem::take(&mut lock(&verdicts.changes).0);
    let mut revisions = Revisions::new();
    for file in changes.into_keys() {
        let is_source = session.workspace.is_source(&file);
        let (before, after) = (verdicts.texts.remove(&file), on_disk(&file));
        let is_deleted = before.is_some() && file.symlink_metadata().is_err();
        if !is_source && !is_deleted {
            return None;
        }
        if is_source && is_code(&config, &file) {
            verdicts.texts.insert(file.clone(), after.clone());
        }
        // `affected` finds every error that follows from a body, but a verdict holds warnings too.
        let is_exact = before.is_some() && !ambient::bodies_bear_on_others(&file);
        revisions.insert(file, Revision { is_exact, before: before.flatten(), after });
    }
    if revisions.is_empty() {
        return Some(verdicts);
    }
    let reached = affected(session, &revisions).ok()?;
    // A note's line may have moved, though nothing has changed that its diagnostic rests on.
    let points_to_change =
        |each: &Diagnostic| each.related.iter().any(|note| revisions.contains_key(&*note.at.path));
    for known in verdicts.found.values_mut() {
        for file in reached.iter().chain(revisions.keys()) {
            known.remove(file);
        }
        // Data and prose refer to each other in ways that nothing here follows.
        known.retain(|file, found| !CATALOGUE.is_markup(file) && !found.iter().any(points_to_change));
    }
    Some(verdicts)
}
