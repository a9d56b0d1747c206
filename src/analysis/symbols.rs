//! Searching for symbols, and reading one's source.

use std::cmp::Reverse;
use std::path::Path;

use super::fates::{self, Polled};
use super::target::{Found, Target};
use crate::client::Feature;
use crate::client::answer::{Location, Symbol};
use crate::dialect::{LanguageServer, syntax_of};
use crate::error::{Result, fail};
use crate::session::Job;
use crate::wait::Access;
use crate::workspace::text::Position;
use crate::workspace::words::word_at;

/// The matches in the project of `file`, the best first.
pub fn search_project(job: &Job, file: &Path, query: &str) -> Result<Vec<Symbol>> {
    let found =
        job.ask(file, Feature::SYMBOL_SEARCH, Access::Shared, |server| search(job, server, file, query))?;
    Ok(best_first(found, query))
}

/// The matches in the workspace around `folder`, the best first.
/// Only projects whose text holds the query are asked.
pub fn search_workspace(job: &Job, folder: &Path, query: &str) -> Result<Vec<Symbol>> {
    let wanted = query.rsplit(['.', ':']).next().unwrap_or(query).to_lowercase();
    let files =
        fates::holding(job, &fates::code_files(job, folder)?, |text| text.to_lowercase().contains(&wanted));
    let Polled { answers, obstacle } = fates::poll(
        job,
        files,
        |_| true,
        |server, files| {
            if !server.offers(Feature::SYMBOL_SEARCH) {
                fail!(Unsupported, "{} does not offer workspace symbols", server.name());
            }
            search(job, server, &files[0], query)
        },
    );
    match obstacle {
        Some(cause) if answers.is_empty() => Err(cause),
        _ => Ok(best_first(answers.into_iter().flatten().collect(), query)),
    }
}

fn search(job: &Job, server: &LanguageServer, file: &Path, query: &str) -> Result<Vec<Symbol>> {
    // Some servers know no project until a file of it is open.
    let _open = server.open(file)?;
    let (mut symbols, cut) = server.search_symbols(query)?;
    if let Some(caveat) = cut {
        job.note(caveat);
    }
    symbols.retain(|symbol| symbol.at.path.starts_with(&server.workspace().root));
    Ok(symbols)
}

/// Among equal matches, symbols come before imports of them.
fn best_first(mut symbols: Vec<Symbol>, query: &str) -> Vec<Symbol> {
    let wanted = query.to_lowercase();
    symbols.sort_by_cached_key(|symbol| {
        let name = symbol.bare_name().to_lowercase();
        let merits = [
            symbol.bare_name() == query || symbol.name == query,
            name == wanted,
            name.starts_with(&wanted),
            name.contains(&wanted),
            !syntax_of(&symbol.at.path).begins_import(symbol.at.text.trim_start()),
        ];
        (Reverse(merits), symbol.name.len(), symbol.at.clone())
    });
    symbols
}

pub struct Definition {
    /// Where it states its name.
    pub name: Location,
    /// Its entry in the outline, if it has one.
    pub symbol: Option<Symbol>,
    /// Its whole lines, which are `text`.
    pub lines: Location,
    pub text: String,
}

impl Definition {
    /// Whether it is plainly the symbol's definition, and not a prototype or an import.
    fn has_body(&self) -> bool {
        let is_block = self.symbol.as_ref().is_some_and(|own| own.is_callable() || own.is_type());
        let last_line = self.text.lines().last().unwrap_or_default();
        is_block && self.lines.end_line > self.lines.line && !last_line.contains(';')
    }
}

pub fn definition(job: &Job, target: &Target) -> Result<Found<Option<Definition>>> {
    target.find(job, Feature::DEFINITION, Option::is_none, |server, spot| {
        let text = &spot.document.text;
        let here = match word_at(text.as_str(), spot.offset) {
            Some(word) => source_at(server, &Location::new(spot.document.path.clone(), text, word), false)?,
            None => None,
        };
        if here.as_ref().is_some_and(Definition::has_body) && target.definition.is_none() {
            return Ok(here);
        }
        let definitions = match &target.definition {
            Some(known) => vec![known.clone()],
            None => server.go_to(Feature::DEFINITION, &spot.document, spot.offset)?,
        };
        let mut sources = Vec::new();
        for (index, place) in definitions.iter().enumerate() {
            sources.extend(source_at(server, place, index == 0)?);
        }
        // Asked at a body, some servers lead to its prototype, and others nowhere.
        sources.extend(here);
        Ok(sources.into_iter().min_by_key(|each| Reverse(each.lines.end_line - each.lines.line)))
    })
}

/// The whole lines of the symbol named at `place`. If the outline has none there and `or_its_lines`,
/// the place's own.
fn source_at(server: &LanguageServer, place: &Location, or_its_lines: bool) -> Result<Option<Definition>> {
    let document = server.open(&place.path)?;
    let outline = if server.offers(Feature::OUTLINE) { server.outline(&document)? } else { Vec::new() };
    let named = outline.iter().find(|symbol| symbol.at.start() == place.start()).or_else(|| {
        outline.iter().find(|symbol| {
            or_its_lines
                && symbol.bare_name() == place.spanned()
                && (symbol.lines.0..=symbol.lines.1).contains(&place.line)
        })
    });
    let (mut first, mut last) = match named {
        Some(symbol) => symbol.lines,
        None if or_its_lines => (place.line, place.end_line),
        None => return Ok(None),
    };
    // Overloads, and a getter and its setter, stand one after the other.
    let siblings: Vec<_> =
        outline.iter().filter(|other| named.is_some_and(|symbol| symbol.parents == other.parents)).collect();
    let is_named = |other: &&Symbol| named.is_some_and(|symbol| symbol.at == other.at);
    for other in
        siblings.chunk_by(|a, b| a.name == b.name).find(|run| run.iter().any(is_named)).unwrap_or_default()
    {
        (first, last) = (first.min(other.lines.0), last.max(other.lines.1));
    }
    let text = &document.text;
    while syntax_of(&place.path).continues_after(text.line(last)) {
        last += 1;
    }
    let edge = |line, character| text.offset_of(Position { line, character });
    let lines: Vec<_> = (first..=last).map(|line| text.line(line)).collect();
    Ok(Some(Definition {
        name: named.map_or(place, |symbol| &symbol.at).clone(),
        symbol: named.cloned(),
        lines: Location::new(document.path.clone(), text, edge(first, 0)..edge(last, usize::MAX)),
        text: lines.join("\n"),
    }))
}
