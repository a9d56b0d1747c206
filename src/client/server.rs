//! One running server, from its handshake to its end.

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use lsp_types::notification::{self, Notification as _};
use lsp_types::request::{self, Request as _};
use serde_json::{Value, json};

use super::capabilities::{ServerCapabilities, initialize_params};
use super::connection::Connection;
use super::documents::Documents;
use super::lease::Lease;
use super::process::Log;
use super::state::ExitReason;
use super::watchers::Watcher;
use crate::config::catalogue::{Diagnostics, Ready, ServerSpec};
use crate::config::launch::LaunchPlan;
use crate::error::{Code, Error, Result};
use crate::wait::{self, Access, Deadline, FairRwLock, Poll, lock};
use crate::workspace::tree::Depth;
use crate::workspace::{Inbox, Workspace, paths};

/// A server has saved what it needs by the time it answers `shutdown`, so its exit gets little time.
const SHUTDOWN_GRACE: Duration = Duration::from_millis(500);
/// One that builds no index has nothing to save, and gopls would only wait out a timer.
const QUICK_SHUTDOWN_GRACE: Duration = Duration::from_millis(100);
const EXIT_GRACE: Duration = Duration::from_millis(25);

pub struct Server {
    pub launch: Arc<LaunchPlan>,
    pub workspace: Arc<Workspace>,
    pub(super) spec: &'static ServerSpec,
    pub(super) connection: Connection,
    pub(super) documents: Mutex<Documents>,
    pub(super) inbox: Inbox,
    /// The catalogue's watchers, for what the server never registers.
    pub(super) own_watchers: Vec<Arc<Watcher>>,
    pub(super) started: SystemTime,
    /// Of the folder that it runs in, which may be replaced by another of the same name.
    pub(super) root_identity: Option<u64>,
    /// When it was last told of changes, or else started.
    pub(super) caught_up: Mutex<SystemTime>,
    /// Questions share a turn. Taking in changes, or showing it text that is not on disk, does not.
    turns: FairRwLock,
    /// Two requests that wait for pushes would disturb each other's versions.
    pub(super) diagnosing: FairRwLock,
    last_used: Mutex<Instant>,
}

/// How a server's life ended.
pub enum Ending {
    /// The program only stood in for a server that is not installed.
    Stub(Error),
    NeverStarted(Error),
    Crashed(Error),
}

impl Server {
    /// Returns at once. The handshake goes on in the background, whatever becomes of the request that wanted it.
    pub fn start(launch: Arc<LaunchPlan>, workspace: Arc<Workspace>, log: &Log) -> Result<Arc<Server>> {
        let connection = Connection::open(&launch, log)?;
        // While the process boots. It reads nothing before `initialize`, so no change falls between the two.
        workspace.collect();
        let known = launch.config.spec;
        let own_watchers: Vec<_> =
            known.watch.iter().map(|pattern| Arc::new(Watcher::new(&launch.root, pattern, 7))).collect();
        connection.state.update(|state| state.new_watchers.extend(own_watchers.iter().cloned()));
        let (documents, inbox) =
            (Mutex::new(Documents::new(connection.clone(), known)), workspace.subscribe());
        let (turns, diagnosing, last_used) =
            (FairRwLock::default(), FairRwLock::default(), Mutex::new(Instant::now()));
        let started = SystemTime::now();
        // Servers ask to watch these late, or never.
        launch.package_folders().iter().for_each(|folder| workspace.want(folder, Depth::Entries, started));
        let server = Server {
            root_identity: paths::identity(&launch.root),
            launch,
            workspace,
            spec: known,
            connection,
            documents,
            inbox,
            own_watchers,
            started,
            caught_up: Mutex::new(started),
            turns,
            diagnosing,
            last_used,
        };
        let (connection, launch) = (server.connection.clone(), server.launch.clone());
        wait::spawn("handshake", move || match handshake(&connection, &launch) {
            Ok(offers) => connection.state.update(|state| state.offers = Some(Arc::new(offers))),
            Err(error) => {
                let death = ExitReason {
                    stub: launch.is_stub_message(&error.message),
                    error: Code::ServerFailed.because(error),
                };
                connection.state.update(|state| _ = state.death.get_or_insert(death));
                connection.process.end(Duration::ZERO);
            }
        })?;
        Ok(Arc::new(server))
    }

    pub fn name(&self) -> &str {
        self.launch.name()
    }

