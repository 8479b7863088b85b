//! The checkpoint file: a [`Snapshot`], which any backend can continue.
//!
//! Little-endian throughout: the magic line, the format version (`u32`), the header's length (`u32`), the header
//! as JSON, each array's words in the header's order, and an XXH3 checksum (`u64`) of everything before it.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::write_whole;
use crate::formats::text::read_bytes;
use crate::model::check_format;
use crate::model::{Scene, Series, Simulation, Snapshot, State};

pub const FILE_NAME: &str = "checkpoint.tandem";
const MAGIC: &[u8] = b"Tandem checkpoint\n";
/// The version that this program writes, and the newest that it reads.
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Header {
    /// As a scene file.
    scene: String,
    step: u64,
    time: f64,
    /// Each array's name and length in words.
    arrays: Vec<(String, usize)>,
    series: Series,
}

/// By its name.
pub fn is_checkpoint(path: &Path) -> bool {
    super::has_extension(path, "tandem")
}

pub fn save(path: &Path, Snapshot { scene, state, series }: &Snapshot) -> Result<()> {
    let arrays = state.arrays.iter().map(|(name, words)| (name.clone(), words.len())).collect();
    let header = serde_json::to_vec(&Header {
        scene: scene.to_toml()?,
        step: state.step,
        time: state.time,
        arrays,
        series: series.clone(),
    })?;
    let numbers = [FORMAT, header.len() as u32].map(u32::to_le_bytes);
    let words = state.arrays.values().map(|words| bytemuck::cast_slice(words));
    write_whole(path, |out| {
        let mut checksum = Xxh3::new();
        for part in [MAGIC, numbers.as_flattened(), &header].into_iter().chain(words) {
            checksum.update(part);
            out.write_all(part)?;
        }
        Ok(out.write_all(&checksum.digest().to_le_bytes())?)
    })
}

/// Reads a checkpoint, or the one in a folder that `--out` wrote.
pub fn load(path: &Path, simulations: &[&'static dyn Simulation]) -> Result<Snapshot> {
    let path = &if path.is_dir() { path.join(FILE_NAME) } else { path.to_owned() };
    decode(&read_bytes(path, u64::MAX)?, path, simulations)
}

fn decode(bytes: &[u8], path: &Path, simulations: &[&'static dyn Simulation]) -> Result<Snapshot> {
    let name = path.display();
    let damaged = || format!("{name} is damaged or cut short, and cannot be resumed");
    let Some(rest) = bytes.strip_prefix(MAGIC) else {
        bail!("{name} is not a Tandem checkpoint; --out writes one as {FILE_NAME}")
    };
    let (format, rest) = rest.split_first_chunk().with_context(damaged)?;
    let format = u32::from_le_bytes(*format);
    check_format(&name, "checkpoint", format, FORMAT)?;

    let (rest, checksum) = rest.split_last_chunk().with_context(damaged)?;
    ensure!(xxh3_64(&bytes[..bytes.len() - checksum.len()]) == u64::from_le_bytes(*checksum), damaged());
    let (length, rest) = rest.split_first_chunk().with_context(damaged)?;
    let (header, mut rest) = rest.split_at_checked(u32::from_le_bytes(*length) as usize).with_context(damaged)?;
    let header: Header = serde_json::from_slice(header).with_context(damaged)?;

    let mut state = State::new(header.step, header.time);
    for (array, words) in header.arrays {
        let part = rest.split_off(..words.saturating_mul(size_of::<u32>())).with_context(damaged)?;
        state.arrays.insert(array, bytemuck::pod_collect_to_vec(part));
    }
    Ok(Snapshot {
        scene: Scene::from_toml(&header.scene, path, simulations)?,
        state: Arc::new(state),
        series: header.series,
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::sims::SIMULATIONS;

    fn saved() -> (Snapshot, Vec<u8>) {
        let mut series = Series::default();
        series.extend([vec![0.1, 1.0 / 3.0]]);
        let state = Arc::new(State::new(7, 0.1 + 0.2).with("a", &[1u32, 2, 3]).with("b", &[f32::NAN]));
        let snapshot = Snapshot { scene: Scene::built_in("brunel", SIMULATIONS).unwrap(), state, series };
        let folder = tempfile::tempdir().unwrap();
        save(&folder.path().join(FILE_NAME), &snapshot).unwrap();
        (snapshot, std::fs::read(folder.path().join(FILE_NAME)).unwrap())
    }

    fn failure(bytes: &[u8]) -> String {
        decode(bytes, Path::new("x.tandem"), SIMULATIONS).err().unwrap().to_string()
    }

    #[test]
    fn a_snapshot_comes_back_exactly_and_a_newer_format_is_refused_by_name() {
        let (snapshot, mut bytes) = saved();
        let loaded = decode(&bytes, Path::new("x.tandem"), SIMULATIONS).unwrap();
        assert_eq!((loaded.state, loaded.series), (snapshot.state, snapshot.series));
        assert_eq!(loaded.scene.to_toml().unwrap(), snapshot.scene.to_toml().unwrap());
        bytes[MAGIC.len()] = 9;
        assert!(failure(&bytes).starts_with("x.tandem has checkpoint format 9"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 64, ..Default::default() })]

        #[test]
        fn any_cut_or_flipped_bit_is_noticed(place: prop::sample::Index, bit in 0..8u8) {
            let (_, mut bytes) = saved();
            prop_assert!(failure(&bytes[..place.index(bytes.len())]).starts_with("x.tandem"));
            *place.get_mut(&mut bytes) ^= 1 << bit;
            prop_assert!(failure(&bytes).starts_with("x.tandem"));
        }
    }
}
