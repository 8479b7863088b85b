//! Records a whole tour as one video, with no window.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};

use super::measurements::Measurements;
use super::recorder::{Progress, Recorder, VideoOptions};
use super::tour_player::TourPlayer;
use crate::controller::{Command, Controller};
use crate::model::Tour;
use crate::player::Mode;
use crate::run::{Machine, sleep_briefly};
use crate::select::{Policy, Thresholds};
use crate::sims::toured_scenes;
use crate::store::Backup;
use crate::ui::Panels;

/// A tour that is being recorded. Its owner calls [`Self::advance`] until that gives the result.
pub struct TourVideo {
    pub controller: Controller,
    tour_player: TourPlayer,
    measurements: Measurements,
    panels: Panels,
    recorder: Recorder,
}

impl TourVideo {
    /// Starts to record `tour`, or with none the built-in tour, as `panels` would present it.
    pub fn start(machine: Machine, tour: Option<Tour>, mut panels: Panels, options: VideoOptions) -> Result<Self> {
        let gpu = machine.gpu().map_err(|reason| anyhow!("--record needs an adapter to draw with, but {reason}"))?;
        let recorder = Recorder::new(&gpu, options)?;
        let mut controller = Controller::new(machine, Mode::Recorded, Policy::Auto, Thresholds::default());
        let measurements = Measurements::load(&mut controller, &mut panels);

        let mut tour_player = TourPlayer::new(gpu.class());
        match tour {
            Some(tour) => tour_player.start(tour, true, &mut controller, &mut panels),
            None => {
                // The machine can only be measured for the tour while a scene is open.
                let scene = toured_scenes()?.into_iter().next().context("there is no scene to tour")?;
                controller.send(Command::Open(Box::new(scene)));
                tour_player.toggle(&mut controller, &mut panels);
            }
        }
        tour_player.play_once(&mut controller);
        Ok(Self { controller, tour_player, measurements, panels, recorder })
    }

    /// How long the video is so far, and how long it will be once that is known.
    pub fn lengths(&self) -> (Duration, Option<Duration>) {
        (self.recorder.length(), self.tour_player.length())
    }

    /// Has the video completed with the frames that it has.
    pub fn stop(&mut self) {
        self.recorder.stop();
    }

    /// Does a little of the work, and may sleep briefly. Once the file is complete, gives where an older one was kept.
    pub fn advance(&mut self) -> Result<Option<Option<Backup>>> {
        let Self { controller, tour_player, measurements, panels, recorder } = self;
        if controller.is_busy() || controller.loads_the_gpu() {
            controller.wait();
        } else {
            sleep_briefly();
        }
        measurements.update(controller, panels);
        tour_player.update(Duration::ZERO, controller, measurements, panels);
        if tour_player.has_played_once() {
            recorder.stop();
        }

        match recorder.poll(controller, panels, tour_player.is_touring())? {
            Progress::Waiting => {}
            Progress::Frame => tour_player.update(recorder.frame_time(), controller, measurements, panels),
            Progress::Finished(kept) => return Ok(Some(kept)),
        }
        Ok(None)
    }
}
