//! `tandem list`: prints the built-in scenes, or the parameters and thresholds of one scene.

use std::path::Path;

use anyhow::Result;
use serde_json::json;

use super::output;
use crate::model::{Applies, ParamKind, ParamSpec, Scene, Value, format_size};
use crate::select::Rule;
use crate::sims::{SIMULATIONS, built_in_scenes};
use crate::store::find_scene;

pub fn execute(scene: Option<&Path>, json: bool) -> Result<()> {
    match scene {
        Some(name_or_path) => list_params(&find_scene(name_or_path, SIMULATIONS)?, json),
        None => list_scenes(&built_in_scenes()?, json),
    }
}

fn scene_as_json(scene: &Scene) -> serde_json::Value {
    let simulation = scene.simulation.info().name;
    json!({ "name": scene.name, "title": scene.title, "about": scene.about, "simulation": simulation, "size": scene.size })
}

fn list_scenes(scenes: &[Scene], json: bool) -> Result<()> {
    let rows = scenes.iter().map(|scene| {
        [
            scene.name.clone(),
            scene.title.clone(),
            format_size(scene.size, scene.simulation.info().items),
            scene.about.clone(),
        ]
    });
    let value = json!({ "scenes": scenes.iter().map(scene_as_json).collect::<Vec<_>>() });
    output::result(json, &value, || output::table(["scene", "title", "size", ""], rows))
}

fn list_params(scene: &Scene, json: bool) -> Result<()> {
    let mut value = scene_as_json(scene);
    value["parameters"] = scene.params.iter().map(|(spec, value)| param_as_json(spec, value)).collect();
    value["rules"] = Rule::ALL.into_iter().map(|rule| (rule.spec().key, scene.thresholds[rule])).collect();

    output::result(json, &value, || describe_params(scene))
}

fn describe_params(scene: &Scene) -> String {
    let param_cells = |(spec, value): (&ParamSpec, Value)| {
        let applies = if spec.applies == Applies::Live { "live" } else { "restart" };
        [spec.key, &value.to_string(), spec.unit, &spec.kind.describe(), applies, spec.help].map(str::to_owned)
    };
    let params = output::table(["key", "value", "unit", "range", "applies", ""], scene.params.iter().map(param_cells));

    let rule_cells = |rule: Rule| [format!("rules.{}", rule.spec().key), rule.format(scene.thresholds[rule])];
    let thresholds = output::table(["threshold", "value"], Rule::ALL.map(rule_cells));

    let size = format_size(scene.size, scene.simulation.info().items);
    format!("{}: {size}. {}\n\n{params}\n{thresholds}", scene.name, scene.about)
}

fn param_as_json(spec: &ParamSpec, value: Value) -> serde_json::Value {
    let mut param = json!({
        "key": spec.key,
        "default": value,
        "unit": spec.unit,
        "live": spec.applies == Applies::Live,
        "help": spec.help,
    });
    match spec.kind {
        ParamKind::Real { min, max } | ParamKind::RealOrAuto { min, max } => {
            param["min"] = min.into();
            param["max"] = max.into();
        }
        ParamKind::Count { min, max } | ParamKind::CountOrAuto { min, max } => {
            param["min"] = min.into();
            param["max"] = max.into();
        }
        ParamKind::Choice(choices) | ParamKind::ChoiceOrFile(choices) => param["choices"] = choices.into(),
        ParamKind::Number { .. }
        | ParamKind::Formula
        | ParamKind::Element
        | ParamKind::Elements
        | ParamKind::Name
        | ParamKind::Column
        | ParamKind::Switch => {}
    }
    param
}
