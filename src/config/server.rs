//! The one model of a server, and how a config entry is laid over it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use serde_json::{Value, json};

use super::catalogue::{CATALOGUE, ServerSpec};
use super::entry::Entry;
use super::marker::Marker;
use super::options;
use super::trust::Grant;
use crate::error::{Result, fail};

static UNKNOWN: LazyLock<ServerSpec> = LazyLock::new(ServerSpec::default);

/// Programs that only start another, which is named among their arguments.
const LAUNCHERS: [&str; 15] = [
    "npx", "bunx", "pnpm", "yarn", "node", "bun", "uv", "uvx", "pipx", "poetry", "python", "bundle",
    "rustup", "env", "xcrun",
];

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
    without: Vec<String>,
    pub timeout: Duration,
    pub interest: Interest,
    /// Whether it is the one main server of its languages, rather than one that runs beside it.
    pub main: bool,
    pub config_file: Option<PathBuf>,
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

impl ServerConfig {
    pub fn built_in() -> Vec<ServerConfig> {
        CATALOGUE.servers.iter().map(ServerConfig::of).collect()
    }

    fn of(spec: &'static ServerSpec) -> ServerConfig {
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
            without: Vec::new(),
            timeout: Duration::from_secs(30),
            interest: Interest::None,
            main: !spec.linter,
            config_file: None,
            asks: Vec::new(),
        }
    }

    pub fn handles(&self, path: &Path) -> bool {
        self.handles_as(path, CATALOGUE.language_of(path).map(|(language, id)| (language.name.as_str(), id)))
    }

    /// As `handles`, given the name and id of the file's language.
    pub fn handles_as(&self, path: &Path, language: Option<(&str, &str)>) -> bool {
        match &self.files {
            _ if language.is_some_and(|(name, _)| self.without.iter().any(|off| off == name)) => false,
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

    pub fn serves_language(&self, name: &str) -> bool {
        matches!(self.files, Files::Languages(names) if names.iter().any(|own| own == name))
    }

    fn lay(&mut self, entry: &Entry, interest: Interest) {
        if let Some(command) = &entry.command {
            self.command.clone_from(command);
        }
        if let Some(args) = &entry.args {
            self.command.truncate(entry.command.as_ref().map_or(1, Vec::len));
            self.command.extend_from_slice(args);
        }
        // A known program named alone is meant as a server, and may need arguments to be one.
        if self.command.len() == 1
            && program_name(&self.command[0])
                == self.spec.command.first().map_or("", |name| program_name(name))
        {
            self.command.extend_from_slice(self.spec.command.get(1..).unwrap_or_default());
        }
        if let Some(types) = &entry.file_types {
            self.files = Files::Types(types.iter().map(|name| name.to_lowercase()).collect());
        }
        if let Some(roots) = &entry.roots {
            (self.roots, self.workspace_roots) = (roots.clone(), &[]);
        }
        if let Some(markers) = &entry.start_markers {
            self.start_markers.clone_from(markers);
        }
        options::merge(&mut self.settings, &entry.settings);
        options::merge(&mut self.init_options, &entry.init_options);
        self.env.extend(entry.env.clone());
        self.priority = entry.priority.unwrap_or(self.priority);
        self.disabled = entry.disabled.unwrap_or(self.disabled && entry.command.is_none());
        if entry.command.is_some() {
            self.without.clear();
        }
        self.timeout = entry.timeout.unwrap_or(self.timeout);
        self.interest = self.interest.max(interest);
        self.config_file = Some(entry.file.clone());
        if !entry.trusted {
            self.asks.extend(self.risk_of(entry));
        }
    }

    /// The fields of an entry, already laid over this definition, that could name a program.
    fn risk_of(&self, entry: &Entry) -> Option<Grant> {
        let spec = self.spec;
        let mut risky = serde_json::Map::new();
        let essential = self
            .command
            .iter()
            .filter(|word| !spec.harmless_args.contains(word) || spec.command.contains(word));
        if (entry.command.is_some() || entry.args.is_some())
            && (!essential.eq(&spec.command) || self.command.first() != spec.command.first())
        {
            risky.insert("command".into(), json!(self.command));
        }
        if !entry.env.is_empty() {
            risky.insert("env".into(), json!(entry.env));
        }
        for (field, set) in [("settings", &entry.settings), ("init_options", &entry.init_options)] {
            if !options::only_sets(set, &spec.harmless_options, spec.options_section.as_deref()) {
                risky.insert(field.into(), set.clone());
            }
        }
        (!risky.is_empty())
            .then(|| Grant { file: entry.file.clone(), asks: json!({ &entry.name: risky }).to_string() })
    }
}

/// `clangd` for `/usr/bin/clangd-19`, `python` for `python3.12`.
fn program_name(word: &str) -> &str {
    let file = word.rsplit('/').next().unwrap_or(word);
    let stem = file.split(['.', '@']).next().unwrap_or(file);
    stem.trim_end_matches(|last: char| last.is_ascii_digit() || last == '-')
}

fn recognise(command: &[String]) -> Option<&'static ServerSpec> {
    let launched = LAUNCHERS.contains(&program_name(command.first()?));
    let words =
        command.iter().take(if launched { usize::MAX } else { 1 }).filter(|word| !word.starts_with('-'));
    let named = |word: &String| {
        CATALOGUE.servers.iter().find(|spec| {
            let subcommand = spec.command.get(1).filter(|word| !word.starts_with('-'));
            let alone = command.last() == Some(word);
            spec.command.first().is_some_and(|program| program_name(program) == program_name(word))
                && subcommand.is_none_or(|needed| alone || command.contains(needed))
        })
    };
    words.skip(usize::from(launched)).find_map(named)
}

