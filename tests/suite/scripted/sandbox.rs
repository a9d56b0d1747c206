//! The environments in which harnesses run lspipe: with other variables, no sockets, or a read-only home.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use serde_json::json;

use super::lab::{GREETING, GREETS, Lab, assert_has, entries, eventually, link, server_program};
use crate::support::{Client, Finished, LSPIPE};

#[track_caller]
fn succeeds(command: &mut Command, line: &str) -> Finished {
    let done = Finished::run(command.args(line.split(' ')), b"");
    assert_eq!(done.code, Some(0), "{done:?}");
    done
}

/// Modes do not stop root, so the folders lie below a file.
fn without_home(lab: &Lab) -> Command {
    let mut command = lab.command(LSPIPE);
    command.env("XDG_STATE_HOME", lab.root.join("main.tiny/state"));
    command.env("XDG_CACHE_HOME", lab.root.join("main.tiny/cache"));
    command
}

#[test]
fn servers_are_shared_as_long_as_the_same_programs_and_settings_result() {
    let lab = Lab::new(GREETING, &[]);
    let (usual, other) = (lab.folder("PATH"), lab.base.join("other"));
    let starts_with = |name: &str, values: &[&Path]| {
        succeeds(
            lab.command(LSPIPE).env(name, std::env::join_paths(values).unwrap()),
            "hover greet --keep-warm",
        );
        lab.starts()
    };
    link(usual, lab.base.join("alias"));
    link(server_program(), other.join("unrelated"));
    assert_eq!(starts_with("PATH", &[usual]), 1);
    assert_eq!(starts_with("PATH", &[&other, &lab.base.join("alias"), &lab.base.join("missing")]), 1);
    for name in ["XDG_RUNTIME_DIR", "TMPDIR", "GOOGLE_CLOUD_PROJECT"] {
        assert_eq!(starts_with(name, &[&other]), 1, "{name}");
    }
    link(server_program(), other.join("tiny-server"));
    assert_eq!(starts_with("PATH", &[usual, &other]), 1);
    assert_eq!(starts_with("PATH", &[&other, usual]), 2);
    assert_eq!(starts_with("VIRTUAL_ENV", &[&other]), 3);
}

#[test]
fn a_remembered_listing_of_the_path_hides_no_change() {
    let lab = Lab::new(GREETING, &[]);
    let starts = || {
        lab.exits(0, "hover greet --keep-warm");
        lab.starts()
    };
    let memory = lab.folder("XDG_CACHE_HOME").join("lspipe/programs.json");
    let remembered = |name: &str| {
        eventually("the listing to be kept", || {
            starts();
            fs::read_to_string(&memory).ok()?.find(name)
        })
    };
    remembered("names");
    let (node, target) = (lab.folder("PATH").join("node"), lab.base.join("node"));
    link(&target, node);
    remembered("\"node\"");
    assert_eq!(starts(), 1, "the link leads nowhere");
    link(server_program(), &target);
    assert_eq!(starts(), 2);
    lab.install("gopls");
    assert_eq!(starts(), 3);
    lab.write(&memory, "{ cut short");
    assert_eq!(starts(), 3);
}

#[test]
fn a_subfolder_shares_the_servers_unless_its_config_differs() {
    let lab = Lab::new("//- sub/a.tiny\nfn greet\n//- sub/opencode.json\n{}\n//- sub/mark\n", &[]);
    let starts_in = |folder: &str| {
        succeeds(lab.command(LSPIPE).current_dir(lab.root.join(folder)), "hover greet --keep-warm");
        lab.starts()
    };
    assert_eq!((starts_in(""), starts_in("sub")), (1, 1));
    lab.write("sub/opencode.json", r#"{ "lsp": { "tiny": { "priority": 2 } } }"#);
    assert_eq!((starts_in(""), starts_in("sub")), (1, 2));

    lab.exits(0, "stop");
    lab.write("sub/opencode.json", "{}");
    lab.write("opencode.json", r#"{ "lsp": { "tiny": { "root_markers": ["mark"] } } }"#);
    assert_eq!(starts_in("sub"), 3);
    lab.exits(2, "hover sub/a.tiny:1:4");
}

#[test]
fn without_sockets_every_frontend_runs_cold() {
    let lab = Lab::new(GREETING, &[]);
    lab.commit();
    lab.exits(0, "hover greet --keep-warm");
    lab.exits(0, "stop");
    let sockets = entries(lab.folder("LSPIPE_RUNTIME_DIR")).remove(0);
    fs::set_permissions(sockets, Permissions::from_mode(0o555)).unwrap();

    assert_eq!(lab.talk(&["--keep-warm"]).says("lsp_find_references", lab.cursor()), GREETS);
    lab.write("new.tiny", "missing\n");
    let event = json!({ "tool_name": "Write", "tool_input": { "file_path": "new.tiny" } }).to_string();
    assert_has(&Finished::run(lab.command(LSPIPE).arg("hook"), event.as_bytes()).stdout, &["new.tiny:1:0"]);
    lab.await_no_processes();
}

#[test]
fn with_a_read_only_home_an_edit_still_has_a_journal_that_only_its_like_plays_back() {
    let lab = Lab::new(GREETING, &["--hold-with=kit.tiny"]);
    succeeds(&mut without_home(&lab), "rename greet hail");
    assert_has(&lab.read("main.tiny"), &["hail hail"]);

    // A rename that moves a file is verified on disk, and the server keeps it in that state.
    let before = lab.snapshot();
    let mut rename = Client::start(without_home(&lab).args(["rename", "main.tiny:1:8", "kit"]));
    eventually("the edit to be on disk", || lab.read("main.tiny").find("kit"));
    let creation =
        json!({ "documentChanges": [{ "kind": "create", "uri": lab.uri("more.tiny") }] }).to_string();
    let rival = Finished::run(lab.command(LSPIPE).args(["apply-edit", "--timeout=1"]), creation.as_bytes());
    assert_has(&rival.stderr, &["another lspipe"]);
    rename.process.kill().unwrap();
    lab.await_no_processes();

    assert_has(&lab.run(&["status"]).stderr, &["in a sandbox was interrupted", "XDG_STATE_HOME="]);
    assert_ne!(lab.snapshot(), before);
    assert_has(&succeeds(&mut without_home(&lab), "status").stderr, &["was undone"]);
    assert_eq!(lab.snapshot(), before);
}
