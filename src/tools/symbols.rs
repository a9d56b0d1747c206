//! Tools that list symbols, and read one's source.

use serde::Serialize;
use serde_json::json;

use super::call::{Call, Reply};
use super::navigate::Hinted;
use super::table::{FILE, QUERY, SCOPE};
use super::target::Target;
use crate::client::Feature;
use crate::client::answer::{Location, Symbol};
use crate::dialect::LanguageServer;
use crate::error::{Code, Result, fail};
use crate::fate::Caveat;
use crate::printing::{fold, printable, shorten};
use crate::wait::Access;
use crate::workspace::search;

const MAX_SOURCE_LINE_CHARACTERS: usize = 2000;

#[derive(Serialize)]
struct Symbols<'a> {
    symbols: &'a [Symbol],
    total: usize,
}

pub fn list(call: &mut Call) -> Result<Reply> {
    let (file, query) = (call.args.get(&FILE), call.args.get(&QUERY).filter(|query| !query.is_empty()));
    let in_workspace =
        call.args.get(&SCOPE).map_or(file.is_none() && query.is_some(), |scope| scope == "workspace");
    let symbols = if in_workspace {
        let Some(query) = query else {
            fail!(BadRequest, "Missing argument `query`, which a workspace search needs")
        };
        let mut found = search(call, file.as_deref(), &query)?;
        found.sort_by_cached_key(|symbol| (mismatch(symbol, &query), symbol.name.len(), symbol.at.clone()));
        found
    } else {
        let file = call.file(&call.args.need(&FILE)?)?;
        let mut found = call
            .job
            .ask(&file, Feature::OUTLINE, Access::Shared, |server| server.outline(&server.open(&file)?))?;
        found.retain(|symbol| {
            query.as_ref().is_none_or(|query| symbol.name.to_lowercase().contains(&query.to_lowercase()))
        });
        found
    };
    let page = call.page(symbols, call.caller.max_symbols, "symbols");
    let lines = page
        .items
        .iter()
        .map(|symbol| format!("{} {} {}", symbol.kind, fold(&symbol.name), call.show(&symbol.at)));
    call.reply(page.text("No symbols found", lines), Symbols { symbols: &page.items, total: page.total })
}

/// The smaller, the better the match. Among equals the workspace's own symbols come before imports of them.
fn mismatch(symbol: &Symbol, query: &str) -> [bool; 5] {
    let (name, wanted) = (symbol.bare_name().to_lowercase(), query.to_lowercase());
    let is_import = ["import ", "from ", "use ", "pub use "]
        .iter()
        .any(|start| symbol.at.text.trim_start().starts_with(start));
    [
        symbol.bare_name() != query && symbol.name != query,
        name != wanted,
        !name.starts_with(&wanted),
        !name.contains(&wanted),
        is_import,
    ]
}

fn search(call: &Call, file: Option<&str>, query: &str) -> Result<Vec<Symbol>> {
    let ask = |server: &LanguageServer, file: &std::path::Path| {
        // Some servers know no project until a file of it is open.
        let _open = server.open(file)?;
        let (mut symbols, cut) = server.search_symbols(query)?;
        cut.into_iter().for_each(|caveat| call.job.note(caveat));
        symbols.retain(|symbol| symbol.at.path.starts_with(&server.workspace().root));
        Ok(symbols)
    };
    let folder = file.map_or_else(|| call.caller.root.clone(), |file| call.path(file));
    if let Some(file) = file.filter(|_| !folder.is_dir()) {
        let file = call.file(file)?;
        return call.job.ask(&file, Feature::SYMBOL_SEARCH, Access::Shared, |server| ask(server, &file));
    }
    let (all, wanted) = (
        call.job.workspace_of(&folder).code_files()?,
        query.rsplit(['.', ':']).next().unwrap_or(query).to_lowercase(),
    );
    let files = search::scan(&all, |path, text| {
        text.as_str().to_lowercase().contains(&wanted).then(|| path.to_owned())
    });
    let outcomes = call.job.ask_chosen(
        files,
        |launch| !launch.config.spec.linter,
        Access::Shared,
        |server, files| {
            if !server.offers(Feature::SYMBOL_SEARCH) {
                fail!(Unsupported, "{} does not offer workspace symbols", server.name());
            }
            ask(server, &files[0])
        },
    );
    let any_answered = outcomes.iter().any(|outcome| outcome.result.is_ok());
    let mut symbols = Vec::new();
    for outcome in outcomes {
        match outcome.result {
            Ok(found) => symbols.extend(found),
            Err(error) if error.code == Code::NoServer => {}
            Err(error) if any_answered && matches!(error.code, Code::ServerNotFound | Code::Unsupported) => {
                call.job.note(Caveat::partial(format!(
                    "Some files that hold the query were not searched. {error}"
                )));
            }
            Err(error) => return Err(error),
        }
    }
    Ok(symbols)
}

