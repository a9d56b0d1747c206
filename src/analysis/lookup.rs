//! Finding the one symbol that a name means.
//!
//! What must hold: the answer is the right symbol or a refusal. Whatever could hide a second
//! candidate, such as a server that failed or mentions that were not examined, is in the job's
//! coverage, and a breakdown or a cut stops a request that writes.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::candidate::{Candidate, keep_best, one_per_symbol, owners};
use super::fates::{self, Polled, is_breakdown};
use super::inheritance;
use super::name::{Home, Name};
use super::refusal::{Namesake, Outcome, Refusal, Searched};
use super::target::{Purpose, Spot, Target, check_line};
use crate::client::answer::{Location, Symbol};
use crate::client::{Document, Feature};
use crate::config::launch::LaunchPlan;
use crate::config::marks::regions;
use crate::dialect::syntax::Source;
use crate::dialect::{LanguageServer, syntax_of};
use crate::error::{Code, Result, fail};
use crate::fate::Caveat;
use crate::session::Job;
use crate::wait::{Access, lock};
use crate::workspace::text::Text;
use crate::workspace::words::{is_word_char, mentions, words};
use crate::workspace::{compare, search};

/// The outlines of so many files cost no more than a search.
const FEW_FILES: usize = 3;
/// A search with this many results may have been cut short.
const SUSPICIOUSLY_MANY: usize = 100;
/// So many mentions cost no more to ask about than a symbol's references, which would explain them all.
const FEW_MENTIONS: usize = 20;
/// A common word may stand in thousands of comments. What lies past this many questions is a recorded gap.
const MAX_EXAMINED_MENTIONS: usize = 200;
const MAX_NEAR_NAMES: usize = 5;

pub enum Within<'a> {
    WorkspaceOf(&'a Path),
    /// A file and, if given, one line of it.
    File(PathBuf, Option<usize>),
}

pub fn resolve(job: &Job, written: &str, within: Within, purpose: Purpose) -> Outcome<Target> {
    let Some(mut name) = Name::parse(written) else {
        return Err(Code::BadRequest.because("`symbol` must be a name, such as Parser.parse").into());
    };
    let files = match &within {
        Within::WorkspaceOf(folder) => fates::code_files(job, folder)?,
        Within::File(file, _) => vec![file.clone()],
    };
    // Types are looked for only if it matters, which is when a qualifier was taken for a file,
    // folder or project.
    let mut candidates = loop {
        let lookup = Lookup { job, name: &name, purpose };
        let candidates = match &within {
            Within::WorkspaceOf(_) => lookup.in_workspace(&files)?,
            Within::File(file, line) => job.ask(file, Feature::DEFINITION, Access::Shared, |server| {
                lookup.in_file(server, file, *line)
            })?,
        };
        let types = lookup.types_among_paths(&candidates)?;
        if types.is_empty() {
            break candidates;
        }
        name.types.extend(types);
    };
    if candidates.is_empty() {
        candidates = Lookup { job, name: &name, purpose }.inherited(&within)?;
    }
    if candidates.is_empty() && !matches!(within, Within::File(_, Some(_))) {
        candidates = attached(job, &name, &files);
    }
    keep_best(&mut candidates, &name);
    let mut distinct = one_per_symbol(candidates);
    match distinct.len() {
        0 => Err(not_found(job, &name, &files, within).into()),
        1 => Ok(distinct.remove(0).into_target()),
        _ => {
            let namesakes =
                distinct.into_iter().map(|each| Namesake { at: each.at, symbol: each.symbol }).collect();
            Err(Refusal::Ambiguous { written: written.to_owned(), own: name.own.to_owned(), namesakes }
                .into())
        }
    }
}

struct Lookup<'a, 'n> {
    job: &'a Job<'a>,
    name: &'a Name<'n>,
    purpose: Purpose,
}

