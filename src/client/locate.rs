//! Turning a server's URIs and ranges into locations.

use std::borrow::Cow;
use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;

use super::answer::Location;
use super::lease::Lease;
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

impl<'a> Lease<'a> {
    /// Runs `ask`. If its answer points into text that servers read in different ways, such as a line
    /// with a byte order mark, sends those files and runs it again.
    pub(super) fn located<T>(&self, ask: impl Fn(&Locator) -> Result<T>) -> Result<T> {
        let locator = Locator { lease: self, last: RefCell::default(), doubtful: RefCell::default() };
        let answer = ask(&locator)?;
        let (doubtful, _) = (locator.doubtful.take(), locator.last.take());
        if doubtful.is_empty() {
            return Ok(answer);
        }
        doubtful.iter().try_for_each(|path| self.hold_and_reread(path).map(drop))?;
        ask(&locator)
    }

    /// The text that the server has for a file: what we sent, or else what is on disk.
    pub(super) fn file(&self, named: PathBuf) -> Option<File> {
        let known = |path: &PathBuf| {
            let documents = lock(&self.server.documents);
            let open = documents.open.get(path).map(|open| open.document.text.clone());
            Some(File {
                open: open.is_some(),
                text: Some(open.or_else(|| documents.closed_texts.get(path))?),
                path: path.as_path().into(),
            })
        };
        known(&named).or_else(|| {
            let path = paths::real(&named);
            known(&path).or_else(|| match Text::read(&path).map(Arc::new) {
                // An index may still list a file that is gone.
                Err(error) if error.code == Code::FileNotFound => None,
                read => {
                    if let (Ok(text), true) = (&read, self.server.workspace.covers(&path)) {
                        lock(&self.server.documents).closed_texts.keep(
                            path.clone(),
                            text,
                            text.as_str().len(),
                        );
                    }
                    Some(File { path: path.into(), text: read.ok(), open: false })
                }
            })
        })
    }
}

impl Locator<'_> {
    pub fn file(&self, uri: &str) -> Option<File> {
        let mut last = self.last.borrow_mut();
        last.take_if(|(known, _)| known != uri);
        let look_up = || match paths::from_uri(uri) {
            Some(path) => self.lease.file(path),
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
        Location::new(file.path.clone(), text, text.range(span, self.lease.encoding))
    }

    /// Sorted, without duplicates.
    pub fn locate_all(&self, mut found: Vec<WireLocation>) -> Vec<Location> {
        found.sort_by(|a, b| a.uri.cmp(&b.uri));
        let mut locations: Vec<_> = found
            .into_iter()
            .filter_map(|each| Some(self.locate(&self.file(&each.uri)?, each.range)))
            .collect();
        // Comparing paths is slow, and most neighbours share theirs.
        locations
            .sort_by(|a, b| if Arc::ptr_eq(&a.path, &b.path) { a.start().cmp(&b.start()) } else { a.cmp(b) });
        locations.dedup_by(|a, b| a.start() == b.start() && a.path == b.path);
        locations
    }
}
