//! Seeded properties of the stream framing.
#![cfg(test)]

use naftiko_e2b_wire::connect::{Decoder, Frame, encode, encode_end};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_stream_gives_its_whole_frames_wherever_it_is_split_or_cut(
        messages in vec(vec(any::<char>(), 0..40).prop_map(String::from_iter), 0..8),
        chunk_length in 1..64_usize,
        lost in prop_oneof![Just(0), 0..200_usize],
    ) {
        let encoded: Vec<_> = messages.iter().map(encode).chain([encode_end(None)]).map(Result::unwrap).collect();
        let body = encoded.concat();
        let arrived = &body[..body.len().saturating_sub(lost)];
        let (mut decoder, mut frames) = (Decoder::default(), Vec::new());
        for chunk in arrived.chunks(chunk_length) {
            decoder.push(chunk);
            while let Some(frame) = decoder.next_frame::<String>()? {
                frames.push(frame);
            }
        }
        let whole = (1..=encoded.len()).filter(|count| encoded[..*count].concat().len() <= arrived.len()).count();
        let sent = messages.into_iter().map(Frame::Message).chain([Frame::End(None)]);
        prop_assert_eq!(frames, sent.take(whole).collect::<Vec<_>>());
    }
}
