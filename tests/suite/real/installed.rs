//! Projects in which lspipe finds the chosen servers and no others.

use std::fs;
use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::Project;

/// What servers and their launchers run. The folders that hold these may hold other servers too.
const SYSTEM_TOOLS: &str =
    "sh bash env cat dirname basename readlink realpath uname mkdir git node cargo rustc rustfmt cc ld as";

/// What servers and package managers write into a project.
const IGNORED: &str =
    "target/\nCargo.lock\nbuild/\n.cache/\n.ruff_cache/\n__pycache__/\nnode_modules/\n.venv/\n";

pub fn folder_of(server: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("target/servers").join(server)
}

/// False if the test has to be skipped.
pub fn are_installed(servers: &[&str]) -> bool {
    let Some(absent) = servers.iter().find(|server| !folder_of(server).join("bin").is_dir()) else {
        return true;
    };
    let message = format!("{absent} is not installed; run tests/install-servers {absent}");
    assert!(std::env::var("CI").as_deref() != Ok("true"), "{message}");
    // The harness hides what a passing test prints through the macros.
    let test = std::thread::current();
    let notice = format!("skipped {}: {message}\n", test.name().unwrap_or_default());
    std::io::stderr().write_all(notice.as_bytes()).unwrap();
    false
}

/// A project with only these servers on PATH, or `None` if the test has to be skipped.
pub fn project(servers: &[&str], fixture: &str) -> Option<Project> {
    if !are_installed(servers) {
        return None;
    }
    let mut project = Project::new(fixture);
    project.write(".gitignore", IGNORED);

    let tools = project.base.join("tools");
    fs::create_dir(&tools).unwrap();
    for name in SYSTEM_TOOLS.split(' ') {
        if let Ok(program) = which::which(name) {
            symlink(program, tools.join(name)).unwrap();
        }
    }
    let folders = servers.iter().map(|server| folder_of(server).join("bin")).chain([tools]);
    project.env.insert("PATH", std::env::join_paths(folders).unwrap());

    // Go's caches are keyed by content, and take seconds to fill.
    let shared = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let folders = [
        ("XDG_CACHE_HOME", project.base.join("cache")),
        ("CARGO_TARGET_DIR", project.root.join("target")),
        ("GOCACHE", shared.join("go-build")),
        ("GOPLSCACHE", shared.join("gopls")),
    ];
    project.env.extend(folders.map(|(name, folder)| (name, folder.into())));
    // No test needs the network.
    let offline = [("GOPROXY", "off"), ("CARGO_NET_OFFLINE", "true"), ("DENO_NO_UPDATE_CHECK", "1")];
    project.env.extend(offline.map(|(name, value)| (name, value.into())));
    Some(project)
}

/// An empty file for `--log`, which outlives the test.
pub fn new_log(name: &str) -> PathBuf {
    let log = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.log"));
    fs::write(&log, "").unwrap();
    log
}

/// Lists these C files in a compilation database in `folder`.
pub fn write_compilation_database(project: &Project, folder: &str, files: &[&str]) {
    let entry =
        |file: &&str| json!({ "directory": project.root, "file": file, "arguments": ["cc", "-c", file] });
    let entries: Value = files.iter().map(entry).collect();
    project.write(Path::new(folder).join("compile_commands.json"), entries.to_string());
}
