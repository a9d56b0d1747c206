//! A model on loopback that makes the tool calls of a script, one a turn, and keeps what it is sent.
//! It speaks as much of Anthropic's, OpenAI's and Google's streaming interfaces as that takes.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

/// A tool's name and its arguments. For OpenAI, a name may be `NAMESPACE.NAME`.
pub type Call = (&'static str, Value);

pub struct Model {
    pub url: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Model {
    pub fn start(script: Vec<Call>) -> Model {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let model =
            Model { url: format!("http://{}", listener.local_addr().unwrap()), requests: Arc::default() };
        let (script, requests) = (Arc::new(script), model.requests.clone());
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (script, requests) = (script.clone(), requests.clone());
                std::thread::spawn(move || answer(stream, &script, &requests));
            }
        });
        model
    }

    /// The last request of the conversation, which holds all that the model was told.
    pub fn last_request(&self) -> String {
        self.requests.lock().unwrap().last().cloned().unwrap_or_default()
    }
}

fn answer(mut stream: TcpStream, script: &[Call], requests: &Mutex<Vec<String>>) -> io::Result<()> {
    let (target, body) = read_request(&stream)?;
    let request: Value = serde_json::from_str(&body).unwrap_or_default();
    // Titles and summaries are asked for without tools.
    let is_conversation = ["\"input_schema\"", "\"parameters"].iter().any(|mark| body.contains(mark));
    let turn = match body.matches("\"functionResponse\"").count() {
        0 => (0..script.len()).take_while(|turn| body.contains(&call_id(*turn))).count(),
        responses => responses,
    };
    let call = if is_conversation { script.get(turn) } else { None };
    let events = match target.split('?').next().unwrap_or_default() {
        "/v1/messages" => anthropic(call, turn, &request["model"]),
        "/v1/responses" => openai(call, turn),
        path if path.starts_with('/') && path.ends_with(":streamGenerateContent") => google(call),
        // That includes all that it is asked to pass on as a proxy.
        _ => {
            return stream
                .write_all(b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\nConnection: close\r\n\r\n");
        }
    };
    if is_conversation {
        requests.lock().unwrap().push(body);
    }
    let mut text = String::new();
    for event in events {
        if let Some(kind) = event["type"].as_str() {
            text += &format!("event: {kind}\n");
        }
        text += &format!("data: {event}\n\n");
    }
    let head = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close";
    write!(stream, "{head}\r\nContent-Length: {}\r\n\r\n{text}", text.len())
}

/// Its target and its body.
fn read_request(stream: &TcpStream) -> io::Result<(String, String)> {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> =
        (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length =
        head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length:")?.trim().parse().ok());
    let mut body = String::new();
    reader.take(length.unwrap_or(0)).read_to_string(&mut body)?;
    Ok((head.first().and_then(|line| line.split(' ').nth(1)).unwrap_or_default().to_owned(), body))
}

fn call_id(turn: usize) -> String {
    format!("toolu_scripted_{turn}")
}

fn anthropic(call: Option<&Call>, turn: usize, model: &Value) -> Vec<Value> {
    let (block, delta, reason) = match call {
        Some((name, arguments)) => (
            json!({ "type": "tool_use", "id": call_id(turn), "name": name, "input": {} }),
            json!({ "type": "input_json_delta", "partial_json": arguments.to_string() }),
            "tool_use",
        ),
        None => (
            json!({ "type": "text", "text": "" }),
            json!({ "type": "text_delta", "text": "Done." }),
            "end_turn",
        ),
    };
    let usage = json!({ "input_tokens": 1, "output_tokens": 1 });
    let id = format!("msg_{turn}");
    let message = json!({
        "id": id, "type": "message", "role": "assistant", "model": model, "content": [], "usage": usage,
    });
    vec![
        json!({ "type": "message_start", "message": message }),
        json!({ "type": "content_block_start", "index": 0, "content_block": block }),
        json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({ "type": "message_delta", "delta": { "stop_reason": reason }, "usage": usage }),
        json!({ "type": "message_stop" }),
    ]
}

fn openai(call: Option<&Call>, turn: usize) -> Vec<Value> {
    let item = match call {
        Some((name, arguments)) => {
            let (namespace, name) =
                name.split_once('.').map_or((None, *name), |(outer, inner)| (Some(outer), inner));
            json!({
                "type": "function_call",
                "call_id": call_id(turn),
                "namespace": namespace,
                "name": name,
                "arguments": arguments.to_string(),
            })
        }
        None => {
            let text = json!({ "type": "output_text", "text": "Done." });
            json!({ "type": "message", "role": "assistant", "content": [text] })
        }
    };
    let response = json!({ "id": format!("resp_{turn}") });
    vec![
        json!({ "type": "response.created", "response": response }),
        json!({ "type": "response.output_item.done", "item": item }),
        json!({ "type": "response.completed", "response": response }),
    ]
}

fn google(call: Option<&Call>) -> Vec<Value> {
    let part = match call {
        Some((name, arguments)) => json!({ "functionCall": { "name": name, "args": arguments } }),
        None => json!({ "text": "Done." }),
    };
    let content = json!({ "role": "model", "parts": [part] });
    vec![json!({ "candidates": [{ "content": content, "finishReason": "STOP" }] })]
}
