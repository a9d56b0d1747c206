//! The ignore rules in force in a folder.

use std::path::Path;
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

/// The later wins.
pub const IGNORE_FILES: [&str; 2] = [".gitignore", ".ignore"];

#[derive(Clone, Default)]
pub struct Ignores(Option<Arc<(Gitignore, Ignores)>>);

impl Ignores {
    /// The rules that come from outside a repository's files: the user's and the clone's.
    pub fn outer(repository: &Path) -> Ignores {
        let files = ignore::gitignore::gitconfig_excludes_path()
            .into_iter()
            .chain([repository.join(".git/info/exclude")]);
        Ignores::default().with(repository, files)
    }

    /// These rules, overridden by those of `folder`.
    pub fn within(&self, folder: &Path) -> Ignores {
        self.with(folder, IGNORE_FILES.iter().map(|name| folder.join(name)))
    }

    fn with(&self, folder: &Path, files: impl Iterator<Item = std::path::PathBuf>) -> Ignores {
        let mut builder = GitignoreBuilder::new(folder);
        for file in files.filter(|file| file.is_file()) {
            // Like git, skip the lines that are not patterns.
            builder.add(file);
        }
        match builder.build() {
            Ok(rules) if !rules.is_empty() => Ignores(Some(Arc::new((rules, self.clone())))),
            _ => self.clone(),
        }
    }

    pub fn ignores(&self, path: &Path, is_folder: bool) -> bool {
        self.0.as_deref().is_some_and(|(rules, outer)| match rules.matched(path, is_folder) {
            ignore::Match::None => outer.ignores(path, is_folder),
            decided => decided.is_ignore(),
        })
    }
}
