//! A liquid: where its surface is, where it foams, and what it leaves on the floor.

use super::*;
use crate::gpu::testing::gpus;
use crate::model::{Choice, Liquid};

const SPACING: f32 = 0.08;
const TOP_SPEED: f32 = 5.0;

/// The natural look of a tank from -1 to 1, from `pitch` degrees above its side.
fn tank(quality: Quality, pitch: f64) -> Stage {
    let mut stage = Stage { size: [200; 2], ..Stage::new() };
    stage.look.is_natural = true;
    stage.detail.quality = quality;
    stage.description.fields[0].range = [0.0, TOP_SPEED];
    stage.camera = Camera::new(CameraPose { yaw: 0.0, pitch, ..CameraPose::default() }, stage.description.bounds);
    stage
}

fn water(positions: &[Vec3], velocity_at: impl Fn(Vec3) -> Vec3, time: f64) -> Frame {
    let velocities = padded(&positions.iter().copied().map(velocity_at).collect::<Vec<_>>()).into();
    let liquid = PointMaterial::Liquid(Liquid { velocities, time, ..Liquid::at_rest(0, SPACING) });
    let points = Object::points(padded(positions).into(), positions.len(), SPACING, liquid);
    frame_of(vec![points, Object::tank()], &[(0.0, positions.len())])
}

/// Water up to y = -0.2.
fn pool() -> Vec<Vec3> {
    lattice(Vec3::NEG_ONE, vec3(1.0, -0.2, 1.0), SPACING)
}

/// The velocities of two streams that run into each other at x = 0.
fn colliding(position: Vec3) -> Vec3 {
    -0.5 * TOP_SPEED * position.x.signum() * Vec3::X
}

fn is_water([red, _, blue]: [u8; 3]) -> bool {
    blue > 100 && blue / 2 > red
}

#[test]
fn still_water_stands_at_its_level_up_to_the_glass_in_every_quality() {
    for gpu in gpus() {
        for &quality in Quality::VARIANTS {
            let stage = tank(quality, 0.0);
            let picture = stage.picture(gpu, &mut Renderer::new(gpu), &water(&pool(), |_| Vec3::ZERO, 0.0));
            // From just above the level, the far edge of the surface is the highest water that is seen.
            for x in [-0.9, 0.0, 0.9] {
                assert!(is_water(stage.pixel_at(&picture, vec3(x, -0.2 - 0.7 * SPACING, 1.0))), "{quality} at {x}");
                assert!(!is_water(stage.pixel_at(&picture, vec3(x, -0.2 + 0.7 * SPACING, -1.0))), "{quality} at {x}");
            }
        }
    }
}

#[test]
fn a_sheet_of_one_layer_with_gaps_is_drawn_whole() {
    let sheet = lattice(vec3(-0.7, -0.7, -0.05), vec3(0.7, 0.7, 0.05), 1.3 * SPACING);
    for gpu in gpus() {
        let stage = tank(Quality::High, 0.0);
        let mut renderer = Renderer::new(gpu);
        let empty = stage.picture(gpu, &mut renderer, &water(&[], |_| Vec3::ZERO, 0.0));
        let picture = stage.picture(gpu, &mut renderer, &water(&sheet, |_| Vec3::ZERO, 0.0));
        for point in lattice(vec3(-0.4, -0.4, 0.0), vec3(0.4, 0.4, 0.03), 0.03) {
            assert!(stage.pixel_at(&picture, point)[2] > stage.pixel_at(&empty, point)[2] + 20, "a hole at {point}");
        }
    }
}

#[test]
fn foam_is_born_where_streams_collide_outlasts_them_and_is_gone_after_a_jump_in_time() {
    for gpu in gpus() {
        let stage = tank(Quality::Medium, 80.0);
        let mut renderer = Renderer::new(gpu);
        // Foam is white and water has next to no red, so this counts the foam on a line across the pool at `x`.
        let mut foam_at = |velocity_at: fn(Vec3) -> Vec3, time: f64, x: f32| {
            let picture = stage.picture(gpu, &mut renderer, &water(&pool(), velocity_at, time));
            (-10..10).filter(|step| stage.pixel_at(&picture, vec3(x, -0.2, 0.07 * *step as f32))[0] > 110).count()
        };
        let at_rest = |_| Vec3::ZERO;

        assert_eq!(foam_at(at_rest, 0.0, 0.0), 0);
        assert_eq!(foam_at(|_| 0.5 * TOP_SPEED * Vec3::Z, 10.0, 0.0), 0, "an even flow traps no air");
        assert_eq!(foam_at(colliding, 20.0, 0.7), 0);
        assert!(foam_at(colliding, 20.0, 0.0) > 10);
        assert!(foam_at(at_rest, 20.05, 0.0) > 10);
        assert_eq!(foam_at(at_rest, 20.0, 0.0), 0, "time has gone back");
    }
}

#[test]
fn the_floor_stays_wet_where_water_has_been_and_then_dries() {
    let puddle = lattice(Vec3::NEG_ONE, vec3(-0.2, -0.7, 1.0), SPACING);
    let [under_puddle, beside] = [-0.5, 0.5].map(|x| vec3(x, -1.0, 0.16));
    for gpu in gpus().iter().take(1) {
        let stage = tank(Quality::Low, 80.0);
        let mut renderer = Renderer::new(gpu);
        let mut floor_at = |positions: &[Vec3], time: f64| {
            let picture = stage.picture(gpu, &mut renderer, &water(positions, |_| Vec3::ZERO, time));
            [under_puddle, beside].map(|point| brightness(stage.pixel_at(&picture, point)))
        };

        let dry = floor_at(&[], 0.0);
        floor_at(&puddle, 0.1);
        let wet = floor_at(&[], 0.2);
        assert!(wet[0] + 15 < dry[0] && wet[1] == dry[1], "{wet:?} and {dry:?}");
        assert_eq!((1..40).map(|step| floor_at(&[], 0.4 * f64::from(step))).last(), Some(dry));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn opengl_draws_water_as_vulkan_does() {
    let Some((opengl, best)) = crate::gpu::testing::opengl_gpu().zip(gpus().first()) else { return };
    let stage = tank(Quality::High, 30.0);
    let frame = water(&pool(), |_| Vec3::ZERO, 0.0);
    let [first, second] = [&opengl, best].map(|gpu| stage.picture(gpu, &mut Renderer::new(gpu), &frame).pixels);
    let differing = first.iter().zip(&second).filter(|(a, b)| brightness(**a).abs_diff(brightness(**b)) > 12).count();
    assert!(differing < first.len() / 50, "{differing} pixels differ");
    assert!(first.into_iter().filter(|pixel| is_water(*pixel)).count() > second.len() / 10);
}
