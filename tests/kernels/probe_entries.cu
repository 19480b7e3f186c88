// The probes as CUDA kernels, with their storage in dynamic shared memory. It follows the files
// that define them.

#define PROBE_ENTRY(name, ...)                                                     \
  extern "C" __global__ void __launch_bounds__(__VA_ARGS__::kThreads)              \
      name(warpbits::Output first, warpbits::Output second, warpbits::Input input, \
           warpbits::u64 count, warpbits::u64* data, warpbits::u64 option) {       \
    extern __shared__ __align__(16) unsigned char memory[];                        \
    static_assert(sizeof(__VA_ARGS__::Storage) <= 40 << 10);                       \
    __VA_ARGS__::run({first, second, input, count, data, option},                  \
                     *reinterpret_cast<__VA_ARGS__::Storage*>(memory));            \
  }

PROBES(PROBE_ENTRY)
STRIP_PROBES(PROBE_ENTRY)
RUN_PROBES(PROBE_ENTRY)
SCALE_PROBES(PROBE_ENTRY)
INDEX_PROBES(PROBE_ENTRY)

#define BATCH_PROBE_ENTRY(name, Probe)                      \
  extern "C" __global__ void name(Probe::Arguments batch) { \
    __shared__ Probe::Storage storage;                      \
    Probe::run(batch, storage);                             \
  }

BATCH_PROBES(BATCH_PROBE_ENTRY)
