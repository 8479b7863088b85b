//! The user's own layouts and tables: what must not matter to them, and what is refused rather than replaced.

use anyhow::Result;

use super::models::{Connectome, Custom};
use crate::gpu::testing::gpus;
use crate::model::{Goal, Lab, Metrics, Rig, Scene, Task};
use crate::select::Backend;

/// A scene file, in a folder with these other files.
fn with_files<T>(text: &str, files: &[(&str, &str)], work: impl Fn(&Scene) -> Result<T>) -> Result<T> {
    let folder = tempfile::tempdir()?;
    for (name, contents) in files {
        std::fs::write(folder.path().join(name), contents)?;
    }
    work(&Scene::from_toml(text, &folder.path().join("mine.toml"), &[&Custom, &Connectome])?)
}

fn declared(text: &str) -> Result<Rig> {
    with_files(&format!("simulation = 'spiking'\n{text}"), &[], Rig::build)
}

fn on_table<T>(table: &str, rest: &str, work: impl Fn(&Scene) -> Result<T>) -> Result<T> {
    with_files(&format!("simulation = 'connectome'\ninput = 'e.csv'\n{rest}"), &[("e.csv", table)], work)
}

fn inspect(scene: &Scene) -> Result<Metrics> {
    scene.simulation.inspect(scene, &Task::default())
}

/// The text of `wiring.csv`.
fn wiring(rig: &Rig) -> String {
    let mut params = rig.params.clone();
    params.set("export_wiring", "true").unwrap();
    let table = rig.setup.side_tables(&rig.start, &params).pop().unwrap();
    let mut bytes = Vec::new();
    (table.write)(&mut csv::Writer::from_writer(&mut bytes as &mut dyn std::io::Write)).unwrap();
    String::from_utf8(bytes).unwrap()
}

/// One spike at 0.1 ms, through one synapse, onto a neuron that is watched.
fn one_synapse(target: &str, synapse: &str) -> Result<Rig> {
    declared(&format!(
        "params.watch = 1
        layout.populations = [{{ name = 'a', neurons = 1, initial.uniform = [30, 30] }}, {{ name = 'b', neurons = 1, {target} }}]
        layout.projections = [{{ from = 'a', to = 'b', in_degree = 1, {synapse} }}]"
    ))
}

#[test]
fn a_slow_current_follows_its_exponential_all_the_way_to_rest_on_every_backend() {
    for (tau, weight) in [(100.0, 5.0), (100.0, -5.0), (2000.0, 1.0)] {
        let rig = one_synapse(&format!("tau_syn = {tau}"), &format!("weight = {weight}, delay = 0.1")).unwrap();
        let (end, series) = rig.run(&Lab::CPU, Backend::Serial, Goal::time(15.0 * tau / 1e3)).unwrap();
        for row in &series.rows()[2..] {
            let ms = 1e3 * row[0] - 0.2;
            let exact = weight * tau / (tau - 20.0) * (f64::exp(-ms / tau) - f64::exp(-ms / 20.0));
            assert!((row[2] - exact).abs() < 0.003, "{tau} ms, at {ms} ms: {} for {exact}", row[2]);
        }
        assert!(series.rows().last().unwrap()[2].abs() < 2e-4);
        if let Some(gpu) = gpus().first().filter(|_| weight < 0.0) {
            assert!(rig.run(&Lab::on(gpu), Backend::Gpu, Goal::steps(end.step)).unwrap().0 == end);
        }
    }
}

#[test]
fn half_a_step_rounds_up_in_a_layout_as_in_a_table_and_says_so() {
    for tenths in 1..40 {
        let delay = format!("{}.{}5", tenths / 10, tenths % 10);
        let layout = one_synapse("", &format!("weight = 1, delay = {delay}")).unwrap();
        let table = on_table(&format!("source,target,weight,delay\n0,1,1,{delay}"), "", Rig::build).unwrap();
        for rig in [layout, table] {
            assert!(
                wiring(&rig).ends_with(&format!(",{:?}\n", (tenths + 1) as f32 / 10.0)),
                "{delay}: {}",
                wiring(&rig)
            );
            assert!(rig.setup.outline().warnings.iter().any(|warning| warning.contains("rounded to the step")));
        }
    }
}

