//! macOS's record of how a process was started: the number of arguments, the program's path, some zeros,
//! the arguments, and then the environment. A zero ends each string.

/// The arguments, and all that follows them.
pub fn split(record: &[u8]) -> Option<(&[u8], &[u8])> {
    let (count, rest) = record.split_first_chunk()?;
    let after_path = &rest[memchr::memchr(0, rest)?..];
    let strings = &after_path[after_path.iter().position(|byte| *byte != 0)?..];
    let last = usize::try_from(i32::from_ne_bytes(*count)).ok()?.checked_sub(1)?;
    Some(strings.split_at(memchr::memchr_iter(0, strings).nth(last)? + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_environment_begins_after_the_counted_arguments() {
        let record = [&3_i32.to_ne_bytes()[..], b"/bin/x\0\0\0x\0\0A=argument\0B=1\0"].concat();
        assert_eq!(split(&record), Some((&b"x\0\0A=argument\0"[..], &b"B=1\0"[..])));
        for length in 0..record.len() - b"B=1\0".len() {
            assert_eq!(split(&record[..length]), None);
        }
    }
}
