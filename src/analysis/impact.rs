//! Which files an edit may have broken.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use similar::DiffTag;

use crate::client::Feature;
use crate::config::catalogue::CATALOGUE;
use crate::dialect::LanguageServer;
use crate::dialect::import_name;
use crate::error::Result;
use crate::workspace::compare::compare;
use crate::workspace::search;
use crate::workspace::text::Text;
use crate::workspace::words::{is_mentioned, words};

/// A word in no more files than this is taken for a name; one in more may be a keyword.
const FEW_FILES: usize = 25;
/// Each costs a question to git, for the small chance that it used something uncommitted.
const MAX_NEIGHBOURS: usize = 40;

/// A file that was edited, created or deleted.
pub struct Revision {
    pub path: PathBuf,
    /// At the last look, or else at git's HEAD.
    pub before: Option<Arc<Text>>,
    pub now: Option<Arc<Text>>,
    /// Whether `before` is from a look. If not, the edit may have removed what was never committed.
    pub was_seen: bool,
}

/// The words by which other files may depend on what changed.
#[derive(Default)]
pub struct Impact {
    /// Top-level symbols with a changed line, and the file's own name where no symbol accounts for a change.
    certain: BTreeSet<String>,
    /// Members with a changed line, and words that the file has lost. They count in files near it.
    likely: BTreeSet<String>,
    /// Words that the file has fewer of. They count if few files use them.
    possible: BTreeSet<String>,
    /// Every word on a line that was added or removed.
    pub touched: HashSet<String>,
    changed: Vec<PathBuf>,
    /// Folders whose files may use a changed one without naming it.
    folders: BTreeSet<PathBuf>,
}

impl Impact {
    pub fn of(server: &LanguageServer, revisions: &[&Revision]) -> Result<Impact> {
        let mut impact = Impact::default();
        for revision in
            revisions.iter().filter(|revision| revision.before != revision.now || revision.now.is_none())
        {
            impact.changed.push(revision.path.clone());
            impact.add(server, revision)?;
        }
        Ok(impact)
    }

    fn add(&mut self, server: &LanguageServer, Revision { path, before, now, .. }: &Revision) -> Result<()> {
        let lines = |text: &'_ Option<Arc<Text>>| text.as_deref().map_or(0, Text::line_count);
        let (old, new): (Vec<_>, Vec<_>) = (
            before.iter().flat_map(|text| (1..=lines(before)).map(|line| text.line(line))).collect(),
            now.iter().flat_map(|text| (1..=lines(now)).map(|line| text.line(line))).collect(),
        );
        let outline = if now.is_some() && server.offers(Feature::OUTLINE) {
            server.outline(&server.open(path)?)?
        } else {
            Vec::new()
        };
        let mut balance = HashMap::<&str, isize>::new();
        let give_up = Instant::now() + Duration::from_millis(200);
        for (tag, gone, added) in compare(&old, &new, Some(give_up)).iter().map(similar::DiffOp::as_tag_tuple)
        {
            if tag == DiffTag::Equal {
                continue;
            }
            old[gone.clone()]
                .iter()
                .flat_map(|line| words(line))
                .for_each(|word| *balance.entry(word).or_default() -= 1);
            new[added.clone()]
                .iter()
                .flat_map(|line| words(line))
                .for_each(|word| *balance.entry(word).or_default() += 1);
            // Lines that were only removed lay between two lines, and belong to a symbol only if both do.
            let around = outline.iter().filter(|symbol| {
                !symbol.local && symbol.lines.0 <= added.end && added.start < symbol.lines.1
            });
            let mut accounted_for = false;
            for symbol in around {
                accounted_for = true;
                if symbol.parents.is_empty() && symbol.name == symbol.bare_name() {
                    &mut self.certain
                } else {
                    &mut self.likely
                }
                .insert(symbol.bare_name().to_owned());
            }
            if before.is_none() || (!accounted_for && !old[gone].iter().all(|line| is_inert(line))) {
                self.certain.insert(import_name(path));
            }
        }
        if now.is_none() {
            self.certain.insert(import_name(path));
        }
        let remaining: HashSet<_> = now.iter().flat_map(|text| words(text.as_str())).collect();
        for (word, _) in balance.iter().filter(|(_, balance)| **balance < 0) {
            if remaining.contains(word) { &mut self.possible } else { &mut self.likely }
                .insert((*word).to_owned());
        }
        self.touched.extend(balance.into_keys().map(str::to_owned));
        Ok(())
    }

