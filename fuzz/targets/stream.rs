//! Any bytes as a sandbox's reply. Where the chunks are cut must not matter.
#![no_main]

use naftiko_e2b_wire::connect::{Decoder, Frame};
use naftiko_e2b_wire::interpreter::Event;
use serde_json::Value;

fn frames(body: &[u8], chunk_length: usize) -> Vec<Result<Frame<Value>, String>> {
    let (mut decoder, mut frames) = (Decoder::default(), Vec::new());
    for chunk in body.chunks(chunk_length) {
        decoder.push(chunk);
        while let Some(frame) = decoder.next_frame().transpose() {
            frames.push(frame.map_err(|error| error.to_string()));
            if frames.last().is_some_and(Result::is_err) {
                return frames;
            }
        }
    }
    frames
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&cut, body)) = bytes.split_first() else { return };
    assert_eq!(frames(body, usize::from(cut) + 1), frames(body, usize::MAX));
    let _ = serde_json::from_slice::<Event>(body);
});
