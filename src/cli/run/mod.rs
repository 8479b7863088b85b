//! `tandem run`: steps a scene to its end with no window, and prints a summary.
//!
//! A run that fails or is interrupted still saves its last good state and the recording so far.

mod headless_run;
mod output_folder;
mod recording;

use anyhow::{Result, anyhow};

use self::headless_run::HeadlessRun;
use self::recording::{FrameSchedule, LeadIn};
use super::args::RunArgs;
use super::pictures::PictureWriter;
use super::{options, output, race, stop_signals, tour_video};
use crate::benchmark::Hardware;
use crate::controller::Summary;
use crate::model::{format_metric, format_number, usage};
use crate::select::{Backend, Profile, format_count};
use crate::signals;
use crate::sims::SIMULATIONS;
use crate::store::{ProfileFile, ResultsFolder};

pub fn execute(mut args: RunArgs, json: bool) -> Result<()> {
    let wants_pictures = args.pictures.are_wanted();
    args.check_lanes()?;
    if args.tour.is_some() && args.pictures.record.is_some() && !args.loops {
        return tour_video::execute(&args, json);
    }
    if args.tour.is_some() || args.loops || (args.present && !wants_pictures) {
        return Err(usage("presenting needs the window; leave out `run`, as in `tandem --present`"));
    }

    if args.race {
        return race::execute(args.into(), json);
    }

    let (scene, resume) = args.resolve()?;
    let forced = scene.policy.forced();
    let stays_on_cpu = forced.is_some_and(|backend| backend != Backend::Gpu) && args.switch_every.is_none();
    let machine = args.machine.open(!stays_on_cpu || wants_pictures)?;
    machine.check_forced(forced)?;

    let progress = output::progress_bar()?;
    stop_signals::catch(args.out.iter().chain(&args.pictures.record), progress.clone())?;
    let folder = match &args.out {
        Some(out) => Some(ResultsFolder::open(out, &scene, args.overwrite.if_exists(), SIMULATIONS)?),
        None => None,
    };
    let panels = args.pictures.panels(args.present, args.light);
    let new_writer = || PictureWriter::new(&machine, &args.pictures, panels, args.overwrite.if_exists());
    let mut pictures = wants_pictures.then(new_writer).transpose()?;
    // A run on a backend that the user named needs no profile, and may not have opened the adapter that names one.
    let (profile_file, profile) = match forced {
        Some(_) => (None, Profile::default()),
        None => ProfileFile::open(Hardware::from_machine(&machine), output::warn),
    };

    let mut headless = HeadlessRun::open(machine, profile, scene, resume, folder, &args, progress)?;
    let stepping_result = step_and_record(&mut headless, pictures.as_mut(), &args);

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

fn step_and_record(headless: &mut HeadlessRun, pictures: Option<&mut PictureWriter>, args: &RunArgs) -> Result<()> {
    let Some(pictures) = pictures else { return headless.step_to_end(args.switch_every, |_| Ok(None)) };
    if pictures.frame_count().is_none() {
        let mut lead_in = LeadIn::new(headless)?;
        return headless.step_to_end(args.switch_every, |headless| lead_in.draw_if_due(pictures, headless));
    }
    let schedule = FrameSchedule::new(headless, &args.pictures)?;
    headless.step_to_end(args.switch_every, |headless| schedule.record_due_frames(pictures, headless).map(Some))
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
    rows.extend(summary.notes.iter().map(|note| ("note", note.clone())));
    rows.extend(summary.finding.clone().map(|finding| ("finding", finding)));

    output::table(["scene", &summary.scene], rows.into_iter().map(|(name, value)| [name.to_owned(), value]))
}
