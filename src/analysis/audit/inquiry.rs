//! Putting mentions to servers until each is explained.
//!
//! No lease is held from one question to the next, so each may go to another server.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::ledger::{HitId, Ledger, Standing, State};
use super::mention::{Audit, Mention};
use super::sources::{Family, mentioning};
use super::verdict::Judge;
use crate::analysis::target::Spot;
use crate::client::Feature;
use crate::client::answer::Location;
use crate::dialect::LanguageServer;
use crate::dialect::syntax::{Declaration, Scope, Source};
use crate::error::{Code, Result, fail};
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

/// The symbol to account for.
pub struct Start {
    /// A mention of it, which gives the name.
    pub at: Location,
    pub name: String,
    /// What its server has listed as uses.
    pub listed: Vec<Location>,
    /// Declarations that count as the same symbol, though the server keeps them apart.
    pub overloads: Vec<Location>,
    pub advice: Vec<String>,
}

struct Inquiry<'a> {
    job: &'a Job<'a>,
    session: Arc<WorkspaceSession>,
    family: Family,
    effort: Effort,
    ledger: Ledger,
    own: Vec<Declaration>,
    inherited: Vec<Location>,
    /// The name is an alias, and other files may have aliases of their own that are spelled alike.
    is_alias: bool,
    listed: Vec<Location>,
    advice: BTreeSet<String>,
    /// Members whose overrides are yet to be asked for.
    unexpanded: Vec<Declaration>,
    /// Members of the workspace with the same name, each with what it overrides.
    namesakes: Vec<(usize, Declaration, Vec<usize>)>,
    files_asked: usize,
}

pub fn audit(job: &Job, start: Start, effort: Effort) -> Result<Audit> {
    let Start { at, name, listed, overloads, advice } = start;
    let session = job.workspace_of(&at.path);
    let family = Family::of(&session, &at.path);
    let sources = mentioning(job, &session, &name, &family, vec![at.path.to_path_buf()]);
    let mut inquiry = Inquiry {
        job,
        ledger: Ledger::new(&name, family.syntax, sources),
        session,
        family,
        effort,
        own: Vec::new(),
        inherited: Vec::new(),
        is_alias: false,
        listed: Vec::new(),
        advice: advice.into_iter().collect(),
        unexpanded: Vec::new(),
        namesakes: Vec::new(),
        files_asked: 0,
    };
    let Some(first) = inquiry.ledger.hit_at(&at) else {
        let code = if effort == Effort::ForWriting { Code::EditRefused } else { Code::BadPosition };
        return Err(
            code.because(format!("{} changed while it was being asked about; ask again", at.path.display()))
        );
    };
    let is_unknown_to_server = listed.is_empty();
    inquiry.add_uses(listed);
    let is_all_listed = inquiry.ledger.all_ids().iter().all(|id| *inquiry.ledger.state(*id) == State::Use);
    if effort == Effort::ForWriting || !is_all_listed {
        let is_defined = inquiry.identify(first)?;
        for overload in overloads {
            let number = inquiry.ledger.definition(overload);
            inquiry.adopt(number)?;
        }
        inquiry.sift();
        match inquiry.run(!is_defined && is_unknown_to_server) {
            Err(cause) if cause.code == Code::Timeout && effort == Effort::Quick => {}
            outcome => outcome?,
        }
    }
    Ok(inquiry.finish())
}

