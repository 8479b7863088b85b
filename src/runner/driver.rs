//! The runner: takes commands, decides on the backend, and keeps the run fed.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Error, Result, anyhow};

use super::advisor::Advisor;
use super::job::{sleep_briefly, sleep_until_woken};
use super::pacing::{Pacer, pace};
use super::recovery::Losses;
use super::run::Trouble;
use super::stopwatch::Timing;
use super::turns::Turns;
use super::{Aim, Command, Comparison, Job, Machine, Mode, Notice, Plan, Playback, Prepared, Run, Survey, prepare};
use crate::model::{Applies, Edit, Event, Goal, Scene, Series, Stage, State};
use crate::select::{Backend, Estimate, Policy, Profile, Source, Thresholds, decide};

/// A watched CPU batch lasts about a frame, within these bounds. An unwatched one takes the upper.
const SHORTEST_BATCH: Duration = Duration::from_millis(12);
const LONGEST_BATCH: Duration = Duration::from_millis(60);

struct Opening {
    scene: Scene,
    job: Job<Prepared>,
    since: Instant,
    brings_policy: bool,
}

pub struct Runner {
    pub machine: Machine,
    pub mode: Mode,
    /// What has been measured on this machine. Saving it is the owner's job.
    pub profile: Profile,
    pub losses: Losses,
    /// While set, Auto makes no probes.
    pub is_recording: bool,
    policy: Policy,
    thresholds: Thresholds,
    playback: Playback,
    pub(super) run: Option<Run>,
    pub(super) advisor: Option<Advisor>,
    /// Set while a policy wants the GPU, whose answer is still being checked.
    pub(super) awaits_check: bool,
    /// Counts the scenes that have been opened.
    generation: u64,
    opening: Option<Opening>,
    /// Why the GPU cannot step the present run.
    pub(super) gpu_obstacle: Option<String>,
    pacer: Pacer,
    pub(super) turns: Turns,
    batch_budget: Duration,
    single_steps: u64,
    survey: Option<Survey>,
    comparison: Option<Comparison>,
    wants_comparison: bool,
    pub(super) notices: Vec<Notice>,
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
            turns: Turns::default(),
            batch_budget: LONGEST_BATCH,
            single_steps: 0,
            survey: None,
            profile: Profile::default(),
            losses: Losses::default(),
            is_recording: false,
            advisor: None,
            awaits_check: false,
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

    pub fn survey(&self) -> Option<&Survey> {
        self.survey.as_ref()
    }

    fn is_stepping(&self) -> bool {
        self.run().is_some_and(|run| !run.engine.is_idle() || run.is_switching())
    }

    /// Whether work is underway, so that [`Self::update`] should be called again soon.
    pub fn is_busy(&self) -> bool {
        let is_stepping = self.is_stepping() || self.turns.is_drawing() && self.is_playing();
        is_stepping
            || self.machine.has_lost_device()
            || self.opening.is_some()
            || self.is_studying()
            || self.advisor.as_ref().is_some_and(Advisor::is_busy)
    }

    /// Whether a batch is being timed until [`Self::update`] sees its end, so that it should be called at once.
    pub fn is_in_a_hurry(&self) -> bool {
        let probed = self.advisor.as_ref().and_then(Advisor::timed_trial).map(|trial| &trial.engine);
        let surveyed = self.survey().and_then(Survey::trial).or(self.comparison().and_then(Comparison::trial));
        let mut engines =
            self.run().map(|run| &run.engine).into_iter().chain(probed).chain(surveyed.map(|trial| &trial.engine));
        engines.any(|engine| engine.timing() == Timing::RoundTrip && !engine.is_idle())
    }

    /// Neither paused, nor at the end of a problem that has been solved.
    pub fn is_playing(&self) -> bool {
        !self.playback.paused && !self.run().is_some_and(Run::is_solved)
    }

    /// Whether the run waits for a comparison or a survey.
    pub fn is_studying(&self) -> bool {
        self.wants_comparison
            || self.comparison().is_some_and(|comparison| !comparison.is_done())
            || self.survey().is_some_and(|survey| !survey.is_done())
    }

    fn is_probing(&self) -> bool {
        self.advisor.as_ref().is_some_and(Advisor::holds_the_run)
    }

    /// Whether drawing now would disturb a timing.
    pub fn wants_quiet(&self) -> bool {
        let uses_cores = self.is_probing() || self.is_stepping() || self.turns.is_drawing() && self.is_playing();
        self.is_studying() || uses_cores && self.machine.has_software_adapter()
    }

