//! Tools about the servers themselves.

use serde::Serialize;
use serde_json::json;

use super::call::{Call, Reply};
use super::table::{ID, SERVER};
use crate::client::Server;
use crate::config::catalogue::CATALOGUE;
use crate::error::{Result, fail};
use crate::printing::printable;
use crate::wait::in_parallel;

#[derive(Serialize)]
struct Running {
    name: String,
    root: String,
    pid: u32,
    state: &'static str,
}

impl Running {
    fn of(server: &Server, state: &'static str) -> Running {
        Running {
            name: server.name().to_owned(),
            root: server.launch.root.display().to_string(),
            pid: server.process_id(),
            state,
        }
    }
}

pub fn status(call: &mut Call) -> Result<Reply> {
    let servers: Vec<_> =
        call.job.session.servers().iter().map(|server| Running::of(server, server.condition())).collect();
    let warnings: Vec<_> =
        call.job.session.workspaces().iter().flat_map(|pool| pool.config_warnings()).collect();
    let running =
        servers.iter().map(|each| format!("{} {} (pid {}) {}", each.name, each.state, each.pid, each.root));
    let none = servers.is_empty().then(|| "No servers running".to_owned());
    let lines = running.chain(none).chain(warnings.iter().map(|warning| format!("Warning: {warning}")));
    let output = lines.map(|line| printable(&line).into_owned()).collect::<Vec<_>>().join("\n");
    call.reply(output, json!({ "servers": servers, "warnings": warnings }))
}

pub fn restart(call: &mut Call) -> Result<Reply> {
    let (session, wanted) = (
        call.job.session,
        call.args.get(&SERVER).filter(|name| !name.is_empty()).map(|name| name.to_lowercase()),
    );
    let name = wanted.as_ref().map(|name| CATALOGUE.server(name).map_or(name, |known| &known.name));
    let fits = |definition: &crate::config::server::ServerConfig| {
        name.is_none_or(|name| definition.name == *name || definition.serves_language(name))
    };
    session.workspaces().iter().for_each(|pool| pool.forget_config());
    let (config, running) = (session.home.config()?, session.servers());
    if !running
        .iter()
        .map(|server| &server.launch.config)
        .chain(&config.servers)
        .any(|definition| fits(definition))
    {
        let names: Vec<_> = running.iter().map(|server| server.name()).collect();
        let running = if names.is_empty() {
            "None is running".to_owned()
        } else {
            format!("Running: {}", names.join(", "))
        };
        fail!(
            BadRequest,
            "`server` names no known server or language: {:?}. {running}",
            wanted.unwrap_or_default()
        );
    }
    drop(running);
    let stopped: Vec<_> = session
        .workspaces()
        .iter()
        .flat_map(|pool| pool.retire(|server| fits(&server.launch.config)))
        .collect();
    session.workspaces().iter().for_each(|pool| pool.forget_failures());
    in_parallel(&stopped, |server| server.stop());
    let servers: Vec<_> = stopped.iter().map(|server| Running::of(server, "stopped")).collect();
    let lines: Vec<_> = servers
        .iter()
        .map(|each| format!("Restarted {} in {}; it loads at its next use", each.name, printable(&each.root)))
        .collect();
    call.reply(
        if lines.is_empty() { "Config reread; no server to restart".to_owned() } else { lines.join("\n") },
        json!({ "servers": servers }),
    )
}

pub fn cancel(call: &mut Call) -> Result<Reply> {
    let cancelled = (call.cancel)(&call.args.need(&ID)?);
    call.reply(
        if cancelled { "Cancelled" } else { "No such request is pending" }.to_owned(),
        json!({ "cancelled": cancelled }),
    )
}
