//! The tables that describe a connectome's neurons. FlyWire keeps their classes, positions and names in three files.

use anyhow::{Result, bail, ensure};
use rustc_hash::FxHashMap;

use super::tables::{NAMES, NODE_SHEET, NODES, POSITIONS, rounded_ids_problem};
use crate::columns::{ColumnReport, Role};
use crate::formats::edges::{EdgeList, find_rounded};
use crate::formats::nodes::{self, AXES, NAME, Node, NodeTable, POSITION};
use crate::formats::{TableFile, is_workbook};
use crate::model::{ChoiceOrFile, Scene, Task};

pub const POSITIONS_ID: Role = Role { key: "positions_id_column", name: "id" };
pub const NAMES_ID: Role = Role { key: "names_id_column", name: "id" };
const POSITIONS_ROLES: [Role; 5] = [POSITIONS_ID, AXES[0], AXES[1], AXES[2], POSITION];
const NAMES_ROLES: [Role; 2] = [NAMES_ID, NAME];

pub struct NodeTables {
    pub nodes: Option<NodeTable>,
    positions: Option<NodeTable>,
    names: Option<NodeTable>,
}

/// An example among the table's ids, if rounding has plainly changed some of them.
fn rounded_id(table: &NodeTable) -> Option<u64> {
    let mut ids: Vec<String> = table.nodes.iter().map(|node| node.id.clone()).collect();
    ids.sort_unstable();
    find_rounded(&ids)
}

impl NodeTables {
    /// Reads the files that the scene names. Unless one is a node table, the wiring's `own_table` serves, or else the
    /// sheet of nodes in its workbook.
    pub fn read(scene: &Scene, own_table: Option<TableFile>, task: &Task) -> Result<Self> {
        let params = &scene.params;
        let mapping = params.mapping();
        let read = |param, roles: &[Role], sheet| match params.get(param) {
            ChoiceOrFile::File(path) => nodes::read(path, roles, &mapping, sheet, &task.progress()).map(Some),
            ChoiceOrFile::Choice(_) => Ok(None),
        };
        let sheet = params.get(NODE_SHEET);
        let positions = read(POSITIONS, &POSITIONS_ROLES, sheet)?;
        let names = read(NAMES, &NAMES_ROLES, sheet)?;

        let is_taken_over =
            |role: &Role| positions.is_some() && POSITIONS_ROLES.contains(role) || names.is_some() && *role == NAME;
        let roles: Vec<Role> = nodes::ROLES.into_iter().filter(|role| !is_taken_over(role)).collect();
        let nodes = match (read(NODES, &roles, sheet)?, own_table) {
            (None, Some(file)) => Some(nodes::parse(&file, &roles, &mapping, &task.progress())?),
            (None, None) if sheet.is_some() => {
                let workbook = scene.input.as_deref().filter(|path| is_workbook(path));
                let has_sheets = workbook.is_some() || positions.is_some() || names.is_some();
                ensure!(has_sheets, "{} is set, but the wiring is not a workbook; set nodes to one", NODE_SHEET.key());
                workbook.map(|path| nodes::read(path, &roles, &mapping, sheet, &task.progress())).transpose()?
            }
            (named, _) => named,
        };
        Ok(Self { nodes, positions, names })
    }

    /// Gives the `nodes` of the neurons of `list` what the tables of positions and of names say. Returns their reports.
    ///
    /// With `checks_ids`, a table whose ids look rounded is refused.
    pub fn add_positions_and_names(
        self,
        list: &mut EdgeList,
        nodes: &mut [Node],
        checks_ids: bool,
    ) -> Result<Vec<ColumnReport>> {
        let copy_position: fn(&mut Node, &Node) = |node, given| node.position = given.position;
        let copy_name: fn(&mut Node, &Node) = |node, given| node.name.clone_from(&given.name);
        let mut reports = Vec::new();
        for (table, copy, role) in [(self.positions, copy_position, POSITION), (self.names, copy_name, NAME)] {
            let Some(table) = table else { continue };
            let file = &table.report.file;
            ensure!(
                table.report.roles[1..].iter().any(|(_, column)| column.is_some()),
                "{file} has no column of {}s; set {}",
                role.name,
                role.key
            );

            let by_id: FxHashMap<&str, &Node> = table.nodes.iter().map(|node| (node.id.as_str(), node)).collect();
            if checks_ids && let Some(id) = rounded_id(&table) {
                bail!("{file} {}", rounded_ids_problem(id));
            }
            ensure!(
                list.names.iter().any(|id| by_id.contains_key(id.as_str())),
                "{file} and the edge list have no id in common"
            );
            for (id, node) in list.names.iter().zip(&mut *nodes) {
                if let Some(given) = by_id.get(id.as_str()) {
                    copy(node, given);
                }
            }
            list.warnings.extend(table.warning);
            reports.push(table.report);
        }
        Ok(reports)
    }
}
