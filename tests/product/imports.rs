//! The directions of imports, as `docs/architecture.md` gives them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// Each folder of `src/`, with the others that it may import besides `columns.rs`, `error.rs` and `memory.rs`.
/// What is not here may import anything.
const LAYERS: [(&str, &[&str]); 19] = [
    ("gpu", &[]),
    ("geometry", &[]),
    ("select", &[]),
    ("formats", &["geometry"]),
    ("numerics", &["gpu", "geometry"]),
    ("model", &["gpu", "geometry", "select"]),
    ("operations", &["gpu", "numerics", "model"]),
    ("validation", &["gpu", "select", "model"]),
    ("sims", &["gpu", "geometry", "select", "formats", "numerics", "model", "validation"]),
    ("run", &["gpu", "select", "model"]),
    ("player", &["model", "run"]),
    ("benchmark", &["gpu", "select", "model", "run"]),
    ("auto_tuner", &["select", "model", "run", "benchmark"]),
    ("race", &["gpu", "select", "model", "run", "player", "benchmark"]),
    ("controller", &["gpu", "select", "model", "run", "player", "benchmark", "auto_tuner", "race"]),
    ("store", &["formats", "select", "model", "benchmark"]),
    ("view", &["gpu", "geometry", "model"]),
    ("sweep", &["select", "model", "sims", "store", "api"]),
    ("ui", &["geometry", "select", "model", "view", "run", "player", "benchmark", "auto_tuner", "race", "controller"]),
];

fn entries(folder: &Path) -> Vec<PathBuf> {
    std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

/// The files in and under `src/FOLDER`, with their code but not their tests.
fn sources(folder: &Path) -> Vec<(PathBuf, String)> {
    let of_entry = |path: PathBuf| {
        if path.is_dir() {
            return if path.ends_with("tests") { Vec::new() } else { sources(&path) };
        }
        let text = std::fs::read_to_string(&path).unwrap();
        let lines = text.lines().take_while(|line| *line != "mod tests {");
        let code = lines.filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n");
        if path.ends_with("tests.rs") { Vec::new() } else { vec![(path, code)] }
    };
    entries(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(folder)).into_iter().flat_map(of_entry).collect()
}

/// The names that follow `prefix`. A list in braces gives an empty name, which no rule allows.
fn names_after<'a>(code: &'a str, prefix: &str) -> BTreeSet<&'a str> {
    let name = |rest: &'a str| rest.split(|letter: char| !letter.is_alphanumeric() && letter != '_').next();
    code.split(prefix).skip(1).filter_map(name).collect()
}

#[test]
fn each_folder_imports_only_those_below_it() {
    for (folder, allowed) in LAYERS {
        let files = sources(Path::new(folder));
        assert!(!files.is_empty(), "{folder}");
        for (path, code) in &files {
            for name in names_after(code, "crate::") {
                assert!(
                    name == folder || ["columns", "error", "memory"].contains(&name) || allowed.contains(&name),
                    "{} imports crate::{name}",
                    path.display()
                );
            }
        }
    }
}

#[test]
fn no_simulation_imports_another() {
    let folders = entries(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src/sims"));
    let names: Vec<&str> =
        folders.iter().filter(|path| path.is_dir()).filter_map(|path| path.file_name()?.to_str()).collect();
    assert!(names.contains(&"water"));
    for own in &names {
        for (path, code) in sources(&Path::new("sims").join(own)) {
            let others = names_after(&code, "crate::sims::").into_iter().filter(|name| name != own);
            let siblings = names_after(&code, "super::super::").into_iter().filter(|name| names.contains(name));
            assert_eq!(others.chain(siblings).next(), None, "{}", path.display());
        }
    }
}
