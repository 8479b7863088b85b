//! What the renderer puts where.

use std::f32::consts::FRAC_PI_2;
use std::time::Instant;

use super::*;
use crate::gpu::testing::gpus;
use crate::gpu::{count_traffic, with_slowdown};
use crate::model::{Choice, Liquid, Solid, Tint, Values};
use crate::view::uniforms::{ObjectUniform, ViewUniform};
use crate::view::{ColourMap, Pipelines};

#[test]
fn an_unlit_value_has_its_legend_colour_where_the_camera_places_it() {
    let centre = vec3(0.6, 0.5, -0.2);
    let sphere = mesh(Shape::Sphere);
    let liquid = PointMaterial::Liquid(Liquid::at_rest(1, 0.4));
    for gpu in gpus() {
        let mut renderer = Renderer::new(gpu);
        let on_device = Values::Device(gpu.upload("position", &[centre.extend(0.0)]).unwrap());
        let objects = [
            Object::points(on_device, 1, 0.2, liquid.clone()),
            one_point(centre, liquid.clone()),
            Object::surface(&sphere),
        ];

        for (case, scale) in [0.5, 1.0, 2.0, 1.4, 2.0, 1.0].into_iter().enumerate() {
            let mut stage = Stage { detail: Detail { quality: Quality::VARIANTS[case % 3], scale }, ..Stage::new() };
            stage.look.colour_map = ColourMap::ALL[case];
            let frame = frame_of(vec![objects[case % objects.len()].clone()], &[(0.4, sphere.positions.len())]);

            let picture = stage.picture(gpu, &mut renderer, &frame);
            stage.assert_level_at(&picture, centre, 0.4);
            assert!(picture.pixels[0].iter().all(|&channel| channel < 40), "the stage is dark");
        }
    }
}

#[test]
fn two_meshes_each_appear_at_their_own_transform_with_their_own_values() {
    let stage = Stage::new();
    let sphere = mesh(Shape::Sphere);
    let cube = mesh(Shape::Box);
    let objects = vec![
        Object::surface(&sphere).with_transform(small_at(LEFT)),
        Object::surface(&cube).with_transform(small_at(RIGHT)).with_first_value(sphere.positions.len()),
    ];
    let frame = frame_of(objects, &[(0.4, sphere.positions.len()), (0.8, cube.positions.len())]);
    for gpu in gpus() {
        let picture = stage.picture(gpu, &mut Renderer::new(gpu), &frame);
        stage.assert_level_at(&picture, LEFT, 0.4);
        stage.assert_level_at(&picture, RIGHT, 0.8);
        assert!(stage.is_empty_at(&picture, LEFT.midpoint(RIGHT)));
    }
}

#[test]
fn a_new_transform_moves_a_body_and_uploads_only_uniforms() {
    let stage = Stage::new();
    let cube = mesh(Shape::Box);
    let unplaced =
        frame_of(vec![Object::solid(Solid::clay(&cube)), one_point(Vec3::ZERO, PointMaterial::Spheres)], &[(0.8, 1)]);
    let placed = |body: Vec3, point: Vec3| {
        let mut frame = unplaced.clone();
        frame.objects[0].transform = small_at(body);
        frame.objects[1].transform = Mat4::from_translation(point);
        frame
    };
    for gpu in gpus() {
        let mut renderer = Renderer::new(gpu);
        let before = stage.picture(gpu, &mut renderer, &placed(LEFT, Vec3::Y));
        assert!(!stage.is_empty_at(&before, LEFT) && stage.is_empty_at(&before, RIGHT));

        let (target, traffic) =
            count_traffic(false, || renderer.draw(&stage.shot(&placed(RIGHT, Vec3::ZERO))).unwrap());
        let after = read(gpu, target);
        assert!(stage.is_empty_at(&after, LEFT) && !stage.is_empty_at(&after, RIGHT));
        stage.assert_level_at(&after, Vec3::ZERO, 0.8);
        assert_eq!(traffic.bytes_sent as usize, size_of::<ViewUniform>() + 2 * size_of::<ObjectUniform>());
    }
}

#[test]
fn an_objects_transform_applies_within_that_of_the_frame() {
    let stage = Stage::new();
    let point = one_point(Vec3::ZERO, PointMaterial::Spheres).with_transform(Mat4::from_translation(0.7 * Vec3::X));
    let frame = Frame { world_from_frame: Mat4::from_rotation_z(FRAC_PI_2), ..frame_of(vec![point], &[(0.8, 1)]) };
    for gpu in gpus() {
        stage.assert_level_at(&stage.picture(gpu, &mut Renderer::new(gpu), &frame), 0.7 * Vec3::Y, 0.8);
    }
}

#[test]
fn two_point_sets_each_have_their_own_positions_values_and_size() {
    let stage = Stage::new();
    let doubled = Mat4::from_translation(RIGHT) * Mat4::from_scale(Vec3::splat(2.0));
    let between_the_radii = 0.3 * Vec3::Y;
    for gpu in gpus() {
        let mut renderer = Renderer::new(gpu);
        for look in [PointMaterial::Spheres, PointMaterial::Cloud] {
            let objects = vec![
                one_point(LEFT, look.clone()),
                one_point(Vec3::ZERO, look).with_transform(doubled).with_first_value(1),
            ];
            let picture = stage.picture(gpu, &mut renderer, &frame_of(objects, &[(0.4, 1), (0.8, 1)]));

            stage.assert_level_at(&picture, LEFT, 0.4);
            stage.assert_level_at(&picture, RIGHT, 0.8);
            assert!(stage.is_empty_at(&picture, LEFT + between_the_radii));
            stage.assert_level_at(&picture, RIGHT + between_the_radii, 0.8);
        }
    }
}

