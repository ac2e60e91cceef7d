// A batch of matrix transposes through shared memory, fused with a pointwise function.
//
// A thread owns a square patch of kLanes vectors, which it transposes in its registers, so every
// access to global or shared memory is 16 bytes wide. A block owns a square tile of patches.
#pragma once

#include <initializer_list>

#include "targets/kernels/common.cuh"

namespace bundled {

// tools/benchmarks/transpose_tilings.cu compares the choices.
struct Tiling {
  int patches = 16;  // Along each side of a tile; a multiple of 8.
  // Blocks that run together cover this many tile rows, so that reads and writes both come in runs
  // of several KiB.
  std::uint32_t band = 32;
};

template <class T>
struct Matrices {
  T* data;
  std::int64_t batch_stride, row_stride, column_stride;
  bool vectorised;
};

template <class T, class Combine>
struct Transpose {
  Matrices<const T> a, b;  // rows x columns
  Matrices<T> out;         // columns x rows
  std::uint32_t rows, columns;
  Combine combine;
  Fault fault;
};

template <class T>
struct Patch {
  Vector<T> rows[kLanes<T>];
};

template <class T>
__device__ Patch<T> transposed(const Patch<T>& patch) {
  Patch<T> result;
#pragma unroll
  for (int i = 0; i < kLanes<T>; ++i) {
#pragma unroll
    for (int j = 0; j < kLanes<T>; ++j) result.rows[j].lanes[i] = patch.rows[i].lanes[j];
  }
  return result;
}

template <class T, class Combine>
__device__ Patch<T> combined(Patch<T> a, const Patch<T>& b, Combine combine) {
#pragma unroll
  for (int i = 0; i < kLanes<T>; ++i) {
#pragma unroll
    for (int j = 0; j < kLanes<T>; ++j)
      a.rows[i].lanes[j] = combine(a.rows[i].lanes[j], b.rows[i].lanes[j]);
  }
  return a;
}

// Where a patch starts, and how much of the matrix lies beyond that.
struct Place {
  std::uint32_t batch, row, column;
  int rows_left, columns_left;
};

template <class T>
__device__ T* address_of(const Matrices<T>& matrices, const Place& place) {
  return matrices.data + place.batch * matrices.batch_stride + place.row * matrices.row_stride +
         place.column * matrices.column_stride;
}

template <class T>
__device__ Patch<T> load_patch(const Matrices<const T>& in, const Place& place) {
  const T* start = address_of(in, place);
  Patch<T> patch;
  if (in.vectorised && place.rows_left >= kLanes<T> && place.columns_left >= kLanes<T>) {
#pragma unroll
    for (int i = 0; i < kLanes<T>; ++i) patch.rows[i] = load_vector<T>(start + i * in.row_stride);
    return patch;
  }
#pragma unroll
  for (int i = 0; i < kLanes<T>; ++i) {
#pragma unroll
    for (int j = 0; j < kLanes<T>; ++j) {
      const bool inside = i < place.rows_left && j < place.columns_left;
      patch.rows[i].lanes[j] = inside ? start[i * in.row_stride + j * in.column_stride] : T{};
    }
  }
  return patch;
}

template <class T>
__device__ void store_patch(const Matrices<T>& out, Place place, const Patch<T>& patch,
                            Fault fault) {
  T* start = address_of(out, place);
  if (fault == kUnmaskedTail && place.columns_left > 0) place.columns_left = kLanes<T>;
  if (out.vectorised && place.rows_left >= kLanes<T> && place.columns_left >= kLanes<T>) {
#pragma unroll
    for (int i = 0; i < kLanes<T>; ++i) store_vector(start + i * out.row_stride, patch.rows[i]);
    return;
  }
#pragma unroll
  for (int i = 0; i < kLanes<T>; ++i) {
#pragma unroll
    for (int j = 0; j < kLanes<T>; ++j) {
      if (i < place.rows_left && j < place.columns_left)
        start[i * out.row_stride + j] = patch.rows[i].lanes[j];
    }
  }
}

// Eight neighbouring threads are served together. The swizzle gives them all 32 banks, whether they
// go along a row of patches or down a column.
template <class T, int kPatches>
struct SharedTile {
  __device__ void put(int row, int column, const Patch<T>& patch) {
#pragma unroll
    for (int i = 0; i < kLanes<T>; ++i)
      store_vector(&slots[row][i][column ^ row % 8], patch.rows[i]);
  }
  __device__ Patch<T> get(int row, int column) const {
    Patch<T> patch;
#pragma unroll
    for (int i = 0; i < kLanes<T>; ++i)
      patch.rows[i] = load_vector<T>(&slots[row][i][column ^ row % 8]);
    return patch;
  }

