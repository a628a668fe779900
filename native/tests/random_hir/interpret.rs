//! Runs HIR, with the optimiser's folding for its arithmetic. An address is an index of the memory.

use smelt_native::hir::passes::fold::{fold, taken_edge};
use smelt_native::hir::{Access, BlockId, End, Function, Op, Type, ValueId};
use smelt_native::module::Module;

/// Calls the last function, and answers the module's only datum.
pub fn run(module: &Module, functions: &[Function]) -> Vec<u8> {
    let mut memory = module.data[0].bytes.clone();
    call(functions, functions.last().unwrap(), &mut memory, Vec::new());
    memory
}

fn call(functions: &[Function], function: &Function, memory: &mut Vec<u8>, mut passed: Vec<i64>) -> Vec<i64> {
    let frame = memory.len();
    memory.resize(frame + function.slots.rows().iter().map(|slot| slot.size as usize).sum::<usize>(), 0);
    let constant = |op: &Op| match *op {
        Op::Constant(bits) => bits,
        Op::Symbol(_, offset) => offset.into(),
        Op::Slot(_) => frame as i64,
        _ => 0,
    };
    let mut values: Vec<i64> = function.values.rows().iter().map(|value| constant(&value.op)).collect();
    let mut block = &function.blocks[BlockId::ENTRY];
    loop {
        block.parameters.iter().zip(&passed).for_each(|(parameter, &bits)| values[parameter.0 as usize] = bits);
        for &id in &block.body {
            let (op, ty) = (&function.values[id].op, function.values[id].ty);
            let get = |value: ValueId| values[value.0 as usize];
            let place = |access: Access| (get(access.address) + i64::from(access.offset)) as usize;
            let result = match *op {
                Op::Load(access) => ty.wrap(read(memory, place(access), access)),
                Op::Store(access, value) => write(memory, place(access), access, get(value)),
                Op::CompareAndSwap(access, expected, new) => {
                    let found = (read(memory, place(access), access) ^ get(expected)) << (64 - 8 * access.bytes) == 0;
                    found.then(|| write(memory, place(access), access, get(new)));
                    found.into()
                }
                Op::Copy { to, from, size } => {
                    memory.copy_within(get(from) as usize..get(from) as usize + size as usize, get(to) as usize);
                    0
                }
                Op::Zero { to, size } => {
                    memory[get(to) as usize..][..size as usize].fill(0);
                    0
                }
                Op::Fence => 0,
                Op::Call(ref site) => {
                    let Op::Symbol(symbol, _) = function.values[site.callee].op else { unreachable!() };
                    let callee = functions.iter().find(|callee| callee.symbol == symbol).unwrap();
                    let results = call(functions, callee, memory, site.arguments.iter().copied().map(get).collect());
                    site.results.iter().zip(results).for_each(|(result, bits)| values[result.0 as usize] = bits);
                    0
                }
                // Folding declines to make a NaN. Nothing observes the bits of one.
                _ => fold(function, op, ty, |operand| Some(get(operand))).unwrap_or_else(|| {
                    assert!(matches!(ty, Type::F32 | Type::F64), "{op:?} has no value");
                    -1
                }),
            };
            values[id.0 as usize] = result;
        }
        let get = |value: &ValueId| values[value.0 as usize];
        if let End::Return(results) = &block.end {
            memory.truncate(frame);
            return results.iter().map(get).collect();
        }
        let edge = &block.end.edges()[taken_edge(&block.end, |value| Some(get(&value))).unwrap()];
        (passed, block) = (edge.arguments.iter().map(get).collect(), &function.blocks[edge.to]);
    }
}

fn read(memory: &[u8], place: usize, access: Access) -> i64 {
    let bytes = &memory[place..][..access.bytes.into()];
    let sign = if access.signed && bytes[bytes.len() - 1] >= 0x80 { -1 } else { 0 };
    bytes.iter().rev().fold(sign, |bits, &byte| bits << 8 | i64::from(byte))
}

fn write(memory: &mut [u8], place: usize, access: Access, bits: i64) -> i64 {
    memory[place..][..access.bytes.into()].copy_from_slice(&bits.to_le_bytes()[..access.bytes.into()]);
    0
}
