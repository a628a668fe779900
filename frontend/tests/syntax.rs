//! What holds of the parser and the printer for any text. Trees and messages are held to golden files elsewhere.

use smelt_frontend::syntax::{Ast, MAX_DEPTH, Substitute, parse, source_text, tree_text};
use smelt_tast::FileId;
use std::fs;
use walkdir::WalkDir;

const EVERY_FORM: &str = include_str!("every_form.sysmel");

fn errors(text: &str) -> Vec<String> {
    let errors = parse(&mut Ast::default(), FileId(1), text).err().unwrap_or_default();
    errors.into_iter().map(|error| error.message).collect()
}

/// The tree's dump, and the tree as source.
fn parsed(text: &str) -> Option<(String, String)> {
    let mut ast = Ast::default();
    match parse(&mut ast, FileId(1), text) {
        Ok(root) => Some((tree_text(&ast, root), source_text(&ast, root, &|_| Substitute::Keep))),
        Err(errors) => {
            assert!(!errors.is_empty(), "refused with no message:\n{text}");
            let is_inside = |span: smelt_tast::Span| text.get(span.start as usize..span.end as usize).is_some();
            assert!(errors.iter().all(|error| is_inside(error.span)), "{errors:?} in:\n{text}");
            None
        }
    }
}

fn assert_prints_back(text: &str) {
    if let Some((tree, printed)) = parsed(text) {
        assert!(parsed(&printed).is_some_and(|(again, _)| again == tree), "{text}\nwas printed as\n{printed}");
    }
}

#[test]
fn the_library_parses_and_prints_back() {
    let files = WalkDir::new("../runtime/library").into_iter().map(|entry| entry.unwrap().into_path());
    for path in files.filter(|path| path.is_file()) {
        let text = fs::read_to_string(&path).unwrap();
        assert_eq!(errors(&text), [""; 0], "{}", path.display());
        assert_prints_back(&text);
    }
}

#[test]
fn a_damaged_line_is_refused_with_a_message_or_prints_back() {
    for line in EVERY_FORM.lines() {
        assert_eq!(errors(line), [""; 0], "{line}");
        assert_prints_back(line);
        for (at, character) in line.char_indices() {
            let (before, after) = (&line[..at], &line[at + character.len_utf8()..]);
            assert_prints_back(before);
            for replacement in ["", " ", ".", ":", ";", "|", "(", "}", "`,", "\"", "é", "\0"] {
                assert_prints_back(&[before, replacement, after].concat());
            }
        }
    }
}

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing() {
    let text = format!("{EVERY_FORM}\"two\nlines\"");
    assert_eq!(parsed(&format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap(), parsed(&text).unwrap());
}

#[test]
fn a_file_may_hold_nothing() {
    for text in ["", "\n", "## only this", ". ."] {
        assert_eq!(parsed(text).unwrap().0, "Sequence\n");
    }
}

#[test]
fn depth_is_limited_from_both_sides() {
    let shapes: [fn(usize) -> String; 4] = [
        |depth| format!("1{}", " + 1".repeat(depth)),
        |depth| format!("a{}", " b".repeat(depth)),
        |depth| format!("{}1{}", "f(".repeat(depth), ")".repeat(depth)),
        |depth| format!("{}1{}", "{".repeat(depth / 2), "}".repeat(depth / 2)),
    ];
    for shape in shapes {
        assert_eq!(errors(&shape(MAX_DEPTH - 2)), [""; 0]);
        for depth in [MAX_DEPTH, 100_000] {
            assert_eq!(errors(&shape(depth)), ["this code nests or chains more than 5000 levels deep"]);
        }
    }
}

#[test]
fn a_flood_of_errors_gets_a_bounded_report() {
    for line in ["x := := ^ ^ ]\n", "x := := 1.\n", "{ a + }.\n", "({[\n", "#*\n", "\\\"\n", "f(a: ]\n"] {
        assert!((1..=20).contains(&errors(&line.repeat(5_000)).len()), "{line}");
    }
}
