#include "report/top_down.h"

#include <math.h>
#include <string.h>

#include "report/json_stream.h"
#include "report/program_limit.h"

enum { STACK_WIDTH = 12 };

static const double *shares_of(const Answers *answers, int kernel)
{
    return answers->top_down + (size_t)kernel * SLOT_USES;
}

/* The shares end to end, each drawn with its initial. */
static Word stack_word(const double *shares)
{
    Word stack = {""};
    double sum = 0;
    for (int use = 0, filled = 0; use < SLOT_USES && !isnan(shares[use]); use++) {
        sum += shares[use];
        while (filled < MIN(lround(sum * STACK_WIDTH), STACK_WIDTH))
            stack.text[filled++] = use == SLOT_RETIRING ? '#' : slot_names[use][0];
    }
    return stack;
}

static const char *limit_of(const Answers *answers, int kernel)
{
    return answers->misses && description_is_recording(answers->study, kernel)
               ? program_limit(answers, kernel)
               : answers->study->baseline_limits[kernel];
}

Columns *top_down_table(const Answers *answers, const int *kernels, int count, bool fit)
{
    bool speculates = false;
    for (int k = 0; k < answers->suite; k++)
        speculates |= shares_of(answers, k)[SLOT_BAD_SPECULATION] > 0;
    Columns *table = columns_new("lrrrrrRL", fit);
    columns_add(table, "kernel", "retiring", "front end", "bad speculation", "memory", "core", "",
                "limited by");
    for (int i = 0; i < count; i++) {
        int kernel = kernels ? kernels[i] : i;
        const double *shares = shares_of(answers, kernel);
        const char *limit = limit_of(answers, kernel);
        const char *store = strstr(limit, STORE_FORWARDING_LIMIT ": ") ? strchr(limit, ':') : NULL;
        g_autofree char *name = store ? g_strndup(limit, store - limit) : g_strdup(limit);
        columns_add(table, answers->study->kernels[kernel],
                    percent_word(shares[SLOT_RETIRING]).text,
                    percent_word(shares[SLOT_FRONT_END]).text,
                    speculates ? percent_word(shares[SLOT_BAD_SPECULATION]).text : "",
                    percent_word(shares[SLOT_MEMORY]).text, percent_word(shares[SLOT_CORE]).text,
                    stack_word(shares).text, name);
        g_autofree char *note = store ? g_strconcat("a load waits for", store + 1, NULL) : NULL;
        if (note)
            columns_annotate(table, note, fit ? 1 : G_MAXINT);
    }
    return table;
}

json_t *shares_json(const char *const *names, const double *shares)
{
    if (isnan(shares[0]))
        return json_null();
    json_t *object = json_object();
    for (int i = 0; names[i]; i++)
        json_object_set_new(object, names[i], number_json(shares[i]));
    return object;
}

void add_top_down_json(json_t *object, const Answers *answers, int kernel)
{
    const char *limit = limit_of(answers, kernel);
    json_object_set_new(object, "topdown", shares_json(slot_names, shares_of(answers, kernel)));
    json_object_set_new(
        object, "topdown_front_end",
        shares_json(front_end_names, answers->front_end + (size_t)kernel * FRONT_END_LIMITS));
    json_object_set_new(object, "limit", *limit ? text_json(limit) : json_null());
}
