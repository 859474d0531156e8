#include <math.h>

#include "toy.h"
#include "unit.h"

static const char *const NAMES[] = {"a", "stalls.rob", "zero"};
static const double VALUES[] = {6, 4, 0};

static double value(const char *text)
{
    g_autoptr(Expression) expression = expression_over_names(text, NAMES, 3, NULL);
    return expression ? expression_value(expression, VALUES) : -999;
}

static bool refused(const char *text, const char *cause)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Expression) expression = expression_over_names(text, NAMES, 3, &error);
    return contains(error ? error->message : NULL, cause);
}

TEST(arithmetic)
{
    CU_ASSERT(value("1 + A * STALLS.rob / 8 - -2") == 6);
    CU_ASSERT(value("-2^2 + a*a + a + a") == 44);
    CU_ASSERT(value("a >= 6 and (zero or stalls.rob != 5)") == 1);
    CU_ASSERT(value("min(a, 9, 7) + max(1, 2) + floor(1.5) + ceil(1.5) + round(2.5) + log2(8)") ==
              17);
    CU_ASSERT(value("a < unlimited") == 1);
    CU_ASSERT(value("zero > 0 ? a / zero : 7") == 7);
}

TEST(sizes_are_written_as_in_values)
{
    CU_ASSERT(value("32K + 1.5MiB") == 32768 + 1572864);
    CU_ASSERT(value("1k>1000and a") == 1);
    CU_ASSERT(refused("2kilo", "no operator before 'kilo'"));
}

TEST(a_division_by_zero_is_not_mistaken_for_unlimited)
{
    CU_ASSERT(isnan(value("a / zero")));
    CU_ASSERT(isnan(value("1 / 0 > 2")));
    CU_ASSERT(isnan(value("zero / zero > 2")));
    CU_ASSERT(isnan(value("min(a / zero, 3)")));
    CU_ASSERT(isinf(value("2 * unlimited")));
}

TEST(malformed_expressions)
{
    CU_ASSERT(refused("stall.rob", "did you mean 'stalls.rob'?"));
    CU_ASSERT(refused("2 a", "no operator before 'a'"));
    CU_ASSERT(refused("a +", "ends too early"));
    CU_ASSERT(refused("(a", "never closed"));
    CU_ASSERT(refused("a)", "closes nothing"));
    CU_ASSERT(refused("a * * a", "not well formed"));
    CU_ASSERT(refused("sqrt(a, a)", "not well formed"));
    CU_ASSERT(refused("a ? 1", "not well formed"));
    CU_ASSERT(refused("mni(a)", "did you mean 'min'?"));
}

TEST(depth_and_length_are_limited)
{
    for (int depth = MAX_EXPRESSION_DEPTH; depth <= MAX_EXPRESSION_DEPTH + 1; depth++) {
        g_autofree char *opening = g_strnfill(depth, '(');
        g_autofree char *closing = g_strnfill(depth, ')');
        g_autofree char *text = g_strconcat(opening, "a", closing, NULL);
        CU_ASSERT(depth == MAX_EXPRESSION_DEPTH ? value(text) == 6 : refused(text, "nest past"));
    }
    g_autoptr(GString) sum = g_string_new("1");
    int terms = 1;
    for (; sum->len + 4 <= MAX_EXPRESSION_LENGTH; terms++)
        g_string_append(sum, " + 1");
    CU_ASSERT(value(sum->str) == terms);
    CU_ASSERT(refused(g_string_append(sum, " + 1")->str, "past the limit"));
}

static void *count_wrong_values(void *expression)
{
    int wrong = 0;
    for (int i = 0; i < 100000; i++)
        wrong += expression_value(expression, (double[]){i, 2, 0}) != 2.0 * i;
    return GINT_TO_POINTER(wrong);
}

TEST(threads_share_an_expression)
{
    g_autoptr(Expression) expression = expression_over_names("a * stalls.rob", NAMES, 3, NULL);
    GThread *threads[4];
    for (int i = 0; i < 4; i++)
        threads[i] = g_thread_new(NULL, count_wrong_values, expression);
    for (int i = 0; i < 4; i++)
        CU_ASSERT_PTR_NULL(g_thread_join(threads[i]));
}
