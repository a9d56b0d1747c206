//! A plan as a patch that `git apply` takes.

use std::fmt::Write;
use std::path::Path;

use similar::DiffTag;

use super::node::Node;
use super::plan::Plan;
use crate::workspace::compare::compare;

const CONTEXT_LINES: usize = 3;

/// Bytes, since a patch has to hold a file's stray bytes as they are.
pub fn unified(plan: &Plan) -> Vec<u8> {
    let is_plain_move = |to: &Path, from: &Path| {
        plan.difference_at(from).is_some_and(|old| old.after == Node::Absent && old.before.bytes().is_some())
            && plan
                .difference_at(to)
                .is_some_and(|new| new.before == Node::Absent && new.after.bytes().is_some())
    };
    let moves = || plan.origins.iter().filter(|(to, from)| is_plain_move(to, from));
    let moved_away: std::collections::HashSet<_> = moves().map(|(_, from)| from).collect();
    let mut patch = Vec::new();
    for new in plan.files().filter(|each| !moved_away.contains(&each.path)) {
        let origin = plan.origins.get(&new.path).filter(|from| moved_away.contains(from));
        let old = origin.and_then(|from| plan.difference_at(from)).unwrap_or(new);
        let name = |prefix, path: &Path| quoted(prefix, path.strip_prefix(&plan.workspace).unwrap_or(path));
        let (mut old_name, mut new_name) = (name("a/", &old.path), name("b/", &new.path));
        let mut header = format!("diff --git {old_name} {new_name}\n");
        let (before, after) = (contents(&old.before), contents(&new.after));
        let _ = match (before, after) {
            (None, Some((mode, _))) => {
                old_name = "/dev/null".into();
                writeln!(header, "new file mode {mode}")
            }
            (Some((mode, _)), None) => {
                new_name = "/dev/null".into();
                writeln!(header, "deleted file mode {mode}")
            }
            _ if old.path != new.path => {
                writeln!(header, "rename from {}\nrename to {}", name("", &old.path), name("", &new.path))
            }
            (Some((was, _)), Some((is, _))) if was != is => writeln!(header, "old mode {was}\nnew mode {is}"),
            _ => Ok(()),
        };
        patch.extend(header.as_bytes());
        let (before, after) = (before.unwrap_or_default().1, after.unwrap_or_default().1);
        if before != after {
            patch.extend(format!("--- {old_name}\n+++ {new_name}\n").as_bytes());
            write_hunks(before, after, &mut patch);
        }
    }
    patch
}

/// Git's mode for a node, and its bytes.
fn contents(node: &Node) -> Option<(&'static str, &[u8])> {
    match node {
        Node::File { bytes, access } => Some((
            if access.is_some_and(|access| access.mode & 0o100 != 0) { "100755" } else { "100644" },
            bytes,
        )),
        Node::Link(target) => Some(("120000", target.as_os_str().as_encoded_bytes())),
        Node::Absent | Node::Folder(_) => None,
    }
}

fn quoted(prefix: &str, path: &Path) -> String {
    let name = format!("{prefix}{}", path.display());
    if !name.contains(|character: char| character.is_ascii_control() || matches!(character, ' ' | '"' | '\\'))
    {
        return name;
    }
    let escape = |character: char| match character {
        '"' | '\\' => format!("\\{character}"),
        _ if character.is_ascii_control() => format!("\\{:03o}", u32::from(character)),
        _ => character.to_string(),
    };
    format!("\"{}\"", name.chars().map(escape).collect::<String>())
}

/// Written here because `similar` also ends a line at a lone CR, and git does not.
fn write_hunks(before: &[u8], after: &[u8], patch: &mut Vec<u8>) {
    let old: Vec<_> = before.split_inclusive(|byte| *byte == b'\n').collect();
    let new: Vec<_> = after.split_inclusive(|byte| *byte == b'\n').collect();
    let give_up = std::time::Instant::now() + super::splice::COMPARISON_TIME;
    let operations = compare(&old, &new, Some(give_up));
    for hunk in similar::group_diff_ops(operations, CONTEXT_LINES) {
        patch.extend(format!("{}\n", similar::udiff::UnifiedHunkHeader::new(&hunk)).as_bytes());
        for (tag, gone, added) in hunk.iter().map(similar::DiffOp::as_tag_tuple) {
            let sides = if tag == DiffTag::Equal {
                [(b' ', &old[gone]), (b'+', &[][..])]
            } else {
                [(b'-', &old[gone]), (b'+', &new[added])]
            };
            for (mark, line) in
                sides.into_iter().flat_map(|(mark, lines)| lines.iter().map(move |line| (mark, line)))
            {
                patch.push(mark);
                patch.extend(*line);
                if !line.ends_with(b"\n") {
                    patch.extend(b"\n\\ No newline at end of file\n");
                }
            }
        }
    }
}
