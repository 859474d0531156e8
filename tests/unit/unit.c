#include "unit.h"

#include <CUnit/Basic.h>
#include <stdlib.h>

void register_test(const char *name, CU_TestFunc test)
{
    static CU_pSuite suite;
    if (!suite && CU_initialize_registry() == CUE_SUCCESS)
        suite = CU_add_suite("unit", NULL, NULL);
    if (!CU_add_test(suite, name, test))
        abort();
}

int main(void)
{
    /* CUnit's own status stays 0 after a failed assertion. */
    const int failed = CU_basic_run_tests() != CUE_SUCCESS || CU_get_number_of_failures() > 0;
    CU_cleanup_registry();
    return failed;
}
