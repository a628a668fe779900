//! The interpreter's loop.
//!
//! Invariant: it never recurses, collects or calls the embedder. For any of that it suspends its frame and answers a
//! [`Trap`], and an instruction that traps has changed nothing.

use super::Machine;
use super::address::Gone;
use super::bytecode::{Call, Op, Pc, Shortcut};
use super::collect::Holds;
use super::heap::{Heap, Role};
use super::lookups::Route;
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
        let (mut pc, mut base, mut steps) = (frame.pc as usize, frame.base as usize, self.steps);
        let mut own = window(registers, base);

        let trap = 'run: loop {
            macro_rules! r {
                ($register:expr) => {
                    own[$register as usize]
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
                        if ($target as usize) < pc {
                            step!();
                        }
                        pc = $target as usize;
                    }
                };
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
                    frames.push(Frame { pc: pc as Pc, base: base as u32, result: $call.to });
                    (pc, base) = (entry as usize, callee_base);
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

            let op = &ops[pc];
            pc += 1;
            match *op {
                Op::Constant { to, word } => r!(to) = word,
                Op::Move { to, from } => r!(to) = r!(from),

                Op::Add { to, left, right, width } => r!(to) = width.wrap(r!(left).wrapping_add(r!(right))),
                Op::AddConstant { to, left, right, width } => r!(to) = width.wrap(r!(left).wrapping_add(right)),
                Op::Subtract { to, left, right, width } => r!(to) = width.wrap(r!(left).wrapping_sub(r!(right))),
                Op::Multiply { to, left, right, width } => r!(to) = width.wrap(r!(left).wrapping_mul(r!(right))),
                Op::MultiplyConstant { to, left, right, width } => r!(to) = width.wrap(r!(left).wrapping_mul(right)),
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
                Op::JumpIfSmall { value, sense, target } => jump_if!(word::is_small(r!(value)) == sense, target),
                Op::JumpIfKindOf { value, ty, sense, target } => {
                    jump_if!(is_kind_of(types, heap.type_of(r!(value)), ty) == sense, target)
                }
                Op::Switch { value, table } => pc = code.switches[table as usize].target(r!(value) as i64) as usize,

                Op::SmallArithmetic { to, left, right, operation, unused, skip } => {
                    if let Some(result) = Shortcut::Arithmetic(operation).apply(r!(left), r!(right), unused) {
                        r!(to) = result;
                        pc += skip as usize;
                    }
                }
                Op::AddSmallConstant { to, left, right, unused, skip } => {
                    if word::is_small(r!(left))
                        && let Some(result) = (r!(left) as i64).checked_add(right)
                        && result << unused >> unused == result
                    {
                        r!(to) = result as Word;
                        pc += skip as usize;
                    }
                }
                Op::JumpIfSmallPair { left, right, orders, skip, target } => {
                    if word::is_small(r!(left) & r!(right)) {
                        pc += skip as usize;
                        jump_if!(orders.hold(r!(left) as i64, r!(right) as i64), target)
                    }
                }
                Op::JumpIfSmallAndConstant { left, right, orders, skip, target } => {
                    if word::is_small(r!(left)) {
                        pc += skip as usize;
                        jump_if!(orders.hold(word::small_value(r!(left)), right.into()), target)
                    }
                }

                Op::LoadWord { to, base, offset } => {
                    r!(to) = through!(base, heap.load(r!(base), offset as usize, Format::WORD))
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
                Op::LoadElement { to, object, index, start, format, checked } => {
                    let (block, index) = (heap.block(r!(object)), r!(index));
                    trap_unless!(index < block.detail.into(), bad_element(heap, r!(object), checked));
                    let bytes = block.bytes.get(start as usize + index as usize * format.size()..);
                    r!(to) = through!(object, bytes.and_then(|bytes| format.read(bytes)))
                }
                Op::StoreElement { from, object, index, start, format, checked } => {
                    let (length, index) = (heap.block(r!(object)).detail, r!(index));
                    trap_unless!(index < length.into(), bad_element(heap, r!(object), checked));
                    let offset = start as usize + index as usize * format.size();
                    through!(object, heap.store(r!(object), offset, format, r!(from)))
                }
                Op::ElementRef { to, object, index, start, stride, checked } => {
                    trap_unless!(
                        r!(index) < heap.block(r!(object)).detail.into(),
                        bad_element(heap, r!(object), checked)
                    );
                    r!(to) = r!(object).wrapping_add(Word::from(start) + r!(index) * Word::from(stride))
                }
                Op::CopyElements { call } => {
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
                    for root in code.roots(code.sites[pc - 1].roots, roots) {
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
                        Route::Closure { boxes } if is_dropped || !boxes => {
                            apply!(Call { to: call.to, window: call.window + 1, count: call.count - 1 })
                        }
                        _ => enter!(call, method.function),
                    }
                }
                Op::Return { from } => {
                    let (value, caller) = (r!(from), frames.pop().expect("every function has a caller"));
                    (pc, base) = (caller.pc as usize, caller.base as usize);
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
        frames.push(Frame { pc: pc as Pc, base: base as u32, result: 0 });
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
