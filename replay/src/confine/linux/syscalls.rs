//! The system calls that a confined worker can make.
//!
//! These filters alone keep it from the network, other processes, and changing a file's mode or
//! length, so that the first Landlock protects as well as the newest.

use std::collections::BTreeMap;
use std::error::Error;

use libc::*;
use seccompiler::SeccompCmpOp::{Eq, MaskedEq, Ne};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule, TargetArch,
};

/// Any other call seems not to exist, which is the answer that libraries fall back from.
#[rustfmt::skip]
const KNOWN: &[c_long] = &[
    // Files, which Landlock judges.
    SYS_openat, SYS_close, SYS_close_range, SYS_read, SYS_readv, SYS_pread64, SYS_preadv,
    SYS_preadv2, SYS_write, SYS_writev, SYS_pwrite64, SYS_pwritev, SYS_pwritev2, SYS_lseek,
    SYS_fstat, SYS_newfstatat, SYS_statx, SYS_statfs, SYS_fstatfs, SYS_faccessat, SYS_faccessat2,
    SYS_readlinkat, SYS_getdents64, SYS_getcwd, SYS_chdir, SYS_fchdir, SYS_mkdirat, SYS_mknodat,
    SYS_unlinkat, SYS_renameat2, SYS_linkat, SYS_symlinkat, SYS_ftruncate, SYS_fallocate, SYS_fsync,
    SYS_fdatasync, SYS_flock, SYS_fcntl, SYS_ioctl, SYS_dup, SYS_dup3, SYS_pipe2, SYS_umask,
    SYS_copy_file_range, SYS_readahead, SYS_memfd_create,
    // Memory.
    SYS_brk, SYS_mmap, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_madvise, SYS_msync, SYS_mincore,
    SYS_mlock, SYS_mlock2, SYS_munlock, SYS_mlockall, SYS_munlockall, SYS_mbind, SYS_get_mempolicy,
    SYS_set_mempolicy, SYS_move_pages, SYS_membarrier, SYS_pkey_alloc, SYS_pkey_free,
    SYS_pkey_mprotect,
    // Threads, and programs such as a linker, which inherit the confinement.
    SYS_clone, SYS_execve, SYS_execveat, SYS_exit, SYS_exit_group, SYS_wait4, SYS_waitid, SYS_futex,
    SYS_set_robust_list, SYS_set_tid_address, SYS_rseq, SYS_prctl, SYS_prlimit64, SYS_getrusage,
    SYS_sched_yield, SYS_sched_getaffinity, SYS_sched_setaffinity, SYS_sched_getparam,
    SYS_sched_setparam, SYS_sched_getscheduler, SYS_sched_setscheduler, SYS_sched_getattr,
    SYS_sched_get_priority_max, SYS_sched_get_priority_min, SYS_getpriority, SYS_setpriority,
    // Signals.
    SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_rt_sigpending, SYS_rt_sigsuspend,
    SYS_rt_sigtimedwait, SYS_sigaltstack, SYS_signalfd4, SYS_restart_syscall, SYS_kill, SYS_tgkill,
    SYS_rt_sigqueueinfo, SYS_rt_tgsigqueueinfo,
    // Time and waiting.
    SYS_clock_gettime, SYS_clock_getres, SYS_clock_nanosleep, SYS_nanosleep, SYS_gettimeofday,
    SYS_times, SYS_getitimer, SYS_setitimer, SYS_timer_create, SYS_timer_settime, SYS_timer_gettime,
    SYS_timer_delete, SYS_timerfd_create, SYS_timerfd_settime, SYS_timerfd_gettime, SYS_ppoll,
    SYS_pselect6, SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_pwait, SYS_eventfd2,
    // Questions about itself.
    SYS_getpid, SYS_gettid, SYS_getppid, SYS_getpgid, SYS_getsid, SYS_getuid, SYS_geteuid,
    SYS_getgid, SYS_getegid, SYS_getresuid, SYS_getresgid, SYS_getgroups, SYS_capget, SYS_getcpu,
    SYS_uname, SYS_sysinfo, SYS_getrandom,
    // NVIDIA's driver listens on a local socket. It can neither connect nor accept.
    SYS_socket, SYS_socketpair, SYS_bind, SYS_listen, SYS_connect, SYS_getsockname,
    SYS_getpeername, SYS_getsockopt, SYS_setsockopt, SYS_sendto, SYS_sendmsg, SYS_recvfrom,
    SYS_recvmsg, SYS_shutdown,
];

/// Older forms of the same, which not every processor has.
#[rustfmt::skip]
const KNOWN_HERE: &[c_long] = cfg_select! {
    target_arch = "x86_64" => &[
        SYS_open, SYS_creat, SYS_stat, SYS_lstat, SYS_access, SYS_readlink, SYS_getdents, SYS_mkdir,
        SYS_mknod, SYS_rmdir, SYS_unlink, SYS_rename, SYS_renameat, SYS_link, SYS_symlink, SYS_dup2,
        SYS_pipe, SYS_sendfile, SYS_fadvise64, SYS_fork, SYS_vfork, SYS_arch_prctl, SYS_getrlimit,
        SYS_setrlimit, SYS_pause, SYS_alarm, SYS_time, SYS_poll, SYS_select, SYS_epoll_create,
        SYS_epoll_wait, SYS_eventfd, SYS_getpgrp,
    ],
    // renameat, sendfile, getrlimit and setrlimit, which the libc crate does not name everywhere.
    _ => &[38, 71, 163, 164],
};

