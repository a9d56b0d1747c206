//! `lspipe hook`, as the harnesses call it.

use serde_json::{Value, json};

use super::lab::{GREETING, Lab, assert_has, parse};
use crate::support::{Finished, LSPIPE, with};

/// The additional context; empty if the hook is silent.
#[track_caller]
fn hook(lab: &Lab, call: Value) -> String {
    let event = json!({
        "session_id": "one",
        "transcript_path": null,
        "cwd": lab.root,
        "hook_event_name": "PostToolUse",
        "tool_response": {},
    });
    let mut command = lab.command(LSPIPE);
    let done =
        Finished::run(command.arg("hook").current_dir(&lab.base), with(event, call).to_string().as_bytes());
    assert_eq!(done.code, Some(0), "{done:?}");
    if done.stdout.is_empty() {
        return done.stdout;
    }
    let reply = parse(&done.stdout);
    let text = reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap();
    assert_eq!(
        reply,
        json!({ "hookSpecificOutput": { "hookEventName": "PostToolUse", "additionalContext": text } })
    );
    assert!((1..8000).contains(&text.chars().count()));
    text.to_owned()
}

fn edit(lab: &Lab, path: &str, text: &str) -> String {
    lab.write(path, text);
    hook(lab, json!({ "tool_name": "Edit", "tool_input": { "file_path": lab.root.join(path) } }))
}

fn shell(lab: &Lab) -> String {
    hook(lab, json!({ "tool_name": "Bash", "tool_input": { "command": "make" } }))
}

fn committed(quirks: &[&str]) -> Lab {
    let lab = Lab::new(GREETING, quirks);
    lab.commit();
    lab
}

#[test]
fn an_edit_of_claude_code_is_checked_by_warm_servers() {
    let lab = committed(&[]);
    let library = lab.read("lib.tiny");
    assert_eq!(edit(&lab, "lib.tiny", &format!("\n{library}")), "");
    assert_has(
        &edit(&lab, "lib.tiny", &library.replace("greet", "hail")),
        &["main.tiny:3:2", "`greet` is not declared"],
    );
    assert_eq!(edit(&lab, "lib.tiny", &library), "The errors reported before are all gone.");
    assert_eq!(edit(&lab, "notes.unheard", "x"), "");
    assert_eq!(lab.starts(), 1);
}

#[test]
fn a_patch_of_codex_names_its_files() {
    let lab = committed(&[]);
    ["added", "moved here", "main"].iter().for_each(|name| lab.write(format!("{name}.tiny"), "missing\n"));
    let patch = "*** Begin Patch\n*** Add File: added.tiny\n+missing\n*** Update File: old.tiny\n\
                 *** Move to: moved here.tiny\n*** Update File: main.tiny\n*** Delete File: gone.tiny\n*** End Patch\n";
    let text =
        hook(&lab, json!({ "tool_name": "apply_patch", "tool_input": { "command": patch }, "turn_id": "t" }));
    assert_has(&text, &["added.tiny:1:0", "moved here.tiny:1:0", "main.tiny:1:0"]);
}

#[test]
fn a_change_by_a_shell_command_is_caught_once() {
    let lab = committed(&[]);
    for path in ["first.tiny", "second.tiny"] {
        lab.write(path, "missing\n");
        let text = shell(&lab);
        assert_has(&text, &[&format!("{path}:1:0")]);
        assert_eq!(text.matches("new error").count(), 1);
        assert_eq!(shell(&lab), "");
    }
}

#[test]
fn a_missing_server_is_reported_once() {
    let lab = committed(&[]);
    assert_has(&edit(&lab, "a.go", "x"), &["saved", "Install with: go install"]);
    assert_eq!(edit(&lab, "b.go", "y"), "");
}

