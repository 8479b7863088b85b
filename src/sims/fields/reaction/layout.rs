//! The `[layout]` of a reaction scene: its constants and its species, and the parameters that those become.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow, ensure};
use serde::Deserialize;

use super::formula::{Tree, is_function, is_name};
use crate::model::{Applies, LayoutTable, ParamSpec, Place, Scene, toml_as_number, toml_as_text};
use crate::sims::fields::evolving::MAX_BLOCKS;

pub const MAX_SPECIES: usize = MAX_BLOCKS;
/// `reaction/react.wgsl` has room for so many.
pub const MAX_CONSTANTS: usize = 32;
/// The names that every formula has.
const COORDINATES: [&str; 4] = ["x", "y", "z", "t"];
/// The columns of the exports and the arrays of a state, which a species would clash with.
const STORED_NAMES: [&str; 10] =
    ["id", "red", "green", "blue", "natural", "free", "mesh", "remainders", "at_last_step", "step_origin"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Layout {
    #[serde(default)]
    pub constants: BTreeMap<String, f64>,
    #[serde(default)]
    pub species: Vec<Species>,
}

/// The three formulas are read through their parameters, which hold their latest text.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Species {
    pub name: String,
    diffusivity: toml::Value,
    initial: toml::Value,
    rate: toml::Value,
    /// The value that the Seed tool paints.
    pub brush: Option<f32>,
    /// The values at the ends of the colour map. Without it, they follow the run.
    pub range: Option<[f32; 2]>,
}

/// One of the three formulas of a species.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Rate,
    Diffusivity,
    Initial,
}

impl Role {
    const ALL: [Self; 3] = [Self::Rate, Self::Diffusivity, Self::Initial];

    pub fn word(self) -> &'static str {
        match self {
            Self::Rate => "rate",
            Self::Diffusivity => "diffusivity",
            Self::Initial => "initial",
        }
    }

    /// The key of this formula's parameter.
    pub fn key(self, species: &str) -> String {
        format!("species.{species}.{}", self.word())
    }

    fn spec(self, species: &str, text: &str) -> ParamSpec {
        let (label, help, applies, place) = match self {
            Self::Rate => (
                format!("d{species}/dt, besides diffusion"),
                "The rate of the reaction. It may use the species, the constants, x, y, z and t. Enter applies it.",
                Applies::Live,
                Place::Main,
            ),
            Self::Diffusivity => (
                format!("Diffusivity of {species}"),
                "It may use the constants and area. Enter starts over with it.",
                Applies::Rebuild,
                Place::Folded,
            ),
            Self::Initial => (
                format!("{species} at the start"),
                "It may use the constants, x, y, z and noise. Enter starts over with it.",
                Applies::Rebuild,
                Place::Folded,
            ),
        };
        ParamSpec { help, applies, place, ..ParamSpec::layout_formula(self.key(species), label, text) }
    }
}

pub fn constant_key(name: &str) -> String {
    format!("constants.{name}")
}

impl Layout {
    pub fn read(scene: &Scene) -> Result<Self> {
        let layout: Self = scene.read_layout()?;
        layout.check().map_err(|problem| anyhow!("{}: {problem}", scene.name))?;
        Ok(layout)
    }

    fn check(&self) -> Result<()> {
        ensure!(!self.species.is_empty(), "it has no species; list them under [layout], or set a preset and no layout");
        ensure!(
            self.species.len() <= MAX_SPECIES,
            "it has {} species, and the limit is {MAX_SPECIES}",
            self.species.len()
        );
        ensure!(
            self.constants.len() <= MAX_CONSTANTS,
            "it has {} constants, and the limit is {MAX_CONSTANTS}",
            self.constants.len()
        );

        let names: Vec<&str> =
            self.species.iter().map(|species| &species.name).chain(self.constants.keys()).map(String::as_str).collect();
        for (index, name) in names.iter().enumerate() {
            ensure!(
                is_name(name),
                "\"{name}\" cannot stand in a formula; use letters, digits and _, with no digit first"
            );
            let is_stored =
                index < self.species.len() && (STORED_NAMES.contains(name) || name.ends_with("_fingerprint"));
            ensure!(
                !COORDINATES.contains(name) && !is_function(name) && !is_stored,
                "the name \"{name}\" has a meaning already; choose another"
            );
            ensure!(!names[..index].contains(name), "the name \"{name}\" is used twice");
        }
        for Species { name, diffusivity, initial, rate, brush, range } in &self.species {
            let is_formula = |value: &&toml::Value| value.is_str() || value.is_float() || value.is_integer();
            ensure!(
                [diffusivity, initial, rate].iter().all(is_formula),
                "each formula of {name} must be text or a number"
            );
            ensure!(brush.is_none_or(f32::is_finite), "the brush of {name} must be finite");
            ensure!(
                range.is_none_or(|[low, high]| low < high && (high - low).is_finite()),
                "the range of {name} must run from low to high"
            );
        }
        Ok(())
    }
}

/// A formula for each role of each species, and a slider for each constant.
pub fn layout_params(layout: &LayoutTable) -> Vec<ParamSpec> {
    let mut specs = Vec::new();
    let mut trees = Vec::new();
    for (name, species) in layout.entries("species") {
        for (role, text) in
            Role::ALL.into_iter().filter_map(|role| Some((role, toml_as_text(species.get(role.word())?))))
        {
            trees.extend(Tree::parse(&text).map(|tree| (role, tree)));
            specs.push(role.spec(&name, &text));
        }
    }

    for (name, value) in layout.get("constants").and_then(toml::Value::as_table).into_iter().flatten() {
        let Some(value) = toml_as_number(value) else { continue };
        let is_in = |wanted: Role| trees.iter().any(|(role, tree)| *role == wanted && tree.mentions(name));
        let needs_new_start = is_in(Role::Diffusivity) || (is_in(Role::Initial) && !is_in(Role::Rate));
        specs.push(ParamSpec {
            help: "A constant of the formulas. Any number can be typed.",
            applies: if needs_new_start { Applies::Rebuild } else { Applies::Live },
            ..ParamSpec::layout_number(constant_key(name), name.clone(), value)
        });
    }
    specs
}
