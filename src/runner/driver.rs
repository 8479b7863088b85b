//! The runner: takes commands, decides on the backend, and keeps the run fed.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Error, Result, anyhow};

use super::job::sleep_until_woken;
use super::pacing::{Pacer, pace};
use super::run::Trouble;
use super::{Comparison, Job, Machine, Plan, Playback, Prepared, Run, prepare};
use crate::gpu::AdapterClass;
use crate::model::{Action, Applies, Edit, Event, Goal, Scene, Series, Setup, Snapshot, Stage, State};
use crate::select::{Backend, Decision, GpuOffer, Policy, Situation, Thresholds, decide};

/// A watched CPU batch lasts about a frame, within these bounds. An unwatched one takes the upper.
const SHORTEST_BATCH: Duration = Duration::from_millis(12);
const LONGEST_BATCH: Duration = Duration::from_millis(60);
/// How long each idle backend is timed when a scene opens.
const PROBE_TIME: Duration = Duration::from_millis(120);
/// The batch that the rules assume: a frame's steps at this frame rate, or this many when running flat out.
const NOMINAL_FRAME_RATE: f64 = 60.0;
const NOMINAL_BATCH_STEPS: u64 = 100;

/// Who the runner works for.
#[derive(Clone, Copy, Debug)]
pub enum Mode {
    /// A window: steps are paced by [`Runner::tick`], and each tick brings a frame.
    Watched,
    /// A command: steps run flat out to `goal`.
    Unwatched { goal: Goal, all_events: bool },
}

#[derive(Clone)]
pub enum Command {
    /// Builds a scene while the running one goes on, and then replaces it.
    Open(Box<Scene>),
    Resume(Box<Snapshot>),
    CancelOpening,
    /// Sets a parameter from text. One that is not live reopens the scene.
    SetParam {
        key: &'static str,
        text: String,
    },
    Resize(u64),
    /// Multiplies the size, unless an input file sets it.
    ScaleSize(f64),
    TogglePause,
    SetPolicy(Policy),
    SetThresholds(Thresholds),
    SetPlayback(Playback),
    /// Pauses, and takes one step.
    Step,
    Reset,
    Act(Action),
    /// Brings [`Run::checkpoint`] up to date.
    Checkpoint,
    /// Brings [`Run::frame`] up to date.
    Frame,
    /// Times every backend from the present state. The run waits meanwhile.
    Compare,
    CloseComparison,
}

/// Something that the user should hear about.
pub enum Notice {
    Warning(String),
    /// What was asked for did not happen.
    Error(Error),
}

struct Opening {
    scene: Scene,
    job: Job<Prepared>,
    since: Instant,
}

pub struct Runner {
    pub machine: Machine,
    pub mode: Mode,
    policy: Policy,
    thresholds: Thresholds,
    playback: Playback,
    run: Option<Run>,
    /// Counts the scenes that have been opened.
    generation: u64,
    opening: Option<Opening>,
    /// Why the GPU cannot step the present run.
    gpu_obstacle: Option<String>,
    pacer: Pacer,
    batch_budget: Duration,
    single_steps: u64,
    probe: Option<Comparison>,
    comparison: Option<Comparison>,
    wants_comparison: bool,
    notices: Vec<Notice>,
}

impl Runner {
    pub fn new(machine: Machine, mode: Mode, policy: Policy, thresholds: Thresholds) -> Self {
        Self {
            machine,
            mode,
            policy,
            thresholds,
            playback: Playback::default(),
            run: None,
            generation: 0,
            opening: None,
            gpu_obstacle: None,
            pacer: Pacer::default(),
            batch_budget: LONGEST_BATCH,
            single_steps: 0,
            probe: None,
            comparison: None,
            wants_comparison: false,
            notices: Vec::new(),
        }
    }

    pub fn run(&self) -> Option<&Run> {
        self.run.as_ref()
    }

    pub fn generation(&self) -> u64 {
        self.generation
    }

    /// The scene that is being built, and what is being done to it.
    pub fn opening(&self) -> Option<(&Scene, Stage)> {
        self.opening.as_ref().map(|opening| (&opening.scene, opening.job.stage()))
    }

    /// The scene that edits apply to: the one being built, or else the running one.
    pub fn scene(&self) -> Option<&Scene> {
        self.opening().map(|(scene, _)| scene).or(self.run().map(|run| &run.scene))
    }

    pub fn policy(&self) -> Policy {
        self.policy
    }

    pub fn thresholds(&self) -> Thresholds {
        self.thresholds
    }

    pub fn playback(&self) -> Playback {
        self.playback
    }

    pub fn gpu_obstacle(&self) -> Option<&str> {
        self.gpu_obstacle.as_deref()
    }

