//! The line protocol.

use std::collections::HashMap;
use std::io::BufRead;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::dispatch::Dispatcher;
use super::lines::{self, Outbox};
use crate::error::{Code, Error, Result, fail};
use crate::printing::shorten;
use crate::tools::Reply;
use crate::wait::{lock, seconds};

/// A reply; or, to a command that shows progress, a line of that.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Response {
    id: Option<Box<RawValue>>,
    ok: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Error>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub progress: Option<String>,
}

impl Response {
    pub fn new(id: Option<Box<RawValue>>, result: Result<Reply>) -> Response {
        match result {
            Ok(Reply { output, data }) => {
                Response { id, ok: true, output: Some(output), data: Some(data), ..Response::default() }
            }
            Err(error) => Response { id, error: Some(error), ..Response::default() },
        }
    }

    pub fn into_result(self) -> Result<Reply> {
        self.error.map_or_else(
            || Ok(Reply { output: self.output.unwrap_or_default(), data: self.data.unwrap_or_default() }),
            Err,
        )
    }
}

/// Holds back replies without ids until those before them have gone.
#[derive(Default)]
struct InOrder {
    sent: u64,
    early: HashMap<u64, Vec<u8>>,
}

#[derive(Debug)]
struct Line<'a> {
    tool: String,
    arguments: Option<&'a RawValue>,
    timeout: Option<Duration>,
}

/// Returns when the input ends. What is pending then goes on, and holds copies of `outbox`.
pub fn converse(dispatcher: &Arc<Dispatcher>, input: impl BufRead, outbox: Outbox, with_progress: bool) {
    let (in_order, mut places) = (Arc::new(Mutex::new(InOrder::default())), 0..);
    for text in lines::read(input) {
        let (id, line) = text.as_deref().map_or_else(|error| (None, Err(error.clone())), parse);
        let request = line.and_then(|line| {
            let mut request = dispatcher.request(&line.tool, line.arguments)?;
            (request.id, request.timeout) =
                (id.and_then(|id| id.get().parse().ok()).unwrap_or_default(), line.timeout);
            if with_progress {
                let outbox = outbox.clone();
                request.progress = Some(Arc::new(move |line| {
                    outbox.send(&Response { progress: Some(line.to_owned()), ..Response::default() })
                }));
            }
            Ok(request)
        });
        let place = if id.is_none() { places.next() } else { None };
        let (id, outbox, in_order) = (id.map(ToOwned::to_owned), outbox.clone(), in_order.clone());
        let respond = move |result| {
            let reply = lines::encode(&Response::new(id, result));
            let Some(place) = place else { return outbox.send_encoded(reply) };
            let InOrder { sent, early } = &mut *lock(&in_order);
            early.insert(place, reply);
            while let Some(due) = early.remove(sent) {
                outbox.send_encoded(due);
                *sent += 1;
            }
        };
        match request {
            Ok(request) => dispatcher.submit(request, respond),
            Err(error) => respond(Err(error)),
        }
    }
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
                "Unknown field `{}`. A request has id, tool, args and timeout; the tool's arguments go in `args`.",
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
        let valid = br#"{"id":[1,"\u00e9"],"tool":"lsp_rename","timeout":"2.5","args":{"filePath":"a","line":"1","character":0,"newName":"b"}}"#;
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
            let mut bytes = valid.to_vec();
            for _ in 0..random.usize(1..4) {
                let start = random.usize(..bytes.len());
                let end = (start + random.usize(..4)).min(bytes.len());
                bytes.splice(start..end, pieces[random.usize(..pieces.len())].iter().copied());
            }
            for text in lines::read(&bytes[..]) {
                let tool = &TOOLS[random.usize(3..7)];
                match text.and_then(|text| tool.read_arguments(parse(&text).1?.arguments)) {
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
