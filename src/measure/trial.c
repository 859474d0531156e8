#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for sched_getcpu */
#include "measure/trial.h"

#if HOST_CAN_MEASURE

#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIGNAL_STACK_SIZE = 1 << 17 };

typedef struct {
    TrialReport report;
    Frames frames;
} Shared;

/* Shared with the parent. Only the child sets it, for its signal handler. */
static TrialReport *child_report;

/* The C library's exit functions make system calls that the filter forbids, at least under a
 * sanitizer. */
static void leave(TrialEnd end)
{
    child_report->end = end;
    syscall(SYS_exit_group, 0);
}

static void on_fault(int number, siginfo_t *details, void *context)
{
    (void)context;
    child_report->signal = number;
    child_report->unmapped = number == SIGSEGV && details->si_code == SEGV_MAPERR;
    child_report->address = (uintptr_t)details->si_addr;
    leave(TRIAL_SIGNALLED);
}

/* The timer counts CPU time, which is enough: code that makes no system call cannot sleep. */
static bool watch_for_faults(double seconds)
{
    static char stack[SIGNAL_STACK_SIZE];
    static const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP};
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigset_t none;
    sigemptyset(&none);
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        sigaction(signals[i], &action, NULL);
    int64_t microseconds = (int64_t)(seconds * G_USEC_PER_SEC) + 1;
    struct itimerval limit = {
        .it_value = {microseconds / G_USEC_PER_SEC, microseconds % G_USEC_PER_SEC}};
    return sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) == 0 &&
           sigprocmask(SIG_SETMASK, &none, NULL) == 0 && signal(SIGPROF, SIG_DFL) != SIG_ERR &&
           setitimer(ITIMER_PROF, &limit, NULL) == 0;
}

/* From here on the process can only read its counter and exit. */
static bool forbid_system_calls(int counter)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_X86_64, 0, 6),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 3, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_read, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[0])),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)counter, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)};
    struct sock_fprog filter = {G_N_ELEMENTS(rules), rules};
    return prctl(PR_SET_DUMPABLE, 0) == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 &&
           prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

static void stay_on_this_cpu(void)
{
    int cpu = sched_getcpu();
    if (cpu < 0)
        return;
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    sched_setaffinity(0, sizeof only, &only);
}

static int open_counter(TimeSource kind)
{
    if (kind == COUNT_CLOCK)
        return NO_COUNTER;
    struct perf_event_attr event = {
        .size = sizeof event,
        .type = kind == COUNT_CYCLES ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE,
        .config = kind == COUNT_CYCLES ? PERF_COUNT_HW_CPU_CYCLES : PERF_COUNT_SW_TASK_CLOCK,
        .pinned = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1};
    int counter = (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, 0);
    if (counter < 0)
        return NO_COUNTER;
    /* Some virtual machines, and one kind of core on a hybrid CPU, have a counter that never
     * advances. */
    int64_t before = read_counter(counter);
    return read_counter(counter) > before ? counter : NO_COUNTER;
}

static bool map_scratch(const Trial *trial)
{
    for (int i = 0; i < trial->chunk_count; i++) {
        uint64_t *words = map_at(trial->chunks[i], CHUNK_SIZE);
        if (!words)
            return false;
        for (size_t word = 0; word < CHUNK_SIZE / sizeof *words; word++)
            words[word] = trial->filling;
    }
    return true;
}

static TrialEnd run_child(const Trial *trial, Frames *frames)
{
    if (!harness_prepare(trial->code, trial->registers) || !map_scratch(trial))
        return TRIAL_NO_MEMORY;
    RoutinePair pair = {harness_build(trial->code, trial->looping, trial->copies[0]),
                        harness_build(trial->code, trial->looping, trial->copies[1]),
                        trial->copies[1] - trial->copies[0]};
    if (!pair.shorter || !pair.longer)
        return TRIAL_NO_MEMORY;
    stay_on_this_cpu();
    int counter = open_counter(trial->counter);
    child_report->counter = counter == NO_COUNTER ? COUNT_CLOCK : trial->counter;
    if (!watch_for_faults(trial->time_limit) || !forbid_system_calls(counter))
        return TRIAL_NO_SANDBOX;
    take_frames(&pair, counter, trial->most_frames, frames);
    return TRIAL_TIMED;
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / G_USEC_PER_SEC;
}

TrialReport run_trial(const Trial *trial)
{
    TrialReport report = {.end = TRIAL_NO_PROCESS};
    Shared *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return report;
    pid_t child = fork();
    if (child == 0) {
        child_report = &shared->report;
        leave(run_child(trial, &shared->frames));
    }
    int status = 0;
    struct rusage usage = {0};
    while (child > 0 && wait4(child, &status, 0, &usage) < 0 && errno == EINTR)
        continue;
    if (WIFSIGNALED(status))
        report = (TrialReport){.end = TRIAL_SIGNALLED, .signal = WTERMSIG(status)};
    else if (child > 0)
        report = shared->report;
    if (report.end == TRIAL_TIMED)
        report.estimate = quietest_estimate(&shared->frames);
    report.seconds = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
    munmap(shared, sizeof *shared);
    return report;
}

#else

TrialReport run_trial(const Trial *trial)
{
    (void)trial;
    return (TrialReport){.end = TRIAL_NO_SANDBOX};
}

#endif
