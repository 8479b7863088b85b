//! Distance along the surface, by the heat method (Crane, Weischedel and Wardetzky 2013) on the tufted cover.
//!
//! Heat flows from the source for a moment, and the distance is the function whose gradient best points against it.
//! Both systems are factorised once, so a new source costs two solves.

use std::collections::VecDeque;

use anyhow::Result;
use glam::DVec3;

use super::domain::Domain;
use super::one_shot::{Field, OneShot, Problem, Solution};
use super::params::{NEIGHBOURS, POINTS, REFINE, SHAPE, SOURCE, SOURCE_TOOL, with_loading};
use super::rig::{field_rig, positions, solve};
use super::{load, simulation, spots};
use crate::geometry::{Cover, Facet, Laplacian};
use crate::model::{
    Cancelled, Case, Check, FieldInfo, FieldKind, Lab, Outline, ParamSpec, Params, Place, Scene, SeriesInfo,
    SimulationInfo, Task, Tool, metric,
};
use crate::numerics::Threads;
use crate::numerics::cholesky::{Cholesky, Pattern};
use crate::select::Backend;

/// Heat falls by e over `sqrt(t)`. Spanning the surface in no more than so many of those keeps it within `f64`.
const MOST_DECAYS: f64 = 500.0;
/// The heat method's error falls only in step with the edges. With so many along a side it is about 1%.
const EDGES_PER_SIDE: f64 = 80.0;
const FACETS_PER_CHUNK: usize = 1 << 14;
const ON_THE_CPU: &str = "the heat falls below 1e-49 far from the source, which takes a direct solver in 64 bits";

static PARAMS: [ParamSpec; 17] =
    with_loading(&[SHAPE, ParamSpec { place: Place::Main, ..SOURCE }, POINTS, NEIGHBOURS, REFINE]);

static INFO: SimulationInfo = SimulationInfo {
    name: "geodesic",
    params: &PARAMS,
    tools: &[Tool { is_default: true, ..SOURCE_TOOL }],
    comparison_steps: 3,
    cases: &[Case::new("geodesic", validate)],
    ..super::INFO
};

simulation!(Geodesic, INFO, |_| 3000.0, build);

struct Distances {
    cover: Cover,
    parts: Vec<u32>,
    heat: Cholesky,
    poisson: Cholesky,
    usual_source: usize,
}

fn build(scene: &Scene, task: &Task) -> Result<OneShot> {
    let mended = load::load_refined(scene, EDGES_PER_SIDE, task)?;
    task.begin("Building the Laplacian")?;
    let cover =
        Cover::delaunay(&mended.mesh, scene.params.number(&NEIGHBOURS) as usize, &task.progress()).ok_or(Cancelled)?;
    let laplacian = cover.laplacian(&mended.mesh.positions);
    task.begin("Ordering")?;
    let (pattern, parts) = (Pattern::of(&laplacian)?, laplacian.parts());
    let mean_edge =
        cover.facets().flat_map(|facet| facet.lengths).sum::<f64>() / (3 * cover.facets().len()).max(1) as f64;
    let t = mean_edge.max(diameter_bound(&laplacian, &mended.mesh.positions) / MOST_DECAYS).powi(2);
    task.begin("Factorising")?;
    let (heat, poisson) =
        rayon::join(|| pattern.factorise(t, |row| laplacian.mass[row]), || pattern.factorise_pinned(&parts));
    task.begin("Shading")?;
    let domain = Domain::new(mended, scene);

    // A file's first vertex is a source that its user can name; a built-in shape's faces the viewer.
    let is_allowed = load::on_largest_part(&domain.mended.mesh, &parts);
    let first =
        domain.mended.vertex_of_file.iter().flatten().map(|&vertex| vertex as usize).find(|&vertex| is_allowed[vertex]);
    let usual_source =
        first.filter(|_| domain.is_from_file()).unwrap_or_else(|| spots::spread_centres(&domain, &is_allowed)[0]);
    let outline = Outline {
        fields: vec![FieldInfo {
            name: "distance",
            label: "Distance",
            unit: "",
            kind: FieldKind::Sequential,
            range: [0.0, domain.mended.scale as f32],
        }],
        series: vec![SeriesInfo::new("max_distance", "Furthest")],
        shows_isolines: true,
        notes: vec![format!(
            "With auto, the source is vertex {}. Other parts have no distance.",
            domain.mended.file_of_vertex[usual_source]
        )],
        ..domain.outline()
    };
    Ok(OneShot::new(
        domain,
        Box::new(Distances { cover, parts, heat: heat?, poisson: poisson?, usual_source }),
        outline,
        ON_THE_CPU,
    ))
}

