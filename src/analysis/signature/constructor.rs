//! Constructors, which are called by their class's name.

use crate::analysis::audit::{Kind, Site};
use crate::analysis::inheritance::find_in_bases;
use crate::analysis::target::Target;
use crate::analysis::usage::{Usage, definitions_in, extent_of, outline_of};
use crate::client::Feature;
use crate::client::answer::{Location, Symbol};
use crate::dialect::grammar::{Construction, Grammar};
use crate::dialect::syntax::{Declaration, Word};
use crate::error::{Result, fail};
use crate::session::Job;
use crate::wait::Access;

const HANDED_ON: &str = "Where a class is handed on, other code may construct it without naming it.";
const HAS_RIVAL: &str = "A class with several bases may have another one's constructor. If it has, keep it.";

/// What to make of a place where the class is handed on.
#[derive(Clone, Copy, PartialEq)]
pub enum HandedOn {
    Doubt,
    Ignore,
}

/// The usage of the function at the target. A class stands for its constructor.
pub fn usage_of_function(job: &Job, target: &Target, handed_on: HandedOn) -> Result<Usage> {
    let mut usage = Usage::of(job, target)?;
    let own = &usage.audit.declarations[0];
    if let Some(class) = own.symbol.as_ref().filter(|symbol| symbol.is_type()) {
        let outline = outline_of(job, &own.source)?;
        let mut found = constructors(usage.grammar, class, &outline).map(|symbol| symbol.at.clone());
        let Some(first) = found.next() else {
            fail!(
                BadRequest,
                "{} is a type that declares no constructor, so it has no parameters",
                class.name
            );
        };
        let mut target = Target::new(first.path.to_path_buf(), first.start());
        target.overloads = found.collect();
        usage = Usage::of(job, &target)?;
    }
    if is_constructor(&usage) && !usage.grammar.are_constructions_listed() {
        add_constructions(job, &mut usage, handed_on)?;
    }
    Ok(usage)
}

pub fn is_constructor(usage: &Usage) -> bool {
    let is_one = |own: &Declaration| own.symbol.as_ref().is_some_and(|symbol| symbol.kind == "constructor");
    usage.grammar.constructor_name() == Some(&usage.audit.name) || usage.audit.declarations.iter().any(is_one)
}

fn constructors<'a>(
    grammar: &dyn Grammar,
    class: &'a Symbol,
    outline: &'a [Symbol],
) -> impl Iterator<Item = &'a Symbol> {
    let name = grammar.constructor_name().unwrap_or(class.bare_name());
    outline.iter().filter(move |each| {
        each.bare_name() == name
            && each.parents.last() == Some(&class.name)
            && class.extent.contains(&each.at.start())
    })
}

/// Adds the calls of its class, and of the classes that inherit it.
fn add_constructions(job: &Job, usage: &mut Usage, handed_on: HandedOn) -> Result<()> {
    let grammar = usage.grammar;
    let class_of = |own: &Declaration| {
        Some((own.source.clone(), own.owners.last().filter(|owner| owner.is_type())?.clone()))
    };
    let mut classes = Vec::from_iter(usage.audit.declarations.iter().find_map(class_of));
    let mut next = 0;
    while let Some((source, class)) = classes.get(next).cloned() {
        next += 1;
        let workspace = &job.workspace_of(&source.path).workspace;
        let of_class = Usage::of(job, &Target::new(source.path.to_path_buf(), class.at.start()))?.audit;
        let is_overloaded = grammar.has_overloading()
            && constructors(grammar, &class, &outline_of(job, &source)?).count() > 1;
        let is_called =
            |site: &Site| matches!(grammar.construction(site.word(), workspace), Construction::Call);
        for site in &of_class.uses {
            match grammar.construction(site.word(), workspace) {
                Construction::Call if !is_overloaded => usage.audit.uses.push(site.clone()),
                Construction::Call | Construction::Possible if handed_on == HandedOn::Doubt => {
                    usage.doubt(site.clone(), HANDED_ON);
                }
                Construction::Heir(heir) => {
                    let outline = outline_of(job, &site.source)?;
                    let symbol = outline.iter().find(|each| each.at == heir.location());
                    let is_settled = |symbol: &Symbol| {
                        constructors(grammar, symbol, &outline).next().is_some()
                            || classes.iter().any(|(_, known)| known.at == symbol.at)
                    };
                    if symbol.is_some_and(is_settled) {
                        continue;
                    }
                    // A later base comes first only if it inherits from the declaring class too.
                    let mut rivals = grammar.bases(heir);
                    rivals.retain(|base| {
                        base.start < site.range.start || (next > 1 && base.start > site.range.start)
                    });
                    let has_rival = has_other_constructor(job, usage, &rivals)?;
                    match symbol {
                        Some(symbol) if !has_rival => classes.push((site.source.clone(), symbol.clone())),
                        _ if handed_on == HandedOn::Ignore => {}
                        _ => usage.doubt(site.clone(), if has_rival { HAS_RIVAL } else { HANDED_ON }),
                    }
                }
                Construction::Call | Construction::Possible | Construction::None => {}
            }
        }
        for word in grammar.own_constructions(&source, extent_of(&source, &class)) {
            let site = Site { source: source.clone(), range: word.range() };
            if grammar.arguments_at(word).is_some() {
                usage.audit.uses.push(site);
            } else if handed_on == HandedOn::Doubt {
                usage.doubt(site, HANDED_ON);
            }
        }
        let doubted = of_class.mentions.into_iter().filter(|each| each.kind == Kind::Unresolved);
        usage.audit.mentions.extend(doubted.filter(|each| is_called(&each.site)));
    }
    usage.audit.uses.sort_by_key(|site| (site.source.path.clone(), site.range.start));
    usage.audit.uses.dedup_by_key(|site| (site.source.path.clone(), site.range.start));
    Ok(())
}

/// Whether one of these classes has or inherits a constructor that is not the usage's, or cannot be found.
fn has_other_constructor(job: &Job, usage: &Usage, classes: &[Word]) -> Result<bool> {
    let ours: Vec<_> = usage.audit.declarations.iter().map(Declaration::location).collect();
    let is_ours = |at: &Location| ours.iter().any(|own| own.path == at.path && own.start() == at.start());
    for class in classes {
        let definitions = definitions_in(job, class.source, &[class.start])?.concat();
        let has_one = job.ask(&class.source.path, Feature::OUTLINE, Access::Shared, |server| {
            let declared_by = |class: &Symbol| {
                let outline = server.outline(&server.open(&class.at.path)?)?;
                Ok(constructors(usage.grammar, class, &outline).map(|each| each.at.clone()).collect())
            };
            let Some(at) = definitions.first() else { return Ok(true) };
            let outline = server.outline(&server.open(&at.path)?)?;
            let Some(symbol) = outline.iter().find(|each| each.is_type() && each.at.start() == at.start())
            else {
                return Ok(true);
            };
            let mut found: Vec<Location> = declared_by(symbol)?;
            if found.is_empty() {
                found = find_in_bases(server, symbol, declared_by)?;
            }
            Ok(!found.iter().all(is_ours))
        })?;
        if has_one {
            return Ok(true);
        }
    }
    Ok(false)
}
