// The classes that hold one thread's records, and move them between their arrays and the stream.
//
// The host generates template arguments that give each field's class and its place in its array.
// The fields' parameters and the arrays' addresses are kernel arguments, so they can change without
// a new kernel.
#pragma once

#include <library/job.cuh>

namespace warpbits::library {

// The kernel's arguments for one field. `src/gpu/abi.rs` mirrors this struct and RecordJob.
struct Slot {
  // The address of the field's array, if this is the first field in that array's rows.
  void* array;
  u64 parameters[12];
};

template <class Stream, int FieldCount>
struct RecordJob {
  Stream stream;
  u64 item_count;
  u64 item_bits;
  Slot slots[FieldCount];

  // The array whose rows start with field `first`.
  WARPBITS_DEVICE void* array(int first) const { return slots[first].array; }
};

// One thread's values of field number `Index`, which lies `ByteOffset` bytes into each row of its
// array.
template <int Index, int ByteOffset, class LoneField, int Items>
class Column {
  using Field = typename InRecord<LoneField>::Type;
  using Element = typename Field::Element;
  static_assert(sizeof(typename Field::Parameters) <= sizeof(Slot::parameters));

  // Stands in for a Job in the constructor of the field class, which needs only the parameters.
  struct View {
    const typename Field::Parameters& parameters;
  };

 public:
  static constexpr int kBytes = sizeof(Element);

  template <class Job, class Tile>
  WARPBITS_DEVICE Column(const Job& job, const Tile& tile)
      : field_(
            View{*reinterpret_cast<const typename Field::Parameters*>(job.slots[Index].parameters)},
            tile) {}

  template <class Tile, class Row>
  WARPBITS_DEVICE void take_from(const Output& output, const Tile& tile, const Row (&rows)[Items]) {
#pragma unroll
    for (int i = 0; i < Items; ++i) items_[i] = rows[i].template get<Element, ByteOffset>();
    if constexpr (kConvertsInPlace<Field>) field_.encode(output, tile, items_);
  }

  template <class Tile, class Row>
  WARPBITS_DEVICE void give_to(const Input& input, const Tile& tile, Row (&rows)[Items]) {
    if constexpr (kConvertsInPlace<Field>) field_.decode(input, tile, items_);
#pragma unroll
    for (int i = 0; i < Items; ++i) rows[i].template set<ByteOffset>(items_[i]);
  }

  template <class Bits>
  WARPBITS_DEVICE void put(Bits& bits, int i) const {
    field_.put(bits, items_[i], i);
  }

  template <class Bits>
  WARPBITS_DEVICE void get(Bits& bits, int i) {
    items_[i] = field_.get(bits, i);
  }

 private:
  Field field_;
  Element items_[Items] = {};
};

// One row of an array. It is accessed in units the size of its smallest element, because that is
// all the alignment that the array is sure to have.
template <int Bytes, int UnitBytes>
struct Row {
  using Unit = detail::Unsigned<UnitBytes>;
  Unit units[Bytes / UnitBytes];

  template <class Element, int ByteOffset>
  WARPBITS_DEVICE Element get() const {
    Element element;
    memcpy(&element, units + ByteOffset / UnitBytes, sizeof(Element));
    return element;
  }

  template <int ByteOffset, class Element>
  WARPBITS_DEVICE void set(Element element) {
    memcpy(units + ByteOffset / UnitBytes, &element, sizeof(Element));
  }
};

// One thread's rows of one array. `First` is the number of the first field in a row.
template <int First, int UnitBytes, int Items, class... Columns>
class Rows : Columns... {
 public:
  static constexpr int kFields = sizeof...(Columns);
  using Element = Row<(Columns::kBytes + ...), UnitBytes>;

  template <class Job, class Tile>
  WARPBITS_DEVICE Rows(const Job& job, const Tile& tile) : Columns(job, tile)... {}

  // Whether the rows are loaded by way of shared memory, as `Tile::load` advises.
  static constexpr bool kStagesLoads = sizeof(Element) * Items > 64 && Items > 1;

  // Every thread of the block calls both of these, and one of them loads the rows. If that is the
  // second, `shared` must have room for the array's ArrayStorage.
  template <class Job, class Tile>
  WARPBITS_DEVICE void load_direct(const Job& job, const Tile& tile) {
    if constexpr (!kStagesLoads) tile.load(static_cast<const Element*>(job.array(First)), rows_);
  }
  template <class Job, class Tile>
  WARPBITS_DEVICE void load_staged(const Job& job, const Tile& tile, void* shared) {
    if constexpr (kStagesLoads) {
      if (First > 0) detail::sync_block();
      auto& storage = *static_cast<ArrayStorage<Element, Tile::kThreads, Items>*>(shared);
      tile.load(static_cast<const Element*>(job.array(First)), rows_, storage);
    }
  }

  template <class Tile>
  WARPBITS_DEVICE void encode(const Output& output, const Tile& tile) {
    (Columns::take_from(output, tile, rows_), ...);
  }

  // Converts the fields that were read, and stores the rows. Every thread of the block calls it.
  // `shared` must have room for the array's ArrayStorage.
  template <class Job, class Tile>
  WARPBITS_DEVICE void store(const Job& job, const Tile& tile, void* shared) {
    (Columns::give_to(job.stream, tile, rows_), ...);
    if (First > 0) detail::sync_block();
    auto& storage = *static_cast<ArrayStorage<Element, Tile::kThreads, Items>*>(shared);
    tile.store(static_cast<Element*>(job.array(First)), rows_, storage);
  }

  template <class Bits>
  WARPBITS_DEVICE void put(Bits& bits, int i) const {
    (Columns::put(bits, i), ...);
  }

  template <class Bits>
  WARPBITS_DEVICE void get(Bits& bits, int i) {
    (Columns::get(bits, i), ...);
  }

 private:
  Element rows_[Items];
};

// One thread's rows of all the arrays.
template <class... Arrays>
struct Record : Arrays... {
  template <class Job, class Tile>
  WARPBITS_DEVICE Record(const Job& job, const Tile& tile) : Arrays(job, tile)... {}
};

}  // namespace warpbits::library
