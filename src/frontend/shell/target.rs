//! Reading a command's TARGET.

use std::path::Path;

use serde_json::Value;

use crate::error::{Result, fail};

/// Adds a target to a tool's other arguments. A line that lspipe or grep has printed is a target too.
pub fn aimed(target: &str, root: &Path, mut arguments: Value) -> Result<Value> {
    let readings: Vec<_> = target
        .match_indices(':')
        .filter_map(|(at, _)| Some((&target[..at], numbers(&target[at + 1..])?)))
        .collect();
    // A file's name may hold colons and digits itself.
    match readings.iter().find(|(file, _)| root.join(file).exists()).or(readings.first()) {
        Some((_, (0, _) | (_, 0))) => {
            fail!(BadPosition, "Lines and columns count from 1, so `{target}` is no position")
        }
        Some(&(file, (line, column))) => {
            (arguments["filePath"], arguments["line"], arguments["character"]) =
                (file.into(), line.into(), (column - 1).into());
        }
        None if target.rsplit(':').next().is_some_and(|last| last.parse::<usize>().is_ok())
            || (target.contains('.') && root.join(target).is_file()) =>
        {
            fail!(
                BadRequest,
                "`{target}` is no target. Give FILE:LINE:COL, FILE:LINE:NAME, FILE:NAME or NAME."
            )
        }
        None => arguments["symbol"] = target.into(),
    }
    Ok(arguments)
}

fn numbers(text: &str) -> Option<(usize, usize)> {
    let mut parts = text.split(':').map(|part| part.parse().ok());
    parts.next()?.zip(parts.next()?)
}
