//! From the words of a subcommand to the arguments of its tool.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;

use serde::Serialize;
use serde_json::value::RawValue;

use crate::error::{Code, Result, fail};
use crate::frontend::lines;
use crate::tools::common::arguments::json_name;
use crate::tools::common::command::{Given, Words};
use crate::tools::common::tool::Tool;
use crate::workspace::text::unreadable;

#[derive(Default)]
struct Arguments(BTreeMap<String, Box<RawValue>>);

pub fn from_words(tool: &Tool, words: Words, root: &Path) -> Result<Box<RawValue>> {
    let mut arguments = Arguments::default();
    let is_bare = words.iter().all(|(_, word)| matches!(word, Given::Absent | Given::Flag(_)));
    for (field, word) in words {
        match word {
            Given::Absent => {}
            Given::Text(text) => arguments.set(field, &text)?,
            Given::List(texts) => arguments.set(field, &texts)?,
            Given::Flag(flag) => arguments.set(field, &flag)?,
            Given::TargetOrFile(file) if root.join(&file).is_file() => arguments.set("file_path", &file)?,
            Given::Target(target) | Given::TargetOrFile(target) => arguments.set_target(&target, root)?,
            Given::JsonFile(file) => arguments.set(field, &read_json(file.as_deref().map(Path::new))?)?,
        }
    }
    if let Some(advice) = tool.command.as_ref().and_then(|command| command.if_bare)
        && is_bare
    {
        fail!(BadRequest, "{advice}");
    }
    lines::to_raw(&arguments.0)
}

impl Arguments {
    fn set(&mut self, field: &str, value: &impl Serialize) -> Result<()> {
        self.0.insert(json_name(field), lines::to_raw(value)?);
        Ok(())
    }

    /// A line that lspipe or grep has printed is a target too.
    fn set_target(&mut self, target: &str, root: &Path) -> Result<()> {
        let colons = target.match_indices(':');
        let readings: Vec<_> =
            colons.filter_map(|(at, _)| Some((&target[..at], numbers(&target[at + 1..])?))).collect();
        // A file's name may hold colons and digits itself.
        let reading = readings.iter().find(|(file, _)| root.join(file).exists()).or(readings.first());
        if let Some(&(file, (line, column))) = reading {
            if line == 0 || column == 0 {
                fail!(BadPosition, "Lines and columns count from 1, so `{target}` is no position");
            }
            self.set("file_path", &file)?;
            self.set("line", &line)?;
            return self.set("character", &(column - 1));
        }
        let ends_in_number = target.rsplit(':').next().is_some_and(|last| last.parse::<usize>().is_ok());
        if ends_in_number || (target.contains('.') && root.join(target).is_file()) {
            fail!(
                BadRequest,
                "`{target}` is no target. Give FILE:LINE:COL, FILE:LINE:NAME, FILE:NAME or NAME."
            );
        }
        self.set("symbol", &target)
    }
}

fn numbers(text: &str) -> Option<(usize, usize)> {
    let mut parts = text.split(':').map(|part| part.parse().ok());
    parts.next()?.zip(parts.next()?)
}

/// The JSON of a file or of standard input, on one line.
fn read_json(file: Option<&Path>) -> Result<Box<RawValue>> {
    let json = match file {
        Some(file) => lines::read_whole(File::open(file).map_err(|cause| unreadable(file, &cause))?)?,
        None => lines::read_whole(std::io::stdin())?,
    };
    let malformed = |cause| Code::BadRequest.because(format!("Expected a WorkspaceEdit as JSON: {cause}"));
    lines::check_depth(&json)?;
    // Once it is known to be JSON, every line break in it is mere white space.
    serde_json::from_str::<&RawValue>(&json).map_err(malformed)?;
    RawValue::from_string(json.replace(['\r', '\n'], " ")).map_err(malformed)
}
