//! The initial temperatures, and the vertices that are held at theirs (Dirichlet conditions).

use anyhow::{Result, ensure};
use glam::{Vec3, vec3};
use xxhash_rust::xxh3::xxh3_64;

use super::layout::Layout;
use super::params::{HOLD, INITIAL, Initial};
use crate::columns::ColumnReport;
use crate::formats::vertex_values;
use crate::geometry::{Laplacian, Topology};
use crate::model::{ChoiceOrFile, Params, Scene};
use crate::sims::fields::domain::Domain;
use crate::sims::fields::evolving::FieldData;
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
    ambient: f64,
    /// The centres of the spots where `source` is `auto`.
    default_centres: Vec<usize>,
    /// Each vertex that the layout holds, with its temperature.
    held: Vec<(usize, f64)>,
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

impl InitialCondition {
    pub fn new(scene: &Scene, layout: &Layout, domain: &Domain, laplacian: &Laplacian) -> Result<Self> {
        let ambient = layout.ambient;
        let repaired = &domain.repaired;
        let mut table = None;
        let given = match scene.params.get(INITIAL) {
            ChoiceOrFile::File(path) => {
                let positions = &repaired.file_positions[..repaired.file_vertex_count];
                let read = table.insert(vertex_values::read(path, positions, &scene.params.mapping())?);
                Some(repaired.interpolate_file_values(&read.values, ambient))
            }
            ChoiceOrFile::Choice(Initial::Colours) => {
                ensure!(
                    !repaired.file_colours.is_empty(),
                    "{} has no vertex colours to start from",
                    load::surface_name(scene)
                );
                let brightness: Vec<f64> = repaired.file_colours.iter().map(|colour| colour.dot(LUMA).into()).collect();
                Some(repaired.interpolate_file_values(&brightness, ambient))
            }
            ChoiceOrFile::Choice(Initial::Cold) => Some(vec![ambient; domain.vertices()]),
            ChoiceOrFile::Choice(Initial::Spots) => None,
        };
        let held = layout.held_vertices(scene, repaired)?;

        let values = given
            .as_deref()
            .unwrap_or(std::slice::from_ref(&ambient))
            .iter()
            .chain(held.iter().map(|(_, temperature)| temperature));
        let [coldest, hottest] =
            values.fold([f64::MAX, f64::MIN], |[low, high], &value| [low.min(value), high.max(value)]);
        // The spots and the brush need something hotter than the rest.
        let hottest = if hottest > coldest { hottest } else { coldest + coldest.abs().max(1.0) };

        let default_centres = spots::farthest_point_centres(
            domain,
            &load::largest_component_mask(&repaired.mesh, &laplacian.component_labels()),
        );
        let fingerprint = table.as_ref().map(|table| xxh3_64(bytemuck::cast_slice(&table.values)));
        let (report, warnings) = table.map(|table| (Some(table.report), table.warnings)).unwrap_or_default();
        Ok(Self { given, fingerprint, ambient, default_centres, held, range: [coldest, hottest], report, warnings })
    }

    /// The field at time 0, with the spots and holds that `params` ask for.
    pub fn data(&self, domain: &Domain, laplacian: &Laplacian, params: &Params) -> FieldData {
        let centres = match domain.checked_source(params) {
            Some(source) => vec![source],
            None => self.default_centres.clone(),
        };
        let radius = params.get(SPOT_RADIUS) * laplacian.area().sqrt();
        let metric = if domain.is_from_file() && params.get(REFINE) {
            DistanceMetric::Euclidean
        } else {
            DistanceMetric::AlongEdges
        };
        let spots = spots::spot_profile(domain, laplacian, &centres, radius, metric);

        let spot_temperature = |spot: &f32| self.ambient + f64::from(*spot) * (self.range[1] - self.ambient);
        let mut temperatures = self.given.clone().unwrap_or_else(|| spots.iter().map(spot_temperature).collect());

        let hold = params.get(HOLD);
        let mut held = Vec::new();
        if hold.includes_spots() {
            held.extend((0..spots.len()).filter(|&vertex| spots[vertex] == 1.0));
        }
        if hold.includes_rim() {
            held.extend(
                Topology::of(&domain.repaired.mesh)
                    .boundary_vertices(&domain.repaired.mesh)
                    .map(|vertex| vertex as usize),
            );
        }
        for &(vertex, temperature) in &self.held {
            temperatures[vertex] = temperature;
            held.push(vertex);
        }
        FieldData::with_remainders(&temperatures, &held)
    }
}
