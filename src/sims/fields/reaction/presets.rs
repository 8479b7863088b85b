//! Equations to start from. Their lengths follow the model's area, so each suits any mesh.

use crate::model::{LayoutTable, choice};

choice! {
    pub enum Preset { Own = "own", Fisher = "fisher", Spirals = "spirals", Brusselator = "brusselator", GrayScott = "gray-scott" }
}

/// A population spreads as a front, at twice the root of `r` times the diffusivity (Fisher 1937).
const FISHER: &str = "
constants = { r = 1 }
species = [{ name = 'u', diffusivity = 'area / 5000', initial = 'X < -0.9', rate = 'r * u * (1 - u)' }]";

/// An excitable medium (FitzHugh 1961, Nagumo 1962). A spiral forms wherever both species start at 0.
const SPIRALS: &str = "
constants = { a = 0.6, b = 0.5, epsilon = 0.15 }
species = [
    { name = 'u', diffusivity = 'area / 30000', initial = '2 * cos(3 * X)', rate = 'u - u^3 / 3 - v', brush = 2 },
    { name = 'v', diffusivity = 0, initial = 'cos(3 * Z + Y / 2)', rate = 'epsilon * (u + a - b * v)' },
]";

/// A Turing instability grows from noise (Prigogine and Lefever 1968).
const BRUSSELATOR: &str = "
constants = { a = 2, b = 4 }
species = [
    { name = 'u', diffusivity = 'area / 8000', initial = 'a + 0.1 * noise', rate = 'a - (b + 1) * u + u^2 * v', brush = 4 },
    { name = 'v', diffusivity = 'area / 1000', initial = 'b / a', rate = 'b * u - u^2 * v' },
]";

/// The equations of the scene `turing`, with its default rates and size.
const GRAY_SCOTT: &str = "
constants = { feed = 0.0545, kill = 0.062 }

[[species]]
name = 'u'
diffusivity = 'area / 188000'
initial = '1 - 0.5 * (cos(9*X) * cos(9*Y) * cos(9*Z) > 0.6)'
rate = 'feed * (1 - u) - u * v^2'
brush = 0.5

[[species]]
name = 'v'
diffusivity = 'area / 376000'
initial = '0.3 * (cos(9*X) * cos(9*Y) * cos(9*Z) > 0.6)'
rate = 'u * v^2 - (feed + kill) * v'
brush = 0.3";

impl Preset {
    /// `None` for the user's own equations.
    pub fn layout(self) -> Option<LayoutTable> {
        let text = match self {
            Self::Own => return None,
            Self::Fisher => FISHER,
            Self::Spirals => SPIRALS,
            Self::Brusselator => BRUSSELATOR,
            Self::GrayScott => GRAY_SCOTT,
        };
        LayoutTable::parse(text).ok()
    }
}
