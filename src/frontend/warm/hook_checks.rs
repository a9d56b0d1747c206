//! The background process's side of the hook.
//!
//! What must hold: a check goes on when its hook stops waiting, and what that hook never heard still
//! counts as untold.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use super::messages::HookEvent;
use crate::error::Result;
use crate::frontend::dispatch::{Dispatcher, Request};
use crate::tools::after_edit::{self, AfterEdit};
use crate::tools::common::account::{Cause, Told};
use crate::wait::{self, Access, Deadline, FairRwLock, lock};
use crate::workspace::stamp::Stamp;
use crate::workspace::{git, paths};

pub const TIME_TO_ANSWER: Duration = Duration::from_millis(200);
/// A check goes on without its caller, so that a slow project still gets loaded.
const TIME_TO_FINISH: Duration = Duration::from_secs(300);
/// What a shell command changed before we began to watch is known only by being this recent.
const RECENTLY: Duration = Duration::from_secs(300);

const NOT_READY: &str =
    "The edit was saved. Its diagnostics are not ready yet, and will come with the next event.";

/// What is kept from one event to the next.
#[derive(Default)]
pub struct HookChecks {
    /// One check at a time, so that each takes up the files of one that came too late.
    turns: FairRwLock,
    has_seen_an_event: AtomicBool,
    /// The last result that nobody was waiting for any more.
    late: Mutex<Option<String>>,
    /// By conversation.
    told: Mutex<HashMap<String, Told>>,
    /// By conversation, the files that its last event named.
    named: Mutex<HashMap<String, Vec<NamedFile>>>,
}

type NamedFile = (PathBuf, Option<Stamp>);

impl HookChecks {
    /// The text for the model, which is empty if all is well.
    pub fn answer(self: &Arc<Self>, dispatcher: &Arc<Dispatcher>, mut event: HookEvent) -> String {
        if self.is_repeat(&event) {
            event.files.clear();
        }
        let is_first = !self.has_seen_an_event.swap(true, Ordering::Relaxed);
        let turn = self.turns.enqueue(Access::Exclusive);
        let (sender, result) = crossbeam_channel::bounded(0);
        let (checks, worker) = (self.clone(), dispatcher.clone());
        let started = wait::spawn("hook", move || {
            let waited = turn.wait(&Deadline::new(TIME_TO_FINISH), "an earlier check");
            let mut told = lock(&checks.told).get(&event.conversation).cloned().unwrap_or_default();
            let text = match waited.and_then(|()| check(&worker, event.files, is_first, &mut told)) {
                Ok(text) => text,
                Err(error) if told.is_news(&Cause::Failure(&error, Vec::new())) => error.message,
                Err(_) => String::new(),
            };
            // A check that ends in time has covered the files of the late one again.
            *lock(&checks.late) = None;
            match sender.send(text) {
                Ok(()) => drop(lock(&checks.told).insert(event.conversation, told)),
                Err(unheard) if unheard.0.is_empty() => {}
                Err(unheard) => *lock(&checks.late) = Some(unheard.0),
            }
        });
        if let Err(error) = started {
            return error.after(after_edit::UNCHECKED).message;
        }
        let leaves_at = dispatcher.caller.leaves_at.unwrap_or_else(SystemTime::now);
        result.recv_timeout(time_until(leaves_at + TIME_TO_ANSWER)).unwrap_or_else(|_| {
            match lock(&self.late).take() {
                Some(late) => format!("{NOT_READY}\nFor the edit before it: {late}"),
                None => NOT_READY.to_owned(),
            }
        })
    }

    /// Whether it names the same files as the event before, none of them written since. That happens
    /// when two of a harness's configs call the hook, and the model is to be told only once.
    fn is_repeat(&self, event: &HookEvent) -> bool {
        let stamped = |file: &PathBuf| (file.clone(), file.metadata().ok().map(|found| Stamp::of(&found)));
        let files: Vec<_> = event.files.iter().map(stamped).collect();
        lock(&self.named).insert(event.conversation.clone(), files.clone()) == Some(files)
    }
}

fn check(
    dispatcher: &Dispatcher,
    mut files: Vec<PathBuf>,
    is_first: bool,
    told: &mut Told,
) -> Result<String> {
    if is_first && files.is_empty() {
        files = recently_changed(&dispatcher.caller.root);
    }
    let paths = files.iter().map(|file| file.to_string_lossy().into_owned()).collect();
    let mut request =
        Request::new(after_edit::TOOL.with(AfterEdit { paths: Some(paths), include_changed: Some(true) }));
    request.timeout = Some(TIME_TO_FINISH.max(wait::seconds(dispatcher.caller.timeout)));
    dispatcher.call(request, |answer| Ok(answer.text_for_hook(told)))
}

pub fn time_until(time: SystemTime) -> Duration {
    time.duration_since(SystemTime::now()).unwrap_or_default().max(Duration::from_millis(1))
}

fn recently_changed(folder: &Path) -> Vec<PathBuf> {
    let is_recent = |time: SystemTime| time.elapsed().unwrap_or_default() < RECENTLY;
    let mut files = paths::repository_of(folder).map(git::unstaged).unwrap_or_default();
    files.retain(|file| file.metadata().and_then(|metadata| metadata.modified()).is_ok_and(is_recent));
    files
}
