//! `lsp_after_edit`: what an edit did to its own files and to all that depend on them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use serde::Serialize;

use super::common::account::name_files;
use super::common::call::Call;
use super::common::output::{Body, Output};
use super::common::tool::{Run, tool};
use super::common::view::{View, counted, join_lines};
use crate::analysis::after_edit::{self, Finding, Question};
use crate::analysis::change::cause::Cause;
use crate::analysis::refusal::Outcome;
use crate::error::{Code, Error};
use crate::fate::Fate;
use crate::printing::{fold, shorten};
use crate::wait::seconds;

const MAX_ENTRIES: usize = 20;
/// Of errors that have one cause or one message, this many are spelled out.
const MAX_EXAMPLES: usize = 3;
/// Of the calls that a new signature breaks, this many more are given by their place.
const MAX_PLACES: usize = 12;
const MAX_MESSAGE_CHARACTERS: usize = 300;
/// A hook keeps this much of its time to tell new errors from old ones.
const TIME_TO_COMPARE: Duration = Duration::from_secs(3);
pub const UNCHECKED: &str = "The edit was saved, but could not be checked: ";

tool! {
    name: "lsp_after_edit",
    effect: Reads,
    description: "Call after editing: errors in the changed files, and new ones in files that use them. \
        Empty if none.",
    command: {
        name: "after-edit",
        about: "Report on edited files, and on those that they broke.",
        example: "{command_name} src/util.py --keep-warm",
    },
    pub struct AfterEdit {
        /// Default: all changed since the last call
        pub paths: Option<Vec<String>> => positionals(paths),
        /// Add all changed since the last call
        pub include_changed: Option<bool>,
    }
}

#[derive(Serialize)]
pub struct Findings {
    /// All that are new, and old ones while there are few.
    diagnostics: Vec<Finding>,
    total: usize,
    causes: Vec<Cause>,
    /// The install hints of servers that these files lack.
    missing: Vec<String>,
    #[serde(skip)]
    failure: Option<Error>,
    #[serde(skip)]
    progress: Option<Progress>,
}

/// What a hook tells in place of old errors.
#[derive(Default)]
struct Progress {
    /// For each file, how many errors that were told before are still there.
    standing: BTreeMap<PathBuf, usize>,
    is_mended: bool,
    unreached: usize,
}

impl Run for AfterEdit {
    type Output = Findings;

    fn run(self, call: &mut Call) -> Outcome<Findings> {
        let caller = call.caller;
        let time = match caller.leaves_at {
            Some(time) => time.duration_since(SystemTime::now() + TIME_TO_COMPARE).unwrap_or_default(),
            None => seconds(caller.timeout * 2.0 / 3.0),
        };
        let question = Question {
            conversation: &caller.conversation,
            root: &caller.root,
            paths: self.paths.iter().flatten().map(|path| call.path(path)).collect(),
            with_changed: self.paths.is_none() || self.include_changed == Some(true),
            is_unasked: caller.leaves_at.is_some(),
            stop_at: Instant::now().checked_add(time),
            has_left: &|| caller.has_left(),
        };
        let found = after_edit::examine(&call.job, &question).map_err(|error| error.after(UNCHECKED))?;
        let mut diagnostics = found.findings;
        let mut progress = None;
        if question.is_unasked {
            diagnostics.retain(|each| each.new);
            let progress =
                progress.insert(Progress { unreached: found.unreached.len(), ..Progress::default() });
            if found.has_changed {
                progress.is_mended = found.had_standing && found.standing.is_empty();
                progress.standing = found.standing;
            }
        } else {
            let cause =
                Code::Timeout.because("There was no time for them. Ask again, or allow a longer timeout.");
            for file in found.unreached {
                call.job.record(file, Fate::Failed(cause.clone()));
            }
        }
        let total = diagnostics.len();
        diagnostics.truncate(MAX_ENTRIES.max(diagnostics.partition_point(|each| each.new)));
        let (causes, missing, failure) = (found.causes, found.missing, found.failure);
        Ok(Findings { diagnostics, total, causes, missing, failure, progress })
    }
}

/// Goes on with the files that a hook had no time for. No caller can ask for it.
pub mod catch_up {
    use super::*;

    /// An event that arrives meanwhile waits about this long.
    const SLICE: Duration = Duration::from_secs(1);

    tool! {
        name: "lsp_after_edit",
        effect: Reads,
        pub struct CatchUp {
            pub conversation: String,
        }
    }

    #[derive(Serialize)]
    pub struct Rest {
        remains: bool,
    }

    impl Run for CatchUp {
        type Output = Rest;

        fn run(self, call: &mut Call) -> Outcome<Rest> {
            Ok(Rest { remains: after_edit::catch_up(&call.job, &self.conversation, Instant::now() + SLICE)? })
        }
    }

    impl Output for Rest {
        fn text(&self, _: &View) -> String {
            String::new()
        }

        fn is_empty(&self) -> bool {
            !self.remains
        }
    }
}

/// Findings with one cause, or else with one message.
struct Group<'a> {
    cause: Option<&'a Cause>,
    members: Vec<&'a Finding>,
}

fn entry(Finding { diagnostic, new, .. }: &Finding, view: &View) -> String {
    format!(
        "{}: {} {}: {}",
        view.place(&diagnostic.at),
        if *new { "new" } else { "existing" },
        diagnostic.severity.name(),
        shorten(&fold(&diagnostic.message), MAX_MESSAGE_CHARACTERS)
    )
}

