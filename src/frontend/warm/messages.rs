//! What a command and a background process say to each other, one message a line.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::error::Result;
use crate::session::Setup;
use crate::tools::common::caller::Caller;
use crate::tools::common::output::Printout;

/// The first argument that makes the binary a background process. Its standard input is the listening socket.
pub const ARGUMENT: &str = "__keep";

/// First lines that every version must understand, so that any lspipe can stop any other.
pub const STOP: &str = "stop";
pub const STOP_IF_UNUSED: &str = "stop if unused";

/// The second argument of a background process.
#[derive(Deserialize, Serialize)]
pub struct Charge {
    pub setup: Setup,
    /// What tells its socket from a successor's at the same path.
    pub socket_identity: Option<u64>,
}

/// A connection's first line.
#[derive(Deserialize, Serialize)]
pub struct Hello {
    pub protocol: Protocol,
    pub caller: Caller,
    pub warm_up: bool,
}

#[derive(Deserialize, PartialEq, Serialize)]
pub enum Protocol {
    Lines,
    Mcp {
        /// Whether the host's roots may move the caller's root.
        follows_roots: bool,
    },
    /// Each `Question` is answered with `Update`s.
    Shell {
        progress: bool,
    },
    /// It is answered with one string.
    Hook(HookEvent),
}

#[derive(Deserialize, Serialize)]
pub struct Question<'a> {
    pub tool: &'a str,
    #[serde(borrow)]
    pub arguments: &'a RawValue,
}

#[derive(Deserialize, Serialize)]
pub enum Update {
    Progress(String),
    Done(Result<Printout>),
}

#[derive(Clone, Deserialize, PartialEq, Serialize)]
pub struct HookEvent {
    pub conversation: String,
    /// Those that the event names as edited.
    pub files: Vec<PathBuf>,
}
