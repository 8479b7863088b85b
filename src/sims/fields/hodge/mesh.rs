//! Splits a field of one vector per triangle into gradient, curl and harmonic parts (Polthier and Preuss 2003).
//!
//! The gradients are those of functions on the vertices. The curls are rotated gradients of Crouzeix-Raviart functions
//! on the inner edges. The two are exactly orthogonal on any triangulation, and what they leave is harmonic.

use std::sync::Arc;

use anyhow::{Result, bail};
use glam::{DVec2, DVec3, Vec3};
use serde_json::json;

use super::basis::{Basis, LocalField};
use crate::geometry::{Facet, Mesh, Topology};
use crate::gpu::Gpu;
use crate::model::{
    InputReport, Metrics, PanelInfo, Params, Plot, PlotKind, RunDescription, Scene, SeriesInfo, Span, State, Task,
    ViewInfo,
};
use crate::numerics::Threads;
use crate::numerics::random::uniform_signed;
use crate::sims::fields::domain::Domain;
use crate::sims::fields::load;
use crate::sims::fields::one_shot::{OneShot, Problem, Solution, VertexField, vector_field_info};

const CPU_ONLY_REASON: &str = "parts that are orthogonal to 1e-6 take a direct solver in 64 bits";
const FIELD_STREAM: u32 = 2;

/// Splits tangent fields on one mesh. A field has a vector in each facet's own plane, with x along its first side.
pub struct HodgeDecomposer {
    /// The mesh with its triangles consistently oriented.
    mesh: Mesh,
    facets: Vec<Facet>,
    gradients: Basis,
    curls: Basis,
    /// The dimension of the harmonic fields. It is the first Betti number: twice the genus, and more for holes.
    pub dimension: usize,
    seed: u32,
}

