//! Servers that misbehave: no hang, no panic, and no failure that reads as an empty answer.

use rustix::process::Signal;
use serde_json::json;

use super::lab::{GREETING, GREETS, Lab, assert_has, entry, file, signal};
use crate::support::{Client, LSPIPE, with};

const REFERENCES: &str = "textDocument/references";

#[test]
fn noise_and_passing_faults_do_not_reach_the_caller() {
    let cases = [
        ("print", "=Listening on stdio\n\n"),
        ("print", "=no line break"),
        ("print", "=Content-Type: application/vscode-jsonrpc; charset=utf-8\r\n"),
        ("flood", ""),
        ("say", r#"={"id":9999,"result":[]}"#),
        ("say", r#"={"id":"other","result":[]}"#),
        ("say", r#"={"id":null,"error":{"code":-32700,"message":"lost"}}"#),
        ("say", r#"={"method":"tiny/news","params":[1]}"#),
        ("say", r#"={"method":"$/progress","params":7}"#),
        ("say", r#"={"id":"q","method":"tiny/question"}"#),
        ("say", r#"={"id":"q","method":"window/showMessageRequest","params":{"type":1,"message":"?"}}"#),
        ("refuse-once", "=-32801"),
        ("refuse-once", "=-32802"),
        ("crash-once", ""),
    ];
    for (quirk, value) in cases {
        let lab = Lab::new(GREETING, &[&format!("--{quirk}={REFERENCES}{value}")]);
        let mut talk = lab.talk(&[]);
        assert_eq!(talk.says("lsp_find_references", lab.cursor()), GREETS, "{quirk}{value}");
        talk.finish();
        assert_eq!(lab.starts(), if quirk == "crash-once" { 2 } else { 1 });
        assert_eq!(lab.record().iter().any(|message| message["id"] == "q"), value.contains("\"q\""));
    }
}

#[test]
fn a_lasting_fault_is_an_error_that_names_it() {
    let cases = [
        ("crash", "", "LSP server process exited with code 3\ntiny: out of luck"),
        ("refuse", "=-32603", "tiny says no"),
        ("reply", "=42", "malformed"),
        ("reply", r#"=[{"uri":"$ROOT/lib.tiny"}]"#, "malformed"),
        ("print", "=Content-Length: 268435457\r\n\r\n", "256 MiB"),
        ("print", "=Content-Length: 99999999999999999999999\r\n\r\n", "256 MiB"),
        ("print", "=Content-Length: 5\r\n\r\n{oops", "JSON"),
    ];
    for (quirk, value, cause) in cases {
        let lab = Lab::new(GREETING, &[&format!("--{quirk}={REFERENCES}{value}")]);
        let mut talk = lab.talk(&[]);
        assert_has(&talk.fails("server_failed", "lsp_find_references", lab.cursor()), &[cause]);
        assert_eq!(talk.says("lsp_hover", lab.cursor()), "About greet");
    }
}

#[test]
fn a_server_that_says_to_ask_again_is_asked_with_pauses_until_the_timeout() {
    let lab = Lab::new(GREETING, &[&format!("--refuse={REFERENCES}=-32802")]);
    let mut talk = lab.talk(&[]);
    talk.says("lsp_hover", lab.cursor());
    talk.send(json!({ "tool": "lsp_find_references", "args": lab.cursor(), "timeout": 1 }));
    let reply = talk.receive();
    assert_eq!(reply["error"]["code"], "timeout", "{reply}");
    assert!((2..30).contains(&lab.received(REFERENCES).len()));
}

#[test]
fn a_server_that_stops_answering_is_replaced() {
    let lab = Lab::new(GREETING, &[]);
    let mut talk = lab.talk(&[]);
    talk.says("lsp_hover", lab.cursor());
    let server = talk.data("lsp_status", json!({}))["servers"][0]["pid"].as_u64().unwrap();
    signal(server as u32, Signal::STOP);
    talk.send(json!({ "tool": "lsp_find_references", "args": lab.cursor(), "timeout": 0.2 }));
    assert_eq!(talk.receive()["error"]["code"], "timeout");
    assert_eq!(talk.says("lsp_find_references", lab.cursor()), GREETS);
    assert_eq!(lab.starts(), 2);
}

#[test]
fn features_and_sources_of_diagnostics_that_are_registered_late_are_used() {
    let source = |name| json!({ "id": name, "method": "textDocument/diagnostic", "registerOptions": { "identifier": name } });
    let registrations =
        [source("syntax"), source("types"), json!({ "id": "h", "method": "textDocument/hover" })];
    let request = json!({ "id": "r", "method": "client/registerCapability", "params": { "registrations": registrations } });
    let quirks =
        ["--without=hoverProvider", "--without=diagnosticProvider", &format!("--say=initialized={request}")];
    let lab = Lab::new(GREETING, &quirks);
    let mut talk = lab.talk(&[]);
    assert_eq!(talk.says("lsp_hover", lab.cursor()), "About greet");
    talk.ok("lsp_diagnostics", file("lib.tiny"));
    let asked: Vec<_> =
        lab.record().iter().filter_map(|message| message["params"].get("identifier").cloned()).collect();
    assert_eq!(asked, ["syntax", "types"]);
}

#[test]
fn a_reply_nested_without_end_is_an_error() {
    let level = r#"{"name":"a","kind":5,"children":["#;
    let body = format!(r#"{{"id":1,"result":[{}{}]}}"#, level.repeat(3000), "]}".repeat(3000));
    let quirk = format!("--print=textDocument/documentSymbol=Content-Length: {}\r\n\r\n{body}", body.len());
    let lab = Lab::new(GREETING, &[&quirk]);
    assert_has(&lab.talk(&[]).fails("server_failed", "lsp_symbols", file("lib.tiny")), &["malformed"]);
}

#[test]
fn a_server_that_does_not_start_is_an_error() {
    let cases = [
        ("--crash=initialize", 30.0, "exited with code 3\ntiny: out of luck"),
        ("--refuse=initialize=-32603", 30.0, "tiny says no"),
        ("--reply=initialize=null", 30.0, "initialize"),
        ("--hold=initialize", 0.2, "timeout"),
    ];
    for (quirk, timeout, cause) in cases {
        let lab = Lab::bare(GREETING);
        lab.configure(json!({ "tiny": with(entry("tiny", &[quirk]), json!({ "timeout": timeout })) }));
        assert_has(&lab.talk(&[]).fails("server_failed", "lsp_diagnostics", file("lib.tiny")), &[cause]);
    }
}

#[test]
fn a_server_that_hangs_or_stops_reading_costs_only_the_timeout() {
    for quirk in ["--deaf", "--hold=initialize", "--loading"] {
        let lab = Lab::new(GREETING, &[quirk]);
        // More than a pipe holds.
        lab.write("big.tiny", "# filler\n".repeat(50_000));
        let mut talk = lab.talk(&["--timeout", "0.3"]);
        talk.fails("timeout", "lsp_diagnostics", file("big.tiny"));
        talk.fails("timeout", "lsp_find_references", lab.cursor());
        talk.ok("lsp_status", json!({}));
        assert!(talk.finish().success());
        lab.await_no_processes();
    }
}

#[test]
fn a_crash_loop_is_slowed_until_a_restart() {
    let lab = Lab::new(GREETING, &["--crash=textDocument/hover"]);
    let mut talk = lab.talk(&[]);
    for _ in 0..30 {
        assert_has(&talk.fails("server_failed", "lsp_hover", lab.cursor()), &["exited with code 3"]);
    }
    assert!(lab.starts() < 15, "{}", lab.starts());
    talk.ok("lsp_restart", json!({}));
    assert_eq!(talk.says("lsp_find_references", lab.cursor()), GREETS);
}

#[test]
fn a_server_killed_between_requests_is_replaced() {
    let lab = Lab::new(GREETING, &[]);
    let mut talk = lab.talk(&[]);
    for round in 1..=5 {
        assert_eq!(talk.says("lsp_find_references", lab.cursor()), GREETS);
        assert_eq!(lab.starts(), round);
        signal(lab.await_message("start")["pid"].as_u64().unwrap() as u32, Signal::KILL);
    }
}

#[test]
fn every_request_pending_at_a_crash_is_tried_again() {
    let lab = Lab::new(GREETING, &["--crash-once=textDocument/references"]);
    let mut talk = lab.talk(&[]);
    (0..20).for_each(|id| talk.ask(id, "lsp_find_references", lab.cursor()));
    (0..20).for_each(|_| assert_eq!(talk.output(&talk.receive()), GREETS));
    assert_eq!(lab.starts(), 2);
}

#[test]
fn a_worker_that_dies_behind_its_wrapper_is_a_crash() {
    let news = json!({
        "method": "window/logMessage",
        "params": { "type": 1, "message": "[tsserver] Exited. Code: null" },
    });
    let quirks =
        [format!("--say=textDocument/definition={news}"), "--reply=textDocument/definition=[]".into()];
    let lab = Lab::posing(GREETING, &["typescript-language-server", &quirks[0], &quirks[1]]);
    assert_has(&lab.talk(&[]).fails("server_failed", "lsp_goto_definition", lab.cursor()), &["tsserver"]);
}

#[test]
fn a_project_that_could_not_be_loaded_is_an_error() {
    let news = json!({
        "method": "window/showMessage",
        "params": { "type": 1, "message": "Failed to load project" },
    });
    let lab = Lab::posing(GREETING, &["ty", "server", &format!("--say=initialized={news}")]);
    let mut talk = lab.talk(&[]);
    assert_has(
        &talk.fails("server_failed", "lsp_diagnostics", file("lib.tiny")),
        &["Failed to load project"],
    );
    talk.fails("server_failed", "lsp_find_references", lab.cursor());
    lab.exits(2, "check");
}

#[test]
#[cfg(target_os = "linux")]
fn the_limits_hold_under_a_memory_cap() {
    let lab = Lab::new(GREETING, &["--print=textDocument/hover=Content-Length: 9000000000\r\n\r\n"]);
    let mut client =
        Client::start(lab.command("/bin/sh").args(["-c", "ulimit -v 524288; exec \"$0\" serve", LSPIPE]));
    std::fs::File::create(lab.root.join("huge.bin")).unwrap().set_len(1 << 30).unwrap();
    client.fails("too_large", "lsp_symbols", file("huge.bin"));
    client.fails("server_failed", "lsp_hover", lab.cursor());
    (0..600).for_each(|_| client.send_bytes(&[b'x'; 1 << 20]));
    client.send_bytes(b"\n");
    assert_eq!(client.receive()["error"]["code"], "too_large");
    assert_eq!(client.ok("lsp_find_references", lab.cursor())["data"]["total"], 4);
}
