//! Words and small programs for the system's shell.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use super::files::permissions;

/// `word` as the shell has to be given it.
pub fn quote(word: impl AsRef<OsStr>) -> String {
    let word = word.as_ref().to_string_lossy();
    let is_plain = |next: char| next.is_ascii_alphanumeric() || "@%+=:,./_-".contains(next);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.into_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// Makes `path` a program that runs `program` with these variables. `PATH` is added to, not replaced.
pub fn write_launcher(path: &Path, program: &Path, variables: &[(&str, PathBuf)]) -> io::Result<()> {
    let mut script = "#!/bin/sh\n".to_owned();
    for (name, value) in variables {
        let rest = if *name == "PATH" { r#":"$PATH""# } else { "" };
        script += &format!("export {name}={}{rest}\n", quote(value));
    }
    script += &format!("exec {} \"$@\"\n", quote(program));
    std::fs::write(path, script)?;
    std::fs::set_permissions(path, permissions(0o755))
}
