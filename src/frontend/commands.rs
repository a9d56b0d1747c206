//! The command line's grammar and help. Most subcommands come from the tools.

use std::ffi::OsString;
use std::sync::LazyLock;

use argh::{ArgsInfo, CommandInfo, CommandInfoWithArgs, EarlyExit, FromArgs, SubCommands};

use super::gate::{Check, Diagnostics};
use super::install::Install;
use super::join::Join;
use super::manual::Generate;
use super::manual::grammar::{Flag, Grammar, own_flags, value_name};
use super::options::Options;
use crate::error::{Code, Error, Result};
use crate::tools::TOOLS;
use crate::tools::common::command::{Words, subcommand};
use crate::tools::common::tool::Tool;

/// Complete, fresh answers from language servers, for agents, pipes and CI.
#[derive(ArgsInfo, FromArgs)]
#[argh(
    help_triggers("-h", "--help", "help"),
    example = "{command_name} references Parser.parse\n\
        {command_name} definition src/main.ts:12:8 --keep-warm\n\
        {command_name} rename src/util.py:slugify to_slug --dry-run\n\
        {command_name} check --format github",
    note = "A target is FILE:LINE:COL (both from 1), FILE:NAME, FILE:LINE:NAME or NAME.",
    error_code(1, "Nothing was found, or the check failed."),
    error_code(2, "It could not be done.")
)]
struct Top {
    /// print the version
    #[argh(switch, short = 'V')]
    version: bool,
    #[argh(subcommand)]
    command: Option<Command>,
}

pub enum Command {
    Tool(&'static Tool, Words),
    Other(OtherCommand),
}

/// The subcommands that are more than one call of a tool.
#[derive(ArgsInfo, FromArgs)]
#[argh(subcommand)]
pub enum OtherCommand {
    Diagnostics(Diagnostics),
    Check(Check),
    Stop(Stop),
    Install(Install),
    Join(Join),
    Doctor(Doctor),
    Trust(Trust),
    Serve(Serve),
    Mcp(Mcp),
    Hook(Hook),
    Tools(Tools),
    Generate(Generate),
}

subcommand!(Stop, "stop", "Stop the servers that are kept warm.", "{command_name}", {});
subcommand!(Doctor, "doctor", "Show which servers this workspace gets, and start each.", "{command_name}", {
});
subcommand!(Trust, "trust", "Allow the programs that this project's config names.", "{command_name}", {});
subcommand!(
    Serve,
    "serve",
    "Answer JSON lines on standard input.",
    "{command_name} --warm < requests.jsonl",
    {}
);
subcommand!(
    Mcp,
    "mcp",
    "Serve the tools over the Model Context Protocol.",
    "claude mcp add lspipe -- {command_name}",
    {}
);
subcommand!(
    Hook,
    "hook",
    "Tell a coding agent what its last tool call broke.",
    "{command_name} < event.json",
    {}
);
subcommand!(Tools, "tools", "Print the tools' JSON schemas.", "{command_name} --read-only", {});

impl SubCommands for Command {
    const COMMANDS: &'static [&'static CommandInfo] = &[];

    fn dynamic_commands() -> &'static [&'static CommandInfo] {
        static ALL: LazyLock<Vec<&CommandInfo>> = LazyLock::new(|| {
            let of_tools = TOOLS.iter().filter_map(|tool| Some(tool.command.as_ref()?.info));
            of_tools.chain(OtherCommand::COMMANDS.iter().copied()).collect()
        });
        &ALL
    }
}

/// The derive on `Top` asks for it. `grammar` lists the commands.
impl ArgsInfo for Command {
    fn get_args_info() -> CommandInfoWithArgs {
        CommandInfoWithArgs::default()
    }
}

impl FromArgs for Command {
    fn from_args(name: &[&str], words: &[&str]) -> Result<Command, EarlyExit> {
        for tool in TOOLS {
            if let Some(command) = &tool.command
                && name.last() == Some(&command.info.name)
            {
                return Ok(Command::Tool(tool, (command.parse)(name, words)?));
            }
        }
        OtherCommand::from_args(name, words).map(Command::Other)
    }
}

#[expect(clippy::large_enum_variant, reason = "there is only ever one")]
pub enum Parsed {
    Run(Command, Options),
    /// Help, or the version.
    Print(String),
}

pub fn parse(arguments: Vec<OsString>, on_terminal: bool) -> Result<Parsed> {
    let arguments: Result<Vec<_>, _> = arguments.into_iter().map(OsString::into_string).collect();
    let arguments = arguments.map_err(|odd| usage(&format!("The argument {odd:?} is not UTF-8")))?;
    let (shared, mut own) = separate(&arguments);
    // The parser hands a request for help on to the subcommand as the bare word.
    if own.len() > 1 && ["help", "-h", "--help"].contains(&own[0]) {
        own = vec![own[1], "--help"];
    } else if own.is_empty() && on_terminal {
        own.push("--help");
    }
    match (Top::from_args(&["lspipe"], &own), Options::from_args(&["lspipe"], &shared)) {
        (Err(EarlyExit { output, status: Ok(()) }), _) => Ok(Parsed::Print(output + &shared_help())),
        (Err(exit), _) | (_, Err(exit)) => Err(usage(&exit.output)),
        (Ok(Top { version: true, .. }), _) => {
            Ok(Parsed::Print(concat!("lspipe ", env!("CARGO_PKG_VERSION")).into()))
        }
        (Ok(top), Ok(options)) => {
            Ok(Parsed::Run(top.command.unwrap_or(Command::Other(OtherCommand::Serve(Serve {}))), options))
        }
    }
}

fn usage(problem: &str) -> Error {
    Code::BadRequest.because(format!("{}\nSee `lspipe --help`.", problem.trim_end()))
}

fn shared_flags() -> impl Iterator<Item = Flag> {
    own_flags(&Options::get_args_info())
}

pub fn grammar() -> Grammar {
    let of_tools = TOOLS.iter().filter_map(|tool| tool.command.as_ref()).map(|command| (command.full_info)());
    let others = OtherCommand::get_subcommands().into_iter().map(|other| other.command);
    let commands = of_tools.chain(others).collect();
    Grammar { top: Top::get_args_info(), commands, shared_flags: shared_flags().collect() }
}

/// Splits off the shared options, which may stand anywhere, and turns `--name=value` into two words.
fn separate(arguments: &[String]) -> (Vec<&str>, Vec<&str>) {
    let mut shared = Vec::new();
    let mut own = Vec::new();
    let mut rest = arguments.iter().map(String::as_str);
    while let Some(word) = rest.next() {
        let (name, value) = match word.split_once('=') {
            Some((name, value)) if name.starts_with("--") => (name, Some(value)),
            _ => (word, None),
        };
        // The parser would take `-` for an option. It means standard input, which is the default.
        if word == "-" && own.first() == Some(&"apply-edit") {
            continue;
        }
        if let Some(flag) = shared_flags().find(|flag| flag.long == name) {
            shared.push(name);
            shared.extend(if value.is_none() && value_name(flag).is_some() { rest.next() } else { value });
        } else {
            own.push(name);
            own.extend(value);
        }
        if word == "--" {
            own.extend(rest.by_ref());
        }
    }
    (shared, own)
}

fn shared_help() -> String {
    let mut help = "\nOptions for every command:\n".to_owned();
    for flag in shared_flags() {
        let value = value_name(flag).map(|name| format!(" <{name}>")).unwrap_or_default();
        help += &format!("  {:22} {}\n", flag.long.to_owned() + &value, flag.description);
    }
    help
}
