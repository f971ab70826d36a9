//! A desktop to look at, click on and type into. `scripts/desktop.sh` does the work.

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use naftiko_e2b_wire::StringMap;
use naftiko_engine::{Media, Outcome};
use serde_json::{Value, json};

use super::{Job, job::finish, keys, preview::browser_url, result::led_by};
use crate::{
    Error, Public,
    client::{Command, random_bytes},
    fleet::{Lease, Source},
};

const TEMPLATE: &str = "desktop";
const STREAM_PORT: u16 = 6080;
/// Milliseconds for each character. Programs drop keys that come faster.
const KEY_DELAY: u128 = 25;
const MAX_SCROLL: u32 = 100;

/// The script's exit codes for a bad argument, and for a program that is not installed.
const BAD_ARGUMENT: i32 = 2;
const NOT_INSTALLED: i32 = 3;

#[derive(Clone, Copy)]
pub enum Click {
    Left,
    Right,
    Double,
}

pub async fn screenshot(job: &Job<'_>) -> Result<Outcome, Error> {
    on_desktop(job, &["screenshot"], |_, png| {
        let side = |at: usize| Some(u32::from_be_bytes(png.get(at..at + 4)?.try_into().ok()?));
        let size = side(16).zip(side(20)).filter(|_| png.starts_with(b"\x89PNG"));
        let (width, height) = size.ok_or_else(|| Error::Broken("the screenshot is not a PNG image".into()))?;
        let image = if job.for_model { "[attachment 1]".into() } else { BASE64_STANDARD.encode(&png) };
        let media = job.for_model.then(|| Media { media_type: "image/png".into(), bytes: png.into() });
        let result = json!({"width": width, "height": height, "png": image});
        Ok(Outcome { media: media.into_iter().collect(), ..Outcome::json(result) })
    })
    .await
}

pub async fn click(job: &Job<'_>, click: Click) -> Result<Outcome, Error> {
    let coordinate = |name| job.given.whole(name)?.ok_or_else(|| Error::argument(name, "must be given, in pixels"));
    let (x, y) = (coordinate("x")?, coordinate("y")?);
    let (button, times) = match click {
        Click::Left => ("1", "1"),
        Click::Right => ("3", "1"),
        Click::Double => ("1", "2"),
    };
    act(job, &["click", &x.to_string(), &y.to_string(), button, times], json!({"x": x, "y": y})).await
}

pub async fn type_text(job: &Job<'_>) -> Result<Outcome, Error> {
    // xdotool presses Enter for `\r`. For `\n` it presses Linefeed, which only terminals heed.
    let text = job.given.content("text")?.replace("\r\n", "\r").replace('\n', "\r");
    // Half of the time is left for starting the desktop, and for a slow machine.
    let (length, most) = (text.chars().count(), job.run_time()?.as_millis() / KEY_DELAY / 2);
    if text.contains('\0') {
        return Err(Error::argument("text", "cannot hold a NUL"));
    }
    if length as u128 > most {
        return Err(Error::argument("text", format!("has {length} characters. Type at most {most} in one call")));
    }
    act(job, &["type_text", &KEY_DELAY.to_string(), &text], json!({"typed": length})).await
}

pub async fn press(job: &Job<'_>) -> Result<Outcome, Error> {
    let problem = "must be a name such as enter, tab, esc, up or f5, a character, or several joined by +, as in ctrl+c";
    let chord = keys::chord(job.given.content("key")?).ok_or_else(|| Error::argument("key", problem))?;
    act(job, &["press", &chord], json!({"pressed": chord})).await
}

pub async fn scroll(job: &Job<'_>) -> Result<Outcome, Error> {
    let direction = job.given.optional("direction")?.unwrap_or("down").trim().to_ascii_lowercase();
    // To X, the wheel's four ways are buttons.
    let mut buttons = [("up", "4"), ("down", "5"), ("left", "6"), ("right", "7")].into_iter();
    let (_, button) = buttons
        .find(|(name, _)| *name == direction)
        .ok_or_else(|| Error::argument("direction", "must be up, down, left or right"))?;
    let amount = job.given.count("amount")?.unwrap_or(1);
    if amount > MAX_SCROLL {
        return Err(Error::argument("amount", format!("counts clicks of the wheel, and may be at most {MAX_SCROLL}")));
    }
    act(job, &["scroll", button, &amount.to_string()], json!({"direction": direction, "amount": amount})).await
}

pub async fn stream_url(job: &Job<'_>) -> Result<Outcome, Error> {
    // VNC reads only eight characters of a password.
    let proposed = BASE64_URL_SAFE_NO_PAD.encode(random_bytes::<6>()?);
    on_desktop(job, &["stream", &STREAM_PORT.to_string(), &proposed], |desktop, printed| {
        let origin = browser_url(desktop, STREAM_PORT, "--sandbox-public=desktops")?;
        let password: String = url::form_urlencoded::byte_serialize(printed.trim_ascii()).collect();
        Ok(Outcome::json(
            json!({"url": format!("{origin}/vnc.html?autoconnect=true&resize=scale&password={password}")}),
        ))
    })
    .await
}

async fn act(job: &Job<'_>, words: &[&str], result: Value) -> Result<Outcome, Error> {
    on_desktop(job, words, |_, _| Ok(Outcome::json(result.clone()))).await
}

/// Runs a function of the script on the caller's desktop, and has `conclude` make the result of what it printed.
async fn on_desktop(
    job: &Job<'_>,
    words: &[&str],
    conclude: impl Fn(&Lease, Vec<u8>) -> Result<Outcome, Error>,
) -> Result<Outcome, Error> {
    let (life, mut is_second) = (job.fleet.life_for(job.run_time()?), false);
    loop {
        // So that a command in this sandbox can open a window.
        let mut order = job.order(TEMPLATE, life.asked, StringMap::from([("DISPLAY".into(), ":0".into())]));
        if let Source::Template { is_public, .. } = &mut order.source {
            *is_public |= job.fleet.settings.public == Some(Public::Desktops);
        }
        let (desktop, is_new) = job.fleet.desktop(job.account()?, order, life).await?;
        let result = run(job, &desktop, words).await.and_then(|printed| conclude(&desktop, printed));
        let result = result.map(|outcome| if is_new { led_by(json!({"newDesktop": true}), outcome) } else { outcome });
        match finish(desktop, result).await {
            // The caller has no id to leave out, so it is for us to start another.
            Err(Error::Gone(_)) if !is_second => is_second = true,
            done => return done,
        }
    }
}

async fn run(job: &Job<'_>, desktop: &Lease, words: &[&str]) -> Result<Vec<u8>, Error> {
    let script = Command::script(include_str!("../../scripts/desktop.sh"), words);
    let output = desktop.output(&script, job.run_time()?).await?;
    let message = output.complaint();
    match output.exit_code {
        BAD_ARGUMENT => Err(Error::Refused { status: 400, message }),
        NOT_INSTALLED if job.backend.local.is_some() || desktop.is_on_this_machine() => {
            Err(Error::Host(format!("{message}. Run that on the host, whose /usr a local sandbox sees")))
        }
        NOT_INSTALLED => Err(Error::Host(message)),
        _ => Ok(output.or_fail("the desktop failed")?.stdout),
    }
}
