//! The background process's side of the hook.
//!
//! What must hold: a check goes on when its hook stops waiting, and what that hook never heard still
//! counts as untold.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use super::messages::HookEvent;
use crate::error::Result;
use crate::frontend::dispatch::{Dispatcher, Request};
use crate::tools::after_edit::catch_up::{self, CatchUp};
use crate::tools::after_edit::{self, AfterEdit};
use crate::tools::common::account::{Cause, Told};
use crate::wait::{self, Access, Deadline, FairRwLock, lock};
use crate::workspace::stamp::Stamp;

pub const TIME_TO_ANSWER: Duration = Duration::from_millis(200);
/// A check goes on without its caller, so that a slow project still gets loaded.
const TIME_TO_FINISH: Duration = Duration::from_secs(300);

const NOT_READY: &str =
    "The edit was saved. Its diagnostics are not ready yet, and will come with the next event.";

/// What is kept from one event to the next.
#[derive(Default)]
pub struct HookChecks {
    /// One check at a time, so that each takes up the files of one that came too late.
    turns: FairRwLock,
    /// By conversation, the last result that nobody was waiting for any more.
    late: Mutex<HashMap<String, String>>,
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
        let turn = self.turns.enqueue(Access::Exclusive);
        let (sender, result) = crossbeam_channel::bounded(0);
        let (checks, worker) = (self.clone(), dispatcher.clone());
        let conversation = event.conversation.clone();
        let started = wait::spawn("hook", move || {
            let waited = turn.wait(&Deadline::new(TIME_TO_FINISH), "an earlier check");
            let mut told = lock(&checks.told).get(&event.conversation).cloned().unwrap_or_default();
            let text = match waited.and_then(|()| check(&worker, event.files, &mut told)) {
                Ok(text) => text,
                Err(error) if told.is_news(&Cause::Failure(&error, Vec::new())) => error.message,
                Err(_) => String::new(),
            };
            // A check that ends in time has covered the files of the late one again.
            lock(&checks.late).remove(&event.conversation);
            match sender.send(text) {
                Ok(()) => drop(lock(&checks.told).insert(event.conversation, told)),
                Err(unheard) if unheard.0.is_empty() => {}
                Err(unheard) => drop(lock(&checks.late).insert(event.conversation, unheard.0)),
            }
            drop(turn);
            checks.catch_up(&worker);
        });
        if let Err(error) = started {
            return error.after(after_edit::UNCHECKED).message;
        }
        let leaves_at = dispatcher.caller.leaves_at.unwrap_or_else(SystemTime::now);
        result.recv_timeout(time_until(leaves_at + TIME_TO_ANSWER)).unwrap_or_else(|_| {
            match lock(&self.late).remove(&conversation) {
                Some(late) => format!("{NOT_READY}\nFor the edit before it: {late}"),
                None => NOT_READY.to_owned(),
            }
        })
    }

    /// Checks the files that there was no time for, a few at a time, so that the next event goes in between.
    fn catch_up(&self, dispatcher: &Dispatcher) {
        let deadline = Deadline::new(TIME_TO_FINISH);
        while let Ok(_turn) = self.turns.take(Access::Exclusive, &deadline, "an earlier check") {
            let rest = CatchUp { conversation: dispatcher.caller.conversation.clone() };
            let is_done =
                dispatcher.call(Request::new(catch_up::TOOL.with(rest)), |answer| Ok(answer.is_empty()));
            // What fails here is owed to the next event, which tells of it.
            if is_done.unwrap_or(true) || deadline.check("the rest of the files").is_err() {
                return;
            }
        }
    }

    /// Whether it names the same files as the event before, none of them written since. That happens
    /// when two of a harness's configs call the hook, and the model is to be told only once.
    fn is_repeat(&self, event: &HookEvent) -> bool {
        let stamped = |file: &PathBuf| (file.clone(), file.metadata().ok().map(|found| Stamp::of(&found)));
        let files: Vec<_> = event.files.iter().map(stamped).collect();
        lock(&self.named).insert(event.conversation.clone(), files.clone()) == Some(files)
    }
}

fn check(dispatcher: &Dispatcher, files: Vec<PathBuf>, told: &mut Told) -> Result<String> {
    let paths = files.iter().map(|file| file.to_string_lossy().into_owned()).collect();
    let mut request =
        Request::new(after_edit::TOOL.with(AfterEdit { paths: Some(paths), include_changed: Some(true) }));
    request.timeout = Some(TIME_TO_FINISH.max(wait::seconds(dispatcher.caller.timeout)));
    dispatcher.call(request, |answer| Ok(answer.text_for_hook(told)))
}

pub fn time_until(time: SystemTime) -> Duration {
    time.duration_since(SystemTime::now()).unwrap_or_default().max(Duration::from_millis(1))
}
