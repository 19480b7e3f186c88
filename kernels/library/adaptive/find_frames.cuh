// The kernel that builds an index for an adaptive stream that has none. A frame's offset is known
// only from the length of the frame before it, so the work is serial. The block copies a window of
// the stream into shared memory, and one thread steps from frame to frame within it.
#pragma once

#include <library/adaptive/frame.cuh>

namespace warpbits::library::adaptive {

template <class Pattern>
struct FindFrames {
  static constexpr int kThreads = 256;
  static constexpr int kMinBlocks = 1;
  static constexpr u32 kWindowBytes = 32 << 10;
  static constexpr u32 kMaxBodyBytes = kMaxFrameBytes<Pattern> - kLeadBytes;
  using Window = Queue<kWindowBytes + kStagingSlackBytes, false>;
  using Arguments = Job<Input, Codec>;

  // The position of the next frame: the index of its first value, and its bit offset.
  struct Place {
    u64 item;
    u64 bit_offset;
  };

  struct Storage {
    Vector window[Window::kBytes / sizeof(Vector)];
    Place place;
  };

  static WARPBITS_DEVICE void run(const Arguments& job, Storage& storage) {
    const Stream& input = job.stream;
    const Extent extent(input);
    if (extent.start_bit == kNowhere) return;
    const u64 limit = extent.bit_limit / 8 * 8;
    Place place{0, extent.start_bit};
    while (place.item < job.item_count && place.bit_offset < limit &&
           limit - place.bit_offset >= 8 * kLeadBytes) {
      const u32 bit_count =
          static_cast<u32>(smaller<u64>(limit - place.bit_offset, 8 * kWindowBytes));
      prefetch_ahead(input, place.bit_offset, bit_count);
      const u32 position =
          stage<kThreads>(Window(storage.window), input.words, place.bit_offset, bit_count);
      sync_block();
      if (thread_index() == 0) {
        const u8* bytes = reinterpret_cast<const u8*>(storage.window) + position / 8;
        storage.place = hop(job, place, bytes, bit_count / 8);
      }
      sync_block();
      place = storage.place;
    }
    // `finish` may change the status, so every thread must have read it first.
    sync_block();
    if (thread_index() == 0) finish(job, place, limit);
  }

 private:
  // Steps over the frames that start in the window, stores their index entries, and returns the
  // position of the next frame. If a frame's length is invalid, it returns that frame's first value
  // with the offset kNowhere.
  static WARPBITS_DEVICE Place hop(const Arguments& job, Place place, const u8* bytes,
                                   u32 byte_len) {
    constexpr u32 kEntryFrames = (1 << kIndexShift) / kFrameValues;
    const u64 first_frame = place.item / kFrameValues;
    const u64 frames_left = (job.item_count - place.item - 1) / kFrameValues + 1;
    // The latency of this loop sets the kernel's time, so it has one branch and 32-bit counters.
    const u32 first = first_frame % kEntryFrames;
    const u32 end = first + static_cast<u32>(smaller<u64>(frames_left, kWindowBytes));
    const Stream& input = job.stream;
    u64* entries = input.index + first_frame / kEntryFrames;
    u32 frame = first, byte = 0, body_bytes;
#pragma unroll 1
    do {
      body_bytes = (bytes[byte] | bytes[byte + 1] << 8) & (kShort - 1);
      if (frame % kEntryFrames == 0) entries[frame / kEntryFrames] = place.bit_offset + 8 * byte;
      byte += kLeadBytes + body_bytes;
      ++frame;
    } while ((frame < end) & (byte + kLeadBytes <= byte_len) & (body_bytes <= kMaxBodyBytes));
    const u64 item = place.item + u64{frame - first} * kFrameValues;
    if (body_bytes > kMaxBodyBytes) return {item - kFrameValues, kNowhere};
    return {item, place.bit_offset + 8 * byte};
  }

  static WARPBITS_DEVICE void finish(const Arguments& job, Place place, u64 limit) {
    const Stream& input = job.stream;
    if (place.bit_offset == kNowhere) {
      report(input, Fault::kDamagedFrame, place.item);
    } else if (place.bit_offset > limit || place.item < job.item_count) {
      // Report how long the stream would have to be. If it ends between frames, it needs at least
      // the two bytes that hold the next frame's length.
      const bool lacks_lead = place.bit_offset <= limit || (place.item == 0 && job.item_count);
      input.status->end_bit = saturating_add(place.bit_offset, lacks_lead ? 8 * kLeadBytes : 0);
      report(input, Fault::kStreamTooShort);
    } else {
      input.index[index_entry(input, job.item_count)] = place.bit_offset;
      return;
    }
    // This makes the decoding kernel that follows read nothing, and report no further fault.
    input.status->start_bit = kNowhere;
  }
};

}  // namespace warpbits::library::adaptive
