//! Taking terminal codes out of text.

use anstream::adapter::StripBytes;

const ESCAPE: char = '\x1b';

/// A code may be split between fragments. It never spans lines, so that a stray escape cannot swallow what follows.
#[derive(Default)]
pub struct Stripper {
    /// Set from a line's first escape to its end.
    parser: Option<StripBytes>,
}

impl Stripper {
    pub fn strip(&mut self, text: String) -> String {
        if self.parser.is_none() && !text.contains(ESCAPE) {
            return text;
        }
        let mut plain = Vec::with_capacity(text.len());
        for piece in text.split_inclusive('\n') {
            let line = piece.trim_end_matches('\n');
            if self.parser.is_some() || line.contains(ESCAPE) {
                let parser = self.parser.get_or_insert_default();
                parser.strip_next(line.as_bytes()).for_each(|kept| plain.extend_from_slice(kept));
            } else {
                plain.extend_from_slice(line.as_bytes());
            }
            if line.len() < piece.len() {
                plain.push(b'\n');
                self.parser = None;
            }
        }
        String::from_utf8_lossy(&plain).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_go_wherever_the_text_is_split() {
        let text = "\x1b[1;31mré🦀d\x1b[0m\tx\r\n\x1b]never ended\nnext";
        for (middle, _) in text.char_indices() {
            let mut stripper = Stripper::default();
            let plain = stripper.strip(text[..middle].into()) + &stripper.strip(text[middle..].into());
            assert_eq!(plain, "ré🦀d\tx\r\n\nnext");
        }
    }
}
