//! Writing a file whole or not at all.

use std::io::{BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

/// A file that is being written under a temporary name. Dropping it leaves the target as it was.
pub struct Draft {
    file: BufWriter<NamedTempFile>,
    target: PathBuf,
}

impl Draft {
    pub fn new(target: &Path) -> Result<Self> {
        // A rename would replace a link rather than its file, and would pay no heed to a read-only file.
        let target =
            &if target.is_symlink() { target.canonicalize().unwrap_or(target.to_owned()) } else { target.to_owned() };
        let is_read_only = target.metadata().is_ok_and(|file| file.is_file() && file.permissions().readonly());
        anyhow::ensure!(!is_read_only, "{}: it is read-only", cannot_write(target));
        let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        // Opening the file here gives it ordinary permissions, rather than a temporary file's private ones.
        let create = |path: &Path| std::fs::File::create_new(path);
        let file = tempfile::Builder::new().prefix(".tandem-").make_in(folder, create);
        Ok(Self { file: BufWriter::new(file.with_context(|| cannot_write(target))?), target: target.to_owned() })
    }

    /// Adds to the file. A failure names the target.
    pub fn write(&mut self, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        write(&mut self.file).with_context(|| cannot_write(&self.target))
    }

    /// The file under its temporary name, for a writer that needs to own or open it.
    pub fn file(&self) -> &NamedTempFile {
        self.file.get_ref()
    }

    /// Replaces the target.
    pub fn commit(self) -> Result<()> {
        let finish = || -> Result<()> {
            let file = self.file.into_inner().map_err(std::io::IntoInnerError::into_error)?;
            file.as_file().sync_all()?;
            file.persist(&self.target).map_err(|failure| failure.error)?;
            Ok(())
        };
        finish().with_context(|| cannot_write(&self.target))
    }
}

pub(super) fn cannot_write(target: &Path) -> String {
    format!("cannot write {}", target.display())
}

pub fn write_whole(target: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut draft = Draft::new(target)?;
    draft.write(write)?;
    draft.commit()
}

/// `STEM-001SUFFIX`, `STEM-002SUFFIX` and so on in `folder`.
fn numbered_paths(folder: &Path, stem: &str, suffix: &str) -> impl Iterator<Item = PathBuf> {
    let stem: String =
        stem.chars().map(|character| if character.is_alphanumeric() { character } else { '-' }).collect();
    (1u64..).map(move |number| folder.join(format!("{stem}-{number:03}{suffix}")))
}

/// Whether it is one, or is written as one.
pub fn names_folder(path: &Path) -> bool {
    path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator)
}

/// The first numbered path that does not exist in the working folder.
pub fn unused_path(stem: &str, suffix: &str) -> PathBuf {
    let path = numbered_paths(Path::new(""), stem, suffix).find(|path| !path.exists()).unwrap_or_default();
    std::path::absolute(&path).unwrap_or(path)
}

/// Writes a file under the first numbered name that is free, even if another program is taking them too.
pub(super) fn write_numbered(
    folder: &Path,
    stem: &str,
    suffix: &str,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<PathBuf> {
    let mut free = numbered_paths(folder, stem, suffix).filter(|path| !path.exists());
    let mut draft = Draft::new(&free.next().unwrap_or_default())?;
    draft.write(write)?;
    draft.write(|out| Ok(out.flush()?))?;
    let (mut file, mut target) = (draft.file.into_parts().0, draft.target);
    loop {
        match file.persist_noclobber(&target) {
            Ok(_) => return Ok(std::path::absolute(&target).unwrap_or(target)),
            Err(taken) if taken.error.kind() == ErrorKind::AlreadyExists => {
                (file, target) = (taken.file, free.next().unwrap_or_default())
            }
            Err(failure) => return Err(failure.error).with_context(|| cannot_write(&target)),
        }
    }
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
