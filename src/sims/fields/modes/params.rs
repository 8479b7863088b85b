//! The parameters of the modes simulation.

use crate::model::{Param, ParamSpec};
use crate::sims::fields::eigensolver::EIGENSOLVER;
use crate::sims::fields::params::{NEIGHBOURS, POINTS, REFINE, SHAPE, SOURCE, with_loading};

/// `modes/sum.wgsl` has the same limit, for its workgroup memory.
pub const MAX_MODES: u64 = 512;

pub const COUNT: Param<usize> = Param::count("count", "Modes", [1, 64, MAX_MODES])
    .help("How many of the lowest to find, with a zero for each part.");

pub const MODE: Param<usize> = Param::count("mode", "Shown mode", [0, 44, MAX_MODES - 1])
    .help("Counted from 0, and at most the last one found. A click in the spectrum chooses it too.")
    .restarts();

const STRUCK_VERTEX: Param<Option<usize>> =
    SOURCE.help("A vertex, counted from 0 in file order, to strike at the start. With auto, one mode swings alone.");

pub static PARAMS: [ParamSpec; 20] = with_loading(&[
    SHAPE.spec,
    COUNT.spec,
    MODE.spec,
    EIGENSOLVER.spec,
    STRUCK_VERTEX.spec,
    POINTS.spec,
    NEIGHBOURS.spec,
    REFINE.spec,
]);
