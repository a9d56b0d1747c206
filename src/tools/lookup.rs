//! Finding the one symbol that a name means. Never guesses.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::call::Call;
use super::table::{FILE, LINE};
use super::target::{Target, check_line};
use crate::client::answer::{Location, Symbol};
use crate::client::{Document, Feature};
use crate::dialect::LanguageServer;
use crate::error::{Code, Error, Result, fail};
use crate::fate::Caveat;
use crate::printing::fold;
use crate::wait::{Access, lock};
use crate::workspace::text::Text;
use crate::workspace::words::{is_mentioned, mentions, words};
use crate::workspace::{compare, search};

const MAX_LISTED: usize = 20;
/// Past this many declarations the name is ambiguous, whichever of them coincide.
const MAX_COMPARED: usize = 100;
/// A search with this many results may have been cut short.
const SUSPICIOUSLY_MANY: usize = 100;

struct Name<'a> {
    written: &'a str,
    qualifiers: Vec<&'a str>,
    own: &'a str,
}

struct Candidate {
    at: Location,
    /// `None` for a mere mention.
    symbol: Option<Symbol>,
    definitions: Vec<Location>,
    overloads: Vec<Location>,
}

/// `written` is `NAME`, or `FILE:NAME` or `FILE:LINE:NAME` as candidates are listed.
pub fn resolve(call: &Call, written: &str) -> Result<Target> {
    let (mut file, mut line, mut written) = (call.args.get(&FILE), call.args.get(&LINE), written.trim());
    let single_colon = |at: &usize| !written[..*at].ends_with(':') && !written[at + 1..].starts_with(':');
    if let Some(at) = written.rmatch_indices(':').map(|(at, _)| at).find(single_colon) {
        let numbered =
            written[..at].rsplit_once(':').and_then(|(file, line)| Some((file, Some(line.parse().ok()?))));
        let (named, numbered) = numbered.unwrap_or((&written[..at], None));
        (file, line, written) = (Some(named.to_owned()), numbered, &written[at + 1..]);
    }
    let mut parts: Vec<_> =
        written.trim_end_matches("()").split(['.', ':', '/']).filter(|part| !part.is_empty()).collect();
    let Some(own) = parts.pop() else { fail!(BadRequest, "`symbol` must be a name, such as Parser.parse") };
    let name = Name {
        written,
        qualifiers: parts.into_iter().flat_map(words).filter(|part| *part != "crate").collect(),
        own,
    };

    let (candidates, searched) = match (file, line) {
        (None, None) => in_workspace(call, &name)?,
        (None, Some(_)) => fail!(BadRequest, "Missing argument `filePath`, which `line` needs"),
        (Some(file), line) => {
            let file = call.file(&file)?;
            (
                call.job.ask(&file, Feature::DEFINITION, Access::Shared, |server| {
                    in_file(server, &file, line, &name)
                })?,
                vec![file],
            )
        }
    };
    let mut distinct = one_per_symbol(best_qualified(candidates, &name));
    match distinct.len() {
        0 => Err(not_found(&name, &searched, line)),
        1 => Ok(distinct.remove(0).into_target()),
        count => {
            let listed: String = distinct
                .iter()
                .take(MAX_LISTED)
                .map(|each| format!("\n{}", each.describe(call, name.own)))
                .collect();
            fail!(
                AmbiguousSymbol,
                "`{written}` names {count} symbols. Pass the start of one of these lines as the symbol, or qualify the name:{listed}"
            )
        }
    }
}

fn in_workspace(call: &Call, name: &Name) -> Result<(Vec<Candidate>, Vec<PathBuf>)> {
    let pool = call.job.workspace_of(&call.caller.root);
    let (files, config) = (pool.code_files()?, pool.config()?);
    let navigates = |launch: &crate::config::launch::LaunchPlan| !launch.config.spec.linter;
    let outcomes = call.job.ask_chosen(
        search::mentioning(&files, name.own),
        navigates,
        Access::Shared,
        |server, files| declared_in(server, files, name),
    );
    let (mut candidates, mut unsearched) = (Vec::new(), None);
    for outcome in outcomes {
        match outcome.result {
            Ok(found) => candidates.extend(found),
            Err(error) if error.code == Code::NoServer => {}
            Err(error) if matches!(error.code, Code::ServerNotFound | Code::Unsupported) => {
                if config.expects_server_for(&outcome.files[0]) {
                    call.job.note(Caveat::partial(format!(
                        "`{}` also stands in files that could not be searched. {error}",
                        name.own
                    )));
                }
                unsearched = Some(error);
            }
            Err(error) => return Err(error),
        }
    }
    unsearched.filter(|_| candidates.is_empty()).map_or(Ok((candidates, files)), Err)
}

