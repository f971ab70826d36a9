//! What the sandbox uses, read from `/proc`: the memory watchdog and the metrics.

use std::{
    fs,
    num::NonZero,
    sync::Arc,
    time::{Duration, Instant, SystemTime, UNIX_EPOCH},
};

use nix::{sys::statvfs::statvfs, unistd::Pid};
use serde_json::{Value, json};

use super::children::Children;
use crate::{ByteSize, Limits};

const WATCH_INTERVAL: Duration = Duration::from_millis(200);
const CPU_SAMPLE: Duration = Duration::from_millis(100);
const TICKS_PER_SECOND: f64 = 100.0;

/// Kills the largest process whenever all of them together pass `limit`.
pub async fn watch_memory(children: Arc<Children>, limit: ByteSize) {
    loop {
        tokio::time::sleep(WATCH_INTERVAL).await;
        // The cheap figure counts shared pages once for each process, so only the dear one may condemn.
        if processes().map(resident).sum::<u64>() <= limit.0 {
            continue;
        }
        let shares: Vec<_> = processes().map(|pid| (share(pid), pid)).collect();
        if shares.iter().map(|(bytes, _)| bytes).sum::<u64>() > limit.0
            && let Some(&(_, largest)) = shares.iter().filter(|(_, pid)| *pid != Pid::this()).max()
        {
            children.kill_for_memory(largest);
        }
    }
}

/// One sample, in the form of E2B's sandbox metrics.
pub async fn measure(limits: Limits) -> Value {
    let ticks = || processes().filter_map(cpu_ticks).sum::<u64>();
    let (before, started) = (ticks(), Instant::now());
    tokio::time::sleep(CPU_SAMPLE).await;
    let busy_cores = ticks().saturating_sub(before) as f64 / TICKS_PER_SECOND / started.elapsed().as_secs_f64();
    let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
    let now = SystemTime::now();
    json!({
        "timestamp": humantime::format_rfc3339_seconds(now).to_string(),
        "timestampUnix": now.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs(),
        "cpuCount": cores,
        "cpuUsedPct": (100.0 * busy_cores / cores as f64).min(100.0),
        "memUsed": processes().map(share).sum::<u64>(),
        "memTotal": limits.total_memory.0,
        "memCache": 0,
        "diskUsed": statvfs("/").map_or(0, |disk| (disk.blocks() - disk.blocks_free()) * disk.fragment_size()),
        "diskTotal": limits.disk.0,
    })
}

fn processes() -> impl Iterator<Item = Pid> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).map(Pid::from_raw)
}

/// A process chooses its own name, which need not be UTF-8.
fn read(pid: Pid, file: &str) -> Option<String> {
    Some(String::from_utf8_lossy(&fs::read(format!("/proc/{pid}/{file}")).ok()?).into_owned())
}

fn resident(pid: Pid) -> u64 {
    sum_fields(pid, "status", ["RssAnon:", "RssShmem:", "VmSwap:"]).unwrap_or(0)
}

/// Its memory, with each shared page split among the processes that share it.
fn share(pid: Pid) -> u64 {
    sum_fields(pid, "smaps_rollup", ["Pss_Anon:", "Pss_Shmem:", "SwapPss:"]).unwrap_or_else(|| resident(pid))
}

fn sum_fields(pid: Pid, file: &str, names: [&str; 3]) -> Option<u64> {
    let kibibytes = |line: &str| {
        let value = names.iter().find_map(|name| line.strip_prefix(name))?;
        value.trim().strip_suffix(" kB")?.parse::<u64>().ok()
    };
    Some(read(pid, file)?.lines().filter_map(kibibytes).sum::<u64>() << 10)
}

fn cpu_ticks(pid: Pid) -> Option<u64> {
    const USER_TIME_AFTER_NAME: usize = 11;
    let stat = read(pid, "stat")?;
    let fields = stat.rsplit_once(')')?.1.split_whitespace();
    fields.skip(USER_TIME_AFTER_NAME).take(2).map(|ticks| ticks.parse::<u64>().ok()).sum()
}
