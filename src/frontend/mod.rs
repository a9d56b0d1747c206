//! The ways to call the tools: line protocol, MCP, hook and command line. Knows nothing of LSP.

mod commands;
mod dispatch;
mod gate;
mod hook;
mod lifetime;
mod lines;
mod mcp;
mod options;
mod serve;
mod shell;
mod warm;
mod workers;

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::process::ExitCode;

use serde_json::json;

use crate::error::Result;
use crate::printing::tell;
use commands::{Command, Parsed};
use dispatch::Dispatcher;
use lifetime::Owned;
use lines::Outbox;
use options::Options;
use shell::terminal::{print, print_json};
use warm::Protocol;

#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
pub enum Status {
    Done,
    /// Nothing was found, or the gate failed.
    Negative,
    CouldNot,
}

pub fn run(arguments: Vec<OsString>) -> ExitCode {
    let outcome = match &arguments[..] {
        [first, setup] if first == warm::ARGUMENT => warm::keep(setup),
        _ => commands::parse(arguments, io::stdin().is_terminal()).and_then(|parsed| match parsed {
            Parsed::Print(text) => print(text.as_bytes()).map(|()| Status::Done),
            Parsed::Run(command, options) => perform(command, &options),
        }),
    };
    let status = outcome.unwrap_or_else(|error| {
        tell(format_args!("lspipe: {error}"));
        Status::CouldNot
    });
    ExitCode::from(status as u8)
}

fn perform(command: Command, options: &Options) -> Result<Status> {
    match command {
        Command::Serve(_) => converse(Protocol::Lines { progress: false }, options),
        Command::Mcp(_) => converse(Protocol::Mcp, options),
        Command::Hook(_) => Ok(hook::run(options)),
        Command::Tools(_) => {
            let describe = |tool: &crate::tools::Tool| json!({ "name": tool.name, "description": tool.description, "parameters": tool.schema(true) });
            print_json(&options.caller()?.offered().map(describe).collect::<Vec<_>>()).map(|()| Status::Done)
        }
        Command::Check(check) => gate::run(&check, options),
        other => shell::run(other, options),
    }
}

/// Answers standard input until it ends.
fn converse(protocol: Protocol, options: &Options) -> Result<Status> {
    let (setup, mut caller, is_mcp) = (options.setup()?, options.caller()?, protocol == Protocol::Mcp);
    caller.context = is_mcp;
    let warm_up = (options.warm || is_mcp) && !options.no_warm;
    if options.keep_warm {
        return warm::relay(&setup, &warm::Hello { protocol, caller, warm_up });
    }
    let session = Owned::start(setup, true)?;
    if warm_up {
        session.warm_up();
    }
    let for_writer = session.clone();
    let (outbox, flushed) =
        Outbox::start(lines::standard_output()?, move || lifetime::close_and_exit(&for_writer))?;
    let dispatcher = Dispatcher::new(session.clone(), caller);
    match is_mcp {
        true => mcp::converse(&dispatcher, io::stdin().lock(), outbox),
        false => serve::converse(&dispatcher, io::stdin().lock(), outbox, false),
    }
    flushed.wait();
    Ok(Status::Done)
}
