#include "report/wording.h"

#include <glib.h>
#include <math.h>

#include "model/parameter_row.h"
#include "support/text.h"

static Word G_GNUC_PRINTF(1, 2) word_of(const char *format, ...)
{
    Word word;
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(word.text, sizeof word.text, format, arguments);
    va_end(arguments);
    return word;
}

Word value_word(double value)
{
    if (!isfinite(value))
        return word_of("%s", isnan(value) ? "-" : "unlimited");
    return value == floor(value) || fabs(value) >= 1e4 ? word_of("%.15g", round(value))
                                                       : word_of("%.5g", value);
}

static Word number_word(const char *parameter, double value)
{
    const ParameterRow *row = parameter_row_named(parameter);
    char size[NUMBER_TEXT_SIZE];
    return row && row->is_binary && isfinite(value)
               ? word_of("%s", format_binary_number(size, value))
               : value_word(value);
}

Word setting_word(const char *parameter, double value)
{
    const ParameterRow *row = parameter_row_named(parameter);
    return row && row->is_switch && !isnan(value) ? word_of("%s", value != 0 ? "yes" : "no")
                                                  : number_word(parameter, value);
}

Word cycles_word(double cycles)
{
    if (isnan(cycles))
        return word_of("-");
    if (cycles >= 1e6)
        return cycles < 1e9 ? word_of("%#.4g M", cycles / 1e6) : word_of("%#.4g G", cycles / 1e9);
    return cycles < 1 ? word_of("%#.3g", cycles) : word_of("%.*f", cycles < 1e5 ? 2 : 0, cycles);
}

Word percent_word(double fraction)
{
    return isnan(fraction) ? word_of("-") : word_of("%.1f%%", 100 * fraction);
}

Word change_word(double fraction)
{
    if (isnan(fraction) || fabs(fraction) < 1e-12)
        return word_of("%s", isnan(fraction) ? "-" : "0%");
    return word_of("%+.*f%%", fabs(fraction) < 0.001 ? 2 : 1, 100 * fraction);
}

Word count_word(int64_t count, const char *noun)
{
    g_autoptr(GString) digits = g_string_new(NULL);
    g_string_printf(digits, "%" G_GINT64_FORMAT, count);
    for (gssize at = (gssize)digits->len - 3; at > 0; at -= 3)
        g_string_insert_c(digits, at, ',');
    return word_of("%s %s%s", digits->str, noun, count == 1 ? "" : "s");
}

char *point_text(char *const *names, const Factor *factors, int count, int64_t point)
{
    GString *text = g_string_new(count == 0 ? "the baseline" : NULL);
    for (int p = 0; p < count; p++)
        g_string_append_printf(text, "%s%s=%s", p > 0 ? "," : "", names[p],
                               number_word(names[p], factor_value(&factors[p], point)).text);
    return g_string_free(text, FALSE);
}
