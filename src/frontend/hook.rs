//! `lspipe hook`: `lsp_after_edit` as a PostToolUse hook of Claude Code or Codex.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Status;
use super::dispatch::Dispatcher;
use super::lines::{self, Outbox};
use super::options::Options;
use super::shell::terminal::print_json;
use super::warm::{Hello, Link, Protocol};
use crate::error::{Code, Result};
use crate::printing::{printable_lines, shorten, tell};
use crate::tools::{Caller, Reply};
use crate::wait::{self, Access, Deadline, FairRwLock, lock};
use crate::workspace::{git, paths};

/// With the time to start and to answer, this stays under ten seconds.
const PATIENCE: Duration = Duration::from_millis(9300);
const TIME_TO_ANSWER: Duration = Duration::from_millis(200);
/// A check goes on without its caller, so that a slow project still gets loaded.
const TIME_TO_FINISH: Duration = Duration::from_secs(300);
/// What a shell command changed before we began to watch is known only by being this recent.
const RECENTLY: Duration = Duration::from_secs(300);
/// Both hosts put a longer text in a file, which the model may never open.
const MAX_CHARACTERS: usize = 7500;

const NOT_READY: &str =
    "The edit was saved. Its diagnostics are not ready yet, and will come with the next event.";
const PATCH_HEADERS: [&str; 4] =
    ["*** Add File: ", "*** Update File: ", "*** Move to: ", "*** Delete File: "];

#[derive(Deserialize)]
struct Event {
    hook_event_name: Option<String>,
    session_id: Option<String>,
    cwd: Option<PathBuf>,
    /// Of a PostToolBatch event.
    #[serde(default)]
    tool_calls: Vec<ToolCall>,
    #[serde(flatten)]
    call: ToolCall,
}

#[derive(Deserialize)]
struct ToolCall {
    tool_name: Option<String>,
    /// Its shape is the tool's own.
    #[serde(default)]
    tool_input: Value,
}

impl ToolCall {
    fn edited_files(&self) -> Vec<&str> {
        let input = &self.tool_input;
        let named = input["file_path"].as_str().filter(|_| self.tool_name.as_deref() != Some("Read"));
        let words = input["command"].as_array().into_iter().flatten();
        let patch = words.chain([&input["command"], input]).filter_map(Value::as_str).flat_map(str::lines);
        let patched =
            patch.filter_map(|line| PATCH_HEADERS.iter().find_map(|header| line.strip_prefix(header)));
        named.into_iter().chain(patched.map(str::trim)).collect()
    }
}

/// What the background process is told of an event.
#[derive(Deserialize, PartialEq, Serialize)]
pub struct Edit {
    conversation: String,
    files: Vec<PathBuf>,
}

/// Always succeeds, since a host takes any other status for a failed edit.
pub fn run(options: &Options) -> Status {
    if let Err(error) = read_and_answer(options) {
        tell(format_args!("lspipe hook: {error}"));
    }
    Status::Done
}

fn read_and_answer(options: &Options) -> Result<()> {
    let leaves_at = SystemTime::now() + PATIENCE;
    let event: Event = serde_json::from_str(&lines::read_whole(std::io::stdin())?).map_err(|cause| {
        Code::BadRequest.because(format!("Expected a PostToolUse event as JSON: {cause}"))
    })?;
    let (mut setup, mut caller) = (options.setup()?, options.caller()?);
    let here =
        event.cwd.as_deref().map(paths::real).filter(|folder| folder.is_dir()).unwrap_or(setup.root.clone());
    if options.root.is_none() {
        (setup.root, caller.root) = (here.clone(), here.clone());
    }
    let caller = Caller { context: true, leaves_at: Some(leaves_at), ..caller };
    let name = event.hook_event_name.as_deref().unwrap_or("PostToolUse");
    if !name.starts_with("PostTool") {
        let protocol = Protocol::Lines { progress: false };
        return Link::open_or_start(&setup, &Hello { protocol, caller, warm_up: name == "SessionStart" })
            .map(drop);
    }
    let files = event
        .tool_calls
        .iter()
        .chain([&event.call])
        .flat_map(ToolCall::edited_files)
        .map(|file| here.join(file));
    let edit = Edit { conversation: event.session_id.clone().unwrap_or_default(), files: files.collect() };
    let ask = |mut link: Link| {
        let _ = link.limit_waiting(Some(time_until(leaves_at + TIME_TO_ANSWER * 2)));
        link.receive::<String>()
    };
    let said = Link::open_or_start(&setup, &Hello { protocol: Protocol::Hook(edit), caller, warm_up: false })
        .and_then(ask);
    let said = said.unwrap_or_else(|error| format!("The edit was saved, but could not be checked: {error}"));
    if said.is_empty() {
        return Ok(());
    }
    print_json(
        &json!({ "hookSpecificOutput": { "hookEventName": name, "additionalContext": fitted(&printable_lines(&said)) } }),
    )
}

