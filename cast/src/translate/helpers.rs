//! Small inline functions for what C's operators lack, or leave undefined.
//!
//! In a template, `$name` is the helper's name, `$T` its type, `$U` the unsigned type as wide, `$W` an unsigned type
//! that C does not promote, `$BITS` the width, and `$MIN` and `$MAX` the type's limits.

use super::Translator;
use super::types::integer_type;
use crate::syntax::{Declaration, Expr, Item, Type};
use rustc_hash::FxHashMap;
use smelt_tast::{Name, Primitive, TypeId};

#[derive(Default)]
pub struct Helpers {
    /// By their text, before it has their names in it.
    named: FxHashMap<String, Name>,
    pub items: Vec<Item>,
}

/// A body with one of gcc's built-in functions, and a plain one for other compilers.
fn either(head: &str, built_in: &str, plain: &str) -> String {
    let indent = |body: &str| body.replace('\n', "\n    ");
    format!("{head} {{\n#if SMELT_GNU\n    {}\n#else\n    {}\n#endif\n}}", indent(built_in), indent(plain))
}

fn overflow_test(operation: &str, operator: &str, bits: u8, signed: bool) -> String {
    let plain = match (operator, signed) {
        _ if bits < 64 => {
            let wide = if signed { "int64_t" } else { "uint64_t" };
            format!("{wide} exact = ({wide})a {operator} b;\nreturn exact != ($T)exact;")
        }
        ("+", false) => "return a + b < a;".into(),
        ("-", false) => "return a < b;".into(),
        (_, false) => "return a != 0 && b > $MAX / a;".into(),
        ("+", true) => "return b < 0 ? a < $MIN - b : a > $MAX - b;".into(),
        ("-", true) => "return b < 0 ? a > $MAX + b : a < $MIN + b;".into(),
        (_, true) => "return a == -1 ? b == $MIN : a != 0 && ($T)(($U)a * ($U)b) / a != b;".into(),
    };
    let built_in = format!("$T result;\nreturn __builtin_{operation}_overflow(a, b, &result);");
    either("bool $name($T a, $T b)", &built_in, &plain)
}

fn multiply_high(bits: u8, signed: bool) -> String {
    let wide = if signed { "int64_t" } else { "uint64_t" };
    if bits < 64 {
        return format!("$T $name($T a, $T b) {{ return ($T)(({wide})a * b >> $BITS); }}");
    }
    let (widest, correction) = match signed {
        true => ("__int128", " - (a < 0 ? ($U)b : 0) - (b < 0 ? ($U)a : 0)"),
        false => ("unsigned __int128", ""),
    };
    let built_in = format!("return SMELT_EXTENSION ($T)(({widest})a * b >> 64);");
    let plain = format!(
        "$U a_low = (uint32_t)a, a_high = ($U)a >> 32, b_low = (uint32_t)b, b_high = ($U)b >> 32;\n\
         $U middle = a_high * b_low + (a_low * b_low >> 32), other = a_low * b_high + (uint32_t)middle;\n\
         return ($T)(a_high * b_high + (middle >> 32) + (other >> 32){correction});"
    );
    either("$T $name($T a, $T b)", &built_in, &plain)
        .replace("#if SMELT_GNU", "#if SMELT_GNU && defined(__SIZEOF_INT128__)")
}

