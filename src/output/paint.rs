//! Colour and columns for a terminal.

use anstyle::{AnsiColor, Style};
use textwrap::{
    WordSeparator, WordSplitter,
    core::{Word, display_width},
};

use crate::model::{Severity, words::printable};

/// Every terminal report fits in this many columns.
pub const WIDTH: usize = 100;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const RED: Style = AnsiColor::Red.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const MAGENTA: Style = AnsiColor::Magenta.on_default();
pub const CYAN: Style = AnsiColor::Cyan.on_default();

/// Whether a stream gets colour.
#[derive(Clone, Copy)]
pub struct Paint(pub bool);

impl Paint {
    /// The text in a style. It may be the user's, so its control characters are spelled out.
    pub fn text(self, style: Style, text: &str) -> String {
        if self.0 && !text.is_empty() {
            format!("{style}{}{style:#}", printable(text))
        } else {
            printable(text)
        }
    }

    /// A paragraph all in one style.
    pub fn paragraph(self, style: Style, text: &str) -> String {
        let lines = self.labelled(PLAIN, "", text);
        lines
            .lines()
            .map(|line| self.text(style, line) + "\n")
            .collect()
    }

    /// A paragraph after a label, with its later lines indented to match.
    pub fn labelled(self, style: Style, label: &str, text: &str) -> String {
        let first = self.text(style, label);
        let later = " ".repeat(display_width(label));
        let options = textwrap::Options::new(WIDTH)
            .initial_indent(&first)
            .subsequent_indent(&later);
        textwrap::fill(
            &printable(text),
            options.word_splitter(WordSplitter::NoHyphenation),
        ) + "\n"
    }

    pub fn diff(self, unified: &str) -> String {
        unified
            .lines()
            .map(|line| self.text(diff_style(line), line) + "\n")
            .collect()
    }

    /// A diff for the eye only: indented, with long lines folded.
    pub fn folded_diff(self, unified: &str) -> String {
        let options = textwrap::Options::new(WIDTH)
            .initial_indent("    ")
            .subsequent_indent("           ")
            .word_separator(WordSeparator::Custom(words_and_fields))
            .word_splitter(WordSplitter::NoHyphenation);
        let mut folded = String::new();
        for line in unified.lines() {
            for part in textwrap::wrap(&printable(line), &options) {
                folded += &self.text(diff_style(line), &part);
                folded.push('\n');
            }
        }
        folded
    }
}

/// JSON in an annotation has no spaces, so a line may also be folded after a comma.
fn words_and_fields(line: &str) -> Box<dyn Iterator<Item = Word<'_>> + '_> {
    Box::new(line.split_inclusive([' ', ',']).map(Word::from))
}

fn diff_style(line: &str) -> Style {
    match line.as_bytes() {
        [b'+', b'+', b'+', b' ', ..] | [b'-', b'-', b'-', b' ', ..] => BOLD,
        [b'+', ..] => GREEN,
        [b'-', ..] => RED,
        [b'!', ..] => YELLOW,
        [b'@', ..] => CYAN,
        _ => PLAIN,
    }
}

pub fn style_of(severity: Severity) -> Style {
    match severity {
        Severity::Error => RED.bold(),
        Severity::Warning => YELLOW.bold(),
        Severity::Note => CYAN.bold(),
    }
}

/// Rows of cells as lines, two spaces apart. The columns in `right` are aligned to the right.
pub fn columns(rows: &[Vec<String>], right: &[usize]) -> Vec<String> {
    let width = |column: usize| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell| display_width(cell))
            .max()
    };
    let widths: Vec<_> = (0..).map_while(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row
            .iter()
            .zip(&widths)
            .enumerate()
            .map(|(column, (cell, width))| {
                let space = " ".repeat(width - display_width(cell));
                if right.contains(&column) {
                    format!("{space}{cell}")
                } else {
                    format!("{cell}{space}")
                }
            });
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

/// The text, cut short with an ellipsis if it is wider than `most`.
pub fn fit(text: &str, most: usize) -> String {
    let text = printable(text);
    if display_width(&text) <= most {
        return text;
    }
    let ends = text
        .char_indices()
        .map(|(at, _)| at)
        .take_while(|&at| display_width(&text[..at]) < most);
    format!("{}…", &text[..ends.last().unwrap_or(0)])
}

/// As `fit`, but it keeps the end, where names that begin alike differ.
pub fn fit_end(text: &str, most: usize) -> String {
    let reversed = |text: &str| text.chars().rev().collect::<String>();
    reversed(&fit(&reversed(&printable(text)), most))
}
