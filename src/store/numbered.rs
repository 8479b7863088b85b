//! Numbered file names, such as `heat-001.png`, which let a new file be saved without replacing another.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::paths::{cannot_write, create_folder};

/// `STEM-001SUFFIX`, `STEM-002SUFFIX` and so on in `folder`.
fn numbered_paths(folder: &Path, stem: String, suffix: &str) -> impl Iterator<Item = PathBuf> {
    (1u64..).map(move |number| folder.join(format!("{stem}-{number:03}{suffix}")))
}

/// Makes a scene's name safe to use in a file name, by replacing all but letters and digits with `-`.
fn safe_stem(name: &str) -> String {
    name.chars().map(|character| if character.is_alphanumeric() { character } else { '-' }).collect()
}

/// Creates an empty file at the first of `paths` that is free. Creation is atomic, so two programs never get one path.
fn reserve_first(paths: impl Iterator<Item = PathBuf>) -> io::Result<PathBuf> {
    for path in paths {
        match File::create_new(&path) {
            Ok(_) => return Ok(path),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            Err(error) => return Err(error),
        }
    }
    Err(ErrorKind::AlreadyExists.into())
}

/// Renames `a.png` to the first free name of `a-001.png`, `a-002.png` and so on, and returns the new path.
pub(super) fn move_to_numbered_name(path: &Path) -> io::Result<PathBuf> {
    let folder = path.parent().unwrap_or(path);
    let stem = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let suffix = path.extension().map(|extension| format!(".{}", extension.display())).unwrap_or_default();

    let numbered = reserve_first(numbered_paths(folder, stem, &suffix))?;
    if let Err(error) = fs::rename(path, &numbered) {
        let _ = fs::remove_file(&numbered);
        return Err(error);
    }
    Ok(numbered)
}

/// The first numbered path for a scene of this `name` that does not exist in the working folder.
pub fn unused_path(name: &str, suffix: &str) -> PathBuf {
    let path = numbered_paths(Path::new(""), safe_stem(name), suffix).find(|path| !path.exists()).unwrap_or_default();
    std::path::absolute(&path).unwrap_or(path)
}

/// Creates an empty file under the first numbered path for a scene of this `name` that is free in `folder`.
pub fn reserve_numbered(folder: &Path, name: &str, suffix: &str) -> Result<PathBuf> {
    create_folder(folder)?;
    reserve_first(numbered_paths(folder, safe_stem(name), suffix))
        .with_context(|| cannot_write(&folder.join(format!("{}{suffix}", safe_stem(name)))))
}
