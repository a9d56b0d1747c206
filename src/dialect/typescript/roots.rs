//! The files that a project's config lists, and that it therefore holds whoever imports them.
//!
//! What must hold: a file is called a root only if it is one. In doubt, it is not.

use std::path::{Path, PathBuf};

use globset::{GlobSet, GlobSetBuilder};
use serde::Deserialize;

use super::projects::configs_above;
use super::unchecked::is_plain_script;
use crate::config::marker::glob;
use crate::workspace::paths::resolved;
use crate::workspace::text::Text;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    extends: serde_json::Value,
    files: Option<Vec<String>>,
    include: Option<Vec<String>>,
    exclude: Option<Vec<String>>,
    references: Vec<Reference>,
}

#[derive(Deserialize)]
struct Reference {
    path: String,
}

struct Selection {
    home: PathBuf,
    include: GlobSet,
    exclude: GlobSet,
}

/// The roots that all projects which list one file have in common.
pub struct Roots {
    selections: Vec<Selection>,
    /// A plain script is a root only where they are allowed.
    with_scripts: bool,
}

impl Roots {
    /// For the nearest config and those that it references. `None` if no config lies above the file.
    pub fn beside(file: &Path, workspace: &Path) -> Option<Roots> {
        let nearest = configs_above(file, workspace).next()?;
        let mut configs = vec![nearest.clone()];
        for Reference { path } in read(&nearest).unwrap_or_default().references {
            let path = resolved(nearest.parent()?, path);
            configs.push(if path.is_dir() { path.join("tsconfig.json") } else { path });
        }
        let mut selections: Vec<_> = configs.iter().filter_map(|config| Selection::of(config)).collect();
        selections.retain(|selection| selection.lists(file));
        Some(Roots { selections, with_scripts: is_plain_script(file) })
    }

    pub fn holds(&self, file: &Path) -> bool {
        !self.selections.is_empty()
            && (self.with_scripts || !is_plain_script(file))
            && self.selections.iter().all(|selection| selection.lists(file))
    }

    /// Whether it may be a root of one of the projects.
    pub fn any_lists(&self, file: &Path) -> bool {
        self.selections.iter().any(|selection| selection.lists(file))
    }
}

impl Selection {
    fn of(config: &Path) -> Option<Selection> {
        let home = config.parent()?;
        let (mut files, mut include, mut exclude) = (None, None, None);
        let (mut waiting, mut seen) = (vec![config.to_owned()], Vec::<PathBuf>::new());
        while let Some(config) = waiting.pop() {
            let (folder, settings) = (config.parent()?, read(&config)?);
            let absolute = |written: Vec<String>| patterns(folder, home, &written);
            files = files.or_else(|| settings.files.map(absolute));
            include = include.or_else(|| settings.include.map(absolute));
            exclude = exclude.or_else(|| settings.exclude.map(absolute));
            let bases = settings.extends.as_array().cloned().unwrap_or_else(|| vec![settings.extends]);
            // A package's config lists no files of the project.
            let own = bases.iter().filter_map(|base| base.as_str()).filter(|base| base.starts_with('.'));
            for base in own.map(|base| resolved(folder, base)) {
                let base = if base.is_file() { base } else { base.with_added_extension("json") };
                if !seen.contains(&base) {
                    seen.push(base.clone());
                    waiting.push(base);
                }
            }
        }
        if files.is_none() && include.is_none() {
            include = Some(patterns(home, home, &[".".to_owned()]));
        }
        let mut include = include.unwrap_or_default();
        for pattern in &mut include {
            let names_a_folder =
                !pattern.rsplit('/').next()?.contains(['.', '*', '?']) || Path::new(pattern).is_dir();
            if names_a_folder {
                pattern.push_str("/**/*");
            }
        }
        Some(Selection {
            home: home.to_owned(),
            include: compile(files.into_iter().flatten().chain(include))?,
            exclude: compile(exclude.into_iter().flatten())?,
        })
    }

    fn lists(&self, file: &Path) -> bool {
        let is_hidden =
            |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        // Wildcards pass over names that begin with a dot.
        let is_hidden_inside =
            file.ancestors().take_while(|path| !self.home.starts_with(path)).any(is_hidden);
        self.include.is_match(file)
            && !is_hidden_inside
            && !file.ancestors().any(|path| self.exclude.is_match(path))
    }
}

fn read(config: &Path) -> Option<Settings> {
    jsonc_parser::parse_to_serde_value(Text::read(config).ok()?.as_str(), &Default::default()).ok()
}

/// Globs for absolute paths. Only `*` and `?` are special.
fn patterns(folder: &Path, home: &Path, written: &[String]) -> Vec<String> {
    let absolute = |pattern: &String| {
        let (base, pattern) =
            pattern.strip_prefix("${configDir}/").map_or((folder, &**pattern), |rest| (home, rest));
        let escaped = pattern.replace('[', "[[]").replace('{', "[{]");
        resolved(globset::escape(&base.to_string_lossy()).as_ref(), escaped).to_string_lossy().into_owned()
    };
    written.iter().map(absolute).collect()
}

fn compile(patterns: impl Iterator<Item = String>) -> Option<GlobSet> {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        set.add(glob(&pattern).ok()?);
    }
    set.build().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn roots_follow_references_and_what_a_config_extends() {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path();
        for (name, text) in [
            (
                "tsconfig.json",
                r#"{"files": [], "references": [{"path": "./app.json"}, {"path": "./node.json"}]}"#,
            ),
            ("app.json", r#"{"extends": ["kit/base", "./base"], "include": ["src", "flat/*"]}"#),
            ("base.json", r#"{"include": ["other"], "exclude": ["**/*.test.ts", "src/old"]}"#),
            ("node.json", r#"{"files": ["vite.ts"]}"#),
        ] {
            std::fs::write(root.join(name), text).unwrap();
        }
        let all = "src/x/b.ts src/b.test.ts src/old/b.ts src/.x/b.ts src/b.js \
                   flat/b.ts flat/x/b.ts other/b.ts vite.ts";
        let beside = |file: &str| {
            let roots = Roots::beside(&root.join(file), root).unwrap();
            Vec::from_iter(all.split(' ').filter(|other| roots.holds(&root.join(other)))).join(" ")
        };
        assert_eq!(
            ["src/a.ts", "vite.ts", "other/a.ts"].map(beside),
            ["src/x/b.ts flat/b.ts", "vite.ts", ""]
        );
    }
}
