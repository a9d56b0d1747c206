//! ty. It calls a file clean that its configuration leaves out, even one that is open.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::Deserialize;

use super::environment;
use super::notebooks::{is_module, open_unlisted};
use crate::client::answer::{Diagnostic, Severity};
use crate::client::requests::diagnostics::{self, Subject};
use crate::client::{Lease, SyncRules};
use crate::config::launch::LaunchPlan;
use crate::dialect::plain::{Dialect, Search, diagnose_unless};
use crate::error::Result;
use crate::fate::{Caveat, Fate};
use crate::workspace::Workspace;
use crate::workspace::store::user_folder;
use crate::workspace::text::Text;
use crate::workspace::tree::Change;

/// The folders that ty leaves out at any depth, unless told otherwise.
const DEFAULT_EXCLUDES: &str = ".bzr .direnv .eggs .git .git-rewrite .hg .mypy_cache .nox .pants.d .pytype \
    .ruff_cache .svn .tox .venv __pypackages__ _build buck-out dist node_modules venv";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Options {
    src: Sources,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Sources {
    include: Option<Vec<String>>,
    exclude: Vec<String>,
}

#[derive(Deserialize)]
struct Pyproject {
    tool: Tools,
}

#[derive(Deserialize)]
struct Tools {
    ty: Options,
}

/// The files that ty checks.
/// Its patterns are those of a `.gitignore`, but all anchored at the project's folder.
struct Selection {
    folder: PathBuf,
    include: Option<Gitignore>,
    exclude: Gitignore,
}

pub struct Ty {
    launch: Arc<LaunchPlan>,
    /// A change to the configuration restarts the server.
    selection: OnceLock<Selection>,
}

fn user_file() -> PathBuf {
    user_folder("XDG_CONFIG_HOME", ".config").with_file_name("ty/ty.toml")
}

impl Selection {
    /// ty itself reports a file that cannot be parsed.
    fn of(root: &Path) -> Selection {
        let in_folder = |folder: &Path| {
            let options = read(&folder.join("ty.toml"));
            options
                .or_else(|| read::<Pyproject>(&folder.join("pyproject.toml")).map(|project| project.tool.ty))
        };
        let found = root.ancestors().find_map(|folder| Some((folder, in_folder(folder)?)));
        let (folder, Options { src: own }) = found.unwrap_or((root, Options::default()));
        let Options { src: user } = read(&user_file()).unwrap_or_default();

        let defaults = DEFAULT_EXCLUDES.split_whitespace().map(|name| format!("**/{name}/"));
        let include =
            [user.include, own.include].into_iter().flatten().reduce(|first, more| [first, more].concat());
        Selection {
            folder: folder.to_owned(),
            include: include.map(|patterns| anchored(folder, patterns.into_iter())),
            exclude: anchored(folder, defaults.chain(user.exclude).chain(own.exclude)),
        }
    }

    fn selects(&self, file: &Path) -> bool {
        let Ok(inner) = file.strip_prefix(&self.folder) else { return true };
        let matches = |patterns: &Gitignore| patterns.matched_path_or_any_parents(inner, false).is_ignore();
        self.include.as_ref().is_none_or(matches) && !matches(&self.exclude)
    }
}

fn read<T: serde::de::DeserializeOwned>(file: &Path) -> Option<T> {
    toml::from_str(Text::read(file).ok()?.as_str()).ok()
}

fn anchored(folder: &Path, patterns: impl Iterator<Item = String>) -> Gitignore {
    let mut builder = GitignoreBuilder::new(folder);
    for pattern in patterns {
        let (sign, pattern) = pattern.strip_prefix('!').map_or(("", pattern.as_str()), |rest| ("!", rest));
        let pattern = match pattern.trim_start_matches("./") {
            "" | "." => "**",
            pattern => pattern,
        };
        let _ = builder.add_line(None, &format!("{sign}/{pattern}"));
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

impl Ty {
    pub fn new(launch: &Arc<LaunchPlan>) -> Ty {
        Ty { launch: launch.clone(), selection: OnceLock::new() }
    }

    fn selects(&self, file: &Path) -> bool {
        self.selection.get_or_init(|| Selection::of(&self.launch.root)).selects(file)
    }
}

impl SyncRules for Ty {
    fn follow_inputs(&self, workspace: &Workspace, since: SystemTime) {
        workspace.want_file(&user_file(), since);
    }

    fn needs_restart(&self, path: &Path, _: Change, _: bool) -> bool {
        path.ends_with("ty/ty.toml") && path == user_file()
    }
}

impl Dialect for Ty {
    fn prepare_search(&self, lease: &Lease, search: &Search) -> Result<Option<Caveat>> {
        open_unlisted(lease, search, is_module)?;
        Ok(None)
    }

    fn defects(&self, _: &Lease) -> Result<Vec<String>> {
        Ok(environment::defects(&self.launch))
    }

    fn diagnose(
        &self,
        lease: &Lease,
        subjects: &[Subject],
        _: Severity,
    ) -> Result<Vec<Fate<Vec<Diagnostic>>>> {
        let excluded = || {
            Fate::Excluded("ty's configuration leaves it out; see its `src.include` and `src.exclude`".into())
        };
        let fate = |subject: &Subject| if self.selects(&subject.path) { None } else { Some(excluded()) };
        let settled = subjects.iter().map(fate).collect();
        diagnose_unless(subjects, settled, |rest| diagnostics::diagnose(lease, rest))
    }
}
