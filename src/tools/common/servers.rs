//! What the tools about the servers themselves share.

use serde::{Deserialize, Serialize};

use crate::client::Server;

#[derive(Deserialize, Serialize)]
pub struct ServerState {
    pub name: String,
    pub root: String,
    pub pid: u32,
    pub state: String,
    /// Resident bytes, with those of its child processes.
    pub memory: u64,
}

impl ServerState {
    pub fn of(server: &Server, state: &str) -> ServerState {
        ServerState {
            name: server.name().to_owned(),
            root: server.launch.root.display().to_string(),
            pid: server.process_id(),
            state: state.to_owned(),
            memory: server.memory(),
        }
    }
}

#[derive(Default, Deserialize, Serialize)]
pub struct Servers {
    pub servers: Vec<ServerState>,
}
