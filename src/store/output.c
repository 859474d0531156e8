#include "store/output.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/folder.h"
#include "store/manifest.h"
#include "store/results.h"
#include "store/writer.h"

enum { MAX_NAMED_COMMANDS = 8 };

struct Output {
    char *path;
    char *folder;
    char *key;
    Launch launch;
    Description *own_description; /* if it was read from the folder */
    Layout *layout;
    struct stat at_start; /* of the path; zeros if there was no file */
    bool described;       /* this process need not write the manifest */

    GPtrArray *part_paths;
    GArray *saved; /* the pieces in those parts, at the last scan */

    GMutex lock;
    GArray *unsaved;
    atomic_size_t unsaved_bytes;
};

static bool fail_to_write(const Output *output, int cause, GError **error)
{
    bool full = cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
    return fail(error, ERROR_JOB, "%s: cannot write: %s; %s", output->path,
                g_strerror(cause ? cause : EIO),
                full ? "make room, then run the same command to continue"
                     : "mend that, then run the same command to continue");
}

bool output_is_finished(const Output *output)
{
    g_autoptr(Results) results = results_open(output->path, NULL);
    return results && g_str_equal(results_description(results)->study_hash,
                                  output->layout->description->study_hash);
}

bool output_finished_elsewhere(const Output *output)
{
    struct stat now;
    const struct stat *then = &output->at_start;
    return stat(output->path, &now) == 0 &&
           (now.st_ino != then->st_ino || now.st_mtime != then->st_mtime) &&
           output_is_finished(output);
}

static bool may_replace(const Output *output, GError **error)
{
    struct stat status;
    if (stat(output->path, &status) != 0)
        return true;
    if (!S_ISREG(status.st_mode))
        return fail(error, ERROR_USAGE, "%s: not a regular file; name a file with -o",
                    output->path);
    if (output->launch.force || output_is_finished(output))
        return true;
    g_autoptr(Results) results = results_open(output->path, NULL);
    return fail(error, ERROR_USAGE,
                "%s: %s; choose another name with -o, or use --force to replace it", output->path,
                results ? "holds the results of another study"
                        : "exists, and is not a results file that this program can read");
}

static bool refuse_foreign_parts(const Output *output, const char *advice, GError **error)
{
    g_autoptr(GPtrArray) foreign = folder_list_foreign(output->folder, output->key);
    if (foreign->len == 0)
        return true;
    const char *name = foreign->pdata[0];
    g_autofree char *prefix = g_strndup(name, strlen(output->folder) + 1 + strlen(output->key));
    g_autofree char *manifest = g_strconcat(prefix, STUDY_SUFFIX, NULL);
    Launch launch = {0};
    g_autoptr(Description) other = manifest_read(manifest, &launch, NULL);
    g_autofree char *command = launch.command;
    return fail(error, ERROR_USAGE,
                "%s: part of another study%s%s%s, whose config, kernels or versions differ; %s",
                name, other ? " (" : "", other ? command : "", other ? ")" : "", advice);
}

static Output *output_new(const char *path, const Description *description, const Launch *launch)
{
    Output *output = g_new0(Output, 1);
    output->path = g_strdup(path);
    output->folder = g_strconcat(path, PARTS_SUFFIX, NULL);
    output->key = folder_key(description);
    output->launch = *launch;
    output->launch.command = g_strdup(launch->command);
    output->layout = layout_new(description);
    stat(path, &output->at_start);
    output->saved = pieces_new();
    output->unsaved = pieces_new();
    g_mutex_init(&output->lock);
    return output;
}

Output *output_open(const char *path, const Description *description, const Launch *launch,
                    GError **error)
{
    g_autoptr(Output) output = output_new(path, description, launch);
    const char *advice = "choose another name with -o, or use --force to discard that work";
    if (!may_replace(output, error) ||
        (!launch->force && !refuse_foreign_parts(output, advice, error)) ||
        !output_scan(output, error))
        return NULL;
    return g_steal_pointer(&output);
}

bool output_has_parts(const char *path)
{
    g_autofree char *folder = g_strconcat(path, PARTS_SUFFIX, NULL);
    g_autoptr(GPtrArray) manifests = folder_list(folder, NULL, STUDY_SUFFIX);
    return manifests->len > 0;
}

