//! pyright. It searches and lists only the files that its configuration selects, and those that are open.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use globset::{GlobSet, GlobSetBuilder};
use serde::Deserialize;

use super::environment;
use super::notebooks::{is_module, open_unlisted};
use crate::client::answer::Location;
use crate::client::requests::navigate;
use crate::client::{Document, Lease, Reach, SyncRules, await_ready};
use crate::config::launch::LaunchPlan;
use crate::config::marker::{glob, upwards};
use crate::dialect::plain::{Dialect, Search, exclude};
use crate::error::Result;
use crate::fate::{Caveat, Fates};
use crate::workspace::paths;
use crate::workspace::paths::resolved;
use crate::workspace::text::Text;
use crate::workspace::tree::Change;
use crate::workspace::words::word_at;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    include: Vec<String>,
    exclude: Option<Vec<String>>,
    extends: Option<String>,
}

#[derive(Deserialize)]
struct Pyproject {
    tool: Tools,
}

#[derive(Deserialize)]
struct Tools {
    pyright: Option<Settings>,
    basedpyright: Option<Settings>,
}

/// The files that a project's configuration selects.
struct Selection {
    root: PathBuf,
    include: Option<GlobSet>,
    exclude: Option<GlobSet>,
}

pub struct Pyright {
    launch: Arc<LaunchPlan>,
    /// A change to the configuration restarts the server.
    selection: OnceLock<Selection>,
}

impl Selection {
    /// Pyright itself reports a file that cannot be parsed.
    fn of(launch: &LaunchPlan) -> Selection {
        let mut selection = Selection { root: launch.root.clone(), include: None, exclude: None };
        let candidates = upwards(&launch.root, &launch.workspace)
            .flat_map(|folder| ["pyrightconfig.json", "pyproject.toml"].map(|name| folder.join(name)));
        let with_settings = |file: PathBuf| read(&file, launch).map(|settings| (file, settings));
        let mut next = candidates.filter_map(with_settings).next();
        // Files may extend each other.
        let mut seen = Vec::new();
        while let Some((file, settings)) = next.filter(|(file, _)| !seen.contains(file)) {
            let folder = file.parent().unwrap_or(&launch.root);
            if selection.include.is_none() && !settings.include.is_empty() {
                selection.include = Some(patterns(folder, &settings.include));
            }
            if selection.exclude.is_none() {
                selection.exclude = settings.exclude.map(|written| patterns(folder, &written));
            }
            next = settings.extends.and_then(|base| with_settings(paths::real(&folder.join(base))));
            seen.push(file);
        }
        selection
    }

    fn selects(&self, file: &Path) -> bool {
        let covers = |patterns: &GlobSet| file.ancestors().any(|part| patterns.is_match(part));
        let inner = file.strip_prefix(&self.root).unwrap_or(Path::new(""));
        let is_hidden = inner.iter().any(|name| name.as_encoded_bytes().starts_with(b"."));
        self.include.as_ref().is_none_or(covers) && !is_hidden && !self.exclude.as_ref().is_some_and(covers)
    }
}

fn read(file: &Path, launch: &LaunchPlan) -> Option<Settings> {
    let text = Text::read(file).ok()?;
    if file.extension()? != "toml" {
        let value: serde_json::Value =
            jsonc_parser::parse_to_serde_value(text.as_str(), &Default::default()).ok()?;
        return Settings::deserialize(&value).ok();
    }
    let Tools { pyright, basedpyright } = toml::from_str::<Pyproject>(text.as_str()).ok()?.tool;
    // The fork reads either table, and pyright only its own.
    if launch.config.spec.name == "basedpyright" { basedpyright.or(pyright) } else { pyright }
}

/// Globs for absolute paths. To pyright only `*` and `?` are special, and a backslash is a slash.
fn patterns(folder: &Path, written: &[String]) -> GlobSet {
    let mut set = GlobSetBuilder::new();
    for pattern in written {
        let escaped = pattern.replace('\\', "/").replace('[', "[[]").replace('{', "[{]");
        let whole = resolved(globset::escape(&folder.to_string_lossy()).as_ref(), escaped);
        if let Ok(glob) = glob(&whole.to_string_lossy()) {
            set.add(glob);
        }
    }
    set.build().unwrap_or_default()
}

impl Pyright {
    pub fn new(launch: &Arc<LaunchPlan>) -> Pyright {
        Pyright { launch: launch.clone(), selection: OnceLock::new() }
    }

    fn selects(&self, file: &Path) -> bool {
        self.selection.get_or_init(|| Selection::of(&self.launch)).selects(file)
    }

    fn lists(&self, file: &Path) -> bool {
        is_module(file) && self.selects(file)
    }
}

impl SyncRules for Pyright {
    /// It takes a source on one of its search paths for part of a library,
    /// and reads those again only after a long pause.
    fn needs_restart(&self, path: &Path, _: Change, watched: bool) -> bool {
        watched && !path.starts_with(&self.launch.root) && self.launch.config.handles(path)
    }
}

impl Dialect for Pyright {
    fn prepare_search(&self, lease: &Lease, search: &Search) -> Result<Option<Caveat>> {
        open_unlisted(lease, search, |file| self.lists(file))?;
        Ok(None)
    }

    /// For a keyword argument it gives the whole parameter, with its type and its default.
    fn definitions(
        &self,
        lease: &Lease,
        document: &Document,
        offsets: &[usize],
    ) -> Result<Vec<Vec<Location>>> {
        let (text, mut found) = (document.text.as_str(), navigate::definitions(lease, document, offsets)?);
        for (offset, definitions) in offsets.iter().zip(&mut found) {
            let Some(name) = word_at(text, *offset).map(|range| &text[range]) else { continue };
            for at in definitions {
                let spanned = at.spanned();
                if spanned.strip_prefix(name).is_some_and(|rest| rest.trim_start().starts_with([':', '='])) {
                    (at.end_line, at.end_character) = (at.line, at.character + name.chars().count());
                }
            }
        }
        Ok(found)
    }

    fn defects(&self, _: &Lease) -> Result<Vec<String>> {
        Ok(environment::defects(&self.launch))
    }

    fn left_out(&self, _: &Lease, files: &[PathBuf]) -> Result<Fates> {
        Ok(exclude(files.iter().filter(|file| !self.selects(file)), "pyright's configuration leaves it out"))
    }

    fn may_stay_closed(&self, lease: &Lease, files: &[PathBuf]) -> Result<Vec<bool>> {
        // It calls a closed file clean unless it has listed it.
        await_ready(lease, Reach::Project)?;
        Ok(files.iter().map(|file| self.lists(file)).collect())
    }
}