#[test]
fn it_never_fails_the_edit() {
    let lab = committed(&["--crash=textDocument/diagnostic"]);
    assert_has(&edit(&lab, "main.tiny", "greet\n"), &["saved", "exited with code 3"]);
    for input in ["", "{oops", "[]"] {
        let done = Finished::run(lab.command(LSPIPE).arg("hook"), input.as_bytes());
        assert_eq!((done.code, done.stdout.as_str()), (Some(0), ""));
    }
    lab.write(".opencode/lsp.json", "{oops");
    assert_has(&edit(&lab, "main.tiny", "greet greet\n"), &["saved", "lsp.json:1"]);
}

#[test]
fn a_long_report_is_cut_and_keeps_its_count() {
    let (lab, path) = (committed(&[]), format!("{}/a.tiny", "deep".repeat(50)));
    let text = edit(&lab, &path, &format!("!error {}\n", "long ".repeat(999)).repeat(30));
    assert_has(text.lines().last().unwrap(), &["more"]);
}

#[test]
fn diagnostics_that_are_not_ready_come_with_the_next_event() {
    let lab = committed(&["--hold=textDocument/diagnostic"]);
    assert_has(&edit(&lab, "main.tiny", "missing\n"), &["not ready"]);
    lab.release();
    assert_has(&shell(&lab), &["main.tiny:1:0: new error"]);
    assert_eq!(shell(&lab), "");
}

#[test]
fn a_failing_server_hides_no_other_and_each_conversation_hears_of_it_once() {
    let lab = super::coverage::two_servers("--crash=textDocument/diagnostic");
    lab.commit();
    assert_has(&edit(&lab, "b.other", "\n"), &["saved", "b.other", "exited with code 3"]);
    let text = edit(&lab, "a.tiny", "!error grave\n");
    assert!(text.contains("a.tiny:1:0: new error") && !text.contains("b.other"), "{text}");
    lab.write("b.other", "\n\n");
    let another = json!({ "session_id": "two", "tool_name": "Bash", "tool_input": { "command": "make" } });
    assert_has(&hook(&lab, another.clone()), &["b.other", "exited with code 3"]);
    assert_eq!(hook(&lab, another), "");
}

#[test]
fn an_unreadable_file_is_told_of_again_if_it_was_mended_in_between() {
    let lab = committed(&[]);
    for _ in 0..2 {
        assert_has(&edit(&lab, "new.tiny", "\0"), &["saved", "new.tiny", "binary"]);
        assert_eq!(edit(&lab, "new.tiny", "\0\0"), "");
        assert_eq!(edit(&lab, "new.tiny", "\n"), "");
    }
}

