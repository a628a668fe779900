//! The C half of a batch: `c_N` is called by Smelt, and `drive_N` calls Smelt's `smelt_N`.

use crate::signature::{Batch, Layout, Leaf, Record, Scalar, Signature, Step, Type, Value};

/// All that needs libc.
pub const REPORTS: &str = r#"#include <stdint.h>
#include <stdio.h>

static int compared;

void same_integer(int32_t id, uint64_t got, uint64_t wanted) {
    compared++;
    if (got != wanted) printf("number %d is %llx, not %llx\n", id, (unsigned long long)got, (unsigned long long)wanted);
}

void same_float(int32_t id, double got, double wanted) {
    compared++;
    if (got != wanted) printf("number %d is %g, not %g\n", id, got, wanted);
}

void report(void) { printf("%d compared\n", compared); }
"#;

const PRELUDE: &str = r#"#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void same_integer(int32_t id, uint64_t got, uint64_t wanted);
void same_float(int32_t id, double got, double wanted);

/* A narrow integer that is cut from this keeps junk above it, wherever the convention allows. */
static uint64_t hidden(uint64_t bits) {
    __asm__("" : "+r"(bits));
    return bits;
}

/* A callee owns its arguments. */
static void spoil(void *argument, size_t size) {
    __builtin_memset(argument, 0x55, size);
    __asm__ volatile("" : : "r"(argument) : "memory");
}

"#;

pub fn text(batch: &Batch) -> String {
    let records = batch.records.iter().enumerate().map(record);
    let callees = batch.signatures.iter().enumerate().map(callee);
    let drivers = batch.signatures.iter().enumerate().filter(|(_, it)| it.fixed.is_none()).map(driver);
    [PRELUDE.to_owned()].into_iter().chain(records).chain(callees).chain(drivers).collect()
}

fn name(ty: Type) -> String {
    match ty {
        Type::Record(index) => format!("R{index}"),
        Type::Scalar(Scalar::Integer { bits, signed }) => format!("{}int{bits}_t", if signed { "" } else { "u" }),
        Type::Scalar(Scalar::Boolean) => "bool".into(),
        Type::Scalar(Scalar::Pointer) => "void *".into(),
        Type::Scalar(Scalar::Float32) => "float".into(),
        Type::Scalar(Scalar::Float64) => "double".into(),
    }
}

fn record((index, record): (usize, &Record)) -> String {
    let mut text = String::from(match record.layout {
        Layout::Struct => "typedef struct {",
        Layout::Packed => "typedef struct __attribute__((packed)) {",
        Layout::Union => "typedef union {",
    });
    for (position, field) in record.fields.iter().enumerate() {
        let count = field.count.map(|count| format!("[{count}]")).unwrap_or_default();
        let alignment = field.alignment.map(|bytes| format!(" __attribute__((aligned({bytes})))")).unwrap_or_default();
        text += &format!(" {} f{position}{count}{alignment};", name(field.ty));
    }
    text + &format!(" }} R{index};\n")
}

fn head(function: &str, signature: &Signature) -> String {
    let parameters = signature.parameters().iter().enumerate().map(|(i, it)| format!("{} a{i}", name(it.ty)));
    let parameters: Vec<String> = parameters.chain(signature.fixed.map(|_| "...".into())).collect();
    let result = signature.result.as_ref().map_or("void".into(), |result| name(result.ty));
    format!("{result} {function}({})", if parameters.is_empty() { "void".into() } else { parameters.join(", ") })
}

fn callee((index, signature): (usize, &Signature)) -> String {
    let mut text = format!("\n{} {{\n", head(&format!("c_{index}"), signature));
    if let Some(fixed) = signature.fixed {
        text += &format!("    va_list rest;\n    va_start(rest, a{});\n", fixed - 1);
        for (position, argument) in signature.arguments.iter().enumerate().skip(fixed) {
            let promoted = match argument.ty {
                Type::Scalar(Scalar::Boolean | Scalar::Integer { bits: 8 | 16, .. }) => "int".into(),
                Type::Scalar(Scalar::Float32) => "double".into(),
                ty => name(ty),
            };
            text += &format!("    {promoted} a{position} = va_arg(rest, {promoted});\n");
        }
        text += "    va_end(rest);\n";
    }
    for (position, argument) in signature.arguments.iter().enumerate() {
        text += &compare(&format!("a{position}"), argument);
        text += &format!("    spoil(&a{position}, sizeof a{position});\n");
    }
    if let Some(result) = &signature.result {
        text += &(define("result", result) + "    return result;\n");
    }
    text + &format!("}}\nvoid *address_{index}(void) {{ return (void *)c_{index}; }}\n")
}

fn driver((index, signature): (usize, &Signature)) -> String {
    let mut text = match signature.indirect {
        true => format!("\nvoid drive_{index}({}) {{\n", head(&format!("(*smelt_{index})"), signature)),
        false => format!("\n{};\nvoid drive_{index}(void) {{\n", head(&format!("smelt_{index}"), signature)),
    };
    let names: Vec<String> = (0..signature.arguments.len()).map(|position| format!("a{position}")).collect();
    text.extend(names.iter().zip(&signature.arguments).map(|(name, argument)| define(name, argument)));
    let call = format!("smelt_{index}({});\n", names.join(", "));
    text += &match &signature.result {
        Some(result) => format!("    {} result = {call}{}", name(result.ty), compare("result", result)),
        None => format!("    {call}"),
    };
    text + "}\n"
}

fn place(variable: &str, leaf: &Leaf) -> String {
    leaf.path.iter().fold(variable.into(), |place, step| match step {
        Step::Field(index) => format!("{place}.f{index}"),
        Step::Element(index) => format!("{place}[{index}]"),
    })
}

fn define(variable: &str, value: &Value) -> String {
    let mut text = format!("    {} {variable};\n", name(value.ty));
    for leaf in &value.leaves {
        let number = match leaf.scalar {
            Scalar::Float32 | Scalar::Float64 => format!("{:?}", leaf.float()),
            Scalar::Boolean => format!("hidden({:#x}u) & 1", leaf.noise),
            scalar => format!("({})hidden({:#x}u)", name(Type::Scalar(scalar)), leaf.noise),
        };
        text += &format!("    {} = {number};\n", place(variable, leaf));
    }
    text
}

fn compare(variable: &str, value: &Value) -> String {
    let line = |leaf: &Leaf| {
        let (id, got) = (leaf.id, place(variable, leaf));
        match leaf.scalar {
            Scalar::Float32 | Scalar::Float64 => format!("    same_float({id}, {got}, {:?});\n", leaf.float()),
            _ => format!("    same_integer({id}, (uint64_t){got}, {:#x}u);\n", leaf.integer() as u64),
        }
    };
    value.leaves.iter().map(line).collect()
}
