//! JavaScript steps, each in a fresh QuickJS runtime that has the language and nothing of the host.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use naftiko_plan::{Script, Scripting};
use rquickjs::context::EvalOptions;
use rquickjs::{CaughtError, Coerced, Context, Ctx, Function, Object, Runtime};
use serde_json::Value;
use tokio::sync::{Semaphore, oneshot};
use tokio_util::sync::CancellationToken;

use super::{Failure, MAX_RESULT_BYTES, Printed, result_too_large, unreadable_result};

const MAX_MEMORY_BYTES: usize = 256 << 20;
const MAX_STACK_BYTES: usize = 4 << 20;
/// QuickJS asks whether to stop once in this many loop turns and calls.
const STEPS_PER_POLL: u64 = 10_000;

/// Bounds the memory of all scripts together.
static RUNTIMES: Semaphore = Semaphore::const_new(8);

struct Job {
    files: Vec<(Arc<str>, Arc<str>)>,
    context: String,
    step_limit: Option<u32>,
    stop: CancellationToken,
    printed: Option<Printed>,
}

pub(super) async fn run(
    script: &Script,
    context: String,
    settings: &Scripting,
    printed: Option<Printed>,
) -> Result<Option<Value>, Failure> {
    let turn = RUNTIMES.acquire().await;
    let stop = CancellationToken::new();
    let _stop_when_dropped = stop.clone().drop_guard();
    let job = Job { files: script.files.clone(), context, step_limit: settings.statement_limit, stop, printed };
    let (sender, receiver) = oneshot::channel();
    // A thread of its own has a stack of known size, and never holds up the runtime's shutdown.
    let thread = std::thread::Builder::new().name("script".to_owned()).stack_size(2 * MAX_STACK_BYTES);
    let work = move || drop((sender.send(job.run()), turn));
    thread.spawn(work).map_err(|error| Failure::CannotRun(error.to_string()))?;
    let ending = tokio::time::timeout(settings.timeout, receiver).await.map_err(|_| Failure::OutOfTime)?;
    ending.map_err(|_| Failure::CannotRun("the JavaScript engine stopped".to_owned()))?
}

impl Job {
    fn run(self) -> Result<Option<Value>, Failure> {
        let cannot_run = |error: rquickjs::Error| Failure::CannotRun(error.to_string());
        let runtime = Runtime::new().map_err(cannot_run)?;
        runtime.set_memory_limit(MAX_MEMORY_BYTES);
        runtime.set_max_stack_size(MAX_STACK_BYTES);
        // Steps count only while the script's own code runs, so a large `context` costs none.
        let steps_left = Arc::new(AtomicU64::new(u64::MAX));
        let (stop, counter) = (self.stop.clone(), steps_left.clone());
        runtime.set_interrupt_handler(Some(Box::new(move || {
            let left = counter.load(Relaxed).saturating_sub(STEPS_PER_POLL);
            counter.store(left, Relaxed);
            left == 0 || stop.is_cancelled()
        })));

        let result = Context::full(&runtime).map_err(cannot_run)?.with(|ctx| {
            let harness: Object = ctx.eval(include_str!("harness.js")).map_err(cannot_run)?;
            self.evaluate(&ctx, &harness, &steps_left).map_err(|error| match self.step_limit {
                // The count ends here, since sorting out the error runs code too.
                Some(limit) if steps_left.swap(u64::MAX, Relaxed) == 0 => Failure::Bug(format!(
                    "it passed its {limit} statements: raise `scripting.statementLimit` if it needs more"
                )),
                _ => failure(CaughtError::from_error(&ctx, error), &harness),
            })
        });
        match result? {
            Some(text) if text.len() > MAX_RESULT_BYTES => Err(result_too_large()),
            text => text.map(|text| serde_json::from_str(&text)).transpose().map_err(unreadable_result),
        }
    }

