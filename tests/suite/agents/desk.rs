//! A project, and a user who has nothing but one harness, lspipe and ty.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use super::model::{Call, Model};
use crate::support::{Finished, LSPIPE, PATIENCE, Project};

const FIXTURE: &str = "\
//- pyproject.toml
//- cart.py
def total() -> int:
    return 1
//- main.py
from cart import total

print(total())
";

pub struct Desk {
    pub project: Project,
    /// Not in the temporary folder, which Codex's sandbox may write.
    home: tempfile::TempDir,
}

fn in_target(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("target").join(path)
}

impl Desk {
    pub fn new() -> Desk {
        let (project, home) =
            (Project::new(FIXTURE), tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
        project.git(&["add", "-A"]);
        project.git(&["commit", "-qm", "start"]);
        let programs = home.path().join("bin");
        fs::create_dir(&programs).unwrap();
        symlink(LSPIPE, programs.join("lspipe")).unwrap();
        symlink(in_target("servers/ty/bin/ty"), programs.join("ty")).unwrap();
        symlink(which::which("node").unwrap(), programs.join("node")).unwrap();
        Desk { project, home }
    }

    pub fn home(&self) -> &Path {
        self.home.path()
    }

    /// With no variable of ours, so with no account either.
    pub fn command(&self, program: &str) -> Command {
        let folders = [self.home().join("bin"), in_target("harnesses/bin"), "/usr/bin".into(), "/bin".into()];
        let mut command = Command::new("timeout");
        command.arg(PATIENCE.as_secs().to_string()).arg(program).current_dir(&self.project.root).env_clear();
        command.env("PATH", std::env::join_paths(folders).unwrap()).env("HOME", self.home());
        // Codex's MCP server does not get the second, and must find the same servers without it.
        command.envs(["TMPDIR", "XDG_RUNTIME_DIR"].map(|name| (name, &self.project.env[name])));
        // Whatever it would fetch fails on this machine, at a port where nothing can listen.
        command.envs(["HTTP_PROXY", "HTTPS_PROXY"].map(|name| (name, "http://127.0.0.1:0")));
        command.env("NO_PROXY", "127.0.0.1").env("SHELL", "/bin/bash").env("LANG", "C.UTF-8");
        command
    }

    #[track_caller]
    pub fn run(&self, program: &str, arguments: &[&str]) -> String {
        let done = Finished::run(self.command(program).args(arguments), b"");
        assert_eq!(done.code, Some(0), "{program} {arguments:?}: {done:#?}");
        done.stdout
    }

    /// Lets a harness work through the script, and returns all that the model was told.
    #[track_caller]
    pub fn converse(&self, script: Vec<Call>, harness: impl FnOnce(&str) -> Command) -> String {
        let model = Model::start(script);
        let done = Finished::run(&mut harness(&model.url), b"");
        let told = model.last_request();
        let test = std::thread::current().name().unwrap_or_default().replace("::", "-");
        fs::write(Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{test}.json")), &told).unwrap();
        assert!(done.code == Some(0) && !told.is_empty(), "{done:#?}");
        told
    }

    /// How many servers are kept warm, for whatever environment.
    pub fn warm_servers(&self) -> usize {
        self.run("lspipe", &["status"]).lines().filter(|line| line.starts_with("ty ")).count()
    }

    pub fn write_json(&self, path_in_home: &str, value: Value) {
        self.project.write(self.home().join(path_in_home), value.to_string());
    }
}

impl Drop for Desk {
    fn drop(&mut self) {
        Finished::run(self.command("lspipe").arg("stop"), b"");
    }
}
