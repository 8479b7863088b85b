//! An advisory lock on a folder, which keeps two Tandem processes from writing to it at once.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::Duration;

const RETRY_INTERVAL: Duration = Duration::from_millis(2);

/// Locks a folder until it is dropped or the process ends.
///
/// Some network file systems have no locks. There it holds nothing, since saving matters more than the rare race.
pub(super) struct FolderLock {
    handle: Option<File>,
}

#[cfg(unix)]
fn open_locked(folder: &Path) -> Result<File, TryLockError> {
    let handle = File::open(folder).map_err(TryLockError::Error)?;
    handle.try_lock()?;
    Ok(handle)
}

/// Windows cannot lock a folder, so this opens a file in it that no other process can open, and that goes when closed.
#[cfg(windows)]
fn open_locked(folder: &Path) -> Result<File, TryLockError> {
    use std::os::windows::fs::OpenOptionsExt;

    const FILE_ATTRIBUTE_HIDDEN: u32 = 0x2;
    const FILE_FLAG_DELETE_ON_CLOSE: u32 = 0x0400_0000;
    let mut options = File::options();
    options.write(true).create(true).truncate(false);
    options.share_mode(0).attributes(FILE_ATTRIBUTE_HIDDEN).custom_flags(FILE_FLAG_DELETE_ON_CLOSE);
    options.open(folder.join(".tandem-lock")).map_err(|error| {
        if super::paths::is_in_use(&error) { TryLockError::WouldBlock } else { TryLockError::Error(error) }
    })
}

impl FolderLock {
    /// Locks `folder`, and blocks while another process holds it.
    pub fn lock(folder: &Path) -> Self {
        loop {
            match Self::try_lock(folder) {
                Some(lock) => return lock,
                None => std::thread::sleep(RETRY_INTERVAL),
            }
        }
    }

    /// Locks `folder`, or returns `None` if another process holds it.
    pub fn try_lock(folder: &Path) -> Option<Self> {
        match open_locked(folder) {
            Ok(handle) => Some(Self { handle: Some(handle) }),
            Err(TryLockError::WouldBlock) => None,
            Err(TryLockError::Error(_)) => Some(Self { handle: None }),
        }
    }

    pub fn unlock(&mut self) {
        self.handle = None;
    }
}
