//! Small helpers for paths and folders, with error messages that name them.

use std::path::Path;

use anyhow::{Context, Result};

/// Whether `path` ends in `extension`, ignoring ASCII case.
pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|actual| actual.eq_ignore_ascii_case(extension))
}

/// The extension of `path` in lower case, or an empty string if it has none.
pub fn lowercase_extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Whether `path` is an existing folder, or ends in a separator.
pub fn is_folder_path(path: &Path) -> bool {
    path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator)
}

/// The folder that holds `path`, which is `.` for a bare name.
pub fn folder_of(path: &Path) -> &Path {
    match path.parent() {
        Some(folder) if !folder.as_os_str().is_empty() => folder,
        _ => Path::new("."),
    }
}

/// Creates `folder` and any missing parents. It may exist already.
pub(super) fn create_folder(folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder).with_context(|| format!("cannot create the folder {}", folder.display()))
}

/// The context for an error in writing `target`.
pub(super) fn cannot_write(target: &Path) -> String {
    format!("cannot write {}", target.display())
}

/// Whether `error` means that another program holds a file open, which on Windows bars replacing it.
pub(super) fn is_in_use(error: &std::io::Error) -> bool {
    const SHARING_VIOLATION: i32 = 32;
    const LOCK_VIOLATION: i32 = 33;
    cfg!(windows) && matches!(error.raw_os_error(), Some(SHARING_VIOLATION | LOCK_VIOLATION))
}

/// Says what to do if `error` means that another program holds a file open.
pub(super) fn explain_if_in_use(error: std::io::Error) -> anyhow::Error {
    if is_in_use(&error) {
        anyhow::anyhow!("it is open in another program, such as a spreadsheet; close it there and try again")
    } else {
        error.into()
    }
}
