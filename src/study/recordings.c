#include "study/recordings.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "study/observer.h"

typedef struct {
    const Entry *entry;
    const RunRequest *request;
    const char *program;
    char *directory; /* the config's, where the command runs */
    GStrv words;
    char *shown;   /* the command, for messages */
    char *path;    /* of the recording */
    char *receipt; /* the file that holds the command which made it */
} Order;

static void order_clear(Order *order)
{
    g_free(order->directory);
    g_strfreev(order->words);
    g_free(order->shown);
    g_free(order->path);
    g_free(order->receipt);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Order, order_clear)

/* results/NAME.h5 has results/NAME-recordings/, which all of its CPUs share. */
static char *folder_of(const Config *config, const RunRequest *request)
{
    g_autofree char *output = request->output ? g_strdup(request->output) : config_output(config);
    int stem = (int)(strlen(output) - (g_str_has_suffix(output, ".h5") ? strlen(".h5") : 0));
    return g_strdup_printf("%.*s-recordings", stem, output);
}

static bool read_order(Order *order, const Config *config, GError **error)
{
    const Entry *entry = order->entry;
    const char *name = recording_of_key(entry->key);
    g_autofree char *harmless = file_name_text(name);
    if (!g_str_equal(name, harmless))
        return fail_at(error, entry, "a recording's name is also its file's; call it record.%s",
                       harmless);
    if (!g_shell_parse_argv(entry->value, NULL, &order->words, NULL))
        return fail_at(error, entry, "this command has a quote that is not closed");
    static const char *const operators[] = {"|", "<", ">", ">>", "2>", "&&", "||", NULL};
    g_auto(GStrv) bare_words = g_strsplit_set(entry->value, " \t", -1);
    for (const char *const *word = operators; *word; word++)
        if (g_strv_contains((const char *const *)bare_words, *word) &&
            g_strv_contains((const char *const *)order->words, *word))
            return fail_at(error, entry,
                           "no shell runs this command, so '%s' cannot act; give one program and "
                           "its arguments, and its output is dropped",
                           *word);
    g_autofree char *folder = folder_of(config, order->request);
    order->directory = g_path_get_dirname(config->path);
    order->shown = terminal_text(entry->value);
    order->path = g_strdup_printf("%s/%s.trace", folder, name);
    order->receipt = g_strdup_printf("%s/%s.command", folder, name);
    return true;
}

static bool is_made(const Order *order)
{
    g_autofree char *command = NULL;
    return g_file_test(order->path, G_FILE_TEST_EXISTS) &&
           g_file_get_contents(order->receipt, &command, NULL, NULL) &&
           g_str_equal(g_strchomp(command), order->entry->value);
}

/* The program has no input, and its output is dropped. What it complains of is shown if it fails.
 */
static bool run_recorder(const Order *order, const char *draft, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    const char *const own_words[] = {order->program, "record", "-q", "-o", draft};
    for (size_t i = 0; i < G_N_ELEMENTS(own_words); i++)
        g_strv_builder_add(builder, own_words[i]);
    for (char **word = order->words; *word; word++)
        g_strv_builder_add(builder, *word);
    g_auto(GStrv) command = g_strv_builder_end(builder);
    g_autofree char *complaints = NULL;
    int status;
    if (!g_spawn_sync(order->directory, command, NULL, G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL,
                      &complaints, &status, error))
        return blame(error, order->entry);
    if (status == 0)
        return true;
    g_autofree char *told = one_line_text(g_strstrip(complaints));
    return fail_at(error, order->entry, "could not record '%s': %s", order->shown,
                   *told ? told : "its exit status was not 0");
}

static bool fail_on_file(const char *path, GError **error)
{
    return fail(error, ERROR_JOB, "%s: %s", path, g_strerror(errno));
}

/* A run that failed must not be taken for the recording, so it is made under another name. */
static bool make(const Order *order, int receipt, GError **error)
{
    tell(order->request, TELL_NOTE, "recording %s: %s", order->path, order->shown);
    g_autofree char *path = g_canonicalize_filename(order->path, NULL);
    g_autofree char *draft = g_strconcat(path, ".new", NULL);
    bool made = run_recorder(order, draft, error) &&
                ((ftruncate(receipt, 0) == 0 && g_rename(draft, path) == 0 &&
                  dprintf(receipt, "%s\n", order->entry->value) > 0) ||
                 fail_on_file(order->path, error));
    g_remove(draft);
    return made;
}

static bool may_replace(const Order *order, GError **error)
{
    GStatBuf receipt;
    bool is_of_another = g_file_test(order->path, G_FILE_TEST_EXISTS) &&
                         (g_stat(order->receipt, &receipt) != 0 || receipt.st_size > 0);
    return !is_of_another || order->request->force ||
           fail_at(error, order->entry,
                   "%s was recorded with another command; remove it, or use --force", order->path);
}

/* Of the shards or ranks that start together, one records and the others wait for it. */
static bool make_once(const Order *order, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(order->path);
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return fail_on_file(folder, error);
    int receipt = g_open(order->receipt, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (receipt < 0)
        return fail_on_file(order->receipt, error);
    bool made = flock(receipt, LOCK_EX) != 0
                    ? fail_on_file(order->receipt, error)
                    : is_made(order) || (may_replace(order, error) && make(order, receipt, error));
    g_close(receipt, NULL);
    return made;
}

bool provide_recordings(Config *config, const RunRequest *request, const char *program,
                        bool *complete, GError **error)
{
    for (guint i = 0; i < config->entries->len; i++) {
        g_auto(Order) order = {config->entries->pdata[i], request, .program = program};
        if (!g_str_equal(order.entry->section, "kernels") || !recording_of_key(order.entry->key))
            continue;
        if (!read_order(&order, config, error))
            return false;
        if (request->dry && !is_made(&order)) {
            tell(request, TELL_NOTE, "a run would first record %s: %s", order.path, order.shown);
            if (complete)
                *complete = false;
        } else if (!is_made(&order) && !make_once(&order, error)) {
            return false;
        }
        g_autofree char *path = g_canonicalize_filename(order.path, NULL);
        if (!config_add_file(config, path, order.entry, error))
            return false;
    }
    return true;
}
