//! The models. Each turns a scene into a `NetworkSpec`.

mod brette;
mod brunel;
pub(super) mod burst;
pub(super) mod circuit;
mod coba;
pub(super) mod connectome;
mod cuba;
pub(super) mod custom;
mod demo_network;
mod graph_layout;
pub(super) mod izhikevich;
pub(super) mod memory;
pub(super) mod microcircuit;
mod model;
mod node_tables;
pub(super) mod plasticity;
pub(super) mod population;
pub(super) mod population_checks;
mod population_network;
mod positions;
pub(super) mod projection;
mod stdp;
mod tables;

pub use self::brunel::BRUNEL;
pub use self::burst::BURST;
pub use self::coba::COBA;
pub use self::connectome::Connectome;
pub use self::cuba::CUBA;
pub use self::custom::Custom;
pub use self::izhikevich::IZHIKEVICH;
pub use self::microcircuit::MICROCIRCUIT;
pub use self::stdp::STDP;
