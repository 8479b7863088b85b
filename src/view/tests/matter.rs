//! Matter: a body where its points are, the legend's colours on its cut, and a glow that follows its temperature.

use super::*;
use crate::geometry::Ray;
use crate::gpu::testing::gpus;
use crate::model::{Choice, Matter, MatterKind, is_cut_away};

const SPACING: f32 = 0.07;
const RADIUS: f32 = 0.8;
/// Cuts away the half with z above 0.
const FRONT_HALF: Vec3 = vec3(f32::MIN, f32::MIN, 0.0);

fn ball_points() -> Vec<Vec3> {
    lattice(Vec3::NEG_ONE, Vec3::ONE, SPACING).into_iter().filter(|point| point.length() < RADIUS).collect()
}

/// A ball with these `fields`, which are functions of the position.
fn ball(kind: MatterKind, cut_corner: Vec3, fields: &[&dyn Fn(Vec3) -> f32]) -> Frame {
    let points = ball_points();
    let matter = Matter { kind, spacing: SPACING, max_body_size: 1.5, reach: Vec3::splat(1.8), cut_corner };
    Frame {
        objects: vec![Object::points(padded(&points).into(), points.len(), SPACING, PointMaterial::Matter(matter))],
        fields: fields.iter().map(|field| points.iter().copied().map(field).collect::<Vec<_>>().into()).collect(),
        ..Frame::default()
    }
}

#[test]
fn a_cut_shows_the_legends_colour_for_the_value_there_in_every_quality() {
    let level_at = |point: Vec3| 0.5 + 0.5 * point.x;
    let frame = ball(MatterKind::Abstract, FRONT_HALF, &[&|point| FIELD_RANGE[0] + 10.0 * level_at(point)]);
    for gpu in gpus() {
        for &quality in Quality::VARIANTS {
            let mut stage = Stage { size: [400; 2], ..Stage::new() };
            stage.detail.quality = quality;
            let picture = stage.picture(gpu, &mut Renderer::new(gpu), &frame);
            for point in [vec3(-0.5, 0.0, 0.0), vec3(0.0, 0.4, 0.0), vec3(0.45, -0.2, 0.0)] {
                let seen = stage.pixel_at(&picture, point);
                let expected = stage.look.colour_map.colour(level_at(point));
                assert!(
                    seen.iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= 4),
                    "{quality}: {seen:?} is not {expected:?}"
                );
            }
        }
    }
}

#[test]
fn a_category_is_never_shown_as_the_one_between_its_neighbours() {
    let frame = ball(MatterKind::Abstract, FRONT_HALF, &[&|point| if point.x < 0.0 { 0.0 } else { 2.0 }]);
    let mut stage = Stage::new();
    stage.description.fields[0].kind = FieldKind::Categorical;
    stage.look.range = [0.0, 2.0];
    let green = stage.look.colour_map.colour(0.5)[1];
    for gpu in gpus() {
        let picture = stage.picture(gpu, &mut Renderer::new(gpu), &frame);
        stage.assert_level_at(&picture, vec3(-0.1, 0.0, 0.0), 0.0);
        stage.assert_level_at(&picture, vec3(0.1, 0.0, 0.0), 1.0);
        assert!(!picture.pixels.iter().any(|pixel| pixel[1].abs_diff(green) < 20 && pixel[0] < 60));
    }
}

#[test]
fn a_click_finds_a_point_wherever_the_body_is_drawn_and_none_beside_it() {
    let wedge = vec3(0.0, 0.0, f32::MIN);
    let frame = ball(MatterKind::Abstract, wedge, &[&|_| FIELD_RANGE[1]]);
    let shown: Vec<Vec3> = ball_points().into_iter().filter(|point| !is_cut_away(*point, wedge)).collect();
    let stage = Stage { size: [60; 2], ..Stage::new() };
    for gpu in gpus().iter().take(1) {
        let picture = stage.picture(gpu, &mut Renderer::new(gpu), &frame);
        let mut drawn_count = 0;
        for (index, pixel) in picture.pixels.iter().enumerate() {
            let ray: Ray = stage.camera.ray((glam::uvec2(index as u32 % 60, index as u32 / 60).as_vec2() + 0.5) / 60.0);
            let finds_within = |radius: f32| ray.hit_spheres(shown.iter().copied(), radius).is_some();
            let is_drawn = pixel[0] > 200;
            drawn_count += usize::from(is_drawn);
            assert!(!is_drawn || finds_within(1.3 * SPACING), "pixel {index} is drawn and cannot be picked");
            let is_deep_in_body = ray.origin.reject_from_normalized(ray.direction).length() < 0.2;
            assert!(is_drawn || !is_deep_in_body || !finds_within(SPACING), "pixel {index} is a hole");
        }
        assert!(drawn_count > 400, "{drawn_count}");
    }
}

#[test]
fn a_planet_has_a_night_side_while_it_is_cold_and_glows_from_red_to_white_as_it_heats() {
    let kind = MatterKind::Planet { temperature: 0, material: 1, phase: 1, has_ocean: false };
    let mut stage = Stage::new();
    stage.look.is_natural = true;
    stage.camera = Camera::new(CameraPose { yaw: 0.0, pitch: 0.0, ..CameraPose::default() }, stage.description.bounds);
    let [day, night] = [vec3(-0.5, 0.2, 0.55), vec3(0.55, -0.25, 0.5)];
    for gpu in gpus() {
        let mut renderer = Renderer::new(gpu);
        let [cold, warm, hot] = [300.0, 2200.0, 12000.0]
            .map(|kelvin| stage.picture(gpu, &mut renderer, &ball(kind, Vec3::MAX, &[&|_| kelvin, &|_| 1.0])));

        assert!(brightness(stage.pixel_at(&cold, day)) > 3 * brightness(stage.pixel_at(&cold, night)));
        let [red, green, _] = stage.pixel_at(&warm, night);
        assert!(red > 80 && red / 2 > green, "{red}, {green}");
        assert!(stage.pixel_at(&hot, night).iter().all(|&channel| channel > 220));
    }
}
