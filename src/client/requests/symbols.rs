//! Outlines and symbol searches, in each shape that servers give them.

use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use lsp_types::notification::{DidCloseTextDocument, DidOpenTextDocument};
use lsp_types::request::{DocumentSymbolRequest, WorkspaceSymbolRequest};
use lsp_types::{
    DidCloseTextDocumentParams, DidOpenTextDocumentParams, DocumentSymbolParams, TextDocumentIdentifier,
    TextDocumentItem, Uri, WorkspaceSymbolParams,
};
use serde::Deserialize;

use super::locate::{self, File, Locator, located};
use crate::client::answer::{Location, Symbol, bare_name};
use crate::client::documents::Document;
use crate::client::lease::Lease;
use crate::client::ready::Reach;
use crate::client::wire::{self, List, question};
use crate::config::marks::{marks_of, regions};
use crate::error::Result;
use crate::fate::Caveat;
use crate::wait::lock;
use crate::workspace::text::{Span, Text};
use crate::workspace::words::{is_word_char, mentions};

question!(DocumentSymbolRequest => List<WireSymbol>);
question!(WorkspaceSymbolRequest => List<WireSymbol>);

const KINDS: [&str; 26] = [
    "file",
    "module",
    "namespace",
    "package",
    "class",
    "method",
    "property",
    "field",
    "constructor",
    "enum",
    "interface",
    "function",
    "variable",
    "constant",
    "string",
    "number",
    "boolean",
    "array",
    "object",
    "key",
    "null",
    "enum_member",
    "struct",
    "event",
    "operator",
    "type_parameter",
];

/// A `DocumentSymbol`, `SymbolInformation`, `WorkspaceSymbol` or `CallHierarchyItem`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WireSymbol {
    name: String,
    #[serde(default)]
    kind: usize,
    container_name: Option<String>,
    location: Option<WirePlace>,
    uri: Option<String>,
    range: Option<Span>,
    selection_range: Option<Span>,
    children: Option<Vec<WireSymbol>>,
}

#[derive(Deserialize)]
struct WirePlace {
    uri: String,
    range: Option<Span>,
}

impl WireSymbol {
    pub fn uri(&self) -> Option<&str> {
        self.uri.as_deref().or(self.location.as_ref().map(|place| place.uri.as_str()))
    }

    pub fn bare_name(&self) -> &str {
        bare_name(&self.name)
    }

    pub fn to_symbol(&self, locator: &Locator, file: &File, parent: Option<&Symbol>) -> Symbol {
        let whole = self.range.or(self.location.as_ref().and_then(|place| place.range));
        let extent = locator.locate(file, whole.unwrap_or_default());
        let mut at = self.selection_range.map_or_else(|| extent.clone(), |span| locator.locate(file, span));
        if let Some(text) = file.text.as_deref() {
            let end = if whole.is_some() { text.offset_of(at.end()) } else { text.as_str().len() };
            at = find_name(&file.path, text, text.offset_of(at.start())..end, self.bare_name())
                .map_or(at, |name| Location::new(file.path.clone(), text, name));
        }
        let container = parent
            .map(|parent| parent.name.clone())
            .or_else(|| self.container_name.clone())
            .filter(|name| !name.is_empty());
        let ends_before_line = extent.end_character == 0 && extent.end_line > extent.line;
        Symbol {
            name: self.name.clone(),
            kind: KINDS.get(self.kind.wrapping_sub(1)).copied().unwrap_or("symbol").to_owned(),
            lines: (extent.line.min(at.line), (extent.end_line - usize::from(ends_before_line)).max(at.line)),
            extent: extent.start().min(at.start())..extent.end().max(at.end()),
            parents: parent
                .iter()
                .flat_map(|parent| parent.parents.clone())
                .chain(container.clone())
                .collect(),
            local: parent.is_some_and(|parent| parent.local || parent.is_callable()),
            container,
            at,
        }
    }

    fn flatten_into(
        &self,
        symbols: &mut Vec<Symbol>,
        locator: &Locator,
        file: &File,
        parent: Option<&Symbol>,
    ) {
        let symbol = self.to_symbol(locator, file, parent);
        for child in self.children.iter().flatten() {
            child.flatten_into(symbols, locator, file, Some(&symbol));
        }
        symbols.push(symbol);
    }
}

