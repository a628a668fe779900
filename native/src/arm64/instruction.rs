//! AArch64's instructions, as far as Smelt uses them. All are in ARMv8.0.
//!
//! A register's class says whether a `Width` means `w` and `x`, or `s` and `d`.

use crate::assembly::Label;
use crate::mir::{Register, Role};
use crate::module::SymbolId;
use serde::{Deserialize, Serialize};

/// The encoding 31 means one of these two, as each operand of each instruction decides.
pub const ZERO: Register = Register::integer(31);
pub const SP: Register = Register::integer(63);
pub const FRAME_POINTER: Register = Register::integer(29);
pub const LINK: Register = Register::integer(30);
/// These are never allocated, so an expansion may use them.
pub const SCRATCH: Register = Register::integer(16);
pub const SECOND_SCRATCH: Register = Register::integer(17);
pub const VECTOR_SCRATCH: Register = Register::float(31);

/// Each variant is spelt as its mnemonic, and numbered by the bits that it sets.
macro_rules! opcodes {
    ($($(#[$note:meta])* $name:ident { $($variant:ident = $bits:expr),+ $(,)? })+) => {$(
        $(#[$note])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[repr(u32)]
        pub enum $name { $($variant = $bits),+ }

        impl $name {
            pub const ALL: &[$name] = &[$($name::$variant),+];
        }
    )+};
}

opcodes! {
    Width { W = 0, X = 1 }
    Shift { Lsl = 0, Lsr = 1, Asr = 2 }
    Extend { Uxtb = 0, Uxth = 1, Uxtw = 2, Uxtx = 3, Sxtb = 4, Sxth = 5, Sxtw = 6 }
    /// Each is next to its opposite.
    Flags { Eq = 0, Ne = 1, Hs = 2, Lo = 3, Mi = 4, Pl = 5, Vs = 6, Vc = 7, Hi = 8, Ls = 9, Ge = 10, Lt = 11, Gt = 12, Le = 13 }
    Arithmetic { Add = 0x0100_0000, Adds = 0x2100_0000, Sub = 0x4100_0000, Subs = 0x6100_0000 }
    /// The last three complement their right operand, which is then no immediate.
    Logical {
        And = 0, Orr = 0x2000_0000, Eor = 0x4000_0000, Ands = 0x6000_0000,
        Bic = 0x0020_0000, Orn = 0x2020_0000, Eon = 0x4020_0000,
    }
    MoveWide { Movn = 0x1280_0000, Movz = 0x5280_0000, Movk = 0x7280_0000 }
    Unary { Rbit = 0x5ac0_0000, Rev = 0x5ac0_0800, Clz = 0x5ac0_1000, Fneg = 0x1e21_4000, Fsqrt = 0x1e21_c000 }
    /// The high halves of products are only of `X`.
    Binary {
        Udiv = 0x1ac0_0800, Sdiv = 0x1ac0_0c00, Smulh = 0x9b40_7c00, Umulh = 0x9bc0_7c00,
        Lsl = 0x1ac0_2000, Lsr = 0x1ac0_2400, Asr = 0x1ac0_2800, Ror = 0x1ac0_2c00,
        Fmul = 0x1e20_0800, Fdiv = 0x1e20_1800, Fadd = 0x1e20_2800, Fsub = 0x1e20_3800,
    }
    /// The long ones make an `X` of factors that are `W`.
    Multiply { Madd = 0x1b00_0000, Msub = 0x1b00_8000, Smaddl = 0x9b20_0000, Umaddl = 0x9ba0_0000 }
    Select { Csel = 0x1a80_0000, Csinc = 0x1a80_0400, Fcsel = 0x1e20_0c00 }
    Convert { Scvtf = 0x1e22_0000, Fcvtzs = 0x1e38_0000, Fcvt = 0x1e22_4000 }
    /// `Stlxr` leaves its status in `SECOND_SCRATCH`.
    Ordered { Ldar = 0x08df_fc00, Stlr = 0x089f_fc00, Ldaxr = 0x085f_fc00, Stlxr = 0x0811_fc00 }
    Transfer { Store = 0, Load = 1, LoadSignedX = 2, LoadSignedW = 3 }
    Indexing { After = 1, Plain = 2, Before = 3 }
    /// What a pair of `adrp` and `add` or `ldr` finds: a symbol, its entry in the table, or its thread-local descriptor.
    Reach { Direct = 0, Table = 1, Thread = 2 }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Operand {
    /// Arithmetic takes 12 bits, which may lie 12 bits up. Logic takes what `logical_immediate` does.
    Immediate(u64),
    Shifted(Register, Shift, u8),
    /// Only in arithmetic, and shifted left by 4 at most.
    Extended(Register, Extend, u8),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Address {
    /// One that `offset_fits`.
    Offset(Register, i32),
    /// The index is 32 or 64 bits, and may be scaled by the size of the access.
    Indexed { base: Register, index: Register, extend: Extend, scaled: bool },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Test {
    Flags(Flags),
    Zero { width: Width, register: Register, is_zero: bool },
    Bit { register: Register, bit: u8, is_zero: bool },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Instruction {
    Arithmetic {
        op: Arithmetic,
        width: Width,
        to: Register,
        left: Register,
        right: Operand,
    },
    Logical {
        op: Logical,
        width: Width,
        to: Register,
        left: Register,
        right: Operand,
    },
    MoveWide {
        op: MoveWide,
        width: Width,
        to: Register,
        half: u16,
        shift: u8,
    },
    /// Between registers of any classes. It is never of `SP`.
    Move {
        width: Width,
        to: Register,
        from: Register,
    },
    /// The byte is from `float_immediate`.
    MoveFloat {
        width: Width,
        to: Register,
        byte: u8,
    },
    Unary {
        op: Unary,
        width: Width,
        to: Register,
        from: Register,
    },
    Binary {
        op: Binary,
        width: Width,
        to: Register,
        left: Register,
        right: Register,
    },
    Multiply {
        op: Multiply,
        width: Width,
        to: Register,
        left: Register,
        right: Register,
        addend: Register,
    },
    /// Extends the `length` bits that start at `low`.
    Extract {
        signed: bool,
        width: Width,
        to: Register,
        from: Register,
        low: u8,
        length: u8,
    },
    /// Extends the lowest `length` bits, and shifts them up to `low`, which is not 0.
    Deposit {
        signed: bool,
        width: Width,
        to: Register,
        from: Register,
        low: u8,
        length: u8,
    },
    RotateRight {
        width: Width,
        to: Register,
        from: Register,
        count: u8,
    },
    Select {
        op: Select,
        width: Width,
        to: Register,
        yes: Register,
        no: Register,
        flags: Flags,
    },
    Convert {
        op: Convert,
        to: (Register, Width),
        from: (Register, Width),
    },
    /// With no right operand, against 0.
    CompareFloats {
        width: Width,
        left: Register,
        right: Option<Register>,
    },
    /// Counts the ones in each byte of `VECTOR_SCRATCH`.
    CountInBytes,
    /// Adds its eight bytes.
    AddBytes,

    /// Of 1 to 8 bytes, or of 4 to 16 for a float register.
    Transfer {
        kind: Transfer,
        bytes: u8,
        register: Register,
        address: Address,
    },
    /// Of 8 bytes each.
    Pair {
        load: bool,
        first: Register,
        second: Register,
        base: Register,
        offset: i32,
        indexing: Indexing,
    },
    Ordered {
        op: Ordered,
        bytes: u8,
        register: Register,
        base: Register,
    },
    Barrier,

    Page {
        reach: Reach,
        to: Register,
        symbol: SymbolId,
        offset: i32,
    },
    /// Directly, or for ELF's descriptor.
    AddInPage {
        reach: Reach,
        to: Register,
        page: Register,
        symbol: SymbolId,
        offset: i32,
    },
    /// From the table, or for a descriptor.
    LoadInPage {
        reach: Reach,
        to: Register,
        page: Register,
        symbol: SymbolId,
    },
    /// The `blr` that asks ELF's descriptor for an offset.
    CallDescriptor {
        resolver: Register,
        symbol: SymbolId,
    },
    ThreadPointer(Register),
    /// A label's address, or the float that lies there. The far form uses both scratch registers.
    Label {
        load: Option<Width>,
        to: Register,
        label: Label,
        far: bool,
    },

    /// The far form skips over a jump.
    Branch {
        test: Test,
        label: Label,
        far: bool,
    },
    Jump(Label),
    JumpTo(Register),
    Call(SymbolId),
    CallTo(Register),
    Return,
    Trap,
}

impl Width {
    pub fn of_bytes(bytes: u8) -> Width {
        if bytes > 4 { Width::X } else { Width::W }
    }

    pub fn bits(self) -> u8 {
        32 << self as u8
    }

    /// The bits of a constant that an operation of this width sees.
    pub fn wrap(self, bits: i64) -> u64 {
        bits as u64 & u64::MAX >> (64 - self.bits())
    }
}

impl Extend {
    pub fn of(bits: u8, signed: bool) -> Extend {
        Extend::ALL[bits.ilog2() as usize - 3 + 4 * usize::from(signed)]
    }
}

impl Flags {
    pub fn opposite(self) -> Flags {
        Flags::ALL[self as usize ^ 1]
    }
}

impl Operand {
    pub fn plain(register: Register) -> Operand {
        Operand::Shifted(register, Shift::Lsl, 0)
    }
}

impl Test {
    pub fn opposite(self) -> Test {
        match self {
            Test::Flags(flags) => Test::Flags(flags.opposite()),
            Test::Zero { width, register, is_zero } => Test::Zero { width, register, is_zero: !is_zero },
            Test::Bit { register, bit, is_zero } => Test::Bit { register, bit, is_zero: !is_zero },
        }
    }
}

impl Transfer {
    pub fn role(self) -> Role {
        if self == Transfer::Store { Role::Use } else { Role::Define }
    }
}

impl Instruction {
    /// Those that are made only after allocation have none to visit.
    pub fn each_register(&mut self, mut visit: impl FnMut(&mut Register, Role)) {
        use Instruction::*;
        let (to, uses): (_, [Option<&mut Register>; 3]) = match self {
            Arithmetic { to, left, right, .. } | Logical { to, left, right, .. } => match right {
                Operand::Immediate(_) => (Some(to), [Some(left), None, None]),
                Operand::Shifted(right, ..) | Operand::Extended(right, ..) => {
                    (Some(to), [Some(left), Some(right), None])
                }
            },
            MoveFloat { to, .. } | Page { to, .. } => (Some(to), [None, None, None]),
            Move { to, from, .. }
            | Unary { to, from, .. }
            | Extract { to, from, .. }
            | Deposit { to, from, .. }
            | RotateRight { to, from, .. }
            | Convert { to: (to, _), from: (from, _), .. }
            | AddInPage { to, page: from, .. }
            | LoadInPage { to, page: from, .. } => (Some(to), [Some(from), None, None]),
            Binary { to, left, right, .. } | Select { to, yes: left, no: right, .. } => {
                (Some(to), [Some(left), Some(right), None])
            }
            Multiply { to, left, right, addend, .. } => (Some(to), [Some(left), Some(right), Some(addend)]),
            CompareFloats { left, right, .. } => (None, [Some(left), right.as_mut(), None]),
            Transfer { kind, register, address, .. } => {
                let (base, index) = match address {
                    Address::Offset(base, _) => (Some(base), None),
                    Address::Indexed { base, index, .. } => (Some(base), Some(index)),
                };
                match kind {
                    self::Transfer::Store => (None, [base, index, Some(register)]),
                    _ => (Some(register), [base, index, None]),
                }
            }
            Ordered { op: self::Ordered::Ldar, register, base, .. } => (Some(register), [Some(base), None, None]),
            Ordered { op: self::Ordered::Stlr, register, base, .. } => (None, [Some(base), Some(register), None]),
            _ => return,
        };
        uses.into_iter().flatten().for_each(|register| visit(register, Role::Use));
        to.into_iter().for_each(|register| visit(register, Role::Define));
    }
}
