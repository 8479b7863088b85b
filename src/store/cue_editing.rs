//! Changing a stop's cues where they stand in its file, so that the others and all comments stay as they were typed.

use anyhow::Result;
use toml_edit::{ArrayOfTables, Item, Table};

use super::tour_cues::cue_to_table;
use super::tour_editing::{as_written, copy_item};
use crate::model::{Cue, CueAction};

/// Where a table holds an action: its key, and for a parameter its key within that.
type Place = (&'static str, Option<&'static str>);

fn place_of(action: &CueAction) -> Place {
    match action {
        CueAction::Backend(_) => ("backend", None),
        CueAction::Race(_) => ("race", None),
        CueAction::Size(_) => ("size", None),
        CueAction::Param { key, .. } => ("params", Some(key)),
        CueAction::ReadBack(_) => ("read_back", None),
        CueAction::Compare => ("compare", None),
        CueAction::Crossover => ("crossover", None),
        CueAction::Why => ("why", None),
        CueAction::Camera { .. } => ("camera", None),
        CueAction::Caption(_) => ("caption", None),
    }
}

/// Whether `table`, which is a `[[stop.cue]]`, is where `cue` is written.
fn holds(table: &Table, cue: &Cue) -> bool {
    let at = table.get("at").and_then(|at| at.as_float().or(at.as_integer().map(|at| at as f64)));
    let (key, param) = place_of(&cue.action);
    at.unwrap_or(0.0) == cue.at && table.get(key).is_some_and(|item| param.is_none_or(|key| item.get(key).is_some()))
}

fn has_actions(table: &Table) -> bool {
    table.iter().any(|(key, _)| key != "at")
}

/// Gives `table` the action that `source` has at `place`, or removes it if that has none.
fn copy_action(table: &mut Table, source: &Table, place: Place) {
    match place {
        (key, Some(param)) => {
            let none = Table::new();
            let source = source.get(key).and_then(Item::as_table_like).unwrap_or(&none);
            let Some(params) = table.get_mut(key).and_then(Item::as_table_like_mut) else { return };
            copy_item(params, source, param);
            if params.is_empty() {
                table.remove(key);
            }
        }
        ("race", None) => ["race", "same_step"].into_iter().for_each(|key| copy_item(table, source, key)),
        ("camera", None) => ["camera", "over"].into_iter().for_each(|key| copy_item(table, source, key)),
        (key, None) => copy_item(table, source, key),
    }
}

/// Changes the cues of `stop` from `before` to `after`.
pub(super) fn update_cues(stop: &mut Table, before: &[Cue], after: &[Cue]) -> Result<()> {
    let mut added: Vec<&Cue> = after.iter().collect();
    let mut take =
        |is_wanted: &dyn Fn(&Cue) -> bool| added.iter().position(|cue| is_wanted(cue)).map(|index| added.remove(index));
    let removed: Vec<&Cue> = before.iter().filter(|old| take(&|new| new == *old).is_none()).collect();
    let mut tables = stop.remove("cue").and_then(|item| item.into_array_of_tables().ok()).unwrap_or_default();

    for old in removed {
        let place = place_of(&old.action);
        let holder = tables.iter_mut().find(|table| holds(table, old));
        let mut emptied = holder.as_deref().cloned().unwrap_or_default();
        copy_action(&mut emptied, &Table::new(), place);

        // A table that holds nothing else can follow its cue to another time.
        let can_move = holder.is_some() && !has_actions(&emptied);
        let new = take(&|new| place_of(&new.action) == place && (new.at == old.at || can_move));
        let written = new.map(|new| as_written(&cue_to_table(new)?)).transpose()?.unwrap_or_default();
        let table = holder.unwrap_or(stop);
        if new.is_none_or(|new| new.action != old.action) {
            copy_action(table, &written, place);
        }
        if new.is_some_and(|new| new.at != old.at) {
            copy_item(table, &written, "at");
        }
    }

    let mut tables: ArrayOfTables = tables.into_iter().filter(has_actions).collect();
    for new in added {
        tables.push(as_written(&cue_to_table(new)?)?);
    }
    if !tables.is_empty() {
        stop.insert("cue", tables.into());
    }
    Ok(())
}
