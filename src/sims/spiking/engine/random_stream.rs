//! The independent streams of counter-based random numbers that one seed gives.

#[derive(Clone, Copy)]
pub enum Stream {
    /// The external Poisson input.
    Drive,
    /// Initial potentials, and the initial weights of plastic synapses.
    InitialState,
    Positions,
    /// The first projection's stream. Later projections take the numbers that follow it.
    Wiring,
    /// The seeds of the trials after the first.
    Trials = i32::MAX as isize - 1,
    /// The spikes that a stimulus causes at random.
    Stimuli,
}

impl Stream {
    /// The Threefry key of this stream.
    pub fn key(self, seed: u32) -> [u32; 2] {
        [seed, self as u32]
    }
}
