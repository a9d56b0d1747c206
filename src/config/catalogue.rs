//! What lspipe knows about languages and their servers. The facts are in `catalogue/*.jsonc`.

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;

use super::marker::Marker;
use super::script::{program_name, shebang_of};
use crate::workspace::text::Encoding;

const SOURCES: [&str; 9] = [
    include_str!("catalogue/typescript.jsonc"),
    include_str!("catalogue/python.jsonc"),
    include_str!("catalogue/systems.jsonc"),
    include_str!("catalogue/web.jsonc"),
    include_str!("catalogue/managed.jsonc"),
    include_str!("catalogue/functional.jsonc"),
    include_str!("catalogue/scripting.jsonc"),
    include_str!("catalogue/native.jsonc"),
    include_str!("catalogue/data.jsonc"),
];

pub static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| {
    let mut all = Catalogue::default();
    for source in SOURCES {
        let part: Catalogue = parse(source);
        all.languages.extend(part.languages);
        all.servers.extend(part.servers);
    }
    all.by_file_name = index(&all.languages, |language| &language.file_names);
    all.by_extension = index(&all.languages, |language| &language.extensions);
    all
});

/// For each key, the number of the first language that claims it.
fn index(
    languages: &[Language],
    claims: fn(&Language) -> &HashMap<String, String>,
) -> HashMap<String, usize> {
    let mut numbers = HashMap::with_capacity(languages.iter().map(|language| claims(language).len()).sum());
    for (number, language) in languages.iter().enumerate() {
        for key in claims(language).keys() {
            numbers.entry(key.clone()).or_insert(number);
        }
    }
    numbers
}

/// Read at every start, so by the quickest parser. Comments stand on lines of their own.
pub fn parse<T: serde::de::DeserializeOwned>(source: &str) -> T {
    let json: String = source.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    serde_json::from_str(&json).expect("the catalogue is compiled in, and every test reads it")
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Catalogue {
    pub languages: Vec<Language>,
    /// Among servers for one language, the earlier is preferred.
    pub servers: Vec<ServerSpec>,
    /// Numbers in `languages`.
    #[serde(skip)]
    by_file_name: HashMap<String, usize>,
    /// As `by_file_name`.
    #[serde(skip)]
    by_extension: HashMap<String, usize>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Language {
    pub name: String,
    /// Lower-case extension, without the dot, to LSP language id.
    pub extensions: HashMap<String, String>,
    /// Whole file name to LSP language id. It wins over the extension.
    pub file_names: HashMap<String, String>,
    /// What the `#!` line of a file without an extension may name. The language's name is then its id.
    pub interpreters: Vec<String>,
    /// Files that show a project is written in this language. `check` fails if it then has no server.
    pub manifests: Vec<Marker>,
    /// Other languages that disabling this one disables too, as OpenCode has it.
    pub stands_for: Vec<String>,
    /// The language whose names its code can use, if that is not only its own.
    pub family: Option<String>,
    /// Data or prose: never searched for symbols by name.
    pub markup: bool,
    /// The server to recommend when none is installed, if not the first.
    pub suggest: Option<String>,
}

/// A server as shipped. The default value describes a server that we know nothing about.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ServerSpec {
    pub name: String,
    /// Its names in other tools' config files.
    pub aliases: Vec<String>,
    pub languages: Vec<String>,
    /// `{cache}` stands for a folder that is private to this server and project, and outlives the run.
    pub command: Vec<String>,
    pub install: String,
    pub homepage: String,
    /// Whether the scenario table runs it.
    pub tested: bool,

    /// Runs beside the language's main server, and is never missed when absent.
    pub linter: bool,
    /// If any are listed, it starts only where one is found at or above the file.
    pub only_with: Vec<Marker>,
    /// The project has picked this server where one of these is found.
    pub preferred_with: Vec<Marker>,
    /// The nearest of these marks the root.
    pub roots: Vec<Marker>,
    /// One of these, at or above that root, moves the root there.
    pub workspace_roots: Vec<Marker>,
    /// The program is another product if one of these, relative to its real folder, exists.
    pub impostor_files: Vec<String>,
    /// What a stand-in for the program says as it fails to start, or gives as its name and version.
    pub stub_says: Vec<String>,
    /// An npm package without which it counts as not installed. `{plugin}` stands for its folder.
    pub plugin: Option<Plugin>,
    /// Give it the project's Python environment.
    pub virtualenv: bool,
    /// Files in the project that it runs as part of itself, or that name such a program,
    /// at the root or above.
    pub loads: Vec<Marker>,

    pub init_options: Value,
    pub settings: Value,
    /// What completeness depends on. These are laid over whatever the user sets.
    pub required_args: Vec<String>,
    pub required_init_options: Value,
    pub required_settings: Value,
    /// Its `initializationOptions` and this section of its settings are one set of options.
    pub options_section: Option<String>,
    /// It asks for its settings by itself, so announcing them would only make it load twice.
    pub asks_for_settings: bool,
    /// Arguments that an untrusted project may add.
    pub harmless_args: Vec<String>,
    /// Dotted paths of the options, and all below them, that an untrusted project may set.
    pub harmless_options: Vec<String>,

    /// Laid over the client capabilities that all servers are told.
    pub client_capabilities: Value,
    /// JSON pointers to the client capabilities that it is not told of.
    pub withheld_capabilities: Vec<String>,
    pub ready: Ready,
    pub diagnostics: Diagnostics,
    pub changes: ChangeDelivery,
    /// The code for what plain facts cannot say.
    /// `dialect/registry.rs` has the names; without one it is plain LSP.
    pub dialect: Option<String>,
    /// It answers about one file without the index whose end `ready` waits for.
    pub answers_files_early: bool,
    /// It keeps nothing on disk, so it gets little time to shut down.
    pub saves_nothing: bool,
    /// The seconds allowed for `initialize`, if it needs more than most.
    pub start_seconds: Option<u64>,
    /// Further fields for each `didChange`.
    pub change_params: Value,
    /// Globs of files that it depends on but registers no watcher for.
    pub watch: Vec<String>,
    /// Globs of files whose change it takes in late or never, so that only a restart is certain.
    pub restart_on: Vec<String>,
    /// It takes its root for a glob, and so misses new files if that holds brackets.
    pub root_is_glob: bool,
    /// It goes on looking for a source that has been deleted.
    pub misses_deletions: bool,
    /// It does not reread a changed file whose time stamp is the same.
    pub trusts_time_stamps: bool,
    /// It keeps a parsed file, in memory and in its cache on disk, until that has a later time stamp.
    pub needs_later_time_stamps: bool,
    /// Names of files that it creates by itself, so that their creation is no news to it.
    pub creates: Vec<String>,
    /// It diagnoses what is on disk, whatever text it is sent.
    pub diagnoses_saved_text: bool,
    /// Its diagnostics for a file depend on no other source file.
    pub single_file: bool,
    /// The columns that it really uses, whatever it negotiates.
    pub encoding: Option<Encoding>,
    /// The length at which it silently cuts a list of workspace symbols.
    pub symbol_cap: Option<usize>,
    /// Commands that do nothing but ask for edits, so that they can be run in a dry run.
    pub harmless_commands: Vec<String>,
    /// Commands that only show something in an editor. Their actions are not listed.
    pub editor_commands: Vec<String>,
    /// Parts of error replies which only mean that there is no symbol at the position.
    pub nothing_says: Vec<String>,
    /// Parts of error replies which mean that none of its projects holds the file.
    pub no_project_says: Vec<String>,
    /// Parts of messages which mean that it could not load the project.
    pub failure_says: Vec<String>,
    /// Parts of messages which mean that the process doing its work has died.
    pub crash_says: Vec<String>,
}

/// No two have one name. A background process compares them all for each caller.
impl PartialEq for ServerSpec {
    fn eq(&self, other: &ServerSpec) -> bool {
        self.name == other.name
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plugin {
    pub package: String,
    /// The language whose files it lets the server read, as scripts import them.
    pub reads: String,
    /// A program on `PATH` whose own package depends on it.
    pub comes_with: Option<String>,
}

/// How a server shows that its answers cover the whole project.
#[derive(Debug, Default, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Ready {
    /// No progress is running.
    #[default]
    Idle,
    /// It holds requests back until it can answer them.
    Always,
    /// It has reported progress once, and none is running.
    AfterProgress,
    /// The progress with this token has ended.
    AfterToken(String),
    /// It has sent a notification whose parameters hold one of these texts.
    AfterMessage(Vec<String>),
    /// `experimental/serverStatus` says so.
    Quiescent,
}

/// How a server gives the final diagnostics of a file.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Diagnostics {
    /// Pull if offered. Otherwise wait for a push, and take a long silence as "no change".
    #[default]
    Auto,
    /// Ask for them, offered or not.
    Pull,
    /// Every version of a document gets a push, so silence means nothing.
    Push,
    /// Only the first push after opening a document is sure to be final.
    Reopen,
}

/// How a server takes in a change to a file that is not open. All get `didChangeWatchedFiles`.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum ChangeDelivery {
    /// The notification is late or ignored, so the file is opened too.
    #[default]
    Open,
    /// The notification takes effect before the next request.
    Notify,
    /// As `Notify`, but a new file has to be opened.
    OpenCreated,
    /// As `Open`, but it reads the text only when asked about that file.
    Ask,
    /// The file is opened, and counts once its diagnostics have been pushed.
    Parse,
}

