//! `lsp_inspect`.
//!
//! What must hold: the text, with the notes that are added to it, stays within the budget. Each part gets
//! an equal share of that, and what a short part does not need goes to the others.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;

use super::common::account;
use super::common::call::Call;
use super::common::listing::{entries, numbered, unfolded_lines, unplaced_remark};
use super::common::mentions::may_be_uses;
use super::common::output::Output;
use super::common::position::PositionArgs;
use super::common::tool::{Run, tool};
use super::common::view::View;
use crate::analysis::audit::Audit;
use crate::analysis::inspection::{self, Inspection};
use crate::analysis::refusal::Outcome;
use crate::analysis::target::{Found, Identifier, Purpose};
use crate::analysis::within::{Placed, Surroundings};
use crate::client::answer::Location;
use crate::dialect::reading;
use crate::fate::Caveat;
use crate::printing::{fold, printable, shorten};

const DEFAULT_BUDGET: usize = 6000;
/// Room for the headings, and for the lines that say what is left out.
const FRAME: usize = 480;
const MAX_PROSE_CHARACTERS: usize = 400;

tool! {
    name: "lsp_inspect",
    effect: Reads,
    description: "Call before changing a symbol: its signature, docs, source, users, overrides and tests.",
    command: {
        name: "inspect",
        about: "Show a symbol's documentation, source, users, implementations and tests.",
        example: "{command_name} Parser.parse --budget 2000",
    },
    pub struct Inspect {
        at: PositionArgs => target,
        /// Most characters, default 6000
        budget: Option<usize> => option("the most characters to print (default: 6000; 0 for no limit)"),
    }
}

/// It holds what the text shows.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    documentation: String,
    source: String,
    location: Option<Location>,
    users: Vec<Placed>,
    implementations: Vec<Placed>,
    tests: Vec<Placed>,
    unresolved: Vec<Placed>,
    /// Lines of the documentation and the source, and locations of the others.
    left_out: BTreeMap<&'static str, usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    identifiers: Option<Vec<Identifier>>,
    #[serde(skip)]
    text: String,
}

/// A part of the report that lists locations.
struct List {
    key: &'static str,
    title: &'static str,
    /// The first ones, which may be shown.
    locations: Vec<Placed>,
    total: usize,
}

impl Run for Inspect {
    type Output = Report;

    fn run(self, call: &mut Call) -> Outcome<Report> {
        let budget = match self.budget {
            Some(0) => usize::MAX,
            budget => budget.unwrap_or(DEFAULT_BUDGET),
        };
        let Found { answer, identifiers } =
            inspection::inspect(&call.job, &self.at.target(call, Purpose::Read)?)?;
        let unresolved = answer.audit.unresolved().len();
        if unresolved > 0 {
            call.job.note(Caveat::partial(may_be_uses(unresolved)));
        }
        let room = budget.saturating_sub(size_of_notes(call));
        let mut report = report(call, answer, room - FRAME.min(room / 2));
        // A budget may be too small even for the headings. The ellipsis counts too.
        report.text = shorten(&report.text, room.saturating_sub(1)).into_owned();
        Ok(Report { identifiers, ..report })
    }
}

fn size_of_notes(call: &Call) -> usize {
    call.job.with_coverage(|coverage| {
        let gaps = account::gaps(coverage, &call.view);
        let notes = gaps.iter().map(|gap| &gap.text).chain(&coverage.notices);
        notes.map(|note| "\nlspipe: note: ".len() + fold(note).len()).sum()
    })
}

fn report(call: &Call, found: Inspection, room: usize) -> Report {
    let view = View { context: true, ..call.view };
    let Inspection { documentation, source, folds, implementations, lacks_implementations, audit } = found;
    let mut report = Report::default();

    let is_content = |line: &&str| !line.starts_with("```") && !line.trim_matches(['-', ' ']).is_empty();
    let prose: Vec<_> = documentation.lines().filter(is_content).collect();
    let prose_entries: Vec<_> =
        prose.iter().map(|line| format!("\n{}", printable(&shorten(line, MAX_PROSE_CHARACTERS)))).collect();
    let (mut place, mut code, mut code_entries) = (String::new(), Vec::new(), Vec::new());
    if let Some((at, text)) = &source {
        place = view.place(at);
        code = unfolded_lines(at, text, &folds);
        code_entries = code.iter().map(|(number, line)| numbered(at, *number, line)).collect();
    }
    let room = room.saturating_sub(place.len());

    // Only what would fit without the names of the symbols around it is worth looking those up for.
    let mut lists = lists(&audit, implementations, &view, room);
    let counts_for = |lists: &[List; 4]| {
        let [a, b, c, d] = lists.each_ref().map(|list| entries(&list.locations, &view));
        counts_that_fit([&prose_entries, &code_entries, &a, &b, &c, &d], room)
    };
    let [_, _, counts @ ..] = counts_for(&lists);
    for (list, count) in lists.iter_mut().zip(counts) {
        list.locations.truncate(count);
    }
    let missed = name_surroundings(call, &mut lists, &audit);
    let [prose_count, code_count, counts @ ..] = counts_for(&lists);

    let mut text = prose_entries[..prose_count].concat();
    if source.is_some() {
        text += &format!("\n\nSource: {place}{}", code_entries[..code_count].concat());
    }
    let all_lines = source.as_ref().map_or(0, |(_, text)| text.lines().count());
    report
        .left_out
        .extend([("documentation", prose.len() - prose_count), ("source", all_lines - code_count)]);
    let is_found = !text.is_empty() || lists.iter().any(|list| list.total > 0);
    for (list, count) in lists.iter_mut().zip(counts) {
        list.locations.truncate(count);
        report.left_out.insert(list.key, list.total - count);
        if list.total > 0 || (is_found && matches!(list.key, "users" | "tests")) {
            text +=
                &format!("\n\n{} ({}){}", list.title, list.total, entries(&list.locations, &view).concat());
        }
    }
    report.left_out.retain(|_, count| *count > 0);
    text += &closing_lines(&report.left_out, lacks_implementations, missed);

    report.text = text.trim_start().to_owned();
    report.documentation = prose[..prose_count].join("\n");
    report.source = code[..code_count].iter().map(|(_, line)| line.as_str()).collect::<Vec<_>>().join("\n");
    report.location = source.map(|(at, _)| at);
    [report.users, report.implementations, report.tests, report.unresolved] =
        lists.map(|list| list.locations);
    report
}

