//! The panels, driven through egui_kittest over a real controller with no GPU.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use egui::accesskit::Role;
use egui::{Key, Modifiers, vec2};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;

use super::{Dialog, FrameHistory, Panels, Request, Severity, Status};
use crate::controller::{Command, Controller, Notice};
use crate::model::Scene;
use crate::player::Mode;
use crate::run::{Machine, Run};
use crate::select::{Backend, Policy, Rule, Thresholds};
use crate::sims::{SIMULATIONS, built_in_scenes};

/// Stands in for the window: hands the panels' commands to the controller, and keeps the paths that they ask for.
struct TestWindow {
    panels: Panels,
    controller: Controller,
    scenes: Vec<Scene>,
    opened: Vec<PathBuf>,
}

impl TestWindow {
    fn show(&mut self, ui: &mut egui::Ui) {
        self.panels.style(ui.ctx());
        let status = Status {
            run_view: &self.controller.view(),
            scenes: &self.scenes,
            views: &BTreeMap::new(),
            frames: Some(&FrameHistory::default()),
        };
        for request in self.panels.show(ui, status) {
            match request {
                Request::Command(command) => self.controller.send(command),
                Request::SweepSizes(purpose) => self.controller.send(Command::SweepSizes(purpose, Vec::new())),
                Request::AskForPath(purpose) => {
                    self.panels.dialog = Some(Dialog::Path { purpose, text: String::new() })
                }
                Request::Open(path) | Request::Overlay(_, path) => self.opened.push(path),
                Request::StepScenes(offset) => self.opened.push(offset.to_string().into()),
                _ => {}
            }
        }
        self.controller.wait_until_idle();
        for notice in self.controller.take_notices() {
            if let Notice::Error(error) | Notice::ChoiceNeeded(_, error) = notice {
                self.panels.notices.push(Severity::Error, &error.to_string());
            }
        }
    }

    fn run(&self) -> &Run {
        self.controller.run().unwrap()
    }

    fn backend(&self) -> Backend {
        self.run().backend()
    }

    fn policy(&self) -> Policy {
        self.controller.tuner().policy()
    }

    fn thresholds(&self) -> Thresholds {
        self.controller.tuner().thresholds()
    }
}

/// The panels over a small version of the built-in scene `name`, which has run for a moment.
fn harness(name: &str, pixels_per_point: f32) -> Harness<'static, TestWindow> {
    let scenes = built_in_scenes().unwrap();
    let mut scene = Scene::built_in(name, SIMULATIONS).unwrap();
    scene.resize(if name == "deformed-nucleus" { 1 } else { 2000 }).unwrap();
    scene.sweep_sizes = Some([500, 2000]);
    if name == "heat" {
        scene.set("shape", "sphere").unwrap();
    }
    let machine = Machine::new(Err(anyhow::anyhow!("no adapter in this test")), Some(2)).unwrap();
    let mut controller = Controller::new(machine, Mode::Watched, Policy::Auto, Thresholds::default());
    controller.send(Command::Open(Box::new(scene)));
    controller.wait_until_idle();
    controller.tick(Duration::from_millis(100));

    let window = TestWindow { panels: Panels::default(), controller, scenes, opened: Vec::new() };
    let builder =
        Harness::builder().with_size(vec2(1280.0, 800.0)).with_pixels_per_point(pixels_per_point).with_step_dt(0.01);
    let mut harness = builder.build_ui_state(|ui, window: &mut TestWindow| window.show(ui), window);
    harness.run_steps(3);
    harness
}

fn press(harness: &mut Harness<TestWindow>, key: Key) {
    harness.key_press(key);
    harness.run_steps(3);
}

fn click(harness: &mut Harness<TestWindow>, label: &str) {
    harness.get_by_label(label).click();
    harness.run_steps(3);
}

