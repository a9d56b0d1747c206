//! `lsp_after_edit`: what is new, what is old, and what an edit broke elsewhere.

use serde_json::{Value, json};

use super::lab::{GREETING, Lab, Talk, assert_has, file};
use crate::support::{Finished, LSPIPE};

fn paths(path: &str) -> Value {
    json!({ "paths": [path] })
}

#[track_caller]
fn expect(talk: &mut Talk, arguments: Value, expected: &[&str]) {
    let data = talk.data("lsp_after_edit", arguments);
    let describe = |each: &Value| {
        let age = if each["new"] == true { "new" } else { "old" };
        format!("{age} {}:{}", each["path"].as_str().unwrap().trim_start_matches("/w/"), each["line"])
    };
    assert_eq!(data["diagnostics"].as_array().unwrap().iter().map(describe).collect::<Vec<_>>(), expected);
}

fn with_each_server(fixture: &str, scenario: impl Fn(&Lab, &mut Talk)) {
    for way in ["--pull", "--push=versioned"] {
        println!("{way}");
        let lab = Lab::new(fixture, &[way]);
        lab.commit();
        scenario(&lab, &mut lab.talk(&[]));
    }
}

#[test]
fn it_is_empty_when_there_is_nothing_to_say() {
    with_each_server(GREETING, |lab, talk| {
        lab.write("main.tiny", "greet\n!hint slight\n!information plain\n");
        lab.write("notes.unheard", "x\n");
        for path in ["main.tiny", "notes.unheard", "gone.tiny"] {
            let reply = talk.ok("lsp_after_edit", paths(path));
            assert_eq!(
                json!([reply["output"], reply["data"]["settled"]]),
                json!(["", "confirmed"]),
                "{path}"
            );
        }
    });
}

#[test]
fn a_missing_server_is_told_of_in_the_data() {
    let lab = Lab::new("//- app.ts\n", &[]);
    let reply = lab.talk(&[]).ok("lsp_after_edit", paths("app.ts"));
    assert_eq!(json!([reply["output"], reply["data"]["settled"]]), json!(["", "partial"]));
    assert_has(reply["data"]["missing"][0].as_str().unwrap(), &["typescript", "Install with"]);
    assert_has(&lab.exits(2, "after-edit app.ts").stderr, &["app.ts", "Install with"]);
}

#[test]
fn what_was_committed_is_old_even_where_it_moved() {
    with_each_server("//- a.tiny\nmissing\n", |lab, talk| {
        lab.write("a.tiny", "\n\nmissing\n!warning odd\n");
        expect(talk, paths("a.tiny"), &["new a.tiny:4", "old a.tiny:3"]);
        expect(talk, paths("a.tiny"), &["old a.tiny:3", "old a.tiny:4"]);
        assert_has(&talk.says("lsp_diagnostics", file("a.tiny")), &["error [3:0]"]);
    });
}

#[test]
fn a_second_identical_error_is_new_and_so_is_one_that_comes_back() {
    with_each_server("//- a.tiny\nmissing\n", |lab, talk| {
        lab.write("a.tiny", "missing\nmissing\n");
        expect(talk, paths("a.tiny"), &["new a.tiny:2", "old a.tiny:1"]);
        lab.write("a.tiny", "\n");
        expect(talk, paths("a.tiny"), &[]);
        lab.write("a.tiny", "missing\n");
        expect(talk, paths("a.tiny"), &["new a.tiny:1"]);
    });
}

#[test]
fn without_a_committed_text_all_are_new() {
    let lab = Lab::new("//- a.tiny\nmissing\n", &[]);
    let text = lab.talk(&[]).says("lsp_after_edit", paths("a.tiny"));
    assert_has(&text, &["saved", "/w/a.tiny:1:0", "new error", "`missing` is not declared"]);
}

#[test]
fn new_errors_in_files_that_use_the_edit_are_reported() {
    let fixture =
        "//- lib.tiny\nfn greet\n//- far/user.tiny\nmissing\ngreet\n!warning odd\n//- other.tiny\nmissing\n";
    with_each_server(fixture, |lab, talk| {
        lab.write("lib.tiny", "fn hail\n");
        expect(talk, paths("lib.tiny"), &["new far/user.tiny:2"]);
        lab.write("lib.tiny", "fn greet\n");
        expect(talk, paths("lib.tiny"), &[]);
        std::fs::remove_file(lab.root.join("lib.tiny")).unwrap();
        expect(talk, json!({}), &["new far/user.tiny:2"]);
    });
}

#[test]
fn a_new_file_that_breaks_another_is_reported_there_too() {
    with_each_server("//- lib.tiny\nfn greet\n", |lab, talk| {
        lab.write("copy.tiny", "fn greet\n");
        expect(talk, paths("copy.tiny"), &["new copy.tiny:1", "new lib.tiny:1"]);
    });
}