/// Twice the longest path in a breadth-first tree of each part.
fn diameter_bound(laplacian: &Laplacian, positions: &[DVec3]) -> f64 {
    let (mut paths, mut queue) = (vec![f64::NAN; positions.len()], VecDeque::new());
    for root in 0..positions.len() {
        if paths[root].is_nan() {
            paths[root] = 0.0;
            queue.push_back(root);
        }
        while let Some(vertex) = queue.pop_front() {
            for other in laplacian.row(vertex).iter().map(|entry| entry.0 as usize) {
                if paths[other].is_nan() {
                    paths[other] = paths[vertex] + positions[vertex].distance(positions[other]);
                    queue.push_back(other);
                }
            }
        }
    }
    2.0 * paths.into_iter().fold(0.0, f64::max)
}

/// What a facet adds to each of its vertices in the divergence of the unit field that runs down the heat.
fn divergence(facet: &Facet, heat: &[f64]) -> [f64; 3] {
    let [first, second, third] = facet.vertices.map(|vertex| heat[vertex as usize]);
    // Scaled first, since squares of the heat would underflow.
    let (hats, scale) = (facet.hat_gradients(), (second - first).abs().max((third - first).abs()));
    let downhill = -((second - first) / scale * hats[1] + (third - first) / scale * hats[2]).normalize_or_zero();
    hats.map(|hat| facet.area() * hat.dot(downhill))
}

impl Problem for Distances {
    fn solve(&self, domain: &Domain, params: &Params, threads: Threads) -> Solution {
        let source = domain.source(params).ok().flatten().unwrap_or(self.usual_source);
        let mut heat = vec![0.0; domain.vertices()];
        heat[source] = 1.0;
        self.heat.solve(&mut heat);

        let chunks = (0..self.cover.facets().len()).step_by(FACETS_PER_CHUNK);
        let in_chunk = |first| {
            self.cover
                .facets_from(first)
                .take(FACETS_PER_CHUNK)
                .map(|facet| divergence(&facet, &heat))
                .collect::<Vec<_>>()
        };
        let mut distances = vec![0.0; heat.len()];
        for (facet, shares) in self.cover.facets().zip(threads.map(chunks, in_chunk).into_iter().flatten()) {
            facet
                .vertices
                .into_iter()
                .zip(shares)
                .for_each(|(vertex, share)| distances[vertex as usize] += share / self.cover.sheets);
        }
        for [from, to] in self.cover.ties.iter().map(|tie| tie.map(|vertex| vertex as usize)) {
            let length = domain.mended.mesh.positions[from].distance(domain.mended.mesh.positions[to]);
            let share = Cover::TIE_WEIGHT * length.copysign(heat[to] - heat[from]);
            (distances[from], distances[to]) = (distances[from] + share, distances[to] - share);
        }
        self.poisson.solve(&mut distances);

        let in_file_units = |(distance, part): (&f64, &u32)| {
            if *part == self.parts[source] {
                ((distance - distances[source]).max(0.0) * domain.mended.scale) as f32
            } else {
                f32::NAN
            }
        };
        let distances: Vec<f32> = distances.iter().zip(&self.parts).map(in_file_units).collect();
        Solution {
            figures: vec![distances.iter().copied().fold(0.0, f32::max)],
            fields: vec![Field::Scalars(distances)],
        }
    }
}

