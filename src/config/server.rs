//! The one model of a server, and how the fields of a config entry are laid over it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};

use super::catalogue::{CATALOGUE, ServerSpec};
use super::entry::Entry;
use super::grant::Grant;
use super::marker::Marker;
use super::options;
use super::script::program_name;

#[derive(Clone, Debug, PartialEq)]
pub struct ServerConfig {
    pub name: String,
    /// What the catalogue says of its program.
    pub spec: &'static ServerSpec,
    pub command: Vec<String>,
    pub files: Files,
    pub roots: Vec<Marker>,
    pub workspace_roots: &'static [Marker],
    pub start_markers: Vec<Marker>,
    /// These three hold only what config files set.
    pub settings: Value,
    pub init_options: Value,
    pub env: BTreeMap<String, String>,
    pub priority: f64,
    pub disabled: bool,
    /// Those of its languages that are disabled, while it may serve the others.
    pub(super) disabled_languages: Vec<String>,
    /// The config file that last disabled it, or some of its languages.
    pub(super) disabled_by: Option<PathBuf>,
    pub timeout: Duration,
    pub interest: Interest,
    /// Whether it is the one main server of its languages, rather than one that runs beside it.
    pub main: bool,
    pub config_file: Option<PathBuf>,
    /// The file that gave its command, and the program as written there.
    pub(super) chosen_by: Option<(PathBuf, String)>,
    /// What the project asks for that needs the user's trust.
    pub asks: Vec<Grant>,
}

