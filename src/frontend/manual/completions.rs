//! Completions of commands and options. All other words complete as files.

use super::grammar::{Flag, Grammar, own_flags, value_name};
use crate::platform::scripts::quote;

pub fn bash(Grammar { commands, shared_flags, .. }: &Grammar) -> String {
    let longs = |flags: Vec<Flag>| flags.iter().map(|flag| flag.long).collect::<Vec<_>>().join(" ");
    let names = commands.iter().map(|command| command.name).collect::<Vec<_>>().join(" ");
    let shared = longs(shared_flags.clone());
    let mut cases = String::new();
    for command in commands {
        cases += &format!("      {}) own='{}' ;;\n", command.name, longs(own_flags(command).collect()));
    }
    format!(
        r#"_lspipe() {{
  local word own command= current=${{COMP_WORDS[COMP_CWORD]}}
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    case $word in
{cases}      *) continue ;;
    esac
    command=$word
    break
  done
  if [[ $current == -* ]]; then
    COMPREPLY=($(compgen -W "$own {shared} --help" -- "$current"))
  elif [[ -z $command ]]; then
    COMPREPLY=($(compgen -W '{names}' -- "$current"))
  fi
}}
complete -o default -F _lspipe lspipe
"#
    )
}

pub fn zsh(Grammar { commands, shared_flags, .. }: &Grammar) -> String {
    let specification = |flag: Flag| {
        let description = flag.description.replace('[', "\\[").replace(']', "\\]");
        let value = value_name(flag).map(|name| format!(":{name}:_files")).unwrap_or_default();
        format!(" {}", quote(format!("*{}[{description}]{value}", flag.long)))
    };
    let shared: String = shared_flags.iter().copied().map(specification).collect();
    let mut names = String::new();
    let mut cases = String::new();
    for command in commands {
        names += &format!("  {}\n", quote(format!("{}:{}", command.name, command.description)));
        let own: String = own_flags(command).map(specification).collect();
        cases += &format!("      {}) _arguments $shared{own} '*:file:_files' ;;\n", command.name);
    }
    format!(
        r#"#compdef lspipe
local context state state_descr line
typeset -A opt_args
local -a shared=({shared} )
local -a names=(
{names})
_arguments $shared '1: :->command' '*:: :->rest' && return
case $state in
  command) _describe command names ;;
  rest)
    case $words[1] in
{cases}    esac
    ;;
esac
"#
    )
}

pub fn fish(Grammar { commands, shared_flags, .. }: &Grammar) -> String {
    let option = |flag: Flag| {
        let takes_value = if value_name(flag).is_some() { " -r" } else { "" };
        format!("-l {}{takes_value} -d {}", flag.long.trim_start_matches('-'), quote(flag.description))
    };
    let mut script = String::new();
    for flag in shared_flags {
        script += &format!("complete -c lspipe {}\n", option(flag));
    }
    for command in commands {
        let (name, description) = (command.name, quote(command.description));
        script += &format!("complete -c lspipe -f -n __fish_use_subcommand -a {name} -d {description}\n");
        for flag in own_flags(command) {
            script +=
                &format!("complete -c lspipe -n '__fish_seen_subcommand_from {name}' {}\n", option(flag));
        }
    }
    script
}