impl<'n> Lookup<'_, 'n> {
    fn in_workspace(&self, files: &[PathBuf]) -> Result<Vec<Candidate<'n>>> {
        let files = fates::mentioning(self.job, files, self.name.own);
        let Polled { answers, obstacle } =
            fates::poll(self.job, files, |_| true, |server, files| self.in_project(server, files));
        let candidates: Vec<_> = answers.into_iter().flatten().collect();
        match obstacle {
            Some(cause) if candidates.is_empty() => Err(cause),
            Some(cause) if self.purpose == Purpose::Write && is_breakdown(&cause) => Err(cause),
            _ => Ok(candidates),
        }
    }

    /// Outlines are complete and say what encloses a symbol. A search only tells which are worth reading.
    fn in_project(&self, server: &LanguageServer, files: &[PathBuf]) -> Result<Vec<Candidate<'n>>> {
        if !server.offers(Feature::OUTLINE) {
            fail!(
                Unsupported,
                "{} gives no outlines, so names cannot be looked up. Give `filePath` too.",
                server.name()
            );
        }
        let project = Project::new(server, self.name);
        let mut found = Vec::new();
        if files.len() > FEW_FILES && server.offers(Feature::SYMBOL_SEARCH) {
            let _open = server.open(&files[0])?;
            let (matches, _) = server.search_symbols(self.name.own)?;
            if matches.len() < SUSPICIOUSLY_MANY {
                let named = matches.iter().filter(|each| each.bare_name() == self.name.own);
                let homes: HashSet<_> = named.map(|each| &*each.at.path).collect();
                found =
                    project.declarations_in(files.iter().filter(|file| homes.contains(file.as_path())))?;
            }
        }
        if found.is_empty() {
            found = project.declarations_in(files)?;
        }
        if found.is_empty() {
            // Outlines leave out macros, what macros make, and the members of some types.
            let mentions = search::scan(files, |file, text| Some(mentions_in(file, &text, self.name.own)));
            let mut found = project.keep_fitting(self.follow(server, mentions.concat())?)?;
            for each in &mut found {
                each.at = each.definitions[0].clone();
            }
            found.retain(|each| each.at.spanned() == self.name.own);
            return Ok(found);
        }
        project.best_with_definitions(found)
    }

    fn in_file(
        &self,
        server: &LanguageServer,
        file: &Path,
        line: Option<usize>,
    ) -> Result<Vec<Candidate<'n>>> {
        let project = Project::new(server, self.name);
        let document = server.open(file)?;
        let text = &*document.text;
        if let Some(line) = line {
            check_line(text, line, file)?;
        } else if server.offers(Feature::OUTLINE) {
            let declared = project.declarations(&document)?;
            if !declared.is_empty() {
                return project.best_with_definitions(declared);
            }
        }
        let mut mentions = mentions_in(file, text, self.name.own);
        mentions.retain(|at| line.is_none_or(|line| at.line == line));
        let follows_qualifier = |at: &Location| {
            let before = &text.as_str()[..text.offset_of(at.start())];
            let before = before.trim_end_matches(['.', ':', '-', '>', '?']);
            let outside = self.name.qualifiers.last().and_then(|last| before.strip_suffix(last));
            outside.is_some_and(|outside| !outside.ends_with(is_word_char))
        };
        let stands_as_written = mentions.iter().any(follows_qualifier);
        if stands_as_written {
            mentions.retain(follows_qualifier);
        }
        if let ([only], Some(_)) = (&mentions[..], line) {
            return Ok(vec![Candidate::mention(&document, text.offset_of(only.start()), self.name.own)]);
        }
        let offsets: Vec<_> = mentions.iter().map(|at| text.offset_of(at.start())).collect();
        let mut found = self.follow(server, mentions)?;
        if found.is_empty() && line.is_some() {
            // A name that the server cannot resolve is still a place to ask for fixes.
            let prose = regions(file, text.as_str());
            let in_code = offsets.into_iter().find(|offset| prose.at(*offset).is_none());
            found.extend(in_code.map(|offset| Candidate::mention(&document, offset, self.name.own)));
        }
        if line.is_some() || stands_as_written {
            return Ok(found);
        }
        project.keep_fitting(found)
    }

    /// The member as the last qualifier inherits it, if that names one type.
    fn inherited(&self, within: &Within) -> Result<Vec<Candidate<'n>>> {
        let Some((own, outer)) = self.name.qualifiers.split_last() else { return Ok(Vec::new()) };
        let heir = Name { written: own, qualifiers: outer.to_vec(), own, types: Vec::new() };
        let files = match within {
            Within::WorkspaceOf(folder) => fates::code_files(self.job, folder)?,
            Within::File(file, None) => vec![file.clone()],
            Within::File(_, Some(_)) => return Ok(Vec::new()),
        };
        let files = fates::mentioning(self.job, &files, own);
        let ask = |server: &LanguageServer, files: &[PathBuf]| {
            let mut found = Vec::new();
            if !server.offers(Feature::OUTLINE) || !server.offers(Feature::DEFINITION) {
                return Ok(found);
            }
            let declared = Project::new(server, &heir).declarations_in(files)?;
            for heir in declared.into_iter().filter_map(|each| each.symbol).filter(Symbol::is_type) {
                found.extend(inheritance::find_in_bases(server, &heir, |base| self.member_of(server, base))?);
            }
            Ok(found)
        };
        let Polled { answers, obstacle } = fates::poll(self.job, files, |_| true, ask);
        match obstacle {
            Some(cause) if self.purpose == Purpose::Write && is_breakdown(&cause) => Err(cause),
            _ => Ok(answers.into_iter().flatten().collect()),
        }
    }

    fn member_of(&self, server: &LanguageServer, base: &Symbol) -> Result<Vec<Candidate<'n>>> {
        let (own, qualifiers) = (self.name.own, vec![base.bare_name()]);
        let name = Name { written: own, types: qualifiers.clone(), qualifiers, own };
        let lookup = Lookup { job: self.job, name: &name, purpose: self.purpose };
        Ok(lookup.in_file(server, &base.at.path, None)?.into_iter().map(Candidate::without_fit).collect())
    }

    /// One candidate for each symbol that these mentions lead to. Those in comments and strings lead nowhere.
    fn follow(&self, server: &LanguageServer, mut mentions: Vec<Location>) -> Result<Vec<Candidate<'n>>> {
        let mut found = Vec::new();
        if !server.offers(Feature::DEFINITION) {
            return Ok(found);
        }
        mentions.reverse();
        for _ in 0..MAX_EXAMINED_MENTIONS {
            let Some(mention) = mentions.pop() else { break };
            let Spot { document, offset } = Spot::at(server, &mention)?;
            // The file may have changed since it was searched.
            if !document.text.as_str()[offset..].starts_with(self.name.own) {
                continue;
            }
            let mut candidate = Candidate::mention(&document, offset, self.name.own);
            let offset = document.text.offset_of(candidate.at.start());
            candidate.definitions = server.go_to(Feature::DEFINITION, &document, offset)?;
            if candidate.definitions.is_empty() {
                continue;
            }
            let is_first_of_its_symbol =
                !found.iter().any(|known: &Candidate| known.definitions == candidate.definitions);
            if is_first_of_its_symbol && mentions.len() > FEW_MENTIONS && server.offers(Feature::REFERENCES) {
                let uses = server.references(&document, offset, true)?;
                let explained: HashSet<_> = uses.iter().map(|at| (&at.path, at.line, at.character)).collect();
                mentions.retain(|at| !explained.contains(&(&at.path, at.line, at.character)));
            }
            found.push(candidate);
        }
        if !mentions.is_empty() {
            let gap = format!(
                "{} mentions of `{}` were not examined, and may be another symbol. \
                 Give `filePath` and `line`.",
                mentions.len(),
                self.name.own
            );
            if self.purpose == Purpose::Write {
                return Err(Code::AmbiguousSymbol.because(gap));
            }
            self.job.note(Caveat::partial(gap));
        }
        Ok(one_per_symbol(found))
    }

    /// The qualifiers that these candidates take for a file, folder or project,
    /// though their language has such a type.
    fn types_among_paths(&self, candidates: &[Candidate<'n>]) -> Result<Vec<&'n str>> {
        let mut types = Vec::new();
        for qualifier in &self.name.qualifiers {
            let mut homes = candidates.iter().filter(|each| each.fit.by_path.contains(qualifier)).peekable();
            let Some(first) = homes.peek() else { continue };
            let session = self.job.workspace_of(&first.at.path);
            let routes: Vec<_> = homes.filter_map(|each| session.route(&each.at.path).ok()).collect();
            let servers: Vec<_> = routes.iter().flat_map(|route| &route.servers).collect();

            let mut files = fates::code_files(self.job, &session.workspace.root)?;
            files.retain(|file| servers.iter().any(|launch| launch.config.handles(file)));
            let files = fates::mentioning(self.job, &files, qualifier);
            let is_alike = |other: &LaunchPlan| servers.iter().any(|launch| launch.name() == other.name());
            let Polled { answers, obstacle } = fates::poll(self.job, files, is_alike, |server, files| {
                declares_type(server, files, qualifier)
            });
            match obstacle {
                _ if answers.contains(&true) => types.push(*qualifier),
                Some(cause) if self.purpose == Purpose::Write && is_breakdown(&cause) => return Err(cause),
                _ => {}
            }
        }
        Ok(types)
    }
}

/// One server's view of a name.
struct Project<'a, 'n> {
    server: &'a LanguageServer<'a>,
    name: &'a Name<'n>,
    /// Whether the name's first qualifier is that of the project.
    is_named: bool,
}

impl<'a, 'n> Project<'a, 'n> {
    fn new(server: &'a LanguageServer<'a>, name: &'a Name<'n>) -> Project<'a, 'n> {
        Project {
            server,
            name,
            is_named: name.qualifiers.first().is_some_and(|first| server.has_project_named(first)),
        }
    }

    fn home<'h>(&'h self, file: &'h Path, owners: Vec<&'h str>, is_type: bool) -> Home<'h> {
        Home {
            workspace: &self.server.workspace().root,
            is_in_named_project: self.is_named,
            file,
            owners,
            is_type,
        }
    }

    fn declarations_in<'f>(
        &self,
        files: impl IntoIterator<Item = &'f PathBuf>,
    ) -> Result<Vec<Candidate<'n>>> {
        let mut found = Vec::new();
        for file in files {
            found.extend(self.declarations(&self.server.open(file)?)?);
        }
        Ok(found)
    }

    fn declarations(&self, document: &Document) -> Result<Vec<Candidate<'n>>> {
        let mut found = Vec::new();
        for symbol in self.server.outline(document)? {
            if symbol.bare_name() == self.name.own
                && let Some(fit) =
                    self.name.fit(&self.home(&symbol.at.path, owners(&symbol), symbol.is_type()))
            {
                found.push(Candidate::declaration(document, symbol, fit));
            }
        }
        Ok(found)
    }

    fn best_with_definitions(&self, mut candidates: Vec<Candidate<'n>>) -> Result<Vec<Candidate<'n>>> {
        keep_best(&mut candidates, self.name);
        if self.server.offers(Feature::DEFINITION) {
            for each in &mut candidates {
                let spot = Spot::at(self.server, &each.at)?;
                each.definitions = self.server.go_to(Feature::DEFINITION, &spot.document, spot.offset)?;
            }
        }
        Ok(candidates)
    }

    /// The mentions whose definitions the qualifiers fit, going by the symbols around those.
    fn keep_fitting(&self, mentions: Vec<Candidate<'n>>) -> Result<Vec<Candidate<'n>>> {
        if self.name.qualifiers.is_empty() {
            return Ok(mentions);
        }
        let mut fitting = Vec::new();
        for mut each in mentions {
            let at = &each.definitions[0];
            let outline = self.server.outline(&self.server.open(&at.path)?)?;
            let mut around =
                outline.iter().filter(|symbol| (symbol.lines.0..=symbol.lines.1).contains(&at.line));
            let home = match around.next_back() {
                Some(itself) if itself.bare_name() == self.name.own => {
                    self.home(&at.path, owners(itself), itself.is_type())
                }
                Some(holder) => self.home(&at.path, [owners(holder), vec![&holder.name]].concat(), false),
                None => self.home(&at.path, Vec::new(), false),
            };
            if let Some(fit) = self.name.fit(&home) {
                each.fit = fit;
                fitting.push(each);
            }
        }
        Ok(fitting)
    }
}

/// The members of this name that assignments add to objects. No server need know of them.
fn attached<'n>(job: &Job, name: &Name<'n>, files: &[PathBuf]) -> Vec<Candidate<'n>> {
    let mut found = Vec::new();
    let read = |file: &Path, text: Text| Some(Source::new(file.into(), Arc::new(text)));
    for source in search::scan(&fates::mentioning(job, files, name.own), read) {
        let (file, session) = (&*source.path, job.workspace_of(&source.path));
        for word in source.in_code(name.own) {
            let Some(owners) = syntax_of(file).attached_to(word) else { continue };
            let workspace = &session.workspace.root;
            let home = Home { workspace, is_in_named_project: false, file, owners, is_type: false };
            found.extend(name.fit(&home).map(|fit| Candidate::attached(word.location(), fit)));
        }
    }
    found
}

