/* The part of NASM's preprocessor that plain kernels use. */
#include <string.h>

#include "kernel/pastes.h"

enum { MAX_EXPANSIONS = 16, MAX_EXPANDED_LENGTH = 2000 };

static const char WORD[] = "(?<![\\w.$%])[A-Za-z_.][\\w.$]*";
static const char REGISTER[] = "(?i)^([re]?([abcd]x|[sd]i|[sb]p)|[abcd][lh]|([sd]i|[sb]p)l|"
                               "r\\d+[bwd]?|[xyz]?mm\\d+|k[0-7]|st[0-7]|[c-gs]s)$";

typedef struct {
    GHashTable *definitions;
    GHashTable *variables; /* of %assign, which the assembler keeps */
    GHashTable *targets;   /* of jumps */
    GString *scope;        /* the last label that is not local */
    GString *conditions;   /* a '1' or a '0' for each open conditional */
} Expansion;

static gboolean expand_word(const GMatchInfo *match, GString *result, void *pointer)
{
    const Expansion *expansion = pointer;
    g_autofree char *word = g_match_info_fetch(match, 0);
    const char *value = g_hash_table_lookup(expansion->definitions, word);
    g_string_append(result, value ? value : word);
    return false;
}

static void expand_words(Expansion *expansion, GString *line)
{
    for (int round = 0; round < MAX_EXPANSIONS && line->len < MAX_EXPANDED_LENGTH; round++) {
        g_autofree char *expanded =
            g_regex_replace_eval(regex_of(WORD), line->str, -1, 0, 0, expand_word, expansion, NULL);
        if (!expanded || g_str_equal(expanded, line->str))
            return;
        g_string_assign(line, expanded);
    }
}

/* A constant may be used above its definition, and a label needs no colon. */
static void gather_names(Expansion *expansion, const char *text)
{
    g_autoptr(GString) line = g_string_new(NULL);
    while (next_line(&text, line)) {
        g_auto(GStrv) parts =
            groups_of("(?i)^\\s*(\\w+):?\\s+equ\\s+([^;$]*?)\\s*(;|$)", line->str);
        g_auto(GStrv) jump =
            groups_of("(?i)\\b(?:j[a-z]+|loop)\\s+(?:\\w+\\s+)?(\\w+)\\s*(;|$)", line->str);
        if (jump)
            g_hash_table_add(expansion->targets, g_strdup(jump[1]));
        if (parts)
            g_hash_table_insert(expansion->definitions, g_strdup(parts[1]),
                                g_strconcat("(", parts[2], ")", NULL));
    }
}

static bool follow_conditional(Expansion *expansion, const char *directive, const char *name)
{
    GString *open = expansion->conditions;
    if (matches("(?i)^ifn?def$", directive)) {
        bool wanted = g_ascii_tolower(directive[2]) != 'n';
        g_string_append_c(
            open, wanted == g_hash_table_contains(expansion->definitions, name) ? '1' : '0');
    } else if (matches("(?i)^else$", directive) && open->len) {
        open->str[open->len - 1] ^= 1;
    } else if (matches("(?i)^endif$", directive) && open->len) {
        g_string_truncate(open, open->len - 1);
    } else {
        return false;
    }
    return true;
}

/* The parts are the directive, a name and the rest. False if it is one that only NASM can follow.
 */
static bool follow_directive(Expansion *expansion, char **parts, GString *line)
{
    const char *directive = parts[1], *name = parts[2], *rest = parts[3];
    g_string_truncate(line, 0);
    if (matches("(?i)^(el|(end)?if)", directive))
        return follow_conditional(expansion, directive, name);
    if (strchr(expansion->conditions->str, '0'))
        return true;
    if (matches("(?i)^x?define$", directive) && *rest != '(') {
        g_hash_table_insert(expansion->definitions, g_strdup(name), g_strdup(skip_blanks(rest)));
    } else if (matches("(?i)^undef$", directive)) {
        g_hash_table_remove(expansion->definitions, name);
    } else if (matches("(?i)^assign$", directive)) {
        g_hash_table_add(expansion->variables, g_strdup(name));
        g_string_printf(line, ".set %s,%s", name, rest);
    } else if (matches("(?i)^(end)?rep$", directive)) {
        g_string_printf(line, "%s %s%s", strlen(directive) > 3 ? ".endr" : ".rept", name, rest);
    } else {
        return matches("(?i)^(use|line|pragma)$", directive);
    }
    expand_words(expansion, line);
    return true;
}

/* A label with a dot belongs to the last one without. A name outside brackets is an address, where
 * GNU as would load from it. */
static void respell_names(Expansion *expansion, GString *line)
{
    if (g_hash_table_contains(expansion->targets, skip_blanks(line->str)))
        g_string_append_c(line, ':');
    g_auto(GStrv) label = groups_of("^\\s*([A-Za-z_]\\w*):", line->str);
    if (label)
        g_string_assign(expansion->scope, label[1]);
    g_autofree char *scoped = g_strconcat(".L", expansion->scope->str, "\\1", NULL);
    rewrite(line, "^\\s*(\\.\\w+)$", "\\1:");
    if (!matches("(?i)^\\s*\\[?(section|segment)\\s", line->str))
        rewrite(line, "(?<![\\w.])(\\.\\w+)", scoped);
    g_auto(GStrv) last = groups_of("(?i)^(.*\\b(?:(?:mov|add|sub|cmp)\\s.*,|push\\s))\\s*"
                                   "([a-z_.][\\w.]*)$",
                                   line->str);
    if (last && !matches(REGISTER, last[2]) &&
        !g_hash_table_contains(expansion->variables, last[2]))
        g_string_printf(line, "%s offset %s", last[1], last[2]);
}

static void expansion_clear(Expansion *expansion)
{
    g_hash_table_unref(expansion->definitions);
    g_hash_table_unref(expansion->variables);
    g_hash_table_unref(expansion->targets);
    g_string_free(expansion->scope, true);
    g_string_free(expansion->conditions, true);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Expansion, expansion_clear)

char *expand_nasm(const Source *source, const char *text, GError **error)
{
    g_auto(Expansion) expansion = {g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                                   g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                                   g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                                   g_string_new(NULL), g_string_new(NULL)};
    gather_names(&expansion, text);
    g_autoptr(GString) result = g_string_new(NULL);
    g_autoptr(GString) line = g_string_new(NULL);
    for (int number = 1; next_line(&text, line); number++) {
        g_auto(GStrv) marker = groups_of("[;#]\\s*((LLVM-MCA|OSACA)-.*)", line->str);
        rewrite(line, "\\s*[;#].*|\\s+$|(?i)^\\s*\\w+:?\\s+equ\\s.*", "");
        g_auto(GStrv) parts = groups_of("^\\s*%\\s*(\\w+)\\s*(\\w*)(.*)", line->str);
        if (parts && !follow_directive(&expansion, parts, line)) {
            g_autofree char *place = place_text(source->path, number);
            fail(error, ERROR_USAGE,
                 "%s: this %%%s needs NASM itself; assemble the file with `nasm -felf64`, and give "
                 "the object",
                 place, parts[1]);
            return NULL;
        }
        if (strchr(expansion.conditions->str, '0')) {
            g_string_truncate(line, 0);
        } else if (!parts) {
            expand_words(&expansion, line);
            respell_names(&expansion, line);
        }
        g_string_append_printf(result, "%s%s%s\n", line->str, marker ? " # " : "",
                               marker ? marker[1] : "");
    }
    return g_string_free(g_steal_pointer(&result), false);
}
