//! Makes half-written text parse, so that one open quote does not silence all that is known of the rest.
//!
//! A line is finished at its end, or emptied. So every other line, and every column, stays where it is.

use naftiko_spec::{Code, Diagnostic, Diagnostics, Span, yaml};

use crate::position::{Position, Range, width};

/// Each try parses the whole text.
const MAX_TRIES: usize = 24;
/// The parser may notice a mistake only some lines after it.
const LINES_BACK: usize = 3;

#[derive(Default)]
pub struct Mended {
    /// It parses, unless `parses` is false.
    pub text: String,
    pub parses: bool,
    /// The mistakes in the YAML itself.
    pub mistakes: Vec<(Range, Diagnostic)>,
    /// The lines that were changed.
    pub lines: Vec<usize>,
    /// Whether one of them was emptied, so that a key may seem to be missing.
    pub lost_a_line: bool,
}

/// The line `kept` may be finished, but not emptied.
pub fn mend(text: &str, kept: Option<usize>) -> Mended {
    let mut mended = Mended { text: text.to_owned(), ..Mended::default() };
    let (mut found, mut tries) = (first_mistake(text), 0..MAX_TRIES);
    while let Some((range, mistake)) = found {
        let (lines, at): (Vec<&str>, _) = (mended.text.split('\n').collect(), range.start.line);
        let mut candidates = changes(&lines, at, &mistake, kept).into_iter().zip(&mut tries);
        let cure = candidates.find_map(|(change, _)| {
            let mut changed = lines.clone();
            changed[change.line] = &change.text;
            let changed = changed.join("\n");
            let next = first_mistake(&changed);
            // To empty the wrong line often just moves the mistake to the next.
            let passed = if change.ending.is_some() { at } else { at + 1 };
            next.as_ref().is_none_or(|(range, _)| range.start.line > passed).then_some((change, changed, next))
        });
        let Some((change, text, next)) = cure else {
            mended.mistakes.push((range, mistake));
            return mended;
        };
        let lacking = change.ending.as_ref().filter(|_| mistake.code == Code::YamlSyntax);
        let mistake = lacking.map_or((range, mistake), |ending| unfinished(change.line, lines[change.line], ending));
        mended.mistakes.push(mistake);
        mended.lines.push(change.line);
        mended.lost_a_line |= change.ending.is_none();
        (mended.text, found) = (text, next);
    }
    Mended { parses: true, ..mended }
}

/// The parser complains wherever it gave up, which may be far below the line that is being typed.
fn unfinished(number: usize, line: &str, ending: &str) -> (Range, Diagnostic) {
    let at = |before: &str| Position { line: number, character: width(before) };
    let range = Range { start: at(&line[..line.len() - content(line).len()]), end: at(line.trim_end()) };
    let help = format!("it lacks `{ending}`");
    (range, Diagnostic::new(Code::YamlSyntax, Span::default(), "this line is not finished", help))
}

fn first_mistake(text: &str) -> Option<(Range, Diagnostic)> {
    let mut out = Diagnostics::default();
    yaml::parse(text, Span::default(), &mut out);
    let mistake = out.0.into_iter().min_by_key(|mistake| mistake.span.start)?;
    let position = |offset: u32| {
        let before = &text[..text.floor_char_boundary(offset as usize)];
        Position { line: before.matches('\n').count(), character: width(before.rsplit('\n').next().unwrap_or(before)) }
    };
    Some((Range { start: position(mistake.span.start), end: position(mistake.span.end) }, mistake))
}

struct Change {
    line: usize,
    text: String,
    /// What was added to it. Without that, it was emptied.
    ending: Option<String>,
}

/// What might cure a mistake that the parser met on line `at`, the gentlest first.
fn changes(lines: &[&str], at: usize, mistake: &Diagnostic, kept: Option<usize>) -> Vec<Change> {
    let written = (0..lines.len().min(at + 1)).rev().filter(|line| !lines[*line].trim().is_empty());
    let is_certain = matches!(mistake.code, Code::DuplicateKey | Code::TooLarge);
    let near: Vec<usize> = written.clone().take(if is_certain { 1 } else { LINES_BACK }).collect();
    // An open quote swallows any number of lines.
    let open = written.skip(near.len()).find(|line| !closers(lines[*line]).is_empty());
    let finished = near.iter().copied().chain(open).filter(|_| !is_certain).filter_map(|line| {
        let ending = if is_bare_word(lines[line]) { ":".to_owned() } else { closers(lines[line]) };
        (!ending.is_empty()).then(|| Change { line, text: format!("{}{ending}", lines[line]), ending: Some(ending) })
    });
    // A tab is reported at the value before it.
    let tabbed = Some(at + 1).filter(|next| lines.get(*next).is_some_and(|line| line.starts_with('\t')));
    let emptied = tabbed.into_iter().chain(near.iter().copied()).filter(|line| Some(*line) != kept).map(|line| {
        // The dash stays, or the keys below would join the item above.
        let dashes = lines[line].strip_suffix(content(lines[line])).unwrap_or_default();
        Change { line, text: dashes.replace('\t', "").trim_end().to_owned(), ending: None }
    });
    finished.chain(emptied).collect()
}

/// A line without its indentation and its dashes.
fn content(line: &str) -> &str {
    let line = line.trim_start();
    line.strip_prefix("- ").map_or(line, content)
}

/// Whether the line holds one word, as it does while a key is typed.
pub fn is_bare_word(line: &str) -> bool {
    let word = content(line).trim_end();
    word.contains(char::is_alphanumeric) && word.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
}

/// The quote and the brackets that the line leaves open.
fn closers(line: &str) -> String {
    let (mut open, mut starts_value) = (Vec::new(), true);
    let mut characters = content(line).chars().peekable();
    while let Some(c) = characters.next() {
        match (open.last().copied(), c) {
            (Some('"'), '\\') => _ = characters.next(),
            (Some('\''), '\'') if characters.next_if_eq(&'\'').is_some() => {}
            (Some(closer), c) if closer == c => (_, starts_value) = (open.pop(), false),
            (Some('"' | '\''), _) => {}
            (_, ' ') if characters.peek() == Some(&'#') => return String::new(),
            (_, ' ') => {}
            (_, '"' | '\'') if starts_value => open.push(c),
            (_, '{') if starts_value => open.push('}'),
            (_, '[') if starts_value => open.push(']'),
            (Some(_), ',' | ':') => starts_value = true,
            (None, ':') if characters.peek() == Some(&' ') => starts_value = true,
            _ => starts_value = false,
        }
    }
    open.iter().rev().collect()
}
