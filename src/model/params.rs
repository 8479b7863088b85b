//! The values of a simulation's parameters.

use anyhow::Result;

use super::error::{unknown_name, usage};
use super::param::{Param, ParamType};
use super::param_spec::{ParamSpec, Value};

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

    /// Each parameter's declaration and value, in the order in which they were declared.
    pub fn iter(&self) -> impl Iterator<Item = (&'static ParamSpec, Value)> + '_ {
        self.specs.iter().zip(self.values.iter().copied())
    }

    /// Sets the parameter `key` from text, which is checked against the parameter's declaration. Returns that
    /// declaration.
    pub fn set(&mut self, key: &str, text: &str) -> Result<&'static ParamSpec> {
        let Some(index) = self.specs.iter().position(|spec| spec.key == key) else {
            let keys: Vec<_> = self.specs.iter().map(|spec| spec.key).collect();
            return Err(unknown_name("parameter", key, &keys));
        };
        let spec = &self.specs[index];
        self.values[index] = spec.kind.parse(text).map_err(|problem| usage(format!("parameter {key}: {problem}")))?;
        Ok(spec)
    }

    /// Gives `key` a value that has been checked already, and returns its previous one. `None` if there is no such
    /// parameter.
    pub fn replace(&mut self, key: &str, value: Value) -> Option<Value> {
        let index = self.specs.iter().position(|spec| spec.key == key)?;
        Some(std::mem::replace(&mut self.values[index], value))
    }

    /// The value of a parameter, as its own type.
    pub fn get<T: ParamType>(&self, param: Param<T>) -> T {
        T::from_value(self.value(&param.spec)).expect("a parameter's value is checked against its kind when it is set")
    }

    /// The untyped value of a parameter, or its default if this simulation does not declare it. Code that several
    /// simulations share relies on that default.
    pub fn value(&self, wanted: &ParamSpec) -> Value {
        self.iter().find(|(spec, _)| spec.key == wanted.key).map_or(wanted.default, |(_, value)| value)
    }
}
