//! `lspipe hook`: `lsp_after_edit` as the hook that a harness runs after each tool.

mod event;

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::dispatch::Dispatcher;
use super::lifetime::Owned;
use super::lines;
use super::options::Options;
use super::warm;
use super::warm::hook_checks::{HookChecks, TIME_TO_ANSWER, time_until};
use super::warm::messages::{Hello, HookEvent, Protocol};
use crate::error::Result;
use crate::printing::{print_json, printable_lines, shorten, tell};
use crate::session::Setup;
use crate::tools::after_edit::UNCHECKED;
use crate::tools::common::caller::Caller;
use crate::tools::common::output::Status;
use crate::workspace::paths;
use event::{Event, Moment};

/// With the time to start and to answer, this stays under ten seconds.
const PATIENCE: Duration = Duration::from_millis(9300);
/// Hosts put a longer text in a file, which the model may never open.
const MAX_CHARACTERS: usize = 7500;

/// Always succeeds, since a host takes any other status for a failed edit.
pub fn run(options: &Options) -> Status {
    if let Err(error) = read_and_answer(options) {
        tell(format_args!("lspipe hook: {error}"));
    }
    Status::Done
}

fn read_and_answer(options: &Options) -> Result<()> {
    let leaves_at = SystemTime::now() + PATIENCE;
    let event = Event::decode(&lines::read_whole(std::io::stdin())?)?;
    let mut setup = options.setup()?;
    let here = match event.folder.as_deref().map(paths::real) {
        Some(folder) if folder.is_dir() => folder,
        _ => setup.root.clone(),
    };
    if options.root.is_none() {
        setup.root = here.clone();
    }
    let mut caller = options.caller()?;
    caller.root = setup.root.clone();
    caller.conversation = format!("hook {}", event.conversation);
    caller.context = true;
    caller.leaves_at = Some(leaves_at);

    if event.moment != Moment::AfterTool {
        let warm_up = event.moment == Moment::SessionStart;
        return warm::join(&setup, &Hello { protocol: Protocol::Lines, caller, warm_up }).map(drop);
    }
    let asked = HookEvent {
        conversation: event.conversation.clone(),
        files: event.files.iter().map(|file| here.join(file)).collect(),
    };
    let said = ask(setup, caller, asked, leaves_at);
    let said = said.unwrap_or_else(|error| error.after(UNCHECKED).message);
    if said.is_empty() {
        return Ok(());
    }
    print_json(&event.reply(&fitted(&printable_lines(&said))))
}

/// The session's report.
fn ask(setup: Setup, caller: Caller, event: HookEvent, leaves_at: SystemTime) -> Result<String> {
    let hello = Hello { protocol: Protocol::Hook(event.clone()), caller, warm_up: false };
    if let Some(mut link) = warm::join(&setup, &hello)? {
        link.limit_waiting(Some(time_until(leaves_at + TIME_TO_ANSWER * 2)));
        return link.receive();
    }
    let session = Owned::start(setup, false)?;
    Ok(Arc::new(HookChecks::default()).answer(&Dispatcher::new(session.clone(), hello.caller), event))
}

/// Drops lines from the middle. The first name what is new,
/// and the last count the rest and say what went unchecked.
fn fitted(text: &str) -> String {
    let mut lines: Vec<_> = text.lines().map(|line| shorten(line, MAX_CHARACTERS / 8)).collect();
    let mut length: usize = lines.iter().map(|line| line.chars().count() + 1).sum();
    let mut dropped = 0;
    let mut gap = 0;
    while length > MAX_CHARACTERS {
        gap = lines.len() / 2;
        length -= lines.remove(gap).chars().count() + 1;
        dropped += 1;
    }
    if dropped > 0 {
        lines.insert(gap, format!("({dropped} lines left out)").into());
    }
    lines.join("\n")
}
