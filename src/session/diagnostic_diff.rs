//! Telling new diagnostics from old ones that have moved.

use std::collections::HashMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::client::answer::{Diagnostic, Severity};

/// A diagnostic without its position. Baselines store these.
#[derive(Clone, Debug, Deserialize, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
pub struct Fingerprint {
    pub path: String,
    pub severity: Severity,
    pub code: Option<String>,
    pub message: String,
    /// Its source line, trimmed.
    pub text: String,
}

impl Fingerprint {
    pub fn of(diagnostic: &Diagnostic) -> Fingerprint {
        Fingerprint {
            path: diagnostic.at.path.to_string_lossy().into_owned(),
            severity: diagnostic.severity,
            code: diagnostic.code_text(),
            message: diagnostic.message.clone(),
            text: diagnostic.at.text.trim().to_owned(),
        }
    }

    /// As it reads on either side of a change that exchanges these names, and moves its file from `origin`.
    pub fn across(mut self, origin: &Path, renamed: &[(&str, &str)]) -> Fingerprint {
        let mut names: Vec<_> = renamed.iter().flat_map(|(old, new)| [*old, *new]).collect();
        names.retain(|name| !name.is_empty());
        names.sort_by_key(|name| std::cmp::Reverse(name.len()));
        for name in names {
            self.message = self.message.replace(name, "\0");
            self.text = self.text.replace(name, "\0");
        }
        Fingerprint { path: origin.display().to_string(), ..self }
    }
}

/// For each of `now`, whether it is new. Each of `before` excuses one at most, the likest first.
pub fn are_new(before: &[Fingerprint], now: &[Fingerprint]) -> Vec<bool> {
    Pairing::new(before, now).new
}

/// Some messages quote a line number, or list a union's members in the order in which they were checked.
fn steady_part(message: &str) -> String {
    let message = message.replace(|next: char| next.is_ascii_digit(), "");
    let parts = message.split(['\'', '`']).map(|part| {
        let mut members: Vec<_> = part.split(" | ").collect();
        members.sort_unstable();
        members.join(" | ")
    });
    parts.collect::<Vec<_>>().join("'")
}

/// Diagnostics of two states, of which those that stand for each other are paired off.
pub struct Pairing<'a> {
    unmatched: Vec<&'a Fingerprint>,
    now: &'a [Fingerprint],
    /// For each of the later state's, whether it has no partner.
    pub new: Vec<bool>,
}

impl<'a> Pairing<'a> {
    pub fn new(before: &'a [Fingerprint], now: &'a [Fingerprint]) -> Pairing<'a> {
        let mut pairing = Pairing { unmatched: before.iter().collect(), now, new: vec![true; now.len()] };
        pairing.pair_off(&|each| Some([&each.path, &each.message, &each.text].map(String::clone)));
        pairing.pair_off(&|each| Some([each.path.clone(), steady_part(&each.message), each.text.clone()]));
        pairing.pair_off(&|each| Some([each.path.clone(), each.message.clone(), String::new()]));
        // The lines after the first explain how the checker got there, which other files have a say in.
        let headline = |each: &Fingerprint| steady_part(each.message.lines().next().unwrap_or_default());
        pairing.pair_off(&|each| Some([each.path.clone(), headline(each), each.text.clone()]));
        pairing
    }

    /// Pairs those that are left and agree in severity, code and `likeness`.
    pub fn pair_off(&mut self, likeness: &dyn Fn(&Fingerprint) -> Option<[String; 3]>) {
        let mut left = HashMap::<_, Vec<_>>::new();
        for old in self.unmatched.drain(..) {
            left.entry((old.severity, &old.code, likeness(old))).or_default().push(old);
        }
        for (each, new) in self.now.iter().zip(&mut self.new).filter(|(_, new)| **new) {
            if let Some(own) = likeness(each) {
                *new = left.get_mut(&(each.severity, &each.code, Some(own))).and_then(Vec::pop).is_none();
            }
        }
        self.unmatched = left.into_values().flatten().collect();
        self.unmatched.sort_unstable();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_order_of_a_union_makes_no_error_new_and_another_member_does() {
        let of = |union: &str| Fingerprint {
            path: "a.ts".into(),
            severity: Severity::Error,
            code: None,
            message: format!("Type '{union}' is not assignable to type 'number'."),
            text: "n = x;".into(),
        };
        assert_eq!(are_new(&[of("A | B")], &[of("A | C"), of("B | A")]), [true, false]);
    }

    #[test]
    fn another_explanation_makes_no_error_new_on_the_same_line() {
        let of = |message: &str, text: &str| Fingerprint {
            path: "a.py".into(),
            severity: Severity::Error,
            code: None,
            message: message.into(),
            text: text.into(),
        };
        let now = [of("Wrong\ninfo: b", "g(x)"), of("Other\ninfo: a", "f(x)"), of("Wrong\ninfo: b", "f(x)")];
        assert_eq!(are_new(&[of("Wrong\ninfo: a", "f(x)")], &now), [true, true, false]);
    }
}
