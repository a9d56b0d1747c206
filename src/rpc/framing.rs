//! Reading a server's output: frames first, then a flat envelope whose payload stays undecoded.

use std::io::{BufRead, Read};
use std::ops::Range;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::workspace::words::offset_in;

const MAX_MESSAGE_BYTES: usize = 256 << 20;
/// A longer line is noise, and is skipped piece by piece.
const MAX_HEADER_BYTES: u64 = 8 << 10;

/// The next message, or `None` at the end. Lines that are not headers are skipped.
pub fn read_frame(input: &mut impl BufRead) -> Result<Option<String>, String> {
    const HEADER: &[u8] = b"content-length:";
    let (mut length, mut line) = (None, Vec::new());
    let length = loop {
        // Noise with no line break may leave the header astride two pieces.
        line.drain(..if line.ends_with(b"\n") { line.len() } else { line.len().saturating_sub(64) });
        if input.take(MAX_HEADER_BYTES).read_until(b'\n', &mut line).unwrap_or(0) == 0 {
            return Ok(None);
        }
        line.make_ascii_lowercase();
        match (length, memchr::memmem::rfind(&line, HEADER)) {
            _ if !line.ends_with(b"\n") => {}
            (Some(length), _) if line.trim_ascii().is_empty() => break length,
            (_, Some(at)) => {
                let digits = String::from_utf8_lossy(line[at + HEADER.len()..].trim_ascii());
                if !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()) {
                    let fitting = digits.parse().ok().filter(|length| *length <= MAX_MESSAGE_BYTES);
                    length = Some(fitting.ok_or_else(|| {
                        format!("announced a message of {digits} bytes, over the limit of 256 MiB")
                    })?);
                }
            }
            _ => {}
        }
    };
    let mut body = Vec::new();
    body.try_reserve_exact(length)
        .map_err(|_| format!("sent a message of {length} bytes, more than fits in memory"))?;
    if input.take(length as u64).read_to_end(&mut body).ok() != Some(length) {
        return Ok(None);
    }
    replace_lone_surrogates(&mut body);
    Ok(Some(
        String::from_utf8(body)
            .unwrap_or_else(|invalid| String::from_utf8_lossy(invalid.as_bytes()).into_owned()),
    ))
}

/// JavaScript servers cut strings in the middle of an emoji, which JSON allows and Rust's strings do not.
fn replace_lone_surrogates(json: &mut [u8]) {
    let unit = |json: &[u8], at: usize| {
        let digits = json.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let mut at = 0;
    while let Some(skipped) = json.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += skipped;
        match (unit(json, at), unit(json, at + 6)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => at += 10,
            (Some(0xd800..=0xdfff), _) => json[at + 2..at + 6].copy_from_slice(b"fffd"),
            _ => {}
        }
        at += 2;
    }
}

/// A piece of JSON inside the message that brought it, to spare a copy of a large reply.
#[derive(Debug, Default)]
pub struct Payload {
    message: String,
    range: Range<usize>,
}

impl Payload {
    pub fn json(&self) -> &str {
        if self.range.is_empty() { "null" } else { &self.message[self.range.clone()] }
    }

    pub fn decode<'a, T: Deserialize<'a>>(&'a self) -> serde_json::Result<T> {
        serde_json::from_str(self.json())
    }
}

/// A server's error reply.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct ResponseError {
    pub code: i64,
    pub message: String,
}

pub enum Incoming {
    Reply {
        id: i32,
        outcome: Result<Payload, ResponseError>,
    },
    /// The id is kept as written, whatever its type or size.
    Request {
        id: String,
        method: String,
        params: Payload,
    },
    Notification {
        method: String,
        params: Payload,
    },
    /// A reply to nothing that we asked.
    Stray,
}

#[derive(Deserialize)]
struct Envelope<'a> {
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    method: Option<String>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
    #[serde(borrow, default, deserialize_with = "even_if_null")]
    result: Option<&'a RawValue>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
}

fn even_if_null<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<&'de RawValue>, D::Error> {
    Deserialize::deserialize(deserializer).map(Some)
}

