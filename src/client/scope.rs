//! Servers that see only part of a workspace: showing them the rest, or saying that they cannot see it.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;

use super::lease::{Lease, Reach};
use super::server::Server;
use crate::config::catalogue::{Diagnostics, Ready, Scope};
use crate::config::pyright::Selection;
use crate::error::Result;
use crate::fate::Caveat;
use crate::wait::lock;
use crate::workspace::paths::{self, to_uri};
use crate::workspace::search;
use crate::workspace::text::read_bytes;
use crate::workspace::words::is_mentioned;

const MAX_DATABASE_BYTES: u64 = 256 << 20;

/// The config file of the project that holds a file, or `None` if no project does.
type Project = Option<Arc<Path>>;

#[derive(Default)]
pub struct Projects {
    of_file: HashMap<PathBuf, Project>,
    /// A source has changed, and with it perhaps which files are imported into a project.
    pub imports_changed: bool,
    /// What is wrong with each config file.
    pub problems: HashMap<Arc<Path>, Vec<super::answer::Diagnostic>>,
    /// The files that a compilation database lists.
    compiled: Option<Arc<HashSet<PathBuf>>>,
    /// Searches for which all that is needed is already open.
    pub revealed: HashSet<String>,
    pub siblings: Option<Vec<PathBuf>>,
    pub conditional: super::builds::Conditional,
}

impl Projects {
    /// Left until an answer depends on it, since asking again takes time.
    fn doubt_membership(&mut self) {
        if std::mem::take(&mut self.imports_changed) {
            self.of_file.clear();
        }
    }

    pub fn forget(&mut self) {
        self.of_file.clear();
        self.problems.clear();
        self.siblings = None;
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ProjectInfo {
    #[serde(alias = "configFileName")]
    config_file_path: PathBuf,
    #[serde(default)]
    file_names: Vec<PathBuf>,
}

#[derive(Deserialize)]
struct CompileCommand {
    directory: PathBuf,
    file: PathBuf,
}

impl Server {
    fn compilation_database(&self) -> Option<PathBuf> {
        let named =
            self.launch.config.command.iter().find_map(|word| word.strip_prefix("--compile-commands-dir="));
        let near = self.launch.root.ancestors().flat_map(|folder| [folder.to_owned(), folder.join("build")]);
        let mut files = named
            .map(|folder| self.launch.root.join(folder))
            .into_iter()
            .chain(near)
            .map(|folder| folder.join("compile_commands.json"));
        files.find(|file| file.is_file())
    }

    pub(super) fn readiness_strategy(&self) -> &'static Ready {
        // With nothing to index, no progress would ever be reported.
        let unindexed = || self.spec.scope == Scope::CompilationDatabase && self.compiled_files().is_empty();
        if unindexed() { &Ready::Always } else { &self.spec.ready }
    }

    /// Read once: a change to the database restarts the server.
    fn compiled_files(&self) -> Arc<HashSet<PathBuf>> {
        let read = || {
            let bytes = read_bytes(&self.compilation_database()?, MAX_DATABASE_BYTES).ok()?;
            let commands: Vec<CompileCommand> = serde_json::from_slice(&bytes).ok()?;
            Some(commands.iter().map(|command| paths::real(&command.directory.join(&command.file))).collect())
        };
        lock(&self.documents)
            .projects
            .compiled
            .get_or_insert_with(|| Arc::new(read().unwrap_or_default()))
            .clone()
    }

    /// Whether its diagnostics for a file can be believed. Most servers misread another project's files.
    pub fn can_judge(&self, file: &Path) -> bool {
        self.spec.scope == Scope::Tsconfig || file.starts_with(&self.launch.root)
    }

    /// The workspace's files in this server's languages.
    pub fn sources(&self) -> Vec<PathBuf> {
        self.workspace.sources(|path| self.launch.config.handles(path))
    }
}

impl Lease<'_> {
    /// Makes sure that a search for `name` reaches every file that mentions it, or notes why it cannot.
    pub fn reveal(&self, name: &str) -> Result<()> {
        if let Scope::SearchCap { parsed, opened, shortest_name } = self.server.spec.scope {
            let sources = self.server.sources();
            let files = search::mentioning(&sources, name).len();
            if files >= parsed
                || (files > 1 && (sources.len() > opened || name.chars().count() < shortest_name))
            {
                let server = self.server.name();
                self.note(Caveat::partial(format!("{server} searches only part of a project, and {files} files mention `{name}`. Install pyright or ty.")));
            }
        }
        self.open_unseen(name.to_owned(), |text| is_mentioned(text, name))
    }

    /// Whether `reveal` had to open a file that the server will search but not edit.
    pub(super) fn reads_more_than_it_edits(&self, name: &str) -> bool {
        let server = self.server;
        let Some(selection) =
            (server.spec.scope == Scope::PyrightConfig).then(|| Selection::of(&server.launch))
        else {
            return false;
        };
        let is_left_out = |path: &Path| path.starts_with(&server.launch.root) && !selection.selects(path);
        lock(&server.documents)
            .open
            .iter()
            .any(|(path, open)| is_left_out(path) && is_mentioned(open.document.text.as_str(), name))
    }

    /// As `reveal`, for a search by part of a name.
    pub(super) fn reveal_matches(&self, query: &str) -> Result<()> {
        let wanted = query.to_lowercase();
        self.open_unseen(format!("*{wanted}"), |text| text.to_lowercase().contains(&wanted))
    }

