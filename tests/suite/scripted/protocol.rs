//! The line protocol: framing, ids, arguments, error codes and limits.

use serde_json::{Value, json};

use super::lab::{GREETING, GREETS, Lab, assert_has, file, make_fifo, parse, symbol};
use crate::support::{Finished, LSPIPE, at, with};

const STATUS: &str = r#"{"tool":"lsp_status"}"#;

#[test]
fn a_bare_command_serves_a_pipe_to_its_end() {
    let lab = Lab::new(GREETING, &[]);
    let request = json!({ "id": 1, "tool": "lsp_goto_definition", "args": lab.cursor() });
    let input = format!("\u{feff}{request}\r\n\n  \r\n{request}");
    let done = Finished::run(&mut lab.command(LSPIPE), input.as_bytes());
    assert_eq!((done.code, done.stderr.as_str()), (Some(0), ""));
    let outputs: Vec<_> = done.stdout.lines().map(|line| parse(line)["output"].clone()).collect();
    assert_eq!(outputs, vec![json!(format!("{}/lib.tiny:1:3", lab.root.display())); 2]);
    assert_eq!(lab.received("shutdown").len(), 1);
}

#[test]
fn ids_of_any_type_are_echoed_as_written() {
    let lab = Lab::bare("");
    for id in ["0", "-1.50", "123456789012345678901234567890", "\"é\"", "false", r#"{"b":[1],"a":null}"#] {
        for tool in ["lsp_status", "nonsense"] {
            let line = format!(r#"{{"id":{id},"tool":"{tool}"}}"#);
            assert_has(
                &Finished::run(&mut lab.command(LSPIPE), line.as_bytes()).stdout,
                &[&format!("\"id\":{id},")],
            );
        }
    }
}

#[test]
fn a_bad_line_gets_an_error_and_the_next_is_served() {
    let lab = Lab::bare("");
    let mut talk = lab.talk(&[]);
    let deep = format!(r#"{{"id":3,"tool":"lsp_status","args":{}{}}}"#, "[".repeat(200), "]".repeat(200));
    let cases: [(&[u8], Value, &str, &str); 11] = [
        (b"hello", Value::Null, "bad_request", "JSON"),
        (b"[1]", Value::Null, "bad_request", "object"),
        (br#"{"id":1,"tool":"lsp_status""#, Value::Null, "bad_request", "JSON"),
        (b"{\"tool\":\"\xff\"}", Value::Null, "bad_request", "UTF-8"),
        (br#"{"id":1}"#, json!(1), "bad_request", "tool"),
        (br#"{"id":1,"tool":5}"#, json!(1), "bad_request", "tool"),
        (br#"{"id":1,"tool":"lsp_status","args":[]}"#, json!(1), "bad_request", "object"),
        (br#"{"id":1,"tool":"lsp_status","line":1}"#, json!(1), "bad_request", "line"),
        (br#"{"id":1,"tool":"lsp_status","timeout":-1}"#, json!(1), "bad_request", "timeout"),
        (br#"{"id":2,"tool":"lsp_guess"}"#, json!(2), "unknown_tool", "lsp_goto_definition"),
        (deep.as_bytes(), json!(3), "too_large", "128"),
    ];
    for (line, id, code, named) in cases {
        talk.send_bytes(&[line, b"\n", STATUS.as_bytes(), b"\n"].concat());
        let reply = talk.receive();
        assert_eq!((&reply["id"], &reply["ok"], &reply["error"]["code"]), (&id, &json!(false), &json!(code)));
        assert_has(reply["error"]["message"].as_str().unwrap(), &[named]);
        assert_eq!(talk.receive()["ok"], true);
    }
}

#[test]
fn a_line_over_the_limit_is_refused_before_it_ends() {
    let lab = Lab::bare("");
    let mut talk = lab.talk(&[]);
    talk.send_bytes(&vec![b'x'; 65 << 20]);
    assert_eq!(talk.receive()["error"]["code"], "too_large");
    talk.send_bytes(format!("xxx\n{STATUS}\n").as_bytes());
    assert_eq!(talk.receive()["ok"], true);
}

#[test]
fn a_wrong_argument_is_named() {
    let lab = Lab::new(GREETING, &[]);
    let mut talk = lab.talk(&[]);
    let cases = [
        ("lsp_goto_definition", json!({ "line": 1, "character": 0 }), "filePath"),
        ("lsp_goto_definition", json!({ "filePath": "lib.tiny", "character": 0 }), "line"),
        ("lsp_goto_definition", json!({ "filePath": "lib.tiny", "line": 1 }), "character"),
        ("lsp_goto_definition", with(lab.cursor(), json!({ "line": "three" })), "line"),
        ("lsp_goto_definition", with(lab.cursor(), json!({ "line": 1.5 })), "line"),
        ("lsp_goto_definition", with(lab.cursor(), json!({ "character": -1 })), "character"),
        ("lsp_goto_definition", with(lab.cursor(), json!({ "filePath": 7 })), "filePath"),
        ("lsp_goto_definition", with(lab.cursor(), json!({ "colour": "red" })), "colour"),
        (
            "lsp_find_references",
            with(lab.cursor(), json!({ "includeDeclaration": "maybe" })),
            "includeDeclaration",
        ),
        ("lsp_diagnostics", json!({ "severity": "fatal" }), "severity"),
        ("lsp_symbols", json!({ "filePath": "lib.tiny", "scope": "workspace" }), "query"),
        ("lsp_rename", lab.cursor(), "newName"),
        ("lsp_rename", with(lab.cursor(), json!({ "newName": "" })), "newName"),
        ("lsp_calls", with(lab.cursor(), json!({ "depth": 0 })), "depth"),
        ("lsp_apply_edit", json!({ "edit": { "files": [] } }), "edit"),
        ("lsp_restart", json!({ "server": "nobody" }), "server"),
        ("lsp_cancel", json!({}), "id"),
    ];
    for (tool, arguments, named) in cases {
        assert_has(&talk.fails("bad_request", tool, arguments), &[named]);
    }
    assert_eq!(lab.starts(), 0);
}

#[test]
fn arguments_are_read_as_models_send_them() {
    let lab = Lab::new(GREETING, &[]);
    lab.write("bad.tiny", "!warning mild\n!error grave\n");
    let mut talk = lab.talk(&[]);
    let quoted = json!({
        "filePath": "main.tiny",
        "line": "3",
        "character": "2",
        "includeDeclaration": "true",
        "limit": null,
        "symbol": null,
    });
    assert_eq!(talk.says("lsp_find_references", quoted), GREETS);
    assert_eq!(
        talk.says("lsp_diagnostics", with(file("bad.tiny"), json!({ "severity": "Error" }))),
        "error [2:0]: grave"
    );
    assert_eq!(talk.data("lsp_status", Value::Null)["servers"][0]["name"], "tiny");
}

#[test]
fn each_cause_has_its_error_code() {
    let lab = Lab::new(GREETING, &["--without=hoverProvider"]);
    lab.write("notes.unheard", "x\n");
    lab.write("app.ts", "x\n");
    lab.write("binary.tiny", b"fn\0a");
    lab.write("wide.tiny", b"\xff\xfef\0n\0");
    lab.write("folder.tiny/inner", "");
    make_fifo(&lab.root.join("pipe.tiny"));
    let mut talk = lab.talk(&[]);
    std::fs::File::create(lab.root.join("huge.tiny")).unwrap().set_len((32 << 20) + 1).unwrap();
    let cases = [
        (at("gone.tiny", 1, 0), "file_not_found", "gone.tiny"),
        (at("huge.tiny", 1, 0), "too_large", "32 MiB"),
        (at("notes.unheard", 1, 0), "no_server", "notes.unheard"),
        (
            at("app.ts", 1, 0),
            "server_not_found",
            "LSP server not found for language: typescript\nInstall with: npm",
        ),
        (at("binary.tiny", 1, 0), "unreadable_file", "binary"),
        (at("wide.tiny", 1, 0), "unreadable_file", "UTF-16"),
        (at("pipe.tiny", 1, 0), "unreadable_file", "FIFO"),
        (at("folder.tiny", 1, 0), "unreadable_file", "directory"),
        (at("lib.tiny", 0, 0), "bad_position", "line"),
        (at("lib.tiny", 6, 0), "bad_position", "line"),
        (symbol("nobody"), "symbol_not_found", "nobody"),
    ];
    for (arguments, code, cause) in cases {
        assert_has(&talk.fails(code, "lsp_find_references", arguments), &[cause]);
    }
    assert_has(&talk.fails("unsupported", "lsp_hover", lab.cursor()), &["hover"]);
    assert_has(&talk.says("lsp_find_references", lab.cursor()), &[GREETS, "Could not check /w/huge.tiny"]);
}

#[test]
fn diagnostics_of_a_file_that_cannot_be_checked_are_an_error() {
    let lab = Lab::new("//- notes.unheard\n//- app.ts\n", &[]);
    lab.write("binary.tiny", b"\0");
    let mut talk = lab.talk(&[]);
    let cases = [
        ("gone.tiny", "file_not_found"),
        ("notes.unheard", "no_server"),
        ("app.ts", "server_not_found"),
        ("binary.tiny", "unreadable_file"),
    ];
    for (path, code) in cases {
        talk.fails(code, "lsp_diagnostics", file(path));
    }
}

#[test]
fn a_character_past_the_line_is_clamped_only_for_reading() {
    let lab = Lab::new(GREETING, &[]);
    let (mut talk, beyond) = (lab.talk(&[]), at("lib.tiny", 4, 99));
    assert_eq!(talk.says("lsp_goto_definition", beyond.clone()), "/w/lib.tiny:1:3");
    talk.fails("bad_position", "lsp_rename", with(beyond, json!({ "newName": "hail" })));
}

#[test]
fn lists_are_cut_and_say_so() {
    let lab = Lab::new("", &[]);
    lab.write("a.tiny", format!("fn a\n{}", "a\n".repeat(149)));
    lab.write("b.tiny", (0..75).map(|number| format!("fn b{number} !error e\n")).collect::<String>());
    let cases = [
        ("lsp_find_references", at("a.tiny", 1, 3), "references", "locations", 150, 100),
        ("lsp_symbols", file("b.tiny"), "symbols", "symbols", 75, 50),
        ("lsp_diagnostics", file("b.tiny"), "diagnostics", "diagnostics", 75, 50),
    ];
    for (tool, arguments, noun, field, total, default) in cases {
        let option = format!("--max-{noun}=7");
        let limits =
            [(None, None, default), (None, Some(3), 3), (None, Some(0), total), (Some(&*option), None, 7)];
        for (option, limit, shown) in limits {
            let reply =
                lab.serve(option.as_slice()).ok(tool, with(arguments.clone(), json!({ "limit": limit })));
            let lines: Vec<_> = reply["output"].as_str().unwrap().lines().collect();
            let heading = format!("Found {total} {noun} (showing first {shown}):");
            assert_eq!(lines[0] == heading, shown < total, "{}", lines[0]);
            assert_eq!(lines.len(), shown + usize::from(shown < total));
            assert_eq!(reply["data"][field].as_array().unwrap().len(), shown);
            assert_eq!(reply["data"]["total"], total);
        }
    }
}

#[test]
fn the_log_holds_traffic_and_stderr() {
    let lab = Lab::new(GREETING, &["--crash=textDocument/hover"]);
    lab.talk(&["--log", "../log"]).fails("server_failed", "lsp_hover", lab.cursor());
    assert_has(&lab.read("../log"), &["textDocument/hover", "definitionProvider", "tiny: out of luck"]);
}