/// Where a definition states its name, passing over its comments and decorators.
fn find_name(path: &Path, text: &Text, definition: Range<usize>, name: &str) -> Option<Range<usize>> {
    let source = text.as_str().get(definition.clone())?;
    let mut offset = mentions(source, name).next()?;
    if offset > 0 {
        let prose = regions(path, source);
        let annotation = marks_of(path).and_then(|marks| marks.annotation);
        let is_declared = |at: &usize| {
            let before = source[..*at].trim_end_matches(|last| is_word_char(last) || last == '.');
            prose.at(*at).is_none() && !annotation.is_some_and(|mark| before.ends_with(mark))
        };
        offset = mentions(source, name).find(is_declared).unwrap_or(offset);
    }
    let start = definition.start + offset;
    Some(start..start + name.len())
}

/// In source order, members included.
pub fn outline(lease: &Lease, document: &Document) -> Result<Vec<Symbol>> {
    if let Some(known) = lock(&lease.server.answers).outlines.get(&document.version) {
        return Ok(known);
    }
    let reply =
        lease.ask::<DocumentSymbolRequest>(Reach::File, outline_params(wire::identifier(&document.path)))?;
    let symbols = flatten(lease, &document.path, reply.read(lease)?.0);
    if document.is_sent() && lease.is_predictable() {
        let bytes =
            symbols.iter().map(|each| size_of::<Symbol>() + each.name.len() + each.at.text.len()).sum();
        lock(&lease.server.answers).outlines.keep(document.version, &symbols, bytes);
    }
    Ok(symbols)
}

/// As `outline`, going by another text, in which each symbol has the same place as in the document.
pub fn outline_as(lease: &Lease, document: &Document, language: &str, text: String) -> Result<Vec<Symbol>> {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    // In no folder, it imports nothing of the project's, and so is part of no other answer.
    let name = format!("untitled:outline-{}", COUNT.fetch_add(1, Ordering::Relaxed));
    let uri: Uri = name.parse().map_err(|cause| lease.malformed(cause))?;
    let (channel, identifier) = (&lease.server.channel, TextDocumentIdentifier::new(uri.clone()));
    let text_document = TextDocumentItem::new(uri, language.to_owned(), 0, text);
    channel.notify::<DidOpenTextDocument>(DidOpenTextDocumentParams { text_document });
    let reply = lease.request::<DocumentSymbolRequest>(outline_params(identifier.clone()));
    channel.notify::<DidCloseTextDocument>(DidCloseTextDocumentParams { text_document: identifier });
    Ok(flatten(lease, &document.path, reply?.read(lease)?.0))
}

fn outline_params(text_document: TextDocumentIdentifier) -> DocumentSymbolParams {
    DocumentSymbolParams {
        text_document,
        work_done_progress_params: Default::default(),
        partial_result_params: Default::default(),
    }
}

pub fn flatten(lease: &Lease, path: &Path, tree: Vec<WireSymbol>) -> Vec<Symbol> {
    let (locator, mut symbols) = (Locator::new(lease), Vec::new());
    if let Some(file) = locate::file(lease, path.to_owned()) {
        for symbol in &tree {
            symbol.flatten_into(&mut symbols, &locator, &file, None);
        }
    }
    in_order(symbols)
}

/// The symbols that the server matches with `query`, and whether it may have cut the list.
pub fn search(lease: &Lease, query: &str) -> Result<(Vec<Symbol>, Option<Caveat>)> {
    located(lease, |locator| {
        let params = WorkspaceSymbolParams { query: query.to_owned(), ..Default::default() };
        let mut found = lease.ask::<WorkspaceSymbolRequest>(Reach::Project, params)?.read(lease)?.0;
        // Servers put the best matches first, so a cut among loose matches loses nothing that was meant.
        let wanted = query.to_lowercase();
        let all_close = found.last().is_some_and(|last| last.name.to_lowercase().contains(&wanted));
        let caveat = match lease.server.spec.symbol_cap {
            Some(cap) if found.len() >= cap && all_close => {
                let name = lease.server.name();
                Some(Caveat::partial(format!("{name} lists at most {cap} symbols. Use a longer query.")))
            }
            _ => None,
        };
        found.sort_unstable_by(|a, b| a.uri().cmp(&b.uri()));
        let symbols =
            found.iter().filter_map(|each| Some(each.to_symbol(locator, &locator.file(each.uri()?)?, None)));
        Ok((in_order(symbols.collect()), caveat))
    })
}

fn in_order(mut symbols: Vec<Symbol>) -> Vec<Symbol> {
    symbols.sort_by(|a, b| {
        (&a.at.path, a.at.start(), a.parents.len()).cmp(&(&b.at.path, b.at.start(), b.parents.len()))
    });
    symbols.dedup_by(|a, b| a.name == b.name && a.at == b.at);
    symbols
}
