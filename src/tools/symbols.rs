//! `lsp_symbols`.

use std::path::PathBuf;

use serde::Serialize;

use super::common::account::name_files;
use super::common::arguments::{choice, need};
use super::common::call::Call;
use super::common::listing::with_remarks;
use super::common::output::{Body, Output};
use super::common::page::{Page, PageArgs};
use super::common::tool::{Run, tool};
use super::common::view::{View, counted, join_lines};
use crate::analysis::outline::{self, Entry, Outline, Wanted};
use crate::analysis::refusal::Outcome;
use crate::analysis::symbols;
use crate::error::{Result, fail};
use crate::printing::fold;

/// A page of a folder's outline holds this many times the symbols of any other.
const FOLDER_PAGES: usize = 3;

tool! {
    name: "lsp_symbols",
    effect: Reads,
    description: "Outline a file or folder with signatures, or search the workspace for symbols matching \
        `query`. Use before reading files.",
    command: {
        name: "symbols",
        about: "Outline a file or a folder, or search the workspace's symbols.",
        example: "{command_name} src/parser.rs\n{command_name} src --depth 1\n{command_name} --query parse",
        if_bare: "Give a file to outline, a folder, or --query TEXT",
    },
    pub struct Symbols {
        file_path: Option<String> => optional(path),
        scope: Option<ScopeChoice>,
        query: Option<String> => option("part of a name"),
        /// Levels of members
        depth: Option<usize> => option("levels of members to show (default: all, or 0 for a folder)"),
        locals: Option<bool> => switch("also locals, parameters, imports and anonymous functions"),
        page: PageArgs,
    }
}

choice! {
    pub enum ScopeChoice { Document = "document", Workspace = "workspace" }
}

#[derive(Clone, Copy, PartialEq)]
enum Extent {
    File,
    Folder,
    Workspace,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SymbolList {
    symbols: Page<Entry>,
    total: usize,
    /// How many files of a folder `total` does not count.
    files_left: usize,
    #[serde(skip)]
    unlisted: Vec<PathBuf>,
    #[serde(skip)]
    locals: usize,
    #[serde(skip)]
    local_types: usize,
    #[serde(skip)]
    extent: Extent,
}

impl Run for Symbols {
    type Output = SymbolList;

