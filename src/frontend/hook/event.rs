//! A hook's input and output, in the terms of each harness. Knows nothing of what is checked.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::error::{Code, Result};

const PATCH_HEADERS: [&str; 4] =
    ["*** Add File: ", "*** Update File: ", "*** Move to: ", "*** Delete File: "];

/// Tools that name a file and leave it as it is. Some harnesses call a hook for these whatever its matcher.
const READING_TOOLS: [&str; 6] = ["read", "read_file", "view", "grep", "glob", "rg"];

pub struct Event {
    pub moment: Moment,
    pub conversation: String,
    /// Where the agent is working, and the base of relative `files`.
    pub folder: Option<PathBuf>,
    /// Those that the tool calls name as edited.
    pub files: Vec<PathBuf>,
    reader: Reader,
}

#[derive(PartialEq)]
pub enum Moment {
    SessionStart,
    AfterTool,
    Other,
}

/// Who reads the reply. No one form suits all, since Codex fails a hook for a key that it does not know.
enum Reader {
    /// Also Codex, Gemini CLI and our plugin for OpenCode. They want the event's name back.
    Claude(String),
    Cursor,
    Copilot,
}

/// The fields of all harnesses' events.
#[derive(Deserialize)]
struct Input {
    hook_event_name: Option<String>,
    session_id: Option<String>,
    /// Set in a subagent, which has its own context and shares its session.
    agent_id: Option<String>,
    cwd: Option<PathBuf>,
    /// Of Claude Code's PostToolBatch.
    #[serde(default)]
    tool_calls: Vec<ToolCall>,
    #[serde(flatten)]
    call: ToolCall,

    // Cursor's.
    conversation_id: Option<String>,
    cursor_version: Option<Value>,
    workspace_roots: Option<Vec<PathBuf>>,

    // Copilot's. Its own events have no name, and it mimics Claude Code's when it runs that one's hooks.
    #[serde(rename = "sessionId")]
    copilot_session: Option<String>,
    tool_result: Option<Value>,
}

#[derive(Deserialize)]
struct ToolCall {
    #[serde(alias = "toolName")]
    tool_name: Option<String>,
    /// Its shape is the tool's own.
    #[serde(default, alias = "toolArgs")]
    tool_input: Value,
}

impl Event {
    pub fn decode(text: &str) -> Result<Event> {
        let input: Input = serde_json::from_str(text)
            .map_err(|cause| Code::BadRequest.because(format!("Expected a hook's event as JSON: {cause}")))?;
        let is_copilot = input.copilot_session.is_some() || input.tool_result.is_some();
        let name = match input.hook_event_name {
            Some(name) => name,
            None if is_copilot && input.call.tool_name.is_none() => "SessionStart".to_owned(),
            None => "PostToolUse".to_owned(),
        };
        let moment = match name.to_lowercase().as_str() {
            "sessionstart" => Moment::SessionStart,
            "posttooluse" | "posttoolusefailure" | "posttoolbatch" | "aftertool" => Moment::AfterTool,
            _ => Moment::Other,
        };
        let reader = if input.cursor_version.is_some() || input.conversation_id.is_some() {
            Reader::Cursor
        } else if is_copilot {
            Reader::Copilot
        } else {
            Reader::Claude(name)
        };
        // Cursor may give no folder, or that of the hook's own config.
        let roots = input.workspace_roots.unwrap_or_default();
        let is_in_workspace =
            |cwd: &PathBuf| roots.is_empty() || roots.iter().any(|root| cwd.starts_with(root));
        let folder = input.cwd.filter(is_in_workspace).or_else(|| roots.first().cloned());
        let session = input.conversation_id.or(input.session_id).or(input.copilot_session);
        Ok(Event {
            moment,
            conversation: Vec::from_iter(session.into_iter().chain(input.agent_id)).join(" "),
            folder,
            files: input.tool_calls.iter().chain([&input.call]).flat_map(ToolCall::edited_files).collect(),
            reader,
        })
    }

    /// The output that gets `text` to the model.
    pub fn reply(&self, text: &str) -> Value {
        match &self.reader {
            Reader::Claude(name) => {
                json!({ "hookSpecificOutput": { "hookEventName": name, "additionalContext": text } })
            }
            Reader::Cursor => json!({ "additional_context": text }),
            Reader::Copilot => json!({ "additionalContext": text }),
        }
    }
}

impl ToolCall {
    fn edited_files(&self) -> Vec<PathBuf> {
        let tool = self.tool_name.as_deref().unwrap_or_default().to_lowercase();
        // Copilot may give the arguments as JSON in a string.
        let unwrapped = self.tool_input.as_str().and_then(|text| serde_json::from_str(text).ok());
        let input: &Value = unwrapped.as_ref().unwrap_or(&self.tool_input);
        if READING_TOOLS.contains(&tool.as_str()) || input["command"] == "view" {
            return Vec::new();
        }
        let named = input["file_path"].as_str().or(input["path"].as_str());
        let words = input["command"].as_array().into_iter().flatten();
        let patch = words.chain([&input["command"], input]).filter_map(Value::as_str).flat_map(str::lines);
        let patched =
            patch.filter_map(|line| PATCH_HEADERS.iter().find_map(|header| line.strip_prefix(header)));
        named.into_iter().chain(patched.map(str::trim)).map(PathBuf::from).collect()
    }
}
