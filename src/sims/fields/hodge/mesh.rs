//! Splitting a field of one vector per triangle into gradient, curl and harmonic parts (Polthier and Preuss 2003).
//!
//! The gradients are those of functions on the vertices. The curls are turned gradients of Crouzeix-Raviart functions
//! on the inner edges. The two are exactly orthogonal on any triangulation, and what they leave is harmonic.

use anyhow::{Result, bail};
use glam::{DVec2, DVec3, Vec3};
use serde_json::json;

use super::vector_field;
use crate::geometry::{Facet, Laplacian, Mesh, Topology};
use crate::model::{Metrics, Outline, Params, Plot, PlotKind, Scene, SeriesInfo, Span, Task};
use crate::numerics::Threads;
use crate::numerics::cholesky::{Cholesky, Pattern};
use crate::numerics::random::signed_unit;
use crate::sims::fields::domain::Domain;
use crate::sims::fields::load;
use crate::sims::fields::one_shot::{Field, OneShot, Problem, Solution};

const ON_THE_CPU: &str = "parts that are orthogonal to 1e-6 take a direct solver in 64 bits";
const FIELD_STREAM: u32 = 2;

/// A field has a vector in each facet's own plane, with x along its first side.
pub struct Decomposer {
    /// Wound all one way.
    mesh: Mesh,
    facets: Vec<Facet>,
    gradients: Basis,
    curls: Basis,
    /// The first Betti number: twice the genus, and more for holes.
    pub dimension: usize,
    seed: u32,
}

/// Fields that are each confined to a few facets, and the solver that projects onto their span.
struct Basis {
    /// For each facet, the three that reach into it, with their vectors there. `None` is one that is left out.
    members: Vec<[(Option<u32>, DVec2); 3]>,
    count: usize,
    /// How many of them are independent.
    rank: usize,
    cholesky: Cholesky,
}

impl Basis {
    /// In each facet the three vectors sum to zero, so their inner products form a Laplacian.
    fn new(facets: &[Facet], members: Vec<[(Option<u32>, DVec2); 3]>, count: usize) -> Result<Self> {
        let (mut edges, mut leaks, mut is_by_rim) = (Vec::new(), vec![0.0; count], vec![false; count]);
        for (facet, three) in facets.iter().zip(&members) {
            for ((first, a), (second, b)) in
                [(0, 1), (1, 2), (2, 0)].map(|(first, second)| (three[first], three[second]))
            {
                let weight = -facet.area() * a.dot(b);
                match (first, second) {
                    (Some(first), Some(second)) => edges.push(([first, second], weight)),
                    (Some(only), None) | (None, Some(only)) => {
                        (leaks[only as usize], is_by_rim[only as usize]) = (leaks[only as usize] + weight, true)
                    }
                    (None, None) => {}
                }
            }
        }
        // A part that reaches no rim is blind to a constant, so one of its members is pinned.
        let laplacian = Laplacian::new(leaks, &edges);
        let parts = laplacian.parts();
        let mut is_pinned: Vec<bool> = parts.iter().zip(0..).map(|(&part, member)| part == member).collect();
        parts
            .iter()
            .zip(is_by_rim)
            .filter(|(_, is_by_rim)| *is_by_rim)
            .for_each(|(&part, _)| is_pinned[part as usize] = false);
        let cholesky =
            Pattern::of(&laplacian)?.factorise(1.0, |row| laplacian.mass[row] + f64::from(is_pinned[row]))?;
        Ok(Self { members, count, rank: is_pinned.iter().filter(|is_pinned| !**is_pinned).count(), cholesky })
    }

    fn project(&self, facets: &[Facet], field: &[DVec2]) -> Vec<DVec2> {
        let mut amounts = vec![0.0; self.count];
        for ((facet, three), vector) in facets.iter().zip(&self.members).zip(field) {
            for (member, direction) in three.iter().filter_map(|&(member, direction)| Some((member?, direction))) {
                amounts[member as usize] += facet.area() * direction.dot(*vector);
            }
        }
        self.cholesky.solve(&mut amounts);
        self.members
            .iter()
            .map(|three| {
                three.iter().filter_map(|&(member, direction)| Some(amounts[member? as usize] * direction)).sum()
            })
            .collect()
    }
}

