//! Keeps the catalogue, the table, the install script and `docs/servers.md` in step.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use super::table::SERVERS;
use crate::support::Finished;

fn in_checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The catalogue's `languages` or `servers`, by name.
fn entries(kind: &str) -> Vec<Value> {
    let mut all = Vec::new();
    for file in fs::read_dir(in_checkout("src/config/catalogue")).unwrap() {
        let path = file.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "jsonc") {
            let source = fs::read_to_string(path).unwrap();
            let part: Value = jsonc_parser::parse_to_serde_value(&source, &Default::default()).unwrap();
            // Marks and recipes have files of their own.
            all.extend(part[kind].as_array().into_iter().flatten().cloned());
        }
    }
    all.sort_by_key(|entry| text(entry, "name").to_owned());
    all
}

fn text<'a>(entry: &'a Value, field: &str) -> &'a str {
    entry[field].as_str().unwrap_or_else(|| panic!("no {field} in {entry}"))
}

fn words<'a>(entry: &'a Value, field: &str) -> impl Iterator<Item = &'a str> {
    entry[field].as_array().into_iter().flatten().map(|word| word.as_str().unwrap())
}

#[test]
fn tested_servers_are_those_in_the_table() {
    let servers = entries("servers");
    let tested = servers.iter().filter(|server| server["tested"] == true).map(|server| text(server, "name"));
    assert_eq!(BTreeSet::from_iter(tested), BTreeSet::from_iter(SERVERS.iter().copied()));
}

#[test]
fn install_script_offers_the_servers_in_the_table() {
    let usage = Finished::run(Command::new(in_checkout("tests/install-servers")).arg("--help"), b"").stderr;
    let names = usage.split_once("names:").unwrap().1.split_whitespace();
    assert_eq!(BTreeSet::from_iter(names), BTreeSet::from_iter(SERVERS.iter().copied()));
}

#[test]
fn servers_page_is_up_to_date() {
    let (path, page) = (in_checkout("docs/servers.md"), page());
    if std::env::var("UPDATE_DOCS").as_deref() == Ok("1") {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, &page).unwrap();
    }
    let is_current = fs::read_to_string(&path).is_ok_and(|written| written == page);
    assert!(is_current, "docs/servers.md is out of date; run UPDATE_DOCS=1 cargo test servers_page");
}

fn page() -> String {
    let servers = entries("servers");
    let (count, languages) = (servers.len(), entries("languages").len());
    let tested = servers.iter().filter(|server| server["tested"] == true).count();
    let script = fs::read_to_string(in_checkout("tests/install-servers")).unwrap();
    let core = script.split_once("core=(").unwrap().1.split_once(')').unwrap().0.replace(' ', ", ");
    let rows: String = servers.iter().map(row).collect();
    format!(
        "# Language servers

lspipe knows {count} servers for {languages} languages, and needs no configuration to use them. It looks for
each program in the project's `node_modules/.bin`, then in its virtualenv, then on `PATH`, then
among those that [`lspipe install`](install.md#language-servers) got, which can be any tested one.
`lspipe doctor` shows which servers a workspace would get.

- **Tested** says whether the test suite runs the real server, as it does for {tested} of them.
  Every CI run covers {core}. The other
  tested ones run with `make test-servers`.
  [The table of tests](../tests/suite/real/table.rs) gives the scenarios for each. The other entries
  follow the server's documentation and have never been run.
- A **linter** runs beside the language's main server, in projects that have its config file.
- In a command, `{{root}}` is the project's root, and `{{cache}}` is a folder for that server and project
  under `$XDG_CACHE_HOME/lspipe`.

| Server | Languages | Command | Install | Tested |
|---|---|---|---|---|
{rows}
This page is generated from `src/config/catalogue/` by `UPDATE_DOCS=1 cargo test servers_page`.
"
    )
}

fn row(server: &Value) -> String {
    let quoted = |word: &str| if word.contains([' ', '(']) { format!("'{word}'") } else { word.to_owned() };
    let command: Vec<_> =
        words(server, "command").chain(words(server, "required_args")).map(quoted).collect();
    let install = text(server, "install");
    let is_prose = ["download ", "install ", "build "].iter().any(|verb| install.starts_with(verb));
    format!(
        "| [{}]({}){} | {} | `{}` | {} | {} |\n",
        text(server, "name"),
        text(server, "homepage"),
        if server["linter"] == true { " (linter)" } else { "" },
        Vec::from_iter(words(server, "languages")).join(", "),
        command.join(" "),
        if is_prose { install.to_owned() } else { format!("`{install}`") },
        if server["tested"] == true { "yes" } else { "no" },
    )
}
