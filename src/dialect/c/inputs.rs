//! The paths by which a C project reaches beyond its folder. clangd asks to watch nothing.

use std::path::{Path, PathBuf};

use super::includes::included_by;
use crate::dialect::outside::Input;
use crate::workspace::paths::resolved;
use crate::workspace::text::read_bytes;

const FOLDER_FLAGS: [&str; 4] = ["-I", "-isystem", "-iquote", "-idirafter"];
const FILE_FLAGS: [&str; 2] = ["-include", "-imacros"];

/// The files that a source includes by a path from its own folder, or from one of `searched`.
pub fn named_by(file: &Path, text: &str, searched: &[PathBuf]) -> Vec<Input> {
    let mut files = Vec::new();
    for rest in text.lines().filter_map(included_by) {
        let Some(name) = rest.split(['"', '<', '>']).nth(1) else { continue };
        if rest.starts_with('"') {
            files.push(resolved(file.parent().unwrap_or(file), name));
        }
        files.extend(searched.iter().map(|folder| resolved(folder, name)).filter(|file| file.exists()));
    }
    files.into_iter().map(Input::File).collect()
}

/// What `compile_flags.txt` names, if `folder` has one.
pub fn in_flags_file(folder: &Path) -> Vec<Input> {
    let bytes = read_bytes(&folder.join("compile_flags.txt"), u64::MAX).unwrap_or_default();
    in_flags(
        folder,
        &Vec::from_iter(String::from_utf8_lossy(&bytes).lines().map(|line| line.trim().to_owned())),
    )
}

pub fn in_flags(directory: &Path, flags: &[String]) -> Vec<Input> {
    let mut inputs = Vec::new();
    for (index, word) in flags.iter().enumerate() {
        let value_of = |flag: &&str| match word.strip_prefix(*flag)? {
            "" => flags.get(index + 1).map(|next| resolved(directory, next)),
            attached => Some(resolved(directory, attached)),
        };
        inputs.extend(FOLDER_FLAGS.iter().find_map(value_of).map(Input::Folder));
        inputs.extend(FILE_FLAGS.iter().find_map(value_of).map(Input::File));
    }
    inputs
}

/// Splits a command at the spaces that are neither quoted nor escaped.
pub fn words(command: &str) -> Vec<String> {
    let (mut words, mut word, mut quote) = (Vec::new(), String::new(), None);
    let mut letters = command.chars();
    while let Some(letter) = letters.next() {
        match letter {
            '\\' if quote != Some('\'') => word.extend(letters.next()),
            '"' | '\'' if quote.is_none() => quote = Some(letter),
            _ if quote == Some(letter) => quote = None,
            ' ' if quote.is_none() => words.push(std::mem::take(&mut word)),
            _ => word.push(letter),
        }
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_may_be_attached_to_its_flag_quoted_or_escaped() {
        let flags = words(r#"cc -I../a  -isystem "/b c" -I/d\ e -DX=\"y\" -include f.h -c g.c"#);
        let folder = |path: &str| Input::Folder(path.into());
        assert_eq!(
            in_flags(Path::new("/p/q"), &flags),
            [folder("/p/a"), folder("/b c"), folder("/d e"), Input::File("/p/q/f.h".into())]
        );
    }
}
