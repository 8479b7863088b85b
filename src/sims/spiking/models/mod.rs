//! The models. Each turns a scene into a `NetworkSpec`.

mod brunel;
pub(super) mod burst;
pub(super) mod circuit;
pub(super) mod connectome;
mod cuba;
mod custom;
mod demo_network;
mod graph_layout;
pub(super) mod izhikevich;
mod memory;
pub(super) mod microcircuit;
mod model;
pub(super) mod population;
mod positions;
pub(super) mod projection;
mod stdp;
mod tables;

pub use self::brunel::BRUNEL;
pub use self::burst::BURST;
pub use self::connectome::Connectome;
pub use self::cuba::CUBA;
pub use self::custom::Custom;
pub use self::izhikevich::IZHIKEVICH;
pub use self::microcircuit::MICROCIRCUIT;
pub use self::stdp::STDP;
