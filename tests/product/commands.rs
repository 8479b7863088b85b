//! What each command prints.

use serde_json::{Value, json};

use crate::support::{CommandChecks, column, has_adapter, tandem};

#[test]
fn brunel_has_one_spike_hash_on_any_backend_thread_count_and_rotation() {
    let run = |options: &str| tandem(&format!("run brunel --size 2500 --until 0.2 {options}")).json();
    let serial = run("--backend CPU");
    assert_eq!([&serial["backend"], &serial["steps"], &serial["size"]], [&json!("serial"), &json!(2000), &json!(2500)]);

    let rotated = run("--switch-every 37");
    assert_eq!(rotated["switches"], 2000 / 37);
    let mut others = vec![rotated, run("--backend parallel --threads 1"), run("--backend parallel --threads 7")];
    if has_adapter() {
        others.push(run("--backend gpu"));
    }
    for other in others {
        assert_eq!([&other["metrics"], &other["state_hash"]], [&serial["metrics"], &serial["state_hash"]]);
    }
    assert_ne!(run("--backend parallel --seed 2")["metrics"]["spike_hash"], serial["metrics"]["spike_hash"]);
}

#[test]
fn water_and_fields_have_the_same_bits_on_any_number_of_threads() {
    for scene in [
        "dam-break --size 5k --steps 150",
        "heat --size 9k --steps 30",
        "markov --size 9k --steps 30",
        "modes --size 3k --steps 9",
        "hodge --size 2k --set points=true",
    ] {
        let hash =
            |options: &str| tandem(&format!("run {scene} {options}")).without_adapter().json()["state_hash"].clone();
        let serial = hash("--backend serial");
        assert_eq!([hash("--backend parallel --threads 3"), hash("--switch-every 7")], [serial.clone(), serial]);
    }
}

#[test]
fn a_flag_beats_the_environment_which_beats_the_default() {
    let backend = |options: &str, name: &str, value: &str| {
        let summary = tandem(&format!("run heat --size 2k --steps 1 --threads 2 {options}")).env(name, value).json();
        assert_eq!(summary["backend"], summary["decision"]["backend"]);
        summary["backend"].clone()
    };
    assert_eq!(backend("", "TANDEM_BACKEND", ""), "parallel");
    assert_eq!(backend("", "TANDEM_BACKEND", "Serial"), "serial");
    assert_eq!(backend("--backend parallel", "TANDEM_BACKEND", "serial"), "parallel");
    assert_eq!(backend("", "TANDEM_PARALLEL_MIN_ITEMS", "3k"), "serial");
    assert_eq!(backend("--set rules.parallel_min_items=1", "TANDEM_PARALLEL_MIN_ITEMS", "3k"), "parallel");
    if has_adapter() {
        assert_eq!(backend("", "TANDEM_GPU_FORCE", "1"), "gpu");
        assert_eq!(backend("--set rules.software_gpu=true", "TANDEM_GPU_MIN_ROWS", "100"), "gpu");
    }
}

#[test]
fn compare_lists_a_missing_gpu_as_unavailable() {
    let rows = &tandem("compare heat --size 1k").without_adapter().json()["backends"];
    assert_eq!(column(rows, "backend"), json!(["serial", "parallel", "gpu"]));
    assert_eq!(column(rows, "max_difference"), json!([0.0, 0.0, null]));
    assert!(rows[0]["speedup"] == 1.0 && rows[2]["unavailable"].as_str().unwrap().contains("no GPU adapter"));
    if has_adapter() {
        let gpu = &tandem("compare dam-break --size 1k --steps 20").json()["backends"][2];
        assert!(gpu["max_difference"].as_f64().unwrap() < 1e-4 && gpu["ms_per_step"].as_f64().unwrap() > 0.0);
    }
}

#[test]
fn bench_times_each_size_on_each_backend() {
    let rows = &tandem("bench brunel --sizes 400,1e2 --backends serial,parallel --steps 300").json()["results"];
    assert_eq!(column(rows, "size"), json!([100, 100, 400, 400]));
    for row in rows.as_array().unwrap() {
        let [update, delivery, whole] =
            ["update_ms", "delivery_ms", "ms_per_step"].map(|key| row[key].as_f64().unwrap());
        assert!(update > 0.0 && delivery >= 0.0 && (update + delivery - whole).abs() < 1e-12);
        let [low, high] = ["ms_low", "ms_high"].map(|key| row[key].as_f64().unwrap());
        assert!([0.0, low, whole, high].is_sorted());
    }
}