fn integer_template(primitive: Primitive, bits: u8, signed: bool, int_bits: u8) -> (&'static str, String) {
    let wrapping = |operator| format!("$T $name($T a, $T b) {{ return ($T)(($W)a {operator} ($W)b); }}");
    let counting = |built_in: &str, plain: &str| {
        either(
            "$T $name($T a)",
            &format!("return {built_in};"),
            &format!("$T count = 0;\n{plain} count++;\nreturn count;"),
        )
    };
    let long = if bits == 64 {
        "ll"
    } else if bits > int_bits {
        "l"
    } else {
        ""
    };
    match primitive {
        Primitive::Add => ("add", wrapping("+")),
        Primitive::Subtract => ("sub", wrapping("-")),
        Primitive::Multiply => ("mul", wrapping("*")),
        Primitive::Negate => ("neg", "$T $name($T a) { return ($T)(0 - ($W)a); }".into()),
        Primitive::Divide => ("div", "$T $name($T a, $T b) { return b == -1 ? ($T)(0 - ($W)a) : a / b; }".into()),
        Primitive::Remainder => ("rem", "$T $name($T a, $T b) { return b == -1 ? 0 : a % b; }".into()),
        Primitive::ShiftLeft => ("shl", "$T $name($T a, int count) { return ($T)(($W)a << count); }".into()),
        Primitive::RotateLeft => (
            "rotate_left",
            "$T $name($T a, int count) {\n    $W bits = ($U)a;\n    \
             return ($T)(bits << count | bits >> (-count & ($BITS - 1)));\n}"
                .into(),
        ),
        Primitive::AddOverflows => ("add_overflows", overflow_test("add", "+", bits, signed)),
        Primitive::SubtractOverflows => ("sub_overflows", overflow_test("sub", "-", bits, signed)),
        Primitive::MultiplyOverflows => ("mul_overflows", overflow_test("mul", "*", bits, signed)),
        Primitive::MultiplyHigh => ("mul_high", multiply_high(bits, signed)),
        Primitive::CountOnes => (
            "count_ones",
            counting(
                &format!("($T)__builtin_popcount{long}(($U)a)"),
                "for ($W bits = ($U)a; bits != 0; bits &= bits - 1)",
            ),
        ),
        Primitive::LeadingZeros => {
            let excess = if bits < int_bits { format!(" - {}", int_bits - bits) } else { String::new() };
            let built_in = format!("($T)(a == 0 ? $BITS : __builtin_clz{long}(($U)a){excess})");
            ("leading_zeros", counting(&built_in, "while (count < $BITS && !(($U)a >> ($BITS - 1 - count) & 1))"))
        }
        Primitive::TrailingZeros => {
            let built_in = format!("($T)(a == 0 ? $BITS : __builtin_ctz{long}(($U)a))");
            ("trailing_zeros", counting(&built_in, "while (count < $BITS && !(($U)a >> count & 1))"))
        }
        Primitive::SwapBytes if bits == 8 => ("swap_bytes", "$T $name($T a) { return a; }".into()),
        Primitive::SwapBytes => {
            let plain = "$W swapped = 0;\n\
                for (int shift = 0; shift < $BITS; shift += 8) swapped = swapped << 8 | (($U)a >> shift & 0xff);\n\
                return ($T)swapped;";
            ("swap_bytes", either("$T $name($T a)", "return ($T)__builtin_bswap$BITS(($U)a);", plain))
        }
        other => unreachable!("{other:?} takes no integers"),
    }
}

fn for_integer(template: &str, bits: u8, signed: bool) -> String {
    let limit = |which| format!("{}INT{bits}_{which}", if signed { "" } else { "U" });
    template
        .replace("$T", &integer_type(bits, signed).to_string())
        .replace("$U", &integer_type(bits, false).to_string())
        .replace("$W", &integer_type(bits.max(32), false).to_string())
        .replace("$BITS", &bits.to_string())
        .replace("$MIN", &if signed { limit("MIN") } else { "0".into() })
        .replace("$MAX", &limit("MAX"))
}