/// Outlines are complete and say what encloses a symbol. A search only tells which are worth reading.
fn declared_in(server: &LanguageServer, files: &[PathBuf], name: &Name) -> Result<Vec<Candidate>> {
    if !server.offers(Feature::OUTLINE) {
        fail!(
            Unsupported,
            "{} gives no outlines, so names cannot be looked up. Give `filePath` too.",
            server.name()
        );
    }
    let names_project = name.qualifiers.first().is_some_and(|first| server.has_project_named(first));
    let name = &Name { qualifiers: name.qualifiers[usize::from(names_project)..].to_vec(), ..*name };
    let read = |files: &mut dyn Iterator<Item = &PathBuf>| {
        let outlines = files.map(|file| declarations(server, &server.open(file)?, name));
        Ok::<_, Error>(outlines.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect::<Vec<_>>())
    };
    let mut found = Vec::new();
    if files.len() > 3 && server.offers(Feature::SYMBOL_SEARCH) {
        let _open = server.open(&files[0])?;
        let (matches, _) = server.search_symbols(name.own)?;
        let homes: HashSet<_> =
            matches.iter().filter(|each| each.bare_name() == name.own).map(|each| &*each.at.path).collect();
        if matches.len() < SUSPICIOUSLY_MANY {
            found = read(&mut files.iter().filter(|file| homes.contains(file.as_path())))?;
        }
    }
    if found.is_empty() {
        found = read(&mut files.iter())?;
    }
    if found.is_empty() {
        return by_mentions(server, files, name);
    }
    with_definitions(server, best_qualified(found, name))
}

/// Outlines leave out macros, what macros make, and the members of some types.
fn by_mentions(server: &LanguageServer, files: &[PathBuf], name: &Name) -> Result<Vec<Candidate>> {
    let mut found = Vec::new();
    for file in files.iter().take(MAX_LISTED) {
        let document = server.open(file)?;
        found.extend(
            mentions(document.text.as_str(), name.own)
                .take(MAX_COMPARED / MAX_LISTED)
                .map(|at| Candidate::mention(&document, at, name)),
        );
    }
    let mut fitting = Vec::new();
    for each in one_per_symbol(with_definitions(server, found)?) {
        let Some(home) = each.definitions.first().filter(|home| home.spanned() == name.own) else { continue };
        let outline = server.outline(&server.open(&home.path)?)?;
        let around =
            || outline.iter().filter(|symbol| (symbol.lines.0..=symbol.lines.1).contains(&home.line));
        if name.qualifiers.last().is_none_or(|owner| around().any(|symbol| symbol.bare_name() == *owner)) {
            fitting.push(Candidate { at: home.clone(), ..each });
        }
    }
    Ok(fitting)
}

fn declarations(server: &LanguageServer, document: &Document, name: &Name) -> Result<Vec<Candidate>> {
    let named = server
        .outline(document)?
        .into_iter()
        .filter(|symbol| symbol.bare_name() == name.own && closeness(symbol, name).is_some());
    Ok(named
        .map(|symbol| Candidate {
            at: symbol.at.clone(),
            symbol: Some(symbol),
            definitions: Vec::new(),
            overloads: Vec::new(),
        })
        .collect())
}

