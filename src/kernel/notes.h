/* Remarks about one file. Those with the same words are joined, so that six thousand blocks do not
 * give six thousand warnings. */
#ifndef MCA_SWEEP_KERNEL_NOTES_H
#define MCA_SWEEP_KERNEL_NOTES_H

#include <glib.h>

typedef struct Notes Notes;

Notes *notes_new(const char *path);
void notes_free(Notes *notes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Notes, notes_free)

/* Line 0 is the file as a whole. */
void note(Notes *notes, int line, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Appends "file:line: words (also lines 7, 9 and 20 more)" for each remark. */
void notes_append_to(const Notes *notes, GPtrArray *warnings);

/* "file:line", or "file" for line 0. */
char *place_text(const char *path, int line);

#endif
