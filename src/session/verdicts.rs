//! What the last gate found, for the next one to use again.

use std::collections::HashMap;
use std::path::PathBuf;

use crate::client::answer::{Diagnostic, Severity};
use crate::dialect::Contents;
use crate::workspace::Inbox;

pub struct Verdicts {
    /// Since that gate began.
    pub changes: Inbox,
    /// Each code file as it was then.
    pub texts: Contents,
    /// By the server's process and the mildest severity.
    pub found: HashMap<(u32, Severity), HashMap<PathBuf, Vec<Diagnostic>>>,
}
