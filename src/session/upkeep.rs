//! Stopping the servers that have been idle too long, or that take more memory than the budget allows.

use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError};

use super::WorkspaceSession;
use crate::platform::process::memory_available;
use crate::wait;

/// The least time between two measurements, each of which goes through all of the machine's processes.
const PAUSE: Duration = Duration::from_secs(1);

fn setting(name: &str) -> Option<f64> {
    std::env::var(name).ok()?.parse().ok().filter(|number| *number > 0.0)
}

/// How long servers, and the keep-warm process, outlive their last use.
pub fn idle_limit() -> Duration {
    wait::seconds(setting("LSPIPE_IDLE_SECONDS").unwrap_or(30.0 * 60.0))
}

/// How many bytes all servers together may take.
fn memory_budget() -> u64 {
    match setting("LSPIPE_MEMORY_MB") {
        Some(megabytes) => (megabytes * 1e6) as u64,
        None => memory_available().map_or(u64::MAX, |bytes| bytes / 2),
    }
}

/// Runs until `activity`, which hears when a request has ended, is closed. With none it all but sleeps.
pub fn run(workspaces: impl Fn() -> Vec<Arc<WorkspaceSession>>, activity: &Receiver<()>) {
    let (limit, budget) = (idle_limit(), memory_budget());
    while activity.recv_timeout(limit / 4) != Err(RecvTimeoutError::Disconnected) {
        let workspaces = workspaces();
        for workspace in &workspaces {
            workspace.stop_idle(limit);
        }
        keep_within(budget, &workspaces);
        drop(workspaces);
        let _ = crossbeam_channel::after(PAUSE.min(limit / 4)).recv();
    }
}

/// The least recently used go first. One that is at work stays, and so does the one that was used last.
fn keep_within(budget: u64, workspaces: &[Arc<WorkspaceSession>]) {
    let mut servers: Vec<_> = workspaces.iter().flat_map(|workspace| workspace.servers()).collect();
    if servers.len() < 2 {
        return;
    }
    servers.sort_by_cached_key(|server| (server.idle_since().is_none(), server.idle_since()));
    let sizes: Vec<_> = servers.iter().map(|server| server.memory()).collect();
    let mut total: u64 = sizes.iter().sum();
    servers.pop();
    for (server, size) in servers.iter().zip(sizes) {
        if total <= budget || server.idle_since().is_none() {
            return;
        }
        for workspace in workspaces {
            workspace.retire(|other| other.process_id() == server.process_id());
        }
        total -= size;
    }
}
