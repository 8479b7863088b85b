//! Compiles formulas into one list of operations. What is constant is worked out, and what repeats is computed once.

use anyhow::{Result, ensure};

use super::operation::{BINARY_FUNCTIONS, Binary, UNARY_FUNCTIONS, Unary, function_names, is_function};
use super::syntax::{Node, Tree, error_at};

/// A whole power up to this becomes multiplications, which are quick and suit a negative base.
const MAX_MULTIPLIED_POWER: f64 = 16.0;

/// What a name stands for.
#[derive(Clone, Copy)]
pub enum Meaning {
    Number(f64),
    /// The input of this index.
    Input(usize),
    /// An input less `origin`, times `factor`.
    Scaled {
        input: usize,
        origin: f64,
        factor: f64,
    },
}

/// An operand is the index of an earlier operation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Operation {
    Number(f64),
    Input(usize),
    Unary(Unary, usize),
    Binary(Binary, [usize; 2]),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Program {
    pub(super) operations: Vec<Operation>,
    /// The operation that gives each formula's value.
    pub(super) outputs: Vec<usize>,
}

impl Program {
    /// Adds `tree` as the next output. `names` has what it may use, and an earlier entry hides a later one.
    pub fn add(&mut self, tree: &Tree, names: &[(&str, Meaning)]) -> Result<()> {
        let output = self.compile(&tree.root, &tree.text, names)?;
        self.outputs.push(output);
        let fits =
            |operation: &Operation| !matches!(operation, Operation::Number(number) if !(*number as f32).is_finite());
        ensure!(
            self.operations.iter().all(fits),
            "a part of it has no finite value, as after a division by 0: {}",
            tree.text
        );
        Ok(())
    }

    pub fn uses_input(&self, index: usize) -> bool {
        self.operations.contains(&Operation::Input(index))
    }

    /// Each output for these `inputs`, in 64 bits. `values` is working space, which a caller can keep.
    pub fn evaluate<'a>(&'a self, inputs: &[f64], values: &'a mut Vec<f64>) -> impl Iterator<Item = f64> + use<'a> {
        values.clear();
        for operation in &self.operations {
            values.push(match *operation {
                Operation::Number(number) => number,
                Operation::Input(index) => inputs[index],
                Operation::Unary(function, operand) => function.apply(values[operand]),
                Operation::Binary(function, [left, right]) => function.apply(values[left], values[right]),
            });
        }
        self.outputs.iter().map(|&output| values[output])
    }

    fn number_at(&self, index: usize) -> Option<f64> {
        if let Operation::Number(number) = self.operations[index] { Some(number) } else { None }
    }

    /// The index of `operation`, or of its value if its operands are numbers.
    fn push(&mut self, operation: Operation) -> usize {
        let value = match operation {
            Operation::Unary(function, operand) => self.number_at(operand).map(|operand| function.apply(operand)),
            Operation::Binary(function, [left, right]) => {
                self.number_at(left).zip(self.number_at(right)).map(|(left, right)| function.apply(left, right))
            }
            Operation::Number(_) | Operation::Input(_) => None,
        };
        let operation = value.map_or(operation, Operation::Number);
        self.operations.iter().position(|known| *known == operation).unwrap_or_else(|| {
            self.operations.push(operation);
            self.operations.len() - 1
        })
    }

    fn push_binary(&mut self, function: Binary, [left, right]: [usize; 2]) -> usize {
        let is_small_and_whole =
            |power: &f64| power.fract() == 0.0 && (1.0..=MAX_MULTIPLIED_POWER).contains(&power.abs());
        let Some(power) = self.number_at(right).filter(|power| function == Binary::Power && is_small_and_whole(power))
        else {
            return self.push(Operation::Binary(function, [left, right]));
        };
        let product = (1..power.abs() as u32)
            .fold(left, |product, _| self.push(Operation::Binary(Binary::Multiply, [product, left])));
        if power > 0.0 {
            return product;
        }
        let one = self.push(Operation::Number(1.0));
        self.push(Operation::Binary(Binary::Divide, [one, product]))
    }

    fn compile(&mut self, node: &Node, text: &str, names: &[(&str, Meaning)]) -> Result<usize> {
        let meaning_of = |name: &str| names.iter().find(|(known, _)| *known == name).map(|(_, meaning)| *meaning);
        Ok(match node {
            Node::Number(number) => self.push(Operation::Number(*number)),
            Node::Name(span) => match meaning_of(&text[span.clone()]) {
                Some(Meaning::Number(number)) => self.push(Operation::Number(number)),
                Some(Meaning::Input(index)) => self.push(Operation::Input(index)),
                Some(Meaning::Scaled { input, origin, factor }) => {
                    let [input, origin, factor] =
                        [Operation::Input(input), Operation::Number(origin), Operation::Number(factor)]
                            .map(|operand| self.push(operand));
                    let difference = self.push_binary(Binary::Subtract, [input, origin]);
                    self.push_binary(Binary::Multiply, [difference, factor])
                }
                None if is_function(&text[span.clone()]) => {
                    return Err(error_at(text, span.clone(), "a function needs its argument in brackets"));
                }
                None => {
                    let known = Vec::from_iter(names.iter().map(|(name, _)| *name)).join(", ");
                    let advice = match &text[span.clone()] {
                        "e" => "write exp(x) for e^x".to_owned(),
                        "noise" => "only an initial value may use noise".to_owned(),
                        _ => format!("it may use {known}"),
                    };
                    return Err(error_at(text, span.clone(), &format!("unknown name ({advice})")));
                }
            },
            Node::Negate(operand) => {
                let operand = self.compile(operand, text, names)?;
                self.push(Operation::Unary(Unary::Negate, operand))
            }
            Node::Binary(function, operands) => {
                let operands = [self.compile(&operands[0], text, names)?, self.compile(&operands[1], text, names)?];
                self.push_binary(*function, operands)
            }
            Node::Call(span, arguments) => {
                let name = &text[span.clone()];
                let operands: Vec<usize> =
                    arguments.iter().map(|argument| self.compile(argument, text, names)).collect::<Result<_>>()?;
                let unary = UNARY_FUNCTIONS.iter().find(|(known, _)| *known == name);
                let binary = BINARY_FUNCTIONS.iter().find(|(known, _)| *known == name);
                let problem = match (unary, binary, &operands[..]) {
                    (Some(&(_, function)), _, &[operand]) => return Ok(self.push(Operation::Unary(function, operand))),
                    (_, Some(&(_, function)), &[left, right]) => return Ok(self.push_binary(function, [left, right])),
                    (Some(_), ..) => "this function takes one argument".to_owned(),
                    (_, Some(_), _) => "this function takes two arguments".to_owned(),
                    _ if meaning_of(name).is_some() => "this is no function; write * to multiply".to_owned(),
                    _ if name.to_lowercase().starts_with("lap") => {
                        "leave diffusion out of the formula, and give the species a diffusivity".to_owned()
                    }
                    _ => format!("unknown function (there are {})", Vec::from_iter(function_names()).join(", ")),
                };
                return Err(error_at(text, span.clone(), &problem));
            }
        })
    }
}
