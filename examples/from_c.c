// Compiles and runs an ONNX model through the C interface.
//
//   example_from_c examples/models/demo.onnxtxt
#include <math.h>
#include <stdio.h>

#include <tenon/tenon.h>

#define BATCH 2

static float sequences[BATCH * 32 * 16];

int main(int count, char** arguments) {
  if (count != 2) {
    fprintf(stderr, "usage: %s examples/models/demo.onnxtxt\n", arguments[0]);
    return 1;
  }
  for (int k = 0; k < BATCH * 32 * 16; ++k) sequences[k] = (float)sin(sqrt(k) / 4);
  int64_t shape[] = {BATCH, 32, 16};
  const DLTensor input = {.data = sequences,
                          .device = {kDLCPU, 0},
                          .ndim = 3,
                          .dtype = {kDLFloat, 32, 1},
                          .shape = shape};

  TenonProgram* program = NULL;
  TenonContext* context = NULL;
  DLTensor output;
  const int failed = tenon_compile_onnx(arguments[1], NULL, &program) ||
                     tenon_context_new(program, &context) ||
                     tenon_bind_input(context, "x", &input) || tenon_run(context, NULL) ||
                     tenon_output(context, "probabilities", &output);
  if (failed) {
    fprintf(stderr, "error: %s\n", tenon_last_error());
  } else {
    printf("class 6: %.3f\n", ((const float*)output.data)[6]);
  }
  tenon_context_free(context);
  tenon_program_free(program);
  return failed;
}
