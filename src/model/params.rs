//! The values of a simulation's parameters.

use std::sync::Arc;

use anyhow::Result;

use super::error::{unknown_name, usage};
use super::param::{Param, ParamType};
use super::param_spec::{ParamSpec, Value};

/// A value for each of a simulation's parameters.
#[derive(Clone, Debug)]
pub struct Params {
    /// The simulation's own, and then those of the scene's layout.
    specs: Arc<[ParamSpec]>,
    values: Vec<Value>,
}

impl Params {
    pub fn defaults(specs: &[ParamSpec]) -> Self {
        Self { specs: specs.into(), values: specs.iter().map(|spec| spec.default).collect() }
    }

    /// Keeps the first `kept` parameters, and declares `others` after them, at their defaults.
    pub(super) fn redeclare(&mut self, kept: usize, others: Vec<ParamSpec>) {
        self.values.truncate(kept);
        self.values.extend(others.iter().map(|spec| spec.default));
        self.specs = self.specs[..kept].iter().copied().chain(others).collect();
    }

    /// The declaration and the value of the parameter `key`, if there is one.
    pub fn find(&self, key: &str) -> Option<(&ParamSpec, Value)> {
        self.iter().find(|(spec, _)| spec.key == key)
    }

    /// Each parameter's declaration and value, in the order in which they were declared.
    pub fn iter(&self) -> impl Iterator<Item = (&ParamSpec, Value)> {
        self.specs.iter().zip(self.values.iter().copied())
    }

    /// Sets the parameter `key` from text, which is checked against the parameter's declaration. Returns that
    /// declaration.
    pub fn set(&mut self, key: &str, text: &str) -> Result<ParamSpec> {
        let Some(index) = self.specs.iter().position(|spec| spec.key == key) else {
            let keys: Vec<_> = self.specs.iter().map(|spec| spec.key).collect();
            return Err(unknown_name("parameter", key, &keys));
        };
        let spec = self.specs[index];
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
        self.find(wanted.key).map_or(wanted.default, |(_, value)| value)
    }
}
