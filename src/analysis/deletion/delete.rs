//! Telling a symbol's own declarations from its uses, and deleting it if only the first are left.
//!
//! What must hold: each use lies in what is deleted, or is an import, or stops the deletion.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::fillings::fillings;
use super::imports;
use super::removal::Removal;
use crate::analysis::audit::Site;
use crate::analysis::leftovers::leftovers;
use crate::analysis::refusal::{Hindrance, Outcome, Refusal, Stop};
use crate::analysis::rename::refuse_if_fixed;
use crate::analysis::target::Target;
use crate::analysis::usage::{Refactored, Usage, extent_of, outline_of};
use crate::analysis::write::EditMode;
use crate::client::answer::Symbol;
use crate::dialect::syntax::{Declaration, Scope};
use crate::dialect::syntax_of;
use crate::edit::Draft;
use crate::error::{Result, fail};
use crate::session::Job;
use crate::workspace::words::words;

const HANDED_OVER: &str = "A decorator or attribute may hand the symbol to code that uses it.";
const HAS_EFFECT: &str = "Its initializer may have an effect, which goes with it.";
const RENUMBERS: &str = "The members after it would get other numbers.";
const UNNAMED: &str = "A value that is given without a name may be this member's.";

type Removals = BTreeMap<Arc<Path>, Removal>;

pub fn delete_symbol(job: &Job, target: &Target, mode: &EditMode) -> Outcome<Refactored> {
    let mut usage = Usage::of(job, target)?;
    if mode.verify {
        refuse_if_fixed(&usage.audit)?;
    }
    let removals = declarations(job, &usage)?;
    let is_deleted = |site: &Site| removals.get(&site.source.path).is_some_and(|each| each.holds(site));
    let users = usage.audit.uses.iter().filter(|site| !is_deleted(site));
    Refusal::unless_none(Hindrance::InUse, users.map(Site::location).collect())?;
    usage.audit.mentions.retain(|each| !is_deleted(&each.site));
    for own in usage.audit.declarations.clone() {
        if own.scope == Scope::Member {
            for site in fillings(job, usage.grammar, &own)? {
                usage.doubt(site, UNNAMED);
            }
        }
        let site = Site { source: own.source, range: own.range };
        let Some(removal) = removals.get(&site.source.path) else { continue };
        let Some(name) = removal.view.site(&site.range) else { continue };
        let doubts = [
            (usage.grammar.is_handed_over(name.word()), HANDED_OVER),
            (usage.grammar.numbers_later_members(name.word()), RENUMBERS),
            (removal.drops_an_effect, HAS_EFFECT),
        ];
        for (_, advice) in doubts.into_iter().filter(|(holds, _)| *holds) {
            usage.doubt(site.clone(), advice);
        }
    }
    let mut users = Vec::new();
    for site in usage.settle(job, mode)? {
        if usage.is_import(&site) {
            usage.imports.push(site);
        } else {
            users.push(site.location());
        }
    }
    Refusal::unless_none(Hindrance::InUse, users)?;

    let root = &job.workspace_of(&target.file).workspace.root;
    let mut drops_unneeded = true;
    loop {
        let (draft, has_dropped) = draft(&usage, removals.clone(), drops_unneeded)?;
        let plan = draft.plan(root)?;
        // Other files may take a dropped import from this one.
        match usage.commit(job, &plan, has_dropped, mode) {
            // An import can be needed where its name does not stand, as a trait's is for its methods.
            Err(Stop::Refused(Refusal::AddsErrors(_))) if has_dropped => drops_unneeded = false,
            outcome => {
                let (verified, audit) = (outcome?, usage.audit);
                let leftovers = leftovers(audit.mentions, &draft, &plan);
                return Ok(Refactored { name: audit.name, plan, verified, leftovers });
            }
        }
    }
}

