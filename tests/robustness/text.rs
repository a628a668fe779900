//! No name, comment, string or path changes the meaning of what Smelt writes.

use crate::project::Project;
use crate::{BACKENDS, CLASS, common};
use serde_json::Value;
use std::collections::BTreeSet;

const HOSTILE: &str = "*/ ???/ ??/ /* </pre><script>x</script> &amp; ' %s \0 \x1b \u{202e} *\\";
const STRICT: &str = "-std=c99 -trigraphs -Wall -Wextra -pedantic -Werror";

#[test]
fn comments_strings_and_symbols() {
    let literal = HOSTILE.replace('\\', "\\\\");
    let program = format!(
        "class Box definition: {{ public field item }}.\n\
         Box withSelector: #\"a{literal}\\\"\\n\" addMethod: {{:(Box)self | self item}}.\n\
         ## {HOSTILE}\n## / ???/\n#* *\\\r/ *\\\n/ ??/\n *#\n\
         public externC function exported() => Int32 := 1.\n\
         ## {HOSTILE}\nfunction main() := print((Box new item: \"{literal}\"; yourself) perform: #\"a{literal}\\\"\\n\").\n"
    );
    let project = Project::with(&[
        ("a.sysmel", &program),
        ("user.c", "#include \"out/a.h\"\nint f(void) { return exported(); }\n"),
    ]);
    for backend in BACKENDS {
        project.smelt(&format!("CFLAGS='{STRICT}' run a.sysmel -g -O0 --backend {backend}")).prints(HOSTILE);
    }
    project.smelt("build a.sysmel --emit c -o out").prints("");
    project.smelt("build a.sysmel --emit asm -g -O0").prints("");
    project.shell(&format!("cc {STRICT} -c user.c a.s")).prints("");
    project.smelt("doc a.sysmel").prints("Wrote `doc/index.html`.\n");
    let pages = ["dump --html a.sysmel", "highlight --html a.sysmel"].map(|line| project.smelt(line).stdout);
    for page in pages.into_iter().chain([project.text("doc/index.html")]) {
        assert!(page.contains("&lt;script&gt;x") && !page.contains("<script>x"));
    }
}

#[test]
fn slang_comments_and_strings() {
    let text = HOSTILE.replace(['\'', '\0', '%', '\\'], "");
    let comment = format!("\"{HOSTILE}\r/\"");
    let class = format!("{CLASS}Case >> main [ {comment}\n self printf: '%s' _: '{text}'. {comment}\n ^ 0 ]\n");
    let project = Project::with(&[("a.st", &class)]);
    for backend in BACKENDS {
        project.smelt(&format!("CFLAGS=-trigraphs run a.st --class Case --backend {backend}")).prints(&text);
    }
}

#[test]
fn a_path_in_c_text_json_and_a_depfile() {
    let program = "function one() => Int32 c: \"1\".\nfunction main() := printLine(one()).";
    let (quoted, spaced) = ("q\" ??'.sysmel", "a b:#$.sysmel");
    let project =
        Project::with(&[(quoted, program), (spaced, program), ("x;y.sysmel", program), ("e\"\\\n.sysmel", "x.")]);
    let word = |name| shlex::try_quote(name).unwrap().into_owned();
    project.smelt(&format!("CFLAGS='{STRICT}' run --backend c {}", word(quoted))).prints("1\n");

    let report = project.smelt(&format!("check --message-format json {}", word("e\"\\\n.sysmel"))).stdout;
    assert_eq!(serde_json::from_str::<Value>(&report).unwrap()["file"], "e\"\\\n.sysmel");

    project.smelt("build 'x;y.sysmel' -o out --depfile rules").fails(1, "a depfile has no way to name \"x;y.sysmel\"");
    project.smelt(&format!("build {} -o out --depfile rules", word(spaced))).prints("");
    if common::is_installed("make") {
        project.write("Makefile", "include rules\nout:\n\t@echo '$^'\n");
        project.shell("rm out && make -s out").prints(&format!("{spaced}\n"));
    }
}

#[test]
fn the_name_of_a_made_source_in_debug_information() {
    let main = "public function main() := printLine(7)";
    for name in ["", "a\0b", "a\\n\\\" ??/"] {
        let source = format!(r#"SourceCode text: "{main}" directory: "" name: "{name}""#);
        let project = Project::with(&[("a.sysmel", &format!("({source} language: nil) analyzeAndEvaluate."))]);
        for backend in BACKENDS {
            project.smelt(&format!("CFLAGS='{STRICT}' run a.sysmel -g --backend {backend}")).prints("7\n");
        }
        project.smelt("build a.sysmel --emit asm -g").prints("");
        project.shell("cc -c a.s").prints("");
    }
}

#[test]
fn the_macros_of_libc_are_names_like_any_other() {
    let project = Project::with(&[]);
    let headers =
        "assert ctype errno float inttypes limits locale math setjmp signal stdarg stddef stdio stdlib string time";
    project.write("all.h", headers.split(' ').map(|name| format!("#include <{name}.h>\n")).collect::<String>());
    let listing = project.shell("cc -dM -E all.h").stdout;
    let names = listing.lines().filter_map(|line| line.strip_prefix("#define ")?.split([' ', '(']).next());
    let names: BTreeSet<&str> =
        names.filter(|name| !name.starts_with('_') && !["true", "false"].contains(name)).collect();
    assert!(names.contains("EINTR") && names.contains("errno"));
    let each = |line: fn(&str) -> String| names.iter().map(|name| line(name)).collect::<String>();
    let (fields, locals) = (
        each(|it| format!("public field {it} => Int32.\n")),
        each(|it| format!("let {it} mutable := n. n := {it} + 1.\n")),
    );
    let globals =
        each(|it| format!("global {it} mutable := 1i32.\n")) + "function sum() => Int32 := { let n mutable := 0i32.\n";
    let sum = each(|it| format!("n := n + {it}. {it} := n.\n"));
    let program = format!(
        "struct S definition: {{ {fields} }}.\nnamespace N definition: {{ {globals}{sum} n }} }}.\n\
         function one() => Int32 c: \"1\" header: \"all.h\".\n\
         function main() := {{ let n mutable := one() + S new errno.\n{locals} printLine(n, \" \", N sum()) }}."
    );
    project.write("a.sysmel", program);
    project.smelt("run a.sysmel --backend c -O0").prints(&format!("{} {}\n", names.len() + 1, names.len()));
}
