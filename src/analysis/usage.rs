//! Every place that stands for a symbol, under whatever name, for the refactorings that lspipe does itself.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::audit::{Audit, Effort, Kind, Mention, Site};
use super::code_view::CodeView;
use super::dependents::{Through, dependents};
use super::navigate;
use super::refusal::{Outcome, Refusal, Stop};
use super::target::{Purpose, Target};
use super::trial::Trial;
use super::write::{self, EditMode};
use crate::client::Feature;
use crate::client::answer::{Location, Symbol};
use crate::dialect::grammar::Grammar;
use crate::dialect::syntax::{Scope, Source};
use crate::dialect::{grammar_of, syntax_of};
use crate::edit::plan::Plan;
use crate::error::{Code, Result, fail};
use crate::session::{Job, WorkspaceSession};
use crate::wait::Access;
use crate::workspace::lexer::Prose;
use crate::workspace::text::Text;
use crate::workspace::words::word_at;

/// What a refactoring did, or would do.
pub struct Refactored {
    pub name: String,
    pub plan: Plan,
    pub verified: bool,
    pub leftovers: Vec<Mention>,
}

pub struct Usage {
    pub grammar: &'static dyn Grammar,
    /// Its `uses` take in those under other names, and leave out imports and comments.
    pub audit: Audit,
    /// The mentions by which the symbol is imported or passed on.
    pub imports: Vec<Site>,
    /// The files that have uses or imports.
    files: Vec<PathBuf>,
    /// For each file, the parts that list what it imports or passes on.
    clauses: HashMap<Arc<Path>, Vec<Range<usize>>>,
    seen: HashSet<(Arc<Path>, usize)>,
}

impl Usage {
    pub fn of(job: &Job, target: &Target) -> Result<Usage> {
        let Some(grammar) = grammar_of(&target.file) else {
            fail!(
                Unsupported,
                "This refactoring works in TypeScript, JavaScript, Python, Go, Rust, C, C++ and Java, \
                 and {} is in none of them",
                target.file.display()
            );
        };
        job.ask(&target.file, Feature::REFERENCES, Access::Shared, |server| {
            target.spot(server, Purpose::Write).map(drop)
        })?;
        let found = navigate::references(job, target, true, Effort::ForWriting)?.answer;
        let Some(mut audit) = found.filter(|audit| !audit.declarations.is_empty()) else {
            fail!(SymbolNotFound, "There is no symbol's name at this position in {}", target.file.display());
        };
        let (sites, mentions) = (sites_of(&mut audit)?, std::mem::take(&mut audit.mentions));
        let (imports, files, clauses, seen) = Default::default();
        let mut usage = Usage { grammar, audit, imports, files, clauses, seen };
        let aliases = usage.add(sites, mentions);
        usage.follow(job, aliases)?;
        let aliases = usage.add_unpacked(job)?;
        usage.follow(job, aliases)?;
        Ok(usage)
    }

    fn follow(&mut self, job: &Job, mut aliases: Vec<Location>) -> Result<()> {
        while let Some(alias) = aliases.pop() {
            let target = Target::new(alias.path.to_path_buf(), alias.start());
            if let Some(mut audit) = navigate::references(job, &target, true, Effort::ForWriting)?.answer {
                let sites = sites_of(&mut audit)?;
                audit.mentions.retain(|each| each.kind == Kind::Unresolved);
                aliases.extend(self.add(sites, audit.mentions));
            }
        }
        Ok(())
    }

