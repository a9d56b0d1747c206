//! Call hierarchies.

use std::collections::HashMap;

use lsp_types::CallHierarchyPrepareParams;
use lsp_types::request::{self, CallHierarchyPrepare};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::locate::{Locator, located};
use super::symbols::WireSymbol;
use crate::client::answer::{Call, Location};
use crate::client::documents::Document;
use crate::client::lease::Lease;
use crate::client::ready::Reach;
use crate::client::wire::{List, WithOriginal, question};
use crate::error::Result;
use crate::fate::Caveat;
use crate::workspace::text::Span;

/// A tree of calls grows exponentially with its depth.
const MAX_EXPANDED_CALLS: usize = 500;

question!(CallHierarchyPrepare => List<Item>);
question!(IncomingCalls, request::CallHierarchyIncomingCalls::METHOD, ItemParams => List<WireCall>);
question!(OutgoingCalls, request::CallHierarchyOutgoingCalls::METHOD, ItemParams => List<WireCall>);

type Item = WithOriginal<WireSymbol>;

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Incoming,
    Outgoing,
}

/// The item goes back as it came, since `lsp-types` would reject some and drop fields of others.
#[derive(Deserialize, Serialize)]
struct ItemParams {
    item: Box<RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WireCall {
    #[serde(alias = "from")]
    to: Item,
    #[serde(default)]
    from_ranges: Vec<Span>,
}

/// `prepare_search` runs before the callers of a function are asked for, and is given its name.
pub fn calls(
    lease: &Lease,
    document: &Document,
    offset: usize,
    direction: Direction,
    depth: usize,
    prepare_search: &dyn Fn(&str) -> Result<()>,
) -> Result<Vec<Call>> {
    located(lease, |locator| {
        let params = CallHierarchyPrepareParams {
            text_document_position_params: lease.at(document, offset),
            work_done_progress_params: Default::default(),
        };
        let mut walk = CallWalk { lease, locator, direction, prepare_search, expanded: HashMap::new() };
        let mut calls = Vec::new();
        for item in lease.ask::<CallHierarchyPrepare>(Reach::Project, params)?.read(lease)?.0 {
            calls.extend(walk.expand(&item, depth)?);
        }
        Ok(calls)
    })
}

struct CallWalk<'a> {
    lease: &'a Lease<'a>,
    locator: &'a Locator<'a>,
    direction: Direction,
    prepare_search: &'a dyn Fn(&str) -> Result<()>,
    /// To what depth each function's calls have been listed. None is listed twice, which also ends recursion.
    expanded: HashMap<Location, usize>,
}

impl CallWalk<'_> {
    fn expand(&mut self, function: &Item, depth: usize) -> Result<Vec<Call>> {
        if depth == 0 {
            return Ok(Vec::new());
        }
        let Some(file) = function.item.uri().and_then(|uri| self.locator.file(uri)) else {
            return Ok(Vec::new());
        };
        let place = function.item.to_symbol(self.locator, &file, None).at;
        if self.expanded.get(&place).is_some_and(|listed| *listed >= depth) {
            return Ok(Vec::new());
        }
        if self.expanded.len() >= MAX_EXPANDED_CALLS {
            let reason =
                format!("The tree was cut after {MAX_EXPANDED_CALLS} functions. Ask with a smaller depth.");
            self.lease.note(Caveat::partial(reason));
            return Ok(Vec::new());
        }
        self.expanded.insert(place, depth);
        // Some servers answer only for open files.
        let _open = if file.text.is_some() { Some(self.lease.open(&file.path)?) } else { None };

        let mut found: Vec<(Call, Item)> = Vec::new();
        for WireCall { to: other, from_ranges } in self.ask(function)? {
            let Some(other_file) = other.item.uri().and_then(|uri| self.locator.file(uri)) else { continue };
            let caller = if self.direction == Direction::Incoming { &other_file } else { &file };
            let sites = from_ranges.iter().map(|span| self.locator.locate(caller, *span)).collect();
            let symbol = other.item.to_symbol(self.locator, &other_file, None);
            found.push((Call { symbol, sites, calls: Vec::new() }, other));
        }
        found.sort_by(|(a, _), (b, _)| a.symbol.at.cmp(&b.symbol.at));
        let mut calls: Vec<Call> = Vec::new();
        for (mut call, item) in found {
            match calls.last_mut() {
                Some(same) if same.symbol.at == call.symbol.at => same.sites.append(&mut call.sites),
                _ => calls.push(Call { calls: self.expand(&item, depth - 1)?, ..call }),
            }
        }
        for call in &mut calls {
            call.sites.sort_unstable();
            call.sites.dedup();
        }
        Ok(calls)
    }

    fn ask(&self, function: &Item) -> Result<Vec<WireCall>> {
        let (lease, params) = (self.lease, ItemParams { item: function.original.clone() });
        Ok(match self.direction {
            Direction::Incoming => {
                (self.prepare_search)(function.item.bare_name())?;
                lease.ask::<IncomingCalls>(Reach::Project, params)?.read(lease)?.0
            }
            Direction::Outgoing => lease.ask::<OutgoingCalls>(Reach::Project, params)?.read(lease)?.0,
        })
    }
}
