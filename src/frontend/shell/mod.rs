//! Subcommands that are one call of a tool. Results go to standard output, and remarks to standard error.

mod arguments;
pub mod backend;
pub mod manage;
pub mod progress;

use percent_encoding::percent_decode_str;
use serde_json::value::RawValue;

use super::options::Options;
use crate::error::Result;
use crate::printing::{print_exactly, print_json, print_text, tell};
use crate::tools::common::command::Words;
use crate::tools::common::output::{Body, Printout, Status};
use crate::tools::common::servers::Servers;
use crate::tools::common::tool::{Effect, Tool};
use backend::{Backend, decode};

pub fn run(tool: &'static Tool, words: Words, options: &Options) -> Result<Status> {
    let caller = options.shell_caller()?;
    let arguments = arguments::from_words(tool, words, &caller.root)?;
    if matches!(tool.effect, Effect::Restarts | Effect::Immediate) {
        return ask_every_process(tool, &arguments, options);
    }
    // It outlives the printing, so that the answer does not wait for servers to stop.
    let mut backend = Backend::open(options, caller)?;
    let Printout { body, remarks, status } = backend.ask(tool, &arguments)?;
    match body {
        Body::Lines(text) => print_text(&text)?,
        Body::Json(data) => print_json(&data)?,
        Body::Patch(encoded) => print_exactly(&percent_decode_str(&encoded).collect::<Vec<_>>())?,
        Body::Nothing(text) => tell(text),
    }
    tell_remarks(&remarks);
    Ok(status)
}

/// For the tools about the servers themselves, which several background processes may hold.
fn ask_every_process(tool: &'static Tool, arguments: &RawValue, options: &Options) -> Result<Status> {
    let mut all = Servers::default();
    let mut texts = Vec::new();
    let mut if_none = String::new();
    for mut backend in Backend::open_all(options)? {
        let printout = backend.ask(tool, arguments)?;
        tell_remarks(&printout.remarks);
        match printout.body {
            Body::Lines(text) => texts.push(text),
            Body::Nothing(text) => if_none = text,
            body => all.servers.extend(decode::<Servers>(body)?.servers),
        }
    }
    if options.json {
        print_json(&all)?;
    } else {
        print_text(&if texts.is_empty() { if_none } else { texts.join("\n") })?;
    }
    Ok(Status::Done)
}

fn tell_remarks(remarks: &[String]) {
    for remark in remarks {
        tell(format_args!("note: {remark}"));
    }
}
