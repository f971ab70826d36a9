//! Standard output and error: kept for the result, and passed on while they come.

use naftiko_engine::{Call, Progress};

use super::{Budget, clip::Ends, clip_text, plain::Stripper, screen::Screen};

#[derive(Clone, Copy)]
pub enum Stream {
    Out = 0,
    Err = 1,
}

pub struct Logs<'a> {
    call: &'a Call,
    streams: [Log; 2],
    /// The bytes that may still be passed on live.
    live_room: usize,
}

struct Log {
    ends: Ends,
    /// A colour code, like a character, can be split between fragments.
    stripper: Option<Stripper>,
    decoder: encoding_rs::Decoder,
    /// Present in a compact result, where it holds the last lines back from `ends`.
    screen: Option<Screen>,
}

impl Log {
    fn want(&self) -> usize {
        let held = self.screen.as_ref().map(Screen::rest).filter(|rest| !rest.is_empty());
        self.ends.want() + held.map_or(0, |rest| Ends::want_for(&rest))
    }

    fn finish(mut self, room: usize) -> (Vec<String>, bool) {
        let Some(screen) = self.screen else { return self.ends.finish(room) };
        self.ends.push(&screen.rest());
        let (fragments, cut) = self.ends.finish(room);
        (Vec::from_iter((!fragments.is_empty()).then(|| fragments.concat())), cut)
    }
}

impl<'a> Logs<'a> {
    pub fn new(call: &'a Call, budget: Budget) -> Self {
        let log = || Log {
            ends: Ends::new(budget.text),
            stripper: budget.for_model.then(Stripper::default),
            decoder: encoding_rs::UTF_8.new_decoder_without_bom_handling(),
            screen: budget.is_compact(call).then(Screen::default),
        };
        let live_room = if call.entrance.is_for_model() { budget.text } else { usize::MAX };
        Self { call, streams: [log(), log()], live_room }
    }

    pub async fn push(&mut self, stream: Stream, text: String) {
        let log = &mut self.streams[stream as usize];
        let settled = log.screen.as_mut().map(|screen| screen.write(&text));
        let mut text = match &mut log.stripper {
            Some(stripper) => stripper.strip(text),
            None => text,
        };
        log.ends.push(settled.as_ref().unwrap_or(&text));
        let Some(progress) = self.call.progress.as_ref().filter(|_| self.live_room > 0 && !text.is_empty()) else {
            return;
        };
        let room = self.live_room;
        self.live_room = room.saturating_sub(text.len());
        if self.live_room == 0 {
            clip_text(&mut text, room);
            text.push_str("\n[Further output is not streamed.]\n");
        }
        let message = match stream {
            Stream::Out => Progress::Stdout(text),
            Stream::Err => Progress::Stderr(text),
        };
        progress.send(message).await.ok();
    }

    /// `last` flushes a character that was never completed.
    pub async fn push_bytes(&mut self, stream: Stream, bytes: &[u8], last: bool) {
        let decoder = &mut self.streams[stream as usize].decoder;
        let mut text = String::with_capacity(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
        let _ = decoder.decode_to_string(bytes, &mut text, last);
        self.push(stream, text).await;
    }

    /// Adds a remark of ours to the result's standard error.
    pub fn remark(&mut self, text: &str) {
        let log = &mut self.streams[Stream::Err as usize];
        let earlier = log.screen.as_mut().map(|screen| std::mem::take(screen).rest()).unwrap_or_default();
        log.ends.push(&format!("{earlier}[{text}]\n"));
    }

    pub fn wants(&self) -> [usize; 2] {
        self.streams.each_ref().map(Log::want)
    }

    /// Both streams' fragments, and whether either was cut.
    pub fn finish(self, out_room: usize, err_room: usize) -> (Vec<String>, Vec<String>, bool) {
        let [out, err] = self.streams;
        let ((out, out_cut), (err, err_cut)) = (out.finish(out_room), err.finish(err_room));
        (out, err, out_cut || err_cut)
    }
}
