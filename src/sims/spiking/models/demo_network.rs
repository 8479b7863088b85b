//! The made-up table that `connectome` shows until it is given one: a ring of modules.

use crate::formats::edges::{Edge, EdgeList};
use crate::formats::nodes::Node;
use crate::numerics::random::{below, normal, threefry, unit};
use crate::sims::spiking::engine::random_stream::Stream;

const MODULES: u32 = 8;
/// The fraction of a neuron's inputs that come from its own module. The rest come from the module before.
const LOCAL_FRACTION: f64 = 0.85;
/// Every neuron whose index is a multiple of this inhibits.
const INHIBITORY_STRIDE: u32 = 4;
/// An inhibitory connection has this many times the contacts.
const INHIBITORY_FACTOR: f64 = 3.0;
/// The contacts of a connection are log-normal, with this median.
const MEDIAN_CONTACTS: f64 = 8.0;
/// The standard deviation of the logarithm of a connection's contacts.
const CONTACT_SPREAD: f64 = 0.8;

pub fn tables(neurons: u32, in_degree: u32, seed: u32) -> (EdgeList, Vec<Node>) {
    let first_of = |module: u32| (u64::from(neurons) * u64::from(module)).div_ceil(MODULES.into()) as u32;
    let module_of = |neuron: u32| (u64::from(neuron) * u64::from(MODULES) / u64::from(neurons)) as u32;

    let edge = |target: u32, index: u32| {
        let [word, choice] = threefry(Stream::Wiring.key(seed), [target, 2 * index]);
        let module_offset = if unit(choice) < LOCAL_FRACTION { 0 } else { MODULES - 1 };
        let module = (module_of(target) + module_offset) % MODULES;
        let source = first_of(module) + below(word, first_of(module + 1) - first_of(module));

        let [deviate, _] = normal(threefry(Stream::Wiring.key(seed), [target, 2 * index + 1]));
        let contacts = (MEDIAN_CONTACTS * libm::exp(CONTACT_SPREAD * deviate)).ceil();
        let sign = if source.is_multiple_of(INHIBITORY_STRIDE) { -INHIBITORY_FACTOR } else { 1.0 };
        Edge { source, target, weight: (sign * contacts) as f32, delay_ms: f32::NAN }
    };
    let edges: Vec<Edge> =
        (0..neurons).flat_map(|target| (0..in_degree).map(move |index| edge(target, index))).collect();

    let node = |neuron: u32| Node {
        id: neuron.to_string(),
        population: format!("module {}", module_of(neuron) + 1),
        ..Node::default()
    };
    let names = (0..neurons).map(|neuron| neuron.to_string()).collect();
    (EdgeList { names, rows: edges.len(), edges, ..EdgeList::default() }, (0..neurons).map(node).collect())
}
