//! Putting mentions to servers.
//!
//! What must hold: a mention leaves the state `Open` only on a server's word or by a rule of its language.
//! No lease is held from one question to the next, so each may go to another server.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::sync::Arc;

use super::ledger::{HitId, Ledger, State};
use super::sources::Family;
use crate::analysis::target::Spot;
use crate::client::Feature;
use crate::client::answer::Location;
use crate::dialect::LanguageServer;
use crate::dialect::syntax::{Declaration, Scope, Source, Word};
use crate::error::{Result, fail};
use crate::session::{Job, WorkspaceSession};
use crate::wait::Access;

/// A quick audit asks about this many files, and says how many mentions that leaves.
const QUICK_FILES: usize = 150;
/// A namesake that so many files lead to is likely to explain more, so its references are worth asking for.
const POPULAR: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    /// It may stop early.
    Quick,
    Whole,
    /// As `Whole`, and it looks at the declarations even if no mention needs that.
    ForWriting,
}

pub struct Inquiry<'a> {
    pub job: &'a Job<'a>,
    pub session: Arc<WorkspaceSession>,
    pub family: Family,
    pub effort: Effort,
    pub ledger: Ledger,
    pub own: Vec<Declaration>,
    pub inherited: Vec<Location>,
    /// The name is an alias, and other files may have aliases of their own that are spelled alike.
    pub is_alias: bool,
    pub listed: Vec<Location>,
    pub advice: BTreeSet<String>,
    /// Members whose overrides are yet to be asked for.
    pub unexpanded: Vec<Declaration>,
    /// Members of the workspace with the same name, each with what it overrides.
    pub namesakes: Vec<(usize, Declaration, Vec<usize>)>,
    pub files_asked: usize,
}

impl Inquiry<'_> {
    /// `None` if no server can answer for the file. Running out of time, or being cancelled, is an error.
    pub fn ask<T>(
        &mut self,
        file: &Path,
        feature: Feature,
        work: impl Fn(&LanguageServer) -> Result<T>,
    ) -> Result<Option<T>> {
        let with_caveats = |server: &LanguageServer| Ok((work(server)?, server.take_caveats()));
        match self.job.ask(file, feature, Access::Shared, with_caveats) {
            Ok((answer, caveats)) => {
                self.advice.extend(caveats.into_iter().map(|caveat| caveat.reason));
                Ok(Some(answer))
            }
            Err(cause) if cause.is_interruption() => Err(cause),
            Err(cause) => {
                if feature == Feature::DEFINITION {
                    self.advice.insert(cause.message);
                }
                Ok(None)
            }
        }
    }

    pub fn is_source(&self, file: &Path) -> bool {
        self.session.workspace.is_source(file)
    }

    pub fn add_uses(&mut self, listed: Vec<Location>) {
        for at in &listed {
            if let Some(id) = self.ledger.hit_at(at) {
                self.ledger.set(id, State::Use);
            }
        }
        self.listed.extend(listed);
    }

    pub fn references_at(&mut self, at: &Location) -> Result<Vec<Location>> {
        let found = self.ask(&at.path, Feature::REFERENCES, |server| {
            let spot = Spot::at(server, at)?;
            server.references(&spot.document, spot.offset, true)
        })?;
        Ok(found.unwrap_or_default())
    }

    pub fn declaration_at(&mut self, source: Arc<Source>, at: &Location) -> Result<Declaration> {
        let outline =
            self.ask(&at.path, Feature::OUTLINE, |server| server.outline(&server.open(&at.path)?))?;
        let range = at.range_in(&source.text);
        Ok(self.family.syntax.declaration(source, range, &outline.unwrap_or_default()))
    }

    pub fn declaration_of(&mut self, id: HitId) -> Result<Declaration> {
        let site = self.ledger.site(id);
        self.declaration_at(site.source.clone(), &site.location())
    }

    fn is_spent(&self) -> bool {
        self.effort == Effort::Quick && self.files_asked >= QUICK_FILES
    }

    /// Asks where the open mentions of one file lead.
    pub fn ask_about(&mut self, file: usize) -> Result<()> {
        let open: Vec<_> =
            self.ledger.ids(file).filter(|id| *self.ledger.state(*id) == State::Open).collect();
        if open.is_empty() || self.is_spent() {
            return Ok(());
        }
        self.files_asked += 1;
        let source = self.ledger.files[file].source.clone();
        let offsets: Vec<_> = open.iter().map(|id| self.ledger.word(*id).start).collect();
        let found = self.ask(&source.path, Feature::DEFINITION, |server| {
            let document = server.open(&source.path)?;
            if document.text != source.text {
                fail!(UnreadableFile, "{} changed while it was being asked about.", source.path.display());
            }
            server.definitions(&document, &offsets)
        })?;
        let Some(found) = found else {
            for id in open {
                self.ledger.set(id, State::Unread);
            }
            return Ok(());
        };
        let mut met = BTreeSet::new();
        for (id, definitions) in open.iter().zip(found) {
            let numbers = self.ledger.definitions_of(definitions);
            if let [only] = numbers[..] {
                met.insert((only, *id));
            }
            self.ledger.set(*id, State::Leads(numbers));
        }
        self.promote(open)?;
        let mut counted = HashSet::new();
        for (number, id) in met.into_iter().filter(|(number, _)| counted.insert(*number)) {
            self.ledger.definitions[number].files_met += 1;
            if self.ledger.definitions[number].files_met == POPULAR && !self.ledger.is_ours(number) {
                self.explain_by(number, id)?;
            }
        }
        Ok(())
    }

    /// Lets a namesake's references explain the open mentions among them. `met` leads to it.
    fn explain_by(&mut self, number: usize, met: HitId) -> Result<()> {
        let word = self.ledger.word(met);
        // A member's references take in its relatives, and calls that may mean either.
        let may_be_related = self.own.iter().any(|own| matches!(own.scope, Scope::Member | Scope::Unknown));
        if !self.ledger.definitions[number].spells_name || self.family.syntax.is_shorthand(word) {
            return Ok(());
        }
        let uses = self.references_at(&word.location())?;
        let ids: Vec<_> = uses.iter().filter_map(|at| self.ledger.hit_at(at)).collect();
        if may_be_related && ids.iter().any(|id| *self.ledger.state(*id) == State::Use) {
            return Ok(());
        }
        for id in ids {
            if *self.ledger.state(id) == State::Open && !self.family.syntax.is_shorthand(self.ledger.word(id))
            {
                self.ledger.set(id, State::Leads(vec![number]));
            }
        }
        Ok(())
    }

    /// Takes those of `ids` for uses that lead to our symbol. Returns whether there were any.
    pub fn promote(&mut self, ids: Vec<HitId>) -> Result<bool> {
        if self.is_alias {
            let (syntax, name) = (self.family.syntax, self.ledger.name.clone());
            let has_no_own_alias =
                |word: Word| !word.source.in_code(&name).any(|other| syntax.is_alias(other));
            return Ok(!self.ledger.promote(ids, has_no_own_alias).is_empty());
        }
        let promoted = self.ledger.promote(ids, |_| true);
        // Where one use was missed, that place's server knows the others, and those under an alias too.
        let mut covered = HashSet::new();
        for id in &promoted {
            let word = self.ledger.word(*id);
            if !covered.contains(&id.file) && !self.family.syntax.is_shorthand(word) {
                let uses = self.references_at(&word.location())?;
                covered.extend(uses.iter().filter_map(|at| self.ledger.file_number(&at.path)));
                covered.insert(id.file);
                self.add_uses(uses);
            }
        }
        Ok(!promoted.is_empty())
    }
}
