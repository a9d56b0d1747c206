//! A file's text, and the three ways to point into it: bytes, code points, and a server's units.

use std::borrow::Cow;
use std::io::{ErrorKind, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::error::{Code, Error, Result, fail};

pub const MAX_FILE_BYTES: u64 = 32 << 20;
const BOM: &[u8] = b"\xef\xbb\xbf";
/// Bytes between the stored counts that keep conversions quick on very long lines.
const STRIDE: usize = 256;

/// The unit in which columns are counted.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq)]
pub enum Encoding {
    #[serde(rename = "utf-8")]
    Utf8,
    #[default]
    #[serde(rename = "utf-16")]
    Utf16,
    #[serde(rename = "utf-32")]
    Utf32,
}

impl Encoding {
    /// The units of the character that starts with this byte; none for a continuation byte.
    fn units(self, byte: u8) -> usize {
        match (self, byte) {
            (Encoding::Utf8, _) => 1,
            (_, 0x80..=0xbf) => 0,
            (Encoding::Utf16, 0xf0..) => 2,
            _ => 1,
        }
    }

    fn count(self, bytes: &[u8]) -> usize {
        bytes.iter().map(|byte| self.units(*byte)).sum()
    }
}

/// A place as callers count it: lines from 1, code points from 0.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
pub struct Position {
    pub line: usize,
    pub character: usize,
}

impl std::fmt::Display for Position {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}:{}", self.line, self.character)
    }
}

/// A place as LSP counts it: lines from 0, columns in some `Encoding`.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
pub struct Point {
    #[serde(deserialize_with = "saturating")]
    pub line: u32,
    #[serde(deserialize_with = "saturating")]
    pub character: u32,
}

/// Servers write -1 and 2^53 for "the start" and "the end".
fn saturating<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    f64::deserialize(deserializer).map(|number| number as u32)
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
pub struct Span {
    pub start: Point,
    pub end: Point,
}

#[derive(Debug, Default)]
pub struct Text {
    /// What servers get: no byte order mark, and U+FFFD for each invalid sequence.
    string: String,
    bom: bool,
    /// The offset in `string` of each U+FFFD that stands for other bytes, and those bytes.
    strays: Vec<(u32, [u8; 3], u8)>,
    ascii: bool,
    line_starts: OnceLock<Vec<u32>>,
    /// UTF-16 units and code points before each multiple of `STRIDE`.
    counts: OnceLock<Vec<[u32; 2]>>,
}

impl PartialEq for Text {
    fn eq(&self, other: &Text) -> bool {
        (&self.string, self.bom, &self.strays) == (&other.string, other.bom, &other.strays)
    }
}

pub fn unreadable(path: &Path, cause: &std::io::Error) -> Error {
    match cause.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory => {
            Code::FileNotFound.because(format!("File not found: {}", path.display()))
        }
        _ => Code::UnreadableFile.because(format!("Cannot read {}: {cause}", path.display())),
    }
}

/// The size of a regular file of at most `limit` bytes. A FIFO is refused before it can block.
pub fn check_regular(path: &Path, limit: u64) -> Result<u64> {
    let metadata = path.metadata().map_err(|cause| unreadable(path, &cause))?;
    if !metadata.is_file() {
        let kind = if metadata.is_dir() { "a directory" } else { "a FIFO, socket or device" };
        fail!(UnreadableFile, "{} is {kind}, not a regular file", path.display());
    }
    if metadata.len() > limit {
        fail!(TooLarge, "{} is larger than the limit of {} MiB", path.display(), limit >> 20);
    }
    Ok(metadata.len())
}

pub fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(check_regular(path, limit)? as usize);
    let read = std::fs::File::open(path).and_then(|file| file.take(limit).read_to_end(&mut bytes));
    read.map(|_| bytes).map_err(|cause| unreadable(path, &cause))
}

impl Text {
    pub fn read(path: &Path) -> Result<Text> {
        Text::decode(read_bytes(path, MAX_FILE_BYTES)?, path)
    }

