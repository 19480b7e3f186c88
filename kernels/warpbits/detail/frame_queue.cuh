// The shared-memory buffer in which one warp builds a frame, and the copy of that frame to global
// memory. Frames are whole bytes, so two frames that share a word each store their own bytes of it,
// and need none of the protocol in `seam.cuh`.
#pragma once

#include <warpbits/detail/drain.cuh>
#include <warpbits/detail/thread_sinks.cuh>
#include <warpbits/detail/warp_scan.cuh>

namespace warpbits::detail {

template <class Order, int Bytes>
class FrameQueue {
 public:
  using Sink = QueueSink<Order, Queue<Bytes, false>>;

  WARPBITS_DEVICE explicit FrameQueue(Vector (&memory)[Bytes / sizeof(Vector)]) : queue_(memory) {}

  // Zeroes the first `byte_len` bytes. All 32 lanes call it.
  WARPBITS_DEVICE void clear(u32 byte_len) const {
#pragma unroll 1
    for (u32 vector = lane_index(); vector < (byte_len + 15) / 16; vector += kWarpLanes) {
      queue_.vector(vector) = Vector{};
    }
    sync_warp();
  }

  // Runs `body(sink)`, which writes this lane's fields one after another from `bit_offset`. The
  // queue must still be all zeros. All 32 lanes call it.
  template <class Body>
  WARPBITS_DEVICE void gather(u32 bit_offset, Body body) const {
    Sink sink(queue_, bit_offset);
    body(sink);
    sync_warp();
    sink.merge_rest();
  }

  // ORs in a field of up to 32 bits. A field that lies past the queue's end goes to its last two
  // words, which are spare.
  WARPBITS_DEVICE void merge(u32 bit_offset, u32 code, u32 width) const {
    const u32 word = Words<Order>::from_field(code, width);
    const u32 place = smaller<u32>(bit_offset / 8 & ~3u, Bytes - 8);
    atomic_or(&queue_.at_place(place), Words<Order>::join(0, word, bit_offset));
    atomic_or(&queue_.at_place(place + 4), Words<Order>::join(word, 0, bit_offset));
  }

  // Stores the first `byte_len` bytes at `first_byte` of the stream. All 32 lanes call it.
  WARPBITS_DEVICE void drain(u32* words, u64 first_byte, u32 byte_len) const {
    const u32 phase = first_byte % 4;
    const u32 lane = lane_index();
    const Destination<Order, Queue<Bytes, false>> destination(queue_, 8 * byte_len,
                                                              words + first_byte / 4, 8 * phase);
    destination.template store_inner_vectors<kWarpLanes>(lane);
    // The first 16 lanes each take a byte before those vectors, and the others a byte after them.
    const u32 outer_end = lane < 16 ? destination.inner_begin() : destination.inner_end() + 4;
    const u32 byte = 4 * outer_end - 16 + lane % 16 - phase;
    if (byte < byte_len) {
      const u32 bytes = Words<Order>::memory(queue_.word(byte / 4));
      reinterpret_cast<u8*>(words)[first_byte + byte] = static_cast<u8>(bytes >> byte % 4 * 8);
    }
  }

 private:
  Queue<Bytes, false> queue_;
};

}  // namespace warpbits::detail
