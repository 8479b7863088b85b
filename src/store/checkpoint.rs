//! The checkpoint file: a [`Snapshot`], which any backend can continue.
//!
//! Little-endian throughout: the magic line, the format version (`u32`), the header's length (`u32`), the header
//! as JSON, each array's words in the header's order, the `f64` values of the series' overview, and an XXH3 checksum
//! (`u64`) of everything before it. Format 1 had no overview, but rows of the series in its header.

use std::fs::File;
use std::io::{BufReader, Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use bytemuck::Pod;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::atomic::write_atomically;
use super::fingerprint::HashingWriter;
use super::paths::{folder_of, has_extension};
use super::transaction;
use crate::formats::text::open_file;
use crate::memory::check_headroom;
use crate::model::{
    LogMark, LogMarks, OverviewShape, ResumePoint, Scene, SeriesOverview, Simulation, Snapshot, Spool, State,
    check_format,
};

pub const FILE_NAME: &str = "checkpoint.tandem";
const DEFAULT_INTERVAL: Duration = Duration::from_secs(60);
/// The time between saves is at least this multiple of their cost, which keeps them under 2% of a run.
pub const MIN_INTERVAL_OVER_COST: u32 = 50;
pub(super) const MAGIC: &[u8] = b"Tandem checkpoint\n";
/// The version that this program writes, and the newest that it reads.
const FORMAT: u32 = 2;
/// Format 1 thinned a long series, but never to this few rows.
const MAX_ROWS_NEVER_THINNED: u64 = 8192;
/// How much of a checkpoint is in memory at a time while it is copied.
const COPY_CHUNK_BYTES: u64 = 1 << 20;

#[derive(Serialize, Deserialize)]
struct Header {
    /// The text of a scene file, with its whole timeline.
    scene: String,
    step: u64,
    time: f64,
    /// Each array's name and length in words.
    arrays: Vec<(String, usize)>,
    /// How many changes of the scene's timeline the state includes.
    #[serde(default)]
    changes_made: usize,
    #[serde(default)]
    logs: LogMarks,
    /// The overview's shape, and how many values it has.
    overview: Option<(OverviewShape, usize)>,
    /// Present only in format 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    series: Option<Format1Series>,
}

#[derive(Serialize, Deserialize)]
struct Format1Series {
    /// JSON has null for a value that is not finite.
    rows: Vec<Vec<Option<f64>>>,
}

impl Format1Series {
    /// Converts the rows of a checkpoint at `step`. Format 1 did not record whether it had thinned them, so that is
    /// inferred from their number. `None` if there are no rows, or they differ in length.
    fn into_overview(self, step: u64) -> Option<SeriesOverview> {
        // A whole series has the row of step 0, and then one for every so many steps.
        let rows_since_resume = (self.rows.len() as u64).saturating_sub(1);
        let has_gaps = rows_since_resume > MAX_ROWS_NEVER_THINNED
            && step.checked_div(step / rows_since_resume) != Some(rows_since_resume);

        let null_to_nan = |row: Vec<Option<f64>>| row.into_iter().map(|value| value.unwrap_or(f64::NAN)).collect();
        SeriesOverview::from_rows(self.rows.into_iter().map(null_to_nan).collect(), has_gaps)
    }
}

/// The time until the next save, if the last took `cost`. An interval that the user has `chosen` is kept as it is.
pub fn interval(chosen: Option<Duration>, cost: Duration) -> Duration {
    chosen.unwrap_or(DEFAULT_INTERVAL.max(cost * MIN_INTERVAL_OVER_COST))
}

/// Whether `path` has the extension of a checkpoint. The file is not opened.
pub fn is_checkpoint(path: &Path) -> bool {
    has_extension(path, "tandem")
}

/// Saves a checkpoint that has no logs beside it.
pub fn save(path: &Path, snapshot: &Snapshot) -> Result<()> {
    write_atomically(path, |out| encode(out, snapshot, LogMarks::default(), folder_of(path)))
}

/// Writes a checkpoint that is to be saved in `folder`, relative to which the scene's input files are named.
pub(super) fn encode(out: &mut dyn Write, snapshot: &Snapshot, logs: LogMarks, folder: &Path) -> Result<()> {
    let Snapshot { scene, state, series, .. } = snapshot;
    let series_values = series.values();
    let header = Header {
        scene: scene.to_toml(folder)?,
        step: state.step,
        time: state.time,
        arrays: state.arrays.iter().map(|(name, words)| (name.clone(), words.len())).collect(),
        changes_made: scene.timeline.made().len(),
        logs,
        overview: Some((series.shape(), series_values.len())),
        series: None,
    };

    write_framed(out, FORMAT, &header, |out| {
        for words in state.arrays.values() {
            out.write_all(bytemuck::cast_slice(words))?;
        }
        Ok(out.write_all(bytemuck::cast_slice(&series_values))?)
    })
}

/// Writes the magic line, the format and the header, then what `write_body` writes, and then the checksum.
fn write_framed(
    out: &mut dyn Write,
    format: u32,
    header: &Header,
    write_body: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let header = serde_json::to_vec(header)?;
    let mut hashed = HashingWriter::new(&mut *out);
    for part in [MAGIC, &format.to_le_bytes(), &u32::try_from(header.len())?.to_le_bytes(), &header] {
        hashed.write_all(part)?;
    }
    write_body(&mut hashed)?;

    let checksum = hashed.fingerprint().hash;
    Ok(out.write_all(&checksum.to_le_bytes())?)
}

/// Reads a checkpoint in order, and never trusts a length that the file does not have.
struct Reader<'a> {
    path: &'a Path,
    file: BufReader<File>,
    /// How many bytes are still unread before the checksum.
    bytes_left: u64,
    checksum: Xxh3,
}

