//! Going on after the device is lost, which is ordinary: a laptop sleeps, or a driver restarts.

use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

use super::advisor::Advisor;
use super::turns::Turns;
use super::{Command, Mode, Notice, Playback, Runner};
use crate::gpu::Gpu;
use crate::select::{Backend, Policy};

/// A device is given up when it is lost more often than this within that span.
const MOST_LOSSES: usize = 3;
const LOSS_SPAN: Duration = Duration::from_secs(60);
/// An adapter may take a moment to come back.
const ATTEMPTS: u32 = 6;
const PAUSE_BETWEEN_ATTEMPTS: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Losses {
    times: Vec<Instant>,
    /// The steps at which the device is destroyed on purpose, to rehearse a loss.
    pub rehearsed: Vec<u64>,
}

impl Losses {
    /// Counts a loss, and then tries `open` until it gives a new device. Blocks for a few seconds at most.
    pub fn reopen<T>(&mut self, mut open: impl FnMut() -> Result<T>) -> Result<T> {
        self.times.retain(|time| time.elapsed() < LOSS_SPAN);
        self.times.push(Instant::now());
        anyhow::ensure!(self.times.len() <= MOST_LOSSES, "that is {} times within a minute", self.times.len());
        for _ in 1..ATTEMPTS {
            match open() {
                Ok(opened) => return Ok(opened),
                Err(error) => log::debug!("no new device yet: {error:#}"),
            }
            std::thread::sleep(PAUSE_BETWEEN_ATTEMPTS);
        }
        open()
    }
}

impl Runner {
    /// Whether the device can be used, if there is one. A window has to replace a lost one itself, since it draws with it.
    pub(super) fn look_after_device(&mut self) -> bool {
        let (Ok(gpu), step) = (self.machine.gpu.clone(), self.run().map(super::Run::step)) else { return true };
        if let Some(due) = self.losses.rehearsed.iter().position(|due| step >= Some(*due))
            && gpu.examine().is_ok()
        {
            self.losses.rehearsed.remove(due);
            gpu.device.destroy();
        }
        if gpu.health().is_ok() || matches!(self.mode, Mode::Watched) {
            return gpu.health().is_ok();
        }
        let reopened = self.losses.reopen(|| Gpu::headless(Some(&gpu.title())));
        self.replace_device(reopened);
        true
    }

    /// A run that was on the lost device goes back to its last checkpoint, on the new one or else on the CPU.
    pub fn replace_device(&mut self, reopened: Result<Gpu>) {
        let loss = self
            .machine
            .gpu
            .as_ref()
            .ok()
            .and_then(|gpu| gpu.examine().err())
            .map(|loss| format!("{loss:#}"))
            .unwrap_or_default();
        self.machine.gpu = reopened.map_err(|error| format!("{loss}, and could not be rebuilt: {error:#}"));
        self.turns = Turns::default();
        [Command::CloseComparison, Command::CloseSurvey].into_iter().for_each(|command| self.send(command));
        let Some((run, advisor)) = self.run.as_mut().zip(self.advisor.as_mut()) else { return };
        *advisor = Advisor::new(advisor.work.clone());
        run.replace_machine(&self.machine);
        self.gpu_obstacle = self.machine.gpu_obstacle(&run.scene, &*run.setup);

        let was_on_it = run.backend() == Backend::Gpu;
        let step = if was_on_it { run.checkpoint.step } else { run.step() };
        let notice = match self.gpu_obstacle.clone() {
            None => Notice::Warning(format!("{loss}. It has been rebuilt, and the run goes on from step {step}")),
            Some(obstacle) if self.policy().forced() == Some(Backend::Gpu) => {
                self.send(Command::SetPolicy(Policy::Rules));
                self.send(Command::SetPlayback(Playback { paused: true, ..self.playback() }));
                Notice::Error(anyhow!("{obstacle}. The run stopped at its last good state, step {step}"))
            }
            Some(obstacle) => Notice::Warning(format!("{obstacle}. The run goes on from step {step} on the CPU")),
        };
        self.notices.push(notice);
        let restarted =
            self.decision().zip(self.run.as_mut()).filter(|_| was_on_it).map(|(decision, run)| run.restart(&decision));
        self.notices.extend(restarted.and_then(Result::err).map(Notice::Error));
    }
}
