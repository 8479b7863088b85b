//! `tandem --tour FILE --record VIDEO`: plays a tour once with no window, and records it as one video.

use anyhow::{Context, Result, anyhow};
use serde_json::json;

use super::args::RunArgs;
use super::{options, output, stop_signals};
use crate::app::{TourVideo, VideoOptions};
use crate::model::format_number;
use crate::signals::stop_is_requested;
use crate::sims::SIMULATIONS;
use crate::store::tour;

pub fn execute(args: &RunArgs, json: bool) -> Result<()> {
    let path = args.pictures.record.clone().context("there is no file to record to")?;
    let tour = args.tour.as_ref().and_then(Option::as_ref).map(|file| tour::read(file, SIMULATIONS)).transpose()?;
    let machine = args.machine.open(true)?;
    let progress = output::progress_bar()?;
    stop_signals::catch([&path], progress.clone())?;

    let options = VideoOptions {
        path: path.clone(),
        size: args.pictures.resolution,
        frames_per_second: args.pictures.fps,
        omits_panels: false,
        if_exists: args.overwrite.if_exists(),
    };
    let mut video = TourVideo::start(machine, tour, args.pictures.panels(true, args.light), options)?;
    video.controller.device_losses_mut().plan(options::planned_device_losses()?);

    // The frames so far are saved before a failure is reported.
    let mut failure = None;
    let kept = loop {
        if let Some(kept) = video.advance()? {
            break kept;
        }
        if let Err(error) = output::pass_on_notices(&mut video.controller, &progress) {
            failure.get_or_insert(error);
        }
        if stop_is_requested() {
            failure.get_or_insert_with(|| anyhow!("interrupted"));
        }
        if failure.is_some() {
            video.stop();
        }
        if let (length, Some(whole)) = video.lengths() {
            output::set_progress(&progress, length.div_duration_f64(whole));
        }
    };
    progress.finish_and_clear();
    output::tell_kept(kept);

    let seconds = video.lengths().0.as_secs_f64();
    if let Some(error) = failure {
        return Err(error.context(format!("the tour was recorded only for {} s", format_number(seconds))));
    }
    let value = json!({ "file": path, "seconds": seconds });
    output::result(json, &value, || format!("Recorded {} s in {}", format_number(seconds), path.display()))
}
