//! The interpreter's loop.
//!
//! Invariant: it never recurses, collects or calls the embedder. For any of that it suspends its frame and answers a
//! [`Trap`], and an instruction that traps has changed nothing.

use super::Machine;
use super::address::Gone;
use super::bytecode::{Call, Op, Pc};
use super::collect::Holds;
use super::heap::{Heap, Role};
use super::lookups::Route;
use super::small::{Shortcut, SmallOperation};
use super::stack::{Fault, Frame, Stack, WINDOW};
use super::word::{self, Format, NIL, Word, block_of, offset_of, reference};
use smelt_tast::{Check, FunctionId, MessageId, Primitive, Program, TypeId, Types, fold};

/// A function whose callees had no bodies yet is compiled again after so many calls, when most do.
const HOT: u32 = 500;

pub enum Trap {
    Finished(Word),
    Fault(Fault),
    /// Make room for so many bytes, and run the instruction again.
    Room(u64),
    /// The function has no code, or the stack no room.
    Call(Call, FunctionId),
    Lookup(Call, MessageId, TypeId),
    Hot(FunctionId),
    Primitive(Call, Primitive),
    Reveal(Word, u32),
}

#[inline(always)]
fn window(registers: &mut [Word], base: usize) -> &mut [Word; WINDOW] {
    registers[base..].first_chunk_mut().expect("a frame is pushed only where it fits")
}

#[inline(always)]
fn is_kind_of(types: &Types, mut actual: TypeId, expected: TypeId) -> bool {
    // Not `Types::is_subtype`: a forged word may name no type.
    while actual != expected {
        let Some(supertype) = types.table.rows().get(actual.0 as usize).and_then(|ty| ty.supertype) else {
            return false;
        };
        actual = supertype;
    }
    true
}

#[cold]
fn failed(check: Check, message: &str) -> Trap {
    Trap::Fault(Fault::Check(check, message.into()))
}

#[cold]
fn bad_element(heap: &Heap, object: Word, checked: bool) -> Trap {
    if checked && object != NIL {
        return failed(Check::Bounds, Check::BOUNDS_MESSAGE);
    }
    Trap::Fault(heap.bad_reference(object))
}

