//! The mentions that an edit leaves.

use std::sync::Arc;

use super::audit::{Kind, Mention, Site};
use crate::dialect::syntax::Source;
use crate::edit::Draft;
use crate::edit::plan::Plan;
use crate::workspace::text::Text;

/// Those of `mentions` that are not another symbol's and that the edit does not touch,
/// as they will be after it.
pub fn leftovers(mut mentions: Vec<Mention>, draft: &Draft, plan: &Plan) -> Vec<Mention> {
    mentions
        .retain(|each| each.kind != Kind::Other && !draft.touches(&each.site.source.path, &each.site.range));
    for same_file in mentions.chunk_by_mut(|a, b| Arc::ptr_eq(&a.site.source, &b.site.source)) {
        let path = same_file[0].site.source.path.clone();
        let destination = draft.destination(&path);
        let bytes = plan.difference_at(&destination).and_then(|each| each.after.bytes());
        let Some(Ok(text)) = bytes.map(|bytes| Text::decode(bytes.to_vec(), &destination)) else { continue };
        let source = Arc::new(Source::new(destination.into(), Arc::new(text)));
        let follow = draft.file(&path).map(|file| file.follower());
        for Mention { site, .. } in same_file {
            let start = follow.as_ref().map_or(site.range.start, |follow| follow(site.range.start));
            let range = start..start + site.range.len();
            if source.as_str().get(range.clone()) == Some(site.word().as_str()) {
                *site = Site { source: source.clone(), range };
            }
        }
    }
    mentions
}
