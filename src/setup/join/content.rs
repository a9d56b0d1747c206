//! Adding our part to the text of a file, and taking it out again. An empty text stands for no file.

use std::ops::Range;

use super::json::{self, Cause, Entry, entries};
use super::toml_table::{self, our_server};
use crate::config::placeholders::{quote_bare, unquote_bare};
use crate::workspace::store::stable_hash;

const BYTE_ORDER_MARK: &str = "\u{feff}";
const TOML_MARKS: [&str; 2] = ["# lspipe: begin", "# lspipe: end"];
const MARKDOWN_BEGIN: &str = "<!-- lspipe: begin -->";
/// A digest of the block's words follows, by which an untouched block is known, however old.
const MARKDOWN_END: &str = "<!-- lspipe: end ";

#[derive(Clone)]
pub enum Content {
    /// A document whose entries are merged into the file's.
    Json(&'static str),
    /// As `Json`, for a file in which OpenCode fills in placeholders before it parses it.
    OpenCodeJson(&'static str),
    /// The entries of a JSON file that approve a server's tools.
    Approvals(Vec<Entry>),
    /// Codex's table for an MCP server. It goes between marks at the end, as does Markdown.
    Toml(&'static str),
    /// The keys that approve the tools, in Codex's table for the server of this name.
    TomlApproval(String),
    Markdown(&'static str),
    /// The file is ours.
    Whole(&'static str),
}

impl Content {
    /// Without the approvals that the text has already, so that those are not taken for ours.
    pub fn lacking_in(mut self, text: &str) -> Content {
        if let Content::Approvals(entries) = &mut self {
            entries.retain(|entry| !entry.is_in(text.trim_start_matches(BYTE_ORDER_MARK)));
        }
        self
    }

    /// What the user has already written or changed for lspipe stays as it is.
    pub fn add_to(&self, text: &str) -> Result<String, Cause> {
        if let Some(rest) = text.strip_prefix(BYTE_ORDER_MARK) {
            return Ok(BYTE_ORDER_MARK.to_owned() + &self.add_to(rest)?);
        }
        match self {
            Content::Json(template) => json::add(text, &entries(template)),
            Content::OpenCodeJson(template) => around_placeholders(text, json::add, template),
            Content::Approvals(entries) => json::add(text, entries),
            Content::Toml(_) if our_server(text)?.is_some() => Ok(text.to_owned()),
            Content::Toml(table) => {
                let added = add_block(text, TOML_MARKS, table);
                match our_server(&added) {
                    Ok(Some(_)) => Ok(added),
                    _ => Err("a table [mcp_servers.lspipe] cannot be added at its end".to_owned()),
                }
            }
            Content::TomlApproval(name) => toml_table::approve(text, name),
            Content::Markdown(lines) => Ok(match untouched_block(text) {
                Some(_) if text.contains(&end_mark(lines)) => text.to_owned(),
                Some(block) => {
                    let new = format!("{MARKDOWN_BEGIN}\n{lines}{}", end_mark(lines));
                    [&text[..block.start], &new.replace('\n', json::newline_of(text)), &text[block.end..]]
                        .concat()
                }
                None => add_block(text, [MARKDOWN_BEGIN, &end_mark(lines)], lines),
            }),
            Content::Whole(whole) if text.trim().is_empty() => Ok((*whole).to_owned()),
            Content::Whole(_) if self.is_in(text) => Ok(text.to_owned()),
            Content::Whole(_) => Err("it has lspipe's name, but does not run it. Rename it".to_owned()),
        }
    }

    /// Takes out only what `add_to` puts in.
    pub fn remove_from(&self, text: &str) -> Result<String, Cause> {
        if let Some(rest) = text.strip_prefix(BYTE_ORDER_MARK) {
            return Ok(BYTE_ORDER_MARK.to_owned() + &self.remove_from(rest)?);
        }
        match self {
            Content::Json(template) => json::remove(text, &entries(template)),
            Content::OpenCodeJson(template) => around_placeholders(text, json::remove, template),
            Content::Approvals(entries) => json::remove(text, entries),
            Content::Toml(table) => toml_table::withdraw_approvals(&remove_table(text, table)?),
            Content::TomlApproval(_) => toml_table::withdraw_approvals(text),
            Content::Markdown(_) => Ok(match untouched_block(text) {
                Some(block) => without_block(text, block, ""),
                None => text.to_owned(),
            }),
            Content::Whole(whole) if text.lines().eq(whole.lines()) => Ok(String::new()),
            Content::Whole(_) => Ok(text.to_owned()),
        }
    }

    /// Whether the text has some of it, as we write it or in the user's own words.
    pub fn is_in(&self, text: &str) -> bool {
        let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
        match self {
            Content::Json(template) => json::has_any(text, &entries(template)),
            Content::OpenCodeJson(template) => json::has_any(&quote_bare(text), &entries(template)),
            Content::Approvals(entries) => json::has_any(text, entries),
            Content::Toml(_) => our_server(text).is_ok_and(|server| server.is_some()),
            Content::TomlApproval(_) => self.remove_from(text).is_ok_and(|rest| rest != text),
            Content::Markdown(_) => text.contains(MARKDOWN_BEGIN),
            Content::Whole(_) => text.contains("lspipe"),
        }
    }
}

fn around_placeholders(
    text: &str,
    edit: fn(&str, &[Entry]) -> Result<String, Cause>,
    template: &str,
) -> Result<String, Cause> {
    let quoted = quote_bare(text);
    match edit(&quoted, &entries(template)) {
        Ok(edited) => Ok(unquote_bare(&edited, text)),
        Err(cause) if quoted == text => Err(cause),
        Err(cause) => {
            Err(format!("{cause}. Outside quotes, a placeholder may stand for any value but that of `mcp`"))
        }
    }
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
    // A key that was added to our table would come to belong to the one above it.
    if our_server(text)? != our_server(lines)? {
        return Ok(text.to_owned());
    }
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