/// Lays an entry over the server or language that it names, or adds a server.
pub fn apply(servers: &mut Vec<ServerConfig>, entry: &Entry, warnings: &mut Vec<String>) -> Result<()> {
    let name = CATALOGUE.server(&entry.name).map_or(&entry.name, |spec| &spec.name);
    let language = CATALOGUE.language(&entry.name);
    let own = servers.iter().rposition(|server| server.name == *name);
    let Some(command) = &entry.command else {
        let chosen = |server: &ServerConfig| {
            server.interest == Interest::Chosen && server.main && server.serves_language(&entry.name)
        };
        let reaches_all = entry.disabled.is_some() || !servers.iter().any(chosen);
        let in_language = |server: &ServerConfig| {
            language.is_some()
                && server.serves_language(&entry.name)
                && (server.main || entry.disabled.is_some())
                && (reaches_all || chosen(server))
        };
        let mut found = false;
        let named: Vec<_> = language
            .iter()
            .flat_map(|language| language.stands_for.iter().chain([&language.name]))
            .cloned()
            .collect();
        for server in servers.iter_mut().filter(|server| server.name == *name || in_language(server)) {
            let interest =
                if server.name == *name && language.is_none() { Interest::Adjusted } else { Interest::None };
            let was_disabled = server.disabled;
            server.lay(entry, interest);
            if entry.disabled == Some(true) && server.name != *name {
                server.disabled = was_disabled;
                server.without.extend_from_slice(&named);
            } else if entry.disabled.is_some() {
                server.without.retain(|off| !named.contains(off));
            }
            found = true;
        }
        match (found, entry.disabled) {
            (true, _) => {}
            (false, Some(true)) => {
                warnings.push(format!("{}: there is no such server to disable", entry.place))
            }
            (false, _) => {
                fail!(ConfigError, "{}: not a known server or language, so it needs a `command`", entry.place)
            }
        }
        return Ok(());
    };

    let whole_command = [command.as_slice(), entry.args.as_deref().unwrap_or_default()].concat();
    let program = recognise(&whole_command);
    let replaced = own.or_else(|| {
        servers.iter().position(|server| {
            server.main && server.spec.only_with.is_empty() && server.serves_language(&entry.name)
        })
    });
    let target = match program
        .and_then(|spec| servers.iter().position(|server| server.name == spec.name && server.spec == spec))
    {
        // Two entries may run one program for different files.
        Some(index)
            if own != Some(index)
                && servers[index].interest == Interest::Chosen
                && entry.file_types.is_some()
                && language.is_none() =>
        {
            servers.push(ServerConfig { name: name.clone(), ..ServerConfig::of(servers[index].spec) });
            servers.len() - 1
        }
        Some(index) => index,
        None => {
            let spec = program.unwrap_or(&UNKNOWN);
            let fresh = ServerConfig {
                name: name.clone(),
                main: false,
                files: Files::Types(Vec::new()),
                ..ServerConfig::of(spec)
            };
            let mut new = match replaced.map(|index| &servers[index]) {
                Some(old) if own.is_some() => ServerConfig { spec, ..old.clone() },
                Some(old) => ServerConfig {
                    roots: old.roots.clone(),
                    workspace_roots: old.workspace_roots,
                    main: true,
                    ..fresh
                },
                None => fresh,
            };
            if let (None, Some(language)) = (own, language) {
                new.files = Files::Languages(std::slice::from_ref(&language.name));
            }
            match own {
                Some(index) => servers[index] = new,
                None => servers.push(new),
            }
            own.unwrap_or(servers.len() - 1)
        }
    };
    servers[target].lay(entry, Interest::Chosen);
    if servers[target].main {
        for (_, other) in servers.iter_mut().enumerate().filter(|(index, _)| *index != target) {
            // The entry's key now stands for another program.
            other.disabled |= other.name == *name;
            if language.is_some() && other.main && other.serves_language(&entry.name) {
                other.interest = other.interest.min(Interest::Adjusted);
            }
        }
    }
    Ok(())
}
