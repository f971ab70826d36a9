//! Verdicts as JUnit XML.

use std::time::Duration;

use quick_xml::escape::escape;

#[derive(Debug)]
pub struct Verdict {
    /// The file of cases.
    pub file: String,
    pub case: String,
    pub time: Duration,
    pub failure: Option<String>,
}

pub fn junit(verdicts: &[Verdict]) -> String {
    let counts = |verdicts: &[Verdict]| {
        let failures = verdicts.iter().filter(|verdict| verdict.failure.is_some()).count();
        format!(r#"tests="{}" failures="{failures}""#, verdicts.len())
    };
    let mut xml = format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {}>\n", counts(verdicts));
    for suite in verdicts.chunk_by(|a, b| a.file == b.file) {
        let file = text(&suite[0].file);
        xml += &format!("  <testsuite name=\"{file}\" {}>\n", counts(suite));
        for Verdict { case, time, failure, .. } in suite {
            xml +=
                &format!(r#"    <testcase classname="{file}" name="{}" time="{:.3}">"#, text(case), time.as_secs_f64());
            if let Some(failure) = failure {
                let summary = text(failure.lines().next().unwrap_or_default());
                xml += &format!(r#"<failure message="{summary}">{}</failure>"#, text(failure));
            }
            xml += "</testcase>\n";
        }
        xml += "  </testsuite>\n";
    }
    xml + "</testsuites>\n"
}

/// XML has no way to write most control characters.
fn text(raw: &str) -> String {
    let is_forbidden = |c: char| (c.is_control() && !matches!(c, '\n' | '\t')) || matches!(c, '\u{fffe}' | '\u{ffff}');
    escape(raw.replace(is_forbidden, "\u{fffd}")).into_owned()
}
