//! An audit from its start to its result.

use std::collections::{BTreeSet, HashSet};

use super::inquiry::{Effort, Inquiry};
use super::ledger::{HitId, Ledger, State};
use super::mention::{Audit, Kind, Mention, Site};
use super::patterns;
use super::sources::{Family, mentioning, mentioning_in_family};
use super::verdict::Judge;
use crate::client::answer::Location;
use crate::dialect::syntax::{Declaration, Scope};
use crate::error::{Code, Result};
use crate::session::Job;
use crate::workspace::lexer::Prose;
use crate::workspace::words::mentions;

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
    if effort == Effort::ForWriting || inquiry.ledger.has_open() {
        let is_defined = inquiry.identify(first)?;
        for overload in overloads {
            let number = inquiry.ledger.definition(overload);
            inquiry.adopt(number)?;
        }
        inquiry.adopt_parameters_of_relatives()?;
        inquiry.adopt_reopenings();
        inquiry.sift();
        // A twin's declaration is a mention too, so where all are settled there is none to find.
        if effort == Effort::ForWriting || inquiry.ledger.has_open() {
            match inquiry.run(!is_defined && is_unknown_to_server) {
                Err(cause) if cause.code == Code::Timeout && effort == Effort::Quick => {}
                outcome => outcome?,
            }
        }
    }
    let mut derived = inquiry.derived_mentions(first);
    if effort == Effort::ForWriting {
        let strings = patterns::find(&inquiry.own[0], &inquiry.family, &inquiry.session.workspace);
        derived.extend(strings.into_iter().map(|site| Mention { site, kind: Kind::Unresolved }));
    }
    Ok(inquiry.finish(derived))
}

impl Inquiry<'_> {
    /// Where callers can name a method's parameter, its overrides must call theirs alike.
    fn adopt_parameters_of_relatives(&mut self) -> Result<()> {
        let own = &self.own[0];
        let (Scope::Parameter(_), [.., class, method]) = (&own.scope, &own.owners[..]) else { return Ok(()) };
        if !class.is_type() {
            return Ok(());
        }
        let (at, name) = (method.at.clone(), method.bare_name().to_owned());
        let method = self.declaration_at(own.source.clone(), &at)?;
        if at.spanned() != name || self.family.syntax.is_fixed_name(&method) {
            return Ok(());
        }
        let start = Start { listed: vec![at.clone()], at, name, overloads: Vec::new(), advice: Vec::new() };
        for relative in audit(self.job, start, Effort::Quick)?.declarations {
            let Some(close) = relative.source.closing(relative.range.end) else { continue };
            let name = self.ledger.name.clone();
            let list = relative.range.end..close;
            if let Some(parameter) = relative.source.in_code(&name).find(|word| list.contains(&word.start)) {
                let number = self.ledger.definition(parameter.location());
                self.adopt(number)?;
            }
        }
        Ok(())
    }

    fn sift(&mut self) {
        let judge = Judge::new(&self.family, &self.session, &self.own);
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

    /// Where a word stands that the language makes from the name. No server can tell whether it is ours.
    fn derived_mentions(&self, first: HitId) -> Vec<Mention> {
        let declared = self.own.iter().map(Declaration::word).chain([self.ledger.word(first)]);
        let names: BTreeSet<_> = declared.flat_map(|word| self.family.syntax.derived_names(word)).collect();
        let mut sites: Vec<_> = names.iter().flat_map(|name| self.sites_in_family(name)).collect();
        sites.retain(|site| site.word().prose().is_none_or(|region| region.kind == Prose::String));
        sites.into_iter().map(|site| Mention { site, kind: Kind::Unresolved }).collect()
    }

    fn sites_in_family(&self, name: &str) -> Vec<Site> {
        let mut sites = Vec::new();
        for source in mentioning_in_family(self.job, &self.session, name, &self.family) {
            let ranges = mentions(source.as_str(), name).map(|start| start..start + name.len());
            sites.extend(ranges.map(|range| Site { source: source.clone(), range }));
        }
        sites
    }

    fn finish(self, mut mentions: Vec<Mention>) -> Audit {
        let Inquiry { ledger, family, session, own, listed: mut locations, .. } = self;
        let judge = Judge::new(&family, &session, &own);
        let listed: HashSet<_> = locations.iter().filter_map(|at| ledger.hit_at(at)).collect();
        let mut uses = Vec::new();
        let mut unexamined = 0;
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
            assumed: Vec::new(),
            mentions,
            unexamined,
            declarations: own,
            inherited: self.inherited,
            advice,
        }
    }
}