impl Catalogue {
    /// The language of a file and its LSP language id.
    pub fn language_of(&self, path: &Path) -> Option<(&Language, &str)> {
        let name = path.file_name()?.to_str()?;
        let (language, id) = if let Some(number) = self.by_file_name.get(name) {
            let language = &self.languages[*number];
            (language, language.file_names.get(name)?)
        } else if let Some((_, extension)) = name.rsplit_once('.') {
            let extension = extension.to_lowercase();
            let language = &self.languages[*self.by_extension.get(&extension)?];
            (language, language.extensions.get(&extension)?)
        } else {
            self.language_of_script(path)?
        };
        Some((language, id))
    }

    fn language_of_script(&self, path: &Path) -> Option<(&Language, &String)> {
        let line = shebang_of(path)?;
        let programs: Vec<_> = line.split_whitespace().map(program_name).collect();
        let is_named = |name: &String| programs.contains(&name.as_str());
        let language = self.languages.iter().find(|language| language.interpreters.iter().any(is_named))?;
        Some((language, &language.name))
    }

    pub fn family_of(&self, path: &Path) -> Option<&str> {
        self.language_of(path).map(|(language, _)| language.family.as_deref().unwrap_or(&language.name))
    }

    pub fn is_markup(&self, path: &Path) -> bool {
        self.language_of(path).is_some_and(|(language, _)| language.markup)
    }

    pub fn language(&self, name: &str) -> Option<&Language> {
        self.languages.iter().find(|language| language.name == name)
    }

    pub fn server(&self, name: &str) -> Option<&ServerSpec> {
        self.servers
            .iter()
            .find(|known| known.name == name || known.aliases.iter().any(|alias| alias == name))
    }
}
