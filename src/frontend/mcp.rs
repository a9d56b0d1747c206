//! The Model Context Protocol on standard input and output, with and without its handshake.

use std::io::BufRead;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::dispatch::{Dispatcher, FindRoot, Request};
use super::instructions::{ALWAYS_LOADED, instructions};
use super::lines::{self, Outbox};
use super::roots::{self, Questions, RootList, Whereabouts};
use crate::error::{Code, Result};
use crate::printing::{printable, shorten};
use crate::tools;
use crate::tools::common::account::Told;
use crate::tools::common::answer::Answer;
use crate::tools::common::tool::{Effect, Tool};
use crate::wait::{Progress, lock};

/// The latest first.
const HANDSHAKE_VERSIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
const STATELESS_VERSION: &str = "2026-07-28";

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;
const UNSUPPORTED_VERSION: i32 = -32022;

#[derive(Deserialize)]
struct Message<'a> {
    #[serde(default)]
    id: Value,
    method: Option<String>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
    result: Option<&'a RawValue>,
    error: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Params<'a> {
    protocol_version: String,
    name: String,
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
    request_id: Value,
    capabilities: Value,
    input_responses: Option<InputResponses>,
    #[serde(rename = "_meta")]
    meta: Option<Meta>,
}

/// What a call that is sent again brings, after `input_required`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct InputResponses {
    roots: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Meta {
    #[serde(rename = "io.modelcontextprotocol/protocolVersion")]
    version: Option<String>,
    #[serde(rename = "io.modelcontextprotocol/clientCapabilities")]
    capabilities: Option<Value>,
    #[serde(rename = "progressToken")]
    progress_token: Value,
}

#[derive(Serialize)]
struct Fault {
    code: i32,
    message: String,
    #[serde(skip_serializing_if = "Value::is_null")]
    data: Value,
}

fn fault(code: i32, message: impl ToString) -> Fault {
    Fault { code, message: shorten(&message.to_string(), 1000).into_owned(), data: Value::Null }
}

/// The replies to one line, sent when its last request has ended.
struct Replies {
    outbox: Outbox,
    is_batch: bool,
    gathered: Mutex<Vec<Value>>,
}

impl Replies {
    fn add(&self, id: &Value, outcome: Result<Value, Fault>) {
        let (key, value) = outcome.map_or_else(|fault| ("error", json!(fault)), |result| ("result", result));
        let mut reply = json!({ "jsonrpc": "2.0", "id": id });
        reply[key] = value;
        lock(&self.gathered).push(reply);
    }
}

impl Drop for Replies {
    fn drop(&mut self) {
        match &lock(&self.gathered)[..] {
            [] => {}
            [only] if !self.is_batch => self.outbox.send(only),
            all => self.outbox.send(&all),
        }
    }
}

struct Conversation<'a> {
    dispatcher: &'a Arc<Dispatcher>,
    shook_hands: bool,
    told: Arc<Mutex<Told>>,
    /// `None` where the user has chosen the root.
    host: Option<Arc<Whereabouts>>,
    /// Whether it said in the handshake that it has roots.
    host_has_roots: bool,
    questions: Questions,
}

/// Returns when the input ends. What is pending then goes on, and holds copies of `outbox`.
pub fn converse(dispatcher: &Arc<Dispatcher>, input: impl BufRead, outbox: Outbox, follows_roots: bool) {
    let mut conversation = Conversation {
        dispatcher,
        shook_hands: false,
        told: Arc::default(),
        host: if follows_roots { Some(Whereabouts::new(dispatcher.caller.root.clone())) } else { None },
        host_has_roots: false,
        questions: Questions::default(),
    };
    for line in lines::read(input) {
        let batch: Vec<&RawValue> =
            line.as_ref().ok().and_then(|line| serde_json::from_str(line).ok()).unwrap_or_default();
        let replies = Arc::new(Replies {
            outbox: outbox.clone(),
            is_batch: !batch.is_empty(),
            gathered: Mutex::default(),
        });
        match &line {
            Err(error) => replies.add(&Value::Null, Err(fault(PARSE_ERROR, error))),
            Ok(line) if batch.is_empty() => conversation.take(line, &replies),
            Ok(_) => {
                for message in batch {
                    conversation.take(message.get(), &replies);
                }
            }
        }
    }
}

