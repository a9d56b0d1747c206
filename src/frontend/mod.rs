//! The ways to call the tools: line protocol, MCP, hook and command line. Knows nothing of LSP.

mod commands;
mod dispatch;
mod gate;
mod hook;
mod install;
mod instructions;
mod join;
mod lifetime;
mod lines;
mod manual;
mod mcp;
mod options;
mod roots;
mod serve;
mod shell;
mod warm;
mod workers;

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::process::ExitCode;

use serde_json::json;

use crate::error::Result;
use crate::printing::{print_json, print_text, tell};
use crate::tools;
use crate::tools::common::output::Status;
use commands::{Command, OtherCommand, Parsed};
use dispatch::Dispatcher;
use lifetime::Owned;
use lines::Outbox;
use options::Options;
use warm::messages::{self, Hello, Protocol};

pub fn run(arguments: Vec<OsString>) -> ExitCode {
    let status = perform(arguments).unwrap_or_else(|error| {
        tell(format_args!("lspipe: {error}"));
        Status::CouldNot
    });
    ExitCode::from(status as u8)
}

fn perform(arguments: Vec<OsString>) -> Result<Status> {
    if let [first, setup] = &arguments[..]
        && first == messages::ARGUMENT
    {
        return warm::keeper::keep(setup);
    }
    let (command, options) = match commands::parse(arguments, io::stdin().is_terminal())? {
        Parsed::Run(Command::Other(command), options) => (command, options),
        Parsed::Run(Command::Tool(tool, words), options) => return shell::run(tool, words, &options),
        Parsed::Print(text) => return print_text(&text).and(Ok(Status::Done)),
    };
    match command {
        OtherCommand::Diagnostics(diagnostics) => gate::list(&diagnostics, &options),
        OtherCommand::Check(check) => gate::run(&check, &options),
        OtherCommand::Stop(_) => shell::manage::stop(&options),
        OtherCommand::Install(install) => install::run(&install, &options),
        OtherCommand::Join(join) => join::run(&join, &options),
        OtherCommand::Doctor(_) => shell::manage::doctor(&options),
        OtherCommand::Trust(_) => shell::manage::trust(&options),
        OtherCommand::Serve(_) => converse(Protocol::Lines, &options),
        OtherCommand::Mcp(_) => {
            let follows_roots = roots::is_in_current_checkout(&options.caller()?.root);
            converse(Protocol::Mcp { follows_roots }, &options)
        }
        OtherCommand::Hook(_) => Ok(hook::run(&options)),
        OtherCommand::Tools(_) => print_schemas(&options),
        OtherCommand::Generate(kind) => print_text(&kind.text(&commands::grammar())).and(Ok(Status::Done)),
    }
}

fn print_schemas(options: &Options) -> Result<Status> {
    let mut schemas = Vec::new();
    for tool in tools::offered(&options.caller()?) {
        schemas.push(
            json!({ "name": tool.name, "description": tool.description, "parameters": tool.schema(true) }),
        );
    }
    print_json(&schemas)?;
    Ok(Status::Done)
}

/// Answers standard input until it ends.
fn converse(protocol: Protocol, options: &Options) -> Result<Status> {
    let is_mcp = matches!(protocol, Protocol::Mcp { .. });
    let setup = options.setup()?;
    let mut caller = options.caller()?;
    caller.context = is_mcp;
    caller.is_model = is_mcp;
    let warm_up = (options.warm || is_mcp) && !options.no_warm;
    let hello = Hello { protocol, caller, warm_up };
    if options.keep_warm
        && let Some(link) = warm::join(&setup, &hello)?
    {
        return warm::relay(link);
    }
    let session = Owned::start(setup, true)?;
    if warm_up {
        session.warm_up();
    }
    let for_writer = session.clone();
    let (outbox, flushed) = Outbox::start(io::stdout(), move || lifetime::close_and_exit(&for_writer))?;
    let dispatcher = Dispatcher::new(session.clone(), hello.caller);
    if let Protocol::Mcp { follows_roots } = hello.protocol {
        mcp::converse(&dispatcher, io::stdin().lock(), outbox, follows_roots);
    } else {
        serve::converse(&dispatcher, io::stdin().lock(), outbox);
    }
    flushed.wait();
    Ok(Status::Done)
}