    fn open_unseen(&self, search: String, matches: impl Fn(&str) -> bool + Sync) -> Result<()> {
        let server = self.server;
        if server.spec.scope == Scope::CompilationDatabase && server.compiled_files().is_empty() {
            self.note(Caveat::partial(format!(
                "{} has no compile_commands.json, so it sees only open files. Generate one, for example with `cmake -DCMAKE_EXPORT_COMPILE_COMMANDS=ON` or `bear -- make`.",
                server.name()
            )));
            return Ok(());
        }
        if lock(&server.documents).projects.revealed.contains(&search) {
            return Ok(());
        }
        let matching = |files: Vec<PathBuf>| {
            search::scan(&files, |path, text| matches(text.as_str()).then(|| path.to_owned()))
        };
        match server.spec.scope {
            Scope::Tsconfig => {
                lock(&server.documents).projects.doubt_membership();
                let open: Vec<_> = lock(&server.documents).open.keys().cloned().collect();
                let mut loaded: HashSet<_> = self.projects_of(&open)?.into_iter().flatten().collect();
                let mut unseen = server.sources();
                let documents = lock(&server.documents);
                unseen.retain(|path| {
                    documents
                        .projects
                        .of_file
                        .get(path)
                        .is_none_or(|project| project.as_ref().is_none_or(|config| !loaded.contains(config)))
                });
                drop(documents);
                let unseen = matching(unseen);
                // One open file loads its whole project. A file of no project is seen only while it is open.
                for (path, project) in unseen.iter().zip(self.projects_of(&unseen)?) {
                    if project.is_none_or(|config| loaded.insert(config)) {
                        self.hold(path)?;
                    }
                }
            }
            Scope::PyrightConfig => {
                let selection = Selection::of(&server.launch);
                let mut unseen = server.sources();
                unseen.retain(|path| path.starts_with(&server.launch.root) && !selection.selects(path));
                matching(unseen).iter().try_for_each(|path| self.hold(path).map(drop))?;
            }
            Scope::CompilationDatabase => {
                let (compiled, mut unseen) = (server.compiled_files(), server.sources());
                unseen.retain(|path| {
                    path.starts_with(&server.launch.root)
                        && !compiled.contains(path)
                        && !server.is_shared_text(path)
                });
                let unseen = matching(unseen);
                lock(&server.documents).unparsed.extend(unseen);
            }
            Scope::Everything | Scope::Builds(_) | Scope::SearchCap { .. } => return Ok(()),
        }
        lock(&server.documents).projects.revealed.insert(search);
        Ok(())
    }

    /// The `tsconfig.json` that each file belongs to.
    pub(super) fn projects_of(&self, files: &[PathBuf]) -> Result<Vec<Project>> {
        let known = |path: &PathBuf| lock(&self.server.documents).projects.of_file.get(path).cloned();
        let keep = |info: ProjectInfo, path: &PathBuf| {
            let project: Project = info.config_file_path.is_file().then(|| info.config_file_path.into());
            let members = info
                .file_names
                .into_iter()
                .filter(|member| project.is_some() && !member.iter().any(|part| part == "node_modules"));
            let mut documents = lock(&self.server.documents);
            members.for_each(|member| {
                _ = documents.projects.of_file.entry(member).or_insert_with(|| project.clone())
            });
            documents.projects.of_file.insert(path.clone(), project);
        };
        if self.server.spec.diagnostics == Diagnostics::Tsserver {
            for path in files.iter().filter(|path| known(path).is_none()) {
                let _open = self.open(path)?;
                keep(
                    self.tsserver(
                        "projectInfo",
                        json!({ "file": path.to_string_lossy(), "needFileNameList": true }),
                    )?,
                    path,
                );
            }
        } else {
            let unknown: Vec<_> = files.iter().filter(|path| known(path).is_none()).collect();
            let questions: Vec<_> =
                unknown.iter().map(|path| json!({ "textDocument": { "uri": to_uri(path) } })).collect();
            for (path, outcome) in
                unknown.into_iter().zip(self.try_ask_all(Reach::File, "custom/projectInfo", &questions)?)
            {
                // It refuses a closed file that it has no project for.
                let nowhere = || Ok(ProjectInfo { config_file_path: PathBuf::new(), file_names: Vec::new() });
                keep(outcome.map_or_else(|_| nowhere(), |reply| self.decode(reply.json()))?, path);
            }
        }
        Ok(files.iter().map(|path| known(path).flatten()).collect())
    }

    /// Splits files into those that the project's own compiler would check, and the rest.
    pub fn split_by_project(&self, files: Vec<PathBuf>) -> Result<(Vec<PathBuf>, Vec<PathBuf>)> {
        let server = self.server;
        let included: Vec<bool> = match &server.spec.scope {
            Scope::Builds(builds) => self.in_this_build(builds, &files)?,
            Scope::Tsconfig => {
                lock(&server.documents).projects.doubt_membership();
                self.in_some_tsconfig(&files)?
            }
            Scope::PyrightConfig => {
                let selection = Selection::of(&server.launch);
                files.iter().map(|path| selection.selects(path)).collect()
            }
            Scope::CompilationDatabase => {
                let compiled = server.compiled_files();
                files.iter().map(|path| compiled.is_empty() || compiled.contains(path)).collect()
            }
            _ if self.diagnoses_the_disk() => self.in_some_crate(&files)?,
            Scope::Everything | Scope::SearchCap { .. } => return Ok((files, Vec::new())),
        };
        let mut included = included.into_iter();
        Ok(files.into_iter().partition(|_| included.next() == Some(true)))
    }
}
