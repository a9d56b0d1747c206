//! Every tool: its name, what it tells a model, its parameters, and its effect.

use serde_json::Value;
use serde_json::value::RawValue;

use super::arguments::{self, Arguments, Param, Spec, any, choice, count, flag, object, text, texts};
use super::call::{Call, Reply};
use super::{after_edit, check, diagnostics, manage, navigate, refactor, rename, symbols};
use crate::client::Feature;
use crate::error::Result;
use crate::wait::Access;

// Help is kept short, since a model pays for it once for each tool that takes the parameter.
pub const FILE: Param<String> = text("filePath", "");
pub const LINE: Param<usize> = count("line", "From 1");
pub const CHARACTER: Param<usize> = count("character", "From 0");
pub const SYMBOL: Param<String> = text("symbol", "Name, like Parser.parse");
pub const LIMIT: Param<usize> = count("limit", "0: all");
pub const OFFSET: Param<usize> = count("offset", "");
pub const CONTEXT: Param<bool> = flag("context", "Relative paths and source lines");
pub const DECLARATION: Param<bool> = flag("includeDeclaration", "");
pub const SCOPE: Param<String> = choice("scope", &["document", "workspace"], "");
pub const QUERY: Param<String> = text("query", "");
pub const SEVERITY: Param<String> =
    choice("severity", &["error", "warning", "information", "hint", "all"], "");
pub const NEW_NAME: Param<String> = text("newName", "");
pub const DRY_RUN: Param<bool> = flag("dryRun", "Only show the diff");
pub const VERIFY: Param<bool> = flag("verify", "false: apply even if it adds errors");
pub const PATHS: Param<Vec<String>> = texts("paths", "Default: all changed since the last call");
pub const SERVER: Param<String> = text("server", "Default: all");
pub const EDIT: Param<Box<RawValue>> = object("edit", "Lines from 0, UTF-16 columns");
pub const ID: Param<Box<RawValue>> = any("id", "");
pub const DIRECTION: Param<String> = choice("direction", &["incoming", "outgoing"], "");
pub const DEPTH: Param<usize> = count("depth", "");
pub const KIND: Param<String> = text("kind", "Like quickfix, source.organizeImports");
pub const APPLY: Param<String> = text("apply", "A listed title");
pub const NEW_PATH: Param<String> = text("newPath", "");
pub const AURA_PATH: Param<String> = text("path", "");
pub const ALSO_CHANGED: Param<bool> = flag("includeChanged", "Add all changed since the last call");
pub const SHARD: Param<String> = text("shard", "K/N");

const POSITION: &[Spec] = &[SYMBOL.0, FILE.0, LINE.0, CHARACTER.0];
const PAGE: &[Spec] = &[LIMIT.0, OFFSET.0];

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Reads,
    Writes,
    Restarts,
    /// Waits for nothing, and nothing waits for it.
    Immediate,
}

pub struct Tool {
    pub name: &'static str,
    /// Empty for a tool that is not offered to models.
    pub description: &'static str,
    params: &'static [&'static [Spec]],
    pub effect: Effect,
    pub run: fn(&mut Call) -> Result<Reply>,
}

