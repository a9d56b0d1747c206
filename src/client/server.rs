//! One running server, from its handshake to its end.

use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant, SystemTime};

use globset::GlobSet;
use lsp_types::notification::{DidChangeConfiguration, Exit, Initialized};
use lsp_types::request::{Initialize, Request as _, Shutdown};
use lsp_types::{DidChangeConfigurationParams, InitializedParams};

use super::answer_cache::AnswerCache;
use super::capabilities::{ServerCapabilities, initialize_params};
use super::channel::Channel;
use super::documents::OpenFiles;
use super::rules::{Additions, SyncRules};
use super::state::ExitReason;
use super::watchers::{ALL_KINDS, Watcher};
use crate::config::catalogue::{Ready, ServerSpec};
use crate::config::launch::LaunchPlan;
use crate::config::options::merge;
use crate::error::{Code, Error, Result};
use crate::platform::process::{memory, processor_time};
use crate::rpc::Log;
use crate::wait::{self, Deadline, FairRwLock, Poll, lock};
use crate::workspace::tree::Depth;
use crate::workspace::{Inbox, Workspace, paths};

/// A server has saved what it needs by the time it answers `shutdown`, so its exit gets little time.
const SHUTDOWN_GRACE: Duration = Duration::from_millis(500);
/// One that saves nothing gets less. gopls would only wait out a timer.
const QUICK_SHUTDOWN_GRACE: Duration = Duration::from_millis(100);
const EXIT_GRACE: Duration = Duration::from_millis(25);

pub struct Server {
    pub launch: Arc<LaunchPlan>,
    pub workspace: Arc<Workspace>,
    pub(super) spec: &'static ServerSpec,
    pub(super) rules: Arc<dyn SyncRules>,
    pub(super) channel: Channel,
    pub(super) files: Mutex<OpenFiles>,
    pub(super) answers: Mutex<AnswerCache>,
    /// Changes on disk that it has not been told of.
    pub(super) inbox: Inbox,
    /// The catalogue's watchers, for what the server never registers.
    pub(super) own_watchers: Vec<Arc<Watcher>>,
    /// The catalogue's `restart_on`, compiled when the first change comes.
    pub(super) restart_on: OnceLock<GlobSet>,
    /// Set for good once it has missed a change, or has stopped answering.
    pub(super) outdated: AtomicBool,
    pub(super) started: SystemTime,
    /// Of the folder that it runs in, which may be replaced by another of the same name.
    pub(super) root_identity: Option<u64>,
    /// When it was last told of changes, or else started.
    pub(super) caught_up: Mutex<SystemTime>,
    /// Questions share a turn. Taking in changes, or showing it text that is not on disk, does not.
    pub(super) turns: FairRwLock,
    /// Two requests that wait for pushes would disturb each other's versions.
    pub(super) diagnosing: FairRwLock,
    /// Whether it has had the time to register what it did not offer in the handshake.
    pub(super) has_registered: AtomicBool,
    pub(super) last_used: Mutex<Instant>,
    pub(super) silence: Mutex<Option<Silence>>,
}

/// Requests have timed out, and none has been answered since.
#[derive(Clone, Copy)]
pub(super) struct Silence {
    pub since: Instant,
    pub timeouts: u32,
    /// What its processes had used by `since`.
    pub processor_time: Option<Duration>,
}

/// How a server's life ended.
pub enum Ending {
    /// The program only stood in for a server that is not installed.
    Stub(Error),
    NeverStarted(Error),
    Crashed(Error),
}

impl Server {
    /// Returns at once.
    /// The handshake goes on in the background, whatever becomes of the request that wanted it.
    pub fn start(
        command: Command,
        launch: Arc<LaunchPlan>,
        workspace: Arc<Workspace>,
        rules: Arc<dyn SyncRules>,
        log: &Log,
    ) -> Result<Server> {
        let channel = Channel::open(command, &launch, log)?;
        // While the process boots. It reads nothing before `initialize`, so no change falls between the two.
        workspace.collect();
        let spec = launch.config.spec;
        let own_watchers: Vec<_> = spec
            .watch
            .iter()
            .map(|pattern| Arc::new(Watcher::new(&launch.root, pattern, ALL_KINDS)))
            .collect();
        channel.state.update(|state| state.new_watchers.extend(own_watchers.iter().cloned()));
        let (inbox, started) = (workspace.subscribe(), SystemTime::now());
        // Servers ask to watch these late, or never.
        for folder in launch.package_folders() {
            workspace.want(&folder, Depth::Entries, started);
        }
        let additions = rules.additions(&workspace);
        let server = Server {
            root_identity: paths::identity(&launch.root),
            launch: launch.clone(),
            workspace,
            spec,
            files: Mutex::new(OpenFiles::new(channel.clone(), spec, rules.clone())),
            rules,
            channel: channel.clone(),
            answers: Mutex::default(),
            inbox,
            own_watchers,
            restart_on: OnceLock::new(),
            outdated: AtomicBool::new(false),
            started,
            caught_up: Mutex::new(started),
            turns: FairRwLock::default(),
            diagnosing: FairRwLock::default(),
            has_registered: AtomicBool::new(false),
            last_used: Mutex::new(Instant::now()),
            silence: Mutex::default(),
        };
        wait::spawn("handshake", move || match handshake(&channel, &launch, &additions) {
            Ok(capabilities) => {
                channel.state.update(|state| state.capabilities = Some(Arc::new(capabilities)))
            }
            Err(error) => {
                let stub = launch.is_stub_message(&error.message);
                channel
                    .state
                    .update(|state| state.end(ExitReason { stub, error: Code::ServerFailed.because(error) }));
                channel.connection.process.end(Duration::ZERO);
            }
        })?;
        Ok(server)
    }