    /// `path` only names the file in an error.
    pub fn decode(mut bytes: Vec<u8>, path: &Path) -> Result<Text> {
        if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
            fail!(UnreadableFile, "{} is encoded as UTF-16. Save it as UTF-8.", path.display());
        }
        if memchr::memchr(0, &bytes).is_some() {
            fail!(
                UnreadableFile,
                "{} holds a NUL byte, so it is binary or UTF-16, not UTF-8 text",
                path.display()
            );
        }
        let bom = bytes.starts_with(BOM);
        if bom {
            bytes.drain(..BOM.len());
        }
        let mut strays = Vec::new();
        let string = String::from_utf8(bytes).unwrap_or_else(|invalid| {
            let mut string = String::new();
            for chunk in invalid.as_bytes().utf8_chunks() {
                string.push_str(chunk.valid());
                if !chunk.invalid().is_empty() {
                    let mut kept = [0; 3];
                    kept[..chunk.invalid().len()].copy_from_slice(chunk.invalid());
                    strays.push((string.len() as u32, kept, chunk.invalid().len() as u8));
                    string.push(char::REPLACEMENT_CHARACTER);
                }
            }
            string
        });
        Ok(Text { bom, strays, ..Text::new(string) })
    }

    pub fn new(string: String) -> Text {
        let ascii = string.is_ascii();
        Text {
            string,
            bom: false,
            strays: Vec::new(),
            ascii,
            line_starts: OnceLock::new(),
            counts: OnceLock::new(),
        }
    }

    pub fn as_str(&self) -> &str {
        &self.string
    }

    pub fn has_bom(&self) -> bool {
        self.bom
    }

    /// False with a byte order mark or invalid bytes, which servers count in different ways.
    pub fn reads_alike_everywhere(&self) -> bool {
        !self.bom && self.strays.is_empty()
    }

    /// Whether a server that reads the file itself could count columns on this line (from 0) otherwise.
    pub fn is_ambiguous_on(&self, line: u32) -> bool {
        let first_stray = |range: Range<usize>| self.strays_in(range).first().copied();
        (self.bom && line == 0)
            || (!self.strays.is_empty() && first_stray(self.line_range(line as usize)).is_some())
    }

    fn strays_in(&self, range: Range<usize>) -> &[(u32, [u8; 3], u8)] {
        let before = |offset: usize| self.strays.partition_point(|stray| (stray.0 as usize) < offset);
        &self.strays[before(range.start)..before(range.end)]
    }

    /// The file's bytes with sorted, disjoint ranges of the string replaced.
    pub fn splice(&self, replacements: &[(Range<usize>, Cow<str>)]) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.string.len() + BOM.len());
        bytes.extend(if self.bom { BOM } else { &[] });
        let mut done = 0;
        let end = (self.string.len()..self.string.len(), Cow::Borrowed(""));
        for (range, new) in replacements.iter().chain([&end]) {
            for (offset, kept, length) in self.strays_in(done..range.start) {
                bytes.extend(&self.string.as_bytes()[done..*offset as usize]);
                bytes.extend(&kept[..usize::from(*length)]);
                done = *offset as usize + char::REPLACEMENT_CHARACTER.len_utf8();
            }
            bytes.extend(&self.string.as_bytes()[done..range.start]);
            bytes.extend(new.as_bytes());
            done = range.end;
        }
        bytes
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let bytes = self.string.as_bytes();
            let ends =
                memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|at| !bytes[*at..].starts_with(b"\r\n"));
            [0].into_iter().chain(ends.map(|at| at as u32 + 1)).collect()
        })
    }

    /// Counts the empty line after a final line break, where a cursor can stand.
    pub fn line_count(&self) -> usize {
        self.line_starts().len()
    }

    /// The bytes of a line (from 0) without its line break; past the last, the end of the text.
    fn line_range(&self, line: usize) -> Range<usize> {
        let start_of =
            |line: usize| self.line_starts().get(line).map_or(self.string.len(), |start| *start as usize);
        let (start, next) = (start_of(line), start_of(line.saturating_add(1)));
        let line_break = match self.string.as_bytes()[start..next] {
            [.., b'\r', b'\n'] => 2,
            [.., b'\r' | b'\n'] => 1,
            _ => 0,
        };
        start..next - line_break
    }

    /// A line, counted from 1, without its line break.
    pub fn line(&self, line: usize) -> &str {
        &self.string[self.line_range(line.saturating_sub(1))]
    }

    /// The most common line break.
    pub fn line_break(&self) -> &'static str {
        let ending = |wanted: &str| {
            self.line_starts().iter().filter(|end| self.string[..**end as usize].ends_with(wanted)).count()
        };
        let crlf = ending("\r\n");
        let counts = [(ending("\r"), "\r"), (crlf, "\r\n"), (ending("\n") - crlf, "\n")];
        counts.into_iter().max_by_key(|(count, _)| *count).map_or("\n", |(_, line_break)| line_break)
    }

    fn counts(&self) -> &[[u32; 2]] {
        self.counts.get_or_init(|| {
            let sums = self.string.as_bytes().chunks(STRIDE).scan([0, 0], |sum, chunk| {
                *sum = [
                    sum[0] + Encoding::Utf16.count(chunk) as u32,
                    sum[1] + Encoding::Utf32.count(chunk) as u32,
                ];
                Some(*sum)
            });
            [[0, 0]].into_iter().chain(sums).collect()
        })
    }

    fn units_between(&self, range: Range<usize>, encoding: Encoding) -> usize {
        let bytes = self.string.as_bytes();
        if self.ascii || encoding == Encoding::Utf8 {
            return range.len();
        }
        if range.len() <= STRIDE {
            return encoding.count(&bytes[range]);
        }
        let before = |offset: usize| {
            let stored = self.counts()[offset / STRIDE][usize::from(encoding == Encoding::Utf32)];
            stored as usize + encoding.count(&bytes[offset / STRIDE * STRIDE..offset])
        };
        before(range.end) - before(range.start)
    }

    /// Clamps as LSP asks. A point inside a character moves to its start.
    pub fn offset(&self, point: Point, encoding: Encoding) -> usize {
        let (line, column) = (self.line_range(point.line as usize), point.character as usize);
        let (mut fits, mut too_far) = ((line.start + column).min(line.end), line.end + 1);
        while !self.ascii && too_far - fits > 1 {
            let middle = fits.midpoint(too_far);
            if self.units_between(line.start..middle, encoding) <= column {
                fits = middle
            } else {
                too_far = middle
            }
        }
        self.string.floor_char_boundary(fits)
    }

    pub fn range(&self, span: Span, encoding: Encoding) -> Range<usize> {
        let start = self.offset(span.start, encoding);
        start..self.offset(span.end, encoding).max(start)
    }

    pub fn point(&self, offset: usize, encoding: Encoding) -> Point {
        let starts = self.line_starts();
        let line = starts.partition_point(|start| *start as usize <= offset) - 1;
        Point {
            line: line as u32,
            character: self.units_between(starts[line] as usize..offset, encoding) as u32,
        }
    }

    pub fn position(&self, offset: usize) -> Position {
        let point = self.point(offset, Encoding::Utf32);
        Position { line: point.line as usize + 1, character: point.character as usize }
    }

    /// Clamps to the line, and to the text.
    pub fn offset_of(&self, position: Position) -> usize {
        let narrow = |number: usize| u32::try_from(number).unwrap_or(u32::MAX);
        self.offset(
            Point { line: narrow(position.line.saturating_sub(1)), character: narrow(position.character) },
            Encoding::Utf32,
        )
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;

    pub const ENCODINGS: [Encoding; 3] = [Encoding::Utf8, Encoding::Utf16, Encoding::Utf32];

    pub fn random_string(random: &mut fastrand::Rng, pieces: &[&str], most: usize) -> String {
        (0..random.usize(..=most)).map(|_| pieces[random.usize(..pieces.len())]).collect()
    }

    #[test]
    fn points_agree_with_counting_characters() {
        let mut random = fastrand::Rng::with_seed(1);
        for round in 0..200 {
            let pieces = ["a", "é", "日", "😀", " ", "\n", "\r\n", "\r"];
            let string = random_string(&mut random, &pieces[..if round % 4 == 0 { 5 } else { 8 }], 400);
            let text = Text::new(string.clone());
            for encoding in ENCODINGS {
                let mut point = Point::default();
                for (offset, character) in string.char_indices() {
                    if character == '\n' && string[..offset].ends_with('\r') {
                        continue;
                    }
                    assert_eq!((text.point(offset, encoding), text.offset(point, encoding)), (point, offset));
                    if matches!(character, '\r' | '\n') {
                        assert_eq!(text.offset(Point { character: u32::MAX, ..point }, encoding), offset);
                        point = Point { line: point.line + 1, character: 0 };
                    } else {
                        let widths = [character.len_utf8(), character.len_utf16(), 1];
                        point.character += widths[encoding as usize] as u32;
                    }
                }
                assert_eq!(text.offset(Point { line: point.line + 1, character: 0 }, encoding), string.len());
            }
        }
    }

    #[test]
    fn any_bytes_survive_decoding() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..2000 {
            let mut bytes = if random.bool() { BOM.to_vec() } else { b" ".to_vec() };
            bytes.extend((0..random.usize(..30)).map(|_| random.u8(1..)));
            assert_eq!(Text::decode(bytes.clone(), Path::new("x")).unwrap().splice(&[]), bytes);
        }
    }
}
