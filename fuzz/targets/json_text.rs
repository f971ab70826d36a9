//! Any bytes as an upstream's JSON. Compacting must not change its value.
#![no_main]

#[allow(dead_code)]
#[path = "../../crates/engine/src/json_text.rs"]
mod json_text;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let read = |text: &[u8]| serde_json::from_slice::<serde_json::Value>(text).ok();
    assert_eq!(json_text::compact(bytes.to_vec().into(), 1000).ok().and_then(|compact| read(&compact)), read(bytes));
});