    pub fn name(&self) -> &str {
        self.launch.name()
    }

    pub fn process_id(&self) -> u32 {
        self.channel.connection.process.id
    }

    /// The resident bytes of its processes.
    pub fn memory(&self) -> u64 {
        memory(self.process_id())
    }

    pub(super) fn readiness_strategy(&self) -> &'static Ready {
        if self.rules.announces_readiness() { &self.spec.ready } else { &Ready::Always }
    }

    pub(super) fn watchers(&self) -> Vec<Arc<Watcher>> {
        self.channel.state.peek(|state| state.watchers().cloned().collect())
    }

    pub(super) fn has_news(&self) -> bool {
        !lock(&self.inbox).0.is_empty()
    }

    pub fn condition(&self) -> &'static str {
        let ready = self.readiness_strategy();
        self.channel.state.peek(|state| match state.readiness(ready) {
            _ if state.exit.is_some() => "failed",
            _ if state.capabilities.is_none() => "starting",
            Poll::Done(()) => "ready",
            Poll::Wait | Poll::WaitUntil(_) => "loading",
        })
    }

    pub fn ending(&self) -> Option<Ending> {
        self.channel.state.peek(|state| {
            let ExitReason { error, stub } = state.exit.as_ref()?;
            Some(if *stub {
                Ending::Stub(error.clone())
            } else if state.capabilities.is_none() {
                Ending::NeverStarted(error.clone())
            } else {
                Ending::Crashed(error.clone())
            })
        })
    }

    /// `None` while it is in use.
    pub fn idle_since(&self) -> Option<Instant> {
        if self.turns.is_idle() { Some(*lock(&self.last_used)) } else { None }
    }

    /// Call when a request that waited for it has run out of time.
    pub fn note_timeout(&self) {
        let first = || Silence {
            since: Instant::now(),
            timeouts: 0,
            processor_time: processor_time(self.process_id()),
        };
        lock(&self.silence).get_or_insert_with(first).timeouts += 1;
    }

    /// Returns when the server and all of its processes are gone.
    pub fn stop(&self) {
        let channel = &self.channel;
        let alive = channel.state.peek(|state| state.capabilities.is_some() && state.exit.is_none());
        let grace =
            Deadline::new(if self.spec.saves_nothing { QUICK_SHUTDOWN_GRACE } else { SHUTDOWN_GRACE });
        let answered = alive && channel.receive(channel.send::<Shutdown>(()), &grace, "shutdown").is_ok();
        if answered {
            channel.notify::<Exit>(());
        }
        channel.connection.process.end(if answered { EXIT_GRACE } else { Duration::ZERO });
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop();
    }
}

fn handshake(channel: &Channel, launch: &LaunchPlan, additions: &Additions) -> Result<ServerCapabilities> {
    let name = launch.name();
    let mut params = initialize_params(launch);
    merge(&mut params["initializationOptions"], &additions.init_options);
    let pending = channel.connection.request(Initialize::METHOD, params);
    let awaited = format!("{name} to initialize (the `timeout` of its config entry)");
    let reply = channel.receive(pending, &Deadline::new(launch.config.timeout), &awaited)?;
    let failed = |cause: &dyn std::fmt::Display| {
        Code::ServerFailed.because(format!("{name} could not initialize: {cause}"))
    };
    let capabilities: ServerCapabilities =
        reply.map_err(|error| failed(&error.message))?.decode().map_err(|cause| failed(&cause))?;
    if launch.is_stub_message(&capabilities.product()) {
        return Err(failed(&format!("{} does not work by itself", capabilities.product())));
    }
    channel.notify::<Initialized>(InitializedParams {});
    let mut settings = launch.settings();
    merge(&mut settings, &additions.settings);
    if !settings.is_null() && !launch.config.spec.asks_for_settings {
        channel.notify::<DidChangeConfiguration>(DidChangeConfigurationParams { settings });
    }
    Ok(capabilities)
}
