//! `lspipe install`, with a stand-in for npm that brings the scripted server.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use serde_json::json;

use super::lab::{Lab, assert_has, column, entries, eventually, link, parse, server_program};
use crate::support::{Client, LSPIPE};

const ASTRO: &str = "//- astro.config.txt\n//- a.astro\nfn greet\ngreet\n//- notes.md\nx\n";

/// The sixth argument is npm's prefix.
const BRING_SERVER: &str = r#"mkdir -p "$6/node_modules/.bin"
ln -s "$SERVER" "$6/node_modules/.bin/astro-ls""#;

fn put_client(lab: &Lab, name: &str, body: &str) {
    let (program, server) = (lab.folder("PATH").join(name), server_program());
    let head = format!("#!/bin/sh\nPATH=/usr/bin:/bin SERVER='{}'", server.display());
    // Written by another process: a file that this one has open for writing cannot be run by its children.
    let script = format!("{head}\necho \"$PWD: $*\" >>\"$SCRIPTED_CONTROL/calls\"\n{body}\n");
    lab.write(lab.base.join("script"), script);
    assert!(lab.command("/bin/cp").arg(lab.base.join("script")).arg(&program).status().unwrap().success());
    fs::set_permissions(program, Permissions::from_mode(0o755)).unwrap();
}

fn calls(lab: &Lab) -> String {
    fs::read_to_string(lab.folder("SCRIPTED_CONTROL").join("calls")).unwrap_or_default()
}

fn servers(lab: &Lab) -> PathBuf {
    lab.folder("XDG_DATA_HOME").join("lspipe/servers")
}

#[test]
fn what_a_workspace_lacks_is_installed_once_and_then_answers() {
    let lab = Lab::bare(ASTRO);
    put_client(&lab, "npm", BRING_SERVER);
    let before = lab.snapshot();
    assert_has(
        &lab.exits(2, "references a.astro:2:1").stderr,
        &["Install with: npm", "lspipe install astro-ls"],
    );
    assert_has(
        &lab.exits(0, "install --dry-run").stdout,
        &["npm install --ignore-scripts", "language-server@2."],
    );
    assert_eq!((calls(&lab).as_str(), entries(lab.folder("XDG_DATA_HOME")).len()), ("", 0));

    let done = lab.exits(0, "install");
    assert_has(&done.stdout, &["Installed astro-ls"]);
    assert_has(&done.stderr, &["Installing astro-ls", "marksman (1 file)"]);
    assert_has(&lab.exits(0, "references a.astro:2:1").stdout, &["a.astro:1:4"]);
    assert_has(&lab.exits(0, "install").stdout, &["lacks no server"]);
    let again = parse(&lab.exits(0, "install Astro astro-ls --json").stdout);
    assert_eq!(column(&again["servers"], "state"), json!(["present"]));
    assert_eq!((calls(&lab).lines().count(), lab.snapshot()), (1, before));
    assert!(calls(&lab).starts_with(servers(&lab).to_str().unwrap()), "the project's .npmrc would count");

    lab.install("astro-ls");
    assert_has(&lab.exits(0, "doctor").stdout, &[lab.folder("PATH").join("astro-ls").to_str().unwrap()]);
}

#[test]
fn a_failed_upgrade_says_why_and_keeps_the_old_version() {
    let lab = Lab::bare(ASTRO);
    put_client(&lab, "npm", BRING_SERVER);
    lab.exits(0, "install astro");
    lab.write(servers(&lab).join("astro-ls/recipe.json"), "an older recipe");
    for (body, cause) in [("echo no such version >&2; exit 1", "no such version"), ("", "brought no program")]
    {
        put_client(&lab, "npm", body);
        assert_has(&lab.exits(2, "install astro").stderr, &[cause, "npm install -g @astrojs"]);
        lab.exits(0, "references a.astro:2:1");
    }
    put_client(&lab, "npm", BRING_SERVER);
    assert_has(&lab.exits(0, "install astro").stdout, &["Installed"]);
    assert_eq!(entries(&servers(&lab).join(".builds")).len(), 1);
}

#[test]
fn a_killed_install_ends_its_client_and_counts_for_nothing() {
    let lab = Lab::bare(ASTRO);
    put_client(&lab, "npm", &format!("{BRING_SERVER}\necho waits >>\"$SCRIPTED_CONTROL/calls\"; sleep 999"));
    let mut install = Client::start(lab.command(LSPIPE).args(["install", "astro"]));
    eventually("the client to run", || calls(&lab).find("waits"));
    install.process.kill().unwrap();
    lab.await_no_processes();
    assert_has(&lab.exits(2, "references a.astro:2:1").stderr, &["not found"]);
    put_client(&lab, "npm", BRING_SERVER);
    lab.exits(0, "install");
    assert_eq!(entries(&servers(&lab).join(".builds")).len(), 1);
}

#[test]
fn the_choice_follows_the_project_and_the_clients_at_hand() {
    let lab = Lab::bare("//- a.py\nx = 1\n");
    assert_has(&lab.exits(2, "install").stderr, &["needs npm on PATH", "npm install -g pyright"]);
    put_client(&lab, "uv", "");
    assert_has(&lab.exits(0, "install --dry-run").stdout, &["uv pip install", "ty=="]);
    put_client(&lab, "npm", "");
    assert_has(&lab.exits(0, "install --dry-run").stdout, &["pyright@"]);
    lab.write("ty.toml", "");
    assert_has(&lab.exits(0, "install python --dry-run").stdout, &["ty=="]);
    assert_has(&lab.exits(2, "install zig").stderr, &["tested", "zigtools.org"]);
    assert_has(&lab.exits(2, "install python klingon").stderr, &["klingon"]);
    lab.configure(json!({ "python": { "command": ["my-own-server"] } }));
    assert_has(&lab.exits(2, "install").stderr, &["my-own-server"]);
    assert_eq!(calls(&lab), "");
}

#[test]
fn a_server_that_reads_the_components_too_counts_as_lacking() {
    for (manifest, lacks_it) in [("{}", false), (r#"{"dependencies": {"svelte": "5"}}"#, true)] {
        let lab = Lab::bare(&format!("//- package.json\n{manifest}\n//- a.ts\n"));
        put_client(&lab, "npm", BRING_SERVER);
        put_client(&lab, "vtsls", "exit 1");
        let said = lab.exits(0, "install --dry-run").stdout;
        assert_eq!(said.contains("typescript-svelte-plugin"), lacks_it, "{said}");
    }
}

#[test]
fn a_stand_in_on_the_path_counts_as_lacking() {
    let lab = Lab::bare("//- Cargo.toml\n//- src/lib.rs\n");
    put_client(&lab, "rust-analyzer", "echo \"error: Unknown binary 'rust-analyzer'\" >&2; exit 1");
    link("/bin/true", lab.folder("PATH").join("rustup"));
    assert_has(&lab.exits(0, "install --dry-run").stdout, &["rustup component add rust-analyzer rust-src"]);
}
