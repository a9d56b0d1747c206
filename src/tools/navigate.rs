//! Tools that follow a symbol: definitions, references, hover and calls.

use serde::Serialize;

use super::call::{Call, Reply};
use super::table::{DECLARATION, DEPTH, DIRECTION};
use super::target::{Identifier, Spot, Target};
use crate::client::answer::{self, Location};
use crate::client::{Direction, Feature};
use crate::dialect::LanguageServer;
use crate::error::{Result, fail};
use crate::printing::{fold, printable_lines};
use crate::wait::Access;

const MAX_DEPTH: usize = 10;

/// An answer and, if it is empty, the identifiers on the line that was asked about.
#[derive(Serialize)]
pub struct Hinted<T> {
    #[serde(flatten)]
    pub data: T,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub identifiers: Option<Vec<Identifier>>,
}

#[derive(Serialize)]
struct Locations<'a> {
    locations: &'a [Location],
    total: usize,
}

pub fn go_to(call: &Call, feature: Feature, if_empty: &str) -> Result<Reply> {
    let target = Target::of(call)?;
    // Asked at a definition, some servers answer with its declaration.
    let known = target.definition.clone().filter(|_| feature == Feature::DEFINITION);
    list(call, &target, feature, if_empty, |server, spot| {
        known
            .clone()
            .map_or_else(|| server.go_to(feature, &spot.document, spot.offset), |found| Ok(vec![found]))
    })
}

pub fn references(call: &mut Call) -> Result<Reply> {
    let declaration = call.args.get(&DECLARATION).unwrap_or(true);
    let target = Target::of(call)?;
    list(call, &target, Feature::REFERENCES, "No references found", |server, spot| {
        let mut found = server.references(&spot.document, spot.offset, declaration)?;
        for other in &target.overloads {
            let document = server.open(&other.path)?;
            found.extend(server.references(
                &document,
                document.text.offset_of(other.start()),
                declaration,
            )?);
            found.sort_unstable();
            found.dedup();
        }
        Ok(found)
    })
}

fn list(
    call: &Call,
    target: &Target,
    feature: Feature,
    if_empty: &str,
    find: impl Fn(&LanguageServer, &Spot) -> Result<Vec<Location>>,
) -> Result<Reply> {
    let (found, identifiers) = target.ask(call, feature, Access::Shared, |server, spot| {
        let found = find(server, spot)?;
        if feature != Feature::REFERENCES {
            let pool = call.job.workspace_of(&target.file);
            found.iter().for_each(|each| pool.note_pointer(&each.path, &server.launch().root));
        }
        let identifiers = found.is_empty().then(|| spot.identifiers());
        Ok((found, identifiers))
    })?;
    let page = call.page(found, call.caller.max_references, feature.title);
    let output = page.text(if_empty, call.show_all(&page.items));
    call.reply(output, Hinted { data: Locations { locations: &page.items, total: page.total }, identifiers })
}

pub fn hover(call: &mut Call) -> Result<Reply> {
    let hinted = Target::of(call)?.ask(call, Feature::HOVER, Access::Shared, |server, spot| {
        let text = server.hover(&spot.document, spot.offset)?;
        Ok(Hinted {
            identifiers: text.is_empty().then(|| spot.identifiers()),
            data: serde_json::json!({ "text": text }),
        })
    })?;
    let text = printable_lines(hinted.data["text"].as_str().unwrap_or_default());
    call.reply(if text.is_empty() { "No hover information found".to_owned() } else { text }, &hinted)
}

pub fn calls(call: &mut Call) -> Result<Reply> {
    let direction = if call.args.get(&DIRECTION).as_deref() == Some("outgoing") {
        Direction::Outgoing
    } else {
        Direction::Incoming
    };
    let depth = call.args.get(&DEPTH).unwrap_or(1);
    if !(1..=MAX_DEPTH).contains(&depth) {
        fail!(BadRequest, "`depth` must be from 1 to {MAX_DEPTH}");
    }
    let (calls, identifiers) =
        Target::of(call)?.ask(call, Feature::CALLS, Access::Shared, |server, spot| {
            let calls = server.calls(&spot.document, spot.offset, direction, depth)?;
            let identifiers = calls.is_empty().then(|| spot.identifiers());
            Ok((calls, identifiers))
        })?;
    let mut lines = Vec::new();
    draw(call, &calls, 0, &mut lines);
    let output = if lines.is_empty() { "No calls found".to_owned() } else { lines.join("\n") };
    call.reply(output, Hinted { data: serde_json::json!({ "calls": calls }), identifiers })
}

fn draw(call: &Call, calls: &[answer::Call], level: usize, lines: &mut Vec<String>) {
    for each in calls {
        let (symbol, sites) = (
            &each.symbol,
            each.sites
                .iter()
                .map(|site| call.caller.show_position(site.start()).to_string())
                .collect::<Vec<_>>(),
        );
        let sites = if sites.is_empty() { String::new() } else { format!(" (call at {})", sites.join(", ")) };
        let source = each.sites.first().map(|site| call.source_line(": ", site)).unwrap_or_default();
        lines.push(format!(
            "{}{} {} {}{sites}{source}",
            "  ".repeat(level),
            symbol.kind,
            fold(&symbol.name),
            call.show_place(&symbol.at)
        ));
        draw(call, &each.calls, level + 1, lines);
    }
}
