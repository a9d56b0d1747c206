//! What has changed in a workspace since a conversation last looked at it.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::analysis::change::links::{self, Detours};
use crate::analysis::change::reach;
use crate::analysis::change::revision::{self, Revision, Revisions};
use crate::dialect::Contents;
use crate::error::Result;
use crate::session::WorkspaceSession;
use crate::session::history::{Author, Conversation, Debt};
use crate::wait::lock;
use crate::workspace::store::stable_hash;
use crate::workspace::tree::Change;
use crate::workspace::versions::{Version, Versions, WrittenLinks, on_disk};
use crate::workspace::{Inbox, git, paths};

/// Dropping it makes its changes due again, unless they were settled.
pub struct Changes {
    /// The changes to report on.
    pub revisions: Revisions,
    /// The state at the last look, laid over the disk. It also undoes the changes that were not asked about.
    pub earlier: Contents,
    /// The files of the changes that were not asked about.
    pub put_off: HashSet<PathBuf>,
    /// The files whose warnings and old errors are of interest too.
    pub changed: HashSet<PathBuf>,
    pub named: HashSet<PathBuf>,
    pub with_owed: bool,
    /// A file is gone whose text was never known, so nothing can be said of the earlier state.
    pub has_no_past: bool,
    /// The symlinks as they are now, unless their changes are put off.
    links: Option<WrittenLinks>,
    due: Inbox,
    taken: std::cell::RefCell<Vec<PathBuf>>,
}

impl Changes {
    /// `author` is the conversation's name if it wrote the `named` files. It then does not hear of what
    /// other conversations wrote.
    pub fn gather(
        session: &WorkspaceSession,
        conversation: &mut Conversation,
        named: &BTreeSet<PathBuf>,
        listed: &BTreeSet<PathBuf>,
        with_changed: bool,
        author: Option<&str>,
    ) -> Result<Changes> {
        session.config()?;
        let due = match &conversation.due {
            Some(due) => due.clone(),
            None => begin(session, conversation)?,
        };
        session.workspace.collect();
        let mut pending: Vec<_> = std::mem::take(&mut lock(&due).0).into_keys().collect();
        pending.retain(|path| session.workspace.is_source(path) || conversation.texts.contains_key(path));
        let asked: HashSet<_> = named.union(listed).cloned().collect();
        pending.retain(|path| !asked.contains(path));
        pending.extend(asked.iter().cloned());
        let links = links::written(&session.workspace);
        let detours = Detours::of(&session.workspace, &differing(&conversation.links, &links));
        let mut changes = Changes {
            revisions: Revisions::new(),
            earlier: conversation.unsettled.clone(),
            put_off: HashSet::new(),
            changed: asked.clone(),
            named: named.iter().cloned().collect(),
            with_owed: with_changed,
            has_no_past: false,
            links: if with_changed { Some(links) } else { None },
            due,
            taken: pending.clone().into(),
        };

        let mut foreign = Revisions::new();
        for (path, before) in earlier_versions(session, conversation, pending, &detours)? {
            let was_as_committed = conversation.base.is_some()
                && !conversation.has_looked_by_itself
                && paths::repository_of(&path) == Some(&session.workspace.root);
            let is_exact = was_as_committed || conversation.texts.contains_key(&path) || detours.cover(&path);
            let revision = Revision { before, after: on_disk(&path), is_exact };
            if let Some(author) = author
                && !is_own(session, author, &path, &revision.after, named.contains(&path))
            {
                foreign.insert(path, revision);
                continue;
            }
            changes.earlier.entry(path.clone()).or_insert_with(|| revision.before.clone());
            if !with_changed && !asked.contains(&path) {
                changes.put_off.insert(path.clone());
                lock(&changes.due).add(path, Change::Changed);
            } else if !is_exact || revision.before != revision.after {
                changes.has_no_past |= conversation.base.is_none() && !is_exact && !path.exists();
                changes.changed.insert(path.clone());
                changes.revisions.insert(path, revision);
            }
        }
        if !foreign.is_empty() {
            take_as_given(session, conversation, foreign, &mut changes.earlier)?;
        }
        changes.earlier.retain(|path, version| *version != on_disk(path));
        Ok(changes)
    }

    /// Whether some file's text differs from what it was.
    pub fn is_any_real(&self) -> bool {
        self.revisions.values().any(|revision| revision.before != revision.after)
    }

    /// Makes the present texts those of the last look.
    pub fn settle(&self, conversation: &mut Conversation) {
        self.taken.take();
        if let Some(links) = &self.links {
            conversation.links = links.clone();
        }
        for (path, revision) in &self.revisions {
            conversation.unsettled.entry(path.clone()).or_insert_with(|| revision.before.clone());
            conversation.texts.insert(path.clone(), revision.after.clone());
        }
    }
}

