//! Takes the frames of libraries out of a traceback, and leaves those of the caller's own code.

const PYTHON_HEADING: &str = "Traceback (most recent call last)";
const PYTHON_LIBRARIES: [&str; 7] =
    ["site-packages/", "dist-packages/", "/lib/python", ".pyx", ".pxi", "<frozen ", "<tools>"];
const NODE_FRAME: &str = "    at ";
const NODE_LIBRARIES: [&str; 3] = ["node:", "[eval]", "node_modules/"];

pub fn without_library_frames(traceback: &str) -> String {
    // The interpreter joins the parts of a traceback with nothing between them.
    let (text, is_python) = match traceback.contains(PYTHON_HEADING) {
        true => (traceback.trim_start_matches('-').replace(PYTHON_HEADING, &format!("{PYTHON_HEADING}\n")), true),
        false => (traceback.replace(NODE_FRAME, &format!("\n{NODE_FRAME}")), false),
    };
    let (mut kept, mut hidden) = (Vec::new(), 0);
    let mut in_library = false;
    for line in text.lines().filter(|line| !matches!(line.trim(), "" | ":")) {
        let library = if is_python { python_frame(line) } else { node_frame(line) };
        // The lines of source that follow a frame start with their number, or with an arrow to it.
        let is_source = is_python && line.starts_with([' ', '-', '>']) && !line.trim_start().starts_with("Cell ");
        in_library = library.unwrap_or(in_library && is_source);
        hidden += usize::from(library == Some(true));
        if !in_library {
            kept.extend(mark(std::mem::take(&mut hidden)));
            kept.push(line.to_owned());
        }
    }
    kept.extend(mark(hidden));
    kept.join("\n")
}

/// If the line begins a frame, whether that is a library's.
fn python_frame(line: &str) -> Option<bool> {
    let place = line.trim_start().strip_prefix("File ")?.split(", in ").next()?;
    Some(PYTHON_LIBRARIES.iter().any(|part| place.contains(part)))
}

fn node_frame(line: &str) -> Option<bool> {
    line.strip_prefix(NODE_FRAME).map(|place| NODE_LIBRARIES.iter().any(|part| place.contains(part)))
}

fn mark(frames: usize) -> Option<String> {
    (frames > 0).then(|| format!("[{frames} library frame{} left out]", if frames > 1 { "s" } else { "" }))
}