    /// Where the symbol is exported as a property, a file may unpack that into a variable. Servers take
    /// that for another symbol, though it leads to the export. Returns the other names that it gets so.
    fn add_unpacked(&mut self, job: &Job) -> Result<Vec<Location>> {
        let is_property =
            |site: &&Site| self.grammar.alias(site.word()).is_some_and(|alias| alias.range() == site.range);
        let properties: Vec<_> = self.imports.iter().filter(is_property).map(Site::location).collect();
        if properties.is_empty() {
            return Ok(Vec::new());
        }
        let is_export =
            |at: &Location| properties.iter().any(|own| own.path == at.path && own.start() == at.start());
        let others = self.audit.mentions.iter().filter(|each| each.kind == Kind::Other);
        let others: Vec<_> = others.map(|each| each.site.clone()).collect();
        let mut uses = Vec::new();
        for in_one_file in others.chunk_by(|a, b| a.source.path == b.source.path) {
            let offsets: Vec<_> = in_one_file.iter().map(|site| site.range.start).collect();
            for (site, definitions) in
                in_one_file.iter().zip(definitions_in(job, &in_one_file[0].source, &offsets)?)
            {
                if definitions.iter().any(is_export) {
                    uses.push(site.clone());
                }
            }
        }
        Ok(self.add(uses, Vec::new()))
    }

    /// Returns the other names that imports give the symbol.
    fn add(&mut self, sites: Vec<Site>, mentions: Vec<Mention>) -> Vec<Location> {
        let mut aliases = Vec::new();
        for site in sites {
            let word = site.word();
            if !self.seen.insert((site.source.path.clone(), word.start)) || self.grammar.is_modifier(word) {
                continue;
            }
            self.files.push(site.source.path.to_path_buf());
            if word.prose().is_some_and(|region| region.kind == Prose::Comment) {
                self.audit.mentions.push(Mention { site, kind: Kind::Comment });
            } else if self.is_import(&site) {
                aliases.extend(self.grammar.alias(word).map(|alias| alias.location()));
                self.imports.push(site);
            } else {
                self.audit.uses.push(site);
            }
        }
        for mention in mentions {
            // A list of exports in strings, of which the server knows nothing, means what its file
            // imports or declares.
            let is_export = mention.kind == Kind::Unresolved
                && mention.site.word().whole_string().is_some()
                && self.audit.declarations.iter().all(|own| own.scope == Scope::TopLevel)
                && self.files.iter().any(|file| **file == *mention.site.source.path)
                && self.is_import(&mention.site);
            if is_export {
                self.imports.push(mention.site);
            } else {
                self.audit.mentions.push(mention);
            }
        }
        let is_use = |site: &Site| self.seen.contains(&(site.source.path.clone(), site.range.start));
        self.audit.mentions.retain(|each| each.kind == Kind::Comment || !is_use(&each.site));
        aliases
    }

    pub fn is_import(&mut self, Site { source, range }: &Site) -> bool {
        let lists = self.clauses.entry(source.path.clone()).or_insert_with(|| {
            let view = CodeView::of(source);
            let clauses = self.grammar.clauses(&view.code);
            clauses.into_iter().map(|clause| view.range_in_file(clause.names)).collect()
        });
        lists.iter().any(|names| names.contains(&range.start))
    }

    pub fn doubt(&mut self, site: Site, advice: &str) {
        self.audit.mentions.push(Mention { site, kind: Kind::Unresolved });
        if !self.audit.advice.iter().any(|given| given == advice) {
            self.audit.advice.push(advice.to_owned());
        }
    }

    /// Takes out the unresolved mentions that the caller says are uses.
    pub fn settle(&mut self, job: &Job, mode: &EditMode) -> Outcome<Vec<Site>> {
        let place = |each: &Mention| (each.kind, each.site.source.path.clone(), each.site.range.start);
        self.audit.mentions.sort_by_key(place);
        self.audit.mentions.dedup_by_key(|each| place(each));
        mode.unresolved.settle(job, &mut self.audit.mentions, &self.audit.advice)
    }

    /// Verifies the plan if that is asked for, and commits it. Returns whether it was verified.
    pub fn commit(&self, job: &Job, plan: &Plan, is_far_reaching: bool, mode: &EditMode) -> Outcome<bool> {
        mode.commit(job, plan, || {
            let session = job.workspace_of(&plan.workspace);
            write::refuse_if_generated(&session.workspace, plan)?;
            let bystanders = self.bystanders(&session, plan, is_far_reaching);
            Trial { plan, bystanders, changes_inputs: false, renamed: Vec::new(), inspect: None }
                .verify_and_commit(job, mode.dry_run)
        })
    }

