//! Which files of a results folder Tandem wrote. Only those are ever moved or replaced.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::checkpoint;
use super::fingerprint::Fingerprint;

pub(super) const MANIFEST_FILE: &str = ".tandem-files.json";
pub(super) const SCENE_FILE: &str = "scene.toml";
pub(super) const SUMMARY_FILE: &str = "summary.json";
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// How each result begins. This identifies those of version 0.1.0, and those that were copied without their manifest.
const BEGINNINGS: [(&str, &str); 21] = [
    (SUMMARY_FILE, "{\n  \"scene\": "),
    ("series.csv", "time"),
    ("timings.csv", "wall_s,backend,step,steps,ms_per_step\n"),
    ("state.csv", "id,x,y,z"),
    (
        "state.vtu",
        "<?xml version=\"1.0\"?>\n<VTKFile type=\"UnstructuredGrid\" version=\"0.1\" byte_order=\"LittleEndian\">",
    ),
    ("state.ply", "ply\nformat binary_little_endian 1.0\nelement vertex "),
    ("spikes.csv", "neuron,time_ms\n"),
    ("spikes.dat", "# NEST version: 3.10.0 format, written by Tandem\n"),
    ("series-partial.csv", "time"),
    ("spikes-partial.csv", "neuron,time_ms\n"),
    ("spikes-partial.dat", "# NEST version: 3.10.0 format, written by Tandem\n"),
    ("neuron_ids.csv", "neuron,id,population\n"),
    ("wiring.csv", "source,target,weight,delay_ms\n"),
    ("modes.csv", "id,mode_0"),
    ("nuclei.csv", "z,n,nucleus,status,iterations,"),
    ("levels.csv", "species,orbital,energy_mev,occupation\n"),
    ("profiles.csv", "radius_fm,neutron_density,proton_density\n"),
    ("result.csv", "index,value\n"),
    ("result.csv", "block,value\n"),
    ("result.csv", "matrix,row,column,value\n"),
    ("result.csv", "matrix,eigenvalue,value\n"),
];

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Entry {
    #[serde(flatten)]
    pub fingerprint: Fingerprint,
    /// Whether it is a log, which may have gained rows since.
    pub grows: bool,
}

/// Each result but the checkpoint, which tells by itself who wrote it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Manifest {
    pub files: BTreeMap<String, Entry>,
    /// Whether a user may have changed some of these files, which must then not be replaced unasked.
    #[serde(skip)]
    pub may_be_edited: bool,
}

fn is_plain_file(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|metadata| metadata.is_file())
}

fn begins_with(path: &Path, beginning: &[u8]) -> bool {
    let mut start = vec![0; beginning.len()];
    is_plain_file(path)
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == beginning
}

/// Every row of a log starts with a digit, and a note that a user has added does not.
fn has_only_rows_after(path: &Path, offset: u64) -> std::io::Result<bool> {
    let mut file = BufReader::new(File::open(path)?);
    file.seek(SeekFrom::Start(offset))?;
    while let Some(first) = file.fill_buf()?.first() {
        if !first.is_ascii_digit() {
            return Ok(false);
        }
        file.skip_until(b'\n')?;
    }
    Ok(true)
}

pub(super) fn has_checkpoint(folder: &Path) -> bool {
    begins_with(&folder.join(checkpoint::FILE_NAME), checkpoint::MAGIC)
}

impl Entry {
    fn of_file(path: &Path) -> Option<Self> {
        Some(Self { fingerprint: Fingerprint::of_file(path, u64::MAX).ok()?, grows: false })
    }

    fn describes(&self, path: &Path) -> bool {
        let has_fitting_end = || match self.grows {
            true => has_only_rows_after(path, self.fingerprint.bytes).unwrap_or(false),
            false => path.metadata().is_ok_and(|file| file.len() == self.fingerprint.bytes),
        };
        is_plain_file(path)
            && has_fitting_end()
            && Fingerprint::of_file(path, self.fingerprint.bytes).is_ok_and(|found| found == self.fingerprint)
    }
}

impl Manifest {
    /// The results in `folder` that are still as Tandem wrote them, and the names of those that have been changed.
    pub fn survey(folder: &Path) -> (Self, Vec<String>) {
        let stored = std::fs::read(folder.join(MANIFEST_FILE)).ok().and_then(|text| serde_json::from_slice(&text).ok());
        let Some(Self { files, .. }) = stored else { return (Self::inferred(folder), Vec::new()) };
        let is_unchanged = |(name, entry): &(String, Entry)| {
            Path::new(name).file_name() == Some(name.as_ref()) && entry.describes(&folder.join(name))
        };
        let (files, changed): (BTreeMap<_, _>, BTreeMap<_, _>) = files.into_iter().partition(is_unchanged);
        (Self { files, may_be_edited: false }, changed.into_keys().collect())
    }

    /// Adds the log `name` of `folder` if it still has the first line of `header`.
    pub fn adopt_log(&mut self, folder: &Path, name: &str, header: &[u8]) {
        let path = folder.join(name);
        let first_line = header.split(|byte| *byte == b'\n').next().unwrap_or_default();
        let has_header = [b"", BYTE_ORDER_MARK].iter().any(|mark| begins_with(&path, &[mark, first_line].concat()));
        if let Some(entry) = has_header.then(|| Entry::of_file(&path)).flatten() {
            self.files.insert(name.to_owned(), entry);
            self.may_be_edited = true;
        }
    }

    /// With no manifest, results are known by how they begin, beside a summary or a checkpoint's own scene file.
    fn inferred(folder: &Path) -> Self {
        let saved_scene = checkpoint::scene_text(&folder.join(checkpoint::FILE_NAME)).unwrap_or_default();
        let scene_path = folder.join(SCENE_FILE);
        let has_own_scene = !saved_scene.is_empty()
            && begins_with(&scene_path, saved_scene.as_bytes())
            && scene_path.metadata().is_ok_and(|file| file.len() == saved_scene.len() as u64);

        let recognised = BEGINNINGS.iter().filter(|(name, start)| begins_with(&folder.join(name), start.as_bytes()));
        let mut names: Vec<&str> = recognised.map(|(name, _)| *name).collect();
        // A user's own edge list may well have the columns of an exported one.
        names.retain(|name| *name != "wiring.csv" || saved_scene.contains("\nexport_wiring = true\n"));
        if has_own_scene {
            names.push(SCENE_FILE);
        } else if !names.contains(&SUMMARY_FILE) {
            names.clear();
        }

        let entry = |name: &str| Some((name.to_owned(), Entry::of_file(&folder.join(name))?));
        Self { files: names.into_iter().filter_map(entry).collect(), may_be_edited: true }
    }
}
