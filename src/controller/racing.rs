//! The race that the user has asked for, and when its rounds start.
//!
//! A race takes over the controller's run, and gives its leader's run back. Whatever needs a single run, such as an
//! undo or a new size, suspends the race, which then starts again from the result.

use crate::model::{Goal, RaceSettings};
use crate::player::Playback;
use crate::race::{Distance, IdleLoad, Race, Round};
use crate::run::{Run, StepError};
use crate::select::Backend;

/// A late frame earns the lanes no more than this many seconds of watching, so that they never leap.
const MAX_WATCHED_SECONDS: f64 = 0.25;
/// A race that is over shows its result for this many seconds, before a loop starts it again.
const RESULT_SECONDS: f64 = 3.0;

#[derive(Default)]
pub(super) struct Racing {
    /// Present from the user's request until they leave the race.
    settings: Option<RaceSettings>,
    /// `None` while the race is suspended, or waits for the run's state.
    race: Option<Race>,
    /// The round that starts once the last has ended and has been drawn.
    next_round: Option<Round>,
    /// The race's watched seconds when it was first seen to be over.
    over_since: Option<f64>,
    /// The idle load outlasts a suspension, so that the next race need not wake the GPU again.
    idle_load: Option<IdleLoad>,
}

impl Racing {
    pub fn settings(&self) -> Option<RaceSettings> {
        self.settings
    }

    pub fn race(&self) -> Option<&Race> {
        self.race.as_ref()
    }

    pub fn race_mut(&mut self) -> Option<&mut Race> {
        self.race.as_mut()
    }

    /// Whether a race has been asked for, and has yet to be given a run.
    pub fn is_waiting(&self) -> bool {
        self.settings.is_some() && self.race.is_none()
    }

    /// Whether a round is underway or due.
    pub fn is_in_round(&self) -> bool {
        self.next_round.is_some() || self.race().is_some_and(Race::is_in_round)
    }

    pub fn is_busy(&self) -> bool {
        self.next_round.is_some() || self.race().is_some_and(Race::is_busy)
    }

    /// Whether the GPU is being kept busy, so that [`Self::poll`] should be called about every millisecond.
    pub fn loads_the_gpu(&self) -> bool {
        self.race.is_some() && self.idle_load.is_some()
    }

    pub fn release_device(&mut self) {
        self.idle_load = None;
    }

    /// Asks for a race, or with `None` for none. One that is running must have been suspended.
    pub fn request(&mut self, settings: Option<RaceSettings>) {
        self.settings = settings;
    }

    /// Takes the race out. Another will start, unless the request is withdrawn.
    pub fn suspend(&mut self) -> Option<Race> {
        self.next_round = None;
        self.over_since = None;
        self.race.take()
    }

    /// Starts the race that is waiting, and takes the run out of `slot`, once the run's present state has arrived.
    pub fn start_if_ready(&mut self, slot: &mut Option<Run>) {
        let (Some(settings), Some(run)) = (self.settings, slot.as_mut()) else { return };
        if run.is_switching() || run.committed_step() > run.step() || run.awaits_checkpoint() {
            return;
        }
        if !run.has_fresh_checkpoint() {
            return run.request_checkpoint();
        }
        log::info!("a race starts at step {}", run.step());
        self.race = slot.take().map(|run| Race::new(run, settings));
    }

    /// The round that a frame of `seconds` is worth under `playback`, with at most this compute time for each lane.
    pub fn round_for_frame(race: &Race, playback: Playback, seconds: f64, max_compute_seconds: f64) -> Round {
        Round {
            distance: if playback.flat_out { Distance::FlatOut } else { Distance::Paced(playback.multiplier) },
            watched_seconds: seconds,
            max_compute_seconds,
            finish: if playback.looping { race.leader().run().scene().end } else { Goal::default() },
            stepping: playback.stepping,
        }
    }

    /// Has `round` follow the present one. It takes over the watched time of a round that is still waiting.
    pub fn queue(&mut self, mut round: Round) {
        if self.race.is_none() {
            return;
        }
        if let Some(waiting) = self.next_round {
            round.watched_seconds += waiting.watched_seconds;
        }
        self.next_round = Some(round);
    }

    /// Like [`Self::queue`], for a window whose frames may come late.
    pub fn queue_for_window(&mut self, round: Round) {
        self.queue(round);
        if let Some(round) = &mut self.next_round {
            round.watched_seconds = round.watched_seconds.min(MAX_WATCHED_SECONDS);
        }
    }

    /// Moves the race along. The next round starts only if it `has_the_machine`.
    pub fn poll(&mut self, has_the_machine: bool) -> Result<(), StepError> {
        self.update_idle_load();
        let Some(race) = &mut self.race else { return Ok(()) };
        let is_gpu_free = self.idle_load.as_ref().is_none_or(IdleLoad::is_drained);
        race.poll(is_gpu_free)?;
        if has_the_machine
            && self.idle_load.as_ref().is_none_or(IdleLoad::has_woken_the_gpu)
            && !race.is_busy()
            && let Some(round) = self.next_round.take()
        {
            race.start_round(round);
            race.poll(is_gpu_free)?;
        }
        if let Some(load) = self.idle_load.as_mut().filter(|_| race.backend_in_turn() != Some(Backend::Gpu)) {
            load.top_up();
        }
        self.over_since = race.is_over().then(|| self.over_since.unwrap_or(race.watched_seconds()));
        Ok(())
    }

    /// Keeps a load for as long as a race with a lane on a discrete GPU is being watched. Any other GPU shares its power
    /// with the CPU's lanes.
    fn update_idle_load(&mut self) {
        self.idle_load.take_if(|load| load.has_expired());
        let is_watched = |race: &&Race| match self.next_round {
            Some(round) => round.watched_seconds > 0.0,
            None => race.is_in_round() && race.watched_seconds() > 0.0,
        };
        let Some(race) = self.race().filter(is_watched) else { return };
        let Ok(machine) = race.lane(Backend::Gpu).map(|lane| lane.run().machine().clone()) else { return };
        match (&mut self.idle_load, machine.gpu()) {
            (Some(load), _) => load.renew(),
            (None, Ok(gpu)) if !machine.has_shared_memory() => self.idle_load = IdleLoad::new(&gpu).ok(),
            (None, _) => {}
        }
    }

    /// Whether the race is over, and its result has been shown for long enough.
    pub fn has_shown_result(&self) -> bool {
        self.race().zip(self.over_since).is_some_and(|(race, since)| race.watched_seconds() - since > RESULT_SECONDS)
    }
}
