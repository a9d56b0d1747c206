//! `lspipe hook`: `lsp_after_edit` as a PostToolUse hook of Claude Code or Codex.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde::Deserialize;
use serde_json::{Value, json};

use super::lines;
use super::options::Options;
use super::warm::hook_checks::{TIME_TO_ANSWER, time_until};
use super::warm::link::Link;
use super::warm::messages::{Hello, HookEvent, Protocol};
use crate::error::{Code, Result};
use crate::printing::{print_json, printable_lines, shorten, tell};
use crate::tools::after_edit::UNCHECKED;
use crate::tools::common::output::Status;
use crate::workspace::paths;

/// With the time to start and to answer, this stays under ten seconds.
const PATIENCE: Duration = Duration::from_millis(9300);
/// Both hosts put a longer text in a file, which the model may never open.
const MAX_CHARACTERS: usize = 7500;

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
        let named =
            if self.tool_name.as_deref() == Some("Read") { None } else { input["file_path"].as_str() };
        let words = input["command"].as_array().into_iter().flatten();
        let patch = words.chain([&input["command"], input]).filter_map(Value::as_str).flat_map(str::lines);
        let patched =
            patch.filter_map(|line| PATCH_HEADERS.iter().find_map(|header| line.strip_prefix(header)));
        named.into_iter().chain(patched.map(str::trim)).collect()
    }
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
    let mut setup = options.setup()?;
    let here = match event.cwd.as_deref().map(paths::real) {
        Some(folder) if folder.is_dir() => folder,
        _ => setup.root.clone(),
    };
    if options.root.is_none() {
        setup.root = here.clone();
    }
    let mut caller = options.caller()?;
    caller.root = setup.root.clone();
    caller.context = true;
    caller.leaves_at = Some(leaves_at);

    let name = event.hook_event_name.as_deref().unwrap_or("PostToolUse");
    if !name.starts_with("PostTool") {
        Link::open_or_start(
            &setup,
            &Hello { protocol: Protocol::Lines, caller, warm_up: name == "SessionStart" },
        )?;
        return Ok(());
    }
    let calls = event.tool_calls.iter().chain([&event.call]);
    let protocol = Protocol::Hook(HookEvent {
        conversation: event.session_id.clone().unwrap_or_default(),
        files: calls.flat_map(ToolCall::edited_files).map(|file| here.join(file)).collect(),
    });
    let said =
        Link::open_or_start(&setup, &Hello { protocol, caller, warm_up: false }).and_then(|mut link| {
            let _ = link.limit_waiting(Some(time_until(leaves_at + TIME_TO_ANSWER * 2)));
            link.receive::<String>()
        });
    let said = said.unwrap_or_else(|error| error.after(UNCHECKED).message);
    if said.is_empty() {
        return Ok(());
    }
    let context = fitted(&printable_lines(&said));
    print_json(&json!({ "hookSpecificOutput": { "hookEventName": name, "additionalContext": context } }))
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
