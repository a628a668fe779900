//! Runs the examples in the README and the manual. docs/testing.md says what each kind of block means.

use crate::common;
use crate::project::Project;
use regex::Regex;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

#[test]
fn every_example_in_the_manual_works() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let pages = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = pages.chain(["README.md", "examples/README.md"].map(|name| root.join(name)));
    let faults: Vec<String> =
        pages.filter(|page| page.extension() == Some("md".as_ref())).flat_map(|page| faults_of(&page)).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

fn faults_of(page: &Path) -> Vec<String> {
    let (text, project) = (fs::read_to_string(page).unwrap(), Project::with(&[]));
    project.shell(&format!("ln -s '{}/examples' .", env!("CARGO_MANIFEST_DIR"))).prints("");
    let blocks = Regex::new(r"(?ms)^```(\w*)(?: file=(\S+))?\n(.*?)^```$").unwrap();
    let fault_of = |block: regex::Captures| {
        let fault = match (&block[1], block.get(2)) {
            (_, Some(name)) => {
                project.write(name.as_str(), &block[3]);
                None
            }
            ("", _) => Some("this block names no language".to_owned()),
            ("sysmel", _) => {
                project.write("example.sysmel", &block[3]);
                Some(project.smelt("run -O0 example.sysmel")).filter(|it| it.status != Some(0)).map(|it| it.stderr)
            }
            ("console", _) => fault_in_session(&project, &block[3]),
            _ => None,
        };
        let line = text[..block.get_match().start()].lines().count() + 1;
        fault.map(|fault| format!("{}:{line}: {fault}", page.display()))
    };
    let links = Regex::new(r"\]\(([^):#]+)[^):]*\)").unwrap();
    let broken = links.captures_iter(&text).filter(|link| !page.with_file_name(&link[1]).exists());
    let broken = broken.map(|link| format!("{}: there is no {}", page.display(), &link[1]));
    blocks.captures_iter(&text).filter_map(fault_of).chain(broken).collect()
}

fn fault_in_session(project: &Project, session: &str) -> Option<String> {
    let smelt = common::smelt(&project.path(""));
    let own_folder = Path::new(smelt.get_program()).parent().unwrap();
    let path = format!("{}:{}", own_folder.display(), env::var("PATH").unwrap());
    format!("\n{session}").split("\n$ ").skip(1).find_map(|step| {
        let (line, expected) = step.split_once('\n').unwrap_or((step, ""));
        let mut shell = Command::new("sh");
        shell.args(["-c", line]).current_dir(project.path("")).env("PATH", &path);
        shell.envs(smelt.get_envs().filter_map(|(name, value)| Some((name, value?))));
        let outcome = common::run(&mut shell, b"");
        (outcome.status != Some(0) || outcome.stdout.trim_end() != expected.trim_end())
            .then(|| format!("{line}: {outcome:#?}"))
    })
}
