//! The C functions whose types Smelt knows: the memory accessors, and the part of libc that the evaluator models.

use crate::slang::Translator;
use smelt_tast::{Effect, Function, FunctionId, Linkage, Signature, Span, TypeId};

/// By header: what each function does at most, and its prototype.
const LIBC: &[(&str, &[(Effect, &str)])] = {
    use Effect::{Pure, Reads, Writes};
    &[
        (
            "stdlib.h",
            &[
                (Writes, "void *malloc(size_t)"),
                (Writes, "void *calloc(size_t, size_t)"),
                (Writes, "void *realloc(void *, size_t)"),
                (Writes, "void free(void *)"),
                (Writes, "void exit(int)"),
                (Writes, "void abort(void)"),
                (Reads, "char *getenv(const char *)"),
                (Pure, "int abs(int)"),
                (Pure, "long labs(long)"),
                (Pure, "long long llabs(long long)"),
            ],
        ),
        (
            "string.h",
            &[
                (Writes, "void *memcpy(void *, const void *, size_t)"),
                (Writes, "void *memmove(void *, const void *, size_t)"),
                (Writes, "void *memset(void *, int, size_t)"),
                (Reads, "int memcmp(const void *, const void *, size_t)"),
                (Reads, "void *memchr(const void *, int, size_t)"),
                (Reads, "size_t strlen(const char *)"),
                (Reads, "int strcmp(const char *, const char *)"),
                (Reads, "int strncmp(const char *, const char *, size_t)"),
                (Reads, "char *strchr(const char *, int)"),
                (Reads, "char *strrchr(const char *, int)"),
                (Reads, "char *strstr(const char *, const char *)"),
                (Writes, "char *strcpy(char *, const char *)"),
                (Writes, "char *strncpy(char *, const char *, size_t)"),
                (Writes, "char *strcat(char *, const char *)"),
            ],
        ),
        (
            "stdio.h",
            &[
                (Writes, "int printf(const char *, ...)"),
                (Writes, "int fprintf(FILE *, const char *, ...)"),
                (Writes, "int sprintf(char *, const char *, ...)"),
                (Writes, "int snprintf(char *, size_t, const char *, ...)"),
                (Writes, "int puts(const char *)"),
                (Writes, "int fputs(const char *, FILE *)"),
                (Writes, "int putchar(int)"),
                (Writes, "int fputc(int, FILE *)"),
                (Writes, "size_t fwrite(const void *, size_t, size_t, FILE *)"),
                (Writes, "int fflush(FILE *)"),
            ],
        ),
        (
            "math.h",
            &[
                (Pure, "double ldexp(double, int)"),
                (Pure, "float fabsf(float)"),
                (Writes, "double frexp(double, int *)"),
                (Writes, "double modf(double, double *)"),
            ],
        ),
    ]
};

const UNARY_MATH: &str = "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh exp exp2 expm1 log log2 log10 log1p sqrt cbrt fabs floor ceil trunc round rint";
const BINARY_MATH: &str = "pow atan2 hypot fmin fmax fmod copysign";

/// An accessor's name, the type in memory, and the type that it answers.
const OF_ADDRESSES: &[(&str, &str, &str)] = &[
    ("byteAt", "unsigned char", "sqInt"),
    ("shortAt", "short", "sqInt"),
    ("intAt", "int", "sqInt"),
    ("long32At", "int", "sqInt"),
    ("longAt", "sqInt", "sqInt"),
    ("oopAt", "sqInt", "sqInt"),
    ("unsignedLongAt", "usqInt", "usqInt"),
    ("long64At", "sqLong", "sqLong"),
];
const OF_POINTERS: &[(&str, &str, &str)] = &[
    ("int8AtPointer", "signed char", "signed char"),
    ("uint8AtPointer", "unsigned char", "unsigned char"),
    ("int16AtPointer", "short", "short"),
    ("uint16AtPointer", "unsigned short", "unsigned short"),
    ("int32AtPointer", "int", "int"),
    ("uint32AtPointer", "unsigned int", "unsigned int"),
    ("int64AtPointer", "sqLong", "sqLong"),
    ("uint64AtPointer", "usqLong", "usqLong"),
    ("singleFloatAtPointer", "float", "float"),
    ("floatAtPointer", "double", "double"),
    ("float32At", "float", "float"),
    ("float64At", "double", "double"),
    ("pointerAtPointer", "char *", "char *"),
];