/// Drops lines from the middle, since the last counts the rest or names a missing server.
fn fitted(text: &str) -> String {
    let mut lines: Vec<_> = text.lines().map(|line| shorten(line, MAX_CHARACTERS / 4)).collect();
    let (all, mut length) = (lines.len(), lines.iter().map(|line| line.len() + 1).sum::<usize>());
    let last = lines.pop();
    while length > MAX_CHARACTERS
        && let Some(dropped) = lines.pop()
    {
        length -= dropped.len() + 1;
    }
    let gap = (lines.len() + 1 < all).then(|| format!("({} lines left out)", all - lines.len() - 1).into());
    lines.into_iter().chain(gap).chain(last).collect::<Vec<_>>().join("\n")
}

fn time_until(time: SystemTime) -> Duration {
    time.duration_since(SystemTime::now()).unwrap_or_default().max(Duration::from_millis(1))
}

/// What the background process keeps from one event to the next.
#[derive(Default)]
pub struct Memory {
    /// One check at a time, so that each takes up the files of one that came too late.
    turns: FairRwLock,
    has_seen_an_event: AtomicBool,
    /// The last result that nobody was waiting for any more.
    late: Mutex<Option<String>>,
    /// Conversations, and what each has been told that would not change by saying it again.
    told: Mutex<HashSet<(String, String)>>,
}

#[derive(Deserialize)]
struct Lacking {
    missing: Vec<String>,
}

impl Memory {
    pub fn answer(self: &Arc<Self>, dispatcher: &Arc<Dispatcher>, mut edit: Edit, outbox: Outbox) {
        if !self.has_seen_an_event.swap(true, Ordering::Relaxed) && edit.files.is_empty() {
            edit.files = recently_changed(&dispatcher.caller.root);
        }
        let (turn, (sender, result)) = (self.turns.enqueue(Access::Exclusive), crossbeam_channel::bounded(0));
        let (memory, worker) = (self.clone(), dispatcher.clone());
        let _ = wait::spawn("hook", move || {
            let checked = turn
                .wait(&Deadline::new(TIME_TO_FINISH), "an earlier check")
                .and_then(|()| check(&worker, &edit.files));
            let (text, notices) = memory.tell_of(checked, &edit);
            // A check that ends in time has covered the files of the late one again.
            *lock(&memory.late) = None;
            match sender.send(text) {
                Ok(()) => lock(&memory.told).extend(notices),
                Err(unheard) => *lock(&memory.late) = Some(unheard.0).filter(|text| !text.is_empty()),
            }
        });
        let limit = dispatcher.caller.leaves_at.map_or(PATIENCE, |time| time_until(time + TIME_TO_ANSWER));
        outbox.send(&result.recv_timeout(limit).unwrap_or_else(|_| match lock(&self.late).take() {
            Some(late) => format!("{NOT_READY}\nFor the edit before it: {late}"),
            None => NOT_READY.to_owned(),
        }));
    }

    /// The text, and the parts of it that this conversation need not hear again.
    fn tell_of(&self, checked: Result<Reply>, edit: &Edit) -> (String, Vec<(String, String)>) {
        let (mut text, notices) = match checked {
            Ok(reply) => {
                let missing = serde_json::from_str::<Lacking>(reply.data.get())
                    .map(|data| data.missing)
                    .unwrap_or_default();
                (
                    reply.output,
                    missing
                        .iter()
                        .map(|hint| format!("The edit was saved, but not checked. {hint}"))
                        .collect(),
                )
            }
            // Files that failed stay due, so every shell command would bring this up again.
            Err(error) if edit.files.is_empty() => (String::new(), vec![error.message]),
            Err(error) => (error.message, Vec::new()),
        };
        let mut notices: Vec<_> =
            notices.into_iter().map(|notice| (edit.conversation.clone(), notice)).collect();
        notices.retain(|notice| !lock(&self.told).contains(notice));
        text.extend(notices.iter().flat_map(|(_, notice)| ["\n", notice]));
        (text.trim_start().to_owned(), notices)
    }
}

fn check(dispatcher: &Dispatcher, files: &[PathBuf]) -> Result<Reply> {
    let files: Vec<_> = files.iter().map(|file| file.to_string_lossy()).collect();
    let mut request =
        dispatcher.request_with("lsp_after_edit", &json!({ "paths": files, "includeChanged": true }))?;
    request.timeout = Some(TIME_TO_FINISH.max(wait::seconds(dispatcher.caller.timeout)));
    dispatcher.call(request)
}

fn recently_changed(folder: &Path) -> Vec<PathBuf> {
    const MAX_FILES: usize = 50;
    let age = |file: &PathBuf| {
        file.metadata()
            .and_then(|metadata| metadata.modified())
            .ok()
            .map(|time| time.elapsed().unwrap_or_default())
    };
    let mut files = paths::repository_of(folder).map(git::unstaged).unwrap_or_default();
    files.retain(|file| age(file).is_some_and(|age| age < RECENTLY));
    files.sort_by_cached_key(age);
    files.truncate(MAX_FILES);
    files
}
