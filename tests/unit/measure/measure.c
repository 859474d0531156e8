#include <string.h>

#include "measure/measure.h"
#include "unit.h"

#if HOST_CAN_MEASURE

static HostCode *one_instruction(const char *bytes, guint size)
{
    HostCode *code = host_code_new();
    g_byte_array_append(code->bytes, (const guint8 *)bytes, size);
    code->instruction_count = 1;
    return code;
}

TEST(endless_code_is_stopped_at_the_time_limit)
{
    g_autoptr(HostCode) jump_to_itself = one_instruction("\xeb\xfe", 2);
    g_auto(Stopwatch)
        stopwatch = {COUNT_CLOCK, .time_limit = 0.05, .agreement = {1, 1, MAX_FRAMES}};
    Measurand measurand = {.code = jump_to_itself};
    measure_together(&stopwatch, &measurand, 1);
    CU_ASSERT(measurand.failure && strstr(measurand.failure, "time limit"));
}

/* Where perf events are not allowed at all, both fall back to the clock. */
TEST(a_perf_counter_can_be_read_inside_the_sandbox)
{
    g_autoptr(HostCode) add = one_instruction("\x48\x01\xc8", 3);
    g_autoptr(HostCode) multiply = one_instruction("\x48\x0f\xaf\xc1", 4);
    g_auto(Stopwatch)
        stopwatch = {COUNT_NANOSECONDS, .time_limit = 20, .agreement = {1, 1, MAX_FRAMES}};
    Measurand both[] = {{.code = add}, {.code = multiply}};
    measure_together(&stopwatch, both, 2);
    CU_ASSERT_FATAL(!both[0].failure && !both[1].failure);
    CU_ASSERT(both[1].timing.figure.cycles > 1.5 * both[0].timing.figure.cycles);
}

#else

TEST(other_hosts_are_refused)
{
    g_autoptr(GError) error = NULL;
    CU_ASSERT_FATAL(!check_host("measure", &error));
    CU_ASSERT_PTR_NOT_NULL(strstr(error->message, "x86-64 Linux"));
}

#endif