fn in_file(server: &LanguageServer, file: &Path, line: Option<usize>, name: &Name) -> Result<Vec<Candidate>> {
    let document = server.open(file)?;
    let text = &*document.text;
    line.map_or(Ok(()), |line| check_line(text, line, file))?;
    if line.is_none() && server.offers(Feature::OUTLINE) {
        let declared = declarations(server, &document, name)?;
        if !declared.is_empty() {
            return with_definitions(server, best_qualified(declared, name));
        }
    }
    let mut offsets: Vec<_> = mentions(text.as_str(), name.own)
        .filter(|at| line.is_none_or(|line| text.position(*at).line == line))
        .collect();
    let follows_qualifier = |at: &usize| {
        name.qualifiers.last().is_some_and(|last| {
            text.as_str()[..*at].trim_end_matches(['.', ':', '-', '>', '?']).ends_with(last)
        })
    };
    let as_written = offsets.iter().any(follows_qualifier);
    offsets.retain(|at| !as_written || follows_qualifier(at));
    let mut found: Vec<_> =
        offsets.into_iter().take(MAX_COMPARED).map(|at| Candidate::mention(&document, at, name)).collect();
    if line.is_some() && found.len() == 1 {
        return Ok(found);
    }
    found = with_definitions(server, found)?;
    // The rest are in comments and strings.
    found.retain(|each| !each.definitions.is_empty());
    if line.is_none() && !as_written && !name.qualifiers.is_empty() {
        let mut fitting = Vec::new();
        for each in one_per_symbol(found) {
            let home = &each.definitions[0];
            if declarations(server, &server.open(&home.path)?, name)?
                .iter()
                .any(|declared| declared.at.line == home.line)
            {
                fitting.push(each);
            }
        }
        found = fitting;
    }
    Ok(found)
}

fn with_definitions(server: &LanguageServer, mut candidates: Vec<Candidate>) -> Result<Vec<Candidate>> {
    for each in candidates.iter_mut().take(MAX_COMPARED).filter(|_| server.offers(Feature::DEFINITION)) {
        let document = server.open(&each.at.path)?;
        each.definitions =
            server.go_to(Feature::DEFINITION, &document, document.text.offset_of(each.at.start()))?;
    }
    Ok(candidates)
}

/// What encloses a symbol, outermost first, and then any receiver in its own name.
fn owners(symbol: &Symbol) -> Vec<&str> {
    let receiver = &symbol.name[..symbol.name.rfind(symbol.bare_name()).unwrap_or(0)];
    symbol.parents.iter().map(String::as_str).chain([receiver]).filter(|owner| !owner.is_empty()).collect()
}

/// `None` if the qualifiers do not fit the symbol, and else the less the better.
fn closeness(symbol: &Symbol, name: &Name) -> Option<u8> {
    let Some(last) = name.qualifiers.last() else { return Some(0) };
    let module = symbol.at.path.with_extension("").to_string_lossy().replace('-', "_");
    let owners = owners(symbol);
    let mut path = words(&module).chain(owners.iter().flat_map(|owner| words(owner)));
    let distance = match owners.last() {
        // In `impl Trait for Type` the method is the type's.
        Some(owner) if !is_mentioned(owner.rsplit(" for ").next().unwrap_or(owner), last) => {
            1 + u8::from(!is_mentioned(owner, last))
        }
        _ => 0,
    };
    name.qualifiers.iter().all(|wanted| path.any(|word| word == *wanted)).then_some(distance)
}

/// A variable inside some function, or a constructor, counts only if nothing else has the name.
fn best_qualified(mut candidates: Vec<Candidate>, name: &Name) -> Vec<Candidate> {
    let rank = |each: &Candidate| {
        each.symbol.as_ref().map(|symbol| {
            (
                closeness(symbol, name),
                symbol.local && name.qualifiers.is_empty(),
                symbol.kind == "constructor",
            )
        })
    };
    let best = candidates.iter().map(rank).min();
    candidates.retain(|each| Some(rank(each)) == best);
    candidates
}

/// Declarations, imports and overloads of one symbol count once, and the one with the body stands for them.
fn one_per_symbol(mut candidates: Vec<Candidate>) -> Vec<Candidate> {
    if !candidates.iter().all(Candidate::is_import) {
        candidates.retain(|each| !each.is_import());
    }
    candidates.sort_by_key(|each| {
        each.symbol
            .as_ref()
            .map(|symbol| std::cmp::Reverse((symbol.lines.1 - symbol.lines.0, each.is_own_definition())))
    });
    let mut distinct: Vec<Candidate> = Vec::new();
    for each in candidates {
        match distinct.iter_mut().take(MAX_COMPARED).find(|known| known.is_same_as(&each)) {
            Some(known) => {
                known.overloads.extend((!known.shares_a_place_with(&each)).then(|| each.at.clone()));
                known.definitions.extend(each.definitions.into_iter().chain([each.at]));
            }
            None => distinct.push(each),
        }
    }
    distinct.sort_unstable_by(|a, b| a.at.cmp(&b.at));
    distinct
}

fn same_place(a: &Location, b: &Location) -> bool {
    a.start() == b.start() && a.path == b.path
}

