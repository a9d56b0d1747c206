//! Telling which of the catalogue's servers a command runs, and where lspipe's own copy of one is.

use std::path::PathBuf;

use super::catalogue::{CATALOGUE, ServerSpec};
use super::script::program_name;
use crate::workspace::store::user_folder;

/// Programs that only start another, which is named among their arguments.
const LAUNCHERS: [&str; 15] = [
    "npx", "bunx", "pnpm", "yarn", "node", "bun", "uv", "uvx", "pipx", "poetry", "python", "bundle",
    "rustup", "env", "xcrun",
];

pub fn recognise(command: &[String]) -> Option<&'static ServerSpec> {
    let (first, arguments) = command.split_first()?;
    let candidates = if LAUNCHERS.contains(&program_name(first)) { arguments } else { &command[..1] };
    for word in candidates.iter().filter(|word| !word.starts_with('-')) {
        let is_last = command.last() == Some(word);
        for spec in &CATALOGUE.servers {
            let [program, rest @ ..] = &spec.command[..] else { continue };
            // A program with subcommands is a server under one of them, which is implied if none is given.
            let has_subcommand = match rest.first() {
                Some(subcommand) if !subcommand.starts_with('-') => is_last || command.contains(subcommand),
                _ => true,
            };
            if program_name(program) == program_name(word) && has_subcommand {
                return Some(spec);
            }
        }
    }
    None
}

/// Where `lspipe install` puts a server.
pub fn installed_folder(server: &ServerSpec) -> PathBuf {
    user_folder("XDG_DATA_HOME", ".local/share").join("servers").join(&server.name)
}

/// The folder of its programs there, if it is installed.
pub fn installed_programs(server: &ServerSpec) -> Option<PathBuf> {
    let programs = installed_folder(server).join("bin");
    if server.tested && programs.is_dir() { Some(programs) } else { None }
}
