//! Mentions in words, and the argument that settles the unresolved ones.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::json;
use serde_json::value::RawValue;

use super::arguments::Argument;
use super::call::Call;
use super::view::View;
use crate::analysis::audit::{Audit, Kind, Mention};
use crate::analysis::unresolved::Unresolved;
use crate::client::answer::Location;
use crate::error::{Result, fail};
use crate::fate::Caveat;
use crate::printing::{fold, printable, shorten};
use crate::workspace::paths;

const MAX_LISTED_LINES: usize = 20;
const MAX_LINE_CHARACTERS: usize = 120;
const MAX_ADVICE: usize = 2;

/// The fields that an audit adds to a result.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Mentions {
    mentions: Vec<Mention>,
    mention_counts: BTreeMap<Kind, usize>,
}

impl Mentions {
    /// Makes the answer partial if any is unresolved. A `limit` of 0 keeps them all.
    pub fn new(call: &Call, audit: Audit, limit: usize) -> Mentions {
        note_unresolved(call, audit.unresolved(), audit.unexamined, &audit.advice);
        let kinds = [Kind::Unresolved, Kind::String, Kind::Comment, Kind::Text, Kind::Other];
        let mut mention_counts = BTreeMap::from(kinds.map(|kind| (kind, 0)));
        let mut mentions = audit.mentions;
        for mention in &mentions {
            *mention_counts.entry(mention.kind).or_default() += 1;
        }
        if limit > 0 {
            mentions.truncate(limit);
        }
        Mentions { mentions, mention_counts }
    }
}

pub fn note_unresolved(call: &Call, unresolved: &[Mention], unexamined: usize, advice: &[String]) {
    if unresolved.is_empty() {
        return;
    }
    let mut note = may_be_uses(unresolved.len());
    if unexamined > 0 {
        note += &format!(" ({unexamined} were not examined; references with `limit` 0 examines all)");
    }
    let places = unresolved.iter().map(|each| each.site.location());
    note += &format!(": {}", lines(places, unresolved.len(), &call.view).join(" | "));
    call.job.note(Caveat::partial(note + &advise(advice, " | ")));
}

pub fn may_be_uses(count: usize) -> String {
    match count {
        1 => "1 mention may be a use, and no server can tell".to_owned(),
        _ => format!("{count} mentions may be uses, and no server can tell"),
    }
}

/// `path:line: text` for each of the first lines that `count` places are on,
/// and then how many places are left.
pub fn lines(places: impl Iterator<Item = Location>, count: usize, view: &View) -> Vec<String> {
    let mut lines = Vec::new();
    for (done, at) in places.enumerate() {
        let text = shorten(at.text.trim(), MAX_LINE_CHARACTERS);
        let line = format!("{}:{}: {}", view.path(&at.path), at.line, printable(&text));
        if lines.last() == Some(&line) {
            continue;
        }
        if lines.len() == MAX_LISTED_LINES {
            lines.push(format!("and {} more", count - done));
            break;
        }
        lines.push(line);
    }
    lines
}

pub fn advise(advice: &[String], separator: &str) -> String {
    advice.iter().take(MAX_ADVICE).map(|each| format!("{separator}{}", fold(each))).collect()
}

/// `unresolved`, as it is given.
pub struct UnresolvedArg(Vec<String>);

impl Argument for UnresolvedArg {
    fn schema() -> serde_json::Value {
        json!({ "anyOf": [{ "type": "string" }, { "type": "array", "items": { "type": "string" } }] })
    }

    fn expected() -> String {
        "refuse, change, keep, or a list of path:line".into()
    }

    fn read(json: Box<RawValue>) -> Option<UnresolvedArg> {
        Vec::read(json).map(UnresolvedArg)
    }
}

impl UnresolvedArg {
    pub fn resolve(&self, call: &Call) -> Result<Unresolved> {
        if let [word] = &self.0[..] {
            match word.trim().to_lowercase().as_str() {
                "refuse" => return Ok(Unresolved::Refuse),
                "change" => return Ok(Unresolved::Change),
                "keep" => return Ok(Unresolved::Keep),
                _ => {}
            }
        }
        let mut lines = Vec::new();
        for list in &self.0 {
            // A comma separates two places only if it follows a line number.
            let mut place = String::new();
            for piece in list.split_inclusive(',') {
                place.push_str(piece);
                let parts = place.trim_end_matches(',').trim().rsplit_once(':');
                if let Some((path, Ok(line))) = parts.map(|(path, line)| (path, line.parse())) {
                    lines.push((paths::real(&call.named_path(path)), line));
                    place.clear();
                }
            }
            if !place.is_empty() {
                fail!(BadRequest, "`unresolved` must be {}, not {}", Self::expected(), shorten(&place, 80));
            }
        }
        Ok(Unresolved::Lines(lines))
    }
}
