//! The values of a simulation's parameters.

use anyhow::Result;

use super::error::{unknown_name, usage};
use super::param::{Param, ParamType};
use super::param_spec::{ParamKind, ParamSpec, Value};

pub trait Handle {
    type Output;
    fn read(self, params: &Params) -> Self::Output;
}

impl Handle for &ParamSpec {
    type Output = Value;
    fn read(self, params: &Params) -> Value {
        params.value(self)
    }
}

impl<T: ParamType> Handle for Param<T> {
    type Output = T;
    fn read(self, params: &Params) -> T {
        T::from_value(params.value(&self.spec)).expect("a parameter's value is checked against its kind when it is set")
    }
}

/// A value for each of a simulation's parameters.
#[derive(Clone, Debug)]
pub struct Params {
    specs: &'static [ParamSpec],
    values: Vec<Value>,
}

impl Params {
    pub fn defaults(specs: &'static [ParamSpec]) -> Self {
        Self { specs, values: specs.iter().map(|spec| spec.default).collect() }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&'static ParamSpec, Value)> + '_ {
        self.specs.iter().zip(self.values.iter().copied())
    }

    /// Sets `key` from text, checked against its declaration, which it returns.
    pub fn set(&mut self, key: &str, text: &str) -> Result<&'static ParamSpec> {
        let Some(index) = self.specs.iter().position(|spec| spec.key == key) else {
            let keys: Vec<_> = self.specs.iter().map(|spec| spec.key).collect();
            return Err(unknown_name("parameter", key, &keys));
        };
        let spec = &self.specs[index];
        self.values[index] = spec.kind.parse(text).map_err(|problem| usage(format!("parameter {key}: {problem}")))?;
        Ok(spec)
    }

    /// Gives `key` a value that has been checked already, and returns the one that it had.
    pub fn replace(&mut self, key: &str, value: Value) -> Option<Value> {
        let index = self.specs.iter().position(|spec| spec.key == key)?;
        Some(std::mem::replace(&mut self.values[index], value))
    }

    /// The typed value of a parameter.
    pub fn get<H: Handle>(&self, param: H) -> H::Output {
        param.read(self)
    }

    /// The untyped value of a parameter. Code that several simulations share gets the default of one that this lacks.
    pub fn value(&self, wanted: &ParamSpec) -> Value {
        self.iter().find(|(spec, _)| spec.key == wanted.key).map_or(wanted.default, |(_, value)| value)
    }

    /// The value of a real or count parameter.
    pub fn number(&self, spec: &ParamSpec) -> f64 {
        match self.get(spec) {
            Value::Real(value) => value,
            Value::Count(value) => value as f64,
            Value::Auto | Value::Switch(_) | Value::Choice(_) | Value::File(_) | Value::Text(_) => f64::NAN,
        }
    }

    /// `None` for `auto`.
    pub fn chosen(&self, spec: &ParamSpec) -> Option<f64> {
        Some(self.number(spec)).filter(|number| !number.is_nan())
    }

    /// Where a choice's value stands among its words.
    pub fn index(&self, spec: &ParamSpec) -> usize {
        let ParamKind::Choice(words) = spec.kind else { return 0 };
        words.iter().position(|word| self.is(spec, word)).unwrap_or(0)
    }

    /// Whether a choice's value is `word`.
    pub fn is(&self, spec: &ParamSpec, word: &str) -> bool {
        matches!(self.get(spec), Value::Choice(chosen) if chosen == word)
    }

    pub fn is_on(&self, spec: &ParamSpec) -> bool {
        self.get(spec) == Value::Switch(true)
    }
}
