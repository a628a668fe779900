//! What holds of the Tonel parser for any text.

use smelt_frontend::syntax::{Ast, MAX_DEPTH, TonelFile, parse_tonel, tree_text};
use smelt_tast::FileId;

const EVERY_FORM: &str = r#""A ""class""." Class { #name : #A, #instVars : [ 'a', 'it\'s' ], #tag : #'x y' }
{ #category : 'c' } A class >> at: i put: v [ <a: #b c: 'd'> | t | <e> "c" t:=u:=i-1. ^ self f; + -2; g: [:x||y| ] ]
A >> >>> n [ || .. { $]. 'a''b'. #(1 -2.5e1 w k:l: (+ nil) #[16r1f] . ]). #'q r'. #+ } , (n <= 1e2 | []) ]"#;

fn parsed(text: &str) -> Result<String, Vec<String>> {
    let mut ast = Ast::default();
    let root = parse_tonel(&mut ast, FileId(1), text).and_then(|root| TonelFile::read(&ast, root, text).map(|_| root));
    root.map(|root| tree_text(&ast, root)).map_err(|errors| {
        assert!(!errors.is_empty(), "refused with no message:\n{text}");
        let is_inside = |span: smelt_tast::Span| text.get(span.start as usize..span.end as usize).is_some();
        assert!(errors.iter().all(|error| is_inside(error.span)), "{errors:?} in:\n{text}");
        errors.into_iter().map(|error| error.message).collect()
    })
}

fn body(code: &str) -> Result<String, Vec<String>> {
    parsed(&format!("Class {{ #name : 'A' }}\nA >> m [ {code} ]"))
}

#[test]
fn spellings_that_mean_the_same_give_one_tree() {
    for (cramped, plain) in [
        ("a b + c d: e f - g * h", "((a b) + c) d: (((e f) - g) * h)"),
        ("x:=y:=n-1", "x := (y := n - 1)"),
        ("a -1", "a - 1"),
        ("^-1", "^ (-1)"),
        ("a do:[:i||t|t]", "a do: [ :i | | t | t ]"),
        ("|| . a.. b.", "a. b"),
        ("<p> |t| <q: 1> t", "| t | <p> <q: 1> t"),
        ("#(a b:c: (1) + nil)", "{ #a. #b:c:. { 1 }. #+. nil }"),
        ("{ 16r1f. -16r10. 16r-10. 1e3. 15r05. 16r1e3 }", "{ 31. -16. -16. 1000. 5. 483 }"),
        ("a \"]\" m: \"[\" $\" _: 'x\r\ny'", "a m: $\" _: 'x\ny'"),
        ("1. e", "1.e"),
    ] {
        assert_eq!(body(cramped).unwrap(), body(plain).unwrap(), "{cramped}");
    }
    assert_ne!(body("a--1").unwrap(), body("a - -1").unwrap());
}

#[test]
fn a_damaged_file_is_read_or_refused_with_a_message() {
    parsed(EVERY_FORM).unwrap();
    for (at, character) in EVERY_FORM.char_indices() {
        let (before, after) = (&EVERY_FORM[..at], &EVERY_FORM[at + character.len_utf8()..]);
        let _ = parsed(before);
        for replacement in ["", ".", ":", "|", "(", "]", "'", "\"", "é", "\0"] {
            let _ = parsed(&[before, replacement, after].concat());
        }
    }
}

#[test]
fn depth_is_limited_from_both_sides() {
    let shapes: [fn(usize) -> String; 2] =
        [|depth| format!("1{}", " + 1".repeat(depth)), |depth| "[".repeat(depth / 2) + &"]".repeat(depth / 2)];
    for shape in shapes {
        assert!(parse_tonel(&mut Ast::default(), FileId(1), &format!("A >> m [ {} ]", shape(MAX_DEPTH - 6))).is_ok());
        assert_eq!(body(&shape(50_000)).unwrap_err(), ["this code nests or chains more than 5000 levels deep"]);
    }
}

#[test]
fn a_flood_of_errors_gets_a_bounded_report() {
    for line in ["x := := ^ ^ ]\n", "({[\n", "'\"\n", "]\n{ #category : 'x' }\nA >> m [ a + \n"] {
        assert!((1..=20).contains(&body(&line.repeat(2_001)).unwrap_err().len()), "{line}");
    }
}
