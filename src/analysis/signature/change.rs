//! Carrying a change of signature through to every declaration and call.
//!
//! What must hold: each use ends as a declaration, as a call whose new arguments are certain, or as an
//! unresolved mention.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use super::body::refuse_if_names_change_meaning;
use super::call::Call;
use super::constructor::{HandedOn, is_constructor, usage_of_function};
use super::header::{Change, Header, added_by};
use super::imports::NewNames;
use super::shape::is_matched_by_shape;
use crate::analysis::audit::{Kind, Site};
use crate::analysis::code_view::CodeView;
use crate::analysis::leftovers::leftovers;
use crate::analysis::refusal::{Hindrance, Outcome, Refusal, Stop};
use crate::analysis::rename::refuse_if_fixed;
use crate::analysis::target::Target;
use crate::analysis::unresolved::Unresolved;
use crate::analysis::usage::{Refactored, Usage, definitions_in};
use crate::analysis::write::EditMode;
use crate::client::answer::Location;
use crate::dialect::ambient::with_proxies;
use crate::dialect::grammar::{Entry, Grammar, List, Parameter, ParameterChange, Receiver, Rewrite, tokens};
use crate::dialect::syntax::{Scope, Source};
use crate::edit::Draft;
use crate::error::{Code, Result};
use crate::session::Job;

const NO_CALL: &str =
    "Those that are no plain calls cannot be changed for you. Keep them, and mend them after.";
const HANDED_OVER: &str = "A decorator or attribute may hand the function to code that calls it.";
const GATHERS: &str = "A declaration that gathers its arguments, or reads them without their names, is not \
    changed there. Keep it if it only passes them on.";
const BY_SHAPE: &str = "Some value may fit a type because both have a method of this name, though nothing \
    declares that. Those that must match are uses, and change along with their calls.";

struct Work<'a> {
    job: &'a Job<'a>,
    grammar: &'static dyn Grammar,
    change: &'a Change,
    added: Option<Parameter>,
    name: String,
    is_member: bool,
    /// The first is the one that the caller means.
    headers: Vec<Header>,
    /// The declarations that gather what the others name, and so stay as they are.
    gatherers: Vec<Site>,
    calls: Vec<(Call, Vec<Entry>)>,
    /// The calls in which a new parameter would take another's argument.
    displaced: Vec<Location>,
}

pub fn change_signature(job: &Job, target: &Target, change: &Change, mode: &EditMode) -> Outcome<Refactored> {
    let handed_on = if change.leaves_calls() { HandedOn::Ignore } else { HandedOn::Doubt };
    let mut usage = usage_of_function(job, target, handed_on)?;
    if mode.verify && !is_constructor(&usage) {
        refuse_if_fixed(&usage.audit)?;
    }
    let mut work = Work::begin(job, &usage, change)?;
    let namesakes = if mode.verify { work.doubt_namesakes(&mut usage)? } else { Vec::new() };
    for site in work.take_in(std::mem::take(&mut usage.audit.uses))? {
        usage.doubt(site, NO_CALL);
    }
    work.doubt_declarations(&mut usage);
    let mut mentions = std::mem::take(&mut usage.audit.mentions);
    mentions.retain(|each| each.kind == Kind::Unresolved && !usage.is_import(&each.site));
    if mode.unresolved == Unresolved::Refuse {
        mentions.retain(|each| !work.is_right_either_way(&each.site));
    }
    usage.audit.mentions = mentions;
    let mut settled = usage.settle(job, mode)?;
    for namesake in &namesakes {
        if settled.iter().any(|site| is_same(site, namesake)) {
            let target = Target::new(namesake.source.path.to_path_buf(), namesake.location().start());
            settled.extend(Usage::of(job, &target)?.audit.uses);
        }
    }
    let unclear = work.take_in(settled)?;
    Refusal::unless_none(Hindrance::Unchangeable, unclear.iter().map(Site::location).collect())?;

    let mut draft = work.draft()?;
    if mode.verify {
        work.refuse_if_meaning_changes(&draft)?;
    }
    let is_generic = work.headers.iter().any(|header| work.grammar.is_generic(header.name()));
    let mut new_names = NewNames::of(change);
    let (plan, verified) = loop {
        let plan = with_proxies(&draft)?.plan(&job.workspace_of(&target.file).workspace.root)?;
        match usage.commit(job, &plan, is_generic || is_constructor(&usage), mode) {
            Err(Stop::Refused(Refusal::AddsErrors(errors))) => {
                match new_names.import(job, &draft, &errors)? {
                    Some(with_imports) => draft = with_imports,
                    None => return Err(Refusal::AddsErrors(errors).into()),
                }
            }
            outcome => break (plan, outcome?),
        }
    };
    let mut kept = usage.audit.mentions;
    kept.retain(|each| !work.is_header(&each.site));
    Ok(Refactored { name: work.name, leftovers: leftovers(kept, &draft, &plan), plan, verified })
}