fn type_number(harness: &mut Harness<TestWindow>, label: &str, text: &str) {
    harness.get_by_role_and_label(Role::SpinButton, label).focus();
    harness.run_steps(2);
    harness.key_press_modifiers(Modifiers::COMMAND, Key::A);
    harness.event(egui::Event::Text(text.to_owned()));
    press(harness, Key::Enter);
}

fn drag(harness: &mut Harness<TestWindow>, from: egui::Pos2, to: egui::Pos2) {
    harness.hover_at(from);
    harness.drag_at(from);
    harness.run_steps(1);
    for fraction in [0.5, 1.0] {
        harness.hover_at(from.lerp(to, fraction));
        harness.run_steps(1);
    }
    harness.drop_at(to);
    harness.run_steps(3);
}

#[test]
fn buttons_and_keys_switch_the_backend_and_keep_the_time_and_camera() {
    let mut harness = harness("dam-break", 1.0);
    harness.get_by_label_contains("Rules would choose Parallel.");
    click(&mut harness, "Rules");
    harness.get_by_label_contains(
        "Parallel runs because the number of particles, 2,000, is below the threshold of 50,000 for the GPU.",
    );
    let time = harness.state().run().time();
    let camera = harness.state().panels.viewport.camera;
    assert!(time > 0.0);

    click(&mut harness, "Serial");
    assert_eq!(harness.state().backend(), Backend::Serial);
    // What Auto would choose depends on this machine's timings.
    let reason = harness.get_by_label_contains("Serial runs because you chose it. Rules ").value().unwrap();
    assert!(reason.contains("choose Parallel") && reason.contains("Auto would"), "{reason}");
    press(&mut harness, Key::Num2);
    assert_eq!(harness.state().policy(), Policy::Fixed(Backend::Parallel));

    press(&mut harness, Key::Num3);
    harness.get_by_label("The gpu backend cannot run: no adapter in this test.");
    assert_eq!(harness.state().backend(), Backend::Parallel);
    assert_eq!(harness.state().run().time(), time);
    assert_eq!(harness.state().panels.viewport.camera, camera);
}

#[test]
fn a_typed_threshold_switches_the_backend_until_the_defaults_are_restored() {
    let mut harness = harness("dam-break", 1.0);
    // The digits are also shortcuts, which must not fire while typing.
    type_number(&mut harness, "Use all threads from", "12k");
    assert_eq!(harness.state().thresholds()[Rule::ParallelMinItems], 12_000.0);
    assert_eq!(harness.state().policy(), Policy::Rules);
    assert_eq!(harness.state().backend(), Backend::Serial);

    click(&mut harness, "Restore defaults");
    assert_eq!(harness.state().thresholds(), Thresholds::default());
    assert_eq!(harness.state().backend(), Backend::Parallel);
}

#[test]
fn a_parameter_is_edited_live_or_refused_with_its_range() {
    let mut harness = harness("brunel", 1.0);
    let inhibition =
        |harness: &Harness<TestWindow>| harness.state().run().scene().params.iter().next().unwrap().1.to_string();
    type_number(&mut harness, "Inhibition, g", "4,5");
    assert_eq!(inhibition(&harness), "4.5");
    assert_eq!(harness.state().controller.generation(), 1);

    type_number(&mut harness, "Inhibition, g", "99");
    harness.get_by_label_contains("use 0 to 10");
    assert_eq!(inhibition(&harness), "4.5");
}

#[test]
fn a_notice_lies_below_a_title_of_any_length() {
    let mut harness = harness("brunel", 1.0);
    let mut scene = harness.state().run().scene().clone();
    scene.about = "A description that runs over several lines. ".repeat(12);
    harness.state_mut().controller.send(Command::Open(Box::new(scene)));
    harness.state_mut().panels.notices.push(Severity::Done, "Saved");
    harness.run_steps(3);
    let viewport = &harness.state().panels.viewport;
    assert!(viewport.title_bottom > viewport.rect.top() + 90.0);
    assert!(harness.get_by_label("Dismiss").rect().top() > viewport.title_bottom);
}

