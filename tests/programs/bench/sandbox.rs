//! A scratch workspace with one server, apart from the user's config and background processes.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;
use tempfile::TempDir;

use crate::projects::Project;
use crate::{Bench, instant};

const TARGET: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/target");

pub struct Sandbox {
    pub root: PathBuf,
    /// The server's command line.
    pub server: Vec<String>,
    lspipe: PathBuf,
    programs: PathBuf,
    folder: TempDir,
}

impl Sandbox {
    fn new(bench: &Bench) -> Sandbox {
        let folder = tempfile::Builder::new().prefix("bench").tempdir().unwrap();
        let programs = folder.path().canonicalize().unwrap();
        Sandbox {
            root: programs.join("work"),
            server: vec![],
            lspipe: bench.lspipe.clone(),
            programs,
            folder,
        }
    }

    fn served_by(mut self, name: &str, command: &str, extension: &str) -> Sandbox {
        self.server = command.split(' ').map(str::to_owned).collect();
        // Every other server for these files is off, so that what else is installed makes no difference.
        let rivals = ["ty", "pyright", "pylsp", "ruff", "tsc", "typescript-language-server"];
        let mut config = json!({});
        rivals.iter().for_each(|rival| config[rival] = json!({ "disabled": true }));
        // Django has some scripts for the browser, which its checker does not read either.
        if extension == "py" {
            config["javascript"] = json!({ "disabled": true });
        }
        config[name] = json!({ "command": self.server, "extensions": [extension] });
        fs::write(self.folder.path().join("servers.json"), config.to_string()).unwrap();
        self
    }

    /// The instant server goes by ty's name,
    /// since lspipe remembers only the answers of servers that it knows.
    pub fn instant(bench: &Bench) -> Sandbox {
        let sandbox = Sandbox::new(bench).served_by("ty", &format!("ty {}", instant::ARGUMENT), "py");
        std::os::unix::fs::symlink(std::env::current_exe().unwrap(), sandbox.programs.join("ty")).unwrap();
        fs::create_dir(&sandbox.root).unwrap();
        sandbox
    }

    pub fn copy_of(bench: &Bench, project: &Project) -> Sandbox {
        let (server, source) = (project.server, Path::new(TARGET).join("projects").join(project.name));
        let mut sandbox =
            Sandbox::new(bench).served_by(server.name, server.command, project.language.extension);
        sandbox.programs = Path::new(TARGET).join("servers").join(server.name).join("bin");
        assert!(sandbox.programs.is_dir(), "{} is missing: run tests/install-servers", server.name);
        assert!(source.is_dir(), "{} is missing: run tests/fetch-projects", project.name);
        assert!(Command::new("cp").arg("-R").args([&source, &sandbox.root]).status().unwrap().success());
        sandbox
    }

    pub fn command(&self, words: &[impl AsRef<std::ffi::OsStr>]) -> Command {
        let mut command = Command::new(&words[0]);
        let path = format!("{}:{}", self.programs.display(), std::env::var("PATH").unwrap_or_default());
        command.args(&words[1..]).current_dir(&self.root).env("PATH", path).env_remove("CARGO_TARGET_DIR");
        command.envs(
            ["XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "LSPIPE_RUNTIME_DIR", "XDG_CACHE_HOME"]
                .map(|name| (name, self.folder.path())),
        );
        // Kept, or each cold start would compile Go's standard library.
        // A copy at a new path still misses them.
        command
            .envs(["GOCACHE", "GOPLSCACHE"].map(|name| (name, format!("{TARGET}/projects/.cache/{name}"))));
        command
    }

    pub fn lspipe(&self, words: &[impl AsRef<std::ffi::OsStr>]) -> Command {
        let mut command = self.command(&[&self.lspipe]);
        command
            .args(words)
            .args(["--timeout", "300", "--config"])
            .arg(self.folder.path().join("servers.json"));
        command
    }

    pub fn stop(&self) {
        let _ = self.lspipe(&["stop"]).output();
    }

    pub fn uri(&self, file: &str) -> String {
        format!("file://{}", self.root.join(file).display())
    }

    /// Text with its paths and URIs made relative to the root.
    pub fn relative(&self, text: &str) -> String {
        text.replace(&self.uri(""), "").replace(&format!("{}/", self.root.display()), "")
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.root.join(file)).unwrap()
    }

    pub fn write(&self, file: &str, text: &str) {
        let path = self.root.join(file);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, text)).unwrap();
    }

    /// Writes `count` files in folders of a hundred, and gives their names.
    pub fn fill(&self, count: usize, text: &str) -> Vec<String> {
        let files: Vec<_> =
            (0..count).map(|number| format!("d{}/f{}.py", number / 100, number % 100)).collect();
        files.iter().for_each(|file| self.write(file, text));
        files
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        self.stop();
    }
}
