//! Paths as people have them: with spaces, and in any alphabet.

use std::fs;

use tempfile::tempdir;

use crate::support::{CommandChecks, names_in, tandem_in};

#[test]
fn spaces_and_other_alphabets_serve_for_input_output_and_resuming() {
    let root = tempdir().unwrap();
    let folder = root.path().join("Мои документы").join("实验 (1)");
    fs::create_dir_all(&folder).unwrap();
    let mesh = concat!(env!("CARGO_MANIFEST_DIR"), "/assets/meshes/knot.obj");
    fs::copy(mesh, folder.join("κόμπος 매듭.obj")).unwrap();
    let heat = |options: &str| tandem_in(&folder, &format!("run heat --set refine=false --backend serial {options}"));

    let expected = heat("--steps 20 --input").arg(mesh).json();
    heat("--steps 10").args(["--input", "κόμπος 매듭.obj", "--out", "résultats 結果"]).json();
    assert!(names_in(&folder.join("résultats 結果")).contains(&"state.csv".to_owned()));
    // The path is stored with `/`, so that the results open on any system.
    let scene = fs::read_to_string(folder.join("résultats 結果").join("scene.toml")).unwrap();
    assert!(scene.contains("\"../κόμπος 매듭.obj\""), "{scene}");

    let moved = root.path().join("ملفات أخرى");
    fs::rename(&folder, &moved).unwrap();
    let resumed = tandem_in(&root, "run --steps 20 --backend serial --resume").arg(moved.join("résultats 結果")).json();
    assert_eq!(resumed["state_hash"], expected["state_hash"]);
}
