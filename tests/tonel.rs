//! Tonel files as inputs: their syntax errors, what their class side computes, and how that goes wrong.

mod common;
#[path = "common/project.rs"]
mod project;

use project::{Project, quoted};
use std::fs;
use std::path::Path;

const TARGET: &str = "--target x86_64-unknown-linux-gnu";

fn in_fixtures(line: &str) -> common::Outcome {
    common::run(common::smelt(Path::new("tests/tonel")).args(shlex::split(line).unwrap()), b"")
}

fn assert_golden(name: &str, text: &str) {
    fs::write(goldenfile::Mint::new("tests/tonel").new_goldenpath(name).unwrap(), text).unwrap();
}

/// A subclass of `SlangClass` with more of a definition, and with methods that lack their class's name.
fn class(name: &str, definition: &str, methods: &[&str]) -> String {
    let methods: String = methods.iter().map(|method| format!("{{ #category : 'x' }}\n{name} {method}\n")).collect();
    format!("Class {{ #name : '{name}', #superclass : 'SlangClass'{definition} }}\n{methods}")
}

#[test]
fn class_side_code_means_what_it_does_in_smalltalk() {
    let lines = include_str!("tonel/expressions.txt").lines().filter(|line| !line.starts_with("# "));
    let cases: Vec<(&str, &str)> = lines.map(|line| line.split_once(" ==> ").unwrap()).collect();
    let names: Vec<String> = (0..cases.len()).map(|index| format!("'R{index}'")).collect();
    let code: String =
        cases.iter().enumerate().map(|(index, (code, _))| format!("R{index} := [ {code} ] value.\n")).collect();
    let definition = format!(", #traits : 'TRanked', #instVars : [ 'label' ], #classVars : [ {} ]", names.join(", "));
    let method = format!("class >> initializeWithOptions: options [ Options := options.\n{code} ]");
    let project =
        Project::with(&[("Probe.class.st", &class("Probe", &definition, &[&method]).replace("SlangClass", "Base"))]);

    let options = "--option Size=16rFF --option Mode=fast --option \"Text='a b'\" --option Flag=false";
    let probe = shlex::try_quote(project.path("Probe.class.st").to_str().unwrap()).unwrap().into_owned();
    let outcome = in_fixtures(&format!("dump expanded --class Probe probe {probe} {options} {TARGET}"));
    assert_eq!(outcome.stderr, "");
    let value = |index| outcome.stdout.lines().find_map(|line| line.strip_prefix(&format!("constant R{index} = ")));
    let wrong = cases.iter().enumerate().filter(|(index, (_, expected))| value(*index) != Some(expected));
    let wrong: Vec<_> = wrong.map(|(index, case)| (case, value(index))).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn hooks_shape_the_unit() {
    let outcome = in_fixtures(&format!("dump expanded --class Machine hooks --option Depth=3 {TARGET}"));
    assert_eq!(outcome.stderr, "");
    assert_golden("hooks.expanded", &outcome.stdout);
    let narrow = in_fixtures("dump expanded --class Machine hooks --target m68k-linux-gnu");
    assert!(narrow.stdout.contains("constant Depth = 16\n"), "{narrow:#?}");
}

#[test]
fn each_method_gets_its_own_syntax_errors() {
    let outcome = in_fixtures("check --syntax-only Mistakes.class.st");
    assert_eq!(outcome.status, Some(1));
    assert_golden("Mistakes.err", &outcome.stderr);
}

#[test]
fn line_ends_a_byte_order_mark_and_odd_paths_change_nothing() {
    let project = Project::with(&[
        ("odd 'é.st/.hidden/Broken.class.st", "("),
        ("odd 'é.st/package.st", "Package { #name : #X }"),
    ]);
    for entry in fs::read_dir("tests/tonel/hooks").unwrap().map(Result::unwrap) {
        let text = format!("\u{feff}{}", fs::read_to_string(entry.path()).unwrap().replace('\n', "\r\n"));
        project.write(&format!("odd 'é.st/deep/er/{}", entry.file_name().display()), text);
    }
    // A file that is named twice is read once.
    let inputs = "\"odd 'é.st\" \"./odd 'é.st/deep/er/Heap.class.st\"";
    let dump = project.smelt(&format!("dump expanded --class Machine {inputs} --option Depth=3 {TARGET}"));
    dump.prints(include_str!("tonel/hooks.expanded"));
}

#[test]
fn an_error_on_the_class_side_is_shown_at_its_line_with_its_callers() {
    let failing = |code: &str| {
        let methods = [
            "class >> initialize [ #(1) do: [ :each | self helper ] ]",
            &format!("class >> helper [ {code} ]"),
            "class >> escape [ ^ [ ^ 1 ] ]",
        ];
        Project::with(&[("A.class.st", &class("A", "", &methods))]).smelt("check --class A . --max-steps 20000")
    };
    for (code, message) in [
        ("#(1 2) at: 0", "the index 0 is not between 1 and 2"),
        ("Missing new", "`Missing` is no class variable, and no input defines a class of that name"),
        ("self helpr", "`A class` does not understand `helpr`; did you mean `helper`?"),
        ("nil + 1", "nil does not understand `+`"),
        ("1 + nil", "expected a number, but this is nil"),
        ("3 ifTrue: [ 1 ]", "a condition must be true or false"),
        ("[ 1 \\\\ 0 ] ensure: [ ]", "division by zero"),
        ("self error: 'no good'", "no good"),
        ("[ true ] whileTrue: [ ]", "--max-steps"),
    ] {
        let outcome = failing(code);
        for wanted in [message, "A.class.st:5:", "in a call of `A class >> helper`", "A.class.st:3:"] {
            outcome.fails(1, wanted);
        }
    }
    failing("Class new name").fails(1, "`basicNew` cannot make an instance of `Class`");
    failing("self escape value").fails(1, "this block cannot return, since its method has already done so");
}

#[test]
fn classes_that_do_not_fit_together_are_refused() {
    let uses_b = "class >> ancilliaryClasses [ ^ { B } ]";
    let shared = ", #instVars : [ 'v' ], #classVars : [ 'K' ]";
    let project = Project::with(&[
        ("clash/A.class.st", &class("A", shared, &[uses_b, ">> f [ ]"])),
        ("clash/B.class.st", &class("B", shared, &[">> f [ ]"])),
        ("twice/A.class.ST", &class("A", "", &[])),
        ("ORPHAN.ST", &class("Orphan", "", &[]).replace("SlangClass", "InterpreterPlugin")),
        ("Loop.class.st", &class("Loop", "", &[]).replace("SlangClass", "Loop")),
        ("Pooled.class.st", &class("Pooled", ", #pools : [ 'Absent' ]", &[])),
        ("Odd.class.st", &class("Odd", "", &["class >> ancilliaryClasses [ ^ 3 ]"])),
        ("Path.class.st", &class("Path", "", &["class >> moduleName [ ^ '../up' ]"])),
        ("Stray.class.st", &class("Stray", "", &[">> f [ ]"]).replace("Stray >>", "Other >>")),
        ("empty/notes.txt", ""),
    ]);
    let clash = project.smelt("check --class A clash");
    for what in ["instance variable `v`", "constant `K`", "method `f`"] {
        clash.fails(1, &format!("the {what} is defined by two classes"));
    }
    for (arguments, status, message) in [
        ("--class A clash twice", 1, "`A` is defined twice"),
        ("--class Orphan ORPHAN.ST", 1, "no input defines `InterpreterPlugin`, the superclass of `Orphan`"),
        ("--class Orphn ORPHAN.ST", 1, "did you mean `Orphan`?"),
        ("--class Loop Loop.class.st", 1, "`Loop` is its own superclass"),
        ("--class Pooled Pooled.class.st", 1, "no input defines `Absent`, a pool of `Pooled`"),
        ("--class Odd Odd.class.st", 1, "expected a collection, but this gives an instance of `SmallInteger`"),
        ("--class Path Path.class.st", 1, "`../up` cannot name a file"),
        ("--class Stray Stray.class.st", 1, "this method says `Other`, but its file is for `Stray`"),
        ("--class A empty", 1, "holds no `.sysmel` or `.st` file"),
        ("--class A absent", 1, "cannot read `absent`"),
        ("twice", 1, "name the one to translate with `--class`"),
        ("--class A twice --option X", 2, "expected NAME=VALUE"),
        ("twice --strict-types", 2, "--class"),
    ] {
        project.smelt(&format!("check {arguments}")).fails(status, message);
    }
}

#[test]
fn what_a_class_side_cannot_ask_for_is_refused() {
    let resolve = "class >> preGenerationHook: it [ it staticallyResolveMethodNamed: #f: forClass: self to: #g ]";
    let cycle = "class >> initialize [ K := Array new: 300. K atAllPut: K ]";
    for (hook, flags, message) in [
        ("class >> renameSelectorIfStaticallyResolved: it [ ^ #g ]", "", "`f:` cannot be renamed `g`"),
        (resolve, "", "`f:` cannot be renamed `g`"),
        ("class >> additionalHeadersDo: it [ it value: 'A.c' value: '' ]", "", "`A.c` is the C file"),
        (cycle, "", "`K` is an Array"),
        (cycle, "--target avr", "Slang needs an `int` of 32 bits"),
    ] {
        let source = class("A", ", #classVars : [ 'K' ]", &[hook, ">> f: x [ <api> ^ K ]"]);
        Project::with(&[("A.class.st", &source)]).smelt(&format!("check --class A . {flags}")).fails(1, message);
    }
}

#[test]
fn a_simulation_refuses_what_it_would_get_wrong() {
    let declared = |text: &str| format!(">> main [ <var: #v declareC: '{text}'> | v | v := v - v ]");
    let pair = ">> main [ <var: #v declareC: 'int *v[2] = {table + 1}'> | v | ]";
    let table = "class >> declareCVarsIn: it [ it var: #table declareC: 'int table[2]' ]";
    for (main, message) in [
        (">> main [ <cmacro: '() 1'> ]", "`main` cannot be run, since it is a macro"),
        (">> main [ <option: #Absent> ]", "`main` cannot be run, since an option leaves it out"),
        (pair, "the declaration of `v` needs a C compiler"),
        (&declared("char v[BUFSIZ] = {1}"), "the declaration of `v` needs a C compiler"),
        (&declared("char v[2000000000] = {1}"), "the declaration of `v` needs a C compiler"),
        (&declared("int *v = (int *)8 + 1"), "the declaration of `v` needs a C compiler"),
        (&declared("FILE *v"), "the size of what a `FILE *` points at needs a C compiler"),
        (&declared("const int v = 1"), "`v` is `const`"),
    ] {
        let project = Project::with(&[("A.class.st", &class("A", ", #instVars : [ 'table' ]", &[table, main]))]);
        project.smelt("run --class A . --backend eval").fails(1, message);
    }
}

#[test]
fn blocks_for_each_member_cannot_multiply_without_end() {
    let nest = (0..40).fold(String::new(), |inner, _| format!("it withFieldsDo: [ :name :value | {inner} ]"));
    let method = format!(">> f: it [ <api> <var: #it type: 'Pair *'> {nest} ]");
    let types = "class >> instVarNamesAndTypesForTranslationDo: it [ #(a b) with: #(int int) do: it ]";
    let project = Project::with(&[
        ("A.class.st", &class("A", "", &["class >> ancilliaryClasses [ ^ { Pair } ]", &method])),
        (
            "Pair.class.st",
            &class("Pair", ", #instVars : [ 'a', 'b' ]", &[types]).replace("SlangClass", "SlangStructType"),
        ),
    ]);
    project.smelt("check --class A .").fails(1, "this block would be copied too many times");
}

#[test]
fn idioms_that_rest_on_inlining_work_on_every_back_end() {
    for backend in ["eval", "c", "native"] {
        let outcome = in_fixtures(&format!("run --class Idioms idioms --backend {backend}"));
        outcome.prints("Span(low 0, high 10)\nSpan(low 7, high 7)\n1 1 99\n3377 odd\n");
    }
}

#[test]
fn an_interpreter_gets_along_with_its_own_headers() {
    let project = Project::with(&[("sq.h", include_str!("tonel/headers/sq.h"))]);
    let outcome = project.smelt(&format!("build --class Core {} --emit c -o out", quoted("tests/tonel/headers")));
    outcome.fails(0, "warning: `depth` is an instance variable, so this pragma has no effect");
    assert_eq!(project.text("out/Core.c").matches("Only once.").count(), 1);
    project.shell("gcc -Wall -Wextra -I. out/Core.c && ./a.out").prints("eassert 1\ntrace 111\n31\n");
}