Output *output_open_saved(const char *path, bool force, GError **error)
{
    g_autofree char *folder = g_strconcat(path, PARTS_SUFFIX, NULL);
    g_autoptr(GPtrArray) manifests = folder_list(folder, NULL, STUDY_SUFFIX);
    if (manifests->len == 0) {
        fail(error, ERROR_JOB,
             "%s: no shards were written for this output; run 'mca-sweep CONFIG.ini --shard I/N' "
             "first, and give merge the name of its results file",
             path);
        return NULL;
    }
    Launch launch = {0};
    Description *description = manifest_read(manifests->pdata[0], &launch, error);
    if (!description)
        return NULL;
    g_autofree char *command = launch.command;
    launch.force |= force;
    g_autoptr(Output) output = output_new(path, description, &launch);
    output->own_description = description;
    output->described = true;
    g_autofree char *advice = g_strdup_printf(
        "it does not belong with the shards of '%s'; remove the files of one study", command);
    if (!refuse_foreign_parts(output, advice, error) || !may_replace(output, error) ||
        !output_scan(output, error))
        return NULL;
    return g_steal_pointer(&output);
}

void output_free(Output *output)
{
    if (!output)
        return;
    g_mutex_clear(&output->lock);
    g_array_unref(output->unsaved);
    g_array_unref(output->saved);
    g_clear_pointer(&output->part_paths, g_ptr_array_unref);
    layout_free(output->layout);
    description_free(output->own_description);
    g_free(output->launch.command);
    g_free(output->key);
    g_free(output->folder);
    g_free(output->path);
    g_free(output);
}

const Layout *output_layout(const Output *output)
{
    return output->layout;
}

const Launch *output_launch(const Output *output)
{
    return &output->launch;
}

/* A part that is cut off, or has just been removed, counts as work still to do. */
bool output_scan(Output *output, GError **error)
{
    g_array_set_size(output->saved, 0);
    g_clear_pointer(&output->part_paths, g_ptr_array_unref);
    output->part_paths = folder_list(output->folder, output->key, PART_SUFFIX);
    for (guint i = 0; i < output->part_paths->len; i++) {
        const char *path = output->part_paths->pdata[i];
        if (!part_read_index(path, output->layout, output->saved) && errno && errno != ENOENT)
            return fail(error, ERROR_JOB, "%s: cannot read: %s; mend that or remove the file", path,
                        g_strerror(errno));
    }
    return true;
}

static void add_spans(GArray *spans, const GArray *pieces)
{
    for (guint i = 0; i < pieces->len; i++) {
        PieceHeader header = g_array_index(pieces, Piece, i).header;
        Span span = {header.lane, header.first, header.first + header.count};
        g_array_append_val(spans, span);
    }
}

GArray *output_missing(const Output *output)
{
    g_autoptr(GArray) done = spans_new();
    add_spans(done, output->saved);
    add_spans(done, output->unsaved);
    spans_sort(done);
    g_autoptr(GArray) all = spans_of_layout(output->layout);
    return spans_without(all, done);
}

GArray *output_missing_shards(const Output *output, int shard_count)
{
    GArray *shards = g_array_new(false, false, sizeof(int));
    g_autoptr(GArray) all = spans_of_layout(output->layout);
    g_autoptr(GArray) missing = output_missing(output);
    for (int i = 0; missing->len && i < shard_count; i++) {
        g_autoptr(GArray) share = spans_share(output->layout, all, i, shard_count);
        g_autoptr(GArray) left = spans_in_both(share, missing);
        if (left->len)
            g_array_append_val(shards, i);
    }
    return shards;
}

bool output_prepare(Output *output, GError **error)
{
    if (output->launch.force) {
        g_autoptr(GPtrArray) foreign = folder_list_foreign(output->folder, output->key);
        for (guint i = 0; i < foreign->len; i++)
            unlink(foreign->pdata[i]);
    }
    folder_remove_abandoned(output->folder);
    if (g_mkdir_with_parents(output->folder, 0777) != 0 || access(output->folder, W_OK) != 0)
        return fail(error, ERROR_JOB, "%s: cannot write: %s; choose another place with -o",
                    output->path, g_strerror(errno));
    return true;
}

size_t output_add(Output *output, Piece piece)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&output->lock);
    g_array_append_val(output->unsaved, piece);
    return output->unsaved_bytes += piece.header.bytes;
}

size_t output_unsaved_bytes(const Output *output)
{
    return output->unsaved_bytes;
}

/* Names a file if it was written, and else removes it. */
static bool settle(const Output *output, bool written, const char *temporary, const char *path,
                   GError **error)
{
    if (written && publish_file(temporary, path))
        return true;
    fail_to_write(output, errno, error);
    unlink(temporary);
    return false;
}

