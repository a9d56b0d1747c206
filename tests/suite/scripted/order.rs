//! Requests side by side: their order, cancelling and timeouts.

use serde_json::{Value, json};

use super::lab::{GREETING, GREETS, Lab, entry, eventually, file, symbol};
use crate::support::with;

const HOLD_HOVER: &str = "--hold=textDocument/hover";

fn id_and_code(reply: &Value) -> Value {
    json!([reply["id"], reply["error"]["code"]])
}

#[test]
fn a_slow_request_holds_up_no_other() {
    let lab = Lab::bare(GREETING);
    lab.write("other.go", "fn other\n");
    lab.configure(json!({ "tiny": entry("tiny", &[HOLD_HOVER]), "second": entry("go", &[]) }));
    let mut talk = lab.talk(&[]);
    talk.ask(1, "lsp_hover", lab.cursor());
    lab.await_message("textDocument/hover");
    assert_eq!(talk.says("lsp_symbols", file("other.go")), "function other /w/other.go:1:3");
    assert_eq!(talk.says("lsp_find_references", lab.cursor()), GREETS);
    lab.release();
    assert_eq!(id_and_code(&talk.receive()), json!([1, null]));
}

#[test]
fn requests_without_ids_are_answered_in_order() {
    let lab = Lab::new(GREETING, &[HOLD_HOVER]);
    let mut talk = lab.talk(&[]);
    talk.send(json!({ "tool": "lsp_hover", "args": lab.cursor() }));
    talk.send_bytes(b"nonsense\n");
    talk.send(json!({ "tool": "lsp_status" }));
    talk.ask(1, "lsp_status", json!({}));
    assert_eq!(talk.receive()["id"], 1);
    lab.release();
    assert_eq!(talk.receive()["output"], "About greet");
    assert_eq!(talk.receive()["error"]["code"], "bad_request");
    assert!(talk.receive()["data"]["servers"].is_array());
}

#[test]
fn a_write_waits_for_those_before_it_and_those_after_wait_for_it() {
    let lab = Lab::new(GREETING, &[HOLD_HOVER]);
    let (before, mut talk) = (lab.snapshot(), lab.talk(&[]));
    talk.ask(1, "lsp_hover", lab.cursor());
    talk.ask(2, "lsp_rename", with(lab.cursor(), json!({ "newName": "hail" })));
    talk.ask(3, "lsp_goto_definition", symbol("hail"));
    lab.await_message("textDocument/hover");
    talk.ok("lsp_status", json!({}));
    assert_eq!(lab.snapshot(), before);
    lab.release();
    let mut replies = [(); 3].map(|()| talk.receive());
    replies.sort_by_key(|reply| reply["id"].as_i64());
    assert_eq!(talk.output(&replies[0]), "About greet");
    assert_eq!(talk.output(&replies[2]), "/w/lib.tiny:1:3");
}

#[test]
fn a_restart_waits_for_what_is_pending() {
    let lab = Lab::new(GREETING, &[HOLD_HOVER]);
    let mut talk = lab.talk(&[]);
    talk.ask(1, "lsp_hover", lab.cursor());
    talk.ask(2, "lsp_restart", json!({}));
    lab.await_message("textDocument/hover");
    // Requests are read in order, so this answer shows that the restart is in the queue.
    assert_eq!(talk.data("lsp_status", json!({}))["servers"][0]["name"], "tiny");
    talk.send(json!({ "id": 3, "tool": "lsp_symbols", "args": file("lib.tiny"), "timeout": 0.2 }));
    assert_eq!(id_and_code(&talk.receive()), json!([3, "timeout"]));
    assert!(lab.received("shutdown").is_empty());
    lab.release();
    assert_eq!([talk.receive()["ok"].clone(), talk.receive()["ok"].clone()], [true, true]);
    assert_eq!(lab.received("shutdown").len(), 1);
    assert_eq!(lab.starts(), 1);
}

#[test]
fn cancelling_ends_a_request_and_tells_the_server() {
    let lab = Lab::new(GREETING, &[HOLD_HOVER]);
    let mut talk = lab.talk(&[]);
    talk.ask(1, "lsp_hover", lab.cursor());
    lab.await_message("textDocument/hover");
    talk.ask(2, "lsp_cancel", json!({ "id": 1 }));
    let replies = [(); 2].map(|()| id_and_code(&talk.receive()));
    assert!(replies.contains(&json!([1, "cancelled"])) && replies.contains(&json!([2, null])), "{replies:?}");
    let cancelled = lab.await_message("$/cancelRequest");
    let hover = lab.record().into_iter().find(|message| message["method"] == "textDocument/hover").unwrap();
    assert_eq!(cancelled["id"], hover["id"]);
    assert_eq!(talk.says("lsp_find_references", lab.cursor()), GREETS);
}

#[test]
fn a_write_that_is_cancelled_in_the_queue_writes_nothing() {
    let lab = Lab::new(GREETING, &[HOLD_HOVER]);
    let (before, mut talk) = (lab.snapshot(), lab.talk(&[]));
    talk.ask(1, "lsp_hover", lab.cursor());
    talk.ask(2, "lsp_rename", with(lab.cursor(), json!({ "newName": "hail" })));
    talk.ask(3, "lsp_cancel", json!({ "id": 2 }));
    let replies = [(); 2].map(|()| id_and_code(&talk.receive()));
    assert!(replies.contains(&json!([2, "cancelled"])), "{replies:?}");
    lab.release();
    assert!(talk.finish().success());
    assert_eq!(lab.snapshot(), before);
}

#[test]
fn a_timeout_names_what_was_awaited_and_tells_the_server() {
    let lab = Lab::new(GREETING, &[HOLD_HOVER]);
    let mut talk = lab.talk(&["--timeout", "0.1"]);
    // The first tries may run out before the server has been asked.
    eventually("a request to be cancelled", || {
        let message = talk.fails("timeout", "lsp_hover", lab.cursor());
        lab.received("$/cancelRequest").pop().filter(|_| message.contains("tiny to answer"))
    });
}

#[test]
fn a_request_s_own_timeout_overrides_the_default() {
    let lab = Lab::new(GREETING, &[HOLD_HOVER]);
    let mut talk = lab.talk(&["--timeout", "0.05"]);
    talk.send(json!({ "id": 1, "tool": "lsp_hover", "args": lab.cursor(), "timeout": "170" }));
    lab.await_message("textDocument/hover");
    talk.fails("timeout", "lsp_hover", lab.cursor());
    talk.send(json!({ "id": 2, "tool": "lsp_restart", "timeout": 0.05 }));
    assert_eq!(id_and_code(&talk.receive()), json!([2, "timeout"]));
    lab.release();
    assert_eq!(id_and_code(&talk.receive()), json!([1, null]));
}

#[test]
fn a_burst_of_requests_is_answered_once_each_by_one_server() {
    let lab = Lab::new(GREETING, &[]);
    let mut talk = lab.talk(&[]);
    (0..400).for_each(|id| talk.ask(id, "lsp_find_references", lab.cursor()));
    assert!(talk.finish().success());
    let mut replies: Vec<_> = (0..400).map(|_| talk.receive()).collect();
    replies.sort_by_key(|reply| reply["id"].as_i64());
    for (id, reply) in replies.iter().enumerate() {
        assert_eq!((&reply["id"], talk.output(reply).as_str()), (&json!(id), GREETS));
    }
    assert_eq!(lab.starts(), 1);
}
