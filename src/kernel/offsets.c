/* A listing without addresses or bytes still says that a jump goes to <f+0x18>. The lengths of the
 * instructions tell which one is there, but text does not fix every length: so this looks for the
 * likeliest lengths under which all jumps land on instructions. */
#include <stdlib.h>
#include <string.h>

#include "kernel/source.h"

enum { GUESSES_KEPT = 24, LONGEST = 15, SHORT_REACH = 128, NO_TARGET = -1, RULED_OUT = -1 };

/* What speaks against a guess. An odd length or a missed target makes it doubtful. */
enum { UNUSUAL = 1, UNLIKELY = 2, ODD_LENGTH = 100, MISSED_TARGET = 1000 };

typedef struct {
    const Statement *statement;
    int size; /* as LLVM encodes it, or 0 if it is refused */
    int target;
} Piece;

typedef struct {
    int end; /* of the piece */
    int cost;
    int before; /* the guess for the piece before */
} Guess;

typedef struct {
    const Target *target;
    GArray *pieces;
    GHashTable *targets; /* offsets */
} Puzzle;

static int x86_length_cost(const Piece *piece, int start, int size)
{
    int extra = size - piece->size;
    bool is_jump = g_str_equal(piece->statement->opcode, "JMP_1");
    if (is_jump || g_str_equal(piece->statement->opcode, "JCC_1")) {
        bool is_long = extra == (is_jump ? 3 : 4);
        int distance = piece->target - (start + piece->size);
        bool reaches = distance >= -SHORT_REACH && distance < SHORT_REACH + 4 * is_long;
        if (!is_long && extra)
            return RULED_OUT;
        if (piece->target == NO_TARGET)
            return is_long ? 0 : UNUSUAL;
        /* An unlinked jump to another function seems to go to the next instruction. */
        if (is_long)
            return !reaches || distance >= SHORT_REACH || distance == extra ? 0 : UNLIKELY;
        return reaches ? 0 : RULED_OUT;
    }
    /* Padding has displacements of zero, and prefixes, that the assembler leaves out. */
    if (piece->statement->is_nop && piece->size > 2 && extra >= 0)
        return extra == 0 || extra == 1 || extra == 4 ? 0 : UNUSUAL;
    /* LLVM swaps operands where that gives the shorter VEX prefix. */
    if (extra == 1 && piece->statement->opcode[0] == 'V')
        return UNLIKELY;
    return extra == 0 ? 0 : extra >= -1 && extra <= 4 ? ODD_LENGTH : RULED_OUT;
}

static int length_cost(const Puzzle *puzzle, const Piece *piece, int start, int size)
{
    if (target_is(puzzle->target, "X86"))
        return piece->size ? x86_length_cost(piece, start, size) : UNUSUAL;
    bool compresses = target_is(puzzle->target, "RISCV") || target_is(puzzle->target, "ARM");
    if (size == (piece->size ? piece->size : 4))
        return 0;
    return compresses && (size == 2 || size == 4) ? UNLIKELY - (piece->target != NO_TARGET)
                                                  : RULED_OUT;
}

static bool is_target(const Puzzle *puzzle, int offset)
{
    return g_hash_table_contains(puzzle->targets, GINT_TO_POINTER(offset));
}

/* Padding ends at an aligned target. */
static int place_cost(const Puzzle *puzzle, const Piece *piece, int start, int end)
{
    int cost = 0;
    for (int inside = start + 1; inside < end; inside++)
        cost += is_target(puzzle, inside) ? MISSED_TARGET : 0;
    bool is_last = piece == &g_array_index(puzzle->pieces, Piece, puzzle->pieces->len - 1);
    if (piece->statement->is_nop && !is_last && !piece[1].statement->is_nop)
        cost += UNLIKELY * (end % 8 != 0) + UNLIKELY * !is_target(puzzle, end);
    return cost;
}

static int by_cost(const void *one, const void *other)
{
    return ((const Guess *)one)->cost - ((const Guess *)other)->cost;
}

/* Appends the best guesses for a piece, given those for the one before, which begin at `first`. */
static void extend_guesses(const Puzzle *puzzle, const Piece *piece, GArray *guesses, int first)
{
    Guess next[GUESSES_KEPT * LONGEST];
    int count = 0;
    for (int before = first; before < (int)guesses->len; before++) {
        Guess from = g_array_index(guesses, Guess, before);
        for (int size = 1; size <= LONGEST; size++) {
            int cost = length_cost(puzzle, piece, from.end, size);
            if (cost == RULED_OUT)
                continue;
            cost += from.cost + place_cost(puzzle, piece, from.end, from.end + size);
            int same = 0;
            while (same < count && next[same].end != from.end + size)
                same++;
            if (same == count || cost < next[same].cost)
                next[same] = (Guess){from.end + size, cost, before};
            count += same == count;
        }
    }
    if (count == 0)
        next[count++] = (Guess){g_array_index(guesses, Guess, first).end, MISSED_TARGET, first};
    qsort(next, (size_t)count, sizeof *next, by_cost);
    g_array_append_vals(guesses, next, (guint)MIN(count, GUESSES_KEPT));
}

