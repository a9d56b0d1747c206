//! Finding and parsing config files.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::entry::Entry;
use super::key::Key;
use super::placeholders::{Filler, quote_bare};
use super::yaml;
use crate::error::{Code, Result};
use crate::workspace::store::user_folder;
use crate::workspace::text::{Text, read_bytes};
use crate::workspace::{git, paths};

const MAX_CONFIG_BYTES: u64 = 1 << 20;

pub struct ConfigFile {
    pub path: PathBuf,
    /// False for what came with the project.
    pub trusted: bool,
}

pub enum Contents {
    /// `"lsp": false`.
    AllDisabled,
    Entries(Vec<Entry>),
}

/// In the order in which they apply.
pub fn find(
    workspace: &Path,
    working_directory: &Path,
    explicit: Option<&Path>,
    warnings: &mut Vec<String>,
) -> Vec<ConfigFile> {
    // A symlink in a stranger's project must not get a file of the user's read.
    let mut stays_inside = |path: &Path| {
        let is_inside = paths::real(path).starts_with(workspace);
        if !is_inside {
            warnings.push(format!("{}: not read, since it leads out of the workspace", path.display()));
        }
        is_inside
    };
    let mut candidates = Vec::new();
    let mut folders = vec![workspace, working_directory];
    folders.dedup();
    for folder in folders {
        candidates
            .extend(["opencode.json", "opencode.jsonc", ".opencode/lsp.json"].map(|name| folder.join(name)));
        let aura = folder.join(".aura/config/lsp");
        if aura.is_dir() && stays_inside(&aura) {
            candidates.extend(aura_files(&aura));
        }
    }
    let user = user_folder("XDG_CONFIG_HOME", ".config").join("servers.json");
    let mut found = Vec::new();
    for path in [user.clone()].into_iter().chain(candidates) {
        if !path.exists() || explicit == Some(&path) {
            continue;
        }
        let trusted = path == user && !git::came_with(workspace, &path);
        if trusted || stays_inside(&path) {
            found.push(ConfigFile { path, trusted });
        }
    }
    // A file that the user names is theirs, wherever it lies.
    found.extend(explicit.map(|path| ConfigFile { path: path.to_owned(), trusted: true }));
    found
}

fn aura_files(folder: &Path) -> Vec<PathBuf> {
    let walk = ignore::WalkBuilder::new(folder).standard_filters(false).sort_by_file_name(Ord::cmp).build();
    let is_config = |path: &PathBuf| {
        is_yaml(path) && !path.file_name().unwrap_or_default().to_string_lossy().contains(".example.")
    };
    walk.flatten().map(ignore::DirEntry::into_path).filter(is_config).collect()
}

fn is_yaml(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| ["yaml", "yml"].iter().any(|yaml| extension.eq_ignore_ascii_case(yaml)))
}

impl ConfigFile {
    /// Such a file is OpenCode's own, of which only the servers under `lsp` concern us.
    fn is_opencode(&self) -> bool {
        self.path.file_stem().is_some_and(|stem| stem == "opencode")
    }

    pub fn read(&self, warnings: &mut Vec<String>) -> Result<Contents> {
        let read = read_bytes(&self.path, MAX_CONFIG_BYTES).and_then(|bytes| Text::decode(bytes, &self.path));
        let text = read.map_err(|error| {
            if error.code == Code::TooLarge { error } else { Code::ConfigError.because(error) }
        })?;
        let top = Key { file: &self.path, text: &text, keys: Vec::new() };
        let mut document = match self.parse(text.as_str())? {
            Value::Null => Map::new(),
            Value::Object(document) => document,
            _ => return Err(top.error("expected a map from server names to their entries")),
        };
        let nested = match document.remove("lsp") {
            Some(Value::Object(nested)) => nested,
            // In OpenCode's file this turns off OpenCode's own servers, as one does who adopts lspipe.
            Some(Value::Bool(false)) if !self.is_opencode() => return Ok(Contents::AllDisabled),
            Some(Value::String(switch)) if self.is_opencode() && switch.ends_with('}') => Map::new(),
            None | Some(Value::Null | Value::Bool(_)) => Map::new(),
            Some(other) => return Err(top.at("lsp").expected("true, false or a map of servers", &other)),
        };
        document.retain(|key, _| !self.is_opencode() && key != "$schema");
        let mut placed: Vec<_> = document.iter().map(|(name, fields)| (top.at(name), fields)).collect();
        placed.extend(nested.iter().map(|(name, fields)| (top.at("lsp").at(name), fields)));
        placed.sort_by_cached_key(|(place, _)| place.line());

        let folder = self.path.parent().unwrap_or(&self.path);
        let mut filler = Filler { folder, room: MAX_CONFIG_BYTES as usize };
        let mut entries = Vec::new();
        for (place, written) in placed {
            let mut fields = written.clone();
            if self.is_opencode() {
                filler.fill(&mut fields).map_err(|cause| place.error(cause))?;
            }
            let mut entry = Entry::read(&place, &fields, self.trusted, warnings)?;
            if fields != *written {
                entry.with_placeholders = Some(written.clone());
            }
            entries.push(entry);
        }
        Ok(Contents::Entries(entries))
    }

    fn parse(&self, text: &str) -> Result<Value> {
        let parsed = if is_yaml(&self.path) {
            yaml::parse(text)
        } else if self.is_opencode() {
            parse_json(&quote_bare(text))
        } else {
            parse_json(text)
        };
        parsed.map_err(|(line, cause)| {
            Code::ConfigError.because(format!("{}:{line}: {cause}", self.path.display()))
        })
    }
}

/// A failure is a line, counted from 1, and a cause.
fn parse_json(text: &str) -> Result<Value, (usize, String)> {
    let strict = jsonc_parser::ParseOptions { allow_missing_commas: false, ..Default::default() };
    jsonc_parser::parse_to_serde_value(text, &strict)
        .map_err(|cause| (cause.line_display(), cause.kind().to_string()))
}
