//! How a config entry changes the list of servers: first which server it means, then what that becomes.
//!
//! An entry's key may name a server, a language or nothing known. Without a command, the key decides.
//! With one the program does, since how a server is driven follows its program.

use std::path::Path;
use std::sync::LazyLock;

use super::catalogue::{CATALOGUE, Language, ServerSpec};
use super::entry::Entry;
use super::program::recognise;
use super::server::{Files, Interest, ServerConfig};
use crate::error::{Result, fail};

static UNKNOWN: LazyLock<ServerSpec> = LazyLock::new(ServerSpec::default);

/// What an entry's key names.
struct Key<'a> {
    /// The catalogue's name where the key is an alias.
    server: &'a str,
    language: Option<&'static Language>,
}

impl Key<'_> {
    fn of(entry: &Entry) -> Key<'_> {
        let server = CATALOGUE.server(&entry.name).map_or(&entry.name, |spec| &spec.name);
        Key { server, language: CATALOGUE.language(&entry.name) }
    }

    fn is_language_of(&self, server: &ServerConfig) -> bool {
        self.language.is_some_and(|language| server.serves_language(&language.name))
    }
}

/// Which server an entry with a command means. The numbers are places in the list.
enum Meaning {
    /// The one that runs its program already.
    Existing(usize),
    /// As `Existing`, under a key of the user's own, so its file types add to those of the server.
    Extended(usize),
    /// A known program once more, for other files than its built-in server has.
    Second(&'static ServerSpec),
    /// The one that its key names, which now runs another program.
    Replaced(usize, &'static ServerSpec),
    New(&'static ServerSpec),
}

/// Lays an entry over the server or language that it names, or adds a server.
pub fn apply(servers: &mut Vec<ServerConfig>, entry: &Entry, warnings: &mut Vec<String>) -> Result<()> {
    let key = Key::of(entry);
    if let Some(command) = entry.whole_command() {
        let meaning = meaning_of(servers, entry, &key, &command);
        choose(servers, entry, &key, &meaning);
        return Ok(());
    }
    let meant = servers_named(servers, entry, &key);
    if meant.is_empty() && entry.disabled == Some(true) {
        warnings.push(format!("{}: there is no such server to disable", entry.place));
    } else if meant.is_empty() {
        fail!(ConfigError, "{}: not a known server or language, so it needs a `command`", entry.place);
    }
    for index in meant {
        adjust(&mut servers[index], entry, &key);
    }
    Ok(())
}

/// The servers that an entry without a command means. A language stands for its main servers, or for the
/// chosen one if there is one, but is disabled or enabled for all.
fn servers_named(servers: &[ServerConfig], entry: &Entry, key: &Key) -> Vec<usize> {
    let is_main = |server: &ServerConfig| server.main && key.is_language_of(server);
    let is_chosen = |server: &ServerConfig| is_main(server) && server.interest == Interest::Chosen;
    let has_chosen = servers.iter().any(is_chosen);
    let is_meant = |server: &ServerConfig| match entry.disabled {
        _ if server.name == key.server => true,
        Some(_) => key.is_language_of(server),
        None if has_chosen => is_chosen(server),
        None => is_main(server),
    };
    (0..servers.len()).filter(|index| is_meant(&servers[*index])).collect()
}

fn meaning_of(servers: &[ServerConfig], entry: &Entry, key: &Key, command: &[String]) -> Meaning {
    let named = servers.iter().rposition(|server| server.name == key.server);
    let spec = recognise(command).unwrap_or(&UNKNOWN);
    let runs_it = |server: &ServerConfig| std::ptr::eq(server.spec, spec);
    if let Some(index) = named
        && runs_it(&servers[index])
    {
        return Meaning::Existing(index);
    }
    let Some(built_in) = servers.iter().position(|server| server.name == spec.name && runs_it(server)) else {
        return named.map_or(Meaning::New(spec), |index| Meaning::Replaced(index, spec));
    };
    match &entry.file_types {
        Some(types) if key.language.is_none() => {
            if servers[built_in].interest != Interest::Chosen && shares_files(spec, types) {
                Meaning::Extended(built_in)
            } else {
                Meaning::Second(spec)
            }
        }
        _ => Meaning::Existing(built_in),
    }
}

/// Whether these file types hold any file of the server's own languages.
fn shares_files(spec: &ServerSpec, types: &[String]) -> bool {
    let files = Files::of_types(types);
    spec.languages.iter().filter_map(|name| CATALOGUE.language(name)).any(|language| {
        let mut samples = language.extensions.iter().chain(&language.file_names);
        samples.any(|(name, id)| files.hold(Path::new(name), Some((&language.name, id))))
    })
}

/// Lays an entry without a command over one of the servers that it means.
fn adjust(server: &mut ServerConfig, entry: &Entry, key: &Key) {
    let is_named = server.name == key.server;
    let was_disabled = server.disabled;
    server.lay(entry, if is_named && key.language.is_none() { Interest::Adjusted } else { Interest::None });
    let (Some(disabled), Some(language)) = (entry.disabled, key.language) else { return };
    let languages: Vec<_> = language.stands_for.iter().chain([&language.name]).cloned().collect();
    if disabled && !is_named {
        // It goes on serving its other languages.
        server.disabled = was_disabled;
        server.disabled_languages.extend(languages);
    } else {
        server.disabled_languages.retain(|name| !languages.contains(name));
    }
}

/// Lays an entry with a command over the server that it means, which is made first if need be.
fn choose(servers: &mut Vec<ServerConfig>, entry: &Entry, key: &Key, meaning: &Meaning) {
    let index = match *meaning {
        Meaning::Existing(index) | Meaning::Extended(index) => index,
        Meaning::Replaced(index, spec) => {
            servers[index].spec = spec;
            index
        }
        Meaning::Second(spec) => {
            servers.retain(|server| server.name != key.server);
            servers.push(ServerConfig { name: key.server.to_owned(), ..ServerConfig::of(spec) });
            servers.len() - 1
        }
        Meaning::New(spec) => {
            servers.push(new_server(servers, key, spec));
            servers.len() - 1
        }
    };
    let chosen = &mut servers[index];
    chosen.lay(entry, Interest::Chosen);
    if let (Meaning::Extended(_), Files::Types(types)) = (meaning, &mut chosen.files)
        && !types.is_empty()
    {
        types.extend_from_slice(&chosen.spec.languages);
    }
    if !chosen.main {
        return;
    }
    for (_, other) in servers.iter_mut().enumerate().filter(|(other, _)| *other != index) {
        // The key now stands for another program.
        if other.name == key.server {
            other.disabled = true;
            other.disabled_by = Some(entry.file.clone());
        }
        if other.main && key.is_language_of(other) {
            other.interest = other.interest.min(Interest::Adjusted);
        }
    }
}

/// Under a language's key it takes the place of that language's usual server. Otherwise it runs beside all.
fn new_server(servers: &[ServerConfig], key: &Key, spec: &'static ServerSpec) -> ServerConfig {
    let mut new = ServerConfig { name: key.server.to_owned(), main: false, ..ServerConfig::of(spec) };
    new.files = match key.language {
        Some(language) => Files::Languages(std::slice::from_ref(&language.name)),
        None => Files::Types(Vec::new()),
    };
    let is_usual = |server: &&ServerConfig| {
        server.main && server.spec.only_with.is_empty() && key.is_language_of(server)
    };
    if let Some(usual) = servers.iter().find(is_usual) {
        new.roots.clone_from(&usual.roots);
        new.workspace_roots = usual.workspace_roots;
        new.main = true;
    }
    new
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::super::key::Key;
    use super::*;
    use crate::workspace::text::Text;

    /// The enabled servers that take `file` and that the entries touched, each as its name and program.
    fn takers(entries: &Value, file: &str) -> Vec<String> {
        let mut servers = ServerConfig::built_in();
        for (key, fields) in entries.as_array().unwrap().iter().flat_map(|each| each.as_object().unwrap()) {
            let place = Key { file: Path::new("config"), text: &Text::default(), keys: vec![key] };
            let entry = Entry::read(&place, fields, true, &mut Vec::new()).unwrap();
            apply(&mut servers, &entry, &mut Vec::new()).unwrap();
        }
        servers.retain(|server| !server.disabled && server.handles(Path::new(file)));
        let show =
            |server: &ServerConfig| format!("{} {} {:?}", server.name, server.command[0], server.interest);
        servers.iter().map(show).collect()
    }

    #[test]
    fn an_entry_means_the_server_that_its_key_and_program_name() {
        let pyright = |types: Value| json!({ "command": ["pyright-langserver"], "extensions": types });
        let cython = json!([{ "cython": pyright(json!([".pyx"])) }]);
        let both = json!([{ "snake": pyright(json!([".py", ".pyx"])) }]);
        let cases = [
            (&cython, "a.pyx", "cython pyright-langserver Chosen"),
            (&cython, "a.py", "pyright pyright-langserver None"),
            (&both, "a.pyx", "pyright pyright-langserver Chosen"),
            (&both, "a.pyi", "pyright pyright-langserver Chosen"),
            (&json!([{ "pylsp": { "priority": 1 } }]), "a.py", "pylsp pylsp Adjusted"),
            (&json!([{ "python": { "command": ["uvx", "pylsp"] } }]), "a.py", "pylsp uvx Chosen"),
            (&json!([{ "python": { "command": ["own"] } }]), "a.py", "python own Chosen"),
            (&json!([{ "gopls": { "command": ["own"] } }]), "a.go", "gopls own Chosen"),
            (&json!([{ "own": { "command": ["own"] } }]), "any", "own own Chosen"),
            (&json!([{ "javascript": { "disabled": true } }]), "a.ts", "tsc tsc None"),
            (
                &json!([{ "python": { "command": ["pylsp"] } }, { "python": { "command": ["ty"] } }]),
                "a.py",
                "pylsp pylsp Adjusted",
            ),
            (
                &json!([{ "python": { "disabled": true } }, { "python": { "disabled": false } }]),
                "a.py",
                "ty ty None",
            ),
        ];
        for (entries, file, expected) in cases {
            let found = takers(entries, file);
            assert!(found.iter().any(|each| each == expected), "{entries}: {found:?}");
        }
    }

    #[test]
    fn an_entry_leaves_no_server_where_it_should_not() {
        let cython = json!({ "cython": { "command": ["pyright-langserver"], "extensions": [".pyx"] } });
        assert_eq!(takers(&json!([cython, cython]), "a.pyx").len(), 1);
        let cases = [
            (json!([cython]), "a.py", "cython"),
            (json!([cython, { "cython": { "disabled": true } }]), "a.pyx", ""),
            (json!([{ "typescript": { "disabled": true } }]), "a.js", ""),
            (json!([{ "pyright": { "extensions": [".pyi"] } }]), "a.py", "pyright"),
            (json!([{ "pyright": { "command": ["pylsp"] } }]), "a.py", "pyright"),
        ];
        for (entries, file, absent) in cases {
            let found = takers(&entries, file);
            assert!(!found.iter().any(|each| each.starts_with(absent)), "{entries}: {found:?}");
        }
    }
}
