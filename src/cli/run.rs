//! `tandem run`.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, anyhow, bail};
use indicatif::{ProgressBar, ProgressStyle};

use super::args::RunArgs;
use super::{options, output};
use crate::app::{Still, save_still};
use crate::model::{Goal, Scene, Snapshot, format_metric, format_number, usage};
use crate::runner::{Command, Machine, Mode, Notice, Playback, Run, Runner, Summary};
use crate::select::{Backend, Policy, Profile, grouped};
use crate::store::{self, EventLog, ProfileFile};
use crate::view::Look;

const PROGRESS_TICKS: u64 = 1000;

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

impl RunArgs {
    /// The scene with every flag applied, and the checkpoint that it continues from.
    pub fn resolve(&self) -> Result<(Scene, Option<Snapshot>)> {
        let mut resume =
            self.resume.as_deref().map(|path| self.changes.resume(path, self.scene.as_deref())).transpose()?;
        let mut scene = match (&resume, self.scene.as_deref()) {
            (Some(snapshot), _) => snapshot.scene.clone(),
            (None, Some(what)) => self.changes.scene(what)?,
            (None, None) => {
                return Err(usage("name a scene to run, such as `tandem run dam-break`; `tandem list` shows them all"));
            }
        };
        scene.policy = options::policy(self.backend)?.unwrap_or(scene.policy);
        scene.end = self.goal.or(scene.end);
        if let Some(snapshot) = &mut resume {
            snapshot.scene = scene.clone();
        }
        Ok((scene, resume))
    }
}

pub fn execute(args: RunArgs, json: bool) -> Result<()> {
    let (scene, resume) = args.resolve()?;
    let stays_on_cpu =
        scene.policy.forced().is_some_and(|backend| backend != Backend::Gpu) && args.switch_every.is_none();
    let machine = args.machine.machine(!stays_on_cpu || args.screenshot.is_some())?;
    if let (Some(Backend::Gpu), Err(reason)) = (scene.policy.forced(), &machine.gpu) {
        bail!("the gpu backend cannot run: {reason}");
    }
    if let Some((out, file)) = args.out.as_deref().zip(args.scene.as_deref().and_then(|file| file.canonicalize().ok()))
    {
        // A folder that an earlier run wrote has a summary; a scene.toml without one is the user's own.
        if out.join("scene.toml").canonicalize().is_ok_and(|written| written == file)
            && !out.join("summary.json").exists()
        {
            return Err(usage(format!("--out would replace {}; choose another folder", file.display())));
        }
    }
    args.out.as_deref().map(store::create_folder).transpose()?;
    let still = args.screenshot.as_deref().map(|path| plan_still(&machine, path, &args)).transpose()?;
    // Without a handler Ctrl-C still ends the run, only with nothing saved. A second Ctrl-C does the same.
    let _ = ctrlc::set_handler(|| {
        if INTERRUPTED.swap(true, Ordering::Relaxed) {
            std::process::exit(1);
        }
    });

    // A run on a backend that the user named needs no profile, and may not have opened the adapter that names one.
    let is_chosen_here = scene.policy.forced().is_none();
    let (profile_file, profile) =
        if is_chosen_here { ProfileFile::open(machine.hardware(), output::warn) } else { Default::default() };
    let mut session = Session::open(machine, profile, scene, resume, &args)?;
    let ending = session.step_to_end(args.switch_every);
    options::save_profile(profile_file, &session.runner.profile);
    let summary = session.finish(args.out.as_deref())?;
    let resume_advice = args
        .out
        .as_ref()
        .map(|out| format!("; continue with --resume {}", out.join(store::checkpoint::FILE_NAME).display()));
    ending?;
    if INTERRUPTED.load(Ordering::Relaxed) {
        bail!("interrupted at step {}{}", summary.steps, resume_advice.unwrap_or_default());
    }
    still.map(|still| save_still(still, &mut session.runner)).transpose()?;
    output::result(json, &summary, || describe(&summary))
}

