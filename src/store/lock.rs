//! An advisory lock on a folder, which keeps two Tandem processes from writing to it at once.

use std::fs::{File, TryLockError};
use std::path::Path;

/// Locks a folder until it is dropped or the process ends.
///
/// Some network file systems have no locks. There it holds nothing, since saving matters more than the rare race.
pub(super) struct FolderLock {
    _handle: Option<File>,
}

/// Opens what is to be locked, which is the folder itself.
#[cfg(unix)]
fn open_handle(folder: &Path) -> Option<File> {
    File::open(folder).ok()
}

/// Opens what is to be locked, which is a hidden file in the folder, since Windows cannot lock a folder.
#[cfg(windows)]
fn open_handle(folder: &Path) -> Option<File> {
    use std::os::windows::fs::OpenOptionsExt;

    const FILE_ATTRIBUTE_HIDDEN: u32 = 0x2;
    let mut options = File::options();
    options.write(true).create(true).truncate(false).attributes(FILE_ATTRIBUTE_HIDDEN);
    options.open(folder.join(".tandem-lock")).ok()
}

impl FolderLock {
    /// Locks `folder`, and blocks while another process holds it.
    pub fn lock(folder: &Path) -> Self {
        if let Some(handle) = open_handle(folder)
            && handle.lock().is_ok()
        {
            return Self { _handle: Some(handle) };
        }
        Self { _handle: None }
    }

    /// Locks `folder`, or returns `None` if another process holds it.
    pub fn try_lock(folder: &Path) -> Option<Self> {
        let handle = open_handle(folder);
        if let Some(handle) = &handle
            && let Err(TryLockError::WouldBlock) = handle.try_lock()
        {
            return None;
        }
        Some(Self { _handle: handle })
    }
}
