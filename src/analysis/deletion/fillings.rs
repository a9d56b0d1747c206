//! The places that give a member its value without naming it. Once the member is gone, that value may
//! go to the next one, and no compiler objects.

use std::sync::Arc;

use crate::analysis::audit::{Kind, Site};
use crate::analysis::target::Target;
use crate::analysis::usage::{Usage, extent_of};
use crate::dialect::grammar::{Construction, Grammar};
use crate::dialect::syntax::{Declaration, Source, Word};
use crate::error::{Code, Result};
use crate::session::Job;

pub fn fillings(job: &Job, grammar: &dyn Grammar, member: &Declaration) -> Result<Vec<Site>> {
    let Some(place) = grammar.place_of_member(member.word()) else { return Ok(Vec::new()) };
    let site_of = |source: &Arc<Source>, word: Word| Site { source: source.clone(), range: word.range() };
    let mut holders: Vec<_> =
        grammar.holders(member.word()).into_iter().map(|word| site_of(&member.source, word)).collect();
    let (mut found, mut next) = (Vec::new(), 0);
    while let Some(holder) = holders.get(next).cloned() {
        next += 1;
        let audit =
            match Usage::of(job, &Target::new(holder.source.path.to_path_buf(), holder.location().start())) {
                Err(cause) if cause.code == Code::SymbolNotFound => {
                    found.push(holder);
                    continue;
                }
                usage => usage?.audit,
            };
        let doubted = audit.mentions.into_iter().filter(|each| each.kind == Kind::Unresolved);
        let mut sites = audit.uses;
        sites.extend(doubted.map(|each| each.site).filter(|site| site.word().prose().is_none()));
        for own in &audit.declarations {
            let Some(symbol) = &own.symbol else { continue };
            let unnamed = grammar.own_constructions(&own.source, extent_of(&own.source, symbol));
            sites.extend(unnamed.into_iter().map(|word| site_of(&own.source, word)));
        }
        for site in &sites {
            for filling in grammar.fillings(site.word(), place) {
                match filling {
                    Construction::Heir(heir)
                        if holders.iter().all(|known| known.location() != heir.location()) =>
                    {
                        holders.push(site_of(&site.source, heir));
                    }
                    Construction::Call | Construction::Possible => found.push(site.clone()),
                    Construction::Heir(_) | Construction::None => {}
                }
            }
        }
    }
    Ok(found)
}