impl Drop for Changes {
    fn drop(&mut self) {
        for path in self.taken.take() {
            lock(&self.due).add(path, Change::Changed);
        }
    }
}

/// At first all is due that differs from HEAD, or without a commit, all that changed since the launch.
fn begin(session: &WorkspaceSession, conversation: &mut Conversation) -> Result<Inbox> {
    let due = session.workspace.subscribe();
    session.workspace.collect();
    let versions = Versions::open(&session.workspace.root).ok();
    conversation.base = versions.as_ref().and_then(|versions| versions.commit("HEAD"));
    conversation.links = links::written(&session.workspace);
    let mut changed: Vec<_> = lock(&session.edited).0.keys().cloned().collect();
    if let (Some(versions), Some(base)) = (&versions, &conversation.base) {
        // What was written and then committed or put back is of no concern, unless the conversation saw it.
        if conversation.seen.is_empty() {
            changed.clear();
        }
        let listing = versions.unlike_disk(base, |path| session.workspace.is_source(path))?;
        conversation.links.extend(versions.links(&listing)?);
        changed.extend(revision::contents_of(session, versions, &listing)?.into_keys());
    }
    for path in changed {
        lock(&due).add(path, Change::Changed);
    }
    Ok(conversation.due.insert(due).clone())
}

/// The links of `earlier` that are not as they are `now`.
fn differing(earlier: &WrittenLinks, now: &WrittenLinks) -> WrittenLinks {
    let target = |links: &WrittenLinks, link| links.get(link).cloned().flatten();
    let changed =
        earlier.keys().chain(now.keys()).filter(|link| target(earlier, *link) != target(now, *link));
    changed.map(|link| (link.clone(), target(earlier, link))).collect()
}

/// What was there at the last look, for the relevant ones of `changed` and for the files behind `detours`.
fn earlier_versions(
    session: &WorkspaceSession,
    conversation: &Conversation,
    mut changed: Vec<PathBuf>,
    detours: &Detours,
) -> Result<Contents> {
    // A file may have stood where a link is now. What shows through any other link has its own name.
    changed.retain(|path| !paths::is_alias(path));
    changed.extend(detours.present_files());
    let mut versions = last_versions(session, conversation, &revision::relevant(session, changed)?)?;
    versions.extend(detours.contents(&versions, |aliases| revision::relevant(session, aliases))?);
    Ok(versions)
}

fn last_versions(
    session: &WorkspaceSession,
    conversation: &Conversation,
    files: &[PathBuf],
) -> Result<Contents> {
    let root = &session.workspace.root;
    let (mut versions, mut committed) = (Contents::new(), Vec::new());
    for file in files {
        let version = match conversation.texts.get(file) {
            Some(version) => version.clone(),
            None if paths::repository_of(file) == Some(root) => {
                committed.push(file.clone());
                None
            }
            // It may lie in a submodule.
            None => git::committed_text(file).map(|text| Arc::new(text.splice(&[]))),
        };
        versions.insert(file.clone(), version);
    }
    if let Some(base) = &conversation.base
        && !committed.is_empty()
    {
        let repository = Versions::open(root)?;
        versions.extend(repository.read(&repository.look_up(base, &committed)?)?);
    }
    Ok(versions)
}

/// A change is this conversation's unless another has said that it wrote these very bytes.
fn is_own(
    session: &WorkspaceSession,
    conversation: &str,
    file: &Path,
    now: &Version,
    is_named: bool,
) -> bool {
    let hash = now.as_deref().map(stable_hash);
    let authors = &mut lock(&session.history).authors;
    if is_named {
        authors.insert(file.to_owned(), Author { conversation: conversation.to_owned(), hash });
    }
    authors.get(file).is_none_or(|author| author.conversation == conversation || author.hash != hash)
}

/// Makes another conversation's changes part of the earlier state, so that what they break is old.
fn take_as_given(
    session: &WorkspaceSession,
    conversation: &mut Conversation,
    foreign: Revisions,
    earlier: &mut Contents,
) -> Result<()> {
    for file in reach::affected(session, &foreign)? {
        let Some(seen) = conversation.seen.get_mut(&file) else { continue };
        seen.is_outdated = true;
        // The other may have mended them.
        if !seen.told.is_empty() {
            conversation.owed.insert(file, Debt::Untold);
        }
    }
    for (path, revision) in foreign {
        earlier.remove(&path);
        conversation.unsettled.remove(&path);
        conversation.texts.insert(path, revision.after);
    }
    Ok(())
}
