//! One workspace's config, routes and servers.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, SystemTime};

use super::enclosures::KnownEnclosures;
use super::history::History;
use super::setup::Setup;
use super::supervisor::Supervisor;
use super::verdicts::Verdicts;
use crate::client::is_outdated;
use crate::config::launch::LaunchPlan;
use crate::config::routing::Route;
use crate::config::{Config, trust};
use crate::dialect::syntax::Dependencies;
use crate::dialect::{self, Compiler, RunningServer};
use crate::error::Result;
use crate::printing::tell;
use crate::rpc::Log;
use crate::wait::lock;
use crate::workspace::digests::Digests;
use crate::workspace::tree::Following;
use crate::workspace::{Inbox, Workspace, git, paths};

/// With more than this running, starting another stops the one that has been idle longest.
const MAX_SERVERS: usize = 12;
const MAX_REMEMBERED_PATHS: usize = 4096;

pub struct WorkspaceSession {
    pub workspace: Arc<Workspace>,
    /// All changes since the launch.
    pub edited: Inbox,
    pub history: Mutex<History>,
    /// Of each code file.
    pub dependencies: Digests<Dependencies>,
    pub(super) provenance: OnceLock<Provenance>,
    /// `None` while a gate has them.
    pub verdicts: Mutex<Option<Verdicts>>,
    pub enclosures: KnownEnclosures,
    setup: Setup,
    log: Log,
    routing: Mutex<Routing>,
    /// Any change may have added a marker or a program.
    routing_news: Inbox,
    /// By name and root.
    supervisors: Mutex<BTreeMap<(String, PathBuf), Arc<Supervisor>>>,
    compilers: Mutex<Vec<KnownCompiler>>,
}

/// Of a workspace that is a scratch copy.
pub(super) struct Provenance {
    pub top: PathBuf,
    /// The files that differ from the originals.
    pub replaced: HashSet<PathBuf>,
}

/// The compiler that diagnoses for a server, if one does.
struct KnownCompiler {
    launch: Arc<LaunchPlan>,
    compiler: Option<Arc<dyn Compiler>>,
}

#[derive(Default)]
struct Routing {
    config: Option<Arc<Config>>,
    /// By folder and by the names of the servers that take the file.
    by_folder: HashMap<(PathBuf, String), Arc<Route>>,
    by_file: HashMap<OsString, Arc<Route>>,
    /// Programs that proved to be stand-ins.
    stubs: HashSet<PathBuf>,
    /// Folders outside the workspace that a server's answers led to, and that server's root.
    pointed_to: HashMap<PathBuf, PathBuf>,
}

impl WorkspaceSession {
    pub fn new(
        root: &Path,
        setup: &Setup,
        following: Following,
        launched: SystemTime,
        log: Log,
    ) -> Arc<WorkspaceSession> {
        let workspace = Arc::new(Workspace::new(root.to_owned(), following, launched));
        Arc::new(WorkspaceSession {
            edited: workspace.subscribe(),
            routing_news: workspace.subscribe(),
            dependencies: Digests::new(workspace.subscribe()),
            workspace,
            history: Mutex::default(),
            provenance: OnceLock::new(),
            verdicts: Mutex::default(),
            enclosures: KnownEnclosures::default(),
            setup: setup.clone(),
            log,
            routing: Mutex::default(),
            supervisors: Mutex::default(),
            compilers: Mutex::default(),
        })
    }

    fn load_config(&self) -> Result<Arc<Config>> {
        let root = &self.workspace.root;
        let working_directory = if self.setup.workspace() == root { &self.setup.root } else { root };
        let config = Config::load(root, working_directory, self.setup.config.as_deref())?;
        Ok(Arc::new(config.for_build(&self.setup.build)))
    }

