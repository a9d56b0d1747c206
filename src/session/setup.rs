//! The choices that a session starts with.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::config::build::Build;
use crate::workspace::paths;

/// What decides which servers run, and how. Sessions with equal setups are interchangeable.
#[derive(Clone, Deserialize, Serialize)]
pub struct Setup {
    pub root: PathBuf,
    pub config: Option<PathBuf>,
    pub trust: bool,
    pub log: Option<PathBuf>,
    pub build: Build,
}

impl Setup {
    pub fn workspace(&self) -> &Path {
        paths::repository_of(&self.root).unwrap_or(&self.root)
    }
}
