//! What the machine allows a server: memory, and open files.

use std::fs;
use std::path::Path;

/// Where the machine's memory cannot be read.
const USUAL_BUDGET: usize = 2 << 30;

/// The default of `--max-memory`, by the files under `root`. The other half of a container's limit is for the program
/// itself, its catalogue, small calls, and what the allocator has yet to give back. A machine may have other work too.
pub fn memory_budget(root: &Path) -> usize {
    let installed = installed(root);
    // The first version of cgroups writes "no limit" as a huge number.
    match cgroup_limit(root).filter(|limit| installed.is_none_or(|all| *limit <= all)) {
        Some(limit) => limit / 2,
        None => installed.map_or(USUAL_BUDGET, |all| all / 4),
    }
}

fn installed(root: &Path) -> Option<usize> {
    let facts = fs::read_to_string(root.join("proc/meminfo")).ok()?;
    let total = facts.lines().find_map(|line| line.strip_prefix("MemTotal:")?.strip_suffix("kB"))?;
    total.trim().parse::<usize>().ok()?.checked_mul(1024)
}

/// The lowest limit of this process's group and those above it. In a container, the top one may be all that is mounted.
fn cgroup_limit(root: &Path) -> Option<usize> {
    let groups = fs::read_to_string(root.join("proc/self/cgroup")).ok()?;
    let limit_of = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let (mount, file) = match controllers {
            "" => ("sys/fs/cgroup", "memory.max"),
            _ if controllers.split(',').any(|it| it == "memory") => ("sys/fs/cgroup/memory", "memory.limit_in_bytes"),
            _ => return None,
        };
        let read = |group: &Path| {
            fs::read_to_string(root.join(mount).join(group).join(file)).ok()?.trim().parse::<usize>().ok()
        };
        Path::new(group).ancestors().filter_map(read).min()
    };
    groups.lines().filter_map(limit_of).min()
}

/// The usual soft limit of 1,024 would be reached long before `--max-connections` or `--max-calls`.
#[cfg(unix)]
pub fn raise_file_limit() {
    use nix::sys::resource::{Resource::RLIMIT_NOFILE, getrlimit, setrlimit};

    let Ok((soft, hard)) = getrlimit(RLIMIT_NOFILE) else { return };
    // Children inherit it, and some close every possible descriptor as they start. Older macOS takes only the second.
    let wanted = [65_536, 10_240].map(|most| hard.min(most));
    let _ = wanted.into_iter().any(|wanted| wanted <= soft || setrlimit(RLIMIT_NOFILE, wanted, hard).is_ok());
}

#[cfg(not(unix))]
pub fn raise_file_limit() {}

#[cfg(test)]
mod tests {
    use super::*;

    fn budget_with(files: &[(&str, &str)]) -> usize {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        memory_budget(root.path())
    }

    #[test]
    fn the_budget_is_half_of_a_limit_or_a_quarter_of_the_machine() {
        let machine = ("proc/meminfo", "MemTotal:        8388608 kB\nMemFree:         1 kB\n");
        let (second, first) = (("proc/self/cgroup", "0::/pods/a\n"), ("proc/self/cgroup", "3:cpu:/\n2:memory:/a\n"));
        let (unlimited, above) =
            (("sys/fs/cgroup/pods/a/memory.max", "max\n"), ("sys/fs/cgroup/pods/memory.max", "1000\n"));
        let old_limit = |text| ("sys/fs/cgroup/memory/memory.limit_in_bytes", text);
        assert_eq!(budget_with(&[machine, second, unlimited, above]), 500);
        assert_eq!(budget_with(&[machine, second, ("sys/fs/cgroup/memory.max", "3000\n")]), 1500);
        assert_eq!(budget_with(&[machine, first, old_limit("2000\n")]), 1000);
        assert_eq!(budget_with(&[machine, second, unlimited]), 2 << 30);
        assert_eq!(budget_with(&[machine, first, old_limit("9223372036854771712\n")]), 2 << 30);
        assert_eq!(budget_with(&[("proc/meminfo", "MemTotal: 4 kB\n")]), 1024);
        assert_eq!(budget_with(&[]), USUAL_BUDGET);
    }
}
