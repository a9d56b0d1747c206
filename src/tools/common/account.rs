//! A request's coverage in words. Whatever any frontend says about unchecked files is worded here.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::view::{View, counted};
use crate::error::Error;
use crate::fate::{Caveat, Fate};
use crate::session::coverage::Coverage;

const MAX_NAMED_FILES: usize = 3;

/// One reason why an answer is less than certain.
pub struct Gap<'a> {
    pub cause: Cause<'a>,
    pub text: String,
}

pub enum Cause<'a> {
    /// With the files that it cost, of which there is at least one.
    Failure(&'a Error, Vec<&'a Path>),
    Caveat(&'a Caveat),
}

/// Failures come first. There is no gap exactly if the answer is confirmed.
pub fn gaps<'a>(coverage: &'a Coverage, view: &View) -> Vec<Gap<'a>> {
    let mut gaps = Vec::new();
    for (error, files) in coverage.failures() {
        let text = format!("Could not check {}: {error}", name_files(&files, view));
        gaps.push(Gap { cause: Cause::Failure(error, files), text });
    }
    for caveat in coverage.caveats() {
        gaps.push(Gap { cause: Cause::Caveat(caveat), text: caveat.reason.clone() });
    }
    gaps
}

/// For each reason why files were left out on purpose, the files and the reason.
pub fn exclusions(coverage: &Coverage, view: &View) -> Vec<String> {
    let describe = |(reason, files): (&str, Vec<&Path>)| format!("{}: {reason}", name_files(&files, view));
    coverage.exclusions().into_iter().map(describe).collect()
}

pub fn name_files(files: &[&Path], view: &View) -> String {
    let name = |file: &&Path| match view.path(file) {
        here if here.is_empty() => ".".to_owned(),
        path => path,
    };
    let names = files.iter().take(MAX_NAMED_FILES).map(name).collect::<Vec<_>>().join(", ");
    if files.len() <= MAX_NAMED_FILES {
        return names;
    }
    format!("{}, such as {names}", counted(files.len(), "file"))
}

/// The causes that one conversation with a model has heard of, each with a file that it cost.
#[derive(Clone, Default)]
pub struct Told(HashMap<String, Option<PathBuf>>);

impl Told {
    /// Whether the conversation hears of this cause for the first time.
    pub fn is_news(&mut self, cause: &Cause) -> bool {
        let (text, file) = match cause {
            Cause::Failure(error, files) => (&error.message, files.first().map(|file| file.to_path_buf())),
            Cause::Caveat(caveat) => (&caveat.reason, None),
        };
        // Further lines hold what differs each time, such as a server's last words.
        let first_line = text.lines().next().unwrap_or_default();
        self.0.insert(first_line.to_owned(), file).is_none()
    }

    /// A cause is over once its file has been checked, and is news if it comes back.
    pub fn forget_mended(&mut self, coverage: &Coverage) {
        if self.0.is_empty() {
            return;
        }
        for (checked, _) in coverage.files().filter(|(_, fate)| matches!(fate, Fate::Checked(()))) {
            self.0.retain(|_, file| file.as_deref() != Some(checked));
        }
    }
}
