//! What an MCP host tells its model before it loads any tool. Some hosts show nothing else but names.

use crate::tools;
use crate::tools::common::caller::Caller;

/// The tools that a host should load at once, though it defers the others.
pub const ALWAYS_LOADED: [&str; 5] =
    ["lsp_symbols", "lsp_inspect", "lsp_find_references", "lsp_rename", "lsp_after_edit"];

const OPENING: &str = "These tools ask the project's language servers. Answers reflect the files on disk, \
    and a note says what could not be checked. For code they beat grep, reading whole files and sed:";

const CLOSING: &str = "Name a symbol as `symbol`, like Parser.parse, and add filePath if that is ambiguous. \
    No columns are needed. Keep grep for strings, comments and config.";

/// When to use each tool. Hosts cut the whole at 2 KB.
const ADVICE: [(&str, &str); 10] = [
    (
        "lsp_symbols",
        "the signatures in a folder or file, at a fraction of its size. Start here in unknown code",
    ),
    ("lsp_read_symbol", "one function or class by name, instead of its whole file"),
    ("lsp_inspect", "before changing a symbol, its docs, source, users, overrides and tests in one call"),
    ("lsp_find_references", "real uses without namesakes, or who imports a file, instead of grep"),
    ("lsp_rename", "every use at once, refused if it would add errors, instead of sed"),
    ("lsp_change_signature", "add, remove or reorder a parameter in the declaration and all calls"),
    ("lsp_delete_symbol", "remove an unused symbol with its imports"),
    ("lsp_move_file", "move a file and update its imports, instead of mv"),
    ("lsp_after_edit", "after changing code, the new errors in any file, faster than a build"),
    ("lsp_fix", "mend the new errors that have one evident cure"),
];

/// It speaks only of the tools that this caller is offered.
pub fn instructions(caller: &Caller) -> String {
    let mut text = OPENING.to_owned();
    for (name, advice) in ADVICE {
        if tools::offered(caller).any(|tool| tool.name == name) {
            text += &format!("\n- {name}: {advice}.");
        }
    }
    format!("{text}\n{CLOSING}")
}