#[test]
fn a_layouts_value_past_a_limit_is_refused_by_name() {
    for (target, synapse, cause) in [
        ("", "weight = 1, delay = 80, delay_spread = 0.3", "lower delay or delay_spread"),
        ("tau_syn = 5", "weight = 1e-4, delay = 1", "weight is 0.0001, but must be 0 or at least"),
        ("initial.normal = [0, 100]", "weight = 1, delay = 1", "initial has a deviation of 100"),
        ("initial.normal = [0, -1]", "weight = 1, delay = 1", "initial has a deviation of -1"),
        ("drive_rate = 5, drive_weight = 1e-7", "weight = 1, delay = 1", "drive_weight is"),
    ] {
        let error = one_synapse(target, synapse).err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_shift_of_all_potentials_changes_no_spike() {
    let hash = |rest: f64| {
        let rig = declared(&format!(
            "layout.populations = [{{ name = 'a', neurons = 200, rest = {rest}, reset = {}, threshold = {}, \
             tau_syn = 5, drive_rate = 4000, drive_weight = 1 }}]
            layout.projections = [{{ from = 'a', to = 'a', in_degree = 20, weight = -1, delay = 1 }}]",
            rest + 10.0,
            rest + 20.0
        ));
        let rig = rig.unwrap();
        let metrics = rig.metrics(&rig.run(&Lab::CPU, Backend::Serial, Goal::time(0.3)).unwrap().0);
        assert!(metrics["spikes"].as_u64() > Some(100));
        metrics["spike_hash"].clone()
    };
    assert_eq!(hash(0.0), hash(-73.15));
}

#[test]
fn a_wiring_is_the_same_in_any_order_of_rows_and_columns_in_any_unit_and_as_a_matrix() {
    let expected = "source,target,weight,delay_ms\na,b,5.0,1.8\nb,c,-7.0,1.8\nc,a,2.0,1.8\n";
    for (table, rest) in [
        ("source,target,weight\na,b,5\nb,c,-7\nc,a,2", ""),
        ("nt,syn_count,delay_s,post,pre\nACh,2,0.0018,a,c\nGABA,3,0.0018,c,b\nACh,5,0.0018,b,a\nGABA,4,0.0018,c,b", ""),
        ("src,dst,w,delay\na,b,5,1800\nb,c,-7,1800\nc,a,2,1800", "params.delay_unit = 'us'"),
        (",c,a,b\nb,-7,0,0\na,0,0,5\nc,0,2,0", ""),
        (",a,b,c\na,0,0,2\nb,5,0,0\nc,0,-7,0", "params.matrix_rows = 'targets'"),
    ] {
        assert_eq!(wiring(&on_table(table, rest, Rig::build).unwrap()), expected, "{table}");
    }
}

#[test]
fn glutamate_inhibits_in_the_fly_excites_in_mammals_and_is_otherwise_asked_about() {
    let table = |column: &str, other: &str| format!("source,target,weight,{column}\na,b,1,Glutamate\nb,a,1,{other}");
    for (table, rest, inhibitory) in [
        (table("nt_type", "ACH"), "", 1),
        (table("transmitter", "histamine"), "", 2),
        (table("transmitter", "glycine"), "", 1),
        (table("nt_type", "ACH"), "params.glutamate = 'excites'", 0),
        (table("transmitter", "GABA"), "params.glutamate = 'inhibits'", 2),
        (table("transmitter", "GABA"), "format = 1", 2),
    ] {
        assert_eq!(on_table(&table, rest, inspect).unwrap()["inhibitory"], inhibitory, "{table} {rest}");
    }
    let error = on_table(&table("transmitter", "GABA"), "", inspect).unwrap_err().to_string();
    assert!(error.contains("set glutamate=inhibits or glutamate=excites"), "{error}");
}

#[test]
fn a_table_in_a_scene_of_format_1_gives_the_wiring_that_its_checkpoint_has() {
    let table = "Source,Target,Type,axonal_delay,size\na,b,Undirected,7.5,9";
    assert_eq!(
        wiring(&on_table(table, "format = 1", Rig::build).unwrap()),
        "source,target,weight,delay_ms\na,b,1.0,1.8\n"
    );
}

#[test]
fn watch_takes_a_files_id_and_a_number_only_where_that_cannot_be_an_id() {
    let watched = |table: &str, rest: &str| {
        on_table(&format!("source,target,weight\n{table}"), rest, |scene| {
            let mut rig = Rig::build(scene)?;
            rig.setup.check_params(&rig.params)?;
            // Each neuron's potential is its number.
            let words = rig.start.arrays.get_mut("cells").unwrap();
            for (cell, number) in words.chunks_mut(size_of::<super::engine::neuron::Cell>() / 4).zip(0..) {
                cell[0] = number * 1_000_000;
            }
            Ok(rig.first_row()[2].round())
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
