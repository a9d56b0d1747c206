//! What `.editorconfig` files say about the layout of a file.

use std::path::Path;

use ec4rs::property::{FinalNewline, IndentSize, IndentStyle, TrimTrailingWs};
use ec4rs::{ConfigParser, Properties, PropertiesSource};

use crate::error::{Code, Result};
use crate::printing::printable;
use crate::workspace::text::Text;

/// Each is `None` where nothing is said.
pub struct Layout {
    pub indents_with_spaces: Option<bool>,
    pub indent_size: Option<u32>,
    pub final_newline: Option<bool>,
    pub trims_trailing_whitespace: Option<bool>,
}

pub fn layout_of(file: &Path) -> Result<Layout> {
    let mut nearest_first = Vec::new();
    for folder in file.ancestors().skip(1) {
        let config = folder.join(".editorconfig");
        if !config.is_file() {
            continue;
        }
        // Read here rather than by the library, which takes any size and passes over what it cannot read.
        let text = Text::read(&config)?;
        let malformed = |place: String| {
            let message = format!("{}{place} is not valid EditorConfig", config.display());
            Code::ConfigError.because(printable(&message))
        };
        let mut parser = ConfigParser::new(text.as_str().as_bytes()).map_err(|_| malformed(String::new()))?;
        let mut properties = Properties::new();
        if parser.apply_to(&mut properties, file.strip_prefix(folder).unwrap_or(file)).is_err() {
            return Err(malformed(format!(":{}", parser.line_no())));
        }
        nearest_first.push(properties);
        if parser.is_root {
            break;
        }
    }
    let mut all = Properties::new();
    for (key, value) in nearest_first.iter().rev().flat_map(Properties::iter) {
        all.insert_raw_for_key(key, value.clone());
    }
    all.use_fallbacks();
    Ok(Layout {
        indents_with_spaces: all.get().ok().map(|style: IndentStyle| style == IndentStyle::Spaces),
        indent_size: match all.get() {
            Ok(IndentSize::Value(size @ 1..)) => u8::try_from(size).ok().map(u32::from),
            _ => None,
        },
        final_newline: all.get().ok().map(|FinalNewline::Value(is_wanted)| is_wanted),
        trims_trailing_whitespace: all.get().ok().map(|TrimTrailingWs::Value(is_wanted)| is_wanted),
    })
}
