//! Light and materials: a field keeps its legend's hue, shadows fall away from the sun, and a texture
//! lies as it should.

use glam::{DVec3, Vec2};

use super::*;
use crate::geometry::{DrawnMesh, Material, Paint, Polygons, RepairOptions, RepairedMesh, Texture, linear_from_srgb};
use crate::gpu::testing::gpus;
use crate::model::{Choice, Solid};
use crate::view::ColourMap;

fn linear(pixel: [u8; 3]) -> Vec3 {
    Vec3::from(pixel.map(|channel| linear_from_srgb(f32::from(channel) / 255.0)))
}

fn lit_stage(quality: Quality) -> Stage {
    let mut stage = Stage::new();
    stage.look.lighting = true;
    stage.detail.quality = quality;
    stage
}

#[test]
fn a_lit_field_reads_as_its_own_level_on_the_legend_in_both_themes_and_every_quality() {
    let sphere = mesh(Shape::Sphere);
    for gpu in gpus().iter().take(1) {
        let mut renderer = Renderer::new(gpu);
        for (case, map) in
            [ColourMap::Viridis, ColourMap::Ember, ColourMap::Turbo].into_iter().cycle().take(9).enumerate()
        {
            let mut stage = lit_stage(Quality::VARIANTS[case / 3]);
            stage.look.colour_map = map;
            stage.look.is_daylit = case % 2 == 0;
            if map == ColourMap::Ember {
                stage.description.fields[0].kind = FieldKind::Radiant;
            }

            for level in [0.1, 0.35, 0.6, 0.85] {
                let frame = frame_of(vec![Object::surface(&sphere)], &[(level, sphere.positions.len())]);
                let picture = stage.picture(gpu, &mut renderer, &frame);
                // The middle, the highlight, the shaded side and the rim.
                for point in [Vec3::ZERO, vec3(-0.1, 0.6, 0.8), vec3(0.75, -0.45, 0.45), vec3(0.0, 0.95, 0.0)] {
                    let seen = linear(stage.pixel_at(&picture, point));
                    let gap =
                        |step: &u32| linear(map.colour(*step as f32 / 100.0)).normalize().distance(seen.normalize());
                    let read = (0..=100).min_by(|a, b| gap(a).total_cmp(&gap(b))).unwrap() as f32 / 100.0;
                    assert!((read - level).abs() <= 0.03, "{map:?} at {level} reads as {read} at {point}");
                }

                let ratio = linear(stage.pixel_at(&picture, Vec3::ZERO)).max_element()
                    / linear(map.colour(level)).max_element();
                assert!((0.75..1.15).contains(&ratio), "{map:?} at {level} is {ratio} times as bright");
            }
        }
    }
}

#[test]
fn a_solid_shades_another_where_it_hides_the_sun() {
    let cube = mesh(Shape::Box);
    let side = 2.0 * cube.positions.iter().map(|position| position.y).fold(0.0, f32::max);
    let ground = Mat4::from_translation(vec3(0.0, -0.5 - side, 0.0)) * Mat4::from_scale(Vec3::splat(2.0));
    let ground = Object::solid(Solid::clay(&cube)).with_transform(ground);
    let shaded_point = vec3(0.3, -0.5, 0.0);
    for gpu in gpus() {
        for &quality in Quality::VARIANTS {
            let stage = lit_stage(quality);
            let sun = crate::view::stage::Stage::default().sun(&stage.camera);
            let blocker = Object::solid(Solid::clay(&cube)).with_transform(small_at(shaded_point + sun));
            let [open, shaded] = [vec![ground.clone()], vec![ground.clone(), blocker]]
                .map(|objects| stage.picture(gpu, &mut Renderer::new(gpu), &frame_of(objects, &[])));

            let ratio = |point| linear(stage.pixel_at(&shaded, point)).x / linear(stage.pixel_at(&open, point)).x;
            assert!(ratio(shaded_point) < 0.5, "{quality}: {}", ratio(shaded_point));
            assert!(ratio(shaded_point + 0.7 * Vec3::Z) > 0.95, "{quality}");
        }
    }
}

#[test]
fn a_texture_lies_on_its_face_as_its_coordinates_say_and_only_in_the_natural_look() {
    // Red and green above, and blue and black below.
    let quarters = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [0, 0, 0, 255]];
    let pixels = (0..256).flat_map(|pixel| quarters[pixel % 16 / 8 + 2 * (pixel / 128)]).collect();
    let colour_map = Some(Arc::new(Texture { size: [16, 16], levels: vec![pixels] }));
    let corners = [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y];
    let paint = Paint {
        materials: vec![Material { colour_map, ..Material::default() }],
        face_materials: vec![Some(0)],
        corner_uvs: corners.map(|corner| corner.with_y(1.0 - corner.y)).into(),
        vertex_colours: Vec::new(),
    };
    let positions = corners.map(|corner| DVec3::from((corner.as_dvec2(), 0.0))).into();
    let square =
        Polygons { positions, corners: vec![0, 1, 2, 3], arities: vec![4], paint: Some(paint), ..Polygons::default() };
    let repaired = RepairedMesh::new(square, RepairOptions::DEFAULT).unwrap();
    let natural = Surface::from_drawn(DrawnMesh::new(&repaired.mesh, repaired.paintwork().as_ref()));
    let surface = Arc::new(Surface { natural: Some(Arc::new(natural)), ..Surface::from_mesh(&repaired.mesh) });
    let frame = frame_of(vec![Object::surface(&surface)], &[(0.4, 4)]);

    for gpu in gpus() {
        let mut stage = Stage::new();
        let mut renderer = Renderer::new(gpu);
        stage.assert_level_at(&stage.picture(gpu, &mut renderer, &frame), Vec3::ZERO, 0.4);

        stage.look.is_natural = true;
        let picture = stage.picture(gpu, &mut renderer, &frame);
        for (channel, [x, y]) in [[-1.0, 1.0], [1.0, 1.0], [-1.0, -1.0]].into_iter().enumerate() {
            let seen = linear(stage.pixel_at(&picture, 0.125f32.sqrt() * vec3(x, y, 0.0)));
            assert!(seen[channel] > 0.8 * seen.element_sum(), "{seen} at {x}, {y}");
        }
    }
}
