//! Tests of solids and sheets: what must not matter, what is refused, and what the window does to them.

use glam::{DQuat, DVec3, Vec3, dvec3};

use super::Heat;
use super::additions::ADD_SOURCE;
use super::validate_solids::{ALLOY, TURN, block, build_on, solids};
use crate::geometry::{Mesh, Ray, Shape};
use crate::gpu::testing::gpus;
use crate::model::{Edit, Geometry, Goal, Metrics, Scene, Values};
use crate::select::Backend;
use crate::validation::{TestHarness, Validation, metric};

fn settle(mesh: &Mesh, text: &str) -> anyhow::Result<Metrics> {
    let harness = build_on(mesh, &format!("{ALLOY}params.steady = true\n{text}"))?;
    Ok(harness.metrics(&harness.run(&Validation::CPU, Backend::Parallel, Goal::steps(1))?.0))
}

fn assert_close(found: f64, expected: f64, tolerance: f64) {
    assert!((found / expected - 1.0).abs() <= tolerance, "{found}, not {expected}");
}

fn moved(mut mesh: Mesh, offset: DVec3) -> Mesh {
    mesh.map_positions(|position| position + offset);
    mesh
}

#[test]
fn solids_and_sheets_meet_their_exact_solutions() {
    Validation { gpu: gpus().last(), ..Validation::CPU }.assert_passes(solids);
}

#[test]
fn a_bar_conducts_exactly_in_any_direction_and_in_one_piece_or_two_on_every_backend() {
    let mut in_two = block(dvec3(15.0, 10.0, 5.0));
    in_two.append(moved(block(dvec3(25.0, 10.0, 5.0)), 15.0 * DVec3::X));
    for (mut mesh, turn) in [(block(dvec3(40.0, 10.0, 5.0)), DVec3::ZERO), (in_two, TURN)] {
        let turn = DQuat::from_scaled_axis(turn);
        mesh.map_positions(|position| turn * position);
        let [cold, middle, hot] = [0.0, 10.0, 40.0].map(|x| turn * dvec3(x, 4.0, 3.0));
        let text = format!(
            "{ALLOY}params.steady = true\nparams.cells = 2000\nlayout.probes = [{{ name = 'inside', position = {middle} }}]
            layout.held = [{{ name = 'cold', face = {cold}, temperature = 293.15 }}]\nlayout.sources = [{{ face = {hot}, watts = 2 }}]"
        );
        let harness = build_on(&mesh, &text).unwrap();
        let on_gpus = gpus().iter().map(|gpu| harness.run(&Validation::on(gpu), Backend::Gpu, Goal::steps(1)));
        for run in on_gpus.chain([harness.run(&Validation::CPU, Backend::Serial, Goal::steps(1))]) {
            let (_, series) = run.unwrap();
            let [_, _, _, max, _, inside, cold_watts, _] = series.rows()[0][..] else { panic!("{series:?}") };
            assert_close(max - 293.15, 8.0, 5e-3);
            assert_close(inside - 293.15, 2.0, 5e-3);
            assert_close(cold_watts, -2.0, 1e-3);
        }
    }
}

#[test]
fn blocks_that_share_the_triangles_of_their_walls_are_one_bar_in_any_order() {
    // Mirrored blocks have the same triangles on the wall between them, as the bodies of a CAD export do.
    let between = |from: f64, to: f64| {
        let mut mesh = block(dvec3(1.0, 10.0, 5.0));
        mesh.map_positions(|position| position.with_x(from + (to - from) * position.x));
        if to < from {
            mesh.triangles.iter_mut().for_each(|triangle| triangle.reverse());
        }
        mesh
    };
    for ends in [[(0.0, 19.0), (21.0, 19.0), (21.0, 40.0)], [(0.0, 19.0), (21.0, 40.0), (21.0, 19.0)]] {
        let mut mesh = Mesh::default();
        for (from, to) in ends {
            mesh.append(between(from, to));
        }
        let first_at = |vertex: u32| mesh.positions.iter().position(|other| *other == mesh.positions[vertex as usize]);
        let triangles = mesh.triangles.iter().map(|corners| corners.map(|vertex| first_at(vertex).unwrap() as u32));
        let welded = Mesh { triangles: triangles.collect(), ..mesh.clone() };
        let layout = "params.cells = 1000\nlayout.held = [{ face = [0, 4, 3], temperature = 0 }]
            layout.sources = [{ face = [40, 4, 3], watts = 2 }]";
        let metrics = settle(&welded, layout).unwrap();
        assert_close(metric(&metrics, "volume"), 2000.0, 1e-6);
        assert_close(metric(&metrics, "max"), 8.0, 1e-3);
    }
}