/// How much the config files care for this server.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Interest {
    None,
    /// Its entry changes a field, so it is tried before its equivalents.
    Adjusted,
    /// Its entry gives its command, so no equivalent stands in for it.
    Chosen,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Files {
    Languages(&'static [String]),
    /// Lower-case extensions, file names or languages; empty for every file.
    Types(Vec<String>),
}

impl Files {
    pub(super) fn of_types(types: &[String]) -> Files {
        Files::Types(types.iter().map(|name| name.to_lowercase()).collect())
    }

    /// `language` is the name and id of the file's language.
    pub(super) fn hold(&self, path: &Path, language: Option<(&str, &str)>) -> bool {
        match self {
            Files::Languages(names) => language.is_some_and(|(name, _)| names.iter().any(|own| own == name)),
            Files::Types(types) => {
                let file = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
                let fits = |wanted: &String| {
                    let extension = wanted.trim_start_matches(['*', '.']);
                    file.strip_suffix(extension).is_some_and(|stem| stem.is_empty() || stem.ends_with('.'))
                        || language.is_some_and(|(name, id)| wanted == name || wanted == id)
                };
                types.is_empty() || types.iter().any(fits)
            }
        }
    }
}

impl ServerConfig {
    pub fn built_in() -> Vec<ServerConfig> {
        CATALOGUE.servers.iter().map(ServerConfig::of).collect()
    }

    pub(super) fn of(spec: &'static ServerSpec) -> ServerConfig {
        ServerConfig {
            name: spec.name.clone(),
            spec,
            command: spec.command.clone(),
            files: Files::Languages(&spec.languages),
            roots: spec.roots.clone(),
            workspace_roots: &spec.workspace_roots,
            start_markers: Vec::new(),
            settings: Value::Null,
            init_options: Value::Null,
            env: BTreeMap::new(),
            priority: 0.0,
            disabled: false,
            disabled_languages: Vec::new(),
            disabled_by: None,
            timeout: Duration::from_secs(spec.start_seconds.unwrap_or(30)),
            interest: Interest::None,
            main: !spec.linter,
            config_file: None,
            chosen_by: None,
            asks: Vec::new(),
        }
    }

    pub fn handles(&self, path: &Path) -> bool {
        self.handles_as(path, CATALOGUE.language_of(path).map(|(language, id)| (language.name.as_str(), id)))
    }

    /// As `handles`, given the name and id of the file's language.
    pub fn handles_as(&self, path: &Path, language: Option<(&str, &str)>) -> bool {
        let is_disabled =
            language.is_some_and(|(name, _)| self.disabled_languages.iter().any(|off| off == name));
        !is_disabled && self.files.hold(path, language)
    }

    /// Whether its files can import one of this file's language.
    pub fn is_of_its_family(&self, file: &Path) -> bool {
        let mut languages = self.spec.languages.iter().filter_map(|name| CATALOGUE.language(name));
        let family = CATALOGUE.family_of(file);
        !self.spec.single_file
            && languages.any(|own| family == Some(own.family.as_ref().unwrap_or(&own.name)))
    }

    /// Whether its diagnostics go by the text that this file has on disk, whatever it is shown.
    pub fn reads_from_disk(&self, file: &Path) -> bool {
        if self.handles(file) { self.spec.diagnoses_saved_text } else { self.is_of_its_family(file) }
    }

    pub fn serves_language(&self, name: &str) -> bool {
        matches!(self.files, Files::Languages(names) if names.iter().any(|own| own == name))
    }

    pub(super) fn lay(&mut self, entry: &Entry, interest: Interest) {
        if let Some(command) = &entry.command {
            self.command.clone_from(command);
        }
        if let Some(args) = &entry.args {
            self.command.truncate(entry.command.as_ref().map_or(1, Vec::len));
            self.command.extend_from_slice(args);
        }
        // A known program named alone is meant as a server, and may need arguments to be one.
        if let ([program], [known, arguments @ ..]) = (&self.command[..], &self.spec.command[..])
            && program_name(program) == program_name(known)
        {
            self.command.extend_from_slice(arguments);
        }
        if let Some(types) = &entry.file_types {
            self.files = Files::of_types(types);
        }
        if let Some(roots) = &entry.roots {
            self.roots.clone_from(roots);
            self.workspace_roots = &[];
        }
        if let Some(markers) = &entry.start_markers {
            self.start_markers.clone_from(markers);
        }
        options::merge(&mut self.settings, &entry.settings);
        options::merge(&mut self.init_options, &entry.init_options);
        self.env.extend(entry.env.clone());
        self.priority = entry.priority.unwrap_or(self.priority);
        self.disabled = entry.disabled.unwrap_or(self.disabled && entry.command.is_none());
        if entry.disabled == Some(true) {
            self.disabled_by = Some(entry.file.clone());
        }
        if let Some(program) = entry.written_program() {
            self.disabled_languages.clear();
            self.chosen_by = Some((entry.file.clone(), program));
        }
        self.timeout = entry.timeout.unwrap_or(self.timeout);
        self.interest = self.interest.max(interest);
        self.config_file = Some(entry.file.clone());
        if !entry.trusted {
            self.asks.extend(self.risk_of(entry));
        }
    }

    /// The fields of an entry, already laid over this server, that could name a program.
    fn risk_of(&self, entry: &Entry) -> Option<Grant> {
        let grant = |fields: &Value| {
            Some(Grant { file: entry.file.clone(), asks: json!({ &entry.name: fields }).to_string() })
        };
        // Even a harmless option could make a server repeat a secret.
        if let Some(written) = &entry.with_placeholders {
            return grant(written);
        }
        let spec = self.spec;
        let mut risky = serde_json::Map::new();
        let essential = self
            .command
            .iter()
            .filter(|word| !spec.harmless_args.contains(word) || spec.command.contains(word));
        if (entry.command.is_some() || entry.args.is_some())
            && (!essential.eq(&spec.command) || self.command.first() != spec.command.first())
        {
            let program = self.chosen_by.as_ref().map(|(_, program)| program).or(self.command.first());
            let words: Vec<_> = program.into_iter().chain(self.command.iter().skip(1)).collect();
            risky.insert("command".into(), json!(words));
        }
        if !entry.env.is_empty() {
            risky.insert("env".into(), json!(entry.env));
        }
        for (field, set) in [("settings", &entry.settings), ("init_options", &entry.init_options)] {
            if !options::only_sets(set, &spec.harmless_options, spec.options_section.as_deref()) {
                risky.insert(field.into(), set.clone());
            }
        }
        if risky.is_empty() { None } else { grant(&risky.into()) }
    }
}