/// Why this surface has no decomposition, and what to try.
fn objection(topology: &Topology) -> Option<String> {
    let otherwise = "or points=true to treat it as a cloud";
    let (edges, vertices) = (topology.nonmanifold_edges, topology.nonmanifold_vertices);
    if edges + vertices > 0 {
        return Some(format!(
            "it is non-manifold, with {edges} edges that more than two faces share \
             and {vertices} vertices where sheets only touch, \
             so a field has no one tangent plane there. Try weld=false, largest_part=true, {otherwise}"
        ));
    }
    topology.flips.is_none().then(|| {
        format!(
            "it is non-orientable, like a Möbius strip, \
             so a curl has no consistent sense of turning. Cut it open, {otherwise}"
        )
    })
}

impl Decomposer {
    pub fn new(mesh: &Mesh, scene: &Scene) -> Result<Self> {
        let topology = Topology::of(mesh);
        if let Some(objection) = objection(&topology) {
            bail!("{} has no Hodge decomposition: {objection}", load::name(scene));
        }
        let mesh = Mesh { positions: mesh.positions.clone(), triangles: topology.oriented(mesh).unwrap_or_default() };
        let (topology, facets) = (Topology::of(&mesh), Facet::of(&mesh));
        let mut inner_edges = 0;
        let number = |is_on_boundary: &bool| {
            inner_edges += u32::from(!is_on_boundary);
            (!is_on_boundary).then(|| inner_edges - 1)
        };
        let inner: Vec<Option<u32>> = topology.is_on_boundary.iter().map(number).collect();

        let on_vertices =
            |facet: &Facet| [0, 1, 2].map(|corner| (Some(facet.vertices[corner]), facet.hat_gradients()[corner]));
        // The function of an edge is 1 - 2 times the hat of the corner that faces it.
        let on_edges = |(facet, edges): (&Facet, &[u32; 3])| {
            [0, 1, 2].map(|side| (inner[edges[side] as usize], (-2.0 * facet.hat_gradients()[(side + 2) % 3]).perp()))
        };
        let (gradients, curls) = rayon::join(
            || Basis::new(&facets, facets.iter().map(on_vertices).collect(), mesh.positions.len()),
            || {
                Basis::new(
                    &facets,
                    facets.iter().zip(topology.edge_of_side.as_chunks().0).map(on_edges).collect(),
                    inner_edges as usize,
                )
            },
        );
        let (gradients, curls) = (gradients?, curls?);
        Ok(Self {
            dimension: 2 * facets.len() - gradients.rank - curls.rank,
            mesh,
            facets,
            gradients,
            curls,
            seed: scene.seed,
        })
    }

    /// The gradient, curl and harmonic parts.
    pub fn split(&self, field: &[DVec2], threads: Threads) -> [Vec<DVec2>; 3] {
        let mut parts =
            threads.map([&self.gradients, &self.curls].into_iter(), |basis| basis.project(&self.facets, field));
        let harmonic = field
            .iter()
            .zip(&parts[0])
            .zip(&parts[1])
            .map(|((whole, gradient), curl)| whole - gradient - curl)
            .collect();
        [std::mem::take(&mut parts[0]), std::mem::take(&mut parts[1]), harmonic]
    }

    pub fn inner(&self, a: &[DVec2], b: &[DVec2]) -> f64 {
        self.facets.iter().zip(a.iter().zip(b)).map(|(facet, (a, b))| facet.area() * a.dot(*b)).sum()
    }

    /// Each facet's x and y in space.
    fn frames(&self) -> impl Iterator<Item = [DVec3; 2]> {
        self.mesh.triangles.iter().map(|&triangle| {
            let [a, b, _] = self.mesh.corners(triangle);
            let along = (b - a).normalize_or_zero();
            [along, self.mesh.area_vector(triangle).normalize_or_zero().cross(along)]
        })
    }

