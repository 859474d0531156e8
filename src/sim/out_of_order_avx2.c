/* The lean build once more, with the wider instructions that most x86-64 processors have. */
#define DETAILED 0
#define RUN_OUT_OF_ORDER run_out_of_order_avx2
#include "sim/out_of_order.h"
