//! The part of a list that the caller asked for.

use serde::{Serialize, Serializer};

use super::arguments::arguments;
use super::view::{View, join_lines};

arguments! {
    pub struct PageArgs {
        /// 0: all
        limit: Option<usize>,
        offset: Option<usize>,
    }
}

/// It is serialized as its items.
pub struct Page<T> {
    pub items: Vec<T>,
    pub total: usize,
    offset: usize,
}

impl PageArgs {
    pub const DEFAULT: PageArgs = PageArgs { limit: None, offset: None };

    /// 0 for none.
    pub fn limit(&self, default: usize) -> usize {
        self.limit.unwrap_or(default)
    }

    pub fn asks_for_all(&self) -> bool {
        self.limit == Some(0)
    }

    /// How many items there are up to the end of the page.
    pub fn end(&self, default_limit: usize) -> usize {
        match self.limit(default_limit) {
            0 => usize::MAX,
            limit => limit.saturating_add(self.offset.unwrap_or(0)),
        }
    }

    pub fn cut<T>(&self, mut items: Vec<T>, default_limit: usize) -> Page<T> {
        let total = items.len();
        let offset = self.offset.unwrap_or(0);
        let limit = self.limit(default_limit);
        items.drain(..offset.min(total));
        if limit > 0 {
            items.truncate(limit);
        }
        Page { items, total, offset }
    }
}

impl<T> Page<T> {
    pub fn map<U>(self, change: impl FnMut(T) -> U) -> Page<U> {
        Page { items: self.items.into_iter().map(change).collect(), total: self.total, offset: self.offset }
    }

    /// The `lines` of its items, with a heading and a last line if any were left out. `noun` is a plural.
    pub fn text(
        &self,
        view: &View,
        noun: &str,
        if_none: &str,
        lines: impl Iterator<Item = String>,
    ) -> String {
        let Page { total, offset, .. } = *self;
        if total == 0 {
            return if_none.to_owned();
        }
        let shown = self.items.len();
        let end = offset.saturating_add(shown);
        let heading = match (offset, shown) {
            _ if shown == total => None,
            (0, _) => Some(format!("Found {total} {noun} (showing first {shown}):")),
            (_, 0) => Some(format!("Found {total} {noun} (none from offset {offset})")),
            _ => Some(format!("Found {total} {noun} (showing {}-{end}):", offset + 1)),
        };
        let mut text = join_lines(heading.into_iter().chain(lines));
        if end < total && (view.context || offset > 0) {
            text += &format!("\nPass offset {end} for the next.");
        }
        text
    }

    pub fn remarks(&self) -> Vec<String> {
        if (1..self.total).contains(&self.items.len()) {
            return vec![format!("these are the first {} of {}", self.items.len(), self.total)];
        }
        Vec::new()
    }
}

impl<T: Serialize> Serialize for Page<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.items.serialize(serializer)
    }
}
