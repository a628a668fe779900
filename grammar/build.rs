//! Compiles the generated parser.

fn main() {
    println!("cargo::rerun-if-changed=sysmel/src");
    cc::Build::new().include("sysmel/src").file("sysmel/src/parser.c").warnings(false).compile("tree-sitter-sysmel");
}
