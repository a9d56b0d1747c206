//! The compilation database, without which clangd guesses each file's flags and builds no index.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::Deserialize;

use crate::config::launch::LaunchPlan;
use crate::config::marker::upwards;
use crate::workspace::paths;
use crate::workspace::text::{Text, read_bytes};

pub const FILE_NAME: &str = "compile_commands.json";
pub const FOLDER_FLAG: &str = "--compile-commands-dir=";
pub const HOW_TO_GENERATE: &str = "`cmake -DCMAKE_EXPORT_COMPILE_COMMANDS=ON` or `bear -- make`";
const BUILD_FILES: [&str; 3] = ["CMakeLists.txt", "meson.build", "Makefile"];
const MAX_BYTES: u64 = 256 << 20;

#[derive(Deserialize)]
struct CompileCommand {
    directory: PathBuf,
    file: PathBuf,
}

/// The part of a `.clangd` file that says where the database is.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct ClangdConfig {
    compile_flags: CompileFlags,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct CompileFlags {
    compilation_database: PathBuf,
}

pub struct Database {
    pub path: PathBuf,
    /// Never empty.
    files: HashSet<PathBuf>,
}

impl Database {
    pub fn find(launch: &LaunchPlan) -> Option<Database> {
        let named = launch.config.command.iter().find_map(|word| word.strip_prefix(FOLDER_FLAG));
        let near = launch.root.ancestors().flat_map(|folder| {
            configured_in(folder).into_iter().chain([folder.to_owned(), folder.join("build")])
        });
        let folders = named.map(|folder| launch.root.join(folder)).into_iter().chain(near);
        let path = folders.map(|folder| folder.join(FILE_NAME)).find(|file| file.is_file())?;
        let commands: Vec<CompileCommand> =
            serde_json::from_slice(&read_bytes(&path, MAX_BYTES).ok()?).ok()?;
        let files: HashSet<_> =
            commands.iter().map(|each| paths::real(&each.directory.join(&each.file))).collect();
        (!files.is_empty()).then_some(Database { path, files })
    }

    pub fn lists(&self, file: &Path) -> bool {
        self.files.contains(file)
    }

    /// A build file that names `file`, and has been edited since the build was last configured.
    pub fn overtaken_by(&self, file: &Path, workspace: &Path) -> Option<PathBuf> {
        let (configured, name) = (self.configured_at()?, file.file_name()?.to_str()?);
        let mut candidates =
            upwards(file.parent()?, workspace).flat_map(|folder| BUILD_FILES.map(|name| folder.join(name)));
        candidates.find(|build_file| {
            modified(build_file) > Some(configured)
                && Text::read(build_file).is_ok_and(|text| text.as_str().contains(name))
        })
    }

    /// CMake leaves the database alone if it would be the same, but marks each run.
    fn configured_at(&self) -> Option<SystemTime> {
        let database = paths::real(&self.path);
        modified(&database).max(modified(&database.with_file_name("CMakeFiles/cmake.check_cache")))
    }
}

fn modified(file: &Path) -> Option<SystemTime> {
    file.metadata().and_then(|metadata| metadata.modified()).ok()
}

fn configured_in(folder: &Path) -> Option<PathBuf> {
    let text = Text::read(&folder.join(".clangd")).ok()?;
    let config =
        text.as_str().split("\n---").find_map(|part| yaml_serde::from_str::<ClangdConfig>(part).ok())?;
    Some(folder.join(config.compile_flags.compilation_database))
}