    pub fn comparison(&self) -> Option<&Comparison> {
        self.comparison.as_ref()
    }

    pub fn real_time_ratio(&self) -> Option<f64> {
        self.pacer.real_time_ratio()
    }

    /// What the selector sees of the present run.
    pub fn situation(&self) -> Option<Situation> {
        self.run().map(|run| self.situation_of(&run.scene, &*run.setup, &run.series, Some(run.backend())))
    }

    pub fn decision(&self) -> Option<Decision> {
        self.situation().map(|situation| decide(self.policy, &situation, &self.thresholds))
    }

    fn situation_of(&self, scene: &Scene, setup: &dyn Setup, series: &Series, running: Option<Backend>) -> Situation {
        let step_time = setup.outline().step_time;
        let batch_steps = match self.mode {
            Mode::Watched if self.playback.flat_out => NOMINAL_BATCH_STEPS,
            Mode::Watched => {
                (pace(scene, setup) * self.playback.multiplier / NOMINAL_FRAME_RATE / step_time).ceil() as u64
            }
            Mode::Unwatched { goal, .. } => goal.steps_left(0, 0.0, step_time).min(NOMINAL_BATCH_STEPS),
        };
        let gpu = match &self.machine.gpu {
            Ok(gpu) if self.gpu_obstacle.is_none() && gpu.class() == AdapterClass::Software => GpuOffer::Software,
            Ok(_) if self.gpu_obstacle.is_none() => GpuOffer::Hardware,
            _ => GpuOffer::Unavailable,
        };
        Situation { workload: setup.workload(series), batch_steps, threads: self.machine.threads, gpu, running }
    }

    /// Whether work is underway, so that [`Self::update`] should be called again soon.
    pub fn is_busy(&self) -> bool {
        let is_stepping = self.run().is_some_and(|run| !run.engine.is_idle() || run.is_switching());
        is_stepping || self.opening.is_some() || self.is_comparing()
    }

    /// Neither paused, nor at the end of a problem that has been solved.
    pub fn is_playing(&self) -> bool {
        !self.playback.paused && !self.run().is_some_and(Run::is_solved)
    }

    /// Whether backends are being timed on a copy, while the run waits.
    pub fn is_comparing(&self) -> bool {
        self.wants_comparison
            || self.probe.is_some()
            || self.comparison().is_some_and(|comparison| !comparison.is_done())
    }

    pub fn take_notices(&mut self) -> Vec<Notice> {
        std::mem::take(&mut self.notices)
    }

    /// The events since the last call, if the mode asks for all.
    pub fn take_events(&mut self) -> Vec<Event> {
        self.run.as_mut().and_then(|run| run.all_events.as_mut()).map(std::mem::take).unwrap_or_default()
    }

    /// A command that fails leaves the run as it was, and becomes a notice.
    pub fn send(&mut self, command: Command) {
        if let Err(error) = self.obey(command) {
            self.notices.push(Notice::Error(error));
        }
    }

    fn obey(&mut self, command: Command) -> Result<()> {
        let decision = self.decision();
        match (command, self.run.as_mut().zip(decision)) {
            (Command::Open(scene), _) => self.open(*scene, None),
            (Command::Resume(snapshot), _) => self.open(snapshot.scene, Some((snapshot.state, snapshot.series))),
            (Command::CancelOpening, _) => self.opening = None,
            (Command::SetParam { key, text }, _) => self.set_param(key, &text)?,
            (Command::Resize(size), _) => {
                if let Some(mut scene) = self.scene().cloned() {
                    scene.resize(size)?;
                    self.open(scene, None);
                }
            }
            (Command::ScaleSize(factor), _) => {
                let size = self
                    .scene()
                    .filter(|scene| !scene.is_sized_by_input())
                    .map(|scene| (scene.size as f64 * factor).round() as u64);
                size.map(|size| self.obey(Command::Resize(size))).transpose()?;
            }
            (Command::TogglePause, _) => {
                self.obey(Command::SetPlayback(Playback { paused: !self.playback.paused, ..self.playback }))?
            }
            (Command::SetPolicy(policy), _) => {
                self.check_policy(policy)?;
                self.policy = policy;
            }
            (Command::SetThresholds(thresholds), _) => {
                self.thresholds = thresholds;
                // Auto does not promise to follow the thresholds, so editing one hands over to them.
                if self.policy == Policy::Auto {
                    self.policy = Policy::Rules;
                }
            }
            (Command::SetPlayback(playback), run) => {
                if let Some((run, _)) = run.filter(|_| playback.paused && !self.playback.paused) {
                    run.engine.interrupt();
                }
                if playback.paused != self.playback.paused {
                    self.pacer = Pacer::default();
                }
                self.playback = playback;
            }
            (Command::Step, _) => (self.playback.paused, self.single_steps) = (true, self.single_steps + 1),
            (Command::CloseComparison, _) => (self.comparison, self.wants_comparison) = (None, false),
            (Command::Reset, Some((run, decision))) => {
                run.reset(&decision)?;
                (self.pacer, self.single_steps) = (Pacer::default(), 0);
            }
            (Command::Act(action), Some((run, _))) => run.apply(Edit::Action(action)),
            (Command::Checkpoint, Some((run, _))) => run.request_checkpoint(),
            (Command::Frame, Some((run, _))) => run.refresh_frame(),
            (Command::Compare, Some((run, _))) => {
                run.request_checkpoint();
                (self.probe, self.comparison, self.wants_comparison) = (None, None, true);
            }
            (_, None) => {}
        }
        Ok(())
    }

