//! Experiments on a network, from the command line.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use crate::support::{CommandChecks, read_table, tandem_in, toml_example};

/// ASHL excites AVAR both directly and through AVAL, which alone reaches VA08. Nothing reaches RIML.
const WIRING: &str = "source,target,weight\nASHL,AVAL,150\nASHR,AVAL,150\nASHL,AVAR,100\nAVAL,AVAR,100\n\
                      AVAL,VA08,300\nRIML,AVAR,-5\n";

/// A folder with the manual's experiment as `touch.toml`.
fn manuals_experiment() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("wiring.csv"), WIRING).unwrap();
    fs::write(folder.path().join("touch.toml"), toml_example(include_str!("../../docs/experiments.md"), 0)).unwrap();
    folder
}

/// The header of a table, and its other rows as cells.
fn read_cells(path: &Path) -> (String, Vec<Vec<String>>) {
    let text = fs::read_to_string(path).unwrap();
    let (header, rows) = text.split_once('\n').unwrap();
    (header.to_owned(), rows.lines().map(|row| row.split(',').map(str::to_owned).collect()).collect())
}

/// The numbers in each row of a `rates.csv`, by the neuron's id.
fn read_rates(folder: &Path) -> BTreeMap<String, Vec<f64>> {
    let (header, rows) = read_cells(&folder.join("rates.csv"));
    assert_eq!(header, "id,rate_hz,sd_hz,control_rate_hz,control_sd_hz,change_hz,change_se_hz");
    rows.iter().map(|row| (row[0].clone(), row[1..].iter().map(|cell| cell.parse().unwrap()).collect())).collect()
}

/// The references are Brian2's means over 30 trials, of the neurons that are not driven.
#[test]
fn a_circuit_responds_as_in_brian2_with_and_without_silencing() {
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/experiments");
    for (scene, brian, tolerance) in [("circuit", 15.602, 0.825), ("circuit-silenced", 17.8045, 0.874)] {
        let out = tempfile::tempdir().unwrap();
        tandem_in(&data, &format!("run {scene}.toml --backend parallel --out")).arg(out.path()).json();
        let (_, rates) = read_table(&out.path().join("rates.csv"));
        let mean = rates[15..].iter().map(|row| row[1]).sum::<f64>() / (rates.len() - 15) as f64;
        assert!((mean - brian).abs() < tolerance, "{scene}: {mean} Hz");
    }
}

#[test]
fn the_manuals_experiment_gives_rates_that_its_spikes_add_up_to() {
    let folder = manuals_experiment();
    let summary = tandem_in(&folder, "run touch.toml --out touch").json();
    let rates = read_rates(&folder.path().join("touch"));
    assert!(summary["finding"].as_str().unwrap().contains(&format!("VA08 ({:+.1} ± ", -rates["VA08"][2])), "{summary}");
    // VA08 is silent in every trial, so its change varies exactly as its control does.
    let [_, _, control, control_deviation, change, standard_error] = rates["VA08"][..] else { panic!() };
    assert!(change == -control && (standard_error - control_deviation / 29f64.sqrt()).abs() < 1e-9);
    assert_eq!(rates["AVAL"][4..], [0.0; 2]);
    assert!((rates["ASHL"][0] - 75.0).abs() < 6.0);
    assert_eq!(rates["AVAL"][..2], rates["AVAL"][2..4]);
    assert!(rates["VA08"][0] == 0.0 && rates["VA08"][2] > 20.0);
    assert_eq!(rates["RIML"], [0.0; 6]);

    let (header, spikes) = read_cells(&folder.path().join("touch/spikes.csv"));
    assert_eq!(header, "neuron,time_ms,id,trial");
    for (id, rate) in &rates {
        let count =
            |trial: u32| spikes.iter().filter(|row| row[2] == *id && row[3] == trial.to_string()).count() as f64;
        let counts: Vec<f64> = (1..=30).map(count).collect();
        let mean = counts.iter().sum::<f64>() / 30.0;
        let deviation = (counts.iter().map(|count| (count - mean).powi(2)).sum::<f64>() / 30.0).sqrt();
        assert!((rate[0] - mean).abs() < 1e-9 && (rate[1] - deviation).abs() < 1e-9, "{id}");
    }

    let (header, _) = read_cells(&folder.path().join("touch/series.csv"));
    assert!(header.ends_with(",voltage_AVAR,voltage_VA08"), "{header}");
    let (header, state) = read_cells(&folder.path().join("touch/state.csv"));
    assert!(header.ends_with(",file_id") && state.iter().map(|row| row.last().unwrap()).eq(rates.keys()));

    tandem_in(&folder, "run touch.toml --set stimuli.nose.rate=50 --out gentle").json();
    assert!((read_rates(&folder.path().join("gentle"))["ASHL"][0] - 25.0).abs() < 4.0);
}

#[test]
fn trials_give_the_same_files_across_switches_a_checkpoint_and_the_exported_scene() {
    let folder = manuals_experiment();
    let run = |options: &str| tandem_in(&folder, &format!("run {options}")).json()["metrics"].clone();
    let whole = run("touch.toml --set trials=3 --steps 2500 --backend serial --out whole");
    run("touch.toml --set trials=3 --steps 1777 --switch-every 301 --out parts");
    assert_eq!(run("--resume parts --steps 2500 --backend parallel --threads 3 --out parts"), whole);
    assert_eq!(run("whole/scene.toml --out again"), whole);
    for file in ["rates.csv", "spikes.csv", "spikes.dat", "series.csv"] {
        let read = |run: &str| fs::read_to_string(folder.path().join(run).join(file)).unwrap();
        assert!(read("parts") == read("whole") && read("again") == read("whole"), "{file}");
    }
}

#[test]
fn a_file_of_ids_is_found_beside_its_scene_and_an_unknown_id_is_named() {
    let folder = manuals_experiment();
    let scene = "simulation = 'connectome'\ninput = '../wiring.csv'\nuntil = 0.1\n\
                 layout.stimuli = [{ file = 'ids.txt', times = [0.01] }]";
    fs::create_dir(folder.path().join("study")).unwrap();
    fs::write(folder.path().join("study/pulse.toml"), scene).unwrap();
    fs::write(folder.path().join("study/ids.txt"), "RIML\r\nVA08\r\n").unwrap();
    assert_eq!(tandem_in(&folder, "run study/pulse.toml --out out").json()["metrics"]["spikes"], 2);
    assert_eq!(tandem_in(&folder, "run out/scene.toml").json()["metrics"]["spikes"], 2);

    fs::write(folder.path().join("study/ids.txt"), "RIML\nVA8\n").unwrap();
    tandem_in(&folder, "run study/pulse.toml").fails(1, &["ids.txt", "\"VA8\""]);
}
