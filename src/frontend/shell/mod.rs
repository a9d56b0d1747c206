//! Subcommands: each is one call of a tool, printed as ripgrep or a compiler would.

pub mod backend;
mod manage;
mod show;
mod target;
pub mod terminal;

use std::fs::File;

use serde::Serialize;
use serde_json::json;
use serde_json::value::RawValue;

use super::commands::Command;
use super::options::Options;
use super::{Status, lines};
use crate::error::{Code, Result, fail};
use crate::tools::Reply;
use crate::workspace::text::unreadable;
use backend::Backend;
use show::Printer;
pub use show::decode;
use target::aimed;

type Show = fn(&Printer, &Reply) -> Result<Status>;

pub fn run(command: Command, options: &Options) -> Result<Status> {
    let caller = options.shell_caller()?;
    let at = |target: &str, more| aimed(target, &caller.root, more);
    let (tool, arguments, show): (_, _, Show) = match command {
        Command::Definition(it) => ("lsp_goto_definition", at(&it.target, json!({}))?, show::locations),
        Command::References(it) => (
            "lsp_find_references",
            at(&it.target, json!({ "includeDeclaration": !it.no_declaration }))?,
            show::locations,
        ),
        Command::Implementation(it) => {
            ("lsp_goto_implementation", at(&it.target, json!({}))?, show::locations)
        }
        Command::TypeDefinition(it) => {
            ("lsp_goto_type_definition", at(&it.target, json!({}))?, show::locations)
        }
        Command::Hover(it) => ("lsp_hover", at(&it.target, json!({}))?, show::text),
        Command::ReadSymbol(it) => ("lsp_read_symbol", at(&it.target, json!({}))?, show::text),
        Command::Calls(it) => (
            "lsp_calls",
            at(&it.target, json!({ "direction": it.direction, "depth": it.depth }))?,
            show::calls,
        ),
        Command::Symbols(it) if it.file.is_none() && it.query.is_none() => {
            fail!(BadRequest, "Give a file to outline, or --query TEXT")
        }
        Command::Symbols(it) => {
            ("lsp_symbols", json!({ "filePath": it.file, "query": it.query }), show::symbols)
        }
        Command::Diagnostics(it) => return super::gate::list(it.paths, it.severity, options),
        Command::AfterEdit(it) => (
            "lsp_after_edit",
            json!({ "paths": (!it.paths.is_empty()).then_some(it.paths) }),
            show::after_edit,
        ),
        Command::PrepareRename(it) => ("lsp_prepare_rename", at(&it.target, json!({}))?, show::text),
        Command::Rename(it) => (
            "lsp_rename",
            at(&it.target, json!({ "newName": it.new, "dryRun": it.dry_run, "verify": !it.no_verify }))?,
            show::written,
        ),
        Command::CodeActions(it) => {
            let (show, mut arguments): (Show, _) = (
                if it.apply.is_some() { show::written } else { show::text },
                json!({ "kind": it.kind, "apply": it.apply, "dryRun": it.dry_run }),
            );
            match caller.root.join(&it.target).is_file() {
                true => arguments["filePath"] = it.target.into(),
                false => arguments = at(&it.target, arguments)?,
            }
            ("lsp_code_actions", arguments, show)
        }
        Command::Format(it) => {
            ("lsp_format", json!({ "filePath": it.file, "dryRun": it.dry_run }), show::written)
        }
        Command::MoveFile(it) => (
            "lsp_move_file",
            json!({ "filePath": it.file, "newPath": it.new_path, "verify": !it.no_verify, "dryRun": it.dry_run }),
            show::written,
        ),
        Command::ApplyEdit(it) => {
            let text = match &it.file {
                Some(path) => lines::read_whole(File::open(path).map_err(|cause| unreadable(path, &cause))?),
                None => lines::read_whole(std::io::stdin()),
            };
            return ask(
                options,
                "lsp_apply_edit",
                &WholeEdit { edit: one_line(text?)?, dry_run: it.dry_run },
                show::written,
            );
        }
        other => return manage::run(other, options),
    };
    ask(options, tool, &arguments, show)
}

/// The edit stays text, since as a tree it would take many times the memory.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct WholeEdit {
    edit: Box<RawValue>,
    dry_run: bool,
}

fn one_line(json: String) -> Result<Box<RawValue>> {
    let malformed = |cause| Code::BadRequest.because(format!("Expected a WorkspaceEdit as JSON: {cause}"));
    lines::check_depth(&json)?;
    // Once it is known to be JSON, every line break in it is mere white space.
    serde_json::from_str::<&RawValue>(&json).map_err(malformed)?;
    RawValue::from_string(json.replace(['\r', '\n'], " ")).map_err(malformed)
}

fn ask(options: &Options, tool: &str, arguments: &impl Serialize, show: Show) -> Result<Status> {
    // It outlives the printing, so that the answer does not wait for servers to stop.
    let mut backend = Backend::open(options)?;
    let reply = backend.ask(tool, arguments)?;
    show(&Printer::new(options)?, &reply)
}
