//! The command line's grammar and help.

use std::ffi::OsString;
use std::path::PathBuf;

use argh::{ArgsInfo, EarlyExit, FlagInfo, FlagInfoKind, FromArgs};

use super::gate::Check;
use super::options::Options;
use crate::error::{Code, Result};

/// Complete, fresh answers from language servers, for agents, pipes and CI.
#[derive(FromArgs)]
#[argh(
    help_triggers("-h", "--help", "help"),
    example = "{command_name} references Parser.parse\n{command_name} definition src/main.ts:12:8 --keep-warm\n{command_name} rename src/util.py:slugify to_slug --dry-run\n{command_name} check --format github",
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

/// Declares a subcommand, with a leading `target` if its braces are preceded by that word.
macro_rules! command {
    ($type:ident, $name:tt, $about:tt, $example:tt, target { $($fields:tt)* }) => {
        command!($type, $name, $about, $example, {
            /// a FILE:LINE:COL, FILE:NAME, FILE:LINE:NAME or NAME
            #[argh(positional)]
            pub target: String,
            $($fields)*
        });
    };
    ($type:ident, $name:tt, $about:tt, $example:tt, { $($fields:tt)* }) => {
        // A bare `help` is no trigger here, since it may be the name of a symbol.
        #[derive(argh::FromArgs)]
        #[argh(subcommand, name = $name, description = $about, example = $example, help_triggers("-h", "--help"))]
        pub struct $type { $($fields)* }
    };
}
pub(super) use command;

#[derive(FromArgs)]
#[argh(subcommand)]
pub enum Command {
    Definition(Definition),
    References(References),
    Implementation(Implementation),
    TypeDefinition(TypeDefinition),
    Hover(Hover),
    ReadSymbol(ReadSymbol),
    Calls(Calls),
    Symbols(Symbols),
    Diagnostics(Diagnostics),
    AfterEdit(AfterEdit),
    Check(Check),
    PrepareRename(PrepareRename),
    Rename(Rename),
    CodeActions(CodeActions),
    Format(Format),
    MoveFile(MoveFile),
    ApplyEdit(ApplyEdit),
    Status(Status),
    Restart(Restart),
    Stop(Stop),
    Doctor(Doctor),
    Trust(Trust),
    Serve(Serve),
    Mcp(Mcp),
    Hook(Hook),
    Tools(Tools),
}

command!(
    Definition,
    "definition",
    "Find where a symbol is defined.",
    "{command_name} src/main.ts:12:8",
    target {}
);
command!(References, "references", "List every use of a symbol.", "{command_name} Parser.parse | cut -d: -f1 | sort -u", target {
    /// leave out the declaration
    #[argh(switch)]
    pub no_declaration: bool,
});
command!(
    Implementation,
    "implementation",
    "Find what implements an interface, trait or method.",
    "{command_name} Reader",
    target {}
);
command!(
    TypeDefinition,
    "type-definition",
    "Find where a value's type is defined.",
    "{command_name} main.go:20:config",
    target {}
);
command!(
    Hover,
    "hover",
    "Show a symbol's signature and documentation.",
    "{command_name} Parser.parse",
    target {}
);
command!(
    ReadSymbol,
    "read-symbol",
    "Print the source of a symbol's definition.",
    "{command_name} Parser.parse",
    target {}
);
command!(Calls, "calls", "Show a function's callers or callees as a tree.", "{command_name} parse --direction outgoing --depth 2", target {
    /// incoming (the default) or outgoing
    #[argh(option)]
    pub direction: Option<String>,
    /// how many levels to follow (default: 1)
    #[argh(option)]
    pub depth: Option<usize>,
});
command!(Symbols, "symbols", "Outline a file, or search the workspace's symbols.", "{command_name} src/parser.rs\n{command_name} --query parse", {
    #[argh(positional)]
    pub file: Option<String>,
    /// part of a name
    #[argh(option)]
    pub query: Option<String>,
});
command!(Diagnostics, "diagnostics", "List the diagnostics of files and directories.", "{command_name} src --severity error", {
    #[argh(positional)]
    pub paths: Vec<String>,
    /// only error, warning, information or hint
    #[argh(option)]
    pub severity: Option<String>,
});
command!(AfterEdit, "after-edit", "Report on edited files, and on those that they broke.", "{command_name} src/util.py --keep-warm", {
    #[argh(positional)]
    pub paths: Vec<String>,
});
command!(
    PrepareRename,
    "prepare-rename",
    "Tell whether a symbol can be renamed.",
    "{command_name} src/main.ts:12:8",
    target {}
);
command!(Rename, "rename", "Rename a symbol everywhere, unless that adds errors.", "{command_name} slugify to_slug\n{command_name} util.py:3:5 to_slug --dry-run > rename.patch", target {
    #[argh(positional)]
    pub new: String,
    /// print a patch, and write nothing
    #[argh(switch)]
    pub dry_run: bool,
    /// apply it even if it adds errors
    #[argh(switch)]
    pub no_verify: bool,
});
command!(CodeActions, "code-actions", "List or apply the fixes for a target or a file.", "{command_name} main.go:7:2\n{command_name} main.go --apply 'Organize Imports'", target {
    /// only this kind, such as quickfix
    #[argh(option)]
    pub kind: Option<String>,
    /// the title of the action to apply
    #[argh(option)]
    pub apply: Option<String>,
    /// print a patch, and write nothing
    #[argh(switch)]
    pub dry_run: bool,
});
command!(Format, "format", "Format a file.", "{command_name} main.go", {
    #[argh(positional)]
    pub file: String,
    /// print a patch, and write nothing
    #[argh(switch)]
    pub dry_run: bool,
});
command!(MoveFile, "move-file", "Move a file or folder, and update its imports.", "{command_name} src/util.ts src/text/slug.ts", {
    #[argh(positional)]
    pub file: String,
    #[argh(positional)]
    pub new_path: String,
    /// move it even if that adds errors
    #[argh(switch)]
    pub no_verify: bool,
    /// print a patch, and write nothing
    #[argh(switch)]
    pub dry_run: bool,
});
command!(ApplyEdit, "apply-edit", "Apply an LSP WorkspaceEdit, wholly or not at all.", "{command_name} < edit.json", {
    #[argh(positional)]
    pub file: Option<PathBuf>,
    /// print a patch, and write nothing
    #[argh(switch)]
    pub dry_run: bool,
});
command!(Status, "status", "List the servers that are kept warm.", "{command_name} --json", {});
command!(Restart, "restart", "Restart warm servers, and reread their config.", "{command_name} pyright", {
    #[argh(positional)]
    pub server: Option<String>,
});
command!(Stop, "stop", "Stop the servers that are kept warm.", "{command_name}", {});
command!(Doctor, "doctor", "Show which servers this workspace gets, and start each.", "{command_name}", {});
command!(Trust, "trust", "Allow the programs that this project's config names.", "{command_name}", {});
command!(Serve, "serve", "Answer JSON lines on standard input.", "{command_name} --warm < requests.jsonl", {
});
command!(
    Mcp,
    "mcp",
    "Serve the tools over the Model Context Protocol.",
    "claude mcp add lspipe -- {command_name}",
    {}
);
command!(Hook, "hook", "Answer a Claude Code or Codex PostToolUse event.", "{command_name} < event.json", {});
command!(Tools, "tools", "Print the tools' JSON schemas.", "{command_name} --read-only", {});

