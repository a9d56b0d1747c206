//! Turning a server's URIs and ranges into locations.

use std::borrow::Cow;
use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;

use crate::client::answer::Location;
use crate::client::lease::Lease;
use crate::client::wire;
use crate::error::{Code, Result};
use crate::wait::lock;
use crate::workspace::paths;
use crate::workspace::text::{Span, Text};

/// A `Location` or a `LocationLink`.
#[derive(Deserialize)]
pub struct WireLocation<'a> {
    #[serde(borrow, alias = "targetUri")]
    pub uri: Cow<'a, str>,
    #[serde(alias = "targetSelectionRange")]
    pub range: Span,
}

#[derive(Clone)]
pub struct File {
    pub path: Arc<Path>,
    /// `None` for what cannot be read, such as a class inside an archive.
    pub text: Option<Arc<Text>>,
    open: bool,
}

pub struct Locator<'a> {
    lease: &'a Lease<'a>,
    /// Replies list a file's results together, so one file at a time is enough to keep.
    last: RefCell<Option<(String, Option<File>)>>,
    /// Closed files whose columns the server may have counted otherwise.
    doubtful: RefCell<Vec<PathBuf>>,
}

/// Runs `ask`. If its answer points into text that servers read in different ways, such as a line
/// with a byte order mark, sends those files and runs it again.
pub fn located<T>(lease: &Lease, ask: impl Fn(&Locator) -> Result<T>) -> Result<T> {
    let locator = Locator::new(lease);
    let answer = ask(&locator)?;
    let doubtful = locator.doubtful.take();
    if doubtful.is_empty() {
        return Ok(answer);
    }
    for path in &doubtful {
        lease.hold(path)?;
    }
    lease.reindex(doubtful);
    ask(&Locator::new(lease))
}

/// The text that the server has for a file: what we sent, or else what is on disk.
/// `None` if the file is gone.
pub fn file(lease: &Lease, named: PathBuf) -> Option<File> {
    if let Some(file) = known_file(lease, &named) {
        return Some(file);
    }
    let path = paths::real(&named);
    if let Some(file) = known_file(lease, &path) {
        return Some(file);
    }
    let text = match Text::read(&path) {
        Ok(text) => Some(Arc::new(text)),
        // An index may still list it.
        Err(error) if error.code == Code::FileNotFound => return None,
        Err(_) => None,
    };
    if let Some(text) = &text
        && lease.server.workspace.covers(&path)
    {
        lock(&lease.server.answers).closed_texts.keep(path.clone(), text, text.as_str().len());
    }
    Some(File { path: path.into(), text, open: false })
}

fn known_file(lease: &Lease, path: &PathBuf) -> Option<File> {
    let sent = lease.text_of(path);
    let open = sent.is_some();
    let text = sent.or_else(|| lock(&lease.server.answers).closed_texts.get(path))?;
    Some(File { path: path.as_path().into(), text: Some(text), open })
}

impl<'a> Locator<'a> {
    pub fn new(lease: &'a Lease<'a>) -> Locator<'a> {
        Locator { lease, last: RefCell::default(), doubtful: RefCell::default() }
    }

    pub fn file(&self, uri: &str) -> Option<File> {
        let mut last = self.last.borrow_mut();
        last.take_if(|(known, _)| known != uri);
        let look_up = || match paths::from_uri(uri) {
            Some(path) => file(self.lease, wire::file_meant(path)?),
            None => Some(File { path: Path::new(uri).into(), text: None, open: false }),
        };
        last.get_or_insert_with(|| (uri.to_owned(), look_up())).1.clone()
    }

    pub fn locate(&self, file: &File, span: Span) -> Location {
        let Some(text) = &file.text else {
            let (line, end_line) = (span.start.line as usize + 1, span.end.line as usize + 1);
            let (character, end_character) = (span.start.character as usize, span.end.character as usize);
            return Location {
                path: file.path.clone(),
                line,
                character,
                end_line,
                end_character,
                text: String::new(),
            };
        };
        if !file.open && text.is_ambiguous_on(span.start.line) {
            self.doubtful.borrow_mut().push(file.path.to_path_buf());
        }
        Location::new(file.path.clone(), text, self.lease.range(&file.path, text, span))
    }

    /// Sorted, without duplicates.
    pub fn locate_all(&self, mut found: Vec<WireLocation>) -> Vec<Location> {
        found.sort_by(|a, b| a.uri.cmp(&b.uri));
        let mut locations: Vec<_> = found
            .into_iter()
            .filter_map(|each| Some(self.locate(&self.file(&each.uri)?, each.range)))
            .collect();
        Location::sort(&mut locations);
        locations
    }
}
