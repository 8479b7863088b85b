//! Atomic writes: a file is written under a temporary name beside its target, synced, and then renamed.
//!
//! A crash or a full disk therefore leaves the file that was there intact, and never half a new one.

use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use super::numbered::move_to_numbered_name;
use super::paths::{cannot_write, create_folder, explain_if_in_use, folder_of};

/// What to do with a file, or with results, that already exist where new ones are to go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IfExists {
    /// Move what exists to a numbered name or folder.
    Keep,
    Replace,
}

/// Says where an older file, or older results, have been moved to make room.
#[derive(Debug)]
pub struct Backup {
    /// What was moved, as words for a message, such as "earlier results".
    pub what: String,
    pub path: PathBuf,
}

impl fmt::Display for Backup {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "kept the {} as {}", self.what, self.path.display())
    }
}

/// A file that is being written under a temporary name. Dropping it leaves the target as it was.
pub struct AtomicFile {
    file: BufWriter<NamedTempFile>,
    target: PathBuf,
}

impl AtomicFile {
    /// Creates an empty temporary file beside `target`. Fails if `target` exists and could not be replaced.
    pub fn new(target: &Path) -> Result<Self> {
        // A rename would replace a link rather than its file.
        let target = follow_link(target);
        check_replaceable(&target)?;

        // Opening the file here gives it ordinary permissions, rather than a temporary file's private ones.
        let file = tempfile::Builder::new()
            .prefix(".tandem-")
            .make_in(folder_of(&target), |path| File::create_new(path))
            .with_context(|| cannot_write(&target))?;
        Ok(Self { file: BufWriter::new(file), target })
    }

    /// Creates the temporary file and fills it by calling `write`. The target is unchanged until [`Self::commit`].
    pub fn with(target: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<Self> {
        let mut draft = Self::new(target)?;
        write(&mut draft.file).with_context(|| cannot_write(target))?;
        draft.file.flush().with_context(|| cannot_write(target))?;
        Ok(draft)
    }

    /// The file under its temporary name, for a writer that needs to own or open it.
    pub fn file(&self) -> &NamedTempFile {
        self.file.get_ref()
    }

    /// Renames the file to its target. With [`IfExists::Keep`], a different file that is there gets a numbered name.
    pub fn commit(self, if_exists: IfExists) -> Result<Option<Backup>> {
        let Self { file, target } = self;
        sync_and_rename(file, &target, if_exists).with_context(|| cannot_write(&target))
    }
}

fn sync_and_rename(file: BufWriter<NamedTempFile>, target: &Path, if_exists: IfExists) -> Result<Option<Backup>> {
    let file = file.into_inner().map_err(io::IntoInnerError::into_error)?;
    file.as_file().sync_all()?;

    let mut backup = None;
    if if_exists == IfExists::Keep && target.exists() && !have_same_contents(file.path(), target)? {
        backup = Some(Backup { what: format!("older {}", target.display()), path: move_to_numbered_name(target)? });
    }
    file.persist(target).map_err(|failure| failure.error)?;
    Ok(backup)
}

/// The file that `path` points to if it is a working symbolic link, and otherwise `path` itself.
fn follow_link(path: &Path) -> PathBuf {
    if path.is_symlink()
        && let Ok(linked) = path.canonicalize()
    {
        return linked;
    }
    path.to_owned()
}

/// Fails if `target` exists and is not a writable file. A rename alone would replace even a read-only one.
pub(super) fn check_replaceable(target: &Path) -> Result<()> {
    let Ok(metadata) = target.metadata() else { return Ok(()) };
    ensure!(metadata.is_file(), "{}: it is a folder or a device", cannot_write(target));
    ensure!(!metadata.permissions().readonly(), "{}: it is read-only", cannot_write(target));

    // This finds a file that is locked, as by a spreadsheet on Windows. It changes nothing.
    File::options().write(true).open(target).map_err(explain_if_in_use).with_context(|| cannot_write(target))?;
    Ok(())
}

/// Creates the folder of `target` and checks that the file can be written, so that long work does not fail at its end.
pub fn prepare_file(target: &Path) -> Result<()> {
    create_folder(folder_of(target))?;
    AtomicFile::new(target)?;
    Ok(())
}

fn have_same_contents(first: &Path, second: &Path) -> io::Result<bool> {
    if first.metadata()?.len() != second.metadata()?.len() {
        return Ok(false);
    }

    let mut first = BufReader::new(File::open(first)?);
    let mut second = File::open(second)?;
    let mut second_chunk = Vec::new();
    loop {
        let first_chunk = first.fill_buf()?;
        if first_chunk.is_empty() {
            return Ok(true);
        }
        second_chunk.resize(first_chunk.len(), 0);
        second.read_exact(&mut second_chunk)?;
        if first_chunk != second_chunk {
            return Ok(false);
        }
        first.consume(second_chunk.len());
    }
}

/// Writes `target` completely or not at all, and replaces any file that is there.
pub(super) fn write_atomically(target: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    AtomicFile::with(target, write)?.commit(IfExists::Replace)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(unix)]
    fn a_link_is_written_through_and_a_read_only_file_is_kept() {
        use std::os::unix::fs::{PermissionsExt, symlink};

        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("file");
        let link = folder.path().join("link");
        std::fs::write(&file, "old").unwrap();
        symlink(&file, &link).unwrap();

        write_atomically(&link, |out| Ok(out.write_all(b"new")?)).unwrap();
        std::fs::set_permissions(&file, std::fs::Permissions::from_mode(0o444)).unwrap();
        assert!(write_atomically(&file, |_| Ok(())).unwrap_err().to_string().ends_with("it is read-only"));
        assert!(link.is_symlink() && std::fs::read(file).unwrap() == b"new");
    }

    #[test]
    fn a_failed_write_keeps_the_old_file_and_leaves_nothing_behind() {
        let folder = tempfile::tempdir().unwrap();
        let target = folder.path().join("kept.txt");
        write_atomically(&target, |out| Ok(out.write_all(b"old")?)).unwrap();
        let failure = write_atomically(&target, |out| {
            out.write_all(b"half")?;
            anyhow::bail!("disk full")
        });
        assert!(format!("{:#}", failure.unwrap_err()).ends_with("kept.txt: disk full"));
        assert_eq!(std::fs::read(&target).unwrap(), b"old");
        assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