impl Conversation<'_> {
    fn take(&mut self, text: &str, replies: &Arc<Replies>) {
        let message: Message = match serde_json::from_str(text) {
            Ok(message) => message,
            Err(cause) => {
                return replies.add(
                    &Value::Null,
                    Err(fault(if cause.is_data() { INVALID_REQUEST } else { PARSE_ERROR }, cause)),
                );
            }
        };
        let params =
            message.params.map_or_else(|| Ok(Params::default()), |params| serde_json::from_str(params.get()));
        let outcome = match (message.method.as_deref(), params) {
            (None, _) if message.result.or(message.error).is_some() => {
                if let Some(host) = &self.host {
                    let answer = message.result.and_then(|result| serde_json::from_str(result.get()).ok());
                    self.questions.take_reply(host, &message.id, answer);
                }
                return;
            }
            (None, _) => Err(fault(INVALID_REQUEST, "The message has no method")),
            (Some("notifications/cancelled"), Ok(params)) => {
                self.dispatcher.cancel(&params.request_id);
                return;
            }
            _ if message.id.is_null() => return,
            (_, Err(cause)) => Err(fault(INVALID_PARAMS, cause)),
            (Some(method), Ok(params)) => lines::check_depth(text)
                .map_err(|error| fault(INVALID_REQUEST, error))
                .and_then(|()| self.answer(&message.id, method, params, replies)),
        };
        if let Some(outcome) = outcome.transpose() {
            replies.add(&message.id, outcome);
        }
    }

    /// `None` if the reply comes later.
    fn answer(
        &mut self,
        id: &Value,
        method: &str,
        params: Params,
        replies: &Arc<Replies>,
    ) -> Result<Option<Value>, Fault> {
        let meta = params.meta.unwrap_or_default();
        let capabilities = json!({ "tools": {} });
        let stateless = || self.is_stateless(&meta);
        Ok(Some(match method {
            "initialize" => {
                self.shook_hands = true;
                self.host_has_roots = params.capabilities["roots"].is_object();
                let version = HANDSHAKE_VERSIONS.into_iter().find(|known| *known == params.protocol_version);
                json!({
                    "protocolVersion": version.unwrap_or(HANDSHAKE_VERSIONS[0]),
                    "capabilities": capabilities,
                    "serverInfo": identity(),
                    "instructions": instructions(&self.dispatcher.caller),
                })
            }
            "ping" if meta.version.is_none() => json!({}),
            "server/discover" if stateless()? => cacheable(json!({
                "supportedVersions": versions(),
                "capabilities": capabilities,
                "instructions": instructions(&self.dispatcher.caller),
            })),
            "tools/list" => {
                let offered: Vec<_> = tools::offered(&self.dispatcher.caller).map(describe).collect();
                let list = json!({ "tools": offered });
                if stateless()? { cacheable(list) } else { list }
            }
            "tools/call" => {
                let stateless = stateless()?;
                match self.dispatcher.request(&params.name, params.arguments) {
                    Err(error) if error.code == Code::UnknownTool => {
                        return Err(fault(INVALID_PARAMS, error));
                    }
                    Err(error) => tool_result(Err(error), stateless),
                    Ok(mut request) => {
                        request.id = id.clone();
                        return Ok(self.call(request, meta, params.input_responses, stateless, replies));
                    }
                }
            }
            _ => return Err(fault(METHOD_NOT_FOUND, format!("Unknown method {method}"))),
        }))
    }

    /// `None` if the reply comes later.
    fn call(
        &mut self,
        mut request: Request,
        meta: Meta,
        responses: Option<InputResponses>,
        stateless: bool,
        replies: &Arc<Replies>,
    ) -> Option<Value> {
        let has_roots = match &meta.capabilities {
            Some(capabilities) if stateless => capabilities["roots"].is_object(),
            _ => self.host_has_roots,
        };
        if let Some(host) = self.host.clone()
            && has_roots
            && request.effect() != Effect::Immediate
        {
            let find_root: FindRoot = match responses {
                Some(responses) => {
                    Box::new(move |_| Ok(host.base(RootList::deserialize(responses.roots).ok())))
                }
                None if stateless => return Some(roots_required()),
                None => {
                    let answer = self.questions.ask(&host, &replies.outbox);
                    Box::new(move |deadline| host.await_base(&answer, deadline))
                }
            };
            request.root = Some(find_root);
        }
        request.progress = progress(meta.progress_token, replies.outbox.clone());
        let writes = request.effect() == Effect::Writes;
        let moved_to = watch_root(&mut request, self.dispatcher.caller.root.clone());
        let told = self.told.clone();
        let render = move |answer: &Answer| {
            let mut text = answer.text_for_model(&mut lock(&told))?;
            if writes && let Some(root) = moved_to.get() {
                let root = root.to_string_lossy();
                text += &format!("\nNote: Paths are relative to {}, where you now work.", printable(&root));
            }
            Ok(text)
        };
        let (id, replies) = (request.id.clone(), replies.clone());
        self.dispatcher.submit(request, render, move |result| {
            if !result.as_ref().is_err_and(|error| error.code == Code::Cancelled) {
                replies.add(&id, Ok(tool_result(result, stateless)));
            }
        });
        None
    }

    fn is_stateless(&self, meta: &Meta) -> Result<bool, Fault> {
        match (meta.version.as_deref(), &meta.capabilities) {
            (Some(STATELESS_VERSION), Some(_)) => Ok(true),
            (version, _)
                if self.shook_hands
                    && version.is_none_or(|version| HANDSHAKE_VERSIONS.contains(&version)) =>
            {
                Ok(false)
            }
            (Some(version), _) if !versions().contains(&version) => Err(Fault {
                data: json!({ "supported": versions(), "requested": version }),
                ..fault(UNSUPPORTED_VERSION, "Unsupported protocol version")
            }),
            _ => Err(fault(
                INVALID_PARAMS,
                format!(
                    "Send initialize first, or give protocolVersion {STATELESS_VERSION} \
                     and clientCapabilities in _meta"
                ),
            )),
        }
    }
}