impl Candidate {
    fn mention(document: &Document, at: usize, name: &Name) -> Candidate {
        let at = Location::new(document.path.clone(), &document.text, at..at + name.own.len());
        Candidate { at, symbol: None, definitions: Vec::new(), overloads: Vec::new() }
    }

    /// As `const { parse } = require("./parser")` is.
    fn is_import(&self) -> bool {
        let is_value = self
            .symbol
            .as_ref()
            .is_some_and(|symbol| matches!(symbol.kind.as_str(), "constant" | "variable"));
        is_value
            && !self.definitions.is_empty()
            && self.definitions.iter().all(|home| home.path != self.at.path)
    }

    fn shares_a_place_with(&self, other: &Candidate) -> bool {
        self.places().any(|own| other.places().any(|place| same_place(own, place)))
    }

    fn places(&self) -> impl Iterator<Item = &Location> {
        self.definitions.iter().chain([&self.at])
    }

    fn is_own_definition(&self) -> bool {
        self.definitions.iter().any(|found| same_place(found, &self.at))
    }

    fn is_same_as(&self, other: &Candidate) -> bool {
        let overloads = |(a, b): (&Symbol, &Symbol)| {
            a.is_callable()
                && b.is_callable()
                && a.at.path == b.at.path
                && a.parents == b.parents
                && a.name.split(a.bare_name()).next() == b.name.split(b.bare_name()).next()
        };
        // A method's definition may be given as that of the trait's method, which all its implementations share.
        let differently_owned = |(a, b): (&Symbol, &Symbol)| {
            let holder =
                |symbol| owners(symbol).last().map(|owner| owner.trim_end_matches(':').rsplit("::").next());
            a.kind == "method" && b.kind == "method" && holder(a).zip(holder(b)).is_some_and(|(a, b)| a != b)
        };
        let symbols = self.symbol.as_ref().zip(other.symbol.as_ref());
        // As the two names in `typedef struct Table { ... } Table` do.
        let one_declaration = |(a, b): (&Symbol, &Symbol)| {
            a.at.path == b.at.path && a.parents == b.parents && a.lines.1 == b.lines.1 && a.kind != b.kind
        };
        symbols.is_some_and(overloads)
            || symbols.is_some_and(one_declaration)
            || (!symbols.is_some_and(differently_owned) && self.shares_a_place_with(other))
    }

    fn into_target(self) -> Target {
        let has_body = self
            .symbol
            .as_ref()
            .is_some_and(|symbol| symbol.lines.1 > symbol.lines.0 || self.definitions.is_empty());
        Target::at(&self.at, has_body || self.is_own_definition(), self.overloads)
    }

    fn describe(&self, call: &Call, own: &str) -> String {
        let what = match &self.symbol {
            Some(symbol) => format!(
                "{} {}",
                symbol.kind,
                [&symbol.parents[..], std::slice::from_ref(&symbol.name)].concat().join(".")
            ),
            None => format!("at character {}", call.caller.show_position(self.at.start()).character),
        };
        fold(&format!(
            "{}:{}:{own} ({what})",
            self.at.path.strip_prefix(&call.caller.root).unwrap_or(&self.at.path).display(),
            self.at.line
        ))
    }
}

fn not_found(name: &Name, files: &[PathBuf], line: Option<usize>) -> Error {
    let near = Mutex::new(HashSet::new());
    let may_be_near = |word: &&str| word.len().abs_diff(name.own.len()) <= name.own.len().max(4) / 2 + 2;
    search::scan(files, |_, text: Text| {
        let own: HashSet<_> =
            words(line.map_or(text.as_str(), |line| text.line(line))).filter(may_be_near).collect();
        let mut near = lock(&near);
        own.into_iter().for_each(|word| _ = near.contains(word) || near.insert(word.to_owned()));
        None::<()>
    });
    let near = std::mem::take(&mut *lock(&near));
    let mut suggestions =
        compare::near(name.own, near.iter().map(String::as_str).filter(|word| *word != name.written));
    suggestions.truncate(5);
    let place = match (files, line) {
        ([file], Some(line)) => format!("on line {line} of {}", file.display()),
        ([file], None) => format!("in {}", file.display()),
        _ => "in the workspace".to_owned(),
    };
    let advice = if suggestions.is_empty() {
        "For a local or imported name, give `filePath` and `line` too.".to_owned()
    } else {
        format!("Near names: {}", suggestions.join(", "))
    };
    Code::SymbolNotFound.because(format!("No symbol `{}` {place}. {advice}", name.written))
}
