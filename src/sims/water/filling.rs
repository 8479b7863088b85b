//! Which sites of the lattice hold water at the start.

use anyhow::{Result, ensure};
use glam::{DVec3, IVec3, UVec3, Vec3};

use super::lattice::{Lattice, sites_in_box};
use super::layout::{Fill, Layout, Water};
use super::meshes::{MeshLoader, describe_extent, describe_point};
use crate::geometry::{DistanceField, Faces, Mesh};

/// A shape's volume is found on a grid of about this many cells.
const VOLUME_CELLS: f64 = 1e5;
/// A shape may reach this fraction of its size behind a wall, which allows for rounding in its file.
const OVERHANG_TOLERANCE: f64 = 1e-4;
const STEPS: [IVec3; 6] = [IVec3::X, IVec3::NEG_X, IVec3::Y, IVec3::NEG_Y, IVec3::Z, IVec3::NEG_Z];

/// An entry of water that takes a mesh's shape.
pub struct WaterShape {
    pub mesh: Mesh,
    /// In m³.
    pub volume: f64,
}

impl WaterShape {
    /// Loads those entries of the layout's water that are meshes.
    pub fn load_all(layout: &Layout, loader: &mut MeshLoader) -> Result<Vec<Self>> {
        let mut shapes = Vec::new();
        for (index, water) in layout.water.iter().enumerate() {
            let Some(Fill::Mesh(keys)) = water.fill() else { continue };
            let label = Water::label(index);
            let mesh = loader.load(keys, &label)?.mesh;
            let [low, high] = mesh.bounding_box();
            let size = high - low;
            let is_inside = low.min_element() >= -OVERHANG_TOLERANCE * size.max_element();
            ensure!(is_inside, "{label} reaches outside the tank: it lies {}", describe_extent(&mesh));

            let cell = libm::cbrt(size.max(DVec3::splat(0.01 * size.max_element())).element_product() / VOLUME_CELLS);
            let inside = inside_of(&mesh, cell as f32).distances.iter().filter(|distance| **distance < 0.0).count();
            ensure!(inside > 0, "{label} encloses nothing; its mesh must be closed");
            shapes.push(Self { mesh, volume: inside as f64 * cell.powi(3) });
        }
        Ok(shapes)
    }
}

/// The distance field of all that `mesh` encloses, with nodes `cell` apart.
fn inside_of(mesh: &Mesh, cell: f32) -> DistanceField {
    let [low, high] = mesh.bounding_box().map(|corner| corner.as_vec3());
    let faces = Faces { triangles: &mesh.triangle_corners(), is_shell: &vec![false; mesh.triangles.len()] };
    DistanceField::bake(faces, [low - 1.5 * cell, high + 1.5 * cell], cell, 0.0, &|| false).unwrap_or_default()
}

/// Some of the sites of a box.
struct SiteSet {
    first: UVec3,
    end: UVec3,
    /// A flag for each site, in the order of [`sites_in_box`]. `None` stands for all of them.
    flags: Option<Vec<bool>>,
}

impl SiteSet {
    fn index(&self, site: UVec3) -> Option<usize> {
        let is_in_box = site.cmpge(self.first).all() && site.cmplt(self.end).all();
        let size = (self.end - self.first).as_usizevec3();
        let offset = site.wrapping_sub(self.first).as_usizevec3();
        is_in_box.then(|| (offset.y * size.z + offset.z) * size.x + offset.x)
    }

    fn contains(&self, site: UVec3) -> bool {
        self.index(site).is_some_and(|index| self.flags.as_ref().is_none_or(|flags| flags[index]))
    }

    fn sites(&self) -> impl Iterator<Item = UVec3> {
        sites_in_box(self.first, self.end).filter(|&site| self.contains(site))
    }

    /// Those of the box's sites for which `keeps` holds.
    fn filtered(&self, keeps: impl Fn(UVec3) -> bool) -> Self {
        let flags = sites_in_box(self.first, self.end).map(|site| self.contains(site) && keeps(site)).collect();
        Self { flags: Some(flags), ..*self }
    }

    /// Those of the sites that can be reached from one of `seeds` through sites that are `is_open`.
    fn reached_from(&self, mut seeds: Vec<UVec3>, is_open: impl Fn(UVec3) -> bool) -> Self {
        let mut is_reached = vec![false; (self.end - self.first).as_usizevec3().element_product()];
        while let Some(site) = seeds.pop() {
            if let Some(index) = self.index(site)
                && !is_reached[index]
                && self.contains(site)
                && is_open(site)
            {
                is_reached[index] = true;
                seeds.extend(STEPS.map(|step| site.wrapping_add_signed(step)));
            }
        }
        Self { flags: Some(is_reached), ..*self }
    }
}

/// One entry of water on the lattice. Its sites may include some that obstacles take.
struct Region {
    sites: SiteSet,
    /// Whether the region's top is that of its box, as it is for a block or a level.
    has_flat_top: bool,
    velocity: Vec3,
}

/// One site that holds water at the start.
pub struct WaterSite {
    pub site: UVec3,
    /// The height of the water's surface above the site, in metres.
    pub surface_height: f32,
    pub velocity: Vec3,
}

/// What the water has to keep out of.
pub struct Surroundings<'a> {
    /// Whether water can stand at a site.
    pub is_open: &'a dyn Fn(UVec3) -> bool,
    /// Whether a site is clear of the obstacles, which are all that stops water from spreading to a level.
    pub is_clear: &'a dyn Fn(UVec3) -> bool,
    /// The box round each free body that is hollow, such as an open hull.
    pub hulls: Vec<[Vec3; 2]>,
}