pub fn read(call: &mut Call) -> Result<Reply> {
    let target = Target::of(call)?;
    let (found, identifiers) = target.ask(call, Feature::DEFINITION, Access::Shared, |server, spot| {
        let mut places = target.definition.clone().map_or_else(
            || server.go_to(Feature::DEFINITION, &spot.document, spot.offset),
            |known| Ok(vec![known]),
        )?;
        let leads_on = !places.is_empty();
        // Asked at a body, some servers lead to its prototype, and others nowhere.
        let own = crate::workspace::words::word_at(spot.document.text.as_str(), spot.offset);
        places.extend(own.map(|word| Location::new(spot.document.path.clone(), &spot.document.text, word)));
        let sources =
            places.iter().enumerate().map(|(index, place)| source_at(server, place, leads_on && index == 0));
        let longest = sources
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flatten()
            .rev()
            .max_by_key(|(location, _)| location.end_line - location.line);
        Ok((longest, spot.identifiers()))
    })?;
    let Some((location, text)) = found else {
        return call.reply(
            "No definition found".into(),
            Hinted { data: json!({ "text": "", "location": null }), identifiers: Some(identifiers) },
        );
    };
    let width = location.end_line.to_string().len();
    let numbered = text.lines().zip(location.line..).map(|(line, number)| {
        format!("\n{number:width$} {}", printable(&shorten(line, MAX_SOURCE_LINE_CHARACTERS)))
    });
    let output = call.show_place(&location) + &numbered.collect::<String>();
    call.reply(output, json!({ "text": text, "location": location }))
}

/// The whole lines of the symbol named at `place`. If the outline has none there and `or_its_lines`, the place's own.
fn source_at(
    server: &LanguageServer,
    place: &Location,
    or_its_lines: bool,
) -> Result<Option<(Location, String)>> {
    let document = server.open(&place.path)?;
    let outline = if server.offers(Feature::OUTLINE) { server.outline(&document)? } else { Vec::new() };
    let named = outline.iter().find(|symbol| symbol.at.start() == place.start()).or_else(|| {
        outline.iter().find(|symbol| {
            or_its_lines
                && symbol.bare_name() == place.spanned()
                && (symbol.lines.0..=symbol.lines.1).contains(&place.line)
        })
    });
    let (mut first, mut last) = match named {
        Some(symbol) => symbol.lines,
        None if or_its_lines => (place.line, place.end_line),
        None => return Ok(None),
    };
    // Overloads, and a getter and its setter, stand one after the other.
    let siblings: Vec<_> =
        outline.iter().filter(|other| named.is_some_and(|symbol| symbol.parents == other.parents)).collect();
    let is_named = |other: &&Symbol| named.is_some_and(|symbol| symbol.at == other.at);
    for other in
        siblings.chunk_by(|a, b| a.name == b.name).find(|run| run.iter().any(is_named)).unwrap_or_default()
    {
        (first, last) = (first.min(other.lines.0), last.max(other.lines.1));
    }
    let text = &document.text;
    // A macro goes on while its lines end in a backslash.
    while text.line(last).ends_with('\\') {
        last += 1;
    }
    let edge = |line, character| text.offset_of(crate::workspace::text::Position { line, character });
    let lines: Vec<_> = (first..=last).map(|line| text.line(line)).collect();
    Ok(Some((
        Location::new(document.path.clone(), text, edge(first, 0)..edge(last, usize::MAX)),
        lines.join("\n"),
    )))
}
