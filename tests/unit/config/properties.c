#include "properties.h"
#include "unit.h"

#define PICK(random, words) (words)[g_rand_int_range(random, 0, G_N_ELEMENTS(words))]

static const char *const NOISE[] = {"..", ",", "%",  " step ", " x", "-",    ".", ";",     " # ",
                                    "\"", "'", "\n", "\\",     "=",  "[",    "]", "1e308", "0",
                                    "(",  ")", "/",  "*",      "\t", "\xff", "é", "\033",  "stock"};

static void damage(GString *text, GRand *random)
{
    for (int edits = g_rand_int_range(random, 0, 4); edits > 0; edits--) {
        int at = g_rand_int_range(random, 0, (int)text->len);
        if (g_rand_boolean(random))
            g_string_insert(text, at, PICK(random, NOISE));
        else
            g_string_erase(text, at, 1);
    }
}

TEST(damaged_configs_are_refused_or_resolve_to_a_fixed_point)
{
    static const char *const values[] = {"16..128 step 8", "4..64 x2, stock", "50%..200% step 25%",
                                         "1, 2, 4",        "8..stock",        "25%..400% x1.5"};
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    int accepted_count = 0;
    for (int i = 0; i < 3000; i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        g_string_printf(text,
                        "[machine]\nrob_size = 150%%\n[kernels]\nfiles = 'a b.s', c.s\n[sweep]\n"
                        "prf.Vector = %s\nbuffer.* = %s\n[derive]\nretire_width = max(1, "
                        "prf.vector / 8)\n[design]\nwhere = rob_size > 3\n[goal]\nmax_loss = 1.5%%",
                        PICK(random, values), PICK(random, values));
        damage(text, random);
        bool accepted;
        bool handled = config_is_handled(text->str, &accepted);
        CU_ASSERT(handled || contains(text->str, "a config that is handled"));
        accepted_count += accepted;
    }
    CU_ASSERT(accepted_count > 500 && accepted_count < 2500);
}

TEST(a_range_holds_the_values_that_counting_gives)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    for (int i = 0; i < 300; i++) {
        int first = g_rand_int_range(random, -300, 300);
        int last = first + g_rand_int_range(random, 0, 300);
        int step = g_rand_int_range(random, 1, 40);
        g_autofree char *text =
            g_strdup_printf("[sweep]\nextra_latency.load = %d..%d step %d", first, last, step);
        g_autoptr(Toy) toy = toy_new(text);
        CU_ASSERT_FATAL(toy->study && toy->study->columns[0].count == (last - first) / step + 1);
        for (int level = 0; level < toy->study->columns[0].count; level++)
            CU_ASSERT(toy->study->columns[0].values[level] == first + level * step);
    }
}

TEST(damaged_csv_files_are_refused_or_keep_their_shape)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (int i = 0; i < 5000; i++) {
        g_autoptr(GString) text = g_string_new("Title\na;\"b;c\";d\n1,5;\"x\"\"y\";=3\n;;\n");
        damage(text, random);
        g_autofree char *clean = text_from_bytes(text->str, text->len, "t.csv", NULL);
        CU_ASSERT(csv_is_handled(clean));
    }
}
