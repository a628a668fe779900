//! Targets that Smelt does not know: their description files, and `smelt target`, which derives one.

use crate::cli::{Describe, HOST};
use crate::compile::inputs;
use crate::product::output;
use crate::product::toolchain::{self, Toolchain};
use crate::terminal::console;
use crate::terminal::failure::{Failure, Result};
use serde_json::{Value, json};
use smelt_tast::{Alignments, Description, Target};
use std::fs;
use std::path::Path;

type Parsed<T> = std::result::Result<T, String>;

/// The keys of each group of a description, and their types in C.
const SIZES: [(&str, &str); 4] = [("pointer", "void *"), ("int", "int"), ("long", "long"), ("double", "double")];
const ALIGNMENTS: [(&str, &str); 6] = [
    ("pointer", "void *"),
    ("int16", "int16_t"),
    ("int32", "int32_t"),
    ("int64", "int64_t"),
    ("float", "float"),
    ("double", "double"),
];

/// The argument of `--target`.
pub fn parse(text: &str) -> Parsed<Target> {
    if !text.ends_with(".json")
        && let Some(target) = Target::from_triple(text)
    {
        return Ok(target);
    }
    if text.ends_with(".json") || Path::new(text).is_file() {
        let source = inputs::read_source(Path::new(text)).map_err(|error| format!("cannot read it: {error}"))?;
        return from_json(&serde_json::from_str(&source).map_err(|error| format!("it is not JSON: {error}"))?, text);
    }
    let known: Vec<&str> = Target::known_processors().collect();
    Err(format!(
        "expected a triple with a known processor ({}), such as aarch64-linux-gnu, or a description, which \
         `smelt target --cc CMD -o FILE.json` derives from any C compiler",
        known.join(", ")
    ))
}

fn only_keys(value: &Value, what: &str, known: &[&str]) -> Parsed<()> {
    let keys = known.join(", ");
    let object = value.as_object().ok_or_else(|| format!("{what} must be an object with the keys {keys}"))?;
    match object.keys().find(|key| !known.contains(&key.as_str())) {
        Some(unknown) => Err(format!("{what} has no key `{unknown}`, only {keys}")),
        None => Ok(()),
    }
}

fn group<const N: usize>(root: &Value, name: &str, keys: [(&str, &str); N], allowed: [&[u8]; N]) -> Parsed<[u8; N]> {
    only_keys(&root[name], &format!("`{name}`"), &keys.map(|(key, _)| key))?;
    let mut numbers = [0; N];
    for (index, (key, _)) in keys.into_iter().enumerate() {
        let given = &root[name][key];
        let found = allowed[index].iter().find(|&&choice| *given == choice);
        let given = if given.is_null() { "missing".to_owned() } else { given.to_string() };
        numbers[index] =
            *found.ok_or_else(|| format!("`{name}.{key}` is {given}, and must be one of {:?}", allowed[index]))?;
    }
    Ok(numbers)
}

fn from_json(root: &Value, path: &str) -> Parsed<Target> {
    only_keys(root, "a description", &["name", "cc", "byte_order", "size", "alignment"])?;
    let name = root["name"].as_str().filter(|name| is_name(name));
    let name = name.ok_or("`name` must be a string of letters, digits, `_`, `.` and `-`")?;
    let compiler = match &root["cc"] {
        Value::Null => None,
        command => Some(command.as_str().ok_or("`cc` must be a string")?.into()),
    };
    let big_endian = match root["byte_order"].as_str() {
        Some(order @ ("little" | "big")) => order == "big",
        _ => return Err("`byte_order` must be \"little\" or \"big\"".into()),
    };
    let [pointer_size, int_size, long_size, double_size] =
        group(root, "size", SIZES, [&[2, 4, 8], &[2, 4], &[4, 8], &[4, 8]])?;
    let up_to = |size: u8| &[1, 2, 4, 8][..=size.ilog2() as usize];
    let [pointer, int16, int32, int64, float, double] =
        group(root, "alignment", ALIGNMENTS, [pointer_size, 2, 4, 8, 4, double_size].map(up_to))?;
    Ok(Target {
        triple: name.into(),
        pointer_size,
        int_size,
        long_size,
        double_size,
        alignments: Alignments { pointer, int16, int32, int64, float, double },
        big_endian,
        description: Some(Description { path: path.into(), compiler }),
    })
}

