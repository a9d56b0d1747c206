//! Reading paths, and the trees of `use` items.

use std::ops::Range;

use crate::dialect::syntax::{Source, Word};

/// A path, which in a `use` item may end in a group or a star.
pub struct Tree<'a> {
    pub range: Range<usize>,
    pub segments: Vec<Word<'a>>,
    pub end: End<'a>,
}

pub enum End<'a> {
    Name,
    Alias(Word<'a>),
    Star,
    Group(Vec<Tree<'a>>),
}

/// Groups are followed this deep, which no program reaches.
const MAX_DEPTH: usize = 64;

/// The first offset from `at` that is neither white space nor a comment.
fn skip(source: &Source, mut at: usize) -> usize {
    let text = source.as_str();
    loop {
        at = text.len() - text[at..].trim_start().len();
        match source.prose_at(at) {
            Some(region) => at = region.range.end,
            None => return at,
        }
    }
}

impl<'a> Tree<'a> {
    pub fn read(source: &'a Source, start: usize) -> Tree<'a> {
        Tree::read_at_depth(source, start, 0)
    }

    fn read_at_depth(source: &'a Source, start: usize, depth: usize) -> Tree<'a> {
        let text = source.as_str();
        let start = skip(source, start);
        let mut tree = Tree { range: start..start, segments: Vec::new(), end: End::Name };
        let mut at = if text[start..].starts_with("::") { start + 2 } else { start };
        at += usize::from(text[at..].starts_with("$crate"));
        while let Some(word) = source.word(at, 0).next_word() {
            tree.segments.push(word);
            tree.range.end = word.end;
            if !word.after().starts_with("::") {
                let keyword = word.next_word().filter(|next| next.as_str() == "as");
                if let Some(alias) = keyword.and_then(|keyword| keyword.next_word()) {
                    tree.range.end = alias.end;
                    tree.end = End::Alias(alias);
                }
                return tree;
            }
            at = skip(source, text.len() - word.after().len() + 2);
        }
        if text[at..].starts_with('*') {
            tree.range.end = at + 1;
            tree.end = End::Star;
        } else if let Some(close) =
            source.closing(at).filter(|close| text[*close..].starts_with('}') && depth < MAX_DEPTH)
        {
            let mut members = Vec::new();
            at += 1;
            while skip(source, at) < close {
                let member = Tree::read_at_depth(source, at, depth + 1);
                at = skip(source, member.range.end);
                members.push(member);
                if !text[at..].starts_with(',') {
                    break;
                }
                at += 1;
            }
            tree.range.end = close + 1;
            tree.end = End::Group(members);
        }
        tree
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::text::tests::random_string;

    fn describe(tree: &Tree) -> String {
        let path = tree.segments.iter().map(Word::as_str).collect::<Vec<_>>().join(".");
        match &tree.end {
            End::Name => path,
            End::Alias(alias) => format!("{path}={}", alias.as_str()),
            End::Star => format!("{path}*"),
            End::Group(members) => {
                format!("{path}({})", members.iter().map(describe).collect::<Vec<_>>().join(" "))
            }
        }
    }

    #[test]
    fn groups_aliases_and_stars_are_read() {
        let source = Source::example("a.rs", " $crate::a::{self, // b,\n c::{d as e, f::*}, g,};");
        let tree = Tree::read(&source, 0);
        assert_eq!(describe(&tree), "crate.a(self c(d=e f*) g)");
        assert_eq!(&source.as_str()[tree.range.end..], ";");
    }

    #[test]
    fn any_text_gives_a_tree_within_it() {
        let pieces = ["a", "::", "{", "}", ",", " as ", "*", "é", "//", "\n", "(", "$crate", "\""];
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..3000 {
            let source = Source::example("a.rs", &random_string(&mut random, &pieces, 16));
            assert!(source.as_str().get(Tree::read(&source, 0).range).is_some(), "{}", source.as_str());
        }
    }
}