fn files_of<'a>(findings: &[&'a Finding]) -> Vec<&'a Path> {
    let files: BTreeSet<_> = findings.iter().map(|each| &*each.diagnostic.at.path).collect();
    files.into_iter().collect()
}

impl Group<'_> {
    fn heading(&self, view: &View) -> Option<String> {
        const CURE: &str = "`lspipe fix` (lsp_fix) finishes it.";
        let count = files_of(&self.members).len();
        let files = counted(count, "file");
        let users = format!("{files} still {}", if count == 1 { "uses" } else { "use" });
        let heading = match self.cause? {
            Cause::Renamed { old, new, at, .. } => {
                format!("`{old}` is now `{new}` in {}; {users} the old name. {CURE}", view.path(&at.path))
            }
            Cause::Moved { from, to } => {
                format!("{} is now {}; that breaks {files}. {CURE}", view.path(from), view.path(to))
            }
            Cause::Signature { name, signature, at } => format!(
                "`{name}` in {} is now `{}`; that breaks {files}.",
                view.path(&at.path),
                shorten(signature, MAX_MESSAGE_CHARACTERS)
            ),
            Cause::Removed { name, from } => {
                format!("`{name}` is gone from {}; {users} it.", view.path(from))
            }
            Cause::Deleted { path } => format!("{} is gone; {users} it.", view.path(path)),
        };
        Some(fold(&heading))
    }

    fn lines(&self, view: &View) -> Vec<String> {
        let (examples, rest) = self.members.split_at(MAX_EXAMPLES.min(self.members.len()));
        let mut lines = Vec::from_iter(self.heading(view));
        lines.extend(examples.iter().map(|each| entry(each, view)));
        if rest.is_empty() {
            return lines;
        }
        if matches!(self.cause, Some(Cause::Renamed { .. } | Cause::Moved { .. })) || rest.len() > MAX_PLACES
        {
            lines.push(format!("...and {} more in {}", rest.len(), name_files(&files_of(rest), view)));
        } else {
            let places: Vec<_> = rest.iter().map(|each| view.place(&each.diagnostic.at)).collect();
            lines.push(format!("...and {} more at {}", rest.len(), places.join(", ")));
        }
        lines
    }
}

impl Findings {
    /// The new findings, in the order of each group's first.
    fn groups(&self) -> Vec<Group<'_>> {
        let (mut groups, mut numbers) = (Vec::new(), BTreeMap::new());
        for finding in self.diagnostics.iter().filter(|each| each.new) {
            let key = finding.cause.ok_or((finding.diagnostic.severity, &finding.diagnostic.message));
            let number = *numbers.entry(key).or_insert(groups.len());
            if number == groups.len() {
                let cause = finding.cause.and_then(|cause| self.causes.get(cause));
                groups.push(Group { cause, members: Vec::new() });
            }
            groups[number].members.push(finding);
        }
        groups
    }

    fn entries(&self, view: &View) -> Vec<String> {
        let (mut lines, mut listed) = (Vec::new(), 0);
        for group in self.groups() {
            if lines.len() < MAX_ENTRIES {
                lines.extend(group.lines(view));
                listed += group.members.len();
            }
        }
        for old in self.diagnostics.iter().filter(|each| !each.new) {
            if lines.len() < MAX_ENTRIES {
                lines.push(entry(old, view));
                listed += 1;
            }
        }
        if self.total > listed {
            lines.push(format!("...and {} more", self.total - listed));
        }
        lines
    }
}

impl Progress {
    fn lines(&self, view: &View) -> Vec<String> {
        let mut lines = Vec::new();
        if !self.standing.is_empty() {
            let files: Vec<_> = self.standing.keys().map(PathBuf::as_path).collect();
            let errors = counted(self.standing.values().sum(), "error");
            lines.push(format!("Still there from before: {errors} in {}.", name_files(&files, view)));
        }
        if self.is_mended {
            lines.push("The errors reported before are all gone.".to_owned());
        }
        if self.unreached > 0 {
            lines.push(format!(
                "Still being checked: {} that may depend on the change. The next event tells of any errors.",
                counted(self.unreached, "more file")
            ));
        }
        lines
    }
}

impl Output for Findings {
    const IS_SILENT_IF_WELL: bool = true;

    fn text(&self, view: &View) -> String {
        let mut lines = self.entries(view);
        if !lines.is_empty() {
            lines.insert(0, "The edit was saved. Language server diagnostics:".to_owned());
        }
        lines.extend(self.progress.iter().flat_map(|progress| progress.lines(view)));
        join_lines(lines)
    }

    /// One line for each, for a pipe. The causes go beside them.
    fn print(&self, view: &View) -> Body {
        let mut lines: Vec<_> = self.diagnostics.iter().map(|each| entry(each, view)).collect();
        if self.total > lines.len() {
            lines.push(format!("...and {} more", self.total - lines.len()));
        }
        Body::Lines(join_lines(lines))
    }

    fn remarks(&self, view: &View) -> Vec<String> {
        self.groups().iter().filter_map(|group| group.heading(view)).collect()
    }

    fn failure(&self) -> Option<Error> {
        self.failure.clone().map(|error| error.after(UNCHECKED))
    }
}
