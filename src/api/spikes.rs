//! A network's spikes. Fetching them all slows the steps, so that begins only once somebody wants them.
//!
//! Networks repeat exactly on every backend, so a replay supplies the spikes up to then.

use super::error::Error;
use super::history::History;
use super::simulation::Simulation;
use crate::model::{Event, format_number};
use crate::run::{Recording, Replay};

/// Every spike of a network, in order of time. The three lists are equally long.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Spikes {
    /// Each spike's neuron, as an index into the fields and [`Simulation::ids`].
    pub neurons: Vec<u32>,
    /// Each spike's simulated time, in seconds.
    pub times: Vec<f64>,
    /// Each spike's trial, counted from 0.
    pub trials: Vec<u32>,
}

impl Simulation {
    /// Keeps every spike from now on, and finds those so far by taking the same steps again. It does nothing unless
    /// the scene is a network.
    ///
    /// [`Self::spikes`], [`Self::export`] and [`Self::set_field`] call it. Call it before stepping to save that replay.
    pub fn record_spikes(&mut self) -> Result<(), Error> {
        if self.run.scene().simulation.info().event_file.is_none()
            || self.run.samples().recording() == Recording::Logged
        {
            return Ok(());
        }
        self.state()?;
        if self.steps() > self.resumed_from.as_ref().map_or(0, |point| point.state.step) {
            let replayed = self.replay()?;
            self.history.adopt_events(replayed);
        }
        self.run.log_events().map_err(Error::from_backend)?;
        self.settle()
    }

    /// The events from where the run began or was resumed, up to its checkpoint.
    fn replay(&self) -> Result<History, Error> {
        let mut end = self.run.snapshot();
        end.start.resumed_from.clone_from(&self.resumed_from);
        let mut replay = Replay::new(self.run.machine(), &end, self.backend()).map_err(Error::from_backend)?;

        let mut history = History::default();
        let mut watch = self.machine.watch();
        while let Some(entries) = replay.poll().map_err(Error::from_backend)? {
            history.extend(entries);
            watch.report("Replaying for the spikes", Some(replay.progress().into()))?;
            replay.wait();
        }
        Ok(history)
    }

    /// Every spike since the network was built or resumed. See [`Self::record_spikes`] for what that costs.
    pub fn spikes(&mut self) -> Result<Spikes, Error> {
        if self.run.scene().simulation.info().event_file.is_none() {
            return Err(Error::bad_input(format!("{} is not a network, and has no spikes", self.name())));
        }
        self.record_spikes()?;
        if let Some(time) = self.resumed_from.as_ref().map(|point| point.state.time).filter(|time| *time > 0.0) {
            self.warn(format!("the spikes begin at t = {}, where the run was resumed", format_number(time)));
        }

        // Dividing by the rate gives 0.3 where multiplying by the step gives 0.30000000000000004.
        let steps_per_second = self.run.description().time.step_time.recip();
        let mut spikes = Spikes::default();
        let append = |events: Vec<Event>| {
            spikes.neurons.extend(events.iter().map(|event| event.element));
            spikes.times.extend(events.iter().map(|event| event.step as f64 / steps_per_second));
            spikes.trials.extend(events.iter().map(|event| event.trial));
            Ok(())
        };
        self.history.read_events(append).map_err(Error::from_file)?;
        Ok(spikes)
    }
}
