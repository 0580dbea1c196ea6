/* A temporary folder for one test, whose path is the test's state. */
#pragma once

#define TEST_IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, folder_make, folder_remove)

int folder_make(void **state);
int folder_remove(void **state);
