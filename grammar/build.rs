//! Compiles the generated parsers.

fn main() {
    for name in ["sysmel", "tonel"] {
        println!("cargo::rerun-if-changed={name}/src");
        let mut build = cc::Build::new();
        build.include(format!("{name}/src")).file(format!("{name}/src/parser.c")).warnings(false);
        build.compile(&format!("tree-sitter-{name}"));
    }
}
