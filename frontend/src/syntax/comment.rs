//! Finds the comment that describes a definition.

/// The comment directly above the line that holds `offset`, without its marks: a run of `##` lines, or a `#* *#`
/// that has its lines to itself.
pub fn comment_above(text: &str, offset: u32) -> Option<String> {
    let above = &text[..text.get(..offset as usize)?.rfind('\n')?];
    let lines_upward = || above.rsplit('\n').map(|line| line.trim_start_matches('\u{feff}').trim());
    let mut lines: Vec<&str> = lines_upward().map_while(|line| line.strip_prefix("##")).collect();
    if lines.is_empty() && lines_upward().next()?.ends_with("*#") {
        let count = lines_upward().position(|line| line.contains("#*"))? + 1;
        lines = lines_upward().take(count).collect();
        lines[count - 1] = lines[count - 1].strip_prefix("#*")?;
        lines[0] = lines[0].strip_suffix("*#")?;
    }
    let lines: Vec<&str> = lines.iter().rev().map(|line| line.strip_prefix(' ').unwrap_or(line).trim_end()).collect();
    Some(lines.join("\n").trim().to_owned()).filter(|comment| !comment.is_empty())
}

#[cfg(test)]
mod tests {
    fn above_last_line(text: &str) -> Option<String> {
        super::comment_above(text, text.len() as u32 - 1)
    }

    #[test]
    fn only_a_comment_directly_above_counts() {
        assert_eq!(above_last_line("## no\n\n  ## one\r\n  ##  two\r\n  f").as_deref(), Some("one\n two"));
        assert_eq!(above_last_line("a.\n#* one\n   two *#\nf").as_deref(), Some("one\ntwo"));
        assert_eq!(above_last_line("\u{feff}#* one *#\nf").as_deref(), Some("one"));
        for text in ["f", "## apart\n\nf", "a. ## of a\nf", "a. #* of a *#\nf", "#*#\nf"] {
            assert_eq!(above_last_line(text), None, "{text:?}");
        }
    }
}