/// With whether it drops imports that only the symbol needed.
fn draft(usage: &Usage, mut removals: Removals, drops_unneeded: bool) -> Result<(Draft, bool)> {
    let mut own_imports = BTreeMap::<_, Vec<_>>::new();
    for Site { source, range } in &usage.imports {
        removals.entry(source.path.clone()).or_insert_with(|| Removal::new(source.clone()));
        own_imports.entry(&source.path).or_default().push(range.start);
    }
    let (mut draft, mut has_dropped) = (Draft::default(), false);
    for (path, removal) in &mut removals {
        let own = own_imports.get(path).map_or(&[][..], Vec::as_slice);
        has_dropped |= imports::prune(removal, usage.grammar, own, drops_unneeded);
        removal.add_to(&mut draft, usage.grammar)?;
    }
    Ok((draft, has_dropped))
}

/// The symbol's declaration, its prototypes and overloads, and a type's parts. What it overrides, and
/// what overrides it, are other symbols that use it.
fn declarations(job: &Job, usage: &Usage) -> Result<Removals> {
    let (grammar, audit) = (usage.grammar, &usage.audit);
    let Some(model) = audit.declarations.iter().find(|own| own.symbol.is_some() && !own.is_local()) else {
        fail!(
            Unsupported,
            "`{}` is not in the outline of a workspace file, so it cannot be deleted. It may be local, or be \
             an alias, a macro or a dependency's. To remove a parameter, use lsp_change_signature.",
            audit.name
        );
    };
    let is_declared = |site: &Site| {
        let word = site.word();
        audit.declarations.iter().any(|own| own.range == site.range && own.source.path == site.source.path)
            || (word.as_str() == audit.name
                && word.prose().is_none()
                && grammar.parameters_at(word, model.scope == Scope::Member).is_some())
    };
    let is_part = |site: &Site| model.is_type() && grammar.begins_part_of_type(site.word());
    // Two classes of one name may stand in different modules, and one may extend the other.
    let may_be_twin = |file: &Path| {
        let home = &*model.source.path;
        file == home || grammar.has_overloading() || syntax_of(home).may_hold_twins(home, file)
    };
    let mut sites: Vec<_> = audit.uses.iter().filter(|site| is_declared(site) || is_part(site)).collect();
    sites.sort_by_key(|site| (&site.source.path, site.range.start));

    let mut removals = Removals::new();
    for in_one_file in sites.chunk_by(|a, b| a.source.path == b.source.path) {
        let source = &in_one_file[0].source;
        let outline = outline_of(job, source)?;
        let mut removal = Removal::new(source.clone());
        for site in in_one_file {
            if removal.holds(site) {
                continue;
            }
            let own = syntax_of(&source.path).declaration(source.clone(), site.range.clone(), &outline);
            if is_part(site) {
                let around =
                    outline.iter().filter(|each| extent_of(source, each).contains(&site.range.start));
                if let Some(part) = around.min_by_key(|each| extent_of(source, each).len()) {
                    removal.add_declaration(grammar, site.range.clone(), Some(part), &outline)?;
                }
            } else if has_same_owner(model, &own) && may_be_twin(&source.path) {
                removal.add_declaration(grammar, site.range.clone(), own.symbol.as_ref(), &outline)?;
            }
        }
        removals.insert(source.path.clone(), removal);
    }
    Ok(removals)
}

/// Servers give a method's type as a symbol around it, or as a part of its name.
fn has_same_owner(model: &Declaration, other: &Declaration) -> bool {
    fn owner(declaration: &Declaration) -> Vec<&str> {
        let name = declaration.name();
        let own = declaration.symbol.as_ref().map_or("", |symbol| &symbol.name);
        let qualifier = words(own).take_while(|word| *word != name).last();
        let is_owner = |owner: &&Symbol| !owner.is_namespace() && owner.bare_name() != name;
        match (qualifier, declaration.owners.iter().rfind(is_owner)) {
            (Some(qualifier), _) => vec![qualifier],
            (None, Some(owner)) => words(&owner.name).collect(),
            (None, None) => Vec::new(),
        }
    }
    model.scope == Scope::TopLevel && other.scope == Scope::TopLevel || owner(model) == owner(other)
}
