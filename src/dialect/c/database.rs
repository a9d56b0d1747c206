//! The compilation database, without which clangd guesses each file's flags and builds no index.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::Deserialize;

use super::inputs::{in_flags, words};
use crate::config::caches;
use crate::config::launch::LaunchPlan;
use crate::config::marker::upwards;
use crate::dialect::outside::Input;
use crate::error::{Code, Result};
use crate::workspace::text::{Text, read_bytes};
use crate::workspace::{paths, store};

pub const FILE_NAME: &str = "compile_commands.json";
pub const FOLDER_FLAG: &str = "--compile-commands-dir=";
/// Each build file, and the command that makes a database from it.
const BUILD_SYSTEMS: [(&str, &str); 3] = [
    ("CMakeLists.txt", "cmake -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON"),
    ("meson.build", "meson setup build"),
    ("Makefile", "bear -- make -B"),
];
/// What CMake and Meson leave in a build folder, whatever its name.
const BUILD_MARKERS: [&str; 2] = ["CMakeCache.txt", "meson-info"];
const MAX_BYTES: u64 = 256 << 20;

#[derive(Deserialize)]
struct CompileCommand {
    directory: PathBuf,
    file: PathBuf,
    #[serde(default)]
    arguments: Vec<String>,
    #[serde(default)]
    command: String,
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
    /// What its flags name.
    pub inputs: Vec<Input>,
    /// The folder of the copy that clangd is given, since it keeps its index beside the database.
    pub copy: Result<PathBuf>,
}

impl Database {
    pub fn find(launch: &LaunchPlan) -> Option<Database> {
        let named = launch.config.command.iter().find_map(|word| word.strip_prefix(FOLDER_FLAG));
        let near = launch.root.ancestors().flat_map(|folder| {
            configured_in(folder).into_iter().chain([folder.to_owned(), folder.join("build")])
        });
        let folders = named.map(|folder| launch.root.join(folder)).into_iter().chain(near);
        let usual = folders.map(|folder| folder.join(FILE_NAME)).find(|file| file.is_file());
        let path =
            usual.or_else(|| upwards(&launch.root, &launch.workspace).find_map(newest_in_build_folders))?;
        let bytes = read_bytes(&path, MAX_BYTES).ok()?;
        let commands: Vec<CompileCommand> = serde_json::from_slice(&bytes).ok()?;
        let (mut files, mut inputs, mut seen) = (HashSet::new(), Vec::new(), HashSet::new());
        for CompileCommand { directory, file, mut arguments, command } in commands {
            files.insert(paths::real(&directory.join(file)));
            arguments.extend(words(&command));
            inputs.extend(
                in_flags(&directory, &arguments).into_iter().filter(|each| seen.insert(each.clone())),
            );
        }
        if files.is_empty() {
            return None;
        }
        Some(Database { path, files, inputs, copy: copy_to_cache(launch, &bytes) })
    }

    pub fn lists(&self, file: &Path) -> bool {
        self.files.contains(file)
    }

    /// A build file that names `file`, and has been edited since the build was last configured.
    pub fn overtaken_by(&self, file: &Path, workspace: &Path) -> Option<PathBuf> {
        let (configured, name) = (self.configured_at()?, file.file_name()?.to_str()?);
        let mut candidates = upwards(file.parent()?, workspace)
            .flat_map(|folder| BUILD_SYSTEMS.map(|(name, _)| folder.join(name)));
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

fn copy_to_cache(launch: &LaunchPlan, database: &[u8]) -> Result<PathBuf> {
    let folder = caches::prepare(launch)?;
    let copy = folder.join(FILE_NAME);
    if std::fs::read(&copy).ok().as_deref() != Some(database) {
        store::replace(&copy, database, 0o600).map_err(|cause| {
            Code::ServerFailed.because(format!("Cannot write {}: {cause}", copy.display()))
        })?;
    }
    Ok(folder)
}

/// The newest database that a build of the project in `folder` has left below it.
fn newest_in_build_folders(folder: &Path) -> Option<PathBuf> {
    let below = |folder: &Path| {
        let entries = folder.read_dir().into_iter().flatten().flatten();
        entries.map(|entry| entry.path()).filter(|path| path.is_dir()).collect::<Vec<_>>()
    };
    let is_build_folder = |folder: &PathBuf| {
        let name = folder.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        name.contains("build") || name == "out" || BUILD_MARKERS.iter().any(|file| folder.join(file).exists())
    };
    let mut level: Vec<_> = below(folder).into_iter().filter(is_build_folder).collect();
    // CMake's presets put it as deep as `out/build/NAME`.
    for _ in 0..3 {
        let databases = level.iter().map(|folder| folder.join(FILE_NAME)).filter(|file| file.is_file());
        if let Some(newest) = databases.max_by_key(|file| (modified(file), file.clone())) {
            return Some(newest);
        }
        // What lies inside a configured build belongs to its dependencies.
        level.retain(|folder| !BUILD_MARKERS.iter().any(|file| folder.join(file).exists()));
        level = level.iter().flat_map(|folder| below(folder)).collect();
    }
    None
}

/// The command that makes a database for the project around `root`, if that has a build file.
pub fn command_to_generate(root: &Path, workspace: &Path) -> Option<&'static str> {
    let in_folder = |folder: &Path| BUILD_SYSTEMS.iter().find(|(file, _)| folder.join(file).exists());
    upwards(root, workspace).find_map(in_folder).map(|(_, command)| *command)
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
