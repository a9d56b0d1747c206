//! The floor: a client that sends a server requests and does nothing else.

use std::collections::HashMap;
use std::io::BufRead;
use std::process::Stdio;
use std::time::{Duration, Instant};

use lsp_server::ErrorCode;
use serde_json::{Value, json};

use crate::process::Process;
use crate::projects::Server;
use crate::sandbox::Sandbox;

pub struct Bare<'a> {
    sandbox: &'a Sandbox,
    server: &'a Server,
    process: Process,
    /// The latest diagnostics pushed for each URI.
    pushed: HashMap<String, Value>,
    /// The last request id or document version.
    count: u32,
}

pub fn frame(body: &str) -> String {
    format!("Content-Length: {}\r\n\r\n{body}", body.len())
}

/// Not `lsp_server::Message::read`, whose time would include parsing.
pub fn read_frame(input: &mut impl BufRead) -> Option<Vec<u8>> {
    let headers = input.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let length = headers.filter_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok()).last()?;
    let mut body = vec![0; length];
    input.read_exact(&mut body).ok().map(|()| body)
}

impl<'a> Bare<'a> {
    /// Returns once the server has opened `file`, and will give complete answers.
    pub fn start(sandbox: &'a Sandbox, server: &'a Server, file: &str) -> Bare<'a> {
        let process = Process::start(sandbox.command(&sandbox.server).stderr(Stdio::null()));
        let mut bare = Bare { sandbox, server, process, pushed: HashMap::new(), count: 0 };
        let root = format!("file://{}", sandbox.root.display());
        // lspipe's own, so that the server does the same work for both.
        let capabilities = include_str!("../../../src/client/client-capabilities.json");
        let params = json!({
            "processId": std::process::id(),
            "rootUri": root,
            "workspaceFolders": [{ "uri": root, "name": "work" }],
            "initializationOptions": server.options.parse::<Value>().unwrap(),
            "capabilities": capabilities.parse::<Value>().unwrap(),
        });
        bare.ask("initialize", params);
        bare.notify("initialized", json!({}));
        bare.open(file);
        if let Some(sign) = server.ready_at {
            bare.until(|message| message["params"].to_string().contains(sign));
        }
        bare
    }

    pub fn open(&mut self, file: &str) {
        let (uri, text) = (self.sandbox.uri(file), self.sandbox.read(file));
        let document =
            json!({ "uri": uri, "languageId": self.server.language_id, "version": 0, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    pub fn change(&mut self, file: &str, text: &str) {
        self.count += 1;
        let document = json!({ "uri": self.sandbox.uri(file), "version": self.count });
        self.notify(
            "textDocument/didChange",
            json!({ "textDocument": document, "contentChanges": [{ "text": text }] }),
        );
    }

    pub fn ask(&mut self, method: &str, params: Value) -> (Duration, Value) {
        self.try_ask(method, params).expect(method)
    }

    /// The time until the reply's last byte, and its result. `None` if the server lacks the method.
    pub fn try_ask(&mut self, method: &str, params: Value) -> Option<(Duration, Value)> {
        self.count += 1;
        let id = self.count;
        let start = self.send(json!({ "id": id, "method": method, "params": params }));
        let (end, mut reply) = self.until(|message| message["id"] == id && message["method"].is_null());
        match &reply["error"]["code"] {
            Value::Null => Some((end - start, reply["result"].take())),
            code if code == ErrorCode::MethodNotFound as i32 => None,
            code if code == ErrorCode::ContentModified as i32 => self.try_ask(method, params),
            _ => panic!("{} refused {method}: {reply}", self.server.name),
        }
    }

    /// The final diagnostics of an open file, as JSON text.
    pub fn diagnose(&mut self, file: &str) -> String {
        let uri = self.sandbox.uri(file);
        if self.server.name != "rust-analyzer" {
            return self
                .ask("textDocument/diagnostic", json!({ "textDocument": { "uri": uri } }))
                .1
                .to_string();
        }
        // Its pulls miss most errors, which come only from a run of cargo.
        self.notify("rust-analyzer/runFlycheck", json!({ "textDocument": null }));
        for kind in ["begin", "end"] {
            self.until(|message| {
                message["params"]["token"].to_string().contains("flycheck")
                    && message["params"]["value"]["kind"] == kind
            });
        }
        // The last push can follow the end.
        self.ask("textDocument/documentSymbol", json!({ "textDocument": { "uri": uri } }));
        json!(self.pushed.get(&uri)).to_string()
    }

    fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({ "method": method, "params": params }));
    }

    fn send(&mut self, mut message: Value) -> Instant {
        message["jsonrpc"] = "2.0".into();
        let (bytes, start) = (frame(&message.to_string()), Instant::now());
        self.process.send(bytes.as_bytes());
        start
    }

    fn until(&mut self, is_awaited: impl Fn(&Value) -> bool) -> (Instant, Value) {
        loop {
            let body = read_frame(&mut self.process.output).expect("the server has ended or is stuck");
            let (arrival, message) = (Instant::now(), serde_json::from_slice::<Value>(&body).unwrap());
            let params = &message["params"];
            if message["method"] == "textDocument/publishDiagnostics" {
                self.pushed.insert(params["uri"].as_str().unwrap().to_owned(), params["diagnostics"].clone());
            } else if message["method"].is_string() && !message["id"].is_null() {
                let options: Value = self.server.options.parse().unwrap();
                let settings = params["items"].as_array().map(|items| vec![options; items.len()]);
                self.send(json!({ "id": message["id"], "result": settings }));
            }
            if is_awaited(&message) {
                return (arrival, message);
            }
        }
    }
}
