//! The user's edge lists: what must not matter to them, and what they are asked about.

use anyhow::Result;

use super::helpers::{assert_backends_agree, wiring_csv, with_table};
use crate::model::{Metrics, Scene, Task};
use crate::sims::spiking::engine::state::NetworkState;
use crate::sims::spiking::validate::harness::network_scene;
use crate::validation::TestHarness;

fn inspect(scene: &Scene) -> Result<Metrics> {
    scene.simulation.inspect(scene, &Task::default())
}

#[test]
fn a_wiring_is_the_same_in_any_order_of_rows_and_columns_in_any_unit_and_as_a_matrix() {
    let expected = "source,target,weight,delay_ms\na,b,5.0,1.8\nb,c,-7.0,1.8\nc,a,2.0,1.8\n";
    for (table, lines) in [
        ("source,target,weight\na,b,5\nb,c,-7\nc,a,2", ""),
        ("nt,syn_count,delay_s,post,pre\nACh,2,0.0018,a,c\nGABA,3,0.0018,c,b\nACh,5,0.0018,b,a\nGABA,4,0.0018,c,b", ""),
        ("src,dst,w,delay\na,b,5,1800\nb,c,-7,1800\nc,a,2,1800", "params.delay_unit = 'us'"),
        (",c,a,b\nb,-7,0,0\na,0,0,5\nc,0,2,0", ""),
        (",a,b,c\na,0,0,2\nb,5,0,0\nc,0,-7,0", "params.matrix_rows = 'targets'"),
    ] {
        assert_eq!(wiring_csv(&with_table(table, lines, TestHarness::build).unwrap()), expected, "{table}");
    }
}

#[test]
fn glutamate_inhibits_in_the_fly_excites_in_mammals_and_is_otherwise_asked_about() {
    let table = |column: &str, other: &str| format!("source,target,weight,{column}\na,b,1,Glutamate\nb,a,1,{other}");
    for (table, lines, inhibitory) in [
        (table("nt_type", "ACH"), "", 1),
        (table("transmitter", "histamine"), "", 2),
        (table("transmitter", "glycine"), "", 1),
        (table("nt_type", "ACH"), "params.glutamate = 'excites'", 0),
        (table("transmitter", "GABA"), "params.glutamate = 'inhibits'", 2),
        (table("transmitter", "GABA"), "format = 1", 2),
    ] {
        assert_eq!(with_table(&table, lines, inspect).unwrap()["inhibitory"], inhibitory, "{table} {lines}");
    }
    let error = with_table(&table("transmitter", "GABA"), "", inspect).unwrap_err().to_string();
    assert!(error.contains("set glutamate=inhibits or glutamate=excites"), "{error}");
}

#[test]
fn a_table_in_a_scene_of_format_1_gives_the_wiring_that_its_checkpoint_has() {
    let table = "Source,Target,Type,axonal_delay,size\na,b,Undirected,7.5,9";
    assert_eq!(
        wiring_csv(&with_table(table, "format = 1", TestHarness::build).unwrap()),
        "source,target,weight,delay_ms\na,b,1.0,1.8\n"
    );
}

#[test]
fn watch_takes_a_files_id_and_a_number_only_where_that_cannot_be_an_id() {
    let watched = |table: &str, lines: &str| {
        with_table(&format!("source,target,weight\n{table}"), lines, |scene| {
            let mut harness = TestHarness::build(scene)?;
            harness.setup.check_params(&harness.params)?;
            // Each neuron's potential in mV is its index.
            let mut neurons = NetworkState::of(&harness.start).neurons.to_vec();
            for (neuron, index) in neurons.iter_mut().zip(0..) {
                neuron.potential = index * 1_000_000;
            }
            harness.start =
                NetworkState { neurons: &neurons, ..NetworkState::of(&harness.start) }.add_to(harness.start.clone());
            Ok(harness.setup.results().series_row(&harness.start, &harness.params)[2].round())
        })
    };
    assert_eq!(watched("1,2,1\n2,30,1", "params.watch = 2").unwrap(), 1.0);
    assert_eq!(watched("1,2,1\n2,30,1", "format = 1\nparams.watch = 2").unwrap(), 2.0);
    assert_eq!(watched("720575940629970489,5,1", "params.watch = 720575940629970489").unwrap(), 1.0);
    assert_eq!(watched("AVAL,ASHL,1", "params.watch = 'AVAL'").unwrap(), 1.0);
    assert_eq!(watched("AVAL,ASHL,1", "params.watch = 1").unwrap(), 1.0);
    assert!(watched("AVAL,42,1", "params.watch = 1").is_err());
    assert!(watched("1,2,1\n2,30,1", "params.watch = 0").unwrap_err().to_string().contains("not a neuron's id"));
}

#[test]
fn a_table_with_more_weights_than_codes_keeps_each_exactly() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("edges.csv");
    let mut scene = network_scene("connectome", &[("eta", "2")]).unwrap();
    // 14 bits of target and 10 of delay leave 256 codes for 1,000 weights.
    let weight = |row: usize| (row % 1000) as f64 - 600.0;
    let rows =
        (0..9000).map(|row| format!("{row},{},{},{}\n", row * 7 % 9000, weight(row), 0.1 * (1 + row % 600) as f64));
    std::fs::write(&path, format!("source,target,weight,delay_ms\n{}", rows.collect::<String>())).unwrap();
    scene.set_input(&path).unwrap();
    let harness = TestHarness::build(&scene).unwrap();
    assert_backends_agree("table", &harness);

    let exported = wiring_csv(&harness);
    let weights = exported.lines().skip(1).map(|row| row.split(',').nth(2).unwrap().parse::<f64>().unwrap());
    assert!(weights.eq((0..9000).map(weight)));
}
