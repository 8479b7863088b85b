//! Saving a tour whose stops have been reordered, changed or deleted. All else in its file stays as it was typed.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table};

use super::atomic::write_atomically;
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

/// Gives `key` the value that it has in `source`, and keeps the comment after it.
fn copy_value(table: &mut Table, source: &Table, key: &str) {
    let Some(mut value) = source.get(key).and_then(Item::as_value).cloned() else { return };
    if let Some(old) = table.get(key).and_then(Item::as_value) {
        *value.decor_mut() = old.decor().clone();
    }
    table[key] = value.into();
}

/// Changes `table`, which describes the stop `before`, to describe `after`. `fresh` is `after` written anew.
fn update_stop(table: &mut Table, before: &TourStop, after: &TourStop, fresh: &Table) {
    if after.caption != before.caption {
        copy_value(table, fresh, "caption");
    }
    // The default length of a stop follows its last cue.
    if after.seconds != before.seconds || after.cues != before.cues {
        copy_value(table, fresh, "seconds");
    }
    if after.cues != before.cues {
        table.retain(|key, _| !CUE_KEYS.contains(&key));
        table.extend(fresh.get("cue").map(|cues| ("cue", cues.clone())));
    }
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
            "{name} has changed since you began to edit it, so it stays as it is; cancel, and edit it again"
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
            let keys = stop_to_table(stop, folder_of(&self.path), simulations)?;
            let fresh = keys.to_string().parse::<DocumentMut>()?.into_table();
            let mut table = match source.and_then(|index| old_tables.get(index).zip(self.tour.stops.get(index))) {
                Some((old_table, before)) => {
                    let mut table = old_table.clone();
                    update_stop(&mut table, before, stop, &fresh);
                    table
                }
                None => fresh,
            };
            forget_position(&mut table);
            tables.push(table);
        }
        document.insert("stop", tables.into());
        Ok(document.to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Cue, CueAction, Scene};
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
