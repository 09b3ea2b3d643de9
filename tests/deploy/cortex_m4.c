/* The exported Letter model as firmware with one entry point or, with -DSCORE, as a program that scores test rows. */
#include MODEL

letter_label classify(const float *x) { return letter_predict(x); }

#ifdef SCORE
#include <stdio.h>

/* Each line holds the true label, the library's prediction and the features. */
int main(void) {
  int rows = 0, right = 0, different = 0, truth, library;
  float x[letter_FEATURES];
  for (; scanf("%d %d", &truth, &library) == 2; ++rows) {
    for (int j = 0; j < letter_FEATURES; ++j) {
      if (scanf("%f", &x[j]) != 1) return 1;
    }
    const letter_label label = classify(x);
    right += label == truth;
    different += label != library;
  }
  printf("%.3f%% right, %d of %d unlike the library", 100.0 * right / rows, different, rows);
  return 0;
}
#endif
