//! Writing a file whole or not at all, and without losing the file that was there.

use std::fmt;
use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

/// What becomes of a file, or of results, that lie where new ones are to go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Older {
    Keep,
    Replace,
}

/// Says where an older file, or older results, have been moved to make room.
#[derive(Debug)]
pub struct Kept {
    pub what: String,
    pub path: PathBuf,
}

impl fmt::Display for Kept {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "kept the {} as {}", self.what, self.path.display())
    }
}

/// A file that is being written under a temporary name. Dropping it leaves the target as it was.
pub struct Draft {
    file: BufWriter<NamedTempFile>,
    target: PathBuf,
}

impl Draft {
    pub fn new(target: &Path) -> Result<Self> {
        // A rename would replace a link rather than its file.
        let target = if target.is_symlink() { target.canonicalize().ok() } else { None }.unwrap_or(target.to_owned());
        check_replaceable(&target)?;
        // Opening the file here gives it ordinary permissions, rather than a temporary file's private ones.
        let create = |path: &Path| File::create_new(path);
        let file = tempfile::Builder::new().prefix(".tandem-").make_in(folder_of(&target), create);
        Ok(Self { file: BufWriter::new(file.with_context(|| cannot_write(&target))?), target })
    }

    /// A draft that holds what `write` writes.
    pub fn with(target: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<Self> {
        let mut draft = Self::new(target)?;
        write(&mut draft.file).and_then(|()| Ok(draft.file.flush()?)).with_context(|| cannot_write(target))?;
        Ok(draft)
    }

    /// The file under its temporary name, for a writer that needs to own or open it.
    pub fn file(&self) -> &NamedTempFile {
        self.file.get_ref()
    }

    /// Puts the file in its place. With [`Older::Keep`], a different file that is there gets a numbered name.
    pub fn commit(self, older: Older) -> Result<Option<Kept>> {
        let Self { file, target } = self;
        let finish = || -> Result<Option<Kept>> {
            let file = file.into_inner().map_err(std::io::IntoInnerError::into_error)?;
            file.as_file().sync_all()?;
            let is_in_the_way = older == Older::Keep && target.exists() && !have_same_contents(file.path(), &target)?;
            let kept = is_in_the_way.then(|| move_to_numbered_name(&target)).transpose()?;
            file.persist(&target).map_err(|failure| failure.error)?;
            Ok(kept.map(|path| Kept { what: format!("older {}", target.display()), path }))
        };
        finish().with_context(|| cannot_write(&target))
    }
}

pub(super) fn cannot_write(target: &Path) -> String {
    format!("cannot write {}", target.display())
}

/// The folder that holds `path`, which is `.` for a bare name.
pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A rename pays no heed to what it replaces, so this does.
pub(super) fn check_replaceable(target: &Path) -> Result<()> {
    let Ok(metadata) = target.metadata() else { return Ok(()) };
    ensure!(metadata.is_file(), "{}: it is a folder or a device", cannot_write(target));
    ensure!(!metadata.permissions().readonly(), "{}: it is read-only", cannot_write(target));
    // This finds a file that is locked, as by a spreadsheet on Windows. It changes nothing.
    File::options().write(true).open(target).map(drop).with_context(|| cannot_write(target))
}

pub(super) fn create_folder(folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder).with_context(|| format!("cannot create the folder {}", folder.display()))
}

/// Creates the folder of `target` and makes sure that the file can be written, so that long work does not fail at its end.
pub fn prepare_file(target: &Path) -> Result<()> {
    create_folder(folder_of(target))?;
    Draft::new(target).map(drop)
}

fn have_same_contents(first: &Path, second: &Path) -> std::io::Result<bool> {
    if first.metadata()?.len() != second.metadata()?.len() {
        return Ok(false);
    }
    let mut first = BufReader::new(File::open(first)?);
    let mut second = File::open(second)?;
    let mut other_chunk = Vec::new();
    loop {
        let chunk = first.fill_buf()?;
        other_chunk.resize(chunk.len(), 0);
        second.read_exact(&mut other_chunk)?;
        if chunk.is_empty() || chunk != other_chunk {
            return Ok(chunk.is_empty());
        }
        first.consume(other_chunk.len());
    }
}

/// Writes `target`, and replaces any file that is there.
pub fn write_whole(target: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    Draft::with(target, write)?.commit(Older::Replace).map(drop)
}

/// `STEM-001SUFFIX`, `STEM-002SUFFIX` and so on in `folder`.
fn numbered_paths(folder: &Path, stem: String, suffix: &str) -> impl Iterator<Item = PathBuf> {
    (1u64..).map(move |number| folder.join(format!("{stem}-{number:03}{suffix}")))
}

/// A scene's name as part of a file's.
fn safe_stem(name: &str) -> String {
    name.chars().map(|character| if character.is_alphanumeric() { character } else { '-' }).collect()
}

/// Creates the first of `paths` that is free, even if another program is taking them too.
fn reserve_first(paths: impl Iterator<Item = PathBuf>) -> std::io::Result<PathBuf> {
    for path in paths {
        match File::create_new(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            created => return created.map(|_| path),
        }
    }
    Err(ErrorKind::AlreadyExists.into())
}

fn move_to_numbered_name(path: &Path) -> std::io::Result<PathBuf> {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let suffix = path.extension().map(|extension| format!(".{}", extension.display())).unwrap_or_default();
    let numbered = reserve_first(numbered_paths(path.parent().unwrap_or(path), stem, &suffix))?;
    std::fs::rename(path, &numbered).inspect_err(|_| drop(std::fs::remove_file(&numbered)))?;
    Ok(numbered)
}

/// Whether `path` is a folder, or is written as one.
pub fn names_folder(path: &Path) -> bool {
    path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator)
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

/// Writes a file under the path that [`reserve_numbered`] gives.
pub(super) fn write_numbered(
    folder: &Path,
    name: &str,
    suffix: &str,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<PathBuf> {
    let target = reserve_numbered(folder, name, suffix)?;
    write_whole(&target, write).inspect_err(|_| drop(std::fs::remove_file(&target)))?;
    Ok(std::path::absolute(&target).unwrap_or(target))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(unix)]
    fn a_link_is_written_through_and_a_read_only_file_is_kept() {
        use std::os::unix::fs::{PermissionsExt, symlink};

        let folder = tempfile::tempdir().unwrap();
        let [file, link] = ["file", "link"].map(|name| folder.path().join(name));
        std::fs::write(&file, "old").and_then(|()| symlink(&file, &link)).unwrap();
        write_whole(&link, |out| Ok(out.write_all(b"new")?)).unwrap();
        std::fs::set_permissions(&file, std::fs::Permissions::from_mode(0o444)).unwrap();
        assert!(write_whole(&file, |_| Ok(())).unwrap_err().to_string().ends_with("it is read-only"));
        assert!(link.is_symlink() && std::fs::read(file).unwrap() == b"new");
    }

    #[test]
    fn a_failed_write_keeps_the_old_file_and_leaves_nothing_behind() {
        let folder = tempfile::tempdir().unwrap();
        let target = folder.path().join("kept.txt");
        write_whole(&target, |out| Ok(out.write_all(b"old")?)).unwrap();
        let failure = write_whole(&target, |out| {
            out.write_all(b"half")?;
            anyhow::bail!("disk full")
        });
        assert!(format!("{:#}", failure.unwrap_err()).ends_with("kept.txt: disk full"));
        assert_eq!(std::fs::read(&target).unwrap(), b"old");
        assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
