//! `lsp_diagnostics`, from servers that are asked and servers that push.

use serde_json::json;

use super::lab::{GREETING, Lab, assert_has, column, entry, file, span};
use crate::support::with;

const MIXED: &str = "\
//- src/a.tiny
!hint slight
!warning first line\\n  second line
nobody
!information plain
//- src/b.tiny
!error grave
//- clean.tiny
";

#[test]
fn they_are_sorted_by_severity_and_folded() {
    let lab = Lab::new(MIXED, &[]);
    let mut talk = lab.talk(&[]);
    assert_eq!(
        talk.says("lsp_diagnostics", file("src/a.tiny")),
        "error [3:0]: `nobody` is not declared\nwarning [2:0]: first line second line\n\
         information [4:0]: plain\nhint [1:0]: slight"
    );
    let found = &talk.data("lsp_diagnostics", file("src/a.tiny"))["diagnostics"];
    let first = json!({
        "path": "/w/src/a.tiny", "line": 3, "character": 0, "endLine": 3, "endCharacter": 6, "text": "nobody",
        "severity": "error", "message": "`nobody` is not declared", "code": "E2", "source": "tiny",
    });
    assert_eq!(found[0], first);
    assert_eq!((&found[1]["message"], &found[1]["code"]), (&json!("first line\n  second line"), &json!(7)));
    for severity in ["error", "warning", "information", "hint"] {
        let only = talk.data("lsp_diagnostics", with(file("src/a.tiny"), json!({ "severity": severity })));
        assert_eq!(column(&only["diagnostics"], "severity"), json!([severity]));
    }
}

#[test]
fn a_directory_or_no_path_covers_several_files() {
    let lab = Lab::new(MIXED, &[]);
    let mut talk = lab.talk(&[]);
    assert_eq!(talk.says("lsp_diagnostics", json!({})), "No diagnostics found");
    talk.ok("lsp_symbols", file("src/b.tiny"));
    assert_eq!(talk.says("lsp_diagnostics", json!({})), "/w/src/b.tiny\nerror [1:0]: grave");
    assert_eq!(
        talk.says("lsp_diagnostics", json!({ "filePath": "src", "severity": "error" })),
        "/w/src/a.tiny\nerror [3:0]: `nobody` is not declared\n/w/src/b.tiny\nerror [1:0]: grave"
    );
    let aura = talk.data("Diagnostics", json!({ "path": "src/a.tiny" }));
    assert_eq!(column(&aura["diagnostics"], "severity"), json!(["error", "warning"]));
}

#[test]
fn an_error_appears_stays_and_goes_whichever_way_it_is_reported() {
    for way in ["--pull", "--push=versioned", "--push=undated", "--push=late"] {
        let lab = Lab::new(GREETING, &[way]);
        let mut talk = lab.talk(&[]);
        let (clean, broken) = ("No diagnostics found", "error [1:0]: `nobody` is not declared");
        for (text, expected) in
            [("greet", clean), ("greet ", clean), ("nobody", broken), ("nobody ", broken), ("greet", clean)]
        {
            lab.write("main.tiny", text);
            for _ in 0..2 {
                let reply = talk.ok("lsp_diagnostics", file("main.tiny"));
                assert_eq!(
                    (&reply["output"], &reply["data"]["settled"]),
                    (&json!(expected), &json!("confirmed")),
                    "{way}"
                );
            }
        }
        lab.write("lib.tiny", "");
        assert_eq!(
            talk.says("lsp_diagnostics", file("main.tiny")),
            "error [1:0]: `greet` is not declared",
            "{way}"
        );
    }
}

#[test]
fn silence_is_only_assumed_to_mean_clean() {
    let lab = Lab::new(GREETING, &["--push=never"]);
    let reply = lab.talk(&[]).ok("lsp_diagnostics", file("main.tiny"));
    assert_eq!(reply["data"]["settled"], "assumed");
    assert_has(reply["output"].as_str().unwrap().lines().last().unwrap(), &["assumed", "compiler"]);
}

#[test]
fn a_push_from_before_the_project_loaded_is_not_the_answer() {
    let lab = Lab::new(GREETING, &["--loading", "--push=versioned"]);
    let mut talk = lab.talk(&[]);
    talk.ask(1, "lsp_diagnostics", file("main.tiny"));
    lab.await_message("textDocument/didOpen");
    lab.release();
    assert_eq!(talk.receive()["output"], "No diagnostics found");
}

