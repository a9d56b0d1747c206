//! What one caller has chosen. Several callers may share a session.

use std::path::PathBuf;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

#[derive(Clone, Deserialize, Serialize)]
pub struct Caller {
    /// The base of relative paths.
    pub root: PathBuf,
    /// Callers with the same name share what has been told to be new.
    pub conversation: String,
    pub timeout: f64,
    pub max_references: usize,
    pub max_symbols: usize,
    pub max_diagnostics: usize,
    pub context: bool,
    /// `None` offers all.
    pub tools: Option<Vec<String>>,
    pub read_only: bool,
    /// Its edits may have been approved in advance, so they must leave the harnesses' own files alone.
    pub is_model: bool,
    pub shell: Option<Shell>,
    /// When it stops waiting, though the request goes on.
    pub leaves_at: Option<SystemTime>,
}

/// Where a command was typed. Its text has paths as seen from there, and columns from 1.
#[derive(Clone, Deserialize, Serialize)]
pub struct Shell {
    pub directory: PathBuf,
    pub on_terminal: bool,
    pub coloured: bool,
    /// It wants the result's data rather than lines.
    pub json: bool,
}

impl Caller {
    pub fn has_left(&self) -> bool {
        self.leaves_at.is_some_and(|time| SystemTime::now() >= time)
    }
}
