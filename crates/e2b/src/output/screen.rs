//! What a terminal would be left showing, so that a progress bar costs one line and not each of its states.

use std::collections::VecDeque;

use super::plain::Stripper;

/// The rows that the cursor can go back to, as nested progress bars do.
const ROWS: usize = 16;
/// A longer row is no progress bar, and is passed on so that memory stays bounded.
const MAX_ROW_BYTES: usize = 4 << 10;
const CURSOR_UP: &str = "\x1b[A";

#[derive(Default)]
pub struct Screen {
    stripper: Stripper,
    rows: VecDeque<String>,
    cursor: usize,
    /// The cursor is at the start of its row, so the next character replaces that row.
    rewinds: bool,
}

impl Screen {
    /// Gives the text that can no longer change.
    pub fn write(&mut self, text: &str) -> String {
        let mut settled = String::new();
        for (index, piece) in text.replace("\x1b[1A", CURSOR_UP).split(CURSOR_UP).enumerate() {
            if index > 0 {
                (self.cursor, self.rewinds) = (self.cursor.saturating_sub(1), true);
            }
            self.stripper.strip(piece.to_owned()).chars().for_each(|c| self.put(c, &mut settled));
        }
        settled
    }

    fn put(&mut self, c: char, settled: &mut String) {
        if self.rows.is_empty() {
            self.rows.push_back(String::new());
        }
        let is_last = self.cursor + 1 == self.rows.len();
        let Some(row) = self.rows.get_mut(self.cursor) else { return };
        match c {
            '\r' => self.rewinds = true,
            '\x08' => drop(row.pop()),
            '\n' => {
                self.rows.extend(is_last.then(String::new));
                (self.cursor, self.rewinds) = (self.cursor + 1, true);
                self.settle(self.rows.len().saturating_sub(ROWS), settled);
            }
            _ => {
                if std::mem::take(&mut self.rewinds) {
                    row.clear();
                }
                row.push(c);
                if row.len() > MAX_ROW_BYTES {
                    let start = std::mem::take(row);
                    self.settle(self.cursor, settled);
                    settled.push_str(&start);
                }
            }
        }
    }

    fn settle(&mut self, rows: usize, settled: &mut String) {
        self.rows.drain(..rows).for_each(|row| settled.extend([&*row, "\n"]));
        self.cursor = self.cursor.saturating_sub(rows);
    }

    /// The text that `write` has not given yet.
    pub fn rest(&self) -> String {
        self.rows.iter().map(String::as_str).collect::<Vec<_>>().join("\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(fragments: &[&str]) -> String {
        let mut screen = Screen::default();
        fragments.iter().map(|fragment| screen.write(fragment)).collect::<String>() + &screen.rest()
    }

    #[test]
    fn a_row_shows_its_last_state() {
        assert_eq!(shown(&["a\n\r 10%", "\r\x1b[32m100%\x1b[0m\r", "\nb\r\n"]), "a\n100%\nb\n");
        assert_eq!(shown(&["1/2\x08\x08\x08", "2/2\r"]), "2/2");
        assert_eq!(shown(&["\router 0\n", "\rinner 1\x1b[A", "\n\rinner 2\x1b[A", "\router 1\n"]), "outer 1\ninner 2");
    }

    #[test]
    fn plain_text_comes_through_whole() {
        let text = "é\n\n".repeat(50) + &"x".repeat(3 * MAX_ROW_BYTES) + "\nend";
        assert_eq!(shown(&[&text[..8], &text[8..]]), text);
    }
}
