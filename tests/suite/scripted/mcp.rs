//! `lspipe mcp`, with its handshake and without.

use serde_json::{Value, json};

use super::lab::{GREETING, Lab, assert_has, column, file, symbol};
use crate::support::{Client, LSPIPE, with};

const STATELESS: &str = "2026-07-28";

fn start(lab: &Lab, options: &[&str]) -> Client {
    Client::start(lab.command(LSPIPE).arg("mcp").args(options))
}

fn request(id: i32, method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params })
}

pub fn call(id: i32, tool: &str, arguments: Value) -> Value {
    request(id, "tools/call", json!({ "name": tool, "arguments": arguments }))
}

fn exchange(client: &mut Client, message: Value) -> Value {
    client.send(message.clone());
    let reply = client.receive();
    assert_eq!((&reply["jsonrpc"], &reply["id"]), (&json!("2.0"), &message["id"]), "{reply}");
    reply
}

pub fn shake_hands(client: &mut Client, version: &str) -> Value {
    let params = json!({
        "protocolVersion": version,
        "capabilities": {},
        "clientInfo": { "name": "test", "version": "1" },
    });
    let mut reply = exchange(client, request(0, "initialize", params));
    client.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
    reply["result"].take()
}

fn greeted(lab: &Lab, options: &[&str]) -> Client {
    let mut client = start(lab, options);
    shake_hands(&mut client, "2025-03-26");
    client
}

