//! Each committed parser is the one that its `grammar.js` gives, and the highlight queries fit it.

use goldenfile::Mint;
use smelt_grammar::{SYSMEL, SYSMEL_HIGHLIGHTS, TONEL, TONEL_HIGHLIGHTS};
use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::Path;
use tree_sitter::{Language, Parser, Query, QueryCursor, StreamingIterator};
use tree_sitter_generate::{ABI_VERSION_MIN, OptLevel, generate_parser_in_directory};

#[test]
fn the_sysmel_parser_has_not_drifted() {
    assert_generated("sysmel");
}

#[test]
fn the_tonel_parser_has_not_drifted() {
    assert_generated("tonel");
}

fn assert_generated(folder: &str) {
    let scratch = tempfile::tempdir().unwrap();
    fs::copy(format!("{folder}/grammar.js"), scratch.path().join("grammar.js")).unwrap();
    let mut warnings = Vec::new();
    generate_parser_in_directory(
        scratch.path(),
        None::<&Path>,
        None::<&Path>,
        ABI_VERSION_MIN,
        None,
        Some("native"),
        true,
        OptLevel::default(),
        &mut warnings,
    )
    .unwrap();
    assert_eq!(warnings, []);

    let mut mint = Mint::new(format!("{folder}/src"));
    for name in ["parser.c", "grammar.json", "node-types.json", "tree_sitter/parser.h"] {
        let generated = fs::read(scratch.path().join("src").join(name)).unwrap();
        mint.new_goldenfile(name).unwrap().write_all(&generated).unwrap();
    }
}

#[test]
fn every_query_fits_its_grammar() {
    for (folder, language) in [("sysmel", SYSMEL), ("tonel", TONEL)] {
        for path in fs::read_dir(format!("{folder}/queries")).unwrap().map(|entry| entry.unwrap().path()) {
            let query = Query::new(&language.into(), &fs::read_to_string(&path).unwrap());
            assert!(query.as_ref().is_ok_and(|query| query.pattern_count() > 0), "{path:?}: {query:?}");
        }
    }
}

#[test]
fn sysmel_highlights() {
    assert_highlights(&SYSMEL.into(), SYSMEL_HIGHLIGHTS, include_str!("highlights.sysmel"), "highlights.out");
}

#[test]
fn tonel_highlights() {
    assert_highlights(&TONEL.into(), TONEL_HIGHLIGHTS, include_str!("highlights.st"), "highlights.st.out");
}

fn assert_highlights(language: &Language, queries: &str, text: &str, golden: &str) {
    let mut parser = Parser::new();
    parser.set_language(language).unwrap();
    let tree = parser.parse(text, None).unwrap();
    let query = Query::new(language, queries).unwrap();

    let mut captured = BTreeMap::new();
    let mut cursor = QueryCursor::new();
    let mut matches = cursor.matches(&query, tree.root_node(), text.as_bytes());
    while let Some(found) = matches.next() {
        for capture in found.captures() {
            let name = query.capture_names()[capture.index as usize];
            captured.insert((capture.node.start_byte(), found.pattern_index), (&text[capture.node.byte_range()], name));
        }
    }
    let winners: BTreeMap<_, _> = captured.into_iter().map(|((start, _), capture)| (start, capture)).collect();

    let mut mint = Mint::new("tests");
    let mut golden = mint.new_goldenfile(golden).unwrap();
    for (token, name) in winners.values() {
        writeln!(golden, "{token:16}{name}").unwrap();
    }
}
