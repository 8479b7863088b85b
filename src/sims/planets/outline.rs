//! What the panels and plots of the four scenes show.

use glam::Vec3;

use super::gravity::Method;
use super::material::PHASES;
use super::scenes::{Cast, Kind, substances};
use super::state::Particle;
use crate::model::{
    Bounds, FieldInfo, FieldKind, Outline, Params, Plot, PlotKind, SeriesInfo, Span, Stroke, Trace, format_number,
};

/// In the order of [`super::measure::Sums::row`].
pub const SERIES: [(&str, &str); 6] = [
    ("kinetic", "Kinetic"),
    ("thermal", "Thermal"),
    ("potential", "Potential"),
    ("energy", "Total"),
    ("angular_momentum", "Angular momentum"),
    ("surface_temperature", "Mean"),
];
/// The radial profile has so many bins, out to so many of the body's first radii.
const PROFILE_BINS: usize = 36;
const PROFILE_REACH: f32 = 1.2;

pub fn outline(kind: Kind, method: Method, cast: &Cast, params: &Params) -> Outline {
    let (constants, units, count) = (&cast.constants, cast.units, cast.constants.count as usize);
    let urgency = cast.main.particles.iter().map(|particle| particle.urgency).fold(0.0, f32::max);
    let radius =
        if kind == Kind::Impact { 2.0 * (cast.main.radius + cast.impactor.radius) } else { 1.25 * cast.main.radius };
    let pairs = (method == Method::Direct).then(|| (count as f64).powi(2));
    let shown = |length: f32| format_number(f64::from(length) * units.length * units.shown_length);
    let unit = if kind.is_gas() { "" } else { " km" };
    Outline {
        size: count,
        elements: count,
        work: pairs,
        variant: pairs.map_or("tree", |_| "direct").to_owned(),
        throughput: pairs.map(|pairs| (pairs, "pairs_per_s")),
        bounds: Bounds { min: Vec3::splat(-radius), max: Vec3::splat(radius), radius },
        step_time: f64::from(urgency.recip().min(constants.longest_step)) * units.time,
        has_unitless_time: kind.is_gas(),
        fields: fields(kind, cast),
        categories: [
            ("material", substances(params).map(|substance| substance.name.to_owned()).into()),
            ("phase", PHASES.map(str::to_owned).into()),
        ]
        .into(),
        series: SERIES.map(|(name, label)| SeriesInfo::new(name, label)).into(),
        plots: plots(kind),
        notes: vec![format!(
            "The body's radius is {}{unit}, and gravity is softened at {}{unit}.",
            shown(cast.main.radius),
            shown(constants.softening)
        )],
        ..Outline::default()
    }
}

fn fields(kind: Kind, cast: &Cast) -> Vec<FieldInfo> {
    let constants = &cast.constants;
    let highest = |field: usize| {
        let values = cast.main.particles.iter().map(|particle| constants.fields(particle, &Default::default())[field]);
        rounded_up(values.fold(f32::MIN_POSITIVE, f32::max))
    };
    let tops = match kind {
        Kind::Polytrope => [0.8, 0.55, 0.4, 0.5],
        Kind::Evrard => [5.0, 1.5, 5.0, 1.5],
        Kind::Planet => [highest(0), highest(1), highest(2), 5.0],
        Kind::Impact => [highest(0), 7000.0, highest(2), 10.0],
    };
    let units = if kind.is_gas() { [""; 4] } else { ["kg/m³", "K", "GPa", "km/s"] };
    let quantities = [
        ("density", "Density", FieldKind::Sequential),
        ("temperature", "Temperature", FieldKind::Radiant),
        ("pressure", "Pressure", FieldKind::Sequential),
        ("speed", "Speed", FieldKind::Sequential),
    ];
    let quantity = |(((name, label, kind), unit), top)| FieldInfo { name, label, unit, kind, range: [0.0, top] };
    // These ranges put the categories at apt colours of the wheel.
    let category = |name, label, range| FieldInfo { name, label, unit: "", kind: FieldKind::Categorical, range };
    let categories = [category("material", "Material", [-0.9, 2.5]), category("phase", "Phase", [3.0, -0.5])];
    quantities
        .into_iter()
        .zip(units)
        .zip(tops)
        .map(quantity)
        .chain(categories.into_iter().filter(|_| !kind.is_gas()))
        .collect()
}

/// To two digits, with a little room to spare.
fn rounded_up(value: f32) -> f32 {
    let unit = 10f32.powf(value.log10().floor() - 1.0);
    (1.05 * value / unit).ceil() * unit
}

fn plots(kind: Kind) -> Vec<Plot> {
    let lines = |title, series| Plot { title, kind: PlotKind::lines(series), span: Span::Whole };
    let (energy, density, unit) = if kind.is_gas() {
        ("Energy", "Density by radius", "")
    } else {
        ("Energy, J", "Density by radius, kg/m³", " km")
    };
    let profile =
        Plot { title: density, kind: PlotKind::Chart { index: 0, unit, shows_zero: true }, span: Span::Whole };
    let mut plots = vec![lines(energy, vec![0, 1, 2, 3]), profile];
    plots.extend((kind == Kind::Planet).then(|| lines("Surface temperature, K", vec![5])));
    plots
}

fn in_shown_units(radius: f32, density: f32, Cast { units, .. }: &Cast) -> [f64; 2] {
    [f64::from(radius) * units.length * units.shown_length, f64::from(density) * units.density()]
}

/// The mean radius and density of the particles in each bin that has any, with the profile that the body was made to.
pub fn radial_profile(kind: Kind, particles: &[Particle], centre: Vec3, cast: &Cast) -> Vec<Trace> {
    let mut bins = [Vec3::ZERO; PROFILE_BINS];
    for particle in particles {
        let radius = particle.position.distance(centre);
        if let Some(bin) = bins.get_mut((radius / (PROFILE_REACH * cast.main.radius) * PROFILE_BINS as f32) as usize) {
            *bin += Vec3::new(radius, particle.density, 1.0);
        }
    }
    let found = bins.iter().filter(|bin| bin.z > 0.0).map(|bin| in_shown_units(bin.x / bin.z, bin.y / bin.z, cast));
    let made = cast.profile.densities().map(|[radius, density]| in_shown_units(radius, density, cast));
    let label = match kind {
        Kind::Polytrope => "Exact",
        Kind::Evrard => "At the start",
        Kind::Planet | Kind::Impact => "Hydrostatic",
    };
    vec![
        Trace { label: "Tandem", stroke: Stroke::Dots, points: found.collect() },
        Trace { label, stroke: Stroke::Line, points: made.collect() },
    ]
}
