//! Outlets, which take water away whenever the anchors are set. `water/confine.wgsl` does the same on the GPU.
//!
//! A free outlet takes all that enters its box, as the end of a flume does. One that holds a level is a buffer, in which
//! water under that level has the speed that carries off the inflow, and hydrostatic pressure (Tafuni et al. 2018).

use anyhow::{Context, Result, ensure};
use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Vec3};

use super::bodies::Bodies;
use super::filling::Filling;
use super::lattice::{Dimensions, Lattice};
use super::layout::Outlet;
use crate::model::format_number;

/// A free outlet is at least this many spacings thick, so that no particle passes it by between two chances.
const MIN_THICKNESS: f32 = 1.5;
/// A buffer is at least this many spacings deep. Water leaves it a spacing before the end, out of reach of the rest.
const BUFFER_DEPTH: f32 = 4.0;
/// Water spills out of a buffer this many spacings above its level.
const FREEBOARD: f32 = 0.25;
/// The level of a free outlet, and how far a box that meets a wall reaches beyond it.
const FAR: f32 = 1e4;

/// An outlet as a step sees it. `water/types.wgsl` declares the same layout.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct OutletBox {
    pub low: Vec3,
    /// The height of the surface that is held.
    pub level: f32,
    pub high: Vec3,
    /// Water in the box leaves if it is above this height.
    pub spill_height: f32,
    /// The direction of the outflow.
    pub normal: Vec3,
    /// Water in the box leaves if it is further than this along `normal`.
    pub end: f32,
    /// The velocity of the water in a buffer.
    pub velocity: Vec3,
    pub padding: u32,
}

impl OutletBox {
    #[inline(always)]
    fn contains(&self, point: Vec3) -> bool {
        point.cmpge(self.low).all() && point.cmple(self.high).all()
    }

    /// Whether water at `point` is part of the outlet's buffer.
    #[inline(always)]
    pub fn holds(&self, point: Vec3) -> bool {
        self.contains(point) && point.y <= self.spill_height
    }

    /// Whether water at `point` leaves the tank.
    pub fn drains(&self, point: Vec3) -> bool {
        self.contains(point) && (point.y > self.spill_height || point.dot(self.normal) > self.end)
    }
}

/// What the outlets are placed among.
pub struct Surroundings<'a> {
    pub dimensions: &'a Dimensions,
    pub lattice: &'a Lattice,
    pub bodies: &'a Bodies,
    pub filling: &'a Filling,
    /// What all the inlets bring, in m³/s.
    pub inflow: f64,
}

/// Places the layout's `outlets`, and adds a note for each that holds a level.
pub fn place(outlets: &[Outlet], around: &Surroundings, notes: &mut Vec<String>) -> Result<Vec<OutletBox>> {
    let mut boxes = Vec::new();
    let mut held_area = 0.0;
    for (index, outlet) in outlets.iter().enumerate() {
        let label = Outlet::label(index);
        let mut placed = free_box(outlet, around, &label)?;
        let level = match outlet.level {
            Some(level) => Some(level as f32).filter(|level| *level > 0.0),
            None => starting_level(&placed, around),
        };
        if let Some(level) = level {
            let (axis, sign) = side_wall_of(&placed, around.lattice)
                .with_context(|| format!("{label} holds a level, so it must lie against one side wall of the tank"))?;
            held_area += hold(&mut placed, level, axis, sign, around);
            notes.push(format!("{label} holds the water at a level of {} m", format_number(level.into())));
        } else {
            notes.push(format!("{label} lets the water fall out freely"));
        }
        boxes.push(placed);
    }

    for placed in &mut boxes {
        placed.velocity = placed.normal * (around.inflow / held_area.max(f64::MIN_POSITIVE)).min(FAR.into()) as f32;
    }
    Ok(boxes)
}

