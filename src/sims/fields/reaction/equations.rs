//! A scene's formulas, compiled for its model and for the present values of its parameters.

use anyhow::{Context, Result, ensure};
use glam::DVec3;

use super::formula::{Meaning, Program, Tree};
use super::layout::{Layout, MAX_SPECIES, Role, constant_key};
use crate::model::{Params, Value, usage};

/// The inputs of a rate are the species, then these, and then any constants that are not compiled in.
pub const POSITION: usize = MAX_SPECIES;
pub const TIME: usize = POSITION + 3;
pub const FIRST_CONSTANT: usize = TIME + 1;
/// The input of an initial value that holds its vertex's random number. No initial value has the time.
pub const NOISE: usize = TIME;

/// The names and the measures that all of a run's formulas share.
pub struct Scope {
    pub layout: Layout,
    /// The model's area in m².
    pub area: f64,
    /// The lowest and the highest corner of the model, in the file's units.
    pub bounds: [DVec3; 2],
}

impl Scope {
    pub fn species_count(&self) -> usize {
        self.layout.species.len()
    }

    pub fn constant_values(&self, params: &Params) -> Vec<f64> {
        let value = |(name, stored): (&String, &f64)| match params.find(&constant_key(name)) {
            Some((_, Value::Real(value))) => value,
            _ => *stored,
        };
        self.layout.constants.iter().map(value).collect()
    }

    /// Compiles the formula of each species that has this `role`, with the constants' values in it.
    pub fn compile(&self, role: Role, params: &Params) -> Result<Program> {
        self.compile_with(role, params, self.constant_values(params).into_iter().map(Meaning::Number))
    }

    /// The rates with the constants as inputs, so that a slider needs no new shader.
    pub fn compile_for_shader(&self, params: &Params) -> Result<Program> {
        self.compile_with(Role::Rate, params, (FIRST_CONSTANT..).map(Meaning::Input))
    }

    fn compile_with(&self, role: Role, params: &Params, constants: impl Iterator<Item = Meaning>) -> Result<Program> {
        let mut program = Program::default();
        let mut names: Vec<(&str, Meaning)> = Vec::new();
        if role == Role::Rate {
            names
                .extend(self.layout.species.iter().map(|species| species.name.as_str()).zip((0..).map(Meaning::Input)));
        }
        names.extend(self.layout.constants.keys().map(String::as_str).zip(constants));
        match role {
            Role::Rate => names.push(("t", Meaning::Input(TIME))),
            Role::Initial => names.extend([("t", Meaning::Number(0.0)), ("noise", Meaning::Input(NOISE))]),
            Role::Diffusivity => {}
        }
        if role != Role::Diffusivity {
            names.extend(["x", "y", "z"].into_iter().zip((POSITION..).map(Meaning::Input)));
            for (axis, name) in ["X", "Y", "Z"].into_iter().enumerate() {
                let [low, high] = self.bounds.map(|corner| corner[axis]);
                let factor = if high > low { 2.0 / (high - low) } else { 0.0 };
                names.push((name, Meaning::Scaled { input: POSITION + axis, origin: low.midpoint(high), factor }));
            }
        }
        names.extend([("area", Meaning::Number(self.area)), ("pi", Meaning::Number(std::f64::consts::PI))]);
        // A species hides a built-in name in every formula, and not only in the rates.
        let is_species = |name: &str| self.layout.species.iter().any(|species| species.name == name);
        names.retain(|(name, _)| role == Role::Rate || !is_species(name));

        for species in &self.layout.species {
            let text = params.find(&role.key(&species.name)).map(|(_, text)| text.to_string()).unwrap_or_default();
            let added = Tree::parse(&text).and_then(|tree| program.add(&tree, &names));
            added.with_context(|| format!("the {} of {}", role.word(), species.name))?;
        }
        Ok(program)
    }

    /// Each species' diffusivity in m²/s.
    pub fn diffusivities(&self, params: &Params) -> Result<Vec<f64>> {
        let values: Vec<f64> = self.compile(Role::Diffusivity, params)?.evaluate(&[], &mut Vec::new()).collect();
        for (species, value) in self.layout.species.iter().zip(&values) {
            ensure!(*value >= 0.0, "the diffusivity of {} is {value}, and must be 0 or more", species.name);
        }
        Ok(values)
    }

    /// Fails if any formula of `params` is wrong.
    pub fn check(&self, params: &Params) -> Result<()> {
        let check = || {
            let is_held_by_f32 = self.constant_values(params).iter().all(|value| (*value as f32).is_finite());
            ensure!(is_held_by_f32, "a constant must be finite, and within 3e38");
            self.compile(Role::Rate, params)?;
            self.compile(Role::Initial, params)?;
            self.diffusivities(params).map(drop)
        };
        check().map_err(|error| usage(format!("{error:#}")))
    }
}

/// The species' initial values at `position`, in the file's units. `noise` is from -1 to 1.
pub fn initial_at(initial: &Program, position: DVec3, noise: f64, scratch: &mut Vec<f64>) -> [f64; MAX_SPECIES] {
    let mut inputs = [0.0; NOISE + 1];
    position.write_to_slice(&mut inputs[POSITION..]);
    inputs[NOISE] = noise;
    let mut outputs = initial.evaluate(&inputs, scratch);
    std::array::from_fn(|_| outputs.next().unwrap_or(0.0))
}