pub struct LibcFunction {
    pub header: &'static str,
    pub effect: Effect,
    pub prototype: String,
}

pub fn libc_function(name: &str) -> Option<LibcFunction> {
    let mut rows = LIBC.iter().flat_map(|(header, functions)| functions.iter().map(move |row| (header, row)));
    let declares =
        |prototype: &str| prototype.split('(').next().and_then(|head| head.rsplit([' ', '*']).next()) == Some(name);
    if let Some((header, &(effect, prototype))) = rows.find(|(_, (_, prototype))| declares(prototype)) {
        return Some(LibcFunction { header, effect, prototype: prototype.into() });
    }
    let families = [(UNARY_MATH, "double"), (BINARY_MATH, "double, double")];
    let (_, parameters) = families.into_iter().find(|(names, _)| names.split(' ').any(|each| each == name))?;
    Some(LibcFunction { header: "math.h", effect: Effect::Pure, prototype: format!("double {name}({parameters})") })
}

pub struct Accessor {
    pub address: &'static str,
    pub stored: &'static str,
    pub result: &'static str,
    pub is_store: bool,
}

impl Accessor {
    /// By its C name, such as `longAtput` or `byteAtPointer`.
    pub fn named(name: &str) -> Option<Accessor> {
        let (reader, is_store) = name.strip_suffix("put").map_or((name, false), |reader| (reader, true));
        let find = |rows: &'static [(&str, &str, &str)], name| rows.iter().find(|row| row.0 == name);
        let of_pointer = find(OF_POINTERS, reader).or_else(|| find(OF_ADDRESSES, reader.strip_suffix("Pointer")?));
        let (address, &(_, stored, result)) =
            of_pointer.map(|row| ("char *", row)).or(find(OF_ADDRESSES, reader).map(|row| ("sqInt", row)))?;
        Some(Accessor { address, stored, result, is_store })
    }

    /// It copies bytes, so that no alignment or rule of aliasing matters.
    pub fn definition(&self, name: &str) -> String {
        let Accessor { address, stored, result, .. } = self;
        let text = match self.is_store {
            true => {
                format!("({address} address, {stored} value) {{\n    memcpy((void *)address, &value, sizeof value);")
            }
            false => format!(
                "({address} address) {{\n    {stored} value;\n    memcpy(&value, (void *)address, sizeof value);"
            ),
        };
        format!("SMELT_HELPER {result} {name}{text}\n    return value;\n}}").replace("* ", "*")
    }
}

impl Translator<'_> {
    /// A function that a header or the C file's prologue declares, and that never calls back.
    pub fn import(&mut self, name: &str, effect: Effect, signature: impl FnOnce(&mut Self) -> Signature) -> FunctionId {
        if let Some(&known) = self.imports.get(name) {
            return known;
        }
        let Signature { parameters, result, variadic } = signature(self);
        let mut function = Function { linkage: Linkage::Import, variadic, ..Function::new(name, result, Span::NONE) };
        parameters.into_iter().for_each(|ty| _ = function.add_parameter("", ty));
        let id = self.program.functions.push(function);
        self.file.effects.insert(name.into(), effect);
        self.imports.insert(name.into(), id);
        id
    }

    pub fn import_plain(&mut self, name: &str, effect: Effect, parameters: &[TypeId], result: TypeId) -> FunctionId {
        self.import(name, effect, |_| Signature { parameters: parameters.to_vec(), result, variadic: false })
    }

    pub fn import_libc(&mut self, name: &str) -> Option<FunctionId> {
        let LibcFunction { effect, prototype, .. } = libc_function(name)?;
        Some(self.import(name, effect, |this| {
            let declared = this.parse_declaration(&prototype).expect("libc's prototypes can be read");
            this.program.types.signature(declared.ty).expect("a prototype declares a function").clone()
        }))
    }
}
