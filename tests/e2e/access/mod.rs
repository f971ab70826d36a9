//! Who may call what: named callers, rules and callers' rate limits.

mod callers;
