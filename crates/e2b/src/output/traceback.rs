//! Takes the frames of libraries out of a traceback, and leaves those of the caller's own code.

use naftiko_engine::start_of;

/// The error's `value` has its whole message, which each exception of a chain tends to repeat.
const LINE_BYTES: usize = 160;
const PYTHON_HEADING: &str = "Traceback (most recent call last)";
const PYTHON_LIBRARIES: [&str; 7] =
    ["site-packages/", "dist-packages/", "/lib/python", ".pyx", ".pxi", "<frozen ", "<tools>"];
const NODE_FRAME: &str = "    at ";
const NODE_LIBRARIES: [&str; 3] = ["node:", "[eval]", "node_modules/"];
/// How far back a frame's twin is looked for. Functions that call each other repeat in turns.
const CYCLE_FRAMES: usize = 4;

/// A frame with its lines of source, or a line that belongs to no frame.
#[derive(PartialEq)]
struct Part {
    text: String,
    /// None where it is no frame.
    is_library: Option<bool>,
}

pub fn without_library_frames(traceback: &str) -> String {
    let (parts, mut lines) = (parts(traceback), Vec::new());
    let (mut libraries, mut repeats) = (0, 0);
    for (at, part) in parts.iter().enumerate() {
        let mut frames_before = parts[..at].iter().rev().take_while(|it| it.is_library.is_some()).take(CYCLE_FRAMES);
        match part.is_library {
            Some(true) => libraries += 1,
            Some(false) if frames_before.any(|earlier| earlier == part) => repeats += 1,
            _ => {
                lines.extend([mark(&mut libraries, "library"), mark(&mut repeats, "repeated")].into_iter().flatten());
                lines
                    .push(start_of(part.text.clone(), if part.is_library.is_some() { usize::MAX } else { LINE_BYTES }));
            }
        }
    }
    lines.extend([mark(&mut libraries, "library"), mark(&mut repeats, "repeated")].into_iter().flatten());
    lines.join("\n")
}

fn parts(traceback: &str) -> Vec<Part> {
    // The interpreter joins the parts of a traceback with nothing between them.
    let is_python = traceback.contains(PYTHON_HEADING);
    let text = match is_python {
        true => traceback.trim_start_matches('-').replace(PYTHON_HEADING, &format!("{PYTHON_HEADING}\n")),
        false => traceback.replace(NODE_FRAME, &format!("\n{NODE_FRAME}")),
    };
    let mut parts: Vec<Part> = Vec::new();
    for line in text.lines().filter(|line| !matches!(line.trim(), "" | ":")) {
        let is_library = if is_python { python_frame(line) } else { node_frame(line) };
        // The lines of source that follow a frame start with their number, or with an arrow to it.
        let is_source = is_python && is_library.is_none() && line.starts_with([' ', '-', '>']);
        match parts.last_mut().filter(|last| is_source && last.is_library.is_some()) {
            Some(frame) => frame.text.extend(["\n", line]),
            None => parts.push(Part { text: line.to_owned(), is_library }),
        }
    }
    parts
}

/// If the line begins a frame, whether that is a library's.
fn python_frame(line: &str) -> Option<bool> {
    let line = line.trim_start();
    let place = line.strip_prefix("File ").or_else(|| line.strip_prefix("Cell In"))?.split(", in ").next()?;
    Some(PYTHON_LIBRARIES.iter().any(|part| place.contains(part)))
}

fn node_frame(line: &str) -> Option<bool> {
    line.strip_prefix(NODE_FRAME).map(|place| NODE_LIBRARIES.iter().any(|part| place.contains(part)))
}

fn mark(count: &mut usize, kind: &str) -> Option<String> {
    let frames = std::mem::take(count);
    (frames > 0).then(|| format!("[{frames} {kind} frame{} left out]", if frames > 1 { "s" } else { "" }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn node_keeps_only_the_callers_frames() {
        let joined =
            "Error: boom    at evalmachine.<anonymous>:1:7    at Script.run (node:vm:137:12)    at run ([eval]:1:2)";
        let kept = "Error: boom\n    at evalmachine.<anonymous>:1:7\n[2 library frames left out]";
        assert_eq!(without_library_frames(joined), kept);
    }
}
