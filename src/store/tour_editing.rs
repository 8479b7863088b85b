//! Saving a tour whose stops have been reordered, changed or deleted. All else in its file stays as it was typed.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, TableLike};

use super::atomic::write_atomically;
use super::cue_editing::update_cues;
use super::paths::folder_of;
use super::toml_file::{read_toml, write_toml};
use super::tour::{FORMAT, parse, stop_to_table};
use super::tour_cues::CUE_KEYS;
use crate::model::{EditedStop, Simulation, Tour, TourStop};

/// A tour's file as it was when editing began.
pub struct TourDocument {
    pub path: PathBuf,
    /// `None` for a file that does not exist yet.
    text: Option<String>,
    pub tour: Tour,
}

fn read_if_present(path: &Path) -> Result<Option<String>> {
    path.exists().then(|| read_toml(path)).transpose()
}

/// Has `table` and the tables within it written where they stand, rather than where they stood in the old text.
fn forget_position(table: &mut Table) {
    table.set_position(None);
    for (_, item) in table.iter_mut() {
        match item {
            Item::Table(inner) => forget_position(inner),
            Item::ArrayOfTables(list) => list.iter_mut().for_each(forget_position),
            Item::None | Item::Value(_) => {}
        }
    }
}

/// Gives `key` the item that it has in `source`, or removes it if that has none. Its comments stay.
pub(super) fn copy_item(table: &mut dyn TableLike, source: &dyn TableLike, key: &str) {
    match (table.get_mut(key), source.get(key)) {
        (_, None) => drop(table.remove(key)),
        (None, Some(new)) => drop(table.insert(key, new.clone())),
        (Some(old), Some(new)) => {
            if let (Some(old), Some(new)) = (old.as_table_like_mut(), new.as_table_like()) {
                let keys: Vec<String> = old.iter().chain(new.iter()).map(|(key, _)| key.to_owned()).collect();
                return keys.iter().for_each(|key| copy_item(old, new, key));
            }
            let decor = old.as_value().map(|value| value.decor().clone());
            *old = new.clone();
            if let (Some(value), Some(decor)) = (old.as_value_mut(), decor) {
                *value.decor_mut() = decor;
            }
        }
    }
}

/// `keys` as they are written in a file.
pub(super) fn as_written(keys: &toml::Table) -> Result<Table> {
    Ok(keys.to_string().parse::<DocumentMut>()?.into_table())
}