#[test]
fn no_heat_crosses_a_slit_that_is_far_narrower_than_a_cell() {
    let mut mesh = block(dvec3(20.0, 20.0, 20.0));
    mesh.append(moved(block(dvec3(20.0, 20.0, 20.0)), 20.01 * DVec3::X));
    let layout = "params.cells = 1000
        layout.held = [{ name = 'hot', face = [0, 9, 9], temperature = 100 },
            { face = [40.01, 9, 9], temperature = 0 }]
        layout.probes = [{ name = 'near', position = [20, 9, 9] }, { name = 'across', position = [20.01, 9, 9] }]";
    let metrics = settle(&mesh, layout).unwrap();
    assert!((metric(&metrics, "near") - 100.0).abs() < 1e-3 && metric(&metrics, "across").abs() < 1e-3, "{metrics:?}");
}

#[test]
fn a_small_source_and_a_small_held_disc_on_a_large_block_have_the_spreading_resistance_of_a_half_space() {
    const RADIUS: f64 = 1e-3;
    let mesh = moved(block(dvec3(200.0, 100.0, 200.0)), dvec3(-100.0, 0.0, -100.0));
    let far_sides = "{ min = [-999, 0.5, -999], max = [999, 999, 999], temperature = 0 }";
    let disc = "centre = [0, 0, 0], radius = 1";
    let heated =
        settle(&mesh, &format!("layout.held = [{far_sides}]\nlayout.sources = [{{ {disc}, watts = 1 }}]")).unwrap();
    assert_close(metric(&heated, "max"), 1.0 / (std::f64::consts::PI * 200.0 * RADIUS), 0.02);
    assert!(["hottest_x", "hottest_y", "hottest_z"].iter().all(|name| metric(&heated, name).abs() < 0.5));
    let held =
        settle(&mesh, &format!("layout.held = [{far_sides}, {{ name = 'disc', {disc}, temperature = 1 }}]")).unwrap();
    assert_close(metric(&held, "disc_watts"), 4.0 * 200.0 * RADIUS, 0.03);
}

#[test]
fn kelvin_metres_a_far_origin_and_a_finer_mesh_change_nothing() {
    let rise = |size: usize, scale: f64, origin: DVec3, ambient: f64| {
        let mut mesh = Shape::HeatSink.mesh(size);
        let place = |position: DVec3| origin + scale * position;
        mesh.map_positions(place);
        let [min, max] = [dvec3(8.0, -1.0, 15.0), dvec3(18.0, 0.0, 25.0)].map(place);
        let text = format!(
            "params = {{ unit = '{}', material = 'steel', convection = 20, cells = 3000, time_step = 5 }}
            layout.ambient = {ambient}
            layout.sources = [{{ min = {min}, max = {max}, watts = 5 }}]
            layout.probes = [{{ name = 'tip', position = {} }}]",
            if scale == 1.0 { "mm" } else { "m" },
            place(dvec3(1.0, 24.0, 20.0))
        );
        let harness = build_on(&mesh, &text).unwrap();
        metric(&harness.metrics(&harness.run(&Validation::CPU, Backend::Parallel, Goal::steps(20)).unwrap().0), "tip")
            - ambient
    };
    let plain = rise(1, 1.0, DVec3::ZERO, 0.0);
    assert_close(rise(1, 1.0, DVec3::ZERO, 273.15), plain, 1e-4);
    assert_close(rise(1, 1e-3, DVec3::splat(700.0), 0.0), plain, 1e-4);
    assert_close(rise(11_000, 1.0, DVec3::ZERO, 0.0), plain, 1e-4);
}

#[test]
fn an_insulated_solid_keeps_its_heat_and_stores_every_joule_that_a_source_gives() {
    let text = format!(
        "{ALLOY}params.cells = 1000\nparams.initial = 'spots'\nlayout.sources = [{{ face = [5, 0, 5], watts = 3 }}]"
    );
    let harness = build_on(&block(dvec3(10.0, 20.0, 30.0)), &text).unwrap();
    assert!(harness.setup.description().input.warnings[0].contains("never settles"));
    let (end, _) = harness.run(&Validation::CPU, Backend::Serial, Goal::time(7.0)).unwrap();
    let warming = metric(&harness.metrics(&end), "mean") - metric(&harness.metrics(&harness.start), "mean");
    assert_close(warming, 3.0 * 7.0 / (6e-6 * 2700.0 * 900.0), 1e-4);
}

