//! The table of primitives: what the evaluator and the back ends implement, and the library builds on.

use serde::{Deserialize, Serialize};

macro_rules! primitives {
    ($($(#[$doc:meta])* $variant:ident $name:literal ($($parameter:ident),*) $result:ident $effect:ident;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum Primitive {
            $($(#[$doc])* $variant,)*
        }

        /// In the order of [`Primitive`].
        pub const PRIMITIVES: &[PrimitiveInfo] = &[$(PrimitiveInfo {
            primitive: Primitive::$variant,
            name: $name,
            parameters: &[$(Operand::$parameter),*],
            result: Operand::$result,
            effect: Effect::$effect,
        }),*];
    };
}

pub struct PrimitiveInfo {
    pub primitive: Primitive,
    /// The library calls it as `__name(...)`.
    pub name: &'static str,
    pub parameters: &'static [Operand],
    pub result: Operand,
    pub effect: Effect,
}

/// The type of a primitive's argument or result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// Whatever the expression has.
    Free,
    /// That of the first argument.
    Same,
    /// What the first argument points at.
    Pointee,
    /// Any integer type.
    Count,
    /// Any managed type; as a result, `AnyValue` or what the front end knows it to be.
    Managed,
    /// Any number of further arguments.
    Rest,
    Boolean,
    Size,
    IntPointer,
    Integer,
    CString,
    Void,
    Never,
}

/// The most that a primitive does. Each implies those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    Pure,
    Reads,
    Writes,
    /// It may allocate, and so move objects.
    Collects,
    /// It may run any code, and unwind.
    Anything,
}

primitives! {
    // On scalars. Integers wrap; floats are IEEE, never fused or widened.
    Add "add" (Free, Same) Same Pure;
    Subtract "subtract" (Free, Same) Same Pure;
    Multiply "multiply" (Free, Same) Same Pure;
    /// Truncates, and minimum / -1 wraps. An integer divisor is not 0: a `Fail` comes first.
    Divide "divide" (Free, Same) Same Pure;
    /// Integers only, likewise. It has the dividend's sign.
    Remainder "remainder" (Free, Same) Same Pure;
    Negate "negate" (Free) Same Pure;
    /// The result is known to fit, as for a loop's counter.
    AddExact "addExact" (Free, Same) Same Pure;
    SubtractExact "subtractExact" (Free, Same) Same Pure;
    AddOverflows "addOverflows" (Free, Same) Boolean Pure;
    SubtractOverflows "subtractOverflows" (Free, Same) Boolean Pure;
    MultiplyOverflows "multiplyOverflows" (Free, Same) Boolean Pure;
    MultiplyHigh "multiplyHigh" (Free, Same) Same Pure;
    /// These four also take Booleans.
    And "and" (Free, Same) Same Pure;
    Or "or" (Free, Same) Same Pure;
    Xor "xor" (Free, Same) Same Pure;
    Not "not" (Free) Same Pure;
    /// The count acts modulo 64 for a 64-bit type, and modulo 32 for the others.
    ShiftLeft "shiftLeft" (Free, Count) Same Pure;
    /// Arithmetic if the type is signed.
    ShiftRight "shiftRight" (Free, Count) Same Pure;
    /// The count acts modulo the width.
    RotateLeft "rotateLeft" (Free, Count) Same Pure;
    CountOnes "countOnes" (Free) Same Pure;
    /// Of 0, the width.
    LeadingZeros "leadingZeros" (Free) Same Pure;
    TrailingZeros "trailingZeros" (Free) Same Pure;
    SwapBytes "swapBytes" (Free) Same Pure;
    SquareRoot "squareRoot" (Free) Same Pure;
    /// Comparisons also take pointers.
    Equal "equal" (Free, Same) Boolean Pure;
    NotEqual "notEqual" (Free, Same) Boolean Pure;
    Less "less" (Free, Same) Boolean Pure;
    LessOrEqual "lessOrEqual" (Free, Same) Boolean Pure;
    Greater "greater" (Free, Same) Boolean Pure;
    GreaterOrEqual "greaterOrEqual" (Free, Same) Boolean Pure;
    /// Between scalars, but not to `Boolean`. Integers wrap; a float truncates and saturates, and NaN gives 0.
    Convert "convert" (Free) Free Pure;
    /// The same bytes as another unmanaged type of the same size: scalars, any pointers, or aggregates.
    BitCast "bitCast" (Free) Free Pure;

    // On raw memory.
    /// A pointer moved by so many elements.
    Offset "offset" (Free, Count) Same Pure;
    /// The first pointer less the second, in elements.
    Distance "distance" (Free, Same) IntPointer Pure;
    LoadUnaligned "loadUnaligned" (Free) Pointee Reads;
    StoreUnaligned "storeUnaligned" (Free, Pointee) Void Writes;
    /// Atomics are sequentially consistent, on integers and pointers.
    AtomicLoad "atomicLoad" (Free) Pointee Writes;
    AtomicStore "atomicStore" (Free, Pointee) Void Writes;
    /// Stores the last argument if it finds the second, and answers whether it did.
    CompareAndSwap "compareAndSwap" (Free, Pointee, Pointee) Boolean Writes;
    Fence "fence" () Void Writes;
    /// Whether a ref's place stays where it is: it lies outside the heap, in a local, or in a pinned object.
    StaysPut "staysPut" (Free) Boolean Reads;

    // On managed values.
    /// Whether two are the same word. Equal boxes may or may not be.
    Identical "identical" (Managed, Managed) Boolean Pure;
    /// The number of elements of an object that is not nil.
    Length "length" (Managed) Size Pure;
    /// The type object of the run-time type.
    TypeOf "typeOf" (Managed) Managed Pure;
    /// Of an instance or a closure: see `next_identity_hash`.
    IdentityHash "identityHash" (Managed) Size Writes;
    /// A shallow copy of an instance or a closure, with no identity hash yet.
    Clone "clone" (Managed) Same Collects;
    /// Destination, its start, source, its start, count. Unchecked; the element types agree; the runs may overlap.
    CopyElements "copyElements" (Managed, Size, Managed, Size, Size) Void Writes;
    /// Unchecked, both ways: see `Target::small_integers`.
    SmallValue "smallValue" (Managed) IntPointer Pure;
    SmallInteger "smallInteger" (IntPointer) Integer Pure;

    // On the collector.
    /// A full collection.
    Collect "collect" () Void Collects;
    /// Keeps an instance alive and in place, though this call may first move it. Pins nest.
    Pin "pin" (Managed) Void Collects;
    Unpin "unpin" (Managed) Void Writes;
    /// Holds the second argument, and queues it once a collection has found the first dead.
    WatchDeath "watchDeath" (Managed, Managed) Void Writes;
    /// Takes the next from that queue, or answers nil.
    NextDead "nextDead" () Managed Writes;
    /// A number other than 0 that keeps a value alive, for C to hold.
    NewHandle "newHandle" (Managed) Size Writes;
    /// nil for a number that is no handle.
    HandleValue "handleValue" (Size) Managed Reads;
    FreeHandle "freeHandle" (Size) Void Writes;
    /// Gives a fresh copy of a lifted closure code of its own, through C if the flag says so. It answers null, or why
    /// it could not. Only a traced program runs it: see `staging`.
    CompileCode "compileCode" (Managed, Boolean) CString Collects;

    // Control.
    /// Goes to the landing of the innermost running `Try`. There always is one.
    Unwind "unwind" () Never Anything;
    /// As `Sources::position` spells it, the place in the user's own code that is running.
    Position "position" () CString Reads;
    /// Ends the program for an uncaught error, with status 1. It takes the message, its length and the position.
    Abort "abort" (CString, Size, CString) Never Writes;

    // Tracing removes the rest.
    /// True in the evaluator and false in a traced program, which drops the arm of an `If` that it guards.
    HasCompiler "hasCompiler" () Boolean Pure;
    /// Whether the program is compiled through C. It is the whole condition of an `If`, of which one arm is traced.
    ThroughC "throughC" () Boolean Pure;
    /// Asks the front end. The first argument is a constant that names the service.
    Compiler "compiler" (Size, Rest) Free Anything;
    /// Receiver, selector and arguments, all managed: a dynamic send.
    Perform "perform" (Managed, Managed, Rest) Managed Anything;
    /// An `Array` of all the symbols in the image. Whoever asks can name any selector.
    ImageSymbols "imageSymbols" () Managed Pure;
}

impl Primitive {
    pub fn info(self) -> &'static PrimitiveInfo {
        &PRIMITIVES[self as usize]
    }

    pub fn named(name: &str) -> Option<Primitive> {
        PRIMITIVES.iter().find(|info| info.name == name).map(|info| info.primitive)
    }
}

/// The kinds of failed check. The library turns each number into an exception class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[repr(u8)]
pub enum Check {
    Other = 0,
    Nil = 1,
    Bounds = 2,
    Cast = 3,
    Division = 4,
}

impl Check {
    pub const NIL_MESSAGE: &str = "nil was used where an object is needed";
    pub const BOUNDS_MESSAGE: &str = "index out of bounds";
    pub const DIVISION_MESSAGE: &str = "division by zero";

    pub fn cast_message(expected: &str) -> String {
        format!("expected a value of type {expected}")
    }
}
