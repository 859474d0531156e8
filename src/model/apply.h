/* Applies a design point to a machine and a lowered kernel, without LLVM:
 *
 *     Machine machine = *stock_machine;
 *     apply_to_machine(&machine, settings, count);
 *     Kernel *kernel = changeable_kernel(stock_kernel);     once for any number of points
 *     apply_to_kernel(kernel, stock_kernel, &machine, settings, count);
 */
#ifndef MCA_SWEEP_MODEL_APPLY_H
#define MCA_SWEEP_MODEL_APPLY_H

#include "model/parameter.h"

/* Of two settings of one parameter the later counts, so a point can follow its baseline.
 * NAN, the stock value of instructions that differ, leaves them as they are. */
typedef struct {
    Parameter parameter;
    double value;
} Setting;

/* Whether one of the settings up to `end` is a later one of the same parameter. */
bool is_replaced(const Setting *setting, const Setting *end);

void apply_to_machine(Machine *machine, const Setting *settings, int count);

/* The stock machine with just the settings' new ports, which is the one to find parameters on. */
Machine with_new_ports(const Machine *stock, const Setting *settings, int count);

/* Names the ports or register files that some value of the parameter would add. They have the same
 * places at every point, so that the statistics of all points line up. */
void make_room_for(Machine *machine, const Parameter *parameter);

/* A copy that borrows its text and reads from `stock`. One block: release it with g_free. */
Kernel *changeable_kernel(const Kernel *stock);

/* Makes `kernel`, a changeable copy of `stock`, the lowering for `machine`, to which the same
 * settings have been applied. Forgets earlier calls. Edited ports add groups to the machine, which
 * then serves this kernel alone. */
void apply_to_kernel(Kernel *kernel, const Kernel *stock, Machine *machine, const Setting *settings,
                     int count);

/* Copies with the settings applied. Release the kernel with g_free. It is for reading timings, and
 * its ports stay as the model has them. */
Machine changed_machine(const Machine *stock, const Setting *settings, int count);
Kernel *changed_kernel(const Kernel *stock, const Machine *machine, const Setting *settings,
                       int count);

/* What an entry of Machine.sizes holds for this value. */
int32_t size_from_value(double value);

/* Points whose values agree in this, parameter by parameter, differ only in Machine.sizes: they
 * share one lowering and one simulator_load, and Outcome.needs carries over between them.
 * It is 0 for most sizes; for a buffer 0, 1, 2 (more) or INFINITY; for the pooled scheduler
 * 0 or INFINITY; else the value itself. */
double lowering_class(const Parameter *parameter, double value);

#endif