#[test]
fn the_lighting_of_a_cloud_leaves_a_mesh_beside_it_alone() {
    let mut stage = Stage::new();
    stage.look.lighting = true;
    let body = Object::solid(Solid::clay(&mesh(Shape::Box))).with_transform(small_at(LEFT));
    let alone = frame_of(vec![body.clone()], &[]);
    let with_cloud = frame_of(vec![body, one_point(RIGHT, PointMaterial::Cloud)], &[(0.8, 1)]);
    for gpu in gpus() {
        let mut renderer = Renderer::new(gpu);
        let expected = stage.pixel_at(&stage.picture(gpu, &mut renderer, &alone), LEFT);
        assert_eq!(stage.pixel_at(&stage.picture(gpu, &mut renderer, &with_cloud), LEFT), expected);
    }
}

#[test]
fn a_tinted_solid_has_the_legends_colour_while_its_field_is_shown() {
    let stage = Stage::new();
    let cube = mesh(Shape::Box);
    let [low, high] = FIELD_RANGE;
    let tint = Tint { field: 0, values: vec![low + 0.8 * (high - low); cube.positions.len()].into() };
    let body = Object::solid(Solid { tint: Some(tint), ..Solid::clay(&cube) }).with_transform(small_at(LEFT));
    for gpu in gpus() {
        let picture = stage.picture(gpu, &mut Renderer::new(gpu), &frame_of(vec![body.clone()], &[]));
        stage.assert_level_at(&picture, LEFT, 0.8);
    }
}

#[test]
fn two_viewports_share_pipelines_and_keep_their_own_pictures() {
    let first_stage = Stage::new();
    let mut second_stage = Stage { size: [120; 2], ..Stage::new() };
    second_stage.look.colour_map = ColourMap::Ocean;
    second_stage.camera.zoom(0.8);
    let first_frame = frame_of(vec![one_point(LEFT, PointMaterial::Spheres)], &[(0.4, 1)]);
    let second_frame = frame_of(vec![one_point(RIGHT, PointMaterial::Spheres)], &[(0.8, 1)]);
    for gpu in gpus() {
        let pipelines = Pipelines::new(gpu);
        let mut first = Renderer::with_pipelines(&pipelines);
        let mut second = Renderer::with_pipelines(&pipelines);

        let first_target = first.draw(&first_stage.shot(&first_frame)).unwrap();
        let compiled = pipelines.compiled_count();
        let second_target = second.draw(&second_stage.shot(&second_frame)).unwrap();
        assert!(compiled > 0 && pipelines.compiled_count() == compiled);

        let first_picture = read(gpu, first_target);
        first_stage.assert_level_at(&first_picture, LEFT, 0.4);
        assert!(first_stage.is_empty_at(&first_picture, RIGHT));

        let second_picture = read(gpu, second_target);
        second_stage.assert_level_at(&second_picture, RIGHT, 0.8);
        assert!(second_stage.is_empty_at(&second_picture, LEFT));
    }
}

#[test]
fn an_object_whose_values_lie_beyond_the_field_is_refused() {
    let frame = frame_of(vec![one_point(LEFT, PointMaterial::Spheres).with_first_value(1)], &[(0.4, 1)]);
    for gpu in gpus() {
        let error = Renderer::new(gpu).draw(&Stage::new().shot(&frame)).unwrap_err();
        assert_eq!(error.to_string(), "object 0 needs 2 values of field 0, which has 1");
    }
}

#[test]
fn a_drawing_that_is_cut_into_many_submissions_gives_the_same_picture() {
    let sphere = mesh(Shape::Sphere);
    let vertex_count = sphere.positions.len();
    let positions: Vec<f32> = sphere.positions.iter().flat_map(|position| position.extend(1.0).to_array()).collect();
    let points = |look| Object::points(positions.clone().into(), vertex_count, 0.1, look);
    let objects = [Object::surface(&sphere), points(PointMaterial::Liquid(Liquid::at_rest(vertex_count, 0.2)))];
    for gpu in gpus() {
        for object in &objects {
            let frame = frame_of(vec![object.clone()], &[(0.2, vertex_count / 2), (0.9, vertex_count)]);
            let mut renderer = Renderer::new(gpu);
            let whole = Stage::new().picture(gpu, &mut renderer, &frame);
            let draw = || count_traffic(false, || Stage::new().picture(gpu, &mut renderer, &frame));
            // At this slowdown a submission has room for a hundred triangles.
            let (in_parts, traffic) = with_slowdown(Some(1e7), draw);
            assert!(traffic.submits > 5 && in_parts.pixels == whole.pixels, "{traffic:?}");
        }
    }
}

#[test]
fn without_timestamps_a_drawing_is_not_charged_for_a_late_look_at_it() {
    let Some(gpu) = gpus().iter().find(|gpu| !gpu.has_timestamps()) else { return };
    let mut renderer = Renderer::new(gpu);
    let frame = frame_of(vec![one_point(LEFT, PointMaterial::Spheres)], &[(0.5, 1)]);
    let started = Instant::now();
    Stage::new().picture(gpu, &mut renderer, &frame);
    let until_finished = started.elapsed();

    std::thread::sleep(until_finished);
    let time = renderer.take_draw_time().unwrap();
    assert!(time.at_least < until_finished && time.at_most > until_finished, "{time:?}");
}
