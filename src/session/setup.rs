//! The choices that a session starts with.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::config::Config;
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

    /// The same setup from the top of the workspace, unless its config depends on where in it `root` lies.
    pub fn widened(&self) -> Setup {
        let load = |folder| Config::load(self.workspace(), folder, self.config.as_deref());
        let is_alike =
            || load(&self.root).is_ok_and(|own| load(self.workspace()).is_ok_and(|top| own.acts_like(&top)));
        let root = if self.root == self.workspace() || is_alike() { self.workspace() } else { &self.root };
        Setup { root: root.to_owned(), ..self.clone() }
    }
}
