//! What egui paints in and round the rendered view: a race's lanes, labels, the title and the legend.

use egui::{Ui, vec2};

use super::Viewport;
use crate::model::{FieldKind, Reading, Verdict, format_within};
use crate::race::{Agreement, Race};
use crate::run::Run;
use crate::select::Backend;
use crate::ui::status::{Status, ViewSlot};
use crate::ui::{lanes, legend, race_bar, theme};

/// The radius of a dot that marks where a lane's answer differs, in points.
const MARK_RADIUS: f32 = 2.2;
/// The sizes of the type for the name of a place in the scene, and for a reading there.
const NAME_SIZE: f32 = 12.0;
const READING_SIZE: f32 = 14.0;
const PLATE_MARGIN: egui::Vec2 = vec2(5.0, 2.0);
/// The radius of the dot that ties a label to its place on a model. It is hollow where that is out of sight.
const PIN_RADIUS: f32 = 3.5;

/// The place and the words of `reading`, with its series' latest value. `span` is that of the colour map.
fn reading_label(run: &Run, Reading { point, series, suffix }: &Reading, span: f32) -> Option<(glam::Vec3, String)> {
    let [_, value] = run.samples().series().points(*series).next_back()?;
    let label = &run.description().series[*series].label;
    Some((*point, format!("{label} {}{suffix}", format_within(value, span.into()))))
}

impl Viewport {
    /// Shows the lanes of `race`, and leaves `self.rect` on the one that the pointer is using.
    pub(super) fn show_lanes(&mut self, ui: &mut Ui, status: Status, race: &Race) {
        let run = race.leader().run();
        let field = Some(&run.description().fields[self.look.field]).filter(|_| !self.look.is_natural);
        let lists_categories = field.is_some_and(|field| field.kind == FieldKind::Categorical);
        let mut area = self.area;
        if let Some(field) = field.filter(|_| !lists_categories) {
            let strip;
            (area, strip) = area.split_top_bottom_at_y(area.bottom() - legend::STRIP_HEIGHT);
            legend::paint_colour_strip(&ui.painter_at(strip), strip, &self.look, field);
        }

        let lanes = lanes::lay_out(area, race);
        self.camera.update_bounds(run.description().bounds, lanes[0].picture.aspect_ratio());
        self.title_bottom = lanes[0].picture.top();

        for rects in &lanes {
            self.rect = rects.picture;
            let painter = ui.painter_at(rects.picture);
            status.paint_view(&painter, ViewSlot::Lane(rects.backend), rects.picture);
            lanes::show_figures(ui, *rects, race);
            let Ok(lane) = race.lane(rects.backend) else { continue };

            self.paint_labels(&painter, lane.run());
            if rects.backend == race.lanes()[0].backend() && lists_categories {
                legend::paint_legend(&painter, rects.picture, &self.look, run.description());
            }
            if let Some(agreement) = race.agreement().filter(|_| race.settings().same_step) {
                self.paint_differences(&painter, run, agreement, rects.backend);
            }
        }

        let pointer = ui.input(|input| input.pointer.press_origin().or(input.pointer.latest_pos()));
        let is_in_use = |rects: &&lanes::LaneRects| pointer.is_some_and(|pointer| rects.picture.contains(pointer));
        self.rect = lanes.iter().find(is_in_use).unwrap_or(&lanes[0]).picture;
    }

    /// Marks where the answer in the lane of `backend` differs most, and says what the marks mean.
    fn paint_differences(&self, painter: &egui::Painter, run: &Run, agreement: &Agreement, backend: Backend) {
        let palette = theme::palette_for(self.look.is_daylit);
        let marks = agreement.of_lane(backend).into_iter().flat_map(|lane| &lane.marks);
        for position in marks.filter_map(|point| self.screen_position(run, *point)) {
            painter.circle_filled(position, MARK_RADIUS, palette.error);
        }

        let caption = race_bar::lane_caption(agreement, backend);
        let galley = painter.layout(caption, egui::FontId::proportional(15.0), palette.text, self.rect.width() - 20.0);
        legend::paint_with_halo(painter, &self.look, self.rect.min + vec2(10.0, 6.0), galley);
    }

    /// Paints the scene's labels, its title and the legend.
    pub(super) fn paint_text(&mut self, painter: &egui::Painter, run: &Run, verdict: &Verdict) {
        self.paint_labels(painter, run);
        let description = run.description();
        let findings = [
            verdict.finding.clone().or(description.view.finding.clone()),
            description.peak_finding(run.samples().series()),
        ];
        let finding = findings.into_iter().flatten().reduce(|first, second| format!("{first} {second}"));
        self.title_bottom =
            legend::paint_title(painter, self.rect, &self.look, run.scene(), finding.as_deref(), &verdict.warnings);
        if !self.look.is_natural {
            legend::paint_legend(painter, self.rect, &self.look, run.description());
        }
    }

    fn paint_labels(&self, painter: &egui::Painter, run: &Run) {
        let palette = theme::palette_for(self.look.is_daylit);
        let description = run.description();
        let is_crowded = description.mesh.has_free_surface || description.mesh.file_elements.is_some();
        let names = description.view.labels.iter().map(|label| (label, NAME_SIZE, is_crowded));
        let [low, high] = self.look.range;
        let of_series: Vec<_> =
            description.view.readings.iter().filter_map(|reading| reading_label(run, reading, high - low)).collect();
        let of_frame = run.frame().into_iter().flat_map(|frame| &frame.labels);
        let readings = of_frame.chain(&of_series).map(|label| (label, READING_SIZE, true));
        let eye = self.ray_at(run, self.rect.center()).origin;

        // Over spray or a field's colours a halo would be lost. There text is set on plates, which make way for
        // each other.
        let mut plates: Vec<egui::Rect> = Vec::new();
        for ((point, label), size, has_plate) in names.chain(readings) {
            let Some(position) = self.screen_position(run, *point) else { continue };
            let is_hidden = run.setup().interaction().is_hidden(eye, *point, &run.scene().params);
            let colour = if has_plate && !is_hidden { palette.text } else { palette.muted };
            let galley = painter.layout_no_wrap(label.replace('_', " "), egui::FontId::proportional(size), colour);
            if !has_plate {
                legend::paint_with_halo(painter, &self.look, position - galley.size() / 2.0, galley);
                continue;
            }

            let mut plate = egui::Rect::from_center_size(position, galley.size() + 2.0 * PLATE_MARGIN);
            let mut hangs_below = false;
            if description.mesh.file_elements.is_some() {
                let fill = if is_hidden { egui::Color32::TRANSPARENT } else { palette.text };
                painter.circle(
                    position,
                    PIN_RADIUS,
                    fill,
                    egui::Stroke::new(1.5, if is_hidden { palette.text } else { palette.panel }),
                );
                // A plate stands off towards the picture's nearer edge, which leaves more of the model in sight.
                hangs_below = position.y > self.rect.center().y;
                let offset = plate.height() / 2.0 + 2.0 * PIN_RADIUS;
                plate = plate.translate(vec2(0.0, if hangs_below { offset } else { -offset }));
            }
            while let Some(other) = plates.iter().find(|other| other.intersects(plate)) {
                let shift =
                    if hangs_below { other.bottom() - plate.top() + 1.0 } else { other.top() - plate.bottom() - 1.0 };
                plate = plate.translate(vec2(0.0, shift));
            }
            painter.rect_filled(plate, 4.0, palette.panel.gamma_multiply(0.7));
            painter.galley(plate.min + PLATE_MARGIN, galley, colour);
            plates.push(plate);
        }
    }
}