fn is_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
}

fn to_json(name: &str, compiler: Option<&str>, big_endian: bool, numbers: &[u8]) -> Value {
    let group = |keys: &[(&str, &str)], numbers: &[u8]| -> Value {
        std::iter::zip(keys, numbers).map(|((key, _), &number)| (*key, number)).collect()
    };
    let mut root = json!({
        "name": name,
        "byte_order": if big_endian { "big" } else { "little" },
        "size": group(&SIZES, numbers),
        "alignment": group(&ALIGNMENTS, &numbers[SIZES.len()..]),
    });
    compiler.into_iter().for_each(|command| root["cc"] = command.into());
    root
}

pub fn describe(options: &Describe) -> Result {
    let description = match &options.cc {
        Some(command) => derive(command)?,
        None => {
            let target = options.target.clone().map_or_else(|| parse(HOST), Ok).map_err(Failure::new)?;
            let Target { pointer_size, int_size, long_size, double_size, .. } = target;
            let Alignments { pointer, int16, int32, int64, float, double } = target.alignments;
            let numbers = [pointer_size, int_size, long_size, double_size, pointer, int16, int32, int64, float, double];
            let compiler = target.description.and_then(|description| description.compiler);
            to_json(&target.triple, compiler.as_deref(), target.big_endian, &numbers)
        }
    };
    let text = format!("{description:#}\n");
    match &options.output {
        Some(path) => {
            output::refuse_to_overwrite_source(path, &Default::default())?;
            output::write(text.as_bytes(), path)
        }
        None => console::print(&text),
    }
}

/// What precedes the answers in the probe's object file.
const MARK: &[u8] = b"smelt-probe:";

/// Each answer is a letter in an array. The last four are those of a number, in the order of its bytes.
fn probe() -> String {
    let mut text = String::from("#include <stdint.h>\n");
    let mut answers: Vec<String> = MARK.iter().map(u8::to_string).collect();
    answers.extend(SIZES.map(|(_, ty)| format!("64 + sizeof({ty})")));
    for (name, ty) in ALIGNMENTS {
        text += &format!("struct after_{name} {{ char byte; {ty} field; }};\n");
        answers.push(format!("64 + sizeof(struct after_{name}) - sizeof({ty})"));
    }
    let answers = answers.join(", ");
    text + &format!(
        "struct probe {{ char answers[32]; uint32_t order; }} smelt_probe = {{{{{answers}}}, 0x41424344}};\n"
    )
}

/// Reads the data model out of an object file, so nothing has to run on the target.
fn derive(command: &str) -> Result<Value> {
    let folder = output::temporary_folder()?;
    let [source, object] = ["probe.c", "probe.o"].map(|name| folder.path().join(name));
    output::write(probe().as_bytes(), &source)?;
    let help = "it must take `-c FILE -o OBJECT` and have C99's <stdint.h>; if not, edit what `smelt target` prints";
    let mut compile = Toolchain::bare_command(command)?;
    toolchain::run(compile.arg("-c").arg(source).arg("-o").arg(&object), "compile a probe", help)?;

    let bytes = fs::read(object).unwrap_or_default();
    let probe = bytes.windows(36).find(|window| window.starts_with(MARK));
    let Some(probe) = probe.filter(|probe| matches!(&probe[32..], b"ABCD" | b"DCBA")) else {
        let help = "turn off link-time optimisation, or edit what `smelt target` prints";
        return Err(Failure::with_help(format!("cannot find the probe's data in what `{command}` wrote"), help));
    };
    let numbers: Vec<u8> = probe[MARK.len()..].iter().map(|letter| letter.wrapping_sub(64)).collect();
    let machine = Toolchain::bare_command(command)?.arg("-dumpmachine").output().ok().filter(|it| it.status.success());
    let machine = machine.and_then(|output| String::from_utf8(output.stdout).ok()).unwrap_or_default();
    let name = Some(machine.trim()).filter(|name| is_name(name)).unwrap_or("custom");
    let description = to_json(name, Some(command), probe[32] == b'A', &numbers);
    from_json(&description, "").map_err(|why| Failure::new(format!("Smelt cannot serve `{command}`: {why}")))?;
    Ok(description)
}
