//! Projects as people lay them out, and as they change under a running lspipe.

mod actions;
mod audit;
mod c;
mod changes;
mod components;
mod data;
mod deletion;
mod doctor;
mod doubts;
mod formatting;
mod gate;
mod go;
mod java;
mod moves;
mod names;
mod notebooks;
mod python;
mod reach;
mod reading;
mod refactoring;
mod rust;
mod signatures;
mod sveltekit;
mod typescript;

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use serde_json::{Value, json};

use super::installed;
use super::places::{items, locations, mentions};
use crate::support::{Client, Project, with};

/// Runs a test once for each of these servers that is installed, in a project of its own.
fn on_each(servers: &[&str], fixture: &str, test: impl Fn(&Project)) {
    for server in servers {
        if let Some(project) = installed::project(&[server], fixture) {
            eprintln!("on {server}");
            test(&project);
        }
    }
}

/// Each server's name and root, which is relative to the project.
fn running(project: &Project, client: &mut Client) -> Vec<String> {
    let describe = |server: &Value| {
        let root = Path::new(server["root"].as_str().unwrap());
        let root = root.strip_prefix(&project.root).unwrap_or(root);
        format!("{} /{}", server["name"].as_str().unwrap(), root.display())
    };
    let mut servers: Vec<_> =
        items(&client.ok("lsp_status", json!({})), "servers").iter().map(describe).collect();
    servers.sort();
    servers
}

/// The messages of a file's errors.
#[track_caller]
fn errors(client: &mut Client, path: &str) -> String {
    let reply = client.ok("lsp_diagnostics", json!({ "filePath": path, "severity": "error" }));
    assert_eq!(reply["data"]["settled"], "confirmed", "{reply}");
    items(&reply, "diagnostics")
        .iter()
        .map(|each| format!("{}\n", each["message"].as_str().unwrap()))
        .collect()
}

#[track_caller]
fn assert_error(client: &mut Client, path: &str, part: &str) {
    let errors = errors(client, path);
    assert!(errors.contains(part), "no {part:?} in the errors of {path}: {errors:?}");
}

/// The references from the cursor are all mentions of `greet`.
#[track_caller]
fn assert_finds_all(project: &Project, client: &mut Client) {
    let reply = client.ok("lsp_find_references", project.cursor());
    assert_eq!(locations(project, &reply), mentions(project, "greet"));
    assert_eq!(reply["data"]["settled"], "confirmed", "{reply}");
}

#[track_caller]
fn rename(project: &Project, client: &mut Client, new_name: &str) {
    client.ok("lsp_rename", with(project.cursor(), json!({ "newName": new_name })));
}

#[track_caller]
fn assert_renames_all(project: &Project, client: &mut Client) {
    let before = mentions(project, "greet");
    rename(project, client, "salute");
    assert_eq!(mentions(project, "greet"), []);
    assert_eq!(mentions(project, "salute").len(), before.len());
}

/// While the manifest is broken the file is never called clean, whether lspipe was running or not.
fn assert_broken_manifest_is_an_error(project: &Project, manifest: &str, broken: &str, path: &str) {
    let (sound, file) = (project.read(manifest), json!({ "filePath": path }));
    let mut client = project.serve(&[]);
    assert_eq!(errors(&mut client, path), "");
    project.write(manifest, broken);
    client.fails("server_failed", "lsp_diagnostics", file.clone());
    let gate = project.run(&["check", path]);
    assert_eq!(gate.code, Some(2), "{gate:?}");
    project.write(manifest, sound);
    assert_eq!(errors(&mut client, path), "");
}

fn link(project: &Project, path: &str, target: impl AsRef<Path>) {
    let path = project.root.join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    symlink(target, path).unwrap();
}

fn write_script(path: &Path, body: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, format!("#!/bin/sh\n{body}\n")).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}