    /// The first error among the notices. It takes them all.
    pub fn take_error(&mut self) -> Option<Error> {
        self.take_notices().into_iter().find_map(|notice| match notice {
            Notice::Error(error) => Some(error),
            Notice::Warning(_) => None,
        })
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
            (Command::Begin(prepared), _) => self.begin(*prepared, Instant::now())?,
            (Command::Show(_, Some(prepared)), _) => {
                self.opening = None;
                self.take_policy(&prepared.start.scene);
                self.begin(*prepared, Instant::now())?;
            }
            (Command::Show(scene, None), _) => {
                self.open(*scene, None);
                self.opening.iter_mut().for_each(|opening| opening.brings_policy = true);
            }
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
                    .filter(|scene| scene.size_override().is_none())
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
                if self.policy == Policy::Auto && thresholds.differ_for_rules(&self.thresholds) {
                    self.policy = Policy::Rules;
                }
                self.thresholds = thresholds;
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
            (Command::CloseSurvey, _) => self.survey = None,
            (Command::Forget, _) => {
                self.profile = Profile::default();
                self.reread_profile();
            }
            (Command::NoteDisturbance, Some((run, _))) => run.note_disturbance(),
            (Command::Survey(aim, mut scenes), Some((run, _))) => {
                if scenes.is_empty() {
                    scenes.push(run.scene.clone());
                }
                self.survey = Some(Survey::new(&self.machine, aim, scenes, aim.usual_budget()));
                (self.comparison, self.wants_comparison) = (None, false);
            }
            (Command::Reset, Some((run, decision))) => {
                run.reset(&decision)?;
                (self.pacer, self.single_steps) = (Pacer::default(), 0);
            }
            (Command::Act(action), Some((run, _))) => run.apply(Edit::Action(action)),
            (Command::Checkpoint, Some((run, _))) => run.request_checkpoint(),
            (Command::Frame, Some((run, _))) => run.refresh_frame(),
            (Command::Compare, Some((run, _))) => {
                run.request_checkpoint();
                (self.survey, self.comparison, self.wants_comparison) = (None, None, true);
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
        self.opening = Some(Opening { scene, job, since: Instant::now(), brings_policy: false });
    }

    fn take_policy(&mut self, scene: &Scene) {
        (self.policy, self.thresholds, self.playback.paused) =
            (scene.policy, scene.thresholds_over(self.thresholds), false);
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
        let work = self.work_of(&start.scene, &**setup);
        let (situation, auto) =
            (self.situation_of(&start.scene, &**setup, &start.series), work.auto(&self.profile, &start.state));
        let backend = decide(self.policy, &situation, &self.thresholds, &auto).backend;
        let (asked, built) = (start.scene.size, setup.outline().size as u64);

        if built > 2 * asked && setup.outline().file_elements.is_none() && start.scene.size_override().is_none() {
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
        let mut advisor = Advisor::new(work);
        if matches!(self.mode, Mode::Watched) {
            advisor.unseen = Backend::ALL.into_iter().filter(|other| *other != backend).collect();
        }
        let all_events = matches!(self.mode, Mode::Unwatched { all_events: true, .. });
        self.run = Some(Run::new(&self.machine, prepared, backend, auto, all_events, since)?);
        self.advisor = Some(advisor);
        self.survey.take_if(|survey| survey.aim == Aim::Crossover);
        (self.comparison, self.wants_comparison, self.pacer, self.single_steps) = (None, false, Pacer::default(), 0);
        self.generation += 1;
        Ok(())
    }

    /// Call once for each drawn frame: grants its wall time, and asks for the next frame.
    pub fn tick(&mut self, elapsed: Duration) {
        // Long batches would overrun a software adapter's turn to draw.
        let longest = if self.machine.has_software_adapter() { SHORTEST_BATCH } else { LONGEST_BATCH };
        self.batch_budget = elapsed.clamp(SHORTEST_BATCH, longest);
        let is_playing = self.is_playing() && !self.is_studying();
        if let Some(run) = self.run.as_ref().filter(|_| is_playing) {
            self.pacer.grant(elapsed, pace(&run.scene, &*run.setup) * self.playback.multiplier, run.engine.step_time);
            self.pacer.observe(run.time());
        }
        if let Some((run, gpu)) = self.run.as_mut().zip(self.machine.gpu.as_ref().ok()) {
            self.machine.last_drawing.note();
            let is_software = self.machine.has_software_adapter();
            if is_software || run.engine.timing() == Timing::RoundTrip {
                self.turns.wait_for_drawing(gpu, is_software && is_playing);
            }
        }
        self.update();
        self.send(Command::Frame);
    }

    /// Takes in finished work and starts more.
    pub fn update(&mut self) {
        if !self.look_after_device() {
            return;
        }
        if self.turns.update() {
            self.machine.last_drawing.note();
        }
        if let Some((result, opening)) = self
            .opening
            .as_ref()
            .and_then(|opening| opening.job.poll())
            .and_then(|result| Some((result, self.opening.take()?)))
        {
            if result.is_ok() && opening.brings_policy {
                self.take_policy(&opening.scene);
            }
            if let Err(error) = result.and_then(|prepared| self.begin(prepared, opening.since)) {
                self.notices.push(Notice::Error(error));
            }
        }
        if let Err(error) = self.update_run() {
            self.playback.paused = true;
            self.notices.push(Notice::Error(error));
        }
        if self.machine.has_lost_device() {
            return;
        }
        self.update_studies();
        let is_untrusted = self.awaits_check && self.run().is_some_and(|run| run.backend() == Backend::Gpu);
        if !self.is_studying() && !self.is_probing() && !is_untrusted && (self.turns.may_step() || self.playback.paused)
        {
            self.feed();
        }
    }

    fn update_run(&mut self) -> Result<()> {
        let trouble = self.run.as_mut().and_then(|run| run.collect().err());
        if trouble.is_some()
            && self.run().is_some_and(|run| run.backend() == Backend::Gpu)
            && self.machine.gpu.as_ref().is_ok_and(|gpu| gpu.examine().is_err())
        {
            self.look_after_device();
            return Ok(());
        }
        let notice = trouble.map(|trouble| self.face(trouble));
        self.advise();
        let Some((mut decision, run)) = self.decision().zip(self.run.as_mut()) else { return Ok(()) };
        if self.awaits_check {
            decision.backend = run.backend();
        }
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

    fn update_studies(&mut self) {
        // What is still in flight would be timed with them.
        let Some(run) = self.run.as_mut().filter(|run| run.engine.is_idle() && !self.turns.is_drawing()) else {
            return;
        };
        if std::mem::take(&mut self.wants_comparison) {
            let goal = Goal::steps(run.checkpoint.step + run.scene.simulation.info().comparison_steps);
            let comparison = Comparison::new(&self.machine, run.snapshot(), Backend::ALL, Plan::Reach(goal));
            self.comparison = Some(comparison.in_detail(self.playback.stepping));
        }
        if let Some(comparison) = &mut self.comparison {
            let known = comparison.outcomes().len();
            comparison.poll();
            for outcome in &comparison.outcomes()[known..] {
                let Some(ms) = outcome.ms_per_step else { continue };
                run.timings.record_probe(outcome.backend, run.age(), ms);
                run.auto.estimates[outcome.backend as usize] =
                    Some(Estimate { seconds: ms / 1e3, source: Source::Probe, at: run.age() });
            }
        }
        if let Some(survey) = self.survey.as_mut().filter(|survey| !survey.is_done()) {
            survey.poll(&mut self.profile);
        }
    }

    fn feed(&mut self) {
        let Some(run) = &mut self.run else { return };
        let (goal, is_paced) = match self.mode {
            Mode::Watched if self.playback.looping => (run.scene.end, !self.playback.flat_out),
            Mode::Watched => (Goal::default(), !self.playback.flat_out),
            Mode::Unwatched { goal, .. } => (goal, false),
        };
        run.engine.stepping = self.playback.stepping;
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
        let advisor = self.advisor.as_ref().filter(|advisor| advisor.is_busy());
        if let Some(run) = self.run().filter(|run| !run.engine.is_idle()) {
            run.engine.wait();
        } else if let Some(trial) = advisor.and_then(Advisor::timed_trial) {
            trial.nap();
        } else if let Some(comparison) = self.comparison().filter(|comparison| !comparison.is_done()) {
            comparison.nap();
        } else if let Some(survey) = self.survey().filter(|survey| !survey.is_done()) {
            survey.nap();
        } else if advisor.is_some() || self.turns.is_drawing() {
            sleep_briefly();
        } else if self.opening.is_some() {
            sleep_until_woken();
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
