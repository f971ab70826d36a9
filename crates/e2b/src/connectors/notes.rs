//! What a model is told of the place where its code runs.

use std::sync::Arc;

const CLOUD: &str = "E2B's default template has Python with pandas, numpy, matplotlib, seaborn, plotly, scipy, \
    scikit-learn, sympy, openpyxl, python-docx, pillow, opencv, requests, beautifulsoup4 and more, and also Node.js, \
    git and sudo. It has the internet, so pip, npm and git clone work.";

/// Words to add to the descriptions of the tools that run code or commands, by the name of the operation.
/// `local` is what the local service says of itself. Without it, they describe E2B's cloud.
pub fn notes(local: Option<&str>) -> Vec<(Arc<str>, Arc<str>)> {
    let note: Arc<str> = local.unwrap_or(CLOUD).into();
    ["runcode", "runcommand"].map(|operation| (operation.into(), note.clone())).into()
}
