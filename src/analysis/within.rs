//! The symbol around a location.
//!
//! It costs an outline of each file, so callers ask only about the locations that they show.
//! What must hold: a name only adds to an answer. Failing to find it loses no location, and is counted.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::audit::Site;
use super::outline::{self, Node};
use crate::client::Feature;
use crate::client::answer::{Location, Symbol};
use crate::dialect::{reading, syntax_of};
use crate::error::Code;
use crate::session::Job;
use crate::session::enclosures::Enclosure;
use crate::wait::{Access, in_parallel};
use crate::workspace::text::Text;

/// No further file is put to its server after this long. Some servers take a second to open each.
const PATIENCE: Duration = Duration::from_secs(3);

#[derive(Clone, Serialize)]
pub struct Placed {
    #[serde(flatten)]
    pub at: Location,
    #[serde(skip_serializing_if = "Within::is_unknown")]
    pub within: Within,
}

#[derive(Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Within {
    Unknown,
    /// Outside all symbols.
    TopLevel,
    /// By its qualified name.
    Symbol(String),
}

impl Placed {
    pub fn nowhere(at: Location) -> Placed {
        Placed { at, within: Within::Unknown }
    }
}

impl Within {
    pub fn is_unknown(&self) -> bool {
        *self == Within::Unknown
    }

    pub fn name(&self) -> Option<&str> {
        match self {
            Within::Symbol(name) => Some(name),
            Within::Unknown | Within::TopLevel => None,
        }
    }
}

/// Its place needs no outline.
fn is_top_import(at: &Location) -> bool {
    syntax_of(&at.path).begins_import(&at.text)
}

/// The enclosures of some files.
#[derive(Default)]
pub struct Surroundings {
    by_file: HashMap<Arc<Path>, Arc<[Enclosure]>>,
    /// How many files gave no outline in time.
    pub missed: usize,
}

impl Surroundings {
    /// `read` has texts that the request has read already.
    pub fn of<'a>(job: &Job, places: impl IntoIterator<Item = &'a Location>, read: &[Site]) -> Surroundings {
        let mut files: Vec<_> =
            places.into_iter().filter(|at| !is_top_import(at)).map(|at| &at.path).collect();
        files.dedup_by_key(|file| file.as_os_str());
        files.sort_unstable_by_key(|file| file.as_os_str());
        files.dedup_by_key(|file| file.as_os_str());
        let texts: HashMap<_, _> =
            read.iter().map(|site| (site.source.path.as_os_str(), &*site.source.text)).collect();

        let mut surroundings = Surroundings::default();
        let mut unknown = Vec::new();
        for file in files {
            let known = &job.workspace_of(file).enclosures;
            let found = match texts.get(file.as_os_str()) {
                Some(text) => known.get(file, text),
                None => Text::read(file).ok().and_then(|text| known.get(file, &text)),
            };
            match found {
                Some(enclosures) => surroundings.add(file, enclosures),
                None => unknown.push(file),
            }
        }
        let start = Instant::now();
        let asked =
            in_parallel(&unknown, |file| if start.elapsed() < PATIENCE { ask(job, file) } else { None });
        for (file, enclosures) in unknown.into_iter().zip(asked) {
            match enclosures {
                Some(enclosures) => surroundings.add(file, enclosures),
                None => surroundings.missed += 1,
            }
        }
        surroundings
    }

    fn add(&mut self, file: &Arc<Path>, enclosures: Arc<[Enclosure]>) {
        self.by_file.insert(file.clone(), enclosures);
    }

    /// The name of a declaration lies within what holds that declaration.
    pub fn within(&self, at: &Location) -> Within {
        let Some(all) = self.by_file.get(&at.path) else {
            return if is_top_import(at) { Within::TopLevel } else { Within::Unknown };
        };
        let position = at.start();
        let around = all.iter().filter(|each| each.extent.contains(&position) && each.at != position);
        around
            .max_by_key(|each| each.extent.start)
            .map_or(Within::TopLevel, |each| Within::Symbol(each.name.clone()))
    }

    pub fn place(&self, at: Location) -> Placed {
        Placed { within: self.within(&at), at }
    }

    /// A symbol's name, with those of the symbols around it.
    pub fn qualified_name(&self, symbol: &Symbol) -> String {
        let mut all = self.by_file.get(&symbol.at.path).into_iter().flat_map(|all| all.iter());
        match all.rfind(|each| each.at == symbol.at.start()) {
            Some(own) => own.name.clone(),
            None => symbol.name.clone(),
        }
    }
}

/// `None` if its server failed. A file for which none has outlines has no enclosures.
fn ask(job: &Job, file: &Path) -> Option<Arc<[Enclosure]>> {
    let outcome = job.ask(file, Feature::OUTLINE, Access::Shared, |server| {
        let outlined = server.outline_in_passing(file)?;
        // They are no reason to doubt the locations.
        server.take_caveats();
        Ok(outlined)
    });
    match outcome {
        Ok((text, symbols)) => {
            let found: Arc<[_]> = enclosures(file, outline::tree(symbols)).into();
            job.workspace_of(file).enclosures.keep(file, &text, found.clone());
            Some(found)
        }
        Err(cause) if matches!(cause.code, Code::Unsupported | Code::NoServer | Code::ServerNotFound) => {
            Some(Arc::default())
        }
        Err(_) => None,
    }
}

/// An anonymous function counts only outside all named symbols, where its description is all there is.
fn enclosures(file: &Path, nodes: Vec<Node>) -> Vec<Enclosure> {
    let mut enclosures = Vec::new();
    // For each node, the qualified name of the nearest named enclosure at or around it.
    let mut names = Vec::<Option<String>>::new();
    let mut last_function = Range::default();
    for Node { symbol, parent, is_local, .. } in nodes {
        let outer = parent.and_then(|index| names[index].clone());
        let is_anonymous = reading::is_anonymous(&symbol);
        let is_block = symbol.is_callable() || symbol.is_type();
        // A constructor may declare the members of its class.
        let is_in_function = is_local || last_function.contains(&symbol.at.start());
        if symbol.is_callable() && !is_in_function {
            last_function = symbol.extent.clone();
        }
        let is_passed_over = if is_anonymous { outer.is_some() } else { is_in_function && !is_block };
        if is_passed_over {
            names.push(outer);
            continue;
        }
        let name = match outer {
            _ if is_anonymous => symbol.name.clone(),
            Some(outer) => format!("{outer}.{}", reading::plain_name(file, &symbol.name)),
            None => reading::plain_name(file, &symbol.name),
        };
        names.push(if is_anonymous { None } else { Some(name.clone()) });
        enclosures.push(Enclosure { name, at: symbol.at.start(), extent: symbol.extent });
    }
    enclosures
}
