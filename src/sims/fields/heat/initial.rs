//! The initial temperatures, and the vertices that are held at theirs (Dirichlet conditions).

use anyhow::{Result, ensure};
use glam::{Vec3, vec3};
use xxhash_rust::xxh3::xxh3_64;

use super::params::{HOLD, INITIAL, INITIAL_TEMPERATURE, Initial};
use super::problem::{Form, Problem};
use crate::columns::ColumnReport;
use crate::formats::vertex_values;
use crate::geometry::{Laplacian, Topology};
use crate::model::{ChoiceOrFile, Params};
use crate::sims::fields::domain::Domain;
use crate::sims::fields::evolving::{FieldData, Paint, split_rounding};
use crate::sims::fields::load;
use crate::sims::fields::params::{REFINE, SPOT_RADIUS};
use crate::sims::fields::spots::{self, DistanceMetric};

/// The weights of red, green and blue in a colour's brightness (ITU-R BT.709).
const LUMA: Vec3 = vec3(0.2126, 0.7152, 0.0722);

pub struct InitialCondition {
    /// The temperature of each vertex, from a file, the colours or `cold`. With `None`, the run starts from hot spots.
    given: Option<Vec<f64>>,
    /// A hash of the values of a file, which stays the same when that is only saved again.
    pub fingerprint: Option<u64>,
    /// The temperature round the spots.
    background: f64,
    /// The centres of the spots where `source` is `auto`. Empty if the run has no spots.
    default_centres: Vec<usize>,
    /// For each vertex, the index of the layout's held region that it belongs to, if any.
    pub holders: Vec<Option<usize>>,
    /// The temperature of each of the layout's held regions.
    held_temperatures: Vec<f64>,
    /// The lowest and the highest temperature. They always differ.
    pub range: [f64; 2],
    /// How a table of values was read.
    pub report: Option<ColumnReport>,
    pub warnings: Vec<String>,
}

/// Whether the initial condition is given at the file's vertices, and so depends on the edges between them.
pub fn is_given_at_vertices(params: &Params) -> bool {
    matches!(params.get(INITIAL), ChoiceOrFile::File(_) | ChoiceOrFile::Choice(Initial::Colours))
}

/// Where the temperatures start from, with `auto` decided.
fn start_of(problem: &Problem) -> ChoiceOrFile<Initial> {
    let params = &problem.scene.params;
    let is_even = problem.is_real_part() || params.get(INITIAL_TEMPERATURE).is_some();
    match params.get(INITIAL) {
        ChoiceOrFile::Choice(Initial::Auto) if is_even && !params.get(HOLD).includes_spots() => {
            ChoiceOrFile::Choice(Initial::Cold)
        }
        ChoiceOrFile::Choice(Initial::Auto) => ChoiceOrFile::Choice(Initial::Spots),
        chosen => chosen,
    }
}

/// Whether the run has spots, to start from or to hold. They need the surface's Laplacian.
pub fn has_spots(problem: &Problem) -> bool {
    start_of(problem) == ChoiceOrFile::Choice(Initial::Spots) || problem.scene.params.get(HOLD).includes_spots()
}

/// The vertices at time 0.
pub struct Start {
    pub temperatures: Vec<f64>,
    /// The vertices that the parameter `hold` keeps fixed.
    pub kept: Vec<usize>,
}

