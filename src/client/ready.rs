//! Waiting until a server can answer in full, by its own sign.
//!
//! Asked too early, most servers give part of an answer as a success. So every question waits here
//! first: for the server to have read the files that changed, and for the sign of readiness that the
//! catalogue names. A server that says it could not load the project fails every question.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use lsp_types::DocumentSymbolParams;
use lsp_types::request::DocumentSymbolRequest;

use super::lease::Lease;
use super::state::State;
use super::{push, wire};
use crate::config::catalogue::{ChangeDelivery, Ready};
use crate::error::Result;
use crate::wait::{Poll, lock};

/// How many files a server is given to parse at once.
const BATCH: usize = 32;

/// How much a question depends on.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// A file and what it imports.
    File,
    Project,
}

/// Returns the count of progress events so far.
pub fn await_ready(lease: &Lease, reach: Reach) -> Result<u64> {
    let spec = lease.server.spec;
    let needs_no_index = reach == Reach::File && spec.answers_files_early;
    let ready = if needs_no_index { &Ready::Always } else { lease.server.readiness_strategy() };
    match spec.changes {
        ChangeDelivery::Ask => ask_about_unread_files(lease)?,
        ChangeDelivery::Parse if reach == Reach::Project => parse_unread_files(lease)?,
        _ => {}
    }
    let events = lease.wait("load the project", |state| match load_failure(state) {
        Some(_) => Poll::Done(state.progress_events),
        None => state.readiness(ready).map(|()| state.progress_events),
    })?;
    ensure_loaded(lease)?;
    Ok(events)
}

pub fn ensure_loaded(lease: &Lease) -> Result<()> {
    match lease.state(load_failure) {
        Some(cause) => Err(lease.not_loaded(&cause)),
        None => Ok(()),
    }
}

fn load_failure(state: &State) -> Option<String> {
    match (&state.status, &state.failure) {
        (Some(status), _) if status.quiescent && status.health == "error" => {
            Some(status.message.clone().unwrap_or_default())
        }
        (_, Some(failure)) => Some(failure.message.clone()),
        _ => None,
    }
}

fn unread(lease: &Lease) -> Vec<PathBuf> {
    lock(&lease.server.files).unread.iter().cloned().collect()
}

/// Makes a server that puts off reading changes read them now.
fn ask_about_unread_files(lease: &Lease) -> Result<()> {
    let channel = &lease.server.channel;
    for path in unread(lease) {
        if lease.text_of(&path).is_some() {
            let pending = channel.send::<DocumentSymbolRequest>(DocumentSymbolParams {
                text_document: wire::identifier(&path),
                work_done_progress_params: Default::default(),
                partial_result_params: Default::default(),
            });
            let awaited = format!("{} to read {}", lease.server.name(), path.display());
            channel
                .receive(pending, lease.deadline, &awaited)?
                .map_err(|error| lease.not_loaded(&error.message))?;
        }
        lock(&lease.server.files).unread.remove(&path);
    }
    Ok(())
}

/// Has the server parse the changed files that its index does not hold yet.
fn parse_unread_files(lease: &Lease) -> Result<()> {
    for batch in unread(lease).chunks(BATCH) {
        let (mut documents, mut gone) = (Vec::new(), Vec::new());
        for path in batch {
            documents.push(lease.open(path).unwrap_or_else(|_| {
                // Only by parsing it as empty does the server forget a file that is gone.
                gone.push(path);
                lock(&lease.server.files).send(path, Arc::default(), false)
            }));
        }
        let parsed =
            documents.iter().try_for_each(|document| push::listen(lease, document, Instant::now()).map(drop));
        let mut files = lock(&lease.server.files);
        for path in gone {
            files.close(path);
        }
        parsed?;
        for path in batch {
            files.unread.remove(path);
        }
    }
    Ok(())
}
