//! Files and places as the protocol spells them: URIs, and columns of UTF-16 units.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The protocol ends a line at either, or at the two together.
const LINE_ENDS: [char; 2] = ['\r', '\n'];
const IN_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// A document that is no file keeps its URI as its path.
pub fn path_of(uri: &str) -> PathBuf {
    let mut local = ["file://localhost", "file://", "file:"].iter().filter_map(|start| uri.strip_prefix(start));
    let Some(path) = local.find(|path| path.starts_with('/')).filter(|path| !path.starts_with("//")) else {
        return uri.into();
    };
    let path = percent_decode_str(path).decode_utf8_lossy();
    PathBuf::from(if cfg!(windows) { path.trim_start_matches('/') } else { &path })
}

pub fn uri_of(path: &Path) -> String {
    let text = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    if path.is_absolute() {
        format!("file:///{}", utf8_percent_encode(text.trim_start_matches('/'), IN_URI))
    } else {
        text
    }
}

#[derive(Clone)]
pub struct Text {
    pub text: Arc<str>,
    line_starts: Arc<[usize]>,
}

impl Text {
    pub fn new(text: impl Into<Arc<str>>) -> Text {
        let text = text.into();
        let ends = text.match_indices(LINE_ENDS).filter(|&(at, _)| !text[at..].starts_with("\r\n"));
        let line_starts = [0].into_iter().chain(ends.map(|(at, _)| at + 1)).collect();
        Text { text, line_starts }
    }

    /// A position beyond the end of its line, or of the text, stands for that end.
    pub fn offset(&self, position: &Value) -> usize {
        let [line, column] = ["line", "character"].map(|key| position[key].as_u64().unwrap_or_default() as usize);
        let Some(&start) = self.line_starts.get(line) else { return self.text.len() };
        let (line, mut units) = (self.text[start..].split(LINE_ENDS).next().unwrap_or_default(), 0);
        let beyond = line.char_indices().find(|(_, character)| {
            units += character.len_utf16();
            units > column
        });
        start + beyond.map_or(line.len(), |(at, _)| at)
    }

    /// After one of the editor's changes, which replaces a range or else the whole.
    pub fn changed(self, change: &Value) -> Text {
        let new = change["text"].as_str().unwrap_or_default();
        let Some(range) = change.get("range").filter(|range| !range.is_null()) else { return Text::new(new) };
        let [start, end] = ["start", "end"].map(|key| self.offset(&range[key]));
        Text::new([&self.text[..start], new, &self.text[end.max(start)..]].concat())
    }

    fn position(&self, offset: u32) -> Value {
        let offset = self.text.floor_char_boundary(offset as usize);
        let line = self.line_starts.partition_point(|&start| start <= offset) - 1;
        json!({"line": line, "character": self.text[self.line_starts[line]..offset].encode_utf16().count()})
    }

    pub fn range(&self, bytes: &Range<u32>) -> Value {
        json!({"start": self.position(bytes.start), "end": self.position(bytes.end)})
    }

    /// The start of the word that the cursor is in or just after.
    pub fn word_start(&self, offset: usize) -> usize {
        self.text[..offset].trim_end_matches(is_in_word).len()
    }
}

pub fn is_in_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn each_of_the_protocols_line_ends_is_one() {
        let text = Text::new("a\rbb\r\nc\nd");
        assert_eq!([0, 1, 2, 3].map(|line| text.offset(&json!({"line": line, "character": 9}))), [1, 4, 7, 9]);
        assert_eq!(text.position(6), json!({"line": 2, "character": 0}));
    }

    #[test]
    fn a_local_file_has_three_spellings() {
        for uri in ["file:///a%20b/c", "file://localhost/a%20b/c", "file:/a%20b/c"] {
            assert_eq!(path_of(uri), Path::new("/a b/c"));
        }
        assert_eq!(path_of("file://elsewhere/c"), Path::new("file://elsewhere/c"));
    }
}
