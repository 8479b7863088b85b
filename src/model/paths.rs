//! How a stored scene refers to its input files: by paths relative to its own folder.

use std::path::{Component, Path, PathBuf};

/// Where a scene file in `folder` finds `file`. One that has gone from its absolute path may have moved with the folder.
pub(super) fn locate(folder: &Path, file: &Path) -> PathBuf {
    let path = folder.join(file);
    // It may have been saved on a system with the other separator.
    let text = file.to_string_lossy();
    let parts: Vec<&str> = text.split(['/', '\\']).collect();
    if !file.has_root() && !parts[0].ends_with(':') {
        return path;
    }
    let mut moved = (1..parts.len()).map(|first| folder.join(PathBuf::from_iter(&parts[first..])));
    let Some(beside) = moved.find(|path| path.is_file()) else { return path };
    if !path.exists() {
        return beside;
    }
    if !is_same_file(&path, &beside) {
        log::warn!("the scene names {} by its absolute path, so {} is not used", path.display(), beside.display());
    }
    path
}

/// Whether both paths lead to one file or folder that exists.
pub fn is_same_file(first: &Path, second: &Path) -> bool {
    first.canonicalize().is_ok_and(|first| second.canonicalize().is_ok_and(|second| first == second))
}

/// An absolute path with no `..`, worked out without following links.
fn normalised(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in std::path::absolute(Path::new(".").join(path)).unwrap_or(path.to_owned()).components() {
        match component {
            Component::ParentDir => drop(normal.pop()),
            other => normal.push(other),
        }
    }
    normal
}

/// The path that leads from `folder` to `file`, with `/` between its parts. It is absolute only on another drive.
pub(super) fn relative_to(folder: &Path, file: &Path) -> PathBuf {
    let between = |folder: PathBuf, file: PathBuf| {
        let is_same_drive = folder.components().next() == file.components().next();
        pathdiff::diff_paths(file, folder).filter(|_| is_same_drive)
    };
    let as_written = between(normalised(folder), normalised(file));
    // Past a link, `..` leads to the parent of the link's target.
    let as_resolved = || between(Path::new(".").join(folder).canonicalize().ok()?, file.canonicalize().ok()?);
    let relative = match as_written {
        Some(path) if is_same_file(&folder.join(&path), file) => Some(path),
        unchecked => as_resolved().or(unchecked),
    };
    match relative.as_deref().and_then(Path::to_str) {
        Some(text) => text.replace(std::path::MAIN_SEPARATOR, "/").into(),
        None => file.to_owned(),
    }
}

/// Calls `visit` on the text of each `file` key in a layout.
pub(super) fn visit_layout_files(layout: &mut toml::Table, visit: &mut impl FnMut(&mut String)) {
    for (key, value) in layout {
        match value {
            toml::Value::String(file) if key == "file" => visit(file),
            toml::Value::Array(items) => {
                for item in items.iter_mut().filter_map(toml::Value::as_table_mut) {
                    visit_layout_files(item, visit);
                }
            }
            _ => {}
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_relative_path_leads_to_its_file_through_links_too() {
        let root = tempfile::tempdir().unwrap();
        let at = |path: &str| root.path().join(path);
        for folder in ["project/out", "scratch/deep/runs", "data"] {
            std::fs::create_dir_all(at(folder)).unwrap();
        }
        for file in ["project/a.obj", "data/b.obj"] {
            std::fs::write(at(file), "").unwrap();
        }
        std::os::unix::fs::symlink(at("scratch/deep/runs"), at("project/runs")).unwrap();
        std::os::unix::fs::symlink(at("data"), at("project/data")).unwrap();
        for (folder, file, expected) in [
            ("project", "project/a.obj", "a.obj"),
            ("project/out", "project/out/../a.obj", "../a.obj"),
            ("project/out", "project/data/b.obj", "../data/b.obj"),
            ("project/runs", "project/a.obj", "../../../project/a.obj"),
            ("project/out", "project/gone.obj", "../gone.obj"),
        ] {
            assert_eq!(relative_to(&at(folder), &at(file)), Path::new(expected));
        }
    }
}
