//! Evaluates a program in `f32` for a batch of vertices, one operation at a time, so that each is a loop in SIMD.

use super::operation::{Binary, Unary};
use super::program::{Operation, Program};

/// The vertices of a batch. So many hide the cost of picking each operation, and their registers stay in the cache.
pub const LANES: usize = 64;

pub type Lanes = [f32; LANES];

pub struct BatchEvaluator<'a> {
    program: &'a Program,
    /// The value of each operation.
    registers: Vec<Lanes>,
}

#[inline(always)]
fn map(results: &mut Lanes, operands: &Lanes, function: impl Fn(f32) -> f32) {
    for lane in 0..LANES {
        results[lane] = function(operands[lane]);
    }
}

#[inline(always)]
fn zip(results: &mut Lanes, [left, right]: [&Lanes; 2], function: impl Fn(f32, f32) -> f32) {
    for lane in 0..LANES {
        results[lane] = function(left[lane], right[lane]);
    }
}

impl<'a> BatchEvaluator<'a> {
    pub fn new(program: &'a Program) -> Self {
        let register = |operation: &Operation| {
            [if let Operation::Number(number) = operation { *number as f32 } else { 0.0 }; LANES]
        };
        Self { program, registers: program.operations.iter().map(register).collect() }
    }

    /// Fills `outputs` from `inputs`. It takes the SIMD of its caller.
    #[inline(always)]
    pub fn evaluate(&mut self, inputs: &[Lanes], outputs: &mut [Lanes]) {
        for (index, operation) in self.program.operations.iter().enumerate() {
            let (earlier, later) = self.registers.split_at_mut(index);
            let results = &mut later[0];
            match *operation {
                Operation::Number(_) => {}
                Operation::Input(input) => *results = inputs[input],
                Operation::Unary(function, operand) => apply_unary(function, results, &earlier[operand]),
                Operation::Binary(function, [left, right]) => {
                    apply_binary(function, results, [&earlier[left], &earlier[right]])
                }
            }
        }
        for (output, &index) in outputs.iter_mut().zip(&self.program.outputs) {
            *output = self.registers[index];
        }
    }
}

#[inline(always)]
fn apply_unary(function: Unary, results: &mut Lanes, operands: &Lanes) {
    match function {
        Unary::Negate => map(results, operands, |value| -value),
        Unary::Abs => map(results, operands, f32::abs),
        Unary::Sign => map(results, operands, |value| f32::from(value > 0.0) - f32::from(value < 0.0)),
        Unary::Floor => map(results, operands, f32::floor),
        Unary::Sqrt => map(results, operands, f32::sqrt),
        Unary::Exp => map(results, operands, libm::expf),
        Unary::Log => map(results, operands, libm::logf),
        Unary::Sin => map(results, operands, libm::sinf),
        Unary::Cos => map(results, operands, libm::cosf),
        Unary::Tan => map(results, operands, libm::tanf),
        Unary::Tanh => map(results, operands, libm::tanhf),
        Unary::Atan => map(results, operands, libm::atanf),
    }
}

#[inline(always)]
fn apply_binary(function: Binary, results: &mut Lanes, operands: [&Lanes; 2]) {
    match function {
        Binary::Add => zip(results, operands, |left, right| left + right),
        Binary::Subtract => zip(results, operands, |left, right| left - right),
        Binary::Multiply => zip(results, operands, |left, right| left * right),
        Binary::Divide => zip(results, operands, |left, right| left / right),
        Binary::Power => zip(results, operands, libm::powf),
        Binary::Min => zip(results, operands, f32::min),
        Binary::Max => zip(results, operands, f32::max),
        Binary::Atan2 => zip(results, operands, libm::atan2f),
        Binary::Less => zip(results, operands, |left, right| (left < right).into()),
        Binary::AtMost => zip(results, operands, |left, right| (left <= right).into()),
    }
}