/// Each call that opens a file, and which of its arguments holds the flags.
const OPENERS: &[(c_long, u8)] = &[
    (SYS_openat, 2),
    #[cfg(target_arch = "x86_64")]
    (SYS_open, 1),
];

const F_SETOWN_EX: c_int = 15;
const FIOSETOWN: u32 = 0x8901;
const SIOCSPGRP: u32 = 0x8902;
const FS_IOC_FSSETXATTR: u32 = 0x401C_5820;
/// Typing into a terminal, aiming signals at a process, and changing a file's attributes.
const BAD_IOCTLS: [u32; 6] = [
    TIOCSTI as u32,
    TIOCLINUX as u32,
    FIOSETOWN,
    SIOCSPGRP,
    FS_IOC_SETFLAGS as u32,
    FS_IOC_FSSETXATTR,
];

/// An argument's position, a comparison and a value.
type Test = (u8, SeccompCmpOp, u32);
/// A call, and tests of its arguments that must all hold.
type Pattern = (c_long, Vec<Test>);

pub fn restrict(processor: TargetArch) -> Result<(), Box<dyn Error>> {
    let fails = |errno: c_int| SeccompAction::Errno(errno as u32);
    let always = |&call: &c_long| (call, Vec::new());
    let known = KNOWN.iter().chain(KNOWN_HERE).map(always).collect();
    // Drivers look for daemons of their own, and carry on when there is none.
    let connecting = vec![always(&SYS_connect)];
    // The last filter takes away the call that adds one.
    for (patterns, matched, otherwise) in [
        (forbidden(), fails(EPERM), SeccompAction::Allow),
        (connecting, fails(ENOENT), SeccompAction::Allow),
        (known, SeccompAction::Allow, fails(ENOSYS)),
    ] {
        let filter = SeccompFilter::new(rules(patterns)?, otherwise, matched, processor)?;
        seccompiler::apply_filter(&BpfProgram::try_from(filter)?)?;
    }
    Ok(())
}

/// Uses of known calls that reach beyond the worker.
fn forbidden() -> Vec<Pattern> {
    let own = std::process::id();
    let masked = |at, mask: c_int, value: c_int| (at, MaskedEq(mask as u64), value as u32);
    let mut patterns = vec![
        (SYS_clone, vec![masked(0, CLONE_NEWUSER, CLONE_NEWUSER)]),
        (SYS_clone, vec![masked(0, CLONE_PARENT, CLONE_PARENT)]),
    ];
    for call in [
        SYS_kill,
        SYS_tgkill,
        SYS_rt_sigqueueinfo,
        SYS_rt_tgsigqueueinfo,
    ] {
        patterns.push((call, vec![(0, Ne, own)]));
    }
    for call in [SYS_prlimit64, SYS_move_pages] {
        patterns.push((call, vec![(0, Ne, own), (0, Ne, 0)]));
    }
    for call in [SYS_socket, SYS_socketpair] {
        patterns.push((call, vec![(0, Ne, AF_UNIX as u32)]));
        // A datagram needs no connection. The mask makes this SOCK_RAW too.
        patterns.push((call, vec![masked(1, 0xE, SOCK_DGRAM)]));
    }
    for &(call, flags) in OPENERS {
        // Landlock sees no writing in the first before Linux 6.2, and no access in the second.
        let emptying = masked(flags, O_ACCMODE | O_TRUNC, O_RDONLY | O_TRUNC);
        let for_ioctl = masked(flags, O_ACCMODE, O_ACCMODE);
        patterns.extend([(call, vec![emptying]), (call, vec![for_ioctl])]);
    }
    let commands = [F_SETOWN, F_SETOWN_EX, F_SETLEASE];
    patterns.extend(commands.map(|command| (SYS_fcntl, vec![(1, Eq, command as u32)])));
    patterns.extend(BAD_IOCTLS.map(|request| (SYS_ioctl, vec![(1, Eq, request)])));
    patterns
}

fn rules(patterns: Vec<Pattern>) -> Result<BTreeMap<i64, Vec<SeccompRule>>, Box<dyn Error>> {
    // The kernel ignores the upper half of each of these arguments, so the filter must too.
    let condition = |(at, comparison, value): Test| {
        SeccompCondition::new(at, SeccompCmpArgLen::Dword, comparison, value.into())
    };
    let mut rules = BTreeMap::<_, Vec<_>>::new();
    for (call, tests) in patterns {
        let of_call = rules.entry(call).or_default();
        if !tests.is_empty() {
            let conditions = tests.into_iter().map(condition);
            of_call.push(SeccompRule::new(conditions.collect::<Result<_, _>>()?)?);
        }
    }
    Ok(rules)
}
