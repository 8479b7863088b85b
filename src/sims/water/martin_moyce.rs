//! Martin and Moyce's dam break, which the plot of the surge front and the validation both compare with.

use super::constants::Constants;
use super::lattice::Lattice;
use crate::model::Curve;

pub const CITATION: &str = "Martin and Moyce 1952";

/// The surge front of a column of length a and height 2a: `T = t sqrt(2 g / a)` and `Z = x / a`.
///
/// Martin and Moyce (1952), Phil. Trans. R. Soc. A 244, 312, figure 3, a = 2.25 in; digitised by PySPH's developers.
pub const SURGE_FRONT: [[f64; 2]; 10] = [
    [0.832, 1.217],
    [1.219, 1.474],
    [1.997, 2.292],
    [2.547, 2.995],
    [3.345, 4.134],
    [4.034, 4.944],
    [4.418, 5.881],
    [5.091, 6.980],
    [5.685, 7.945],
    [6.306, 8.966],
];

/// The water's length in metres, if it is one column of the experiment's proportions against the back wall.
pub fn column_length(lattice: &Lattice) -> Option<f64> {
    let &[[first, end]] = lattice.blocks.as_slice() else { return None };
    let starts_in_the_corner = first.max_element() == 0.0;
    let is_twice_as_high_as_long = end.y == 2.0 * end.x;
    let fills_the_width = end.z == lattice.tank_sites.z;
    let has_room_to_run = end.x < lattice.tank_sites.x;
    (starts_in_the_corner && is_twice_as_high_as_long && fills_the_width && has_room_to_run)
        .then_some(end.x * lattice.spacing)
}

/// The experiment's front in seconds and metres, scaled to this column and its gravity, as far as the tank reaches.
pub fn scaled_front(lattice: &Lattice, constants: &Constants) -> Option<Curve> {
    let length = column_length(lattice)?;
    let gravity = f64::from(-constants.gravity.y);
    if gravity <= 0.0 {
        return None;
    }
    let points = SURGE_FRONT
        .iter()
        .map(|[time, front]| [time / (2.0 * gravity / length).sqrt(), front * length])
        .filter(|[_, front]| *front < f64::from(constants.tank_size.x))
        .collect();
    Some(Curve { label: CITATION.to_owned(), points })
}
