#define DETAILED 0
#define RUN_OUT_OF_ORDER run_out_of_order_lean
#include "sim/out_of_order.h"
