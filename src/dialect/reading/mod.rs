//! What it takes to show code briefly in any language: signatures, qualified names, tests and imports.

mod imports;
mod names;
mod signature;

pub use imports::{ModuleNames, is_in_import, leads_to_module};
pub use names::{has_function_value, is_anonymous, is_test_file, is_test_name, plain_name};
pub use signature::{head, signature};
