//! What the renderer puts where.

use std::sync::Arc;

use glam::{Vec3, vec3};

use super::{Camera, Capture, ColourMap, Look, Renderer, Shot};
use crate::geometry::Shape;
use crate::gpu::testing::gpus;
use crate::model::{Bounds, CameraPose, FieldInfo, FieldKind, Frame, Layer, Outline, PointLook, Surface, Values};

const SIDE: u32 = 150;

fn outline() -> Outline {
    Outline {
        bounds: Bounds::around(&[Vec3::NEG_ONE, Vec3::ONE]),

        fields: vec![FieldInfo { name: "f", label: "F", unit: "", kind: FieldKind::Sequential, range: [10.0, 20.0] }],
        ..Outline::default()
    }
}

#[test]
fn an_unlit_value_has_its_legend_colour_where_the_camera_places_it() {
    let outline = outline();
    let camera = Camera::new(CameraPose::default(), outline.bounds);
    let (centre, sphere) = (vec3(0.6, 0.5, -0.2), Arc::new(Surface::of(&Shape::Sphere.mesh(200))));
    for gpu in gpus() {
        let mut renderer = Renderer::new(gpu);
        let on_device = Values::Device(gpu.upload("position", &[centre.extend(0.0)]).unwrap());
        let points =
            |positions| Layer::Points { positions, count: 1, radius: 0.2, look: PointLook::Liquid { spacing: 0.4 } };
        let layers = [
            points(on_device),
            points(centre.extend(0.0).to_array().to_vec().into()),
            Layer::Surface(Arc::clone(&sphere)),
        ];

        for (layer, (colour_map, scale)) in
            layers.into_iter().cycle().zip(ColourMap::ALL.into_iter().zip([0.5, 1.0, 2.0, 1.4, 2.0, 1.0]))
        {
            let frame = Frame {
                layers: vec![layer],
                fields: vec![vec![14.0; sphere.positions.len()].into()],
                ..Frame::default()
            };
            let look = Look { colour_map, lighting: false, ..Look::default().showing(0, &outline.fields[0]) };
            let shot = Shot {
                frame: &frame,
                outline: &outline,
                camera: &camera,
                look: &look,
                size: [SIDE; 2],
                pixels_per_point: 1.0,
                scale,
            };
            let picture = Capture { target: renderer.draw(&shot).unwrap() }.read(gpu).unwrap().wait().unwrap();

            let pixel = (camera.place_of(centre).unwrap() * SIDE as f32).as_uvec2();
            let (found, expected) = (picture.pixels[(pixel.y * SIDE + pixel.x) as usize], colour_map.colour(0.4));
            assert!(
                found.iter().zip(expected).all(|(found, expected)| found.abs_diff(expected) <= 1),
                "{found:?} {expected:?}"
            );
            assert!(picture.pixels[0].iter().all(|&channel| channel < 40), "the stage is dark");
        }
    }
}
