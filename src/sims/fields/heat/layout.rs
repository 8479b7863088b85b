//! The `[layout]` of a heat scene: the ambient temperature, held regions, sources of heat, and probes.

use anyhow::{Result, anyhow, ensure};
use serde::Deserialize;

use super::place::{Place, PlaceKeys};
use crate::geometry::{Region, RepairedMesh};
use crate::model::{LayoutTable, ParamSpec, Scene, toml_as_number};

/// Temperatures and watts stay within this, so that their squares fit in `f32`.
const MAX_MAGNITUDE: f64 = 1e20;
/// The series and metrics that a run may have by itself, which no probe can be called.
const RESERVED_NAMES: [&str; 21] = [
    "time",
    "total",
    "mean",
    "max",
    "min",
    "area",
    "volume",
    "body",
    "cells",
    "triangles",
    "diffusivity",
    "iterations",
    "convection_watts",
    "source_watts",
    "watts_in",
    "watts_out",
    "watts_stored",
    "hottest_x",
    "hottest_y",
    "hottest_z",
    "mass_kg",
];

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct LayoutKeys {
    ambient: f64,
    held: Vec<PlaceKeys>,
    sources: Vec<PlaceKeys>,
    probes: Vec<Probe>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Probe {
    pub name: String,
    /// In the file's own units.
    pub position: [f64; 3],
}

/// A part of the surface that is held at a temperature, or is heated.
pub struct Condition {
    pub name: Option<String>,
    /// What messages call it, such as `held region 2`.
    pub title: String,
    pub place: Place,
    /// The temperature of a held region, or the watts of a source.
    pub value: f64,
}

pub struct Layout {
    /// The temperature of the surroundings, and wherever nothing else gives one.
    pub ambient: f64,
    /// A later one covers an earlier one.
    pub held: Vec<Condition>,
    pub sources: Vec<Condition>,
    pub probes: Vec<Probe>,
}

impl Layout {
    /// Reads the layout of `scene`, and checks it against the mesh as it is before refining.
    pub fn read(scene: &Scene, repaired: &RepairedMesh) -> Result<Self> {
        let LayoutKeys { ambient, held, sources, probes } = scene.read_layout()?;
        ensure!(ambient.abs() <= MAX_MAGNITUDE, "{}: ambient must be within {MAX_MAGNITUDE:e}", scene.name);
        let conditions = |entries: Vec<PlaceKeys>, kind: &str, key: &str| -> Result<Vec<Condition>> {
            let condition = |(keys, number): (PlaceKeys, usize)| {
                let title = keys.name.as_ref().map_or(format!("{kind} {number}"), |name| format!("{kind} \"{name}\""));
                let read = value_of(&keys, key).and_then(|value| Ok((value, Place::new(&keys, repaired)?)));
                let (value, place) = read.map_err(|problem| anyhow!("{}: {title} {problem}", scene.name))?;
                Ok(Condition { name: keys.name, title, place, value })
            };
            entries.into_iter().zip(1..).map(condition).collect()
        };

        let layout = Self {
            ambient,
            held: conditions(held, "held region", "temperature")?,
            sources: conditions(sources, "source", "watts")?,
            probes,
        };
        layout.check_names().map_err(|problem| anyhow!("{}: {problem}", scene.name))?;
        Ok(layout)
    }

    fn check_names(&self) -> Result<()> {
        let mut series: Vec<String> = self.probes.iter().map(|probe| probe.name.clone()).collect();
        series.extend(self.held.iter().filter_map(Condition::watts_name));
        for (index, name) in series.iter().enumerate() {
            ensure!(!name.trim().is_empty(), "a probe needs a name");
            let is_taken = RESERVED_NAMES.contains(&name.as_str()) || series[..index].contains(name);
            ensure!(!is_taken, "two results would be called \"{name}\"; rename the probe or the held region");
        }
        for (index, source) in self.sources.iter().enumerate() {
            let is_repeated =
                source.name.is_some() && self.sources[..index].iter().any(|other| other.name == source.name);
            ensure!(!is_repeated, "there is more than one {}; rename one", source.title);
        }
        Ok(())
    }

    /// The held regions, and then the sources.
    pub fn conditions(&self) -> impl Iterator<Item = &Condition> {
        self.held.iter().chain(&self.sources)
    }

    /// The balls and boxes, in the mesh's coordinates.
    pub fn regions(&self) -> Vec<Region> {
        self.conditions().filter_map(|condition| condition.place.region()).collect()
    }

    pub fn lists_vertices(&self) -> bool {
        self.conditions().any(|condition| matches!(condition.place, Place::Vertices(_)))
    }

    /// For each vertex of the mesh, the index of the held region that it belongs to, if any.
    pub fn holders(&self, repaired: &RepairedMesh) -> Vec<Option<usize>> {
        let mut holders = vec![None; repaired.mesh.positions.len()];
        for (index, held) in self.held.iter().enumerate() {
            for vertex in held.place.vertices(repaired) {
                holders[vertex] = Some(index);
            }
        }
        holders
    }
}

impl Condition {
    /// The name of the series of the heat that enters here, if the region has a name.
    pub fn watts_name(&self) -> Option<String> {
        self.name.as_ref().map(|name| format!("{name}_watts"))
    }

    /// The error for a condition that acts on nothing. `what` says what it lacks, and `advice` ends the message.
    pub fn emptiness(&self, scene: &Scene, repaired: &RepairedMesh, what: &str, advice: &str) -> anyhow::Error {
        let [low, high] = repaired.mesh.bounding_box().map(|corner| repaired.centre + repaired.scale * corner);
        anyhow!(
            "{}: {} holds no {what}. The model spans {low:.6} to {high:.6} in the file's own units; {advice}",
            scene.name,
            self.title
        )
    }
}

/// The entry's value of `key`, which is `temperature` or `watts`. Fails with the end of a sentence about the entry.
fn value_of(keys: &PlaceKeys, key: &str) -> Result<f64> {
    let (own, other) = if key == "watts" { (keys.watts, keys.temperature) } else { (keys.temperature, keys.watts) };
    ensure!(other.is_none(), "takes {key} alone; a held region has a temperature, and a source has watts");
    let value = own.ok_or_else(|| anyhow!("needs `{key}`"))?;
    ensure!(value.abs() <= MAX_MAGNITUDE, "needs `{key}` within {MAX_MAGNITUDE:e}");
    Ok(value)
}

/// The numbers of a layout that the panel and `--set` can change.
pub fn layout_params(layout: &LayoutTable) -> Vec<ParamSpec> {
    let mut specs = Vec::new();
    if let Some(ambient) = layout.get("ambient").map_or(Some(0.0), toml_as_number) {
        let slider = [ambient.min(0.0), (2.0 * ambient).max(100.0)];
        specs.push(ParamSpec {
            unit: "°",
            help: "The temperature of the surroundings, in any scale.",
            kind: crate::model::ParamKind::Number { slider },
            ..ParamSpec::layout_number("ambient".to_owned(), "Ambient".to_owned(), ambient)
        });
    }
    for (list, key, kind, unit, help) in [
        ("sources", "watts", "Source", "W", "The heat that this source gives."),
        ("held", "temperature", "Held", "°", "The temperature that this region is held at."),
    ] {
        for (name, entry) in layout.entries(list) {
            let spec =
                |value| ParamSpec::layout_number(format!("{list}.{name}.{key}"), format!("{kind}: {name}"), value);
            specs.extend(entry.get(key).and_then(toml_as_number).map(|value| ParamSpec { unit, help, ..spec(value) }));
        }
    }
    specs
}