impl Translator<'_> {
    /// Answers the name that the text declares, which is written once.
    fn declared(&mut self, stem: &str, text: String) -> Name {
        if !self.helpers.named.contains_key(&text) {
            let name = self.fresh_name(stem);
            self.helpers.items.push(Item::Text(text.replace("$name", &name)));
            self.helpers.named.insert(text.clone(), name);
        }
        self.helpers.named[&text].clone()
    }

    fn helper(&mut self, stem: &str, text: String, arguments: Vec<Expr>) -> Expr {
        Expr::call(self.declared(stem, format!("static inline {text}")), arguments)
    }

    /// A struct that may lie at any address, with a `ty` as its `value`.
    pub fn unaligned_holder(&mut self, ty: TypeId) -> Type {
        let member = Declaration::new(self.ty(ty), "value");
        let text = format!("SMELT_EXTENSION typedef struct SMELT_PACKED SMELT_MAY_ALIAS {{ {member}; }} $name;");
        Type::named(self.declared(&format!("unaligned_{}", self.word(ty)), text))
    }

    fn typed_helper(&mut self, stem: &str, template: &str, ty: TypeId, arguments: Vec<Expr>) -> Expr {
        self.note_parameter(ty);
        let text = template.replace("$T", &self.simple_type(ty));
        self.helper(&format!("{stem}_{}", self.word(ty)), text, arguments)
    }

    pub fn integer_helper(&mut self, primitive: Primitive, bits: u8, signed: bool, arguments: Vec<Expr>) -> Expr {
        let (stem, template) = integer_template(primitive, bits, signed, self.int_bits());
        let stem = format!("{stem}_{}", self.word(TypeId::integer(bits, signed)));
        self.helper(&stem, for_integer(&template, bits, signed), arguments)
    }

    /// A float as an integer of this shape, and of type `to`.
    pub fn saturate(&mut self, value: Expr, from: TypeId, (bits, signed): (u8, bool), to: TypeId) -> Expr {
        let suffix =
            if self.program.types.scalar(from) == self.program.types.scalar(TypeId::FLOAT32) { "f" } else { "" };
        let past_greatest = format!("{}.0{suffix}", 1u128 << (bits - u8::from(signed)));
        let least = if signed { format!("-{past_greatest}") } else { "0".into() };
        let template = format!(
            "$T $name({} x) {{\n    if (x > {least} && x < {past_greatest}) return ($T)x;\n    \
             return x > 0 ? $MAX : {};\n}}",
            self.ty(from),
            if signed { "x < 0 ? $MIN : 0" } else { "0" },
        );
        let stem = format!("{}_to_{}", self.word(from), self.word(TypeId::integer(bits, signed)));
        let call = self.helper(&stem, for_integer(&template, bits, signed), vec![value]);
        if to == TypeId::CHAR8 { call.cast(self.ty(to)) } else { call }
    }

    /// The same bytes as another type.
    pub fn reinterpret(&mut self, value: Expr, from: TypeId, to: TypeId) -> Expr {
        self.note_parameter(from);
        let (source, target) = (self.simple_type(from), self.simple_type(to));
        let text = format!(
            "{target} $name({source} from) {{\n    {target} to;\n    \
             smelt_memcpy(&to, &from, sizeof to);\n    return to;\n}}"
        );
        self.helper(&format!("{}_bits_as_{}", self.word(from), self.word(to)), text, vec![value])
    }

    pub fn square_root(&mut self, value: Expr, bits: u8) -> Expr {
        let (ty, name) = if bits == 32 { (TypeId::FLOAT32, "sqrtf") } else { (TypeId::FLOAT64, "sqrt") };
        let plain = format!("extern $T {name}($T);\nreturn {name}(x);");
        self.typed_helper(
            "sqrt",
            &either("$T $name($T x)", &format!("return __builtin_{name}(x);"), &plain),
            ty,
            vec![value],
        )
    }

    /// True, unless it ends the program. The arguments are a condition and those of `smelt_fail`.
    pub fn requirement(&mut self, arguments: Vec<Expr>) -> Expr {
        let text = "bool $name(bool holds, const char *position, const char *message) {\n    \
            if (!holds) smelt_fail(position, message);\n    return true;\n}";
        self.helper("require", text.into(), arguments)
    }

    /// gcc objects to calling a function that it can see through a cast.
    pub fn any_function(&mut self, function: Expr) -> Expr {
        let text = "SmeltFunction $name(SmeltFunction function) { return function; }".into();
        self.helper("any_function", text, vec![function.cast(Type::named("SmeltFunction"))])
    }

    pub fn load_volatile(&mut self, pointer: Expr, ty: TypeId) -> Expr {
        let template = "$T $name(const volatile void *place) {\n    $T value;\n    \
            for (size_t i = 0; i < sizeof value; i++) ((char *)&value)[i] = ((const volatile char *)place)[i];\n    \
            return value;\n}";
        self.typed_helper("load_volatile", template, ty, vec![pointer])
    }

    /// The source is volatile too, or gcc would warn that its padding has no value.
    pub fn store_volatile(&mut self, pointer: Expr, value: Expr, ty: TypeId) -> Expr {
        let template = "void $name(volatile void *place, $T value) {\n    \
            for (size_t i = 0; i < sizeof value; i++) ((volatile char *)place)[i] = ((volatile char *)&value)[i];\n}";
        self.typed_helper("store_volatile", template, ty, vec![pointer, value])
    }

    /// An unaligned or atomic access to a `ty`. The first argument is the pointer.
    pub fn memory_access(&mut self, primitive: Primitive, ty: TypeId, arguments: Vec<Expr>) -> Expr {
        let (stem, template) = match primitive {
            Primitive::AtomicLoad => return Expr::call("SMELT_ATOMIC_LOAD", arguments),
            Primitive::AtomicStore => (
                "atomic_store",
                "void $name($T volatile *place, $T value) { SMELT_ATOMIC_STORE(place, value); }".into(),
            ),
            Primitive::LoadUnaligned => (
                "load_unaligned",
                "$T $name(const volatile void *place) {\n    $T value;\n    \
                 smelt_memcpy(&value, (const void *)place, sizeof value);\n    return value;\n}"
                    .into(),
            ),
            Primitive::StoreUnaligned => (
                "store_unaligned",
                "void $name(volatile void *place, $T value) { smelt_memcpy((void *)place, &value, sizeof value); }"
                    .into(),
            ),
            _ => (
                "compare_and_swap",
                either(
                    "bool $name($T volatile *place, $T expected, $T value)",
                    "return __atomic_compare_exchange_n(place, &expected, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);",
                    "if (*place != expected) return false;\n*place = value;\nreturn true;",
                ),
            ),
        };
        self.typed_helper(stem, &template, ty, arguments)
    }
}
