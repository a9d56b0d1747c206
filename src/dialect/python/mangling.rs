//! Outside its class `Cart`, the private name `__total` is spelled `_Cart__total`. No server ties the two.

use std::collections::BTreeSet;

use crate::dialect::syntax::Word;

fn is_private(name: &str) -> bool {
    name.starts_with("__") && !name.ends_with("__")
}

fn mangled(class: &str, member: &str) -> String {
    if is_private(member) { format!("_{}{member}", class.trim_start_matches('_')) } else { member.to_owned() }
}

/// The mangled names that a private name or a class's name may be part of, going by its file alone.
pub fn spellings(word: Word) -> Vec<String> {
    let (source, name) = (word.source, word.as_str());
    let mut found = BTreeSet::new();
    if is_private(name) {
        let classes = source.in_code("class").filter_map(|keyword| keyword.next_word());
        found.extend(classes.map(|class| mangled(class.as_str(), name)));
    } else if word.follows(&["class"]) {
        let members = source.words_in_code(word.end..source.as_str().len()).map(|member| member.as_str());
        found.extend(members.filter(|member| is_private(member)).map(|member| mangled(name, member)));
    }
    found.into_iter().collect()
}

/// What `written`, which is `old` or one of its spellings, becomes as `old` is renamed to `new`.
pub fn respell(written: &str, old: &str, new: &str) -> String {
    if written == old {
        return new.to_owned();
    }
    match written.strip_suffix(old) {
        Some(class) if is_private(old) => mangled(class, new),
        _ => {
            let member = written.strip_prefix(&format!("_{}", old.trim_start_matches('_')));
            member.map_or_else(|| new.to_owned(), |member| mangled(new, member))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mangled_name_follows_its_class_and_its_member() {
        assert_eq!(respell("_Cart__total", "__total", "__sum"), "_Cart__sum");
        assert_eq!(respell("_Cart__total", "__total", "sum"), "sum");
        assert_eq!(respell("_Cart__total", "_Cart", "Basket"), "_Basket__total");
        assert_eq!(respell("__total", "__total", "sum"), "sum");
    }
}
