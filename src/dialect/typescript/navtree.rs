//! A closed file's outline, from tsserver's navigation tree.
//!
//! The wrappers outline only open files, and have each open file checked again after every change.

use serde::Deserialize;
use serde_json::{Value, json};

use super::tsserver::{self, LineAndOffset};
use crate::client::Lease;
use crate::client::answer::Symbol;
use crate::client::requests::diagnostics::Subject;
use crate::client::requests::symbols;
use crate::error::Result;
use crate::workspace::text::Span;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    text: String,
    kind: String,
    /// One for each of its declarations.
    spans: Vec<TextSpan>,
    name_span: Option<TextSpan>,
    #[serde(default)]
    child_items: Vec<Entry>,
}

#[derive(Clone, Copy, Deserialize)]
struct TextSpan {
    start: LineAndOffset,
    end: LineAndOffset,
}

impl TextSpan {
    fn span(self) -> Span {
        Span { start: self.start.point(), end: self.end.point() }
    }

    fn lies_in(self, outer: Option<TextSpan>) -> bool {
        let start = self.start.point();
        outer.map(TextSpan::span).is_none_or(|outer| (outer.start..=outer.end).contains(&start))
    }
}

/// The file must be in a loaded project.
pub fn outline(lease: &Lease, subject: &Subject) -> Result<Vec<Symbol>> {
    let top: Entry = tsserver::ask(lease, "navtree", json!({ "file": subject.path.to_string_lossy() }))?;
    let tree = serde_json::from_value(members(&top, None).into()).map_err(|cause| lease.malformed(cause))?;
    Ok(symbols::flatten(lease, &subject.path, tree))
}

/// The entry's members within one of its declarations, in LSP's shape.
fn members(entry: &Entry, declaration: Option<TextSpan>) -> Vec<Value> {
    let mut found = Vec::new();
    for member in entry.child_items.iter().filter(|member| member.kind != "alias") {
        for whole in member.spans.iter().filter(|span| span.lies_in(declaration)) {
            let children = members(member, Some(*whole));
            if children.is_empty() && member.text.starts_with('<') {
                continue;
            }
            let name = member.name_span.filter(|name| name.lies_in(Some(*whole))).unwrap_or(*whole);
            found.push(json!({
                "name": member.text,
                "kind": symbol_kind(&member.kind),
                "range": whole.span(),
                "selectionRange": name.span(),
                "children": children,
            }));
        }
    }
    found
}

fn symbol_kind(kind: &str) -> lsp_types::SymbolKind {
    use lsp_types::SymbolKind as Kind;
    match kind {
        "module" => Kind::MODULE,
        "class" | "local class" => Kind::CLASS,
        "interface" => Kind::INTERFACE,
        "enum" => Kind::ENUM,
        "function" | "local function" => Kind::FUNCTION,
        "constructor" => Kind::CONSTRUCTOR,
        "method" | "getter" | "setter" => Kind::METHOD,
        "property" => Kind::PROPERTY,
        "const" | "enum member" => Kind::CONSTANT,
        _ => Kind::VARIABLE,
    }
}
