//! Keeping two Tandem processes from writing to one folder at once.

use std::fs::{File, TryLockError};
use std::path::Path;

/// Holds a folder until it is dropped or the process ends.
///
/// Some network file systems have no locks. There it holds nothing, since saving matters more than the rare race.
pub(super) struct FolderLock {
    _handle: Option<File>,
}

/// Windows cannot lock a folder, so there a file in it is locked.
fn open_handle(folder: &Path) -> Option<File> {
    if cfg!(windows) { File::create(folder.join(".tandem-lock")) } else { File::open(folder) }.ok()
}

impl FolderLock {
    /// Blocks while another process holds `folder`.
    pub fn wait_for(folder: &Path) -> Self {
        Self { _handle: open_handle(folder).filter(|handle| handle.lock().is_ok()) }
    }

    /// `None` while another process holds `folder`.
    pub fn try_to_take(folder: &Path) -> Option<Self> {
        let handle = open_handle(folder);
        let is_taken = handle.as_ref().is_some_and(|handle| matches!(handle.try_lock(), Err(TryLockError::WouldBlock)));
        (!is_taken).then_some(Self { _handle: handle })
    }
}
