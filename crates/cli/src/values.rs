//! Parsers for the values of flags.

use std::time::Duration;

use naftiko_spec::{Kilobyte, parse_size};

/// Far beyond any use, and small enough that no deadline or semaphore overflows.
const LONGEST: Duration = Duration::from_secs(365 * 86_400);
const LARGEST_COUNT: usize = 100_000_000;

pub fn period(text: &str) -> Result<Duration, &'static str> {
    let period = humantime::parse_duration(text).ok().filter(|period| *period <= LONGEST);
    period.ok_or("write a time with its unit, such as 500ms or 30s")
}

pub fn size(text: &str) -> Result<usize, &'static str> {
    parse_size(text, Kilobyte::Decimal).filter(|bytes| *bytes > 0).ok_or("write a size such as 512KiB or 16MiB")
}

pub fn positive(text: &str) -> Result<usize, String> {
    let number = text.parse().ok().filter(|number| (1..=LARGEST_COUNT).contains(number));
    number.ok_or_else(|| format!("write a whole number from 1 to {LARGEST_COUNT}"))
}
