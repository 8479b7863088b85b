//! A page of the manual, parsed into the parts that can be tested.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

/// A fenced block.
pub struct Block {
    pub language: String,
    pub text: String,
    /// The file that the reader is told to save it as: the paragraph before it ends with that name and a colon.
    pub file_name: Option<String>,
    /// Whether it comes straight after another block, as a command's output does.
    pub follows_block: bool,
}

#[derive(Default)]
pub struct Page {
    pub path: PathBuf,
    pub blocks: Vec<Block>,
    /// The spans of code within the text.
    pub spans: Vec<String>,
    /// The targets of links and pictures.
    pub links: Vec<String>,
    /// The anchor of each heading.
    pub anchors: Vec<String>,
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The pages in a folder of the repository, in the order of their names.
pub fn pages_in(folder: &str) -> Vec<Page> {
    let mut paths = Vec::from_iter(repository().join(folder).read_dir().unwrap().map(|entry| entry.unwrap().path()));
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "md"));
    paths.sort();
    paths.iter().map(|path| Page::read(path)).collect()
}

/// The anchor that GitHub gives a heading.
fn anchor(heading: &str) -> String {
    let is_kept = |character: &char| character.is_alphanumeric() || "-_".contains(*character);
    heading.to_lowercase().replace(' ', "-").chars().filter(is_kept).collect()
}

/// The file name with which `lead` ends, as in "Save this as `pier.toml`:".
fn named_file(lead: &str) -> Option<String> {
    let (_, name) = lead.strip_suffix("`:")?.rsplit_once('`')?;
    (name.contains('.') && !name.contains(' ')).then(|| name.to_owned())
}

impl Page {
    pub fn read(path: &Path) -> Self {
        let source = fs::read_to_string(path).unwrap();
        let mut page = Self { path: path.to_owned(), ..Self::default() };
        // The text since the latest heading or block began.
        let mut text = String::new();
        for (event, range) in Parser::new_ext(&source, Options::ENABLE_TABLES).into_offset_iter() {
            match event {
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => {
                    let lead = source[..range.start].trim_end();
                    page.blocks.push(Block {
                        language: language.into_string(),
                        text: String::new(),
                        file_name: named_file(lead),
                        follows_block: lead.ends_with("```"),
                    });
                    text.clear();
                }
                Event::End(TagEnd::CodeBlock) => page.blocks.last_mut().unwrap().text = std::mem::take(&mut text),
                Event::Start(Tag::Heading { .. }) => text.clear(),
                Event::End(TagEnd::Heading(_)) => page.anchors.push(anchor(&text)),
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string());
                }
                Event::Code(code) => {
                    text += &code;
                    page.spans.push(code.into_string());
                }
                Event::Text(more) => text += &more,
                _ => {}
            }
        }
        page
    }
}
