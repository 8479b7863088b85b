//! Reads and writes a timeline as the `[[change]]` tables of a scene file.

use anyhow::{Context, Result, anyhow, bail, ensure};
use glam::{DVec3, Vec3};
use serde::{Deserialize, Serialize};

use super::edit::{Action, BrushDab};
use super::error::unknown_name;
use super::param_spec::{Applies, toml_as_text};
use super::params::Params;
use super::simulation::SimulationInfo;
use super::timeline::{Change, TimedChange};
use super::tool::Tool;
use crate::geometry::Ray;

/// How far a direction's length may be from 1, which allows for a user who has cut its digits short.
const UNIT_LENGTH_TOLERANCE: f32 = 1e-3;

/// One `[[change]]` table. Besides `step`, it has the keys of one of three forms:
///
/// - a new value of a parameter: `param` and `value`;
/// - a stroke of paint: `tool`, `radius` and `points`;
/// - one action: `tool`, `radius`, `origin` and `direction`, and optionally `velocity` and `seconds`.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ChangeTable {
    #[serde(default)]
    pub step: u64,
    param: Option<String>,
    value: Option<toml::Value>,
    tool: Option<String>,
    radius: Option<f64>,
    points: Option<Vec<[f64; 3]>>,
    origin: Option<[f32; 3]>,
    direction: Option<[f32; 3]>,
    velocity: Option<[f32; 3]>,
    seconds: Option<f32>,
}

/// A table for each change, in order. The dabs that one brush makes at one step share a table.
pub(super) fn to_tables(changes: &[TimedChange], tools: &[Tool]) -> Result<Vec<ChangeTable>> {
    let mut tables: Vec<ChangeTable> = Vec::new();
    for &TimedChange { step, change, .. } in changes {
        let mut table = ChangeTable { step, ..ChangeTable::default() };
        match change {
            Change::Param { key, value } => {
                table.param = Some(key.to_owned());
                table.value = Some(toml::Value::try_from(value)?);
            }
            Change::Action(Action { tool, ray, radius, velocity, seconds }) => {
                table.tool = Some(tools[tool].key());
                table.radius = Some(radius.into());
                table.origin = Some(ray.origin.into());
                table.direction = Some(ray.direction.into());
                table.velocity = Some(velocity.into());
                table.seconds = Some(seconds);
            }
            Change::Paint(BrushDab { tool, centre, radius }) => {
                table.tool = Some(tools[tool].key());
                table.radius = Some(radius);
                if let Some(last) = tables.last_mut()
                    && (last.step, &last.tool, last.radius) == (step, &table.tool, table.radius)
                {
                    last.points.get_or_insert_default().push(centre.into());
                    continue;
                }
                table.points = Some(vec![centre.into()]);
            }
        }
        tables.push(table);
    }
    Ok(tables)
}

impl ChangeTable {
    /// Checks the table against the simulation, and returns its changes: one for each point of a stroke, and otherwise
    /// just one.
    pub fn changes(&self, info: &SimulationInfo, params: &Params) -> Result<Vec<Change>> {
        match (&self.param, &self.tool) {
            (Some(key), None) => Ok(vec![self.param_change(key, params)?]),
            (None, Some(key)) => self.tool_changes(key, info),
            _ => bail!("a change needs either a `param` or a `tool`"),
        }
    }

    /// Whether the table has any key that only an action takes.
    fn has_action_keys(&self) -> bool {
        self.origin.is_some() || self.direction.is_some() || self.velocity.is_some() || self.seconds.is_some()
    }

    fn param_change(&self, key: &str, params: &Params) -> Result<Change> {
        let Some((spec, _)) = params.find(key) else {
            let keys: Vec<&str> = params.iter().map(|(spec, _)| spec.key).collect();
            return Err(unknown_name("parameter", key, &keys));
        };
        ensure!(spec.applies == Applies::Live, "{key} cannot change in mid-run; set it under [params]");
        ensure!(
            self.radius.is_none() && self.points.is_none() && !self.has_action_keys(),
            "a change of {key} takes only `step` and `value`"
        );

        let text = toml_as_text(self.value.as_ref().with_context(|| format!("a change of {key} needs a `value`"))?);
        let value = spec.kind.parse(&text).map_err(|problem| anyhow!("parameter {key}: {problem}"))?;
        Ok(Change::Param { key: spec.key, value })
    }

    fn tool_changes(&self, key: &str, info: &SimulationInfo) -> Result<Vec<Change>> {
        let keys: Vec<String> = info.tools.iter().filter(|tool| tool.gesture.acts()).map(Tool::key).collect();
        ensure!(!keys.is_empty(), "{} has no tool that a change could use", info.name);
        let Some(tool) = info.tools.iter().position(|tool| tool.gesture.acts() && tool.key() == key) else {
            return Err(unknown_name("tool", key, &keys));
        };
        let radius = match self.radius {
            Some(radius) if radius.is_finite() && radius > 0.0 => radius,
            _ => bail!("{key} needs a `radius` above 0"),
        };
        ensure!(self.value.is_none(), "{key} takes no `value`");

        if info.tools[tool].paints {
            self.paint_changes(key, tool, radius)
        } else {
            Ok(vec![self.action_change(key, tool, radius)?])
        }
    }

    /// A dab for each of the table's points. `key` and `tool` are the name and the index of one tool.
    fn paint_changes(&self, key: &str, tool: usize, radius: f64) -> Result<Vec<Change>> {
        let points = match &self.points {
            Some(points) if !self.has_action_keys() => points,
            _ => bail!("{key} takes `step`, `radius` and a list of `points`"),
        };
        ensure!(points.as_flattened().iter().all(|number| number.is_finite()), "the points must be finite");
        let dab = |&point: &[f64; 3]| Change::Paint(BrushDab { tool, centre: DVec3::from(point), radius });
        Ok(points.iter().map(dab).collect())
    }

    /// The action along the table's ray. `key` and `tool` are the name and the index of one tool.
    fn action_change(&self, key: &str, tool: usize, radius: f64) -> Result<Change> {
        let (Some(origin), Some(direction), None) = (self.origin, self.direction, &self.points) else {
            bail!("{key} acts along a ray, so it takes an `origin` and a `direction`, and no `points`");
        };
        let action = Action {
            tool,
            ray: Ray { origin: origin.into(), direction: direction.into() },
            radius: radius as f32,
            velocity: self.velocity.map_or(Vec3::ZERO, Vec3::from),
            seconds: self.seconds.unwrap_or(0.0),
        };

        ensure!(action.ray.origin.is_finite() && action.velocity.is_finite(), "`origin` and `velocity` must be finite");
        ensure!((action.ray.direction.length() - 1.0).abs() < UNIT_LENGTH_TOLERANCE, "`direction` must have length 1");
        ensure!(action.seconds.is_finite() && action.seconds >= 0.0, "`seconds` must be 0 or more");
        Ok(Change::Action(action))
    }
}
