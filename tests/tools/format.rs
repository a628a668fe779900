use crate::project::Project;
use crate::{assert_golden, common, fixture};
use std::fs;

#[test]
fn one_style_keeps_the_tree_and_the_comments() {
    let project = Project::with(&[("a.sysmel", &fs::read_to_string(fixture("untidy.sysmel")).unwrap())]);
    let tree = project.smelt("dump ast a.sysmel").stdout;
    let check = project.smelt("fmt --check a.sysmel");
    assert!(check.status == Some(1) && check.stdout.contains("+    field y => Int32."), "{check:#?}");
    project.smelt("fmt .").prints("");
    assert_golden("tidy.txt", &project.text("a.sysmel"));
    project.smelt("dump ast a.sysmel").prints(&tree);
    project.smelt("fmt --check a.sysmel").prints("");
}

#[test]
fn a_second_run_changes_nothing_in_real_code() {
    let project = Project::with(&[]);
    project.shell(&format!("cp -r {0}/examples {0}/runtime/library .", env!("CARGO_MANIFEST_DIR"))).prints("");
    project.smelt("fmt .").prints("");
    project.smelt("fmt --check .").prints("");
}

#[test]
fn a_broken_file_is_left_and_the_others_are_done() {
    let project = Project::with(&[("a.sysmel", "f( 1."), ("b.sysmel", "f( 1 )"), ("c.sysmel", ""), ("D.class.st", "")]);
    project.smelt("fmt .").fails(1, "a.sysmel:1:");
    assert_eq!(["a", "b", "c"].map(|name| project.read(&format!("{name}.sysmel"))), [&b"f( 1."[..], b"f(1)\n", b""]);
    project.smelt("fmt D.class.st").fails(1, "is Tonel");
}

#[test]
fn a_link_to_nowhere_matters_only_with_the_name_of_a_source() {
    let project = Project::with(&[("a.sysmel", "1\n")]);
    project.shell("ln -s absent result && ln -s loop loop && ln -s absent .#a.sysmel").prints("");
    project.smelt("fmt .").prints("");
    project.shell("ln -s absent b.sysmel").prints("");
    project.smelt("fmt .").fails(1, "b.sysmel`: No such file");
}

#[test]
fn a_file_keeps_its_mark_its_line_ends_and_its_permissions() {
    let project = Project::with(&[("a.sysmel", "\u{feff}a  b.\r\n\"x\r\ny\" ## c\r\n")]);
    project.shell("chmod 750 a.sysmel && ln -s a.sysmel link.sysmel").prints("");
    project.smelt("fmt link.sysmel").prints("");
    assert_eq!(project.read("a.sysmel"), "\u{feff}a b.\r\n\"x\r\ny\" ## c\r\n".as_bytes());
    project.shell("test -x a.sysmel -a -L link.sysmel").prints("");
    common::run(&mut project.command("fmt -"), b"a+b").prints("a + b\n");
}

#[test]
fn a_tree_that_is_deep_and_wide_takes_room_in_proportion() {
    let text = format!("{}1{}{}\n", "f(".repeat(4_000), ", 1".repeat(10_000), ")".repeat(4_000));
    let project = Project::with(&[("a.sysmel", &text)]);
    project.smelt("fmt --check a.sysmel").prints("");
    let tree = project.smelt("dump ast a.sysmel").stdout;
    assert!(tree.len() < 100 * text.len() && tree.ends_with(" 4001: 1\n"), "{}", tree.len());
}
