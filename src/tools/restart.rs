//! `lsp_restart`.

use serde::Serialize;

use super::common::call::Call;
use super::common::output::Output;
use super::common::servers::{ServerState, Servers};
use super::common::tool::{Run, tool};
use super::common::view::{View, join_lines};
use crate::analysis::refusal::Outcome;
use crate::config::catalogue::CATALOGUE;
use crate::config::server::ServerConfig;
use crate::error::{Result, fail};
use crate::printing::printable;
use crate::session::Session;
use crate::wait::in_parallel;

tool! {
    name: "lsp_restart",
    effect: Restarts,
    description: "Restart language servers and reread their config. Not needed after edits.",
    command: {
        name: "restart",
        about: "Restart warm servers, and reread their config.",
        example: "{command_name} pyright",
    },
    pub struct Restart {
        /// Default: all
        pub server: Option<String> => optional(server),
    }
}

#[derive(Serialize)]
pub struct Restarted(Servers);

impl Run for Restart {
    type Output = Restarted;

    fn run(self, call: &mut Call) -> Outcome<Restarted> {
        let session = call.job.session;
        let wanted = self.server.unwrap_or_default().to_lowercase();
        let name = CATALOGUE.server(&wanted).map_or(&wanted, |known| &known.name);
        let fits =
            |config: &ServerConfig| name.is_empty() || config.name == *name || config.serves_language(name);
        let workspaces = session.workspaces();
        for workspace in &workspaces {
            workspace.forget_config();
        }
        check_known(session, &wanted, fits)?;
        let mut stopped = Vec::new();
        for workspace in &workspaces {
            stopped.extend(workspace.retire(|server| fits(&server.launch.config)));
            workspace.forget_failures();
        }
        in_parallel(&stopped, |server| server.stop());
        Ok(Restarted(Servers {
            servers: stopped.iter().map(|server| ServerState::of(server, "stopped")).collect(),
        }))
    }
}

fn check_known(session: &Session, wanted: &str, fits: impl Fn(&ServerConfig) -> bool) -> Result<()> {
    let config = session.home.config()?;
    let running = session.servers();
    if running.iter().map(|server| &server.launch.config).chain(&config.servers).any(|config| fits(config)) {
        return Ok(());
    }
    let names: Vec<_> = running.iter().map(|server| server.name()).collect();
    let hint = if names.is_empty() {
        "None is running".to_owned()
    } else {
        format!("Running: {}", names.join(", "))
    };
    fail!(BadRequest, "`server` names no known server or language: {wanted:?}. {hint}")
}

impl Output for Restarted {
    fn text(&self, _: &View) -> String {
        if self.is_empty() {
            return "Config reread; no server to restart".to_owned();
        }
        join_lines(self.0.servers.iter().map(|ServerState { name, root, .. }| {
            printable(&format!("Restarted {name} in {root}; it loads at its next use")).into_owned()
        }))
    }

    fn is_empty(&self) -> bool {
        self.0.servers.is_empty()
    }
}
