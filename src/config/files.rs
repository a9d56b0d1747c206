//! Finding and parsing config files.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::entry::{Entry, Place};
use crate::error::{Code, Result};
use crate::workspace::store::user_folder;
use crate::workspace::text::{Text, read_bytes};

const MAX_CONFIG_BYTES: u64 = 1 << 20;

pub struct ConfigFile {
    path: PathBuf,
    /// False for what came with the project.
    trusted: bool,
}

pub enum Contents {
    /// OpenCode's `"lsp": false`.
    AllDisabled,
    Entries(Vec<Entry>),
}

/// In the order in which they apply.
pub fn find(workspace: &Path, working_directory: &Path, explicit: Option<&Path>) -> Vec<ConfigFile> {
    let user = user_folder("XDG_CONFIG_HOME", ".config").join("servers.json");
    let mut found = vec![ConfigFile { path: user, trusted: true }];
    for folder in [workspace].into_iter().chain((working_directory != workspace).then_some(working_directory))
    {
        let opencode =
            ["opencode.json", "opencode.jsonc", ".opencode/lsp.json"].map(|name| folder.join(name));
        let paths = opencode.into_iter().chain(aura_files(&folder.join(".aura/config/lsp")));
        found.extend(paths.map(|path| ConfigFile { path, trusted: false }));
    }
    // A file that the user names is theirs, wherever it lies.
    found.retain(|file| file.path.exists() && explicit != Some(&file.path));
    found.extend(explicit.map(|path| ConfigFile { path: path.to_owned(), trusted: true }));
    found
}

fn aura_files(folder: &Path) -> Vec<PathBuf> {
    if !folder.is_dir() {
        return Vec::new();
    }
    let walk = ignore::WalkBuilder::new(folder)
        .standard_filters(false)
        .sort_by_file_name(Ord::cmp)
        .build()
        .flatten();
    let is_config = |path: &PathBuf| {
        is_yaml(path) && !path.file_name().unwrap_or_default().to_string_lossy().contains(".example.")
    };
    walk.map(ignore::DirEntry::into_path).filter(is_config).collect()
}

fn is_yaml(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| ["yaml", "yml"].iter().any(|yaml| extension.eq_ignore_ascii_case(yaml)))
}

impl ConfigFile {
    pub fn read(&self, warnings: &mut Vec<String>) -> Result<Contents> {
        let read = read_bytes(&self.path, MAX_CONFIG_BYTES).and_then(|bytes| Text::decode(bytes, &self.path));
        let text = read.map_err(|error| {
            if error.code == Code::TooLarge { error } else { Code::ConfigError.because(error) }
        })?;
        let top = Place { file: &self.path, text: &text, keys: Vec::new() };
        let mut document = match self.parse(text.as_str())? {
            Value::Null => return Ok(Contents::Entries(Vec::new())),
            Value::Object(document) => document,
            _ => return Err(top.error("expected a map from server names to their entries")),
        };
        let shared_with_opencode = self.path.file_stem().is_some_and(|stem| stem == "opencode");
        let nested = match document.remove("lsp") {
            Some(Value::Bool(false)) => return Ok(Contents::AllDisabled),
            Some(Value::Object(nested)) => nested,
            None | Some(Value::Null | Value::Bool(true)) => Default::default(),
            Some(_) => return Err(top.at("lsp").error("expected true, false or a map of servers")),
        };
        document.retain(|key, _| !shared_with_opencode && key != "$schema");
        let placed = document.iter().map(|(name, fields)| (top.at(name), fields));
        let placed = placed.chain(nested.iter().map(|(name, fields)| (top.at("lsp").at(name), fields)));
        let mut placed: Vec<_> = placed.collect();
        placed.sort_by_cached_key(|(place, _)| place.line());
        let entries = placed.iter().map(|(place, fields)| Entry::read(place, fields, self.trusted, warnings));
        entries.collect::<Result<_>>().map(Contents::Entries)
    }

    fn parse(&self, text: &str) -> Result<Value> {
        let wrong = |line: usize, cause: &dyn std::fmt::Display| {
            Code::ConfigError.because(format!("{}:{line}: {cause}", self.path.display()))
        };
        if is_yaml(&self.path) {
            let parsed = yaml_serde::from_str(text).and_then(|mut yaml: yaml_serde::Value| {
                yaml.apply_merge()?;
                yaml_serde::from_value(yaml)
            });
            parsed.map_err(|cause| wrong(cause.location().map_or(1, |at| at.line()), &cause))
        } else {
            let strict = jsonc_parser::ParseOptions { allow_missing_commas: false, ..Default::default() };
            jsonc_parser::parse_to_serde_value(text, &strict)
                .map_err(|cause| wrong(cause.line_display(), cause.kind()))
        }
    }
}
