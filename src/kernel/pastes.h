/* What profilers, debuggers, JIT compilers and other assemblers print. Each kind is a row of a
 * table, whose rewrites leave either assembly or the columns of objdump. */
#ifndef MCA_SWEEP_KERNEL_PASTES_H
#define MCA_SWEEP_KERNEL_PASTES_H

#include "kernel/source.h"

typedef enum {
    PASTE_UNSUPPORTED,
    PASTE_ADDRESSED, /* "<function>:" and "address: bytes instruction"; other lines are ignored */
    PASTE_LABELLED,  /* "<function>:", "label:" and instructions */
    PASTE_ASSEMBLY,
    PASTE_NASM, /* assembly, once its % directives are expanded */
} PasteLayout;

enum { MOST_REWRITE_LISTS = 3 };

typedef struct {
    const char *name;
    const char *signature; /* Some line of the text matches it. */
    PasteLayout layout;
    const Rewrite *rewrites[MOST_REWRITE_LISTS]; /* A line that has become a heading is done. */
    bool has_source; /* Lines of the source stand unmarked among the instructions. */
    const char *way_out;
} Paste;

extern const Paste PASTES[]; /* The first that fits is taken. The last has no name. */

const Paste *find_paste(const char *text); /* or NULL */
bool read_paste(Source *source, const Paste *paste, const char *text, const ReadOptions *options,
                GError **error);

/* nasm.c: the same lines, with definitions and conditionals applied and local labels made unique.
 */
char *expand_nasm(const Source *source, const char *text, GError **error);

#endif
