//! A Bloom filter of a text's words.
//! It may claim a word that the text lacks, but never denies one that it has.

use std::path::Path;
use std::sync::Arc;

use super::store::stable_hash;
use super::text::{MAX_FILE_BYTES, read_bytes};
use super::words::words;

/// With these, about one claim in a hundred is false.
const BITS_PER_WORD: usize = 10;
const PROBES: u64 = 5;

#[derive(Clone)]
pub struct WordFilter(Arc<[u8]>);

/// The hashes of a name's words.
pub struct Query(Vec<u64>);

impl Query {
    pub fn new(name: &str) -> Query {
        Query(words(name).map(stable_hash).collect())
    }
}

impl WordFilter {
    pub fn of_file(path: &Path) -> WordFilter {
        let Ok(mut bytes) = read_bytes(path, MAX_FILE_BYTES) else { return WordFilter([u8::MAX].into()) };
        // UTF-16 spells a word with a NUL beside each letter.
        bytes.retain(|byte| *byte != 0);
        WordFilter::of(&String::from_utf8_lossy(&bytes))
    }

    fn of(text: &str) -> WordFilter {
        // Code that is kept in a string of JSON, as a notebook's is, has escapes before some of its words.
        let escaped = text.split('\\').skip(1).filter_map(|rest| {
            let length = if rest.starts_with('u') { "u0000".len() } else { 1 };
            words(rest.get(length..)?).next()
        });
        let mut hashes: Vec<_> = words(text).chain(escaped).map(stable_hash).collect();
        hashes.sort_unstable();
        hashes.dedup();
        let mut bytes = vec![0_u8; hashes.len() * BITS_PER_WORD / 8 + 1];
        let size = bytes.len();
        for (byte, bit) in hashes.into_iter().flat_map(|hash| probes(hash, size)) {
            bytes[byte] |= bit;
        }
        WordFilter(bytes.into())
    }

    pub fn may_hold(&self, query: &Query) -> bool {
        let mut places = query.0.iter().flat_map(|hash| probes(*hash, self.0.len()));
        places.all(|(byte, bit)| self.0[byte] & bit != 0)
    }
}

/// Each as a byte of the filter and a bit of that.
fn probes(hash: u64, size: usize) -> impl Iterator<Item = (usize, u8)> {
    let step = hash.rotate_left(32) | 1;
    (0..PROBES).map(move |probe| {
        let place = hash.wrapping_add(probe.wrapping_mul(step)) % (size as u64 * 8);
        ((place / 8) as usize, 1 << (place % 8))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::text::tests::random_string;
    use crate::workspace::words::is_mentioned;

    #[test]
    fn it_never_denies_a_mention() {
        let pieces = ["a", "b", "_", "1", "$", "é", "-", " ", "\n"];
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..5000 {
            let (text, name) =
                (random_string(&mut random, &pieces, 30), random_string(&mut random, &pieces, 3));
            let is_claimed = WordFilter::of(&text).may_hold(&Query::new(&name));
            assert!(is_claimed || !is_mentioned(&text, &name), "{name:?} in {text:?}");
        }
    }

    #[test]
    fn it_denies_most_words_that_are_absent() {
        let filter = WordFilter::of(&(0..500).map(|number| format!("word{number} ")).collect::<String>());
        let claimed = (500..2500).filter(|number| filter.may_hold(&Query::new(&format!("word{number}"))));
        assert!(claimed.count() < 100);
    }
}
