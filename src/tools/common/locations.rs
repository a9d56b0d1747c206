//! The result of the tools that list locations.

use std::sync::Arc;

use serde::Serialize;

use super::call::Call;
use super::filter::hidden_remark;
use super::listing::{entries, put_tests_last, unplaced_remark, with_remarks};
use super::mentions::Mentions;
use super::output::{Body, Output};
use super::page::{Page, PageArgs};
use super::position::PositionArgs;
use super::view::{View, join_lines};
use crate::analysis::audit::Site;
use crate::analysis::navigate;
use crate::analysis::refusal::Outcome;
use crate::analysis::target::{Found, Identifier, Purpose};
use crate::analysis::within::{Placed, Surroundings, Within};
use crate::client::Feature;
use crate::client::answer::Location;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Locations {
    locations: Page<Placed>,
    total: usize,
    /// How many a filter hid.
    #[serde(skip_serializing_if = "Option::is_none")]
    hidden: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    unplaced_files: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    identifiers: Option<Vec<Identifier>>,
    #[serde(flatten)]
    mentions: Option<Mentions>,
    #[serde(skip)]
    noun: &'static str,
    #[serde(skip)]
    if_none: &'static str,
}

impl Locations {
    pub fn new(
        call: &Call,
        mut found: Found<Vec<Location>>,
        page: &PageArgs,
        feature: Feature,
        if_none: &'static str,
    ) -> Locations {
        if call.view.is_for_model() {
            put_tests_last(&mut found.answer, &call.view, |at| &at.path);
        }
        let locations = page.cut(found.answer, call.caller.max_references).map(Placed::nowhere);
        Locations {
            total: locations.total,
            locations,
            identifiers: found.identifiers,
            hidden: None,
            unplaced_files: None,
            mentions: None,
            noun: feature.title,
            if_none,
        }
    }

    /// Names the symbol around each location on the page, unless the caller would not see it.
    pub fn place(&mut self, call: &Call, read: &[Site]) {
        if call.caller.shell.as_ref().is_some_and(|shell| !shell.json) {
            return;
        }
        let surroundings =
            Surroundings::of(&call.job, self.locations.items.iter().map(|each| &each.at), read);
        for each in &mut self.locations.items {
            each.within = surroundings.within(&each.at);
        }
        self.unplaced_files = Some(surroundings.missed);
    }

    pub fn with(self, mentions: Mentions, hidden: usize) -> Locations {
        Locations { mentions: Some(mentions), hidden: Some(hidden), ..self }
    }

    /// Where `feature` leads from a position.
    pub fn go_to(
        call: &Call,
        at: &PositionArgs,
        page: &PageArgs,
        feature: Feature,
        if_none: &'static str,
    ) -> Outcome<Locations> {
        let found = navigate::go_to(&call.job, &at.target(call, Purpose::Read)?, feature)?;
        Ok(Locations::new(call, found, page, feature, if_none))
    }

    fn hidden_remark(&self) -> Option<String> {
        hidden_remark(self.hidden?, "location")
    }

    fn plain_text(&self, view: &View) -> String {
        let by_file = self.locations.items.chunk_by(|a, b| Arc::ptr_eq(&a.at.path, &b.at.path));
        let lines = by_file.flat_map(|same_file| {
            let path = view.path(&same_file[0].at.path);
            same_file.iter().map(move |Placed { at, .. }| {
                format!("{path}:{}{}", view.position(at.start()), view.source_line(": ", at))
            })
        });
        self.locations.text(view, self.noun, self.if_none, lines)
    }

    fn compact_text(&self, view: &View) -> String {
        let listing = entries(&self.locations.items, view).concat();
        let text =
            self.locations.text(view, self.noun, self.if_none, listing.lines().skip(1).map(str::to_owned));
        with_remarks(text, self.unplaced_files.and_then(unplaced_remark))
    }
}

impl Output for Locations {
    fn text(&self, view: &View) -> String {
        let is_lone = matches!(self.locations.items[..], [Placed { within: Within::Unknown, .. }]);
        let text = if view.context && !is_lone { self.compact_text(view) } else { self.plain_text(view) };
        // A shell gets it as a remark.
        if view.caller.shell.is_some() { text } else { with_remarks(text, self.hidden_remark()) }
    }

    fn is_empty(&self) -> bool {
        self.locations.items.is_empty()
    }

    fn print(&self, view: &View) -> Body {
        Body::Lines(join_lines(self.locations.items.iter().map(|each| view.painted_location(&each.at))))
    }

    fn remarks(&self, _: &View) -> Vec<String> {
        self.locations.remarks().into_iter().chain(self.hidden_remark()).collect()
    }
}