#[test]
fn without_paths_it_covers_what_changed_since_the_last_call() {
    with_each_server("//- a.tiny\n//- b.tiny\n//- .gitignore\nskipped.tiny\n", |lab, talk| {
        talk.ok("lsp_status", json!({}));
        lab.write("a.tiny", "missing\n");
        lab.write("skipped.tiny", "missing\n");
        expect(talk, json!({}), &["new a.tiny:1"]);
        expect(talk, json!({}), &[]);
        lab.write("b.tiny", "missing\n");
        talk.ok("lsp_symbols", file("b.tiny"));
        expect(talk, json!({}), &["new b.tiny:1"]);
    });
}

#[test]
fn the_first_call_covers_a_change_made_straight_after_launch() {
    for _ in 0..10 {
        let lab = Lab::new("//- a.tiny\n", &[]);
        let mut talk = lab.talk(&[]);
        talk.ok("lsp_status", json!({}));
        lab.write("a.tiny", "missing\n");
        expect(&mut talk, json!({}), &["new a.tiny:1"]);
    }
}

#[test]
fn twenty_are_listed_with_the_new_first_and_the_rest_counted() {
    let old = "!error old\n".repeat(30);
    with_each_server(&format!("//- a.tiny\n{old}"), |lab, talk| {
        lab.write("a.tiny", format!("{old}!warning fresh\n"));
        let text = talk.says("lsp_after_edit", paths("a.tiny"));
        let entries: Vec<_> = text.lines().filter(|line| line.contains("a.tiny")).collect();
        assert_eq!(entries.len(), 20);
        assert_has(entries[0], &["fresh"]);
        assert_has(text.lines().last().unwrap(), &["11 more"]);
    });
}

#[test]
fn a_failed_check_says_that_the_edit_was_saved_and_is_made_up_for() {
    let lab = Lab::new("//- a.tiny\nmissing\n", &["--refuse-once=textDocument/diagnostic=-32603"]);
    let mut talk = lab.talk(&[]);
    assert_has(&talk.fails("server_failed", "lsp_after_edit", paths("a.tiny")), &["saved"]);
    expect(&mut talk, json!({}), &["new a.tiny:1"]);
}

#[test]
fn a_committed_error_stays_old_when_several_files_change_together() {
    with_each_server("//- a.tiny\nmissing greet\n//- z.tiny\nfn greet\n", |lab, talk| {
        lab.write("a.tiny", "missing hello greet\n");
        lab.write("z.tiny", "fn hello\n");
        expect(talk, json!({ "paths": ["a.tiny", "z.tiny"] }), &["new a.tiny:1", "old a.tiny:1"]);
    });
}

#[test]
fn an_earlier_uncommitted_edit_does_not_hide_what_the_next_one_breaks() {
    with_each_server("//- lib.tiny\n//- user.tiny\n", |lab, talk| {
        lab.write("lib.tiny", "fn greet\n");
        lab.write("user.tiny", "greet\n");
        assert_eq!(talk.says("lsp_diagnostics", file(".")), "No diagnostics found");
        lab.write("lib.tiny", "\n");
        expect(talk, paths("lib.tiny"), &["new user.tiny:1"]);
    });
}

#[test]
fn an_edit_to_an_untracked_file_reports_what_it_breaks() {
    let lab = Lab::new("//- lib.tiny\nfn greet\n//- user.tiny\ngreet\n", &[]);
    let mut talk = lab.talk(&[]);
    assert_eq!(talk.says("lsp_diagnostics", file(".")), "No diagnostics found");
    lab.write("lib.tiny", "fn hail\n");
    expect(&mut talk, paths("lib.tiny"), &["new user.tiny:1"]);
}

#[test]
fn what_another_conversation_breaks_or_mends_beside_a_told_error_is_not_ones_own() {
    let lab = Lab::new("//- lib.tiny\nfn greet\n//- user.tiny\nimport lib\ngreet\n", &[]);
    lab.commit();
    let edit = |conversation: &str, path: &str, text: &str| {
        lab.write(path, text);
        let event = json!({
            "session_id": conversation,
            "cwd": lab.root,
            "hook_event_name": "PostToolUse",
            "tool_name": "Edit",
            "tool_input": { "file_path": path },
        });
        Finished::run(lab.command(LSPIPE).arg("hook"), event.to_string().as_bytes()).stdout
    };
    assert_has(&edit("one", "user.tiny", "import lib\ngreet\nwave\n"), &["`wave`"]);
    assert_has(&edit("two", "lib.tiny", "fn hail\n"), &["`greet`"]);
    let text = edit("one", "user.tiny", "import lib\ngreet\nwave\n\n");
    assert!(text.contains("before: 1 error") && !text.contains("greet"), "{text}");
    edit("two", "lib.tiny", "fn greet\nfn wave\n");
    assert_has(&edit("one", "lone.tiny", "\n"), &["all gone"]);
}

#[test]
fn with_paths_another_file_s_own_error_waits_for_a_look_at_that_file() {
    for has_commit in [false, true] {
        let lab = Lab::new("//- b.tiny\nfn b\n", &[]);
        if has_commit {
            lab.commit();
        }
        lab.write("a.tiny", "missing\n");
        let mut talk = lab.talk(&[]);
        lab.write("b.tiny", "fn c\n");
        expect(&mut talk, paths("b.tiny"), &[]);
        expect(&mut talk, paths("a.tiny"), &["new a.tiny:1"]);
    }
}
