//! Questions about the symbol at a position.

use lsp_types::request::{
    GotoDeclaration, GotoDefinition, GotoImplementation, GotoTypeDefinition, HoverRequest, References,
};
use lsp_types::{
    GotoDefinitionParams, HoverParams, ReferenceContext, ReferenceParams, TextDocumentPositionParams,
};
use serde::Deserialize;

use super::locate::{WireLocation, located};
use crate::client::answer::Location;
use crate::client::capabilities::Feature;
use crate::client::documents::Document;
use crate::client::lease::Lease;
use crate::client::ready::Reach;
use crate::client::wire::{List, Question, question};
use crate::config::catalogue::ChangeDelivery;
use crate::error::Result;
use crate::workspace::words::word_at;

question!(GotoDeclaration => List<WireLocation<'a>>);
question!(GotoDefinition => List<WireLocation<'a>>);
question!(GotoImplementation => List<WireLocation<'a>>);
question!(GotoTypeDefinition => List<WireLocation<'a>>);
question!(References => List<WireLocation<'a>>);
question!(HoverRequest => Option<Hover>);

#[derive(Deserialize)]
pub struct Hover {
    contents: List<Markup>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Markup {
    Plain(String),
    Marked { language: Option<String>, value: String },
}

/// Definitions, declarations, implementations or type definitions.
pub fn go_to(lease: &Lease, feature: Feature, document: &Document, offset: usize) -> Result<Vec<Location>> {
    let (params, reach) = (go_to_params(lease.at(document, offset)), reach_of_definitions(lease));
    let found = match feature {
        Feature::IMPLEMENTATION => locations::<GotoImplementation>(lease, Reach::Project, params)?,
        Feature::DECLARATION => locations::<GotoDeclaration>(lease, reach, params)?,
        Feature::TYPE_DEFINITION => locations::<GotoTypeDefinition>(lease, reach, params)?,
        _ => locations::<GotoDefinition>(lease, reach, params)?,
    };
    Ok(narrowed(found, document, offset))
}

/// The definitions at each offset, asked for all at once. Where the server refuses, it knows of none.
pub fn definitions(lease: &Lease, document: &Document, offsets: &[usize]) -> Result<Vec<Vec<Location>>> {
    located(lease, |locator| {
        let questions = offsets.iter().map(|offset| go_to_params(lease.at(document, *offset)));
        let responses = lease.try_ask_each::<GotoDefinition>(reach_of_definitions(lease), questions)?;
        let mut all = Vec::new();
        for (offset, response) in offsets.iter().zip(responses) {
            all.push(match response {
                Ok(reply) => narrowed(locator.locate_all(reply.read(lease)?.0), document, *offset),
                Err(_) => Vec::new(),
            });
        }
        Ok(all)
    })
}

pub fn go_to_params(at: TextDocumentPositionParams) -> GotoDefinitionParams {
    GotoDefinitionParams {
        text_document_position_params: at,
        work_done_progress_params: Default::default(),
        partial_result_params: Default::default(),
    }
}

/// A server that parses file by file needs its index to get from a declaration to the body.
fn reach_of_definitions(lease: &Lease) -> Reach {
    if lease.server.spec.changes == ChangeDelivery::Parse { Reach::Project } else { Reach::File }
}

fn narrowed(mut found: Vec<Location>, document: &Document, offset: usize) -> Vec<Location> {
    let text = document.text.as_str();
    if let Some(word) = word_at(text, offset) {
        for location in &mut found {
            location.narrow_to(&text[word.clone()]);
        }
    }
    found
}

pub fn references(
    lease: &Lease,
    document: &Document,
    offset: usize,
    include_declaration: bool,
) -> Result<Vec<Location>> {
    let params = ReferenceParams {
        text_document_position: lease.at(document, offset),
        context: ReferenceContext { include_declaration },
        work_done_progress_params: Default::default(),
        partial_result_params: Default::default(),
    };
    locations::<References>(lease, Reach::Project, params)
}

fn locations<R>(lease: &Lease, reach: Reach, params: R::Params) -> Result<Vec<Location>>
where
    R: for<'a> Question<Reply<'a> = List<WireLocation<'a>>, Params: Clone>,
{
    located(lease, |locator| Ok(locator.locate_all(lease.ask::<R>(reach, params.clone())?.read(lease)?.0)))
}

/// Markdown, or empty.
pub fn hover(lease: &Lease, document: &Document, offset: usize) -> Result<String> {
    let params = HoverParams {
        text_document_position_params: lease.at(document, offset),
        work_done_progress_params: Default::default(),
    };
    let Some(hover) = lease.ask::<HoverRequest>(Reach::File, params)?.read(lease)? else {
        return Ok(String::new());
    };
    let parts = hover.contents.0.into_iter().map(|part| match part {
        Markup::Marked { language: Some(language), value } => format!("```{language}\n{value}\n```"),
        Markup::Plain(value) | Markup::Marked { value, .. } => value.trim().to_owned(),
    });
    Ok(parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n"))
}
