//! Reads a large reply on another thread. Whatever its format, it comes out as the text of JSON, which takes a tenth
//! or less of what its tree would.

use std::sync::Arc;

use bytes::Bytes;
use naftiko_plan::{Callee, Id, RawFormat, ReplyFormat};
use naftiko_spec::MediaType;
use serde_json::Value;

use super::unread::Unread;
use super::{Reply, content_type};
use crate::formats::{Decoder, SizeBudget};
use crate::heavy::{self, LARGE, Writer};
use crate::memory::{self, Charge};
use crate::{CallError, Engine, Payload, json_text};

/// Checking a text is so much quicker than making a tree that less than this is checked where it is.
const CHECKED_IN_PLACE: usize = 512 << 10;

/// An [`Unread`] that can go to another thread.
struct Parcel {
    name: Arc<str>,
    format: ReplyFormat,
    body: Bytes,
    max_depth: usize,
    content_type: Option<String>,
    media_type: Option<MediaType>,
}

impl Parcel {
    fn unread(&self) -> Unread<'_> {
        Unread { name: &self.name, reply: &self.format, body: &self.body, max_depth: self.max_depth }
    }
}

impl Reply {
    pub(crate) fn is_large(&self) -> bool {
        match (&self.unread, &self.outcome.payload) {
            (Some((_, text)), _) | (None, Payload::JsonText(text)) => text.len() >= LARGE,
            (None, Payload::Json(tree @ (Value::Array(_) | Value::Object(_)))) => memory::is_heavy([tree]),
            _ => false,
        }
    }

    /// As [`Reply::value`], for a connector that keeps trees, as of pages: `charge` grows by what this one takes.
    pub async fn charged_value(&mut self, engine: &Engine, charge: &mut Charge) -> Result<Option<Value>, CallError> {
        let json = if self.is_large() { Box::pin(self.large_json(engine)).await? } else { None };
        let Some(json) = json else {
            let value = self.value(engine)?;
            charge.add(value.as_ref().map_or(0, memory::weight)).await?;
            return Ok(value);
        };
        let mut growing = std::mem::take(charge);
        let build = heavy::run(move |meter| Ok((meter.tree(json_text::raw(&json)?, &mut growing)?, growing)));
        let tree;
        (tree, *charge) = Box::pin(build).await?;
        heavy::step_aside().await;
        Ok(Some(tree))
    }

    /// Does the long part of [`Reply::into_outcome`], and writes out a tree.
    pub(crate) async fn read_large(&mut self, engine: &Engine) -> Result<(), CallError> {
        if let Some((callee, body)) = self.unread.take() {
            let (parcel, came) = (self.parcel(engine, callee, &body), body.as_ptr_range());
            let came = came.start.addr()..came.end.addr();
            let read = move || parcel.unread().payload(parcel.content_type.as_deref(), parcel.media_type.as_ref());
            let payload = if body.len() < CHECKED_IN_PLACE { read()? } else { heavy::run(move |_| read()).await? };
            drop(body);
            // A copy takes the place of the body, whose charge has gone with it.
            let is_copy = match &payload {
                Payload::JsonText(json) => !came.contains(&json.as_ptr().addr()),
                other => matches!(other, Payload::Text { .. }),
            };
            self.outcome.payload = payload;
            if is_copy {
                self.outcome.find_room().await?;
            }
        } else if let Payload::Json(tree) = &mut self.outcome.payload {
            let (tree, charge) = (tree.take(), std::mem::take(&mut self.outcome.charge));
            let write = heavy::run(move |meter| {
                let mut json = Writer::new(meter, memory::weight(&tree) / 4);
                json.value(&tree)?;
                drop((tree, charge));
                json_text::payload(json.finish())
            });
            self.outcome.payload = write.await?;
            // The charge that went with the tree was also for what stands beside it.
            self.outcome.find_room_beside_json().await?;
        }
        Ok(())
    }

    /// What [`Reply::tree`] would give, as text.
    pub(crate) async fn large_json(&mut self, engine: &Engine) -> Result<Option<Bytes>, CallError> {
        if let Some((callee, body)) = &self.unread {
            let parcel = self.parcel(engine, *callee, body);
            if let Some(format) = parcel.unread().format_to_decode(parcel.media_type.as_ref()) {
                self.from_xml = format == RawFormat::Xml;
                let decode = heavy::run(move |meter| {
                    let (media_type, mut budget) = (parcel.media_type.as_ref(), SizeBudget::new(meter));
                    let charset = media_type.and_then(MediaType::charset);
                    let decoder = Decoder::new(format, parcel.format.schema.as_deref());
                    let json = decoder.and_then(|decoder| decoder.decode_to_text(&parcel.body, charset, &mut budget));
                    json.map_err(|cause| parcel.unread().undecodable(format, media_type, &cause, budget))
                });
                return decode.await.map(Some);
            }
        }
        self.read_large(engine).await?;
        Ok(if let Payload::JsonText(json) = &self.outcome.payload { Some(json.clone()) } else { None })
    }

    fn parcel(&self, engine: &Engine, callee: Id<Callee>, body: &Bytes) -> Parcel {
        let (callee, content_type) = (&engine.catalogue().tables.callees[callee], content_type(&self.headers));
        Parcel {
            name: callee.name.clone(),
            format: callee.reply.clone(),
            body: body.clone(),
            max_depth: engine.limits().max_json_depth,
            content_type: content_type.map(str::to_owned),
            media_type: content_type.and_then(MediaType::parse),
        }
    }
}
