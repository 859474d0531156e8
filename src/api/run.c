/* Running a config into results files, and checking such a file. */
#include "study/run.h"

#include <H5pubconf.h>

#include "api/config.h"
#include "api/error.h"
#include "api/worker.h"
#include "store/results.h"

struct mca_run {
    GPtrArray *files;
    GPtrArray *warnings;
};

typedef struct {
    const mca_config *config;
    RunRequest request;
} Call;

/* Calls that use HDF5 take turns, unless it was built with a lock of its own. */
static GMutexLocker *lock_hdf5(void)
{
#ifdef H5_HAVE_THREADSAFE
    return NULL;
#else
    static GMutex lock;
    return g_mutex_locker_new(&lock);
#endif
}

static void add_warning(void *context, const char *text)
{
    g_ptr_array_add(((mca_run *)context)->warnings, g_strdup(text));
}

static bool add_file(void *context, const RunResult *result, GError **error G_GNUC_UNUSED)
{
    g_ptr_array_add(((mca_run *)context)->files, g_strdup(result->path));
    for (const char *const *failure = result->failures; failure && *failure; failure++)
        add_warning(context, *failure);
    return true;
}

static bool run_config(void *pointer, GError **error)
{
    Call *call = pointer;
    g_auto(LoadedConfig)
        loaded = {.request = {.output = call->request.output, .force = call->request.force}};
    if (!load_config(call->config, &loaded, error))
        return false;
    call->request.threads = loaded.threads;
    call->request.studies = loaded.studies;
    g_autoptr(GMutexLocker) locker = lock_hdf5();
    g_autoptr(GPtrArray) runs = runs_open(loaded.config, &call->request, error);
    return runs && runs_execute(runs, error);
}

mca_run *mca_run_config(const mca_config *config, const char *output, bool force,
                        mca_stop_check check, void *context, mca_error **error)
{
    if (!check_argument(config, "config", error))
        return NULL;
    mca_run *run = g_new(mca_run, 1);
    *run =
        (mca_run){g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free)};
    Stop stop = {.check = check, .context = context};
    Call call = {config,
                 {.stop = &stop.flag,
                  .observer = {.warn = add_warning, .finished = add_file, .context = run},
                  .output = output,
                  .force = force,
                  .no_shortcuts = !config->shortcuts}};
    GError *cause = NULL;
    if (!run_on_worker(run_config, &call, &stop, &cause)) {
        mca_run_free(run);
        return hand_over_error(cause, error);
    }
    g_ptr_array_add(run->files, NULL);
    g_ptr_array_add(run->warnings, NULL);
    return run;
}

void mca_run_free(mca_run *run)
{
    if (!run)
        return;
    g_ptr_array_unref(run->files);
    g_ptr_array_unref(run->warnings);
    g_free(run);
}

const char *const *mca_run_files(const mca_run *run)
{
    return (const char *const *)run->files->pdata;
}

const char *const *mca_run_warnings(const mca_run *run)
{
    return (const char *const *)run->warnings->pdata;
}

static bool check_file(void *path, GError **error)
{
    g_autoptr(GMutexLocker) locker = lock_hdf5();
    g_autoptr(Results) results = results_open(path, error);
    return results && results_check_indexes(results, error);
}

bool mca_check_file(const char *path, mca_error **error)
{
    if (!check_argument(path, "path", error))
        return false;
    GError *cause = NULL;
    bool is_sound = run_on_worker(check_file, (void *)path, NULL, &cause);
    if (!is_sound)
        hand_over_error(cause, error);
    return is_sound;
}
