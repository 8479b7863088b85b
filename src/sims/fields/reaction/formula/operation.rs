//! The operators and functions that a formula may use, and their values.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Negate,
    Abs,
    Sign,
    Floor,
    Sqrt,
    Exp,
    Log,
    Sin,
    Cos,
    Tan,
    Tanh,
    Atan,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Min,
    Max,
    Atan2,
    /// 1 if the first is less than the second, and otherwise 0.
    Less,
    /// 1 if the first is at most the second, and otherwise 0.
    AtMost,
}

pub const UNARY_FUNCTIONS: [(&str, Unary); 12] = [
    ("abs", Unary::Abs),
    ("sign", Unary::Sign),
    ("floor", Unary::Floor),
    ("sqrt", Unary::Sqrt),
    ("exp", Unary::Exp),
    ("log", Unary::Log),
    ("ln", Unary::Log),
    ("sin", Unary::Sin),
    ("cos", Unary::Cos),
    ("tan", Unary::Tan),
    ("tanh", Unary::Tanh),
    ("atan", Unary::Atan),
];

pub const BINARY_FUNCTIONS: [(&str, Binary); 4] =
    [("min", Binary::Min), ("max", Binary::Max), ("pow", Binary::Power), ("atan2", Binary::Atan2)];

pub fn function_names() -> impl Iterator<Item = &'static str> {
    UNARY_FUNCTIONS.iter().map(|(name, _)| *name).chain(BINARY_FUNCTIONS.iter().map(|(name, _)| *name))
}

pub fn is_function(name: &str) -> bool {
    function_names().any(|function| function == name)
}

impl Unary {
    pub fn apply(self, value: f64) -> f64 {
        match self {
            Self::Negate => -value,
            Self::Abs => value.abs(),
            Self::Sign => f64::from(value > 0.0) - f64::from(value < 0.0),
            Self::Floor => value.floor(),
            Self::Sqrt => value.sqrt(),
            Self::Exp => libm::exp(value),
            Self::Log => libm::log(value),
            Self::Sin => libm::sin(value),
            Self::Cos => libm::cos(value),
            Self::Tan => libm::tan(value),
            Self::Tanh => libm::tanh(value),
            Self::Atan => libm::atan(value),
        }
    }
}

impl Binary {
    pub fn apply(self, left: f64, right: f64) -> f64 {
        match self {
            Self::Add => left + right,
            Self::Subtract => left - right,
            Self::Multiply => left * right,
            Self::Divide => left / right,
            Self::Power => libm::pow(left, right),
            Self::Min => left.min(right),
            Self::Max => left.max(right),
            Self::Atan2 => libm::atan2(left, right),
            Self::Less => (left < right).into(),
            Self::AtMost => (left <= right).into(),
        }
    }
}
