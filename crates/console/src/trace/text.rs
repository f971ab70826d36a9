//! A recording as lines for a terminal.

use super::{Excerpt, Kind, Message, Note, Part, Place, State};

/// The characters of a value that are shown. The console shows more.
const WIDTH: usize = 400;
const PRINTED_LINES: usize = 50;
/// Every request has these, and they explain nothing.
const USUAL_HEADERS: [&str; 3] = ["user-agent", "accept", "content-length"];

pub(super) fn render(parts: &[Part]) -> String {
    let mut page = Page { parts, text: String::new() };
    if !parts.is_empty() {
        page.part(0, 0);
    }
    page.text
}

struct Page<'p> {
    parts: &'p [Part],
    text: String,
}

impl Page<'_> {
    fn part(&mut self, at: usize, depth: usize) {
        let (parts, inner) = (self.parts, depth + 1);
        let part = &parts[at];
        if part.kind == Kind::Request {
            return self.request(part, depth);
        }
        self.line(depth, &heading(part));
        self.value(inner, "arguments:", part.arguments.as_ref().filter(|given| given.text != "{}"));
        if let Some(target) = &part.target {
            let passed = part.passed.as_ref().map(|passed| format!(" with {}", brief(&passed.text)));
            self.line(inner, &format!("calls {target}{}", passed.unwrap_or_default()));
        }
        self.value(inner, ">", part.statement.as_ref());
        let passed = part.parent.and_then(|parent| parts[parent].passed.as_ref());
        let sent = part.request.as_ref().and_then(|request| request.body.as_ref());
        self.value(
            inner,
            ">",
            sent.filter(|sent| sent.text != "{}" && (part.statement.is_some() || Some(*sent) != passed)),
        );
        let children = || parts.iter().enumerate().skip(at).filter(|(_, child)| child.parent == Some(at));
        children().for_each(|(child, _)| self.part(child, inner));
        let mut printed = part.printed.iter().flat_map(|printed| printed.text.lines());
        printed.by_ref().take(PRINTED_LINES).for_each(|line| self.line(inner, &format!("printed: {}", brief(line))));
        if printed.next().is_some() {
            self.line(inner, "printed: …");
        }
        part.notes.iter().for_each(|note| self.line(inner, &noted(note)));
        // What only passes on from the part before is not said twice.
        let last = children().next_back().map(|(_, last)| last);
        let given = last.and_then(|last| last.result.as_ref().or(last.reply.as_ref()?.body.as_ref()));
        let as_json = |excerpt: &Excerpt| serde_json::from_str::<serde_json::Value>(&excerpt.text).ok();
        let repeats = |result: &Excerpt| {
            given.is_some_and(|given| given == result || as_json(given).is_some_and(|it| Some(it) == as_json(result)))
        };
        self.value(inner, "result:", part.result.as_ref().filter(|result| at == 0 || !repeats(result)));
        if let Some(error) = part.error.as_ref().filter(|_| children().all(|(_, child)| child.error != part.error)) {
            self.line(inner, &format!("error: {}", brief(error)));
        }
    }

    fn request(&mut self, part: &Part, depth: usize) {
        self.line(depth, &format!("> {}", part.name));
        if let Some(Message { headers, body, .. }) = &part.request {
            for (name, value) in headers.iter().filter(|(name, _)| !USUAL_HEADERS.contains(&name.as_str())) {
                self.line(depth, &format!("> {name}: {}", brief(value)));
            }
            self.value(depth, ">", body.as_ref());
        }
        let status = part.reply.as_ref().and_then(|reply| reply.status.as_deref());
        self.line(depth, &format!("< {}{}", status.or(part.error.as_deref()).unwrap_or("no reply"), took(part)));
        self.value(depth, "<", part.reply.as_ref().and_then(|reply| reply.body.as_ref()));
    }

    fn value(&mut self, depth: usize, label: &str, value: Option<&Excerpt>) {
        value.into_iter().for_each(|value| self.line(depth, &format!("{label} {}", brief(&value.text))));
    }

    /// An upstream's text must not move the cursor, or start a line that looks like ours.
    fn line(&mut self, depth: usize, text: &str) {
        self.text.push_str(&"  ".repeat(depth));
        for character in text.chars() {
            match character.is_control() {
                true => self.text.extend(character.escape_default()),
                false => self.text.push(character),
            }
        }
        self.text.push('\n');
    }
}

fn heading(part: &Part) -> String {
    let noun = match part.kind {
        Kind::Call | Kind::Request => "call",
        Kind::Function => "function",
        Kind::Step => "step",
        Kind::Upstream => part.label,
    };
    let state = match part.state {
        State::Running => "running",
        State::Ok => "ok",
        State::Failed => "failed",
        State::Skipped => "skipped",
        State::Waiting => "waits for an answer",
        State::Restored => "done in an earlier round",
        State::Cancelled => "cut short",
    };
    let label =
        if part.kind == Kind::Step && part.label != "call" { format!(" ({})", part.label) } else { String::new() };
    format!("{noun} {}{label}: {state}{}{}", part.name, took(part), at(part.place.as_ref()))
}

fn noted(Note { text, is_miss, place, count }: &Note) -> String {
    let times = if *count > 1 { format!(" ({count} times)") } else { String::new() };
    format!("{} {text}{times}{}", if *is_miss { "missed:" } else { "note:" }, at(place.as_ref()))
}

fn took(part: &Part) -> String {
    match part.took_ms {
        Some(ms) if ms >= 1000.0 => format!(", {:.2} s", ms / 1000.0),
        Some(ms) => format!(", {ms:.1} ms"),
        None => String::new(),
    }
}

fn at(place: Option<&Place>) -> String {
    place.map(|Place { file, line }| format!("  [{file}:{line}]")).unwrap_or_default()
}

/// The start of a text, on one line.
fn brief(text: &str) -> String {
    let joined = text.lines().map(str::trim).collect::<Vec<_>>().join(" ");
    naftiko_plan::schema::words::shorten(joined, WIDTH)
}