fn is_same(a: &Site, b: &Site) -> bool {
    a.range == b.range && a.source.path == b.source.path
}

impl<'a> Work<'a> {
    fn begin(job: &'a Job<'a>, usage: &Usage, change: &'a Change) -> Result<Work<'a>> {
        let (grammar, audit) = (usage.grammar, &usage.audit);
        let is_member = audit.declarations.iter().any(|own| own.scope == Scope::Member);
        let mut work = Work {
            job,
            grammar,
            change,
            added: None,
            name: audit.name.clone(),
            is_member,
            headers: Vec::new(),
            gatherers: Vec::new(),
            calls: Vec::new(),
            displaced: Vec::new(),
        };
        let declared = audit
            .declarations
            .iter()
            .map(|own| Site { source: own.source.clone(), range: own.range.clone() });
        let Some(mut model) =
            declared.chain(audit.uses.iter().cloned()).find_map(|site| work.header_at(&site))
        else {
            return Err(Code::BadRequest.because(format!(
                "`{}` is not a function that the workspace declares with its parameters in parentheses",
                audit.name
            )));
        };
        work.added = added_by(grammar, &model.site.source, change)?;
        model.check(change, work.added.as_ref())?;
        model.new = model.changed(grammar, &model, change, work.added.as_ref());
        work.headers.push(model);
        Ok(work)
    }

    fn header_at(&self, site: &Site) -> Option<Header> {
        let word = site.word();
        if word.as_str() != self.name || word.prose().is_some() {
            return None;
        }
        Header::read(self.grammar, site.clone(), self.is_member)
    }

    /// Returns the other methods of this name that may have to change too.
    fn doubt_namesakes(&self, usage: &mut Usage) -> Outcome<Vec<Site>> {
        // The compiler sees what a new last parameter does to them.
        let is_appended = matches!(self.change, Change::Add { at: None, .. });
        if is_appended || !self.is_member || !self.grammar.matches_by_shape() || is_constructor(usage) {
            return Ok(Vec::new());
        }
        let others = usage.audit.mentions.iter().filter(|each| each.kind == Kind::Other);
        let headers = others.filter_map(|each| self.header_at(&each.site));
        let namesakes: Vec<_> = headers.filter(|each| !each.old.is_empty()).map(|each| each.site).collect();
        // A method that needs one more argument no longer fits a dependency's type.
        let is_noticed = namesakes.is_empty() && self.added.is_some();
        if is_noticed || !is_matched_by_shape(self.job, usage)?.unwrap_or(true) {
            return Ok(Vec::new());
        }
        // With no namesake here, the type is a dependency's.
        for site in
            if namesakes.is_empty() { std::slice::from_ref(&self.headers[0].site) } else { &namesakes }
        {
            usage.doubt(site.clone(), BY_SHAPE);
        }
        Ok(namesakes)
    }

    /// Whether the site is a call that stays right as it is, whatever it calls.
    fn is_right_either_way(&self, site: &Site) -> bool {
        let is_optional =
            self.change.leaves_calls() && self.added.as_ref().is_some_and(|new| new.is_optional);
        if !is_optional || self.header_at(site).is_some() {
            return false;
        }
        Call::read(self.grammar, site, &self.headers[0].site.source)
            .is_some_and(|call| !self.headers.iter().any(|own| call.feeds_new_parameter(self.grammar, own)))
    }

    fn doubt_declarations(&self, usage: &mut Usage) {
        for header in self.headers.iter().filter(|header| self.grammar.is_handed_over(header.name())) {
            usage.doubt(header.site.clone(), HANDED_OVER);
        }
        if self.change.leaves_calls() {
            return;
        }
        for site in &self.gatherers {
            usage.doubt(site.clone(), GATHERS);
        }
        for header in &self.headers {
            for word in self.grammar.unnamed_arguments(header.name(), &header.list) {
                usage.doubt(Site { source: header.site.source.clone(), range: word.range() }, GATHERS);
            }
        }
    }

    fn is_header(&self, site: &Site) -> bool {
        self.headers.iter().any(|each| is_same(&each.site, site))
    }

    /// Returns the sites that cannot be changed.
    fn take_in(&mut self, sites: Vec<Site>) -> Result<Vec<Site>> {
        let (mut calls, mut unclear) = (Vec::new(), Vec::new());
        for site in sites {
            if self.is_header(&site) {
                continue;
            }
            let model = &self.headers[0];
            if let Some(mut header) = self.header_at(&site) {
                if header.gathers_for(model) && !self.grammar.has_overloading() {
                    // It comes back here only if the caller says that it must change.
                    if self.gatherers.iter().any(|known| is_same(known, &site)) {
                        unclear.push(site);
                    } else {
                        self.gatherers.push(site);
                    }
                    continue;
                }
                header.new = header.changed(self.grammar, model, self.change, self.added.as_ref());
                self.headers.push(header);
            } else if let Some(call) = Call::read(self.grammar, &site, &model.site.source) {
                calls.push(call);
            } else {
                unclear.push(site);
            }
        }
        for in_one_file in calls.chunk_by_mut(|a, b| Arc::ptr_eq(&a.site.source, &b.site.source)) {
            self.find_receivers(in_one_file)?;
        }
        for call in calls {
            if let Change::Add { value: None, .. } = self.change {
                if self.candidates(&call).iter().any(|header| call.feeds_new_parameter(self.grammar, header))
                {
                    self.displaced.push(call.site.location());
                }
                continue;
            }
            // It may pass on what a gatherer took, which is in the new order already.
            if !self.gatherers.is_empty() && call.has_spread(self.grammar) {
                unclear.push(call.site);
                continue;
            }
            match self.entries_of(&call)? {
                Some(entries) => self.calls.push((call, entries)),
                None => unclear.push(call.site),
            }
        }
        Ok(unclear)
    }

    fn find_receivers(&self, calls: &mut [Call]) -> Result<()> {
        let model = &self.headers[0];
        let (mut asked, mut offsets) = (Vec::new(), Vec::new());
        for (index, call) in calls.iter_mut().enumerate() {
            match self.grammar.receiver(call.site.word(), model.name(), &model.old) {
                Receiver::Passed => call.passes_receiver = true,
                Receiver::PassedIfType(owner) if owner.prose().is_none() && !call.list.items.is_empty() => {
                    asked.push(index);
                    offsets.push(owner.start);
                }
                Receiver::Implied | Receiver::PassedIfType(_) => {}
            }
        }
        if !asked.is_empty() {
            let found = definitions_in(self.job, &calls[0].site.source, &offsets)?;
            for (index, definitions) in asked.into_iter().zip(found) {
                calls[index].passes_receiver = definitions.iter().any(|at| self.grammar.defines_type(at));
            }
        }
        Ok(())
    }

    /// The declarations that a call may mean, going by its arguments.
    fn candidates(&self, call: &Call) -> Vec<&Header> {
        let fitting: Vec<_> = self.headers.iter().filter(|header| call.fits(self.grammar, header)).collect();
        if fitting.is_empty() && self.grammar.filler().is_some() {
            self.headers.iter().collect()
        } else {
            fitting
        }
    }

    /// The server is asked only if it matters which declaration the call means.
    fn entries_of(&self, call: &Call) -> Result<Option<Vec<Entry>>> {
        let value = match self.change {
            Change::Add { value: Some(value), .. } => value,
            _ => "",
        };
        let agreed = |headers: &[&Header]| {
            let mut all = headers.iter().map(|header| call.entries(self.grammar, header, value));
            let first = all.next()?;
            if all.all(|other| other == first) { Some(first) } else { None }
        };
        let mut candidates = self.candidates(call);
        if let Some(entries) = agreed(&candidates) {
            return Ok(entries);
        }
        if candidates.is_empty() || call.site.word().prose().is_some() {
            return Ok(None);
        }
        let meant = definitions_in(self.job, &call.site.source, &[call.site.range.start])?.concat();
        candidates.retain(|header| {
            let own = header.site.location();
            meant.iter().any(|at| at.path == own.path && at.line == own.line)
        });
        Ok(agreed(&candidates).flatten())
    }

    fn draft(&self) -> Result<Draft> {
        let is_prototype = |header: &Header| {
            let mut rest = tokens::after(header.name().source, header.list.inside.end + 1);
            rest.find(|token| token.text == ";" || token.text.starts_with('{'))
                .is_some_and(|end| end.text == ";")
        };
        let has_prototype = self.headers.iter().any(is_prototype);
        let mut lists = Vec::<(&Arc<Source>, &List, Vec<Entry>)>::new();
        for header in &self.headers {
            let spelled = match self.change {
                Change::Add { parameter, .. } => {
                    self.grammar.spell_parameter(parameter, header.name(), &header.list, has_prototype)
                }
                _ => String::new(),
            };
            lists.push((&header.site.source, &header.list, header.entries(self.grammar, &spelled)));
        }
        lists.extend(
            self.calls.iter().map(|(call, entries)| (&call.site.source, &call.list, entries.clone())),
        );
        lists.sort_by_key(|(source, list, _)| (source.path.clone(), Reverse(list.inside.start)));
        lists.dedup_by_key(|(source, list, _)| (source.path.clone(), list.inside.start));

        let mut draft = Draft::default();
        for in_one_file in lists.chunk_by(|a, b| a.0.path == b.0.path) {
            let source = in_one_file[0].0;
            if in_one_file
                .iter()
                .any(|(other, ..)| !Arc::ptr_eq(&other.text, &source.text) && other.text != source.text)
            {
                let message =
                    format!("{} changed while the edit was worked out; ask again", source.path.display());
                return Err(Code::EditRefused.because(message));
            }
            let view = CodeView::of(source);
            let mut rewrite = Rewrite::new(view.code.as_str());
            for header in self.headers.iter().filter(|header| header.site.source.path == source.path) {
                for (range, new) in self.new_tags(header) {
                    rewrite.replace(range, &new);
                }
            }
            for (_, list, entries) in in_one_file {
                rewrite.arrange(list, entries);
            }
            view.add_to(&mut draft, rewrite)?;
        }
        Ok(draft)
    }

    fn new_tags(&self, header: &Header) -> Vec<(Range<usize>, String)> {
        let removed = header.removed().find_map(|index| header.old[index].name.as_deref());
        let change = match (self.change, removed) {
            (Change::Add { parameter, .. }, _) if header.new.iter().any(|(old, _)| old.is_none()) => {
                ParameterChange::Added(parameter)
            }
            (_, Some(name)) => ParameterChange::Removed(name),
            _ => return Vec::new(),
        };
        self.grammar.retag(header.name(), change)
    }

    /// Looks for the harm that is no error.
    fn refuse_if_meaning_changes(&self, draft: &Draft) -> Outcome<()> {
        Refusal::unless_none(Hindrance::Displaces, self.displaced.clone())?;
        let disturbed =
            self.calls.iter().filter(|(call, entries)| call.disturbs_an_effect(self.grammar, entries));
        Refusal::unless_none(
            Hindrance::HasEffect,
            disturbed.map(|(call, _)| call.site.location()).collect(),
        )?;
        for header in &self.headers {
            refuse_if_names_change_meaning(self.job, header, draft)?;
        }
        Ok(())
    }
}
