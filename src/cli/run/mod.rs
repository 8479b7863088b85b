//! `tandem run`: steps a scene to its end with no window, and prints a summary.
//!
//! A run that fails or is interrupted still saves its last good state and the recording so far.

mod headless_run;
mod output_folder;
mod pictures;

use anyhow::{Result, anyhow};
use indicatif::ProgressBar;

use self::headless_run::HeadlessRun;
use self::pictures::PictureWriter;
use super::args::RunArgs;
use super::{options, output};
use crate::benchmark::Hardware;
use crate::controller::Summary;
use crate::model::{format_metric, format_number, usage};
use crate::select::{Backend, Profile, format_count};
use crate::signals;
use crate::sims::SIMULATIONS;
use crate::store::{ProfileFile, ResultsFolder};

pub fn execute(mut args: RunArgs, json: bool) -> Result<()> {
    let wants_pictures = args.pictures.are_wanted();
    if args.tour.is_some() || args.loops || (args.present && !wants_pictures) {
        return Err(usage("presenting needs the window; leave out `run`, as in `tandem --present`"));
    }

    let (scene, resume) = args.resolve()?;
    let forced = scene.policy.forced();
    let stays_on_cpu = forced.is_some_and(|backend| backend != Backend::Gpu) && args.switch_every.is_none();
    let machine = args.machine.open(!stays_on_cpu || wants_pictures)?;
    machine.check_forced(forced)?;

    let progress = output::progress_bar()?;
    catch_signals(&args, progress.clone())?;
    let folder = match &args.out {
        Some(out) => Some(ResultsFolder::open(out, &scene, args.overwrite.if_exists(), SIMULATIONS)?),
        None => None,
    };
    let mut pictures = if wants_pictures { Some(PictureWriter::new(&machine, &args)?) } else { None };
    // A run on a backend that the user named needs no profile, and may not have opened the adapter that names one.
    let (profile_file, profile) = match forced {
        Some(_) => (None, Profile::default()),
        None => ProfileFile::open(Hardware::from_machine(&machine), output::warn),
    };

    let mut headless = HeadlessRun::open(machine, profile, scene, resume, folder, &args, progress)?;
    let stepping_result = headless.step_to_end(args.switch_every, |headless| match &mut pictures {
        Some(pictures) => pictures.record_due_frames(headless),
        None => Ok(None),
    });

    // Everything is saved before a failure of the stepping or of the recording is reported.
    options::save_profile(profile_file, headless.controller.tuner().profile());
    let recording_result = pictures.as_mut().map_or(Ok(()), PictureWriter::finish_recording);
    let summary = headless.finish(stepping_result.is_err())?;
    stepping_result?;
    recording_result?;
    if signals::stop_is_requested() {
        return Err(interruption_error(&args, &summary));
    }

    if let Some(mut pictures) = pictures {
        pictures.save_screenshot(&mut headless)?;
    }
    output::result(json, &summary, || describe(&summary))
}

/// Says where a signal stopped the run, where its recording is, and how to continue it.
fn interruption_error(args: &RunArgs, summary: &Summary) -> anyhow::Error {
    let mut message = format!("interrupted at step {}", summary.steps);
    if let Some(path) = &args.pictures.record {
        message += &format!("; the recording so far is in {}", path.display());
    }
    if let Some(out) = &args.out {
        // A resumed run chooses its backend anew, so the command repeats one that the user has named.
        let backend = args.backend.map(|policy| format!(" --backend {}", policy.name())).unwrap_or_default();
        message += &format!("; continue with `tandem run --resume {out:?} --out {out:?}{backend}`");
    }
    anyhow!(message)
}

/// Makes a stop signal end the run in good order.
///
/// However many signals come, a run that has something to save finishes saving it. Any other exits on the second.
fn catch_signals(args: &RunArgs, progress: ProgressBar) -> Result<()> {
    let outputs: Vec<_> = args.out.iter().chain(&args.pictures.record).map(|path| path.display().to_string()).collect();
    signals::catch_stop_signals(move |count| {
        let message = match (outputs.is_empty(), count) {
            (true, 1) => return,
            (true, _) => {
                output::tell("error: interrupted");
                std::process::exit(1)
            }
            (false, 1) => format!("stopping, and saving {}", outputs.join(" and ")),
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
