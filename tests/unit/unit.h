/* TEST(name) { ... } defines a CUnit test and registers it. */
#ifndef MCA_SWEEP_TESTS_UNIT_H
#define MCA_SWEEP_TESTS_UNIT_H

#include <CUnit/CUnit.h>

void register_test(const char *name, CU_TestFunc test);

#define TEST(name)                                                                                 \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        register_test(#name, name);                                                                \
    }                                                                                              \
    static void name(void)

#endif
