//! One call of a tool: its job, its caller, and the paths that the caller gives.

use std::path::PathBuf;

use serde_json::value::RawValue;

use super::caller::Caller;
use super::view::View;
use crate::error::{Result, fail};
use crate::session::Job;
use crate::wait::lock;
use crate::workspace::paths;
use crate::workspace::text::{MAX_FILE_BYTES, check_regular};

pub struct Call<'a> {
    pub job: Job<'a>,
    pub caller: &'a Caller,
    pub view: View<'a>,
    /// Cancels this caller's request with the given id, if it is pending.
    pub cancel: &'a (dyn Fn(&RawValue) -> bool + Sync),
}

impl Call<'_> {
    /// A path from the caller, which need not exist.
    pub fn path(&self, given: &str) -> PathBuf {
        paths::real(&self.named_path(given))
    }

    /// As `path`, with symlinks left as they are.
    pub fn named_path(&self, given: &str) -> PathBuf {
        self.caller.root.join(paths::from_uri(given).unwrap_or_else(|| given.into()))
    }

    /// A source file from the caller. A bad one is refused before any server is started for it.
    pub fn file(&self, given: &str) -> Result<PathBuf> {
        if given.is_empty() {
            fail!(BadRequest, "`filePath` is empty");
        }
        let path = self.path(given);
        check_regular(&path, MAX_FILE_BYTES)?;
        lock(&self.job.workspace_of(&path).history).used.insert(path.clone());
        Ok(path)
    }
}
