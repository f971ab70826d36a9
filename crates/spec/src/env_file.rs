//! `.env` files as people write them.
//!
//! The dotenv crates expand `$NAME` inside values, which corrupts a secret that holds a dollar sign, and they quote
//! the offending line in their errors. Nothing is expanded here, and an error names only the line's number.

/// Each name with its value, in the file's order. An error is a line number and a cause.
pub fn parse(text: &str) -> Result<Vec<(String, String)>, (usize, String)> {
    let mut pairs = Vec::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let failed = |cause: String| (text[..text.len() - rest.len()].matches('\n').count() + 1, cause);
        let (line, after) = split_line(rest);
        if line.starts_with('#') {
            rest = after.trim_start();
            continue;
        }
        let Some((name, value_at)) = name_of(line) else {
            return Err(failed("this is not NAME=VALUE; start a comment with `#`".to_owned()));
        };
        let (value, after) = value_of(&rest[value_at..]).map_err(|cause| failed(format!("{name} {cause}")))?;
        pairs.push((name.to_owned(), value));
        rest = after.trim_start();
    }
    Ok(pairs)
}

fn split_line(text: &str) -> (&str, &str) {
    text.split_once('\n').unwrap_or((text, ""))
}

/// The name, and the offset at which its value starts.
fn name_of(line: &str) -> Option<(&str, usize)> {
    let (before, _) = line.split_once('=')?;
    let name = match before.split_whitespace().collect::<Vec<_>>()[..] {
        [name] | ["export" | "set", name] => name,
        _ => return None,
    };
    name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c)).then_some((name, before.len() + 1))
}

/// The value, and what follows its last line.
fn value_of(text: &str) -> Result<(String, &str), &'static str> {
    let trimmed = text.trim_start_matches(|c: char| c.is_whitespace() && c != '\n');
    let (value, after) = match trimmed.chars().next() {
        Some('\'') => {
            let (value, after) = trimmed[1..].split_once('\'').ok_or("opens a quote and never closes it")?;
            (value.to_owned(), after)
        }
        Some('"') => double_quoted(&trimmed[1..]).ok_or("opens a quote and never closes it")?,
        Some('“' | '”' | '‘' | '’' | '„') => return Err("is in curly quotes; use straight ones"),
        _ => {
            let (line, after) = split_line(text);
            let comment = line.match_indices('#').find(|(at, _)| line[..*at].ends_with(char::is_whitespace));
            return Ok((line[..comment.map_or(line.len(), |(at, _)| at)].trim().to_owned(), after));
        }
    };
    let (tail, after) = split_line(after);
    match tail.trim_start().chars().next() {
        None | Some('#') => Ok((value, after)),
        Some(_) => Err("has text after its closing quote; put the whole value in the other kind of quotes"),
    }
}

fn double_quoted(text: &str) -> Option<(String, &str)> {
    let mut value = String::new();
    let mut chars = text.chars();
    loop {
        match chars.next()? {
            '"' => return Some((value, chars.as_str())),
            '\\' => match chars.next()? {
                'n' => value.push('\n'),
                plain @ ('"' | '\\' | '$') => value.push(plain),
                other => value.extend(['\\', other]),
            },
            plain => value.push(plain),
        }
    }
}
