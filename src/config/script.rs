//! The programs that commands and scripts name.

use std::io::Read;
use std::path::Path;

/// Linux reads no more of a `#!` line.
const MAX_SHEBANG_BYTES: usize = 256;

/// `clangd` for `/usr/bin/clangd-19`, `python` for `python3.12`.
pub fn program_name(word: &str) -> &str {
    let file = word.rsplit('/').next().unwrap_or(word);
    let stem = file.split(['.', '@']).next().unwrap_or(file);
    stem.trim_end_matches(|last: char| last.is_ascii_digit() || last == '-')
}

/// What follows `#!` on a file's first line.
pub fn shebang_of(file: &Path) -> Option<String> {
    // Opening a FIFO would block.
    if !file.is_file() {
        return None;
    }
    let mut start = [0; MAX_SHEBANG_BYTES];
    let length = std::fs::File::open(file).ok()?.read(&mut start).ok()?;
    let line = start[..length].strip_prefix(b"#!")?.split(|byte| *byte == b'\n').next()?;
    Some(String::from_utf8_lossy(line).into_owned())
}
