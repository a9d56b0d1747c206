//! One call of a tool, and the text conventions that all tools share.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::arguments::Arguments;
use super::table::{CONTEXT, LIMIT, OFFSET, TOOLS, Tool};
use crate::client::answer::Location;
use crate::error::{Code, Result, fail};
use crate::fate::Settled;
use crate::printing::{fold, printable, shorten};
use crate::session::Job;
use crate::wait::lock;
use crate::workspace::paths;
use crate::workspace::text::{MAX_FILE_BYTES, Position, check_regular};

/// Begins each last line of `output` that says why the answer is less than certain.
pub const NOTE: &str = "\nNote: ";
const MAX_CONTEXT_CHARACTERS: usize = 200;

/// What one caller has chosen. Several callers may share a session.
#[derive(Clone, Deserialize, Serialize)]
pub struct Caller {
    /// The base of relative paths.
    pub root: PathBuf,
    pub timeout: f64,
    pub max_references: usize,
    pub max_symbols: usize,
    pub max_diagnostics: usize,
    pub context: bool,
    /// `None` offers all.
    pub tools: Option<Vec<String>>,
    pub read_only: bool,
    /// A shell's current directory. Its text has paths as seen from there, and columns from 1.
    pub shell: Option<PathBuf>,
    /// When it stops waiting, though the request goes on.
    pub leaves_at: Option<SystemTime>,
}

impl Caller {
    pub fn show_path(&self, path: &Path) -> String {
        let shown = self.shell.as_ref().map_or_else(|| path.to_owned(), |here| paths::relative(path, here));
        printable(&shown.to_string_lossy()).into_owned()
    }

    pub fn show_position(&self, position: Position) -> Position {
        Position { character: position.character + usize::from(self.shell.is_some()), ..position }
    }

    pub fn has_left(&self) -> bool {
        self.leaves_at.is_some_and(|time| SystemTime::now() >= time)
    }

    pub fn may_use(&self, tool: &Tool) -> bool {
        let listed = self.tools.as_ref().is_none_or(|names| names.iter().any(|name| name == tool.name));
        (listed || tool.name == "lsp_cancel") && !(self.read_only && tool.effect == super::Effect::Writes)
    }

    /// The tools to tell a model about.
    pub fn offered(&self) -> impl Iterator<Item = &'static Tool> {
        TOOLS.iter().filter(|tool| !tool.description.is_empty() && self.may_use(tool))
    }

    pub fn tool(&self, name: &str) -> Result<&'static Tool> {
        let found = TOOLS.iter().find(|tool| tool.name == name);
        found.filter(|tool| self.may_use(tool)).ok_or_else(|| {
            let problem =
                if found.is_some() { "--tools or --read-only has turned off" } else { "Unknown tool" };
            let names: Vec<_> = self.offered().map(|tool| tool.name).collect();
            Code::UnknownTool.because(format!(
                "{problem} `{}`. Use one of: {}",
                shorten(name, 80),
                names.join(", ")
            ))
        })
    }
}

#[derive(Deserialize, Serialize)]
pub struct Reply {
    pub output: String,
    pub data: Box<RawValue>,
}

pub struct Call<'a> {
    pub job: Job<'a>,
    pub caller: &'a Caller,
    pub args: Arguments,
    /// Cancels this caller's request with the given id, if it is pending.
    pub cancel: &'a (dyn Fn(&RawValue) -> bool + Sync),
}

#[derive(Serialize)]
struct Data<T> {
    #[serde(flatten)]
    own: T,
    settled: Settled,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    caveats: Vec<String>,
}

/// The part of a list that the caller asked for.
pub struct Page<T> {
    pub items: Vec<T>,
    pub total: usize,
    /// The first line of the output, if anything was left out.
    heading: Option<String>,
    footing: Option<String>,
}

impl<T> Page<T> {
    pub fn text(&self, if_empty: &str, lines: impl Iterator<Item = String>) -> String {
        let mut all = self.heading.iter().cloned().chain(lines).chain(self.footing.clone());
        let first = all.next().unwrap_or_else(|| if_empty.to_owned());
        all.fold(first, |text, line| text + "\n" + &line)
    }
}