fn stateless(mut message: Value, version: &str) -> Value {
    message["params"]["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": version,
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    message
}

fn list(client: &mut Client) -> Value {
    exchange(client, request(1, "tools/list", json!({})))["result"]["tools"].take()
}

#[test]
fn the_handshake_echoes_a_version_that_it_knows() {
    let lab = Lab::bare("");
    let known = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"].map(|version| (version, version));
    for (asked, given) in known.into_iter().chain([("1999-01-01", "2025-11-25"), (STATELESS, "2025-11-25")]) {
        let mut client = start(&lab, &[]);
        let result = shake_hands(&mut client, asked);
        assert_eq!(
            json!([result["protocolVersion"], result["serverInfo"]["name"]]),
            json!([given, "lspipe"])
        );
        assert!(result["capabilities"]["tools"].is_object());
        assert_eq!(
            exchange(&mut client, json!({ "jsonrpc": "2.0", "id": "p", "method": "ping" }))["result"],
            json!({})
        );
        assert!(client.finish().success());
    }
}

#[test]
fn a_call_gives_text_with_context_and_a_failure_is_a_result() {
    let lab = Lab::new(GREETING, &[]);
    let mut client = greeted(&lab, &[]);
    let cases = [
        ("lsp_goto_definition", symbol("greet"), false, "lib.tiny:1:3: fn greet"),
        ("lsp_goto_definition", with(lab.cursor(), json!({ "context": false })), false, "é/lib.tiny:1:3"),
        ("lsp_symbols", file("gone.tiny"), true, "gone.tiny"),
        ("lsp_symbols", json!({ "filePath": 1 }), true, "filePath"),
    ];
    for (tool, arguments, failed, text) in cases {
        let result = &exchange(&mut client, call(1, tool, arguments))["result"];
        assert_eq!(json!([result["isError"], result["content"][0]["type"]]), json!([failed, "text"]));
        assert_has(result["content"][0]["text"].as_str().unwrap(), &[text]);
    }
}

#[test]
fn protocol_errors_have_their_codes() {
    let lab = Lab::bare("");
    let mut client = greeted(&lab, &[]);
    let cases = [
        ("{oops".to_owned(), -32700),
        ("[]".to_owned(), -32600),
        (r#"{"jsonrpc":"2.0","id":1}"#.to_owned(), -32600),
        (request(1, "resources/list", json!({})).to_string(), -32601),
        (request(1, "tools/call", json!({})).to_string(), -32602),
        (call(1, "lsp_guess", json!({})).to_string(), -32602),
    ];
    for (line, code) in cases {
        client.send(json!({ "jsonrpc": "2.0", "method": "notifications/unheard" }));
        client.send_bytes(format!("{line}\n").as_bytes());
        assert_eq!(client.receive()["error"]["code"], code, "{line}");
    }
}

#[test]
fn the_stateless_style_needs_no_handshake() {
    let lab = Lab::new(GREETING, &[]);
    let mut client = start(&lab, &[]);
    let messages = [
        request(1, "server/discover", json!({})),
        request(2, "tools/list", json!({})),
        call(3, "lsp_hover", lab.cursor()),
    ];
    let [discovered, listed, called] =
        messages.map(|message| exchange(&mut client, stateless(message, STATELESS))["result"].take());
    for result in [&discovered, &listed, &called] {
        assert_eq!(result["resultType"], "complete");
        assert_eq!(result["_meta"]["io.modelcontextprotocol/serverInfo"]["name"], "lspipe");
    }
    for result in [&discovered, &listed] {
        assert!(result["ttlMs"].is_u64() && result["cacheScope"].is_string(), "{result}");
    }
    assert_eq!(discovered["supportedVersions"][0], STATELESS);
    assert_eq!(called["content"][0]["text"], "About greet");

    let plain = request(4, "tools/list", json!({}));
    let error = &exchange(&mut client, stateless(plain.clone(), "2099-01-01"))["error"];
    assert_eq!(error["code"], -32022);
    assert_eq!(
        error["data"],
        json!({ "requested": "2099-01-01", "supported": discovered["supportedVersions"] })
    );
    let half = request(
        5,
        "tools/list",
        json!({ "_meta": { "io.modelcontextprotocol/protocolVersion": STATELESS } }),
    );
    for message in [plain, half] {
        assert_eq!(exchange(&mut client, message)["error"]["code"], -32602);
    }
}

#[test]
fn the_tools_cost_a_model_little_and_are_easy_to_find() {
    // Common tokenizers take more than four bytes of this JSON for a token.
    const MAX_LIST_BYTES: usize = 3000 * 4;
    let lab = Lab::bare("");
    let mut client = start(&lab, &[]);
    let greeting = shake_hands(&mut client, "2025-11-25");
    let instructions = greeting["instructions"].as_str().unwrap();
    assert!(instructions.len() <= 2000, "{}", instructions.len());
    let tools = list(&mut client);
    assert!(tools.to_string().len() <= MAX_LIST_BYTES, "{}", tools.to_string().len());
    let loaded: Vec<_> = tools
        .as_array()
        .unwrap()
        .iter()
        .filter(|tool| tool["_meta"]["anthropic/alwaysLoad"] == true)
        .collect();
    assert_eq!(loaded.len(), 5);
    for tool in loaded {
        assert_has(instructions, &[tool["name"].as_str().unwrap()]);
    }
    let read_only = shake_hands(&mut start(&lab, &["--read-only"]), "2025-11-25");
    assert!(!read_only["instructions"].as_str().unwrap().contains("lsp_rename"));
}

#[test]
fn a_batch_gets_one_list_of_replies() {
    let lab = Lab::new(GREETING, &[]);
    let (mut client, notice) =
        (greeted(&lab, &[]), json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
    client.send(json!([notice]));
    client.send(json!([request(1, "ping", json!({})), notice, call(2, "lsp_hover", lab.cursor())]));
    assert_eq!(column(&client.receive(), "id"), json!([1, 2]));
}

#[test]
fn a_cancelled_call_gets_no_reply() {
    let lab = Lab::new(GREETING, &["--hold=textDocument/hover"]);
    let mut client = greeted(&lab, &[]);
    client.send(call(1, "lsp_hover", lab.cursor()));
    lab.await_message("textDocument/hover");
    client
        .send(json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": 1 } }));
    lab.await_message("$/cancelRequest");
    // A restart waits for all before it, so a reply to the first call would come sooner.
    assert_eq!(exchange(&mut client, call(2, "lsp_restart", json!({})))["result"]["isError"], false);
}

#[test]
fn a_call_that_waits_reports_progress() {
    let lab = Lab::new(GREETING, &["--loading"]);
    let (mut client, mut message) = (greeted(&lab, &[]), call(1, "lsp_hover", lab.cursor()));
    message["params"]["_meta"] = json!({ "progressToken": "mine" });
    client.send(message);
    let (mut next, mut last) = (client.receive(), 0.0);
    assert_eq!(next["method"], "notifications/progress");
    lab.release();
    while next["id"].is_null() {
        let progress = next["params"]["progress"].as_f64().unwrap();
        assert!(next["params"]["progressToken"] == "mine" && progress > last, "{next}");
        (next, last) = (client.receive(), progress);
    }
    assert_eq!(next["result"]["content"][0]["text"], "About greet");
}

#[test]
fn the_tool_list_marks_what_writes() {
    let lab = Lab::bare("");
    let tools = list(&mut greeted(&lab, &[]));
    let marked = |hint: &str, value: bool| -> Value {
        let tools = tools.as_array().unwrap().iter();
        tools.filter(|tool| tool["annotations"][hint] == value).map(|tool| tool["name"].clone()).collect()
    };
    let writers = [
        "lsp_rename",
        "lsp_fix",
        "lsp_code_actions",
        "lsp_format",
        "lsp_move_file",
        "lsp_change_signature",
        "lsp_delete_symbol",
        "lsp_apply_edit",
    ];
    assert_eq!(marked("destructiveHint", true), json!(writers));
    assert_eq!(marked("readOnlyHint", false), json!([&writers[..], &["lsp_restart"]].concat()));
    assert_eq!(marked("openWorldHint", false), marked("readOnlyHint", false));
    let offered = column(&list(&mut greeted(&lab, &["--read-only"])), "name").to_string();
    assert!(offered.contains("lsp_hover") && writers.iter().all(|name| !offered.contains(name)), "{offered}");
}

#[test]
fn a_tool_that_is_turned_off_cannot_be_called() {
    let lab = Lab::new(GREETING, &[]);
    let (before, rename) = (lab.snapshot(), with(lab.cursor(), json!({ "newName": "hail" })));
    for option in ["--read-only", "--tools=lsp_hover,symbols"] {
        let reply = exchange(&mut greeted(&lab, &[option]), call(1, "lsp_rename", rename.clone()));
        assert_eq!(reply["error"]["code"], -32602);
        let mut talk = lab.talk(&[option]);
        talk.fails("unknown_tool", "lsp_rename", rename.clone());
        talk.ok("lsp_hover", lab.cursor());
    }
    assert_eq!(lab.snapshot(), before);
    let offered = list(&mut greeted(&lab, &["--tools=lsp_hover,symbols"]));
    assert_eq!(column(&offered, "name"), json!(["lsp_symbols", "lsp_hover"]));
}

#[test]
fn nothing_to_report_is_said_only_of_files_that_were_checked() {
    let lab = Lab::new("//- a.tiny\n//- a.go\n//- notes.unheard\n", &[]);
    let mut client = greeted(&lab, &["--no-warm"]);
    let mut after_edit = |path: &str| {
        let reply = exchange(&mut client, call(1, "lsp_after_edit", json!({ "paths": [path] })));
        reply["result"]["content"][0]["text"].as_str().unwrap().to_owned()
    };
    assert_eq!(after_edit("a.tiny"), "Nothing to report");
    assert_has(&after_edit("a.go"), &["Could not check a.go", "Install with: go install"]);
    assert_eq!(after_edit("a.go"), "Note: Could not check a.go, for the same reason as before.");
    assert_has(&after_edit("notes.unheard"), &["Did not check notes.unheard"]);
}

#[test]
fn a_model_cannot_write_the_files_that_set_what_it_may_run() {
    let lab = Lab::new("//- a.tiny\nfn a\n//- notes.json\n{}", &[]);
    let (before, mut client) = (lab.snapshot(), greeted(&lab, &[]));
    let arguments = json!({ "filePath": "notes.json", "newPath": ".Claude/settings.local.json" });
    let reply = exchange(&mut client, call(1, "lsp_move_file", arguments));
    assert_has(&reply["result"].to_string(), &["\"isError\":true", "what an agent may run"]);
    assert_eq!(lab.snapshot(), before);
    lab.exits(0, "move-file notes.json .claude/settings.local.json");
}
