//! From flags and the environment to a scene and a machine. A flag beats the environment, which beats the scene file.

use std::fmt::Display;
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, anyhow};

use super::args::{BenchArgs, GoalArgs, LaneArgs, MachineArgs, OverwriteArgs, SceneArgs, SteppingArgs};
use super::output;
use super::value_parsers::parse_time_budget;
use crate::gpu::Gpu;
use crate::model::{Goal, ParamKind, RaceSettings, Scene, Value, parse_count, usage};
use crate::run::{Job, Machine, PlannedLoss, Prepared, Stepping, prepare};
use crate::select::{Backend, Policy, Profile, Rule};
use crate::sims::SIMULATIONS;
use crate::store::{IfExists, ProfileFile, find_scene};

const BACKEND_VARIABLE: &str = "TANDEM_BACKEND";
const GPU_FORCE_VARIABLE: &str = "TANDEM_GPU_FORCE";
const LOSE_DEVICE_VARIABLE: &str = "TANDEM_LOSE_DEVICE_AT";

/// The value of an environment variable that is set and not empty.
fn env_variable(name: &str) -> Option<String> {
    let value = std::env::var_os(name)?.to_string_lossy().into_owned();
    if value.trim().is_empty() { None } else { Some(value) }
}

/// A usage error in the value of the environment variable `name`.
fn variable_error(name: &str, problem: impl Display) -> anyhow::Error {
    usage(format!("{name}: {problem}"))
}

/// The policy that `--backend` asks for, or else `TANDEM_GPU_FORCE`, or else `TANDEM_BACKEND`.
pub fn requested_policy(flag: Option<Policy>) -> Result<Option<Policy>> {
    if flag.is_some() {
        return Ok(flag);
    }

    if let Some(text) = env_variable(GPU_FORCE_VARIABLE) {
        let force = ParamKind::Switch.parse(&text).map_err(|problem| variable_error(GPU_FORCE_VARIABLE, problem))?;
        if force == Value::Switch(true) {
            return Ok(Some(Policy::Fixed(Backend::Gpu)));
        }
    }

    let Some(text) = env_variable(BACKEND_VARIABLE) else { return Ok(None) };
    let policy = text.parse::<Policy>().map_err(|problem| variable_error(BACKEND_VARIABLE, problem))?;
    Ok(Some(policy))
}

/// When `TANDEM_LOSE_DEVICE_AT` asks for the GPU device to be destroyed: at steps, or at wall seconds such as `90s`.
pub fn planned_device_losses() -> Result<Vec<PlannedLoss>> {
    let Some(text) = env_variable(LOSE_DEVICE_VARIABLE) else { return Ok(Vec::new()) };
    let parse_loss = |moment: &str| match moment.strip_suffix('s') {
        Some(seconds) => parse_time_budget(seconds).map(|delay| PlannedLoss::AtTime(Instant::now() + delay)),
        None => parse_count(moment).map(PlannedLoss::AtStep),
    };
    let losses: Result<_, _> = text.split(',').map(parse_loss).collect();
    losses.map_err(|problem| variable_error(LOSE_DEVICE_VARIABLE, problem))
}

/// Sets each threshold `rules.KEY` for which the environment has a variable `TANDEM_KEY`.
fn apply_threshold_variables(scene: &mut Scene) -> Result<()> {
    for key in Rule::ALL.map(|rule| rule.spec().key) {
        let name = format!("TANDEM_{}", key.to_uppercase());
        if let Some(text) = env_variable(&name) {
            scene.set(&format!("rules.{key}"), &text).map_err(|error| variable_error(&name, error))?;
        }
    }
    Ok(())
}

impl SceneArgs {
    /// Changes `scene` by the thresholds in the environment, and then by these flags.
    pub fn apply(&self, scene: &mut Scene) -> Result<()> {
        let thresholds_before = scene.thresholds;
        apply_threshold_variables(scene)?;

        if let Some(size) = self.size {
            scene.resize(size)?;
        }
        if let Some(path) = &self.input {
            scene.set_input(path)?;
        }
        if let Some(seed) = self.seed {
            scene.seed = seed;
        }
        if self.field.is_some() {
            scene.field.clone_from(&self.field);
        }
        // A preset replaces the layout, and so comes before the settings of that layout's values.
        let mut settings = Vec::from_iter(&self.set);
        settings.sort_by_key(|(key, _)| scene.simulation.info().preset_param != Some(key));
        for (key, text) in settings {
            scene.set(key, text)?;
        }

        if self.size.is_some()
            && let Some(size_override) = scene.size_override()
        {
            output::warn(&format!("--size has no effect on {size_override}"));
        }
        // Auto would ignore a threshold that only Rules reads.
        if scene.policy == Policy::Auto && scene.thresholds.differ_for_rules(&thresholds_before) {
            scene.policy = Policy::Rules;
        }
        Ok(())
    }

    /// Finds a built-in scene or reads a file, and applies these changes to it.
    pub fn load_scene(&self, name_or_path: &Path) -> Result<Scene> {
        let mut scene = find_scene(name_or_path, SIMULATIONS)?;
        self.apply(&mut scene)?;
        Ok(scene)
    }
}

impl GoalArgs {
    /// The goal that `--steps` and `--until` give, or `default` if neither was given.
    pub fn goal_or(&self, default: Goal) -> Goal {
        if self.steps.is_none() && self.until.is_none() {
            default
        } else {
            Goal { steps: self.steps, time: self.until }
        }
    }
}

impl OverwriteArgs {
    /// What becomes of a file that is in the way of an output.
    pub fn if_exists(&self) -> IfExists {
        if self.overwrite { IfExists::Replace } else { IfExists::Keep }
    }
}

impl SteppingArgs {
    pub fn stepping(&self) -> Stepping {
        Stepping { steps_per_submit: self.batch, reads_back: self.read_back }
    }
}

impl LaneArgs {
    pub fn are_given(&self) -> bool {
        !self.lanes.is_empty() || self.same_step
    }

    pub fn settings(&self) -> Result<RaceSettings> {
        let mut settings =
            if self.lanes.is_empty() { RaceSettings::default() } else { RaceSettings::between(&self.lanes)? };
        settings.same_step = self.same_step;
        Ok(settings)
    }
}

impl BenchArgs {
    /// The machine with the most threads that are asked for.
    pub fn machine(&self) -> MachineArgs {
        MachineArgs { threads: self.threads.iter().copied().max(), adapter: self.adapter.clone() }
    }
}

impl MachineArgs {
    /// Sets up the CPU threads and the GPU device.
    ///
    /// Opening a device takes a moment, so it is only done if `may_use_gpu`, or if `--adapter` names one. A missing
    /// adapter is an error here only in the second case.
    pub fn open(&self, may_use_gpu: bool) -> Result<Machine> {
        let gpu = match &self.adapter {
            Some(wanted) => Ok(Gpu::headless(Some(wanted))?),
            None if may_use_gpu => Gpu::headless(None),
            None => Err(anyhow!("no adapter was opened for a run on the CPU")),
        };
        Machine::new(gpu, self.threads)
    }
}

/// Builds `scene` from step 0, and waits for it.
pub fn prepare_scene(machine: &Machine, scene: Scene) -> Result<Prepared> {
    Job::spawn(machine, move |task| prepare(scene, task)).wait()
}

/// Saves Auto's profile, if it has a file. A failure is only a warning, since the command's result still stands.
pub fn save_profile(file: Option<ProfileFile>, profile: &Profile) {
    if let Some(mut file) = file
        && let Err(error) = file.save(profile)
    {
        output::warn(&format!("the profile was not saved: {error:#}"));
    }
}