impl Call<'_> {
    pub fn reply(&self, mut output: String, data: impl Serialize) -> Result<Reply> {
        for caveat in self.job.caveats() {
            output += &format!("{NOTE}{}", fold(&caveat.reason));
        }
        self.reply_without_notes(output, data)
    }

    pub fn reply_without_notes(&self, output: String, own: impl Serialize) -> Result<Reply> {
        let caveats = self.job.caveats();
        let settled = caveats.iter().map(|caveat| caveat.settled).max().unwrap_or(Settled::Confirmed);
        let data = Data { own, settled, caveats: caveats.into_iter().map(|caveat| caveat.reason).collect() };
        let data = serde_json::value::to_raw_value(&data).map_err(|cause| {
            Code::ServerFailed.because(format!("Cannot write the answer as JSON: {cause}"))
        })?;
        Ok(Reply { output, data })
    }

    /// A path from the caller, which need not exist.
    pub fn path(&self, given: &str) -> PathBuf {
        paths::real(&self.named_path(given))
    }

    /// As `path`, with symlinks left as they are.
    pub fn named_path(&self, given: &str) -> PathBuf {
        self.caller.root.join(paths::from_uri(given).unwrap_or_else(|| given.into()))
    }

    /// A source file from the caller. A bad one is refused before any server is started for it.
    pub fn file(&self, given: &str) -> Result<PathBuf> {
        if given.is_empty() {
            fail!(BadRequest, "`filePath` is empty");
        }
        let path = self.path(given);
        check_regular(&path, MAX_FILE_BYTES)?;
        lock(&self.job.workspace_of(&path).history).used.insert(path.clone());
        Ok(path)
    }

    pub fn wants_context(&self) -> bool {
        self.args.get(&CONTEXT).unwrap_or(self.caller.context)
    }

    pub fn show_path(&self, path: &Path) -> String {
        let is_relative = self.caller.shell.is_none() && self.wants_context();
        self.caller.show_path(
            is_relative.then(|| path.strip_prefix(&self.caller.root).ok()).flatten().unwrap_or(path),
        )
    }

    pub fn show_place(&self, location: &Location) -> String {
        format!("{}:{}", self.show_path(&location.path), self.caller.show_position(location.start()))
    }

    pub fn show(&self, location: &Location) -> String {
        self.show_all(std::slice::from_ref(location)).collect()
    }

    pub fn show_all(&self, locations: &[Location]) -> impl Iterator<Item = String> {
        let with_source = self.wants_context();
        locations.chunk_by(|a, b| Arc::ptr_eq(&a.path, &b.path)).flat_map(move |same_file| {
            let path = self.show_path(&same_file[0].path);
            same_file.iter().map(move |each| {
                let source = if with_source { self.source_line(": ", each) } else { String::new() };
                format!("{path}:{}{source}", self.caller.show_position(each.start()))
            })
        })
    }

    /// Empty unless the caller wants context.
    pub fn source_line(&self, separator: &str, location: &Location) -> String {
        match location.text.trim() {
            line if line.is_empty() || !self.wants_context() => String::new(),
            line => format!("{separator}{}", printable(&shorten(line, MAX_CONTEXT_CHARACTERS))),
        }
    }

    pub fn page<T>(&self, mut items: Vec<T>, default_limit: usize, noun: &str) -> Page<T> {
        let (total, offset) = (items.len(), self.args.get(&OFFSET).unwrap_or(0));
        items.drain(..offset.min(total));
        items.truncate(
            Some(self.args.get(&LIMIT).unwrap_or(default_limit)).filter(|limit| *limit > 0).unwrap_or(total),
        );
        let end = offset.saturating_add(items.len());
        let heading = (items.len() < total).then(|| match (offset, items.len()) {
            (0, shown) => format!("Found {total} {noun} (showing first {shown}):"),
            (_, 0) => format!("Found {total} {noun} (none from offset {offset})"),
            _ => format!("Found {total} {noun} (showing {}-{end}):", offset + 1),
        });
        let pages = self.wants_context() || offset > 0;
        Page {
            items,
            total,
            heading,
            footing: (pages && end < total).then(|| format!("Pass offset {end} for the next.")),
        }
    }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
