//! A language server for the tests, which misbehaves as its arguments say (see `quirks`).
//!
//! `SCRIPTED_CONTROL` names a folder. The server appends all that it receives to `record` there,
//! and a line written to the FIFO `release` ends its waiting. It never waits for a time.

mod answers;
mod language;
mod project;
mod quirks;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{self, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::{env, thread};

use crossbeam_channel::Sender;
use serde_json::{Value, json};

use crate::project::{Project, path_of};
use crate::quirks::Quirks;

enum Event {
    Message(Value),
    Released,
    InputEnded,
}

struct Server<'a> {
    quirks: &'a Quirks,
    project: Project<'a>,
    root: PathBuf,
    released: bool,
    held: Vec<Value>,
}

fn main() {
    let quirks = Quirks(env::args().skip(1).collect());
    if quirks.has("linger") {
        wait_forever();
    }
    if quirks.has("absent") {
        process::exit(127);
    }
    if quirks.has("stubborn") {
        dig_in();
    }
    let (command, mark) = (env::args().collect::<Vec<_>>(), env::var("SCRIPTED_MARK").ok());
    record(
        &json!({ "method": "start", "params": { "command": command, "mark": mark, "pid": process::id() } }),
    );

    let (events, inbox) = crossbeam_channel::unbounded();
    if quirks.has("loading") || quirks.0.iter().any(|word| word.starts_with("--hold")) {
        let (events, fifo) = (events.clone(), File::open(control("release")).unwrap());
        thread::spawn(move || BufReader::new(fifo).lines().next().map(|_| events.send(Event::Released)));
    }
    let deaf = quirks.has("deaf");
    thread::spawn(move || read_input(&events, deaf));

    let project = Project { quirks: &quirks, files: BTreeMap::new() };
    let mut server =
        Server { quirks: &quirks, project, root: PathBuf::new(), released: false, held: Vec::new() };
    for event in inbox {
        match event {
            Event::Message(message) => server.take(message),
            Event::Released => server.release(),
            Event::InputEnded => server.exit(),
        }
    }
}

fn read_input(events: &Sender<Event>, deaf: bool) {
    let mut input = io::stdin().lock();
    while let Ok(Some(message)) = lsp_server::Message::read(&mut input) {
        let message = json!(message);
        let is_last = deaf && message["method"] == "initialized";
        events.send(Event::Message(message)).unwrap();
        if is_last {
            wait_forever();
        }
    }
    events.send(Event::InputEnded).unwrap();
}