    /// Adds every user of a file whose earlier text is not known for sure.
    pub fn or_unknown(mut self, revisions: &[&Revision]) -> Impact {
        for path in revisions.iter().filter(|revision| !revision.was_seen).map(|revision| &revision.path) {
            self.certain.insert(import_name(path));
            let by_file = CATALOGUE.language_of(path).is_some_and(|(language, _)| language.imports_files);
            if let Some(folder) = path.parent().filter(|_| !by_file) {
                self.certain.insert(import_name(folder));
                self.folders.insert(folder.to_owned());
            }
        }
        self
    }

    pub fn is_named_in(&self, line: &str) -> bool {
        words(line).any(|word| self.certain.contains(word) || self.likely.contains(word))
    }

    /// The files among `sources` that use what changed, the closest first.
    /// A mere neighbour counts only if it `has_past`,
    /// since all its errors would otherwise be blamed on this edit.
    pub fn dependents(
        &self,
        sources: impl FnOnce() -> Vec<PathBuf>,
        has_past: impl Fn(&Path) -> bool,
    ) -> Vec<PathBuf> {
        if self.certain.is_empty() && self.likely.is_empty() && self.possible.is_empty() {
            return Vec::new();
        }
        let mut sources = sources();
        sources.retain(|path| !self.changed.contains(path));
        let names: Vec<_> = self.certain.iter().chain(&self.likely).chain(&self.possible).collect();
        let (certain, likely) = (self.certain.len(), self.certain.len() + self.likely.len());
        let modules: BTreeSet<_> = self.changed.iter().map(|path| import_name(path)).collect();
        let hits = search::scan(&sources, |path, text| {
            let mentioned = mentioned_among(text.as_str(), &names);
            let is_near = || {
                self.changed.iter().any(|changed| changed.parent() == path.parent())
                    || modules.iter().any(|name| is_mentioned(text.as_str(), name))
            };
            (!mentioned.is_empty()).then(|| (path.to_owned(), is_near(), mentioned))
        });
        let mut users = vec![0; names.len()];
        hits.iter().flat_map(|(.., mentioned)| mentioned).for_each(|name| users[*name] += 1);
        let counts =
            |name: usize, near: bool| name < certain || (name < likely && near) || users[name] <= FEW_FILES;
        let mut direct: Vec<_> = hits
            .iter()
            .filter(|(_, near, mentioned)| mentioned.iter().any(|name| counts(*name, *near)))
            .collect();
        direct.sort_by_key(|(_, near, _)| !near);
        let mut found: Vec<_> = direct.into_iter().map(|(path, ..)| path.clone()).collect();
        let is_beside = |path: &&PathBuf| path.parent().is_some_and(|folder| self.folders.contains(folder));
        let named: HashSet<_> = found.iter().cloned().collect();
        let neighbours = sources.iter().filter(is_beside).filter(|path| !named.contains(*path));
        found.extend(neighbours.take(MAX_NEIGHBOURS).filter(|path| has_past(path)).cloned());

        // Inferred types carry a change on through files that never name it. Follow them while that is cheap.
        if (1..FEW_FILES).contains(&found.len()) {
            let carriers: BTreeSet<_> = found.iter().map(|path| import_name(path)).collect();
            let carriers: Vec<_> = carriers.iter().collect();
            sources.retain(|path| !found.contains(path));
            let further = search::scan(&sources, |path, text| {
                (!mentioned_among(text.as_str(), &carriers).is_empty()).then(|| path.to_owned())
            });
            if found.len() + further.len() <= FEW_FILES {
                found.extend(further);
            }
        }
        found
    }
}

/// A blank line or a comment, unless that may be a directive or a type.
fn is_inert(line: &str) -> bool {
    let is_comment =
        line.starts_with("// ") || (line.starts_with("# ") && line[2..].starts_with(char::is_uppercase));
    line.trim().is_empty() || (is_comment && !line.contains('@'))
}

/// The indices of the `names` that `text` mentions.
fn mentioned_among(text: &str, names: &[&String]) -> Vec<usize> {
    // For many names, splitting the text once is quicker than searching it for each.
    let own: Option<HashSet<_>> = (names.len() > 64).then(|| words(text).collect());
    let is_there = |name: &str| {
        own.as_ref()
            .filter(|_| words(name).eq([name]))
            .map_or_else(|| is_mentioned(text, name), |own| own.contains(name))
    };
    (0..names.len()).filter(|index| is_there(names[*index])).collect()
}