    /// Whether a plan that gives the symbol another name would add errors. Nothing is written, so that
    /// it is `None` where servers read only the disk.
    pub fn would_break_if_renamed(&self, job: &Job, plan: &Plan, new_name: &str) -> Outcome<Option<bool>> {
        let bystanders = self.bystanders(&job.workspace_of(&plan.workspace), plan, true);
        let renamed = vec![(self.audit.name.as_str(), new_name)];
        let trial = Trial { plan, bystanders, changes_inputs: false, renamed, inspect: None };
        match trial.verify_and_commit(job, true) {
            Err(Stop::Refused(Refusal::AddsErrors(_))) => Ok(Some(true)),
            outcome => Ok(if outcome? { Some(false) } else { None }),
        }
    }

    /// A file can feel the change by mentioning the name, by taking in all of an edited file's names, or
    /// where the language matches members that the file does not spell. `is_far_reaching` tells of any
    /// other way.
    fn bystanders(&self, session: &WorkspaceSession, plan: &Plan, is_far_reaching: bool) -> Vec<PathBuf> {
        let workspace = &session.workspace;
        let kept = || self.audit.mentions.iter().filter(|each| each.kind == Kind::Unresolved);
        let file_of = |mention: &Mention| mention.site.source.path.to_path_buf();
        let is_wide = is_far_reaching
            || (self.audit.declarations.iter())
                .any(|own| syntax_of(&own.source.path).reaches_beyond_mentions(own, workspace));
        let edited: Vec<_> = plan.files().map(|each| each.path.clone()).collect();
        let mut bystanders =
            dependents(session, &edited, if is_wide { Through::AnyImport } else { Through::Stars });
        // Code that takes the symbol as a value may pass it on under any name.
        let passers: Vec<_> = kept().filter(|each| each.site.word().prose().is_none()).map(file_of).collect();
        bystanders.extend(dependents(session, &passers, Through::AnyImport));
        let mentioners = self.files.iter().cloned().chain(kept().map(file_of));
        bystanders.extend(mentioners.filter(|file| grammar_of(file).is_some()));
        bystanders
    }
}

/// Takes an audit's uses out of it, together with the places that its servers listed under other names.
fn sites_of(audit: &mut Audit) -> Result<Vec<Site>> {
    let mut sites = std::mem::take(&mut audit.uses);
    let mut files = HashMap::<Arc<Path>, (Arc<Source>, Vec<usize>)>::new();
    for Site { source, range } in &sites {
        files.entry(source.path.clone()).or_insert_with(|| (source.clone(), Vec::new())).1.push(range.start);
    }
    for at in &audit.locations {
        if !files.contains_key(&at.path) {
            let source = Source::new(at.path.clone(), Arc::new(Text::read(&at.path)?));
            files.insert(at.path.clone(), (Arc::new(source), Vec::new()));
        }
        let (source, spelled) = &files[&at.path];
        let (start, end) = (source.text.offset_of(at.start()), source.text.offset_of(at.end()));
        if spelled.get(spelled.partition_point(|offset| *offset < start)).is_none_or(|next| *next >= end) {
            let range = word_at(source.as_str(), start).unwrap_or(start..end);
            sites.push(Site { source: source.clone(), range });
        }
    }
    Ok(sites)
}

pub fn outline_of(job: &Job, source: &Source) -> Result<Vec<Symbol>> {
    job.ask(&source.path, Feature::OUTLINE, Access::Shared, |server| {
        server.outline(&server.open(&source.path)?)
    })
}

/// Where each offset leads.
pub fn definitions_in(job: &Job, source: &Source, offsets: &[usize]) -> Result<Vec<Vec<Location>>> {
    job.ask(&source.path, Feature::DEFINITION, Access::Shared, |server| {
        let document = server.open(&source.path)?;
        if document.text != source.text {
            let message =
                format!("{} changed while it was being asked about; ask again", source.path.display());
            return Err(Code::EditRefused.because(message));
        }
        server.definitions(&document, offsets)
    })
}

pub fn extent_of(source: &Source, symbol: &Symbol) -> Range<usize> {
    source.text.offset_of(symbol.extent.start)..source.text.offset_of(symbol.extent.end)
}
