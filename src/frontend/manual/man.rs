//! The man page, in roff.

use argh::{CommandInfoWithArgs, Optionality};

use super::grammar::{Flag, Grammar, own_flags, value_name};

pub fn page(Grammar { top, commands, shared_flags }: &Grammar) -> String {
    let mut page = format!(".TH LSPIPE 1 \"\" \"lspipe {}\"\n", env!("CARGO_PKG_VERSION"));
    page += &format!(".SH NAME\nlspipe \\- {}\n", escape(top.description));
    page += ".SH SYNOPSIS\n.B lspipe\n.I command\n[\\fIarguments\\fR] [\\fIoptions\\fR]\n.SH DESCRIPTION\n";
    for note in top.notes {
        page += &format!("{}\n", escape(note));
    }
    page += ".SH COMMANDS\n";
    for command in commands {
        page += &format!(".SS \"{}\"\n{}\n", escape(&synopsis(command)), escape(command.description));
        for word in command.positionals.iter().filter(|word| !word.description.is_empty()) {
            page += &format!(".TP\n.I {}\n{}\n", escape(&word.name.to_uppercase()), escape(word.description));
        }
        page.extend(own_flags(command).map(describe));
        page += &examples(command, &format!("lspipe {}", command.name));
    }
    page += ".SH OPTIONS\n";
    page.extend(shared_flags.iter().copied().chain(own_flags(top)).map(describe));
    page += ".SH \"EXIT STATUS\"\n.TP\n0\nDone.\n";
    for status in top.error_codes {
        page += &format!(".TP\n{}\n{}\n", status.code, escape(status.description));
    }
    page + ".SH EXAMPLES\n" + &examples(top, "lspipe")
}

fn synopsis(command: &CommandInfoWithArgs) -> String {
    let mut line = command.name.to_owned();
    for word in command.positionals {
        let name = word.name.to_uppercase();
        line += &match word.optionality {
            Optionality::Required => format!(" {name}"),
            Optionality::Optional => format!(" [{name}]"),
            Optionality::Repeating | Optionality::Greedy => format!(" [{name}...]"),
        };
    }
    line
}

fn describe(flag: Flag) -> String {
    let value = value_name(flag).map(|name| format!(" \\fI{}\\fR", escape(name))).unwrap_or_default();
    format!(".TP\n\\fB{}\\fR{value}\n{}\n", escape(flag.long), escape(flag.description))
}

fn examples(command: &CommandInfoWithArgs, name: &str) -> String {
    let lines = command.examples.join("\n").replace("{command_name}", name);
    format!(".IP\n.EX\n{}\n.EE\n", escape(&lines))
}

fn escape(text: &str) -> String {
    let text = text.replace('\\', "\\e").replace('-', "\\-").replace('\'', "\\(aq").replace('`', "\\(ga");
    // A line that begins with a dot would be a request.
    let lines =
        text.lines().map(|line| if line.starts_with('.') { format!("\\&{line}") } else { line.to_owned() });
    lines.collect::<Vec<_>>().join("\n")
}
