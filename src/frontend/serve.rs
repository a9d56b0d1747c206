//! The line protocol.

use std::collections::HashMap;
use std::io::BufRead;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::Serialize;
use serde_json::value::RawValue;

use super::dispatch::{Dispatcher, Request};
use super::lines::{self, Outbox};
use crate::error::{Code, Error, Result, fail};
use crate::printing::shorten;
use crate::tools::common::answer::Reply;
use crate::wait::{lock, seconds};

#[derive(Default, Serialize)]
struct Response {
    id: Option<Box<RawValue>>,
    ok: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Error>,
}

impl Response {
    fn new(id: Option<Box<RawValue>>, result: Result<Reply>) -> Response {
        match result {
            Ok(Reply { output, data }) => {
                Response { id, ok: true, output: Some(output), data: Some(data), ..Response::default() }
            }
            Err(error) => Response { id, error: Some(error), ..Response::default() },
        }
    }
}

/// Holds back replies without ids until those before them have gone.
#[derive(Default)]
struct InOrder {
    sent: u64,
    early: HashMap<u64, Vec<u8>>,
}

impl InOrder {
    /// `place` counts the requests without ids, from 0.
    fn send(&mut self, place: u64, reply: Vec<u8>, outbox: &Outbox) {
        self.early.insert(place, reply);
        while let Some(due) = self.early.remove(&self.sent) {
            outbox.send_encoded(due);
            self.sent += 1;
        }
    }
}

#[derive(Debug)]
struct Line<'a> {
    tool: String,
    arguments: Option<&'a RawValue>,
    timeout: Option<Duration>,
}

/// Returns when the input ends. What is pending then goes on, and holds copies of `outbox`.
pub fn converse(dispatcher: &Arc<Dispatcher>, input: impl BufRead, outbox: Outbox) {
    let in_order = Arc::new(Mutex::new(InOrder::default()));
    let mut places = 0..;
    for text in lines::read(input) {
        let (id, line) = match &text {
            Ok(text) => parse(text),
            Err(error) => (None, Err(error.clone())),
        };
        let request = line.and_then(|line| request_of(dispatcher, id, &line));
        let place = if id.is_none() { places.next() } else { None };
        let (id, outbox, in_order) = (id.map(ToOwned::to_owned), outbox.clone(), in_order.clone());
        let respond = move |result| {
            let reply = lines::encode(&Response::new(id, result));
            match place {
                Some(place) => lock(&in_order).send(place, reply, &outbox),
                None => outbox.send_encoded(reply),
            }
        };
        match request {
            Ok(request) => dispatcher.submit(request, |answer| answer.reply(), respond),
            Err(error) => respond(Err(error)),
        }
    }
}

fn request_of(dispatcher: &Dispatcher, id: Option<&RawValue>, line: &Line) -> Result<Request> {
    let mut request = dispatcher.request(&line.tool, line.arguments)?;
    request.id = id.and_then(|id| id.get().parse().ok()).unwrap_or_default();
    request.timeout = line.timeout;
    Ok(request)
}

/// The id, if one can be read, and the rest.
fn parse(text: &str) -> (Option<&RawValue>, Result<Line<'_>>) {
    const SHAPE: &str = r#"A request is one JSON object on one line, like {"tool":"lsp_status","args":{}}"#;
    let mut fields: HashMap<String, Option<&RawValue>> = match serde_json::from_str(text) {
        Ok(fields) => fields,
        Err(cause) => {
            let malformed = Code::BadRequest
                .because(format!("{SHAPE}. This is not: {}", shorten(&cause.to_string(), 200)));
            return (None, lines::check_depth(text).and(Err(malformed)));
        }
    };
    let [id, tool, arguments, timeout] =
        ["id", "tool", "args", "timeout"].map(|name| fields.remove(name).flatten());
    let rest = || {
        lines::check_depth(text)?;
        let Some(tool) = tool.and_then(|tool| serde_json::from_str(tool.get()).ok()) else {
            fail!(BadRequest, "`tool` must be the name of a tool. {SHAPE}")
        };
        if let Some(name) = fields.keys().min() {
            fail!(
                BadRequest,
                "Unknown field `{}`. A request has id, tool, args and timeout; \
                 the tool's arguments go in `args`.",
                shorten(name, 80)
            );
        }
        let timeout =
            timeout.map(|given| super::options::positive_seconds(given.get().trim_matches('"'))).transpose();
        let timeout = timeout.map_err(|cause| Code::BadRequest.because(format!("`timeout`: {cause}")))?;
        Ok(Line { tool, arguments, timeout: timeout.map(seconds) })
    };
    (id, rest())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tools::TOOLS;

    #[test]
    fn mangled_requests_are_read_or_refused_as_bad() {
        let valid = br#"{"id":[1,"\u00e9"],"tool":"lsp_rename","timeout":"2.5",
            "args":{"filePath":"a","line":"1","character":0,"newName":"b"}}"#;
        let valid: Vec<u8> = valid.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect();
        let pieces: [&[u8]; 12] = [
            b"\"",
            b"\\",
            b"{",
            b"}",
            b"[",
            b"null",
            b"1e999",
            b"-",
            b"\\ud800",
            b"\xff",
            b"\n",
            b"\xef\xbb\xbf",
        ];
        let (mut random, mut read, mut refused) = (fastrand::Rng::with_seed(7), 0, 0);
        for _ in 0..20_000 {
            let mut bytes = valid.clone();
            for _ in 0..random.usize(1..4) {
                let start = random.usize(..bytes.len());
                let end = (start + random.usize(..4)).min(bytes.len());
                bytes.splice(start..end, pieces[random.usize(..pieces.len())].iter().copied());
            }
            for text in lines::read(&bytes[..]) {
                let tool = TOOLS[random.usize(3..7)];
                match text.and_then(|text| tool.decode(parse(&text).1?.arguments)) {
                    Ok(_) => read += 1,
                    Err(error) => {
                        assert_eq!(error.code, Code::BadRequest);
                        refused += 1;
                    }
                }
            }
        }
        assert!(read > 20 && refused > 20, "{read} read, {refused} refused");
    }
}