impl TourDocument {
    /// Reads the tour at `path`. If there is no such file, the tour has no stops yet.
    pub fn open(path: PathBuf, simulations: &[&'static dyn Simulation]) -> Result<Self> {
        let text = read_if_present(&path)?;
        let tour = text.as_deref().map(|text| parse(text, &path, simulations)).transpose()?.unwrap_or_default();
        Ok(Self { path, text, tour })
    }

    /// Writes the file with `stops` in place of its own, and gives the tour that it then holds.
    pub fn save(&self, stops: &[EditedStop], simulations: &[&'static dyn Simulation]) -> Result<Tour> {
        let name = self.path.display();
        ensure!(!stops.is_empty(), "a tour needs at least one stop, so {name} stays as it was");
        ensure!(
            read_if_present(&self.path)? == self.text,
            "{name} has changed since you began to edit it, so it stays as it is; discard the changes, and edit it again"
        );

        let text = self.with_stops(stops, simulations)?;
        let tour = parse(&text, &self.path, simulations).context("the tour was not saved")?;
        write_atomically(&self.path, |out| write_toml(out, &text))?;
        Ok(tour)
    }

    fn with_stops(&self, stops: &[EditedStop], simulations: &[&'static dyn Simulation]) -> Result<String> {
        let mut document: DocumentMut = self.text.clone().unwrap_or_else(|| format!("format = {FORMAT}\n")).parse()?;
        let old_tables = document.remove("stop").and_then(|item| item.into_array_of_tables().ok()).unwrap_or_default();

        let mut tables = ArrayOfTables::new();
        for EditedStop { stop, source } in stops {
            let mut table = match source.and_then(|index| old_tables.get(index).zip(self.tour.stops.get(index))) {
                Some((old_table, before)) => self.updated_stop(old_table.clone(), before, stop, simulations)?,
                None => as_written(&stop_to_table(stop, None, &self.path, simulations)?)?,
            };
            forget_position(&mut table);
            tables.push(table);
        }
        document.insert("stop", tables.into());
        Ok(document.to_string())
    }

    /// Changes `table`, which describes the stop `before`, to describe `after`.
    fn updated_stop(
        &self,
        mut table: Table,
        before: &TourStop,
        after: &TourStop,
        simulations: &[&'static dyn Simulation],
    ) -> Result<Table> {
        let named = table.get("scene").and_then(Item::as_str);
        let fresh = as_written(&stop_to_table(after, named, &self.path, simulations)?)?;

        let folder = folder_of(&self.path);
        if after.scene.to_table(folder)? != before.scene.to_table(folder)? {
            let is_of_scene = |key: &String| !CUE_KEYS.contains(&key.as_str()) && key != "caption" && key != "seconds";
            let keys: Vec<String> = table.iter().chain(fresh.iter()).map(|(key, _)| key.to_owned()).collect();
            keys.into_iter().filter(is_of_scene).for_each(|key| copy_item(&mut table, &fresh, &key));
        }
        if after.caption != before.caption {
            copy_item(&mut table, &fresh, "caption");
        }
        // The default length of a stop follows its last cue.
        if after.seconds != before.seconds || after.cues != before.cues {
            copy_item(&mut table, &fresh, "seconds");
        }
        if after.cues != before.cues {
            update_cues(&mut table, &before.cues, &after.cues)?;
        }
        Ok(table)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Cue, CueAction, Scene};
    use crate::select::Policy;
    use crate::sims::SIMULATIONS;

    const TOUR: &str = include_str!("../../tests/data/formats/tour-cues.toml");

    /// The tour of `text` in a new folder, with its stops ready to edit.
    fn opened(text: &str) -> (tempfile::TempDir, TourDocument, Vec<EditedStop>) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("talk.toml");
        std::fs::write(&path, text).unwrap();
        let document = TourDocument::open(path, SIMULATIONS).unwrap();
        let edited = |(index, stop): (usize, &TourStop)| EditedStop { stop: stop.clone(), source: Some(index) };
        let stops = document.tour.stops.iter().enumerate().map(edited).collect();
        (folder, document, stops)
    }

    fn text_of(document: &TourDocument) -> String {
        std::fs::read_to_string(&document.path).unwrap()
    }

    #[test]
    fn stops_change_places_with_their_comments_and_inner_tables() {
        let (_folder, document, mut stops) = opened(TOUR);
        document.save(&stops, SIMULATIONS).unwrap();
        assert_eq!(text_of(&document), TOUR);

        stops.reverse();
        document.save(&stops, SIMULATIONS).unwrap();
        let (first, second) = TOUR.split_at(TOUR.find("\n# The second").unwrap());
        let (head, first) = first.split_at(first.find("\n# Every").unwrap());
        assert_eq!(text_of(&document), [head, second, first].concat());
    }

    #[test]
    fn edits_deletions_and_new_stops_come_back_however_the_file_was_written() {
        let inline = "stop = [{ scene = 'heat' }, { scene = 'brunel', params = { g = 6 }, compare = true }]";
        for text in [TOUR, &TOUR.replace('\n', "\r\n"), inline] {
            let (_folder, document, mut stops) = opened(text);
            stops[0] = EditedStop {
                stop: TourStop::new(Scene::built_in("slosh", SIMULATIONS).unwrap(), String::new()),
                source: None,
            };
            stops[1].stop.caption = "a \"b\"\n[[stop]]".to_owned();
            stops[1].stop.seconds = 9.0;
            stops[1].stop.cues = vec![Cue { at: 3.0, action: CueAction::Param { key: "g", text: "4".to_owned() } }];
            document.save(&stops, SIMULATIONS).unwrap();

            let saved = TourDocument::open(document.path.clone(), SIMULATIONS).unwrap().tour.stops;
            assert_eq!(saved.iter().map(|stop| stop.scene.name.as_str()).collect::<Vec<_>>(), ["slosh", "brunel"]);
            assert_eq!((&saved[1].caption, saved[1].seconds), (&stops[1].stop.caption, 9.0));
            assert_eq!(saved[1].cues, stops[1].stop.cues);
            assert_eq!(saved[1].scene.params.iter().next().unwrap().1.to_string(), "6");
        }
    }

    const COMMENTED: &str = "\
# The first stop.
[[stop]]
scene = \"mine.toml\"  # my own
seconds = 9.0
params = { viscosity = 0.05 } # thick
why = true # at once

# Switch here.
[[stop.cue]]
at = 1
backend = \"parallel\" # all threads
params = { gravity = 3, tilt = 5 }

[[stop.cue]]
at = 2   # the race
race = [\"serial\", \"parallel\"]
";

    /// The text of [`COMMENTED`] once `edit` has been made to its stop and saved.
    fn after_editing(edit: impl FnOnce(&mut TourStop)) -> String {
        let (folder, _, _) = opened(TOUR);
        let path = folder.path().join("commented.toml");
        std::fs::write(folder.path().join("mine.toml"), "simulation = 'water'\nsize = 500").unwrap();
        std::fs::write(&path, COMMENTED).unwrap();
        let document = TourDocument::open(path, SIMULATIONS).unwrap();

        let mut stop = document.tour.stops[0].clone();
        edit(&mut stop);
        let saved = document.save(&[EditedStop { stop: stop.clone(), source: Some(0) }], SIMULATIONS).unwrap();
        let cues = &saved.stops[0].cues;
        assert!(cues.len() == stop.cues.len() && stop.cues.iter().all(|cue| cues.contains(cue)), "{cues:?}");
        text_of(&document)
    }

    #[test]
    fn editing_a_cue_changes_only_its_own_keys() {
        let last = |stop: &TourStop| stop.cues.len() - 1;
        let moved = after_editing(|stop| stop.cues.last_mut().unwrap().at = 4.5);
        assert_eq!(moved, COMMENTED.replace("at = 2 ", "at = 4.5 "));
        let switched = after_editing(|stop| stop.cues[2].action = CueAction::Backend(Policy::Auto));
        assert_eq!(switched, COMMENTED.replace("\"parallel\" #", "\"auto\" #"));

        let deleted = after_editing(|stop| stop.cues.truncate(last(stop)));
        assert_eq!(deleted, COMMENTED[..COMMENTED.find("\n[[stop.cue]]\nat = 2").unwrap()]);
        let added = after_editing(|stop| stop.cues.push(Cue { at: 5.0, action: CueAction::Compare }));
        assert!(added.starts_with(COMMENTED), "{added}");
        // Each cue in turn is deleted, and moved, whatever else its table holds.
        for index in 0..5 {
            after_editing(|stop| drop(stop.cues.remove(index)));
            assert!(after_editing(|stop| stop.cues[index].at = 7.0).contains("# Switch here."));
        }
    }

    #[test]
    fn a_new_view_keeps_the_scene_file_and_the_comments() {
        let text = after_editing(|stop| stop.scene.set("viscosity", "0.1").unwrap());
        for kept in ["# The first stop.", "scene = \"mine.toml\"  # my own", "{ viscosity = 0.1 } # thick"] {
            assert!(text.contains(kept), "{text}");
        }
        assert!(!text.contains("tank_length"), "{text}");
    }

    #[test]
    fn a_bad_edit_or_a_file_that_has_changed_meanwhile_is_left_alone() {
        let (_folder, document, mut stops) = opened(TOUR);
        let refusal = |stops: &[EditedStop]| format!("{:#}", document.save(stops, SIMULATIONS).err().unwrap());
        assert!(refusal(&[]).contains("at least one stop"));
        stops[1].stop.cues = vec![Cue { at: 0.0, action: CueAction::Param { key: "g", text: "99".to_owned() } }];
        assert!(refusal(&stops).contains("stop 2: cue 1"));
        assert_eq!(text_of(&document), TOUR);

        std::fs::write(&document.path, format!("{TOUR}# mine")).unwrap();
        assert!(refusal(&stops[..1]).contains("has changed since"));
        assert!(text_of(&document).ends_with("# mine"));
    }
}
