//! `lsp_rename`, and the other tools whose edits come from a server.

use serde_json::{Value, json};

use super::lab::{GREETING, GREETS, Lab, assert_has, column, file, span};
use crate::support::{Finished, at, with};

fn to(lab: &Lab, name: &str) -> Value {
    with(lab.cursor(), json!({ "newName": name }))
}

/// The message of a refusal that must leave the disk as it was.
#[track_caller]
fn refusal(lab: &Lab, name: &str) -> String {
    let before = lab.snapshot();
    let message = lab.talk(&[]).fails("edit_refused", "lsp_rename", to(lab, name));
    assert_eq!(lab.snapshot(), before);
    message
}

#[test]
fn both_shapes_of_edit_are_applied() {
    for quirk in ["--plain", "--changes", "--push=versioned", "--push=undated"] {
        let lab = Lab::new("//- a.tiny\ngreet $0greet greet\n//- b.tiny\nfn greet\n", &[quirk]);
        let mut talk = lab.talk(&[]);
        let reply = talk.ok("lsp_rename", to(&lab, "hail"));
        assert_eq!(
            talk.output(&reply),
            "Renamed \"greet\" to \"hail\" in 2 files:\n- /w/a.tiny (3 changes)\n- /w/b.tiny (1 change)"
        );
        let data = &reply["data"];
        assert_eq!(json!([data["applied"], data["verified"], data["leftovers"]]), json!([true, true, []]));
        assert_eq!([lab.read("a.tiny"), lab.read("b.tiny")], ["hail hail hail\n", "fn hail\n"]);
        assert_eq!(talk.says("lsp_rename", to(&lab, "hail")), "No changes required");
    }
}

#[test]
fn closed_files_keep_their_marks_and_stray_bytes() {
    let lab = Lab::new("//- a.tiny\nfn $0greet\n", &["--encoding=utf-8"]);
    lab.write("bom.tiny", "\u{feff}greet\r\n");
    lab.write("latin.tiny", b"\xa7 greet # caf\xe9");
    lab.talk(&[]).ok("lsp_rename", to(&lab, "hail"));
    assert_eq!(lab.read("bom.tiny"), "\u{feff}hail\r\n");
    assert_eq!(std::fs::read(lab.root.join("latin.tiny")).unwrap(), b"\xa7 hail # caf\xe9");
}

#[test]
fn a_dry_run_gives_a_patch_and_changes_neither_disk_nor_server() {
    let lab = Lab::new(GREETING, &[]);
    let (before, mut talk) = (lab.snapshot(), lab.talk(&[]));
    let data = talk.data("lsp_rename", with(to(&lab, "hail"), json!({ "dryRun": true })));
    assert_eq!(json!([data["applied"], data["verified"]]), json!([false, true]));
    assert_eq!(lab.snapshot(), before);
    assert_eq!(talk.says("lsp_hover", lab.cursor()), "About greet");
    let applied = Finished::run(lab.command("git").arg("apply"), data["diff"].as_str().unwrap().as_bytes());
    assert_eq!(applied.code, Some(0), "{applied:?}");
    assert_eq!(talk.data("lsp_find_references", lab.cursor())["total"], 4);
    assert_eq!(talk.says("lsp_hover", lab.cursor()), "About hail");
}

#[test]
fn a_rename_that_adds_errors_is_refused_unless_told_otherwise() {
    for quirk in ["--pull", "--push=versioned"] {
        let lab = Lab::new(GREETING, &[quirk]);
        let (before, mut talk) = (lab.snapshot(), lab.talk(&[]));
        let message = talk.fails("edit_refused", "lsp_rename", to(&lab, "main"));
        assert_has(&message, &["main.tiny:2:3", "`main` is declared twice"]);
        talk.fails("edit_refused", "lsp_rename", to(&lab, "1 bad"));
        assert_eq!(lab.snapshot(), before);
        assert_eq!(talk.says("lsp_find_references", lab.cursor()), GREETS);
        assert_eq!(talk.says("lsp_diagnostics", file(".")), "No diagnostics found", "{quirk}");
        let forced = talk.data("lsp_rename", with(to(&lab, "main"), json!({ "verify": false })));
        assert_eq!(json!([forced["applied"], forced["verified"]]), json!([true, false]));
    }
}

#[test]
fn errors_from_before_do_not_count_even_with_the_name_in_them() {
    let lab = Lab::new("//- a.tiny\nfn $0greet\nfn greet\nmissing greet\n", &[]);
    assert_eq!(lab.talk(&[]).data("lsp_rename", to(&lab, "hail"))["verified"], true);
}