pub struct Filling {
    regions: Vec<Region>,
    spacing: f64,
}

impl Filling {
    pub fn new(layout: &Layout, shapes: &[WaterShape], lattice: &Lattice, around: &Surroundings) -> Result<Self> {
        let mut shapes = shapes.iter();
        let mut regions = Vec::new();
        for (index, &[first, end]) in lattice.blocks.iter().enumerate() {
            let water = layout.water.get(index);
            let mut sites = SiteSet { first: first.as_uvec3(), end: end.as_uvec3(), flags: None };
            let mut has_flat_top = true;
            match water.and_then(Water::fill) {
                Some(Fill::Level { from, .. }) => sites = fill_to_level(&sites, from, index, lattice, around)?,
                Some(Fill::Mesh(_)) if let Some(shape) = shapes.next() => {
                    let inside = inside_of(&shape.mesh, lattice.spacing as f32);
                    sites = sites.filtered(|site| inside.distance(lattice.centre_of(site)) < 0.0);
                    has_flat_top = false;
                }
                _ => {}
            }
            for &hull in &around.hulls {
                sites = bail_out(sites, hull, lattice, around);
            }

            let velocity = water.map_or(Vec3::ZERO, |water| DVec3::from_array(water.velocity).as_vec3());
            regions.push(Region { sites, has_flat_top, velocity });
        }
        Ok(Self { regions, spacing: lattice.spacing })
    }

    /// Each site of the water once, including those that obstacles take.
    pub fn sites(&self) -> impl Iterator<Item = WaterSite> {
        self.regions.iter().enumerate().flat_map(move |(index, region)| {
            let is_new = move |site: &UVec3| !self.regions[..index].iter().any(|earlier| earlier.sites.contains(*site));
            let describe =
                move |site| WaterSite { site, surface_height: self.surface_above(site), velocity: region.velocity };
            region.sites.sites().filter(is_new).map(describe)
        })
    }

    /// The index of each entry of water that has no site for which `is_open` holds.
    pub fn empty_entries(&self, is_open: impl Fn(UVec3) -> bool) -> impl Iterator<Item = usize> {
        (0..self.regions.len()).filter(move |&index| !self.regions[index].sites.sites().any(&is_open))
    }

    pub fn contains(&self, site: UVec3) -> bool {
        self.regions.iter().any(|region| region.sites.contains(site))
    }

    /// The height in metres of the first dry layer from `site` up. Blocks that stand on each other are one column.
    pub fn surface_above(&self, mut site: UVec3) -> f32 {
        while let Some(region) = self.regions.iter().find(|region| region.sites.contains(site)) {
            site.y = if region.has_flat_top { region.sites.end.y } else { site.y + 1 };
        }
        (f64::from(site.y) * self.spacing) as f32
    }
}

/// The sites of `under_level` that water reaches `from` a point, or else from the highest clear sites of the tank.
fn fill_to_level(
    under_level: &SiteSet,
    from: Option<[f64; 3]>,
    index: usize,
    lattice: &Lattice,
    around: &Surroundings,
) -> Result<SiteSet> {
    if let Some(from) = from.map(DVec3::from_array) {
        let seed = lattice.site_at(from.as_vec3()).min(under_level.end - 1);
        let is_in_tank = from.min_element() >= 0.0 && (from / lattice.spacing).cmple(lattice.tank_sites + 1.0).all();
        ensure!(
            is_in_tank && (around.is_clear)(seed),
            "{} is filled from {}, which is inside an obstacle or outside the tank",
            Water::label(index),
            describe_point(from)
        );
        return Ok(under_level.reached_from(vec![seed], around.is_clear));
    }

    let tank = SiteSet { first: UVec3::ZERO, end: lattice.tank_sites.as_uvec3(), flags: None };
    let clear_layer = |y: u32| {
        let layer = sites_in_box(y * UVec3::Y, tank.end.with_y(y + 1));
        Some(layer.filter(|&site| (around.is_clear)(site)).collect::<Vec<_>>()).filter(|sites| !sites.is_empty())
    };
    let reached = tank.reached_from((0..tank.end.y).rev().find_map(clear_layer).unwrap_or_default(), around.is_clear);
    Ok(under_level.filtered(|site| reached.contains(site)))
}

/// Takes out of `sites` the water that a `hull` cuts off from the rest, so that a boat starts dry.
/// Water that lies wholly within the hull's box is its cargo, and stays.
fn bail_out(sites: SiteSet, [low, high]: [Vec3; 2], lattice: &Lattice, around: &Surroundings) -> SiteSet {
    let is_outside = |site: &UVec3| lattice.centre_of(*site).clamp(low, high) != lattice.centre_of(*site);
    let outside: Vec<UVec3> = sites.sites().filter(is_outside).collect();
    if outside.is_empty() {
        return sites;
    }
    sites.reached_from(outside, |site| is_outside(&site) || (around.is_open)(site))
}

#[cfg(test)]
mod tests {
    use glam::uvec3;

    use super::*;

    #[test]
    fn stacked_blocks_share_one_surface() {
        let block = |bottom: u32, top: u32| Region {
            sites: SiteSet { first: uvec3(0, bottom, 0), end: uvec3(1, top, 1), flags: None },
            has_flat_top: true,
            velocity: Vec3::ZERO,
        };
        let filling = Filling { regions: vec![block(0, 1), block(1, 2), block(3, 4)], spacing: 0.5 };
        assert_eq!(filling.sites().map(|site| site.surface_height).collect::<Vec<_>>(), [1.0, 1.0, 2.0]);
    }
}