/// The outlet as a free one: thick enough, and continued through any wall that it meets.
fn free_box(outlet: &Outlet, around: &Surroundings, label: &str) -> Result<OutletBox> {
    let lattice = around.lattice;
    let spacing = lattice.spacing as f32;
    let tank_size = lattice.tank_size();
    let requested_size = around.dimensions.tank_size.as_vec3();
    let [min, max] = [outlet.min, outlet.max].map(|corner| DVec3::from_array(corner).as_vec3());
    ensure!(min.cmple(requested_size).all() && max.min_element() >= 0.0, "{label} lies outside the tank");

    let meets_low_wall = min.cmplt(Vec3::splat(spacing / 2.0));
    let meets_high_wall = max.cmpgt(requested_size - spacing / 2.0);
    let thickness = Vec3::splat(MIN_THICKNESS * spacing);
    let growth = (thickness - (max - min)).max(Vec3::ZERO) / 2.0;
    let min = Vec3::select(meets_low_wall, Vec3::splat(-FAR), (min - growth).min(tank_size - thickness));
    let max = Vec3::select(meets_high_wall, Vec3::splat(FAR), (max + growth).max(thickness));

    let has_room = lattice.sites_between([min, max]).any(|site| around.bodies.is_clear(lattice, site));
    ensure!(has_room, "{label} has no room: it lies inside an obstacle");
    Ok(OutletBox { low: min, high: max, level: -FAR, spill_height: -FAR, ..OutletBox::zeroed() })
}

/// The axis and the outward sign of the side wall that the box lies against. In a corner, it is the one that the box is
/// thinner towards.
fn side_wall_of(placed: &OutletBox, lattice: &Lattice) -> Option<(usize, f32)> {
    let size = placed.high.min(lattice.tank_size()) - placed.low.max(Vec3::ZERO);
    let meets_one_wall = |axis: &usize| (placed.low[*axis] == -FAR) != (placed.high[*axis] == FAR);
    let axis = [0, 2].into_iter().filter(meets_one_wall).min_by(|a, b| size[*a].total_cmp(&size[*b]))?;
    Some((axis, if placed.high[axis] == FAR { 1.0 } else { -1.0 }))
}

/// The level of a channel: that of the water in the box at the start, if there is an inflow to hold it with, and the box
/// lies against a side wall and reaches the surface.
fn starting_level(placed: &OutletBox, around: &Surroundings) -> Option<f32> {
    side_wall_of(placed, around.lattice).filter(|_| around.inflow > 0.0)?;
    let in_box = around.lattice.sites_between([placed.low, placed.high]);
    let mut wet =
        in_box.filter(|&site| placed.contains(around.lattice.centre_of(site)) && around.filling.contains(site));
    let level = around.filling.surface_above(wet.next()?);
    (level <= placed.high.y + around.lattice.spacing as f32 / 2.0).then_some(level)
}

/// Makes the outlet a buffer that holds `level`. Returns the area in m² that the water leaves through.
fn hold(placed: &mut OutletBox, level: f32, axis: usize, sign: f32, around: &Surroundings) -> f64 {
    let lattice = around.lattice;
    let spacing = lattice.spacing as f32;
    let depth = BUFFER_DEPTH * spacing;
    let entrance = if sign > 0.0 {
        placed.low[axis] = placed.low[axis].min(lattice.tank_size()[axis] - depth);
        placed.low[axis]
    } else {
        placed.high[axis] = placed.high[axis].max(depth);
        placed.high[axis]
    };
    placed.level = level;
    placed.spill_height = level + FREEBOARD * spacing;
    placed.normal[axis] = sign;
    placed.end = sign * entrance + depth - spacing;

    let [mut low, mut high] = [placed.low, placed.high];
    low[axis] = entrance;
    high[axis] = entrance;
    let mut area = 0.0;
    for site in lattice.sites_between([low, high]).filter(|&site| around.bodies.is_clear(lattice, site)) {
        let centre = lattice.centre_of(site);
        let overlap = (centre + spacing / 2.0).min(high.with_y(level)) - (centre - spacing / 2.0).max(low);
        area += f64::from(overlap.y.max(0.0) * overlap[2 - axis].max(0.0));
    }
    area
}
