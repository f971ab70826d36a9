//! HTML and SVG results, each served as a page that can run nothing and load nothing.
//!
//! The console's page hands one in and points a frame at it. A frame with `srcdoc` would inherit that page's policy,
//! which allows no inline style.

use std::collections::VecDeque;
use std::sync::Mutex;

use axum::response::{IntoResponse, Response};
use http::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE};

use super::held;

const POLICY: &str = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'self'";
const START: &str = "<!doctype html><title>Result</title><style>body{margin:12px;font:14px/1.5 system-ui,sans-serif}\
    body>svg{max-width:100%;height:auto}</style>";
const MAX_FRAMES: usize = 50;
const MAX_BYTES: usize = 32 << 20;

#[derive(Default)]
pub(super) struct Frames(Mutex<VecDeque<(u64, String)>>);

impl Frames {
    pub fn add(&self, markup: String) -> u64 {
        let mut frames = held(&self.0);
        let number = frames.back().map_or(1, |(last, _)| last + 1);
        frames.push_back((number, markup));
        while frames.len() > MAX_FRAMES || frames.iter().map(|(_, markup)| markup.len()).sum::<usize>() > MAX_BYTES {
            frames.pop_front();
        }
        number
    }

    pub fn page(&self, number: u64) -> Response {
        let frames = held(&self.0);
        let markup = frames.iter().find(|(known, _)| *known == number).map(|(_, markup)| markup.as_str());
        let page = format!("{START}{}", markup.unwrap_or("This result is no longer kept."));
        ([(CONTENT_TYPE, "text/html; charset=utf-8"), (CONTENT_SECURITY_POLICY, POLICY)], page).into_response()
    }
}