impl Machine {
    /// Resumes the last frame.
    pub(super) fn interpret(&mut self, program: &Program) -> Trap {
        let (types, unused) = (&program.types, 64 - program.target.pointer_bits());
        let Machine { heap, code, lookups, heat, limits, stack: Stack { registers, frames }, .. } = self;
        let (ops, registers) = (&code.ops[..], &mut registers[..]);
        let (last_base, depth) = (registers.len() - WINDOW, limits.depth);
        let frame = frames.pop().expect("a call is running");
        let (mut base, mut steps) = (frame.base as usize, self.steps);
        let (mut rest, mut own) = (ops[frame.pc as usize..].iter(), window(registers, base));

        let trap = 'run: loop {
            macro_rules! r {
                ($register:expr) => {
                    own[$register as usize]
                };
            }
            /// That of the next instruction.
            macro_rules! pc {
                () => {
                    (ops.len() - rest.len()) as Pc
                };
            }
            macro_rules! go_to {
                ($target:expr) => {
                    rest = ops[$target as usize..].iter()
                };
            }
            macro_rules! float {
                ($register:expr) => {
                    f64::from_bits(r!($register))
                };
            }
            macro_rules! trap_unless {
                ($condition:expr, $trap:expr) => {
                    if !$condition {
                        std::hint::cold_path();
                        break 'run $trap;
                    }
                };
            }
            macro_rules! or_trap {
                ($option:expr, $trap:expr) => {
                    match $option {
                        Some(value) => value,
                        None => {
                            std::hint::cold_path();
                            break 'run $trap;
                        }
                    }
                };
            }
            /// An access through the ref in a register.
            macro_rules! through {
                ($base:expr, $access:expr) => {
                    or_trap!($access, Trap::Fault(heap.bad_reference(r!($base))))
                };
            }
            macro_rules! step {
                () => {
                    trap_unless!(steps != 0, Trap::Fault(Fault::Steps));
                    steps -= 1;
                };
            }
            macro_rules! jump_if {
                ($condition:expr, $target:expr) => {
                    if $condition {
                        let there = ops[$target as usize..].iter();
                        if there.as_slice().as_ptr() < rest.as_slice().as_ptr() {
                            step!();
                        }
                        rest = there;
                    }
                };
            }
            macro_rules! skip {
                ($count:expr) => {
                    rest = rest.as_slice()[$count as usize..].iter()
                };
            }
            macro_rules! small {
                ($operation:expr, $site:expr, $right:expr) => {
                    if let Some(result) = Shortcut::Arithmetic($operation).apply(r!($site.left), $right, unused) {
                        r!($site.to) = result;
                        skip!($site.skip)
                    }
                };
            }
            macro_rules! element_offset {
                ($at:expr, $format:expr) => {{
                    let (object, index) = (r!($at.object), r!($at.index));
                    trap_unless!(index < heap.block(object).detail.into(), bad_element(heap, object, $at.checked));
                    $at.start as usize + index as usize * $format.size()
                }};
            }
            macro_rules! load_element {
                ($to:expr, $at:expr, $format:expr) => {{
                    let offset = element_offset!($at, $format);
                    r!($to) = through!($at.object, heap.load(r!($at.object), offset, $format))
                }};
            }
            macro_rules! store_element {
                ($from:expr, $at:expr, $format:expr) => {{
                    let offset = element_offset!($at, $format);
                    through!($at.object, heap.store(r!($at.object), offset, $format, r!($from)))
                }};
            }
            macro_rules! allocate {
                ($role:expr, $ty:expr, $detail:expr, $size:expr) => {{
                    trap_unless!(heap.has_room($size as u64), Trap::Room($size as u64));
                    reference(heap.allocate($role, $ty, $detail, $size as usize), 0)
                }};
            }
            macro_rules! enter {
                ($call:expr, $function:expr) => {{
                    step!();
                    let callee_base = base + $call.window as usize;
                    let entry = or_trap!(code.entry($function), Trap::Call($call, $function));
                    trap_unless!(callee_base <= last_base && frames.len() < depth, Trap::Call($call, $function));
                    frames.push(Frame { pc: pc!(), base: base as u32, result: $call.to });
                    go_to!(entry);
                    base = callee_base;
                    own = window(registers, base);
                }};
            }
            macro_rules! apply {
                ($call:expr) => {{
                    let (call, closure) = ($call, heap.block(r!($call.window)));
                    trap_unless!(closure.role == Role::Closure, failed(Check::Nil, Check::NIL_MESSAGE));
                    let function = FunctionId(closure.detail);
                    enter!(call, function)
                }};
            }

            // A third of all instructions only fetch an operand, and a test for them is quicker than a jump by table.
            let op = loop {
                match *rest.next().expect("code ends with a jump or a return") {
                    Op::Constant { to, word } => r!(to) = word,
                    Op::Move { to, from } => r!(to) = r!(from),
                    Op::LoadWord { to, base, offset } => {
                        r!(to) = through!(base, heap.load(r!(base), offset as usize, Format::WORD))
                    }
                    ref other => break std::hint::black_box(other),
                }
            };
            match *op {
                Op::Constant { .. } | Op::Move { .. } | Op::LoadWord { .. } => unreachable!("these are done"),

                Op::Add { to, left, right, width } => r!(to) = width.wrap(r!(left).wrapping_add(r!(right))),
                Op::AddConstant { to, left, right, width } => {
                    r!(to) = width.wrap(r!(left).wrapping_add(right));
                    // A loop's test follows its step.
                    match rest.as_slice().first() {
                        Some(&Op::JumpIfLess { left, right, target }) => {
                            rest.next();
                            jump_if!((r!(left) as i64) < r!(right) as i64, target)
                        }
                        Some(&Op::JumpIfBelow { left, right, target }) => {
                            rest.next();
                            jump_if!(r!(left) < r!(right), target)
                        }
                        _ => {}
                    }
                }
                Op::Subtract { to, left, right, width } => r!(to) = width.wrap(r!(left).wrapping_sub(r!(right))),
                Op::Multiply { to, left, right, width } => r!(to) = width.wrap(r!(left).wrapping_mul(r!(right))),
                Op::MultiplyConstant { to, left, right, width } => r!(to) = width.wrap(r!(left).wrapping_mul(right)),
                Op::Divide { to, left, right, width, wants_remainder } => {
                    let (left, right) = (r!(left), r!(right));
                    trap_unless!(right != 0, misapplied(Primitive::Divide));
                    let quotient =
                        if width.signed { (left as i64).wrapping_div(right as i64) as u64 } else { left / right };
                    r!(to) = width.wrap(if wants_remainder {
                        left.wrapping_sub(quotient.wrapping_mul(right))
                    } else {
                        quotient
                    })
                }
                Op::And { to, left, right } => r!(to) = r!(left) & r!(right),
                Op::AndConstant { to, left, right } => r!(to) = r!(left) & right,
                Op::Or { to, left, right } => r!(to) = r!(left) | r!(right),
                Op::Xor { to, left, right } => r!(to) = r!(left) ^ r!(right),
                Op::ShiftLeftBy { to, from, count, width } => r!(to) = width.wrap(r!(from) << count),
                Op::ShiftRightBy { to, from, count, signed } => {
                    r!(to) = if signed { (r!(from) as i64 >> count) as u64 } else { r!(from) >> count }
                }
                Op::Wrap { to, from, width } => r!(to) = width.wrap(r!(from)),
                Op::AddFloat { to, left, right } => r!(to) = (float!(left) + float!(right)).to_bits(),
                Op::SubtractFloat { to, left, right } => r!(to) = (float!(left) - float!(right)).to_bits(),
                Op::MultiplyFloat { to, left, right } => r!(to) = (float!(left) * float!(right)).to_bits(),
                Op::DivideFloat { to, left, right } => r!(to) = (float!(left) / float!(right)).to_bits(),
                Op::Unary { to, from, primitive, scalar } => {
                    r!(to) = or_trap!(fold::unary(primitive, scalar, r!(from)), misapplied(primitive))
                }
                Op::Binary { to, left, right, primitive, scalar } => {
                    r!(to) = or_trap!(fold::binary(primitive, scalar, r!(left), r!(right)), misapplied(primitive))
                }
                Op::Convert { to, from, source, result } => r!(to) = fold::convert(source, result, r!(from)),
                Op::BitCast { to, from, source, result } => {
                    r!(to) = fold::from_memory(result, fold::to_memory(source, r!(from)))
                }

                Op::Jump { target } => jump_if!(true, target),
                Op::JumpIfEqual { left, right, target } => jump_if!(r!(left) == r!(right), target),
                Op::JumpIfNotEqual { left, right, target } => jump_if!(r!(left) != r!(right), target),
                Op::JumpIfLess { left, right, target } => jump_if!((r!(left) as i64) < r!(right) as i64, target),
                Op::JumpIfNotLess { left, right, target } => jump_if!(r!(left) as i64 >= r!(right) as i64, target),
                Op::JumpIfBelow { left, right, target } => jump_if!(r!(left) < r!(right), target),
                Op::JumpIfNotBelow { left, right, target } => jump_if!(r!(left) >= r!(right), target),
                Op::JumpIfIs { left, right, target } => jump_if!(r!(left) == right, target),
                Op::JumpIfIsNot { left, right, target } => jump_if!(r!(left) != right, target),
                Op::JumpIfUnder { left, right, target } => jump_if!((r!(left) as i64) < right, target),
                Op::JumpIfAtLeast { left, right, target } => jump_if!(r!(left) as i64 >= right, target),
                Op::JumpIfLessFloat { left, right, or_equal, sense, target } => {
                    let holds = if or_equal { float!(left) <= float!(right) } else { float!(left) < float!(right) };
                    jump_if!(holds == sense, target)
                }
                Op::JumpIfSumFits { left, right, width, sense, target } => {
                    jump_if!(width.holds_sum(r!(left), r!(right)) == sense, target)
                }
                Op::JumpIfSmall { value, sense, target } => jump_if!(word::is_small(r!(value)) == sense, target),
                Op::JumpIfKindOf { value, ty, sense, target } => {
                    jump_if!(is_kind_of(types, heap.type_of(r!(value)), ty) == sense, target)
                }
                Op::Switch { value, table } => go_to!(code.switches[table as usize].target(r!(value) as i64)),

                Op::AddSmall { site, right } => small!(SmallOperation::Add, site, r!(right)),
                Op::AddSmallConstant { site, right } => small!(SmallOperation::Add, site, right | 1),
                Op::SubtractSmall { site, right } => small!(SmallOperation::Subtract, site, r!(right)),
                Op::MultiplySmall { site, right } => small!(SmallOperation::Multiply, site, r!(right)),
                Op::RemainderSmall { site, right } => small!(SmallOperation::Remainder, site, r!(right)),
                Op::SmallArithmetic { site, right, operation } => small!(operation, site, r!(right)),
                Op::JumpIfSmallPair { left, right, orders, skip, target } => {
                    if word::is_small(r!(left) & r!(right)) {
                        skip!(skip);
                        jump_if!(orders.hold(r!(left) as i64, r!(right) as i64), target)
                    }
                }
                Op::JumpIfSmallAndConstant { left, right, orders, skip, target } => {
                    if word::is_small(r!(left)) {
                        skip!(skip);
                        jump_if!(orders.hold(word::small_value(r!(left)), right.into()), target)
                    }
                }

                Op::StoreWord { from, base, offset } => {
                    through!(base, heap.store(r!(base), offset as usize, Format::WORD, r!(from)))
                }
                Op::Load { to, base, offset, format } => {
                    r!(to) = through!(base, heap.load(r!(base), offset as usize, format))
                }
                Op::Store { from, base, offset, format } => {
                    through!(base, heap.store(r!(base), offset as usize, format, r!(from)))
                }
                Op::LoadElement { to, at, format } => load_element!(to, at, format),
                Op::LoadWordElement { to, at } => load_element!(to, at, Format::WORD),
                Op::LoadByteElement { to, at } => load_element!(to, at, Format::BYTE),
                Op::StoreElement { from, at, format } => store_element!(from, at, format),
                Op::StoreWordElement { from, at } => store_element!(from, at, Format::WORD),
                Op::StoreByteElement { from, at } => store_element!(from, at, Format::BYTE),
                Op::ElementRef { to, object, index, start, stride, checked } => {
                    trap_unless!(
                        r!(index) < heap.block(r!(object)).detail.into(),
                        bad_element(heap, r!(object), checked)
                    );
                    r!(to) = r!(object).wrapping_add(Word::from(start) + r!(index) * Word::from(stride))
                }
                Op::CopyElements { call } => {
                    steps = steps.saturating_sub(super::steps::of_bytes(r!(call.window + 5).saturating_mul(4)));
                    if let Err(short) = heap.copy_elements([1, 2, 3, 4, 5].map(|index| r!(call.window + index))) {
                        break Trap::Fault(heap.bad_reference(short));
                    }
                }
                Op::Index { to, base, index, stride } => {
                    let offset = offset_of(r!(base)) as i128 + i128::from(r!(index) as i64) * i128::from(stride);
                    r!(to) = reference(block_of(r!(base)), through!(base, u32::try_from(offset).ok()))
                }
                Op::Copy { destination, source, size } => {
                    if let Err(short) = heap.copy(r!(destination), r!(source), size as usize) {
                        break Trap::Fault(heap.bad_reference(short));
                    }
                }
                Op::AddressOf { to, from, alignment } => match heap.address_of(r!(from), alignment) {
                    Ok(address) => r!(to) = address,
                    Err(fault) => break Trap::Fault(fault),
                },
                Op::Length { to, object } => {
                    trap_unless!(r!(object) != NIL, failed(Check::Nil, Check::NIL_MESSAGE));
                    let block = word::object(r!(object)).map(|_| heap.block(r!(object)));
                    r!(to) = block.filter(|block| block.role == Role::Instance).map_or(0, |block| block.detail.into())
                }
                Op::EndScope { roots } => {
                    for root in code.roots(code.sites[pc!() as usize - 1].roots, roots) {
                        if root.holds == Holds::Variable {
                            heap.revoke(block_of(r!(root.register)), Gone::OutOfScope);
                        }
                    }
                }

                Op::LoadRaw { to, base, offset, format } => {
                    let address = r!(base).wrapping_add(offset.into());
                    let word = heap.bytes_at(address).and_then(|bytes| format.read(bytes));
                    r!(to) = or_trap!(word, Trap::Fault(heap.bad_pointer(address, format.size() as u64)))
                }
                Op::StoreRaw { from, base, offset, format } => {
                    let address = r!(base).wrapping_add(offset.into());
                    let done = heap.writable_bytes_at(address).and_then(|bytes| format.write(bytes, r!(from)));
                    or_trap!(done, Trap::Fault(heap.bad_pointer(address, format.size() as u64)))
                }
                Op::Offset { to, base, index, stride, width } => {
                    r!(to) = width.wrap(r!(base).wrapping_add(r!(index).wrapping_mul(stride.into())))
                }
                Op::Locate { to, base, offset } => {
                    let address = r!(base).wrapping_add(offset.into());
                    r!(to) = or_trap!(heap.locate(address), Trap::Fault(heap.bad_pointer(address, 1)))
                }

                Op::CheckNil { value } => trap_unless!(r!(value) != NIL, failed(Check::Nil, Check::NIL_MESSAGE)),
                Op::CheckIndex { index, length } => {
                    trap_unless!(r!(index) < length, failed(Check::Bounds, Check::BOUNDS_MESSAGE))
                }
                Op::CheckBox { value, ty } => {
                    let actual = heap.type_of(r!(value));
                    let actual = if matches!(actual, TypeId::TRUE | TypeId::FALSE) { TypeId::BOOLEAN } else { actual };
                    trap_unless!(actual == ty, failed(Check::Cast, &Check::cast_message(&types[ty].name)))
                }
                Op::CheckKindOf { value, ty } => {
                    let fits = r!(value) == NIL || is_kind_of(types, heap.type_of(r!(value)), ty);
                    trap_unless!(fits, failed(Check::Cast, &Check::cast_message(&types[ty].name)))
                }

                Op::NewVariable { to, ty, size } => r!(to) = allocate!(Role::Variable, ty, 0, size),
                Op::Duplicate { to, from, ty, size } => {
                    let copy = allocate!(Role::Variable, ty, 0, size);
                    through!(from, heap.copy(copy, r!(from), size as usize).ok());
                    r!(to) = copy
                }
                Op::New { to, class, size } => r!(to) = allocate!(Role::Instance, class, 0, size),
                Op::NewWithElements { to, class, length } => {
                    let size = heap.shapes.instances.known(class).map_or(0, |shape| shape.size_with(r!(length)));
                    let fits = r!(length).max(size) < u32::MAX.into();
                    trap_unless!(fits, Trap::Fault(Fault::OutOfMemory));
                    r!(to) = allocate!(Role::Instance, class, r!(length) as u32, size)
                }
                Op::NewClosure { call, ty, function } => {
                    let closure = allocate!(Role::Closure, ty, function.0, call.count as usize * 8);
                    for index in 0..call.count {
                        heap.store(closure, index as usize * 8, Format::WORD, r!(call.window + 1 + index));
                    }
                    r!(call.to) = closure
                }
                Op::Box { to, from, ty, format } => {
                    trap_unless!(heap.has_room(8), Trap::Room(8));
                    r!(to) = heap.boxed(ty, format, r!(from))
                }
                Op::BoxAggregate { to, from } => {
                    through!(from, heap.blocks.get_mut(block_of(r!(from)) as usize)).role = Role::Boxed;
                    r!(to) = r!(from)
                }
                Op::Unbox { to, from, format } => r!(to) = through!(from, heap.unboxed(format, r!(from))),
                Op::SmallInteger { to, from } => r!(to) = word::small_integer(r!(from) as i64),

                Op::Call { call, function } => enter!(call, function),
                Op::ApplyClosure { call } => apply!(call),
                Op::ApplyPointer { call } => {
                    let function = or_trap!(heap.function_at(r!(call.window)), no_function(r!(call.window)));
                    enter!(call, function)
                }
                Op::Send { call, message, is_dropped } => {
                    let receiver = heap.type_of(r!(call.window + 1));
                    let method = or_trap!(lookups.find((message, receiver)), Trap::Lookup(call, message, receiver));
                    match method.route {
                        Route::Integers { shortcut, is_managed: true }
                            if let Some(result) = shortcut.apply(r!(call.window + 1), r!(call.window + 2), unused) =>
                        {
                            r!(call.to) = result
                        }
                        Route::Field { offset }
                            if let Some(value) = heap.load(r!(call.window + 1), offset.into(), Format::WORD) =>
                        {
                            r!(call.to) = value
                        }
                        Route::Closure { boxes } if is_dropped || !boxes => {
                            apply!(Call { to: call.to, window: call.window + 1, count: call.count - 1 })
                        }
                        _ => enter!(call, method.function),
                    }
                }
                Op::Return { from } => {
                    let (value, caller) = (r!(from), frames.pop().expect("every function has a caller"));
                    go_to!(caller.pc);
                    base = caller.base as usize;
                    own = window(registers, base);
                    r!(caller.result) = value
                }
                Op::Warm { function } => {
                    let calls = &mut heat[function.0 as usize];
                    *calls = calls.saturating_add(1);
                    trap_unless!(*calls != HOT, Trap::Hot(function))
                }

                Op::Primitive { call, primitive } => break Trap::Primitive(call, primitive),
                Op::Reveal { object, field } => break Trap::Reveal(r!(object), field),
                Op::Fail { fault } => break Trap::Fault(code.faults[fault as usize].clone()),
                Op::Finish => break Trap::Finished(r!(0)),
            }
        };
        frames.push(Frame { pc: (ops.len() - rest.len()) as Pc, base: base as u32, result: 0 });
        self.steps = steps;
        trap
    }
}

/// `fold` has no answer.
#[cold]
fn misapplied(primitive: Primitive) -> Trap {
    Trap::Fault(Fault::invalid(match primitive {
        Primitive::Divide | Primitive::Remainder => Check::DIVISION_MESSAGE.into(),
        _ => format!("the primitive `{}` does not take this type", primitive.info().name),
    }))
}

#[cold]
fn no_function(address: u64) -> Trap {
    let what = if address == 0 { "a null pointer" } else { "a pointer that leads to no function" };
    Trap::Fault(Fault::invalid(format!("call of {what}")))
}
