//! The config files of a workspace, read but not yet laid over the catalogue.
//!
//! A command that only looks for its background process needs no more, and so never parses the catalogue.

use std::path::{Path, PathBuf};

use super::entry::Entry;
use super::files::{self, ConfigFile, Contents};
use super::marker::nearest;
use crate::error::Result;

pub struct Layers {
    /// In the order in which they apply.
    pub(super) files: Vec<(ConfigFile, Contents)>,
    pub(super) warnings: Vec<String>,
    workspace: PathBuf,
    working_directory: PathBuf,
}

impl Layers {
    pub fn read(workspace: &Path, working_directory: &Path, explicit: Option<&Path>) -> Result<Layers> {
        let mut warnings = Vec::new();
        let mut files = Vec::new();
        for file in files::find(workspace, working_directory, explicit, &mut warnings) {
            let contents = file.read(&mut warnings)?;
            files.push((file, contents));
        }
        Ok(Layers {
            files,
            warnings,
            workspace: workspace.to_owned(),
            working_directory: working_directory.to_owned(),
        })
    }

    /// The programs that entries name.
    pub fn programs(&self) -> impl Iterator<Item = &str> {
        self.entries().filter_map(|entry| entry.command.as_ref()?.first()).map(String::as_str)
    }

    /// Whether the same servers would start from the top of the workspace.
    pub fn hold_at_the_top(&self) -> bool {
        let (top, here) = (&self.workspace, &self.working_directory);
        if here == top {
            return true;
        }
        let has_own_entries = self.files.iter().any(|(file, contents)| {
            let is_empty = matches!(contents, Contents::Entries(entries) if entries.is_empty());
            !is_empty && !file.trusted && file.path.starts_with(here)
        });
        let has_own_markers = self
            .entries()
            .filter_map(|entry| entry.start_markers.as_deref())
            .any(|markers| nearest(markers, here, top).is_some() != nearest(markers, top, top).is_some());
        let has_own_program = self.programs().filter(|name| name.contains('/')).any(|name| {
            Path::new(name).is_relative() && (here.join(name).exists() || top.join(name).exists())
        });
        !(has_own_entries || has_own_markers || has_own_program)
    }

    fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.files.iter().flat_map(|(_, contents)| match contents {
            Contents::AllDisabled => &[][..],
            Contents::Entries(entries) => entries,
        })
    }
}
