//! Any bytes as a trace header. What was read must survive being passed on.
#![no_main]

// The module takes one type from that crate, which has it from `naftiko_spec`.
extern crate self as naftiko_plan;

#[path = "../../crates/engine/src/telemetry/propagation.rs"]
mod propagation;

use http::{HeaderMap, HeaderValue};
use naftiko_spec::model::Propagation;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(value) = HeaderValue::from_bytes(bytes) else { return };
    for (format, name) in [(Propagation::W3c, "traceparent"), (Propagation::B3, "b3")] {
        let mut headers = HeaderMap::new();
        headers.insert(name, value.clone());
        if let Some((trace, span)) = propagation::extract(format, &headers).ids {
            propagation::inject(format, trace, span, true, &mut headers);
            assert_eq!(propagation::extract(format, &headers).ids, Some((trace, span)));
        }
    }
});
