//! What a heat scene asks for, once its mesh, its layout and its properties have been read and checked.

use anyhow::{Result, bail};
use glam::DVec3;

use super::layout::{Condition, Layout, Probe};
use super::params::{BODY, Body, CONVECTION, STEADY, THICKNESS, UNIT};
use super::place::Footprint;
use super::properties::Properties;
use crate::geometry::RepairedMesh;
use crate::geometry::solid::ClosedMesh;
use crate::model::shared_params::AS_STORED;
use crate::model::{Scene, format_number, usage};
use crate::sims::fields::load::surface_name;

/// What the mesh stands for.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Solid,
    /// A sheet of this thickness, in metres.
    Sheet(f64),
    /// A surface with no thickness, on which watts mean nothing.
    Surface,
}

pub struct Problem<'a> {
    pub scene: &'a Scene,
    pub layout: Layout,
    pub properties: Properties,
    pub form: Form,
    /// The metres in one unit of the mesh.
    pub metres: f64,
    /// The coefficient of convection, in W/(m² K).
    pub convection: f64,
    pub is_steady: bool,
    /// Why the mesh is no solid, where it has real properties and no thickness. The words follow "because".
    pub why_no_solid: Option<String>,
}

impl<'a> Problem<'a> {
    /// The problem that `scene` sets, and the closed mesh if it is that of a solid.
    pub fn new(scene: &'a Scene, repaired: &RepairedMesh) -> Result<(Self, Option<ClosedMesh>)> {
        let params = &scene.params;
        let properties = Properties::of(params)?;
        let thickness = params.get(THICKNESS);
        let closed = match params.get(BODY) {
            Body::Solid if thickness.is_some() => {
                return Err(usage("a solid has no thickness; set thickness=auto, or body=surface"));
            }
            Body::Solid => match repaired.closed() {
                Ok(closed) => Some(Ok(closed)),
                Err(reason) => {
                    bail!("{} is no solid, because {reason}; mend the mesh, or set body=surface", surface_name(scene))
                }
            },
            _ if thickness.is_some() || !properties.are_real() => None,
            Body::Auto => Some(repaired.closed()),
            Body::Surface if params.get(AS_STORED) => {
                Some(Err("a scene of format 1 has body = \"surface\"".to_owned()))
            }
            Body::Surface => Some(Err("body is \"surface\"".to_owned())),
        };

        let problem = Self {
            scene,
            layout: Layout::read(scene, repaired)?,
            properties,
            form: if matches!(closed, Some(Ok(_))) {
                Form::Solid
            } else {
                thickness.map_or(Form::Surface, Form::Sheet)
            },
            metres: params.get(UNIT).in_metres() * repaired.scale,
            convection: params.get(CONVECTION),
            is_steady: params.get(STEADY),
            why_no_solid: closed.as_ref().and_then(|closed| closed.as_ref().err().cloned()),
        };
        problem.check_watts()?;
        Ok((problem, closed.and_then(Result::ok)))
    }

    /// Whether flows of heat can be given in watts.
    pub fn has_watts(&self) -> bool {
        self.properties.conductivity.is_some() && self.form != Form::Surface
    }

    /// Whether the scene is about a real part, rather than about watching heat spread.
    pub fn is_real_part(&self) -> bool {
        let has_conditions = self.layout.conditions().next().is_some();
        self.properties.conductivity.is_some() || self.is_steady || (self.form == Form::Solid && has_conditions)
    }

    fn check_watts(&self) -> Result<()> {
        if self.has_watts() || (self.layout.sources.is_empty() && self.convection == 0.0) {
            return Ok(());
        }
        let needy = if self.layout.sources.is_empty() { "convection" } else { "a source" };
        if self.properties.conductivity.is_none() {
            return Err(usage(format!("{needy} needs to know the material; set material, or conductivity")));
        }
        let reason = self.why_no_solid.as_deref().unwrap_or_default();
        let name = surface_name(self.scene);
        Err(usage(format!(
            "{needy} needs a solid or a sheet. {name} is no solid, because {reason}; for a sheet, set thickness"
        )))
    }

    /// Says how much surface `condition` acts on, so that a region that takes the wrong part shows.
    pub fn note_on_area(&self, condition: &Condition, footprint: Footprint, repaired: &RepairedMesh) -> String {
        let area = format_number(footprint.area * repaired.scale.powi(2));
        format!("The area of {} is {area} {}².", condition.title, self.scene.params.get(UNIT))
    }

    /// Where `probe` lies, in mesh coordinates.
    pub fn probe_point(probe: &Probe, repaired: &RepairedMesh) -> DVec3 {
        (DVec3::from(probe.position) - repaired.centre) / repaired.scale
    }

    /// The error for a probe that lies `offset` off the model, in mesh units.
    pub fn stray_probe(&self, probe: &Probe, offset: f64, repaired: &RepairedMesh) -> anyhow::Error {
        let distance = format_number(offset * repaired.scale);
        anyhow::anyhow!(
            "{}: probe \"{}\" lies {distance} off the model, in the file's own units",
            self.scene.name,
            probe.name
        )
    }
}
