//! An MCP host that moves between checkouts.

use serde_json::{Value, json};

use super::lab::{Lab, assert_has};
use super::mcp::call;
use crate::support::{Client, LSPIPE};

const TREES: [&str; 2] = ["trees/nested", "../beside"];

fn with_worktrees() -> Lab {
    let lab = Lab::new("//- .gitignore\ntrees/\n//- app/a.tiny\nfn greet\n", &[]);
    lab.commit();
    for tree in TREES {
        lab.git(&["worktree", "add", "-q", tree]);
    }
    lab
}

fn start(lab: &Lab, options: &[&str]) -> Client {
    Client::start(lab.command(LSPIPE).arg("mcp").args(options))
}

fn greeted(lab: &Lab, options: &[&str]) -> Client {
    let mut client = start(lab, options);
    let params = json!({ "protocolVersion": "2025-06-18", "capabilities": { "roots": {} } });
    client.send(json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params }));
    client.receive();
    client
}

fn roots(lab: &Lab, folders: &[&str]) -> Value {
    json!({ "roots": folders.iter().map(|folder| json!({ "uri": lab.uri(folder) })).collect::<Value>() })
}

fn rename(new_name: &str) -> Value {
    call(1, "lsp_rename", json!({ "symbol": "greet", "newName": new_name }))
}

/// Sends a call, and gives `reply` as the field `key` to the question that it raises.
fn answer_with(client: &mut Client, message: Value, key: &str, reply: Value) -> String {
    client.send(message);
    let question = client.receive();
    assert_eq!(question["method"], "roots/list", "{question}");
    client.send(json!({ "jsonrpc": "2.0", "id": question["id"], key: reply }));
    text(&client.receive())
}

#[track_caller]
fn text(reply: &Value) -> String {
    assert_eq!(reply["result"]["isError"], false, "{reply}");
    reply["result"]["content"][0]["text"].as_str().unwrap().to_owned()
}

/// The function's name in the main checkout, and in each worktree.
fn names(lab: &Lab) -> [String; 3] {
    [".", TREES[0], TREES[1]].map(|tree| lab.read(format!("{tree}/app/a.tiny"))[3..].trim().to_owned())
}

#[test]
fn each_call_goes_to_the_checkout_that_the_host_is_in() {
    for options in [&[][..], &["--keep-warm"]] {
        let lab = with_worktrees();
        let mut client = greeted(&lab, options);
        let said = answer_with(&mut client, rename("one"), "result", roots(&lab, &[TREES[0], "."]));
        assert_has(&said, &["- app/a.tiny", "é/trees/nested, where you now work"]);
        answer_with(&mut client, rename("two"), "result", roots(&lab, &[TREES[1]]));
        assert_eq!(names(&lab), ["greet", "one", "two"]);
        let said = answer_with(&mut client, rename("home"), "result", roots(&lab, &["."]));
        assert!(!said.contains("Note"), "{said}");
        assert_eq!(names(&lab), ["home", "one", "two"]);
    }
}

#[test]
fn a_stateless_call_is_sent_back_for_the_roots() {
    let lab = with_worktrees();
    let (mut client, mut message) = (start(&lab, &["--root=app"]), rename("hail"));
    message["params"]["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": { "roots": {} },
    });
    client.send(message.clone());
    let result = &client.receive()["result"];
    assert_eq!(result["resultType"], "input_required");
    assert_eq!(result["inputRequests"], json!({ "roots": { "method": "roots/list" } }));
    message["params"]["inputResponses"] = json!({ "roots": roots(&lab, &[TREES[1]]) });
    client.send(message);
    assert_has(&text(&client.receive()), &["- a.tiny", "beside/app,"]);
    assert_eq!(names(&lab), ["greet", "greet", "hail"]);
}

#[test]
fn a_host_that_cannot_list_its_roots_stays_where_it_was() {
    let lab = with_worktrees();
    lab.write("trees/nested/app/a.tiny", "fn only_here\n");
    let (mut client, outline) =
        (greeted(&lab, &[]), call(1, "lsp_symbols", json!({ "filePath": "app/a.tiny" })));
    let replies = [
        ("result", roots(&lab, &[TREES[0]])),
        ("error", json!({ "code": -1 })),
        ("result", roots(&lab, &["gone"])),
    ];
    for (key, reply) in replies {
        assert_has(&answer_with(&mut client, outline.clone(), key, reply), &["only_here"]);
    }
    client.send(outline);
    assert_eq!(client.receive()["method"], "roots/list");
    assert_has(&text(&client.receive()), &["only_here"]);
}

#[test]
fn a_root_that_the_user_chose_elsewhere_is_kept() {
    for options in [&["--root=../beside"][..], &["--root=../beside", "--keep-warm"]] {
        let lab = with_worktrees();
        let mut client = greeted(&lab, options);
        client.send(rename("hail"));
        text(&client.receive());
        assert_eq!(names(&lab), ["greet", "greet", "hail"]);
        client.finish();
        lab.exits(0, "stop --root=../beside");
    }
}

#[test]
fn an_edit_in_another_workspace_names_it() {
    let lab = with_worktrees();
    let said = lab.exits(0, "rename ../beside/app/a.tiny:greet hail").stdout;
    assert_has(&said, &[&format!("1 file of the workspace {}/beside:", lab.base.display())]);
    lab.write("b.tiny", "fn own\n");
    assert_has(&lab.exits(0, "rename b.tiny:own mine").stdout, &["1 file:"]);
}
