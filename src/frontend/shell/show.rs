//! Printing tools' replies. Results go to standard output, and remarks about them to standard error.

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::terminal::{Colour, Style, print, print_json, print_lines};
use crate::error::{Code, Result};
use crate::frontend::Status;
use crate::frontend::options::Options;
use crate::printing::{fold, printable, tell};
use crate::tools::data::{Call, Location, Symbol, Written};
use crate::tools::{NOTE, Reply};

pub struct Printer {
    pub style: Style,
    json: bool,
}

/// The fields of any tool's `data` that decide what is printed.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Data {
    locations: Vec<Location>,
    symbols: Vec<Symbol>,
    calls: Vec<Call>,
    actions: Vec<IgnoredAny>,
    text: String,
    allowed: bool,
    total: usize,
    missing: Vec<String>,
    caveats: Vec<String>,
}

pub fn decode<T: DeserializeOwned>(reply: &Reply) -> Result<T> {
    serde_json::from_str(reply.data.get())
        .map_err(|cause| Code::ServerFailed.because(format!("Cannot read the answer: {cause}")))
}

fn without_notes(reply: &Reply) -> &str {
    reply.output.split(NOTE).next().unwrap_or_default()
}

impl Printer {
    pub fn new(options: &Options) -> Result<Printer> {
        Ok(Printer { style: Style::new(options.shell_caller()?), json: options.json })
    }

    fn show(&self, reply: &Reply, lines: impl FnOnce(&Data) -> Vec<String>) -> Result<Status> {
        let data = decode(reply)?;
        let lines = lines(&data);
        let count = lines.len();
        match count {
            _ if self.json => print_json(&reply.data)?,
            0 if !reply.output.is_empty() => tell(without_notes(reply)),
            _ => print_lines(lines)?,
        }
        let listed = data.locations.len() + data.symbols.len();
        if (1..data.total).contains(&listed) {
            tell(format_args!("note: these are the first {listed} of {}", data.total));
        }
        data.caveats.iter().for_each(|caveat| tell(format_args!("note: {caveat}")));
        Ok(if count == 0 { Status::Negative } else { Status::Done })
    }

    fn symbol(&self, symbol: &Symbol) -> String {
        let container =
            symbol.container.as_ref().map(|name| format!(" (in {})", fold(name))).unwrap_or_default();
        format!("{} {}{container}", self.style.paint(Colour::Cyan, &symbol.kind), fold(&symbol.name))
    }

    fn draw(&self, calls: &[Call], level: usize, lines: &mut Vec<String>) {
        for call in calls {
            lines.push(format!(
                "{}: {}{}",
                self.style.place(&call.symbol.at),
                "  ".repeat(level),
                self.symbol(&call.symbol)
            ));
            self.draw(&call.calls, level + 1, lines);
        }
    }
}

pub fn locations(printer: &Printer, reply: &Reply) -> Result<Status> {
    printer.show(reply, |data| data.locations.iter().map(|at| printer.style.location(at)).collect())
}

pub fn symbols(printer: &Printer, reply: &Reply) -> Result<Status> {
    let line = |symbol: &Symbol| format!("{}: {}", printer.style.place(&symbol.at), printer.symbol(symbol));
    printer.show(reply, |data| data.symbols.iter().map(line).collect())
}

pub fn calls(printer: &Printer, reply: &Reply) -> Result<Status> {
    printer.show(reply, |data| {
        let mut lines = Vec::new();
        printer.draw(&data.calls, 0, &mut lines);
        lines
    })
}

/// The tool's own text, if it found anything.
pub fn text(printer: &Printer, reply: &Reply) -> Result<Status> {
    printer.show(reply, |data| {
        let found = data.allowed || !data.text.is_empty() || !data.actions.is_empty();
        Vec::from_iter(found.then(|| without_notes(reply).to_owned()))
    })
}

pub fn after_edit(printer: &Printer, reply: &Reply) -> Result<Status> {
    printer.show(reply, |_| reply.output.lines().skip(1).map(str::to_owned).collect())?;
    let missing = decode::<Data>(reply)?.missing;
    missing.iter().for_each(|hint| tell(format_args!("lspipe: {hint}")));
    Ok(if missing.is_empty() { Status::Done } else { Status::CouldNot })
}

pub fn written(printer: &Printer, reply: &Reply) -> Result<Status> {
    let (written, style) = (decode::<Written>(reply)?, &printer.style);
    let Some(diff) = written.diff.as_ref().filter(|_| !printer.json) else {
        return printer.show(reply, |_| vec![without_notes(reply).to_owned()]);
    };
    let line = |line: &str| match line.chars().next() {
        Some('+') => style.paint(Colour::Green, printable(line)),
        Some('-') => style.paint(Colour::Red, printable(line)),
        Some('@') => style.paint(Colour::Cyan, printable(line)),
        _ => printable(line).into_owned(),
    };
    // Only a terminal gets anything but the very bytes, which `git apply` needs.
    if !style.on_terminal {
        let exact = written
            .diff_percent_encoded
            .as_deref()
            .map(|text| percent_encoding::percent_decode_str(text).collect::<Vec<_>>());
        print(exact.as_deref().unwrap_or(diff.as_bytes()))?;
    } else {
        print_lines(diff.lines().map(line))?;
    }
    let left = written.leftovers.iter().flatten().map(|at| {
        format!(
            "the old name would stay at {}:{}",
            style.caller.show_path(&at.path),
            style.caller.show_position(at.start())
        )
    });
    let unverified = (written.verified == Some(false))
        .then(|| "this patch has not been checked for new errors".to_owned());
    let unchanged = diff.is_empty().then(|| "no changes are required".to_owned());
    left.chain(unverified)
        .chain(unchanged)
        .chain(decode::<Data>(reply)?.caveats)
        .for_each(|note| tell(format_args!("note: {note}")));
    Ok(Status::Done)
}
