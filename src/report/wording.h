/* Values as the reports spell them. */
#ifndef MCA_SWEEP_REPORT_WORDING_H
#define MCA_SWEEP_REPORT_WORDING_H

#include <stdbool.h>
#include <stdint.h>

#include "analysis/factor.h"

/* Returned by value, so that a call can be an argument of printf: value_word(8).text. */
typedef struct {
    char text[48];
} Word;

/* A parameter's value or a cost: "8", "unlimited"; NaN is "-". */
Word value_word(double value);

/* The same as a config would spell it for this parameter: "yes" for a switch, "32K" for a size. */
Word setting_word(const char *parameter, double value);

/* Cycles: "12.03", or for a whole program "228.7 M"; NaN is "-". */
Word cycles_word(double cycles);

/* A fraction as "2.5%"; change_word also has a sign, unless it is exactly 0. NaN is "-". */
Word percent_word(double fraction);
Word change_word(double fraction);

/* "1 kernel", "6,000 kernels". */
Word count_word(int64_t count, const char *noun);

/* "rob_size=64,dispatch_width=2", as `explain --at` takes it. Free with g_free. */
char *point_text(char *const *names, const Factor *factors, int count, int64_t point);

#endif
