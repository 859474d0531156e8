#include "trace/recorder.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "support/text.h"
#include "trace/launch.h"

enum {
    BATCH_WORDS = RING_WORDS / 32,
    BUSY_PAUSE_US = 500, /* well under the time that fills the ring */
    IDLE_PAUSE_US = 10000
};

struct Recorder {
    const RecordRequest *request;
    Launch *launch;
    RecordingWriter *writer;
    Functions *functions;
    Collector *collector;
    GPtrArray *notes;
    Ring *ring;
    GPid child; /* 0 once it has ended */
    int status;
};

static void recorder_free(Recorder *recorder)
{
    g_clear_pointer(&recorder->collector, collector_free);
    g_clear_pointer(&recorder->functions, functions_free);
    g_clear_pointer(&recorder->launch, launch_free);
    recording_writer_free(recorder->writer);
    g_ptr_array_unref(recorder->notes);
    if (recorder->ring)
        shmdt(recorder->ring);
    g_free(recorder);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recorder, recorder_free)

/* A slip such as `-o input.txt` must lose nothing. */
static bool check_output(const char *path, GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0 || (S_ISREG(status.st_mode) && !status.st_size) ||
        is_recording(path))
        return true;
    if (!S_ISREG(status.st_mode))
        return fail(error, ERROR_USAGE, "%s: cannot write the recording: not a regular file", path);
    return fail(error, ERROR_USAGE, "%s: exists and is not a recording; choose another name", path);
}

static bool open_output(Recorder *recorder, GError **error)
{
    const RecordRequest *request = recorder->request;
    g_autoptr(GString) command = g_string_new(NULL);
    for (char *const *word = request->command; *word; word++) {
        g_autofree char *quoted = shell_word(*word);
        g_string_append_printf(command, "%s%s", command->len ? " " : "", quoted);
    }
    /* A link stays, and what it leads to is replaced. */
    g_autofree char *target = g_file_test(request->output, G_FILE_TEST_IS_SYMLINK)
                                  ? realpath(request->output, NULL)
                                  : NULL;
    recorder->writer = recording_writer_new(target ? target : request->output,
                                            recorder->launch->arch->name, command->str, error);
    return recorder->writer;
}

/* System V's memory needs no descriptor that the program could see, and no limit on the size of
 * files applies to it. Returns its id, or -1. */
static int make_ring(Recorder *recorder, GError **error)
{
    int id = shmget(IPC_PRIVATE, sizeof(Ring), 0600);
    void *memory = id < 0 ? (void *)-1 : shmat(id, NULL, 0);
    int cause = errno;
    if (id >= 0)
        shmctl(id, IPC_RMID, NULL); /* it lasts while it is attached */
    if (memory == (void *)-1) {
        fail(error, ERROR_JOB, "cannot get memory to share with QEMU: %s", g_strerror(cause));
        return -1;
    }
    recorder->ring = memory;
    return id;
}

static sigset_t ignored_signals(void)
{
    sigset_t ignored;
    sigemptyset(&ignored);
    for (int number = 1; number < SIGRTMIN; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
            sigaddset(&ignored, number);
    }
    return ignored;
}

