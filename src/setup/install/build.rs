//! Following one way to get a server, in a folder that nobody uses yet.

use std::fs;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;

use super::recipe::{PROGRAM_FOLDERS, Step, Way};
use crate::config::catalogue::ServerSpec;
use crate::error::{Code, Result, fail};
use crate::platform::{scripts, writing};
use crate::rpc::{Log, Process};

/// Runs the steps, and leaves the programs in `build/bin`. `show` gets each line that a client prints.
pub fn fill(build: &Path, server: &ServerSpec, way: &Way, steps: &[Step], show: &dyn Fn(&str)) -> Result<()> {
    let cannot_write =
        |cause: io::Error| Code::Internal.because(format!("Cannot write in {}: {cause}", build.display()));
    if let Some(overrides) = &way.npm_overrides {
        fs::create_dir(build.join("npm")).map_err(cannot_write)?;
        let manifest = json!({ "overrides": overrides }).to_string();
        fs::write(build.join("npm/package.json"), manifest).map_err(cannot_write)?;
    }
    let mut located = None;
    for step in steps {
        let last_line = run(step, build, show)?;
        if step.locates_program {
            located = Some(PathBuf::from(last_line));
        }
    }

    for (file, text) in &way.files {
        fs::write(build.join(file), text).map_err(cannot_write)?;
    }
    fs::create_dir(build.join("bin")).map_err(cannot_write)?;
    let variables: Vec<_> =
        way.env.iter().map(|(name, folder)| (name.as_str(), build.join(folder))).collect();
    let wanted = if way.programs.is_empty() { &server.command[..1] } else { &way.programs };
    for pattern in wanted {
        let mut candidates = located.iter().cloned().chain(places_of(pattern, build));
        let Some(program) = candidates.find(|candidate| which::which(candidate).is_ok()) else {
            fail!(ServerNotFound, "{} brought no program `{pattern}` for this machine", way.packages());
        };
        let entry = build.join("bin").join(Path::new(pattern).file_name().unwrap_or_default());
        if variables.is_empty() {
            writing::create_link(&program, &entry).map_err(cannot_write)?;
        } else {
            scripts::write_launcher(&entry, &program, &variables).map_err(cannot_write)?;
        }
    }
    Ok(())
}

/// Where an entry of a way's `programs` may lie.
fn places_of(pattern: &str, build: &Path) -> Vec<PathBuf> {
    let Some((above, below)) = pattern.split_once("/*/") else {
        return PROGRAM_FOLDERS.iter().map(|folder| build.join(folder).join(pattern)).collect();
    };
    let entries = build.join(above).read_dir().into_iter().flatten().flatten();
    let mut places: Vec<_> = entries.map(|entry| entry.path().join(below)).collect();
    places.sort();
    places
}

/// Returns the last line that it printed. The client ends with us, however we end.
fn run(step: &Step, build: &Path, show: &dyn Fn(&str)) -> Result<String> {
    let mut command = Command::new(&step.program);
    // Not in the project, whose own settings could choose the registry or the toolchain.
    command.args(&step.arguments).envs(step.variables.clone()).current_dir(build);
    let (sender, exited) = crossbeam_channel::bounded(1);
    let (_, input, output) = Process::start(command, &Log::default(), move |exit| drop(sender.send(exit)))?;
    drop(input);
    let mut last_line = String::new();
    for line in BufReader::new(output).split(b'\n').map_while(io::Result::ok) {
        if !line.trim_ascii().is_empty() {
            last_line = String::from_utf8_lossy(line.trim_ascii()).into_owned();
            show(&last_line);
        }
    }
    let said = match exited.recv() {
        Ok(exit) if exit.status.is_some_and(|status| status.success()) => return Ok(last_line),
        Ok(exit) if !exit.last_words.trim().is_empty() => exit.last_words,
        _ => last_line,
    };
    fail!(ServerFailed, "This failed: {step}\n{}", said.trim())
}
