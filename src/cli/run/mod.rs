//! `tandem run`.

mod output_folder;
mod pictures;
mod session;

use anyhow::{Result, bail};
use indicatif::ProgressBar;

use self::pictures::Photographer;
use self::session::Session;
use super::args::RunArgs;
use super::{options, output};
use crate::benchmark::Hardware;
use crate::controller::Summary;
use crate::model::{Scene, Snapshot, format_metric, format_number, usage};
use crate::select::{Backend, format_count};
use crate::signals;
use crate::sims::SIMULATIONS;
use crate::store::{self, ProfileFile, ResultsFolder};

impl RunArgs {
    /// The scene with every flag applied, and the checkpoint that it continues from.
    pub fn resolve(&mut self) -> Result<(Scene, Option<Snapshot>)> {
        self.resume = self.resume.take().or_else(|| self.scene.take_if(|path| store::checkpoint::is_checkpoint(path)));
        let resume = self.resume.as_deref().map(|path| self.changes.resume(path, self.scene.as_deref())).transpose()?;
        let mut scene = match (&resume, self.scene.as_deref()) {
            (Some((snapshot, _)), _) => snapshot.scene.clone(),
            (None, Some(what)) => self.changes.scene(what)?,
            (None, None) => {
                return Err(usage("name a scene to run, such as `tandem run dam-break`; `tandem list` shows them all"));
            }
        };
        scene.policy = options::policy(self.backend)?.unwrap_or(scene.policy);
        scene.end = self.goal.or(scene.end);
        let Some((mut snapshot, saved_end)) = resume else { return Ok((scene, None)) };
        snapshot.scene = scene.clone();
        // An end that lies behind the checkpoint must not reach the exported scene, which would then stop short.
        if scene.end.is_reached(snapshot.state.step, snapshot.state.time) {
            snapshot.scene.end = saved_end;
        }
        Ok((scene, Some(snapshot)))
    }
}

pub fn execute(mut args: RunArgs, json: bool) -> Result<()> {
    if args.tour.is_some() || args.loops || args.present && !args.pictures.are_wanted() {
        return Err(usage("presenting needs the window; leave out `run`, as in `tandem --present`"));
    }
    let (scene, resume) = args.resolve()?;
    let stays_on_cpu =
        scene.policy.forced().is_some_and(|backend| backend != Backend::Gpu) && args.switch_every.is_none();
    let machine = args.machine.machine(!stays_on_cpu || args.pictures.are_wanted())?;
    machine.check_forced(scene.policy.forced())?;
    let progress = output::progress_bar()?;
    catch_signals(&args, progress.clone())?;
    let open_folder = |out| ResultsFolder::open(out, &scene, args.overwrite.older(), SIMULATIONS);
    let folder = args.out.as_deref().map(open_folder).transpose()?;
    let mut photographer = args.pictures.are_wanted().then(|| Photographer::new(&machine, &args)).transpose()?;

    // A run on a backend that the user named needs no profile, and may not have opened the adapter that names one.
    let is_chosen_here = scene.policy.forced().is_none();
    let (profile_file, profile) =
        if is_chosen_here { ProfileFile::open(Hardware::of(&machine), output::warn) } else { Default::default() };
    let mut session = Session::open(machine, profile, scene, resume, folder, &args, progress)?;
    let ending = session.step_to_end(args.switch_every, photographer.as_mut());
    options::save_profile(profile_file, session.controller.tuner().profile());
    let filmed = photographer.as_mut().map(Photographer::finish_film);
    let summary = session.finish(ending.is_err())?;
    ending?;
    filmed.transpose()?;
    if signals::stop_is_requested() {
        let resume_advice = resume_advice(&args);
        let recording = args
            .pictures
            .record
            .map(|path| format!("; the recording so far is in {}", path.display()))
            .unwrap_or_default();
        bail!("interrupted at step {}{recording}{}", summary.steps, resume_advice.unwrap_or_default());
    }
    photographer.map(|mut photographer| photographer.screenshot(&mut session)).transpose()?;
    output::result(json, &summary, || describe(&summary))
}

/// A resumed run chooses its backend anew, so the command repeats one that the user has named.
fn resume_advice(args: &RunArgs) -> Option<String> {
    let out = args.out.as_ref()?;
    let backend = args.backend.map(|policy| format!(" --backend {}", policy.name())).unwrap_or_default();
    Some(format!("; continue with `tandem run --resume {out:?} --out {out:?}{backend}`"))
}

/// However many signals come, a run that has something to save finishes saving it.
fn catch_signals(args: &RunArgs, progress: ProgressBar) -> Result<()> {
    let targets: Vec<_> = args.out.iter().chain(&args.pictures.record).map(|path| path.display().to_string()).collect();
    signals::catch_stop_signals(move |count| {
        let message = match (targets.is_empty(), count) {
            (true, 1) => return,
            (true, _) => {
                output::tell("error: interrupted");
                std::process::exit(1)
            }
            (false, 1) => format!("stopping, and saving {}", targets.join(" and ")),
            (false, _) => format!("still saving; {}", signals::HOW_TO_ABANDON),
        };
        progress.suspend(|| output::tell(&message));
    })
}

fn describe(summary: &Summary) -> String {
    let seconds = |value: f64| format!("{} s", format_number(value));
    let mut rows = vec![
        ("size", format_count(summary.size as u64)),
        ("backend", summary.decision.reason.clone()),
        ("steps", format!("{}, to t = {}", format_count(summary.steps), format_number(summary.sim_time))),
        ("time", format!("{} stepping, {} set-up", seconds(summary.wall_s), seconds(summary.setup_s))),
        ("switches", summary.switches.to_string()),
        ("state_hash", summary.state_hash.clone()),
    ];
    for (name, value) in &summary.metrics {
        rows.push((name, format_metric(value)));
    }
    output::table(["scene", &summary.scene], rows.into_iter().map(|(name, value)| [name.to_owned(), value]))
}
