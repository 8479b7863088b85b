//! A stop's cues as TOML. Each `[[stop.cue]]` has a time, and a key for each thing that happens then.

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;
use toml::{Table, Value};

use crate::model::{
    CameraPose, Cue, CueAction, RaceSettings, Scene, TourStop, check_memory, parse_count, toml_as_text,
};
use crate::select::Backend;

/// The keys of a stop that hold or stand for cues.
pub(super) const CUE_KEYS: [&str; 7] = ["cue", "race", "same_step", "read_back", "compare", "crossover", "why"];
/// A chart that a stop itself asks for comes after this many seconds, so that the scene has been seen.
const CHART_DELAY: f64 = 1.5;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct CueKeys {
    at: f64,
    caption: Option<String>,
    size: Option<Value>,
    params: Table,
    read_back: Option<bool>,
    backend: Option<String>,
    /// True, false or a list of backends.
    race: Option<Value>,
    same_step: Option<bool>,
    camera: Option<Table>,
    /// The seconds that the camera takes to move.
    over: Option<f64>,
    compare: bool,
    crossover: bool,
    why: bool,
}

pub(super) fn from_table<T: serde::de::DeserializeOwned>(table: impl Into<Value>) -> Result<T> {
    let in_plain_words =
        |error: toml::de::Error| error.to_string().trim().replace('\n', " ").replace("f64", "a number");
    table.into().try_into().map_err(|error| anyhow!(in_plain_words(error)))
}

fn read_race(race: Option<Value>, same_step: Option<bool>) -> Result<Option<CueAction>> {
    let mut settings = match (race, same_step) {
        (None, None) => return Ok(None),
        (Some(Value::Boolean(false)), None) => return Ok(Some(CueAction::Race(None))),
        (None | Some(Value::Boolean(false)), Some(_)) => bail!("same_step describes a race, so add race = true"),
        (Some(Value::Boolean(true)), _) => RaceSettings::default(),
        (Some(Value::Array(names)), _) => {
            let lanes: Result<Vec<Backend>, _> = names.iter().map(|name| toml_as_text(name).parse()).collect();
            RaceSettings::between(&lanes.map_err(anyhow::Error::msg)?)?
        }
        (Some(_), _) => bail!("race must be true, false or a list such as [\"parallel\", \"gpu\"]"),
    };
    settings.same_step = same_step.unwrap_or(false);
    Ok(Some(CueAction::Race(Some(settings))))
}

fn read_size(value: &Value, scene: &mut Scene) -> Result<CueAction> {
    let size = parse_count(&toml_as_text(value)).map_err(|problem| anyhow!("size: {problem}"))?;
    if let Some(size_override) = scene.size_override() {
        bail!("size has no effect on {size_override}");
    }
    scene.resize(size)?;
    Ok(CueAction::Size(size))
}

/// A move of the camera. What `keys` do not name stays as `scene` has it.
fn read_camera(keys: Table, seconds: Option<f64>, scene: &mut Scene) -> Result<CueAction> {
    let mut pose = Table::try_from(scene.camera)?;
    pose.extend(keys);
    scene.camera = from_table::<CameraPose>(pose).context("camera")?;
    scene.camera.check()?;

    let seconds = seconds.unwrap_or(Cue::DEFAULT_MOVE_SECONDS);
    ensure!((0.0..=TourStop::MAX_SECONDS).contains(&seconds), "over must be from 0 to {}", TourStop::MAX_SECONDS);
    Ok(CueAction::Camera { pose: scene.camera, seconds })
}

