//! The files that runs write and read.

use std::fs;
use std::path::Path;

use serde_json::Value;
use tempfile::tempdir;

use crate::support::{
    CommandChecks, has_adapter, names_in, png_size_and_water_fraction, read_json, read_table, tandem,
};

fn run_into(folder: &Path, args: &str) -> Value {
    tandem(&format!("run {args} --out")).arg(folder).json()
}

#[test]
fn out_holds_the_results_and_a_scene_that_reruns_them() {
    let folder = tempdir().unwrap();
    let summary =
        run_into(folder.path(), "dam-break --size 2k --until 0.6 --seed 5 --set viscosity=0.03 --backend parallel");
    let file = |name: &str| folder.path().join(name);
    assert_eq!(read_json(&file("summary.json")), summary);
    assert_eq!(tandem("run").arg(file("scene.toml")).json()["state_hash"], summary["state_hash"]);

    let (header, series) = read_table(&file("series.csv"));
    assert!(header == "time,front,energy,compression,far_wall,volume" && series.len() >= 100);
    // The column is 0.5 m long, and its last particles sit half a spacing inside that.
    assert!(series[0][0] == 0.0 && (series[0][1] - 0.475).abs() < 0.002);

    let (header, particles) = read_table(&file("state.csv"));
    assert_eq!(header, "id,x,y,z,speed,pressure,density,velocity_x,velocity_y,velocity_z");
    assert_eq!(particles.len(), 2000);
    assert_eq!(summary["metrics"]["escaped"], Value::from(0));

    assert!(fs::read_to_string(file("state.vtu")).unwrap().contains(r#"NumberOfPoints="2000" NumberOfCells="2000""#));
    assert!(fs::read_to_string(file("timings.csv")).unwrap().starts_with("wall_s,backend,step,steps,ms_per_step\n"));
    assert_eq!(names_in(folder.path()).len(), 8);
}

#[test]
fn a_mesh_is_exported_with_the_files_own_vertices_and_units() {
    let folder = tempdir().unwrap();
    let mesh = "tests/data/obj-forms/triangle-soup.obj";
    run_into(folder.path(), &format!("{mesh} --set source=1 --steps 0 --backend serial"));
    let text = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(mesh)).unwrap();
    let vertex = |line: &str| Some(line.strip_prefix("v ")?.split(' ').map(|word| word.parse().unwrap()).collect());
    let vertices: Vec<Vec<f64>> = text.lines().filter_map(vertex).collect();

    let (header, rows) = read_table(&folder.path().join("state.csv"));
    assert_eq!(header, "id,x,y,z,u");
    assert_eq!(rows.len(), 36);
    for (id, (row, vertex)) in rows.iter().zip(&vertices).enumerate() {
        let is_source = *vertex == vertices[1];
        assert_eq!(row[0], id as f64);
        assert_eq!(&row[1..4], vertex.as_slice());
        assert_eq!(row[4], f64::from(is_source));
    }
}

#[test]
fn a_resumed_run_equals_an_unbroken_one() {
    for scene in [
        "dam-break --size 1k",
        "heat --size 1k --set hold=spots",
        "turing --size 1k --set wavelength=0.2",
        "markov --size 1k",
        "modes --size 1k",
        "brunel --size 1k",
        "obstacle --size 1k",
        "slosh --size 500",
        "geodesic --size 500",
        "hodge --size 500",
        "cuba --size 500",
        "microcircuit --size 1k",
        "izhikevich --size 500",
        "stdp",
        "burst --size 500",
        "connectome --size 500",
        "vector --size 1k",
        "matmul --size 1k",
        "eigh --size 1k",
    ] {
        let unbroken = tempdir().unwrap();
        let resumed = tempdir().unwrap();
        let expected = run_into(unbroken.path(), &format!("{scene} --steps 300 --backend serial"));
        run_into(resumed.path(), &format!("{scene} --steps 173 --backend serial"));
        let mut second_half = tandem(&format!("run {scene} --steps 300 --backend parallel --out"));
        let found =
            second_half.arg(resumed.path()).arg("--resume").arg(resumed.path().join("checkpoint.tandem")).json();
        assert_eq!([&found["steps"], &found["state_hash"]], [&expected["steps"], &expected["state_hash"]]);
        for name in ["series.csv", "state.csv", "spikes.csv"] {
            assert_eq!(
                fs::read(resumed.path().join(name)).ok(),
                fs::read(unbroken.path().join(name)).ok(),
                "{scene}: {name}"
            );
        }
    }
}

#[test]
fn spikes_csv_has_every_spike_and_is_the_same_from_the_gpu() {
    let cpu = tempdir().unwrap();
    let summary = run_into(cpu.path(), "brunel --size 2k --until 0.15 --backend parallel");
    let (header, spikes) = read_table(&cpu.path().join("spikes.csv"));
    assert_eq!(header, "neuron,time_ms");
    assert_eq!(summary["metrics"]["spikes"], spikes.len());
    assert!(spikes.is_sorted_by_key(|spike| spike[1]) && spikes.last().unwrap()[1] <= 150.0);
    if has_adapter() {
        let gpu = tempdir().unwrap();
        run_into(gpu.path(), "brunel --size 2k --until 0.15 --backend gpu");
        assert_eq!(read_table(&gpu.path().join("spikes.csv")).1, spikes);
    }
}

#[test]
fn a_checkpoint_is_not_continued_with_another_scene_size_or_mesh() {
    let folder = tempdir().unwrap();
    let mesh = folder.path().join("mine.obj");
    fs::write(&mesh, "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n").unwrap();
    tandem("run --steps 3 --backend serial").arg(&mesh).arg("--out").arg(folder.path()).json();
    let resume = |args: &str, code, cause| {
        tandem(&format!("run {args} --resume")).arg(folder.path()).without_adapter().fails(code, &[cause])
    };
    resume("brunel", 2, "a checkpoint of heat, not of brunel");
    resume("heat --set time_step=0.1", 2, "time_step cannot change");
    fs::write(&mesh, "v 0 0 0\nv 2 0 0\nv 0 1 0\nf 1 2 3\n").unwrap();
    resume("heat", 1, "the mesh file has changed");
}

#[test]
fn a_screenshot_shows_the_water_from_cpu_and_gpu_state_alike() {
    if !has_adapter() {
        return;
    }
    let folder = tempdir().unwrap();
    let [(size, from_cpu), (_, from_gpu)] = ["serial", "gpu"].map(|backend| {
        let path = folder.path().join(format!("{backend}.png"));
        tandem(&format!("run dam-break --size 1k --until 0.3 --backend {backend} --resolution 641x400 --screenshot"))
            .arg(&path)
            .json();
        png_size_and_water_fraction(&path)
    });
    assert!(size == [641, 400] && from_cpu > 0.01 && (from_gpu / from_cpu - 1.0).abs() < 0.05, "{from_cpu} {from_gpu}");
}

/// macOS has no OpenGL for wgpu, and Windows has it only with a GPU's driver.
#[cfg(target_os = "linux")]
#[test]
fn opengl_draws_as_much_water_as_the_best_adapter() {
    if tandem("devices").env("WGPU_BACKEND", "gl").json()["adapters"].get(0).is_none() {
        return crate::support::skip_unless_gpu_required("OpenGL adapter");
    }
    let folder = tempdir().unwrap();
    let [by_best, by_opengl] = [None, Some(("WGPU_BACKEND", "gl"))].map(|choice| {
        let path = folder.path().join(format!("{}.png", choice.is_some()));
        let args = "run dam-break --size 1k --until 0.3 --backend serial --resolution 320x200 --screenshot";
        tandem(args).envs(choice).arg(&path).json();
        png_size_and_water_fraction(&path).1
    });
    assert!(by_best > 0.01 && (by_opengl / by_best - 1.0).abs() < 0.05, "{by_best} {by_opengl}");
}

#[test]
fn the_meshes_in_assets_are_what_their_first_line_makes() {
    let folder = tempdir().unwrap();
    let meshes: Vec<_> = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/assets/meshes")).unwrap().collect();
    assert_eq!(meshes.len(), 3);
    for mesh in meshes {
        let text = fs::read_to_string(mesh.unwrap().path()).unwrap();
        let remade = folder.path().join("remade.obj");
        let command = text.split('`').nth(1).unwrap().strip_prefix("tandem ").unwrap();
        tandem(command).arg(&remade).arg("--overwrite").json();
        assert!(fs::read_to_string(remade).unwrap() == text, "{command}");
    }
}

#[test]
fn a_run_of_no_time_can_be_rerun_and_options_may_come_before_the_command() {
    let folder = tempdir().unwrap();
    let first = run_into(folder.path(), "slosh --size 500 --until 0 --backend serial");
    let again = tandem("--backend serial run").arg(folder.path().join("scene.toml")).json();
    assert_eq!([&again["steps"], &again["state_hash"]], [&0.into(), &first["state_hash"]]);
}

#[test]
fn a_subdivided_mesh_turned_upright_is_exported_in_its_files_numbers_and_reads_back() {
    let folder = tempdir().unwrap();
    run_into(
        folder.path(),
        "geodesic --input tests/data/obj-forms/plain.obj --set subdivide=2 --set refine=false --set up=z --set source=3",
    );
    let (header, rows) = read_table(&folder.path().join("state.csv"));
    assert_eq!(header, "id,x,y,z,distance");
    assert_eq!(rows.len(), 8);
    assert_eq!(rows[0][1..4], [0.125, 0.5, 0.25]);
    assert_eq!(rows[3][4], 0.0);

    let report = tandem("inspect").arg(folder.path().join("state.ply")).json();
    assert_eq!(
        [&report["vertices"], &report["triangles"], &report["colours"]],
        [&Value::from(98), &192.into(), &true.into()]
    );
    assert!((report["area"].as_f64().unwrap() - 23.5).abs() < 1e-9);

    let initial = format!("initial={}", folder.path().join("state.csv").display());
    let heat = tandem("run tests/data/obj-forms/plain.obj --steps 0 --backend serial --set").arg(initial).json();
    assert_eq!(
        heat["metrics"]["max"].as_f64().unwrap() as f32,
        rows.iter().map(|row| row[4] as f32).fold(0.0, f32::max)
    );
}

/// The pier of the guide is 400 by 150 by 800 mm, with z up and its middle at the origin.
#[test]
fn a_file_with_a_unit_stands_where_the_parameters_put_it_and_its_peak_force_is_that_of_the_smoothed_series() {
    let out = tempfile::tempdir().unwrap();
    let run = "run obstacle --input assets/guides/pier.stl --size 2500 --until 0.7 --backend serial \
               --set obstacle_unit=mm --set obstacle_pitch=-90 --set obstacle_turn=0";
    let summary = tandem(&format!("{run} --out")).arg(out.path()).json();
    let size = "The obstacle is 0.400 m long, 0.800 m high and 0.150 m wide.";
    assert!(summary["notes"].as_array().unwrap().iter().any(|note| note == size), "{summary}");

    let (header, rows) = read_table(&out.path().join("series.csv"));
    let force = header.split(',').position(|name| name == "obstacle_fx").unwrap();
    let mean_round = |time: f64| {
        let near = Vec::from_iter(rows.iter().filter(|row| (row[0] - time).abs() <= 0.015).map(|row| row[force]));
        near.iter().sum::<f64>() / near.len() as f64
    };
    let peak = rows.iter().map(|row| mean_round(row[0])).fold(0.0, f64::max);
    let reported = summary["metrics"]["obstacle_peak_fx"].as_f64().unwrap();
    assert!(peak > 50.0 && (reported / peak - 1.0).abs() < 1e-3, "{reported} against {peak}");

    // In its own place it stands in the tank's corner, which the water pushes on from the start.
    let in_corner = tandem(&format!("{run} --set obstacle_own_place=true")).json();
    assert!(in_corner["metrics"]["obstacle_peak_fx"].as_f64().unwrap() < 0.0);
}
