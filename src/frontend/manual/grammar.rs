//! The command line as data.

use argh::{CommandInfoWithArgs, FlagInfo, FlagInfoKind};

pub type Flag = &'static FlagInfo<'static>;

pub struct Grammar {
    pub top: CommandInfoWithArgs,
    pub commands: Vec<CommandInfoWithArgs>,
    /// Those that every command takes.
    pub shared_flags: Vec<Flag>,
}

/// Without `--help`, which argh lists for each.
pub fn own_flags(command: &CommandInfoWithArgs) -> impl Iterator<Item = Flag> + use<> {
    command.flags.iter().filter(|flag| flag.long != "--help" && !flag.hidden)
}

pub fn value_name(flag: Flag) -> Option<&'static str> {
    match flag.kind {
        FlagInfoKind::Option { arg_name } => Some(arg_name),
        FlagInfoKind::Switch => None,
    }
}
