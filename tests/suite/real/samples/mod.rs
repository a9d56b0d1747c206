//! One small project for each language, with the changes that the scenarios make to it.

pub mod data;
pub mod further;
pub mod main;
pub mod web;

use std::collections::BTreeMap;

use super::places::Place;
use crate::support::Project;

/// The symbol that scenarios ask about. Each mention of it in a sample is a reference.
pub const NAME: &str = "greet";

/// A sample needs only the marks and fields of the scenarios that run on it.
pub struct Sample {
    /// A fixture with `$0` at a use of [`NAME`], and with further marks:
    /// `$<definition>` of that name, its one `$<caller>` in the cursor's file, a `$<method>` of an interface
    /// and its `$<implementation>`, a `$<value>` and its `$<type>`.
    pub files: &'static str,
    /// This file gets a byte order mark and CRLF line ends.
    pub from_windows: Option<&'static str>,
    /// Writes what a fixture cannot hold.
    pub prepare: fn(&Project),
    /// Part of what hovering at the cursor shows.
    pub hover: &'static str,
    /// A name that is taken where [`NAME`] is defined.
    pub taken: &'static str,
    /// Makes an error on the line that it changes.
    pub mistake: Change,
    /// Changes the definition, so that the cursor's line in another file has an error.
    pub breakage: Change,
    /// Adds a file that uses [`NAME`], and then whatever makes it part of the project.
    pub newcomer: &'static [Change],
    /// Formatting undoes it.
    pub untidiness: Change,
    /// The code action whose title has this text undoes it.
    pub fixable: (Change, &'static str),
    /// A file, its new path, and what the cursor's file then says.
    pub relocation: (&'static str, &'static str, &'static str),
}

/// In a file, the first occurrence of a text and its replacement. With no such text, a new file.
#[derive(Clone, Copy)]
pub struct Change(pub &'static str, pub &'static str, pub &'static str);

const UNSET: Change = Change("", "", "");

const BARE: Sample = Sample {
    files: "",
    from_windows: None,
    prepare: |_| {},
    hover: NAME,
    taken: "",
    mistake: UNSET,
    breakage: UNSET,
    newcomer: &[],
    untidiness: UNSET,
    fixable: (UNSET, ""),
    relocation: ("", "", ""),
};

impl Change {
    /// Gives the place where the change begins.
    pub fn make(self, project: &Project) -> Place {
        let Change(path, old, new) = self;
        assert!(!path.is_empty(), "the sample lacks a change that this scenario needs");
        let text = if old.is_empty() { String::new() } else { project.read(path) };
        let start = text.find(old).unwrap_or_else(|| panic!("no {old:?} in {path}"));
        project.write(path, text.replacen(old, new, 1));
        Place::after(path, &text[..start])
    }
}

impl Sample {
    /// The fixture without its marks, and their places. That of `$0` is named `cursor`.
    pub fn unmarked(&self) -> (String, BTreeMap<String, Place>) {
        let (mut fixture, mut marks) = (String::new(), BTreeMap::new());
        for (number, piece) in self.files.replace("$0", "$<cursor>").split("$<").enumerate() {
            let (mark, text) = if number == 0 { ("", piece) } else { piece.split_once('>').unwrap() };
            if let Some((path, before)) =
                fixture.rsplit_once("//- ").and_then(|(_, file)| file.split_once('\n'))
            {
                marks.insert(mark.to_owned(), Place::after(path, before));
            }
            fixture += text;
        }
        (fixture, marks)
    }
}
