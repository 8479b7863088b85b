//! Writes a program as WGSL. `reaction/functions.wgsl` has the functions that WGSL lacks or leaves undefined.

use super::operation::{Binary, Unary};
use super::program::{Operation, Program};

fn unary(function: Unary, operand: usize) -> String {
    let name = match function {
        Unary::Negate => "-",
        Unary::Abs => "abs",
        Unary::Sign => "sign",
        Unary::Floor => "floor",
        Unary::Sqrt => "sqrt",
        Unary::Exp => "exp",
        Unary::Log => "log",
        Unary::Sin => "sine",
        Unary::Cos => "cosine",
        Unary::Tan => "tangent",
        Unary::Tanh => "bounded_tanh",
        Unary::Atan => "atan",
    };
    format!("{name}(v{operand})")
}

fn binary(function: Binary, [left, right]: [usize; 2]) -> String {
    match function {
        Binary::Add => format!("v{left} + v{right}"),
        Binary::Subtract => format!("v{left} - v{right}"),
        Binary::Multiply => format!("v{left} * v{right}"),
        Binary::Divide => format!("v{left} / v{right}"),
        Binary::Power => format!("power(v{left}, v{right})"),
        Binary::Min => format!("min(v{left}, v{right})"),
        Binary::Max => format!("max(v{left}, v{right})"),
        Binary::Atan2 => format!("angle(v{left}, v{right})"),
        Binary::Less => format!("f32(v{left} < v{right})"),
        Binary::AtMost => format!("f32(v{left} <= v{right})"),
    }
}

impl Program {
    /// The body of a function that returns the outputs, and then zeros, as a `vec4`. `input` spells each input.
    pub fn to_wgsl(&self, input: impl Fn(usize) -> String) -> String {
        let mut body = String::new();
        for (index, operation) in self.operations.iter().enumerate() {
            let value = match *operation {
                Operation::Number(number) => format!("{:e}f", number as f32),
                Operation::Input(index) => input(index),
                Operation::Unary(function, operand) => unary(function, operand),
                Operation::Binary(function, operands) => binary(function, operands),
            };
            body += &format!("    let v{index} = {value};\n");
        }
        let output = |index: usize| self.outputs.get(index).map_or("0.0".to_owned(), |output| format!("v{output}"));
        body + &format!("    return vec4<f32>({});\n", [0, 1, 2, 3].map(output).join(", "))
    }
}
