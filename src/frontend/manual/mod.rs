//! `lspipe generate`: the man page and shell completions, from the same declarations as `--help`.

mod completions;
pub mod grammar;
mod man;

use std::str::FromStr;

use crate::tools::common::command::subcommand;
use grammar::Grammar;

subcommand!(
    Generate,
    "generate",
    "Print the man page, or completions for a shell.",
    "{command_name} bash > ~/.local/share/bash-completion/completions/lspipe",
    {
        /// man, bash, zsh or fish
        #[argh(positional)]
        kind: Kind,
    }
);

enum Kind {
    Man,
    Bash,
    Zsh,
    Fish,
}

impl Generate {
    pub fn text(&self, grammar: &Grammar) -> String {
        match self.kind {
            Kind::Man => man::page(grammar),
            Kind::Bash => completions::bash(grammar),
            Kind::Zsh => completions::zsh(grammar),
            Kind::Fish => completions::fish(grammar),
        }
    }
}

impl FromStr for Kind {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Kind, &'static str> {
        match name {
            "man" => Ok(Kind::Man),
            "bash" => Ok(Kind::Bash),
            "zsh" => Ok(Kind::Zsh),
            "fish" => Ok(Kind::Fish),
            _ => Err("expected man, bash, zsh or fish"),
        }
    }
}
