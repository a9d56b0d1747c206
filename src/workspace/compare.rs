//! What differs between two sequences of lines, words or letters.

use std::time::Instant;

use similar::DiffOp;
use similar::algorithms::{Capture, Replace, myers};

/// After `give_up` the comparison gets coarser, but stays right.
pub fn compare<T: AsRef<[u8]>>(old: &[T], new: &[T], give_up: Option<Instant>) -> Vec<DiffOp> {
    // One algorithm for one type: each further pair would add a tenth to the binary.
    let [old, new]: [Vec<&[u8]>; 2] = [old, new].map(|items| items.iter().map(T::as_ref).collect());
    let mut found = Replace::new(Capture::new());
    let Ok(()) = myers::diff_deadline(&mut found, &old, 0..old.len(), &new, 0..new.len(), give_up);
    found.into_inner().into_ops()
}

/// Those of `words` that could be misspellings of `wanted`, the likest first.
pub fn near<'a>(wanted: &str, words: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    const LEAST_PERCENT: usize = 65;
    let letters = |word: &str| word.to_lowercase().bytes().map(|byte| [byte]).collect::<Vec<_>>();
    let wanted = letters(wanted);
    let mut scored = Vec::new();
    for word in words.filter(|word| !word.is_empty()) {
        let own = letters(word);
        let percent = |shared: usize| 200 * shared / (own.len() + wanted.len());
        // Counting shared letters is quick, and rules out nearly all.
        if percent(own.iter().filter(|letter| wanted.contains(letter)).count()) < LEAST_PERCENT {
            continue;
        }
        let steps = compare(&wanted, &own, None);
        let equal = steps.iter().filter(|step| matches!(step, DiffOp::Equal { .. }));
        let likeness = percent(equal.map(|step| step.old_range().len()).sum());
        if likeness >= LEAST_PERCENT {
            scored.push((std::cmp::Reverse(likeness), word));
        }
    }
    scored.sort_unstable();
    scored.into_iter().map(|(_, word)| word).collect()
}
