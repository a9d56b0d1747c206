//! A test function `ExampleCart_Total` is tied to `Cart.Total` by its name, and `go test` insists on that.

use std::ops::Range;
use std::sync::Arc;

use crate::dialect::syntax::{Declaration, Scope, Source, Word};
use crate::workspace::{Workspace, search};

const PREFIX: &str = "Example";

/// The parts of examples' names that stand for the symbol.
pub fn naming(own: &Declaration, workspace: &Workspace) -> Vec<(Arc<Source>, Range<usize>)> {
    let lead = match (&own.scope, receiver_of(own.word())) {
        (Scope::TopLevel, _) => PREFIX.to_owned(),
        (Scope::Member, Some(receiver)) => format!("{PREFIX}{receiver}_"),
        _ => return Vec::new(),
    };
    let is_test = |file: &std::path::Path| {
        file.parent() == own.source.path.parent() && file.to_string_lossy().ends_with("_test.go")
    };
    let found = search::scan(&workspace.sources(is_test), |file, text| {
        let source = Arc::new(Source::new(file.into(), Arc::new(text)));
        let mut parts = Vec::new();
        for name in source.in_code("func").filter_map(|keyword| keyword.next_word()) {
            let rest = name.as_str().strip_prefix(&lead).and_then(|rest| rest.strip_prefix(own.name()));
            if rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('_')) {
                let start = name.start + lead.len();
                parts.push((source.clone(), start..start + own.name().len()));
            }
        }
        Some(parts)
    });
    found.concat()
}

/// `Cart` in `func (c *Cart[T]) Total`.
pub fn receiver_of<'a>(method: Word<'a>) -> Option<&'a str> {
    let inside = method.before().strip_suffix(')')?.rsplit_once('(')?.1;
    let name = inside.split('[').next()?.rsplit([' ', '*']).next()?;
    if method.line().starts_with("func (") { Some(name) } else { None }
}
