//! The library's interface, against the command line.

use tandem::{Backend, Scene};

use crate::support::{Call, read_table, tandem};

#[test]
fn stepping_on_a_backend_chosen_for_each_call_gives_the_field_that_run_exports() {
    let folder = tempfile::tempdir().unwrap();
    tandem("run heat --size 600 --set shape=torus --steps 12 --backend serial --out").arg(folder.path()).json();
    let exported: Vec<f32> = read_table(&folder.path().join("state.csv")).1.iter().map(|row| row[4] as f32).collect();

    let mut heat =
        Scene::open("heat").unwrap().with_size(600).unwrap().with("shape", "torus").unwrap().build().unwrap();
    heat.step(Backend::Parallel, 5).unwrap();
    heat.step(Backend::Serial, 7).unwrap();
    assert_eq!((heat.steps(), heat.field("u").unwrap()), (12, exported));
    assert_eq!(heat.decide().unwrap().by_rules, Backend::Serial);
    assert!(heat.field("v").unwrap_err().to_string().contains("unknown field"));
    assert!(Scene::open("heat").unwrap().with("shape", 3).err().unwrap().to_string().contains("parameter shape"));
}