impl CueKeys {
    /// The actions of these keys. Each is tried on `scene`, which must be as the earlier cues have left it.
    fn actions(self, scene: &mut Scene) -> Result<Vec<CueAction>> {
        ensure!(self.over.is_none() || self.camera.is_some(), "over is the time of a move, so it needs a camera");
        ensure!(self.backend.is_none() || self.race.is_none(), "backend ends a race, so a cue cannot have both");
        let charts =
            [(self.compare, CueAction::Compare), (self.crossover, CueAction::Crossover), (self.why, CueAction::Why)];
        let charts: Vec<_> = charts.into_iter().filter_map(|(is_shown, chart)| is_shown.then_some(chart)).collect();
        ensure!(charts.len() <= 1, "only one of compare, crossover and why can be shown at a time");

        let mut actions = Vec::from_iter(self.caption.map(CueAction::Caption));
        actions.extend(self.size.map(|size| read_size(&size, scene)).transpose()?);
        for (key, value) in &self.params {
            let text = toml_as_text(value);
            actions.push(CueAction::Param { key: scene.params.set(key, &text)?.key, text });
        }
        check_memory(scene)?;
        actions.extend(self.read_back.map(CueAction::ReadBack));
        actions.extend(
            self.backend.map(|name| name.parse().map(CueAction::Backend)).transpose().map_err(anyhow::Error::msg)?,
        );
        actions.extend(read_race(self.race, self.same_step)?);
        actions.extend(self.camera.map(|keys| read_camera(keys, self.over, scene)).transpose()?);
        actions.extend(charts);
        Ok(actions)
    }
}

/// The cues that a stop's [`CUE_KEYS`] describe, in order of time. Each is checked against the stop's `scene`.
pub(super) fn read_cues(mut keys: Table, scene: &Scene) -> Result<Vec<Cue>> {
    let tables: Vec<Value> = match keys.remove("cue") {
        Some(Value::Array(tables)) => tables,
        Some(_) => bail!("write each cue under [[stop.cue]], with two brackets"),
        None => Vec::new(),
    };
    let mut scene = scene.clone();
    let mut cues = Vec::new();
    for action in from_table::<CueKeys>(keys)?.actions(&mut scene)? {
        let is_chart = matches!(action, CueAction::Compare | CueAction::Crossover | CueAction::Why);
        cues.push(Cue { at: if is_chart { CHART_DELAY } else { 0.0 }, action });
    }

    let mut timed = Vec::new();
    for (index, table) in tables.into_iter().enumerate() {
        timed.push((index + 1, from_table::<CueKeys>(table).with_context(|| format!("cue {}", index + 1))?));
    }
    timed.sort_by(|(_, a), (_, b)| a.at.total_cmp(&b.at));
    for (number, keys) in timed {
        let at = keys.at;
        ensure!(
            (0.0..=TourStop::MAX_SECONDS).contains(&at),
            "cue {number}: at must be from 0 to {}",
            TourStop::MAX_SECONDS
        );
        let actions = keys.actions(&mut scene).with_context(|| format!("cue {number}"))?;
        ensure!(!actions.is_empty(), "cue {number} does nothing; give it a key such as backend, race or camera");
        cues.extend(actions.into_iter().map(|action| Cue { at, action }));
    }
    cues.sort_by(|a, b| a.at.total_cmp(&b.at));
    Ok(cues)
}

/// The keys of one `[[stop.cue]]`.
pub(super) fn cue_to_table(cue: &Cue) -> Result<Table> {
    let mut table = Table::new();
    let mut set = |key: &str, value: Value| table.insert(key.to_owned(), value);
    set("at", cue.at.into());
    match &cue.action {
        CueAction::Backend(policy) => set("backend", policy.name().into()),
        CueAction::Race(None) => set("race", false.into()),
        CueAction::Race(Some(settings)) => {
            set("race", settings.lanes().map(Backend::name).collect::<Vec<_>>().into());
            set("same_step", settings.same_step.into())
        }
        CueAction::Size(size) => set("size", Value::try_from(size)?),
        CueAction::Param { key, text } => {
            set("params", Table::from_iter([(key.to_string(), text.as_str().into())]).into())
        }
        CueAction::ReadBack(is_on) => set("read_back", (*is_on).into()),
        CueAction::Compare => set("compare", true.into()),
        CueAction::Crossover => set("crossover", true.into()),
        CueAction::Why => set("why", true.into()),
        CueAction::Camera { pose, seconds } => {
            // A zoom or a pivot that was left out would stay as the last cue had it.
            let whole = CameraPose { zoom: pose.zoom.or(Some(1.0)), pivot: pose.pivot.or(Some([0.0; 3])), ..*pose };
            set("camera", Value::try_from(whole)?);
            set("over", (*seconds).into())
        }
        CueAction::Caption(caption) => set("caption", caption.as_str().into()),
    };
    Ok(table)
}
