//! A server that takes next to no time, so that what is left to measure is lspipe.
//!
//! Every line starts with `name`. A line's definition is the one before it, its references are all
//! the lines of the workspace, and it has an error if it holds `fault`.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Write, stdin, stdout};
use std::os::fd::AsFd;

use serde_json::{Value, json};

use crate::bare::{frame, read_frame};
use crate::projects::Server;

pub const ARGUMENT: &str = "server";
pub const SERVER: Server =
    Server { name: "instant", command: "", language_id: "python", options: "{}", ready_at: None };
pub const CLEAN_LINE: &str = "name = compute(left, right)\n";
pub const FAULTY_LINE: &str = "name = fault(left, right)\n";

/// lspipe remembers nothing for a server that watches nothing.
const WATCH: &str = r#"{"jsonrpc": "2.0", "id": 0, "method": "client/registerCapability", "params": {
    "registrations": [{"id": "sources", "method": "workspace/didChangeWatchedFiles",
        "registerOptions": {"watchers": [{"globPattern": "**/*.py"}]}}]}}"#;

fn range(line: u64) -> String {
    format!(r#"{{"start":{{"line":{line},"character":0}},"end":{{"line":{line},"character":4}}}}"#)
}

fn location(uri: &str, line: u64) -> String {
    format!(r#"{{"uri":"{uri}","range":{}}}"#, range(line))
}

fn every_line() -> String {
    let mut locations = Vec::new();
    for file in ignore::Walk::new(std::env::current_dir().unwrap()).flatten() {
        let (uri, text) = (format!("file://{}", file.path().display()), std::fs::read_to_string(file.path()));
        locations.extend((0..).zip(text.unwrap_or_default().lines()).map(|(line, _)| location(&uri, line)));
    }
    format!("[{}]", locations.join(","))
}

fn errors(text: &str) -> String {
    let faults = (0..).zip(text.lines()).filter(|(_, text)| text.contains("fault"));
    let items =
        faults.map(|(line, text)| format!(r#"{{"range":{},"severity":1,"message":"{text}"}}"#, range(line)));
    format!(r#"{{"kind":"full","items":[{}]}}"#, Vec::from_iter(items).join(","))
}

pub fn serve() {
    // `Stdout` would split each message at its last line break, and wake the reader twice.
    let output = File::from(stdout().as_fd().try_clone_to_owned().unwrap());
    let send = |body: String| _ = (&output).write_all(frame(&body).as_bytes());
    let mut texts = HashMap::new();
    while let Some(body) = read_frame(&mut stdin().lock()) {
        let message: Value = serde_json::from_slice(&body).unwrap();
        let (method, params) = (message["method"].as_str().unwrap_or_default(), &message["params"]);
        let uri = params["textDocument"]["uri"].as_str().unwrap_or_default();
        if let Some(text) =
            params["textDocument"]["text"].as_str().or(params["contentChanges"][0]["text"].as_str())
        {
            texts.insert(uri.to_owned(), text.to_owned());
        }
        let result = match method {
            "initialize" => json!({ "capabilities": {
                "textDocumentSync": 1,
                "definitionProvider": true,
                "referencesProvider": true,
                "diagnosticProvider": { "interFileDependencies": true, "workspaceDiagnostics": false },
            } })
            .to_string(),
            "initialized" => {
                send(WATCH.to_owned());
                continue;
            }
            "textDocument/definition" => location(uri, params["position"]["line"].as_u64().unwrap() - 1),
            "textDocument/references" => every_line(),
            "textDocument/diagnostic" => errors(&texts[uri]),
            "exit" => return,
            _ if method.is_empty() || message["id"].is_null() => continue,
            _ => "null".to_owned(),
        };
        send(format!(r#"{{"jsonrpc":"2.0","id":{},"result":{result}}}"#, message["id"]));
    }
}
