//! The role of a set-up that lets a script overwrite the fields which its state holds.

use anyhow::Result;

use super::params::Params;
use super::state::State;

/// A state in which a field has been overwritten.
pub struct Written {
    pub state: State,
    /// What the user should know, where the state does not hold all that was given.
    pub warning: Option<String>,
}

impl From<State> for Written {
    fn from(state: State) -> Self {
        Self { state, warning: None }
    }
}

pub trait FieldWriter: Sync {
    /// The names of the fields and vectors that can be written. All others follow from the state.
    fn writable(&self) -> Vec<&'static str>;

    /// `state` with other `values` of `name`, which is writable. There is a value, or three for a vector, for each row
    /// of [`super::state_table`]. All are within the range of `f32`.
    fn write(&self, state: &State, params: &Params, name: &str, values: &[f64]) -> Result<Written>;
}
