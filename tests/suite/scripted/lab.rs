//! A project whose only language server is the scripted one.

use std::fs::{self, File};
use std::io::Write;
use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::{Client, Finished, LSPIPE, PATIENCE, Project};

/// The cursor is on a use of `greet`.
pub const GREETING: &str = "\
//- lib.tiny
fn greet
class Parser
  fn parse
    greet
//- main.tiny
import lib
fn main
  $0greet greet
  Parser.parse
";

/// The references of `greet` there.
pub const GREETS: &str = "/w/lib.tiny:1:3\n/w/lib.tiny:4:4\n/w/main.tiny:3:2\n/w/main.tiny:3:8";

pub struct Lab {
    project: Project,
    /// Open at both ends, so that neither side waits for the other to open it.
    release: File,
}

pub fn server_program() -> PathBuf {
    let program = Path::new(LSPIPE).with_file_name("examples/scripted-server");
    assert!(program.exists(), "run `cargo build --examples`, or `cargo test` with no `--test`");
    program
}

/// A config entry for the scripted server.
pub fn entry(extension: &str, quirks: &[&str]) -> Value {
    json!({ "command": ([&["tiny-server"], quirks].concat()), "extensions": [extension] })
}

impl Lab {
    /// With no config, and nothing on PATH but git and `tiny-server`.
    pub fn bare(fixture: &str) -> Lab {
        let mut project = Project::new(fixture);
        for name in ["PATH", "SCRIPTED_CONTROL", "XDG_CACHE_HOME"] {
            let folder = project.base.join(name.to_lowercase());
            fs::create_dir(&folder).unwrap();
            project.env.insert(name, folder.into());
        }
        let fifo = Path::new(&project.env["SCRIPTED_CONTROL"]).join("release");
        make_fifo(&fifo);
        let lab = Lab { project, release: File::options().read(true).write(true).open(fifo).unwrap() };
        link(which::which("git").unwrap(), lab.folder("PATH").join("git"));
        lab.install("tiny-server");
        lab
    }

    pub fn new(fixture: &str, quirks: &[&str]) -> Lab {
        let lab = Lab::bare(fixture);
        lab.configure(json!({ "tiny": entry("tiny", quirks) }));
        lab
    }

    /// Under the command of a known server, so that lspipe uses that one's strategies.
    pub fn posing(fixture: &str, command: &[&str]) -> Lab {
        let lab = Lab::bare(fixture);
        lab.install(command[0]);
        lab.configure(json!({ "tiny": { "command": command, "extensions": ["tiny"] } }));
        lab
    }

    /// Puts the scripted server on PATH under this name.
    pub fn install(&self, name: &str) {
        link(server_program(), self.folder("PATH").join(name));
    }

    pub fn folder(&self, variable: &str) -> &Path {
        Path::new(&self.env[variable])
    }

    pub fn commit(&self) {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-qm", "state"]);
    }

    pub fn uri(&self, path: &str) -> String {
        format!("file://{}", self.root.join(path).display())
    }

    pub fn talk(&self, options: &[&str]) -> Talk {
        Talk { client: self.serve(options), root: self.root.display().to_string() }
    }

    /// Runs lspipe with the words of `line`, and checks its exit status.
    #[track_caller]
    pub fn exits(&self, code: i32, line: &str) -> Finished {
        let done = self.run(&line.split_whitespace().collect::<Vec<_>>());
        assert_eq!(done.code, Some(code), "lspipe {line}: {done:#?}");
        done
    }

    /// The messages that servers have received, and a `start` for each process.
    pub fn record(&self) -> Vec<Value> {
        let record = fs::read(self.folder("SCRIPTED_CONTROL").join("record")).unwrap_or_default();
        record.split(|byte| *byte == b'\n').map_while(|line| serde_json::from_slice(line).ok()).collect()
    }

    /// The parameters of each such message so far.
    pub fn received(&self, method: &str) -> Vec<Value> {
        let messages = self.record().into_iter().filter(|message| message["method"] == method);
        messages.map(|mut message| message["params"].take()).collect()
    }

    pub fn starts(&self) -> usize {
        self.received("start").len()
    }

