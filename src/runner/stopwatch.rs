//! What a batch has cost: the time until its result could be drawn, without the drawing.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::Machine;
use super::host::Effort;
use crate::model::Cost;

/// How a backend's batches are timed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Timing {
    /// The CPU does all the work within the call.
    Call,
    /// The device works on one batch while the host encodes the next.
    Overlapped,
    /// The host waits for each batch.
    RoundTrip,
}

/// When the window last drew. Every stopwatch of a machine shares it.
#[derive(Clone, Default)]
pub(super) struct LastDrawing(Arc<Mutex<Option<Instant>>>);

impl LastDrawing {
    pub fn note(&self) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(Instant::now());
    }

    fn is_after(&self, moment: Instant) -> bool {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).is_some_and(|drawn| drawn > moment)
    }
}

pub(super) struct Stopwatch {
    last_finish: Instant,
    last_drawing: LastDrawing,
    shares_cores: bool,
    /// What the last undisturbed round trip took beyond the host's and the device's own work.
    delay: Option<Duration>,
}

impl Stopwatch {
    pub fn new(machine: &Machine) -> Self {
        let (last_drawing, shares_cores) = (machine.last_drawing.clone(), machine.has_software_adapter());
        Self { last_finish: Instant::now(), last_drawing, shares_cores, delay: None }
    }

    /// `device` is absent where there are no timestamps to believe.
    pub fn stop(&mut self, timing: Timing, effort: &Effort, device: Option<Duration>) -> Cost {
        let wall = effort.started.max(std::mem::replace(&mut self.last_finish, Instant::now())).elapsed();
        let is_disturbed = self.last_drawing.is_after(effort.started);
        let spent = match (timing, device) {
            (Timing::Call, _) => effort.host,
            // The wall clock also counts drawing, and the wait for the next poll.
            (Timing::Overlapped, Some(device)) => wall.clamp(device, device + effort.host),
            (Timing::RoundTrip, Some(device)) if is_disturbed => {
                self.delay.map_or(wall, |delay| wall.min(device + effort.host + delay))
            }
            (Timing::RoundTrip, Some(device)) => {
                self.delay = Some(wall.saturating_sub(device + effort.host));
                wall
            }
            (_, None) => wall,
        };
        let waiting = spent.saturating_sub(device.unwrap_or(effort.host)).as_secs_f64();
        let includes_drawing = is_disturbed && (self.shares_cores || timing != Timing::Call && device.is_none());
        Cost {
            batches: 1,
            includes_drawing,
            seconds: spent.as_secs_f64(),
            waiting,
            traffic: effort.traffic,
            ..Cost::default()
        }
    }
}
