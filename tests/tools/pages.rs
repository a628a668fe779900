use crate::project::Project;
use regex::Regex;

const SOURCE: &str = "## Counts `n` <up>.
public class Tally definition: {
    private field hidden => Int32.
    __Meta__ definition: { method zero => Tally := Tally new }.
}.
Tally extend: {
    ## Later.
    method add: (n: Int32)
        ::=> Void := hidden := hidden + n.
}.
public externC function scale(n: Int32, by: Int32) => Int32 := {
    n < 0 ifTrue: { return: 0 }.
    n * 12345 / by
}.
";

#[test]
fn the_reference_has_the_program_and_the_library() {
    let project = Project::with(&[("app/main.sysmel", SOURCE), ("app/tests/a.sysmel", "class Unlisted.")]);
    project.smelt("doc app").prints("Wrote `doc/index.html`.\n");
    let page = project.text("doc/index.html");
    assert!(page.contains("Counts <code>n</code> &lt;up&gt;."), "{page}");
    let text = Regex::new("<[^>]*>").unwrap().replace_all(&page, "").replace("&gt;", ">");
    for part in [
        "class Tally",
        "__Meta__ method zero => Tally\n",
        "method add: (n: Int32) ::=> VoidLater.",
        "class OrderedCollection",
    ] {
        assert!(text.contains(part), "no {part}");
    }
    assert!(!text.contains("field hidden") && !text.contains("Unlisted") && !text.contains("__Frame"));
    project.write("doc/index.html", "mine");
    project.smelt("doc app").fails(1, "which Smelt did not write");
}

#[test]
fn each_stage_of_the_explorer_points_at_the_source() {
    let page = Project::with(&[("a.sysmel", SOURCE)]).smelt("dump --html a.sysmel").stdout;
    let lines = Regex::new("<div data-line=\"([0-9:]*)\">.*?</div>").unwrap();
    let with_factor = lines.captures_iter(&page).filter(|line| line[0].contains("12345"));
    assert_eq!(with_factor.map(|line| line[1].to_owned()).collect::<Vec<_>>(), ["1:13"; 4], "{page}");
}

#[test]
fn the_graph_has_an_edge_for_each_way_out_of_a_block() {
    let project = Project::with(&[("a.sysmel", SOURCE)]);
    let (graph, text) = (project.smelt("dump hir --dot a.sysmel").stdout, project.smelt("dump hir a.sysmel").stdout);
    let targets = Regex::new("(?m)^    (jump|branch) .*").unwrap();
    let edges: usize = targets
        .find_iter(&text)
        .map(|end| end.as_str().matches(" b").count() - usize::from(end.as_str().contains("branch")))
        .sum();
    assert!(graph.starts_with("digraph {") && edges > 1, "{graph}");
    assert_eq!(graph.matches(" -> ").count(), edges, "{graph}");
    project.smelt("dump mir --dot a.sysmel").fails(2, "only `hir`");
}
