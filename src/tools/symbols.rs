//! `lsp_symbols`.

use serde::Serialize;

use super::common::arguments::{choice, need};
use super::common::call::Call;
use super::common::output::{Body, Output};
use super::common::page::{Page, PageArgs};
use super::common::tool::{Run, tool};
use super::common::view::{View, join_lines};
use crate::analysis::refusal::Outcome;
use crate::analysis::symbols;
use crate::client::answer::Symbol;
use crate::error::{Result, fail};
use crate::printing::fold;

tool! {
    name: "lsp_symbols",
    effect: Reads,
    description: "Outline a file, or search the workspace for symbols matching `query`.",
    command: {
        name: "symbols",
        about: "Outline a file, or search the workspace's symbols.",
        example: "{command_name} src/parser.rs\n{command_name} --query parse",
        if_bare: "Give a file to outline, or --query TEXT",
    },
    pub struct Symbols {
        file_path: Option<String> => optional(file),
        scope: Option<ScopeChoice>,
        query: Option<String> => option("part of a name"),
        page: PageArgs,
    }
}

choice! {
    pub enum ScopeChoice { Document = "document", Workspace = "workspace" }
}

#[derive(Serialize)]
pub struct SymbolList {
    symbols: Page<Symbol>,
    total: usize,
}

impl Run for Symbols {
    type Output = SymbolList;

    fn run(self, call: &mut Call) -> Outcome<SymbolList> {
        let query = self.query.as_deref().unwrap_or_default();
        let in_workspace = match self.scope {
            Some(scope) => scope == ScopeChoice::Workspace,
            None => self.file_path.is_none() && !query.is_empty(),
        };
        let found = if in_workspace {
            search(call, self.file_path.as_deref(), query)?
        } else {
            symbols::outline(&call.job, &call.file(&need(self.file_path, "filePath")?)?, query)?
        };
        let symbols = self.page.cut(found, call.caller.max_symbols);
        Ok(SymbolList { total: symbols.total, symbols })
    }
}

/// A file stands for its project, and a folder for its workspace.
fn search(call: &Call, given: Option<&str>, query: &str) -> Result<Vec<Symbol>> {
    if query.is_empty() {
        fail!(BadRequest, "Missing argument `query`, which a workspace search needs");
    }
    match given {
        None => symbols::search_workspace(&call.job, &call.caller.root, query),
        Some(folder) if call.path(folder).is_dir() => {
            symbols::search_workspace(&call.job, &call.path(folder), query)
        }
        Some(file) => symbols::search_project(&call.job, &call.file(file)?, query),
    }
}

impl Output for SymbolList {
    fn text(&self, view: &View) -> String {
        let line =
            |symbol: &Symbol| format!("{} {} {}", symbol.kind, fold(&symbol.name), view.location(&symbol.at));
        self.symbols.text(view, "symbols", "No symbols found", self.symbols.items.iter().map(line))
    }

    fn is_empty(&self) -> bool {
        self.symbols.items.is_empty()
    }

    fn print(&self, view: &View) -> Body {
        Body::Lines(join_lines(self.symbols.items.iter().map(|symbol| view.painted_symbol(symbol, 0))))
    }

    fn remarks(&self, _: &View) -> Vec<String> {
        self.symbols.remarks()
    }
}