/* Fills `starts` for each piece, and returns whether they are beyond doubt. */
static bool solve(const Puzzle *puzzle, int *starts)
{
    g_autoptr(GArray) guesses = g_array_new(false, true, sizeof(Guess));
    g_array_set_size(guesses, 1);
    int best = 0;
    for (guint i = 0; i < puzzle->pieces->len; i++) {
        int first = (int)guesses->len;
        extend_guesses(puzzle, &g_array_index(puzzle->pieces, Piece, i), guesses, best);
        best = first;
    }
    bool is_sure = true;
    for (guint i = puzzle->pieces->len; i-- > 0;) {
        Guess guess = g_array_index(guesses, Guess, best);
        best = guess.before;
        starts[i] = g_array_index(guesses, Guess, best).end;
        is_sure = is_sure && guess.cost - g_array_index(guesses, Guess, best).cost < ODD_LENGTH;
    }
    return is_sure;
}

/* Text without a heading may begin anywhere in its function, and then fit by chance. */
static bool seems_whole(const Puzzle *puzzle)
{
    for (guint i = 0; i < puzzle->pieces->len; i++) {
        const Statement *statement = g_array_index(puzzle->pieces, Piece, i).statement;
        if (statement->flow == FLOW_STOP || statement->is_nop)
            return true;
    }
    return g_hash_table_size(puzzle->targets) > 1;
}

/* Puts a label before each line that a jump of one function goes to. */
static void label_function(const Source *source, const Puzzle *puzzle, const char *prefix,
                           bool has_heading, char **lines)
{
    const Piece *pieces = (const Piece *)puzzle->pieces->data;
    guint count = puzzle->pieces->len;
    g_autofree int *starts = g_new(int, count);
    bool is_sure = solve(puzzle, starts);
    if (!has_heading && !(is_sure && seems_whole(puzzle))) {
        if (seems_whole(puzzle) || pieces[count - 1].target == NO_TARGET)
            note(source->notes, 0,
                 "without addresses or the start of its function, no loop can be found in it, so "
                 "all of it is one body; give the listing with its addresses");
        return;
    }
    if (!is_sure)
        note(source->notes, pieces[0].statement->line,
             "without addresses, the targets of this function's jumps are guessed; check its "
             "loops, or give the listing with its addresses");
    for (guint i = 0; i < count; i++) {
        char **line = &lines[pieces[i].statement->line - 1];
        g_autofree char *old = *line;
        *line = is_target(puzzle, starts[i]) ? g_strdup_printf("%s%x: %s", prefix, starts[i], old)
                                             : g_strdup(old);
    }
}

char *label_offsets(const Source *source, const char *assembly, const ReadOptions *options)
{
    g_autoptr(Notes) unheard = notes_new(source->path);
    g_auto(Source) trial = {
        .target = source->target, .path = source->path, .notes = unheard, .form = source->form};
    if (!strstr(assembly, OFFSET_LABEL) || !read_assembly(&trial, assembly, options, NULL))
        return g_strdup(assembly);
    g_auto(GStrv) lines = split_lines(assembly);
    g_autoptr(GArray) pieces = g_array_new(false, false, sizeof(Piece));
    g_autoptr(GHashTable) targets = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) prefix = g_string_new(NULL);
    bool has_heading = false;
    int count = listing_count(trial.listing);
    for (int i = 0, line = 0; i <= count; i++) {
        const Statement *statement = i < count ? statement_at(&trial, i) : NULL;
        if (!statement || (statement->kind == STATEMENT_LABEL && !statement->is_local)) {
            if (g_hash_table_size(targets))
                label_function(source, &(Puzzle){source->target, pieces, targets}, prefix->str,
                               has_heading, lines);
            g_array_set_size(pieces, 0);
            g_hash_table_remove_all(targets);
            has_heading = true;
            continue;
        }
        bool is_instruction = statement->kind == STATEMENT_INSTRUCTION;
        if (!is_instruction && (!is_refusal(statement) || statement->line == line))
            continue;
        line = statement->line;
        Piece piece = {statement, is_instruction ? listing_encoded_size(trial.listing, i) : 0,
                       NO_TARGET};
        if (statement->target && g_str_has_prefix(statement->target, OFFSET_LABEL)) {
            const char *digits = strrchr(statement->target, '_') + 1;
            g_string_printf(prefix, "%.*s", (int)(digits - statement->target), statement->target);
            piece.target = (int)(strtoul(digits, NULL, 16) % (G_MAXINT / 2));
            g_hash_table_add(targets, GINT_TO_POINTER(piece.target));
        }
        g_array_append_val(pieces, piece);
    }
    return g_strjoinv("\n", lines);
}
