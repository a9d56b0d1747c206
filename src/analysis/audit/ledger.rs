//! What is known so far of each mention, and of the definitions that they lead to.
//! Nothing here asks a server.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use super::mention::{Kind, Site};
use crate::client::answer::Location;
use crate::dialect::syntax::{Source, Syntax, Word};
use crate::workspace::text::Position;
use crate::workspace::words::mentions;

pub struct Ledger {
    pub name: String,
    syntax: &'static dyn Syntax,
    pub files: Vec<File>,
    pub definitions: Vec<Definition>,
    file_numbers: HashMap<OsString, usize>,
    definition_numbers: HashMap<(OsString, Position, bool), usize>,
}

pub struct File {
    pub source: Arc<Source>,
    pub hits: Vec<Hit>,
}

pub struct Hit {
    pub offset: usize,
    pub state: State,
}

#[derive(Clone, Copy, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct HitId {
    pub file: usize,
    pub hit: usize,
}

#[derive(Clone, PartialEq)]
pub enum State {
    /// It is yet to be put to a server.
    Open,
    /// To these definitions, by their numbers. A server that knows of none gives an empty list.
    Leads(Vec<usize>),
    /// No server reads its file.
    Unread,
    Use,
    Settled(Kind),
}

pub struct Definition {
    pub at: Location,
    /// False for a module, and for what an alias stands for.
    pub spells_name: bool,
    /// The mention that it is, if it lies in a file that was searched.
    pub hit: Option<HitId>,
    pub standing: Standing,
    /// How many files have been found to lead to it.
    pub files_met: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    /// It has not been compared with our symbol.
    Unknown,
    /// Our symbol, or a twin.
    Ours,
    /// It may stand for our symbol, as a copy that a build has made does.
    Doubtful,
    Other,
}

impl Ledger {
    pub fn new(name: &str, syntax: &'static dyn Syntax, sources: Vec<Arc<Source>>) -> Ledger {
        let mut files = Vec::new();
        let mut file_numbers = HashMap::new();
        for source in sources {
            let hits =
                mentions(source.as_str(), name).map(|offset| Hit { offset, state: State::Open }).collect();
            file_numbers.insert(source.path.as_os_str().to_owned(), files.len());
            files.push(File { source, hits });
        }
        let (definitions, definition_numbers) = (Vec::new(), HashMap::new());
        Ledger { name: name.to_owned(), syntax, files, definitions, file_numbers, definition_numbers }
    }

    pub fn ids(&self, file: usize) -> impl Iterator<Item = HitId> + use<> {
        (0..self.files[file].hits.len()).map(move |hit| HitId { file, hit })
    }

    pub fn all_ids(&self) -> Vec<HitId> {
        (0..self.files.len()).flat_map(|file| self.ids(file)).collect()
    }

    /// Whether some mention is yet to be put to a server.
    pub fn has_open(&self) -> bool {
        self.files.iter().flat_map(|file| &file.hits).any(|hit| hit.state == State::Open)
    }

    pub fn state(&self, id: HitId) -> &State {
        &self.files[id.file].hits[id.hit].state
    }

    pub fn set(&mut self, id: HitId, state: State) {
        self.files[id.file].hits[id.hit].state = state;
    }

    pub fn word(&self, id: HitId) -> Word<'_> {
        let file = &self.files[id.file];
        file.source.word(file.hits[id.hit].offset, self.name.len())
    }

    pub fn site(&self, id: HitId) -> Site {
        Site { source: self.files[id.file].source.clone(), range: self.word(id).range() }
    }

    pub fn file_number(&self, path: &Path) -> Option<usize> {
        self.file_numbers.get(path.as_os_str()).copied()
    }

    /// The first mention within a location. Servers include quotes and sigils in theirs.
    pub fn hit_at(&self, at: &Location) -> Option<HitId> {
        let file = self.file_number(&at.path)?;
        let File { source, hits } = &self.files[file];
        let start = source.text.offset_of(at.start());
        let hit = hits.partition_point(|hit| hit.offset + self.name.len() <= start);
        let offset = hits.get(hit)?.offset;
        if offset <= start || offset < source.text.offset_of(at.end()) {
            Some(HitId { file, hit })
        } else {
            None
        }
    }

    /// The number of a definition, which is entered if it is new.
    pub fn definition(&mut self, at: Location) -> usize {
        let spells_name = at.spanned().trim_matches(['"', '\'', '`']) == self.name && at.line == at.end_line;
        let key = (at.path.as_os_str().to_owned(), at.start(), spells_name);
        if let Some(number) = self.definition_numbers.get(&key) {
            return *number;
        }
        let hit = if spells_name { self.hit_at(&at) } else { None };
        self.definitions.push(Definition { at, spells_name, hit, standing: Standing::Unknown, files_met: 0 });
        self.definition_numbers.insert(key, self.definitions.len() - 1);
        self.definitions.len() - 1
    }

    /// At a call of a class, servers give its constructor too, which says nothing about the name.
    pub fn definitions_of(&mut self, found: Vec<Location>) -> Vec<usize> {
        let mut numbers: Vec<_> = found.into_iter().map(|at| self.definition(at)).collect();
        if numbers.iter().any(|number| self.definitions[*number].spells_name) {
            numbers.retain(|number| self.definitions[*number].spells_name);
        }
        numbers
    }

    /// A definition that is itself a use, such as an import, passes our symbol on.
    pub fn is_ours(&self, number: usize) -> bool {
        let definition = &self.definitions[number];
        let passes_it_on = |id| *self.state(id) == State::Use && !self.syntax.is_shorthand(self.word(id));
        definition.standing == Standing::Ours || definition.hit.is_some_and(passes_it_on)
    }

    fn leads_to_ours(&self, id: HitId) -> bool {
        match self.state(id) {
            State::Leads(numbers) if numbers.is_empty() => {
                let binding = self.syntax.binding_of(self.word(id));
                let hit = binding.and_then(|binding| self.hit_at(&binding.location()));
                hit.is_some_and(|hit| *self.state(hit) == State::Use)
            }
            State::Leads(numbers) => numbers.iter().all(|number| self.is_ours(*number)),
            _ => false,
        }
    }

    /// Turns those of `ids` into uses that lead to our symbol alone and pass `admit`, and returns them.
    pub fn promote(
        &mut self,
        ids: impl IntoIterator<Item = HitId>,
        admit: impl Fn(Word) -> bool,
    ) -> Vec<HitId> {
        let mut promoted = Vec::new();
        for id in ids {
            if self.leads_to_ours(id) && admit(self.word(id)) {
                self.set(id, State::Use);
                promoted.push(id);
            }
        }
        promoted
    }
}
