//! Records what the window shows as a video, without blocking.
//!
//! Playing waits for the recording. Each frame stands for the same time, however long it takes to draw and encode, so
//! the video is smooth, and making it does not slow the steps that are timed.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use super::offscreen_renderer::OffscreenRenderer;
use crate::controller::{Command, Controller};
use crate::gpu::{Gpu, Pending};
use crate::player::Playback;
use crate::run::Job;
use crate::store::{Backup, IfExists, VideoWriter};
use crate::ui::Panels;
use crate::view::Picture;

pub struct VideoOptions {
    pub path: PathBuf,
    pub size: [u32; 2],
    pub frames_per_second: u16,
    /// Whether the video shows only the view.
    pub omits_panels: bool,
    pub if_exists: IfExists,
}

enum Phase {
    /// The run is taking the steps of the next frame.
    Stepping(VideoWriter),
    Drawing(VideoWriter, Pending<Picture>),
    Encoding(Job<VideoWriter>),
    Finishing(Job<Option<Backup>>),
    /// Stands in while one phase is taken apart to make the next, and stays if that fails.
    Ended,
}

/// What a poll of the recorder has brought.
pub enum Progress {
    Waiting,
    /// A frame has been added, and the run has been granted the time until the next.
    Frame,
    /// The file is complete. An older file of its name may have been kept.
    Finished(Option<Backup>),
}

pub struct Recorder {
    options: VideoOptions,
    renderer: OffscreenRenderer,
    phase: Phase,
    frame_count: u32,
    is_stopped: bool,
}

impl Recorder {
    /// Fails if the video cannot be drawn or written.
    pub fn new(gpu: &Gpu, options: VideoOptions) -> Result<Self> {
        Ok(Self {
            renderer: OffscreenRenderer::new(gpu, options.size, Panels::default())?,
            phase: Phase::Stepping(VideoWriter::new(&options.path, options.size, options.frames_per_second)?),
            options,
            frame_count: 0,
            is_stopped: false,
        })
    }

    pub fn options(&self) -> &VideoOptions {
        &self.options
    }

    pub fn frame_time(&self) -> Duration {
        Duration::from_secs(1) / u32::from(self.options.frames_per_second)
    }

    /// How long the video is so far.
    pub fn length(&self) -> Duration {
        self.frame_count * self.frame_time()
    }

    /// Has the video completed with the frames that it has.
    pub fn stop(&mut self) {
        self.is_stopped = true;
    }

    /// Drops a picture that is on a lost device. It will be drawn again.
    pub fn release_device(&mut self) {
        self.phase = match std::mem::replace(&mut self.phase, Phase::Ended) {
            Phase::Drawing(writer, _) => Phase::Stepping(writer),
            other => other,
        };
    }

    /// Moves the recording along. A new frame is begun only if it `is_due`. After an error, the recorder has ended.
    pub fn poll(&mut self, controller: &mut Controller, panels: &Panels, is_due: bool) -> Result<Progress> {
        let mut progress = Progress::Waiting;
        self.phase = match std::mem::replace(&mut self.phase, Phase::Ended) {
            Phase::Stepping(writer) if self.is_stopped => {
                let if_exists = self.options.if_exists;
                Phase::Finishing(Job::spawn_outside_pools(move |_| writer.finish(if_exists)))
            }
            Phase::Stepping(writer) if is_due && has_settled(controller) => {
                self.renderer.copy_panels(panels, self.options.omits_panels);
                match self.renderer.render(controller) {
                    Ok(picture) => Phase::Drawing(writer, picture),
                    Err(_) if controller.machine().probe_finds_device_lost() => Phase::Stepping(writer),
                    Err(error) => return Err(error),
                }
            }
            Phase::Drawing(mut writer, picture) if picture.is_ready() => match picture.wait() {
                Ok(Picture { pixels, .. }) => {
                    Phase::Encoding(Job::spawn_outside_pools(move |_| writer.add_frame(&pixels).map(|()| writer)))
                }
                Err(_) if controller.machine().probe_finds_device_lost() => Phase::Stepping(writer),
                Err(error) => return Err(error),
            },
            Phase::Encoding(job) if let Some(encoded) = job.poll() => {
                self.frame_count += 1;
                controller.tick_recording(self.frame_time());
                progress = Progress::Frame;
                Phase::Stepping(encoded?)
            }
            Phase::Finishing(job) if let Some(finished) = job.poll() => return finished.map(Progress::Finished),
            unchanged => unchanged,
        };
        Ok(progress)
    }
}

/// Whether the controller has taken all the steps that it was granted, and has the frames that show them.
fn has_settled(controller: &mut Controller) -> bool {
    // A run that goes flat out would never come to rest.
    let playback = Playback { flat_out: false, ..controller.player().playback() };
    controller.send(Command::SetPlayback(playback));
    if !controller.is_busy() {
        controller.send(Command::Frame);
    }
    controller.run().is_some() && !controller.is_busy()
}
