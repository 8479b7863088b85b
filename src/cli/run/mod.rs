//! `tandem run`.

mod pictures;
mod session;

use std::path::Path;
use std::sync::atomic::Ordering;

use anyhow::{Result, bail};

use self::pictures::Photographer;
use self::session::{INTERRUPTED, Session};
use super::args::RunArgs;
use super::{options, output};
use crate::model::{Scene, Snapshot, check_memory, format_metric, format_number, usage};
use crate::runner::Summary;
use crate::select::{Backend, grouped};
use crate::store::{self, ProfileFile};

impl RunArgs {
    /// The scene with every flag applied, and the checkpoint that it continues from.
    pub fn resolve(&mut self) -> Result<(Scene, Option<Snapshot>)> {
        self.resume = self.resume.take().or_else(|| self.scene.take_if(|path| store::checkpoint::is_checkpoint(path)));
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

pub fn execute(mut args: RunArgs, json: bool) -> Result<()> {
    if args.tour.is_some() || args.loops || args.present && !args.pictures.are_wanted() {
        return Err(usage("presenting needs the window; leave out `run`, as in `tandem --present`"));
    }
    let (scene, resume) = args.resolve()?;
    check_memory(&scene)?;
    let stays_on_cpu =
        scene.policy.forced().is_some_and(|backend| backend != Backend::Gpu) && args.switch_every.is_none();
    let machine = args.machine.machine(!stays_on_cpu || args.pictures.are_wanted())?;
    machine.check_forced(scene.policy.forced())?;
    if let Some(out) = &args.out {
        prepare_out(out, &scene, args.scene.as_deref())?;
    }
    let mut photographer = args.pictures.are_wanted().then(|| Photographer::new(&machine, &args)).transpose()?;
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
    let ending = session.step_to_end(args.switch_every, photographer.as_mut());
    options::save_profile(profile_file, &session.runner.profile);
    let (summary, filmed) =
        (session.finish(args.out.as_deref(), ending.is_err()), photographer.as_mut().map(Photographer::finish_film));
    let summary = summary?;
    let resume_advice = args
        .out
        .as_ref()
        .map(|out| format!("; continue with --resume {}", out.join(store::checkpoint::FILE_NAME).display()));
    ending?;
    filmed.transpose()?;
    if INTERRUPTED.load(Ordering::Relaxed) {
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

fn prepare_out(out: &Path, scene: &Scene, scene_file: Option<&Path>) -> Result<()> {
    let earlier = store::exported_scene(out);
    // A folder that an earlier run wrote has a summary; a scene.toml without one is the user's own.
    if let Some(file) = scene_file.and_then(|file| file.canonicalize().ok())
        && out.join("scene.toml").canonicalize().is_ok_and(|written| written == file)
        && earlier.is_none()
    {
        return Err(usage(format!("--out would replace {}; choose another folder", file.display())));
    }
    store::prepare_export(out, scene)?;
    if let Some(earlier) = earlier.filter(|earlier| *earlier != scene.name) {
        output::warn(&format!(
            "{} holds results of {earlier}; those that this run does not replace stay",
            out.display()
        ));
    }
    Ok(())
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
