// Gathers the library's kernels, from the files that `build.rs` generates, and the tests' own
// kernels into one table.

// clang-format off: the stand-in must come before the headers that it serves.
#include "register.h"
#include "probes.cuh"
#include "strip_probes.cuh"
#include "run_probes.cuh"
#include "scale_probes.cuh"
#include "index_probes.cuh"
#include "batch_probes.cuh"
// clang-format on

void register_unit_0(Table&);
void register_unit_1(Table&);
void register_unit_2(Table&);
void register_unit_3(Table&);

extern "C" {

Place harness_place;
u64 harness_launch_id;

const HostKernel* harness_find_kernel(const char* name) {
  static const Table table = [] {
    Table table;
    register_unit_0(table);
    register_unit_1(table);
    register_unit_2(table);
    register_unit_3(table);
#define ADD_PROBE(name, ...) add<__VA_ARGS__>(table, #name);
    PROBES(ADD_PROBE)
    STRIP_PROBES(ADD_PROBE)
    RUN_PROBES(ADD_PROBE)
    SCALE_PROBES(ADD_PROBE)
    INDEX_PROBES(ADD_PROBE)
    BATCH_PROBES(ADD_PROBE)
    return table;
  }();
  for (u32 index = 0; index < table.len; ++index) {
    if (strcmp(table.kernels[index].name, name) == 0) return &table.kernels[index];
  }
  return nullptr;
}
}