    fn run(self, call: &mut Call) -> Outcome<SymbolList> {
        let query = self.query.as_deref().unwrap_or_default();
        let extent = match (self.scope, self.file_path.as_deref()) {
            (Some(ScopeChoice::Workspace), _) => Extent::Workspace,
            (None, None) if !query.is_empty() => Extent::Workspace,
            (_, Some(given)) if !given.is_empty() && call.path(given).is_dir() => Extent::Folder,
            _ => Extent::File,
        };
        let locals = self.locals == Some(true);
        let is_overview = extent == Extent::Folder && query.is_empty() && !locals;
        let depth = self.depth.unwrap_or(if is_overview { 0 } else { usize::MAX });
        let wanted = Wanted { query, depth, locals };
        let mut limit = call.caller.max_symbols;
        let mut found = match extent {
            Extent::Workspace => search(call, self.file_path.as_deref(), query)?,
            Extent::File => {
                outline::of_file(&call.job, &call.file(&need(self.file_path, "filePath")?)?, &wanted)?
            }
            Extent::Folder => {
                limit = limit.saturating_mul(FOLDER_PAGES);
                let folder = call.path(&need(self.file_path, "filePath")?);
                outline::of_folder(&call.job, &folder, &wanted, self.page.end(limit))?
            }
        };
        let main_first = extent == Extent::File && call.view.is_for_model();
        if main_first {
            found.entries.sort_by_key(detail);
        }
        let mut symbols = self.page.cut(found.entries, limit);
        if main_first {
            symbols.items.sort_by_key(|entry| (entry.symbol.at.start(), entry.level));
        }
        Ok(SymbolList {
            total: symbols.total,
            symbols,
            files_left: found.files_left.len(),
            unlisted: found.files_left,
            locals: found.locals,
            local_types: found.local_types,
            extent,
        })
    }
}

/// What a page leaves out first: values before functions and types, and members before what holds them.
fn detail(entry: &Entry) -> (bool, usize) {
    let is_function = entry.signature.ends_with("=>");
    let is_data = (outline::is_value(&entry.symbol) && !is_function) || entry.symbol.kind == "enum_member";
    (is_data && !entry.signature.starts_with("export "), entry.level)
}

/// A file stands for its project, and a folder for its workspace.
fn search(call: &Call, given: Option<&str>, query: &str) -> Result<Outline> {
    if query.is_empty() {
        fail!(BadRequest, "Missing argument `query`, which a workspace search needs");
    }
    let symbols = match given {
        None => symbols::search_workspace(&call.job, &call.caller.root, query),
        Some(folder) if call.path(folder).is_dir() => {
            symbols::search_workspace(&call.job, &call.path(folder), query)
        }
        Some(file) => symbols::search_project(&call.job, &call.file(file)?, query),
    };
    let entries = symbols?.into_iter().map(|symbol| Entry { symbol, signature: String::new(), level: 0 });
    Ok(Outline { entries: entries.collect(), ..Outline::default() })
}

impl SymbolList {
    /// A line's number and its signature. A member whose holder is not above it names that.
    fn compact_lines(&self, view: &View) -> Vec<String> {
        let mut lines = Vec::new();
        let mut previous: Option<&Entry> = None;
        let mut holders = Vec::<&str>::new();
        for entry @ Entry { symbol, signature, level } in &self.symbols.items {
            let above = previous.replace(entry).filter(|above| above.symbol.at.path == symbol.at.path);
            if above.is_none() && self.extent == Extent::Folder {
                lines.push(view.path(&symbol.at.path));
            }
            holders.truncate(if above.is_some() { *level } else { 0 });
            let mut line = format!("{}{} {}", " ".repeat(*level), symbol.at.line, fold(signature));
            if let Some(container) = &symbol.container
                && *level > 0
                && holders.get(level - 1) != Some(&container.as_str())
            {
                lines.push(format!("{}in {}:", " ".repeat(level - 1), fold(container)));
                holders.resize(level - 1, "");
                holders.push(container);
            }
            holders.push(&symbol.name);
            if signature.is_empty() {
                line += &fold(&symbol.name);
            }
            if lines.last() != Some(&line) {
                lines.push(line);
            }
        }
        lines
    }

    fn omissions(&self, view: &View) -> Vec<String> {
        let mut remarks = Vec::new();
        if self.total == 0 && self.locals > 0 {
            remarks.push(format!(
                "Pass {} to see {}",
                view.argument("locals"),
                counted(self.locals, "local")
            ));
        } else if self.local_types > 0 {
            let types = counted(self.local_types, "type");
            remarks.push(format!("Pass {} to see {types} inside functions", view.argument("locals")));
        }
        if !self.unlisted.is_empty() {
            let files: Vec<_> = self.unlisted.iter().map(PathBuf::as_path).collect();
            remarks.push(format!("Not counted: {}", name_files(&files, view)));
        }
        remarks
    }
}

impl Output for SymbolList {
    fn text(&self, view: &View) -> String {
        let line = |Entry { symbol, .. }: &Entry| {
            format!("{} {} {}", symbol.kind, fold(&symbol.name), view.location(&symbol.at))
        };
        let lines = if view.context && self.extent != Extent::Workspace {
            self.compact_lines(view)
        } else {
            self.symbols.items.iter().map(line).collect()
        };
        let text = self.symbols.text(view, "symbols", "No symbols found", lines.into_iter());
        if view.context || self.extent == Extent::Folder {
            with_remarks(text, self.omissions(view))
        } else {
            text
        }
    }

    fn is_empty(&self) -> bool {
        self.symbols.items.is_empty()
    }

    fn print(&self, view: &View) -> Body {
        let line = |entry: &Entry| match entry.signature.as_str() {
            "" => view.painted_symbol(&entry.symbol, 0),
            signature => format!("{}: {}", view.painted_symbol(&entry.symbol, 0), fold(signature)),
        };
        Body::Lines(join_lines(self.symbols.items.iter().map(line)))
    }

    fn remarks(&self, _: &View) -> Vec<String> {
        self.symbols.remarks()
    }
}
