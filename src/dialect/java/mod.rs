//! Java.

mod moving;

pub use moving::Classes;