    /// Read once, unless it is broken: then each request tries again.
    pub fn config(&self) -> Result<Arc<Config>> {
        let mut routing = lock(&self.routing);
        if let Some(config) = &routing.config {
            return Ok(config.clone());
        }
        let config = self.load_config()?;
        for warning in &config.warnings {
            tell(format_args!("lspipe: warning: {warning}"));
        }
        Ok(routing.config.insert(config).clone())
    }

    /// Makes the next request read the config and look for programs afresh.
    pub fn forget_config(&self) {
        let mut routing = lock(&self.routing);
        *routing = Routing { pointed_to: std::mem::take(&mut routing.pointed_to), ..Routing::default() };
    }

    /// Servers whose definitions have changed are replaced as they are next used.
    pub fn reload_config_if_changed(&self) {
        let current = lock(&self.routing).config.clone();
        if current.is_some() && self.load_config().ok() != current {
            self.forget_config();
        }
    }

    pub fn config_warnings(&self) -> Vec<String> {
        lock(&self.routing).config.as_ref().map(|config| config.warnings.clone()).unwrap_or_default()
    }

    pub fn route(&self, file: &Path) -> Result<Arc<Route>> {
        let config = self.config()?;
        let mut routing = lock(&self.routing);
        if !std::mem::take(&mut lock(&self.routing_news).0).is_empty()
            || routing.by_file.len() > MAX_REMEMBERED_PATHS
        {
            routing.by_folder.clear();
            routing.by_file.clear();
        }
        if let Some(route) = routing.by_file.get(file.as_os_str()) {
            return Ok(route.clone());
        }
        let key = (self.project_folder(file, &config, &routing), config.takers(file));
        let route = match routing.by_folder.get(&key) {
            Some(route) => route.clone(),
            None => Arc::new(config.route(file, &key.0, &routing.stubs)?),
        };
        // What is missing may be installed at any moment, where no watch sees it.
        if route.missing.is_none() {
            routing.by_folder.insert(key, route.clone());
            routing.by_file.insert(file.into(), route.clone());
        }
        Ok(route)
    }

    /// Where to start looking for a file's project. A dependency belongs to the project that uses it.
    fn project_folder(&self, file: &Path, config: &Config, routing: &Routing) -> PathBuf {
        let (root, folder) = (&self.workspace.root, file.parent().unwrap_or(file));
        let installed =
            if file.starts_with(root) { paths::packages_folder(folder, root) } else { Some(folder) };
        let Some(installed) = installed else { return folder.to_owned() };
        let running = || {
            self.servers()
                .into_iter()
                .find(|server| server.launch.config.handles(file))
                .map(|server| server.launch.root.clone())
        };
        let beside = || installed.parent().filter(|outer| outer.starts_with(root)).map(Path::to_owned);
        routing
            .pointed_to
            .get(folder)
            .cloned()
            .or_else(beside)
            .or_else(running)
            .unwrap_or_else(|| config.working_directory.clone())
    }

    /// Remembers which project led to a file, so that questions about that file go to the same server.
    pub fn note_pointer(&self, file: &Path, root: &Path) {
        let mut routing = lock(&self.routing);
        if let Some(folder) = file.parent()
            && !file.starts_with(root)
            && routing.pointed_to.len() < MAX_REMEMBERED_PATHS
        {
            routing.pointed_to.insert(folder.to_owned(), root.to_owned());
        }
    }

    pub(super) fn has_pointed_to(&self, file: &Path) -> bool {
        file.parent().is_some_and(|folder| lock(&self.routing).pointed_to.contains_key(folder))
    }

    pub(super) fn note_stub(&self, program: &Path) {
        let mut routing = lock(&self.routing);
        routing.stubs.insert(program.to_owned());
        routing.by_folder.clear();
        routing.by_file.clear();
        drop(routing);
        self.retire(|server| server.launch.program == program);
    }

    /// A stand-in may be completed at any moment, so it is tried again after its absence was reported.
    pub(super) fn forget_stubs(&self) {
        lock(&self.routing).stubs.clear();
    }