static bool describe(Output *output, GError **error)
{
    if (output->described)
        return true;
    g_autofree char *temporary = folder_temporary_path(output->folder, output->key);
    g_autofree char *path = folder_study_path(output->folder, output->key);
    bool written = manifest_write(temporary, output->layout->description, &output->launch);
    output->described = settle(output, written, temporary, path, error);
    return output->described;
}

bool output_save(Output *output, GError **error)
{
    g_mutex_lock(&output->lock);
    g_autoptr(GArray) pieces = output->unsaved;
    output->unsaved = pieces_new();
    output->unsaved_bytes = 0;
    g_mutex_unlock(&output->lock);
    if (!describe(output, error))
        return false;
    if (pieces->len == 0)
        return true;
    g_autofree char *temporary = folder_temporary_path(output->folder, output->key);
    g_autofree char *path = folder_new_part_path(output->folder, output->key);
    return settle(output, part_write(temporary, pieces), temporary, path, error);
}

static bool refuse_missing_shards(const Output *output, GError **error)
{
    const Launch *launch = &output->launch;
    g_autoptr(GArray) shards = output_missing_shards(output, launch->shard_count);
    g_autoptr(GString) numbers = g_string_new(NULL);
    g_autoptr(GString) commands = g_string_new(NULL);
    for (guint i = 0; i < shards->len; i++) {
        int shard = g_array_index(shards, int, i);
        g_string_append_printf(numbers, "%s%d", i ? ", " : "", shard);
        if (i < MAX_NAMED_COMMANDS)
            g_string_append_printf(commands, "\n  %s --shard %d/%d", launch->command, shard,
                                   launch->shard_count);
    }
    bool one = shards->len == 1;
    return fail(error, ERROR_JOB, "%s: %s %s of %d %s missing or unfinished; run%s%s", output->path,
                one ? "shard" : "shards", numbers->str, launch->shard_count, one ? "is" : "are",
                commands->str, shards->len > MAX_NAMED_COMMANDS ? "\n  and so on" : "");
}

static bool check_complete(const Output *output, GError **error)
{
    g_autoptr(GArray) missing = output_missing(output);
    if (missing->len == 0)
        return true;
    if (output->launch.shard_count)
        return refuse_missing_shards(output, error);
    return fail(error, ERROR_JOB, "%s: the sweep is not finished; to continue, run\n  %s",
                output->path, output->launch.command);
}

static bool explain_failure(const Output *output, WriteFailure failure, GError **error)
{
    const char *part = failure.unreadable ? failure.unreadable->path : NULL;
    if (!part)
        return fail_to_write(output, failure.cause, error);
    if (failure.cause)
        return fail(error, ERROR_JOB, "%s: cannot read: %s; run the same command again", part,
                    g_strerror(failure.cause));
    unlink(part);
    return fail(error, ERROR_JOB, "%s: damaged, and now removed; to redo its work, run\n  %s", part,
                output->launch.command);
}

static bool write_and_publish(Output *output, int threads, const atomic_int *stop, GError **error)
{
    g_autoptr(GArray) pieces = g_array_new(false, false, sizeof(Piece));
    g_array_append_vals(pieces, output->saved->data, output->saved->len);
    g_array_append_vals(pieces, output->unsaved->data, output->unsaved->len);
    g_autofree char *temporary = folder_temporary_path(output->folder, output->key);
    WriteFailure failure;
    bool written = write_results(temporary, output->layout, pieces, threads, stop, &failure) ||
                   explain_failure(output, failure, error);
    if (written && may_replace(output, error))
        return settle(output, true, temporary, output->path, error);
    unlink(temporary);
    return false;
}

bool output_merge(Output *output, int threads, const atomic_int *stop, GError **error)
{
    g_autoptr(GError) cause = NULL;
    /* A short run goes straight from memory to the file. After a long one, merging takes a while.
     */
    bool ready = (!output->described || output_save(output, &cause)) &&
                 output_scan(output, &cause) && check_complete(output, &cause) &&
                 output_prepare(output, &cause);
    if ((ready && write_and_publish(output, threads, stop, &cause)) ||
        output_finished_elsewhere(output)) {
        output_remove_parts(output);
        return true;
    }
    output_save(output, NULL);
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

void output_remove_parts(const Output *output)
{
    folder_remove(output->folder, output->key);
}
