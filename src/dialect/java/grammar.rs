//! Java's methods, calls and imports.

use std::ops::Range;

use crate::dialect::c::declarator::{self, follows_type};
use crate::dialect::grammar::{Clause, Grammar, List, Parameter, ParameterChange, tags, tokens};
use crate::dialect::syntax::{Source, Word};

/// Annotations that speak only to the compiler and to readers.
const PLAIN_ANNOTATIONS: &str = "Override Deprecated SuppressWarnings SafeVarargs FunctionalInterface \
    Nullable NonNull Nonnull NotNull CheckReturnValue CanIgnoreReturnValue VisibleForTesting interface";

pub struct JavaGrammar;

impl Grammar for JavaGrammar {
    fn parameters_at(&self, name: Word, _: bool) -> Option<usize> {
        let open = tokens::parenthesis_after(name.source, name.end)?;
        let next = tokens::after(name.source, open).nth(1)?;
        let is_declared = match next.text {
            _ if name.is_member_access() && !name.before().ends_with("[]") || name.follows(&["new"]) => false,
            "throws" | "default" => true,
            ";" => follows_type(name.source, name.start),
            other => other.starts_with('{'),
        };
        if is_declared { Some(open) } else { None }
    }

    fn parameters(&self, name: Word, list: &List) -> Vec<Parameter> {
        list.items.iter().map(|item| declarator::parameter(name.source, item.code.clone())).collect()
    }

    /// A constructor that calls its base's without saying so is listed as a use of that.
    fn arguments_at(&self, name: Word) -> Option<usize> {
        if self.parameters_at(name, true).is_some() {
            return None;
        }
        tokens::parenthesis_after(name.source, name.end)
    }

    fn has_overloading(&self) -> bool {
        true
    }

    fn is_function_literal(&self, source: &Source, code: Range<usize>) -> bool {
        tokens::within(source, code)
            .nth(1)
            .is_some_and(|second| source.as_str()[second.start..].starts_with("->"))
    }

    fn effects(&self) -> &'static [&'static str] {
        &["++", "--"]
    }

    fn retag(&self, name: Word, change: ParameterChange) -> Vec<(Range<usize>, String)> {
        let ParameterChange::Removed(parameter) = change else { return Vec::new() };
        tags::without(tags::parameter_tags(name, &["@"]), parameter)
    }

    fn is_handed_over(&self, name: Word) -> bool {
        let is_plain = |annotation| PLAIN_ANNOTATIONS.split_whitespace().any(|plain| plain == annotation);
        !tokens::annotations(name.source, name.start).all(is_plain)
    }

    fn clauses(&self, source: &Source) -> Vec<Clause> {
        let read = |keyword: Word| {
            let end = tokens::after(source, keyword.end).find(|token| token.text == ";")?;
            Some(Clause::new(keyword.start..end.end(), keyword.end..end.start, false))
        };
        source.in_code("import").filter_map(read).collect()
    }
}
