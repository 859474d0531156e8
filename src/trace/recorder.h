/* Runs a program under QEMU, and records it. */
#ifndef MCA_SWEEP_TRACE_RECORDER_H
#define MCA_SWEEP_TRACE_RECORDER_H

#include <signal.h>

#include "trace/collector.h"

#define QEMU_PLUGIN_PATH "lib/mca-sweep/qemu-plugin.so"

typedef struct {
    char *const *command;
    const char *output;
    const char *plugin;
    const char *qemu, *sysroot; /* may be NULL */
    Excerpt excerpt;
    volatile sig_atomic_t *signal_to_pass; /* set it, and the program gets that signal */
} RecordRequest;

typedef struct {
    uint64_t instructions;
    GPtrArray *notes;   /* as in the recording; they last as long as the recorder */
    bool still_running; /* the program, as after the limit */
} RecordOutcome;

typedef struct Recorder Recorder;

/* Starts the program, with the caller's input and output. The request must outlive the recorder. */
Recorder *recorder_start(const RecordRequest *request, GError **error);

/* Returns once the file is complete, or cannot be. Sets `still_running` in either case. */
bool recorder_record(Recorder *recorder, RecordOutcome *outcome, GError **error);

/* Waits for the program and frees the recorder. Returns the exit status as a shell gives it. */
int recorder_end(Recorder *recorder);

#endif
