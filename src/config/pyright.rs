//! The files that a project's pyright configuration selects.

use std::path::{Path, PathBuf};

use globset::{GlobSet, GlobSetBuilder};
use serde::Deserialize;
use serde_json::Value;

use super::launch::LaunchPlan;
use super::marker::{glob, upwards};
use crate::workspace::text::Text;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    include: Vec<String>,
    exclude: Option<Vec<String>>,
    extends: Option<String>,
}

/// Patterns, with the folder that they are relative to.
struct Patterns(PathBuf, GlobSet);

impl Patterns {
    fn new(folder: &Path, patterns: &[String]) -> Patterns {
        let mut set = GlobSetBuilder::new();
        for pattern in patterns {
            // Only `*` and `?` are special to pyright.
            let literal = pattern
                .trim_start_matches("./")
                .trim_end_matches('/')
                .replace('[', "[[]")
                .replace('{', "[{]");
            glob(if matches!(literal.as_str(), "." | "") { "**" } else { &literal })
                .into_iter()
                .for_each(|glob| _ = set.add(glob));
        }
        Patterns(folder.to_owned(), set.build().unwrap_or_default())
    }

    fn cover(&self, file: &Path) -> bool {
        crate::workspace::paths::relative(file, &self.0)
            .ancestors()
            .any(|part| !part.as_os_str().is_empty() && self.1.is_match(part))
    }
}

pub struct Selection {
    root: PathBuf,
    include: Option<Patterns>,
    exclude: Option<Patterns>,
}

impl Selection {
    /// Pyright itself reports a file that cannot be parsed.
    pub fn of(LaunchPlan { root, workspace, .. }: &LaunchPlan) -> Selection {
        let mut selection = Selection { root: root.to_owned(), include: None, exclude: None };
        let mut next = upwards(root, workspace)
            .flat_map(|folder| ["pyrightconfig.json", "pyproject.toml"].map(|name| folder.join(name)))
            .find(|file| read(file).is_some());
        // A bound, since files may extend each other.
        for _ in 0..8 {
            let Some((file, settings)) =
                next.take().and_then(|file| read(&file).map(|settings| (file, settings)))
            else {
                break;
            };
            let folder = file.parent().unwrap_or(root);
            selection.include = selection
                .include
                .or_else(|| (!settings.include.is_empty()).then(|| Patterns::new(folder, &settings.include)));
            selection.exclude = selection
                .exclude
                .or_else(|| settings.exclude.map(|patterns| Patterns::new(folder, &patterns)));
            next = settings.extends.map(|base| crate::workspace::paths::real(&folder.join(base)));
        }
        selection
    }

    pub fn selects(&self, file: &Path) -> bool {
        let is_hidden = || {
            file.strip_prefix(&self.root)
                .is_ok_and(|inner| inner.iter().any(|name| name.as_encoded_bytes().starts_with(b".")))
        };
        self.include.as_ref().is_none_or(|include| include.cover(file))
            && !is_hidden()
            && !self.exclude.as_ref().is_some_and(|exclude| exclude.cover(file))
    }
}

fn read(file: &Path) -> Option<Settings> {
    let text = Text::read(file).ok()?;
    let settings = if file.extension()? == "toml" {
        let mut project: Value = toml::from_str(text.as_str()).ok()?;
        let tools = project.get_mut("tool")?.as_object_mut()?;
        tools.remove("pyright").or_else(|| tools.remove("basedpyright"))?
    } else {
        jsonc_parser::parse_to_serde_value(text.as_str(), &Default::default()).ok()?
    };
    Settings::deserialize(&settings).ok()
}
