//! Spiking networks, from the command line.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::support::{CommandChecks, read_table, say_skipped, tandem, toml_example};

const MANUAL: &str = include_str!("../../docs/networks.md");

fn run_in(folder: &Path, args: &str) -> Value {
    tandem(args).current_dir(folder).json()
}

#[test]
fn every_network_has_one_spike_hash_across_switches_and_a_checkpoint() {
    let folder = tempfile::tempdir().unwrap();
    for scene in ["cuba", "coba", "microcircuit", "izhikevich", "adex", "short-term", "stdp", "burst", "connectome"] {
        let run =
            |options: &str| run_in(folder.path(), &format!("run {scene} --size 2000 {options}"))["metrics"].clone();
        let whole = run("--steps 500 --backend serial --out whole");
        run("--steps 233 --switch-every 41 --out parts");
        assert_eq!(run("--steps 500 --backend parallel --threads 3 --resume parts --out parts"), whole, "{scene}");
        assert!(whole["spikes"].as_u64().unwrap() > 20, "{scene}");
        for file in ["spikes.csv", "spikes.dat"] {
            let [whole, parts] = ["whole", "parts"].map(|run| fs::read(folder.path().join(run).join(file)).unwrap());
            assert!(whole == parts, "{scene}: {file}");
        }
    }
}

#[test]
fn spikes_dat_is_in_the_nest_format_which_counts_neurons_from_one() {
    let folder = tempfile::tempdir().unwrap();
    run_in(folder.path(), "run cuba --steps 300 --backend serial --out .");
    let (_, spikes) = read_table(&folder.path().join("spikes.csv"));
    let text = fs::read_to_string(folder.path().join("spikes.dat")).unwrap();
    let expected = spikes.iter().map(|spike| format!("{}\t{:.3}", spike[0] + 1.0, spike[1]));
    assert!(text.starts_with("# NEST version"));
    assert_eq!(text.lines().nth(2), Some("sender\ttime_ms"));
    assert!(text.lines().skip(3).eq(expected));
}

#[test]
fn an_exported_wiring_runs_to_the_same_spikes_in_any_order_of_rows() {
    let folder = tempfile::tempdir().unwrap();
    let made = run_in(
        folder.path(),
        "run connectome --size 500 --until 0.3 --backend serial --set export_wiring=true --out made",
    );
    let text = fs::read_to_string(folder.path().join("made/wiring.csv")).unwrap();
    let mut rows: Vec<&str> = text.lines().collect();
    rows[1..].reverse();
    fs::write(folder.path().join("mine.csv"), rows.join("\r\n").replace(',', ";").replace('.', ",")).unwrap();
    let again = run_in(folder.path(), "run mine.csv --until 0.3 --backend serial --out again");
    assert_eq!((&again["scene"], &again["metrics"]["spike_hash"]), (&made["scene"], &made["metrics"]["spike_hash"]));

    fs::write(folder.path().join("mine.csv"), rows[..rows.len() - 1].join("\n")).unwrap();
    tandem("run --resume again --until 1").current_dir(&folder).fails(1, &["its wiring has changed"]);
}

#[test]
fn a_node_table_gives_populations_signs_and_neurons_with_no_edges() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("e.tsv"), "pre\tpost\tsynapses\nb\ta\t3\nb\ta\t4\na\t=c\t2").unwrap();
    fs::write(folder.path().join("n.csv"), "id,population,sign\na,motor,1\nb,inter,-1\nd,motor,").unwrap();
    let report = run_in(folder.path(), "inspect e.tsv --set nodes=n.csv");
    assert_eq!([&report["neurons"], &report["synapses"]], [4, 3]);
    run_in(folder.path(), "run e.tsv --steps 1 --backend serial --set nodes=n.csv --set export_wiring=true --out out");
    let read = |file: &str| fs::read_to_string(folder.path().join("out").join(file)).unwrap();
    assert_eq!(read("wiring.csv"), "source,target,weight,delay_ms\na,'=c,2.0,1.8\nb,a,-7.0,1.8\n");
    assert_eq!(read("neuron_ids.csv"), "neuron,id,population\n0,'=c,excitatory\n1,a,motor\n2,b,inter\n3,d,motor\n");
}

#[test]
fn the_manuals_plastic_network_learns_within_its_bounds() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("mine.toml"), toml_example(MANUAL, 1)).unwrap();
    let summary = run_in(folder.path(), "run mine.toml --backend serial --out out");
    assert!(summary["metrics"]["population_rates_hz"]["cells"].as_f64().unwrap() > 1.0);

    let (_, synapses) = read_table(&folder.path().join("out/wiring.csv"));
    let (learnt, fixed): (Vec<_>, Vec<_>) = synapses.iter().partition(|synapse| synapse[0] < 200.0);
    assert!(learnt.iter().all(|synapse| (0.0..=2.0).contains(&synapse[2])));
    assert!(learnt.iter().any(|synapse| synapse[2] > 1.02) && learnt.iter().any(|synapse| synapse[2] < 0.98));
    assert!(fixed.iter().all(|synapse| (synapse[2] + 8.0).abs() < 1e-4));
}

#[test]
fn the_manuals_network_runs() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("mine.toml"), toml_example(MANUAL, 0)).unwrap();
    let summary = run_in(folder.path(), "run mine.toml --backend serial --out out");
    assert_eq!(summary["size"], 1100);
    assert!((summary["metrics"]["population_rates_hz"]["input"].as_f64().unwrap() - 40.0).abs() < 2.0);
    assert_eq!(run_in(folder.path(), "run out/scene.toml")["metrics"], summary["metrics"]);
}

#[test]
fn the_c_elegans_edge_list_has_448_neurons() {
    let Some(data) = std::env::var_os("TANDEM_TEST_DATA") else { return say_skipped("folder in TANDEM_TEST_DATA") };
    let report = run_in(&Path::new(&data).join("spiking"), "inspect celegans_herm_full_edgelist.csv");
    assert_eq!([&report["neurons"], &report["synapses"]], [448, 7379]);
}