#[test]
fn a_failed_or_garbled_report_is_an_error() {
    let quirks = [
        "--refuse=textDocument/diagnostic=-32603",
        "--reply=textDocument/diagnostic=null",
        r#"--reply=textDocument/diagnostic={"kind":"full"}"#,
        r#"--reply=textDocument/diagnostic={"kind":"unchanged","resultId":"1"}"#,
        r#"--reply=textDocument/diagnostic={"kind":"full","items":[{"message":"nowhere"}]}"#,
    ];
    for quirk in quirks {
        let lab = Lab::new(GREETING, &[quirk]);
        let mut talk = lab.talk(&[]);
        talk.fails("server_failed", "lsp_diagnostics", file("main.tiny"));
        talk.fails("server_failed", "lsp_diagnostics", file("."));
    }
}

#[test]
fn all_servers_report_and_the_first_that_offers_it_navigates() {
    let lab = Lab::bare("//- a.tiny\nfn $0a !warning odd\n");
    let linter =
        with(entry("tiny", &["--source=lint", "--without=definitionProvider"]), json!({ "priority": 9 }));
    lab.configure(json!({ "lint": linter, "types": entry("tiny", &["--source=types"]) }));
    let mut talk = lab.talk(&[]);
    assert_eq!(
        talk.says("lsp_diagnostics", file("a.tiny")),
        "warning [1:5]: odd (lint)\nwarning [1:5]: odd (types)"
    );
    assert_eq!(talk.says("lsp_goto_definition", lab.cursor()), "/w/a.tiny:1:3");
}

#[test]
fn one_failing_server_of_two_fails_the_answer() {
    let lab = Lab::bare(GREETING);
    lab.configure(
        json!({ "one": entry("tiny", &[]), "two": entry("tiny", &["--crash=textDocument/diagnostic"]) }),
    );
    lab.talk(&[]).fails("server_failed", "lsp_diagnostics", file("main.tiny"));
}

#[test]
fn a_linter_starts_only_where_the_project_uses_it() {
    let lab = Lab::bare("//- a.py\n!warning odd\n");
    lab.install("ty");
    lab.install("ruff");
    let running = || {
        let mut talk = lab.talk(&[]);
        talk.ok("lsp_diagnostics", file("a.py"));
        column(&talk.data("lsp_status", json!({}))["servers"], "name")
    };
    assert_eq!(running(), json!(["ty"]));
    lab.write("ruff.toml", "");
    assert_eq!(running(), json!(["ruff", "ty"]));
    std::fs::remove_file(lab.folder("PATH").join("ruff")).unwrap();
    assert_eq!(running(), json!(["ty"]));
}

#[test]
fn files_that_change_together_are_judged_together() {
    let lab = Lab::new("//- a.tiny\ngreet\n//- z.tiny\nfn greet\n", &["--push=versioned"]);
    let mut talk = lab.talk(&[]);
    assert_eq!(talk.says("lsp_diagnostics", file("a.tiny")), "No diagnostics found");
    lab.write("a.tiny", "greet \n");
    lab.write("z.tiny", "fn hello\n");
    assert_eq!(talk.says("lsp_diagnostics", file("a.tiny")), "error [1:0]: `greet` is not declared");
}

#[test]
fn a_position_at_the_very_end_can_be_passed_back() {
    let report =
        json!({ "kind": "full", "items": [{ "range": span(1, 0, 0), "message": "unexpected end" }] });
    let lab = Lab::new("//- a.tiny\nfn a\n", &[&format!("--reply=textDocument/diagnostic={report}")]);
    let mut talk = lab.talk(&[]);
    let found = &talk.data("lsp_diagnostics", file("a.tiny"))["diagnostics"][0];
    talk.ok(
        "lsp_code_actions",
        with(file("a.tiny"), json!({ "line": found["line"], "character": found["character"] })),
    );
}

#[test]
fn a_directory_with_files_that_were_not_checked_says_so() {
    let lab = Lab::new("//- a.tiny\n//- go.mod\n//- b.go\n", &[]);
    let reply = lab.talk(&[]).ok("lsp_diagnostics", file("."));
    assert_eq!(reply["data"]["settled"], "partial");
    assert_has(reply["output"].as_str().unwrap(), &["gopls"]);
}

#[test]
fn files_used_so_far_are_not_clean_just_because_none_can_be_checked() {
    let lab = Lab::new("//- a.go\n", &[]);
    let mut talk = lab.talk(&[]);
    talk.fails("server_not_found", "lsp_symbols", file("a.go"));
    assert_ne!(talk.call("lsp_diagnostics", json!({}))["data"]["settled"], "confirmed");
}

#[test]
fn a_garbled_push_is_an_error() {
    let params = json!({ "uri": "$ROOT/main.tiny", "version": 999, "diagnostics": null });
    let push = json!({ "method": "textDocument/publishDiagnostics", "params": params });
    let lab = Lab::new(GREETING, &["--push=never", &format!("--say=textDocument/didOpen={push}")]);
    lab.talk(&[]).fails("server_failed", "lsp_diagnostics", file("main.tiny"));
}