pub static TOOLS: [Tool; 22] = [
    Tool {
        name: "lsp_goto_definition",
        description: "Find where a symbol is defined. Here and in other tools, give `symbol` (add filePath and line if ambiguous), or filePath, line and character.",
        params: &[POSITION],
        effect: Effect::Reads,
        run: |call| navigate::go_to(call, Feature::DEFINITION, "No definition found"),
    },
    Tool {
        name: "lsp_find_references",
        description: "List every use of a symbol in the project. Use instead of grep before changing or removing it.",
        params: &[POSITION, &[DECLARATION.0], PAGE],
        effect: Effect::Reads,
        run: navigate::references,
    },
    Tool {
        name: "lsp_symbols",
        description: "Outline a file, or search the workspace for symbols matching `query`.",
        params: &[&[FILE.0, SCOPE.0, QUERY.0], PAGE],
        effect: Effect::Reads,
        run: symbols::list,
    },
    Tool {
        name: "lsp_diagnostics",
        description: "Current errors and warnings of a file, a directory, or all files used so far. Faster than a build.",
        params: &[&[FILE.0, SEVERITY.0], PAGE],
        effect: Effect::Reads,
        run: diagnostics::list,
    },
    Tool {
        name: "lsp_prepare_rename",
        description: "Tell whether a symbol can be renamed.",
        params: &[POSITION],
        effect: Effect::Reads,
        run: rename::prepare,
    },
    Tool {
        name: "lsp_rename",
        description: "Rename a symbol in all files, on disk. Refused if it would add errors. Use instead of search and replace.",
        params: &[POSITION, &[NEW_NAME.required(), DRY_RUN.0, VERIFY.0]],
        effect: Effect::Writes,
        run: rename::rename,
    },
    Tool {
        name: "lsp_after_edit",
        description: "Call after editing: errors in the changed files, and new ones in files that use them. Empty if none.",
        params: &[&[PATHS.0, ALSO_CHANGED.0]],
        effect: Effect::Reads,
        run: after_edit::report,
    },
    Tool {
        name: "lsp_hover",
        description: "Show a symbol's type, signature and documentation.",
        params: &[POSITION],
        effect: Effect::Reads,
        run: navigate::hover,
    },
    Tool {
        name: "lsp_read_symbol",
        description: "Show the whole source of a function, class or type. Cheaper than reading its file.",
        params: &[POSITION],
        effect: Effect::Reads,
        run: symbols::read,
    },
    Tool {
        name: "lsp_goto_implementation",
        description: "Find what implements an interface, trait or method.",
        params: &[POSITION, PAGE],
        effect: Effect::Reads,
        run: |call| navigate::go_to(call, Feature::IMPLEMENTATION, "No implementation found"),
    },
    Tool {
        name: "lsp_goto_type_definition",
        description: "Find where a value's type is defined.",
        params: &[POSITION],
        effect: Effect::Reads,
        run: |call| navigate::go_to(call, Feature::TYPE_DEFINITION, "No type definition found"),
    },
    Tool {
        name: "lsp_calls",
        description: "Show a function's callers (incoming) or callees as a tree.",
        params: &[POSITION, &[DIRECTION.0, DEPTH.0]],
        effect: Effect::Reads,
        run: navigate::calls,
    },
    Tool {
        name: "lsp_code_actions",
        description: "List quick fixes and refactorings at a position or for a file, or apply one.",
        params: &[POSITION, &[KIND.0, APPLY.0, DRY_RUN.0]],
        effect: Effect::Writes,
        run: refactor::code_actions,
    },
    Tool {
        name: "lsp_format",
        description: "Format a file on disk.",
        params: &[&[FILE.required(), DRY_RUN.0]],
        effect: Effect::Writes,
        run: refactor::format,
    },
    Tool {
        name: "lsp_move_file",
        description: "Move a file or folder and update its imports. Use instead of mv.",
        params: &[&[FILE.required(), NEW_PATH.required(), DRY_RUN.0, VERIFY.0]],
        effect: Effect::Writes,
        run: refactor::move_file,
    },
    Tool {
        name: "lsp_apply_edit",
        description: "Apply an LSP WorkspaceEdit, wholly or not at all.",
        params: &[&[EDIT.required(), DRY_RUN.0]],
        effect: Effect::Writes,
        run: refactor::apply_edit,
    },
    Tool {
        name: "lsp_restart",
        description: "Restart language servers and reread their config. Not needed after edits.",
        params: &[&[SERVER.0]],
        effect: Effect::Restarts,
        run: manage::restart,
    },
    Tool {
        name: "lsp_status",
        description: "List the running language servers.",
        params: &[],
        effect: Effect::Immediate,
        run: manage::status,
    },
    Tool {
        name: "lsp_cancel",
        description: "",
        params: &[&[ID.required()]],
        effect: Effect::Immediate,
        run: manage::cancel,
    },
    Tool {
        name: "Diagnostics",
        description: "",
        params: &[&[AURA_PATH.0], PAGE],
        effect: Effect::Reads,
        run: diagnostics::list_for_aura,
    },
    Tool {
        name: "LspRestart",
        description: "",
        params: &[&[SERVER.0]],
        effect: Effect::Restarts,
        run: manage::restart,
    },
    Tool {
        name: "lsp_check",
        description: "",
        params: &[&[PATHS.required(), SEVERITY.0, SHARD.0]],
        effect: Effect::Reads,
        run: check::run,
    },
];

impl Tool {
    fn specs(&self) -> impl Iterator<Item = &'static Spec> + Clone {
        self.params.iter().copied().flatten()
    }

    pub fn read_arguments(&self, json: Option<&RawValue>) -> Result<Arguments> {
        Arguments::read(json, self.specs().chain([&CONTEXT.0]))
    }

    /// `context` is left out where it is the default.
    pub fn schema(&self, with_context: bool) -> Value {
        let prints_paths = matches!(self.effect, Effect::Reads | Effect::Writes);
        arguments::schema(self.specs().chain((with_context && prints_paths).then_some(&CONTEXT.0)))
    }

    /// Whether other requests may run beside this one.
    pub fn access(&self, arguments: &Arguments) -> Access {
        let only_lists =
            self.specs().any(|spec| spec.name == APPLY.0.name) && arguments.get(&APPLY).is_none();
        match self.effect {
            Effect::Writes if only_lists || arguments.get(&DRY_RUN) == Some(true) => Access::Shared,
            Effect::Writes | Effect::Restarts => Access::Exclusive,
            Effect::Reads | Effect::Immediate => Access::Shared,
        }
    }
}