#[test]
fn a_quench_that_the_cells_cannot_resolve_stays_between_its_start_and_the_ambient() {
    for shape in [Shape::Knot, Shape::Pollen] {
        let text = format!("{ALLOY}params.cells = 3000\nparams.convection = 1e6\nparams.initial_temperature = 100");
        let mut mesh = shape.mesh(1500);
        mesh.map_positions(|position| 1000.0 * position);
        let harness = build_on(&mesh, &text).unwrap();
        let (_, series) = harness.run(&Validation::CPU, Backend::Parallel, Goal::steps(40)).unwrap();
        assert!(!series.rows().is_empty());
        for row in series.rows() {
            let [_, _, _, max, min, ..] = row[..] else { panic!("{row:?}") };
            assert!(max < 100.05 && min > -0.05, "{row:?}");
        }
    }
}

#[test]
fn a_problem_that_cannot_be_solved_as_asked_is_refused_with_the_cause() {
    let closed = block(DVec3::splat(10.0));
    let open = Mesh { triangles: closed.triangles[1..].to_vec(), ..closed.clone() };
    let source = "layout.sources = [{ face = [5, 0, 5], watts = 1 }]";
    for (mesh, text, cause) in [
        (&closed, source, "no steady state, because heat enters the model"),
        (&closed, "", "insulated all round"),
        (&open, source, "not closed, with 3 open edges; for a sheet, set thickness"),
        (&open, "params.body = 'solid'", "is no solid"),
        (&closed, "params.diffusivity = 1", "set diffusivity=auto"),
        (
            &closed,
            "layout.held = [{ centre = [5, 5, 5], radius = 1, temperature = 1 }]",
            "holds no part of the surface",
        ),
        (
            &closed,
            "layout.held = [{ min = [-1, -1, -1], max = [0, 0, 11], temperature = 1 }]",
            "holds no part of the surface",
        ),
        (&closed, "layout.held = [{ face = [5, 0, 0], temperature = 1 }]", "a point on an edge"),
        (&closed, "layout.convection = 5", "convection belongs under [params]"),
        (&closed, "layout.held = [{ face = [5, 0, 5], watts = 1 }]", "takes temperature alone"),
        (&closed, "layout.probes = [{ name = 'a', position = [5, 12, 5] }]", "probe \"a\" lies 2"),
        (&closed, "layout.probes = [{ name = 'max', position = [5, 5, 5] }]", "two results would be called \"max\""),
    ] {
        let error = settle(mesh, &format!("params.cells = 500\n{text}")).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_closed_mesh_is_a_solid_only_with_real_properties_and_never_in_format_1() {
    let body = |text: &str| {
        let harness = build_on(&block(DVec3::ONE), &format!("params.cells = 500\n{text}")).unwrap();
        harness.metrics(&harness.start)["body"].clone()
    };
    assert_eq!(body("params.diffusivity = 1e-4"), "solid");
    assert_eq!(body("params.material = 'copper'\nparams.thickness = 1e-3"), "sheet");
    for text in ["", "format = 1\nparams.diffusivity = 1e-4"] {
        assert_eq!(body(text), "surface", "{text}");
    }
}

#[test]
fn a_click_takes_the_whole_face_and_the_cut_and_the_export_show_the_inside() {
    let mut scene = Scene::built_in("heat-sink", &[&Heat]).unwrap().with(Some(3000), &[("cut", "none")]).unwrap();
    let harness = TestHarness::build(&scene).unwrap();
    let from_below = Ray { origin: Vec3::new(0.1, -5.0, 0.1), direction: Vec3::Y };
    let addition =
        harness.setup.interaction().addition_for_click(ADD_SOURCE, &harness.start, &scene.params, from_below);
    scene.set_layout(addition.unwrap());
    for (key, text) in
        [("sources.heater.watts", "10.4"), ("convection", "0"), ("steady", "false"), ("time_step", "1"), ("cut", "x")]
    {
        scene.set(key, text).unwrap();
    }

    let harness = TestHarness::build(&scene).unwrap();
    let (end, _) = harness.run(&Validation::CPU, Backend::Serial, Goal::steps(3)).unwrap();
    let metrics = harness.metrics(&end);
    let volume = harness.setup.results().volume(&end).unwrap();
    let size = |corners: &[u32; 8]| {
        (volume.corners[corners[7] as usize] - volume.corners[corners[0] as usize]).element_product()
    };
    let boxes = volume.boxes.iter().zip(&volume.fields[0].1).zip(&volume.fields[1].1);
    let total: f64 = boxes.map(|((corners, u), fraction)| size(corners) * f64::from(u * fraction)).sum();
    assert_close(total * 1e-9 * 2702.0 * 903.0, 3.0 * 10.4, 1e-3);

    let mut stepper = harness.stepper(&Validation::CPU, &end, Backend::Serial).unwrap();
    stepper.apply(&Edit::Params(scene.params.clone()));
    let frame = stepper.frame();
    let (Geometry::Mesh(surface), Values::Host(values)) = (&frame.objects[0].geometry, &frame.fields[0]) else {
        panic!()
    };
    let on_cut = &values[harness.setup.results().element_count(&end)..surface.positions.len()];
    assert!(surface.triangles.as_flattened().iter().all(|&vertex| surface.positions[vertex as usize].x < 0.05));
    let is_in_range =
        |u: &f32| (metric(&metrics, "min") - 0.02..metric(&metrics, "max") + 0.02).contains(&f64::from(*u));
    assert!(on_cut.len() > 100 && on_cut.iter().all(is_in_range));
}

/// A sheet of 100 by 40, as two triangles.
fn plate() -> Mesh {
    let corners = [[0.0, 0.0], [100.0, 0.0], [100.0, 40.0], [0.0, 40.0]];
    Mesh { positions: corners.map(|[x, y]| dvec3(x, y, 0.0)).to_vec(), triangles: vec![[0, 1, 2], [0, 2, 3]] }
}

#[test]
fn finer_brings_a_sheet_closer_to_the_exact_fin_and_halves_the_cells_of_a_solid() {
    let coarse_and_fine = |mesh: &Mesh, text: &str| {
        [false, true].map(|finer| settle(mesh, &format!("params.finer = {finer}\n{text}")).unwrap())
    };
    let root = "layout.held = [{ name = 'root', min = [-1, -1, -1], max = [0, 41, 41], temperature = 1 }]";
    // The sheet is 1 mm thick, and cools by a factor of e in 10 mm.
    let sheet = format!("params.thickness = 1e-3\nparams.convection = 1000\n{root}");
    let exact = 200.0 * 40e-6 / 10e-3 * 10f64.tanh();
    let error = |metrics: &Metrics| (metric(metrics, "root_watts") / exact - 1.0).abs();
    let [coarse, fine] = coarse_and_fine(&plate(), &sheet);
    assert_close(metric(&fine, "triangles"), 4.0 * metric(&coarse, "triangles"), 0.0);
    assert!(error(&coarse) < 5e-4 && error(&fine) < 5e-4, "{coarse:?} {fine:?}");

    // A graded mesh has small errors of both signs, so the order of convergence shows only on a regular one.
    let [coarse, fine] = coarse_and_fine(&plate(), &format!("params.refine = false\nparams.subdivide = 5\n{sheet}"));
    assert_close(error(&coarse), 4.0 * error(&fine), 0.05);

    let solid = format!("params.cells = 2000\nparams.convection = 25\n{root}");
    let bar = block(dvec3(40.0, 10.0, 10.0));
    let [coarse, fine] = coarse_and_fine(&bar, &solid);
    assert_close(metric(&fine, "cells"), 8.0 * metric(&coarse, "cells"), 0.3);
    assert_close(metric(&fine, "root_watts"), metric(&coarse, "root_watts"), 2e-3);
}

#[test]
fn a_sheet_gives_the_area_of_a_source_and_none_for_a_held_edge() {
    let text = format!(
        "{ALLOY}params.thickness = 1e-3\nlayout.held = [{{ min = [100, 0, 0], max = [101, 40, 0], temperature = 1 }}]
        layout.sources = [{{ name = 'pad', min = [-5, -5, -5], max = [20, 45, 5], watts = 2 }}]"
    );
    let harness = build_on(&plate(), &text).unwrap();
    let notes = harness.setup.description().input.notes.iter();
    let areas: Vec<&String> = notes.filter(|note| note.starts_with("The area of")).collect();
    assert_eq!(areas, ["The area of source \"pad\" is 800 mm²."]);
}