impl Inquiry<'_> {
    /// `None` if no server can answer for the file. Running out of time, or being cancelled, is an error.
    fn ask<T>(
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
            Err(cause) if matches!(cause.code, Code::Timeout | Code::Cancelled) => Err(cause),
            Err(cause) => {
                if feature == Feature::DEFINITION {
                    self.advice.insert(cause.message);
                }
                Ok(None)
            }
        }
    }

    fn is_source(&self, file: &Path) -> bool {
        self.session.workspace.is_source(file)
    }

    fn add_uses(&mut self, listed: Vec<Location>) {
        for at in &listed {
            if let Some(id) = self.ledger.hit_at(at) {
                self.ledger.set(id, State::Use);
            }
        }
        self.listed.extend(listed);
    }

    fn references_at(&mut self, at: &Location) -> Result<Vec<Location>> {
        let found = self.ask(&at.path, Feature::REFERENCES, |server| {
            let spot = Spot::at(server, at)?;
            server.references(&spot.document, spot.offset, true)
        })?;
        Ok(found.unwrap_or_default())
    }

    fn declaration_at(&mut self, source: Arc<Source>, at: &Location) -> Result<Declaration> {
        let outline =
            self.ask(&at.path, Feature::OUTLINE, |server| server.outline(&server.open(&at.path)?))?;
        let range = source.text.offset_of(at.start())..source.text.offset_of(at.end());
        Ok(self.family.syntax.declaration(source, range, &outline.unwrap_or_default()))
    }

    fn declaration_of(&mut self, id: HitId) -> Result<Declaration> {
        let site = self.ledger.site(id);
        self.declaration_at(site.source.clone(), &site.location())
    }

    /// Finds the declarations that the first mention stands for. Returns whether its server knows any.
    fn identify(&mut self, first: HitId) -> Result<bool> {
        let site = self.ledger.site(first);
        let found = self.ask(&site.source.path, Feature::DEFINITION, |server| {
            server.definitions(&server.open(&site.source.path)?, &[site.range.start])
        })?;
        let mut numbers = self.ledger.definitions_of(found.into_iter().flatten().flatten().collect());
        let is_defined = !numbers.is_empty();
        if self.family.syntax.is_shorthand(site.word()) {
            // It leads to both of its symbols, or to the wrong one. The server's list tells which is meant.
            let is_listed = |id| *self.ledger.state(id) == State::Use;
            numbers.retain(|number| self.ledger.definitions[*number].hit.is_some_and(is_listed));
        }
        self.ledger.set(first, State::Use);
        let itself = self.declaration_of(first)?;
        // An implementation's definition may be given as the member that it implements.
        let is_implementation = itself.is_callable() && itself.scope == Scope::Member;
        if is_implementation || (numbers.is_empty() && itself.symbol.is_some()) {
            numbers.insert(0, self.ledger.definition(site.location()));
        }
        self.is_alias =
            is_defined && !numbers.iter().any(|number| self.ledger.definitions[*number].spells_name);
        for number in numbers {
            let Some(id) = self.ledger.definitions[number].hit else {
                match self.ledger.definitions[number].at.clone() {
                    outside if is_implementation => self.inherited.push(outside),
                    _ => self.ledger.definitions[number].standing = Standing::Ours,
                }
                continue;
            };
            let declaration = if id == first { itself.clone() } else { self.declaration_of(id)? };
            self.add_own(number, declaration);
        }
        if self.own.is_empty() {
            self.own.push(Declaration::unknown(site.source, site.range));
        }
        Ok(is_defined)
    }

    fn add_own(&mut self, number: usize, declaration: Declaration) {
        let definition = &mut self.ledger.definitions[number];
        if std::mem::replace(&mut definition.standing, Standing::Ours) == Standing::Ours {
            return;
        }
        if let Some(id) = definition.hit {
            self.ledger.set(id, State::Use);
        }
        if declaration.scope == Scope::Member {
            self.unexpanded.push(declaration.clone());
        }
        self.own.push(declaration);
    }

    /// Takes a definition for a twin. One in a dependency brings in no others, or all that implement it would be ours.
    fn adopt(&mut self, number: usize) -> Result<()> {
        let definition = &self.ledger.definitions[number];
        let at = definition.at.clone();
        if definition.standing == Standing::Ours || !definition.spells_name {
            return Ok(());
        }
        let Some(id) = definition.hit else {
            if !self.is_source(&at.path) && !self.inherited.contains(&at) {
                self.inherited.push(at);
            }
            return Ok(());
        };
        let is_news = *self.ledger.state(id) != State::Use;
        let declaration = self.declaration_of(id)?;
        self.add_own(number, declaration);
        if is_news {
            let uses = self.references_at(&at)?;
            self.add_uses(uses);
        }
        Ok(())
    }

    fn sift(&mut self) {
        let judge = Judge::new(&self.family, &self.session.workspace, &self.own);
        for file in 0..self.ledger.files.len() {
            judge.sift(&mut self.ledger, file);
        }
    }

    /// `is_turned_off`: the server knows nothing of the first mention.
    fn run(&mut self, is_turned_off: bool) -> Result<()> {
        self.expand()?;
        for file in self.likeliest_first() {
            self.ask_about(file)?;
        }
        if is_turned_off && self.family.syntax.may_be_turned_off(self.own[0].word()) {
            self.adopt_sole_namesake()?;
        }
        loop {
            let known = self.own.len();
            self.compare_definitions()?;
            self.expand()?;
            if !self.promote(self.ledger.all_ids())? && self.own.len() == known {
                return Ok(());
            }
        }
    }

    /// The files that have uses, and then those nearest to the declaration.
    fn likeliest_first(&self) -> Vec<usize> {
        let home = &self.own[0].source.path;
        let mut files: Vec<_> = (0..self.ledger.files.len()).collect();
        files.sort_by_cached_key(|number| {
            let file = &self.ledger.files[*number];
            let shared = file.source.path.iter().zip(home.iter()).take_while(|(a, b)| a == b).count();
            std::cmp::Reverse((file.hits.iter().any(|hit| hit.state == State::Use), shared))
        });
        files
    }

    fn is_spent(&self) -> bool {
        self.effort == Effort::Quick && self.files_asked >= QUICK_FILES
    }

    /// Asks where the open mentions of one file lead.
    fn ask_about(&mut self, file: usize) -> Result<()> {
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
    fn promote(&mut self, ids: Vec<HitId>) -> Result<bool> {
        let (is_alias, name) = (self.is_alias, self.ledger.name.clone());
        let promoted = self.ledger.promote(ids, |word| {
            !is_alias || !word.source.in_code(&name).any(|other| other.follows(&["as"]))
        });
        // Where one use was missed, that place's server knows the others, and those under an alias too.
        let mut covered = HashSet::new();
        for id in promoted.iter().filter(|_| !is_alias) {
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

    /// Adopts what our members override, and what overrides them.
    fn expand(&mut self) -> Result<()> {
        while let Some(member) = self.unexpanded.pop() {
            let relatives =
                self.ask(&member.source.path, Feature::OUTLINE, |server| server.relatives(&member))?;
            for relative in relatives.unwrap_or_default() {
                let number = self.ledger.definition(relative);
                self.adopt(number)?;
            }
        }
        Ok(())
    }

    /// Code that is turned off means the one symbol of its name that the rest of the project has.
    fn adopt_sole_namesake(&mut self) -> Result<()> {
        let declared =
            self.ledger.definitions.iter().enumerate().filter(|(_, each)| each.standing != Standing::Ours);
        let declared: Vec<_> = declared.filter_map(|(number, each)| Some((number, each.hit?))).collect();
        let first = self.own[0].clone();
        let mut candidates = Vec::new();
        for (number, id) in declared {
            let declaration = self.declaration_of(id)?;
            let syntax = self.family.syntax;
            let is_ruled_out = first.symbol.is_some()
                || syntax.cannot_mean(&declaration, first.word())
                || syntax.is_plainly_other(
                    std::slice::from_ref(&declaration),
                    first.word(),
                    &self.session.workspace,
                );
            if !is_ruled_out {
                candidates.push((number, id));
            }
        }
        let Some((number, id)) = candidates.first().copied() else { return Ok(()) };
        let uses = self.references_at(&self.ledger.word(id).location())?;
        let is_among_uses = |id: HitId| uses.iter().any(|at| self.ledger.hit_at(at) == Some(id));
        if let Some((_, rival)) = candidates[1..].iter().find(|(_, id)| !is_among_uses(*id)) {
            let [a, b] = [id, *rival].map(|id| self.ledger.word(id).location());
            fail!(
                AmbiguousSymbol,
                "This code is turned off, and `{}` may mean the symbol at {}:{} or at {}:{}. Ask at one of those.",
                self.ledger.name,
                a.path.display(),
                a.line,
                b.path.display(),
                b.line
            );
        }
        self.own.clear();
        self.add_uses(uses);
        self.adopt(number)
    }

    /// Looks for twins among the definitions that mentions lead to, and among declarations that are turned off.
    fn compare_definitions(&mut self) -> Result<()> {
        let syntax = self.family.syntax;
        for id in self.ledger.all_ids() {
            let word = self.ledger.word(id);
            if *self.ledger.state(id) == State::Leads(Vec::new())
                && word.prose().is_none()
                && self.own.iter().any(|own| syntax.may_hold_twins(&own.source.path, &word.source.path))
            {
                self.ledger.definition(word.location());
            }
        }
        for number in 0..self.ledger.definitions.len() {
            let definition = &self.ledger.definitions[number];
            if definition.standing == Standing::Unknown && definition.spells_name {
                self.ledger.definitions[number].standing = Standing::Other;
                self.compare(number)?;
            }
        }
        let is_related = |(number, _, overridden): &mut (usize, Declaration, Vec<usize>)| {
            overridden.iter().chain([&*number]).any(|number| self.ledger.is_ours(*number))
        };
        let related: Vec<_> = self.namesakes.extract_if(.., is_related).map(|(number, ..)| number).collect();
        for number in related {
            self.adopt(number)?;
        }
        Ok(())
    }

    fn compare(&mut self, number: usize) -> Result<()> {
        let syntax = self.family.syntax;
        let (at, hit) = (self.ledger.definitions[number].at.clone(), self.ledger.definitions[number].hit);
        let homes: Vec<PathBuf> = self.own.iter().map(|own| own.source.path.to_path_buf()).collect();
        let Some(id) = hit else {
            if homes.iter().any(|home| syntax.may_be_copy(home, &at.path))
                && let Ok(text) = crate::workspace::text::Text::read(&at.path)
            {
                let copy =
                    self.declaration_at(Arc::new(Source::new(at.path.clone(), Arc::new(text))), &at)?;
                if self.own.iter().any(|own| own.is_named_like(&copy)) {
                    self.ledger.definitions[number].standing = Standing::Doubtful;
                    self.advice.insert(format!(
                        "Some lead to {}, which may be its build output.",
                        at.path.display()
                    ));
                }
            }
            return Ok(());
        };
        let may_be_twin = homes.iter().any(|home| syntax.may_hold_twins(home, &at.path));
        let may_override =
            syntax.relates_upwards_only() && self.own.iter().any(|own| own.scope == Scope::Member);
        if !may_be_twin && !may_override {
            return Ok(());
        }
        let other = self.declaration_of(id)?;
        let is_declared = other.symbol.is_some() || *self.ledger.state(id) != State::Leads(Vec::new());
        let is_twin_of = |own: &Declaration| {
            syntax.may_hold_twins(&own.source.path, &at.path) && syntax.are_twins(own, &other)
        };
        if is_declared && self.own.iter().any(is_twin_of) {
            return self.adopt(number);
        }
        if is_declared && may_override && other.scope == Scope::Member {
            let overridden = self.ask(&at.path, Feature::OUTLINE, |server| server.relatives(&other))?;
            let overridden = overridden.into_iter().flatten().map(|at| self.ledger.definition(at)).collect();
            self.namesakes.push((number, other, overridden));
        }
        Ok(())
    }

    fn finish(self) -> Audit {
        let Inquiry { ledger, family, session, own, listed: mut locations, .. } = self;
        let judge = Judge::new(&family, &session.workspace, &own);
        let listed: HashSet<_> = locations.iter().filter_map(|at| ledger.hit_at(at)).collect();
        let (mut uses, mut mentions, mut unexamined) = (Vec::new(), Vec::new(), 0);
        for id in ledger.all_ids() {
            let site = ledger.site(id);
            unexamined += usize::from(*ledger.state(id) == State::Open);
            match judge.kind(&ledger, id) {
                Some(kind) => mentions.push(Mention { site, kind }),
                None if listed.contains(&id) => uses.push(site),
                None => {
                    locations.push(site.location());
                    uses.push(site);
                }
            }
        }
        mentions.sort_by_key(|mention| mention.kind);
        Location::sort(&mut locations);
        let advice = self.advice.into_iter().collect();
        Audit {
            name: ledger.name,
            locations,
            uses,
            mentions,
            unexamined,
            declarations: own,
            inherited: self.inherited,
            advice,
        }
    }
}