static void prepare_child(void *ignored)
{
    for (int number = 1; number < SIGRTMIN; number++)
        if (sigismember(ignored, number) == 1)
            signal(number, SIG_IGN);                          /* GLib has undone what nohup did */
    personality(personality(0xffffffff) | ADDR_NO_RANDOMIZE); /* so that addresses repeat */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

Recorder *recorder_start(const RecordRequest *request, GError **error)
{
    g_autoptr(Recorder) recorder = g_new0(Recorder, 1);
    recorder->request = request;
    recorder->notes = g_ptr_array_new_with_free_func(g_free);
    recorder->launch = launch_new(request->command, request->qemu, request->sysroot, error);
    if (!recorder->launch || !check_output(request->output, error) || !open_output(recorder, error))
        return NULL;
    int ring_id = make_ring(recorder, error);
    if (ring_id < 0)
        return NULL;
    recorder->functions = functions_new(request->excerpt.function);
    recorder->collector = collector_new(recorder->launch->arch, request->excerpt,
                                        recorder->functions, recorder->writer);
    g_auto(GStrv) command = launch_command(recorder->launch, request->plugin, ring_id);
    GSpawnFlags flags =
        G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_LEAVE_DESCRIPTORS_OPEN | G_SPAWN_CHILD_INHERITS_STDIN;
    sigset_t ignored = ignored_signals();
    if (!g_spawn_async(NULL, command, NULL, flags, prepare_child, &ignored, &recorder->child,
                       error))
        return NULL;
    return g_steal_pointer(&recorder);
}

static void attend_to_child(Recorder *recorder)
{
    volatile sig_atomic_t *pending = recorder->request->signal_to_pass;
    if (recorder->child && *pending) {
        int number = *pending;
        *pending = 0;
        kill(recorder->child, number);
    }
    if (recorder->child && waitpid(recorder->child, &recorder->status, WNOHANG) != 0)
        recorder->child = 0;
}

/* Returns whether it took all that the program did. */
static bool drain_ring(Recorder *recorder)
{
    Ring *ring = recorder->ring;
    for (uint64_t read = 0;;) {
        attend_to_child(recorder);
        uint64_t waiting = MIN(ring->written - read, RING_WORDS);
        if (!waiting && !recorder->child)
            return true;
        for (uint64_t left = waiting; left;) {
            size_t at = read % RING_WORDS;
            size_t count = MIN(left, MIN(BATCH_WORDS, RING_WORDS - at));
            if (!collector_feed(recorder->collector, ring->words + at, count))
                return false;
            ring->read = read += count;
            left -= count;
        }
        /* Reading close behind the plugin would take its cache lines from it. */
        if (waiting < BATCH_WORDS && recorder->child)
            g_usleep(BUSY_PAUSE_US);
    }
}

G_GNUC_PRINTF(2, 3) static void note(Recorder *recorder, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sentence = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    recording_writer_note(recorder->writer, sentence);
    g_ptr_array_add(recorder->notes, terminal_text(sentence));
}

static void note_signal(Recorder *recorder, const Collected *collected, int number)
{
    const Function *function = function_at(recorder->functions, collected->last_address);
    const char *place = function ? function->symbol.name : "unknown code";
    bool is_x86 = recorder->launch->arch == arch_named("x86_64");
    if (number == SIGILL && collected->last_kind == INSTRUCTION_AVX512)
        note(recorder,
             "the program stopped in %s at an AVX-512 instruction, which QEMU cannot run; build "
             "it without them, as with -march=x86-64-v3",
             place);
    else if (number == SIGILL)
        note(recorder,
             "the program stopped in %s at an instruction that is illegal or that QEMU lacks%s",
             place, is_x86 ? ", as it does AVX-512, AMX and GFNI" : "");
    else
        note(recorder, "the program was ended by signal %d (%s) in %s, and is recorded up to there",
             number, g_strsignal(number), place);
}

static void note_omissions(Recorder *recorder, const Collected *collected)
{
    uint64_t others = 0;
    for (int i = 0; i < THREAD_COUNTERS; i++)
        others += recorder->ring->other_threads[i].instructions;
    if (others)
        note(recorder,
             "only the first thread is recorded; other threads ran %" PRIu64
             " instructions, so run the program with one thread if it can",
             others);
    if (collected->forks)
        note(recorder,
             "the program started %" PRIu64 " other process%s by fork, and only the first process "
             "is recorded; if another does the work, record that one",
             collected->forks, collected->forks == 1 ? "" : "es");
    /* With a later QEMU, those without an address are those whose predicate is empty. */
    if (recorder->ring->interface == 1 && collected->hidden_accesses > collected->recorded / 1000)
        note(recorder,
             "QEMU gave no addresses for %" PRIu64 " SVE or `dc zva` instructions, which "
             "will not reach the caches; with QEMU_CPU=max,sve=off, libraries use neither",
             collected->hidden_accesses);
}

static void note_exec(Recorder *recorder)
{
    g_autofree char *path = g_strndup(recorder->ring->exec_path, RING_PATH_BYTES);
    note(recorder,
         "the recording ends where the program replaced itself with %s by exec; record that "
         "program itself",
         *path ? path : "another");
}

static bool explain_emptiness(const Recorder *recorder, const Collected *collected, GError **error)
{
    const Excerpt *excerpt = &recorder->request->excerpt;
    g_autoptr(GString) text = g_string_new("nothing was recorded: ");
    if (collected->skipped) {
        g_string_append_printf(
            text, "--skip %" PRIu64 " passes all of the %" PRIu64 " instructions that ran",
            excerpt->skip, collected->skipped);
    } else if (excerpt->function && collected->last_address) {
        const char *nearest = functions_nearest_name(recorder->functions);
        g_string_append_printf(text, "no function '%s' ran; ", excerpt->function);
        if (nearest)
            g_string_append_printf(text, "did you mean '%s'?", nearest);
        else
            g_string_append(text, "it may be inlined, or its symbol stripped");
    } else {
        g_string_append_printf(text, "QEMU ran no instruction of %s", recorder->launch->program);
    }
    g_autofree char *message = terminal_text(text->str);
    g_string_assign(text, message);
    for (guint i = 0; i < recorder->notes->len; i++)
        g_string_append_printf(text, "\n%s", (const char *)recorder->notes->pdata[i]);
    bool users_choice = collected->skipped || excerpt->function;
    return fail(error, users_choice ? ERROR_USAGE : ERROR_JOB, "%s", text->str);
}

static bool explain_absent_plugin(const Recorder *recorder, GError **error)
{
    if (WIFSIGNALED(recorder->status))
        return fail(error, 128 + WTERMSIG(recorder->status),
                    "nothing was recorded: %s was ended by a signal (%s) as it started",
                    recorder->launch->qemu, g_strsignal(WTERMSIG(recorder->status)));
    return fail(error, ERROR_JOB,
                "nothing was recorded: %s did not load the plugin. It may be built without plugin "
                "support, as qemu-user-static is; name another with --qemu (Debian 12: qemu-user)",
                recorder->launch->qemu);
}

static bool complete_file(Recorder *recorder, bool whole, RecordOutcome *outcome, GError **error)
{
    if (!recorder->ring->interface)
        return explain_absent_plugin(recorder, error);
    bool replaced = whole && recorder->ring->in_exec;
    int number =
        whole && !replaced && WIFSIGNALED(recorder->status) ? WTERMSIG(recorder->status) : 0;
    bool faulted = number == SIGSEGV || number == SIGBUS || number == SIGFPE;
    Collected collected =
        collector_finish(recorder->collector, number == SIGILL ? LAST_INSTRUCTION_ILLEGAL
                                              : faulted        ? LAST_BLOCK_FAULTED
                                                               : LAST_BLOCK_WHOLE);
    if (collected.garbled)
        note(recorder, "the recording ends early: the program wrote over the recorder's memory");
    if (number && !collected.at_limit)
        note_signal(recorder, &collected, number);
    if (replaced && !collected.at_limit)
        note_exec(recorder);
    note_omissions(recorder, &collected);
    outcome->instructions = collected.recorded;
    return collected.recorded ? recording_writer_finish(recorder->writer, error)
                              : explain_emptiness(recorder, &collected, error);
}

bool recorder_record(Recorder *recorder, RecordOutcome *outcome, GError **error)
{
    bool whole = drain_ring(recorder);
    recorder->ring->closed = true;
    bool complete = complete_file(recorder, whole, outcome, error);
    g_clear_pointer(&recorder->writer, recording_writer_free); /* a full disk gets its room back */
    attend_to_child(recorder);
    outcome->notes = recorder->notes;
    outcome->still_running = recorder->child;
    return complete;
}

int recorder_end(Recorder *recorder)
{
    for (; recorder->child; attend_to_child(recorder))
        g_usleep(IDLE_PAUSE_US);
    int status = recorder->status;
    recorder_free(recorder);
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
