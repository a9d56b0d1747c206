//! Telling new diagnostics from old ones that have moved.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::cache::BoundedCache;
use crate::client::answer::{Diagnostic, Severity};
use crate::workspace::text::Text;

/// A diagnostic without its position. Baselines store these.
#[derive(Clone, Debug, Deserialize, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
pub struct Fingerprint {
    pub path: String,
    pub severity: Severity,
    pub code: Option<String>,
    pub message: String,
    /// Its source line, trimmed.
    pub text: String,
}

impl Fingerprint {
    pub fn of(diagnostic: &Diagnostic) -> Fingerprint {
        Fingerprint {
            path: diagnostic.at.path.to_string_lossy().into_owned(),
            severity: diagnostic.severity,
            code: diagnostic.code_text(),
            message: diagnostic.message.clone(),
            text: diagnostic.at.text.trim().to_owned(),
        }
    }
}

/// For each of `now`, whether it is new. Each of `before` excuses one at most, the likest first.
pub fn are_new(before: &[Fingerprint], now: &[Fingerprint]) -> Vec<bool> {
    type Likeness = fn(&Fingerprint) -> (String, &str);
    let likenesses: [Likeness; 3] = [
        |each| (each.message.clone(), &each.text),
        // Some messages quote a line number.
        |each| (each.message.replace(|next: char| next.is_ascii_digit(), ""), &each.text),
        |each| (each.message.clone(), ""),
    ];
    let (mut unmatched, mut new): (Vec<_>, _) = (before.iter().collect(), vec![true; now.len()]);
    for likeness in likenesses {
        let mut left = HashMap::<_, Vec<_>>::new();
        unmatched.into_iter().for_each(|old| {
            left.entry((&old.path, old.severity, &old.code, likeness(old))).or_default().push(old)
        });
        for (each, new) in now.iter().zip(&mut new).filter(|(_, new)| **new) {
            *new = left
                .get_mut(&(&each.path, each.severity, &each.code, likeness(each)))
                .and_then(Vec::pop)
                .is_none();
        }
        unmatched = left.into_values().flatten().collect();
    }
    new
}

/// What lspipe saw when it last looked at a workspace's files.
#[derive(Default)]
pub struct History {
    /// The files that requests have named.
    pub used: BTreeSet<PathBuf>,
    /// Errors and warnings, by server and file.
    seen: HashMap<String, HashMap<PathBuf, Vec<Fingerprint>>>,
    /// The roots for which a server has reported on every file, so that one it left out was clean.
    seen_whole: HashSet<(String, PathBuf)>,
    /// Each file's text at the last `lsp_after_edit`.
    pub texts: BoundedCache<PathBuf, Arc<Text>, { 4 << 20 }>,
}

impl History {
    pub fn last_seen(&self, server: &str, file: &Path) -> Option<Vec<Fingerprint>> {
        let was_clean =
            || file.ancestors().any(|root| self.seen_whole.contains(&(server.to_owned(), root.to_owned())));
        self.seen
            .get(server)
            .and_then(|files| files.get(file).cloned())
            .or_else(|| was_clean().then(Vec::new))
    }

    pub fn record(&mut self, server: &str, files: &[PathBuf], found: &[Diagnostic]) {
        let seen = self.seen.entry(server.to_owned()).or_default();
        seen.extend(files.iter().map(|file| (file.clone(), Vec::new())));
        for each in found.iter().filter(|each| each.severity <= Severity::Warning) {
            seen.entry(each.at.path.to_path_buf()).or_default().push(Fingerprint::of(each));
        }
    }

    pub fn record_whole(&mut self, server: &str, root: &Path, found: &[Diagnostic]) {
        self.seen_whole.insert((server.to_owned(), root.to_owned()));
        let reported: HashSet<_> = found.iter().map(|each| &*each.at.path).collect();
        self.seen
            .entry(server.to_owned())
            .or_default()
            .retain(|file, _| !file.starts_with(root) && !reported.contains(file.as_path()));
        self.record(server, &[], found);
    }
}
