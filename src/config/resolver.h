/* The steps that make a study of a config, in the order in which study_new takes them. */
#ifndef MCA_SWEEP_CONFIG_RESOLVER_H
#define MCA_SWEEP_CONFIG_RESOLVER_H

#include "config/study.h"
#include "config/values.h"

typedef struct {
    Study *study;
    const Kernel *const *kernels;
    int kernel_count;
    GPtrArray *warnings;
} Resolver;

bool resolve_baseline(const Resolver *resolver, GError **error);
bool resolve_axes(const Resolver *resolver, GError **error);
bool resolve_listed_points(const Resolver *resolver, GError **error);
bool resolve_derived(const Resolver *resolver, GError **error);
bool check_columns(const Resolver *resolver, GError **error);

/* In place of the three steps that make columns: the named axes, and what `base` derives. */
bool resolve_named_axes(const Resolver *resolver, const Study *base, const char *const *names,
                        int count, GError **error);
char *resolved_text(const Study *study, const char *features);

/* The stock and baseline values of a parameter, by the settings so far. */
Scale scale_of(const Resolver *resolver, const Parameter *parameter);

/* Whether a key is "all" or has a wildcard. */
bool is_pattern(const char *key);

/* The Parameters that a pattern stands for; none is an error. */
GArray *expand_pattern(const Machine *machine, const Entry *entry, GError **error);

/* Whether a section has a key of this parameter's own, which beats a pattern. */
bool named_in(const Study *study, const Config *config, const char *section,
              const Parameter *parameter);

/* The next column. It is an error if the parameter has one already. */
Column *add_column(const Resolver *resolver, const Parameter *parameter, const Entry *entry,
                   GError **error);

/* Names stand for columns, for storage_bits, or else for values of the baseline. */
Expression *study_expression(const Resolver *resolver, const Entry *entry, GError **error);

#endif
