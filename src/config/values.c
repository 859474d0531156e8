#include "config/values.h"

#include <math.h>
#include <string.h>

#include "support/order.h"

/* Before repeats are dropped. Every whole value of any parameter fits several times over. */
enum { MAX_LISTED_VALUES = 1000 * 1000 };

static const double DEFAULT_PERCENT_STEP = 25;
static const double ROUNDING_SLACK = 1e-9;

typedef struct {
    double number;
    bool percent;
} Amount;

typedef struct {
    Amount first;
    Amount last;
    Amount step;
    bool multiplies;
} Range;

bool refuse_decimal_comma(const char *text, GError **error)
{
    for (const char *comma = text; (comma = strchr(comma, ',')); comma++) {
        if (comma > text && g_ascii_isdigit(comma[-1]) && g_ascii_isdigit(comma[1])) {
            g_autofree char *shown = excerpt_text(text);
            return fail(error, ERROR_USAGE,
                        "'%s' has a comma inside a number; write decimals with a point, as in 1.5, "
                        "and no thousands separator",
                        shown);
        }
    }
    return true;
}

static bool parse_amount(const char *text, Amount *amount)
{
    g_autofree char *number = g_strstrip(g_strdup(text));
    amount->percent = g_str_has_suffix(number, "%");
    if (amount->percent)
        number[strlen(number) - 1] = '\0';
    return parse_binary_number(number, &amount->number);
}

static bool check_percentage(const Scale *scale, double percentage, GError **error)
{
    const char *name = scale->parameter.name;
    if (percentage < 0)
        return fail(error, ERROR_USAGE, "a percentage cannot be negative; 50%% is half of %s",
                    name);
    if (isnan(scale->baseline))
        return fail(error, ERROR_USAGE,
                    "%s has no one baseline value to take a percentage of; give numbers", name);
    if (isinf(scale->baseline) || scale->baseline == 0)
        return fail(error, ERROR_USAGE,
                    "%s is %s in the baseline, so a percentage of it means nothing; give numbers",
                    name, scale->baseline == 0 ? "0" : "unlimited");
    return true;
}

static double value_of(const Scale *scale, Amount amount)
{
    if (!amount.percent)
        return round(amount.number) + 0.0;
    const ParameterRow *row = parameter_row(&scale->parameter);
    double value = round(scale->baseline * amount.number / 100) + 0.0;
    return CLAMP(value, row->minimum, row->maximum);
}

static bool fail_on_form(const char *text, GError **error)
{
    g_autofree char *shown = excerpt_text(text);
    const char *advice = strchr(text, ';') || strchr(text, '#')
                             ? "part values with commas, and put a space before a comment"
                             : "part values with commas, and write a range as 16..128, "
                               "16..128 step 8 or 4..64 x2";
    return fail(error, ERROR_USAGE, "cannot read '%s'; %s", shown, advice);
}

static bool parse_end(const Scale *scale, const char *text, Amount *amount, GError **error)
{
    g_autofree char *word = g_strstrip(g_ascii_strdown(text, -1));
    if (parse_amount(word, amount) && amount->percent)
        return check_percentage(scale, amount->number, error);
    amount->percent = false;
    static const char *const words[] = {"stock", "baseline", "unlimited"};
    if (strcmp(word, "stock") == 0 || strcmp(word, "baseline") == 0) {
        amount->number = *word == 's' ? scale->stock : scale->baseline;
        return !isnan(amount->number) ||
               fail(error, ERROR_USAGE,
                    "%s has no one %s value, as it matches no instruction or some that differ; "
                    "give numbers, or use extra_latency",
                    scale->parameter.name, word);
    }
    const char *meant = nearest_spelling(word, words, G_N_ELEMENTS(words));
    if (strpbrk(word, ";#"))
        return fail_on_form(text, error);
    if (meant && strcmp(meant, word) != 0) {
        g_autofree char *shown = excerpt_text(word);
        return fail(error, ERROR_USAGE, "unknown value '%s'; did you mean '%s'?", shown, meant);
    }
    return parameter_parse(&scale->parameter, strcmp(word, "inf") == 0 ? "unlimited" : word,
                           &amount->number, error);
}

bool parse_value(const Scale *scale, const char *text, double *value, GError **error)
{
    if (!refuse_decimal_comma(text, error))
        return false;
    if (strchr(text, ',') || strstr(text, ".."))
        return fail(error, ERROR_USAGE, "%s takes one value here; lists and ranges go in [sweep]",
                    scale->parameter.name);
    Amount amount;
    if (!parse_end(scale, text, &amount, error))
        return false;
    *value = value_of(scale, amount);
    return true;
}

/* Cuts "step N" or "xN" off the end of `last`. */
static bool parse_step(char *last, const char *item, Range *range, GError **error)
{
    char *mark = strstr(last, "step");
    range->multiplies = !mark && (mark = strpbrk(last, "x*"));
    if (!mark)
        return true;
    const char *number = mark + (range->multiplies ? 1 : strlen("step"));
    *mark = '\0';
    if (!parse_amount(number, &range->step) || (range->multiplies && range->step.percent))
        return fail_on_form(item, error);
    g_autofree char *shown = excerpt_text(item);
    if (range->step.number <= (range->multiplies ? 1 : 0))
        return fail(error, ERROR_USAGE, "the range '%s' never rises; give a %s", shown,
                    range->multiplies ? "factor above 1" : "step above 0");
    if (!range->multiplies && !range->step.percent &&
        range->step.number != floor(range->step.number))
        return fail(error, ERROR_USAGE, "the step of '%s' is a fraction; give a whole number",
                    shown);
    return true;
}

