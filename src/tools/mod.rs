//! The tools, one file each. Knows neither which frontend called nor which server answers.

pub mod common;

use crate::error::{Code, Result};
use crate::printing::shorten;
use common::caller::Caller;
use common::tool::Tool;

/// Declares each tool's module, and lists it.
macro_rules! tools {
    ($(pub mod $module:ident;)*) => {
        $(pub mod $module;)*

        /// In the order in which models and `--help` are told of them.
        pub static TOOLS: &[&Tool] = &[$(&$module::TOOL),*];
    };
}

tools! {
    pub mod definition;
    pub mod references;
    pub mod symbols;
    pub mod inspect;
    pub mod diagnostics;
    pub mod prepare_rename;
    pub mod rename;
    pub mod after_edit;
    pub mod fix;
    pub mod hover;
    pub mod read_symbol;
    pub mod implementation;
    pub mod type_definition;
    pub mod calls;
    pub mod code_actions;
    pub mod format;
    pub mod move_file;
    pub mod change_signature;
    pub mod delete_symbol;
    pub mod apply_edit;
    pub mod restart;
    pub mod status;
    pub mod cancel;
    pub mod aura_diagnostics;
    pub mod aura_restart;
    pub mod check;
}

/// The tools to tell a model about.
pub fn offered(caller: &Caller) -> impl Iterator<Item = &'static Tool> {
    TOOLS.iter().copied().filter(|tool| tool.description.is_some() && tool.is_open_to(caller))
}

pub fn find(name: &str, caller: &Caller) -> Result<&'static Tool> {
    let problem = match TOOLS.iter().find(|tool| tool.name == name) {
        Some(tool) if tool.is_open_to(caller) => return Ok(tool),
        Some(_) => "--tools or --read-only has turned off",
        None => "Unknown tool",
    };
    let names: Vec<_> = offered(caller).map(|tool| tool.name).collect();
    Err(Code::UnknownTool.because(format!(
        "{problem} `{}`. Use one of: {}",
        shorten(name, 80),
        names.join(", ")
    )))
}