/// Checks all that can be checked before the run.
fn plan_still(machine: &Machine, path: &Path, args: &RunArgs) -> Result<Still> {
    if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png")) {
        return Err(usage(format!(
            "--screenshot writes PNG, so give it a name that ends in .png, not {}",
            path.display()
        )));
    }
    let gpu =
        machine.gpu.as_ref().map_err(|reason| anyhow!("--screenshot needs an adapter to draw with, but {reason}"))?;
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).map(store::create_folder).transpose()?;
    Still::new(gpu, path.to_owned(), args.resolution, args.panels)
}

/// A runner, with the progress bar and the event log that follow it.
struct Session {
    runner: Runner,
    goal: Goal,
    events: Option<EventLog>,
    progress: ProgressBar,
    wall_s: f64,
}

impl Session {
    /// Builds the scene, and returns once it could take its first step.
    fn open(
        machine: Machine,
        profile: Profile,
        scene: Scene,
        resume: Option<Snapshot>,
        args: &RunArgs,
    ) -> Result<Self> {
        let (goal, event_file) = (scene.end, scene.simulation.info().event_file.zip(args.out.as_deref()));
        let mode = Mode::Unwatched { goal, all_events: event_file.is_some() };
        let mut runner = Runner::new(machine, mode, scene.policy, scene.thresholds);
        runner.profile = profile;
        runner.send(Command::SetPlayback(Playback {
            paused: true,
            stepping: args.stepping.stepping(),
            ..Playback::default()
        }));
        runner.send(
            resume.map_or_else(|| Command::Open(Box::new(scene)), |snapshot| Command::Resume(Box::new(snapshot))),
        );
        let style = ProgressStyle::with_template("{bar:30} {percent:>3}%  {msg}")?;
        let mut session = Self {
            runner,
            goal,
            events: None,
            progress: ProgressBar::new(PROGRESS_TICKS).with_style(style),
            wall_s: 0.0,
        };
        session.wait()?;
        session.goal = goal.at_most(session.run()?.setup.outline().last_step);
        let run = session.run()?;
        if run.step() > 0 && goal.is_reached(run.step(), run.time()) {
            output::warn("the checkpoint is at or past the end already; go further with --until or --steps");
        }
        if let Some(((name, element), folder)) = event_file {
            let mut log = EventLog::new(&folder.join(name), element, run.setup.outline().step_time)?;
            let earlier_folder =
                args.resume.as_deref().map(|path| if path.is_dir() { path } else { path.parent().unwrap_or(path) });
            match earlier_folder.map(|folder| folder.join(name)) {
                Some(earlier) if earlier.is_file() => {
                    log.continue_from(&earlier, run.step(), run.setup.event_count(&run.checkpoint))?
                }
                Some(_) => output::warn(&format!(
                    "there is no {name} beside the checkpoint, so the new one starts at step {}",
                    run.step()
                )),
                None => {}
            }
            session.events = Some(log);
        }
        Ok(session)
    }

    fn run(&self) -> Result<&Run> {
        self.runner.run().context("interrupted before the first step")
    }

    /// Steps to the goal, in legs of `switch_every` steps if that is set.
    fn step_to_end(&mut self, switch_every: Option<u64>) -> Result<()> {
        let mut rotation = Backend::ALL.to_vec();
        if let Some(obstacle) = self.runner.gpu_obstacle().filter(|_| switch_every.is_some()) {
            output::warn(&format!("the rotation leaves out the GPU: {obstacle}"));
            rotation.retain(|backend| *backend != Backend::Gpu);
        }
        let started = std::time::Instant::now();
        self.runner.send(Command::SetPlayback(Playback { paused: false, ..self.runner.playback() }));
        loop {
            let step = self.run()?.step();
            let leg_end = switch_every.map(|every| (step / every + 1) * every);
            let goal = Goal { steps: leg_end.into_iter().chain(self.goal.steps).min(), ..self.goal };
            self.runner.mode = Mode::Unwatched { goal, all_events: self.events.is_some() };
            self.wait()?;
            self.wall_s = started.elapsed().as_secs_f64();

            let run = self.run()?;
            if self.goal.is_reached(run.step(), run.time()) || INTERRUPTED.load(Ordering::Relaxed) {
                return Ok(());
            }
            let next = rotation.iter().cycle().skip_while(|backend| **backend != run.backend()).nth(1);
            self.runner.send(Command::SetPolicy(Policy::Turn(next.copied().unwrap_or(Backend::Serial))));
        }
    }

