//! Scratch projects, and lspipe running in them.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::time::Duration;

use crossbeam_channel::Receiver;
use serde_json::{Value, json};

pub const LSPIPE: &str = env!("CARGO_BIN_EXE_lspipe");

/// Only there so that a hang fails its test.
pub const PATIENCE: Duration = Duration::from_secs(180);

/// A git repository with an awkward name, and user folders of its own.
pub struct Project {
    /// Holds the repository and all else that the test makes.
    pub base: PathBuf,
    pub root: PathBuf,
    pub env: BTreeMap<&'static str, OsString>,
    cursor: Option<Value>,
    _scratch: tempfile::TempDir,
}

impl Project {
    /// In `fixture`, a line `//- PATH` begins each file, and `$0` marks the cursor.
    pub fn new(fixture: &str) -> Project {
        let scratch = tempfile::Builder::new().prefix("t").tempdir().unwrap();
        let base = scratch.path().canonicalize().unwrap();
        let folders = ["XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR", "TMPDIR"];
        let env = folders.map(|name| (name, base.join(name.to_lowercase()).into_os_string())).into();
        let mut project =
            Project { root: base.join("app [v2] é"), base, env, cursor: None, _scratch: scratch };
        project.env.values().for_each(|folder| fs::create_dir(folder).unwrap());
        project.env.insert("LSPIPE_RUNTIME_DIR", project.env["XDG_RUNTIME_DIR"].clone());
        fs::create_dir(&project.root).unwrap();
        project.git(&["init", "-q"]);
        for file in format!("\n{fixture}").split("\n//- ").skip(1) {
            let (path, text) = file.split_once('\n').unwrap_or((file, ""));
            if let Some((before, _)) = text.split_once("$0") {
                let (line, character) = (
                    before.split('\n').count(),
                    before.chars().rev().take_while(|next| *next != '\n').count(),
                );
                project.cursor = Some(at(path, line, character));
            }
            project.write(path, format!("{}\n", text.replace("$0", "").trim_end_matches('\n')));
        }
        project
    }

    /// The arguments for the place that `$0` marked.
    pub fn cursor(&self) -> Value {
        self.cursor.clone().expect("the fixture has a cursor mark")
    }

    pub fn write(&self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    /// Every file that is not ignored, by relative path.
    pub fn snapshot(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let walk = ignore::WalkBuilder::new(&self.root)
            .hidden(false)
            .filter_entry(|entry| entry.file_name() != ".git")
            .build();
        let files = walk.map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file());
        files
            .map(|path| (path.strip_prefix(&self.root).unwrap().to_owned(), fs::read(&path).unwrap()))
            .collect()
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root).envs(&self.env);
        command
    }

    pub fn git(&self, arguments: &[&str]) {
        let identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"];
        assert!(
            self.command("git").args(identity).args(arguments).status().unwrap().success(),
            "git {arguments:?}"
        );
    }

    /// Writes the user's own config file, which is trusted.
    pub fn configure(&self, servers: Value) {
        self.write(Path::new(&self.env["XDG_CONFIG_HOME"]).join("lspipe/servers.json"), servers.to_string());
    }

    pub fn run(&self, arguments: &[&str]) -> Finished {
        Finished::run(self.command(LSPIPE).args(arguments), b"")
    }

    pub fn serve(&self, options: &[&str]) -> Client {
        Client::start(self.command(LSPIPE).arg("serve").args(options))
    }
}

pub fn at(path: &str, line: usize, character: usize) -> Value {
    json!({ "filePath": path, "line": line, "character": character })
}

/// The fields of both objects.
pub fn with(mut arguments: Value, more: Value) -> Value {
    arguments.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    arguments
}

#[derive(Debug)]
pub struct Finished {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    pub fn run(command: &mut Command, input: &[u8]) -> Finished {
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.to_owned());
        std::thread::spawn(move || stdin.write_all(&input));
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Finished { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

/// A running `lspipe serve` or `lspipe mcp`.
pub struct Client {
    pub process: Child,
    input: Option<ChildStdin>,
    lines: Receiver<String>,
}

impl Client {
    pub fn start(command: &mut Command) -> Client {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (output, (sender, lines)) =
            (BufReader::new(process.stdout.take().unwrap()), crossbeam_channel::unbounded());
        std::thread::spawn(move || {
            output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Client { input: process.stdin.take(), process, lines }
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        self.input.as_mut().unwrap().write_all(bytes).unwrap();
    }

    pub fn send(&mut self, message: Value) {
        self.send_bytes(format!("{message}\n").as_bytes());
    }

    #[track_caller]
    pub fn receive(&self) -> Value {
        serde_json::from_str(&self.lines.recv_timeout(PATIENCE).expect("a reply")).unwrap()
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.send(json!({ "tool": tool, "args": arguments }));
        self.receive()
    }

    /// The reply, which must be a success.
    #[track_caller]
    pub fn ok(&mut self, tool: &str, arguments: Value) -> Value {
        let reply = self.call(tool, arguments);
        assert_eq!(reply["ok"], true, "{tool}: {reply}");
        reply
    }

    /// The message of the error, which must have this code.
    #[track_caller]
    pub fn fails(&mut self, code: &str, tool: &str, arguments: Value) -> String {
        let reply = self.call(tool, arguments);
        assert_eq!(reply["error"]["code"], code, "{tool}: {reply}");
        reply["error"]["message"].as_str().unwrap().to_owned()
    }

    /// Ends its input, and waits for it to exit.
    pub fn finish(&mut self) -> ExitStatus {
        self.input = None;
        self.process.wait().unwrap()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let _ = self.process.kill();
        }
        self.finish();
    }
}
