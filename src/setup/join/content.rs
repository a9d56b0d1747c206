//! Adding our part to the text of a file, and taking it out again. An empty text stands for no file.

use std::ops::Range;

use super::json::{self, Cause};
use crate::workspace::store::stable_hash;

const BYTE_ORDER_MARK: &str = "\u{feff}";
const TOML_MARKS: [&str; 2] = ["# lspipe: begin", "# lspipe: end"];
const MARKDOWN_BEGIN: &str = "<!-- lspipe: begin -->";
/// A digest of the block's words follows, by which an untouched block is known, however old.
const MARKDOWN_END: &str = "<!-- lspipe: end ";

#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    /// A document whose entries are merged into the file's.
    Json(&'static str),
    /// Codex's table for an MCP server. It goes between marks at the end, as does Markdown.
    Toml(&'static str),
    Markdown(&'static str),
    /// The file is ours.
    Whole(&'static str),
}

impl Content {
    /// What the user has already written or changed for lspipe stays as it is.
    pub fn add_to(self, text: &str) -> Result<String, Cause> {
        if let Some(rest) = text.strip_prefix(BYTE_ORDER_MARK) {
            return Ok(BYTE_ORDER_MARK.to_owned() + &self.add_to(rest)?);
        }
        match self {
            Content::Json(template) => json::add(text, template),
            Content::Toml(_) if has_toml_server(text)? => Ok(text.to_owned()),
            Content::Toml(table) => {
                let added = add_block(text, TOML_MARKS, table);
                match has_toml_server(&added) {
                    Ok(true) => Ok(added),
                    _ => Err("a table [mcp_servers.lspipe] cannot be added at its end".to_owned()),
                }
            }
            Content::Markdown(lines) => Ok(match untouched_block(text) {
                Some(_) if text.contains(&end_mark(lines)) => text.to_owned(),
                Some(block) => {
                    let new = format!("{MARKDOWN_BEGIN}\n{lines}{}", end_mark(lines));
                    [&text[..block.start], &new.replace('\n', json::newline_of(text)), &text[block.end..]]
                        .concat()
                }
                None => add_block(text, [MARKDOWN_BEGIN, &end_mark(lines)], lines),
            }),
            Content::Whole(whole) if text.is_empty() => Ok(whole.to_owned()),
            Content::Whole(_) => Ok(text.to_owned()),
        }
    }

    /// Takes out only what `add_to` puts in.
    pub fn remove_from(self, text: &str) -> Result<String, Cause> {
        if let Some(rest) = text.strip_prefix(BYTE_ORDER_MARK) {
            return Ok(BYTE_ORDER_MARK.to_owned() + &self.remove_from(rest)?);
        }
        match self {
            Content::Json(template) => json::remove(text, template),
            // A key that was added to our table would come to belong to the one above it.
            Content::Toml(table) if toml_server(text)? != toml_server(table)? => Ok(text.to_owned()),
            Content::Toml(table) => remove_table(text, table),
            Content::Markdown(_) => Ok(match untouched_block(text) {
                Some(block) => without_block(text, block, ""),
                None => text.to_owned(),
            }),
            Content::Whole(whole) if text.lines().eq(whole.lines()) => Ok(String::new()),
            Content::Whole(_) => Ok(text.to_owned()),
        }
    }

    /// Whether the text has some of it, as we write it or in the user's own words.
    pub fn is_in(self, text: &str) -> bool {
        let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
        match self {
            Content::Json(template) => json::has_any(text, template),
            Content::Toml(_) => has_toml_server(text) == Ok(true),
            Content::Markdown(_) => text.contains(MARKDOWN_BEGIN),
            Content::Whole(_) => !text.is_empty(),
        }
    }
}

fn has_toml_server(text: &str) -> Result<bool, Cause> {
    Ok(toml_server(text)?.is_some())
}

fn toml_server(text: &str) -> Result<Option<toml::Value>, Cause> {
    let table: toml::Table = toml::from_str(text).map_err(|cause| {
        let line = text.get(..cause.span().unwrap_or_default().start).unwrap_or_default().split('\n').count();
        format!("it is not valid TOML at line {line}: {}", cause.message())
    })?;
    Ok(table.get("mcp_servers").and_then(|servers| servers.get("lspipe")).cloned())
}

fn add_block(text: &str, [begin, end]: [&str; 2], lines: &str) -> String {
    if text.contains(begin) {
        return text.to_owned();
    }
    let newline = json::newline_of(text);
    let block = format!("{begin}\n{lines}{end}\n").replace('\n', newline);
    match text.chars().last() {
        None => block,
        Some('\n') => format!("{text}{newline}{block}"),
        Some(_) => format!("{text}{newline}{newline}{block}"),
    }
}

fn end_mark(lines: &str) -> String {
    let digest = stable_hash(lines.split_whitespace().collect::<String>()) as u32;
    format!("{MARKDOWN_END}{digest:08x} -->")
}

/// With its marks. A formatter may have laid it out anew.
fn untouched_block(text: &str) -> Option<Range<usize>> {
    let start = text.find(MARKDOWN_BEGIN)?;
    let inner = start + MARKDOWN_BEGIN.len();
    let last = inner + text[inner..].find(MARKDOWN_END)?;
    let mark = end_mark(&text[inner..last]);
    if text[last..].starts_with(&mark) { Some(start..last + mark.len()) } else { None }
}

/// Takes out the marks and our lines, unless those were changed. What was added after them stays.
fn remove_table(text: &str, lines: &str) -> Result<String, Cause> {
    let [begin, end] = TOML_MARKS;
    let Some((before, rest)) = text.split_once(begin) else { return Ok(text.to_owned()) };
    let Some((inside, after)) = rest.split_once(end) else {
        return Err(format!("it has the line `{begin}` without a line `{end}`"));
    };
    // A program that adds a table at the end of a TOML file puts it above the last comment.
    Ok(match inside.strip_prefix(&format!("\n{lines}").replace('\n', json::newline_of(text))) {
        Some(added) => without_block(text, before.len()..text.len() - after.len(), added),
        None => text.to_owned(),
    })
}

/// The gap before it and its last line break go too.
fn without_block(text: &str, block: Range<usize>, kept: &str) -> String {
    let (newline, before, after) = (json::newline_of(text), &text[..block.start], &text[block.end..]);
    let before = match before.strip_suffix(newline) {
        Some(without_gap) if without_gap.ends_with('\n') => without_gap,
        _ => before,
    };
    [before, kept, after.strip_prefix(newline).unwrap_or(after)].concat()
}