pub fn decode(message: String) -> Result<Incoming, String> {
    let envelope: Envelope = serde_json::from_str(&message)
        .map_err(|cause| format!("sent a message that is not valid JSON-RPC ({cause})"))?;
    let range = envelope.params.or(envelope.result).map_or(0..0, |raw| {
        let start = offset_in(&message, raw.get());
        start..start + raw.get().len()
    });
    let error = match (envelope.error, envelope.result) {
        (Some(error), _) => Some(
            serde_json::from_str(error.get())
                .unwrap_or_else(|_| ResponseError { code: 0, message: error.get().to_owned() }),
        ),
        (None, None) => Some(ResponseError {
            code: lsp_server::ErrorCode::InternalError as i64,
            message: "a reply with no result".into(),
        }),
        (None, Some(_)) => None,
    };
    let (id, method) = (envelope.id.map(|id| id.get().to_owned()), envelope.method);
    let payload = Payload { message, range };
    Ok(match (id, method) {
        (Some(id), Some(method)) => Incoming::Request { id, method, params: payload },
        (None, Some(method)) => Incoming::Notification { method, params: payload },
        (id, None) => match id.and_then(|id| id.trim_matches('"').parse().ok()) {
            Some(id) => Incoming::Reply { id, outcome: error.map_or(Ok(payload), Err) },
            None => Incoming::Stray,
        },
    })
}

#[cfg(test)]
mod tests {
    use std::io::BufReader;

    use super::*;
    use crate::workspace::text::tests::random_string;

    #[test]
    fn messages_survive_any_noise_and_chunking() {
        let mut random = fastrand::Rng::with_seed(4);
        let long = "x".repeat(MAX_HEADER_BYTES as usize - 5);
        for _ in 0..300 {
            let bodies: Vec<_> = (0..5)
                .map(|_| random_string(&mut random, &["{", "é", "\r\n", "Content-Length: 3"], 9))
                .collect();
            let mut stream = String::new();
            for body in &bodies {
                stream += &random_string(&mut random, &["log", "\n", "\r\n", ":", &long], 4);
                let header = ["Content-Length: ", "content-length:"][random.usize(..2)];
                let more = ["", "Content-Type: x\r\n"][random.usize(..2)];
                stream += &format!("{header}{}\r\n{more}\r\n{body}", body.len());
            }
            let mut input = BufReader::with_capacity(random.usize(1..50), stream.as_bytes());
            assert_eq!(std::iter::from_fn(|| read_frame(&mut input).unwrap()).collect::<Vec<_>>(), bodies);
        }
    }

    #[test]
    fn damaged_streams_end_without_a_panic() {
        let mut random = fastrand::Rng::with_seed(5);
        let body = r#"{"id":7,"result":["\ud83d\ude00\\ud800\udc00"],"error":null}"#;
        let mut replies = 0;
        for _ in 0..20_000 {
            let mut stream = format!("Content-Length: {}\r\n\r\n{body}", body.len()).repeat(2).into_bytes();
            for _ in 0..random.usize(..4) {
                let at = random.usize(..stream.len());
                stream[at] = if random.bool() { random.u8(..) } else { stream[random.usize(..stream.len())] };
            }
            let mut input = &stream[..];
            while let Ok(Some(message)) = read_frame(&mut input) {
                if let Ok(Incoming::Reply { outcome: Ok(payload), .. }) = decode(message) {
                    replies += usize::from(
                        payload.decode::<[String; 1]>().is_ok_and(|[text]| text == "😀\\ud800\u{fffd}"),
                    );
                }
            }
        }
        assert!(replies > 10_000, "only {replies} undamaged replies were read");
    }

    #[test]
    fn an_error_wins_over_a_null_result() {
        let reply = decode(r#"{"id":1,"result":null,"error":{"code":3,"message":"no"}}"#.into());
        assert!(matches!(reply, Ok(Incoming::Reply { id: 1, outcome: Err(ResponseError { code: 3, .. }) })));
    }
}