impl InitialCondition {
    /// `surface` is the surface's Laplacian, which must be given if the problem [`has_spots`].
    pub fn new(problem: &Problem, domain: &Domain, surface: Option<&Laplacian>) -> Result<Self> {
        let Problem { scene, layout, .. } = problem;
        let background = scene.params.get(INITIAL_TEMPERATURE).unwrap_or(layout.ambient);
        let repaired = &domain.repaired;
        let mut table = None;
        let given = match start_of(problem) {
            ChoiceOrFile::File(path) => {
                let positions = &repaired.file_positions[..repaired.file_vertex_count];
                let read = table.insert(vertex_values::read(path, positions, &scene.params.mapping())?);
                Some(repaired.interpolate_file_values(&read.values, background))
            }
            ChoiceOrFile::Choice(Initial::Colours) => {
                ensure!(
                    !repaired.file_colours.is_empty(),
                    "{} has no vertex colours to start from",
                    load::surface_name(scene)
                );
                let brightness: Vec<f64> = repaired.file_colours.iter().map(|colour| colour.dot(LUMA).into()).collect();
                Some(repaired.interpolate_file_values(&brightness, background))
            }
            ChoiceOrFile::Choice(Initial::Cold) => Some(vec![background; domain.vertices()]),
            ChoiceOrFile::Choice(Initial::Spots | Initial::Auto) => None,
        };
        if problem.form != Form::Solid
            && let Some(empty) = layout.held.iter().find(|held| held.place.vertices(repaired).is_empty())
        {
            return Err(empty.emptiness(
                scene,
                repaired,
                "vertex",
                "a region between vertices needs a mesh, and refine=true",
            ));
        }

        let held_temperatures: Vec<f64> = layout.held.iter().map(|held| held.value).collect();
        let surroundings = (problem.convection > 0.0).then_some(&layout.ambient);
        let values = given
            .as_deref()
            .unwrap_or(std::slice::from_ref(&background))
            .iter()
            .chain(&held_temperatures)
            .chain(surroundings);
        let [coldest, hottest] =
            values.fold([f64::MAX, f64::MIN], |[low, high], &value| [low.min(value), high.max(value)]);
        // The spots and the brush need something hotter than the rest.
        let hottest = if hottest > coldest { hottest } else { coldest + coldest.abs().max(1.0) };

        let centres = |surface: &Laplacian| {
            spots::farthest_point_centres(
                domain,
                &load::largest_component_mask(&repaired.mesh, &surface.component_labels()),
            )
        };
        let fingerprint = table.as_ref().map(|table| xxh3_64(bytemuck::cast_slice(&table.values)));
        let (report, warnings) = table.map(|table| (Some(table.report), table.warnings)).unwrap_or_default();
        Ok(Self {
            given,
            fingerprint,
            background,
            default_centres: surface.filter(|_| has_spots(problem)).map(centres).unwrap_or_default(),
            holders: layout.holders(repaired),
            held_temperatures,
            range: [coldest, hottest],
            report,
            warnings,
        })
    }

    /// What the brushes paint, in the order of the tools.
    pub fn paints(&self) -> Vec<Paint> {
        let [cold, hot] = self.range.map(|temperature| Paint::unheld(&split_rounding(temperature)));
        vec![hot, cold, Paint { holds: true, ..hot }, Paint { holds: true, ..cold }]
    }

    /// The temperatures with the spots that `params` ask for, before the layout holds any of them.
    pub fn start(&self, domain: &Domain, surface: Option<&Laplacian>, params: &Params) -> Start {
        let profile = |surface: &Laplacian| {
            let centres =
                domain.checked_source(params).map_or_else(|| self.default_centres.clone(), |source| vec![source]);
            let radius = params.get(SPOT_RADIUS) * surface.area().sqrt();
            let is_refined = domain.is_from_file() && params.get(REFINE);
            let metric = if is_refined { DistanceMetric::Euclidean } else { DistanceMetric::AlongEdges };
            spots::spot_profile(domain, surface, &centres, radius, metric)
        };
        let spots = surface.filter(|_| !self.default_centres.is_empty()).map(profile).unwrap_or_default();
        let spot_temperature = |spot: &f32| self.background + f64::from(*spot) * (self.range[1] - self.background);
        let temperatures = self.given.clone().unwrap_or_else(|| spots.iter().map(spot_temperature).collect());

        let hold = params.get(HOLD);
        let mut kept = Vec::new();
        if hold.includes_spots() {
            kept.extend((0..spots.len()).filter(|&vertex| spots[vertex] == 1.0));
        }
        if hold.includes_rim() {
            let mesh = &domain.repaired.mesh;
            kept.extend(Topology::of(mesh).boundary_vertices(mesh).map(|vertex| vertex as usize));
        }
        Start { temperatures, kept }
    }

    /// Each vertex that the layout holds, with its temperature.
    pub fn held(&self) -> impl Iterator<Item = (usize, f64)> {
        self.holders
            .iter()
            .enumerate()
            .filter_map(|(vertex, holder)| Some((vertex, self.held_temperatures[(*holder)?])))
    }

    /// The field of a surface at time 0.
    pub fn surface_data(&self, domain: &Domain, surface: &Laplacian, params: &Params) -> FieldData {
        let Start { mut temperatures, mut kept } = self.start(domain, Some(surface), params);
        for (vertex, temperature) in self.held() {
            temperatures[vertex] = temperature;
            kept.push(vertex);
        }
        FieldData::with_remainders(&temperatures, &kept)
    }
}
