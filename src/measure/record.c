#include "measure/record.h"

#include <math.h>

#include "support/text.h"

static const char *const METHODS[] = {[COUNT_CYCLES] = "cycle-counter",
                                      [COUNT_CLOCK] = "calibrated-clock",
                                      [COUNT_NANOSECONDS] = "task-clock"};

static void append_hex(GString *out, const HostCode *code, bool upper_case)
{
    for (guint i = 0; code && i < code->bytes->len; i++)
        g_string_append_printf(out, upper_case ? "%02X" : "%02x", code->bytes->data[i]);
}

static void append_number(GString *out, const char *before, const char *format, double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append(out, before);
    if (!isnan(value))
        g_string_append(out, g_ascii_formatd(text, sizeof text, format, value));
}

const char *decided_by_data(const Record *record)
{
    const HostCode *code = record->code;
    if (record->failure)
        return NULL;
    if (code->data_decides_address)
        return code->data_decides_branch ? "an address and a branch" : "an address";
    return code->data_decides_branch ? "a branch" : NULL;
}

const char *why_unsteady(const Record *record)
{
    return record->failure ? NULL : unsteadiness_text(record->measurement.figure.steadiness);
}

void append_csv_header(GString *out)
{
    g_string_append(out, "kernel,hex,cycles_per_iteration,spread_percent,predicted,method,error,"
                         "data_decides,unsteady\n");
}

void append_csv_record(GString *out, const Record *record)
{
    const Timing *measured = &record->measurement;
    append_csv_text(out, record->name);
    g_string_append_c(out, ',');
    append_hex(out, record->code, false);
    append_number(out, ",", "%.3f", record->failure ? NAN : measured->figure.cycles);
    append_number(out, ",", "%.1f", record->failure ? NAN : 100 * measured->figure.spread);
    append_number(out, ",", "%.3f", record->predicted);
    g_string_append_printf(out, ",%s,", record->failure ? "" : METHODS[measured->counter]);
    if (record->failure)
        append_csv_text(out, record->failure);
    const char *decided = decided_by_data(record);
    const char *unsteady = why_unsteady(record);
    g_string_append_printf(out, ",%s,%s\n", decided ? decided : "", unsteady ? unsteady : "");
}

static void append_quoted(GString *out, const char *key, const char *text)
{
    g_autoptr(GString) escaped = g_string_new(text);
    g_string_replace(escaped, "'", "''", 0);
    g_string_append_printf(out, "%s'%s'\n", key, escaped->str);
}

void append_yaml_record(GString *out, const Record *record, const char *mode,
                        const Machine *machine)
{
    const HostCode *code = record->code;
    const Timing *measured = &record->measurement;
    g_string_append_printf(out, "---\nmode: %s\nkey:\n  instructions:\n", mode);
    for (guint i = 0; i < code->listing->len; i++)
        append_quoted(out, "    - ", code->listing->pdata[i]);
    g_string_append(out, "  config: ''\n  register_initial_values: []\n");
    append_quoted(out, "cpu_name: ", machine->cpu);
    append_quoted(out, "llvm_triple: ", machine->triple);
    g_string_append_printf(out, "min_instructions: %d\nmeasurements:", measured->instructions);
    if (record->failure) {
        g_string_append(out, " []\n");
    } else {
        g_string_append_printf(out, "\n  - { key: %s", mode);
        append_number(out, ", value: ", "%.4f", measured->figure.cycles / code->instruction_count);
        append_number(out, ", per_snippet_value: ", "%.4f", measured->figure.cycles);
        g_string_append(out, " }\n");
    }
    append_quoted(out, "error: ", record->failure ? record->failure : "");
    g_string_append_printf(out, "info: '%s", code->is_chain ? "A chain" : "Independent copies");
    if (!record->failure) {
        g_string_append_printf(out, ", timed by %s", METHODS[measured->counter]);
        append_number(out, " with a spread of ", "%.1f", 100 * measured->figure.spread);
        g_string_append_c(out, '%');
    }
    if (why_unsteady(record))
        g_string_append_printf(out, "; unsteady: %s", why_unsteady(record));
    g_string_append(out, "'\nassembled_snippet: '");
    append_hex(out, code, true);
    g_string_append(out, "'\n...\n");
}