    fn check_policy(&self, policy: Policy) -> Result<()> {
        match (policy.forced(), &self.gpu_obstacle) {
            (Some(Backend::Gpu), Some(obstacle)) => Err(anyhow!("the gpu backend cannot run: {obstacle}")),
            _ => Ok(()),
        }
    }

    fn set_param(&mut self, key: &str, text: &str) -> Result<()> {
        let Some(mut scene) = self.scene().cloned() else { return Ok(()) };
        let applies = scene.params.set(key, text)?.applies;
        let Some(run) = self.run.as_mut().filter(|_| applies != Applies::Rebuild && self.opening.is_none()) else {
            self.open(scene, None);
            return Ok(());
        };
        run.setup.check_params(&scene.params)?;
        run.apply(Edit::Params(scene.params.clone()));
        run.scene = scene;
        if applies == Applies::Reset { self.obey(Command::Reset) } else { Ok(()) }
    }

    fn open(&mut self, scene: Scene, resume: Option<(Arc<State>, Series)>) {
        let to_build = scene.clone();
        let job = Job::spawn(&self.machine, move |task| prepare(to_build, resume, task));
        self.opening = Some(Opening { scene, job, since: Instant::now() });
    }

    /// Replaces the run by a prepared one.
    fn begin(&mut self, prepared: Prepared, since: Instant) -> Result<()> {
        let Prepared { setup, start } = &prepared;
        self.gpu_obstacle = self.machine.obstacle(Backend::Gpu, &**setup);
        if let Err(error) = self.check_policy(self.policy) {
            // A window that is already running something goes on to the new scene, and says why the GPU is out.
            self.run.as_ref().ok_or_else(|| anyhow!("{error}"))?;
            self.notices.push(Notice::Error(error));
            self.policy = Policy::Rules;
        }
        let situation = self.situation_of(&start.scene, &**setup, &start.series, None);
        let backend = decide(self.policy, &situation, &self.thresholds).backend;
        let (asked, built) = (start.scene.size, setup.outline().size as u64);
        if built > 2 * asked && setup.outline().file_elements.is_none() && !start.scene.is_sized_by_input() {
            self.notices.push(Notice::Warning(format!(
                "the size is {built} rather than {asked}, the smallest that resolves this scene's shape"
            )));
        }
        self.notices.extend(setup.outline().warnings.iter().cloned().map(Notice::Warning));
        if self.run().is_none_or(|run| run.scene.name != start.scene.name) {
            // Looping would throw away a checkpoint that stands at the end.
            self.playback.looping = start.scene.loops && start.state.step == 0;
        }

        log::info!("opened {} at size {} on {backend}", start.scene.name, setup.outline().size);
        let others = Backend::ALL.into_iter().filter(|other| *other != backend);
        self.probe = matches!(self.mode, Mode::Watched)
            .then(|| Comparison::new(&self.machine, prepared.clone(), others, Plan::Glance(PROBE_TIME)));
        let all_events = matches!(self.mode, Mode::Unwatched { all_events: true, .. });
        self.run = Some(Run::new(&self.machine, prepared, backend, all_events, since)?);
        (self.comparison, self.wants_comparison, self.pacer, self.single_steps) = (None, false, Pacer::default(), 0);
        self.generation += 1;
        Ok(())
    }

    /// Call once for each drawn frame: grants its wall time, and asks for the next frame.
    pub fn tick(&mut self, elapsed: Duration) {
        self.batch_budget = elapsed.clamp(SHORTEST_BATCH, LONGEST_BATCH);
        let is_playing = self.is_playing() && !self.is_comparing();
        if let Some(run) = self.run.as_ref().filter(|_| is_playing) {
            self.pacer.grant(elapsed, pace(&run.scene, &*run.setup) * self.playback.multiplier, run.engine.step_time);
            self.pacer.observe(run.time());
        }
        self.update();
        self.send(Command::Frame);
    }

