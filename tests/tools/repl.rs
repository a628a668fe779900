use crate::project::Project;
use crate::{assert_golden, common, fixture};

#[test]
fn definitions_can_be_replaced_and_an_error_loses_nothing() {
    let line = format!("{} repl < {} 2>&1", env!("CARGO_BIN_EXE_smelt"), fixture("repl.in").display());
    let outcome = Project::with(&[]).shell(&line);
    assert_eq!(outcome.status, Some(0));
    assert_golden("repl.txt", &outcome.stdout);
}

#[test]
fn it_sees_its_inputs_and_outlives_an_endless_loop() {
    let project = Project::with(&[("a.sysmel", "function triple(n: Int32) => Int32 := n * 3.")]);
    let typed = b"while: true do: {}\ntriple(2)\n:dump hir triple\nexit(4)\n5";
    let outcome = common::run(&mut project.command("repl a.sysmel --max-steps 100000"), typed);
    outcome.fails(4, "has not finished");
    assert!(
        outcome.stdout.starts_with("6 => Int32\nfunction triple") && !outcome.stdout.contains("5 =>"),
        "{outcome:#?}"
    );
}

#[test]
fn a_string_or_a_comment_goes_on_after_any_character() {
    let typed = b"\"a\\\"\nb\" size\n\"a\\\nb\" size\n#* \"\n*# 7\n";
    let outcome = common::run(&mut Project::with(&[]).command("repl"), typed);
    let values: Vec<_> = outcome.stdout.lines().filter_map(|line| line.split(' ').next()).collect();
    assert_eq!((values, &*outcome.stderr), (vec!["4", "3", "7"], ""));
}

#[test]
fn an_open_bracket_goes_on_to_its_partner() {
    let long = format!("{{ let n mutable := 0.\n{}n }}\n", "n := n + (\")\" size asInteger). ## }\n".repeat(3_000));
    let deep = format!("{}1{}", "(\n".repeat(20_000), ")\n".repeat(20_000));
    let typed = format!("{long}{{ 1 2.\nprintLine(0) }}\n{deep}#(\n+\n) size\n(1\n]\n3 +\n4\n");
    let outcome = common::run(&mut Project::with(&[]).command("repl"), typed.as_bytes());
    let values: Vec<_> = outcome.stdout.lines().filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(values, ["3000", "1", "7"]);
    assert_eq!(outcome.stderr.matches("error: ").count(), 3, "{outcome:?}");
}
