//! What is done to a result after its call, where it may be large.

use naftiko_template::JsonPath;
use serde_json::Value;

use crate::cut::outline_of_text;
use crate::heavy::{self, LARGE, Meter, Writer};
use crate::memory::{self, Charge};
use crate::{CallError, Outcome, Payload, json_text, outline};

impl Outcome {
    /// Charges what a connector has built, where it has not done so as that grew.
    pub(crate) async fn find_room(&mut self) -> Result<(), CallError> {
        if let Payload::JsonText(json) = &mut self.payload {
            let mut charge = Charge::default();
            charge.add(json.len()).await?;
            *json = charge.hold(std::mem::take(json));
        }
        self.find_room_beside_json().await
    }

    pub(crate) async fn find_room_beside_json(&mut self) -> Result<(), CallError> {
        let own = match &self.payload {
            Payload::Json(tree) => memory::weight(tree),
            Payload::Text { text, .. } => text.len(),
            Payload::Empty | Payload::JsonText(_) | Payload::Binary(_) => 0,
        };
        let media = self.media.iter().map(|media| media.bytes.len());
        let bytes = own + media.chain(self.content.iter().map(memory::weight)).sum::<usize>();
        Ok(self.charge.add(bytes).await?)
    }

    /// Turns a [`Payload::JsonText`] into a tree, within the budget.
    pub async fn build_tree(&mut self) -> Result<(), CallError> {
        let Payload::JsonText(json) = &self.payload else { return Ok(()) };
        let (json, mut charge) = (json.clone(), Charge::default());
        let is_large = json.len() >= LARGE;
        let build = move |meter: &Meter| Ok((Payload::Json(meter.tree(json_text::raw(&json)?, &mut charge)?), charge));
        (self.payload, self.charge) = if is_large { heavy::run(build).await? } else { build(&Meter::default())? };
        if is_large {
            heavy::step_aside().await;
        }
        Ok(())
    }

    /// Keeps what `path` finds in a JSON result. Gives the [`outline`] of the whole, and whether anything was found.
    pub async fn select(&mut self, path: &JsonPath) -> Result<(String, bool), CallError> {
        // A caller wrote the path, and a few `..` have billions of ways through a small value. Only on text can that stop.
        if let (true, Payload::Json(tree)) = (path.descends(), &self.payload) {
            self.payload = Payload::JsonText(tree.to_string().into());
        }
        let (shape, found) = match std::mem::take(&mut self.payload) {
            Payload::JsonText(json) if json.len() >= LARGE || path.descends() => {
                let path = path.clone();
                heavy::run(move |meter| select_in_text(&json, &path, meter)).await?
            }
            Payload::JsonText(json) => select_in_tree(&json_text::parse(&json).map_err(json_text::unreadable)?, path),
            Payload::Json(tree) => select_in_tree(&tree, path),
            _ => select_in_tree(&Value::Null, path),
        };
        let is_found =
            found.as_ref().is_some_and(|it| !matches!(it, Payload::Json(Value::Array(list)) if list.is_empty()));
        self.payload = found.unwrap_or(Payload::Json(Value::Null));
        Ok((shape, is_found))
    }
}

fn select_in_tree(tree: &Value, path: &JsonPath) -> (String, Option<Payload>) {
    (outline(tree), path.select(tree).map(Payload::Json))
}

fn select_in_text(json: &[u8], path: &JsonPath, meter: &Meter) -> Result<(String, Option<Payload>), CallError> {
    let (root, mut out) = (json_text::raw(json)?, Writer::new(meter, json.len()));
    let shape = outline_of_text(root);
    if path.gives_list() {
        out.raw("[")?;
        path.each_in_text(root, false, meter, &mut |found| out.separate().and_then(|()| out.raw(found.as_str())))?;
        out.raw("]")?;
    } else {
        let Some(found) = path.one_in_text(root, false, meter)? else { return Ok((shape, None)) };
        out.raw(&found)?;
    }
    Ok((shape, Some(json_text::payload(out.finish())?)))
}