    pub fn process_id(&self) -> u32 {
        self.connection.process.id
    }

    pub fn condition(&self) -> &'static str {
        let ready = self.readiness_strategy();
        self.connection.state.peek(|state| match state.readiness(ready) {
            _ if state.death.is_some() => "failed",
            _ if state.offers.is_none() => "starting",
            Poll::Done(()) => "ready",
            Poll::Wait | Poll::WaitUntil(_) => "loading",
        })
    }

    pub fn ending(&self) -> Option<Ending> {
        self.connection.state.peek(|state| {
            let ExitReason { error, stub } = state.death.as_ref()?;
            let kind = if *stub {
                Ending::Stub
            } else if state.offers.is_none() {
                Ending::NeverStarted
            } else {
                Ending::Crashed
            };
            Some(kind(error.clone()))
        })
    }

    /// `None` while it is in use.
    pub fn idle_since(&self) -> Option<Instant> {
        self.turns.is_idle().then(|| *lock(&self.last_used))
    }

    /// Waits until the server has been told of every collected change. `focus` is the file in question.
    pub fn lease<'a>(
        &'a self,
        deadline: &'a Deadline,
        access: Access,
        focus: Option<&Path>,
    ) -> Result<Lease<'a>> {
        let offers = self
            .connection
            .wait(deadline, &format!("{} to start", self.name()), |state| state.offers.clone())?;
        let awaited = format!("{} to finish earlier requests", self.name());
        let mut turn = self.turns.take(access, deadline, &awaited)?;
        let unseen = lock(&self.documents).unseen_changes(focus, access == Access::Exclusive);
        unseen.into_iter().for_each(|(path, change)| lock(&self.inbox).add(path, change));
        if access == Access::Shared && self.has_news() {
            drop(turn);
            turn = self.turns.take(Access::Exclusive, deadline, &awaited)?;
            self.take_in_changes();
            turn.share();
        } else if access == Access::Exclusive {
            self.take_in_changes();
        }
        Ok(Lease::new(self, deadline, turn, self.spec.encoding.unwrap_or_else(|| offers.encoding())))
    }

    /// Runs as a lease ends, so that what the server asked to watch is watched before the caller hears back.
    pub(super) fn release(&self) {
        *lock(&self.last_used) = Instant::now();
        for watcher in self.connection.state.peek(|state| std::mem::take(&mut state.new_watchers)) {
            // Outside, as in a system-wide package folder, packages come and go whole.
            let inside = watcher.base.starts_with(&self.workspace.root);
            self.workspace.want(
                &watcher.base,
                if inside { watcher.depth() } else { Depth::Entries },
                self.started,
            );
        }
    }

    /// Returns when the server and all of its processes are gone.
    pub fn stop(&self) {
        let connection = &self.connection;
        let alive = connection.state.peek(|state| state.offers.is_some() && state.death.is_none());
        let grace = if self.spec.ready == Ready::Always && self.spec.diagnostics == Diagnostics::Pull {
            QUICK_SHUTDOWN_GRACE
        } else {
            SHUTDOWN_GRACE
        };
        let answered = alive
            && connection
                .request(request::Shutdown::METHOD, Value::Null)
                .wait(&Deadline::new(grace), "shutdown")
                .is_ok();
        if answered {
            connection.notify(notification::Exit::METHOD, Value::Null);
        }
        connection.process.end(if answered { EXIT_GRACE } else { Duration::ZERO });
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop();
    }
}

fn handshake(connection: &Connection, launch: &LaunchPlan) -> Result<ServerCapabilities> {
    let name = launch.name();
    let pending = connection.request(request::Initialize::METHOD, initialize_params(launch));
    let reply = pending.wait(
        &Deadline::new(launch.config.timeout),
        &format!("{name} to initialize (the `timeout` of its config entry)"),
    )?;
    let failed = |cause: &dyn std::fmt::Display| {
        Code::ServerFailed.because(format!("{name} could not initialize: {cause}"))
    };
    let offers =
        reply.map_err(|refusal| failed(&refusal.message))?.decode().map_err(|cause| failed(&cause))?;
    connection.notify(notification::Initialized::METHOD, json!({}));
    let settings = launch.settings();
    if !settings.is_null() && !launch.config.spec.asks_for_settings {
        connection.notify(notification::DidChangeConfiguration::METHOD, json!({ "settings": settings }));
    }
    Ok(offers)
}
