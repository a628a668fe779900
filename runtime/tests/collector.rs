//! Builds `collector_model.c` with the collector, and runs it on a few seeds.

use smelt_tast::heap;
use std::path::Path;
use std::process::{Command, Output};

fn build(folder: &Path) {
    std::fs::write(folder.join(heap::HEADER_NAME), heap::header()).unwrap();
    std::fs::write(folder.join("model.c"), include_str!("collector_model.c")).unwrap();
    let names = || heap::RUNTIME_FILES.iter().chain(&["smelt.h", "smelt_fail.c"]);
    for name in names() {
        std::fs::write(folder.join(name), smelt_runtime::c_file(name).unwrap().text).unwrap();
    }
    let output = Command::new("cc")
        .current_dir(folder)
        .args(["-std=c99", "-O1", "-Wall", "-Wextra", "-pedantic", "-Werror", "-o", "model", "model.c"])
        .args(names().filter(|name| name.ends_with(".c")))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

fn run(folder: &Path, stress: &str, arguments: &[&str]) -> Output {
    Command::new(folder.join("model")).env("SMELT_GC_STRESS", stress).args(arguments).output().unwrap()
}

#[test]
fn the_collector_agrees_with_its_model() {
    let folder = tempfile::tempdir().unwrap();
    build(folder.path());
    for (stress, steps) in [("0", "400000"), ("1", "10000"), ("37", "60000")] {
        for seed in ["1", "2", "3"] {
            let output = run(folder.path(), stress, &["random", seed, steps]);
            let errors = String::from_utf8_lossy(&output.stderr);
            assert!(output.status.success(), "seed {seed}, stress {stress}: {errors}");
        }
    }
    for scenario in ["chain", "stores", "wide", "pins"] {
        let output = run(folder.path(), "0", &[scenario]);
        assert!(output.status.success(), "{scenario}: {}", String::from_utf8_lossy(&output.stderr));
    }
    for (scenario, stress, message) in [
        ("absurd", "0", "the object is too large"),
        ("exhaust", "0", "error: out of memory\n"),
        ("no-barrier", "1", "the heap is corrupt"),
    ] {
        let output = run(folder.path(), stress, &[scenario]);
        assert_eq!(output.status.code(), Some(1), "{scenario}");
        assert!(String::from_utf8_lossy(&output.stderr).contains(message), "{scenario}");
    }
}
