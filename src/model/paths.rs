//! How a stored scene refers to its input files: by paths relative to its own folder.

use std::path::{Component, Path, PathBuf};

/// The path of the `file` that a scene file in `folder` names.
///
/// A relative path starts from `folder`. An absolute path is used as it is if it exists. Otherwise the file may have
/// moved together with the scene, so ever shorter tails of its path are tried under `folder`.
pub(super) fn locate(folder: &Path, file: &Path) -> PathBuf {
    let path = folder.join(file);

    // The scene may have been saved on a system with the other separator, or with drive letters.
    let text = file.to_string_lossy();
    let parts: Vec<&str> = text.split(['/', '\\']).collect();
    let is_absolute = file.has_root() || parts[0].ends_with(':');
    if !is_absolute {
        return path;
    }

    let mut candidates = (1..parts.len()).map(|first| folder.join(PathBuf::from_iter(&parts[first..])));
    let Some(moved) = candidates.find(|candidate| candidate.is_file()) else { return path };
    if !path.exists() {
        return moved;
    }
    if !is_same_file(&path, &moved) {
        log::warn!("the scene names {} by its absolute path, so {} is not used", path.display(), moved.display());
    }
    path
}

/// Whether both paths lead to one file or folder that exists.
pub fn is_same_file(first: &Path, second: &Path) -> bool {
    first.canonicalize().is_ok_and(|first| second.canonicalize().is_ok_and(|second| first == second))
}

/// An absolute path with no `..`, worked out without following links.
fn normalised(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(Path::new(".").join(path)).unwrap_or(path.to_owned());
    let mut normal = PathBuf::new();
    for component in absolute.components() {
        if component == Component::ParentDir {
            normal.pop();
        } else {
            normal.push(component);
        }
    }
    normal
}

/// The relative path from `folder` to `file`, which are both absolute. `None` if they lie on different drives.
fn path_between(folder: &Path, file: &Path) -> Option<PathBuf> {
    let is_same_drive = folder.components().next() == file.components().next();
    if is_same_drive { pathdiff::diff_paths(file, folder) } else { None }
}

/// The relative path from `folder` to `file` once links in both have been followed. `None` if either does not exist,
/// or if they lie on different drives.
fn path_between_targets(folder: &Path, file: &Path) -> Option<PathBuf> {
    let folder = Path::new(".").join(folder).canonicalize().ok()?;
    let file = file.canonicalize().ok()?;
    path_between(&folder, &file)
}

/// The path that leads from `folder` to `file`, with `/` between its parts. It is absolute only on another drive.
pub(super) fn relative_to(folder: &Path, file: &Path) -> PathBuf {
    // Past a link, `..` leads to the parent of the link's target, so the path as written may miss the file.
    let relative = match path_between(&normalised(folder), &normalised(file)) {
        Some(as_written) if is_same_file(&folder.join(&as_written), file) => Some(as_written),
        as_written => path_between_targets(folder, file).or(as_written),
    };
    match relative.as_deref().and_then(Path::to_str) {
        Some(text) => text.replace(std::path::MAIN_SEPARATOR, "/").into(),
        None => file.to_owned(),
    }
}

/// Calls `visit` on the text of each `file` key in a scene's `[layout]`, including those in its arrays of tables.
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
