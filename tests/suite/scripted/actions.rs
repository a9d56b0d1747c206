//! Code actions that have a command.

use serde_json::{Value, json};

use super::lab::{Lab, assert_has, file, span};
use crate::support::with;

const EXECUTE: &str = "workspace/executeCommand";
const TWO_FILES: &str = "//- a.tiny\nfn old\n//- b.tiny\nfn b\n";

/// A server whose one action, "Renew", edits `a.tiny` and then has a command sign the given file.
fn renewing(signed: &str, quirks: &[&str]) -> Lab {
    let action = json!({
        "title": "Renew",
        "edit": { "changes": { "$ROOT/a.tiny": [{ "range": span(0, 3, 6), "newText": "new" }] } },
        "command": { "title": "Sign", "command": "tiny.sign", "arguments": [format!("$ROOT/{signed}")] },
    });
    Lab::new(TWO_FILES, &[&[format!("--reply=textDocument/codeAction=[{action}]").as_str()], quirks].concat())
}

fn apply(title: &str) -> Value {
    with(file("a.tiny"), json!({ "apply": title }))
}

#[test]
fn a_command_runs_once_after_the_server_has_seen_the_edit() {
    for (signed, texts) in
        [("a.tiny", ["# signed\nfn new\n", "fn b\n"]), ("b.tiny", ["fn new\n", "# signed\nfn b\n"])]
    {
        let lab = renewing(signed, &[]);
        let mut talk = lab.talk(&[]);
        talk.ok("lsp_symbols", file("a.tiny"));
        // A closed file that is newer than the server makes any other question be asked twice.
        lab.write("b.tiny", "fn b\n");
        assert_eq!(talk.data("lsp_code_actions", apply("Renew"))["settled"], "confirmed");
        assert_eq!([lab.read("a.tiny"), lab.read("b.tiny")], texts);
        assert_eq!(lab.received(EXECUTE).len(), 1);
        let before_command = lab.record().into_iter().take_while(|message| message["method"] != EXECUTE);
        let last_change =
            before_command.filter(|message| message["method"] == "textDocument/didChange").last();
        assert_eq!(last_change.unwrap()["params"]["contentChanges"][0]["text"], "fn new\n");
    }
}

#[test]
fn a_dry_run_sends_no_command_that_could_have_effects() {
    let dry = |title| with(apply(title), json!({ "dryRun": true }));
    let lab = Lab::new(TWO_FILES, &[]);
    assert_has(&lab.talk(&[]).fails("unsupported", "lsp_code_actions", dry("Sign")), &["tiny.sign"]);
    assert_eq!(lab.received(EXECUTE).len(), 0);

    let lab = renewing("b.tiny", &[]);
    let (before, data) = (lab.snapshot(), lab.talk(&[]).data("lsp_code_actions", dry("Renew")));
    assert_has(&data.to_string(), &["+fn new", "partial", "tiny.sign"]);
    assert_eq!((lab.received(EXECUTE).len(), lab.snapshot()), (0, before));
}

#[test]
fn a_command_that_fails_is_not_repeated_and_leaves_none_of_the_edit() {
    for quirk in [format!("--crash-once={EXECUTE}"), format!("--refuse={EXECUTE}=-32801")] {
        let lab = renewing("b.tiny", &[&quirk]);
        let (before, mut talk) = (lab.snapshot(), lab.talk(&[]));
        assert_has(&talk.fails("server_failed", "lsp_code_actions", apply("Renew")), &["tiny.sign"]);
        assert_eq!((lab.received(EXECUTE).len(), lab.snapshot()), (1, before));
        assert_has(&talk.says("lsp_symbols", file("a.tiny")), &["old"]);
    }
}

#[test]
fn a_save_while_the_command_runs_is_kept() {
    let lab = renewing("b.tiny", &[&format!("--hold={EXECUTE}")]);
    let mut talk = lab.talk(&[]);
    talk.ask(1, "lsp_code_actions", apply("Renew"));
    lab.await_message(EXECUTE);
    lab.write("a.tiny", "# mine\nfn old\n");
    lab.release();
    assert_eq!(talk.receive()["error"]["code"], "edit_refused");
    assert_eq!([lab.read("a.tiny"), lab.read("b.tiny")], ["# mine\nfn old\n", "fn b\n"]);
}

#[test]
fn an_editor_s_command_hides_its_action_unless_that_has_an_edit() {
    let command = json!({ "title": "Show", "command": "editor.show" });
    let edit = json!({ "changes": { "$ROOT/a.tiny": [{ "range": span(0, 3, 6), "newText": "new" }] } });
    let actions = json!([
        command,
        { "title": "Browse", "command": command },
        { "title": "Renew", "edit": edit, "command": command },
    ]);
    let lab = Lab::new(TWO_FILES, &[&format!("--reply=textDocument/codeAction={actions}")]);
    assert_eq!(lab.exits(0, "code-actions a.tiny").stdout, "Renew\n");
    lab.exits(0, "code-actions a.tiny --apply Renew");
    assert_eq!((lab.read("a.tiny").as_str(), lab.received(EXECUTE).len()), ("fn new\n", 0));
}

#[test]
fn an_action_that_adds_an_error_in_another_file_is_refused_unless_verify_is_off() {
    let lab = renewing("a.tiny", &[]);
    lab.write("b.tiny", "import a\nfn b\n  old\n");
    let (before, mut talk) = (lab.snapshot(), lab.talk(&[]));
    let message = talk.fails("edit_refused", "lsp_code_actions", apply("Renew"));
    assert_has(&message, &["would add 1 error", "b.tiny:3", "tiny.sign"]);
    assert_eq!(lab.snapshot(), before);
    let forced = talk.data("lsp_code_actions", with(apply("Renew"), json!({ "verify": false })));
    assert_eq!((&forced["verified"], lab.read("a.tiny").as_str()), (&json!(false), "# signed\nfn new\n"));
}

#[test]
fn an_edit_of_data_is_verified_in_the_code_that_reads_it() {
    let edit = json!({ "changes": { "$ROOT/rates.json": [{ "range": span(0, 0, 1), "newText": "2" }] } });
    let actions = json!([{ "title": "Renew", "edit": edit }]);
    let fixture = "//- a.tiny\nfn a\n//- b.tiny\n# rates.json\nfn b\n//- rates.json\n1";
    let lab = Lab::new(fixture, &[&format!("--reply=textDocument/codeAction={actions}")]);
    let mut talk = lab.talk(&[]);
    let dry = talk.data("lsp_code_actions", with(apply("Renew"), json!({ "dryRun": true })));
    assert_eq!(dry["verified"], false);
    assert_eq!(talk.data("lsp_code_actions", apply("Renew"))["verified"], true);
    assert!(lab.received("textDocument/didOpen").iter().any(|each| each.to_string().contains("b.tiny")));
}
