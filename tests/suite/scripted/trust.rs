//! A cloned repository starts no program of its own choice.

use serde_json::json;

use super::lab::{GREETING, Lab, assert_has, entry, file, link, server_program};

const PROJECT_FILE: &str = ".opencode/lsp.json";

#[test]
fn whatever_could_name_a_program_needs_trust() {
    let cases = [
        (json!({ "own": entry("py", &[]) }), "tiny-server"),
        (json!({ "python": { "command": ["tiny-server"] } }), "tiny-server"),
        (json!({ "pylsp": { "command": ["./pylsp"] } }), "./pylsp"),
        (json!({ "pylsp": { "args": ["--plugin"] } }), "--plugin"),
        (json!({ "pylsp": { "env": { "PYTHONPATH": "." } } }), "PYTHONPATH"),
        (json!({ "pylsp": { "settings": { "pylsp.plugins.jedi.environment": "./x" } } }), "jedi"),
        (json!({ "pylsp": { "init_options": { "helper": "./x" } } }), "helper"),
    ];
    for (servers, asked) in cases {
        let lab = Lab::bare("//- a.py\nfn a\n");
        lab.install("pylsp");
        link(server_program(), lab.root.join("pylsp"));
        lab.write(PROJECT_FILE, servers.to_string());
        let message = lab.talk(&[]).fails("untrusted", "lsp_symbols", file("a.py"));
        assert_has(&message, &[PROJECT_FILE, asked, "lspipe trust"]);
        assert_eq!(lab.starts(), 0, "{servers}");
        lab.exits(0, "symbols a.py --trust");
    }
}

#[test]
fn no_command_starts_an_untrusted_server() {
    let lab = Lab::bare(GREETING);
    lab.write(PROJECT_FILE, json!({ "tiny": entry("tiny", &[]) }).to_string());
    for line in [
        "check",
        "references greet",
        "symbols --query greet",
        "after-edit lib.tiny",
        "diagnostics --keep-warm",
    ] {
        assert_has(&lab.exits(2, line).stderr, &["lspipe trust"]);
    }
    assert_has(&lab.run(&["doctor"]).stdout, &["lspipe trust"]);
    assert_eq!(lab.starts(), 0);
}

#[test]
fn trust_lasts_until_the_entries_change() {
    let lab = Lab::bare(GREETING);
    let config = json!({ "tiny": entry("tiny", &[]) });
    lab.write(PROJECT_FILE, config.to_string());
    let (before, mut talk) = (lab.snapshot(), lab.talk(&[]));
    talk.fails("untrusted", "lsp_symbols", file("lib.tiny"));
    assert_has(&lab.exits(0, "trust").stdout, &["tiny-server"]);
    assert_eq!(lab.snapshot(), before);
    talk.ok("lsp_symbols", file("lib.tiny"));
    lab.write(PROJECT_FILE, format!("// only the layout differs\n{config:#}"));
    lab.exits(0, "symbols lib.tiny");
    lab.write(PROJECT_FILE, json!({ "tiny": entry("tiny", &["--more"]) }).to_string());
    assert_has(&lab.exits(2, "symbols lib.tiny").stderr, &["--more"]);
}

#[test]
fn a_trust_record_of_version_1_still_opens() {
    let lab = Lab::bare(GREETING);
    lab.write(PROJECT_FILE, json!({ "tiny": entry("tiny", &[]) }).to_string());
    let record = r#"{"version": 1, "grants": [{"file": "$ROOT/.opencode/lsp.json",
        "asks": "{\"tiny\":{\"command\":[\"tiny-server\"]}}"}]}"#;
    for (text, code) in [(record, 0), (&record.replace(": 1", ": 2"), 2), (&record[..40], 2)] {
        lab.write(lab.state_folder().join("trust.json"), text.replace("$ROOT", lab.root.to_str().unwrap()));
        lab.exits(code, "symbols lib.tiny");
    }
}

/// A lab whose home directory is at this path from the checkout, with the user's folders in it.
fn with_home_at(home: &str, fixture: &str) -> Lab {
    let mut lab = Lab::bare(fixture);
    let home = lab.root.join(home);
    std::fs::create_dir_all(&home).unwrap();
    lab.env.insert("XDG_CONFIG_HOME", home.join(".config").into());
    lab.env.insert("XDG_STATE_HOME", home.join(".local/state").into());
    lab.env.insert("HOME", home.into());
    lab
}

#[test]
fn a_program_that_the_repository_tracks_needs_trust_wherever_home_is() {
    for home in ["../home", "", "home"] {
        let lab = with_home_at(home, "//- a.py\nfn a\n");
        link(server_program(), lab.root.join("node_modules/.bin/pylsp"));
        lab.commit();
        assert_has(&lab.exits(2, "symbols a.py").stderr, &["node_modules/.bin/pylsp", "lspipe trust"]);
        assert_eq!(lab.starts(), 0);
        lab.exits(0, "trust");
        lab.exits(0, "symbols a.py");
    }
}

#[test]
fn a_checkout_cannot_bring_the_user_s_config_or_trust_record() {
    for home in ["", "home"] {
        let lab = with_home_at(home, GREETING);
        lab.configure(json!({ "tiny": entry("tiny", &[]) }));
        lab.exits(0, "symbols lib.tiny");
        lab.commit();
        assert_has(&lab.exits(2, "symbols lib.tiny").stderr, &["servers.json", "lspipe trust"]);
        lab.exits(0, "trust");
        lab.exits(0, "symbols lib.tiny");
        lab.commit();
        assert_has(&lab.exits(2, "symbols lib.tiny").stderr, &["servers.json", "lspipe trust"]);
        assert_has(&lab.exits(2, "trust").stderr, &["XDG_STATE_HOME"]);
    }
}

#[test]
fn the_trust_flag_covers_its_own_repository_and_that_one_s_worktrees() {
    let lab = Lab::bare(GREETING);
    lab.write(PROJECT_FILE, json!({ "tiny": entry("tiny", &[]) }).to_string());
    lab.commit();
    lab.git(&["worktree", "add", "-q", "../tree"]);
    for clone in ["../clone", "nested"] {
        lab.git(&["clone", "-q", ".", clone]);
        assert_has(&lab.exits(2, &format!("symbols {clone}/lib.tiny --trust")).stderr, &["lspipe trust"]);
    }
    assert_eq!(lab.starts(), 0);
    lab.exits(2, "symbols ../tree/lib.tiny");
    lab.exits(0, "symbols ../tree/lib.tiny --trust");
}
