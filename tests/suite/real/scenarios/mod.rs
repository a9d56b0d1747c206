//! What every server is put through. Each scenario starts from the sample as it was committed.

mod diagnosing;
mod reading;
mod writing;

use serde_json::json;

use super::samples::NAME;
use super::trial::Trial;
use crate::support::{at, with};

/// In the order in which they run. Those that begin with "Cold" restart lspipe; the rest share it.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Scenario {
    ColdDefinition,
    ColdByName,
    ColdReferences,
    Outline,
    WorkspaceSymbols,
    Hover,
    Implementation,
    TypeDefinition,
    Callers,
    Callees,
    ReadSymbol,
    ClosedFiles,
    ColdDependency,
    Diagnostics,
    Breakage,
    AfterEdit,
    PrepareRename,
    Rename,
    Collision,
    CodeAction,
    Format,
    MoveFile,
    ColdCheck,
}

use Scenario::*;

pub const NAVIGATING: &[Scenario] =
    &[ColdDefinition, ColdByName, ColdReferences, Outline, WorkspaceSymbols, Hover, ReadSymbol, ClosedFiles];
pub const TYPES: &[Scenario] = &[Implementation, TypeDefinition, Callers, Callees];
pub const DEPENDING: &[Scenario] = &[ColdDependency, Breakage];
pub const DIAGNOSING: &[Scenario] = &[Diagnostics, AfterEdit, ColdCheck];
pub const RENAMING: &[Scenario] = &[PrepareRename, Rename, Collision];
pub const REFACTORING: &[Scenario] = &[CodeAction, Format, MoveFile];
pub const EVERYTHING: &[&[Scenario]] = &[NAVIGATING, TYPES, DIAGNOSING, DEPENDING, RENAMING, REFACTORING];

impl Scenario {
    pub fn run(self, trial: &mut Trial) {
        match self {
            ColdDefinition => reading::cold_definition(trial),
            ColdByName => reading::cold_by_name(trial),
            ColdReferences => reading::cold_references(trial),
            Outline => reading::symbols(trial, json!({})),
            WorkspaceSymbols => reading::symbols(trial, json!({ "scope": "workspace", "query": NAME })),
            Hover => reading::hover(trial),
            Implementation => reading::leads(trial, "lsp_goto_implementation", "method", "implementation"),
            TypeDefinition => reading::leads(trial, "lsp_goto_type_definition", "value", "type"),
            Callers => reading::calls(trial, "incoming", "definition", "caller"),
            Callees => reading::calls(trial, "outgoing", "caller", "definition"),
            ReadSymbol => reading::read_symbol(trial),
            ClosedFiles => reading::closed_files(trial),
            ColdDependency => diagnosing::closed_dependency(trial),
            Diagnostics => diagnosing::come_and_go(trial),
            Breakage => diagnosing::open_dependency(trial),
            AfterEdit => diagnosing::after_edit(trial),
            PrepareRename => writing::prepare_rename(trial),
            Rename => writing::rename(trial),
            Collision => writing::collision(trial),
            CodeAction => writing::code_action(trial),
            Format => writing::format(trial),
            MoveFile => writing::move_file(trial),
            ColdCheck => diagnosing::check(trial),
        }
    }

    pub fn is_unsupported(self, trial: &mut Trial) {
        let path = trial.row.sample.mistake.0;
        let (file, position) = (json!({ "filePath": path }), at(path, 1, 0));
        let (tool, arguments) = match self {
            ColdDefinition => ("lsp_goto_definition", position),
            ColdReferences => ("lsp_find_references", position),
            Outline => ("lsp_symbols", file),
            WorkspaceSymbols => ("lsp_symbols", with(file, json!({ "scope": "workspace", "query": NAME }))),
            Hover => ("lsp_hover", position),
            Implementation => ("lsp_goto_implementation", position),
            TypeDefinition => ("lsp_goto_type_definition", position),
            Callers => ("lsp_calls", position),
            PrepareRename => ("lsp_prepare_rename", position),
            Rename => ("lsp_rename", with(position, json!({ "newName": "salute" }))),
            CodeAction => ("lsp_code_actions", file),
            Format => ("lsp_format", file),
            MoveFile => ("lsp_move_file", with(file, json!({ "newPath": format!("moved/{path}") }))),
            _ => panic!("{self:?} is not one feature of a server"),
        };
        trial.client().fails("unsupported", tool, arguments);
        trial.assert_files(|text| text);
    }
}
