//! Telling whether a command in a harness's file runs lspipe.

use crate::config::script::program_name;

/// The name of the entry that setup writes.
pub const OUR_NAME: &str = "lspipe";

/// Whether `command` runs this subcommand of lspipe: by any path, and through any launcher or shell.
pub fn runs_lspipe(command: &str, subcommand: &str) -> bool {
    let is_gap = |next: char| next.is_whitespace() || "\"'\\,;&|()[]".contains(next);
    let words: Vec<_> = command.split(is_gap).filter(|word| !word.is_empty()).collect();
    for (at, word) in words.iter().enumerate() {
        // A package may be named with its version, as in `lspipe==0.2`.
        let program = word.split_once("==").map_or(*word, |(package, _)| package);
        if program_name(program) == "lspipe" && comes_first(&words[at + 1..], subcommand) {
            return true;
        }
    }
    false
}

/// Whether only options and their values come before `wanted`.
fn comes_first(words: &[&str], wanted: &str) -> bool {
    let mut may_be_value = false;
    for word in words {
        let is_option = word.starts_with("--");
        if *word == wanted || !(is_option || may_be_value) {
            return *word == wanted;
        }
        may_be_value = is_option;
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lspipe_is_known_however_it_is_started() {
        let own = [
            "lspipe mcp",
            "/opt/my tools/lspipe-0.2 mcp --read-only",
            "${HOME}/bin/lspipe --root src --trust mcp",
            "npx -y lspipe@latest mcp",
            "uvx lspipe==0.2.0 mcp",
            "sh -c cd app && exec \"$BIN/lspipe\" mcp",
        ];
        let foreign = [
            "lspipe",
            "lspipe serve",
            "lspipe references mcp",
            "not-lspipe mcp",
            "node /src/lspipe/index.js mcp",
            "uv --directory /src/lspipe run mcp",
            "npx mcp lspipe",
        ];
        assert_eq!(own.map(|command| runs_lspipe(command, "mcp")), [true; 6]);
        assert_eq!(foreign.map(|command| runs_lspipe(command, "mcp")), [false; 7]);
    }
}
