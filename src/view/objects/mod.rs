//! One file for each kind of object, named like its shader in `shaders/view/`.
//!
//! Each has an `add` function, which gets the object's data onto the device through an [`ObjectContext`] and adds the
//! object's draws to the [`Passes`]. A new kind needs such a file, a shader, and a line in [`add_object`].

mod arrows;
mod bars;
mod cloud;
mod context;
mod glow;
mod links;
mod liquid;
mod matter;
mod solid;
mod spheres;
mod surface;
mod tank;

use anyhow::Result;
pub(super) use context::ObjectCache;
use context::ObjectContext;

use super::Shot;
use super::passes::Passes;
use super::targets::Targets;
use crate::gpu::Gpu;
use crate::model::{Geometry, PointMaterial};

/// Uploads what has changed in the shot's objects, and returns their draws.
pub(super) fn add_objects(gpu: &Gpu, shot: &Shot, targets: &Targets, cache: &mut ObjectCache) -> Result<Passes> {
    let mut passes = Passes::default();
    cache.resize(gpu, shot.frame.objects.len());
    for (index, object) in shot.frame.objects.iter().enumerate() {
        let mut context = ObjectContext::new(gpu, shot, targets, cache, index);
        add_object(&object.geometry, &mut context, &mut passes)?;
        context.finish();
    }
    cache.release_unused();
    Ok(passes)
}

fn add_object(geometry: &Geometry, context: &mut ObjectContext, passes: &mut Passes) -> Result<()> {
    match geometry {
        Geometry::Points(points, PointMaterial::Spheres) => spheres::add(points, context, passes),
        Geometry::Points(points, PointMaterial::Liquid(liquid)) => liquid::add(points, liquid, context, passes),
        Geometry::Points(points, PointMaterial::Glow) => glow::add(points, context, passes),
        Geometry::Points(points, PointMaterial::Cloud) => cloud::add(points, context, passes),
        Geometry::Points(points, PointMaterial::Matter(matter)) => matter::add(points, matter, context, passes),
        Geometry::Mesh(mesh) => surface::add(mesh, context, passes),
        Geometry::Solid(mesh) => solid::add(mesh, context, passes),
        Geometry::Bars(bars) => bars::add(bars, context, passes),
        Geometry::Arrows(arrows) => arrows::add(arrows, context, passes),
        Geometry::Links(links) => links::add(links, context, passes),
        Geometry::Tank => {
            tank::add(context, passes);
            Ok(())
        }
    }
}
