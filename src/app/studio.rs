//! Everything in the window but the window itself: the runner, the panels, and what passes between them.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::canvas::Canvas;
use super::chores::{Chores, report};
use super::meter::Meter;
use super::opener::Opener;
use super::records::Records;
use crate::runner::{Command, Notice, Runner};
use crate::store::unused_path;
use crate::ui::{Dialog, Panels, Purpose, Request, Severity, Status};
use crate::view::{Capture, Resolution};

const FRAME_INTERVAL: Duration = Duration::from_micros(16_667);
/// A software adapter draws on the cores that the simulation needs.
const SOFTWARE_FRAME_INTERVAL: Duration = Duration::from_millis(40);
/// How often work that is underway is looked at between frames.
const POLL_INTERVAL: Duration = Duration::from_millis(1);
/// Spinning would take a core from a software adapter.
const SOFTWARE_HURRIED_POLL_INTERVAL: Duration = Duration::from_micros(100);
/// A frame waits at most this long for a timing that it would disturb.
const LONGEST_QUIET: Duration = Duration::from_millis(400);

pub struct Studio {
    pub canvas: Canvas,
    runner: Runner,
    panels: Panels,
    opener: Opener,
    chores: Chores,
    records: Records,
    meter: Meter,
    resolution: Resolution,
    last_frame: Instant,
    /// The scene that has been reported as impossible to draw.
    undrawable: Option<u64>,
    wants_screenshot: bool,
    /// Set when a request has been granted, whose effect needs another frame even while paused.
    pub has_news: bool,
    pub toggles_full_screen: bool,
}

impl Studio {
    pub fn new(canvas: Canvas, runner: Runner) -> Result<Self> {
        Ok(Self {
            resolution: Resolution::new(canvas.gpu.class()),
            opener: Opener::new(canvas.gpu.class())?,
            canvas,
            runner,
            panels: Panels::default(),
            chores: Chores::default(),
            records: Records::default(),
            meter: Meter::new(),
            last_frame: Instant::now(),
            undrawable: None,
            wants_screenshot: false,
            has_news: false,
            toggles_full_screen: false,
        })
    }

    /// Whether work is underway that [`Self::update`] has to look after.
    pub fn is_busy(&self) -> bool {
        self.runner.is_busy() || self.chores.are_underway()
    }

    pub fn with_saved_profile(mut self) -> Self {
        self.records = Records::open(&mut self.runner, &mut self.panels);
        self
    }

    pub fn runner(&self) -> &Runner {
        &self.runner
    }

    pub fn frame_interval(&self) -> Duration {
        if self.runner.machine.has_software_adapter() { SOFTWARE_FRAME_INTERVAL } else { FRAME_INTERVAL }
    }

    pub fn poll_interval(&self) -> Duration {
        match self.runner.is_in_a_hurry() {
            true if self.runner.machine.has_software_adapter() => SOFTWARE_HURRIED_POLL_INTERVAL,
            true => Duration::ZERO,
            false => POLL_INTERVAL,
        }
    }

    /// How much later than usual a frame that the user has not asked for may come.
    pub fn frame_delay(&self) -> Duration {
        if self.runner.wants_quiet() { LONGEST_QUIET } else { Duration::ZERO }
    }

    pub fn is_playing(&self) -> bool {
        self.runner.is_playing()
    }

    /// Looks after the work between frames. Fails if the window cannot go on.
    pub fn update(&mut self) -> Result<()> {
        self.canvas.gpu.health()?;
        self.runner.update();
        self.opener.update(&mut self.runner);
        self.records.update(&mut self.runner, &mut self.panels);
        if let Some(draw_time) = self.canvas.renderer.take_draw_time() {
            self.meter.record_draw(draw_time);
            self.resolution.record(draw_time);
        }
        if let Some(request) = self.chores.update(&self.runner, &mut self.panels) {
            self.grant(request);
        }
        for notice in self.runner.take_notices() {
            match notice {
                Notice::Warning(warning) => self.panels.notices.push(Severity::Warning, &warning),
                // The scene named on the command line has failed, so there is nothing to go on with.
                Notice::Error(error) if self.runner.scene().is_none() => return Err(error),
                Notice::Error(error) => report(&mut self.panels, Err(error)),
            }
        }
        Ok(())
    }

