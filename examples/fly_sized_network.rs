//! Writes the benchmark of experiments: a made-up connectome of the fly's size, and a scene that drives it.
//!
//! ```sh
//! cargo run --release --example fly_sized_network -- fly
//! cargo run --release -- run fly/experiment.toml --backend serial
//! ```
//!
//! It has 140,000 neurons and 15 million connections, in the columns of FlyWire's `connections.csv`. A neuron's
//! numbers of outputs and of inputs are log-normal, and the contacts of a connection follow a power law.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::PathBuf;

const NEURONS: usize = 140_000;
const MEAN_OUTPUTS: f64 = 107.5;
/// The standard deviation of the logarithm of a neuron's outputs, and of its inputs.
const DEGREE_SPREAD: f64 = 1.0;
const MAX_OUTPUTS: usize = 10_000;
const NEUROPILS: usize = 70;
/// The fraction of a neuron's outputs that end in its own neuropil or the next. The rest end anywhere.
const LOCAL_FRACTION: f64 = 0.8;
/// A connection has at least k contacts with a probability of k to the minus this.
const CONTACT_EXPONENT: f64 = 1.08;
const MAX_CONTACTS: f64 = 300.0;
const INHIBITORY_FRACTION: f64 = 0.4;
const DRIVEN_NEURONS: usize = 30;

/// SplitMix64 (Steele, Lea and Flood 2014).
struct Random(u64);

impl Random {
    /// Uniform between 0 and 1, with neither end.
    fn uniform(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mut mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (((mixed ^ (mixed >> 31)) >> 12) as f64 + 0.5) / (1u64 << 52) as f64
    }

    /// Log-normal, with a mean of 1.
    fn degree_factor(&mut self) -> f64 {
        let normal = (-2.0 * self.uniform().ln()).sqrt() * (std::f64::consts::TAU * self.uniform()).cos();
        (DEGREE_SPREAD * normal - 0.5 * DEGREE_SPREAD * DEGREE_SPREAD).exp()
    }
}

/// An id of 18 digits. The ids' order has nothing to do with the wiring.
fn root_id(neuron: usize) -> u64 {
    720_575_940_600_000_000 + neuron as u64 * 31_415_927 % 49_999_991
}

fn write_connections(out: &mut impl Write) -> std::io::Result<()> {
    let mut random = Random(1);
    // A target is drawn by a point on this scale, on which each neuron takes a share in proportion to its inputs.
    let mut share_ends = vec![0.0; NEURONS];
    let mut total_share = 0.0;
    for end in &mut share_ends {
        total_share += random.degree_factor();
        *end = total_share;
    }

    writeln!(out, "pre_root_id,post_root_id,syn_count,nt_type")?;
    let mut latest_source = vec![usize::MAX; NEURONS];
    for source in 0..NEURONS {
        let inhibits = source >= DRIVEN_NEURONS && random.uniform() < INHIBITORY_FRACTION;
        let transmitter = if inhibits { "GABA" } else { "ACH" };
        let neuropil = (source * NEUROPILS / NEURONS) as f64;
        let mut outputs = ((MEAN_OUTPUTS * random.degree_factor()).round() as usize).clamp(1, MAX_OUTPUTS);
        while outputs > 0 {
            let is_local = random.uniform() < LOCAL_FRACTION;
            let place =
                if is_local { (neuropil + 2.0 * random.uniform()) / NEUROPILS as f64 } else { random.uniform() };
            let target = share_ends.partition_point(|end| *end < place.fract() * total_share);
            if target == source || std::mem::replace(&mut latest_source[target], source) == source {
                continue;
            }
            let contacts = random.uniform().powf(-1.0 / CONTACT_EXPONENT).min(MAX_CONTACTS).floor();
            writeln!(out, "{},{},{contacts},{transmitter}", root_id(source), root_id(target))?;
            outputs -= 1;
        }
    }
    out.flush()
}

fn main() -> std::io::Result<()> {
    let folder = PathBuf::from(std::env::args_os().nth(1).unwrap_or_else(|| "fly".into()));
    // A folder that exists is refused, so that no file is replaced.
    std::fs::create_dir(&folder)?;
    write_connections(&mut BufWriter::new(File::create(folder.join("connections.csv"))?))?;

    let driven: Vec<String> = (0..DRIVEN_NEURONS).map(|neuron| root_id(neuron).to_string()).collect();
    let scene = format!(
        "simulation = \"connectome\"\ninput = \"connections.csv\"\nuntil = 1\nparams = {{ trials = 30 }}\n\n\
         [layout]\nstimuli = [{{ neurons = {driven:?}, rate = 150 }}]\n"
    );
    std::fs::write(folder.join("experiment.toml"), scene)
}