/// On the unit sphere, the distance is the angle.
fn validate(_: &Lab) -> Result<Vec<Check>> {
    const SIZE: u64 = 6000;
    let mut checks = Vec::new();
    for (points, name, tolerance) in [("false", "sphere", 0.02), ("true", "sphere of random points", 0.05)] {
        let rig = field_rig(&Geodesic, SIZE, &[("shape", "sphere"), ("source", "0"), ("points", points)])?;
        let ((state, metrics), positions) = (solve(&rig)?, positions(&rig));
        let errors = positions
            .iter()
            .zip(state.array::<f32>("distance"))
            .map(|(position, &found)| (f64::from(found) - position.angle_between(positions[0])).abs());
        let errors = [
            ("largest error", errors.max_by(f64::total_cmp).unwrap_or(f64::NAN)),
            ("error in the furthest", metric(&metrics, "max_distance") - std::f64::consts::PI),
        ];
        for (what, error) in errors {
            checks.push(Check::error(
                &format!("{name}, {what}, over pi"),
                Backend::Parallel,
                error / std::f64::consts::PI,
                tolerance,
                "great circles",
            ));
        }
    }
    Ok(checks)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Rig;
    use crate::sims::fields::rig::field_scene;

    #[test]
    fn distances_on_a_sphere_are_its_great_circles() {
        Lab::CPU.assert_passes(validate);
    }

    #[test]
    fn distances_hold_along_curves_across_scan_lines_and_beside_a_stray_point() {
        let scanned = |lines: u32, each: u32| -> Vec<[f64; 2]> {
            (0..=lines)
                .flat_map(|line| {
                    (0..=each).map(move |step| [f64::from(step) / f64::from(each), f64::from(line) / f64::from(lines)])
                })
                .collect()
        };
        let circle =
            (0..400).map(|step| glam::DVec2::from_angle(std::f64::consts::TAU * f64::from(step) / 400.0).to_array());
        let cases = [
            ((0..=300).map(|x| [f64::from(x), 0.0]).collect(), 300.0),
            (circle.collect(), std::f64::consts::PI),
            (scanned(20, 500), 2f64.sqrt()),
            (scanned(20, 280), 2f64.sqrt()),
            ([scanned(40, 40), vec![[-9999.0; 2]]].concat(), 2f64.sqrt()),
        ];
        let file = tempfile::Builder::new().suffix(".xyz").tempfile().unwrap();
        for (points, expected) in cases {
            std::fs::write(&file, points.iter().map(|[x, y]| format!("{x} {y} 0\n")).collect::<String>()).unwrap();
            let mut scene = field_scene(&Geodesic, 100, &[]).unwrap();
            scene.set_input(file.path()).unwrap();
            let found = metric(&solve(&Rig::build(&scene).unwrap()).unwrap().1, "max_distance");
            assert!((found / expected - 1.0).abs() < 0.04, "{} points: {found}", points.len());
        }
    }

    #[test]
    fn a_strip_thousands_of_edges_long_does_not_underflow_and_another_part_has_no_distance() {
        let folder = tempfile::tempdir().unwrap();
        let vertices = (0..=3000).map(|x| format!("v {x} 0 0\nv {x} 1 0\n"));
        let faces = (0..3000).map(|x| format!("f {} {} {} {}\n", 2 * x + 1, 2 * x + 3, 2 * x + 4, 2 * x + 2));
        let text = vertices.chain(faces).collect::<String>() + "v 0 5 0\nv 1 5 0\nv 0 6 0\nf -1 -2 -3";
        std::fs::write(folder.path().join("strip.obj"), text).unwrap();
        let mut scene = field_scene(&Geodesic, 100, &[]).unwrap();
        scene.set_input(&folder.path().join("strip.obj")).unwrap();
        let (state, metrics) = solve(&Rig::build(&scene).unwrap()).unwrap();
        assert!((metric(&metrics, "max_distance") / 3000.0 - 1.0).abs() < 1e-3, "{metrics:?}");
        assert!(state.array::<f32>("distance").last().unwrap().is_nan());
    }
}
