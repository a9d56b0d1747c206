//! The ways of asking lspipe, behind one call.

use std::collections::BTreeSet;
use std::io::BufRead;
use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::process::Process;
use crate::sandbox::Sandbox;

pub const SERVE: &str = "serve";
pub const MCP: &str = "mcp";
pub const SOCKET: &str = "serve --keep-warm";
pub const COMMAND: &str = "command";
pub const FRONTENDS: [&str; 4] = [SERVE, MCP, SOCKET, COMMAND];

/// A tool and its arguments, or `hook` and its event.
pub struct Question(pub &'static str, pub Value);

impl Question {
    /// The command line that asks the same, and its standard input.
    fn as_command(&self) -> (Vec<String>, String) {
        let Question(tool, args) = self;
        let name =
            ["lsp_", "goto_", "find_"].iter().fold(*tool, |name, start| name.trim_start_matches(start));
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let place = args["line"].as_u64().zip(args["character"].as_u64());
        let place = place.map(|(line, character)| format!(":{line}:{}", character + 1)).unwrap_or_default();
        let words = [
            Some(name.replace('_', "-")),
            text(&args["filePath"]).map(|file| file + &place).or(text(&args["paths"][0])),
            text(&args["newName"]).or(text(&args["newPath"])),
            text(&args["query"]).map(|query| format!("--query={query}")),
            text(&args["unresolved"]).map(|choice| format!("--unresolved={choice}")),
            (args["dryRun"] == true).then(|| "--dry-run".into()),
            (args["verify"] == false).then(|| "--no-verify".into()),
        ];
        let input = if name == "hook" { Some(args) } else { args.get("edit") };
        (words.into_iter().flatten().collect(), input.map(Value::to_string).unwrap_or_default())
    }
}

pub struct Client<'a> {
    sandbox: &'a Sandbox,
    /// `None` where each question is a command.
    process: Option<Process>,
    is_mcp: bool,
}

impl<'a> Client<'a> {
    pub fn start(sandbox: &'a Sandbox, frontend: &str) -> Client<'a> {
        // Uncut, as commands print and servers answer.
        let line = format!("{frontend} --max-references 0 --max-symbols 0 --max-diagnostics 0");
        let process = (frontend != COMMAND)
            .then(|| Process::start(&mut sandbox.lspipe(&Vec::from_iter(line.split(' ')))));
        let mut client = Client { sandbox, process, is_mcp: frontend == MCP };
        if client.is_mcp {
            let us = json!({ "name": "bench", "version": "0" });
            let params = json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": us });
            client.exchange(json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params }));
            client.process().send(b"{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}\n");
        }
        client
    }

    pub fn process(&mut self) -> &mut Process {
        self.process.as_mut().unwrap()
    }

    /// The time until the reply's last byte, and its text with relative paths.
    pub fn ask(&mut self, question: &Question) -> (Duration, String) {
        let Question(tool, args) = question;
        if self.process.is_none() {
            let (words, input) = question.as_command();
            let (start, mut command) = (Instant::now(), self.sandbox.lspipe(&words));
            let mut process = Process::start(command.arg("--keep-warm").stderr(Stdio::null()));
            process.send(input.as_bytes());
            let ((text, code), time) = (process.finish(), start.elapsed());
            assert!(matches!(code, Some(0 | 1)), "{words:?} ended with {code:?}: {text}");
            return (time, self.sandbox.relative(&text));
        }
        let params = json!({ "name": tool, "arguments": args });
        let (time, reply) = self.exchange(match self.is_mcp {
            true => json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params }),
            false => json!({ "id": 1, "tool": tool, "args": args }),
        });
        assert!(reply["ok"] == true || reply["result"]["isError"] == false, "{tool} failed: {reply}");
        let text = reply["output"].as_str().or(reply["result"]["content"][0]["text"].as_str());
        (time, self.sandbox.relative(text.unwrap()))
    }

    /// The time until the reply's last byte, and its `data`. Only for the line protocol.
    pub fn data(&mut self, Question(tool, args): &Question) -> (Duration, Value) {
        let (time, mut reply) = self.exchange(json!({ "id": 1, "tool": tool, "args": args }));
        assert!(reply["ok"] == true, "{tool} {args} failed: {reply}");
        (time, reply["data"].take())
    }

    fn exchange(&mut self, request: Value) -> (Duration, Value) {
        let (request, mut reply, start) = (format!("{request}\n"), String::new(), Instant::now());
        self.process().send(request.as_bytes());
        self.process().output.read_line(&mut reply).unwrap();
        (start.elapsed(), serde_json::from_str(&reply).expect("lspipe gave no reply"))
    }
}

/// What the text of a right answer is like.
#[derive(Debug, PartialEq)]
pub enum Expected {
    /// Exactly these, as `file:line`, sorted.
    Places(Vec<String>),
    /// At least these.
    Mentions(BTreeSet<String>),
}

impl Expected {
    pub fn places(places: impl IntoIterator<Item = String>) -> Expected {
        let mut places = Vec::from_iter(places);
        places.sort();
        // A list for a model gives a line once, however many places it has.
        places.dedup();
        Expected::Places(places)
    }

    pub fn mention(part: impl ToString) -> Expected {
        Expected::Mentions([part.to_string()].into())
    }

    /// Gives the time of a right answer.
    #[track_caller]
    pub fn check(&self, (time, text): (Duration, String)) -> Duration {
        let is_right = match self {
            Expected::Places(_) => *self == Expected::places(places_in(&text)),
            Expected::Mentions(parts) => parts.iter().all(|part| text.contains(part)),
        };
        assert!(is_right, "wrong answer:\n{text:.3000}\nexpected {:.3000}", format!("{self:?}"));
        time
    }
}

/// `file:line` for each entry of a list. In one for a model, a path stands alone above its numbered lines.
fn places_in(text: &str) -> Vec<String> {
    let (mut places, mut heading) = (Vec::new(), None);
    // A note quotes mentions, which are no entries.
    for line in text.lines().filter(|line| !line.starts_with("Note: ")) {
        let number = line.trim_start().split([':', ' ']).next().and_then(|word| word.parse::<usize>().ok());
        if let (Some(file), Some(number)) = (heading, number) {
            places.push(format!("{file}:{number}"));
        } else if line.contains([':', ' ']) {
            places.extend(place_in(line));
        } else {
            heading = Some(line);
        }
    }
    places
}

/// `file:line` from the first word like `file:line:column` or `file(line,column)`.
pub fn place_in(line: &str) -> Option<String> {
    line.split(' ').find_map(|word| {
        let (file, rest) = word.trim_start_matches("./").split_once([':', '('])?;
        Some(format!("{file}:{}", rest.split_once([':', ','])?.0.parse::<usize>().ok()?))
    })
}