    pub(super) fn supervisor(&self, launch: &LaunchPlan) -> Arc<Supervisor> {
        lock(&self.supervisors).entry((launch.name().to_owned(), launch.root.clone())).or_default().clone()
    }

    /// `--trust` is for the workspace that it was given in, and the other worktrees of that repository.
    pub(super) fn is_trusted(&self) -> bool {
        self.setup.trust && git::is_worktree_of(self.setup.workspace(), &self.workspace.root)
    }

    fn check_trust(&self, launch: &LaunchPlan) -> Result<()> {
        match self.provenance.get() {
            _ if self.is_trusted() => Ok(()),
            Some(Provenance { top, replaced }) => trust::check_copy(launch, top, replaced),
            None => trust::check(launch),
        }
    }

    /// Whether a run of a compiler gives this server's diagnostics.
    pub fn has_compiler(&self, launch: &Arc<LaunchPlan>) -> bool {
        matches!(self.compiler(launch), Ok(Some(_)))
    }

    pub(super) fn compiler(&self, launch: &Arc<LaunchPlan>) -> Result<Option<Arc<dyn Compiler>>> {
        let mut compilers = lock(&self.compilers);
        if let Some(known) =
            compilers.iter().find(|known| Arc::ptr_eq(&known.launch, launch) || known.launch == *launch)
        {
            return Ok(known.compiler.clone());
        }
        let compiler = dialect::compiler_for(launch, &self.workspace, &self.log);
        if compiler.is_some() {
            self.check_trust(launch)?;
        }
        compilers.retain(|known| (known.launch.name(), &known.launch.root) != (launch.name(), &launch.root));
        compilers.push(KnownCompiler { launch: launch.clone(), compiler: compiler.clone() });
        Ok(compiler)
    }

    /// Whether a compiler gives this file's diagnostics, in place of its server.
    pub fn is_compiled(&self, file: &Path) -> bool {
        self.route(file).is_ok_and(|route| matches!(self.compiler(&route.servers[0]), Ok(Some(_))))
    }

    pub(super) fn stop_compilers(&self) {
        let compilers = std::mem::take(&mut *lock(&self.compilers));
        for compiler in compilers.into_iter().filter_map(|known| known.compiler) {
            compiler.stop();
        }
    }

    pub(super) fn server(&self, launch: &Arc<LaunchPlan>) -> Result<Arc<RunningServer>> {
        let still_fits = |server: &RunningServer| {
            (Arc::ptr_eq(&server.launch, launch) || server.launch == *launch) && !is_outdated(server)
        };
        self.supervisor(launch).get_or_start(still_fits, || {
            self.check_trust(launch)?;
            let running = self.servers();
            let longest_idle =
                running.iter().filter_map(|server| Some((server.idle_since()?, server.process_id()))).min();
            if let Some((_, process)) = longest_idle
                && running.len() >= MAX_SERVERS
            {
                self.retire(|server| server.process_id() == process);
            }
            RunningServer::start(launch, self.workspace.clone(), &self.log).map(Arc::new)
        })
    }

    pub fn servers(&self) -> Vec<Arc<RunningServer>> {
        lock(&self.supervisors).values().filter_map(|supervisor| supervisor.server()).collect()
    }

    /// Takes servers out of use. Each stops when the last handle to it is dropped.
    pub fn retire(&self, chosen: impl Fn(&RunningServer) -> bool) -> Vec<Arc<RunningServer>> {
        let mut retired = Vec::new();
        lock(&self.supervisors).retain(|_, supervisor| match supervisor.server() {
            Some(server) if chosen(&server) => {
                retired.push(server);
                false
            }
            _ => true,
        });
        retired
    }

    /// Lets servers that kept failing start again at once.
    pub fn forget_failures(&self) {
        lock(&self.supervisors).retain(|_, supervisor| supervisor.server().is_some());
    }

    pub(super) fn stop_idle(&self, limit: Duration) {
        self.retire(|server| server.idle_since().is_some_and(|since| since.elapsed() >= limit));
    }
}
