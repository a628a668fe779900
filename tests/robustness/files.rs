//! Files as people save them, and as they name them.

use crate::project::Project;
use crate::{BACKENDS, CLASS};

const SYSMEL: &str = "## Says it twice.\nfunction twice(text: String) := {\n    printLine(text, text size)\n}.\n\
                      function main() := {\n    twice(\"one\ntwo\")\n}.\n";
const OUTPUT: &str = "one\ntwo7\n";
const METHODS: &str = "\nCase >> main [\n    \"Says it.\"\n    self printf: 'one\ntwo%d\\n' _: 7.\n    ^ 0\n]\n";

/// The extension, the flags and the text. Both print the same.
fn languages() -> [(&'static str, &'static str, String); 2] {
    [("sysmel", "", SYSMEL.into()), ("st", "--class Case", format!("{CLASS}{METHODS}"))]
}

#[test]
fn line_ends_marks_and_tabs_change_nothing() {
    let savings: [fn(&str) -> String; 4] = [
        |text| text.replace('\n', "\r\n"),
        |text| format!("\u{feff}{text}"),
        |text| text.replace("    ", "\t"),
        |text| text.trim_end().into(),
    ];
    for (extension, flags, text) in languages() {
        let name = format!("a.{extension}");
        let c_of = |text: &str| {
            let project = Project::with(&[(&name, text)]);
            project.smelt(&format!("run {name} {flags}")).prints(OUTPUT);
            project.smelt(&format!("dump cast {name} {flags}")).stdout
        };
        let (clean, all) = (c_of(&text), savings.iter().fold(text.clone(), |text, save| save(&text)));
        assert!(clean.contains("Says it"));
        for saved in savings.iter().map(|save| save(&text)).chain([all]) {
            assert_eq!(c_of(&saved), clean, "{saved:?}");
        }
    }
}

#[test]
fn any_path_will_do() {
    for (extension, flags, text) in languages() {
        for stem in ["two words/it's \"é\" $x; `y`", "-dash", "@at", "a*/??/b\\", "%s\n#"] {
            let name = format!("{stem}.{extension}");
            let project = Project::with(&[(&name, &text)]);
            let [input, output] = [&*name, stem].map(|word| shlex::try_quote(word).unwrap().into_owned());
            for backend in BACKENDS {
                project.smelt(&format!("run --backend {backend} -g -O0 {flags} ./{input}")).prints(OUTPUT);
            }
            project.smelt(&format!("build -g -O0 {flags} -o={output} -- {input}")).prints("");
            project.shell(&format!("./{output}")).prints(OUTPUT);
            project.smelt(&format!("build --emit asm -g {flags} -o a.s -- {input}")).prints("");
            project.shell("cc -c a.s").prints("");
        }
    }
}

#[test]
fn another_encoding_is_named() {
    for (extension, flags, text) in languages() {
        let project = Project::with(&[]);
        let wide: Vec<u8> = "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
        for (bytes, line) in [(wide, 1), ([b"\n\"caf\xe9\"", text.as_bytes()].concat(), 2)] {
            project.write(&format!("a.{extension}"), bytes);
            let message = format!("`a.{extension}`: line {line} is not UTF-8");
            project.smelt(&format!("check a.{extension} {flags}")).fails(1, &message);
        }
    }
}
