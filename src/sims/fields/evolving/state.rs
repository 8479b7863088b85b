//! The arrays that the state of an evolving field has besides its species and its fingerprints.

use std::borrow::Cow;

use bytemuck::{Pod, Zeroable};

use crate::model::{Scalar, State, state_struct};

/// The step and the time at which a schedule of growing steps last started: the run's start, or the last paint.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Origin {
    pub step: u64,
    pub time: f64,
}

state_struct! {
    /// Every array has the vertices in file order, and then the rows of any interior.
    pub struct EvolvingState<'a> {
        /// 0 where a vertex is held, and 1 elsewhere.
        pub free: Cow<'a, [f32]> = "free",
        /// The rounding remainder of each value, for a scheme that has a reference value. Format 1 lacks it.
        pub remainders: Option<Cow<'a, [f32]>> = "remainders",
        /// While the time lies between two steps: each species, and then any remainders, at the first of those steps.
        pub at_last_step: Option<Cow<'a, [f32]>> = State::AT_LAST_STEP,
        /// Only a schedule whose steps grow, or that has been restarted between two steps, has an origin.
        pub origin: Option<Scalar<Origin>> = "step_origin",
    }
}