#[test]
fn the_size_slider_restarts_once_and_never_moves_the_camera() {
    let mut harness = harness("heat", 1.0);
    let pose = harness.state().panels.viewport.camera.pose();
    let slider = harness.get_by_role_and_label(Role::Slider, "Vertices").rect();
    drag(&mut harness, slider.center(), slider.left_center() + vec2(20.0, 150.0));
    let window = harness.state();
    assert_eq!(window.controller.generation(), 2);
    assert_eq!(window.panels.viewport.camera.pose(), pose);
    assert!(window.run().scene().size < 500);
}

#[test]
fn a_drag_paints_on_the_surface_and_orbits_beside_it_at_any_scale_factor() {
    for pixels_per_point in [1.0, 1.25, 2.0] {
        let mut harness = harness("heat", pixels_per_point);
        let view = harness.state().panels.viewport.rect;
        let camera = harness.state().panels.viewport.camera;
        let target = view.center() + vec2(70.0, 60.0);
        drag(&mut harness, target - vec2(30.0, 0.0), target);
        assert_eq!(harness.state().panels.viewport.camera, camera);

        harness.hover_at(target);
        harness.drag_at(target);
        harness.drop_at(target);
        harness.run_steps(4);
        harness.get_by_label_contains("Temperature: 1.00");

        drag(&mut harness, view.left_center() + vec2(10.0, 0.0), view.left_center() + vec2(90.0, 0.0));
        assert!(harness.state().panels.viewport.camera.pose().yaw < camera.pose().yaw - 5.0);
    }
}

#[test]
fn a_typed_path_and_the_scene_keys_ask_for_files_and_scenes() {
    let mut harness = harness("dam-break", 1.0);
    harness.key_press_modifiers(Modifiers::COMMAND, Key::O);
    harness.run_steps(4);
    harness.event(egui::Event::Text(" \"my mesh 1.obj\" ".to_owned()));
    press(&mut harness, Key::Enter);
    press(&mut harness, Key::PageDown);
    click(&mut harness, "All scenes…");
    click(&mut harness, "Slosh");
    assert_eq!(harness.state().opened, ["my mesh 1.obj", "1", "slosh"].map(PathBuf::from));
}

#[test]
fn pause_step_compare_help_and_hiding_work_from_the_keyboard() {
    let mut harness = harness("heat", 1.0);
    let step = harness.state().run().step();
    press(&mut harness, Key::Space);
    harness.get_by_label("Play");
    press(&mut harness, Key::Period);
    assert_eq!(harness.state().run().step(), step + 1);

    press(&mut harness, Key::C);
    harness.get_by_label("The next 100 steps on each backend");
    assert_eq!(harness.query_all_by_label_contains("iterate ").count(), 2);
    click(&mut harness, "Close");
    press(&mut harness, Key::Questionmark);
    harness.get_by_label("Double the size");
    press(&mut harness, Key::Escape);
    press(&mut harness, Key::Tab);
    assert!(harness.query_by_label("Double the size").is_none());
    assert!(harness.query_by_label("Rules").is_none());
}

#[test]
fn a_click_in_the_plane_sets_both_parameters_and_a_title_chooses_another_plot() {
    let mut harness = harness("brunel", 1.0);
    // The plane is the third plot, which only a wide window has room for.
    assert!(harness.query_by_label("Predicted rate: drag the dot").is_none());
    harness.set_size(vec2(1500.0, 800.0));
    harness.run_steps(2);
    let title = harness.get_by_label("Predicted rate: drag the dot").rect();
    let position = title.left_bottom() + vec2(70.0, 50.0);
    harness.drag_at(position);
    harness.step();
    harness.drop_at(position);
    harness.step();
    let params = &harness.state().run().scene().params;
    let values: Vec<f64> = params.iter().take(2).map(|(_, value)| value.to_string().parse().unwrap()).collect();
    assert!((0.5..2.5).contains(&values[0]) && (2.5..4.5).contains(&values[1]), "{values:?}");

    harness.get_by_label("Predicted rate: drag the dot").click();
    harness.run_steps(2);
    harness.get_by_label("Synapses by weight, %").click();
    harness.run_steps(2);
    assert!(harness.query_by_label("Predicted rate: drag the dot").is_none());
    harness.get_by_label_contains("Spike hash");
}