/// An import tells nothing in a file that has other uses.
fn lists(audit: &Audit, implementations: Vec<Location>, view: &View, room: usize) -> [List; 4] {
    let in_imports = audit.uses.iter().filter(|site| reading::is_in_import(site.word()));
    let imports: HashSet<_> = in_imports.map(|site| site.location()).collect();
    let mut uses = Vec::new();
    for same_file in audit.locations.chunk_by(|a, b| a.path == b.path) {
        let only_imports = same_file.iter().all(|at| imports.contains(at));
        uses.extend(same_file.iter().filter(|at| only_imports || !imports.contains(at)).cloned());
    }
    let (tests, users) = uses.into_iter().partition(|at| view.is_test_file(&at.path));
    let unresolved = audit.unresolved().iter().map(|mention| mention.site.location()).collect();
    let list = |key, title, all: Vec<Location>| List {
        key,
        title,
        total: all.len(),
        locations: all.into_iter().take(room).map(Placed::nowhere).collect(),
    };
    [
        list("users", "Users", users),
        list("implementations", "Implementations, bases and overrides", implementations),
        list("tests", "Tests", tests),
        list("unresolved", "May be uses", unresolved),
    ]
}

/// Also moves the users that prove to be tests. Returns how many files gave no outline.
fn name_surroundings(call: &Call, lists: &mut [List; 4], audit: &Audit) -> usize {
    let places = lists.iter().flat_map(|list| &list.locations).map(|each| &each.at);
    let surroundings = Surroundings::of(&call.job, places, &audit.uses);
    for each in lists.iter_mut().flat_map(|list| &mut list.locations) {
        each.within = surroundings.within(&each.at);
    }
    let [users, _, tests, _] = lists;
    let is_test = |each: &mut Placed| each.within.name().is_some_and(reading::is_test_name);
    let inline: Vec<_> = users.locations.extract_if(.., is_test).collect();
    users.total -= inline.len();
    tests.total += inline.len();
    tests.locations.splice(..0, inline);
    surroundings.missed
}

/// How many of the first entries of each part fit. The part that has had least takes the next turn.
fn counts_that_fit<const N: usize>(parts: [&[String]; N], mut room: usize) -> [usize; N] {
    let (mut counts, mut sizes) = ([0; N], [0; N]);
    loop {
        let next_size = |part: usize| parts[part].get(counts[part]).map(String::len);
        let waiting = (0..N).filter(|part| next_size(*part).is_some_and(|size| size <= room));
        let Some(part) = waiting.min_by_key(|part| sizes[*part]) else { return counts };
        let size = parts[part][counts[part]].len();
        room -= size;
        sizes[part] += size;
        counts[part] += 1;
    }
}

fn closing_lines(left_out: &BTreeMap<&str, usize>, lacks_implementations: bool, missed: usize) -> String {
    let mut text = String::new();
    if !left_out.is_empty() {
        let describe = |(key, count): (&&str, &usize)| match *key {
            "documentation" | "source" => format!("{count} lines of {key}"),
            _ => format!("{count} {key}"),
        };
        let parts: Vec<_> = left_out.iter().map(describe).collect();
        text += &format!(
            "\nLeft out: {}. Raise `budget`, or ask for the source or the references.",
            parts.join(", ")
        );
    }
    if lacks_implementations {
        text += "\nIts server does not list subtypes.";
    }
    if let Some(remark) = unplaced_remark(missed) {
        text += &format!("\n{remark}.");
    }
    if text.is_empty() { text } else { format!("\n{text}") }
}

impl Output for Report {
    fn text(&self, _: &View) -> String {
        if self.is_empty() { "No symbol found".to_owned() } else { self.text.clone() }
    }

    fn is_empty(&self) -> bool {
        self.text.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_short_part_does_not_need_goes_to_the_others() {
        let part = |count: usize| vec!["x".repeat(10); count];
        assert_eq!(counts_that_fit([&part(1), &part(50), &part(0), &part(50)], 115), [1, 5, 0, 5]);
    }
}
