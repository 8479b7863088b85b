//! What the panels and plots of the four scenes show.

use glam::Vec3;

use super::gravity::GravityMethod;
use super::material::PHASES;
use super::particle::max_inverse_dt;
use super::scenes::{SceneBodies, SceneKind, substances};
use crate::model::{
    Bounds, CostInfo, FieldInfo, FieldKind, InputReport, MatterKind, PanelInfo, Params, Plot, PlotKind, RunDescription,
    SeriesInfo, Span, TimeInfo, ViewInfo, format_number,
};

/// The name and the label of each series, in the order of [`super::measure::Sums::series_row`].
pub const SERIES: [(&str, &str); 6] = [
    ("kinetic", "Kinetic"),
    ("thermal", "Thermal"),
    ("potential", "Potential"),
    ("energy", "Total"),
    ("angular_momentum", "Angular momentum"),
    ("surface_temperature", "Mean"),
];
/// The indices in [`SERIES`] of those that are plotted.
const ENERGY_SERIES: [usize; 4] = [0, 1, 2, 3];
const SURFACE_TEMPERATURE_SERIES: usize = 5;
/// The indices of the fields that the natural look reads.
const TEMPERATURE_FIELD: usize = 1;
const MATERIAL_FIELD: usize = 4;
const PHASE_FIELD: usize = 5;

pub fn description(kind: SceneKind, method: GravityMethod, bodies: &SceneBodies, params: &Params) -> RunDescription {
    let SceneBodies { constants, units, main, impactor, .. } = bodies;
    let count = constants.count as usize;
    let first_dt = max_inverse_dt(&main.particles).recip().min(constants.max_dt);
    let radius = if kind == SceneKind::Impact { 2.0 * (main.radius + impactor.radius) } else { 1.25 * main.radius };
    let pairs = (method == GravityMethod::Direct).then(|| (count as f64).powi(2));
    let shown = |length: f32| format_number(f64::from(length) * units.length * units.display_length);
    let unit = if kind.is_gas() { "" } else { " km" };
    RunDescription {
        size: count,
        bounds: Bounds { min: Vec3::splat(-radius), max: Vec3::splat(radius), radius },
        fields: fields(kind, bodies),
        categories: [
            ("material", substances(params).map(|substance| substance.name.to_owned()).into()),
            ("phase", PHASES.map(str::to_owned).into()),
        ]
        .into(),
        series: SERIES.map(|(name, label)| SeriesInfo::new(name, label)).into(),
        time: TimeInfo {
            step_time: f64::from(first_dt) * units.time,
            is_unitless: kind.is_gas(),
            ..TimeInfo::default()
        },
        cost: CostInfo {
            work: pairs,
            variant: method.to_string(),
            throughput: pairs.map(|pairs| (pairs, "pairs_per_s")),
            ..CostInfo::default()
        },
        view: ViewInfo {
            natural_look: Some(if kind.is_gas() { "Star" } else { "Planet" }),
            opens_natural: true,
            default_field: TEMPERATURE_FIELD,
            ..ViewInfo::default()
        },
        panels: PanelInfo { plots: plots(kind), ..PanelInfo::default() },
        input: InputReport {
            notes: vec![format!(
                "The body's radius is {}{unit}, and gravity is softened at {}{unit}.",
                shown(main.radius),
                shown(constants.softening)
            )],
            ..InputReport::default()
        },
        ..RunDescription::default()
    }
}

pub fn matter_kind(kind: SceneKind, params: &Params) -> MatterKind {
    if kind.is_gas() {
        return MatterKind::Star { temperature: TEMPERATURE_FIELD };
    }
    let [_, mantle, shell] = substances(params);
    let has_ocean = shell.name != mantle.name;
    MatterKind::Planet { temperature: TEMPERATURE_FIELD, material: MATERIAL_FIELD, phase: PHASE_FIELD, has_ocean }
}

/// The fields, in the order of [`super::constants::Constants::field_values`]. A gas has no material or phase.
fn fields(kind: SceneKind, bodies: &SceneBodies) -> Vec<FieldInfo> {
    let max_at_start = |field: usize| {
        let value = |particle| bodies.constants.field_values(particle, &Default::default())[field];
        rounded_up(bodies.main.particles.iter().map(value).fold(f32::MIN_POSITIVE, f32::max))
    };
    let [max_density, max_temperature, max_pressure, max_speed] = match kind {
        SceneKind::Polytrope => [0.8, 0.55, 0.4, 0.5],
        SceneKind::Evrard => [5.0, 1.5, 5.0, 1.5],
        SceneKind::Planet => [max_at_start(0), max_at_start(1), max_at_start(2), 5.0],
        SceneKind::Impact => [max_at_start(0), 7000.0, max_at_start(2), 10.0],
    };

    let has_units = !kind.is_gas();
    let quantity = |name, label, unit, kind, max| FieldInfo {
        name,
        label,
        unit: if has_units { unit } else { "" },
        kind,
        range: [0.0, max],
    };
    let mut fields = vec![
        quantity("density", "Density", "kg/m³", FieldKind::Sequential, max_density),
        quantity("temperature", "Temperature", "K", FieldKind::Radiant, max_temperature),
        quantity("pressure", "Pressure", "GPa", FieldKind::Sequential, max_pressure),
        quantity("speed", "Speed", "km/s", FieldKind::Sequential, max_speed),
    ];
    if !kind.is_gas() {
        // These ranges put the categories at apt colours of the wheel.
        let category = |name, label, range| FieldInfo { name, label, unit: "", kind: FieldKind::Categorical, range };
        fields.push(category("material", "Material", [-0.9, 2.5]));
        fields.push(category("phase", "Phase", [3.0, -0.5]));
    }
    fields
}

/// Rounds up to two significant digits, with a little room to spare.
fn rounded_up(value: f32) -> f32 {
    let unit = 10f32.powf(value.log10().floor() - 1.0);
    (1.05 * value / unit).ceil() * unit
}

fn plots(kind: SceneKind) -> Vec<Plot> {
    let lines = |title, series| Plot { title, kind: PlotKind::lines(series), span: Span::Whole };
    let profile =
        |title, unit| Plot { title, kind: PlotKind::Chart { index: 0, unit, shows_zero: true }, span: Span::Whole };
    if kind.is_gas() {
        return vec![lines("Energy", ENERGY_SERIES.into()), profile("Density by radius", "")];
    }
    let mut plots = vec![lines("Energy, J", ENERGY_SERIES.into()), profile("Density by radius, kg/m³", " km")];
    if kind == SceneKind::Planet {
        plots.push(lines("Surface temperature, K", vec![SURFACE_TEMPERATURE_SERIES]));
    }
    plots
}
