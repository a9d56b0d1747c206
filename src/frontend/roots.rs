//! Following an MCP host from one checkout to another.
//!
//! A host keeps its servers running when it enters a worktree, and need not announce the move. So it is
//! asked for its roots at each call, and they decide what that call's names and relative paths mean.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, bounded};
use serde::Deserialize;
use serde_json::{Value, json};

use super::lines::Outbox;
use crate::error::{Code, Result};
use crate::wait::{Deadline, lock};
use crate::workspace::{git, paths};

pub const METHOD: &str = "roots/list";
/// A host that takes longer is not asked again, unless its answer still comes.
const PATIENCE: Duration = Duration::from_secs(5);

/// The host's answer.
#[derive(Deserialize)]
pub struct RootList {
    roots: Vec<Root>,
}

#[derive(Deserialize)]
struct Root {
    uri: String,
}

/// Where one host works.
pub struct Whereabouts {
    /// The base of relative paths with which lspipe started.
    start: PathBuf,
    last: Mutex<Located>,
    is_silent: AtomicBool,
}

struct Located {
    roots: Vec<PathBuf>,
    base: PathBuf,
}

/// Requests for the roots that are waiting for their answers. Dropping this ends the waiting.
#[derive(Default)]
pub struct Questions {
    asked: u64,
    open: HashMap<String, Sender<RootList>>,
}

fn checkout_of(folder: &Path) -> &Path {
    paths::repository_of(folder).unwrap_or(folder)
}

/// Whether `root` is in the checkout that this process was started in. If not, the user has chosen another.
pub fn is_in_current_checkout(root: &Path) -> bool {
    std::env::current_dir().is_ok_and(|current| checkout_of(&current) == checkout_of(root))
}

impl Whereabouts {
    pub fn new(start: PathBuf) -> Arc<Whereabouts> {
        let last = Mutex::new(Located { roots: Vec::new(), base: start.clone() });
        Arc::new(Whereabouts { start, last, is_silent: AtomicBool::new(false) })
    }

    /// The base of relative paths. Without an answer, or with no folder in it, the last one holds.
    pub fn base(&self, answer: Option<RootList>) -> PathBuf {
        let listed = answer.into_iter().flat_map(|answer| answer.roots);
        let mut roots: Vec<_> =
            listed.filter_map(|root| paths::from_uri(&root.uri)).map(|root| paths::real(&root)).collect();
        roots.retain(|root| root.is_dir());
        let mut last = lock(&self.last);
        if let Some(first) = roots.first()
            && (roots != last.roots || !last.base.is_dir())
        {
            last.base = counterpart(&self.start, &roots).unwrap_or_else(|| first.clone());
            last.roots = roots;
        }
        last.base.clone()
    }

    /// As `base`, for an answer that is on its way.
    pub fn await_base(&self, answer: &Receiver<RootList>, deadline: &Deadline) -> Result<PathBuf> {
        match deadline.renewed(PATIENCE).receive(answer, "the host to list its roots") {
            Err(error) if error.code == Code::Timeout => {
                self.is_silent.store(true, Ordering::Relaxed);
                Ok(self.base(None))
            }
            answer => Ok(self.base(answer?)),
        }
    }
}

/// What stands for `start` among the host's roots: itself, or the same folder in another worktree.
fn counterpart(start: &Path, roots: &[PathBuf]) -> Option<PathBuf> {
    if !start.is_dir() {
        return None;
    }
    let home = checkout_of(start);
    for checkout in roots.iter().map(|root| checkout_of(root)) {
        if checkout == home {
            return Some(start.to_owned());
        }
        if paths::is_repository(home) && git::is_worktree_of(home, checkout) {
            let same = checkout.components().chain(start.strip_prefix(home).ok()?.components());
            let same: PathBuf = same.collect();
            return Some(if same.is_dir() { same } else { checkout.to_owned() });
        }
    }
    if roots.iter().any(|root| start.starts_with(root)) { Some(start.to_owned()) } else { None }
}

impl Questions {
    /// The channel closes with no answer if the host fails, is silent, or is gone.
    pub fn ask(&mut self, host: &Whereabouts, outbox: &Outbox) -> Receiver<RootList> {
        let (sender, answer) = bounded(1);
        if !host.is_silent.load(Ordering::Relaxed) {
            self.asked += 1;
            let id = format!("roots-{}", self.asked);
            outbox.send(&json!({ "jsonrpc": "2.0", "id": id, "method": METHOD }));
            self.open.insert(id, sender);
        }
        answer
    }

    /// `answer` is `None` for an error.
    pub fn take_reply(&mut self, host: &Whereabouts, id: &Value, answer: Option<RootList>) {
        let Some(sender) = id.as_str().and_then(|id| self.open.remove(id)) else { return };
        host.is_silent.store(false, Ordering::Relaxed);
        if let Some(answer) = answer {
            let _ = sender.send(answer);
        }
    }
}
