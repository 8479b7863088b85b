//! The temperatures that heat starts from, and the regions that keep theirs.

use anyhow::{Result, bail, ensure};
use glam::{DVec3, Vec3, vec3};
use serde::Deserialize;
use xxhash_rust::xxh3::xxh3_64;

use super::{HOLD, INITIAL};
use crate::formats::vertex_values;
use crate::geometry::{Laplacian, Topology};
use crate::model::{Params, Scene, Value};
use crate::sims::fields::domain::Domain;
use crate::sims::fields::evolving::Sheet;
use crate::sims::fields::params::SPOT_RADIUS;
use crate::sims::fields::{load, spots};

/// The weights of red, green and blue in a colour's brightness (ITU-R BT.709).
const LUMA: Vec3 = vec3(0.2126, 0.7152, 0.0722);
const HOTTEST: f32 = 1e20;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Layout {
    /// The temperature wherever nothing else gives one.
    ambient: f32,
    held: Vec<Region>,
}

/// A ball, a box or a list of vertices, in the file's own units and numbers.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Region {
    temperature: f32,
    centre: Option<[f64; 3]>,
    radius: Option<f64>,
    min: Option<[f64; 3]>,
    max: Option<[f64; 3]>,
    #[serde(default)]
    vertices: Vec<usize>,
}

impl Region {
    /// The mesh's vertices within it.
    fn members(&self, domain: &Domain) -> Result<Vec<usize>> {
        let positions = domain.in_mesh_order(&domain.mended.file_positions).enumerate();
        let within = |is_inside: &dyn Fn(DVec3) -> bool| {
            positions.filter(|(_, position)| is_inside(*position)).map(|(vertex, _)| vertex).collect()
        };
        let members: Vec<usize> = match (self.centre.zip(self.radius), self.min.zip(self.max), self.vertices.as_slice())
        {
            (Some((centre, radius)), None, []) => within(&|position| position.distance(centre.into()) <= radius),
            (None, Some((min, max)), []) => {
                within(&|position| position.cmpge(min.into()).all() && position.cmple(max.into()).all())
            }
            (None, None, listed @ [_, ..]) => {
                let known = &domain.mended.vertex_of_file;
                if let Some(stray) = listed.iter().find(|&&number| number >= known.len()) {
                    bail!("names vertex {stray}, but the mesh has vertices 0 to {}", known.len() - 1);
                }
                listed.iter().filter_map(|&number| Some(known[number]? as usize)).collect()
            }
            _ => bail!("needs one of: centre and radius, min and max, or vertices"),
        };
        ensure!(self.temperature.abs() <= HOTTEST, "needs a temperature within {HOTTEST:e}");
        let [low, high] =
            domain.mended.mesh.extent().map(|corner| (domain.mended.centre + domain.mended.scale * corner).as_vec3());
        ensure!(
            !members.is_empty(),
            "holds no vertex. The model spans {low} to {high} in the file's own units; \
             if the region lies between vertices, raise subdivide"
        );
        Ok(members)
    }
}

pub struct Start {
    /// From a file or the colours. Without them, the spots are the start.
    given: Option<Vec<f32>>,
    /// A hash of the values of a file, which stays the same when that is only saved again.
    pub fingerprint: Option<u64>,
    ambient: f32,
    centres: Vec<usize>,
    held: Vec<(usize, f32)>,
    /// The coldest and the hottest.
    pub range: [f32; 2],
}

impl Start {
    pub fn new(scene: &Scene, domain: &Domain, laplacian: &Laplacian) -> Result<Self> {
        let (Layout { ambient, held: regions }, mended) = (scene.read_layout()?, &domain.mended);
        ensure!(ambient.abs() <= HOTTEST, "{}: ambient must be within {HOTTEST:e}", scene.name);
        let mut fingerprint = None;
        let given = match scene.params.get(&INITIAL) {
            Value::File(path) => {
                let values = vertex_values::read(path.as_ref(), mended.file_vertices)?;
                fingerprint = Some(xxh3_64(bytemuck::cast_slice(&values)));
                Some(mended.spread(&values, ambient))
            }
            Value::Choice("colours") => {
                ensure!(!mended.file_colours.is_empty(), "{} has no vertex colours to start from", load::name(scene));
                Some(
                    mended.spread(
                        &mended.file_colours.iter().map(|colour| colour.dot(LUMA)).collect::<Vec<_>>(),
                        ambient,
                    ),
                )
            }
            Value::Choice("cold") => Some(vec![ambient; domain.vertices()]),
            _ => None,
        };
        let mut held = Vec::new();
        for (region, number) in regions.iter().zip(1..) {
            let members = region
                .members(domain)
                .map_err(|problem| anyhow::anyhow!("{}: held region {number} {problem}", scene.name))?;
            held.extend(members.into_iter().map(|vertex| (vertex, region.temperature)));
        }
        let values = given
            .as_deref()
            .unwrap_or(std::slice::from_ref(&ambient))
            .iter()
            .chain(held.iter().map(|(_, temperature)| temperature));
        let [coldest, hottest] =
            values.fold([f32::MAX, f32::MIN], |[low, high], &value| [low.min(value), high.max(value)]);
        // The spots and the brush need something hotter than the rest.
        let hottest = if hottest > coldest { hottest } else { coldest + coldest.abs().max(1.0) };
        let centres = spots::spread_centres(domain, &load::on_largest_part(&mended.mesh, &laplacian.parts()));
        Ok(Self { given, fingerprint, ambient, centres, held, range: [coldest, hottest] })
    }

    pub fn sheet(&self, domain: &Domain, laplacian: &Laplacian, params: &Params) -> Sheet {
        let centres = domain.source(params).ok().flatten().map_or_else(|| self.centres.clone(), |source| vec![source]);
        let spots =
            spots::along_surface(domain, laplacian, &centres, params.number(&SPOT_RADIUS) * laplacian.area().sqrt());
        let warmed: Vec<f32> = spots.iter().map(|spot| self.ambient + spot * (self.range[1] - self.ambient)).collect();
        let mut sheet = Sheet::free(&[self.given.as_ref().unwrap_or(&warmed)]);
        let (values, free) = (sheet.values.as_flattened_mut(), sheet.free.as_flattened_mut());
        let holds = |what| [Value::Choice(what), Value::Choice("both")].contains(&params.get(&HOLD));
        if holds("spots") {
            (0..spots.len()).filter(|&vertex| spots[vertex] == 1.0).for_each(|vertex| free[vertex] = 0.0);
        }
        if holds("rim") {
            Topology::of(&domain.mended.mesh).rim(&domain.mended.mesh).for_each(|vertex| free[vertex as usize] = 0.0);
        }
        for &(vertex, temperature) in &self.held {
            (values[vertex], free[vertex]) = (temperature, 0.0);
        }
        sheet
    }
}