#[test]
fn a_drag_along_the_energy_curve_holds_a_shape_until_it_is_let_go() {
    let mut harness = harness("deformed-nucleus", 1.0);
    let constraint = |harness: &Harness<TestWindow>| {
        harness.state().run().scene().params.find("constraint").map(|(_, value)| value.to_string()).unwrap()
    };
    let corner = harness.get_by_label("Energy by beta2, MeV").rect().left_bottom();
    drag(&mut harness, corner + vec2(150.0, 70.0), corner + vec2(60.0, 70.0));
    let held: f64 = constraint(&harness).parse().unwrap();
    assert!((-0.48..-0.1).contains(&held), "{held}");
    harness.get_by_label(&format!("Held at {held}"));

    click(&mut harness, "Let go");
    assert_eq!(constraint(&harness), "auto");
}

#[test]
fn the_crossover_chart_moves_a_threshold_by_a_drag_and_by_adopting() {
    let mut harness = harness("heat", 1.0);
    press(&mut harness, Key::X);
    let sweep = harness.state().controller.size_sweep().unwrap().results()[0].clone();
    assert_eq!(sweep.points.len(), 4);

    // The threads' threshold of 1,000 lies midway between the sizes, on a logarithmic axis.
    let title = harness.get_by_label("Crossover: Heat").rect();
    let threshold = |harness: &Harness<TestWindow>| harness.state().thresholds()[Rule::ParallelMinItems];
    for offset in (260..380).step_by(12) {
        let from = title.left_bottom() + vec2(offset as f32, 150.0);
        if threshold(&harness) == 1000.0 {
            drag(&mut harness, from, from + vec2(100.0, 0.0));
        }
    }
    assert!((1400.0..2200.0).contains(&threshold(&harness)), "{}", threshold(&harness));
    assert_eq!(harness.state().policy(), Policy::Rules);

    let expected = sweep.calibrated_thresholds(harness.state().thresholds());
    click(&mut harness, "Adopt the measured crossovers");
    assert_eq!(harness.state().thresholds(), expected);
}

#[test]
fn presenting_keeps_the_backends_compare_and_thresholds_and_escape_only_leaves_it() {
    let mut harness = harness("dam-break", 1.0);
    press(&mut harness, Key::P);
    assert!(harness.query_by_label("Export…").is_none());
    press(&mut harness, Key::Num1);
    harness.get_by_label_contains("Serial runs because you chose it.");
    click(&mut harness, "Thresholds");
    type_number(&mut harness, "Use all threads from", "50");
    click(&mut harness, "Rules");
    assert_eq!(harness.state().backend(), Backend::Parallel);
    assert_eq!(harness.state().thresholds()[Rule::ParallelMinItems], 50.0);

    click(&mut harness, "Compare");
    harness.get_by_label("The next 100 steps on each backend");
    for is_still_on in [true, false] {
        press(&mut harness, Key::Escape);
        assert_eq!(harness.state().panels.presentation.is_on, is_still_on);
    }
}

