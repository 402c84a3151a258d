// Where a byte of a two-dimensional surface lies in memory.
// Source: Broxton PRM volume 4, "Memory Views", on address tiling.
#pragma once

#include <cstdint>

namespace cruller::gen {

// As a surface state encodes it. W is for stencil buffers only.
enum class Tiling : uint8_t { Linear, W, X, Y };

// A tile fills one page. A surface's pitch and height are padded to whole tiles.
struct TileShape {
  uint32_t row_bytes;
  uint32_t rows;
  uint32_t run_bytes;  // How much of a row is contiguous: a tile is stored in columns of this width.
};

// For X and Y.
constexpr TileShape tile_shape(Tiling tiling) {
  return tiling == Tiling::X ? TileShape{512, 8, 512} : TileShape{128, 32, 16};
}

// `x` and `pitch` count bytes.
constexpr uint64_t surface_offset(Tiling tiling, uint32_t pitch, uint32_t x, uint64_t y) {
  const auto tiled = [&](TileShape tile) {
    return y / tile.rows * tile.rows * pitch + uint64_t{x} / tile.run_bytes * tile.run_bytes * tile.rows +
           y % tile.rows * tile.run_bytes + x % tile.run_bytes;
  };
  switch (tiling) {
    case Tiling::X: return tiled(tile_shape(Tiling::X));
    case Tiling::Y: return tiled(tile_shape(Tiling::Y));
    default: return y * pitch + x;
  }
}

}  // namespace cruller::gen
