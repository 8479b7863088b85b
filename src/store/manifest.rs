//! Which files of a results folder Tandem wrote. Only those are ever moved or replaced.
//!
//! A hidden JSON file lists each result with its length and hash, which reveals a user's additions and edits.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::checkpoint;
use super::fingerprint::Fingerprint;
use super::frames::FRAMES_FOLDER;

pub(super) const MANIFEST_FILE: &str = ".tandem-files.json";
pub(super) const SCENE_FILE: &str = "scene.toml";
pub(super) const SUMMARY_FILE: &str = "summary.json";
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Each result's name and the text that it starts with. These identify the results of version 0.1.0, and results that
/// were copied without their manifest.
const SIGNATURES: [(&str, &str); 24] = [
    (SUMMARY_FILE, "{\n  \"scene\": "),
    ("series.csv", "time"),
    ("timings.csv", "wall_s,backend,step,steps,ms_per_step\n"),
    ("state.csv", "id,x,y,z"),
    (
        "state.vtu",
        "<?xml version=\"1.0\"?>\n<VTKFile type=\"UnstructuredGrid\" version=\"0.1\" byte_order=\"LittleEndian\">",
    ),
    (
        "state.vtu",
        "<?xml version=\"1.0\"?>\n<VTKFile type=\"UnstructuredGrid\" version=\"1.0\" byte_order=\"LittleEndian\" \
         header_type=\"UInt64\" compressor=\"vtkZLibDataCompressor\">\n<UnstructuredGrid>\n<Piece ",
    ),
    ("state.ply", "ply\nformat binary_little_endian 1.0\nelement vertex "),
    ("surface.ply", "ply\nformat binary_little_endian 1.0\nelement vertex "),
    ("spikes.csv", "neuron,time_ms"),
    ("spikes.dat", "# NEST version: 3.10.0 format, written by Tandem\n"),
    ("series-partial.csv", "time"),
    ("spikes-partial.csv", "neuron,time_ms"),
    ("spikes-partial.dat", "# NEST version: 3.10.0 format, written by Tandem\n"),
    ("rates.csv", "id,rate_hz,sd_hz"),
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
    /// Whether the file is a log, which may have gained rows since its fingerprint was taken.
    pub grows: bool,
}

/// The results in a folder, by file name. The checkpoint is not listed, since its magic line identifies it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Manifest {
    pub files: BTreeMap<String, Entry>,
    /// Whether a user may have changed some of these files, which must then not be replaced unasked.
    #[serde(skip)]
    pub may_be_edited: bool,
}

/// Whether `path` is a file, and not a link to one.
fn is_plain_file(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|metadata| metadata.is_file())
}

fn begins_with(path: &Path, beginning: &[u8]) -> bool {
    let mut start = vec![0; beginning.len()];
    is_plain_file(path)
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == beginning
}

/// Whether every line from byte `offset` on starts with a digit, as a log's rows do and a user's note does not.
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

    /// Whether the file at `path` is unchanged, apart from rows that were appended to a log.
    fn matches(&self, path: &Path) -> bool {
        if !is_plain_file(path) {
            return false;
        }
        let has_expected_end = if self.grows {
            has_only_rows_after(path, self.fingerprint.bytes).unwrap_or(false)
        } else {
            path.metadata().is_ok_and(|file| file.len() == self.fingerprint.bytes)
        };
        has_expected_end
            && Fingerprint::of_file(path, self.fingerprint.bytes).is_ok_and(|found| found == self.fingerprint)
    }
}

impl Manifest {
    /// The results in `folder` that are still as Tandem wrote them, and the names of those that have been changed.
    pub fn scan(folder: &Path) -> (Self, Vec<String>) {
        let Some(stored) = Self::read(folder) else { return (Self::infer(folder), Vec::new()) };

        let mut unchanged = Self::default();
        let mut changed_names = Vec::new();
        for (name, entry) in stored.files {
            let bare_name = name.strip_prefix(FRAMES_FOLDER).and_then(|rest| rest.strip_prefix('/')).unwrap_or(&name);
            let is_bare_name = Path::new(bare_name).file_name() == Some(bare_name.as_ref());
            if is_bare_name && entry.matches(&folder.join(&name)) {
                unchanged.files.insert(name, entry);
            } else {
                changed_names.push(name);
            }
        }
        (unchanged, changed_names)
    }

    /// The manifest that is stored in `folder`, or `None` if it is missing or damaged.
    fn read(folder: &Path) -> Option<Self> {
        let json = std::fs::read(folder.join(MANIFEST_FILE)).ok()?;
        serde_json::from_slice(&json).ok()
    }

    /// Counts the edited log `name` of `folder` as a result again, if it still starts with the first line of `header`.
    pub fn add_edited_log(&mut self, folder: &Path, name: &str, header: &[u8]) {
        let path = folder.join(name);
        let first_line = header.split(|byte| *byte == b'\n').next().unwrap_or_default();
        let has_header = begins_with(&path, first_line) || begins_with(&path, &[BYTE_ORDER_MARK, first_line].concat());
        if has_header && let Some(entry) = Entry::of_file(&path) {
            self.files.insert(name.to_owned(), entry);
            self.may_be_edited = true;
        }
    }

    /// Recognises the results of a folder that has no manifest, by how they begin. They count only if the folder also
    /// has a summary, or a scene file that equals the scene in its checkpoint.
    fn infer(folder: &Path) -> Self {
        let checkpoint_scene = checkpoint::scene_text(&folder.join(checkpoint::FILE_NAME)).unwrap_or_default();
        let scene_path = folder.join(SCENE_FILE);
        let has_matching_scene = !checkpoint_scene.is_empty()
            && begins_with(&scene_path, checkpoint_scene.as_bytes())
            && scene_path.metadata().is_ok_and(|file| file.len() == checkpoint_scene.len() as u64);

        let recognised = SIGNATURES.iter().filter(|(name, start)| begins_with(&folder.join(name), start.as_bytes()));
        let mut names: Vec<&str> = recognised.map(|(name, _)| *name).collect();
        // A user's own edge list may well have the columns of an exported one.
        names.retain(|name| *name != "wiring.csv" || checkpoint_scene.contains("\nexport_wiring = true\n"));
        if has_matching_scene {
            names.push(SCENE_FILE);
        } else if !names.contains(&SUMMARY_FILE) {
            names.clear();
        }

        let entry = |name: &str| Some((name.to_owned(), Entry::of_file(&folder.join(name))?));
        Self { files: names.into_iter().filter_map(entry).collect(), may_be_edited: true }
    }
}