impl<'a> Reader<'a> {
    /// Opens the file, and gives its format and its header.
    fn open(path: &'a Path) -> Result<(Self, u32, Header)> {
        let (file, length) = open_file(path, u64::MAX)?;
        let bytes_left = length.saturating_sub(size_of::<u64>() as u64);
        let mut reader = Self { path, file: BufReader::new(file), bytes_left, checksum: Xxh3::new() };
        ensure!(
            reader.read_values::<u8>(MAGIC.len()).is_ok_and(|start| start == MAGIC),
            "{} is not a Tandem checkpoint; --out writes one as {FILE_NAME}",
            path.display()
        );

        let format = reader.read_values::<u32>(1)?[0];
        check_format(path.display(), "checkpoint", format, FORMAT)?;

        let header_length = reader.read_values::<u32>(1)?[0];
        let header = serde_json::from_slice(&reader.read_values(header_length as usize)?)
            .with_context(|| reader.damaged_message())?;
        Ok((reader, format, header))
    }

    fn damaged_message(&self) -> String {
        format!("{} is damaged or cut short, and cannot be resumed", self.path.display())
    }

    /// Reads `count` values, and adds their bytes to the checksum.
    fn read_values<T: Pod>(&mut self, count: usize) -> Result<Vec<T>> {
        let length = (count as u64).saturating_mul(size_of::<T>() as u64);
        self.bytes_left = self.bytes_left.checked_sub(length).with_context(|| self.damaged_message())?;
        check_headroom(&self.path.display().to_string(), length as f64, "resume it on a larger machine")?;

        let mut values = vec![T::zeroed(); count];
        let bytes = bytemuck::cast_slice_mut(&mut values);
        self.file.read_exact(bytes).with_context(|| format!("cannot read {}", self.path.display()))?;
        self.checksum.update(bytes);
        Ok(values)
    }

    /// Fails unless all that precedes the checksum has been read, and matches it.
    fn verify_checksum(&mut self) -> Result<()> {
        let mut stored = [0; size_of::<u64>()];
        let is_read = self.bytes_left == 0 && self.file.read_exact(&mut stored).is_ok();
        ensure!(is_read && u64::from_le_bytes(stored) == self.checksum.digest(), self.damaged_message());
        Ok(())
    }
}

