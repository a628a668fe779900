//! The results as JUnit XML.

use super::results::{Outcome, Results, Verdict};
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use std::io;
use std::time::Duration;

pub fn document(results: &Results) -> Vec<u8> {
    let mut writer = Writer::new_with_indent(Vec::new(), ' ', 2);
    write(&mut writer, results).expect("memory takes any write");
    [writer.into_inner(), b"\n".into()].concat()
}

fn write(writer: &mut Writer<Vec<u8>>, results: &Results) -> io::Result<()> {
    let counts = [
        ("tests", results.outcomes.len()),
        ("failures", results.count(Verdict::Failed)),
        ("errors", results.count(Verdict::Raised)),
        ("skipped", results.count(Verdict::Skipped)),
    ]
    .map(|(name, count)| (name, count.to_string()));
    let time = seconds(results.outcomes.iter().map(|outcome| outcome.time).sum());
    let totals = || counts.iter().map(|(name, count)| (*name, &**count)).chain([("time", &*time)]);
    writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    writer.create_element("testsuites").with_attributes(totals()).write_inner_content(|writer| {
        let suite = writer.create_element("testsuite").with_attribute(("name", "smelt")).with_attributes(totals());
        suite.write_inner_content(|writer| results.outcomes.iter().try_for_each(|it| write_case(writer, it))).map(drop)
    })?;
    Ok(())
}

fn write_case(writer: &mut Writer<Vec<u8>>, outcome: &Outcome) -> io::Result<()> {
    let (whole, file) = (legal(&outcome.test.name), legal(&outcome.test.file.to_string_lossy()));
    let (class, name) = whole.split_once(">>").unwrap_or(("programs", &whole));
    let time = seconds(outcome.time);
    let case = writer.create_element("testcase");
    let case = case.with_attributes([("classname", class), ("name", name), ("file", &file), ("time", &time)]);
    let element = match outcome.verdict {
        Verdict::Passed => return case.write_empty().map(drop),
        Verdict::Skipped => "skipped",
        Verdict::Failed => "failure",
        Verdict::Raised => "error",
    };
    let details = if outcome.is_bad() { legal(&outcome.explanation(false)) } else { String::new() };
    let message = legal(outcome.message.lines().next().unwrap_or_default());
    case.write_inner_content(|writer| {
        let element = writer.create_element(element).with_attribute(("message", &*message));
        element.write_text_content(BytesText::new(&details)).map(drop)
    })
    .map(drop)
}

fn seconds(time: Duration) -> String {
    format!("{:.3}", time.as_secs_f64())
}

/// XML has no way to write these characters.
fn legal(text: &str) -> String {
    text.replace(|it: char| (it < ' ' && !"\t\n\r".contains(it)) || matches!(it, '\u{fffe}' | '\u{ffff}'), "\u{fffd}")
}
