//! The files that a server has asked to hear about.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use globset::GlobMatcher;
use serde::Deserialize;
use serde_json::Value;

use crate::config::marker::glob;
use crate::workspace::paths;
use crate::workspace::tree::{Change, Depth};

/// LSP's bits for created, changed and deleted.
pub const ALL_KINDS: u8 = 7;

pub fn is_watched(watchers: &[Arc<Watcher>], path: &Path, change: Change) -> bool {
    watchers.iter().any(|watcher| watcher.wants(path, change))
}

pub struct Watcher {
    /// The deepest folder that holds every match.
    pub base: PathBuf,
    /// Relative to `base`.
    pattern: String,
    /// Compiled when first needed: servers register hundreds, and few ever see a change.
    matcher: OnceLock<Option<GlobMatcher>>,
    kinds: u8,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WireWatcher {
    glob_pattern: WirePattern,
    kind: Option<u8>,
}

#[derive(Deserialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum WirePattern {
    Plain(String),
    Relative { base_uri: WireBase, pattern: String },
}

#[derive(Deserialize)]
#[serde(untagged)]
enum WireBase {
    Uri(String),
    Folder { uri: String },
}

impl Watcher {
    pub fn new(base: &Path, pattern: &str, kinds: u8) -> Watcher {
        let whole = base.join(pattern);
        // A project's own path may hold brackets, which are then not a pattern.
        let is_literal = |folder: &&Path| {
            let mut unknown =
                folder.ancestors().take_while(|above| !base.starts_with(above) && !above.is_dir());
            !unknown.any(|above| {
                above.file_name().unwrap_or_default().to_string_lossy().contains(['*', '?', '[', '{'])
            })
        };
        let base = whole.ancestors().skip(1).find(is_literal).unwrap_or(base);
        let pattern = whole.strip_prefix(base).unwrap_or(&whole).to_string_lossy().into_owned();
        Watcher { base: paths::real(base), pattern, matcher: OnceLock::new(), kinds }
    }

    /// The watchers among a registration's options.
    pub fn all_in(options: &Value, root: &Path) -> Vec<Arc<Watcher>> {
        let listed = options["watchers"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|each| WireWatcher::deserialize(each).ok());
        let watchers = listed.filter_map(|WireWatcher { glob_pattern, kind }| match glob_pattern {
            WirePattern::Plain(pattern) => Some(Watcher::new(root, &pattern, kind.unwrap_or(ALL_KINDS))),
            WirePattern::Relative { base_uri: WireBase::Uri(uri) | WireBase::Folder { uri }, pattern } => {
                Some(Watcher::new(&paths::from_uri(&uri)?, &pattern, kind.unwrap_or(ALL_KINDS)))
            }
        });
        watchers.map(Arc::new).collect()
    }

    /// The one file that it watches, if its pattern is no glob.
    pub fn only_file(&self) -> Option<PathBuf> {
        if self.pattern.contains(['*', '?', '[', '{']) { None } else { Some(self.base.join(&self.pattern)) }
    }

    pub fn depth(&self) -> Depth {
        if self.pattern.contains("**") || self.pattern.contains('/') {
            Depth::Recursive
        } else {
            Depth::Entries
        }
    }

    fn wants(&self, path: &Path, change: Change) -> bool {
        let matches = |inner: &Path| match self.pattern.as_str() {
            "**" | "**/*" => true,
            pattern => self
                .matcher
                .get_or_init(|| Some(glob(pattern).ok()?.compile_matcher()))
                .as_ref()
                .is_none_or(|glob| glob.is_match(inner)),
        };
        self.kinds & (1 << (change as u8 - 1)) != 0 && path.strip_prefix(&self.base).is_ok_and(matches)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_in_a_project_s_path_are_no_pattern_but_those_after_it_are() {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap().join("app [v2]");
        std::fs::create_dir(&root).unwrap();
        let absolute = format!("{}/src/**/*.[ch]", root.display());
        for pattern in ["src/**/*.[ch]", &absolute] {
            let watcher = Watcher::new(&root, pattern, ALL_KINDS);
            assert_eq!((&watcher.base, watcher.depth()), (&root.join("src"), Depth::Recursive));
            let wanted =
                ["src/a/b.h", "src/b.o", "b.c"].map(|file| watcher.wants(&root.join(file), Change::Changed));
            assert_eq!(wanted, [true, false, false]);
        }
    }

    #[test]
    fn only_the_kinds_of_change_that_were_asked_for_are_wanted() {
        let watcher = Watcher::new(Path::new("/none"), "*.toml", 1 | 4);
        let changes = [Change::Created, Change::Changed, Change::Deleted];
        assert_eq!(
            changes.map(|change| watcher.wants(Path::new("/none/a.toml"), change)),
            [true, false, true]
        );
    }
}