    fn evaluate<'js>(
        &self,
        ctx: &Ctx<'js>,
        harness: &Object<'js>,
        steps_left: &AtomicU64,
    ) -> rquickjs::Result<Option<String>> {
        harness.get::<_, Function>("enter")?.call::<_, ()>((self.context.as_str(),))?;
        if let Some(printed) = self.printed.clone() {
            let print = Function::new(ctx.clone(), move |text: String| printed.add(&text))?;
            harness.get::<_, Function>("listen")?.call::<_, ()>((print,))?;
        }
        // One poll's worth is added, since the first poll may come at once.
        steps_left.store(self.step_limit.map_or(u64::MAX, |limit| u64::from(limit) + STEPS_PER_POLL), Relaxed);
        for (name, text) in &self.files {
            evaluate_file(ctx, name, text)?;
        }
        ctx.drain_jobs().map_err(|error| error.into_value(ctx).map_or_else(|lost| lost, |value| ctx.throw(value)))?;
        // By name, since `const result` makes no property of the global object.
        let mut result: rquickjs::Value = ctx.eval("typeof result === 'undefined' ? undefined : result")?;
        if let Some(promise) = result.as_promise() {
            result = promise.finish()?;
        }
        if steps_left.load(Relaxed) == 0 {
            return Err(rquickjs::Error::Unknown);
        }
        steps_left.store(u64::MAX, Relaxed);
        harness.get::<_, Function>("leave")?.call((result,))
    }
}

fn evaluate_file(ctx: &Ctx, name: &str, text: &str) -> rquickjs::Result<()> {
    let mut options = EvalOptions::default();
    // `result = …` with no declaration is how official scripts are written.
    options.strict = false;
    options.filename = Some(name.to_owned());
    ctx.eval_with_options(text.as_bytes(), options)
}

/// Finds a syntax error without running the script: a name that is declared twice stops it between the two.
pub fn check(name: &str, text: &str) -> Result<(), String> {
    const STACK_BYTES: usize = 256 << 10;
    const CLASH: &str = "__parsedByNaftiko";
    let Ok(runtime) = Runtime::new() else { return Ok(()) };
    runtime.set_memory_limit(MAX_MEMORY_BYTES);
    runtime.set_max_stack_size(STACK_BYTES);
    let Ok(context) = Context::full(&runtime) else { return Ok(()) };
    context.with(|ctx| {
        evaluate_file(&ctx, name, &format!("let {CLASH};")).ok();
        let thrown = evaluate_file(&ctx, name, &format!("{text}\n;let {CLASH};")).err();
        let said = thrown.map(|error| describe(CaughtError::from_error(&ctx, error)));
        // A run has more stack than this check.
        let is_ours = |said: &str| said.contains(CLASH) || said.contains("stack overflow");
        said.filter(|said| said.starts_with("SyntaxError") && !is_ours(said)).map_or(Ok(()), Err)
    })
}

fn failure<'js>(error: CaughtError<'js>, harness: &Object<'js>) -> Failure {
    let thrown = match &error {
        CaughtError::Exception(error) => Some(error.as_value()),
        // Null stands for a lack of memory.
        CaughtError::Value(value) => Some(value).filter(|value| !value.is_null()),
        CaughtError::Error(_) => None,
    };
    let is_deliberate = |thrown| harness.get::<_, Function>("isDeliberate")?.call::<_, bool>((thrown,));
    match thrown.cloned().map(is_deliberate) {
        Some(Ok(true)) => Failure::Raised(describe(error)),
        _ => Failure::Bug(describe(error)),
    }
}

fn describe(error: CaughtError) -> String {
    let text = |value: &rquickjs::Value| value.get::<Coerced<String>>().map(|text| text.0).unwrap_or_default();
    let out_of_memory = || format!("it used more than {} MiB of memory", MAX_MEMORY_BYTES >> 20);
    match error {
        CaughtError::Exception(error) if error.message().as_deref() == Some("out of memory") => out_of_memory(),
        CaughtError::Exception(error) => {
            let stack = error.stack().unwrap_or_default();
            let place = stack.lines().find(|frame| !frame.contains("(native)") && !frame.contains("eval_script"));
            format!("{}{}", text(error.as_value()), place.map(|at| format!(" ({})", at.trim())).unwrap_or_default())
        }
        // With no room left even for an error, QuickJS throws null.
        CaughtError::Value(value) if value.is_null() => out_of_memory(),
        CaughtError::Value(value) => text(&value),
        CaughtError::Error(rquickjs::Error::WouldBlock) => "`result` is a promise that never settles".to_owned(),
        CaughtError::Error(error) => error.to_string(),
    }
}
