//! A name as a caller writes it, and which declarations its qualifiers fit.
//!
//! Qualifiers must appear in order, though not without gaps, in a declaration's full path: its
//! project, the folders and file within the workspace, and then the symbols around it. A qualifier
//! that is known to name a type must be one of those symbols, since files and projects are often
//! named after a class and hold much else.

use std::path::Path;

use crate::dialect::syntax_of;
use crate::workspace::words::{is_mentioned, words};

pub struct Name<'a> {
    pub written: &'a str,
    pub qualifiers: Vec<&'a str>,
    pub own: &'a str,
    /// The qualifiers that are known to be names of types.
    pub types: Vec<&'a str>,
}

/// Where a declaration stands.
pub struct Home<'a> {
    pub workspace: &'a Path,
    /// Whether the name's first qualifier is the name of its project.
    pub is_in_named_project: bool,
    pub file: &'a Path,
    /// What encloses it, outermost first.
    pub owners: Vec<&'a str>,
    pub is_type: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fit<'a> {
    pub closeness: Closeness,
    /// The qualifiers that only a file, folder or project satisfies. If one names a type, the fit is void.
    pub by_path: Vec<&'a str>,
}

/// How the last qualifier stands to a declaration. The earlier is the better.
#[derive(Clone, Copy, Debug, Default, Eq, Ord, PartialEq, PartialOrd)]
pub enum Closeness {
    /// It is what holds the declaration, or nothing does.
    #[default]
    Owner,
    /// It is the trait that the declaration implements.
    Trait,
    /// It lies further out.
    Distant,
}

impl<'a> Name<'a> {
    pub fn parse(written: &'a str) -> Option<Name<'a>> {
        let parts = written.trim_end_matches("()").split(['.', ':', '/']);
        let mut parts: Vec<_> = parts.filter(|part| !part.is_empty()).collect();
        let own = parts.pop()?;
        Some(Name {
            written,
            qualifiers: parts.into_iter().flat_map(words).collect(),
            own,
            types: Vec::new(),
        })
    }

    /// `None` if the qualifiers do not fit a declaration there.
    pub fn fit(&self, home: &Home) -> Option<Fit<'a>> {
        let syntax = syntax_of(home.file);
        let mut telling = self.qualifiers.clone();
        telling.retain(|qualifier| !syntax.is_filler_qualifier(qualifier));
        let mut qualifiers = &telling[..];
        let Some(last) = qualifiers.last() else { return Some(Fit::default()) };

        // From the inside out, so that what encloses the declaration satisfies as many as it can.
        let owners: Vec<_> = home.owners.iter().flat_map(|owner| words(owner)).collect();
        let mut unmatched = &owners[..];
        while let Some((innermost, outer)) = qualifiers.split_last()
            && let Some(at) = unmatched.iter().rposition(|owner| owner == innermost)
        {
            unmatched = &unmatched[..at];
            qualifiers = outer;
        }
        if !self.is_path_of(qualifiers, home) {
            return None;
        }
        // In `Parser.Parser.parse` and `datetime.datetime` the type is there as well as its file.
        let is_the_type = |qualifier: &str| {
            telling[qualifiers.len()..].contains(&qualifier) || (home.is_type && qualifier == self.own)
        };
        let by_path: Vec<_> =
            qualifiers.iter().copied().filter(|qualifier| !is_the_type(qualifier)).collect();
        if by_path.iter().any(|qualifier| self.types.contains(qualifier)) {
            return None;
        }
        let closeness = match home.owners.last() {
            None => Closeness::Owner,
            Some(owner) if is_mentioned(syntax.owning_type(owner), last) => Closeness::Owner,
            Some(owner) if is_mentioned(owner, last) => Closeness::Trait,
            Some(_) => Closeness::Distant,
        };
        Some(Fit { closeness, by_path })
    }

    /// Whether these leading qualifiers lead to the file. Folders above the workspace count for nothing.
    fn is_path_of(&self, mut qualifiers: &[&str], home: &Home) -> bool {
        if home.is_in_named_project && !qualifiers.is_empty() && qualifiers.first() == self.qualifiers.first()
        {
            qualifiers = &qualifiers[1..];
        }
        let shared =
            home.file.components().zip(home.workspace.components()).take_while(|(a, b)| a == b).count();
        let module = home.file.with_extension("").iter().skip(shared).collect::<std::path::PathBuf>();
        let module = module.to_string_lossy().replace('-', "_");
        let mut path = words(&module);
        qualifiers.iter().all(|wanted| path.any(|word| word == *wanted))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The workspace is `/tmp/shop`, and its project is called `Ledger`.
    fn fit<'a>(written: &'a str, types: &[&'a str], file: &str, owners: &[&str]) -> Option<Fit<'a>> {
        let name = Name { types: types.to_vec(), ..Name::parse(written).unwrap() };
        name.fit(&Home {
            workspace: Path::new("/tmp/shop"),
            is_in_named_project: name.qualifiers.first() == Some(&"Ledger"),
            file: &Path::new("/tmp/shop").join(file),
            owners: owners.to_vec(),
            is_type: name.own.starts_with(char::is_uppercase),
        })
    }

    #[test]
    fn qualifiers_come_in_order_from_project_folders_file_and_owners() {
        let fits = |written| fit(written, &[], "my-text/json.py", &["Parser"]).is_some();
        for written in
            ["parse", "Parser.parse()", "my_text.Parser::parse", "Ledger.my_text/json.Parser.parse"]
        {
            assert!(fits(written), "{written}");
        }
        for written in ["Reader.parse", "Parser.json.parse", "json.Ledger.parse", "py.parse", "crate::parse"]
        {
            assert!(!fits(written), "{written}");
        }
        assert!(fit("crate::lexer::parse", &[], "src/lexer.rs", &[]).is_some());
    }

    #[test]
    fn folders_above_the_workspace_qualify_nothing() {
        for file in ["m.py", "/tmp/library/m.py"] {
            assert!(fit("m.close", &[], file, &[]).is_some());
            assert_eq!(fit("tmp.close", &[], file, &[]), None);
            assert_eq!(fit("shop.m.close", &[], file, &[]), None);
        }
    }

    #[test]
    fn the_name_of_a_type_is_satisfied_only_by_that_type() {
        for (written, file) in
            [("Parser.close", "Parser.ts"), ("Parser.close", "Parser/a.ts"), ("Ledger.close", "a.py")]
        {
            let qualifier = written.split('.').next().unwrap();
            for owners in [&[][..], &["Reader"]] {
                assert_eq!(fit(written, &[], file, owners).unwrap().by_path, [qualifier]);
                assert_eq!(fit(written, &[qualifier], file, owners), None);
            }
            assert_eq!(fit(written, &[qualifier], file, &[qualifier]), Some(Fit::default()));
        }
        assert!(fit("Parser.Parser.close", &["Parser"], "Parser.ts", &["Parser"]).is_some());
        assert!(fit("Parser.Parser", &["Parser"], "Parser.ts", &[]).is_some());
        assert_eq!(fit("Parser.Reader.close", &["Parser"], "Parser.ts", &["Reader"]), None);
    }

    #[test]
    fn a_method_is_closest_to_its_type_and_then_to_its_trait() {
        let closeness = |written| fit(written, &[], "pets.rs", &["impl Speak for Dog"]).unwrap().closeness;
        assert_eq!(
            ["Dog::speak", "Speak::speak", "pets::speak"].map(closeness),
            [Closeness::Owner, Closeness::Trait, Closeness::Distant]
        );
    }
}
