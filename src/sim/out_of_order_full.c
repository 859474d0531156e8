#define DETAILED 1
#include "sim/out_of_order.h"

void run_out_of_order_full(Simulator *simulator)
{
    run_out_of_order(simulator, true);
}
