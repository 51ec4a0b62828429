//! Lays out headings, sentences and tables. All text passes through here, and is made harmless here.

use att_model::{aligned_columns, printable};

/// Sentences are wrapped at this column.
const WIDTH: usize = 100;

/// The markup of a page.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// For a terminal.
    Text,
    /// For a pull request.
    Markdown,
}

/// A table whose columns are named `<left` or `>right`, by their alignment. Empty columns are left out.
pub(crate) struct Table {
    columns: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(columns: &[&str]) -> Self {
        Self { columns: columns.iter().map(|&column| column.to_owned()).collect(), rows: Vec::new() }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.rows.push(cells.into_iter().collect());
    }
}

pub(crate) struct Page {
    format: Format,
    text: String,
}

impl Page {
    pub fn new(format: Format) -> Self {
        Self { format, text: String::new() }
    }

    pub fn finish(self) -> String {
        self.text.trim_end().to_owned() + "\n"
    }

    /// Leaves one empty line.
    pub fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    pub fn title(&mut self, text: &str) {
        self.marked("## ", text);
    }

    pub fn heading(&mut self, text: &str) {
        self.marked("### ", text);
    }

    fn marked(&mut self, mark: &str, text: &str) {
        self.gap();
        self.text += &match self.format {
            Format::Text => format!("{}\n", printable(text)),
            Format::Markdown => format!("{mark}{}\n\n", self.escape(text)),
        };
    }

    pub fn sentence(&mut self, text: &str) {
        match self.format {
            Format::Text => self.wrap("", "  ", text),
            Format::Markdown => self.text += &format!("{}\n\n", self.escape(text)),
        }
    }

    /// An entry of a numbered list: a figure, and what it is about.
    pub fn item(&mut self, number: usize, figure: &str, text: &str) {
        match self.format {
            Format::Text => {
                let lead = format!("{number}. {figure}  ");
                self.wrap(&lead, &" ".repeat(lead.len()), text);
            }
            Format::Markdown => {
                self.text += &format!("{number}. **{}** {}\n", figure.trim(), self.escape(text))
            }
        }
    }

    fn wrap(&mut self, lead: &str, indent: &str, text: &str) {
        let mut line = lead.to_owned();
        for (index, word) in printable(text).split(' ').enumerate() {
            if index > 0 && line.chars().count() + 1 + word.chars().count() > WIDTH {
                self.text += &(std::mem::replace(&mut line, indent.to_owned()) + "\n");
            } else if index > 0 {
                line.push(' ');
            }
            line += word;
        }
        self.text += &(line + "\n");
    }

    pub fn table(&mut self, table: &Table) {
        let filled = |&column: &usize| {
            table.rows.iter().any(|row| row.get(column).is_some_and(|cell| !cell.is_empty()))
        };
        let columns: Vec<_> = (0..table.columns.len()).filter(filled).collect();
        if columns.is_empty() {
            return;
        }
        let right: Vec<_> = columns.iter().map(|&column| table.columns[column].starts_with('>')).collect();
        let names: Vec<_> = table.columns.iter().map(|name| name[1..].to_owned()).collect();
        let cells = |row: &Vec<String>| -> Vec<_> {
            columns
                .iter()
                .map(|&column| row.get(column).map(|cell| self.escape(cell)).unwrap_or_default())
                .collect()
        };
        let rows: Vec<_> = std::iter::once(&names).chain(&table.rows).map(cells).collect();
        match self.format {
            Format::Text => self.aligned(&rows, &right),
            Format::Markdown => self.piped(rows, &right),
        }
    }

    fn aligned(&mut self, rows: &[Vec<String>], right: &[bool]) {
        for line in aligned_columns(rows, right) {
            self.text += format!("  {line}").trim_end();
            self.text.push('\n');
        }
    }

    fn piped(&mut self, mut rows: Vec<Vec<String>>, right: &[bool]) {
        rows.insert(1, right.iter().map(|&right| if right { "--:" } else { "---" }.to_owned()).collect());
        self.gap();
        rows.iter().for_each(|row| self.text += &format!("| {} |\n", row.join(" | ")));
        self.gap();
    }

    fn escape(&self, text: &str) -> String {
        let text = printable(text);
        if self.format == Format::Text {
            return text.into_owned();
        }
        let characters: Vec<_> = text.chars().collect();
        let in_word = |index: Option<usize>| {
            index.and_then(|index| characters.get(index)).is_some_and(|c| c.is_alphanumeric())
        };
        let mut escaped = String::new();
        for (index, &character) in characters.iter().enumerate() {
            // An underscore inside a word starts no emphasis, and mnemonics are full of them.
            let inert = character == '_' && in_word(index.checked_sub(1)) && in_word(Some(index + 1));
            if "\\`*_[]<>|#&~$@".contains(character) && !inert {
                escaped.push('\\');
            }
            escaped.push(character);
        }
        escaped
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn page(format: Format) -> String {
        let mut page = Page::new(format);
        page.title("k<b>\x1b[2J");
        let mut table = Table::new(&["<name", ">unused", ">cycles"]);
        table.row(["a|b _c_ s_nop".into(), String::new(), "7".into()]);
        page.table(&table);
        page.finish()
    }

    #[test]
    fn names_stay_text_in_a_terminal_and_in_markdown() {
        assert_eq!(page(Format::Text), "k<b>\\u{1b}[2J\n  name           cycles\n  a|b _c_ s_nop       7\n");
        assert_eq!(
            page(Format::Markdown),
            "## k\\<b\\>\\\\u{1b}\\[2J\n\n| name | cycles |\n| --- | --: |\n| a\\|b \\_c\\_ s_nop | 7 |\n"
        );
    }
}
