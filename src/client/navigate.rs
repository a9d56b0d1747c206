//! Questions about the symbol at a position.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use lsp_types::request::{self, Request as _};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::answer::{Call, Location};
use super::capabilities::Feature;
use super::documents::Document;
use super::lease::{Lease, Reach};
use super::locate::{Locator, WireLocation};
use super::symbols::WireSymbol;
use crate::config::catalogue::ChangeDelivery;
use crate::error::Result;
use crate::fate::Caveat;
use crate::workspace::text::Span;
use crate::workspace::words::word_at;

/// A tree of calls grows exponentially with its depth.
const MAX_EXPANDED_CALLS: usize = 500;

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Incoming,
    Outgoing,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WireCall {
    #[serde(alias = "from")]
    to: Value,
    #[serde(default)]
    from_ranges: Vec<Span>,
}

#[derive(Deserialize)]
struct Hover<'a> {
    #[serde(borrow)]
    contents: &'a RawValue,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Markup {
    Plain(String),
    Marked { language: Option<String>, value: String },
}

impl Lease<'_> {
    /// Definitions, implementations or type definitions.
    pub fn go_to(&self, feature: Feature, document: &Document, offset: usize) -> Result<Vec<Location>> {
        let searches = feature == Feature::IMPLEMENTATION;
        if searches {
            self.reveal_word(document, offset)?;
        }
        // A server that parses file by file needs its index to get from a declaration to the body.
        let reach = if searches || self.server.spec.changes == ChangeDelivery::Parse {
            Reach::Project
        } else {
            Reach::File
        };
        let mut found = self.locations(reach, feature, &self.at(document, offset))?;
        if let Some(word) = word_at(document.text.as_str(), offset) {
            found.iter_mut().for_each(|each| each.narrow_to(&document.text.as_str()[word.clone()]));
        }
        Ok(found)
    }

    pub fn references(
        &self,
        document: &Document,
        offset: usize,
        include_declaration: bool,
    ) -> Result<Vec<Location>> {
        self.reveal_word(document, offset)?;
        let mut all = Vec::new();
        self.in_every_build(document, offset, |document, offset| {
            let mut params = self.at(document, offset);
            params["context"] = json!(lsp_types::ReferenceContext { include_declaration });
            let found = self.locations(Reach::Project, Feature::REFERENCES, &params)?;
            let files = found.chunk_by(|a, b| Arc::ptr_eq(&a.path, &b.path)).map(|same| &*same[0].path);
            let reached = files.chain([&*document.path]).map(Path::to_owned).collect();
            if all.is_empty() {
                all = found;
            } else {
                all.extend(found);
                all.sort_unstable();
                all.dedup();
            }
            Ok(reached)
        })?;
        let text = document.text.as_str();
        if let Some(word) = word_at(text, offset) {
            let is_found = |path: &Path, line| {
                all.binary_search_by(|each: &Location| (&*each.path, each.line).cmp(&(path, line))).is_ok()
            };
            self.note_unseen(&text[word], &is_found)?;
        }
        Ok(all)
    }

    pub(super) fn reveal_word(&self, document: &Document, offset: usize) -> Result<()> {
        let text = document.text.as_str();
        word_at(text, offset).map_or(Ok(()), |word| self.reveal(&text[word]))
    }

    fn locations(&self, reach: Reach, feature: Feature, params: &Value) -> Result<Vec<Location>> {
        self.located(|locator| {
            let reply = self.ask(reach, feature.method, params.clone())?;
            Ok(locator.locate_all(self.decode_list::<WireLocation>(reply.json())?))
        })
    }

    /// Markdown, or empty.
    pub fn hover(&self, document: &Document, offset: usize) -> Result<String> {
        let reply = self.ask(Reach::File, Feature::HOVER.method, self.at(document, offset))?;
        let Some(hover) = self.decode::<Option<Hover>>(reply.json())? else { return Ok(String::new()) };
        let parts = self.decode_list(hover.contents.get())?.into_iter().map(|part| match part {
            Markup::Marked { language: Some(language), value } => format!("```{language}\n{value}\n```"),
            Markup::Plain(value) | Markup::Marked { value, .. } => value.trim().to_owned(),
        });
        Ok(parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n"))
    }

    pub fn calls(
        &self,
        document: &Document,
        offset: usize,
        direction: Direction,
        depth: usize,
    ) -> Result<Vec<Call>> {
        self.located(|locator| {
            let reply = self.ask(Reach::Project, Feature::CALLS.method, self.at(document, offset))?;
            let mut walk = CallWalk { lease: self, locator, direction, expanded: HashSet::new() };
            let trees =
                self.decode_list::<Value>(reply.json())?.into_iter().map(|item| walk.expand(&item, depth));
            Ok(trees.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
        })
    }
}

struct CallWalk<'a> {
    lease: &'a Lease<'a>,
    locator: &'a Locator<'a>,
    direction: Direction,
    /// Each function's calls are listed once for a depth, which also ends recursion.
    expanded: HashSet<(String, usize)>,
}

