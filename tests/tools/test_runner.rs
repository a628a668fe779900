use crate::project::Project;
use crate::{assert_golden, common, fixture};

fn cases() -> Project {
    Project::with(&[("cases.sysmel", &std::fs::read_to_string(fixture("cases.sysmel")).unwrap())])
}

#[test]
fn each_back_end_gives_the_same_report() {
    let project = cases();
    for backend in ["native", "eval", if common::is_installed("tcc") { "c --cc tcc" } else { "c" }] {
        let outcome = project.smelt(&format!("test cases.sysmel -O0 --max-depth 1000 --backend {backend}"));
        outcome.fails(1, "stack overflow");
        assert_golden("cases.txt", &outcome.stdout);
    }
}

#[test]
fn a_filter_chooses_and_junit_records() {
    let project = cases();
    let report = project.smelt("test . --backend eval --filter 'Inh|Skip'");
    assert!(report.status == Some(0) && report.stdout.ends_with("1 passed, 0 failed, 1 skipped\n"), "{report:#?}");
    assert_eq!(project.smelt("test . --backend eval --filter Differs --junit out.xml").status, Some(1));
    let xml = project.text("out.xml");
    for part in [
        "tests=\"1\" failures=\"1\"",
        "classname=\"More\" name=\"testDiffers\"",
        "skipped=\"0\" time=\"",
        "hi &lt;there&gt;",
    ] {
        assert!(xml.contains(part), "no {part} in {xml}");
    }
    project.smelt("test . --filter (").fails(2, "unclosed group");
}

#[test]
fn a_program_is_held_to_what_was_blessed() {
    let echo = "public function main() => Void := printLine(File stdin nextLine).";
    let project = Project::with(&[("main.sysmel", echo), ("tests/echo.sysmel", echo), ("tests/echo.in", "one\n")]);
    project.smelt("test --bless").prints("test tests/echo.sysmel ... ok\n\n1 passed, 0 failed, 0 skipped\n");
    assert_eq!(project.read("tests/echo.out"), b"one\n");
    project.write("tests/echo.in", "two\n");
    project.write("tests/wrong.sysmel", "nope");
    let outcome = project.smelt("test");
    outcome.fails(1, "`nope` is not defined");
    assert!(outcome.stdout.contains("-one\n+two\n") && outcome.stdout.contains("2 failed"), "{outcome:#?}");
}

#[test]
fn a_golden_file_is_compared_by_its_bytes_but_for_line_ends() {
    let project = Project::with(&[("a.sysmel", "public function main() => Void := printLine(\"\u{fffd}\").")]);
    for (golden, status) in [("\u{fffd}\r\n".as_bytes(), 0), ("\u{fffd}".as_bytes(), 1), (b"\xff\n", 1)] {
        project.write("a.out", golden);
        assert_eq!(project.smelt("test a.sysmel --backend eval").status, Some(status), "{golden:?}");
    }
}
