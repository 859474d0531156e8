/* Parses assembly into a listing, and repairs the lines that LLVM's assembler refuses. */
#include <string.h>

#include "kernel/lines.h"
#include "kernel/source.h"

enum { MAX_ERRORS_SHOWN = 10, MAX_MESSAGE_LENGTH = 200 };

/* A refused directive is passed over, unless the instructions depend on it. */
static const char HARMLESS_DIRECTIVE[] =
    "(?i)^\\s*\\.(?!inc|macro|end[mri]|rep|irp|if|else|err|abort|ins[tn]|byte|code|intel|att)"
    "\\w+(\\s|$)";

static const char REPAIRED_DIRECTIVE[] =
    "^\\s*\\.((globl|type|weak|local|comm)\\s.*([\\x80-\\xff]|__(real|[xyz]mm)@)|"
    "section\\s+(__[A-Z]+,|\\.(text|r?data|[xp]data|bss|debug|tls|drectve)))";

/* A loop that was cut out of its function may still name labels there. */
static const char UNDEFINED_LABEL[] = "^(directional label undefined|assembler local symbol)";

typedef struct {
    Listing *listing;
    int errors;
} Attempt;

bool is_refusal(const Statement *statement)
{
    return statement->kind == STATEMENT_ERROR && !matches(UNDEFINED_LABEL, statement->text);
}

static Attempt parse(const Source *source, const char *text, const ParseOptions *options,
                     GError **error)
{
    Attempt attempt = {
        listing_parse(source->target, source->path, text, strlen(text), options, error), 0};
    for (int i = 0; attempt.listing && i < listing_count(attempt.listing); i++)
        attempt.errors += is_refusal(&listing_statements(attempt.listing)[i]);
    return attempt;
}

static void keep_better(Attempt *best, Attempt other)
{
    if (other.listing && other.errors < best->errors) {
        listing_free(best->listing);
        *best = other;
    } else {
        listing_free(other.listing);
    }
}

/* A line of source can pass for an instruction, but it names no register. */
static bool is_source_line(const Statement *refused, const char *line)
{
    return strstr(refused->text, "mnemonic") &&
           !matches("(?i)%\\w|[\\s,\\[]([xyz]mm|[rxwvqds])\\d|\\b[re]([a-d]x|[sd]i)\\b", line);
}

/* Prose after a semicolon is refused, where a second statement would have a register. */
static bool has_semicolon_comment(const char *text, const Listing *listing)
{
    g_auto(GStrv) lines = split_lines(text);
    int line_count = (int)g_strv_length(lines);
    for (int i = 0; i < listing_count(listing); i++) {
        const Statement *refused = &listing_statements(listing)[i];
        if (is_refusal(refused) && refused->line <= line_count &&
            matches("^\\s*;|^\\s*[^.\\s][^#/]*\\s;(?!.*%[a-z])", lines[refused->line - 1]))
            return true;
    }
    return false;
}

static char *repair_refused_lines(const Source *source, const char *text, const Listing *listing,
                                  bool has_source)
{
    g_auto(GStrv) lines = split_lines(text);
    int line_count = (int)g_strv_length(lines);
    int done = 0;
    for (int i = 0; i < listing_count(listing); i++) {
        const Statement *refused = &listing_statements(listing)[i];
        if (!is_refusal(refused) || refused->line <= done || refused->line > line_count)
            continue;
        done = refused->line;
        g_autofree char *line = lines[done - 1];
        bool harmless = matches(HARMLESS_DIRECTIVE, line) && !matches(REPAIRED_DIRECTIVE, line);
        bool is_dropped = harmless || (has_source && is_source_line(refused, line));
        lines[done - 1] = is_dropped ? g_strdup("") : repair_line(source->target, line);
        if (harmless) {
            const char *directive = skip_blanks(line);
            note(source->notes, user_line(source, done),
                 "LLVM's assembler refuses this %.*s directive; it is passed over",
                 (int)strcspn(directive, " \t"), directive);
        }
    }
    return g_strjoinv("\n", lines);
}

bool read_assembly(Source *source, const char *text, const ReadOptions *options, GError **error)
{
    ParseOptions how = {.masm_integers = options->like_llvm_mca,
                        .decodes_data = !options->like_llvm_mca};
    g_autofree char *prepared = prepare_assembly(source->target, text, how.decodes_data);
    how.intel = options->syntax ? g_ascii_strcasecmp(options->syntax, "intel") == 0
                                : looks_like_intel(source->target, prepared);
    how.intel = how.intel && target_is(source->target, "X86");
    if (how.intel && !options->syntax && source->form == FORM_ASSEMBLY)
        note(source->notes, 0, "read as Intel syntax, since its registers have no %%");

    bool has_semicolons = !options->separates_statements && strchr(prepared, ';');
    bool are_comments = has_semicolons && how.intel && !strstr(prepared, ".intel_syntax");
    Attempt best = {0};
    if (!are_comments) {
        best = parse(source, prepared, &how, error);
        are_comments =
            has_semicolons && best.errors && has_semicolon_comment(prepared, best.listing);
    }
    if (are_comments) {
        if (!how.intel)
            note(source->notes, 0, "a semicolon is read as the start of a comment");
        g_autofree char *old = prepared;
        prepared = with_semicolon_comments(old);
        listing_free(best.listing);
        best = parse(source, prepared, &how, error);
    }
    if (!best.listing)
        return false;
    if (best.errors) {
        g_autofree char *repaired =
            repair_refused_lines(source, prepared, best.listing, options->has_source);
        keep_better(&best, parse(source, repaired, &how, NULL));
        how.masm_integers = !how.masm_integers;
        if (best.errors)
            keep_better(&best, parse(source, repaired, &how, NULL));
    }
    source->listing = best.listing;
    /* A listing shows padding and data too, so only its kernels must be sound. */
    return source->form != FORM_ASSEMBLY ||
           check_statements(source, 0, listing_count(source->listing), error);
}

bool check_statements(const Source *source, int first, int end, GError **error)
{
    g_autoptr(GString) message = g_string_new(NULL);
    int count = 0;
    int last_line = 0;
    for (int i = first; i < end; i++) {
        const Statement *refused = statement_at(source, i);
        if (!is_refusal(refused) || refused->line == last_line || count++ >= MAX_ERRORS_SHOWN)
            continue;
        last_line = refused->line;
        g_autofree char *place = place_text(source->path, user_line(source, refused->line));
        g_autofree char *start = g_strndup(refused->text, MAX_MESSAGE_LENGTH);
        g_autofree char *words = terminal_text(start);
        g_string_append_printf(message, "%s%s: %s", count > 1 ? "\n" : "", place, words);
        if (count == 1)
            g_string_append_printf(message, "; correct the line, or check that it is code for %s",
                                   target_machine(source->target)->arch);
    }
    if (count > MAX_ERRORS_SHOWN)
        g_string_append_printf(message, "\nand %d more errors", count - MAX_ERRORS_SHOWN);
    return count == 0 || fail(error, ERROR_USAGE, "%s", message->str);
}