impl CallWalk<'_> {
    fn expand(&mut self, item: &Value, depth: usize) -> Result<Vec<Call>> {
        let (lease, identity) = (self.lease, format!("{}{}", item["uri"], item["selectionRange"]));
        if depth == 0 || self.expanded.iter().any(|(known, levels)| *known == identity && *levels >= depth) {
            return Ok(Vec::new());
        }
        if self.expanded.len() == MAX_EXPANDED_CALLS {
            lease.note(Caveat::partial(format!(
                "The tree was cut after {MAX_EXPANDED_CALLS} functions. Ask with a smaller depth."
            )));
            return Ok(Vec::new());
        }
        self.expanded.insert((identity, depth));
        let own = WireSymbol::deserialize(item).map_err(|cause| lease.malformed(cause))?;
        let own_file = own.uri().and_then(|uri| self.locator.file(uri));
        // Some servers answer only for open files.
        let _open = own_file
            .as_ref()
            .filter(|file| file.text.is_some())
            .map(|file| lease.open(&file.path))
            .transpose()?;
        let method = match self.direction {
            Direction::Incoming => {
                lease.reveal(own.bare_name()).map(|()| request::CallHierarchyIncomingCalls::METHOD)?
            }
            Direction::Outgoing => request::CallHierarchyOutgoingCalls::METHOD,
        };
        let reply = lease.ask(Reach::Project, method, json!({ "item": item }))?;
        let mut found: Vec<(Call, Value)> = Vec::new();
        for WireCall { to: other, from_ranges } in lease.decode_list(reply.json())? {
            let wire = WireSymbol::deserialize(&other).map_err(|cause| lease.malformed(cause))?;
            let Some(file) = wire.uri().and_then(|uri| self.locator.file(uri)) else { continue };
            let caller = if self.direction == Direction::Incoming { Some(&file) } else { own_file.as_ref() };
            let sites = caller
                .into_iter()
                .flat_map(|caller| from_ranges.iter().map(|span| self.locator.locate(caller, *span)))
                .collect();
            found.push((
                Call { symbol: wire.to_symbol(self.locator, &file, None), sites, calls: Vec::new() },
                other,
            ));
        }
        found.sort_unstable_by(|(a, _), (b, _)| a.symbol.at.cmp(&b.symbol.at));
        found.dedup_by(|(next, _), (kept, _)| {
            let same = next.symbol.at == kept.symbol.at;
            kept.sites.extend(next.sites.drain(..if same { next.sites.len() } else { 0 }));
            same
        });
        let complete = |(mut call, item): (Call, Value)| {
            call.sites.sort_unstable();
            call.sites.dedup();
            Ok(Call { calls: self.expand(&item, depth - 1)?, ..call })
        };
        found.into_iter().map(complete).collect()
    }
}