    #[track_caller]
    pub fn await_message(&self, method: &str) -> Value {
        eventually(method, || self.received(method).pop())
    }

    /// Ends the waiting of a server with `--hold` or `--loading`.
    pub fn release(&self) {
        (&self.release).write_all(b"\n").unwrap();
    }

    /// The live processes that descend from this lab's commands. Only Linux can tell.
    pub fn processes(&self) -> Vec<u32> {
        let mark = self.env["SCRIPTED_CONTROL"].as_encoded_bytes();
        let is_ours = |id: &u32| {
            let variables = fs::read(format!("/proc/{id}/environ")).unwrap_or_default();
            memchr::memmem::find(&variables, mark).is_some()
        };
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).filter(is_ours).collect()
    }

    #[track_caller]
    pub fn await_no_processes(&self) {
        eventually("every process to end", || self.processes().is_empty().then_some(()));
    }

    /// Where lspipe keeps this workspace's journal and trust record. Stored data depends on this name.
    pub fn state_folder(&self) -> PathBuf {
        let step = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3);
        let hash = self.root.as_os_str().as_encoded_bytes().iter().fold(0xcbf2_9ce4_8422_2325, step);
        self.folder("XDG_STATE_HOME").join(format!("lspipe/{hash:016x}"))
    }
}

impl Deref for Lab {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}

impl DerefMut for Lab {
    fn deref_mut(&mut self) -> &mut Project {
        &mut self.project
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        if !entries(self.folder("XDG_RUNTIME_DIR")).is_empty() {
            self.run(&["stop"]);
        }
    }
}

/// A client whose texts have `/w` for the project's root.
pub struct Talk {
    client: Client,
    root: String,
}

impl Talk {
    pub fn output(&self, reply: &Value) -> String {
        reply["output"].as_str().unwrap_or_else(|| panic!("no output in {reply}")).replace(&self.root, "/w")
    }

    /// The output of a call that must succeed.
    #[track_caller]
    pub fn says(&mut self, tool: &str, arguments: Value) -> String {
        let reply = self.client.ok(tool, arguments);
        self.output(&reply)
    }

    #[track_caller]
    pub fn data(&mut self, tool: &str, arguments: Value) -> Value {
        let data = self.client.ok(tool, arguments)["data"].to_string();
        serde_json::from_str(&data.replace(&self.root, "/w")).unwrap()
    }

    /// Sends a request without waiting for its reply.
    pub fn ask(&mut self, id: i32, tool: &str, arguments: Value) {
        self.client.send(json!({ "id": id, "tool": tool, "args": arguments }));
    }
}

impl Deref for Talk {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl DerefMut for Talk {
    fn deref_mut(&mut self) -> &mut Client {
        &mut self.client
    }
}

pub fn file(path: &str) -> Value {
    json!({ "filePath": path })
}

pub fn symbol(name: &str) -> Value {
    json!({ "symbol": name })
}

/// An LSP range within one line.
pub fn span(line: usize, start: usize, end: usize) -> Value {
    json!({ "start": { "line": line, "character": start }, "end": { "line": line, "character": end } })
}

/// One field of each object in a list.
pub fn column(list: &Value, field: &str) -> Value {
    list.as_array()
        .unwrap_or_else(|| panic!("not a list: {list}"))
        .iter()
        .map(|each| each[field].clone())
        .collect()
}

pub fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_else(|cause| panic!("{cause}: {text}"))
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "expected {part:?} in:\n{text}");
    }
}

/// For what another process does without telling us.
#[track_caller]
pub fn eventually<T>(awaited: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {awaited}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

pub fn entries(folder: &Path) -> Vec<PathBuf> {
    folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect()
}

pub fn link(target: impl AsRef<Path>, at: impl AsRef<Path>) {
    fs::create_dir_all(at.as_ref().parent().unwrap()).unwrap();
    std::os::unix::fs::symlink(target, at).unwrap();
}

pub fn make_fifo(path: &Path) {
    assert!(std::process::Command::new("mkfifo").arg(path).status().unwrap().success());
}

pub fn signal(process: u32, signal: rustix::process::Signal) {
    rustix::process::kill_process(rustix::process::Pid::from_raw(process as i32).unwrap(), signal).unwrap();
}