/* Puts the ends and the step in one unit. */
static bool settle_range(const Scale *scale, const char *item, Range *range, GError **error)
{
    g_autofree char *shown = excerpt_text(item);
    bool percent = range->first.percent && range->last.percent;
    if (range->step.number == 0)
        range->step = (Amount){percent ? DEFAULT_PERCENT_STEP : 1, percent};
    if (range->step.percent && !percent)
        return fail(error, ERROR_USAGE,
                    "'%s' steps by a percentage; make both of its ends percentages too", shown);
    if (!percent || !(range->multiplies || range->step.percent)) {
        range->first = (Amount){value_of(scale, range->first), false};
        range->last = (Amount){value_of(scale, range->last), false};
    }
    if (isinf(range->first.number) || isinf(range->last.number))
        return fail(error, ERROR_USAGE,
                    "the range '%s' has an unlimited end; list that apart, as in 4..64, unlimited",
                    shown);
    if (range->first.number > range->last.number)
        return fail(error, ERROR_USAGE, "the range '%s' runs backward; put the smaller end first",
                    shown);
    if (range->multiplies && range->first.number <= 0)
        return fail(error, ERROR_USAGE, "the range '%s' never rises; start it above 0", shown);
    return true;
}

static bool add_value(const Scale *scale, Amount amount, GArray *values, GError **error)
{
    double value = value_of(scale, amount);
    g_array_append_val(values, value);
    return values->len <= MAX_LISTED_VALUES ||
           fail(error, ERROR_USAGE, "%s has more values than the limit of %d; take larger steps",
                scale->parameter.name, MAX_LISTED_VALUES);
}

static bool add_range(const Scale *scale, const char *item, GArray *values, GError **error)
{
    g_autofree char *first = g_ascii_strdown(item, -1);
    char *last = strstr(first, "..");
    *last = '\0';
    last += 2 + strspn(last + 2, ".");
    Range range = {0};
    if (!parse_step(last, item, &range, error))
        return false;
    if (!*g_strstrip(first) || !*g_strstrip(last) || strstr(last, ".."))
        return fail_on_form(item, error);
    if (!parse_end(scale, first, &range.first, error) ||
        !parse_end(scale, last, &range.last, error) || !settle_range(scale, item, &range, error))
        return false;
    for (int i = 0;; i++) {
        Amount next = range.first;
        next.number = range.multiplies ? next.number * pow(range.step.number, i)
                                       : next.number + range.step.number * i;
        if (next.number > range.last.number + ROUNDING_SLACK)
            return true;
        if (!add_value(scale, next, values, error))
            return false;
    }
}

/* "1,2,4" is a list. "12,5%", "x1,5" and "1,024" look like numbers that a comma has cut in two. */
static bool comma_cuts_number(const char *item, const char *rest)
{
    if (!*item || !g_ascii_isdigit(item[strlen(item) - 1]) || !g_ascii_isdigit(*rest))
        return false;
    size_t digits = strspn(rest, G_CSET_DIGITS);
    bool factor = strstr(item, "..") && strpbrk(item, "xX*");
    return rest[digits] == '%' || (*rest == '0' && digits > 1) || (factor && digits <= 2);
}

static bool add_item(const Scale *scale, const char *item, GArray *values, GError **error)
{
    if (strstr(item, ".."))
        return add_range(scale, item, values, error);
    Amount amount;
    if (!parse_amount(item, &amount) && (strpbrk(item + 1, " \t:-") || strstr(item, "\u2026")))
        return fail_on_form(item, error);
    return parse_end(scale, item, &amount, error) && add_value(scale, amount, values, error);
}

GArray *parse_values(const Scale *scale, const char *text, GError **error)
{
    g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(double));
    g_autofree char *copy = g_strdup(text);
    for (char *rest = copy; rest;) {
        char *item = strsep(&rest, ",");
        if (rest && comma_cuts_number(item, rest)) {
            refuse_decimal_comma(text, error);
            return NULL;
        }
        if (*g_strstrip(item) && !add_item(scale, item, values, error))
            return NULL;
    }
    if (values->len == 0) {
        fail(error, ERROR_USAGE, "%s has no values; give some", scale->parameter.name);
        return NULL;
    }
    make_distinct(values);
    return g_steal_pointer(&values);
}

void make_distinct(GArray *values)
{
    g_array_sort(values, compare_doubles);
    guint kept = 0;
    for (guint i = 0; i < values->len; i++) {
        double value = g_array_index(values, double, i);
        if (kept == 0 || value != g_array_index(values, double, kept - 1))
            g_array_index(values, double, kept++) = value;
    }
    g_array_set_size(values, kept);
}

char *format_value(char buffer[NUMBER_TEXT_SIZE], const Parameter *parameter, double value)
{
    if (!isinf(value) && parameter_check(parameter, value, NULL))
        return format_number(buffer, value);
    g_strlcpy(buffer, isinf(value) ? "unlimited" : "stock", NUMBER_TEXT_SIZE);
    return buffer;
}

bool parse_share(const char *text, double *share, GError **error)
{
    if (!refuse_decimal_comma(text, error))
        return false;
    g_autofree char *number = g_strndup(text, strcspn(text, "%"));
    if (g_str_equal(text + strlen(number), "%") && parse_number(number, share) && *share > 0 &&
        *share <= 100) {
        *share /= 100;
        return true;
    }
    g_autofree char *shown = excerpt_text(text);
    return fail(error, ERROR_USAGE,
                "cannot read '%s'; give a percentage above 0 and up to 100, such as 90%%", shown);
}