  uint4 slots[kPatches][kLanes<T>][kPatches];
};

enum class Path : std::uint8_t {
  kInputTile,   // The input's tile is transposed on the way to registers. For one input.
  kOutputTile,  // Registers are transposed on the way to the output's tile, so two inputs need one.
};

template <class T, class Combine, Path kPath, int kPatches, std::uint32_t kBandTiles>
__global__ void __launch_bounds__(kPatches* kPatches, 256 * sizeof(T) / (kPatches * kPatches))
    transpose_kernel(const Transpose<T, Combine> job) {
  constexpr std::uint32_t kSide = kPatches * kLanes<T>;
  const std::uint32_t tile_rows = (job.rows + kSide - 1) / kSide;
  const std::uint32_t tile_columns = (job.columns + kSide - 1) / kSide;
  const std::uint32_t batch = blockIdx.x / (tile_rows * tile_columns);
  const std::uint32_t tile = blockIdx.x % (tile_rows * tile_columns);
  const std::uint32_t band_start = tile / (kBandTiles * tile_columns) * kBandTiles;
  const std::uint32_t band_rows = min(kBandTiles, tile_rows - band_start);
  const std::uint32_t in_band = tile - band_start * tile_columns;
  const std::uint32_t top = (band_start + in_band % band_rows) * kSide;
  const std::uint32_t left = in_band / band_rows * kSide;

  const int y = threadIdx.x / kPatches;
  const int x = threadIdx.x % kPatches;
  const auto place = [&](std::uint32_t row, std::uint32_t column, std::uint32_t rows,
                         std::uint32_t columns) {
    return Place{batch, row, column, static_cast<int>(rows - row),
                 static_cast<int>(columns - column)};
  };
  const Place from = place(top + y * kLanes<T>, left + x * kLanes<T>, job.rows, job.columns);
  const Place to = place(left + y * kLanes<T>, top + x * kLanes<T>, job.columns, job.rows);

  __shared__ SharedTile<T, kPatches> shared;
  if constexpr (kPath == Path::kInputTile) {
    shared.put(y, x, load_patch(job.a, from));
    if (job.fault != kMissingBarrier) __syncthreads();
    store_patch(job.out, to, combined(transposed(shared.get(x, y)), Patch<T>{}, job.combine),
                job.fault);
  } else {
    const Patch<T> a = load_patch(job.a, from);
    const Patch<T> b = load_patch(job.b, from);
    shared.put(x, y, transposed(combined(a, b, job.combine)));
    if (job.fault != kMissingBarrier) __syncthreads();
    store_patch(job.out, to, shared.get(y, x), job.fault);
  }
}

template <class T>
bool has_aligned_rows(const Matrices<T>& matrices) {
  return is_aligned(matrices.data) && matrices.row_stride % kLanes<T> == 0 &&
         matrices.batch_stride % kLanes<T> == 0;
}

template <class T, class Combine, Tiling kTiling = Tiling{}>
LfStatus launch_transpose(LfCall* call, std::int64_t batches, Transpose<T, Combine> job) {
  for (Matrices<const T>* in : {&job.a, &job.b}) {
    in->vectorised =
        in->column_stride == 1 && (has_aligned_rows(*in) || job.fault == kMisalignedLoad);
  }
  job.out.vectorised = has_aligned_rows(job.out);
  constexpr int kPatches = kTiling.patches;
  constexpr int kSide = kPatches * kLanes<T>;
  const std::int64_t blocks = batches * divide_up(job.rows, kSide) * divide_up(job.columns, kSide);
  return launch(call,
                job.b.data == nullptr
                    ? transpose_kernel<T, Combine, Path::kInputTile, kPatches, kTiling.band>
                    : transpose_kernel<T, Combine, Path::kOutputTile, kPatches, kTiling.band>,
                blocks, kPatches * kPatches, job);
}

}  // namespace bundled
