/* The doubts that stand beside one answer. */
#ifndef MCA_SWEEP_REPORT_REMARKS_H
#define MCA_SWEEP_REPORT_REMARKS_H

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

/* In the order in which they are told. */
typedef enum {
    ABOUT_KERNEL,
    ABOUT_SAMPLING,
    ABOUT_ALTERNATIVE, /* what the answer is without the doubted kernels */
    ABOUT_RANGE,
    ABOUT_MODEL, /* it holds for every answer of the study */
} Topic;

typedef struct {
    Topic topic;
    const char *kind; /* interned; NULL if it only adds to another remark */
    char *text;
} Remark;

/* Of Remark. Wherever one is read, NULL is an empty one. */
typedef GArray Remarks;

/* Makes the array if it is NULL, and leaves out a sentence that it already has. */
void remarks_add(Remarks **remarks, Topic topic, const char *kind, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
void remarks_add_all(Remarks **remarks, const Remarks *others);

/* Takes out those of one kind. */
void remarks_drop(Remarks **remarks, const char *kind);
void remarks_free(Remarks *remarks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Remarks, remarks_free)

guint remarks_count(const Remarks *remarks);
const Remark *remark_at(const Remarks *remarks, guint index);
bool remarks_are_about(const Remarks *remarks, Topic topic);

/* For a table's row: "? call", by the first kind; or "". Interned. */
const char *remarks_mark(const Remarks *remarks);

/* The sentences up to the topic `last`, joined. Unless `whole`, only the first doubt about a kernel
 * is spelt out. Free with g_free. */
char *remarks_text(const Remarks *remarks, Topic last, bool whole);

/* A list of the sentences. */
json_t *remarks_json(const Remarks *remarks);

#endif
