#define DETAILED 0
#include "sim/out_of_order.h"

void run_out_of_order_lean(Simulator *simulator)
{
    const Machine *machine = simulator->plan.machine;
    if (machine->load_queue_resource == NO_RESOURCE && machine->store_queue_resource == NO_RESOURCE)
        run_out_of_order(simulator, false);
    else
        run_out_of_order(simulator, true);
}