    /// Follows the runner until it is idle. Ctrl-C makes it so.
    fn wait(&mut self) -> Result<()> {
        self.runner.update();
        loop {
            for notice in self.runner.take_notices() {
                match notice {
                    Notice::Warning(warning) => self.progress.suspend(|| output::warn(&warning)),
                    Notice::Error(error) => return Err(error),
                }
            }
            if let Some(log) = &mut self.events {
                log.append(&self.runner.take_events())?;
            }
            if !self.runner.is_busy() {
                return Ok(());
            }
            if INTERRUPTED.load(Ordering::Relaxed) {
                self.runner.send(Command::CancelOpening);
                self.runner.send(Command::SetPlayback(Playback { paused: true, ..Playback::default() }));
            }
            self.show_progress();
            self.runner.wait();
        }
    }

    fn show_progress(&self) {
        if let Some((_, stage)) = self.runner.opening() {
            self.progress.set_position((stage.done.unwrap_or(0.0) * PROGRESS_TICKS as f32) as u64);
            self.progress.set_message(stage.name);
        } else if let Some(run) = self.runner.run().filter(|_| !self.progress.is_hidden()) {
            let by_steps = self.goal.steps.map_or(0.0, |steps| run.step() as f64 / steps as f64);
            let by_time = self.goal.time.map_or(0.0, |time| run.time() / time);
            self.progress.set_position((by_steps.max(by_time) * PROGRESS_TICKS as f64) as u64);
            self.progress.set_message(format!("t = {} s on {}", format_number(run.time()), run.backend()));
        }
    }

    /// Fetches the last good state, however the run ended, and writes the results.
    fn finish(&mut self, out: Option<&Path>) -> Result<Summary> {
        self.runner.send(Command::SetPlayback(Playback { paused: true, ..self.runner.playback() }));
        self.runner.send(Command::Checkpoint);
        if out.is_some() && self.run()?.is_solved() {
            // Only the frame knows the range that its colours span.
            self.runner.send(Command::Frame);
        }
        self.wait()?;
        self.progress.finish_and_clear();
        let summary = self.runner.summary(self.wall_s).context("there is no run")?;
        if let Some(folder) = out {
            let run = self.run()?;
            let last = run.snapshot();
            let mut look = Look::first(&run.scene, run.setup.outline());
            look.range = run.range_of(look.field);
            store::export(folder, &*last.setup, &last.start, &run.timings, &summary, &|values| look.colour_of(values))?;
            self.events.take().map(EventLog::finish).transpose()?;
        }
        Ok(summary)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.progress.finish_and_clear();
    }
}

fn describe(summary: &Summary) -> String {
    let seconds = |value: f64| format!("{} s", format_number(value));
    let mut rows = vec![
        ("size", grouped(summary.size as u64)),
        ("backend", summary.decision.reason.clone()),
        ("steps", format!("{}, to t = {}", grouped(summary.steps), format_number(summary.sim_time))),
        ("time", format!("{} stepping, {} set-up", seconds(summary.wall_s), seconds(summary.setup_s))),
        ("switches", summary.switches.to_string()),
        ("state_hash", summary.state_hash.clone()),
    ];
    for (name, value) in &summary.metrics {
        rows.push((name, format_metric(value)));
    }
    output::table(["scene", &summary.scene], rows.into_iter().map(|(name, value)| [name.to_owned(), value]))
}
