/* Tenon's C interface: loading, compiling, binding and running. The C++ headers hold the full
 * contracts of what these functions wrap.
 *
 * A function that can fail returns a status, and leaves its results alone unless that is TENON_OK.
 * Each `free` takes NULL too. A program may be shared among threads; use a context from one thread
 * at a time. Handles may be freed in any order. */
#ifndef TENON_TENON_H
#define TENON_TENON_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C. */
#include <stddef.h>
#include <stdint.h>

#include "dlpack/dlpack.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum TenonStatus {
  TENON_OK = 0,
  TENON_GRAPH_ERROR,    /* A model that is ill-formed, or needs something that Tenon lacks. */
  TENON_INPUT_ERROR,    /* An unfit file, argument or tensor, or an index out of range. */
  TENON_CANCELLED,      /* A run that was stopped. */
  TENON_INTERNAL_ERROR, /* A fault in Tenon. */
  TENON_OTHER_ERROR     /* Such as running out of memory. */
} TenonStatus;

/* The message of this thread's latest failure, valid until its next. Never NULL. */
const char* tenon_last_error(void);
const char* tenon_version(void);

typedef struct TenonGraph TenonGraph;
typedef struct TenonProgram TenonProgram;
typedef struct TenonContext TenonContext;
typedef struct TenonStop TenonStop;

/* Loading */

TenonStatus tenon_load_onnx(const char* path, TenonGraph** graph);
/* A binary model, from memory that is not needed afterwards. */
TenonStatus tenon_load_onnx_bytes(const void* bytes, size_t size, TenonGraph** graph);
void tenon_graph_free(TenonGraph* graph);

/* Compiling */

/* Zero in each member, like NULL for the whole, gives the default. */
typedef struct TenonOptions {
  int threads;
  int realtime;
  int flush_denormals;
  const char* cache_folder;
  int64_t cache_limit_bytes;
} TenonOptions;

TenonStatus tenon_compile(const TenonGraph* graph, const TenonOptions* options,
                          TenonProgram** program);
/* Loads and compiles. It takes less memory, and with a cache it is the quickest way to start. */
TenonStatus tenon_compile_onnx(const char* path, const TenonOptions* options,
                               TenonProgram** program);
void tenon_program_free(TenonProgram* program);

/* An input or an output. Its pointers last as long as the program's handle. */
typedef struct TenonDeclaration {
  const char* name;
  DLDataType type;
  int rank;
  const int64_t* shape;       /* -1 where a size is symbolic. */
  const char* const* symbols; /* There its name or formula, and elsewhere NULL. */
} TenonDeclaration;

/* Each gives the first of `*count` declarations, in the model's order. */
TenonStatus tenon_inputs(const TenonProgram* program, const TenonDeclaration** first,
                         size_t* count);
TenonStatus tenon_outputs(const TenonProgram* program, const TenonDeclaration** first,
                          size_t* count);

/* For a real-time program: the arena that it needs when `count` symbols have these sizes. */
TenonStatus tenon_required_bytes(const TenonProgram* program, const char* const* symbols,
                                 const int64_t* sizes, size_t count, size_t* bytes);

/* Binding and running */

TenonStatus tenon_context_new(const TenonProgram* program, TenonContext** context);
/* For a real-time program: works in the caller's arena, which is aligned to 64 bytes. */
TenonStatus tenon_context_new_in(const TenonProgram* program, void* arena, size_t bytes,
                                 TenonContext** context);
void tenon_context_free(TenonContext* context);

/* The tensor is on the CPU, dense and row-major. Its elements must stay valid while it is bound;
 * the DLTensor itself and its shape need not. */
TenonStatus tenon_bind_input(TenonContext* context, const char* name, const DLTensor* tensor);
TenonStatus tenon_bind_output(TenonContext* context, const char* name, const DLTensor* tensor);

/* Makes each run's `output` the next run's `input`. `initial` is copied, and may be NULL. */
TenonStatus tenon_tie(TenonContext* context, const char* output, const char* input,
                      const DLTensor* initial);
TenonStatus tenon_reset(TenonContext* context);

/* Checks what is bound, so that an error in a real-time set-up does not wait for the first run. */
TenonStatus tenon_prepare(TenonContext* context);

/* `stop` may be NULL. */
TenonStatus tenon_run(TenonContext* context, const TenonStop* stop);

/* Describes an output of the last run, bound or not. It is valid until the context is next
 * run, bound, tied, prepared or reset. */
TenonStatus tenon_output(TenonContext* context, const char* name, DLTensor* tensor);

/* Cancelling */

TenonStatus tenon_stop_new(TenonStop** stop);
/* Any thread may call this. It ends the runs that have, or later get, this handle. */
void tenon_stop_request(TenonStop* stop);
void tenon_stop_free(TenonStop* stop);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
