//! The subcommand of a tool. argh parses it, and its words become the arguments of a request.

use argh::{CommandInfo, CommandInfoWithArgs, EarlyExit};

pub struct Subcommand {
    pub info: &'static CommandInfo,
    /// With its arguments, for the man page and completions.
    pub full_info: fn() -> CommandInfoWithArgs,
    /// Takes the command's name, and the words after it.
    pub parse: fn(&[&str], &[&str]) -> Result<Words, EarlyExit>,
    /// What to say if it is given no argument, though each by itself is optional.
    pub if_bare: Option<&'static str>,
}

/// What the command line says, by the name of the argument's field.
pub type Words = Vec<(&'static str, Given)>;

pub enum Given {
    Absent,
    Text(String),
    List(Vec<String>),
    Flag(bool),
    /// It stands for all the arguments of a position.
    Target(String),
    TargetOrFile(String),
    /// The file that holds the value. `None` is standard input.
    JsonFile(Option<String>),
}

impl Given {
    pub fn optional(text: Option<String>) -> Given {
        text.map_or(Given::Absent, Given::Text)
    }

    pub fn list(texts: Vec<String>) -> Given {
        if texts.is_empty() { Given::Absent } else { Given::List(texts) }
    }

    pub fn negated(is_given: bool) -> Given {
        Given::Flag(!is_given)
    }
}

/// Declares the argh struct of a subcommand.
macro_rules! subcommand {
    ($type:ident, $name:tt, $about:tt, $example:tt, { $($fields:tt)* }) => {
        // A bare `help` is no trigger here, since it may be the name of a symbol.
        #[derive(argh::ArgsInfo, argh::FromArgs)]
        #[argh(subcommand, name = $name, description = $about, example = $example)]
        #[argh(help_triggers("-h", "--help"))]
        pub struct $type { $($fields)* }
    };
}
pub(crate) use subcommand;

/// Builds a `Subcommand` from the form that each argument takes on the command line:
///
/// | Form | Is |
/// |---|---|
/// | `target`, `target_or_file` | a TARGET, for `PositionArgs` |
/// | `positional(name)`, `optional(name)`, `positionals(name)` | one word, at most one, or any number |
/// | `json_file(name)` | a file that holds the value, by default standard input |
/// | `option("help")`, `options("help")` | `--field VALUE`, once or repeated |
/// | `switch("help")`, `negated(no_name, "help")` | `--field` for true, `--no-name` for false |
/// | `filter` | the options of `FilterArgs` |
/// | `dry_run`, `edit("help of --no-verify")` | the options of `DryRunArgs` and `EditArgs` |
///
/// Each rule takes the first form off the list. It adds argh's field to the second pair of brackets,
/// and to the third how that field becomes a `Given`.
macro_rules! command_line {
    (
        $head:tt [$($fields:tt)*] [$($words:tt)*]
        @add $key:ident $own:ident $word:ident [$($field:tt)*] $($rest:tt)*
    ) => {
        command_line! {
            $head [$($fields)* $($field)*,] [$($words)* ($key $own $word)] $($rest)*
        }
    };
    (
        [$name:tt $about:tt $example:tt $if_bare:expr] [$($fields:tt)*]
        [$(($key:ident $own:ident $word:ident))*]
    ) => {{
        use $crate::tools::common::command::{Subcommand, Words, subcommand};

        subcommand!(Parsed, $name, $about, $example, { $($fields)* });

        fn parse(name: &[&str], words: &[&str]) -> std::result::Result<Words, argh::EarlyExit> {
            let Parsed { $($own),* } = argh::FromArgs::from_args(name, words)?;
            Ok(vec![$((stringify!($key), $crate::tools::common::command::Given::$word($own))),*])
        }

        let full_info = <Parsed as argh::ArgsInfo>::get_args_info;
        Subcommand { info: <Parsed as argh::SubCommand>::COMMAND, full_info, parse, if_bare: $if_bare }
    }};
    ($head:tt $fields:tt $words:tt $key:ident: target; $($rest:tt)*) => {
        command_line! { $head $fields $words @target $key Target $($rest)* }
    };
    ($head:tt $fields:tt $words:tt $key:ident: target_or_file; $($rest:tt)*) => {
        command_line! { $head $fields $words @target $key TargetOrFile $($rest)* }
    };
    ($head:tt $fields:tt $words:tt @target $key:ident $word:ident $($rest:tt)*) => {
        command_line! {
            $head $fields $words @add $key target $word
            [
                /// a FILE:LINE:COL, FILE:NAME, FILE:LINE:NAME or NAME
                #[argh(positional)]
                target: String
            ]
            $($rest)*
        }
    };
    ($head:tt $fields:tt $words:tt $key:ident: positional($own:ident); $($rest:tt)*) => {
        command_line! {
            $head $fields $words @add $key $own Text [#[argh(positional)] $own: String] $($rest)*
        }
    };
    ($head:tt $fields:tt $words:tt $key:ident: optional($own:ident); $($rest:tt)*) => {
        command_line! {
            $head $fields $words @add $key $own optional [#[argh(positional)] $own: Option<String>] $($rest)*
        }
    };
    ($head:tt $fields:tt $words:tt $key:ident: positionals($own:ident); $($rest:tt)*) => {
        command_line! {
            $head $fields $words @add $key $own list [#[argh(positional)] $own: Vec<String>] $($rest)*
        }
    };
    ($head:tt $fields:tt $words:tt $key:ident: json_file($own:ident); $($rest:tt)*) => {
        command_line! {
            $head $fields $words @add $key $own JsonFile [#[argh(positional)] $own: Option<String>] $($rest)*
        }
    };
    ($head:tt $fields:tt $words:tt $key:ident: option($help:tt); $($rest:tt)*) => {
        command_line! {
            $head $fields $words @add $key $key optional
            [#[argh(option, description = $help)] $key: Option<String>] $($rest)*
        }
    };
    ($head:tt $fields:tt $words:tt $key:ident: options($help:tt); $($rest:tt)*) => {
        command_line! {
            $head $fields $words @add $key $key list
            [#[argh(option, description = $help)] $key: Vec<String>] $($rest)*
        }
    };
    ($head:tt $fields:tt $words:tt $key:ident: switch($help:tt); $($rest:tt)*) => {
        command_line! {
            $head $fields $words @add $key $key Flag
            [#[argh(switch, description = $help)] $key: bool] $($rest)*
        }
    };
    ($head:tt $fields:tt $words:tt $key:ident: negated($own:ident, $help:tt); $($rest:tt)*) => {
        command_line! {
            $head $fields $words @add $key $own negated
            [#[argh(switch, description = $help)] $own: bool] $($rest)*
        }
    };
    ($head:tt $fields:tt $words:tt $key:ident: filter; $($rest:tt)*) => {
        command_line! {
            $head $fields $words in_: options("only results in paths that match this glob");
            exclude: options("no results in paths that match this glob");
            $($rest)*
        }
    };
    ($head:tt $fields:tt $words:tt $key:ident: dry_run; $($rest:tt)*) => {
        command_line! {
            $head $fields $words dry_run: switch("print a patch, and write nothing"); $($rest)*
        }
    };
    ($head:tt $fields:tt $words:tt $key:ident: edit($help:tt); $($rest:tt)*) => {
        command_line! {
            $head $fields $words dry_run: dry_run; verify: negated(no_verify, $help);
            unresolved: options(
                "for mentions that may be uses: change, keep, or the FILE:LINE of those that are"
            );
            $($rest)*
        }
    };
}
pub(crate) use command_line;
