//! The Sysmel half of a batch: `call_N` calls C's `c_N`, and `smelt_N` is called by C's `drive_N`.

use crate::signature::{Batch, Layout, Leaf, Record, Scalar, Signature, Step, Type, Value};

const PRELUDE: &str = "\
externC function same_integer(id: Int32, got: UInt64, wanted: UInt64) => Void.
externC function same_float(id: Int32, got: Float64, wanted: Float64) => Void.
externC function report() => Void.

";

pub fn text(batch: &Batch) -> String {
    let mut text = PRELUDE.to_owned();
    let mut main = "\npublic function main() => Int32 := {\n".to_owned();
    text.extend(batch.records.iter().enumerate().map(record));
    for (index, signature) in batch.signatures.iter().enumerate() {
        text += &caller(index, signature);
        main += &format!("    call_{index}().\n");
        if signature.fixed.is_none() {
            text += &callee(index, signature);
            let callback = if signature.indirect { format!("smelt_{index} address") } else { String::new() };
            main += &format!("    drive_{index}({callback}).\n");
        }
    }
    text + &main + "    report().\n    0\n}.\n"
}

fn name(ty: Type) -> String {
    match ty {
        Type::Record(index) => format!("R{index}"),
        Type::Scalar(Scalar::Integer { bits, signed }) => format!("{}Int{bits}", if signed { "" } else { "U" }),
        Type::Scalar(Scalar::Boolean) => "Boolean".into(),
        Type::Scalar(Scalar::Pointer) => "Void pointer".into(),
        Type::Scalar(Scalar::Float32) => "Float32".into(),
        Type::Scalar(Scalar::Float64) => "Float64".into(),
    }
}

fn record((index, record): (usize, &Record)) -> String {
    let mut text = match record.layout {
        Layout::Struct => format!("struct R{index} definition: {{"),
        Layout::Packed => format!("struct R{index} packed definition: {{"),
        Layout::Union => format!("union R{index} definition: {{"),
    };
    for (position, field) in record.fields.iter().enumerate() {
        let count = field.count.map(|count| format!("[{count}]")).unwrap_or_default();
        let alignment = field.alignment.map(|bytes| format!(" aligned: {bytes}")).unwrap_or_default();
        text += &format!(" public field f{position} => {}{count}{alignment}.", name(field.ty));
    }
    text + " }.\n"
}

fn result_name(signature: &Signature) -> String {
    signature.result.as_ref().map_or("Void".into(), |result| name(result.ty))
}

fn head(function: &str, signature: &Signature) -> String {
    let parameters = signature.parameters().iter().enumerate().map(|(i, it)| format!("a{i}: {}", name(it.ty)));
    let parameters: Vec<String> = parameters.chain(signature.fixed.map(|_| "...".into())).collect();
    format!("function {function}({}) => {}", parameters.join(", "), result_name(signature))
}

fn pointer_type(signature: &Signature) -> String {
    let parameters: Vec<String> = signature.arguments.iter().map(|argument| name(argument.ty)).collect();
    format!("(({}) => {}) pointer", parameters.join(", "), result_name(signature))
}

fn caller(index: usize, signature: &Signature) -> String {
    let (declaration, callee) = match signature.indirect {
        true => (format!("function address_{index}() => {}", pointer_type(signature)), format!("address_{index}()")),
        false => (head(&format!("c_{index}"), signature), format!("c_{index}")),
    };
    let mut text = format!("\nexternC {declaration}.\nneverInline function call_{index}() => Void := {{\n");
    let names: Vec<String> = (0..signature.arguments.len()).map(|position| format!("a{position}")).collect();
    text.extend(names.iter().zip(&signature.arguments).map(|(name, argument)| define(name, argument)));
    let call = format!("{callee}({}).\n", names.join(", "));
    text += &match &signature.result {
        Some(result) => format!("    let result := {call}{}", compare("result", &result.leaves)),
        None => format!("    {call}"),
    };
    // The callee has spoilt its copies.
    let records = names.iter().zip(&signature.arguments).filter(|(_, it)| matches!(it.ty, Type::Record(_)));
    text.extend(records.map(|(name, record)| compare(name, &record.leaves[..1])));
    text + "}.\n"
}

fn callee(index: usize, signature: &Signature) -> String {
    let (callback, linkage) = match signature.indirect {
        true => (format!("callback: {}", pointer_type(signature)), ""),
        false => (String::new(), "public externC "),
    };
    let mut text = format!("externC function drive_{index}({callback}) => Void.\n");
    text += &format!("{linkage}{} := {{\n", head(&format!("smelt_{index}"), signature));
    text.extend(signature.arguments.iter().enumerate().map(|(i, it)| compare(&format!("a{i}"), &it.leaves)));
    if let Some(result) = &signature.result {
        text += &(define("result", result) + "    result\n");
    }
    text + "}.\n"
}

fn place(variable: &str, leaf: &Leaf) -> String {
    leaf.path.iter().fold(variable.into(), |place, step| match step {
        Step::Field(index) => format!("{place} f{index}"),
        Step::Element(index) => format!("{place}[{index}]"),
    })
}

fn define(variable: &str, value: &Value) -> String {
    let literal = |leaf: &Leaf| match leaf.scalar {
        Scalar::Float32 | Scalar::Float64 => format!("{:?}", leaf.float()),
        Scalar::Boolean => (leaf.integer() == 1).to_string(),
        Scalar::Pointer => format!("({}u64 reinterpretCastTo: Void pointer)", leaf.integer()),
        Scalar::Integer { .. } => leaf.integer().to_string(),
    };
    if let Type::Scalar(_) = value.ty {
        return format!("    let {variable} => {} := {}.\n", name(value.ty), literal(&value.leaves[0]));
    }
    let mut text = format!("    let {variable} mutable := {} new.\n", name(value.ty));
    for leaf in &value.leaves {
        let sign = if let Some(Step::Field(_)) = leaf.path.last() { ":" } else { " :=" };
        text += &format!("    {}{sign} {}.\n", place(variable, leaf), literal(leaf));
    }
    text
}

fn compare(variable: &str, leaves: &[Leaf]) -> String {
    let line = |leaf: &Leaf| {
        let (id, got) = (leaf.id, place(variable, leaf));
        let bits = match leaf.scalar {
            Scalar::Float32 | Scalar::Float64 => {
                return format!("    same_float({id}, {got} asFloat64, {:?}).\n", leaf.float());
            }
            Scalar::Boolean => format!("(if: {got} then: 1 else: 0)"),
            Scalar::Pointer => format!("({got} reinterpretCastTo: UInt64)"),
            Scalar::Integer { .. } => format!("{got} asUInt64"),
        };
        format!("    same_integer({id}, {bits}, {}).\n", leaf.integer() as u64)
    };
    leaves.iter().map(line).collect()
}
