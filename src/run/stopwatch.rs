//! What a batch has cost: the time until its result could be drawn, without the drawing.

use std::time::{Duration, Instant};

use super::machine::Machine;
use super::stepper_host::HostWork;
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

pub(super) struct Stopwatch {
    machine: Machine,
    /// When the previous batch ended. The next cannot have begun on the device before that.
    last_finish: Instant,
    /// What the last undisturbed round trip took beyond the host's and the device's own work.
    latency: Option<Duration>,
}

impl Stopwatch {
    pub fn new(machine: &Machine) -> Self {
        Self { machine: machine.clone(), last_finish: Instant::now(), latency: None }
    }

    /// The cost of a batch that has just ended, without its steps. `device_time` is absent where there are no
    /// timestamps to believe.
    pub fn stop(&mut self, timing: Timing, host_work: &HostWork, device_time: Option<Duration>) -> Cost {
        let previous_finish = std::mem::replace(&mut self.last_finish, Instant::now());
        let wall_time = host_work.started.max(previous_finish).elapsed();
        let host_time = host_work.duration;
        let is_disturbed = self.machine.has_drawn_since(host_work.started);

        let spent = match (timing, device_time) {
            (Timing::Call, _) => host_time,
            // The wall clock also counts drawing, and the wait for the next poll.
            (Timing::Overlapped, Some(device_time)) => wall_time.clamp(device_time, device_time + host_time),
            (Timing::RoundTrip, Some(device_time)) if is_disturbed => {
                self.latency.map_or(wall_time, |latency| wall_time.min(device_time + host_time + latency))
            }
            (Timing::RoundTrip, Some(device_time)) => {
                self.latency = Some(wall_time.saturating_sub(device_time + host_time));
                wall_time
            }
            (_, None) => wall_time,
        };

        // A software adapter draws on the cores that step, so there no clock can leave the drawing out.
        let has_only_wall_time = timing != Timing::Call && device_time.is_none();
        Cost {
            batches: 1,
            includes_drawing: is_disturbed && (self.machine.has_software_adapter() || has_only_wall_time),
            seconds: spent.as_secs_f64(),
            waiting: spent.saturating_sub(device_time.unwrap_or(host_time)).as_secs_f64(),
            traffic: host_work.traffic,
            ..Cost::default()
        }
    }
}
