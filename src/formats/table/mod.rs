//! The one reader of tables, as a spreadsheet, a database, an instrument or a script saves them.
//!
//! 1. A [`TableFile`] has the text, whatever the format. [`Sample`] cuts the first lines at each separator in turn.
//! 2. One of those lines is picked as the start of the [`Table`], which also settles the separator. A caller that
//!    knows its columns' names picks the header that has them; [`NumericTable`] picks by the shape of the rows.
//! 3. A [`Mapper`] gives each role its column, by the user's choice or by name, and refuses where that is in doubt.

mod cells;
mod columnar;
mod file;
mod graphml;
mod mapper;
mod names;
mod numbers;
mod numeric;
mod rows;
mod sample;
#[cfg(test)]
mod tests;
mod text_file;
mod typed_cells;
mod workbook;

pub use cells::{Cells, DATE, cell, is_missing};
pub use file::{SheetChoice, TableFile};
pub use mapper::Mapper;
pub use names::{normalised_name, split_words};
pub use numbers::{NumberParser, may_have_thousands};
pub use numeric::NumericTable;
pub use rows::Table;
pub use sample::{Line, Sample};
pub use text_file::read_start;
pub use workbook::is_workbook;