fn mentions_in(file: &Path, text: &Text, name: &str) -> Vec<Location> {
    let file: Arc<Path> = file.into();
    mentions(text.as_str(), name).map(|at| Location::new(file.clone(), text, at..at + name.len())).collect()
}

/// Whether one of `files` declares a type of this name.
fn declares_type(server: &LanguageServer, files: &[PathBuf], name: &str) -> Result<bool> {
    let is_it = |symbol: &Symbol| {
        symbol.is_type() && symbol.bare_name() == name && files.iter().any(|file| **file == *symbol.at.path)
    };
    if files.len() > FEW_FILES && server.offers(Feature::SYMBOL_SEARCH) {
        let _open = server.open(&files[0])?;
        let (matches, cut) = server.search_symbols(name)?;
        let is_declared = matches.iter().any(is_it);
        if is_declared || cut.is_none() {
            return Ok(is_declared);
        }
    }
    for file in files {
        if server.outline(&server.open(file)?)?.iter().any(is_it) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn not_found(job: &Job, name: &Name, files: &[PathBuf], within: Within) -> Refusal {
    let (searched, line) = match within {
        Within::File(file, Some(line)) => (Searched::Line(file, line), Some(line)),
        Within::File(file, None) => (Searched::File(file), None),
        Within::WorkspaceOf(_) => {
            let gap = job.with_coverage(|coverage| {
                let failure = fates::gravest(coverage).map(|cause| cause.message);
                failure.or_else(|| Some(coverage.caveats().first()?.reason.clone()))
            });
            (gap.map_or(Searched::Workspace, Searched::PartOfWorkspace), None)
        }
    };
    Refusal::NotFound { written: name.written.to_owned(), searched, near: near_names(name, files, line) }
}

fn near_names(name: &Name, files: &[PathBuf], line: Option<usize>) -> Vec<String> {
    let may_be_near = |word: &&str| word.len().abs_diff(name.own.len()) <= name.own.len().max(4) / 2 + 2;
    let all = Mutex::new(HashSet::new());
    search::scan(files, |_, text| {
        let own: HashSet<_> =
            words(line.map_or(text.as_str(), |line| text.line(line))).filter(may_be_near).collect();
        let mut all = lock(&all);
        for word in own {
            if !all.contains(word) {
                all.insert(word.to_owned());
            }
        }
        None::<()>
    });
    let all = lock(&all);
    let others = all.iter().map(String::as_str).filter(|word| *word != name.written);
    compare::near(name.own, others).into_iter().take(MAX_NEAR_NAMES).map(|word| word.to_string()).collect()
}
