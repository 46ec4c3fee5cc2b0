// Calls a model that was compiled ahead of time. The program needs only the C library.
//
//   tenon export examples/models/demo.onnxtxt --output generated/demo --dim batch=2
//   cc -I generated examples/exported.c generated/demo.o -lm
#include <math.h>
#include <stdio.h>

#include "demo.h"

static _Alignas(64) unsigned char arena[demo_ARENA_BYTES];
static float sequences[demo_INPUT_0_ELEMENTS];
static float probabilities[demo_OUTPUT_0_ELEMENTS];

int main(void) {
  for (int k = 0; k < demo_INPUT_0_ELEMENTS; ++k) sequences[k] = (float)sin(sqrt(k) / 4);

  const void* const inputs[] = {sequences};
  void* const outputs[] = {probabilities};
  const int fault = demo_run(inputs, outputs, arena);
  if (fault != 0) {
    fprintf(stderr, "error %d: see demo.h\n", fault);
    return 1;
  }
  printf("class 6: %.3f\n", probabilities[6]);
  return 0;
}
