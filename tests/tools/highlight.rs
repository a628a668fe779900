use crate::project::Project;

const SOURCE: &str = "let a := \"</pre>&\n\". ## 1\n) 7";

#[test]
fn colour_adds_to_the_text_and_takes_nothing_away() {
    let project = Project::with(&[("a.sysmel", SOURCE)]);
    let coloured = project.smelt("NO_COLOR= highlight a.sysmel").stdout;
    assert!(coloured.starts_with("\x1b[35mlet\x1b[0m "), "{coloured:?}");
    assert_eq!(regex::Regex::new("\x1b\\[[0-9;]*m").unwrap().replace_all(&coloured, ""), SOURCE);
    project.smelt("NO_COLOR=1 highlight a.sysmel").prints(SOURCE);
}

#[test]
fn a_page_escapes_source_and_names() {
    let tonel = "Class { #name : 'A' }\n{ #category : 'a' }\nA >> b [ \"why\" ^ 3 ]";
    let project = Project::with(&[("<a>.sysmel", SOURCE), ("A.class.st", tonel)]);
    let page = project.smelt("highlight --html .").stdout;
    for part in [
        "<h2>&lt;a&gt;.sysmel</h2>",
        "&quot;&lt;/pre&gt;&amp;</span>\n",
        "<span class=\"comment\">&quot;why&quot;</span>",
    ] {
        assert!(page.contains(part), "no {part} in {page}");
    }
}

#[test]
fn what_nests_far_too_deep_is_refused() {
    let closed = format!("{}{}", "{".repeat(20_000), "}".repeat(20_000));
    for text in [closed, "(".repeat(20_000), "a := ".repeat(20_000), format!("1{}", " negated".repeat(20_000))] {
        Project::with(&[("a.sysmel", &text)]).smelt("highlight --html a.sysmel").fails(1, "more than 5000 levels");
    }
}
