//! `lsp_hover`.

use serde::Serialize;

use super::common::call::Call;
use super::common::output::Output;
use super::common::position::PositionArgs;
use super::common::tool::{Run, tool};
use super::common::view::View;
use crate::analysis::refusal::Outcome;
use crate::analysis::target::{Identifier, Purpose};
use crate::client::Feature;
use crate::printing::printable_lines;

tool! {
    name: "lsp_hover",
    effect: Reads,
    description: "Show a symbol's type, signature and documentation.",
    command: {
        name: "hover",
        about: "Show a symbol's signature and documentation.",
        example: "{command_name} Parser.parse",
    },
    pub struct Hover {
        at: PositionArgs => target,
    }
}

#[derive(Serialize)]
pub struct Documentation {
    text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    identifiers: Option<Vec<Identifier>>,
}

impl Run for Hover {
    type Output = Documentation;

    fn run(self, call: &mut Call) -> Outcome<Documentation> {
        let target = self.at.target(call, Purpose::Read)?;
        let found = target.find(&call.job, Feature::HOVER, String::is_empty, |server, spot| {
            server.hover(&spot.document, spot.offset)
        })?;
        Ok(Documentation { text: unescaped(&found.answer), identifiers: found.identifiers })
    }
}

impl Output for Documentation {
    fn text(&self, _: &View) -> String {
        if self.is_empty() { "No hover information found".to_owned() } else { printable_lines(&self.text) }
    }

    fn is_empty(&self) -> bool {
        self.text.is_empty()
    }
}

const ENTITIES: [(&str, char); 5] =
    [("&nbsp;", ' '), ("&lt;", '<'), ("&gt;", '>'), ("&quot;", '"'), ("&amp;", '&')];

/// Markdown without the escapes that only a renderer needs. Code, in fences or within a line, has none.
fn unescaped(markdown: &str) -> String {
    let (mut plain, mut rest) = (String::new(), markdown);
    while let Some(first) = rest.chars().next() {
        let mut length = first.len_utf8();
        if first == '`' {
            let mark = &rest[..rest.len() - rest.trim_start_matches('`').len()];
            length = rest[mark.len()..].find(mark).map_or(mark.len(), |at| at + 2 * mark.len());
            plain += &rest[..length];
        } else if let [b'\\', escaped, ..] = rest.as_bytes()
            && escaped.is_ascii_punctuation()
        {
            length = 2;
            plain.push(char::from(*escaped));
        } else if let Some((entity, letter)) = ENTITIES.iter().find(|(entity, _)| rest.starts_with(entity)) {
            length = entity.len();
            plain.push(*letter);
        } else {
            plain.push(first);
        }
        rest = &rest[length..];
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_go_from_prose_and_stay_in_code() {
        let code = "```c\nf(\"\\_\", a &lt; `b`)\n``` `\\*`";
        let markdown = format!("{code} max\\_size&nbsp;&lt; 2 \\` C:\\dir &amp;lt;");
        assert_eq!(unescaped(&markdown), format!("{code} max_size < 2 ` C:\\dir &lt;"));
    }
}
