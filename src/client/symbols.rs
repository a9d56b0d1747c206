//! Outlines and symbol searches, in each shape that servers give them.

use serde::Deserialize;
use serde_json::json;

use super::answer::{Location, Symbol};
use super::capabilities::Feature;
use super::documents::Document;
use super::lease::{Lease, Reach};
use super::locate::{File, Locator};
use crate::error::Result;
use crate::fate::Caveat;
use crate::workspace::paths::to_uri;
use crate::workspace::text::{Span, Text};
use crate::workspace::words::{is_word_char, mentions};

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

impl Symbol {
    /// The name as it stands in the source.
    pub fn bare_name(&self) -> &str {
        bare_name(&self.name)
    }
}

/// `Parse` for `(*Parser).Parse`, `Parser::Parse` or `Parse(String)`.
fn bare_name(name: &str) -> &str {
    let head = name
        .char_indices()
        .skip(1)
        .find(|(_, next)| matches!(next, '(' | '<'))
        .map_or(name, |(at, _)| &name[..at]);
    head.rsplit(['.', ':']).next().filter(|last| !last.is_empty()).unwrap_or(name).trim()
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
            at = find_name(text, text.offset_of(at.start())..end, self.bare_name())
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
        self.children
            .iter()
            .flatten()
            .for_each(|child| child.flatten_into(symbols, locator, file, Some(&symbol)));
        symbols.push(symbol);
    }
}

/// Where a definition states its name, passing over its comments and decorators.
fn find_name(text: &Text, definition: std::ops::Range<usize>, name: &str) -> Option<std::ops::Range<usize>> {
    let source = &text.as_str()[definition.clone()];
    let is_code = |at: &usize| {
        let before = source[..*at].rsplit('\n').next().unwrap_or_default().trim_start();
        let decorates =
            before.starts_with('@') && before[1..].chars().all(|next| is_word_char(next) || next == '.');
        !decorates && !["//", "/*", "* ", "# ", "#[", "--"].iter().any(|mark| before.starts_with(mark))
    };
    let at =
        definition.start + mentions(source, name).find(is_code).or_else(|| mentions(source, name).next())?;
    Some(at..at + name.len())
}

impl Lease<'_> {
    /// In source order, members included.
    pub fn outline(&self, document: &Document) -> Result<Vec<Symbol>> {
        self.located(|locator| {
            let reply = self.ask(
                Reach::File,
                Feature::OUTLINE.method,
                json!({ "textDocument": document.identifier() }),
            )?;
            let mut symbols = Vec::new();
            if let Some(file) = locator.file(&to_uri(&document.path)) {
                self.decode_list::<WireSymbol>(reply.json())?
                    .iter()
                    .for_each(|each| each.flatten_into(&mut symbols, locator, &file, None));
            }
            Ok(in_order(symbols))
        })
    }

    /// The symbols that the server matches with `query`, and whether it may have cut the list.
    pub fn search_symbols(&self, query: &str) -> Result<(Vec<Symbol>, Option<Caveat>)> {
        self.reveal_matches(query)?;
        self.located(|locator| {
            let reply = self.ask(
                Reach::Project,
                Feature::SYMBOL_SEARCH.method,
                json!(lsp_types::WorkspaceSymbolParams { query: query.to_owned(), ..Default::default() }),
            )?;
            let mut found = self.decode_list::<WireSymbol>(reply.json())?;
            // Servers put the best matches first, so a cut among loose matches loses nothing that was meant.
            let wanted = query.to_lowercase();
            let all_close = found.last().is_some_and(|last| last.name.to_lowercase().contains(&wanted));
            let cut = self.server.spec.symbol_cap.filter(|cap| found.len() >= *cap && all_close);
            let caveat = cut.map(|cap| {
                Caveat::partial(format!(
                    "{} lists at most {cap} symbols. Use a longer query.",
                    self.server.name()
                ))
            });
            found.sort_unstable_by(|a, b| a.uri().cmp(&b.uri()));
            let symbols = found
                .iter()
                .filter_map(|each| Some(each.to_symbol(locator, &locator.file(each.uri()?)?, None)));
            Ok((in_order(symbols.collect()), caveat))
        })
    }
}

fn in_order(mut symbols: Vec<Symbol>) -> Vec<Symbol> {
    symbols.sort_by(|a, b| {
        (&a.at.path, a.at.start(), a.parents.len()).cmp(&(&b.at.path, b.at.start(), b.parents.len()))
    });
    symbols.dedup_by(|a, b| a.name == b.name && a.at == b.at);
    symbols
}
