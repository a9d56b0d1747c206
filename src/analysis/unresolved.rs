//! What a writing tool does about the mentions that may be uses.

use std::path::PathBuf;

use super::audit::{Kind, Mention, Site};
use super::refusal::{Outcome, Refusal};
use crate::error::{Code, Error};
use crate::session::Job;
use crate::session::coverage::Coverage;

#[derive(Clone, PartialEq)]
pub enum Unresolved {
    Refuse,
    /// They are uses.
    Change,
    /// They are not.
    Keep,
    /// Those on these lines are uses, and the others are not.
    Lines(Vec<(PathBuf, usize)>),
}

impl Unresolved {
    /// Takes out of `mentions` the unresolved ones that are to count as uses.
    pub fn settle(&self, job: &Job, mentions: &mut Vec<Mention>, advice: &[String]) -> Outcome<Vec<Site>> {
        let is_unresolved = |mention: &Mention| mention.kind == Kind::Unresolved;
        let is_on = |mention: &Mention, (path, line): &(PathBuf, usize)| {
            let Site { source, range } = &mention.site;
            *source.path == **path && source.text.position(range.start).line == *line
        };
        match self {
            Unresolved::Refuse => {
                let sites =
                    mentions.iter().filter(|each| is_unresolved(each)).map(|each| each.site.location());
                let places: Vec<_> = sites.collect();
                if !places.is_empty() {
                    return Err(Refusal::Unresolved { places, advice: advice.to_vec() }.into());
                }
                if let Some(cause) = job.with_coverage(unsearched) {
                    return Err(Refusal::Unsearched(cause).into());
                }
            }
            Unresolved::Lines(lines) => {
                let is_vacant =
                    |line: &&_| !mentions.iter().any(|each| is_unresolved(each) && is_on(each, line));
                if let Some((path, line)) = lines.iter().find(is_vacant) {
                    let cause = format!(
                        "`unresolved` names {}:{line}, where no mention is unresolved",
                        path.display()
                    );
                    return Err(Code::BadRequest.because(cause).into());
                }
            }
            Unresolved::Change | Unresolved::Keep => {}
        }
        let is_use = |mention: &mut Mention| match self {
            _ if !is_unresolved(mention) => false,
            Unresolved::Change => true,
            Unresolved::Lines(lines) => lines.iter().any(|line| is_on(mention, line)),
            Unresolved::Refuse | Unresolved::Keep => false,
        };
        Ok(mentions.extract_if(.., is_use).map(|mention| mention.site).collect())
    }
}

/// Why the text of some file or folder could not be read, if that is so.
pub fn unsearched(coverage: &Coverage) -> Option<Error> {
    let mut causes = coverage.failures().into_iter().map(|(cause, _)| cause);
    causes.find(|cause| matches!(cause.code, Code::UnreadableFile | Code::TooLarge)).cloned()
}