impl Server<'_> {
    fn take(&mut self, message: Value) {
        record(&message);
        let Some(method) = message["method"].as_str() else { return };
        self.misbehave(method);
        if message["id"].is_null() {
            return self.notice(method, &message["params"]);
        }
        let holds = self.quirks.has(&format!("hold={method}"))
            || self.quirks.value("hold-with").is_some_and(|file| self.root.join(file).is_file());
        if holds && !self.released { self.held.push(message) } else { self.reply(&message) }
    }

    fn misbehave(&self, method: &str) {
        let has = |name: &str| self.quirks.has(&format!("{name}={method}"));
        if has("flood") {
            io::stderr().write_all("chatter\n".repeat(1 << 18).as_bytes()).unwrap();
        }
        if has("crash") || (has("crash-once") && is_first("crash")) {
            eprintln!("tiny: out of luck");
            process::exit(3);
        }
        self.quirks.values(&format!("print={method}")).for_each(print);
        self.quirks.values(&format!("say={method}")).for_each(|text| send(self.canned(text)));
    }

    fn canned(&self, text: &str) -> Value {
        serde_json::from_str(&text.replace("$ROOT", &self.project.uri(&self.root))).unwrap()
    }

    fn reply(&mut self, request: &Value) {
        let (id, method, params) = (&request["id"], request["method"].as_str().unwrap(), &request["params"]);
        if method == "initialize" {
            self.root = path_of(&params["rootUri"]);
            if !self.quirks.has("loading") {
                self.project.load(&self.root);
            }
        } else if method == "workspace/executeCommand" {
            ask(
                "workspace/applyEdit",
                json!({ "edit": answers::prepend(&params["arguments"][0], "# signed\n") }),
            );
        }
        let quirk = |name: &str| self.quirks.value(&format!("{name}={method}"));
        let refusal = quirk("refuse").or_else(|| quirk("refuse-once").filter(|_| is_first("refusal")));
        let result =
            quirk("reply").map(|text| self.canned(text)).or_else(|| self.project.answer(method, params));
        send(match (refusal, result) {
            (None, Some(result)) => json!({ "id": id, "result": result }),
            (code, _) => {
                let code = code.map_or(-32601, |code| code.parse().unwrap());
                json!({ "id": id, "error": { "code": code, "message": "tiny says no" } })
            }
        });
    }

    fn notice(&mut self, method: &str, params: &Value) {
        let document = &params["textDocument"];
        match method {
            "initialized" => {
                let globs = self.quirks.values("watch").chain(["**/*.tiny"]);
                let watchers: Value = globs.map(|glob| json!({ "globPattern": glob })).collect();
                let registration = json!({
                    "id": "files",
                    "method": "workspace/didChangeWatchedFiles",
                    "registerOptions": { "watchers": watchers },
                });
                ask("client/registerCapability", json!({ "registrations": [registration] }));
                if self.quirks.has("loading") {
                    ask("window/workDoneProgress/create", json!({ "token": "load" }));
                    progress(json!({ "kind": "begin", "title": "Loading" }));
                }
            }
            "textDocument/didOpen" | "textDocument/didChange" => {
                let text = document["text"].as_str().or(params["contentChanges"][0]["text"].as_str());
                let path = path_of(&document["uri"]);
                self.project.set(&path, text.unwrap(), document["version"].as_i64());
                self.push(&path);
            }
            "textDocument/didClose" => {
                self.project.files.remove(&path_of(&document["uri"]));
                self.project.reread(&path_of(&document["uri"]));
            }
            "workspace/didChangeWatchedFiles" => {
                for change in params["changes"].as_array().unwrap() {
                    self.project.reread(&path_of(&change["uri"]));
                }
            }
            "$/cancelRequest" => self.held.retain(|request| request["id"] != params["id"]),
            "exit" => self.exit(),
            _ => {}
        }
    }

    fn push(&self, path: &Path) {
        let publish = |version: Option<i64>, diagnostics: Vec<Value>| {
            let params =
                json!({ "uri": self.project.uri(path), "version": version, "diagnostics": diagnostics });
            send(json!({ "method": "textDocument/publishDiagnostics", "params": params }));
        };
        let version = self.project.files[path].version;
        let outdated = || {
            let remark = json!({ "range": language::range([0, 0], [0, 1]), "message": "about older text" });
            publish(version.map(|version| version - 1), vec![remark]);
        };
        match self.quirks.value("push") {
            Some("versioned") => publish(version, self.project.diagnostics(path)),
            Some("undated") => publish(None, self.project.diagnostics(path)),
            Some("late") => {
                outdated();
                publish(version, self.project.diagnostics(path));
                outdated();
            }
            _ => {}
        }
    }

    fn release(&mut self) {
        self.released = true;
        if self.quirks.has("loading") {
            self.project.load(&self.root);
            let open = self.project.files.iter().filter(|(_, source)| source.version.is_some());
            open.for_each(|(path, _)| self.push(path));
            progress(json!({ "kind": "end" }));
        }
        std::mem::take(&mut self.held).iter().for_each(|request| self.reply(request));
    }

    fn exit(&self) {
        if self.quirks.has("stubborn") { wait_forever() } else { process::exit(0) }
    }
}

fn control(name: &str) -> PathBuf {
    Path::new(&env::var_os("SCRIPTED_CONTROL").expect("SCRIPTED_CONTROL names a folder")).join(name)
}

/// In one write, since several servers may share the file.
fn record(message: &Value) {
    let mut file = File::options().create(true).append(true).open(control("record")).unwrap();
    file.write_all(format!("{message}\n").as_bytes()).unwrap();
}

/// True once, among all the servers of a test.
fn is_first(what: &str) -> bool {
    File::create_new(control(what)).is_ok()
}

fn print(text: &str) {
    let mut output = io::stdout().lock();
    let _ = output.write_all(text.as_bytes()).and_then(|()| output.flush());
}

fn send(mut message: Value) {
    message["jsonrpc"] = "2.0".into();
    let body = message.to_string();
    print(&format!("Content-Length: {}\r\n\r\n{body}", body.len()));
}

fn ask(method: &str, params: Value) {
    send(json!({ "id": method, "method": method, "params": params }));
}

fn progress(value: Value) {
    send(json!({ "method": "$/progress", "params": { "token": "load", "value": value } }));
}

fn wait_forever() -> ! {
    loop {
        thread::park();
    }
}

#[expect(clippy::zombie_processes, reason = "ending them is the client's task")]
fn dig_in() {
    for signal in [signal_hook::consts::SIGTERM, signal_hook::consts::SIGINT, signal_hook::consts::SIGHUP] {
        signal_hook::flag::register(signal, Arc::new(AtomicBool::new(false))).unwrap();
    }
    std::fs::write(env::temp_dir().join("litter"), "").unwrap();
    let mut child = Command::new(env::current_exe().unwrap());
    child.arg("--linger").stdin(Stdio::null());
    child.spawn().unwrap();
    child.process_group(0).spawn().unwrap();
}
