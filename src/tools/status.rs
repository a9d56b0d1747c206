//! `lsp_status`.

use serde::Serialize;

use super::common::call::Call;
use super::common::output::Output;
use super::common::servers::{ServerState, Servers};
use super::common::tool::{Run, tool};
use super::common::view::{View, join_lines};
use crate::analysis::refusal::Outcome;
use crate::printing::printable;

tool! {
    name: "lsp_status",
    effect: Immediate,
    description: "List the running language servers.",
    command: {
        name: "status",
        about: "List the servers that are kept warm.",
        example: "{command_name} --json",
    },
    pub struct ListServers {}
}

#[derive(Serialize)]
pub struct Running {
    #[serde(flatten)]
    list: Servers,
    warnings: Vec<String>,
}

impl Run for ListServers {
    type Output = Running;

    fn run(self, call: &mut Call) -> Outcome<Running> {
        let session = call.job.session;
        let servers =
            session.servers().iter().map(|server| ServerState::of(server, server.condition())).collect();
        let warnings = session.workspaces().iter().flat_map(|each| each.config_warnings()).collect();
        Ok(Running { list: Servers { servers }, warnings })
    }
}

impl Output for Running {
    fn text(&self, _: &View) -> String {
        let mut lines = Vec::new();
        for ServerState { name, root, pid, state, memory } in &self.list.servers {
            lines.push(format!("{name} {state} (pid {pid}) {root} ({} MB)", memory.div_ceil(1_000_000)));
        }
        if lines.is_empty() {
            lines.push("No servers running".to_owned());
        }
        lines.extend(self.warnings.iter().map(|warning| format!("Warning: {warning}")));
        join_lines(lines.iter().map(|line| printable(line).into_owned()))
    }

    fn is_empty(&self) -> bool {
        self.list.servers.is_empty()
    }
}
