//! Any bytes as the code interpreter's reply. Where the chunks are cut must not matter.
#![no_main]

#[path = "../../crates/e2b/src/client/lines.rs"]
mod lines;

fn split(body: &[u8], chunk_length: usize) -> Vec<lines::Line> {
    let mut splitter = lines::Splitter::default();
    body.chunks(chunk_length).for_each(|chunk| splitter.push(chunk));
    splitter.end_line();
    std::iter::from_fn(|| splitter.pop()).collect()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&cut, body)) = bytes.split_first() else { return };
    assert_eq!(split(body, usize::from(cut) + 1), split(body, usize::MAX));
});
