//! A timeline as the `[[change]]` tables of a scene file.

use anyhow::{Context, Result, anyhow, bail, ensure};
use glam::{DVec3, Vec3};
use serde::{Deserialize, Serialize};

use super::scene_file::spelled;
use super::{Action, Applies, BrushDab, Change, SimulationInfo, TimedChange, Tool, unknown_name};
use crate::geometry::Ray;

/// A direction of unit length is within this of it in `f32`, also after a user has cut its digits short.
const UNIT_LENGTH_TOLERANCE: f32 = 1e-3;

/// A new value of a parameter, the dabs of a stroke of paint, or one action along a ray.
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
    pub fn changes(&self, info: &SimulationInfo) -> Result<Vec<Change>> {
        match (&self.param, &self.tool) {
            (Some(key), None) => Ok(vec![self.param_change(key, info)?]),
            (None, Some(key)) => self.tool_changes(key, info),
            _ => bail!("a change needs either a `param` or a `tool`"),
        }
    }

    fn has_ray(&self) -> bool {
        self.origin.is_some() || self.direction.is_some() || self.velocity.is_some() || self.seconds.is_some()
    }

    fn param_change(&self, key: &str, info: &SimulationInfo) -> Result<Change> {
        let keys: Vec<&str> = info.params.iter().map(|spec| spec.key).collect();
        let spec =
            info.params.iter().find(|spec| spec.key == key).ok_or_else(|| unknown_name("parameter", key, &keys))?;
        ensure!(spec.applies == Applies::Live, "{key} cannot change in mid-run; set it under [params]");
        ensure!(
            self.radius.is_none() && self.points.is_none() && !self.has_ray(),
            "a change of {key} takes only `step` and `value`"
        );
        let text = spelled(self.value.as_ref().with_context(|| format!("a change of {key} needs a `value`"))?);
        let value = spec.kind.parse(&text).map_err(|problem| anyhow!("parameter {key}: {problem}"))?;
        Ok(Change::Param { key: spec.key, value })
    }

    fn tool_changes(&self, key: &str, info: &SimulationInfo) -> Result<Vec<Change>> {
        let keys: Vec<String> = info.tools.iter().filter(|tool| tool.gesture.acts()).map(Tool::key).collect();
        ensure!(!keys.is_empty(), "{} has no tool that a change could use", info.name);
        let tool = info.tools.iter().position(|tool| tool.gesture.acts() && tool.key() == key);
        let tool = tool.ok_or_else(|| unknown_name("tool", key, &keys))?;
        let radius = self.radius.filter(|radius| radius.is_finite() && *radius > 0.0);
        let radius = radius.with_context(|| format!("{key} needs a `radius` above 0"))?;
        ensure!(self.value.is_none(), "{key} takes no `value`");

        if info.tools[tool].paints {
            let points = self.points.as_ref().filter(|_| !self.has_ray());
            let points = points.with_context(|| format!("{key} takes `step`, `radius` and a list of `points`"))?;
            ensure!(points.as_flattened().iter().all(|number| number.is_finite()), "the points must be finite");
            let dab = |&point: &[f64; 3]| Change::Paint(BrushDab { tool, centre: DVec3::from(point), radius });
            return Ok(points.iter().map(dab).collect());
        }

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
        Ok(vec![Change::Action(action)])
    }
}
