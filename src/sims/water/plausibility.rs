//! Warnings for a layout that can run but is probably not what was meant.

use super::bodies::{Bodies, Body};
use super::constants::Constants;
use super::layout::{Layout, ProbeKind};
use super::params::EARTH_GRAVITY;
use crate::model::format_number;

/// An obstacle whose radius is this many times the tank's diagonal is probably in the wrong unit.
const MAX_RELATIVE_RADIUS: f32 = 20.0;
/// An obstacle that is moved this many times as fast as anything falls in the tank is probably in the wrong unit.
const MAX_RELATIVE_SPEED: f32 = 10.0;

pub fn warnings(layout: &Layout, bodies: &Bodies, constants: &Constants) -> Vec<String> {
    let beach_start = layout.waves.filter(|waves| waves.beach != Some(0.0)).map(|_| constants.waves.beach_start);
    let on_beach = |what: &str, x: f32| {
        let start = format_number(beach_start.filter(|start| x > *start)?.into());
        Some(format!("{what} stands on the beach, which damps the waves from x = {start} m on"))
    };

    let mut warnings = Vec::new();
    for body in &bodies.list[..bodies.first_inlet] {
        warnings.extend(unit_warning(body, constants));
    }
    for (_, body, _) in bodies.named() {
        warnings.extend(on_beach(&body.label, body.spec.start_centre.x));
    }
    for probe in &layout.probes {
        let label = format!("the probe {}", probe.name);
        warnings.extend(on_beach(&label, probe.point().x));
        let is_buried = bodies.fixed_field.distance(probe.point()) < -1.5 * constants.spacing;
        if is_buried && probe.kind != ProbeKind::Height {
            warnings.push(format!("{label} lies inside an obstacle, out of the water's reach"));
        }
    }
    warnings
}

fn unit_warning(body: &Body, constants: &Constants) -> Option<String> {
    let label = &body.label;
    if body.spec.radius > MAX_RELATIVE_RADIUS * constants.tank_size.length() {
        let across = format_number((2.0 * body.spec.radius).into());
        return Some(format!("{label} is {across} m across, far larger than the tank; check its unit"));
    }
    let fall_speed = (2.0 * EARTH_GRAVITY as f32 * constants.tank_size.y).sqrt();
    (body.max_given_speed() > MAX_RELATIVE_SPEED * fall_speed).then(|| {
        let speed = format_number(body.max_given_speed().into());
        format!(
            "{label} moves at up to {speed} m/s, which makes the steps very short; its motion is in metres and seconds"
        )
    })
}

#[cfg(test)]
mod tests {
    use crate::sims::water::tests::support::{in_a_cube, warnings};

    #[test]
    fn a_likely_mistake_gets_a_warning_and_a_sound_layout_none() {
        let block = "name = 'block', shape = 'box', position = [0.8, 0, 0.5]";
        let warnings_of =
            |layout: &str| warnings(&in_a_cube(&format!("water = [{{ level = 0.3 }}]\n{layout}")).unwrap());
        assert_eq!(warnings_of(&format!("obstacles = [{{ {block}, size = 0.3, density = 8000 }}]")), "");
        for (layout, cause) in [
            (format!("obstacles = [{{ {block}, size = [0.2, 300, 0.2] }}]"), "check its unit"),
            (format!("obstacles = [{{ {block}, size = 0.3, mass = 9000 }}]"), "check its mass"),
            (
                format!("obstacles = [{{ {block}, size = 0.3, motion = {{ period = 1, amplitude = [90, 0, 0] }} }}]"),
                "565 m/s",
            ),
            (
                format!(
                    "obstacles = [{{ {block}, size = 0.3 }}]\nwaves = {{ height = 0.1, period = 0.8, beach = 0.4 }}"
                ),
                "the obstacle block stands on the beach",
            ),
            (
                format!(
                    "obstacles = [{{ {block}, size = 0.3 }}]
                    probes = [{{ name = 'p', kind = 'pressure', position = [0.8, 0.15, 0.5] }}]"
                ),
                "the probe p lies inside an obstacle",
            ),
        ] {
            assert!(warnings_of(&layout).contains(cause), "{layout}: {}", warnings_of(&layout));
        }
    }
}
