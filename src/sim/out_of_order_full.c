#define DETAILED 1
#define RUN_OUT_OF_ORDER run_out_of_order_full
#include "sim/out_of_order.h"