#[test]
fn validate_reports_each_figure_with_its_tolerance_and_source() {
    let report = tandem("validate heat --backend serial --input assets/meshes/shell.obj").without_adapter().json();
    assert_eq!(report["passed"], true);
    assert_eq!(column(&report["checks"], "tolerance"), json!([1e-4, 1e-6, 0.0, 0.02]));
    assert_eq!(report["checks"][0]["source"], "conservation of heat");
}

#[test]
fn validate_fails_where_it_checked_nothing() {
    tandem("validate f64-functions").without_adapter().fails(1, &["no check was run"]);
}

#[test]
fn list_and_devices_describe_scenes_parameters_and_the_machine() {
    let listed: Vec<String> = serde_json::from_value(column(&tandem("list").json()["scenes"], "name")).unwrap();
    let scene_files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/assets/scenes")).unwrap();
    assert_eq!(listed.len(), scene_files.count());
    // New scenes may come between the released ones, which keep their order.
    let released: Vec<&str> = "dam-break kleefsman obstacle slosh still-tank heat turing markov geodesic \
        modes hodge brunel cuba microcircuit izhikevich stdp burst connectome \
        impact planet polytrope evrard deformed-nucleus deformed-chart nucleus nuclide-chart vector matmul eigh"
        .split(' ')
        .collect();
    assert_eq!(Vec::from_iter(listed.iter().map(String::as_str).filter(|name| released.contains(name))), released);

    let first = &tandem("list brunel").json()["parameters"][0];
    assert_eq!([&first["key"], &first["default"], &first["live"]], [&json!("g"), &json!(5.0), &json!(true)]);

    let devices = tandem("devices").without_adapter().json();
    assert_eq!(devices["adapters"], json!([]));
    assert_eq!(devices["cpu"]["threads"], std::thread::available_parallelism().unwrap().get());
    assert_eq!(devices["version"], env!("CARGO_PKG_VERSION"));
    assert_eq!(devices["variables"]["WGPU_BACKEND"], "noop");
    assert_eq!(devices["config_folder"], devices["variables"]["TANDEM_CONFIG_DIR"]);
}

#[test]
fn devices_opens_each_adapter_and_times_its_f64() {
    if !crate::support::has_adapter() {
        return;
    }
    let devices = tandem("devices").json();
    for adapter in devices["adapters"].as_array().unwrap() {
        assert!(adapter["problem"].is_null(), "{adapter}");
        assert_eq!(adapter["f64"], adapter["f64_slowdown"].as_f64().is_some_and(|slowdown| slowdown > 0.0));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn with_no_display_and_no_adapter_it_says_so_and_compares_three_scenes() {
    let output = tandem("").without_adapter().output().unwrap();
    let advice = crate::support::stderr(&output);
    let tables = String::from_utf8(output.stdout).unwrap();
    assert!(
        output.status.success() && advice.contains("no display") && advice.contains("mesa-vulkan-drivers"),
        "{advice}"
    );
    assert!(
        ["dam-break, size", "heat, size", "brunel, size"].iter().all(|heading| tables.contains(heading)),
        "{tables}"
    );
    assert_eq!(tables.matches("unavailable").count(), 3);
}

#[test]
fn inspect_reports_a_mesh_with_its_repairs_and_a_cloud() {
    let inspect = |args: &str| tandem(&format!("inspect tests/data/obj-forms/{args}")).json();
    let keys = ["vertices", "triangles", "components", "boundary_loops", "genus"];
    let counts = |report: &Value| json!(keys.map(|key| report[key].clone()));
    let soup = inspect("triangle-soup.obj");
    assert_eq!(counts(&soup), json!([8, 12, 1, 0, 0]));
    assert!((soup["area"].as_f64().unwrap() - 23.5).abs() < 1e-9);
    assert!(soup["warnings"][0].as_str().unwrap().contains("welded"));

    assert_eq!(counts(&inspect("triangle-soup.obj --set weld=false")), json!([36, 12, 12, 12, 0]));
    assert_eq!(counts(&inspect("two-objects.obj --set largest_part=true --set subdivide=1")), json!([26, 48, 1, 0, 0]));
    assert_eq!(counts(&inspect("nonmanifold-fin.obj")), json!([9, 13, 1, 1, null]));
    assert_eq!(counts(&inspect("points-only.obj")), json!([200, 0, 1, null, null]));
}

#[test]
fn a_problem_is_solved_in_one_step_on_the_cpu_and_hodge_explains_a_fin() {
    let summary = tandem("run geodesic --size 4k --set shape=sphere --steps 50").json();
    assert!(
        summary["steps"] == 1 && (summary["metrics"]["max_distance"].as_f64().unwrap() - 3.1).abs() < 0.1,
        "{summary}"
    );
    tandem("run hodge --input tests/data/obj-forms/nonmanifold-fin.obj")
        .without_adapter()
        .fails(1, &["non-manifold", "points=true"]);
}
