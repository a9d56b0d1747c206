//! `cargo check`, run by us in a mirror of the workspace.
//! rust-analyzer's own analysis misses most compiler errors.
//!
//! A run goes on when the request that wanted it runs out of time, and a later request for the same
//! files joins it. Its outcome is used again only while every file that it read is watched and unchanged.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{ChildStdout, Command};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::messages::Reader;
use super::mirror::Mirror;
use super::options::Options;
use super::outcome::{Metadata, Outcome};
use super::products::Products;
use crate::client::answer::{Diagnostic, Severity};
use crate::config::caches;
use crate::config::launch::LaunchPlan;
use crate::dialect::compiler::{Compiler, Contents};
use crate::error::{Code, Result};
use crate::fate::{Caveat, Fate, Fates};
use crate::rpc::{Log, Process};
use crate::wait::{self, Access, Deadline, FairRwLock, Watched, lock};
use crate::workspace::{Inbox, Workspace};

const TARGET_FOLDER: &str = "target";

pub struct Cargo {
    launch: Arc<LaunchPlan>,
    workspace: Arc<Workspace>,
    log: Log,
    /// The changes since the latest run began.
    changes: Inbox,
    turns: FairRwLock,
    latest: Mutex<Option<Arc<Run>>>,
}

struct Run {
    contents: Contents,
    process: Process,
    progress: Arc<Watched<Progress>>,
}

#[derive(Default)]
struct Progress {
    messages: u64,
    ended: Option<Result<Arc<Outcome>>>,
}

/// What the thread that follows a run needs.
struct Follower {
    launch: Arc<LaunchPlan>,
    mirror: Mirror,
    cache: PathBuf,
    progress: Arc<Watched<Progress>>,
    /// Keeps other processes out of the mirror until the messages have been read.
    _lock: File,
}

impl Cargo {
    /// `None` for a project that cargo does not build.
    pub fn new(launch: &Arc<LaunchPlan>, workspace: &Arc<Workspace>, log: &Log) -> Option<Cargo> {
        if !launch.root.join("Cargo.toml").is_file() {
            return None;
        }
        Some(Cargo {
            launch: launch.clone(),
            workspace: workspace.clone(),
            log: log.for_program("cargo"),
            changes: workspace.subscribe(),
            turns: FairRwLock::default(),
            latest: Mutex::default(),
        })
    }

    /// The latest run if it still holds, or else a new one.
    fn run_for(&self, contents: &Contents, deadline: &Deadline) -> Result<Arc<Run>> {
        self.workspace.collect();
        let is_unchanged = std::mem::take(&mut lock(&self.changes).0).is_empty();
        let holds = |run: &Arc<Run>| match run.progress.peek(|progress| progress.ended.clone()) {
            None => true,
            Some(Ok(outcome)) => outcome.inputs().all(|file| self.workspace.covers(file)),
            Some(Err(_)) => false,
        };
        let latest = lock(&self.latest).clone();
        if let Some(run) = latest.filter(|run| is_unchanged && run.contents == *contents && holds(run)) {
            return Ok(run);
        }
        self.stop();
        let run = Arc::new(self.start(contents, deadline)?);
        *lock(&self.latest) = Some(run.clone());
        Ok(run)
    }

    fn start(&self, contents: &Contents, deadline: &Deadline) -> Result<Run> {
        let (options, cache) = (Options::of(&self.launch)?, caches::prepare(&self.launch)?);
        let failed = |cause| {
            Code::ServerFailed.because(format!("Cannot copy the project to {}: {cause}", cache.display()))
        };
        let lock_file = File::create(cache.join("lock")).map_err(failed)?;
        let lock_file = deadline.lock_file(lock_file, "another lspipe's cargo check")?.map_err(failed)?;
        let mirror = Mirror::in_folder(&cache);
        mirror.update(&self.workspace, &self.launch.root, contents).map_err(failed)?;
        let products = Products::weed(&cache);

        // With a target folder of its own, it neither waits for the user's build nor holds that up.
        let target_folder = cache.join(TARGET_FOLDER);
        let mut command = cargo(&self.launch, &mirror, &options.arguments());
        command.args(["--keep-going", "--quiet", "--color=never", "--message-format=json"]);
        command.args(options.extra_arguments()).envs(options.environment());
        command.env("CARGO_TARGET_DIR", &target_folder).env("CARGO_BUILD_BUILD_DIR", &target_folder);
        let (sender, exited) = crossbeam_channel::bounded(1);
        let (process, _, output) =
            Process::start(command, &self.log, move |exit| drop(sender.send(exit.last_words)))?;

        let progress = Arc::<Watched<Progress>>::default();
        let follower = Follower {
            launch: self.launch.clone(),
            mirror,
            cache,
            progress: progress.clone(),
            _lock: lock_file,
        };
        wait::spawn("cargo", move || {
            let outcome = follower.follow(output, products, || exited.recv().unwrap_or_default());
            follower.progress.update(|progress| progress.ended = Some(outcome.map(Arc::new)));
        })
        .inspect_err(|_| process.end(Duration::ZERO))?;
        Ok(Run { contents: contents.clone(), process, progress })
    }
}