    /// Takes in finished work and starts more.
    pub fn update(&mut self) {
        if let Some((result, since)) =
            self.opening.as_ref().and_then(|opening| Some((opening.job.poll()?, opening.since)))
        {
            self.opening = None;
            if let Err(error) = result.and_then(|prepared| self.begin(prepared, since)) {
                self.notices.push(Notice::Error(error));
            }
        }
        if let Err(error) = self.update_run() {
            self.playback.paused = true;
            self.notices.push(Notice::Error(error));
        }
        self.update_comparisons();
        if !self.is_comparing() {
            self.feed();
        }
    }

    fn update_run(&mut self) -> Result<()> {
        let trouble = self.run.as_mut().and_then(|run| run.collect().err());
        let notice = trouble.map(|trouble| self.face(trouble));
        let Some((decision, run)) = self.decision().zip(self.run.as_mut()) else { return Ok(()) };
        if let Some(notice) = notice {
            self.notices.push(notice);
            return run.restart(&decision);
        }
        if matches!(self.mode, Mode::Watched)
            && self.playback.looping
            && !run.is_solved()
            && run.scene.end.is_reached(run.step(), run.time())
        {
            self.pacer = Pacer::default();
            return run.reset(&decision);
        }
        run.follow(&decision)
    }

    /// Arranges for the run to go back to its checkpoint: paused, or off the GPU if that is what failed.
    fn face(&mut self, trouble: Trouble) -> Notice {
        let (backend, step) = self.run().map_or((Backend::Serial, 0), |run| (run.backend(), run.checkpoint.step));
        let error = match trouble {
            Trouble::BlownUp(fault) => anyhow!(fault),
            Trouble::Failed(error) if backend != Backend::Gpu => error,
            Trouble::Failed(error) => {
                self.gpu_obstacle = Some(format!("{error:#}"));
                if self.policy.forced() != Some(Backend::Gpu) {
                    return Notice::Warning(format!(
                        "the GPU failed, so the run goes on from step {step} on the CPU: {error:#}"
                    ));
                }
                self.policy = Policy::Rules;
                error.context("the gpu backend failed")
            }
        };
        self.playback.paused = true;
        Notice::Error(anyhow!("{error:#}. The run stopped at its last good state, step {step}"))
    }

    fn update_comparisons(&mut self) {
        let Some(run) = &mut self.run else { return };
        if self.wants_comparison && !run.awaits_checkpoint() {
            let goal = Goal::steps(run.checkpoint.step + run.scene.simulation.info().comparison_steps);
            self.comparison = Some(Comparison::new(&self.machine, run.snapshot(), Backend::ALL, Plan::Reach(goal)));
            self.wants_comparison = false;
        }
        for comparison in self.probe.iter_mut().chain(&mut self.comparison) {
            let known = comparison.outcomes().len();
            comparison.poll();
            for outcome in &comparison.outcomes()[known..] {
                outcome.ms_per_step.inspect(|&ms| run.timings.remember(outcome.backend, run.age(), ms));
            }
        }
        self.probe.take_if(|probe| probe.is_done());
    }

    fn feed(&mut self) {
        let Some(run) = &mut self.run else { return };
        let (goal, is_paced) = match self.mode {
            Mode::Watched if self.playback.looping => (run.scene.end, !self.playback.flat_out),
            Mode::Watched => (Goal::default(), !self.playback.flat_out),
            Mode::Unwatched { goal, .. } => (goal, false),
        };
        loop {
            let most_steps = match (self.playback.paused, is_paced) {
                (true, _) => self.single_steps,
                (false, true) => self.pacer.steps_due(run.engine.step_time),
                (false, false) => u64::MAX,
            };
            let steps = run.feed(goal.at_most(run.setup.outline().last_step), most_steps, self.batch_budget);
            if steps == 0 {
                return;
            }
            self.single_steps = self.single_steps.saturating_sub(steps);
            self.pacer.spend(steps, run.engine.step_time);
        }
    }

    /// Sleeps until there may be something new, and then updates.
    pub fn wait(&mut self) {
        let comparison = self.probe.as_ref().or(self.comparison().filter(|comparison| !comparison.is_done()));
        match (comparison, self.run()) {
            (Some(comparison), _) => comparison.nap(),
            (None, Some(run)) if !run.engine.is_idle() => run.engine.wait(),
            _ if self.opening.is_some() => sleep_until_woken(),
            _ => {}
        }
        self.update();
    }

    /// Blocks until nothing is underway.
    pub fn wait_until_idle(&mut self) {
        self.update();
        while self.is_busy() {
            self.wait();
        }
    }
}
