/* Compares exported headers with the library. write_c_test generates them, and checks.h with the expected values. */
#include <stdio.h>
#include <string.h>

static int failures = 0;

static const char *const class_names[] = {"<b>&\"*/", "=1+1 ?\?/\n\\", "@$ Gr\xc3\xb6\xc3\x9f\x65\0017", "%s"};

static void report(int passed, const char *condition) {
  if (passed) return;
  printf("failed: %s\n", condition);
  ++failures;
}

#define CHECK(condition) report(condition, #condition)

/* The condition may fail for that many samples i. */
#define CHECK_ROWS(condition, allowed)                        \
  do {                                                        \
    int misses = 0;                                           \
    for (int i = 0; i < SAMPLES; ++i) misses += !(condition); \
    report(misses <= (allowed), #condition);                  \
  } while (0)

#include "checks.h"

int main(void) {
  check_all();
  return failures != 0;
}