#[expect(clippy::large_enum_variant, reason = "there is only ever one")]
pub enum Parsed {
    Run(Command, Options),
    /// Help, or the version.
    Print(String),
}

pub fn parse(arguments: Vec<OsString>, on_terminal: bool) -> Result<Parsed> {
    let usage =
        |problem: &str| Code::BadRequest.because(format!("{}\nSee `lspipe --help`.", problem.trim_end()));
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
            Ok(Parsed::Print(concat!("lspipe ", env!("CARGO_PKG_VERSION"), "\n").into()))
        }
        (Ok(top), Ok(options)) => Ok(Parsed::Run(top.command.unwrap_or(Command::Serve(Serve {})), options)),
    }
}

fn value_name(flag: &FlagInfo<'static>) -> Option<&'static str> {
    match flag.kind {
        FlagInfoKind::Option { arg_name } => Some(arg_name),
        FlagInfoKind::Switch => None,
    }
}

fn shared_flags() -> impl Iterator<Item = &'static FlagInfo<'static>> {
    Options::get_args_info().flags.iter().filter(|flag| flag.long != "--help")
}

/// Splits off the shared options, which may stand anywhere, and turns `--name=value` into two words.
fn separate(arguments: &[String]) -> (Vec<&str>, Vec<&str>) {
    let (mut shared, mut own, mut rest) = (Vec::new(), Vec::new(), arguments.iter().map(String::as_str));
    while let Some(word) = rest.next() {
        let joined = word.split_once('=').filter(|_| word.starts_with("--"));
        let (name, value) = joined.map_or((word, None), |(name, value)| (name, Some(value)));
        match shared_flags().find(|flag| flag.long == name) {
            Some(flag) => shared.extend(
                [name].into_iter().chain(value.or_else(|| value_name(flag).and_then(|_| rest.next()))),
            ),
            None if word == "--" => own.extend([word].into_iter().chain(rest.by_ref())),
            // The parser would take it for an option. It means standard input, which is the default.
            None if word == "-" && own.first() == Some(&"apply-edit") => {}
            None => own.extend([name].into_iter().chain(value)),
        }
    }
    (shared, own)
}

fn shared_help() -> String {
    let line = |flag: &FlagInfo<'static>| {
        let value = value_name(flag).map(|name| format!(" <{name}>")).unwrap_or_default();
        format!("  {:22} {}\n", flag.long.to_owned() + &value, flag.description)
    };
    "\nOptions for every command:\n".to_owned() + &shared_flags().map(line).collect::<String>()
}
