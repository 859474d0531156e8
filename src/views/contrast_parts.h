/* What the contrast of two points and that of two kernels share. */
#ifndef MCA_SWEEP_VIEWS_CONTRAST_PARTS_H
#define MCA_SWEEP_VIEWS_CONTRAST_PARTS_H

#include "views/chain.h"
#include "views/contrast.h"

struct Contrast {
    Trace traces[2];
    Chain chains[2];
    char *limits[2];
    bool is_of_kernels;
    Yardstick yardstick;
    double traced_units[2]; /* of work, in the iterations that the chain passes through */
};

/* Rows of a table with the columns A, B and their difference. Only an item ends its line. */
void print_contrast_heading(GString *out);
void print_figures(const char *label, int decimals, double a, double b, GString *out);
void print_item(const char *name, int decimals, double a, double b, GString *out);

void print_limits(const Contrast *contrast, GString *out);
void print_top_down(const Contrast *contrast, GString *out); /* if either run has a mechanism */
void print_chains(const Contrast *contrast, int decimals, GString *out);

/* "waiting for JFPM/JFPU1". Free with g_free. */
char *activity_text(const Contrast *contrast, int run, int instruction, Spent kind);
const char *spent_key(Spent kind);
json_t *contrast_run_json(const Contrast *contrast, int run);

/* contrast_kernels.c */
void print_kernel_contrast(const Contrast *contrast, GString *out);
json_t *kernel_contrast_json(const Contrast *contrast);

#endif
