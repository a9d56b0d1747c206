//! JSON in and out, one message a line.

use std::io::{BufRead, Read, Write};

use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use serde::Serialize;
use serde_json::value::RawValue;

use crate::error::{Code, Result, fail};
use crate::wait;

const MAX_BYTES: usize = 64 << 20;
const MAX_DEPTH: usize = 128;

/// The lines that are not blank. One that is too long or not text is an error,
/// and the next is read all the same.
pub fn read(mut input: impl BufRead) -> impl Iterator<Item = Result<String>> {
    let mut cut_short = false;
    let lines = std::iter::from_fn(move || {
        // Only now, so that the refusal did not wait for the line to end.
        if cut_short {
            input.skip_until(b'\n').ok()?;
        }
        let mut line = Vec::new();
        if input.by_ref().take(MAX_BYTES as u64 + 2).read_until(b'\n', &mut line).ok()? == 0 {
            return None;
        }
        cut_short = !line.ends_with(b"\n");
        Some(as_text(line))
    });
    lines.filter(|line| !line.as_ref().is_ok_and(|line| line.trim().is_empty()))
}

/// One message that takes up the whole input.
pub fn read_whole(input: impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    let read = input.take(MAX_BYTES as u64 + 3).read_to_end(&mut bytes);
    read.map_err(|cause| Code::BadRequest.because(format!("Cannot read the input: {cause}")))?;
    as_text(bytes)
}

fn as_text(mut bytes: Vec<u8>) -> Result<String> {
    bytes.pop_if(|last| *last == b'\n');
    bytes.pop_if(|last| *last == b'\r');
    if bytes.len() > MAX_BYTES {
        fail!(TooLarge, "The request is longer than the limit of {} MiB", MAX_BYTES >> 20);
    }
    if bytes.starts_with("\u{feff}".as_bytes()) {
        bytes.drain(..3);
    }
    String::from_utf8(bytes)
        .map_err(|cause| Code::BadRequest.because(format!("The request is not UTF-8 text: {cause}")))
}

/// The parser skips over raw values without counting how deep they go.
pub fn check_depth(json: &str) -> Result<()> {
    let mut depth = 0_usize;
    let mut in_string = false;
    let mut bytes = json.bytes();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => {
                bytes.next();
            }
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b'[' | b'{' if depth == MAX_DEPTH => {
                fail!(TooLarge, "The request's JSON is nested deeper than the limit of {MAX_DEPTH}")
            }
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    Ok(())
}

pub fn encode(message: &impl Serialize) -> Vec<u8> {
    // Our messages have only strings for keys, which leaves no way to fail.
    let mut line = serde_json::to_vec(message).unwrap_or_default();
    line.push(b'\n');
    line
}

pub fn to_raw(value: &impl Serialize) -> Result<Box<RawValue>> {
    serde_json::value::to_raw_value(value)
        .map_err(|cause| Code::Internal.because(format!("Cannot write JSON: {cause}")))
}

/// The way to the one thread that writes to a caller, so that a caller who is not reading blocks nobody.
#[derive(Clone)]
pub struct Outbox(Sender<Vec<u8>>);

/// Tells when every copy of an outbox is gone, and all is written.
pub struct Flushed(Receiver<()>);

impl Outbox {
    pub fn start(
        mut output: impl Write + Send + 'static,
        on_closed: impl FnOnce() + Send + 'static,
    ) -> Result<(Outbox, Flushed)> {
        let (sender, lines) = unbounded::<Vec<u8>>();
        let (writing, flushed) = bounded(0);
        wait::spawn("replies", move || {
            if lines.iter().try_for_each(|line| output.write_all(&line)).is_err() {
                on_closed();
            }
            drop(writing);
        })?;
        Ok((Outbox(sender), Flushed(flushed)))
    }

    pub fn send(&self, message: &impl Serialize) {
        self.send_encoded(encode(message));
    }

    pub fn send_encoded(&self, line: Vec<u8>) {
        let _ = self.0.send(line);
    }
}

impl Flushed {
    pub fn wait(self) {
        let _ = self.0.recv();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn depth_counts_only_brackets_outside_strings() {
        let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
        assert!(check_depth(&nested(MAX_DEPTH)).is_ok());
        assert_eq!(check_depth(&nested(MAX_DEPTH + 1)).unwrap_err().code, Code::TooLarge);
        assert!(check_depth(&format!(r#"["\"{}"]"#, nested(500))).is_ok());
        assert!(check_depth(&format!(r#"["\\",{}]"#, nested(500))).is_err());
    }
}