fn replying(edits: Value) -> String {
    format!("--reply=textDocument/rename={}", json!({ "documentChanges": edits }))
}

fn first_line_of(path: &str, version: Value, range: Value) -> Value {
    json!([{ "textDocument": { "uri": format!("$ROOT/{path}"), "version": version }, "edits": [{ "range": range, "newText": "hail" }] }])
}

#[test]
fn a_bad_edit_from_the_server_is_refused() {
    let cases = [
        (replying(first_line_of("a.tiny", json!(999), span(0, 3, 8))), "version"),
        (replying(first_line_of("a.tiny", Value::Null, span(0, 4, 8))), "reet"),
        (replying(first_line_of("gone.tiny", Value::Null, span(0, 0, 5))), "gone.tiny"),
        ("--refuse=textDocument/rename=-32602".to_owned(), "tiny says no"),
        ("--reply=textDocument/prepareRename=null".to_owned(), "not allowed"),
        ("--refuse=textDocument/diagnostic=-32603".to_owned(), "could not be verified"),
    ];
    for (quirk, cause) in cases {
        assert_has(
            &refusal(&Lab::new("//- a.tiny\nfn $0greet\n//- b.tiny\ngreet\n", &[&quirk]), "hail"),
            &[cause],
        );
    }
}

#[test]
fn a_use_that_the_server_s_edit_leaves_is_renamed_too() {
    let quirk = replying(first_line_of("a.tiny", Value::Null, span(0, 3, 8)));
    let lab = Lab::new("//- a.tiny\nfn $0greet\n//- b.tiny\ngreet\n", &[&quirk]);
    assert_eq!(lab.talk(&[]).data("lsp_rename", to(&lab, "hail"))["verified"], true);
    assert_eq!(lab.read("b.tiny"), "hail\n");
}

#[test]
fn a_file_that_changes_while_the_server_works_is_not_damaged() {
    for method in ["rename", "diagnostic"] {
        for path in ["main.tiny", "lib.tiny"] {
            let lab = Lab::new(GREETING, &[&format!("--hold=textDocument/{method}")]);
            let mut talk = lab.talk(&[]);
            talk.ask(1, "lsp_rename", to(&lab, "hail"));
            lab.await_message(&format!("textDocument/{method}"));
            let text = format!("# a new line\n{}", lab.read(path));
            lab.write(path, &text);
            lab.release();
            let reply = talk.receive();
            // Asking again with the new text is as good as refusing.
            let expected = if reply["ok"] == true { text.replace("greet", "hail") } else { text };
            assert!(reply["ok"] == true || reply["error"]["code"] == "edit_refused", "{reply}");
            assert_eq!(lab.read(path), expected, "{method}");
        }
    }
}

#[test]
fn in_an_unknown_language_what_leads_nowhere_may_be_a_use() {
    let lab =
        Lab::new("//- a.tiny\nfn $0greet # greet greeting\n//- b.tiny\n# greet\n//- c.md\ngreet\n", &[]);
    assert_has(&refusal(&lab, "hi"), &["2 mentions", "b.tiny:1: # greet"]);
    let mut talk = lab.talk(&[]);
    let reply = talk.ok("lsp_rename", with(to(&lab, "hi"), json!({ "unresolved": "keep" })));
    assert_eq!(column(&reply["data"]["leftovers"], "character"), json!([8, 2, 0]));
    assert_eq!(column(&reply["data"]["leftovers"], "kind"), json!(["unresolved", "unresolved", "text"]));
    assert_has(&talk.output(&reply), &["3 mentions", "/w/b.tiny:1:2"]);
}

#[test]
fn renaming_a_module_moves_its_file_or_is_rolled_back() {
    let lab = Lab::new("//- a.tiny\nimport $0lib\n//- lib.tiny\nfn greet\n", &[]);
    assert_has(&refusal(&lab, "not-a-name"), &["is not a file"]);
    let mut talk = lab.talk(&[]);
    assert_eq!(talk.data("lsp_rename", with(to(&lab, "kit"), json!({ "dryRun": true })))["applied"], false);
    assert_eq!(talk.data("lsp_rename", to(&lab, "kit"))["verified"], true);
    assert_eq!([lab.read("a.tiny"), lab.read("kit.tiny")], ["import kit\n", "fn greet\n"]);
    assert_eq!(lab.snapshot().len(), 2);
}