/// Why this surface has no decomposition, and what to try.
fn obstruction(topology: &Topology) -> Option<String> {
    let otherwise = "or points=true to treat it as a cloud";
    let edges = topology.nonmanifold_edges;
    let vertices = topology.nonmanifold_vertices;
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

/// The gradients of the hat functions of the vertices.
fn gradient_basis(facets: &[Facet], vertices: usize) -> Result<Basis> {
    let local_fields = |facet: &Facet| {
        [0, 1, 2]
            .map(|corner| LocalField { index: Some(facet.vertices[corner]), vector: facet.hat_gradients()[corner] })
    };
    Basis::new(facets, facets.iter().map(local_fields).collect(), vertices)
}

/// The gradients of the Crouzeix-Raviart functions of the interior edges, rotated by a right angle.
fn curl_basis(facets: &[Facet], topology: &Topology) -> Result<Basis> {
    let mut interior_edges = 0;
    let mut interior_index = vec![None; topology.is_on_boundary.len()];
    for (index, is_on_boundary) in interior_index.iter_mut().zip(&topology.is_on_boundary) {
        if !is_on_boundary {
            *index = Some(interior_edges);
            interior_edges += 1;
        }
    }

    // The function of an edge is 1 - 2 times the hat function of the corner that faces it.
    let local_fields = |(facet, edges): (&Facet, &[u32; 3])| {
        [0, 1, 2].map(|side| LocalField {
            index: interior_index[edges[side] as usize],
            vector: (-2.0 * facet.hat_gradients()[(side + 2) % 3]).perp(),
        })
    };
    let edges_of_facets = topology.edge_of_side.as_chunks().0;
    Basis::new(facets, facets.iter().zip(edges_of_facets).map(local_fields).collect(), interior_edges as usize)
}

impl HodgeDecomposer {
    pub fn new(mesh: &Mesh, scene: &Scene) -> Result<Self> {
        let topology = Topology::of(mesh);
        if let Some(obstruction) = obstruction(&topology) {
            bail!("{} has no Hodge decomposition: {obstruction}", load::surface_name(scene));
        }
        let mesh = Mesh { positions: mesh.positions.clone(), triangles: topology.oriented(mesh).unwrap_or_default() };
        let topology = Topology::of(&mesh);
        let facets = Facet::of(&mesh);

        let (gradients, curls) =
            rayon::join(|| gradient_basis(&facets, mesh.positions.len()), || curl_basis(&facets, &topology));
        let gradients = gradients?;
        let curls = curls?;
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

    /// The L2 inner product of two fields.
    pub fn inner_product(&self, a: &[DVec2], b: &[DVec2]) -> f64 {
        self.facets.iter().zip(a.iter().zip(b)).map(|(facet, (a, b))| facet.area() * a.dot(*b)).sum()
    }

    /// Each facet's x and y axes in mesh coordinates.
    fn frames(&self) -> impl Iterator<Item = [DVec3; 2]> {
        self.mesh.triangles.iter().map(|&triangle| {
            let [a, b, _] = self.mesh.corners(triangle);
            let along = (b - a).normalize_or_zero();
            [along, self.mesh.area_vector(triangle).normalize_or_zero().cross(along)]
        })
    }

    /// The tangent part of a smooth random field in space: a rotation about the y axis, plus a few plane waves.
    pub fn random_field(&self, seed: u32) -> Vec<DVec2> {
        const WAVES: u32 = 6;
        const WAVENUMBER: f64 = 5.0;
        const WAVE_AMPLITUDE: f64 = 0.5;
        const ROTATION_RATE: f64 = 0.7;
        let random = |wave: u32, which: u32| {
            DVec3::from_array([0, 1, 2].map(|axis| uniform_signed([seed, FIELD_STREAM], [wave, 3 * which + axis])))
        };
        let waves: Vec<[DVec3; 3]> = (0..WAVES).map(|wave| [0, 1, 2].map(|which| random(wave, which))).collect();
        let vector_at = |point: DVec3| {
            let wave = |[direction, wavevector, phase]: &[DVec3; 3]| {
                WAVE_AMPLITUDE * direction * libm::sin(WAVENUMBER * (wavevector.dot(point) + phase.x))
            };
            ROTATION_RATE * DVec3::Y.cross(point) + waves.iter().map(wave).sum::<DVec3>()
        };

        let at_centres = self
            .mesh
            .triangles
            .iter()
            .map(|&triangle| vector_at(self.mesh.corners(triangle).iter().sum::<DVec3>() / 3.0));
        at_centres.zip(self.frames()).map(|(vector, [x, y])| DVec2::new(vector.dot(x), vector.dot(y))).collect()
    }

    /// The mean over the triangles round each vertex, by area.
    fn at_vertices(&self, field: &[DVec2]) -> Vec<Vec3> {
        let mut sums = vec![(DVec3::ZERO, 0.0); self.mesh.positions.len()];
        for ((facet, [x, y]), vector) in self.facets.iter().zip(self.frames()).zip(field) {
            for vertex in facet.vertices {
                let (sum, area) = &mut sums[vertex as usize];
                *sum += facet.area() * (vector.x * x + vector.y * y);
                *area += facet.area();
            }
        }
        sums.into_iter().map(|(sum, area)| (sum / area).as_vec3()).collect()
    }

    /// Each part's fraction of the field's energy, and then the largest inner product of two parts over that energy.
    fn energy_fractions(&self, field: &[DVec2], parts: &[Vec<DVec2>; 3]) -> [f64; 4] {
        let relative_product =
            |a: usize, b: usize| self.inner_product(&parts[a], &parts[b]) / self.inner_product(field, field);
        [
            relative_product(0, 0),
            relative_product(1, 1),
            relative_product(2, 2),
            relative_product(0, 1).abs().max(relative_product(1, 2).abs()).max(relative_product(2, 0).abs()),
        ]
    }
}

impl Problem for HodgeDecomposer {
    fn gpu_unavailable_reason(&self, _: &Gpu) -> Option<String> {
        Some(CPU_ONLY_REASON.to_owned())
    }

    fn solve(&self, _: &Domain, _: &Params, threads: Threads) -> Solution {
        let field = self.random_field(self.seed);
        let parts = self.split(&field, threads);
        let fields =
            threads.map([&field].into_iter().chain(&parts), |field| VertexField::Vectors(self.at_vertices(field)));
        Solution { fields, series_values: self.energy_fractions(&field, &parts).map(|value| value as f32).into() }
    }

    fn metrics(&self, _: &Domain, _: &State, _: &Params) -> Metrics {
        Metrics::from_iter([("harmonic_dimension".into(), json!(self.dimension))])
    }
}

pub fn build(domain: Domain, scene: &Scene, task: &Task) -> Result<OneShot> {
    task.begin("Factorising")?;
    let decomposer = HodgeDecomposer::new(&domain.repaired.mesh, scene)?;
    let field = decomposer.random_field(scene.seed);
    let energy_fractions = decomposer.energy_fractions(&field, &decomposer.split(&field, Threads::Pool))[..3].to_vec();

    let series = [
        ("gradient_share", "Gradient"),
        ("curl_share", "Curl"),
        ("harmonic_share", "Harmonic"),
        ("orthogonality", "Overlap"),
    ];
    let base = domain.description();
    let mut description = RunDescription {
        fields: [("field", "Whole"), ("gradient", "Gradient"), ("curl", "Curl"), ("harmonic", "Harmonic")]
            .map(vector_field_info)
            .into(),
        series: series.map(|(name, label)| SeriesInfo::new(name, label)).into(),
        view: ViewInfo {
            finding: Some(format!("Independent harmonic fields: {}.", decomposer.dimension)),
            ..base.view
        },
        panels: PanelInfo {
            plots: vec![Plot {
                title: "Share of the energy: gradient, curl, harmonic",
                kind: PlotKind::Bars { values: energy_fractions, highlighted: 0, chosen_by: None },
                span: Span::Whole,
            }],
            ..base.panels
        },
        input: InputReport { notes: vec!["The field is random, from the seed.".to_owned()], ..base.input },
        ..base
    };
    description.input.notes.push(format!("It runs on the CPU whatever the backend: {CPU_ONLY_REASON}."));
    Ok(OneShot::new(domain, Arc::new(decomposer), description))
}