    /// Lets files that are being written get finished. Blocks.
    pub fn finish(&mut self) -> Result<()> {
        while self.chores.are_writing() {
            self.update()?;
            std::thread::sleep(Duration::from_millis(5));
        }
        self.records.save(&self.runner, &mut self.panels);
        Ok(())
    }

    /// Runs the panels on `input`, and draws one frame into `target`.
    pub fn frame(&mut self, input: egui::RawInput, target: &wgpu::TextureView) -> egui::FullOutput {
        let status = Status {
            runner: &self.runner,
            scenes: &self.opener.scenes,
            view: self.canvas.view_texture(),
            frame_split: Some(self.meter.split),
        };
        let mut requests = Vec::new();
        let mut output = self.canvas.context.run_ui(input, |ui| requests.extend(self.panels.show(ui, status)));
        self.canvas.take_pass(&mut output);

        if let Some(run) = self.runner.run() {
            let drawn = self.canvas.draw_view(run, &self.panels, self.resolution.scale());
            self.meter.record_frame(run, self.canvas.renderer.upload_time);
            if let Err(error) = drawn
                && self.undrawable.replace(self.runner.generation()) != Some(self.runner.generation())
            {
                report(&mut self.panels, Err(error));
            }
        }
        self.canvas.paint(target);
        requests.into_iter().for_each(|request| self.grant(request));
        if std::mem::take(&mut self.wants_screenshot)
            && let Err(error) = self.take_screenshot([target.texture().width(), target.texture().height()])
        {
            report(&mut self.panels, Err(error));
        }
        output
    }

    /// Starts the steps for the next frame. Called once this one is presented, so that they do not delay it.
    pub fn step_on(&mut self) {
        self.runner.tick(std::mem::replace(&mut self.last_frame, Instant::now()).elapsed());
    }

    fn take_screenshot(&mut self, size: [u32; 2]) -> Result<()> {
        self.runner.send(Command::NoteDisturbance);
        let capture = Capture::new(&self.canvas.gpu, size, self.canvas.format)?;
        self.canvas.paint(&capture.target);
        self.chores.save_screenshot(capture.read(&self.canvas.gpu)?);
        Ok(())
    }

    pub fn grant(&mut self, request: Request) {
        self.has_news = true;
        match request {
            Request::Runner(command) => {
                if !self.is_playing() {
                    // Time spent paused is not owed to the simulation.
                    self.last_frame = Instant::now();
                }
                self.runner.send(command);
            }
            Request::Open(_)
            | Request::OpenAsScene(_)
            | Request::UseAsInput(_)
            | Request::CloseInput
            | Request::Overlay(..)
            | Request::StepScenes(_) => {
                if let Err(error) = self.opener.grant(request, &mut self.runner, &mut self.panels) {
                    report(&mut self.panels, Err(error));
                }
            }
            Request::Export(folder) => self.chores.export(folder, &mut self.runner),
            Request::Ask(purpose) => {
                let suggestion = self
                    .runner
                    .scene()
                    .filter(|_| purpose == Purpose::Export)
                    .map(|scene| unused_path(&scene.name, ""));
                self.panels.dialog =
                    Some(Dialog::Path { purpose, text: suggestion.unwrap_or_default().display().to_string() });
            }
            Request::Browse(purpose) => self.chores.browse(purpose),
            Request::Inspect => self.chores.inspect(&self.runner, &mut self.panels),
            Request::Survey(aim) => self.records.survey(aim, &mut self.runner, &mut self.panels),
            Request::Forget => self.records.forget(&mut self.runner, &mut self.panels),
            Request::Screenshot => self.wants_screenshot = true,
            Request::ToggleFullScreen => self.toggles_full_screen = true,
        }
    }
}