#[test]
fn a_race_shows_its_lanes_and_its_buttons_change_it() {
    let mut harness = harness("brunel", 1.0);
    let play = |harness: &mut Harness<TestWindow>| {
        for _ in 0..4 {
            harness.state_mut().controller.tick(Duration::from_millis(50));
            harness.run_steps(2);
        }
    };
    click(&mut harness, "Race");
    play(&mut harness);
    harness.get_by_label_contains("Serial lane: 1.0×, t = ");
    harness.get_by_label("GPU lane: cannot run");
    harness.get_by_label("No adapter in this test.");

    click(&mut harness, "Smaller");
    harness.get_by_label_contains("1,000 neurons");
    click(&mut harness, "Same step");
    play(&mut harness);
    harness.get_by_label_contains("the answers are identical.");

    harness.get_by_role_and_label(Role::CheckBox, "GPU").click();
    harness.run_steps(3);
    assert!(harness.query_by_label_contains("GPU lane").is_none());
    press(&mut harness, Key::Escape);
    assert!(harness.state().controller.race().is_none());
}

#[test]
fn why_gives_the_speed_up_of_the_threads_and_the_parts_of_a_step() {
    let mut harness = harness("dam-break", 1.0);
    click(&mut harness, "Why?");
    harness.get_by_label("Where the time goes: Dam break, 2,000 particles");
    harness.get_by_label_contains("of the ideal");
    assert_eq!(harness.query_all_by_label_contains("density ").count(), 2);
}

#[test]
fn a_clicker_starts_presenting_moves_on_and_blanks_the_screen() {
    let mut harness = harness("heat", 1.0);
    for key in [Key::ArrowRight, Key::B] {
        press(&mut harness, key);
    }
    assert!(harness.state().opened.is_empty() && !harness.state().panels.presentation.is_blank);

    for key in [Key::F5, Key::F5, Key::ArrowRight, Key::ArrowUp, Key::ArrowDown, Key::ArrowLeft] {
        press(&mut harness, key);
    }
    assert!(harness.state().panels.presentation.is_on);
    assert_eq!(harness.state().opened, ["1", "-1", "1", "-1"].map(PathBuf::from));

    for blanking_key in [Key::B, Key::Period] {
        press(&mut harness, blanking_key);
        assert!(harness.query_by_label("Leave").is_none());
        // The key that brings the picture back does nothing else.
        press(&mut harness, Key::ArrowRight);
        harness.get_by_label("Leave");
    }
    assert!(harness.state().opened.len() == 4 && harness.state().controller.is_playing());
}

/// Steps the panels until their workers have put a label that contains `text` on the screen.
fn wait_for_label(harness: &mut Harness<TestWindow>, text: &str) {
    for _ in 0..2000 {
        harness.run_steps(1);
        if harness.query_all_by_label_contains(text).next().is_some() {
            return;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    panic!("no label has {text:?}");
}

#[test]
fn a_neuron_is_found_and_stimulated_and_the_table_lists_who_responds() {
    let wiring = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&wiring, "source,target,weight\nASHL,AVAL,300\nAVAL,VA08,300\nRIML,AVAL,-7\n").unwrap();
    let mut scene = Scene::built_in("connectome", SIMULATIONS).unwrap();
    scene.input = Some(wiring.path().to_owned());
    let mut harness = harness("brunel", 1.0);
    harness.state_mut().controller.send(Command::Open(Box::new(scene)));
    harness.run_steps(3);

    click(&mut harness, "Neurons");
    harness.get_by_role(Role::TextInput).focus();
    harness.run_steps(2);
    harness.event(egui::Event::Text("ash".to_owned()));
    press(&mut harness, Key::Enter);
    wait_for_label(&mut harness, "Outputs: 1");
    click(&mut harness, "Stimulate at");
    harness.get_by_label("Stimulate ASHL at 150 Hz");

    while harness.state().run().step() < 1000 {
        harness.state_mut().controller.tick(Duration::from_millis(100));
        harness.run_steps(1);
    }
    wait_for_label(&mut harness, "2 neurons have responded");
    harness.get_by_label("VA08");
    click(&mut harness, "Remove");
    assert!(harness.query_by_label("Stimulate ASHL at 150 Hz").is_none());
}