fn versions() -> Vec<&'static str> {
    [&[STATELESS_VERSION][..], &HANDSHAKE_VERSIONS].concat()
}

fn identity() -> Value {
    json!({ "name": "lspipe", "version": env!("CARGO_PKG_VERSION") })
}

fn complete(mut result: Value) -> Value {
    result["resultType"] = "complete".into();
    result["_meta"] = json!({ "io.modelcontextprotocol/serverInfo": identity() });
    result
}

/// Has the host send the call again, with its roots.
fn roots_required() -> Value {
    let mut result = complete(json!({ "inputRequests": { "roots": { "method": roots::METHOD } } }));
    result["resultType"] = "input_required".into();
    result
}

/// Tells, once the request has run, its root if that is not `usual`.
fn watch_root(request: &mut Request, usual: PathBuf) -> Arc<OnceLock<PathBuf>> {
    let moved_to = Arc::new(OnceLock::new());
    if let Some(find_root) = request.root.take() {
        let moved_to = moved_to.clone();
        request.root = Some(Box::new(move |deadline| {
            let root = find_root(deadline)?;
            if root != usual {
                moved_to.get_or_init(|| root.clone());
            }
            Ok(root)
        }));
    }
    moved_to
}

fn cacheable(mut result: Value) -> Value {
    result["ttlMs"] = 3_600_000.into();
    result["cacheScope"] = "private".into();
    complete(result)
}

fn describe(tool: &Tool) -> Value {
    let annotations = match tool.effect {
        Effect::Reads | Effect::Immediate => json!({ "readOnlyHint": true }),
        effect => {
            let writes = effect == Effect::Writes;
            json!({ "readOnlyHint": false, "destructiveHint": writes, "openWorldHint": false })
        }
    };
    let mut description = json!({
        "name": tool.name,
        "description": tool.description,
        "inputSchema": tool.schema(false),
        "annotations": annotations,
    });
    if ALWAYS_LOADED.contains(&tool.name) {
        description["_meta"] = json!({ "anthropic/alwaysLoad": true });
    }
    description
}

fn tool_result(result: Result<String>, stateless: bool) -> Value {
    let is_error = result.is_err();
    let text = result.unwrap_or_else(|error| error.message);
    let result = json!({ "content": [{ "type": "text", "text": text }], "isError": is_error });
    if stateless { complete(result) } else { result }
}

fn progress(token: Value, outbox: Outbox) -> Option<Progress> {
    if token.is_null() {
        return None;
    }
    let count = AtomicU64::new(1);
    let report = move |line: &str| {
        let step = count.fetch_add(1, Ordering::Relaxed);
        let params = json!({ "progressToken": token, "progress": step, "message": line });
        outbox.send(&json!({ "jsonrpc": "2.0", "method": "notifications/progress", "params": params }));
    };
    Some(Arc::new(report))
}
