//! Call hierarchies.

use std::collections::HashMap;
use std::path::Path;

use lsp_types::CallHierarchyPrepareParams;
use lsp_types::request::{self, CallHierarchyPrepare};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::locate::{File, Locator, located};
use super::symbols::WireSymbol;
use crate::client::answer::{CallNode, Location};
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

/// The direct callers. `prepare_search` runs before they are asked for, and is given the function's name.
pub fn callers(
    lease: &Lease,
    document: &Document,
    offset: usize,
    prepare_search: &dyn Fn(&str) -> Result<()>,
) -> Result<Vec<CallNode>> {
    located(lease, |locator| {
        let mut found = Vec::new();
        for function in functions_at(lease, document, offset)? {
            let Some(file) = file_of(locator, &function) else { continue };
            let _open = open(lease, &file)?;
            prepare_search(function.item.bare_name())?;
            let params = ItemParams { item: function.original.clone() };
            found.extend(lease.ask::<IncomingCalls>(Reach::Project, params)?.read(lease)?.0);
        }
        Ok(merged(locator, found, None).into_iter().map(|(call, _)| call).collect())
    })
}

/// The callees, and theirs down to `depth` for those whose file passes `follows`.
pub fn callees(
    lease: &Lease,
    document: &Document,
    offset: usize,
    depth: usize,
    follows: &dyn Fn(&Path) -> bool,
) -> Result<Vec<CallNode>> {
    located(lease, |locator| {
        let mut walk = CalleeWalk { lease, locator, follows, expanded: HashMap::new() };
        let mut calls = Vec::new();
        for function in functions_at(lease, document, offset)? {
            calls.extend(walk.expand(&function, depth)?);
        }
        Ok(calls)
    })
}

fn functions_at(lease: &Lease, document: &Document, offset: usize) -> Result<Vec<Item>> {
    let params = CallHierarchyPrepareParams {
        text_document_position_params: lease.at(document, offset),
        work_done_progress_params: Default::default(),
    };
    Ok(lease.ask::<CallHierarchyPrepare>(Reach::Project, params)?.read(lease)?.0)
}

fn file_of(locator: &Locator, function: &Item) -> Option<File> {
    locator.file(function.item.uri()?)
}

/// Some servers answer only for open files.
fn open(lease: &Lease, file: &File) -> Result<Option<Document>> {
    if file.text.is_some() { lease.open(&file.path).map(Some) } else { Ok(None) }
}

/// One call for each function, sorted. The sites lie in `caller`, or else in each function's own file.
fn merged(locator: &Locator, wire: Vec<WireCall>, caller: Option<&File>) -> Vec<(CallNode, Item)> {
    let mut found = Vec::new();
    for WireCall { to: other, from_ranges } in wire {
        let Some(file) = file_of(locator, &other) else { continue };
        let sites = from_ranges.iter().map(|span| locator.locate(caller.unwrap_or(&file), *span)).collect();
        let symbol = other.item.to_symbol(locator, &file, None);
        found.push((CallNode { symbol, sites, calls: Vec::new() }, other));
    }
    found.sort_by(|(a, _), (b, _)| a.symbol.at.cmp(&b.symbol.at));
    let mut calls: Vec<(CallNode, Item)> = Vec::new();
    for (mut call, item) in found {
        match calls.last_mut() {
            Some((same, _)) if same.symbol.at == call.symbol.at => same.sites.append(&mut call.sites),
            _ => calls.push((call, item)),
        }
    }
    for (call, _) in &mut calls {
        call.sites.sort_unstable();
        call.sites.dedup();
    }
    calls
}

struct CalleeWalk<'a> {
    lease: &'a Lease<'a>,
    locator: &'a Locator<'a>,
    follows: &'a dyn Fn(&Path) -> bool,
    /// To what depth each function's calls have been listed. None is listed twice, which also ends recursion.
    expanded: HashMap<Location, usize>,
}

impl CalleeWalk<'_> {
    fn expand(&mut self, function: &Item, depth: usize) -> Result<Vec<CallNode>> {
        let Some(file) = file_of(self.locator, function) else { return Ok(Vec::new()) };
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
        let _open = open(self.lease, &file)?;
        let params = ItemParams { item: function.original.clone() };
        let found = self.lease.ask::<OutgoingCalls>(Reach::Project, params)?.read(self.lease)?.0;
        let mut calls = Vec::new();
        for (mut call, callee) in merged(self.locator, found, Some(&file)) {
            if depth > 1 && (self.follows)(&call.symbol.at.path) {
                call.calls = self.expand(&callee, depth - 1)?;
            }
            calls.push(call);
        }
        Ok(calls)
    }
}
