//! A project's own compiler, where that gives the diagnostics in place of the language server.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use crate::client::answer::{Diagnostic, Severity};
use crate::error::Result;
use crate::fate::{Caveat, Fates};
use crate::wait::Deadline;

/// Files as they are to be seen, in place of the disk's. `None` for one that is to be absent.
pub type Contents = BTreeMap<PathBuf, Option<Arc<Vec<u8>>>>;

pub trait Compiler: Send + Sync {
    /// A fate for each of `files`, with `contents` laid over the disk, and for other files of
    /// their packages that have diagnostics. It writes nothing into the project.
    fn check(
        &self,
        files: &[PathBuf],
        contents: &Contents,
        mildest: Severity,
        deadline: &Deadline,
    ) -> Result<(Fates<Vec<Diagnostic>>, Vec<Caveat>)>;

    /// Ends a run that nobody is waiting for any more.
    fn stop(&self);
}