/// Reads a checkpoint, or the one in a folder that `--out` wrote.
pub fn load(path: &Path, simulations: &[&'static dyn Simulation]) -> Result<Snapshot> {
    let path = if path.is_dir() { path.join(FILE_NAME) } else { path.to_owned() };
    transaction::finish_if_interrupted(folder_of(&path))?;
    let is_not_written_yet =
        !path.exists() && path.ends_with(FILE_NAME) && transaction::is_unfinished(folder_of(&path));
    ensure!(
        !is_not_written_yet,
        "{}: file not found; the run there has not reached its first checkpoint, so start it anew",
        path.display()
    );

    let (mut reader, format, header) = Reader::open(&path)?;
    let mut state = State::new(header.step, header.time);
    for (name, word_count) in header.arrays {
        state.arrays.insert(name, reader.read_values(word_count)?);
    }
    let series = match (header.overview, header.series) {
        (Some((shape, count)), _) => SeriesOverview::from_values(&shape, &reader.read_values(count)?),
        (None, Some(format_1_series)) => format_1_series.into_overview(header.step),
        (None, None) => None,
    };
    reader.verify_checksum()?;
    let series = series.with_context(|| reader.damaged_message())?;

    let mut scene = Scene::from_toml(&header.scene, &path, simulations)?;
    let changes_made = header.changes_made;
    ensure!(changes_made <= scene.timeline.all().len(), reader.damaged_message());
    scene.timeline.resume_after(changes_made, &mut scene.params);

    // Format 1 had no marks, but a run's events lay beside its checkpoint all the same.
    let logs = if format == 1 { LogMarks { series: None, events: Some(LogMark::default()) } } else { header.logs };
    let state = Arc::new(state);
    let path = std::path::absolute(&path)?;
    let point = ResumePoint { path, state: Arc::clone(&state), series: series.clone(), changes_made, logs };
    Ok(Snapshot { scene, state, series, resumed_from: Some(Arc::new(point)), rows_since_resume: Spool::default() })
}

/// The text of a checkpoint's scene. Only the header is read, so the checksum is not checked.
pub(super) fn scene_text(path: &Path) -> Result<String> {
    let (_, _, header) = Reader::open(path)?;
    Ok(header.scene)
}

/// Copies a checkpoint in its own format, with another text for its scene. The copy of a damaged one is damaged too.
pub(super) fn copy_with_scene(path: &Path, scene: String, out: &mut dyn Write) -> Result<()> {
    let (mut reader, format, header) = Reader::open(path)?;
    write_framed(out, format, &Header { scene, ..header }, |out| {
        while reader.bytes_left > 0 {
            let length = reader.bytes_left.min(COPY_CHUNK_BYTES) as usize;
            out.write_all(&reader.read_values::<u8>(length)?)?;
        }
        Ok(())
    })?;

    if reader.verify_checksum().is_err() {
        // The new checksum matches the damaged bytes. One byte too many makes the copy fail its check as well.
        out.write_all(&[0])?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::model::{Change, Value};
    use crate::sims::SIMULATIONS;

    fn saved() -> (Snapshot, Vec<u8>) {
        let state = Arc::new(State::new(7, 0.1 + 0.2).with("a", &[1u32, 2, 3]).with("b", &[f32::NAN]));
        let mut scene = Scene::built_in("brunel", SIMULATIONS).unwrap();
        scene.timeline.make(3, Change::Param { key: "g", value: Value::Real(4.25) }, &mut scene.params);
        let snapshot = Snapshot::at_start(scene, state, vec![0.1, 1.0 / 3.0, f64::INFINITY]);
        let mut bytes = Vec::new();
        encode(&mut bytes, &snapshot, LogMarks::default(), Path::new(".")).unwrap();
        (snapshot, bytes)
    }

    /// Loads `bytes` as a checkpoint. An error's message names the file without its temporary folder.
    fn loaded(bytes: &[u8]) -> Result<Snapshot, String> {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("x.tandem");
        std::fs::write(&path, bytes).unwrap();
        load(&path, SIMULATIONS).map_err(|error| error.to_string().replace(path.to_str().unwrap(), "x.tandem"))
    }

    fn failure(bytes: &[u8]) -> String {
        loaded(bytes).err().unwrap()
    }

    #[test]
    fn a_snapshot_comes_back_exactly_and_a_newer_format_is_refused_by_name() {
        let (snapshot, mut bytes) = saved();
        let again = loaded(&bytes).unwrap();
        assert_eq!((again.state, again.series), (snapshot.state, snapshot.series));
        assert_eq!(again.scene.to_toml(".".as_ref()).unwrap(), snapshot.scene.to_toml(".".as_ref()).unwrap());
        assert!(again.scene.params.iter().any(|(spec, value)| (spec.key, value) == ("g", Value::Real(4.25))));
        bytes[MAGIC.len()] = 9;
        assert!(failure(&bytes).starts_with("x.tandem has checkpoint format 9"));
    }

    #[test]
    fn a_series_that_format_1_has_thinned_is_not_taken_for_whole() {
        let is_whole = |rows: usize, step| {
            Format1Series { rows: vec![vec![Some(0.0), None]; rows] }.into_overview(step).unwrap().is_complete()
        };
        assert!(is_whole(16_001, 16_000) && is_whole(12_001, 120_009) && is_whole(2, 10));
        assert!(!is_whole(12_289, 16_384) && !is_whole(15_000, 1_000_000));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 64, ..Default::default() })]

        #[test]
        fn any_cut_or_flipped_bit_is_noticed(position: prop::sample::Index, bit in 0..8u8) {
            let (_, mut bytes) = saved();
            prop_assert!(failure(&bytes[..position.index(bytes.len())]).starts_with("x.tandem"));
            *position.get_mut(&mut bytes) ^= 1 << bit;
            prop_assert!(failure(&bytes).starts_with("x.tandem"));
        }
    }
}
