//! A list whose items are separated by commas: parameters, arguments, or imported names.

use std::ops::Range;

#[derive(Clone, Debug)]
pub struct List {
    /// All between its brackets.
    pub inside: Range<usize>,
    pub items: Vec<Item>,
}

#[derive(Clone, Debug)]
pub struct Item {
    pub code: Range<usize>,
    /// With the comments before it, and those that stand between it and its comma on one line.
    pub whole: Range<usize>,
    pub comma: Option<usize>,
    /// The comment that ends its line, with the space before that. Without one, it is empty and follows
    /// the comma.
    pub remark: Range<usize>,
}
