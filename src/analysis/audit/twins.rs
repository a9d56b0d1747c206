//! Finding all the declarations that are one symbol to a user.
//!
//! What must hold: a twin is taken on only through a chain of overrides within the workspace, or through
//! the language's own rule for two files. What merely may be one is marked as doubtful.

use std::path::PathBuf;
use std::sync::Arc;

use super::inquiry::{Effort, Inquiry};
use super::ledger::{HitId, Standing, State};
use crate::client::Feature;
use crate::dialect::syntax::{Declaration, Scope, Source};
use crate::error::{Result, fail};
use crate::fate::Caveat;
use crate::workspace::text::Text;

impl Inquiry<'_> {
    /// Finds the declarations that the first mention stands for. Returns whether its server knows any.
    pub fn identify(&mut self, first: HitId) -> Result<bool> {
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
        let is_declared = itself.symbol.is_some() || self.family.syntax.attached_to(site.word()).is_some();
        if is_implementation || (numbers.is_empty() && is_declared) {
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

    /// Takes a definition for a twin.
    /// One in a dependency brings in no others, or all that implement it would be ours.
    pub fn adopt(&mut self, number: usize) -> Result<()> {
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

    /// Takes on the places that declare our symbol once more. Any of them may be given as its definition.
    pub fn adopt_reopenings(&mut self) {
        for id in self.ledger.all_ids() {
            let word = self.ledger.word(id);
            if self.own.iter().any(|own| self.family.syntax.reopens(own, word)) {
                let number = self.ledger.definition(word.location());
                self.ledger.definitions[number].standing = Standing::Ours;
                self.ledger.set(id, State::Use);
            }
        }
    }

    /// Adopts what our members override, and what overrides them.
    pub fn expand(&mut self) -> Result<()> {
        // Only a tool that writes needs to know of relatives in dependencies.
        let may_relate = |id| self.family.syntax.may_relate_members(self.ledger.word(id));
        if self.effort != Effort::ForWriting && !self.ledger.all_ids().into_iter().any(may_relate) {
            return Ok(());
        }
        while let Some(member) = self.unexpanded.pop() {
            let relatives =
                self.ask(&member.source.path, Feature::OUTLINE, |server| server.relatives(&member))?;
            if relatives.is_none() && member.is_callable() {
                let file = member.source.path.display();
                self.job.note(Caveat::partial(format!(
                    "Its server could not tell what overrides the method in {file}."
                )));
            }
            for relative in relatives.unwrap_or_default() {
                let number = self.ledger.definition(relative);
                self.adopt(number)?;
            }
        }
        Ok(())
    }

    /// Code that is turned off means the one symbol of its name that the rest of the project has.
    pub fn adopt_sole_namesake(&mut self) -> Result<()> {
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
                "This code is turned off, and `{}` may mean the symbol at {}:{} or at {}:{}. \
                 Ask at one of those.",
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

    /// Looks for twins among the definitions that mentions lead to,
    /// and among declarations that are turned off.
    pub fn compare_definitions(&mut self) -> Result<()> {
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
                && let Ok(text) = Text::read(&at.path)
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
            if self.ask(&at.path, Feature::OUTLINE, |server| server.has_unknown_ancestors(&other))?
                != Some(false)
            {
                self.ledger.definitions[number].standing = Standing::Doubtful;
            }
            self.namesakes.push((number, other, overridden));
        }
        Ok(())
    }
}
