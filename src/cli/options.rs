//! From flags and the environment to a scene and a machine. A flag beats the environment, which beats the scene file.

use std::path::Path;

use anyhow::{Result, anyhow};

use super::args::{GoalArgs, MachineArgs, OverwriteArgs, SceneArgs, SteppingArgs};
use super::output;
use crate::gpu::Gpu;
use crate::model::{Goal, ParamKind, Scene, Value, parse_count, usage};
use crate::run::{Job, Machine, Prepared, Stepping, prepare};
use crate::select::{Backend, Policy, Profile, Rule};
use crate::sims::SIMULATIONS;
use crate::store::{Older, ProfileFile, find_scene};

/// The value of an environment variable that is set and not empty.
fn variable(name: &str) -> Option<String> {
    std::env::var_os(name).map(|value| value.to_string_lossy().into_owned()).filter(|value| !value.trim().is_empty())
}

/// The policy that a flag or the environment asks for.
pub fn policy(flag: Option<Policy>) -> Result<Option<Policy>> {
    if flag.is_some() {
        return Ok(flag);
    }
    let blame = |name: &'static str| move |problem: String| usage(format!("{name}: {problem}"));
    let force = variable("TANDEM_GPU_FORCE")
        .map(|text| ParamKind::Switch.parse(&text))
        .transpose()
        .map_err(blame("TANDEM_GPU_FORCE"))?;
    if force == Some(Value::Switch(true)) {
        return Ok(Some(Policy::Fixed(Backend::Gpu)));
    }
    variable("TANDEM_BACKEND").map(|text| text.parse()).transpose().map_err(blame("TANDEM_BACKEND"))
}

/// The steps at which the device is to be destroyed, to rehearse its loss.
pub fn rehearsed_losses() -> Result<Vec<u64>> {
    const NAME: &str = "TANDEM_LOSE_DEVICE_AT";
    let steps = variable(NAME).map(|text| text.split(',').map(parse_count).collect()).transpose();
    steps.map(Option::unwrap_or_default).map_err(|problem| usage(format!("{NAME}: {problem}")))
}

impl SceneArgs {
    pub fn apply(&self, scene: &mut Scene) -> Result<()> {
        let thresholds = scene.thresholds;
        for key in Rule::ALL.map(|rule| rule.spec().key) {
            let name = format!("TANDEM_{}", key.to_uppercase());
            if let Some(text) = variable(&name) {
                scene.set(&format!("rules.{key}"), &text).map_err(|error| usage(format!("{name}: {error}")))?;
            }
        }
        self.size.map(|size| scene.resize(size)).transpose()?;
        self.input.as_deref().map(|path| scene.set_input(path)).transpose()?;
        scene.seed = self.seed.unwrap_or(scene.seed);
        self.set.iter().try_for_each(|(key, text)| scene.set(key, text))?;
        if let Some(what) = self.size.and(scene.size_override()) {
            output::warn(&format!("--size has no effect on {what}"));
        }
        if scene.policy == Policy::Auto && scene.thresholds.differ_for_rules(&thresholds) {
            scene.policy = Policy::Rules;
        }
        Ok(())
    }

    /// The scene that `what` names, with these changes.
    pub fn scene(&self, what: &Path) -> Result<Scene> {
        let mut scene = find_scene(what, SIMULATIONS)?;
        self.apply(&mut scene)?;
        Ok(scene)
    }
}

impl GoalArgs {
    pub fn or(&self, default: Goal) -> Goal {
        if self.steps.is_none() && self.until.is_none() {
            default
        } else {
            Goal { steps: self.steps, time: self.until }
        }
    }
}

impl OverwriteArgs {
    pub fn older(&self) -> Older {
        if self.overwrite { Older::Replace } else { Older::Keep }
    }
}

impl SteppingArgs {
    pub fn stepping(&self) -> Stepping {
        Stepping { steps_per_submit: self.batch, reads_back: self.read_back }
    }
}

impl MachineArgs {
    /// Opening a device takes a moment, so it is only done where the GPU may be used.
    /// Having none is no error yet, unless `--adapter` asked for one.
    pub fn machine(&self, may_use_gpu: bool) -> Result<Machine> {
        let gpu = match &self.adapter {
            Some(wanted) => Ok(Gpu::headless(Some(wanted))?),
            None if may_use_gpu => Gpu::headless(None),
            None => Err(anyhow!("no adapter was opened for a run on the CPU")),
        };
        Machine::new(gpu, self.threads)
    }
}

/// Builds `scene` from step 0, and waits for it.
pub fn prepared(machine: &Machine, scene: Scene) -> Result<Prepared> {
    Job::spawn(machine, move |task| prepare(scene, task)).wait()
}

/// A command's result stands even if what it has learned cannot be kept.
pub fn save_profile(file: Option<ProfileFile>, profile: &Profile) {
    if let Some(Err(error)) = file.map(|mut file| file.save(profile)) {
        output::warn(&format!("the profile was not saved: {error:#}"));
    }
}