/// It runs in the real project, from where it finds its toolchain and its own configuration.
fn cargo(launch: &LaunchPlan, mirror: &Mirror, arguments: &[&str]) -> Command {
    let mut command = launch.command("cargo");
    command.args(arguments).arg("--manifest-path").arg(mirror.copy_of(&launch.root).join("Cargo.toml"));
    command
}

impl Follower {
    fn follow(
        &self,
        output: ChildStdout,
        mut products: Products,
        last_words: impl FnOnce() -> String,
    ) -> Result<Outcome> {
        let base = self.mirror.copy_of(&self.launch.root);
        let mut reader = Reader::new(&self.mirror, &base, &self.launch.workspace);
        let mut outcome = Outcome::default();
        for line in BufReader::new(output).split(b'\n').map_while(std::io::Result::ok) {
            // Other kinds of message are of no interest, and a macro may print anything.
            if let Ok(message) = serde_json::from_slice(&line) {
                outcome.take_in(message, &mut reader, &mut products);
            }
            self.progress.update(|progress| progress.messages += 1);
        }
        products.save(&self.cache).map_err(|cause| {
            Code::ServerFailed.because(format!("Cannot write in {}: {cause}", self.cache.display()))
        })?;
        if outcome.succeeded == Some(true) {
            return Ok(outcome);
        }
        if outcome.succeeded.is_none() || !outcome.has_errors() {
            return Err(self.launch.not_loaded(&self.mirror.translate(&last_words())));
        }
        outcome.account_for_errors(&self.metadata()?, &self.dependency_lists(), &reader);
        Ok(outcome)
    }

    fn metadata(&self) -> Result<Metadata> {
        let done =
            cargo(&self.launch, &self.mirror, &["metadata", "--no-deps", "--offline", "--format-version=1"])
                .output();
        let done = done.map_err(|cause| self.launch.not_loaded(&format!("Cannot run cargo: {cause}")))?;
        serde_json::from_slice(&done.stdout)
            .map_err(|_| self.launch.not_loaded(&String::from_utf8_lossy(&done.stderr)))
    }

    /// The newest first.
    fn dependency_lists(&self) -> Vec<PathBuf> {
        let walk = ignore::WalkBuilder::new(self.cache.join(TARGET_FOLDER))
            .standard_filters(false)
            .max_depth(Some(7))
            .filter_entry(|entry| {
                !["incremental", ".fingerprint"].iter().any(|name| entry.file_name() == *name)
            })
            .build();
        let is_list = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "d");
        let mut lists: Vec<_> = walk.flatten().map(ignore::DirEntry::into_path).filter(is_list).collect();
        lists.sort_by_cached_key(|list| {
            std::cmp::Reverse(list.metadata().and_then(|own| own.modified()).ok())
        });
        lists
    }
}

impl Compiler for Cargo {
    fn check(
        &self,
        files: &[PathBuf],
        contents: &Contents,
        mildest: Severity,
        deadline: &Deadline,
    ) -> Result<(Fates<Vec<Diagnostic>>, Vec<Caveat>)> {
        let _turn = self.turns.take(Access::Exclusive, deadline, "an earlier cargo check")?;
        let run = self.run_for(contents, deadline)?;
        let mut heard = 0;
        let outcome = loop {
            let (messages, ended) = run.progress.wait(deadline, "cargo check", |progress| {
                let has_news = progress.messages > heard || progress.ended.is_some();
                if has_news { Some((progress.messages, progress.ended.clone())) } else { None }
            })?;
            deadline.note_answer();
            heard = messages;
            if let Some(outcome) = ended {
                break outcome?;
            }
        };
        let is_source = |file: &Path| self.launch.config.handles(file) && self.workspace.is_source(file);
        let (mut fates, caveats) = outcome.fates(files, is_source);
        for (_, fate) in &mut fates {
            if let Fate::Checked(found) = fate {
                found.retain(|each| each.severity <= mildest);
            }
        }
        Ok((fates, caveats))
    }

    fn stop(&self) {
        let latest = lock(&self.latest).take();
        if let Some(run) = latest {
            run.process.end(Duration::ZERO);
        }
    }
}

impl Drop for Cargo {
    fn drop(&mut self) {
        self.stop();
    }
}
