//! An experiment as a scene's `[layout]` declares it. It is read and checked before the network is built.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use serde::Deserialize;
use toml::Value;

use crate::model::{Scene, intern};
use crate::sims::spiking::engine::time_step::STEP_MS;
use crate::sims::spiking::layout::{deserialize, read_each, read_layout};
use crate::sims::spiking::models::population_checks::check_range;

pub const STIMULI: &str = "stimuli";
pub const SILENCED: &str = "silenced";
pub const RECORD: &str = "record";
/// The keys of the layout that declare an experiment.
pub const LISTS: [&str; 3] = [STIMULI, SILENCED, RECORD];
/// What errors call an entry of each of [`LISTS`].
pub const ENTRY_KINDS: [&str; 3] = ["stimulus", "silenced entry", "record entry"];

/// In seconds. The engine counts the steps of a protocol in one word.
const MAX_TIME: f64 = 1e5;
/// This rate is one spike in every step.
pub const MAX_RATE: f64 = 1e3 / STEP_MS;

/// An entry of any of the lists, as it is written.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Keys {
    name: Option<String>,
    neurons: Option<Value>,
    population: Option<String>,
    file: Option<PathBuf>,
    column: Option<Value>,
    rate: Option<f64>,
    times: Option<Vec<f64>>,
    current: Option<f64>,
    start: Option<f64>,
    stop: Option<f64>,
}

/// Which neurons an entry is about.
pub enum Pick {
    Ids(Vec<String>),
    /// A population, or only those of its neurons that have these numbers within it.
    Population(String, Option<Vec<String>>),
    /// A file of ids, and the column that the user has chosen.
    File(PathBuf, Option<&'static str>),
}

pub enum Action {
    /// In Hz.
    Rate(f64),
    /// In seconds.
    Times(Vec<f64>),
    /// In the unit of a population's own `current`.
    Current(f64),
    Silence,
    Record,
}

pub struct Entry {
    pub name: Option<String>,
    pub pick: Pick,
    pub action: Action,
    /// In seconds.
    pub start: f64,
    /// In seconds. With `None`, it lasts to the end of the run.
    pub stop: Option<f64>,
}

/// The entries of each of [`LISTS`].
pub struct Plan(pub [Vec<Entry>; 3]);

/// An id as TOML has it: text, or a whole number.
fn id(value: Value) -> Result<String> {
    match value {
        Value::String(text) => Ok(text.trim().to_owned()),
        Value::Integer(number) => Ok(number.to_string()),
        Value::Float(number) if number >= 1e15 => bail!("{number:e} is a float, which has lost the id's last digits"),
        other => bail!("{other} is not an id; write it in quotation marks"),
    }
}

fn ids(value: Value) -> Result<Vec<String>> {
    match value {
        Value::Array(values) => values.into_iter().map(id).collect(),
        one => Ok(vec![id(one)?]),
    }
}

impl Keys {
    fn pick(&mut self) -> Result<Pick> {
        ensure!(self.column.is_none() || self.file.is_some(), "column needs a file");
        Ok(match (self.neurons.take().map(ids).transpose()?, self.population.take(), self.file.take()) {
            (Some(ids), None, None) => Pick::Ids(ids),
            (numbers, Some(population), None) => Pick::Population(population, numbers),
            (None, None, Some(file)) => Pick::File(file, self.column.take().map(id).transpose()?.map(intern)),
            _ => bail!("it needs exactly one of neurons, population and file"),
        })
    }

    /// What an entry of the list `key` does.
    fn action(&mut self, key: &str) -> Result<Action> {
        Ok(match (key, self.rate, self.times.take(), self.current) {
            (SILENCED, None, None, None) => Action::Silence,
            (RECORD, None, None, None) => Action::Record,
            (SILENCED | RECORD, ..) => bail!("only a stimulus has a rate, times or a current; use start and stop"),
            (_, Some(rate), None, None) => {
                check_range("rate", rate, [0.0, MAX_RATE], "Hz")?;
                Action::Rate(rate)
            }
            (_, None, Some(times), None) => {
                ensure!(self.start.is_none() && self.stop.is_none(), "start and stop do not apply with times");
                ensure!(!times.is_empty(), "times is empty");
                times.iter().try_for_each(|&time| check_range("a time", time, [0.0, MAX_TIME], "s"))?;
                Action::Times(times)
            }
            (_, None, None, Some(current)) => {
                check_range("current", current, [-1e9, 1e9], "")?;
                Action::Current(current)
            }
            _ => bail!("it needs exactly one of rate, times and current"),
        })
    }
}

fn entry(key: &str, value: Value) -> Result<Entry> {
    let mut keys =
        if value.is_table() { deserialize(value)? } else { Keys { neurons: Some(value), ..Keys::default() } };
    let start = keys.start.unwrap_or(0.0);
    check_range("start", start, [0.0, MAX_TIME], "s")?;
    if let Some(stop) = keys.stop {
        check_range("stop", stop, [0.0, MAX_TIME], "s")?;
        ensure!(start < stop, "stop, {stop}, must come after start, {start}");
    }
    Ok(Entry { pick: keys.pick()?, action: keys.action(key)?, start, stop: keys.stop, name: keys.name })
}

impl Plan {
    /// Reads the experiment of `scene`, whose layout may also have the `network_keys`.
    pub fn read(scene: &Scene, network_keys: &[&str]) -> Result<Self> {
        let layout = read_layout(scene, network_keys)?;
        let read =
            |list: usize| read_each(scene, &layout, LISTS[list], ENTRY_KINDS[list], |value| entry(LISTS[list], value));
        let plan = Self([read(0)?, read(1)?, read(2)?]);

        let names: Vec<&String> = plan.0[0].iter().filter_map(|stimulus| stimulus.name.as_ref()).collect();
        if let Some(index) = (0..names.len()).find(|&index| names[..index].contains(&names[index])) {
            bail!("{}: in [layout], two stimuli are named \"{}\"", scene.name, names[index]);
        }
        Ok(plan)
    }

    pub fn has_stimuli(&self) -> bool {
        !self.0[0].is_empty()
    }
}
