/* The settings of runs.PORT.X: their order, their values, and what can be wrong with them. */
#ifndef MCA_SWEEP_MODEL_PORT_RULES_H
#define MCA_SWEEP_MODEL_PORT_RULES_H

#include "model/apply.h"

/* Pointers to those that count, from the lowest precedence up. */
GPtrArray *port_rules(const Setting *settings, int count);

/* Whether the parameter's matches have its port under the settings. NAN if they differ, or if there
 * are none. The kernels' ports are as the model has them, here and below. */
double port_rule_value(const Parameter *parameter, const Machine *machine,
                       const Kernel *const *kernels, int kernel_count, const Setting *settings,
                       int count);

/* Adds a warning if the port is no gain to an instruction, since another unit is as scarce. */
void warn_of_unit_behind_port(const Parameter *parameter, const Machine *machine,
                              const Kernel *const *kernels, int kernel_count, GPtrArray *warnings);

/* Fails if the settings leave one of the kernels' instructions with no port. */
bool check_port_rules(const Machine *stock, const Kernel *const *kernels, int kernel_count,
                      const Setting *settings, int count, GError **error);

#endif
