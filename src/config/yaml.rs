//! Reading YAML in a time that grows no faster than its length.

use std::mem::MaybeUninit;

use libyaml_rs as libyaml;
use serde_json::Value;

/// The depth at which yaml_serde gives up too, but only once it has scanned the whole text.
const MAX_DEPTH: usize = 128;

/// A failure is a line, counted from 1, and a cause.
pub fn parse(text: &str) -> Result<Value, (usize, String)> {
    if let Some(line) = line_nested_too_deeply(text) {
        return Err((line, format!("nested more than {MAX_DEPTH} levels deep")));
    }
    let parsed = yaml_serde::from_str(text).and_then(|mut yaml: yaml_serde::Value| {
        yaml.apply_merge()?;
        yaml_serde::from_value(yaml)
    });
    parsed.map_err(|cause| (cause.location().map_or(1, |at| at.line()), cause.to_string()))
}

/// The scanner's work for each token grows with the number of open brackets, so a megabyte of them would
/// take an hour. Only the scanner itself can tell those from brackets in strings and comments.
fn line_nested_too_deeply(text: &str) -> Option<usize> {
    let mut parser = MaybeUninit::<libyaml::yaml_parser_t>::uninit();
    let mut token = MaybeUninit::<libyaml::yaml_token_t>::uninit();
    let (parser, token) = (parser.as_mut_ptr(), token.as_mut_ptr());
    let mut depth: usize = 0;
    // SAFETY: the parser is initialised before use, does not move, and is deleted while `text` lives.
    // A token is read only after a scan has filled it, and is deleted once.
    unsafe {
        if !libyaml::yaml_parser_initialize(parser).ok {
            return None;
        }
        libyaml::yaml_parser_set_input_string(parser, text.as_ptr(), text.len() as u64);
        let mut found = None;
        while found.is_none() && libyaml::yaml_parser_scan(parser, token).ok {
            let (kind, line) = ((*token).type_, (*token).start_mark.line);
            libyaml::yaml_token_delete(token);
            match kind {
                libyaml::YAML_FLOW_SEQUENCE_START_TOKEN | libyaml::YAML_FLOW_MAPPING_START_TOKEN => {
                    depth += 1
                }
                libyaml::YAML_FLOW_SEQUENCE_END_TOKEN | libyaml::YAML_FLOW_MAPPING_END_TOKEN => {
                    depth = depth.saturating_sub(1);
                }
                libyaml::YAML_STREAM_END_TOKEN | libyaml::YAML_NO_TOKEN => break,
                _ => {}
            }
            if depth > MAX_DEPTH {
                found = Some(line as usize + 1);
            }
        }
        libyaml::yaml_parser_delete(parser);
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_brackets_that_nest_count_towards_the_depth() {
        for unit in ["[", "{a: ", "[\"]\", ", "[ # ]\n"] {
            let (_, cause) = parse(&format!("a: {}", unit.repeat(200_000))).unwrap_err();
            assert_eq!(cause, "nested more than 128 levels deep", "{unit}");
        }
        let brackets = "[".repeat(500);
        let flat = format!("# {brackets}\na: '{brackets}'\nb: x{brackets}\nc: [{}]", "[], ".repeat(500));
        assert_eq!(parse(&flat).unwrap()["a"], brackets);
    }
}
