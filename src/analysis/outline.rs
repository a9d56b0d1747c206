//! What a file or a folder declares, without what only its functions can see.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::fates;
use crate::client::Feature;
use crate::client::answer::Symbol;
use crate::config::catalogue::CATALOGUE;
use crate::dialect::syntax::Source;
use crate::dialect::{LanguageServer, reading, syntax_of};
use crate::error::{Code, Result};
use crate::session::Job;
use crate::wait::Access;

/// How many of a folder's files are outlined before it is seen whether those are enough.
const BATCH: usize = 16;

/// A symbol in its file's tree.
pub struct Node {
    pub symbol: Symbol,
    /// The index of the symbol that holds it, which comes earlier.
    pub parent: Option<usize>,
    pub level: usize,
    /// A local, a parameter, an anonymous function, a part of a value, or anything inside those.
    pub is_local: bool,
}

#[derive(Serialize)]
pub struct Entry {
    #[serde(flatten)]
    pub symbol: Symbol,
    pub signature: String,
    /// How many symbols are around it.
    pub level: usize,
}

pub struct Wanted<'a> {
    /// Part of the name, in any letter case.
    pub query: &'a str,
    /// The deepest level.
    pub depth: usize,
    pub locals: bool,
}

#[derive(Default)]
pub struct Outline {
    /// File by file, in source order.
    pub entries: Vec<Entry>,
    /// How many more `locals` would give.
    pub locals: usize,
    /// How many of those are types, which may hold most of a file's code.
    pub local_types: usize,
    /// The files of a folder that were not needed to fill the page.
    pub files_left: Vec<PathBuf>,
}

/// Some servers give a flat list that only names each symbol's container, so the tree is built anew for all.
pub fn tree(symbols: Vec<Symbol>) -> Vec<Node> {
    let mut nodes = Vec::<Node>::new();
    let mut around = Vec::<usize>::new();
    let mut last_named = HashMap::new();
    for symbol in symbols {
        around.retain(|index| nodes[*index].symbol.extent.contains(&symbol.at.start()));
        let parent = symbol.container.as_ref().and_then(|container| {
            let named = around.iter().rfind(|index| nodes[**index].symbol.name == *container);
            named.or(last_named.get(container)).or(around.last()).copied()
        });
        let holder = parent.map(|index| &nodes[index]);
        let is_hidden = holder.is_some_and(|holder| holder.is_local || hides(&holder.symbol, &symbol));
        let is_local = is_hidden || symbol.local || reading::is_anonymous(&symbol);
        let level = holder.map_or(0, |holder| holder.level + 1);
        around.push(nodes.len());
        last_named.insert(symbol.name.clone(), nodes.len());
        nodes.push(Node { symbol, parent, level, is_local });
    }
    nodes
}

pub fn is_value(symbol: &Symbol) -> bool {
    matches!(symbol.kind.as_str(), "variable" | "constant" | "property" | "field")
}

/// A value may be a function, whose locals are then listed below it, or an object with methods.
fn hides(holder: &Symbol, inner: &Symbol) -> bool {
    let is_function = inner.kind == "property" && reading::has_function_value(inner);
    holder.is_callable()
        || (is_value(holder) && !is_function && !matches!(inner.kind.as_str(), "method" | "field"))
}

pub fn of_file(job: &Job, file: &Path, wanted: &Wanted) -> Result<Outline> {
    job.ask(file, Feature::OUTLINE, Access::Shared, |server| read(server, file, wanted))
}

fn read(server: &LanguageServer, file: &Path, wanted: &Wanted) -> Result<Outline> {
    let document = server.open(file)?;
    let source = Source::of(&document);
    let query = wanted.query.to_lowercase();
    let mut outline = Outline::default();
    for Node { symbol, level, is_local, .. } in tree(server.outline(&document)?) {
        if level > wanted.depth || !symbol.name.to_lowercase().contains(&query) {
            continue;
        }
        if !wanted.locals && (is_local || is_imported(&source, &symbol)) {
            outline.locals += 1;
            outline.local_types += usize::from(is_local && symbol.is_type());
            continue;
        }
        outline.entries.push(Entry { signature: reading::signature(&source, &symbol), symbol, level });
    }
    Ok(outline)
}

/// What a file exports again is part of what it offers.
fn is_imported(source: &Source, symbol: &Symbol) -> bool {
    let name = source.word(source.text.offset_of(symbol.at.start()), 0);
    let first_line = source.brackets_around(name.start).last().map(|pair| source.word(pair.start, 0).line());
    reading::is_in_import(name) && !syntax_of(&source.path).begins_export(first_line.unwrap_or(name.line()))
}

/// The code at and below a folder: nearer files first, and tests last.
/// It stops once it has more than `enough` entries.
pub fn of_folder(job: &Job, folder: &Path, wanted: &Wanted, enough: usize) -> Result<Outline> {
    let mut files = job.source_files(folder)?;
    files.retain(|file| !CATALOGUE.is_markup(file));
    if !wanted.query.is_empty() {
        let query = wanted.query.rsplit(['.', ':']).next().unwrap_or_default().to_lowercase();
        files = fates::holding(job, &files, |text| text.to_lowercase().contains(&query));
    }
    files.sort_by_cached_key(|file| {
        let below = file.strip_prefix(folder).unwrap_or(file);
        (reading::is_test_file(below), below.components().count(), file.clone())
    });
    let mut whole = Outline::default();
    let (mut is_answered, mut obstacle) = (false, None);
    for batch in files.chunks(BATCH) {
        if whole.entries.len() > enough {
            whole.files_left.extend_from_slice(batch);
            continue;
        }
        let outline = |server: &LanguageServer, file: &Path| read(server, file, wanted);
        let mut covered = fates::ask_each(job, batch.to_vec(), Feature::OUTLINE, outline);
        obstacle = obstacle.or(fates::gravest(&covered.coverage));
        covered.coverage.excuse(|file, cause| job.stray_reason(file, cause));
        let mut outlines: BTreeMap<_, _> =
            job.accept(covered).into_iter().flat_map(|share| share.checked).collect();
        for outline in batch.iter().filter_map(|file| outlines.remove(file)) {
            is_answered = true;
            whole.entries.extend(outline.entries);
            whole.locals += outline.locals;
        }
    }
    match obstacle {
        Some(cause) if !is_answered && cause.code != Code::NoServer => Err(cause),
        _ => Ok(whole),
    }
}
