//! Gives each of a fusion's values a register, reusing those of values that are dead.

use super::instruction::{Instruction, Place};

/// Renames places from instructions to registers, and gives the number that are not outputs'.
/// The values at `outputs` get the first registers. No instruction's target is also its operand.
pub(super) fn assign(
    instructions: &mut [Instruction],
    outputs: &[Place],
    value_count: usize,
) -> usize {
    let mut registers = vec![None; value_count];
    for (register, place) in (0..).zip(outputs) {
        if let Place::Register(position) = *place {
            registers[position as usize] = Some(register);
        }
    }
    let (first, mut count, mut free) = (outputs.len() as u32, 0, Vec::new());
    // Going backwards, a value takes a register at its last use and gives it up where it is made.
    for instruction in instructions.iter_mut().rev() {
        for operand in &mut instruction.operands {
            if let Place::Register(value) = &mut operand.place {
                *value = *registers[*value as usize].get_or_insert_with(|| {
                    free.pop().unwrap_or_else(|| {
                        count += 1;
                        first + count - 1
                    })
                });
            }
        }
        for target in &mut instruction.targets {
            if let Place::Register(value) = &mut target.place {
                *value = registers[*value as usize].expect("every value is read or stored");
                free.extend((*value >= first).then_some(*value));
            }
        }
    }
    count as usize
}
