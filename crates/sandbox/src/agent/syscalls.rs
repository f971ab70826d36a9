//! The system-call filter, which the agent and all that it starts run under.

use std::collections::BTreeMap;

use seccompiler::{
    BpfProgram, Error, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule,
};

/// Ways into other processes and into parts of the kernel that analysis code has no use for.
const FORBIDDEN: &[libc::c_long] = &[
    libc::SYS_ptrace,
    libc::SYS_process_vm_readv,
    libc::SYS_process_vm_writev,
    libc::SYS_pidfd_getfd,
    libc::SYS_unshare,
    libc::SYS_setns,
    libc::SYS_mount,
    libc::SYS_umount2,
    libc::SYS_pivot_root,
    libc::SYS_chroot,
    libc::SYS_open_tree,
    libc::SYS_move_mount,
    libc::SYS_fsopen,
    libc::SYS_mount_setattr,
    libc::SYS_open_by_handle_at,
    libc::SYS_add_key,
    libc::SYS_request_key,
    libc::SYS_keyctl,
    libc::SYS_bpf,
    libc::SYS_perf_event_open,
    libc::SYS_userfaultfd,
    libc::SYS_syslog,
    libc::SYS_init_module,
    libc::SYS_finit_module,
    libc::SYS_delete_module,
    libc::SYS_kexec_load,
];

/// Reported as absent, so that programs fall back on something else. The first would get round this filter, and the
/// others hold memory that neither the watchdog nor the disk limit would count.
const ABSENT: &[libc::c_long] =
    &[libc::SYS_io_uring_setup, libc::SYS_memfd_create, libc::SYS_memfd_secret, libc::SYS_shmget, libc::SYS_msgget];

/// Others, such as vsock, are not confined by a network namespace.
const SOCKET_FAMILIES: [libc::c_int; 4] = [libc::AF_UNIX, libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK];

/// On x86-64 each call has a second number, with this bit set, and a few have a third in the range below.
const X32_BIT: i64 = 0x4000_0000;
const X32_OWN_CALLS: std::ops::Range<i64> = 512..548;

pub fn restrict() -> Result<(), Error> {
    let is_not = |family| SeccompCondition::new(0, SeccompCmpArgLen::Dword, SeccompCmpOp::Ne, family as u64);
    let other_family = SeccompRule::new(SOCKET_FAMILIES.into_iter().map(is_not).collect::<Result<_, _>>()?)?;
    let always = |calls: &[libc::c_long]| calls.iter().map(|&call| (call, Vec::new())).collect();
    deny(always(FORBIDDEN), libc::EPERM)?;
    deny(always(ABSENT), libc::ENOSYS)?;
    deny(BTreeMap::from([(libc::SYS_socket, vec![other_family])]), libc::EAFNOSUPPORT)
}

fn deny(mut rules: BTreeMap<i64, Vec<SeccompRule>>, errno: libc::c_int) -> Result<(), Error> {
    if cfg!(target_arch = "x86_64") {
        let aliases: Vec<_> = rules.keys().copied().chain(X32_OWN_CALLS).collect();
        rules.extend(aliases.into_iter().map(|call| (call | X32_BIT, Vec::new())));
    }
    let refuse = SeccompAction::Errno(errno as u32);
    let filter = SeccompFilter::new(rules, SeccompAction::Allow, refuse, std::env::consts::ARCH.try_into()?)?;
    seccompiler::apply_filter(&BpfProgram::try_from(filter)?)
}