    /// The tangent part of a random breeze: a turn about the vertical, and a few waves.
    pub fn random_field(&self, seed: u32) -> Vec<DVec2> {
        const WAVES: u32 = 6;
        const WAVENUMBER: f64 = 5.0;
        let random = |wave: u32, which: u32| {
            DVec3::from_array([0, 1, 2].map(|axis| signed_unit([seed, FIELD_STREAM], [wave, 3 * which + axis])))
        };
        let waves: Vec<[DVec3; 3]> = (0..WAVES).map(|wave| [0, 1, 2].map(|which| random(wave, which))).collect();
        let breeze = |point: DVec3| {
            let wave = |[direction, wavevector, phase]: &[DVec3; 3]| {
                0.5 * direction * libm::sin(WAVENUMBER * (wavevector.dot(point) + phase.x))
            };
            0.7 * DVec3::Y.cross(point) + waves.iter().map(wave).sum::<DVec3>()
        };
        let at_centres =
            self.mesh.triangles.iter().map(|&triangle| breeze(self.mesh.corners(triangle).iter().sum::<DVec3>() / 3.0));
        at_centres.zip(self.frames()).map(|(vector, [x, y])| DVec2::new(vector.dot(x), vector.dot(y))).collect()
    }

    /// The mean over the triangles round each vertex, by area.
    fn at_vertices(&self, field: &[DVec2]) -> Vec<Vec3> {
        let mut sums = vec![(DVec3::ZERO, 0.0); self.mesh.positions.len()];
        for ((facet, [x, y]), vector) in self.facets.iter().zip(self.frames()).zip(field) {
            for vertex in facet.vertices {
                let (sum, area) = &mut sums[vertex as usize];
                (*sum, *area) = (*sum + facet.area() * (vector.x * x + vector.y * y), *area + facet.area());
            }
        }
        sums.into_iter().map(|(sum, area)| (sum / area).as_vec3()).collect()
    }

    /// Each part's share of the field's energy, and then the largest inner product of two parts over that energy.
    fn figures(&self, field: &[DVec2], parts: &[Vec<DVec2>; 3]) -> [f64; 4] {
        let share = |a: usize, b: usize| self.inner(&parts[a], &parts[b]) / self.inner(field, field);
        [share(0, 0), share(1, 1), share(2, 2), share(0, 1).abs().max(share(1, 2).abs()).max(share(2, 0).abs())]
    }
}

impl Problem for Decomposer {
    fn solve(&self, _: &Domain, _: &Params, threads: Threads) -> Solution {
        let field = self.random_field(self.seed);
        let parts = self.split(&field, threads);
        let fields = threads.map([&field].into_iter().chain(&parts), |field| Field::Vectors(self.at_vertices(field)));
        Solution { fields, figures: self.figures(&field, &parts).map(|figure| figure as f32).into() }
    }

    fn metrics(&self) -> Metrics {
        Metrics::from_iter([("harmonic_dimension".into(), json!(self.dimension))])
    }
}

pub fn build(domain: Domain, scene: &Scene, task: &Task) -> Result<OneShot> {
    task.begin("Factorising")?;
    let decomposer = Decomposer::new(&domain.mended.mesh, scene)?;
    let field = decomposer.random_field(scene.seed);
    let shares = decomposer.figures(&field, &decomposer.split(&field, Threads::Pool))[..3].to_vec();
    let series = [
        ("gradient_share", "Gradient"),
        ("curl_share", "Curl"),
        ("harmonic_share", "Harmonic"),
        ("orthogonality", "Overlap"),
    ];
    let outline = Outline {
        fields: [("field", "Whole"), ("gradient", "Gradient"), ("curl", "Curl"), ("harmonic", "Harmonic")]
            .map(vector_field)
            .into(),
        series: series.map(|(name, label)| SeriesInfo::new(name, label)).into(),
        plots: vec![Plot {
            title: "Share of the energy: gradient, curl, harmonic",
            kind: PlotKind::Bars { values: shares, highlighted: 0, chosen_by: None },
            span: Span::Whole,
        }],
        finding: Some(format!("Independent harmonic fields: {}.", decomposer.dimension)),
        notes: vec!["The field is random, from the seed.".to_owned()],
        ..domain.outline()
    };
    Ok(OneShot::new(domain, Box::new(decomposer), outline, ON_THE_CPU))
}