#[test]
fn each_harness_is_answered_in_its_own_terms_and_once() {
    let lab = committed(&[]);
    let (root, elsewhere) = (&lab.root, &lab.base);
    let nested = "/hookSpecificOutput/additionalContext";
    let cursor =
        json!({ "conversation_id": "c", "cursor_version": "3", "workspace_roots": [root], "cwd": elsewhere });
    let claude_style = |name, input| {
        let call = json!({ "tool_name": "Write", "tool_input": input });
        with(call, json!({ "session_id": "s", "cwd": root, "hook_event_name": name }))
    };
    let events = [
        (claude_style("PostToolUseFailure", json!({ "file_path": "0.tiny" })), nested),
        (claude_style("AfterTool", json!({ "file_path": "1.tiny" })), nested),
        (
            with(cursor, json!({ "hook_event_name": "postToolUse", "tool_name": "Shell" })),
            "/additional_context",
        ),
        (
            json!({ "sessionId": "s", "cwd": root, "toolName": "edit", "toolArgs": r#"{"path":"3.tiny"}"# }),
            "/additionalContext",
        ),
        (
            with(claude_style("PostToolUse", json!({ "path": "4.tiny" })), json!({ "tool_result": {} })),
            "/additionalContext",
        ),
    ];
    for (number, (event, pointer)) in events.iter().enumerate() {
        lab.write(format!("{number}.tiny"), "missing\n");
        let call = || {
            Finished::run(
                lab.command(LSPIPE).arg("hook").current_dir(elsewhere),
                event.to_string().as_bytes(),
            )
        };
        // As when two of a harness's configs name the hook: side by side, or one after the other.
        let mut replies = std::thread::scope(|scope| {
            [scope.spawn(call), scope.spawn(call)].map(|run| run.join().unwrap().stdout)
        })
        .to_vec();
        replies.push(call().stdout);
        replies.retain(|reply| !reply.is_empty());
        assert_eq!(replies.len(), 1, "{event}: {replies:?}");
        let reply = parse(&replies[0]);
        assert_eq!(reply.as_object().unwrap().len(), 1, "{reply}");
        assert_has(reply.pointer(pointer).unwrap().as_str().unwrap(), &[&format!("{number}.tiny:1:0")]);
    }
    assert_eq!(lab.starts(), 1);
}

#[test]
fn an_error_is_told_once_and_then_counted() {
    let lab = committed(&[]);
    assert_has(&edit(&lab, "a.tiny", "one\ntwo\n"), &["a.tiny:1:0: new error", "a.tiny:2:0: new error"]);
    assert_eq!(edit(&lab, "a.tiny", "\n\ntwo\n"), "Still there from before: 1 error in a.tiny.");
    assert_eq!(shell(&lab), "");
    assert_eq!(edit(&lab, "a.tiny", "\n"), "The errors reported before are all gone.");
    assert_eq!(edit(&lab, "a.tiny", "\n\n"), "");
}

#[test]
fn each_conversation_hears_what_it_broke_and_not_what_another_did() {
    let lab = committed(&[]);
    let other = |call| hook(&lab, with(json!({ "session_id": "two", "tool_name": "Edit" }), call));
    assert_eq!([shell(&lab), other(json!({}))], ["", ""]);
    assert_has(&edit(&lab, "lib.tiny", &lab.read("lib.tiny").replace("greet", "hail")), &["main.tiny:3:2"]);
    assert_eq!(other(json!({})), "");
    lab.write("main.tiny", lab.read("main.tiny") + "missing\n");
    let text = other(json!({ "tool_input": { "file_path": "main.tiny" } }));
    assert!(text.contains("`missing`") && !text.contains("greet"), "{text}");
}

#[test]
fn a_break_that_is_committed_at_once_is_still_told() {
    let lab = committed(&[]);
    assert_eq!(shell(&lab), "");
    lab.write("lib.tiny", lab.read("lib.tiny").replace("greet", "hail"));
    lab.commit();
    assert_has(&shell(&lab), &["`greet` is now `hail`", "lspipe fix", "main.tiny:3:2"]);
}

#[test]
fn it_stays_out_of_a_folder_in_which_it_only_wrote_a_scratch_file() {
    let lab = committed(&[]);
    assert_has(&edit(&lab, "../scratch/own.tiny", "missing\n"), &["own.tiny:1:0"]);
    lab.write("../scratch/strangers.tiny", "unknown\n");
    assert_eq!(shell(&lab), "");
}

#[test]
fn what_there_was_no_time_for_is_checked_for_the_next_event() {
    let lab = Lab::new("//- lib.tiny\nfn greet\n", &["--hold=textDocument/diagnostic"]);
    for number in 0..100 {
        lab.write(format!("user{number}.tiny"), "greet\n");
    }
    lab.commit();
    let first = std::thread::scope(|scope| {
        let event = scope.spawn(|| edit(&lab, "lib.tiny", "fn hail\n"));
        lab.await_message("textDocument/diagnostic");
        // Past the time at which it begins no more files, and before the hook gives up.
        std::thread::sleep(std::time::Duration::from_millis(6400));
        lab.release();
        event.join().unwrap()
    });
    let second = shell(&lab);
    // On a busy machine the first event may come too late altogether.
    if first.contains("not ready") {
        return assert_has(&second, &["100 files still use"]);
    }
    assert_has(&first, &["47 files still use", "Still being checked: 53 more files"]);
    assert_has(&second, &["new error", "...and 50 more"]);
}