#[test]
fn an_edit_that_nobody_asked_for_is_declined() {
    let edit = json!({ "documentChanges": [{ "kind": "delete", "uri": "$ROOT/lib.tiny" }] });
    let request = json!({ "id": "pushy", "method": "workspace/applyEdit", "params": { "edit": edit } });
    let lab = Lab::new(GREETING, &[&format!("--say=textDocument/hover={request}")]);
    let (before, mut talk) = (lab.snapshot(), lab.talk(&[]));
    talk.ok("lsp_hover", lab.cursor());
    talk.finish();
    assert_eq!(
        lab.record().iter().find(|message| message["id"] == "pushy").unwrap()["result"]["applied"],
        false
    );
    assert_eq!(lab.snapshot(), before);
}

#[test]
fn code_actions_are_listed_resolved_and_run() {
    let lab = Lab::new("//- a.tiny\nmissing\n", &[]);
    let mut talk = lab.talk(&[]);
    assert_eq!(talk.says("lsp_code_actions", at("a.tiny", 1, 2)), "Declare missing\nAdd a header\nSign");
    let sources = talk.data("lsp_code_actions", json!({ "filePath": "a.tiny", "kind": "source" }));
    assert_eq!(column(&sources["actions"], "kind"), json!(["source.header", "source.sign"]));
    assert_has(
        &talk.fails("bad_request", "lsp_code_actions", json!({ "filePath": "a.tiny", "apply": "Shrink" })),
        &["Sign"],
    );
    for (title, added) in [("Declare missing", "fn missing\n"), ("Add a header", "# header\n")] {
        let (before, arguments) = (lab.read("a.tiny"), json!({ "filePath": "a.tiny", "apply": title }));
        let dry = talk.data("lsp_code_actions", with(arguments.clone(), json!({ "dryRun": true })));
        assert_has(dry["diff"].as_str().unwrap(), &[&format!("+{added}")]);
        assert_eq!(talk.data("lsp_code_actions", arguments)["applied"], true);
        assert_eq!(lab.read("a.tiny"), format!("{added}{before}"));
    }
}

#[test]
fn formatting_a_whole_file_keeps_its_other_bytes() {
    let lab = Lab::new("", &[]);
    lab.write("a.tiny", b"\xef\xbb\xbffn a  \r\n# caf\xe9\nfn b \r\n");
    let mut talk = lab.talk(&[]);
    assert_has(&talk.says("lsp_format", file("a.tiny")), &["/w/a.tiny"]);
    assert_eq!(std::fs::read(lab.root.join("a.tiny")).unwrap(), b"\xef\xbb\xbffn a\r\n# caf\xe9\nfn b\r\n");
    assert_eq!(talk.says("lsp_format", file("a.tiny")), "No changes required");
}

#[test]
fn moving_a_file_updates_its_imports() {
    let lab = Lab::new(GREETING, &[]);
    let mut talk = lab.talk(&[]);
    talk.fails("edit_refused", "lsp_move_file", json!({ "filePath": "lib.tiny", "newPath": "main.tiny" }));
    talk.fails("file_not_found", "lsp_move_file", json!({ "filePath": "gone.tiny", "newPath": "x.tiny" }));
    let moved = talk.data("lsp_move_file", json!({ "filePath": "lib.tiny", "newPath": "deep/kit.tiny" }));
    assert_eq!(column(&moved["files"], "path"), json!(["/w/deep/kit.tiny", "/w/main.tiny"]));
    assert!(lab.read("main.tiny").starts_with("import kit\n") && !lab.root.join("lib.tiny").exists());
    assert_eq!(talk.says("lsp_goto_definition", lab.cursor()), "/w/deep/kit.tiny:1:3");
}

#[test]
fn what_the_server_does_not_offer_is_unsupported() {
    let quirks = ["renameProvider", "codeActionProvider", "documentFormattingProvider", "workspace"];
    let lab =
        Lab::new(GREETING, &quirks.map(|name| format!("--without={name}")).each_ref().map(String::as_str));
    let mut talk = lab.talk(&[]);
    talk.fails("unsupported", "lsp_rename", to(&lab, "hail"));
    talk.fails("unsupported", "lsp_code_actions", lab.cursor());
    talk.fails("unsupported", "lsp_format", file("lib.tiny"));
    talk.fails("unsupported", "lsp_move_file", json!({ "filePath": "lib.tiny", "newPath": "kit.tiny" }));
}

#[test]
fn a_rename_in_more_files_than_stay_open_is_still_verified() {
    let lab = Lab::new("//- a.tiny\nfn $0greet\n//- z.tiny\nfn taken\n", &[]);
    (0..150).for_each(|number| lab.write(format!("user{number}.tiny"), "greet\n"));
    assert_has(&refusal(&lab, "taken"), &["declared twice"]);
    let data = lab.talk(&[]).data("lsp_rename", to(&lab, "hail"));
    assert_eq!((&data["verified"], data["files"].as_array().unwrap().len()), (&json!(true), 151));
}
